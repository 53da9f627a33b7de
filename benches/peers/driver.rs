//! Our side of the comparison in `benches/peers`: reads a job as JSON, and prints its best time.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use cpu_time::ProcessTime;
use ndarray::{Array2, ShapeBuilder};
use ridgefn::decoder::{BasisPursuit, Iht, Omp, SparseDecoder, System};
use ridgefn::problems::PlantedRidge;
use ridgefn::sensing::{Kernel, Sensing};
use ridgefn::{Pipeline, Real};
use serde::Deserialize;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

#[derive(Deserialize)]
struct Job {
    /// Holds `phi` and `y` as column-major `f64`, and receives `x` in the same form.
    folder: PathBuf,
    method: String,
    precision: String,
    kernel: Option<String>,
    rows: usize,
    sparsity: usize,
    tolerance: f64,
    /// Whether converting the dense array is part of the time.
    from_array: bool,
    /// If set, the job is all of Algorithm 2 at this (rank, dimension, points), and `x` is A^T.
    pipeline: Option<(usize, usize, usize)>,
    seconds: f64,
}

fn main() -> Result<()> {
    let Some(job) = std::env::args()
        .nth(1)
        .filter(|argument| argument.starts_with('{'))
    else {
        println!("This is one side of a comparison; run benches/peers/run.");
        return Ok(());
    };
    let job: Job = serde_json::from_str(&job)?;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    let result = pool.install(|| match (job.pipeline, job.precision.as_str()) {
        (Some(sizes), _) => algorithm_2(&job, sizes).map(|result| serde_json::json!(result)),
        (None, "float32") => decode::<f32>(&job).map(Into::into),
        (None, _) => decode::<f64>(&job).map(Into::into),
    })?;
    println!("{result}");
    Ok(())
}

/// The least time to decode all columns, or `None` if this machine lacks the kernel.
fn decode<T: Real>(job: &Job) -> Result<Option<f64>> {
    let wanted = |kernel: &Kernel| job.kernel.as_ref().is_none_or(|name| name == kernel.name());
    let Some(kernel) = Kernel::available().find(wanted) else {
        return Ok(None);
    };
    let decoder: Box<dyn SparseDecoder<T>> = match job.method.as_str() {
        "OMP" => Box::new(Omp::default().tolerance(job.tolerance)),
        "IHT" => Box::new(Iht::new(job.sparsity).tolerance(job.tolerance)),
        "basis pursuit" => Box::new(BasisPursuit::default().tolerance(job.tolerance)),
        other => return Err(format!("no method is called {other}").into()),
    };
    let entries = read::<T>(&job.folder.join("phi"), job.rows)?;
    let y = read::<T>(&job.folder.join("y"), job.rows)?;
    let packed = Sensing::from_dense(entries.view())?;
    let (seconds, columns) = best_time(job.seconds, || {
        let phi = if job.from_array {
            Sensing::from_dense(entries.view())?
        } else {
            packed.clone()
        };
        Ok(decoder.decode(&System::new(phi.with_kernel(kernel), y.clone())?)?)
    })?;
    write(
        job,
        columns
            .iter()
            .flat_map(|column| column.to_dense(entries.ncols()))
            .map(T::f64),
    )?;
    Ok(Some(seconds))
}

/// The least time for a whole fit, its check included, and the subspace error.
fn algorithm_2(job: &Job, (rank, dim, points): (usize, usize, usize)) -> Result<(f64, f64)> {
    let ridge = PlantedRidge::<f64>::sparse(dim, rank, job.sparsity, 0)?;
    let (seconds, fit) = best_time(job.seconds, || {
        let preset = Pipeline::algorithm_2(rank, points, job.rows);
        let builder = if job.method == "OMP" {
            preset.decoder(Omp::default())
        } else {
            preset
        };
        Ok(builder.build()?.fit(|x| ridge.value(x), ridge.domain())?)
    })?;
    write(job, ridge.directions().to_dense())?;
    Ok((seconds, ridge.error(fit.subspace())?))
}

fn write(job: &Job, x: impl IntoIterator<Item = f64>) -> Result<()> {
    let bytes: Vec<_> = x.into_iter().flat_map(f64::to_ne_bytes).collect();
    Ok(std::fs::write(job.folder.join("x"), bytes)?)
}

fn read<T: Real>(path: &Path, rows: usize) -> Result<Array2<T>> {
    let bytes = std::fs::read(path)?;
    let values: Vec<_> = bytes
        .as_chunks()
        .0
        .iter()
        .map(|&bytes| T::of(f64::from_ne_bytes(bytes)))
        .collect();
    Ok(Array2::from_shape_vec(
        (rows, values.len() / rows).f(),
        values,
    )?)
}

/// Repeats `work` for about `seconds`, and returns its least processor time and its result.
fn best_time<R>(seconds: f64, work: impl Fn() -> Result<R>) -> Result<(f64, R)> {
    let (start, mut best) = (Instant::now(), Duration::MAX);
    loop {
        let clock = ProcessTime::now();
        let result = work()?;
        best = best.min(clock.elapsed());
        if start.elapsed().as_secs_f64() > seconds {
            return Ok((best.as_secs_f64(), result));
        }
    }
}

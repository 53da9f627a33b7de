//! Time and memory at the largest sizes. Linux only: the peak is read from `/proc`.
//!
//! `cargo bench --bench memory`

use std::error::Error;
use std::time::Instant;

use ridgefn::decoder::Omp;
use ridgefn::problems::PlantedRidge;
use ridgefn::{Pipeline, PipelineBuilder};

const MOST_MEGABYTES: f64 = 500.0;

fn peak_megabytes() -> Result<f64, Box<dyn Error>> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    let kibibytes = peak.ok_or("no VmHWM line")?.trim_end_matches("kB").trim();
    Ok(kibibytes.parse::<f64>()? * 1024.0 / 1e6)
}

fn measure(name: &str, dim: usize, pipeline: PipelineBuilder<f64>) -> Result<(), Box<dyn Error>> {
    let problem = PlantedRidge::sparse(dim, 3, 30, 1)?;
    let started = Instant::now();
    let fit = pipeline.fit(|x| problem.value(x), problem.domain())?;
    let (time, peak) = (started.elapsed(), peak_megabytes()?);
    println!(
        "{name}, d = {dim}: {time:.2?}, peak {peak:.0} MB, {} queries, error {:.1e}, {}",
        fit.queries.total(),
        problem.error(fit.subspace())?,
        fit.verdict(),
    );
    assert!(peak < MOST_MEGABYTES, "the limit is {MOST_MEGABYTES} MB");
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    // The peak only rises, so the smaller run comes first.
    measure("learn", 100_000, Pipeline::learn())?;
    let pipeline = Pipeline::algorithm_2(3, 10, 600).decoder(Omp::default());
    measure("Algorithm 2 with OMP", 1_000_000, pipeline)
}

//! The work that reaches the linear algebra backend. Run it with each; see docs/backends.md.

use std::hint::black_box;
use std::time::Duration;

use cpu_time::ProcessTime;
use ridgefn::decoder::{BackProjection, System};
use ridgefn::estimator::TruncatedSvd;
use ridgefn::hessian::leading_direction;
use ridgefn::model::Profile;
use ridgefn::ndarray::Array2;
use ridgefn::problems::PlantedRidge;
use ridgefn::rand::RngExt;
use ridgefn::random::stream;
use ridgefn::sensing::Sensing;
use ridgefn::{Context, Derivatives, Domain, Model, Pipeline, Real, Result, SubspaceEstimator};

/// Each case runs at least this often, and for at least this long.
const LEAST_RUNS: usize = 3;
const LEAST_TIME: Duration = Duration::from_millis(100);

fn main() -> Result<()> {
    run::<f64>()?;
    run::<f32>()
}

fn run<T: Real>() -> Result<()> {
    for (dim, points) in [(30, 10), (1000, 50), (20_000, 100), (500, 500)] {
        let system = System::new(Sensing::identity(dim)?, random::<T>(dim, points))?;
        let x = Derivatives::decode(&[system], &BackProjection::default())?;
        let (estimator, cx) = (
            TruncatedSvd::with_rank(10),
            Context::new(Domain::cube(dim)?, 0),
        );
        let subspace = time::<T, _>(&format!("SVD, {dim} x {points}"), || {
            estimator.estimate(&x, &cx)
        })?;
        if dim == 1000 {
            let model = Model::new(cx.domain, subspace, Profile::Restriction)?;
            let points = random::<T>(2000, dim);
            time::<T, _>("projection, 2000 x 1000 x 10", || {
                model.coordinates(points.view())
            })?;
        }
    }
    for size in [20, 100, 500] {
        let matrix = random::<T>(size, size);
        let symmetric = &matrix + &matrix.t();
        time::<T, _>(&format!("eigenvectors, {size} x {size}"), || {
            leading_direction(symmetric.view())
        })?;
    }
    let ridge = PlantedRidge::<T>::sparse(10_000, 3, 20, 0)?;
    let pipeline = Pipeline::algorithm_2(3, 10, 250).build()?;
    time::<T, _>("Algorithm 2, d = 10000", || {
        pipeline.fit(|x| ridge.value(x), ridge.domain())
    })?;
    Ok(())
}

fn random<T: Real>(rows: usize, columns: usize) -> Array2<T> {
    let rng = &mut stream(0, "matrix", 0);
    Array2::from_shape_simple_fn((rows, columns), || T::of(rng.random_range(-1.0..1.0)))
}

/// Prints the least processor time, which other work on the machine hardly changes.
fn time<T: Real, V>(name: &str, work: impl Fn() -> Result<V>) -> Result<V> {
    let (all, mut best, mut runs) = (ProcessTime::now(), Duration::MAX, 0);
    loop {
        let start = ProcessTime::now();
        let result = black_box(work()?);
        (best, runs) = (best.min(start.elapsed()), runs + 1);
        if runs >= LEAST_RUNS && all.elapsed() >= LEAST_TIME {
            println!("{} {name:30} {:9.3} ms", T::NAME, best.as_secs_f64() * 1e3);
            return Ok(result);
        }
    }
}

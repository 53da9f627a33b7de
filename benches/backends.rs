//! The work that reaches the linear algebra backend. Run it with each; see docs/backends.md.

use std::time::Duration;

use criterion::{Criterion, SamplingMode, criterion_group, criterion_main};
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

fn random<T: Real>(rows: usize, columns: usize) -> Array2<T> {
    let rng = &mut stream(0, "matrix", 0);
    Array2::from_shape_simple_fn((rows, columns), || T::of(rng.random_range(-1.0..1.0)))
}

fn run<T: Real>(criterion: &mut Criterion) -> Result<()> {
    let mut group = criterion.benchmark_group(T::NAME);
    group.sampling_mode(SamplingMode::Flat);

    for (dim, points) in [(30, 10), (1000, 50), (20_000, 100), (500, 500)] {
        let system = System::new(Sensing::identity(dim), random::<T>(dim, points))?;
        let x = Derivatives::decode(&[system], &BackProjection::default())?;
        let (estimator, cx) = (
            TruncatedSvd::with_rank(10),
            Context::new(Domain::cube(dim)?, 0),
        );
        group.bench_function(format!("svd {dim} x {points}"), |bench| {
            bench.iter(|| estimator.estimate(&x, &cx).unwrap());
        });
        if dim == 1000 {
            let subspace = estimator.estimate(&x, &cx)?;
            let model = Model::new(cx.domain, subspace, Profile::Restriction)?;
            let points = random::<T>(2000, dim);
            group.bench_function("product 2000 x 1000 x 10", |bench| {
                bench.iter(|| model.coordinates(points.view()).unwrap());
            });
        }
    }
    for size in [20, 100, 500] {
        let matrix = random::<T>(size, size);
        let symmetric = &matrix + &matrix.t();
        group.bench_function(format!("eigen {size}"), |bench| {
            bench.iter(|| leading_direction(symmetric.view()).unwrap());
        });
    }
    let ridge = PlantedRidge::<T>::sparse(10_000, 3, 20, 0)?;
    let pipeline = Pipeline::algorithm_2(3, 10, 250).build()?;
    group.bench_function("Algorithm 2, d = 10000", |bench| {
        bench.iter(|| pipeline.fit(|x| ridge.value(x), ridge.domain()).unwrap());
    });
    group.finish();
    Ok(())
}

fn backends(criterion: &mut Criterion) {
    run::<f64>(criterion).unwrap();
    run::<f32>(criterion).unwrap();
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(100))
        .measurement_time(Duration::from_millis(500));
    targets = backends
}
criterion_main!(benches);

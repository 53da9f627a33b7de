//! Prediction against the product A x alone, and fits from tables. See docs/models.md and docs/tables.md.

use criterion::{Criterion, SamplingMode, criterion_group, criterion_main};
use ridgefn::ndarray::{Array2, Axis};
use ridgefn::problems::PlantedRidge;
use ridgefn::{Domain, Pipeline, from_gradients, from_samples, random};

fn uniform(rows: usize, columns: usize) -> Array2<f64> {
    let entries = Domain::cube(rows * columns)
        .unwrap()
        .draw(&mut random::stream(0, "points", 0));
    entries.into_shape_with_order((rows, columns)).unwrap()
}

fn prediction(criterion: &mut Criterion) {
    let points = uniform(4096, 1000);
    for support in [20, 1000] {
        let ridge = PlantedRidge::<f64>::sparse(1000, 3, support, 0).unwrap();
        let model = Pipeline::learn()
            .fit(|x| ridge.value(x), ridge.domain())
            .unwrap()
            .model;
        let (a, points) = (model.directions(), points.view());
        let mut group = criterion.benchmark_group(format!("prediction on {support} inputs"));
        group.bench_function("product", |run| run.iter(|| points.dot(&a.t())));
        group.bench_function("values", |run| run.iter(|| model.predict(points)));
        group.bench_function("gradients", |run| run.iter(|| model.gradients(points)));
    }
}

fn tables(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("tables");
    group.sampling_mode(SamplingMode::Flat).sample_size(10);
    for (rows, columns) in [(50_000, 100), (50, 100_000)] {
        let gradients = uniform(rows, columns);
        let fit = || from_gradients(gradients.view()).rank(3).fit().unwrap();
        group.bench_function(format!("gradients {rows} x {columns}"), |run| run.iter(fit));
    }
    for (rows, columns, rank, support) in [(500, 20, 2, 20), (150, 1000, 1, 8)] {
        let ridge = PlantedRidge::<f64>::sparse(columns, rank, support, 0).unwrap();
        let inputs = uniform(rows, columns);
        let outputs = inputs.map_axis(Axis(1), |x| ridge.value(x));
        let fit = || from_samples(inputs.view(), outputs.view()).fit().unwrap();
        group.bench_function(format!("samples {rows} x {columns}"), |run| run.iter(fit));
    }
}

criterion_group!(benches, prediction, tables);
criterion_main!(benches);

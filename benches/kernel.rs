//! Phi^T r at 250 x 10000 on one thread: each kernel beside faer's dense product.

use std::hint::black_box;
use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};
use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, Par};
use ridgefn::Result;
use ridgefn::random::stream;
use ridgefn::sensing::{Kernel, Sensing};

const ROWS: usize = 250;
const COLUMNS: usize = 10_000;
/// The residuals in the dense matrix-matrix product.
const BATCH: usize = 50;

fn compare(criterion: &mut Criterion) -> Result<()> {
    let rng = &mut stream(0, "kernel", 0);
    let phi = Sensing::<f64>::random_signs(ROWS, COLUMNS, rng)?;
    let residuals = Sensing::<f64>::gaussian(BATCH, ROWS, rng)?.to_dense();
    let mut group = criterion.benchmark_group("250 x 10000");

    let entries = phi.to_dense();
    let dense = Mat::from_fn(ROWS, COLUMNS, |i, j| entries[[i, j]]);
    for count in [1, BATCH] {
        let r = Mat::from_fn(ROWS, count, |i, j| residuals[[j, i]]);
        let mut out = Mat::zeros(COLUMNS, count);
        group.bench_function(format!("faer, {count} at once"), |bencher| {
            bencher.iter(|| {
                matmul(
                    black_box(&mut out),
                    Accum::Replace,
                    dense.transpose(),
                    &r,
                    1.0,
                    Par::Seq,
                )
            });
        });
    }

    let r = residuals.row(0);
    group.bench_function("correlate", |bencher| {
        bencher.iter(|| phi.correlate(black_box(r)))
    });
    for kernel in Kernel::available() {
        let phi = phi.clone().with_kernel(kernel);
        group.bench_function(format!("best_column, {kernel}"), |bencher| {
            bencher.iter(|| phi.best_column(black_box(r)));
        });
    }
    group.finish();
    Ok(())
}

fn kernels(criterion: &mut Criterion) {
    compare(criterion).expect("the sizes are valid");
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1));
    targets = kernels
}
criterion_main!(benches);

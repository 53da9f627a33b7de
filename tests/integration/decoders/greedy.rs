//! The greedy decoders against their textbook statements, and recovery of planted columns.

use ndarray::{Array1, Array2, ArrayView1};
use proptest::prelude::*;
use ridgefn::Real;
use ridgefn::decoder::{Iht, JointPursuit, Omp, SparseDecoder, Stop, System};
use ridgefn::sensing::{Kernel, Sensing};

use super::{Planted, cases, gaussian, length, rng, sparse_decoders};

/// OMP by Gram-Schmidt: the sorted support and the residual's length.
fn plain_omp(phi: &Array2<f64>, y: ArrayView1<f64>, steps: usize) -> (Vec<usize>, f64) {
    let (mut support, mut basis, mut residual) =
        (Vec::new(), Vec::<Array1<f64>>::new(), y.to_owned());
    for _ in 0..steps {
        let scores: Vec<_> = phi
            .columns()
            .into_iter()
            .map(|atom| atom.dot(&residual).abs() / length(atom))
            .collect();
        let best = (0..phi.ncols())
            .max_by(|&a, &b| scores[a].total_cmp(&scores[b]))
            .unwrap();
        let rest = basis
            .iter()
            .fold(phi.column(best).to_owned(), |rest, unit| {
                &rest - unit * unit.dot(&rest)
            });
        let unit = &rest / length(rest.view());
        residual = &residual - &unit * unit.dot(&residual);
        basis.push(unit);
        support.push(best);
    }
    support.sort_unstable();
    (support, length(residual.view()))
}

/// The sorted support after some iterations of normalised IHT, on columns of equal length.
fn plain_iht(
    phi: &Array2<f64>,
    y: ArrayView1<f64>,
    sparsity: usize,
    iterations: usize,
) -> Vec<usize> {
    let largest = |v: &Array1<f64>| {
        let mut order: Vec<_> = (0..v.len()).collect();
        order.sort_by(|&a, &b| v[b].abs().total_cmp(&v[a].abs()));
        order.truncate(sparsity);
        order.sort_unstable();
        order
    };
    let on = |support: &[usize], v: &Array1<f64>| {
        Array1::from_shape_fn(v.len(), |j| if support.contains(&j) { v[j] } else { 0.0 })
    };
    let ratio = |v: Array1<f64>| (length(v.view()) / length(phi.dot(&v).view())).powi(2);
    let (mut x, mut support) = (Array1::zeros(phi.ncols()), largest(&phi.t().dot(&y)));
    for _ in 0..iterations {
        let gradient = phi.t().dot(&(&y - phi.dot(&x)));
        let mut step = ratio(on(&support, &gradient));
        (x, support) = loop {
            let moved = &x + &gradient * step;
            let kept = largest(&moved);
            let next = on(&kept, &moved);
            if kept == support || step <= 0.99 * ratio(&next - &x) {
                break (next, kept);
            }
            step /= 1.98;
        };
    }
    support
}

proptest! {
    #![proptest_config(cases(40))]

    #[test]
    fn omp_makes_the_textbook_choices(rows in 30_usize..90, columns in 20_usize..400, steps in 1_usize..20, signs: bool, seed: u64) {
        let rng = &mut rng(seed);
        let phi = if signs { Sensing::random_signs(rows, columns, rng) } else { Sensing::gaussian(rows, columns, rng) }.unwrap();
        let y = gaussian((rows, 1), rng);
        let (support, residual) = plain_omp(&phi.to_dense(), y.column(0), steps);
        for kernel in Kernel::available() {
            let system = System::new(phi.clone().with_kernel(kernel), y.clone()).unwrap();
            let found = Omp::default().tolerance(0.0).max_sparsity(steps).decode(&system).unwrap().remove(0);
            prop_assert_eq!((&found.indices, found.stop), (&support, Stop::SparsityLimit));
            prop_assert!((found.residual - residual).abs() < 1e-12);
        }
    }

    #[test]
    fn iht_takes_the_textbook_steps(rows in 30_usize..70, sparsity in 2_usize..14, iterations in 1_usize..12, seed: u64) {
        let planted = Planted::new(rows, 300, 14, 1, seed);
        let support = plain_iht(&planted.phi.to_dense(), planted.y.column(0), sparsity, iterations);
        let found = Iht::new(sparsity).max_iterations(iterations).decode(&planted.system()).unwrap().remove(0);
        prop_assert_eq!(found.indices, support);
    }
}

fn recovers_planted_columns<T: Real>() {
    let planted = Planted::new(80, 300, 6, 4, 1);
    for decoder in sparse_decoders::<T>(6) {
        let columns = decoder.decode(&planted.system().cast()).unwrap();
        let name = decoder.name();
        assert!(
            planted.error(&columns) < 50.0 * T::epsilon().f64(),
            "{name}: {:e}",
            planted.error(&columns)
        );
        for column in columns {
            assert_eq!(
                (column.indices.len(), column.stop),
                (6, Stop::Converged),
                "{name}"
            );
        }
    }
}

#[test]
fn every_sparse_decoder_recovers_planted_columns() {
    recovers_planted_columns::<f32>();
    recovers_planted_columns::<f64>();
}

#[test]
fn joint_pursuit_needs_only_100_rows_at_rank_3() {
    let recovered = |&seed: &u64| {
        let planted = Planted::new(100, 10_000, 25, 3, seed);
        planted.error(&JointPursuit::default().decode(&planted.system()).unwrap()) < 1e-10
    };
    assert!((0..40).filter(recovered).count() >= 38);
}

#[test]
fn the_thread_count_changes_nothing() {
    let mut planted = Planted::new(40, 200, 7, 12, 2);
    planted
        .y
        .column_mut(3)
        .assign(&gaussian((40, 1), &mut rng(0)).column(0));
    let system = planted.system();
    for decoder in sparse_decoders::<f64>(7) {
        let [one, three] = [1, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap();
            pool.install(|| decoder.decode(&system).unwrap())
        });
        assert_eq!(one, three, "{}", decoder.name());
    }
}

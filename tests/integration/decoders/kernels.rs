//! Every kernel that this machine can run, on every kind of matrix, against plain loops.

use ndarray::{Array1, Array2};
use proptest::prelude::*;
use rand::RngExt;
use ridgefn::Real;
use ridgefn::sensing::{Kernel, Sensing};

use super::{cases, cast, gaussian, length, rng};

/// One matrix of each kind, with its entries.
fn matrices<T: Real>(shape: (usize, usize), seed: u64) -> [(Sensing<T>, Array2<T>); 3] {
    let rng = &mut rng(seed);
    let signs = cast(
        gaussian(shape, rng)
            .mapv(|value| 0.3 * value.signum())
            .view(),
    );
    let scales = gaussian((1, shape.1), rng).mapv(|value| (2.0 * value).exp());
    let dense = cast((gaussian(shape, rng) * scales).view());
    let sparse = dense.mapv(|value| {
        if rng.random_bool(0.2) {
            value
        } else {
            T::zero()
        }
    });
    let rows: Vec<Vec<_>> = sparse
        .rows()
        .into_iter()
        .map(|row| row.iter().copied().enumerate().collect())
        .collect();
    [
        (Sensing::from_dense(signs.view()).unwrap(), signs),
        (Sensing::from_dense(dense.view()).unwrap(), dense),
        (Sensing::from_sparse_rows(shape.1, &rows).unwrap(), sparse),
    ]
}

fn assert_close<T: Real>(found: Array1<T>, expected: Array1<f64>, size: f64) {
    let error = length((found.mapv(T::f64) - expected).view());
    assert!(
        error <= 8.0 * T::epsilon().f64() * size,
        "{error:e} at size {size:e}"
    );
}

fn kernels_match_plain_loops<T: Real>(shape: (usize, usize), seed: u64) {
    let vector = |size| {
        cast::<_, T>(gaussian((1, size), &mut rng(seed + 1)).view())
            .row(0)
            .to_owned()
    };
    let (r, x) = (vector(shape.0), vector(shape.1));
    let (wide_r, wide_x) = (r.mapv(T::f64), x.mapv(T::f64));
    let (row, column) = (seed as usize % shape.0, seed as usize % shape.1);
    for (phi, entries) in matrices::<T>(shape, seed) {
        let plain: Array2<f64> = cast(entries.view());
        let size = length(plain.view());
        let dots = plain.t().dot(&wide_r);
        let score = |j: usize| dots[j].abs() / length(plain.column(j)).max(f64::MIN_POSITIVE);
        let highest = (0..shape.1).map(score).fold(0.0, f64::max);
        for kernel in Kernel::available() {
            let phi = phi.clone().with_kernel(kernel);
            assert_eq!(phi.to_dense(), entries);
            assert_eq!(phi.column(column).unwrap(), entries.column(column));
            assert_close(
                phi.correlate(r.view()).unwrap(),
                dots.clone(),
                size * length(wide_r.view()),
            );
            assert_close(
                phi.apply(x.view()).unwrap(),
                plain.dot(&wide_x),
                size * length(wide_x.view()),
            );

            let mut moved = x.to_vec();
            phi.add_row_to(row, T::of(-0.5), &mut moved);
            assert_eq!(Array1::from(moved), &x - &entries.row(row) * T::of(0.5));

            let (best, dot) = phi.best_column(r.view()).unwrap();
            assert!(
                score(best) >= highest * (1.0 - 1e-12),
                "{kernel} on {phi:?}"
            );
            assert_close(
                Array1::from(vec![dot]),
                Array1::from(vec![dots[best]]),
                size * length(wide_r.view()),
            );
        }
    }
}

proptest! {
    #![proptest_config(cases(40))]

    #[test]
    fn at_ragged_sizes(rows in 1_usize..140, columns in 1_usize..600, seed in 0_u64..1000) {
        kernels_match_plain_loops::<f32>((rows, columns), seed);
        kernels_match_plain_loops::<f64>((rows, columns), seed);
    }
}

#[test]
fn at_the_edges_of_words_tiles_and_accumulators() {
    for shape in [
        (1, 1),
        (1, 257),
        (64, 256),
        (65, 64),
        (3, 4200),
        (2100, 9),
        (8192, 3),
        (8193, 3),
    ] {
        kernels_match_plain_loops::<f64>(shape, 5);
    }
}

#[test]
fn a_perfect_match_does_not_overflow_the_screen() {
    for rows in [1000, 2080, 2088, 8192] {
        let signs = Sensing::<f64>::random_signs(rows, 70, &mut rng(2)).unwrap();
        let mut entries = signs.to_dense();
        entries[[0, 0]] = 0.5;
        for phi in [signs, Sensing::from_dense(entries.view()).unwrap()] {
            for kernel in Kernel::available() {
                let phi = phi.clone().with_kernel(kernel);
                for sign in [1.0, -1.0] {
                    let r = phi.column(69).unwrap() * sign;
                    assert_eq!(phi.best_column(r.view()).unwrap(), (69, sign * rows as f64));
                }
            }
        }
    }
}

#[test]
fn screening_separates_scores_closer_than_its_own_precision() {
    for (phi, entries) in matrices::<f64>((200, 300), 3).into_iter().take(2) {
        let unit = |j| &entries.column(j) / length(entries.column(j));
        for kernel in Kernel::available() {
            let phi = phi.clone().with_kernel(kernel);
            for winner in 0..100 {
                let r = unit(winner) * (1.0 + 1e-9) + unit(299 - winner);
                assert_eq!(phi.best_column(r.view()).unwrap().0, winner);
            }
        }
    }
}

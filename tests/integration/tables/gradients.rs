//! `from_gradients`.

use ridgefn::ndarray::{Array1, Array2, array, s};
use ridgefn::problems::PlantedRidge;
use ridgefn::{Domain, Real, Verdict, from_gradients};

use super::{assert_says, runs, uniform};
use crate::assert_error;

fn finds_the_span<T: Real>() {
    for (dim, rank, count) in [(40, 3, 200), (3000, 2, 60), (4, 3, 60)] {
        let ridge = PlantedRidge::<T>::sparse(dim, rank, dim, 1).unwrap();
        let fit = from_gradients(runs(&ridge, count, 0).2.view())
            .fit()
            .unwrap();
        assert_eq!(
            (fit.rank(), fit.verdict(), fit.queries.total()),
            (rank, Verdict::Good, 0)
        );
        assert!(ridge.error(fit.subspace()).unwrap() < T::of(200.0) * T::epsilon());
    }
}

#[test]
fn tall_and_wide_tables_give_the_span() {
    finds_the_span::<f32>();
    finds_the_span::<f64>();
}

#[test]
fn units_names_and_signs() {
    // Normalised, the rows are (-3, -4) and (0.4, -0.3), twice each: the second input is fixed, and the
    // third has the half width 1 in its logarithm.
    let bounds = [(0.0, 20.0), (5.0, 5.0), (1.0, 2_f64.exp())];
    let domain = Domain::boxed(bounds).unwrap().with_log_scales([2]).unwrap();
    let points = array![
        [1.0, 5.0, 2.0],
        [2.0, 5.0, 4.0],
        [3.0, 5.0, 1.0],
        [4.0, 5.0, 3.0]
    ];
    let gradients = array![
        [-0.3, 9.0, -2.0],
        [-0.3, 9.0, -1.0],
        [0.04, 9.0, -0.3],
        [0.04, 9.0, -0.1]
    ];
    let negative = -&points;
    let table = from_gradients(gradients.view())
        .domain(domain)
        .names(["a", "b", "c"])
        .rank(2);
    assert_error(table.fit(), "give `points`");
    assert_error(
        table.clone().points(negative.view()).fit(),
        "c in row 0 is -2",
    );

    let fit = table.points(points.view()).fit().unwrap();
    assert!(
        (fit.directions() - array![[0.6, 0.0, 0.8], [0.8, 0.0, -0.6]])
            .abs()
            .sum()
            < 1e-12
    );
    assert!((&fit.eigenvalues() - array![12.5, 0.125]).abs().sum() < 1e-12);
    let scores = fit.activity_scores();
    assert_eq!((&*scores[0].0, &*scores[1].0, scores.len()), ("c", "a", 2));
    assert!((scores[0].1 - 8.045).abs() < 1e-12 && (scores[1].1 - 4.58).abs() < 1e-12);
}

#[test]
fn the_rank_is_at_the_gap_unless_a_tolerance_is_given() {
    let ridge = PlantedRidge::<f64>::sparse(8, 1, 8, 0).unwrap();
    let gradients = runs(&ridge, 300, 1).0 * array![9.0, 7.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0];
    for scale in [1e-200, 1.0, 1e200] {
        let fit = from_gradients((&gradients * scale).view()).fit().unwrap();
        assert_eq!((fit.rank(), fit.verdict()), (2, Verdict::Partial));
        assert!((fit.check.leak.unwrap() / (6.0 / 136.0) - 1.0).abs() < 0.15);
    }
    let fit = from_gradients(gradients.view())
        .tolerance(1e-3)
        .fit()
        .unwrap();
    assert_eq!(fit.rank(), 8);
}

#[test]
fn too_few_rows_cannot_pass_for_a_subspace() {
    let ridge = PlantedRidge::<f64>::sparse(200, 1, 1, 0).unwrap();
    let noise = runs(&ridge, 30, 2).0;
    let fit = from_gradients(noise.view()).rank(30).fit().unwrap();
    assert!(
        fit.verdict() == Verdict::Partial && fit.check.leak.unwrap() > 0.7,
        "{fit}"
    );
    assert_eq!(
        from_gradients(array![[1.0, 2.0]].view())
            .fit()
            .unwrap()
            .verdict(),
        Verdict::Partial
    );
}

#[test]
fn flaws_are_handled_or_named() {
    let gradients = array![
        [1.0, 0.0, 2.0],
        [f64::NAN, 0.0, 1.0],
        [1.0, -0.0, 2.0],
        [2.0, 0.0, 4.0]
    ];
    let table = || from_gradients(gradients.view());
    let fit = table().fit().unwrap();
    assert!((fit.eigenvalues()[0] - 10.0).abs() < 1e-12 && fit.verdict() == Verdict::Unconfirmed);
    for part in [
        "infinity: 1.",
        "were kept: 2.",
        "always zero: x1.",
        "3 rows, by cross-validation",
    ] {
        assert_says(&fit, part);
    }
    assert_says(&table().rank(2).fit().unwrap(), "Only 1 of the 2");
    assert_error(table().rank(4).fit(), "the 3 free inputs");
    assert_error(table().rank(0).fit(), "the rank is 0");
    assert_error(table().tolerance(f64::NAN).fit(), "the tolerance is NaN");
    assert_error(table().names(["a"]).fit(), "expected 3 names");
    assert_error(
        table().domain(Domain::cube(4).unwrap()).fit(),
        "expected 4 columns",
    );
    assert_error(table().points(gradients.t()).fit(), "expected 4 points");
    assert_error(
        from_gradients(Array2::<f64>::zeros((0, 3)).view()).fit(),
        "at least 1",
    );
    assert_error(
        from_gradients(Array2::<f64>::zeros((3, 0)).view()).fit(),
        "columns is 0",
    );
    assert_error(
        from_gradients(array![1.0].broadcast((20_000, 20_000)).unwrap()).fit(),
        "limit of 10000",
    );
    assert_error(
        from_gradients(array![1.0].broadcast((1 << 25, 100)).unwrap()).fit(),
        "entries in the table",
    );
    let flat = from_gradients(Array2::<f64>::zeros((5, 3)).view())
        .fit()
        .unwrap();
    assert_eq!((flat.rank(), flat.verdict()), (0, Verdict::NoVariation));
    assert!(flat.bootstrap(40).unwrap().eigenvalues.is_empty());
}

#[test]
fn eigenvalues_far_below_the_first_keep_their_digits() {
    // Hadamard columns are orthogonal, so these are the slopes of any rotation of the table.
    let sign = |(i, j): (usize, usize)| 1.0 - 2.0 * f64::from((i & j).count_ones() % 2);
    let slopes = array![1.0, 1e-3, 1e-7, 1e-11];
    for (rows, columns) in [(1024, 16), (16, 1024)] {
        let axes = Array2::from_shape_fn((4, columns), sign) / (columns as f64).sqrt();
        let gradients = (Array2::from_shape_fn((rows, 4), sign) * &slopes).dot(&axes);
        let fit = from_gradients(gradients.view()).rank(5).fit().unwrap();
        assert_eq!(fit.rank(), 4);
        let ratios: Array1<f64> = fit.eigenvalues().slice(s![..4]).sqrt() / &slopes;
        assert!((ratios - 1.0).abs().sum() < 1e-4);
        assert!(
            (fit.directions().dot(&axes.t()).diag().abs() - 1.0)
                .abs()
                .sum()
                < 1e-6
        );
    }
}

#[test]
fn rounding_adds_no_direction_to_a_table_that_is_large_both_ways() {
    let gradients = uniform(1010, 2, 0).dot(&uniform(2, 1001, 1));
    let fit = from_gradients(gradients.view()).rank(3).fit().unwrap();
    assert_eq!((fit.rank(), fit.verdict()), (2, Verdict::Good));
}

#[test]
fn the_leak_of_a_wide_spectrum_is_that_of_fresh_rows() {
    let weights = Array1::from_shape_fn(300, |j| if j < 2 { 1.0 } else { 0.2 });
    let fit = from_gradients((uniform(150, 300, 0) * &weights).view())
        .rank(2)
        .fit()
        .unwrap();
    let inside = (fit.directions() * &weights).pow2().sum() / weights.pow2().sum();
    assert!(
        (fit.check.leak.unwrap() / (1.0 - inside) - 1.0).abs() < 0.02,
        "{fit}"
    );
}

#[test]
fn rows_that_could_miss_a_direction_do_not_confirm() {
    // The second input matters on a tenth of the domain, or on a quarter of the little that is not flat.
    for (rows, flat, active) in [(24, 0.0, 0.1), (30, 0.0, 0.1), (60, 0.85, 0.25)] {
        for seed in 0..100 {
            let x = uniform(rows, 2, seed).abs();
            let gradients = Array2::from_shape_fn((rows, 2), |(i, j)| {
                f64::from(x[[i, 0]] >= flat && (j == 0 || x[[i, 1]] < active))
            });
            let fit = from_gradients(gradients.view()).fit().unwrap();
            assert!(fit.verdict() != Verdict::Good || fit.rank() == 2, "{fit}");
        }
    }
}

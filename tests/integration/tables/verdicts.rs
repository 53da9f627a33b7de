//! What `from_samples` says of a fit, against its true error at fresh points.

use ridgefn::ndarray::{Array1, Array2, ArrayView1, Axis};
use ridgefn::problems::PlantedRidge;
use ridgefn::{Context, Domain, Fit, Verdict, from_samples};

use super::{assert_says, uniform};

/// The first coordinate goes through one of these, and the others add a quadratic.
const PROFILES: [fn(f64) -> f64; 6] = [
    |t| t * t * t,
    |t| (2.0 * t).exp(),
    |t| (3.0 * t).sin(),
    |t| (2.0 * t).tanh(),
    |t| (4.0 * t).exp().ln_1p(),
    |t| 1.0 / (1.0 + (t - 0.3).powi(2)),
];

/// A fit to a table of this shape, and its true share of error. Odd seeds give no domain.
fn trial(
    profile: fn(f64) -> f64,
    (rows, dim, rank): (usize, usize, usize),
    noise: f64,
    seed: u64,
) -> (Fit<f64>, f64) {
    let ridge = PlantedRidge::<f64>::sparse(dim, rank, dim, seed).unwrap();
    let a = ridge.directions().to_dense();
    let g = |y: ArrayView1<f64>| {
        profile(y[0])
            + (1..rank)
                .map(|i| y[i] * (y[i] + y[i - 1]) / 2.0)
                .sum::<f64>()
    };
    let f = |x: &Array2<f64>| x.dot(&a.t()).map_axis(Axis(1), g);
    let (x, fresh) = (uniform(rows, dim, seed), uniform(10_000, dim, seed + 1000));
    let (truth, errors) = (f(&fresh), uniform(rows, 1, seed + 2000));
    let y = f(&x) + &errors.column(0) * noise * truth.std(0.0);
    let domain = seed.is_multiple_of(2).then(|| ridge.domain().clone());
    let fit = from_samples(x.view(), y.view())
        .domain(domain)
        .seed(seed)
        .fit()
        .unwrap();
    let misses = fit.model.predict(fresh.view()).unwrap() - &truth;
    (fit, misses.pow2().mean().unwrap() / truth.var(0.0))
}

/// How many fits were called good, were so wrongly, were well within the tolerance, and were both.
fn census(shapes: &[(usize, usize, usize)], seeds: u64) -> [usize; 4] {
    let (mut counts, mut seed) = ([0; 4], 0);
    for &shape in shapes {
        for (profile, round) in PROFILES
            .into_iter()
            .flat_map(|g| (0..seeds).map(move |round| (g, round)))
        {
            seed += 1;
            let (fit, error) = trial(
                profile,
                shape,
                if round % 3 == 2 { 0.015 } else { 0.0 },
                seed,
            );
            let (is_good, error) = (
                fit.verdict() == Verdict::Good,
                error / Context::DEFAULT_TOLERANCE,
            );
            let tallies = [
                is_good,
                is_good && error > 2.0,
                error < 0.25,
                is_good && error < 0.25,
            ];
            for (count, tally) in counts.iter_mut().zip(tallies) {
                *count += usize::from(tally);
            }
        }
    }
    counts
}

#[test]
fn good_is_true_and_is_not_rare() {
    let [_, wrong, accurate, confirmed] = census(&[(60, 10, 1), (80, 6, 2)], 6);
    assert_eq!(wrong, 0);
    assert!(
        confirmed >= 15 && 4 * confirmed >= 3 * accurate,
        "{confirmed} of {accurate}"
    );
}

#[test]
#[ignore = "takes a minute"]
fn census_of_verdicts() {
    let shapes = [
        (60, 3, 1),
        (60, 20, 1),
        (100, 10, 1),
        (1000, 8, 1),
        (100, 4, 2),
        (200, 8, 2),
        (100, 5, 3),
    ];
    let [good, wrong, accurate, confirmed] = census(&shapes, 30);
    println!(
        "{good} good, {wrong} of them wrongly; {confirmed} of {accurate} accurate fits confirmed"
    );
    assert!(200 * wrong <= good);
}

#[test]
fn an_exact_polynomial_holds_far_beyond_the_rows() {
    for seed in 0..6 {
        let (fit, error) = trial(PROFILES[0], (60, 10, 1), 0.0, seed);
        assert!(
            fit.verdict() == Verdict::Good && error < 1e-12,
            "{error:e}\n{fit}"
        );
    }
}

#[test]
fn the_reported_error_allows_for_the_tails() {
    for seed in 0..12 {
        let (fit, error) = trial(PROFILES[4], (40, 6, 1), 0.0, seed);
        assert!(
            error < 20.0 * fit.check.model_error.unwrap(),
            "{error:e}\n{fit}"
        );
    }
}

#[test]
fn rows_that_leave_part_of_the_domain_unseen_confirm_only_points_like_them() {
    for (weight, offset) in [(1.0, 0.0), (0.0, 0.3)] {
        let mut x = uniform(80, 3, 0);
        let tied = &x.column(0) * weight + offset;
        x.column_mut(2).assign(&tied);
        let y = x.sum_axis(Axis(1));
        let table = || from_samples(x.view(), y.view());
        assert_eq!(table().fit().unwrap().verdict(), Verdict::Good);
        let fit = table().domain(Domain::cube(3).unwrap()).fit().unwrap();
        assert_eq!(fit.verdict(), Verdict::Unconfirmed);
        assert_says(&fit, "barely vary");
    }
}

#[test]
fn many_weak_inputs_are_fitted_together_or_said_to_be_left_out() {
    let weights = Array1::from_shape_fn(120, |j| if j == 0 { 1.0 } else { 0.02 });
    for (rows, verdict) in [(200, Verdict::Good), (100, Verdict::Partial)] {
        let x = uniform(rows, 120, 0);
        let fit = from_samples(x.view(), x.dot(&weights).view())
            .max_degree(1)
            .fit()
            .unwrap();
        assert_eq!(fit.verdict(), verdict, "{fit}");
        assert_eq!(
            fit.to_string().contains("too many to fit together"),
            rows == 100
        );
    }
}

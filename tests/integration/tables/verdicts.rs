//! What `from_samples` says of a fit, against its true error at fresh points.

use ridgefn::ndarray::{Array1, Array2, ArrayView1, Axis};
use ridgefn::problems::PlantedRidge;
use ridgefn::{Context, Fit, Verdict, from_samples};

use super::uniform;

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
    (noise, max_degree): (f64, Option<usize>),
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
        .max_degree(max_degree)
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
                (if round % 3 == 2 { 0.015 } else { 0.0 }, None),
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
fn an_exact_polynomial_holds_far_beyond_the_rows() {
    for seed in 0..6 {
        for (max_degree, most) in [(Some(9), 1e-12), (None, 1e-3)] {
            let (fit, error) = trial(PROFILES[0], (60, 10, 1), (0.0, max_degree), seed);
            assert!(
                fit.verdict() == Verdict::Good && error < most,
                "{error:e}\n{fit}"
            );
        }
    }
}

#[test]
fn the_reported_error_allows_for_the_tails() {
    for seed in 0..12 {
        let (fit, error) = trial(PROFILES[4], (40, 6, 1), (0.0, None), seed);
        assert!(
            error < 20.0 * fit.check.model_error.unwrap(),
            "{error:e}\n{fit}"
        );
    }
}

#[test]
fn many_weak_inputs_are_fitted_together() {
    let weights = Array1::from_shape_fn(120, |j| if j == 0 { 1.0 } else { 0.02 });
    let fresh = uniform(1000, 120, 1);
    for (rows, most) in [(200, 1e-12), (100, 0.01)] {
        let (x, truth) = (uniform(rows, 120, 0), fresh.dot(&weights));
        let fit = from_samples(x.view(), x.dot(&weights).view())
            .max_degree(1)
            .fit()
            .unwrap();
        let error = (fit.model.predict(&fresh).unwrap() - &truth)
            .pow2()
            .mean()
            .unwrap()
            / truth.var(0.0);
        assert!(
            error < most && (fit.verdict() == Verdict::Good) == (rows == 200),
            "{error:e}\n{fit}"
        );
    }
}

//! The method of Cohen, Daubechies, DeVore, Kerkyacharian and Picard, and the cap that defeats
//! Algorithm 1.

use rand::RngExt;
use rand::seq::index;
use ridgefn::ndarray::{Array1, Array2, ArrayView1};
use ridgefn::random::stream;
use ridgefn::{Domain, Fit, Pipeline, Real, Verdict};

use crate::assert_error;

const DIM: usize = 1000;
const RESOLUTION: usize = 60;

/// Five positive weights with sum 1.
fn weights<T: Real>(seed: u64) -> Array1<T> {
    let rng = &mut stream(seed, "weights", 0);
    let mut a = Array1::<f64>::zeros(DIM);
    for input in index::sample(rng, DIM, 5) {
        a[input] = rng.random_range(0.1..1.0);
    }
    (&a / a.sum()).mapv(T::of)
}

fn fit<T: Real>(f: impl FnMut(ArrayView1<T>) -> T, seed: u64) -> Fit<T> {
    let domain = Domain::boxed(vec![(0.0, 1.0); DIM]).unwrap();
    let fit = Pipeline::cohen(RESOLUTION)
        .seed(seed)
        .fit(f, &domain)
        .unwrap();
    assert!(fit.queries.total() - fit.queries.check <= 3 * RESOLUTION + 2);
    fit
}

fn recovers<T: Real>(tolerance: f64) {
    let profiles: [fn(f64) -> f64; 4] = [
        |t| (3.0 * t).exp(),
        |t| (12.0 * t).sin(),
        |t| 5.0 - (10.0 * (t - 0.4)).tanh(),
        |t| (t - 0.5).powi(2),
    ];
    for seed in 0..20 {
        let (a, g) = (weights::<T>(seed), profiles[seed as usize % 4]);
        let fit = fit(|x| T::of(g(a.dot(&x).f64())), seed);
        assert_eq!((fit.verdict(), fit.queries.profile), (Verdict::Good, 0));
        let found = fit.directions().row(0).to_owned();
        let error = (&found / found.sum() - &a).abs().sum().f64();
        assert!(error < tolerance, "seed {seed}: {error:e}");

        let rng = &mut stream(seed, "points", 0);
        let points = Array2::from_shape_simple_fn((50, DIM), || T::of(rng.random()));
        let exact = points.dot(&a).mapv(|t| T::of(g(t.f64())));
        let errors = fit.model.predict(points.view()).unwrap() - exact;
        assert!(
            errors
                .iter()
                .all(|error| error.abs().f64() < 30.0 * tolerance)
        );
    }
}

#[test]
fn recovers_sparse_weights_within_the_stated_queries() {
    recovers::<f64>(1e-6);
    recovers::<f32>(1e-2);
}

#[test]
fn a_step_takes_bisections_but_never_more_than_allowed() {
    let a = weights::<f64>(0);
    let queries = fit(|x| (1e5 * (a.dot(&x) - 0.4321)).tanh(), 0)
        .queries
        .sampling;
    assert!((2 * RESOLUTION + 10..3 * RESOLUTION).contains(&queries));
    for resolution in 1..6 {
        let jump = |x: ArrayView1<f64>| f64::from(x[0] > 0.123);
        let fit = Pipeline::cohen(resolution)
            .fit(jump, &Domain::cube(4).unwrap())
            .unwrap();
        assert!(fit.queries.sampling <= 3 * resolution + 2);
        assert_ne!(fit.verdict(), Verdict::Good);
    }
}

#[test]
fn a_function_outside_the_assumptions_fails_the_check() {
    let both_signs = fit::<f64>(
        |x| (0.5 * x[1] + 0.4 * x[2] + 0.3 * x[3] - 0.1 * x[4]).exp(),
        0,
    );
    assert!(both_signs.to_string().contains("both signs"));
    for fit in [
        both_signs,
        fit::<f64>(|x| (x[1] - x[2]).sin(), 0),
        fit::<f64>(|x| (3.0 * x[1]).sin() + x[2] * x[2], 0),
        fit::<f64>(|x| (x.sum() / 100.0).sin(), 0),
    ] {
        assert_eq!(fit.verdict(), Verdict::Partial);
    }
    assert_eq!(fit(|_| 1.5, 0).verdict(), Verdict::NoVariation);
}

#[test]
fn a_short_budget_is_kept_and_confirms_nothing() {
    for budget in 1..60 {
        let pipeline = Pipeline::cohen(12).budget(budget);
        let fit = pipeline
            .fit(|x| f64::exp(x[2]), &Domain::cube(30).unwrap())
            .unwrap();
        assert!(fit.queries.total() <= budget);
        assert_ne!(fit.verdict(), Verdict::Good);
    }
}

#[test]
fn bad_settings_are_refused_before_any_query() {
    let never = |_: ArrayView1<f64>| -> f64 { panic!("f was called") };
    let (cube, ball) = (Domain::cube(9).unwrap(), Domain::ball(9).unwrap());
    assert_error(Pipeline::cohen(0).fit(never, &cube), "resolution is 0");
    assert_error(Pipeline::cohen(usize::MAX).fit(never, &cube), "limit");
    assert_error(Pipeline::cohen(5).fit(never, &ball), "a ball");
}

#[test]
fn the_cap_function_shows_algorithm_1_no_variation() {
    let cap = |x: ArrayView1<f64>| 8.0 * (x.sum() / 200_f64.sqrt() - 0.5).max(0.0).powi(3);
    let fit = Pipeline::algorithm_1(20, 40)
        .fit(cap, &Domain::ball(200).unwrap())
        .unwrap();
    assert_eq!((fit.verdict(), fit.rank()), (Verdict::NoVariation, 0));
}

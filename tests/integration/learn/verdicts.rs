//! Each verdict has its cause, and "good" is true.

use ndarray::{Array2, ArrayView1, Axis};
use ridgefn::synthesizer::PolynomialFit;
use ridgefn::{Context, Domain, Pipeline, Real, Verdict};

use super::cases::{Case, HARD_PROFILES, TRAPS};
use super::directions_only;

#[test]
fn no_trap_is_wrongly_good() {
    for (name, case) in TRAPS {
        for seed in 0..3 {
            let case = case(seed);
            let fit = case.fit(directions_only(seed));
            let expected = match name {
                "jump" => Verdict::Rough,
                "noise 0.1" => Verdict::Noisy,
                "constant with jitter" => Verdict::NoVariation,
                "squared norm, d = 50" => Verdict::NoRidge,
                "faint effect of every input" => Verdict::Partial,
                _ => Verdict::Good,
            };
            assert_eq!(fit.verdict(), expected, "{name}, seed {seed}\n{fit}");
            if expected == Verdict::Good {
                let leak = case.true_leak(&fit);
                assert!(leak <= 2.0 * Context::DEFAULT_TOLERANCE, "{name}: {leak}");
            }
        }
    }
}

#[test]
fn a_profile_is_within_the_tolerance_wherever_its_error_hides() {
    for (name, case) in HARD_PROFILES {
        for seed in 0..3 {
            let case = case(seed);
            let fit = case.fit(Pipeline::learn().seed(seed));
            assert_eq!(fit.verdict(), Verdict::Good, "{name}, seed {seed}\n{fit}");
            let error = case.true_error(&fit);
            assert!(error <= Context::DEFAULT_TOLERANCE, "{name}: {error}");
        }
    }
}

#[test]
fn a_profile_is_not_wild_in_a_gap_between_its_points() {
    // Here a degree of 22 passes through every point to 3e-7, and misses f by 5% between two of them.
    let case = Case::profile(1, 10, 5269, |y| (6.0 * y[0]).tanh());
    let fit = case.fit(Pipeline::learn().seed(5269));
    assert!(case.true_error(&fit) < Context::DEFAULT_TOLERANCE, "{fit}");
}

fn a_faint_remainder_leaves_the_leading_directions<T: Real>() {
    let (case, strong) = (Case::faint_remainder(0.01, 1), Case::planted(200, 2, 8, 1));
    for budget in [None, Some(100_000)] {
        let fit = case.fit(directions_only::<T>(0).budget(budget));
        assert_eq!((fit.verdict(), fit.rank()), (Verdict::Partial, 2), "{fit}");
        assert!(
            strong.distance(&fit) < 0.2 && fit.check.unexplained() < Some(0.05),
            "{fit}"
        );
    }
}

#[test]
fn a_faint_effect_of_every_input_is_not_taken_for_no_ridge() {
    a_faint_remainder_leaves_the_leading_directions::<f32>();
    a_faint_remainder_leaves_the_leading_directions::<f64>();
    let fit = Case::faint_remainder(0.01, 2).fit(directions_only::<f64>(0));
    assert!(fit.queries.total() < 25 * 200, "{fit}");

    let case = Case::faint_remainder(0.01, 3);
    let fit = case.fit(Pipeline::<f64>::learn());
    assert_eq!(fit.verdict(), Verdict::Good, "{fit}");
    assert!(
        case.true_error(&fit) < 1e-3 && Case::planted(200, 2, 8, 3).error(&fit) < 0.02,
        "{fit}"
    );
}

#[test]
fn the_leak_of_an_even_term_in_every_input_is_not_overstated() {
    // Outside x0, the mean squared gradient is 999 (2 c)^2 / 3, and along it 1.
    let (size, domain) = (3e-4, Domain::cube(1000).unwrap());
    let f = |x: ArrayView1<f64>| x[0] + size * x.dot(&x);
    let pipeline = Pipeline::active_coordinates(1, 4, 40).check_points(2000);
    let leak = pipeline.fit(f, &domain).unwrap().check.leak.unwrap();
    // Long moves, which are 3 in 7, see a fifth of the square of such a slope.
    let expected = 999.0 * 4.0 * size * size / 3.0 * (4.0 + 3.0 / 5.0) / 7.0;
    assert!((leak / expected - 1.0).abs() < 0.2, "{leak:e} {expected:e}");
}

#[test]
fn twenty_faint_directions_on_many_inputs_are_all_found() {
    for seed in 0..3 {
        let case = Case::profile(22, 150, seed, |y| y[0] + y[1].sin() + 0.04 * y.dot(&y));
        let fit = case.fit(directions_only::<f64>(seed));
        assert!(fit.verdict() == Verdict::Good && fit.rank() >= 20, "{fit}");
    }
}

#[test]
fn a_polynomial_of_many_terms_gets_a_longer_check() {
    // Fits of the cone have hundreds of terms, and errors that 68 points can miss.
    let polynomial = Pipeline::<f64>::learn().synthesizer(PolynomialFit::default());
    let fit = Case::cone().fit(polynomial.seed(100_182));
    assert_eq!(fit.verdict(), Verdict::Partial, "{fit}");
}

#[test]
fn the_advice_says_how_much_of_the_domain_a_check_can_miss() {
    // 0.9^56 and 0.48^8 are both just under 0.003.
    for (points, share) in [(56, "under 10%"), (8, "under 52%")] {
        let fit = Case::planted(30, 1, 3, 0).fit(Pipeline::<f64>::learn().check_points(points));
        assert!(fit.check.advice().contains(share), "{fit}");
    }
}

fn each_cause_has_its_verdict<T: Real>(shape: fn(Case) -> Case, noise: f64) {
    let ridge = || Case::planted(60, 2, 5, 1);
    let cases = [
        (ridge().spoiled(|_, _| 0.0), Verdict::NoVariation),
        (ridge().spoiled(|_, _| -7.5), Verdict::NoVariation),
        (ridge().failing(1.0), Verdict::Failed),
        (ridge().noisy(noise), Verdict::Noisy),
        (Case::squared_norm(2), Verdict::NoRidge),
        (Case::squared_norm(3), Verdict::NoRidge),
        (Case::squared_norm(60), Verdict::NoRidge),
        (
            ridge().spoiled(|value, x| value + f64::from(x[0] > 0.0)),
            Verdict::Rough,
        ),
    ];
    for (index, (case, expected)) in cases.into_iter().enumerate() {
        let fit = shape(case).fit(directions_only::<T>(1));
        assert_eq!(fit.verdict(), expected, "case {index}, {}\n{fit}", T::NAME);
        let report = fit.to_string();
        assert!(report.contains(&expected.to_string()) && report.contains(&fit.check.advice()));
    }
}

#[test]
fn each_cause_has_its_verdict_on_a_box() {
    each_cause_has_its_verdict::<f64>(|case| case, 0.1);
    each_cause_has_its_verdict::<f32>(|case| case, 0.1);
}

#[test]
fn each_cause_has_its_verdict_on_a_ball() {
    // f varies less here, and the larger noise drowns it.
    for noise in [0.03, 0.1] {
        each_cause_has_its_verdict::<f64>(Case::on_ball, noise);
        each_cause_has_its_verdict::<f32>(Case::on_ball, noise);
    }
}

#[test]
fn too_low_a_rank_is_partial_and_the_leak_is_measured() {
    let case = Case::planted(100, 2, 8, 2);
    let one_direction = ridgefn::estimator::TruncatedSvd::with_rank(1);
    let fit = case.fit(directions_only(2).estimator(one_direction));
    assert_eq!(fit.verdict(), Verdict::Partial, "{fit}");
    let ratio = fit.check.leak.unwrap() / case.true_leak(&fit);
    assert!((0.4..2.5).contains(&ratio), "{ratio}\n{fit}");
}

#[test]
fn the_tolerance_decides_whether_a_weak_direction_counts() {
    let case = Case::profile(2, 10, 3, |y| y[0] + 0.01 * y[1].powi(2));
    let [loose, tight] =
        [1e-2, 1e-6].map(|share| case.fit(directions_only::<f64>(3).tolerance(share)));
    assert_eq!((loose.rank(), loose.verdict()), (1, Verdict::Good));
    assert_eq!((tight.rank(), tight.verdict()), (2, Verdict::Good));
}

#[test]
fn a_hopeless_f_is_given_up_early() {
    let crash = |_: ArrayView1<f64>| Err::<f64, _>("no licence");
    let fit = Pipeline::learn().fit(crash, &Domain::cube(1000).unwrap());
    let fit = fit.unwrap();
    assert_eq!((fit.verdict(), fit.queries.total()), (Verdict::Failed, 32));
    assert!(fit.to_string().contains("no licence"));

    let fit = Case::squared_norm(200).fit(Pipeline::<f64>::learn());
    assert_eq!(fit.verdict(), Verdict::NoRidge);
    assert!(fit.queries.total() < 200 * 200 / 8, "{fit}");
}

#[test]
fn a_model_that_bridges_a_step_is_not_trusted_between_its_runs() {
    let domain = Domain::cube(6).unwrap();
    let line = Array2::from_shape_fn((4001, 6), |(row, input)| {
        f64::from(input == 1) * (row as f64 / 2000.0 - 1.0)
    });
    let mut covered = 0;
    for seed in 0..6 {
        let (place, slope) = (0.13 * seed as f64 - 0.3, 0.05 * (seed % 2) as f64);
        let f = |x: ArrayView1<f64>| slope * x[1] + f64::from(x[1] > place);
        let fit = Pipeline::learn()
            .budget(250)
            .seed(seed)
            .fit(f, &domain)
            .unwrap();
        let truth = line.map_axis(Axis(1), f);
        let error = (fit.model.predict(&line).unwrap() - &truth)
            .pow2()
            .mean()
            .unwrap()
            / truth.var(0.0);
        assert!(
            fit.verdict() != Verdict::Good || error < 2e-3,
            "{error}\n{fit}"
        );
        covered += usize::from(error < fit.unexplained_interval().unwrap().1);
    }
    assert!(covered >= 4, "{covered}");
}

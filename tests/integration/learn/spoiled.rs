//! What real files and solvers do to f: rounding, noise and penalty values.

use ndarray::ArrayView1;
use rand::RngExt;
use rand_distr::StandardNormal;
use ridgefn::random::stream;
use ridgefn::{Domain, Finding, Fit, Pipeline, Verdict, judge};

use super::near_ridges::{DIM, learned, missed, near_ridge};

/// Its mean squared derivatives are in the ratio of about 0.80, 0.16 and 0.04.
fn bowl(x: ArrayView1<f64>) -> f64 {
    (x[0] - 0.5 * x[1]).sin() + 0.2 * (x[0] + x[2]).powi(2)
}

#[track_caller]
fn assert_ranked(fit: &Fit<f64>, names: &[&str]) {
    let ranked = fit.activity_scores();
    assert!(
        ranked
            .iter()
            .map(|(name, _)| name)
            .take(names.len())
            .eq(names),
        "{fit}"
    );
}

#[test]
fn six_digit_files_do_little_harm() {
    let six = |value: f64| format!("{value:.5e}").parse::<f64>().unwrap();
    let f = |x: ArrayView1<f64>| six(near_ridge(x.mapv(six).view()));
    let ratio = |seed| {
        let fit = Pipeline::learn()
            .budget(150)
            .seed(seed)
            .fit(f, &Domain::cube(DIM).unwrap());
        missed(&fit.unwrap(), near_ridge) / missed(&learned::<f64>(150, seed), near_ridge)
    };
    assert!((0..4).map(ratio).product::<f64>().powf(0.25) < 1.3);
}

#[test]
fn an_input_that_f_rounds_is_found_and_ranked() {
    for (dim, steps, budget) in [(4, 450.0, None), (300, 20.0, None), (300, 500.0, Some(150))] {
        let f = |x: ArrayView1<f64>| bowl(x) + 1.5 * (steps * x[3]).round() / steps;
        let fit = Pipeline::learn()
            .budget(budget)
            .fit(f, &Domain::cube(dim).unwrap())
            .unwrap();
        assert_ranked(&fit, &["x3", "x0", "x1", "x2"]);
        assert!((fit.model.activity()[3] / 2.25 - 1.0).abs() < 0.1, "{fit}");
    }
}

#[test]
fn noise_that_is_large_or_uneven_leaves_the_ranking() {
    for (size, from, expected) in [(1e-3, 0.0, Verdict::Good), (0.1, -1.0, Verdict::Noisy)] {
        for seed in 0..4 {
            let rng = &mut stream(seed, "noise", 0);
            let f = |x: ArrayView1<f64>| {
                bowl(x) + f64::from(x[0] > from) * size * rng.sample::<f64, _>(StandardNormal)
            };
            let fit = Pipeline::learn()
                .seed(seed)
                .fit(f, &Domain::cube(100).unwrap())
                .unwrap();
            assert_eq!(fit.verdict(), expected, "{fit}");
            assert_ranked(&fit, &["x0", "x1"]);
            assert!((fit.eigenvalues()[0] / 0.96 - 1.0).abs() < 0.15, "{fit}");
        }
    }
}

#[test]
fn a_penalty_is_named_and_does_not_steer_the_fit() {
    for (penalty, text) in [
        (-999.0, "-999 "),
        (1e30, "1e30 "),
        (f32::MAX.into(), "e38 "),
    ] {
        for seed in 0..3 {
            let rng = &mut stream(seed, "penalty", 0);
            let f = |x: ArrayView1<f64>| {
                if rng.random_bool(0.05) {
                    penalty
                } else {
                    bowl(x)
                }
            };
            let fit = Pipeline::learn()
                .seed(seed)
                .fit(f, &Domain::cube(100).unwrap())
                .unwrap();
            let count = fit
                .runs
                .y()
                .iter()
                .filter(|&&value| value == penalty)
                .count();
            assert!(
                fit.findings.contains(&Finding::Penalty {
                    value: penalty,
                    count
                }),
                "{fit}"
            );
            assert!(
                fit.to_string().contains(text) && missed(&fit, bowl) < 1e-3,
                "{fit}"
            );
            assert_eq!(fit.verdict(), Verdict::Unconfirmed);
        }
    }
}

#[test]
fn a_clamp_and_a_heavy_tail_are_no_penalties() {
    let functions: [fn(ArrayView1<f64>) -> f64; 2] =
        [|x| (x[0] + x[1]).min(1.0), |x| (12.0 * x[0]).exp()];
    for f in functions {
        let fit = Pipeline::learn()
            .fit(f, &Domain::cube(20).unwrap())
            .unwrap();
        assert!(
            fit.verdict() == Verdict::Good && missed(&fit, f) < 1e-3,
            "{fit}"
        );
    }
}

#[test]
fn eigenvalues_hold_under_a_heavy_tail_and_intervals_allow_for_ripples() {
    let domain = Domain::cube(20).unwrap();
    let steep = Pipeline::<f64>::learn()
        .fit(|x| x.iter().take(10).sum::<f64>().exp(), &domain)
        .unwrap();
    let exact = 10.0 * (2_f64.sinh() / 2.0).powi(10);
    assert!(
        (steep.eigenvalues()[0] / exact - 1.0).abs() < 0.1,
        "{steep}"
    );

    let rippled = Pipeline::<f64>::learn()
        .fit(|x| x[0] + 0.01 * (300.0 * x[1]).sin(), &domain)
        .unwrap();
    assert!(
        rippled
            .findings
            .iter()
            .any(|finding| matches!(finding, Finding::Ripples(_))),
        "{rippled}"
    );
    assert!(rippled.bootstrap(50).unwrap().eigenvalues[0].upper > 4.5);
}

#[test]
fn structure_and_causes_never_make_a_verdict_good_and_only_accuracy_spoils_it() {
    use Finding::*;
    for other in [
        NoReduction,
        Jump,
        Noise,
        Ripples(2.0),
        BudgetSpent,
        DiminishingReturns,
    ] {
        assert_eq!(judge(&[Accurate, other]), Verdict::Good);
        for findings in [
            &[other][..],
            &[other, Accurate, Inaccurate],
            &[other, Accurate, Unchecked],
        ] {
            assert_ne!(judge(findings), Verdict::Good);
        }
    }
    assert_eq!(judge(&[Inaccurate, BudgetSpent]), Verdict::Partial);
}

#[test]
fn a_step_is_no_penalty_and_is_good_only_if_it_is_placed() {
    let steps: [fn(ArrayView1<f64>) -> f64; 2] = [
        |x| 0.123 * f64::from(x[0] > 0.0),
        |x| x[0] + 0.5 * f64::from(x[0] > 0.3),
    ];
    for f in steps {
        let fit = Pipeline::learn()
            .seed(3)
            .fit(f, &Domain::cube(3).unwrap())
            .unwrap();
        let allowed = if fit.verdict() == Verdict::Good {
            2e-3
        } else {
            0.1
        };
        assert!(missed(&fit, f) < allowed, "{fit}");
    }
}

#[test]
fn a_region_of_failed_runs_does_not_keep_a_fit_from_being_good() {
    for input in [0, 7] {
        let f = |x: ArrayView1<f64>| if x[input] > 0.2 { f64::NAN } else { bowl(x) };
        let fit = Pipeline::learn()
            .fit(f, &Domain::cube(20).unwrap())
            .unwrap();
        assert_eq!(fit.verdict(), Verdict::Good, "{fit}");
    }
}

//! `learn_sum` against planted sums.

use ndarray::{Array2, ArrayView1, Axis, array, s};
use rand::RngExt;
use ridgefn::estimator::{JointDiagonalisation, SpectralAscent, TruncatedSvd};
use ridgefn::oracle::SecondDifference;
use ridgefn::problems::{PlantedRidge, PlantedSum};
use ridgefn::random::stream;
use ridgefn::synthesizer::RidgeSum;
use ridgefn::{Domain, Fit, Model, Pipeline, Real, Verdict, subspace_distance};

use crate::assert_error;

#[track_caller]
fn assert_recovers<T: Real>(
    problem: &PlantedSum<T>,
    fit: &Fit<T>,
    direction_bound: f64,
    sup_bound: f64,
) {
    let ridges = problem.directions().nrows();
    assert_eq!(
        (fit.verdict(), fit.directions().nrows(), fit.rank()),
        (Verdict::Good, ridges, ridges),
        "{fit}"
    );
    let errors = (
        problem.direction_error(fit.directions().view()).unwrap(),
        problem.sup_error(&fit.model).unwrap(),
    );
    assert!(
        errors.0 < direction_bound && errors.1 < sup_bound,
        "{errors:?} with seed {}",
        fit.seed
    );
}

#[test]
fn ten_ridges_in_twenty_inputs_cost_under_1500_queries() {
    for seed in 0..3 {
        let problem = PlantedSum::<f64>::random(20, 10, seed).unwrap();
        let fit = Pipeline::learn_sum()
            .seed(seed)
            .fit(|x| problem.value(x), problem.domain())
            .unwrap();
        assert_recovers(&problem, &fit, 1e-4, 1e-4);
        assert!(fit.queries.total() <= 1500, "{fit}");
    }
}

#[test]
fn a_tight_tolerance_reaches_rounding_far_above_the_rank() {
    let problem = PlantedSum::<f64>::random(60, 4, 1).unwrap();
    let fit = Pipeline::learn_sum()
        .tolerance(1e-20)
        .fit(|x| problem.value(x), problem.domain());
    assert_recovers(&problem, &fit.unwrap(), 1e-10, 1e-10);
}

#[test]
fn steep_ridges_gain_no_twins_from_errors_in_their_gradients() {
    for (seed, noise, tolerance) in [(100_005, 0.0, 1e-20), (100_007, 1e-7, 1e-8)] {
        let unit = PlantedSum::<f64>::random(10, 5, seed).unwrap();
        let norms = ndarray::Array1::linspace(1.0, 10.0, 5).insert_axis(Axis(1));
        let problem = PlantedSum::<f64>::new((&unit.directions() * &norms).view(), seed).unwrap();
        let mut rng = stream(seed, "noise", 0);
        let f = |x: ArrayView1<f64>| problem.value(x) + noise * rng.random_range(-1.0..1.0);
        let fit = Pipeline::learn_sum()
            .tolerance(tolerance)
            .seed(seed)
            .fit(f, problem.domain());
        assert_recovers(
            &problem,
            &fit.unwrap(),
            1e-10 + 100.0 * noise,
            1e-10 + 100.0 * noise,
        );
    }
}

#[test]
fn noise_failed_runs_and_single_precision_add_no_ridges() {
    let (problem, mut rng) = (
        PlantedSum::<f64>::random(10, 5, 2).unwrap(),
        stream(2, "noise", 0),
    );
    let noisy = |x: ArrayView1<f64>| match rng.random_bool(0.03) {
        true => f64::NAN,
        false => problem.value(x) + 1.7e-6 * rng.random_range(-1.0..1.0),
    };
    let fit = Pipeline::learn_sum()
        .tolerance(1e-8)
        .fit(noisy, problem.domain())
        .unwrap();
    assert_recovers(&problem, &fit, 1e-3, 5e-5);
    assert!(!fit.failures.is_empty());

    let rounded = Pipeline::learn_sum().fit(|x| problem.value(x) as f32 as f64, problem.domain());
    assert_recovers(&problem, &rounded.unwrap(), 2e-4, 1e-4);
    let single = PlantedSum::<f32>::random(10, 5, 2).unwrap();
    let fit = Pipeline::learn_sum()
        .fit(|x| single.value(x), single.domain())
        .unwrap();
    assert_recovers(&single, &fit, 2e-4, 1e-4);
}

#[test]
fn steep_ridges_are_right_over_a_whole_box_and_bounded_beyond_it() {
    let unit = PlantedSum::<f64>::random(6, 3, 3).unwrap();
    let problem = PlantedSum::<f64>::new(
        (&unit.directions() * &array![[2.0], [5.0], [10.0]]).view(),
        3,
    )
    .unwrap();
    let domain = Domain::boxed([(10.0, 14.0); 6]).unwrap();
    let f = |x: ArrayView1<f64>| problem.value(((&x - 12.0) / 2.0).view());
    let fit = Pipeline::learn_sum().fit(f, &domain).unwrap();
    assert_eq!(fit.verdict(), Verdict::Good);
    assert!(problem.direction_error(fit.directions().view()).unwrap() < 1e-4);

    let model = Model::<f64>::from_json(&fit.model.to_json().unwrap()).unwrap();
    let corners = Array2::from_shape_fn((64, 6), |(row, input)| {
        10.0 + 4.0 * ((row >> input) & 1) as f64
    });
    let inside = Array2::from_shape_fn((300, 6), |(row, input)| {
        12.0 + 2.0 * ((row * 6 + input) as f64).powi(2).sin()
    });
    for points in [&corners, &inside] {
        let predicted = model.predict(points.view()).unwrap();
        assert_eq!(predicted, fit.model.predict(points.view()).unwrap());
        assert!(
            (predicted - points.map_axis(Axis(1), f))
                .iter()
                .all(|error| error.abs() < 1e-4)
        );
    }
    let (point, nudge) = (inside.row(5), array![1e-6, 0.0, 0.0, 0.0, 0.0, 0.0]);
    let slope = (f((&point + &nudge).view()) - f((&point - &nudge).view())) / 2e-6;
    assert!((model.gradients(inside.view()).unwrap()[[5, 0]] - slope).abs() < 1e-3);

    let beyond = corners * 1e3;
    assert!(
        model
            .predict(beyond.view())
            .unwrap()
            .iter()
            .all(|value| value.abs() < 6.0)
    );
    assert!(
        model
            .extrapolates(beyond.view())
            .unwrap()
            .into_iter()
            .all(|outside| outside)
    );
}

#[test]
fn a_narrow_bend_is_found_on_a_ridge_over_many_inputs_of_a_box() {
    let unit = PlantedSum::<f64>::random(200, 2, 8).unwrap();
    let problem = PlantedSum::<f64>::new((&unit.directions() * 10.0).view(), 8).unwrap();
    let fit = Pipeline::learn_sum().fit(|x| problem.value(x), &Domain::cube(200).unwrap());
    assert_recovers(&problem, &fit.unwrap(), 1e-4, 1e-3);
}

#[test]
fn linear_and_quadratic_terms_get_no_directions() {
    for (seed, domain) in [Domain::ball(12).unwrap(), Domain::cube(12).unwrap()]
        .iter()
        .enumerate()
    {
        let a = PlantedSum::<f64>::random(12, 6, seed as u64)
            .unwrap()
            .directions()
            .to_owned();
        let f = |x: ArrayView1<f64>| {
            let y = a.dot(&x);
            (y[0] + 0.3).tanh() + y[1].sin() + y[2] * y[2] - 0.7 * y[3] * y[3] + y[4] - 2.0 * y[5]
        };
        let fit = Pipeline::learn_sum().fit(f, domain).unwrap();
        assert_eq!(
            (fit.verdict(), fit.rank(), fit.directions().nrows()),
            (Verdict::Good, 5, 2),
            "{fit}"
        );
        let ridges = PlantedSum::<f64>::new(a.slice(s![..2, ..]), 0).unwrap();
        assert!(ridges.direction_error(fit.directions().view()).unwrap() < 1e-4);
        assert!(
            subspace_distance(fit.model.quadratic_span().view(), a.slice(s![2..4, ..])).unwrap()
                < 1e-4
        );

        let (mut found, mut truth) = (
            a.slice(s![..4, ..]).to_owned(),
            a.slice(s![..4, ..]).to_owned(),
        );
        found
            .push_row(fit.model.linear_part().unwrap().view())
            .unwrap();
        truth
            .push_row((&a.row(4) - &a.row(5) * 2.0).view())
            .unwrap();
        assert!(subspace_distance(found.view(), truth.view()).unwrap() < 1e-4);
        assert!(
            fit.to_string().contains("2 quadratic terms")
                && fit.to_string().contains("a linear part")
        );
    }
}

#[test]
fn the_simplest_functions_are_reported_as_they_are() {
    let cube = Domain::cube(4).unwrap();
    let parts = |f: fn(ArrayView1<f64>) -> f64| {
        let Fit { model, check, .. } = Pipeline::learn_sum().fit(f, &cube).unwrap();
        (
            check.verdict,
            model.directions().nrows(),
            model.quadratic_span().nrows(),
            model.linear_part().is_some(),
        )
    };
    assert_eq!(parts(|_| 1.0), (Verdict::NoVariation, 0, 0, false));
    assert_eq!(parts(|x| x[0] - x[2]), (Verdict::Good, 0, 0, true));
    assert_eq!(
        parts(|x| (x[0] - x[2]).powi(2)),
        (Verdict::Good, 1, 0, false)
    );
    assert_eq!(parts(|x| x[0] * x[1]), (Verdict::Good, 0, 2, false));
    assert_eq!(parts(|x| x.dot(&x)), (Verdict::Good, 0, 4, false));
    assert_eq!(parts(|x| x.exp().sum()), (Verdict::Good, 4, 0, false));
    assert_eq!(
        parts(|x| 1e-200 * (x[0].exp() + x.sum().sin())),
        (Verdict::Good, 2, 0, false)
    );
}

#[test]
fn imprecise_lines_and_parabolas_in_a_box_get_no_directions() {
    for seed in 0..6 {
        let problem = PlantedSum::<f64>::random(12, 4, seed).unwrap();
        let mut rng = stream(seed, "noise", 0);
        let f = |x: ArrayView1<f64>| {
            let y = problem.directions().dot(&x);
            let value = (1.5 * y[0] + 0.3).tanh() + y[1] * y[1] - 0.5 * y[2] * y[2] + y[3];
            match seed % 2 {
                0 => f64::from(value as f32),
                _ => value + 1e-4 * rng.random_range(-1.0..1.0),
            }
        };
        let fit = Pipeline::learn_sum().fit(f, &Domain::cube(12).unwrap());
        let fit = fit.unwrap();
        assert_eq!(
            (fit.verdict(), fit.rank(), fit.directions().nrows()),
            (Verdict::Good, 4, 1),
            "seed {seed}\n{fit}"
        );
    }
}

#[test]
fn a_ridge_that_dwarfs_the_others_is_not_spoiled_by_them() {
    for seed in 0..3 {
        let problem = PlantedSum::<f64>::random(12, 3, seed).unwrap();
        let f = |x: ArrayView1<f64>| {
            let y = problem.directions().dot(&x);
            (6.0 * y[0]).exp() + (1.5 * y[1] + 0.3).tanh() + (2.0 * y[2] + 0.5).sin()
        };
        let fit = Pipeline::learn_sum().fit(f, &Domain::cube(12).unwrap());
        let fit = fit.unwrap();
        assert_eq!(fit.verdict(), Verdict::Good, "seed {seed}\n{fit}");
        let overlap = fit.directions().row(0).dot(&problem.directions().row(0));
        assert!(overlap.abs() > 1.0 - 1e-6);
    }
}

#[test]
fn a_sum_is_found_and_stays_tame_where_half_of_the_domain_fails() {
    let cube = Domain::cube(12).unwrap();
    for seed in 0..4 {
        let problem = PlantedSum::<f64>::random(12, 3, seed).unwrap();
        let sum = |x: ArrayView1<f64>| (problem.directions().dot(&x) * 1.5 + 0.3).tanh().sum();
        let f = |x: ArrayView1<f64>| if x[0] > 0.0 { f64::NAN } else { sum(x) };
        let fit = Pipeline::learn_sum().fit(f, &cube).unwrap();
        assert_eq!(fit.verdict(), Verdict::Good, "seed {seed}\n{fit}");
        assert!(problem.direction_error(fit.directions().view()).unwrap() < 1e-3);
        let summits = problem.directions().mapv(f64::signum);
        for corners in [-&summits, summits] {
            let errors =
                fit.model.predict(corners.view()).unwrap() - corners.map_axis(Axis(1), sum);
            assert!(errors.iter().all(|error| error.abs() < 0.5), "{errors}");
        }
    }
}

#[test]
fn a_function_that_is_no_sum_gets_that_verdict_and_its_span() {
    let problem = PlantedRidge::<f64>::sparse(40, 3, 8, 4).unwrap();
    let profiles: [fn(&[f64]) -> f64; 4] = [
        // These two are limits of sums, whose ridges merge and grow without bound.
        |y| y[0] * (0.3 * y[1]).exp() + y[2].sin(),
        |y| y[0] * y[0] * y[1] + y[2].exp(),
        |y| y[0] * y[1] * y[2] + y[0].exp(),
        |y| y[0].hypot(y[1] + 2.0) / (2.0 + y[2].sin()),
    ];
    for g in profiles {
        let fit = Pipeline::learn_sum()
            .fit(|x| g(&problem.coordinates(x).to_vec()), problem.domain())
            .unwrap();
        assert_eq!(fit.verdict(), Verdict::NotASum, "{fit}");
        assert!(problem.error(fit.subspace()).unwrap() < 1e-4);
    }
}

#[test]
fn no_budget_is_exceeded_and_a_short_one_is_unconfirmed() {
    let problem = PlantedSum::<f64>::random(6, 3, 5).unwrap();
    let fit = |budget| {
        Pipeline::learn_sum()
            .budget(budget)
            .fit(|x| problem.value(x), problem.domain())
            .unwrap()
    };
    let needed = fit(None).queries.total();
    for budget in (1..needed).step_by(7) {
        let fit = fit(Some(budget));
        assert!(fit.queries.total() <= budget);
        let is_right = problem.direction_error(fit.directions().view()).unwrap() < 1e-4;
        assert!(
            fit.verdict() == Verdict::Unconfirmed || (fit.verdict() == Verdict::Good && is_right),
            "{fit}"
        );
    }
}

#[test]
fn a_journal_replays_the_whole_run() {
    let (problem, folder) = (
        PlantedSum::<f64>::random(6, 3, 6).unwrap(),
        tempfile::tempdir().unwrap(),
    );
    let pipeline = Pipeline::learn_sum()
        .journal(folder.path().join("runs.jsonl"))
        .build()
        .unwrap();
    let first = pipeline
        .fit(|x| problem.value(x), problem.domain())
        .unwrap();
    let again = (pipeline.to_builder().recheck(false))
        .fit(|_| -> f64 { panic!("f was called") }, problem.domain())
        .unwrap();
    assert_eq!(
        first.model.to_json().unwrap(),
        again.model.to_json().unwrap()
    );
}

#[test]
fn the_two_estimators_of_ridges_can_change_places() {
    let skew = PlantedSum::<f64>::random(6, 6, 7).unwrap();
    let talk = Pipeline::algorithm_5(6, 4)
        .oracle(SecondDifference::central())
        .estimator(JointDiagonalisation);
    assert_recovers(
        &skew,
        &talk.fit(|x| skew.value(x), skew.domain()).unwrap(),
        1e-4,
        1e-3,
    );

    let square = PlantedSum::<f64>::near_orthonormal(3, 0.1, 7).unwrap();
    let with = |inner| {
        Pipeline::learn_sum()
            .synthesizer(inner)
            .fit(|x| square.value(x), square.domain())
    };
    assert_recovers(
        &square,
        &with(RidgeSum::with_estimator(SpectralAscent::new(3))).unwrap(),
        1e-4,
        1e-4,
    );
    assert_error(
        with(RidgeSum::with_estimator(TruncatedSvd::automatic())),
        "it must read Hessians",
    );
}

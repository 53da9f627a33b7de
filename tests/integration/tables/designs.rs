//! Tables that are no random sample of their domain.

use ridgefn::ndarray::{Array1, Array2, ArrayView1, Axis, array, s};
use ridgefn::{Domain, Finding, Fit, Model, Pipeline, Real, Role, Verdict, from_samples};

use super::{assert_says, uniform};

type Function = fn(ArrayView1<f64>) -> f64;

fn fit<T: Real>(x: &Array2<f64>, f: Function, is_stated: bool) -> Fit<T> {
    let (y, x) = (x.map_axis(Axis(1), f).mapv(T::of), x.mapv(T::of));
    let domain = is_stated.then(|| Domain::cube(x.ncols()).unwrap());
    let table = from_samples(x.view(), y.view()).domain(domain);
    table.fit().unwrap()
}

fn missed<T: Real>(fit: &Fit<T>, f: Function, points: &Array2<f64>) -> f64 {
    let truth = points.map_axis(Axis(1), f);
    let errors = fit.model.predict_in_f64(points.view()).unwrap() - &truth;
    errors.pow2().mean().unwrap() / truth.var(0.0)
}

fn grid(levels: usize, dim: u32) -> Array2<f64> {
    Array2::from_shape_fn((levels.pow(dim), dim as usize), |(row, input)| {
        (row / levels.pow(input as u32) % levels) as f64 * 2.0 / (levels - 1) as f64 - 1.0
    })
}

/// Each with an f that has an effect which it cannot see, and what the advice must name.
fn blind_designs() -> [(Array2<f64>, Function, &'static str); 6] {
    let sweeps = Array2::from_shape_fn((100, 5), |(row, input)| {
        f64::from(row / 20 == input) * ((row % 20) as f64 / 9.5 - 1.0)
    });
    let mut copied = uniform(100, 3, 2);
    let first = copied.column(0).to_owned();
    copied.column_mut(2).assign(&first);
    [
        (
            sweeps,
            |x| x[0] + x[1] + 2.0 * x[2] * x[3],
            "combinations of x0, x1, x2, x3, x4",
        ),
        (grid(2, 6), |x| x[0] + x[2] * x[2], "levels of x0, x1, x2"),
        (
            grid(3, 4),
            |x| x[0] + (3.0 * x[2]).sin(),
            "levels of x0, x1, x2, x3",
        ),
        (
            uniform(100, 4, 0) * array![1.0, 1.0, 1.0, 0.0],
            |x| x[0] + x[3],
            "range of x3",
        ),
        (
            uniform(100, 4, 1) * array![1.0, 1.0, 0.5, 1.0] - array![0.0, 0.0, 0.5, 0.0],
            |x| x[0] + 3.0 * x[2].max(0.0),
            "range of x2",
        ),
        (copied, |x| x[1] + x[2] - x[0], "dependence between x0, x2"),
    ]
}

fn a_blind_design_is_not_good<T: Real>() {
    for (x, f, missing) in blind_designs() {
        let (fit, fresh) = (fit::<T>(&x, f, true), uniform(2000, x.ncols(), 9));
        let (error, (lower, upper)) =
            (missed(&fit, f, &fresh), fit.unexplained_interval().unwrap());
        assert_eq!(fit.verdict(), Verdict::Unconfirmed, "{fit}");
        assert!(
            error > 0.1 && lower <= error && error <= upper,
            "{error}\n{fit}"
        );
        assert!(
            fit.unexplained() > Some(0.03) && fit.advice().contains(missing),
            "{fit}"
        );
        assert!(
            fit.findings
                .iter()
                .any(|found| matches!(found, Finding::Uncovered(0.4..)))
        );
        assert_says(&fit, "over the domain");

        let model = Model::<T>::from_json(&fit.model.to_json().unwrap()).unwrap();
        let share = |points: &Array2<f64>| {
            let flags = model.extrapolates(&points.mapv(T::of)).unwrap();
            flags.iter().filter(|&&flag| flag).count() as f64 / flags.len() as f64
        };
        assert!(share(&x) == 0.0 && share(&fresh) > 0.4, "{fit}");
    }
}

#[test]
fn a_blind_design_is_not_good_and_says_what_it_lacks() {
    a_blind_design_is_not_good::<f64>();
    a_blind_design_is_not_good::<f32>();
}

#[test]
fn random_rows_and_a_fine_grid_leave_no_gaps() {
    let f: Function = |x| (x[0] + 0.5 * x[1]).sin();
    let random = (0..8).map(|seed| uniform(70, 2 + 3 * seed as usize % 11, seed));
    for x in random.chain([grid(15, 2)]) {
        let fit = fit::<f64>(&x, f, true);
        assert_eq!(fit.verdict(), Verdict::Good, "{fit}");
    }
}

#[test]
fn with_no_domain_the_answer_is_for_points_like_the_rows() {
    let f: Function = |x| (4.0 * (x[0] - x[1] + x[2] - x[3])).sin();
    let all = uniform(2200, 4, 0) * 0.2 + uniform(2200, 1, 1) * 0.8;
    let (x, fresh) = (
        all.slice(s![..200, ..]).to_owned(),
        all.slice(s![200.., ..]).to_owned(),
    );
    let found = fit::<f64>(&x, f, false);
    assert!(
        found.verdict() == Verdict::Good && missed(&found, f, &fresh) < 1e-4,
        "{found}"
    );
    assert_says(&found, "at points like the rows");
    let flags = found
        .model
        .extrapolates(&array![[0.3, 0.3, 0.3, 0.3], [0.7, -0.7, 0.7, -0.7]]);
    assert_eq!(flags.unwrap(), [false, true]);
    assert_ne!(fit::<f64>(&x, f, true).verdict(), Verdict::Good);

    // Nobody means a grid to speak for its levels alone.
    let levels = fit::<f64>(&uniform(100, 9, 0).signum(), |x| x[0] + x[2] * x[2], false);
    assert_eq!(levels.verdict(), Verdict::Unconfirmed, "{levels}");
}

#[test]
fn near_twins_do_not_test_each_other_and_their_slopes_are_used() {
    let f: Function = |x| (x[0] + 2.0 * x[1] - x[2] + x[5]).sin();
    for (seed, step) in [(0, 1e-8), (1, 1e-5), (2, 1e-2)] {
        let bases = uniform(8, 6, seed) * 0.98;
        let x = Array2::from_shape_fn((56, 6), |(row, input)| {
            bases[[row / 7, input]] + f64::from(row % 7 == input + 1) * step
        });
        let fit = fit::<f64>(&x, f, true);
        let error = missed(&fit, f, &uniform(2000, 6, 9));
        assert!(
            fit.verdict() != Verdict::Good && error < fit.unexplained_interval().unwrap().1,
            "{error}\n{fit}"
        );
        let truth = array![[1.0, 2.0, -1.0, 0.0, 0.0, 1.0]];
        assert!(
            fit.subspace().distance_to(truth.view()).unwrap() < 0.05,
            "{fit}"
        );
    }
}

#[test]
fn rows_that_differ_in_one_input_are_held_out_together() {
    // f ignores most inputs, so most rows of a block have the same value, and it is too rough to learn.
    let f: Function = |x| (400.0 * x[0]).sin();
    let (a, b) = (uniform(20, 10, 0), uniform(20, 10, 1));
    let x = Array2::from_shape_fn((220, 10), |(row, input)| {
        (if row / 20 == input + 1 { &b } else { &a })[[row % 20, input]]
    });
    assert!(fit::<f64>(&x, f, false).unexplained() > Some(0.5));
}

#[test]
fn dependent_inputs_are_named_and_have_wide_intervals() {
    let mut x = uniform(120, 4, 0) + 1.0;
    let rest: Array1<f64> = 5.0 - &x.column(0) - x.column(1);
    x.column_mut(2).assign(&rest);
    let fit = fit::<f64>(&x, |x| x[2].sqrt() + 0.1 * x[3], false);
    assert!(
        fit.verdict() == Verdict::Good && fit.findings.contains(&Finding::DependentInputs),
        "{fit}"
    );
    assert_says(&fit, "depend on each other: x0, x1, x2.");
    let margins = fit.weight_margins().unwrap();
    assert!(
        margins.slice(s![0, ..3]).iter().all(|&margin| margin > 1.0),
        "{margins}"
    );
    assert!(fit.bootstrap(40).unwrap().distances[0].upper > 0.9);
}

#[test]
fn learn_makes_a_blind_design_good_and_buys_mostly_what_it_lacks() {
    for (x, f, _) in blind_designs() {
        let pipeline = Pipeline::learn().runs(&x, &x.map_axis(Axis(1), f));
        let fit = pipeline.fit(f, &Domain::cube(x.ncols()).unwrap()).unwrap();
        let error = missed(&fit, f, &uniform(2000, x.ncols(), 9));
        assert!(
            fit.verdict() == Verdict::Good && error < 1e-3,
            "{error}\n{fit}"
        );
    }

    // No ridge, with rows on one side of x2 only.
    let f: Function =
        |x| x.mapv(|entry| (2.0 * entry).sin()).sum() + 2.0 * x[2].max(0.0).powi(2) * x[0];
    let mut x = uniform(200, 8, 0);
    x.column_mut(2).mapv_inplace(|entry| -entry.abs());
    let pipeline = Pipeline::learn()
        .runs(&x, &x.map_axis(Axis(1), f))
        .budget(300);
    let runs = pipeline.fit(f, &Domain::cube(8).unwrap()).unwrap().runs;
    let (points, roles) = (
        runs.x().unwrap(),
        runs.as_slice().iter().map(|run| run.role),
    );
    let new = roles
        .zip(points.column(2))
        .filter(|(role, _)| matches!(role, Role::Chosen | Role::Test));
    let sides = Vec::from_iter(new.map(|(_, &entry)| entry > 0.0));
    let unseen = sides.iter().filter(|&&side| side).count();
    assert!(3 * unseen > 2 * sides.len(), "{unseen} of {}", sides.len());
}

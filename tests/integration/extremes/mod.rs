//! Extreme numbers and empty arrays give an error, a doubtful verdict or the right answer.

mod parts;

use ndarray::{Array1, Array2, ArrayView1, Axis, array};
use proptest::prelude::*;
use proptest::sample::select;
use ridgefn::random::stream;
use ridgefn::{
    Domain, Fit, Model, Pipeline, PipelineBuilder, Real, Verdict, from_gradients, from_samples,
    subspace_distance,
};

use crate::seeded;

const DIRECTION: [f64; 4] = [0.6, 0.0, 0.8, 0.0];
const ENTRIES: usize = 7;

/// Both signs of the ends of each precision, and a few ordinary numbers.
fn extreme() -> impl Strategy<Value = f64> {
    let small = [0.0, 5e-324, 1e-300, 1e-160, 1e-44, 1e-30, 1.0, 1.0];
    let large = [1e30, 3e38, 1e160, 1e300, f64::MAX, f64::INFINITY, f64::NAN];
    let sizes = select([&small[..], &large[..]].concat());
    (sizes, select(&[1.0, -1.0][..])).prop_map(|(size, sign)| size * sign)
}

fn entry<T: Real>(index: usize) -> PipelineBuilder<T> {
    match index {
        0 => Pipeline::learn(),
        1 => Pipeline::learn_sum(),
        2 => Pipeline::active_coordinates(2, 6, 40),
        3 => Pipeline::algorithm_1(4, 8),
        4 => Pipeline::algorithm_2(1, 4, 8),
        5 => Pipeline::algorithm_5(1, 3),
        _ => Pipeline::cohen(16),
    }
}

/// A ridge on the cube, with values within (-1, 1).
fn ridge<T: Real>(x: ArrayView1<T>) -> f64 {
    (x.mapv(T::f64).dot(&ArrayView1::from(&DIRECTION)) + 0.2).tanh()
}

fn cube_points<T: Real>(count: usize, seed: u64) -> Array2<T> {
    let (cube, rng) = (Domain::cube(4).unwrap(), &mut stream(seed, "extremes", 0));
    let mut points = Array2::zeros((0, 4));
    for _ in 0..count {
        points.push_row(cube.draw::<T>(rng).view()).unwrap();
    }
    points
}

/// Any fit can be reported and saved, and a good one predicts `f` wherever that is finite.
fn assert_honest<T: Real>(fit: &Fit<T>, f: impl Fn(ArrayView1<T>) -> T, points: &Array2<T>) {
    let report = fit.to_string();
    let saved = Model::<T>::from_json(&fit.model.to_json().unwrap()).unwrap();
    assert_eq!(saved.directions(), fit.directions());
    if fit.verdict() != Verdict::Good {
        return;
    }
    let (mut values, mut guesses) = (Vec::new(), Vec::new());
    for point in points.axis_chunks_iter(Axis(0), 1) {
        let guess = match saved.profile().function() {
            Some(_) => saved.predict(point).ok(),
            None => saved.predict_with(&f, point).ok(),
        };
        if let (Some(guess), true) = (guess, f(point.row(0)).is_finite()) {
            values.push(f(point.row(0)).f64());
            guesses.push(guess[0].f64());
        }
    }
    let size = values.iter().fold(0.0, |size, value| value.abs().max(size));
    let (values, guesses) = (Array1::from(values) / size, Array1::from(guesses) / size);
    let share = (guesses - &values).pow2().mean().unwrap() / values.var(0.0);
    assert!(share < 1e-2, "{share:e} is unexplained\n{report}");
}

/// `corner` is the value on a quarter of the domain, if there is one.
fn outputs<T: Real>(index: usize, offset: f64, scale: f64, corner: Option<f64>) {
    let f = |x: ArrayView1<T>| {
        let corner = corner.filter(|_| x[1].f64() > 0.5);
        T::of(corner.unwrap_or(offset + scale * ridge(x)))
    };
    if let Ok(fit) = entry(index).fit(f, &Domain::cube(4).unwrap()) {
        assert_honest(&fit, f, &cube_points(60, 1));
    }
}

/// The first input has these bounds, and a fifth is fixed at the upper one.
fn bounds<T: Real>(index: usize, lower: f64, upper: f64, log: bool) {
    let unit = (-1.0, 1.0);
    let Ok(domain) = Domain::boxed([(lower, upper), unit, unit, unit, (upper, upper)])
        .and_then(|domain| domain.with_log_scales(log.then_some(0)))
    else {
        let is_plain = lower.abs() <= 1e300 && upper.abs() <= 1e300 && upper - lower >= 1e-300;
        return assert!(!is_plain || (log && lower <= 0.0));
    };
    assert!(lower.is_finite() && upper.is_finite() && lower <= upper);
    let scale = |value: f64| if log { value.ln() } else { value / 2.0 };
    let f = |x: ArrayView1<T>| {
        assert!((T::of(lower)..=T::of(upper)).contains(&x[0]) && x[4] == T::of(upper));
        let share = (scale(x[0].f64()) - scale(lower)) / (scale(upper) - scale(lower));
        let first = if lower < upper {
            2.0 * share - 1.0
        } else {
            0.0
        };
        T::of(ridge(array![first, 0.0, x[2].f64(), 0.0].view()))
    };
    if let Ok(fit) = entry(index).fit(f, &domain) {
        let (rng, mut points) = (&mut stream(2, "extremes", 0), Array2::zeros((0, 5)));
        for _ in 0..60 {
            let point = domain.to_user::<T>(domain.draw(rng)).unwrap();
            points.push_row(point.view()).unwrap();
        }
        assert_honest(&fit, f, &points);
    }
}

fn radius<T: Real>(index: usize, radius: f64) {
    let Ok(ball) = Domain::ball_of_radius(4, radius) else {
        return assert!(!(1e-300..=1e300).contains(&radius));
    };
    let f = |x: ArrayView1<T>| T::of(ridge(x.mapv(|entry| entry.f64() / radius).view()));
    if let Ok(fit) = entry(index).fit(f, &ball) {
        let points = cube_points(60, 3).mapv(|entry: f64| T::of(entry * 0.45 * radius));
        assert_honest(&fit, f, &points);
    }
}

/// `cell` replaces one output.
fn samples<T: Real>(rows: usize, width: f64, scale: f64, cell: Option<f64>) {
    let x = cube_points::<f64>(rows, 4).mapv(|entry| T::of(entry * width));
    let f = |x: ArrayView1<T>| T::of(scale * ridge(x.mapv(|entry| entry.f64() / width).view()));
    let mut y = x.map_axis(Axis(1), f);
    if let (Some(cell), Some(first)) = (cell, y.first_mut()) {
        *first = T::of(cell);
    }
    if let Ok(fit) = from_samples(x.view(), y.view()).fit() {
        assert!(rows >= 4);
        assert_honest(&fit, f, &x);
    }
}

/// `cell` replaces one derivative that is zero.
fn gradients<T: Real>(rows: usize, scale: f64, cell: Option<f64>) {
    let slope = |(row, input): (usize, usize)| scale * DIRECTION[input] / (1.0 + row as f64 / 50.0);
    let mut table = Array2::from_shape_fn((rows, 4), slope).mapv(T::of);
    if let (Some(cell), Some(entry)) = (cell, table.get_mut((0, 1))) {
        *entry = T::of(cell);
    }
    let Ok(fit) = from_gradients(table.view()).fit() else {
        return;
    };
    let report = fit.to_string();
    Model::<T>::from_json(&fit.model.to_json().unwrap()).unwrap();
    if fit.verdict() == Verdict::Good {
        let mut table = table.mapv(T::f64);
        if !table[[0, 1]].is_finite() {
            table.remove_index(Axis(0), 0);
        }
        table /= table.fold(0.0, |size, entry| entry.abs().max(size));
        let along = table.dot(&fit.directions().mapv(T::f64).t());
        let share = 1.0 - along.pow2().sum() / table.pow2().sum();
        assert!(share.abs() < 2e-3, "{share:e} is unexplained\n{report}");
    }
}

fn row_counts() -> impl Strategy<Value = usize> {
    select(&[0, 1, 4, 40, 40, 40][..])
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn of_the_values_of_f(
        index in 0..ENTRIES,
        offset in proptest::option::weighted(0.3, extreme()),
        scale in extreme(),
        corner in proptest::option::weighted(0.3, extreme()),
    ) {
        outputs::<f64>(index, offset.unwrap_or(0.0), scale, corner);
        outputs::<f32>(index, offset.unwrap_or(0.0), scale, corner);
    }

    #[test]
    fn of_a_box(index in 0..ENTRIES, lower in extreme(), upper in extreme(), log: bool) {
        bounds::<f64>(index, lower, upper, log);
        bounds::<f32>(index, lower, upper, log);
    }

    #[test]
    fn of_a_ball(index in 0..ENTRIES, size in extreme()) {
        radius::<f64>(index, size);
        radius::<f32>(index, size);
    }

    #[test]
    fn of_a_table_of_samples(
        rows in row_counts(),
        width in extreme(),
        scale in extreme(),
        cell in proptest::option::of(extreme()),
    ) {
        samples::<f64>(rows, width, scale, cell);
        samples::<f32>(rows, width, scale, cell);
    }

    #[test]
    fn of_a_table_of_gradients(
        rows in row_counts(),
        scale in extreme(),
        cell in proptest::option::of(extreme()),
    ) {
        gradients::<f64>(rows, scale, cell);
        gradients::<f32>(rows, scale, cell);
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn of_the_tolerance(index in 0..ENTRIES, tolerance in extreme()) {
        let fit = entry::<f64>(index).tolerance(tolerance).fit(ridge, &Domain::cube(4).unwrap());
        match fit {
            Ok(fit) => {
                prop_assert!(tolerance > 0.0 && tolerance < 1.0);
                assert_honest(&fit, ridge, &cube_points(60, 5));
            }
            Err(error) => prop_assert!(!(1e-300..1.0).contains(&tolerance), "{error}"),
        }
    }

    #[test]
    fn of_the_points_of_a_model(index in 0..2_usize, first in extreme(), third in extreme()) {
        let model = entry::<f64>(index).fit(ridge, &Domain::cube(4).unwrap()).unwrap().model;
        let point = array![[first, 0.0, third, 0.0]];
        match model.predict(point.view()) {
            Ok(values) => {
                prop_assert!(first.is_finite() && third.is_finite() && values[0].abs() < 3.0);
                prop_assert!(model.gradients(point.view())?.iter().all(|slope| slope.is_finite()));
                let is_outside = first.abs().max(third.abs()) > 1.0;
                prop_assert!(!is_outside || model.extrapolates(point.view())?[0]);
            }
            Err(_) => prop_assert!(!(0.0..f64::MAX).contains(&(first.abs() + third.abs()))),
        }
    }
}

#[test]
fn the_largest_number_as_a_penalty_does_not_pass_the_check() {
    for index in 0..ENTRIES {
        outputs::<f64>(index, 0.0, 1.0, Some(f64::MAX));
        outputs::<f64>(index, 0.0, f64::MAX, None);
    }
}

#[test]
fn empty_arrays() {
    assert!(Domain::cube(0).is_err() && Domain::ball(0).is_err() && Domain::boxed([]).is_err());
    for shape in [(0, 0), (0, 4), (5, 0)] {
        let (table, outputs) = (Array2::<f64>::zeros(shape), Array1::zeros(shape.0));
        assert!(from_gradients(table.view()).fit().is_err());
        assert!(from_samples(table.view(), outputs.view()).fit().is_err());
    }
    let (no_points, no_inputs) = (Array2::zeros((0, 4)), Array2::zeros((3, 0)));
    for index in 0..2 {
        let fit = entry::<f64>(index).fit(ridge, &Domain::cube(4).unwrap());
        let model = fit.unwrap().model;
        let truth = ArrayView1::from(&DIRECTION).insert_axis(Axis(0));
        assert!(subspace_distance(model.directions().view(), truth).unwrap() < 1e-4);
        assert!(model.predict(no_points.view()).unwrap().is_empty());
        assert!(
            model
                .predict_with(ridge, no_points.view())
                .unwrap()
                .is_empty()
        );
        assert_eq!(model.gradients(no_points.view()).unwrap().dim(), (0, 4));
        assert!(model.extrapolates(no_points.view()).unwrap().is_empty());
        assert!(model.predict(no_inputs.view()).is_err());
        assert!(model.gradients(no_inputs.view()).is_err());
        assert!(model.extrapolates(no_inputs.view()).is_err());
    }
}

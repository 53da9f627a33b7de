//! Fits from existing runs, and the intervals of every fit.

mod bootstrap;
mod designs;
mod faults;
mod gradients;
mod real_data;
mod samples;
mod verdicts;

use ridgefn::ndarray::{Array1, Array2, Axis};
use ridgefn::problems::PlantedRidge;
use ridgefn::{Domain, Fit, Real, random};

/// Uniform points, with the values and gradients of `ridge` at them.
fn runs<T: Real>(
    ridge: &PlantedRidge<T>,
    count: usize,
    seed: u64,
) -> (Array2<T>, Array1<T>, Array2<T>) {
    let (mut points, rng) = (
        Array2::zeros((count, ridge.domain().dim())),
        &mut random::stream(seed, "test", 0),
    );
    let mut gradients = points.clone();
    for (mut point, mut gradient) in points.rows_mut().into_iter().zip(gradients.rows_mut()) {
        point.assign(&ridge.domain().draw(rng));
        gradient.assign(&ridge.gradient(point.view()));
    }
    let values = points.map_axis(Axis(1), |point| ridge.value(point));
    (points, values, gradients)
}

/// Uniform points of the cube.
fn uniform(count: usize, dim: usize, seed: u64) -> Array2<f64> {
    let rng = &mut random::stream(seed, "test", 0);
    let entries = Domain::cube(count * dim).unwrap().draw(rng);
    entries.into_shape_with_order((count, dim)).unwrap()
}

#[track_caller]
fn assert_says<T: Real>(fit: &Fit<T>, part: &str) {
    assert!(fit.to_string().contains(part), "{part:?} is not in:\n{fit}");
}

//! The bounds with known constants hold on random data.

use rand::RngExt;
use rand_distr::StandardNormal;
use ridgefn::ndarray::{Array1, Array2, Axis};
use ridgefn::random::{Generator, stream};
use ridgefn::theory::*;

const TRIALS: usize = 4000;

fn gaussian(length: usize, rng: &mut Generator) -> Array1<f64> {
    Array1::from_shape_simple_fn(length, || rng.sample(StandardNormal))
}

fn length(x: &Array1<f64>) -> f64 {
    x.dot(x).sqrt()
}

fn on_sphere(dim: usize, rng: &mut Generator) -> Array1<f64> {
    let x = gaussian(dim, rng);
    &x / length(&x)
}

fn frequency(mut event: impl FnMut(&mut Generator) -> bool) -> f64 {
    let mut rng = stream(1, "theory", 0);
    (0..TRIALS).filter(|_| event(&mut rng)).count() as f64 / TRIALS as f64
}

/// A bound of 1, or an event that never happens, would test nothing.
#[track_caller]
fn assert_bounds(bound: ridgefn::Result<f64>, event: impl FnMut(&mut Generator) -> bool) {
    let (bound, seen) = (bound.unwrap(), frequency(event));
    assert!(0.0 < seen && seen <= bound && bound < 1.0, "{seen} {bound}");
}

/// The eigenvalues, ascending, of the sum of v v^T over vectors of length 2.
fn scatter_eigenvalues(vectors: impl Iterator<Item = [f64; 2]>) -> [f64; 2] {
    let (a, b, c) = vectors.fold((0.0, 0.0, 0.0), |(a, b, c), [x, y]| {
        (a + x * x, b + x * y, c + y * y)
    });
    let radius = f64::hypot((a - c) / 2.0, b);
    [(a + c) / 2.0 - radius, (a + c) / 2.0 + radius]
}

#[test]
fn the_cap_measure_is_the_chance_of_landing_in_the_cap() {
    let seen = frequency(|rng| on_sphere(10, rng)[0] >= 0.3);
    let measure = cap_measure(10, 0.3).unwrap();
    assert!((seen - measure).abs() < 4.0 * (measure / TRIALS as f64).sqrt());
}

#[test]
fn hoeffding_bounds_coin_flips_and_slopes() {
    assert_bounds(hoeffding_tail(&[1.0; 40], 7.0), |rng| {
        let heads = (0..40).filter(|_| rng.random::<bool>()).count();
        heads.abs_diff(20) >= 7
    });
    // A rectifier's slope is 0 or 1, the worst case for the bound.
    let f = Gradients::new(1, alpha(8, |y| f64::from(y > 0.0)).unwrap(), 1.0).unwrap();
    assert_bounds(f.failure_probability(5, 0.9), |rng| {
        (0..5).all(|_| f64::from(on_sphere(8, rng)[0] > 0.0) < f.signal(0.9).unwrap())
    });
}

#[test]
fn chernoff_bounds_both_ends_of_the_spectrum() {
    // g(y) = |y_1| + |y_2| has the gradients (+-1, +-1), whose mean square is the identity.
    let f = Gradients::new(2, 1.0, 1.0).unwrap();
    assert_bounds(f.failure_probability(16, 0.6), |rng| {
        let gradients = (0..16).map(|_| on_sphere(6, rng));
        let [least, _] = scatter_eigenvalues(gradients.map(|x| [x[0].signum(), x[1].signum()]));
        (least / 16.0).sqrt() < f.signal(0.6).unwrap()
    });
    // Each of 80 terms is a given axis with probability 1/20, so the mean is 4 I.
    let spectrum = |rng: &mut Generator| {
        let draws = (0..80).map(|_| rng.random_range(0..20));
        scatter_eigenvalues(draws.map(|draw| [f64::from(draw == 0), f64::from(draw == 1)]))
    };
    assert_bounds(chernoff_lower_tail(2, 4.0, 1.0, 0.75), |rng| {
        spectrum(rng)[0] <= 1.0
    });
    assert_bounds(chernoff_upper_tail(2, 4.0, 1.0, 2.0), |rng| {
        spectrum(rng)[1] >= 12.0
    });
}

#[test]
fn stechkin_bounds_the_best_approximation() {
    let violations = frequency(|rng| {
        let x = gaussian(30, rng).mapv(|value| value.powi(5)).to_vec();
        let (terms, q) = (rng.random_range(1..30), rng.random_range(0.05..1.0));
        best_k_term_error(&x, terms).unwrap() > stechkin_bound(&x, terms, q).unwrap()
    });
    assert_eq!(violations, 0.0);
}

#[test]
fn perturbations_turn_directions_no_further_than_the_bounds() {
    let violations = frequency(|rng| {
        let (a, size) = (on_sphere(3, rng), rng.random_range(0.0..1.0));
        let seen = &a + on_sphere(3, rng) * size;
        length(&(&seen / length(&seen) - a)) > direction_bound(size, length(&seen)).unwrap()
    });
    assert_eq!(violations, 0.0);

    // X has the range e_1, and the top singular pair of the 2 x 5 matrix X^ has a closed form.
    let violations = frequency(|rng| {
        let size = rng.random_range(0.0..2.0);
        let mut seen: Array2<f64> =
            on_sphere(10, rng).into_shape_with_order((2, 5)).unwrap() * size;
        seen.row_mut(0).scaled_add(1.0, &gaussian(5, rng));
        let [least, top] = scatter_eigenvalues(seen.axis_iter(Axis(1)).map(|x| [x[0], x[1]]));
        let sine_squared = (top - seen.row(0).dot(&seen.row(0))) / (top - least);
        (2.0 * sine_squared).sqrt() > wedin_bound(size, top.sqrt()).unwrap()
    });
    assert_eq!(violations, 0.0);
}

#[test]
fn forward_differences_err_within_their_bound() {
    let (directions, step) = (9, 0.1);
    let design = Design::new(4, 1, directions, step).unwrap();
    let violations = frequency(|rng| {
        let (a, x) = (on_sphere(4, rng), on_sphere(4, rng));
        let errors = Array1::from_shape_simple_fn(directions, || {
            let along = a.dot(&gaussian(4, rng).signum()) / (directions as f64).sqrt();
            let y = a.dot(&x);
            ((y + step * along).cos() - y.cos()) / step + y.sin() * along
        });
        let compressibility = quasi_norm(&a.to_vec(), 1.0).unwrap();
        length(&errors) > design.difference_error(compressibility, 1.0).unwrap()
    });
    assert_eq!(violations, 0.0);
}

//! Algorithms 3 and 4 on given spans.

use std::f64::consts::{FRAC_1_SQRT_2, PI};

use rand::RngExt;
use ridgefn::Real;
use ridgefn::hessian::{Ascent, Span, amplify, leading_direction, pack, unpack};
use ridgefn::ndarray::{Array2, array};
use ridgefn::random::stream;
use ridgefn::theory::{ascent_growth, ascent_start_threshold};

use crate::assert_error;

fn uniform<T: Real>(dim: usize, seed: u64) -> Array2<T> {
    let mut rng = stream(seed, "matrix", 0);
    Array2::from_shape_simple_fn((dim, dim), || T::of(rng.random_range(-1.0..1.0)))
}

/// The reflection in the plane normal to (1, ..., 1): orthonormal rows that are not axes.
fn reflection<T: Real>(dim: usize) -> Array2<T> {
    Array2::eye(dim) - T::of(2.0 / dim as f64)
}

fn largest_entry<T: Real>(matrix: Array2<T>) -> f64 {
    matrix.fold(0.0, |largest, value| value.f64().abs().max(largest))
}

fn square_at(angle: f64) -> Array2<f64> {
    let (sin, cos) = angle.sin_cos();
    array![[cos * cos, cos * sin], [cos * sin, sin * sin]]
}

#[test]
fn packing_keeps_the_frobenius_norm_and_the_stated_order() {
    let matrix = array![[1.0, 2.0, 3.0], [2.0, 4.0, 5.0], [3.0, 5.0, 6.0_f64]];
    let packed = pack(matrix.view()).unwrap();
    assert_eq!(
        packed.pow2().round(),
        array![1.0, 8.0, 18.0, 16.0, 50.0, 36.0]
    );
    assert!(largest_entry(unpack(packed.view()).unwrap() - matrix) < 1e-14);
}

fn amplifies_at_scale<T: Real>(scale: f64) {
    let matrix = array![[1.0, 0.0], [0.0, -2.0]].mapv(|value| T::of(value * scale));
    let expected = array![[1.0, 0.0], [0.0, -4.0]].mapv(|value| T::of(value / 17_f64.sqrt()));
    let error = largest_entry(amplify(matrix.view(), 2.0).unwrap() - expected);
    assert!(error < 8.0 * T::epsilon().f64());
    let direction = leading_direction(matrix.view()).unwrap();
    assert_eq!(direction.mapv(T::f64), array![0.0, 1.0]);
}

#[test]
fn amplifying_keeps_the_sign_of_the_dominant_eigenvalue() {
    for scale in [1e-30, 1.0, 1e30] {
        amplifies_at_scale::<f32>(scale);
        amplifies_at_scale::<f64>(scale);
    }
}

#[test]
fn a_step_is_the_projection_of_the_amplified_matrix() {
    let span = Span::of_directions(uniform::<f64>(6, 1).view()).unwrap();
    let mut expected = span.project(uniform(6, 2).view()).unwrap();
    let ascent = Ascent::default().gain(3.0).max_iterations(4);
    let end = ascent.run(&span, expected.view()).unwrap();
    for _ in 0..4 {
        expected = span
            .project(amplify(expected.view(), 3.0).unwrap().view())
            .unwrap();
    }
    assert!(largest_entry(end.matrix - expected) < 1e-13);
    assert_eq!((end.converged, end.history.len()), (false, 5));
}

#[test]
fn the_operator_norm_grows_as_claimed_and_converges_linearly() {
    let span = Span::of_directions(reflection::<f64>(10).view()).unwrap();
    for gain in [1.5, 2.0, 10.0] {
        let threshold = ascent_start_threshold(gain).unwrap();
        for seed in 0..10 {
            let ascent = Ascent::default().gain(gain);
            let end = ascent.run(&span, uniform(10, seed).view()).unwrap();
            assert!(end.converged && end.distance < 1e-13);
            let steps = end.history.windows(2).filter(|pair| pair[1] < 1.0 - 1e-11);
            let mut ratios = Vec::new();
            for pair in steps {
                assert!(pair[1] >= ascent_growth(pair[0], gain).unwrap() - 1e-14);
                if pair[0] > threshold {
                    ratios.push((1.0 - pair[1]) / (1.0 - pair[0]));
                }
            }
            // The other eigenvalues shrink by gamma a step, and the gap is their square.
            assert!(ratios.iter().all(|&ratio| ratio < 0.6));
            assert!((ratios.last().unwrap() * gain * gain - 1.0).abs() < 1e-2);
        }
    }
}

fn finds_a_reflection<T: Real>(dim: usize) {
    let planted = reflection::<T>(dim);
    let span = Span::of_directions(planted.view()).unwrap();
    let found = Ascent::default().find_directions(&span, 3).unwrap();
    assert_eq!((found.missing, found.starts), (0, dim));
    let overlaps = found.directions.dot(&planted.t()).abs();
    assert!(largest_entry(&overlaps - overlaps.round()) < 100.0 * T::epsilon().f64());
    assert_eq!(
        overlaps.round().t().dot(&overlaps.round()),
        Array2::eye(dim)
    );
}

#[test]
fn orthonormal_directions_take_one_start_each() {
    for dim in [1, 2, 5, 20] {
        finds_a_reflection::<f32>(dim);
        finds_a_reflection::<f64>(dim);
    }
}

#[test]
fn a_span_with_too_few_ridges_says_so() {
    let mut axis = Array2::zeros((6, 6));
    axis[[0, 0]] = 1.0;
    let span = Span::of_matrices(&[axis, Array2::<f64>::eye(6)], 2).unwrap();
    let found = Ascent::default().find_directions(&span, 0).unwrap();
    assert_eq!((found.directions.nrows(), found.missing), (1, 1));

    let empty = Span::of_matrices(&[Array2::<f64>::zeros((3, 3))], 2).unwrap();
    let found = Ascent::default().find_directions(&empty, 0).unwrap();
    assert_eq!((empty.rank(), found.directions.dim()), (0, (0, 3)));
}

#[test]
fn the_ambiguity_example_has_the_talks_figures() {
    let e = 0.05;
    let generators = [
        array![[1.0, e], [e, -e]],
        array![[0.5, 0.5 + e], [0.5 + e, 0.5 - e]],
    ];
    let span = Span::of_matrices(&generators, 2).unwrap();
    for (angle, distance) in [
        (0.0, 0.07996801918721),
        (PI / 4.0, 0.07996801918721),
        (PI / 8.0, 0.0773702118042),
    ] {
        assert!((span.distance(square_at(angle).view()).unwrap() - distance).abs() < 1e-12);
    }
    let found = Ascent::default()
        .find_directions(&span, 0)
        .unwrap()
        .directions;
    let mut degrees: Vec<f64> = found
        .outer_iter()
        .map(|a| a[1].atan2(a[0]).to_degrees())
        .collect();
    degrees.sort_by(f64::total_cmp);
    assert_eq!(degrees.len(), 2);
    assert!((degrees[0] - 6.9336).abs() < 1e-4 && (degrees[1] - 38.0664).abs() < 1e-4);
}

#[test]
fn the_projector_error_is_the_sine_between_spans() {
    let line = |angle| Span::of_matrices(&[square_at(angle)], 1).unwrap();
    // The inner product of two squares is the squared cosine, here 1/2.
    let error = line(0.0).projector_error(&line(PI / 4.0)).unwrap();
    assert!((error - 0.75_f64.sqrt()).abs() < 1e-15);
    let plane = Span::of_directions(array![[1.0, 0.0], [FRAC_1_SQRT_2, FRAC_1_SQRT_2]].view());
    assert_eq!(line(0.0).projector_error(&plane.unwrap()).unwrap(), 1.0);
}

#[test]
fn bad_input_is_named() {
    let span = Span::of_matrices(&[square_at(0.0)], 1).unwrap();
    let (ascent, zero) = (Ascent::default(), Array2::<f64>::zeros((2, 2)));
    let (wide, nan) = (Array2::<f64>::ones((2, 3)), &zero * f64::NAN);
    assert_error(pack(wide.view()), "square");
    assert_error(Span::new(wide.view(), 1), "packed Hessian is 2");
    assert_error(Span::<f64>::of_matrices(&[], 1), "Hessians is 0");
    assert_error(Span::of_matrices(&[square_at(0.0)], 0), "rank is 0");
    assert_error(span.project(wide.t()), "expected 2 rows");
    assert_error(amplify(nan.view(), 2.0), "NaN");
    assert_error(leading_direction(zero.view()), "is 0");
    assert_error(ascent.run(&span, zero.view()), "start");
    assert_error(ascent.gain(1.0).find_directions(&span, 0), "gain is 1");
}

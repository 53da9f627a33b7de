//! The same for the parts that can be called alone.

use ndarray::{Array1, Array2, Axis, array};
use proptest::prelude::*;
use proptest::sample::select;
use ridgefn::estimator::SpectralAscent;
use ridgefn::hessian::{Ascent, Span, amplify, leading_direction, pack, unpack};
use ridgefn::model::{Additive, Profile, ProfileFunction};
use ridgefn::oracle::{CentralDifference, ForwardDifference, SecondDifference};
use ridgefn::sampler::{Design, Points, Probes};
use ridgefn::{Directions, Domain, Model, Pipeline, Real, Subspace, subspace_distance};

use super::{assert_honest, cube_points, extreme, ridge};
use crate::seeded;

/// Ordinary entries times one extreme number, and perhaps another in the first place.
fn matrix() -> impl Strategy<Value = Array2<f64>> {
    let shapes = select(
        &[
            (0, 0),
            (0, 3),
            (3, 0),
            (1, 1),
            (2, 3),
            (3, 3),
            (3, 3),
            (3, 3),
        ][..],
    );
    (shapes, extreme(), proptest::option::of(extreme())).prop_map(|(shape, scale, first)| {
        Array2::from_shape_fn(shape, |(row, column)| match (first, row + column) {
            (Some(first), 0) => first,
            _ => scale * ((1 + row + 3 * column * column) as f64).sin(),
        })
    })
}

fn is_unit<T: Real>(entries: impl IntoIterator<Item = T>) -> bool {
    let squares = entries.into_iter().map(|entry| entry.f64().powi(2));
    (squares.sum::<f64>() - 1.0).abs() < 1e-4
}

fn hessian_steps<T: Real>(matrix: &Array2<f64>, gain: f64) {
    let matrix = matrix.mapv(T::of);
    if let Ok(packed) = pack(matrix.view()) {
        assert_eq!(unpack(packed.view()).is_ok(), !matrix.is_empty());
    }
    assert!(leading_direction(matrix.view()).into_iter().all(is_unit));
    assert!(amplify(matrix.view(), gain).into_iter().all(is_unit));
    let spans = [
        Span::of_directions(matrix.view()),
        Span::of_matrices(std::slice::from_ref(&matrix), 2),
    ];
    for span in spans.into_iter().flatten() {
        assert!(span.projector_error(&span).unwrap().f64() < 1e-4);
        let ascent = Ascent::default().gain(gain).max_iterations(20);
        if let Ok(found) = ascent.find_directions(&span, 0) {
            assert!(
                found
                    .directions
                    .rows()
                    .into_iter()
                    .all(|row| is_unit(row.to_vec()))
            );
        }
        if let Ok(maximiser) = ascent.run(&span, matrix.view()) {
            assert!(is_unit(maximiser.direction));
        }
    }
}

fn subspaces<T: Real>(matrix: &Array2<f64>, eigenvalue: f64) {
    let rows = matrix.mapv(T::of);
    if let Ok(distance) = subspace_distance(rows.view(), rows.view()) {
        assert!(distance.f64() < 1e-4);
    }
    let Ok(directions) = Directions::from_dense(rows.view()) else {
        return assert!(!rows.iter().all(|entry| entry.is_finite()) || rows.iter().all(T::is_zero));
    };
    let eigenvalues = Array1::from_elem(rows.nrows(), eigenvalue);
    let made = [
        Subspace::new(directions.clone(), eigenvalues.clone()),
        Subspace::from_ridges(directions, eigenvalues),
    ];
    for subspace in made.into_iter().flatten().filter(|_| rows.ncols() > 0) {
        let domain = Domain::cube(rows.ncols()).unwrap();
        let model = Model::new(domain, subspace, Profile::Restriction).unwrap();
        assert!(!model.activity().iter().any(|score| score.is_nan()));
        assert!(Model::<T>::from_json(&model.to_json().unwrap()).is_ok());
    }
}

fn steps<T: Real>(step: f64) {
    let pipelines = [
        Pipeline::<T>::algorithm_2(1, 4, 8).oracle(ForwardDifference::with_step(step)),
        Pipeline::algorithm_2(1, 4, 8).oracle(CentralDifference::with_step(step)),
        Pipeline::algorithm_5(1, 3).oracle(SecondDifference::central().with_step(step)),
        Pipeline::algorithm_5(1, 3)
            .estimator(SpectralAscent::new(1).with_ascent(Ascent::default().max_distance(step))),
        Pipeline::algorithm_1(1, 1).sampler(Design::new(
            Points::Given(array![[step, 0.0, 0.0, 0.0]]),
            Probes::Axes,
        )),
    ];
    for pipeline in pipelines {
        let f = |x: ndarray::ArrayView1<T>| T::of(ridge(x));
        if let Ok(fit) = pipeline.fit(f, &Domain::cube(4).unwrap()) {
            assert_honest(&fit, f, &cube_points(60, 3));
        }
    }
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn of_a_hessian(matrix in matrix(), gain in prop_oneof![Just(100.0), extreme()]) {
        hessian_steps::<f64>(&matrix, gain);
        hessian_steps::<f32>(&matrix, gain);
    }

    #[test]
    fn of_directions(matrix in matrix(), eigenvalue in extreme()) {
        subspaces::<f64>(&matrix, eigenvalue);
        subspaces::<f32>(&matrix, eigenvalue);
    }

    #[test]
    fn of_an_additive_profile(y in matrix(), scale in extreme(), end in extreme(), degree in 0..4_usize) {
        let values = Array1::from_shape_fn(y.nrows(), |row| scale / (row + 1) as f64);
        let ranges = vec![(-end.abs(), end.abs()); y.ncols()];
        if let Ok(profile) = Additive::fit(y.view(), values.view(), &ranges, degree) {
            prop_assert!(profile.values(y.view()).iter().all(|value| value.is_finite()));
            prop_assert_eq!(profile.gradients(y.view()).dim(), y.dim());
        }
    }

    #[test]
    fn of_points_to_convert(points in matrix(), ball: bool) {
        let domain = if ball { Domain::ball(3) } else { Domain::cube(3) }?;
        let is_sound = points.ncols() == 3 && points.iter().all(|entry| entry.is_finite());
        prop_assert_eq!(domain.normalise(points.view()).is_ok(), is_sound);
        for point in points.axis_iter(Axis(0)) {
            if let Ok(converted) = domain.to_user(point.to_owned()) {
                prop_assert!(converted.iter().all(|entry| entry.abs() <= 1.11));
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn of_the_settings_of_a_stage(step in extreme()) {
        steps::<f64>(step);
        steps::<f32>(step);
    }
}

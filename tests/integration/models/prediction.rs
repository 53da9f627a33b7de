//! Values and gradients of a polynomial model, inside its range and far outside.

use proptest::prelude::*;
use ridgefn::model::{Profile, ProfileFunction};
use ridgefn::ndarray::{Array1, ArrayView1, Axis, array, s};
use ridgefn::problems::PlantedRidge;
use ridgefn::{Directions, Domain, Model, Real, Subspace};

use super::{along, polynomial, uniform};
use crate::assert_error;

#[test]
fn values_and_gradients_are_in_the_users_units() {
    let domain = Domain::boxed([(1.0, 100.0), (7.0, 7.0), (-5.0, 15.0)])
        .unwrap()
        .with_log_scales([0])
        .unwrap();
    let f = |x: ArrayView1<f64>| x[0].ln() * x[2];
    let directions = Directions::from_dense(array![[0.6, 0.8], [-0.8, 0.6]].view()).unwrap();
    let model = along(&directions).fit(f, &domain).unwrap().model;
    // Not a multiple of the block of points that are evaluated together.
    let points = uniform::<f64>(&domain, 37);
    let (values, gradients) = (
        model.predict(points.view()).unwrap(),
        model.gradients(points.view()).unwrap(),
    );
    for ((x, value), gradient) in points.rows().into_iter().zip(values).zip(gradients.rows()) {
        assert!((value - f(x)).abs() < 1e-11);
        assert!((array![x[2] / x[0], 0.0, x[0].ln()] - gradient).abs().sum() < 1e-11);
    }
    assert_eq!(model.extrapolates(&points).unwrap(), [false; 37]);
    assert!((model.predict_one(&[20.0, 7.0, 3.0]).unwrap() - 20_f64.ln() * 3.0).abs() < 1e-11);
    let offset = array![(20_f64 / 10.0).ln(), 0.0, 3.0 - 5.0];
    let coordinates = model.coordinates(&array![[20.0, 7.0, 3.0]]).unwrap();
    assert!(
        (model.directions_in_units().dot(&offset) - coordinates.row(0))
            .abs()
            .sum()
            < 1e-14
    );
    // Past a bound, off the fixed value, and on a bound.
    let edges = array![[101.0, 7.0, 0.0], [10.0, 7.1, 0.0], [100.0, 7.0, 5.0]];
    assert_eq!(
        model.extrapolates(edges.view()).unwrap(),
        [true, true, false]
    );
    assert_error(
        model.predict(array![[2.0, 7.0, f64::NAN]].view()),
        "points[0, 2]",
    );
    assert_error(model.predict(array![[2.0, 7.0]].view()), "expected 3");
}

fn layouts_agree<T: Real>(support: usize) {
    let ridge = PlantedRidge::<T>::sparse(50, 2, support, 1).unwrap();
    let bounds = (0..50).map(|input| (1.0 + f64::from(input), 60.0));
    let domain = Domain::boxed(bounds).unwrap();
    let domain = domain.with_log_scales((0..50).step_by(3)).unwrap();
    let subspace = Subspace::new(ridge.directions().clone(), array![]).unwrap();
    let model = Model::new(domain.clone(), subspace, Profile::Restriction).unwrap();
    // More than one tile in either layout, and a last tile of one row.
    let by_rows = uniform::<T>(&domain, 2049);
    let by_columns = by_rows
        .t()
        .as_standard_layout()
        .into_owned()
        .reversed_axes();
    let backwards = by_rows
        .slice(s![..;-1, ..])
        .as_standard_layout()
        .into_owned();
    let normalised = domain.normalise(by_rows.view()).unwrap();
    let expected = normalised.dot(&model.directions().t()).mapv(T::f64);
    for points in [
        by_rows.view(),
        by_columns.view(),
        backwards.slice(s![..;-1, ..]),
    ] {
        let errors = model.coordinates(points).unwrap() - &expected;
        assert!(
            errors
                .iter()
                .all(|error| error.abs() < 50.0 * T::epsilon().f64())
        );
        assert_eq!(model.extrapolates(points).unwrap(), [false; 2049]);
    }
}

#[test]
fn coordinates_are_the_plain_product_in_any_layout() {
    for support in [5, 50] {
        layouts_agree::<f32>(support);
        layouts_agree::<f64>(support);
    }
}

#[test]
fn a_wild_polynomial_stays_bounded_and_keeps_its_gradient_everywhere() {
    let ridge = PlantedRidge::<f64>::sparse(80, 2, 80, 0).unwrap();
    let f = |x: ArrayView1<f64>| (2.0 * ridge.coordinates(x)).mapv(f64::tanh).product();
    let model = along(ridge.directions())
        .budget(400)
        .fit(f, ridge.domain())
        .unwrap()
        .model;
    let profile = polynomial(&model);
    assert!(profile.degree() > 8);

    // This corner of the box is in the domain, and far past any point that was fitted.
    let corner = model
        .directions()
        .sum_axis(Axis(0))
        .signum()
        .insert_axis(Axis(0));
    assert_eq!(model.extrapolates(corner.view()).unwrap(), [true]);
    assert!(model.predict((corner * 1e300).view()).unwrap()[0].abs() <= 3.0);

    proptest!(crate::seeded(500), |(a in -6.0..6.0, b in -6.0..6.0)| {
        let (y, step) = (array![[a, b]], 1e-7);
        let value = profile.values(y.view())[0];
        prop_assert!(value.abs() <= 3.0);
        let stencil = array![[step, 0.0], [0.0, step]];
        let slopes: Array1<f64> = (profile.values((&y + &stencil).view()) - profile.values((&y - &stencil).view())) / (2.0 * step);
        let gradient = profile.gradients(y.view()).remove_axis(Axis(0));
        prop_assert!((&gradient - slopes).abs().sum() < 1e-3 * (1.0 + gradient.abs().sum()));
        prop_assert!(f64::hypot(a, b) > 2.0 || profile.covers(y.row(0)));
    });
}

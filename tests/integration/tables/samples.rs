//! `from_samples`.

use ridgefn::ndarray::{Array1, Axis, array, s};
use ridgefn::problems::PlantedRidge;
use ridgefn::{Domain, Real, Verdict, from_samples};

use super::{assert_says, runs};
use crate::assert_error;

fn finds_the_ridge<T: Real>(dim: usize, rank: usize, support: usize, count: usize) {
    let ridge = PlantedRidge::<T>::sparse(dim, rank, support, 3).unwrap();
    let (points, values, _) = runs(&ridge, count, 0);
    let fit = from_samples(points.view(), values.view())
        .domain(ridge.domain().clone())
        .fit()
        .unwrap();
    assert_eq!((fit.rank(), fit.verdict()), (rank, Verdict::Good), "{fit}");
    assert_eq!(fit.subspace().basis().inputs(), ridge.directions().inputs());
    assert!(ridge.error(fit.subspace()).unwrap().f64() < 1e-3);
    let (points, values, _) = runs(&ridge, 500, 1);
    let errors = fit.model.predict(points.view()).unwrap() - &values;
    assert!(errors.mapv(T::f64).pow2().mean().unwrap() < 1e-3 * values.mapv(T::f64).var(0.0));
}

#[test]
fn rank_directions_and_profile_are_found() {
    finds_the_ridge::<f32>(10, 1, 10, 100);
    finds_the_ridge::<f64>(8, 2, 8, 200);
}

#[test]
fn fewer_rows_than_inputs_suffice_for_a_sparse_direction() {
    finds_the_ridge::<f64>(500, 1, 6, 120);
}

#[test]
fn an_even_profile_is_found_at_any_scale() {
    let ridge = PlantedRidge::<f64>::sparse(8, 1, 8, 4).unwrap();
    let points = runs(&ridge, 120, 0).0;
    for (scale, shift) in [(1e200, 0.0), (1e-200, 0.0), (1.0, 1e6)] {
        let values = points.map_axis(Axis(1), |x| {
            scale * (2.0 * ridge.coordinates(x)[0]).cos() + shift
        });
        let fit = from_samples(points.view(), values.view())
            .domain(ridge.domain().clone())
            .fit()
            .unwrap();
        assert!(ridge.error(fit.subspace()).unwrap() < 1e-3, "{fit}");
    }
}

#[test]
fn the_cross_validated_error_is_the_noise_and_is_not_fooled_by_many_inputs() {
    let ridge = PlantedRidge::<f64>::sparse(6, 1, 6, 5).unwrap();
    let (points, values, _) = runs(&ridge, 300, 0);
    let noise = runs(&ridge, 300, 1).0.column(0).to_owned() * 0.2;
    let noisy = values + &noise;
    let fit = from_samples(points.view(), noisy.view()).fit().unwrap();
    let ratio = fit.check.model_error.unwrap() / (noise.var(0.0) / noisy.var(0.0));
    assert!(
        fit.rank() == 1 && fit.verdict() == Verdict::Partial && (0.95..1.2).contains(&ratio),
        "{fit}"
    );

    let wide = runs(&PlantedRidge::<f64>::sparse(2000, 1, 1, 0).unwrap(), 30, 2).0;
    let fit = from_samples(wide.view(), noise.slice(s![..30]))
        .fit()
        .unwrap();
    assert!(fit.check.model_error.unwrap() > 0.8, "{fit}");
    assert_eq!(fit.bootstrap(40).unwrap().distances[0].upper, 1.0);
}

#[test]
fn flaws_are_handled_or_named() {
    let mut inputs = runs(&PlantedRidge::<f64>::sparse(3, 1, 1, 0).unwrap(), 30, 0).0 * 5.0;
    inputs.column_mut(1).fill(2.0);
    let twin = inputs.row(4).to_owned();
    inputs.row_mut(9).assign(&twin);
    let mut outputs = inputs.dot(&array![3.0, 1.0, -4.0]);
    (outputs[4], outputs[9]) = (outputs[4] + 1.0, outputs[9] - 1.0);
    (inputs[[2, 0]], outputs[7]) = (f64::NAN, f64::INFINITY);
    let table = || from_samples(inputs.view(), outputs.view());
    let bounds = |half: f64| Domain::boxed([(-half, half); 3]).unwrap();

    for (fit, accuracy) in [
        (table().fit().unwrap(), 1e-5),
        (table().max_degree(4).fit().unwrap(), 1e-10),
        (
            table().max_degree(4).domain(bounds(5.0)).fit().unwrap(),
            1e-10,
        ),
    ] {
        for part in [
            "infinity: 2, 7.",
            "averaged with it: 9.",
            "no weight: x1.",
            "27 rows",
        ] {
            assert_says(&fit, part);
        }
        let gradient = fit.model.gradients(array![[1.0, 2.0, 1.0]].view()).unwrap();
        assert!((gradient - array![3.0, 0.0, -4.0]).abs().sum() < accuracy);
    }
    assert_says(
        &table().domain(bounds(2.0)).fit().unwrap(),
        "outside the domain",
    );
    assert_says(
        &table().domain(bounds(5.0)).rank(3).fit().unwrap(),
        "only 2 of the 3",
    );
    let fixed = Domain::boxed([(0.0, 0.0), (0.0, 3.0), (-5.0, 5.0)]).unwrap();
    assert_error(table().domain(fixed).fit(), "input x0 is fixed");
    assert_error(table().rank(2).max_degree(1).fit(), "linear profile");
    assert_error(table().max_degree(0).fit(), "max_degree is 0");
    assert_error(
        from_samples(inputs.view(), outputs.slice(s![1..])).fit(),
        "expected 30 outputs",
    );
    assert_error(
        from_samples(inputs.slice(s![..4, ..]), outputs.slice(s![..4])).fit(),
        "at least 4",
    );

    let level = Array1::from_elem(30, 0.1);
    let flat = from_samples(inputs.view(), level.view()).fit().unwrap();
    assert_eq!(flat.verdict(), Verdict::NoVariation);
    assert_eq!(
        flat.model
            .predict(twin.insert_axis(Axis(0)).view())
            .unwrap(),
        array![0.1]
    );
}

proptest::proptest! {
    #![proptest_config(crate::seeded(150))]

    #[test]
    fn small_tables_of_repeated_values_never_break_it(
        columns in 1..14_usize,
        entries in proptest::collection::vec(-1..2_i8, 15..150),
        rank in proptest::option::of(1..4_usize),
    ) {
        let shape = (entries.len() / (columns + 1), columns + 1);
        let table = ridgefn::ndarray::Array2::from_shape_fn(shape, |(i, j)| f64::from(entries[i * shape.1 + j]));
        let fits = [
            from_samples(table.slice(s![.., 1..]), table.column(0)).rank(rank).max_degree(3).fit(),
            ridgefn::from_gradients(table.view()).rank(rank).fit(),
        ];
        for fit in fits {
            match fit {
                Ok(fit) => {
                    let intervals = fit.bootstrap(40).unwrap();
                    let mut all = intervals.eigenvalues.iter().chain(&intervals.distances);
                    assert!(all.all(|interval| interval.lower <= interval.upper), "{intervals}");
                }
                Err(error) => assert!(matches!(error, ridgefn::Error::Invalid { .. }), "{error}"),
            }
        }
    }
}

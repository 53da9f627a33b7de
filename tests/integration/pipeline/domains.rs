//! Boxes in the user's units, and the promise never to leave them.

use ndarray::{Array2, ArrayView1, ShapeBuilder, array, s};
use proptest::prelude::*;
use ridgefn::oracle::{CentralDifference, ForwardDifference};
use ridgefn::problems::PlantedRidge;
use ridgefn::sampler::{Design, Points, Probes};
use ridgefn::{Domain, Pipeline, Real, Verdict, subspace_distance};

fn stays_inside<T: Real>(bounds: &[(f64, f64)], logs: usize, seed: u64) {
    let domain = Domain::boxed(bounds.iter().copied())
        .unwrap()
        .with_log_scales(0..logs)
        .unwrap();
    let f = |x: ArrayView1<T>| {
        let inside = x
            .iter()
            .zip(bounds)
            .all(|(value, (lower, upper))| (lower..=upper).contains(&&value.f64()));
        assert!(inside, "{x} is outside {bounds:?}");
        let terms = x
            .iter()
            .zip(bounds)
            .map(|(value, (lower, upper))| (value.f64() - lower) / (upper - lower));
        T::of(
            terms
                .enumerate()
                .map(|(input, term)| term * (input + 1) as f64)
                .sum::<f64>()
                .sin(),
        )
    };
    let corners = Array2::from_shape_fn((4, bounds.len()), |(row, input)| {
        match (row >> (input % 2)) & 1 {
            0 => bounds[input].0,
            _ => bounds[input].1,
        }
    });
    let designs = [
        Pipeline::algorithm_2(1, 3, 8).oracle(ForwardDifference::with_step(0.3)),
        Pipeline::builder(Design::new(
            Points::Given(corners.clone()),
            Probes::Gaussian(8),
        ))
        .oracle(CentralDifference::default()),
    ];
    for pipeline in designs {
        let fit = pipeline.seed(seed).fit(f, &domain).unwrap();
        assert_eq!(
            fit.model
                .predict_with(f, corners.mapv(T::of).view())
                .unwrap()
                .len(),
            4
        );
    }
}

proptest! {
    #![proptest_config(crate::seeded(40))]

    #[test]
    fn f_is_never_called_outside_a_box(
        ranges in prop::collection::vec((-8.0..8.0_f64, 0.1..50.0_f64), 1..7),
        logs in 0..2_usize,
        seed: u64,
    ) {
        let bounds: Vec<_> = ranges.iter().map(|&(power, width)| (10_f64.powf(power), 10_f64.powf(power) * (1.0 + width))).collect();
        stays_inside::<f64>(&bounds, logs, seed);
        stays_inside::<f32>(&bounds, logs, seed);
    }
}

fn mixed_scales<T: Real>(bound: f64) {
    let domain = Domain::boxed([(0.5, 1.5), (2.0, 2.0), (1e9, 2e9), (1e-3, 1e3), (0.0, 1.0)])
        .and_then(|domain| domain.with_names(["small", "fixed", "large", "log", "inert"]))
        .and_then(|domain| domain.with_log_scales([3]))
        .unwrap();
    let f = |x: ArrayView1<T>| {
        assert_eq!(x[1], T::of(2.0));
        (x[0] * T::of(0.8) + x[1] + x[2] * T::of(4e-10) + x[3].log10() / T::of(30.0)).sin()
    };
    let fit = Pipeline::algorithm_1(5, 30).fit(f, &domain).unwrap();
    let truth = array![[0.4, 0.0, 0.2, 0.1, 0.0]].mapv(T::of);
    assert!(
        subspace_distance(fit.directions().view(), truth.view())
            .unwrap()
            .f64()
            < bound
    );
    assert_eq!(
        (fit.verdict(), fit.directions()[[0, 1]]),
        (Verdict::Good, T::zero())
    );
    let names: Vec<String> = fit
        .model
        .ranked_inputs()
        .into_iter()
        .map(|(name, _)| name)
        .collect();
    assert_eq!(names[..3], ["small", "large", "log"]);
}

#[test]
fn fixed_logarithmic_small_and_large_inputs_sit_side_by_side() {
    mixed_scales::<f64>(1e-6);
    mixed_scales::<f32>(1e-2);
}

#[test]
fn one_input_is_its_own_direction() {
    for domain in [
        Domain::boxed([(2.0, 3.0)]).unwrap(),
        Domain::ball(1).unwrap(),
    ] {
        for pipeline in [
            Pipeline::<f64>::algorithm_1(2, 3),
            Pipeline::algorithm_2(1, 2, 1),
            Pipeline::active_coordinates(1, 2, 2),
        ] {
            let fit = pipeline.fit(|x| x[0].exp(), &domain).unwrap();
            assert_eq!(
                (fit.directions(), fit.verdict()),
                (array![[1.0]], Verdict::Good)
            );
        }
    }
}

#[test]
fn a_constant_has_no_direction() {
    for pipeline in [
        Pipeline::<f32>::algorithm_1(2, 9),
        Pipeline::algorithm_2(2, 2, 9),
        Pipeline::active_coordinates(2, 2, 9),
    ] {
        let fit = pipeline.fit(|_| 7.0, &Domain::cube(20).unwrap()).unwrap();
        assert_eq!((fit.rank(), fit.verdict()), (0, Verdict::NoVariation));
    }
}

#[test]
fn the_scale_of_f_does_not_matter() {
    let problem = PlantedRidge::<f64>::sparse(200, 2, 5, 1).unwrap();
    for scale in [1e-200, 1e-12, 1e12, 1e200] {
        let fit = Pipeline::algorithm_2(2, 4, 70)
            .fit(|x| scale * problem.value(x), problem.domain())
            .unwrap();
        assert!(problem.error(fit.subspace()).unwrap() < 1e-5, "{scale}");
        assert_eq!(fit.verdict(), Verdict::Good, "{scale}");
    }
}

#[test]
fn the_restriction_predicts_from_views_of_any_layout() {
    let problem = PlantedRidge::<f64>::sparse(50, 2, 4, 2).unwrap();
    let f = |x: ArrayView1<f64>| problem.value(x);
    let model = Pipeline::algorithm_2(2, 4, 40)
        .fit(f, problem.domain())
        .unwrap()
        .model;
    let entry = |(i, j): (usize, usize)| ((7 * i + j) as f64).powi(2).sin();
    let (wide, by_column) = (
        Array2::from_shape_fn((50, 100), entry),
        Array2::from_shape_fn((9, 50).f(), entry),
    );
    for points in [wide.slice(s![..;-7, ..;2]), wide.t(), by_column.view()] {
        let predicted = model.predict_with(f, points).unwrap();
        assert!(
            points
                .rows()
                .into_iter()
                .zip(predicted)
                .all(|(x, value)| (f(x) - value).abs() < 1e-5)
        );
    }
}

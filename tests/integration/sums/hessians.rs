//! The second-difference oracle.

use ridgefn::decoder::Omp;
use ridgefn::function::Evaluator;
use ridgefn::hessian::{Span, pack, unpack};
use ridgefn::ndarray::{Array2, ArrayView1, array};
use ridgefn::oracle::SecondDifference;
use ridgefn::problems::PlantedSum;
use ridgefn::sampler::{Design, Points, Probes};
use ridgefn::sensing::Sensing;
use ridgefn::synthesizer::Restriction;
use ridgefn::{Context, DirectionalOracle, Domain, Pipeline, Real, Serial};

use crate::assert_error;

fn stencils() -> [SecondDifference; 2] {
    [SecondDifference::forward(), SecondDifference::central()]
}

/// Both stencils are exact on a quadratic, whatever the step.
fn measures_a_quadratic<T: Real>() {
    let hessian = array![[2.0, -1.0, 0.5], [-1.0, 0.0, 3.0], [0.5, 3.0, -4.0]].mapv(T::of);
    let phi = array![[1.0, 0.0, -1.0], [0.5, 2.0, 0.25]].mapv(T::of);
    let points = array![[0.1, 0.2, -0.3], [0.0, 0.0, 0.0]].mapv(T::of);
    let expected = phi.dot(&hessian).dot(&phi.t());
    for (oracle, queries) in stencils().into_iter().zip([6, 7]) {
        let f = &mut Serial(|x: ArrayView1<T>| x.dot(&hessian.dot(&x)) * T::of(0.5) + x[0]);
        let f = &mut Evaluator::new(f, Context::new(Domain::cube(3).unwrap(), 0)).unwrap();
        let phi = Sensing::from_dense(phi.view()).unwrap();
        let system = oracle
            .with_step(0.125)
            .measure(f, points.view(), &phi)
            .unwrap();
        assert_eq!(
            (f.queries().total(), oracle.queries(2)),
            (2 * queries, queries)
        );
        let predicted = system
            .phi()
            .apply(pack(hessian.view()).unwrap().view())
            .unwrap();
        for column in system.y().columns().into_iter().chain([predicted.view()]) {
            let error = (unpack(column).unwrap() - &expected).abs().sum();
            assert!(error < T::epsilon() * T::of(500.0), "{error}");
        }
    }
}

#[test]
fn second_differences_are_exact_on_a_quadratic() {
    measures_a_quadratic::<f32>();
    measures_a_quadratic::<f64>();
}

#[test]
fn the_projector_error_is_proportional_to_the_step_or_its_square() {
    let sum = PlantedSum::<f64>::near_orthonormal(5, 0.5, 3).unwrap();
    let truth = Span::of_directions(sum.directions()).unwrap();
    for (oracle, order) in stencils().into_iter().zip([1, 2]) {
        let error = |step: f64| {
            let pipeline = Pipeline::algorithm_5(5, 10).oracle(oracle.with_step(step));
            let f = &mut Serial(|x: ArrayView1<f64>| sum.value(x));
            let measured = pipeline.build().unwrap().measure(f, sum.domain()).unwrap();
            let span = Span::new(measured.systems[0].y(), 5).unwrap();
            span.projector_error(&truth).unwrap() / step.powi(order)
        };
        for step in [1e-2, 3e-3] {
            assert!((error(step) / error(1e-3) - 1.0).abs() < 0.05);
        }
    }
}

#[test]
fn random_probes_find_sparse_ridges_without_the_whole_hessian() {
    let mut directions = Array2::zeros((2, 60));
    (directions[[0, 3]], directions[[0, 40]], directions[[1, 17]]) = (0.6, 0.8, 1.0);
    let sum = PlantedSum::<f64>::new(directions.view(), 0).unwrap();
    let fit = Pipeline::algorithm_5(2, 4)
        .sampler(Design::new(Points::Uniform(4), Probes::Gaussian(20)))
        .oracle(SecondDifference::central())
        .decoder(Omp::default())
        .fit(|x| sum.value(x), &Domain::cube(60).unwrap())
        .unwrap();
    assert!(sum.direction_error(fit.directions().view()).unwrap() < 1e-5);
    assert_eq!(fit.queries.sampling, 4 * 421);
}

#[test]
fn failed_runs_are_errors_unless_they_are_retried() {
    let sum = PlantedSum::<f64>::near_orthonormal(5, 0.5, 0).unwrap();
    let run = |oracle| {
        let mut calls = 0;
        let flaky = |x: ArrayView1<f64>| {
            calls += 1;
            if calls % 23 == 0 {
                f64::NAN
            } else {
                sum.value(x)
            }
        };
        Pipeline::algorithm_5(5, 10)
            .oracle(oracle)
            .fit(flaky, sum.domain())
    };
    assert_error(run(SecondDifference::central()), "query 23");
    let fit = run(SecondDifference::central().retries(8)).unwrap();
    assert_eq!(fit.derivatives.count(), 10);
    assert!(sum.sup_error(&fit.model).unwrap() < 1e-5);
}

#[test]
fn bad_settings_are_refused_before_any_query() {
    let run = |builder: ridgefn::PipelineBuilder<f32>, dim| {
        let never = |_: ArrayView1<f32>| -> f32 { panic!("f was called") };
        builder
            .synthesizer(Restriction)
            .fit(never, &Domain::cube(dim).unwrap())
    };
    let with_step =
        |step| Pipeline::algorithm_5(2, 4).oracle(SecondDifference::forward().with_step(step));
    assert_error(run(with_step(f64::NAN), 3), "step is NaN");
    assert_error(run(with_step(1e-9), 3), "lost to rounding");
    assert_error(run(with_step(0.6), 3), "smaller step");
    assert_error(run(Pipeline::algorithm_5(0, 4), 3), "is 0");
    assert_error(run(Pipeline::algorithm_5(4, 8), 3), "3 free inputs");
    assert_error(run(Pipeline::algorithm_5(3, 2), 3), "more points");
    assert_error(
        run(Pipeline::algorithm_5(2, 4), 100_000),
        "second derivatives",
    );
}

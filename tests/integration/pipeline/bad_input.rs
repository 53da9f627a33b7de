//! Errors name the cause, and come before the first query where they can.

use ndarray::{Array2, ArrayView1, array};
use ridgefn::oracle::{ExactGradient, ForwardDifference};
use ridgefn::sampler::{Design, Lab, Points, Probes};
use ridgefn::{Context, Domain, Error, Pipeline, PipelineBuilder, Real, Result, Sampler, Stage};

use crate::assert_error;

fn unqueried<T: Real>(pipeline: PipelineBuilder<T>, domain: &Domain) -> Result<()> {
    pipeline
        .fit(|_| -> T { panic!("f was called") }, domain)
        .map(drop)
}

#[test]
fn bad_domains_are_named() {
    assert_error(Domain::ball(0), "the number of inputs is 0");
    assert_error(Domain::boxed([]), "the number of inputs is 0");
    assert_error(Domain::cube(usize::MAX), "above the limit of 10000000");
    assert_error(Domain::ball_of_radius(3, f64::NAN), "the radius is NaN");
    assert_error(
        Domain::boxed([(0.0, 1.0), (f64::NAN, 1.0)]),
        "input 1 is [NaN, 1.0], but both bounds must be finite",
    );
    assert_error(
        Domain::boxed([(2.0, 1.0)]),
        "[2.0, 1.0], but the lower bound must come first",
    );
    assert_error(
        Domain::boxed([(1.0, 1.0)]),
        "the number of free inputs is 0",
    );
    let cube = || Domain::cube(2).unwrap();
    assert_error(
        cube().with_log_scales([1]),
        "input 1 is [-1.0, 1.0], but a log scale needs positive bounds",
    );
    assert_error(cube().with_log_scales([2]), "only 2 inputs");
    assert_error(cube().with_names(["a"]), "expected 2 names, but found 1");
    assert_error(
        cube().with_names(["a", "a"]),
        "\"a\", but names must differ",
    );
}

#[test]
fn bad_configurations_fail_before_any_query() {
    let given = |points| Pipeline::builder(Design::new(Points::Given(points), Probes::Axes));
    let valid = || Pipeline::<f64>::algorithm_1(2, 5);
    let cases = [
        (Pipeline::algorithm_1(0, 5), "the number of points is 0"),
        (Pipeline::algorithm_1(5, 0), "the number of directions is 0"),
        (Pipeline::algorithm_2(0, 5, 5), "the rank is 0"),
        (
            Pipeline::algorithm_2(3, 2, 5),
            "the rank is 3, but 2 points span at most 2",
        ),
        (
            Pipeline::algorithm_2(5, 9, 5),
            "the rank is 5, but it cannot exceed the 4 free inputs",
        ),
        (
            Pipeline::active_coordinates(5, 9, 5),
            "cannot exceed the 4 free inputs",
        ),
        (
            Pipeline::algorithm_1(usize::MAX, usize::MAX),
            "above the limit",
        ),
        (
            Pipeline::algorithm_1(10_000, 10_000),
            "points times directions is 100000000",
        ),
        (valid().tolerance(f64::NAN), "the tolerance is NaN"),
        (valid().check_points(3), "check_points is 3"),
        (valid().budget(0), "the budget is 0"),
        (valid().min_batch(0), "min_batch is 0"),
        (
            valid().oracle(ForwardDifference::with_step(-1.0)),
            "the step is -1",
        ),
        (
            valid().oracle(ForwardDifference::with_step(2.0)),
            "use a smaller step",
        ),
        (
            valid().oracle(ForwardDifference::with_step(1e-17)),
            "a step of 1e-17 is lost to rounding in f64",
        ),
        (
            valid().oracle(ExactGradient),
            "the gradient of f is missing",
        ),
        (
            given(Array2::zeros((2, 3))),
            "expected 4 inputs in each point, but found 3",
        ),
        (
            given(array![[0.0, 0.0, 1.5, 0.0]]),
            "point 0 is outside the domain",
        ),
        (
            given(array![[0.0, f64::NAN, 0.0, 0.0]]),
            "points[0, 1] is NaN",
        ),
    ];
    for (pipeline, message) in cases {
        assert_error(unqueried(pipeline, &Domain::cube(4).unwrap()), message);
    }
}

#[test]
fn a_range_that_the_precision_cannot_resolve_is_named() {
    let domain = |range| {
        Domain::boxed([(0.0, 1.0), range])
            .unwrap()
            .with_names(["a", "clock"])
            .unwrap()
    };
    let single = || Pipeline::<f32>::algorithm_1(2, 5);
    assert_error(
        unqueried(single(), &domain((1e9, 1e9 + 1000.0))),
        "clock needs at least",
    );
    assert_error(
        unqueried(single(), &domain((0.0, 1e60))),
        "f32 cannot represent it",
    );
    // In f64 the default step grows to suit the narrow range.
    let fit =
        Pipeline::<f64>::algorithm_1(2, 9).fit(|x| x[0] + (x[1] - 1e9), &domain((1e9, 1e9 + 1.0)));
    assert!((fit.unwrap().directions()[[0, 1]] - 0.5_f64.sqrt()).abs() < 1e-3);
}

#[test]
fn a_failing_f_ends_a_fixed_design_at_once() {
    let (pipeline, cube) = (
        Pipeline::<f64>::algorithm_1(3, 50).build().unwrap(),
        Domain::cube(9).unwrap(),
    );
    let mut calls = 0;
    let result = pipeline.fit(
        |x| {
            calls += 1;
            if calls == 7 { f64::NAN } else { x[0] }
        },
        &cube,
    );
    assert!(matches!(
        result,
        Err(Error::FunctionFailed { query: 7, .. })
    ));
    assert_eq!(calls, 7);
    assert_error(
        pipeline.fit(|_| Err::<f64, _>("mesh broke"), &cube),
        "f failed at query 1: mesh broke",
    );
    assert_error(pipeline.fit(|_| f64::INFINITY, &cube), "it returned inf");
}

#[test]
fn a_stage_cannot_reach_outside_the_box() {
    struct Careless;
    impl Stage for Careless {}
    impl Sampler<f64> for Careless {
        fn sample(&self, lab: &mut Lab<f64>, _: &Context) -> Result<()> {
            lab.evaluator().values(1, |_| array![0.0, 1.01]).map(drop)
        }
    }
    assert_error(
        unqueried(Pipeline::builder(Careless), &Domain::cube(2).unwrap()),
        "outside the domain (x1 at 1.01",
    );
}

#[test]
fn a_model_refuses_points_that_it_cannot_use() {
    let f = |x: ArrayView1<f64>| x[0] + x[1];
    let model = Pipeline::algorithm_1(2, 9)
        .fit(f, &Domain::cube(3).unwrap())
        .unwrap()
        .model;
    assert_error(
        model.predict(Array2::zeros((1, 3)).view()),
        "use `predict_with`",
    );
    assert_error(
        model.predict_with(f, Array2::zeros((1, 2)).view()),
        "expected 3 inputs in each point",
    );
    assert_error(
        model.predict_with(f, array![[0.0, 2.0, 0.0]].view()),
        "point 0 is outside the domain",
    );
    assert_error(
        model.coordinates(array![[0.0, f64::NAN, 0.0]].view()),
        "points[0, 1] is NaN",
    );
}

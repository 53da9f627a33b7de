//! Sizes past those of docs/limits.md are refused before any query, and within the cap on memory.

use ndarray::{Array2, ArrayView1};
use ridgefn::hessian::Span;
use ridgefn::oracle::SecondDifference;
use ridgefn::sampler::{Adaptive, Design, Points, Probes};
use ridgefn::synthesizer::{DualBasis, PolynomialFit};
use ridgefn::{Domain, Pipeline, Verdict};

use crate::assert_error;

#[test]
fn of_a_domain() {
    for inputs in [Domain::MAX_INPUTS + 1, usize::MAX] {
        assert_error(Domain::cube(inputs), "limit of 10000000");
        assert_error(Domain::ball(inputs), "limit of 10000000");
        let distinct = (0..inputs).map(|input| (-1.0, input as f64));
        assert_error(Domain::boxed(distinct), "limit of 10000000");
    }
    let endless = (0_u64..).map(|input| input.to_string());
    assert_error(
        Domain::cube(3).unwrap().with_names(endless),
        "expected 3 names",
    );
}

#[test]
fn of_a_pipeline() {
    let design = |points, probes| Pipeline::builder(Design::new(Points::Uniform(points), probes));
    let max_terms = |terms| PolynomialFit::default().max_terms(terms);
    let widest = Domain::MAX_INPUTS;
    let cases = [
        (
            Pipeline::algorithm_2(3, 26, 10),
            widest,
            "points times inputs",
        ),
        (Pipeline::algorithm_2(3, 10, 10_000), widest, "entries"),
        (
            Pipeline::algorithm_2(3, 4000, 4000),
            10,
            "points times directions",
        ),
        (design(2, Probes::Gaussian(100)), widest, "entries"),
        (design(2, Probes::Axes), widest, "points times directions"),
        (
            Pipeline::active_coordinates(5001, 2, 2),
            widest,
            "active inputs",
        ),
        (Pipeline::algorithm_5(2, 4), 10_000, "second derivatives"),
        (Pipeline::algorithm_5(2, usize::MAX), 2, "above the limit"),
        (
            Pipeline::algorithm_5(2, 4).synthesizer(DualBasis::with_degree(usize::MAX)),
            2,
            "above the limit",
        ),
        (Pipeline::cohen(10_001), 10, "the resolution"),
        (Pipeline::cohen(10_000), widest, "entries"),
        (
            Pipeline::learn().synthesizer(max_terms(5001)),
            10,
            "max_terms",
        ),
        (
            Pipeline::learn().check_points(usize::MAX),
            10,
            "check_points",
        ),
        (Pipeline::learn().min_batch(usize::MAX), 10, "min_batch"),
    ];
    for (pipeline, dim, message) in cases {
        let f = |_: ArrayView1<f64>| -> f64 { panic!("f was called before {message:?}") };
        assert_error(pipeline.fit(f, &Domain::cube(dim).unwrap()), message);
    }
}

#[test]
fn of_a_span_of_hessians() {
    let long = Array2::<f64>::ones((2, 100_000));
    assert_error(Span::of_directions(long.view()), "above the limit");
}

#[test]
fn the_largest_count_means_no_limit() {
    assert_eq!(SecondDifference::central().queries(usize::MAX), usize::MAX);
    let pipeline = Pipeline::<f64>::learn().sampler(Adaptive::for_sums(usize::MAX));
    let fit = pipeline
        .budget(usize::MAX)
        .fit(|x| x[1].sin(), &Domain::cube(5).unwrap());
    assert_eq!(fit.unwrap().verdict(), Verdict::Good);
}

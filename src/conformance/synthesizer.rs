//! The contract of a synthesizer.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};

use super::black_box::{BlackBox, SEED, domains};
use super::harness::{Fault, Twist, examine, expect, expect_close, offer};
use super::{Report, Rule};
use crate::context::Context;
use crate::data::{Directions, Samples, Subspace};
use crate::domain::Domain;
use crate::linalg::largest_magnitude;
use crate::model::{Model, ProfileFunction};
use crate::real::Real;
use crate::sampler::Points;
use crate::stage::Plan;
use crate::synthesizer::RidgeSynthesizer;

const DIM: usize = 10;

/// The points at which a model is tried.
const POINTS: usize = 40;

/// At this multiple of a point, even a linear profile is past [`BOUND`].
const FAR: f64 = 1e9;

/// How many times larger than inside the domain a profile may be outside it.
const BOUND: f64 = 1e3;

/// The step of the central differences that test a profile's gradient.
const STEP: f64 = 1e-4;

/// Tries a synthesizer on the true directions of one ridge and of a sum of two, in a cube and a ball
/// of 10 inputs, with and without samples that were paid for.
///
/// - [`Shape`](Rule::Shape): the model is on the context's domain, and its profile gives a value
///   and a gradient for each point.
/// - [`Accuracy`](Rule::Accuracy): it predicts f at fresh points.
/// - [`Honesty`](Rule::Honesty): the profile's gradients are those of its values.
/// - [`Degenerate`](Rule::Degenerate): it takes an empty subspace, and an f that is zero.
pub fn check_synthesizer<T: Real>(synthesizer: impl RidgeSynthesizer<T>) -> Result<(), Report> {
    let variants = |(name, domain): (String, Domain)| {
        [
            (1, 0),
            (1, Context::DEFAULT_CHECK_POINTS),
            (2, Context::DEFAULT_CHECK_POINTS),
        ]
        .map(|(rank, paid)| {
            (
                format!("{name} at rank {rank}, with {paid} samples"),
                (domain.clone(), rank, paid),
            )
        })
    };
    let problems: Vec<_> = domains(DIM).into_iter().flat_map(variants).collect();
    examine::<T, _>(
        &synthesizer,
        &problems,
        &Twist::of_queries::<T>(),
        |(domain, rank, paid), twist| run(&synthesizer, domain, *rank, *paid, twist),
    )
}

fn run<T: Real>(
    synthesizer: &dyn RidgeSynthesizer<T>,
    domain: &Domain,
    rank: usize,
    paid: usize,
    twist: Twist,
) -> Result<String, Fault> {
    let plan = Plan {
        dim: Some(DIM),
        ..Plan::default()
    };
    offer(synthesizer, plan)?;
    let mut f = BlackBox::curved(domain, rank, twist);
    let draw = |count, seed| Points::Uniform(count).draw::<T>(&Context::new(domain.clone(), seed));
    let subspace = match twist {
        Twist::Empty => Subspace::empty(DIM),
        _ => Subspace::new(
            Directions::from_dense(f.directions.mapv(T::of).view())?,
            Array1::from_elem(rank, twist.scale().powi(2)),
        )?,
    };
    let mut samples = Samples::empty(subspace.basis().inputs().len());
    for point in draw(paid, SEED + 1)?.rows() {
        samples.push(subspace.basis().gather(point).view(), T::of(f.value(point)));
    }
    let model = f.serve(|f, cx| synthesizer.synthesize(&subspace, &samples, f, cx))?;
    expect(
        model.domain() == domain,
        Rule::Shape,
        "the model is on another domain",
    )?;

    let points = draw(POINTS, SEED + 2)?;
    let found = predict(&model, &f, points.view(), twist)?;
    let otherwise = "a prediction is not finite";
    expect(
        found.iter().all(|value| value.is_finite()),
        Rule::Accuracy,
        otherwise,
    )?;
    if !matches!(twist, Twist::Empty | Twist::Budget(_)) {
        let truth = points.map_axis(Axis(1), |point| f.value(point));
        expect_close(Rule::Accuracy, "the prediction", found.view(), truth.view())?;
    }
    Ok(format!("{:?}", found.to_vec()))
}

fn predict<T: Real>(
    model: &Model<T>,
    f: &BlackBox,
    points: ArrayView2<T>,
    twist: Twist,
) -> Result<Array1<f64>, Fault> {
    let Some(profile) = model.profile().function() else {
        let f = |x: ArrayView1<T>| T::of(f.value(x));
        return Ok(model.predict_with(f, points)?.mapv(T::f64));
    };
    let y = model.coordinates(points)?;
    let (values, gradients) = (profile.values(y.view()), profile.gradients(y.view()));
    let otherwise = "the profile must give a value and a gradient for each point";
    expect(
        values.len() == y.nrows() && gradients.dim() == y.dim(),
        Rule::Shape,
        otherwise,
    )?;
    if twist.is_solvable() {
        let differences = differences(profile, &y);
        expect_close(
            Rule::Honesty,
            "the profile's gradient",
            gradients.view(),
            differences.view(),
        )?;
        let (far, bound) = (
            profile.values((&y * FAR).view()),
            BOUND * largest_magnitude(values.view()),
        );
        let otherwise = format_args!(
            "far outside, the profile reaches {:.1e}",
            largest_magnitude(far.view())
        );
        expect(
            far.iter().all(|value| value.abs() <= bound),
            Rule::Bounded,
            otherwise,
        )?;
    }
    Ok(values)
}

fn differences(profile: &dyn ProfileFunction, y: &Array2<f64>) -> Array2<f64> {
    let mut slopes = Array2::zeros(y.dim());
    let steps = Array2::<f64>::eye(y.ncols()) * STEP;
    for (mut slopes, step) in slopes.columns_mut().into_iter().zip(steps.rows()) {
        let rise = profile.values((y + &step).view()) - profile.values((y - &step).view());
        slopes.assign(&(rise / (2.0 * STEP)));
    }
    slopes
}

//! The contract of a sampler.

use ndarray::Array1;

use super::black_box::{BlackBox, domains};
use super::harness::{Fault, Twist, examine, expect, expect_close, offer};
use super::{Report, Rule};
use crate::decoder::{Omp, System};
use crate::domain::Domain;
use crate::estimator::TruncatedSvd;
use crate::oracle::ForwardDifference;
use crate::real::Real;
use crate::sampler::{Lab, Sampler};
use crate::stage::{Order, Plan};
use crate::synthesizer::Goal;

const DIM: usize = 24;

/// Tries a sampler, with the [default stages](crate::Pipeline::builder) after it, on a cube and a
/// ball of 24 inputs.
///
/// - [`Shape`](Rule::Shape): it keeps at least one column, in systems over all the inputs.
/// - [`Accuracy`](Rule::Accuracy): what it keeps are measurements of the gradient.
/// - [`Honesty`](Rule::Honesty): it keeps the numbers of points and directions that it
///   [described](Sampler::describe).
pub fn check_sampler<T: Real>(sampler: impl Sampler<T>) -> Result<(), Report> {
    check_on(&sampler, &domains(DIM))
}

/// As [`check_sampler`], for one that is made for a particular domain.
pub fn check_sampler_on<T: Real>(sampler: impl Sampler<T>, domain: &Domain) -> Result<(), Report> {
    check_on(&sampler, &[("the given domain".to_owned(), domain.clone())])
}

fn check_on<T: Real>(sampler: &dyn Sampler<T>, domains: &[(String, Domain)]) -> Result<(), Report> {
    let mut twists = Twist::of_queries::<T>();
    twists.retain(|&twist| twist != Twist::Empty);
    examine::<T, _>(sampler, domains, &twists, |domain, twist| {
        run(sampler, domain, twist)
    })
}

fn run<T: Real>(sampler: &dyn Sampler<T>, domain: &Domain, twist: Twist) -> Result<String, Fault> {
    let mut plan = Plan {
        dim: Some(domain.dim()),
        ..Plan::default()
    };
    sampler.describe(&mut plan);
    offer(sampler, plan)?;

    // A linear f shows whether a column is right, wherever it was measured.
    let mut f = BlackBox::linear(domain, twist);
    let systems = sample(sampler, &mut f)?;
    let gradient = f.derivative(Order::Gradient, Array1::<f64>::zeros(domain.dim()).view());
    for system in &systems {
        let (phi, y) = (system.phi().cast::<f64>(), system.y().mapv(T::f64));
        let otherwise = format_args!(
            "a matrix has {} columns for {} inputs",
            phi.columns(),
            domain.dim()
        );
        expect(phi.columns() == domain.dim(), Rule::Shape, otherwise)?;
        let truth = phi.apply(gradient.view())?;
        (y.columns().into_iter())
            .try_for_each(|y| expect_close(Rule::Accuracy, "a column of y", y, truth.view()))?;
    }
    if twist.is_solvable() {
        expect_as_described(&systems, plan)?;
    }

    // A curved f shows where it was measured.
    let systems = sample(sampler, &mut BlackBox::curved(domain, 1, twist))?;
    let values = systems.iter().flat_map(|system| system.y().into_iter());
    Ok(format!("{:?}", values.collect::<Vec<_>>()))
}

fn sample<T: Real>(sampler: &dyn Sampler<T>, f: &mut BlackBox) -> Result<Vec<System<T>>, Fault> {
    let (oracle, decoder) = (ForwardDifference::default(), Omp::default());
    let estimator = TruncatedSvd::automatic();
    f.serve(|f, cx| {
        let mut lab = Lab::new(f, &oracle, &decoder, &estimator, Goal::Directions);
        sampler.sample(&mut lab, cx)?;
        Ok(lab.sampled.systems)
    })
}

fn expect_as_described<T: Real>(systems: &[System<T>], plan: Plan) -> Result<(), Fault> {
    let points: usize = systems.iter().map(|system| system.y().ncols()).sum();
    expect(points > 0, Rule::Shape, "it kept no measurements")?;
    let rows = systems
        .iter()
        .map(|system| ("directions", plan.directions, system.phi().rows()));
    rows.chain([("points", plan.points, points)])
        .try_for_each(|(what, described, kept)| {
            let described = described.unwrap_or(kept);
            let otherwise = format_args!("it described {described} {what} and kept {kept}");
            expect(described == kept, Rule::Honesty, otherwise)
        })
}

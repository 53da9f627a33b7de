//! The contract of an oracle.

use ndarray::{Array2, ArrayView1, s};

use super::black_box::{BlackBox, SEED, domains};
use super::harness::{Fault, Twist, examine, expect, expect_close, offer};
use super::{Report, Rule};
use crate::context::Context;
use crate::decoder::{BackProjection, System};
use crate::domain::Domain;
use crate::estimator::LargestColumn;
use crate::linalg::{self, norm};
use crate::oracle::DirectionalOracle;
use crate::real::Real;
use crate::sampler::{Lab, Points, Probes};
use crate::stage::Plan;
use crate::synthesizer::Goal;

const DIM: usize = 10;
const POINTS: usize = 4;
const PROBES: [Probes; 3] = [Probes::Signs(5), Probes::Gaussian(5), Probes::Axes];

/// The factor by which an oracle may understate its error. It cannot know higher derivatives.
const NOISE_DOUBT: f64 = 30.0;

/// Tries an oracle on a smooth f that has a gradient, in a cube and a ball of 10 inputs, along signs,
/// Gaussian directions and the axes.
///
/// - [`Shape`](Rule::Shape): y has a column for each point, and the system's matrix has a column
///   for each entry of a gradient or a packed Hessian.
/// - [`Accuracy`](Rule::Accuracy): Y = Phi X for the true derivatives X.
/// - [`Honesty`](Rule::Honesty): the error of a column is at most 30 times its stated
///   [noise](System::with_noise), or rounding.
/// - [`Domain`](Rule::Domain): its [reach](DirectionalOracle::reach) leaves room for its probes at
///   the boundary.
pub fn check_oracle<T: Real>(oracle: impl DirectionalOracle<T>) -> Result<(), Report> {
    let along = |(name, domain): (String, Domain)| {
        PROBES.map(|probes| (format!("{name} along {probes:?}"), (domain.clone(), probes)))
    };
    let problems: Vec<_> = domains(DIM).into_iter().flat_map(along).collect();
    examine::<T, _>(
        &oracle,
        &problems,
        &Twist::of_queries::<T>(),
        |(domain, probes), twist| run(&oracle, domain, *probes, twist),
    )
}

fn run<T: Real>(
    oracle: &dyn DirectionalOracle<T>,
    domain: &Domain,
    probes: Probes,
    twist: Twist,
) -> Result<String, Fault> {
    let cx = &Context::new(domain.clone(), SEED);
    let (phi, order) = (probes.draw::<T>(cx)?, oracle.order());
    let plan = Plan {
        dim: Some(DIM),
        points: Some(POINTS),
        directions: Some(phi.rows()),
        order,
    };
    offer(oracle, plan)?;
    let mut f = BlackBox::curved(domain, 2, twist);
    // Well inside, so that they need no room made for them.
    let points = Points::Uniform(POINTS).draw::<T>(cx)? * T::of(0.5);
    let points = points.slice(s![..if twist == Twist::Empty { 0 } else { POINTS }, ..]);
    let system = f.serve(|f, _| oracle.measure(f, points, &phi))?;

    let x = f.derivatives(order, points);
    let (length, count) = (system.phi().columns(), system.y().ncols());
    let otherwise = format_args!(
        "its matrix has {length} columns for derivatives of length {}",
        x.nrows()
    );
    expect(length == x.nrows(), Rule::Shape, otherwise)?;
    let holds = count == x.ncols() || (count < x.ncols() && !twist.is_solvable());
    expect(
        holds,
        Rule::Shape,
        format_args!("y has {count} columns for {} points", x.ncols()),
    )?;
    let truth = linalg::product(system.phi().to_dense().mapv(T::f64).view(), x.view());
    expect_true(&system, &truth)?;

    if twist == Twist::Plain {
        let edge = if domain.is_ball() {
            (DIM as f64).sqrt().recip()
        } else {
            1.0
        };
        let corners = Array2::from_shape_fn((2, DIM), |(row, _)| T::of([edge, -edge][row]));
        let decoder = BackProjection::default();
        f.serve(|f, _| {
            Lab::new(f, oracle, &decoder, &LargestColumn, Goal::Directions).measure(corners, &phi)
        })?;
    }
    Ok(format!("{:?}", system.y().iter().collect::<Vec<_>>()))
}

fn expect_true<T: Real>(system: &System<T>, truth: &Array2<f64>) -> Result<(), Fault> {
    let y = system.y().mapv(T::f64);
    for (position, (y, noise)) in y.columns().into_iter().zip(system.noise()).enumerate() {
        let error = |truth: &ArrayView1<f64>| norm((&y - truth).view());
        // Points may have been left out, so the column belongs to this one or a later one.
        let candidates = truth.columns().into_iter().skip(position);
        let truth = (candidates.take(truth.ncols() - system.y().ncols() + 1))
            .min_by(|a, b| error(a).total_cmp(&error(b)))
            .expect("there are no more columns than points");
        expect_close(Rule::Accuracy, "a column of y", y, truth)?;
        let (error, rounding) = (error(&truth), T::epsilon().f64() * norm(truth));
        let otherwise =
            format_args!("it stated a noise of {noise:.1e} for an error of {error:.1e}");
        expect(
            error <= NOISE_DOUBT * (noise.f64() + rounding),
            Rule::Honesty,
            otherwise,
        )?;
    }
    Ok(())
}

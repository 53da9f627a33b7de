//! The contract of an estimator.

use ndarray::{Array2, ArrayView1, ArrayView2, Axis};

use super::black_box::{BlackBox, SEED};
use super::harness::{ACCURACY, Fault, Twist, examine, expect, offer};
use super::{Report, Rule};
use crate::context::Context;
use crate::data::Derivatives;
use crate::decoder::{BackProjection, System};
use crate::domain::Domain;
use crate::estimator::SubspaceEstimator;
use crate::linalg::norm;
use crate::real::Real;
use crate::sampler::Points;
use crate::sensing::Sensing;
use crate::stage::Plan;

/// The inputs, and the points. An estimator may be set to any rank up to this.
const SIZE: usize = 32;

/// Tries an estimator on the exact gradients or Hessians of one ridge and of two, in 32 inputs.
///
/// - [`Shape`](Rule::Shape): directions have an entry for each input, and eigenvalues descend.
/// - [`Accuracy`](Rule::Accuracy): it finds a lone ridge, and each direction that it gives lies in
///   the true span or is the axis of an active input.
/// - [`Degenerate`](Rule::Degenerate): zeros give no direction.
pub fn check_estimator<T: Real>(estimator: impl SubspaceEstimator<T>) -> Result<(), Report> {
    let ranks = [("one ridge".to_owned(), 1), ("two ridges".to_owned(), 2)];
    examine::<T, _>(
        &estimator,
        &ranks,
        &Twist::of_data::<T>(),
        |&rank, twist| run(&estimator, rank, twist),
    )
}

fn run<T: Real>(
    estimator: &dyn SubspaceEstimator<T>,
    rank: usize,
    twist: Twist,
) -> Result<String, Fault> {
    let (cx, order) = (&Context::new(Domain::cube(SIZE)?, SEED), estimator.order());
    let plan = Plan {
        dim: Some(SIZE),
        points: Some(SIZE),
        directions: Some(SIZE),
        order,
    };
    offer(estimator, plan)?;
    let f = BlackBox::curved(&cx.domain, rank, twist);
    let points: Array2<f64> =
        Points::Uniform(if twist == Twist::Empty { 0 } else { SIZE }).draw(cx)?;
    let x = f.derivatives(order, points.view()).mapv(T::of);
    let rounding = x.map_axis(Axis(0), |column| norm(column) * T::epsilon());
    let system = System::new(Sensing::identity(x.nrows())?, x)?.with_noise(rounding)?;
    let subspace = estimator.estimate(
        &Derivatives::decode(&[system], &BackProjection::default())?,
        cx,
    )?;

    let (found, eigenvalues) = (
        subspace.directions().to_dense().mapv(T::f64),
        subspace.eigenvalues(),
    );
    let otherwise = format_args!(
        "a direction has {} entries for {SIZE} inputs",
        found.ncols()
    );
    expect(found.ncols() == SIZE, Rule::Shape, otherwise)?;
    let otherwise = format_args!("the eigenvalues {eigenvalues} do not descend");
    expect(eigenvalues.iter().rev().is_sorted(), Rule::Shape, otherwise)?;
    if !twist.is_solvable() {
        expect(
            found.is_empty(),
            Rule::Degenerate,
            "it found a direction in no data",
        )?;
    } else if rank == 1 {
        // One that is set to a single ridge may rightly find none in the Hessians of two.
        expect(!found.is_empty(), Rule::Accuracy, "it found no direction")?;
    }
    for direction in found.rows() {
        expect_true(direction, f.directions.view())?;
    }
    Ok(format!(
        "{:?} {:?}",
        subspace.directions().weights().iter().collect::<Vec<_>>(),
        eigenvalues.to_vec()
    ))
}

fn expect_true(direction: ArrayView1<f64>, truth: ArrayView2<f64>) -> Result<(), Fault> {
    let along = truth.dot(&direction);
    let sine = norm((&direction - along.dot(&truth)).view()) / norm(direction);
    let is_axis = direction.iter().filter(|&&weight| weight != 0.0).count() == 1;
    let holds = sine <= ACCURACY || (is_axis && norm(along.view()) > 0.0);
    let otherwise = format_args!("a direction leaves the true span by a sine of {sine:.2}");
    expect(holds, Rule::Accuracy, otherwise)
}

//! The synthesizer of [`Pipeline::learn_sum`](crate::Pipeline::learn_sum).

mod bends;
mod confirm;
mod curvature;
mod design;
mod focus;
mod normal;
mod polish;
mod refinement;
mod report;
mod search;
mod simplify;
mod sum;

use std::sync::Arc;

use ndarray::Array1;

use super::RidgeSynthesizer;
use crate::check::Verdict;
use crate::context::Context;
use crate::data::{Samples, Subspace};
use crate::domain::Domain;
use crate::error::{Result, require, require_size};
use crate::estimator::{JointDiagonalisation, SubspaceEstimator};
use crate::function::Evaluator;
use crate::model::Model;
use crate::real::Real;
use crate::stage::{Order, Plan, Stage};

/// The span's tolerance is the cube of the user's, down to this. Forward differences reach it, and
/// the ridges are corrected across the span later.
const LEAST_SPAN_TOLERANCE: f64 = 1e-9;

/// Splits a span into ridges, and fits f^(x) = c + sum of g^_j(a^_j . x) on the whole domain.
///
/// An inner run of oracle, decoder and estimator takes a few Hessians within the span and finds the
/// ridges. Gauss-Newton steps then refine directions and profiles together. A ridge is reported only if its
/// direction is confirmed. If no sum fits, the model is the [`Restriction`](super::Restriction) to the
/// span, and the verdict and a note give the cause.
#[derive(Clone)]
pub struct RidgeSum<T: Real> {
    estimator: Arc<dyn SubspaceEstimator<T>>,
}

impl<T: Real> Default for RidgeSum<T> {
    fn default() -> Self {
        Self::with_estimator(JointDiagonalisation)
    }
}

impl<T: Real> RidgeSum<T> {
    /// The most ridges. Queries grow as the square of their number, and time as its sixth power.
    pub const MAX_RIDGES: usize = 48;

    /// With another estimator of ridges from Hessians than [`JointDiagonalisation`].
    pub fn with_estimator(estimator: impl SubspaceEstimator<T> + 'static) -> Self {
        Self {
            estimator: Arc::new(estimator),
        }
    }
}

impl<T: Real> Stage for RidgeSum<T> {
    fn check(&self, _plan: &Plan) -> Result<()> {
        let reads_hessians = self.estimator.order() == Order::Hessian;
        require(
            reads_hessians,
            "the inner estimator",
            self.estimator.name(),
            "it must read Hessians",
        )
    }
}

impl<T: Real> RidgeSynthesizer<T> for RidgeSum<T> {
    fn synthesize(
        &self,
        span: &Subspace<T>,
        paid: &Samples<T>,
        f: &mut Evaluator<T>,
        cx: &Context,
    ) -> Result<Model<T>> {
        Ok(self.synthesize_with_doubt(span, paid, f, cx)?.0)
    }

    /// A true ridge can carry a millionth of the gradient energy, if its profile is nearly linear.
    fn span_tolerance(&self, tolerance: f64) -> f64 {
        tolerance.powi(3).max(LEAST_SPAN_TOLERANCE)
    }

    fn synthesize_with_doubt(
        &self,
        subspace: &Subspace<T>,
        paid: &Samples<T>,
        f: &mut Evaluator<T>,
        cx: &Context,
    ) -> Result<(Model<T>, Option<Verdict>)> {
        require_size(
            "the number of ridges",
            &[subspace.rank()],
            Self::MAX_RIDGES as u128,
            "use `learn`, which finds their span",
        )?;
        search::find_sum(subspace, &paid.to_f64(), &*self.estimator, f, cx)
    }

    fn finds_directions(&self) -> bool {
        true
    }
}

/// Whether f is much less precise than `f64`, so that more points are worth their cost.
fn is_noisy<T: Real>(f: &Evaluator<T>) -> bool {
    const CLEAN: f64 = 1e-11;
    T::epsilon().f64() > CLEAN
        || f.calibration()
            .is_some_and(|known| known.noise > CLEAN * known.slope)
}

/// About the length of a gradient of f. The eigenvalues are squares, which can overflow.
fn typical_slope<T: Real>(span: &Subspace<T>, f: &Evaluator<T>) -> f64 {
    match f.calibration() {
        Some(known) => known.slope,
        None => span.eigenvalues().sum().sqrt(),
    }
}

/// A slope that the tolerance does not need.
fn negligible_slope<T: Real>(span: &Subspace<T>, f: &Evaluator<T>) -> f64 {
    f.context().tolerance.sqrt() * typical_slope(span, f)
}

/// A point whose coordinates along `span` vary widely, with as little as possible across it.
fn point_in_span<T: Real>(
    span: &Subspace<T>,
    cx: &Context,
    purpose: &str,
    index: usize,
) -> Array1<T> {
    let rng = &mut cx.rng(purpose, index);
    let mut origin = Array1::zeros(cx.dim());
    if cx.domain.is_ball() {
        // A circle, or two points, cannot tell one sum from another.
        let coordinates = match span.rank() {
            ..=2 => Domain::draw_in_ball(span.rank(), rng),
            rank => Domain::draw_on_sphere(rank, rng),
        };
        span.basis().add_to(&mut origin, coordinates.view());
        return origin;
    }
    span.slide(&cx.domain, cx.domain.draw(rng).view(), origin)
}

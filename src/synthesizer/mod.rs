//! A model from the directions.

mod diagonal_interpolation;
mod dual_basis;
mod paths;
mod polynomial;
mod ranking;
mod restriction;
mod ridge_sum;
pub(crate) mod surrogate;

pub use diagonal_interpolation::DiagonalInterpolation;
pub use dual_basis::DualBasis;
pub use polynomial::PolynomialFit;
pub(crate) use polynomial::PrincipalAxes;
pub use restriction::Restriction;
pub use ridge_sum::RidgeSum;
pub use surrogate::Surrogate;
pub(crate) use surrogate::{
    End, Learned, Learner, MOST_CHEAP_RANK, MOST_INPUTS, Start, default_budget,
};

use crate::check::Verdict;
use crate::context::Context;
use crate::data::{Samples, Subspace};
use crate::error::Result;
use crate::function::Evaluator;
use crate::model::Model;
use crate::real::Real;
use crate::stage::Stage;

/// What a synthesizer wants the calls of f spent on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Goal {
    /// Directions alone. It will make no calls.
    Directions,
    /// A checked span, in which it will make calls of its own.
    Span,
    /// The model of [`Surrogate`], which the pipeline then fits and tests while it samples.
    Process,
}

/// Builds f^ from A^.
pub trait RidgeSynthesizer<T: Real>: Stage {
    /// A model on `subspace`, or on a refinement of it. `paid` holds values that cost nothing more.
    ///
    /// The subspace may be empty and the budget spent. A stand-alone model is then checked at
    /// `cx.check_points` fresh points, so leave that many queries if the budget allows.
    fn synthesize(
        &self,
        subspace: &Subspace<T>,
        paid: &Samples<T>,
        f: &mut Evaluator<T>,
        cx: &Context,
    ) -> Result<Model<T>>;

    /// The tolerance to which the earlier stages must find the span, if the user's is `tolerance`.
    fn span_tolerance(&self, tolerance: f64) -> f64 {
        tolerance
    }

    /// As [`synthesize`](Self::synthesize), with the verdict in place of a good one if it knows of a
    /// fault in the model that fresh points can miss. A pipeline calls this one.
    fn synthesize_with_doubt(
        &self,
        subspace: &Subspace<T>,
        paid: &Samples<T>,
        f: &mut Evaluator<T>,
        cx: &Context,
    ) -> Result<(Model<T>, Option<Verdict>)> {
        Ok((self.synthesize(subspace, paid, f, cx)?, None))
    }

    /// Whether it finds directions that the span alone does not give. If so,
    /// [`without_profile`](crate::PipelineBuilder::without_profile) keeps it.
    fn finds_directions(&self) -> bool {
        false
    }

    /// What it wants the calls spent on.
    fn goal(&self) -> Goal {
        Goal::Span
    }
}

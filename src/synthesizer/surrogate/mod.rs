//! One model of all the runs: the synthesizer of [`Pipeline::learn`](crate::Pipeline::learn).

mod accuracy;
mod buying;
mod candidates;
mod conclusion;
mod directions;
mod filling;
mod finish;
mod learner;
mod stopping;
mod table;

pub(crate) use accuracy::{mean_square, variance};
pub(crate) use conclusion::Learned;
pub(crate) use directions::directions;
pub(crate) use finish::{Shrinkage, finish, inflate};
pub(crate) use learner::{End, Learner};
pub(crate) use stopping::default_budget;
pub(crate) use table::{MOST_CHEAP_RANK, MOST_INPUTS, Start};

use super::{Goal, RidgeSynthesizer};
use crate::context::Context;
use crate::data::{Samples, Subspace};
use crate::error::Result;
use crate::estimator::TruncatedSvd;
use crate::function::Evaluator;
use crate::model::Model;
use crate::real::Real;
use crate::stage::Stage;

/// Fits a [`GaussianProcess`](crate::model::GaussianProcess) to every run so far, and buys more until
/// fresh points confirm it, the budget is spent or more calls no longer pay. Each random point tests the
/// model before it joins it, so a pipeline spends nothing on a separate check.
///
/// The directions that it is given are a start. Those of the result, their eigenvalues and the activity
/// of the inputs come from the model's own gradients.
///
/// ```
/// use ridgefn::{Domain, Pipeline, ndarray::{Array2, ArrayView1}, synthesizer::Surrogate};
///
/// let fit = Pipeline::algorithm_2(1, 3, 20)
///     .synthesizer(Surrogate)
///     .fit(|x: ArrayView1<f64>| (x[3] - x[7]).abs(), &Domain::cube(50)?)?;
/// let (mean, deviation) = fit.model.predict_with_std(&Array2::zeros((1, 50)))?;
/// assert!(mean[0].abs() < 0.05 && deviation[0] < 0.05);
/// # Ok::<(), ridgefn::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Surrogate;

impl Surrogate {
    /// Rounding in a kernel matrix leaves errors near 1e-11. Under a tolerance below this one, a pipeline
    /// gives an exact ridge to [`PolynomialFit`](super::PolynomialFit), which reaches rounding error.
    pub const FINEST_TOLERANCE: f64 = 1e-8;

    /// A polynomial lives on the directions, so it cannot serve a rank of the user's choice.
    pub(crate) fn is_too_fine(cx: &Context) -> bool {
        cx.tolerance < Self::FINEST_TOLERANCE && cx.rank.is_none()
    }
}

impl Stage for Surrogate {}

impl<T: Real> RidgeSynthesizer<T> for Surrogate {
    fn synthesize(
        &self,
        subspace: &Subspace<T>,
        _paid: &Samples<T>,
        f: &mut Evaluator<T>,
        _cx: &Context,
    ) -> Result<Model<T>> {
        let learner = Learner::new(Start::from_span(subspace, false), f)?;
        Ok(learner.complete(&TruncatedSvd::automatic(), f)?.model)
    }

    fn goal(&self) -> Goal {
        Goal::Process
    }
}

//! The synthesizer of [`Pipeline::learn_sum`](crate::Pipeline::learn_sum).

mod curvature;
mod focus;
mod normal;
mod refinement;
mod simplify;
mod sum;

use std::sync::Arc;

use curvature::Curvature;
use ndarray::Array1;
use refinement::Refinement;

use super::{Restriction, RidgeSynthesizer};
use crate::check::Verdict;
use crate::context::Context;
use crate::data::{Samples, Subspace};
use crate::domain::Domain;
use crate::error::{Result, require, require_size};
use crate::estimator::{JointDiagonalisation, SubspaceEstimator};
use crate::function::Evaluator;
use crate::model::{Model, Profile};
use crate::real::Real;
use crate::stage::{Order, Plan, Stage};

/// A failed fit is tried again this often in all, each time with more Hessians where it was worst.
const ATTEMPTS: usize = 3;

/// Sums along the wrong directions come close to many functions, so one that does not fit almost
/// exactly is believed only within this share of the tolerance.
const SHARE_OF_TOLERANCE: f64 = 0.01;

/// The span's tolerance is the cube of the user's, down to this. Forward differences reach it, and
/// the ridges are corrected across the span later.
const LEAST_SPAN_TOLERANCE: f64 = 1e-9;

/// Splits a span into ridges, and fits f^(x) = c + sum of g^_j(a^_j . x) on the whole domain.
///
/// An inner run of oracle, decoder and estimator takes a few Hessians within the span and finds the
/// ridges. Gauss-Newton steps then refine directions and profiles together. If no sum fits, the model
/// is the [`Restriction`] to the span and the verdict is [`Verdict::NotASum`].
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

/// The least that an attempt costs.
fn cost<T: Real>(rank: usize, f: &Evaluator<T>) -> usize {
    Curvature::cost(rank, f) + refinement::first_cost(rank, f)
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
        require_size(
            "the number of ridges",
            &[span.rank()],
            Self::MAX_RIDGES as u128,
            "use `learn`, which finds their span",
        )?;
        let (mut curvature, mut worst_points) = (Curvature::new(span, f), Vec::new());
        let mut best: Option<Refinement<T>> = None;
        for _ in 0..if span.rank() > 0 { ATTEMPTS } else { 0 } {
            if f.remaining() < cost(span.rank(), f) {
                break;
            }
            let Some(ridges) = curvature.find_ridges(&worst_points, &*self.estimator, f)? else {
                break;
            };
            let Some(refinement) = Refinement::run(span, ridges, paid, f)? else {
                continue;
            };
            worst_points = refinement.worst_points();
            let is_done = refinement.is_settled();
            best = best
                .filter(|best| best.share() <= refinement.share())
                .or(Some(refinement));
            if is_done {
                break;
            }
        }
        let is_cut_short = f.remaining() < cost(span.rank(), f);
        let is_believed = |best: &Refinement<T>| {
            best.is_settled()
                || best.share()
                    <= cx.tolerance
                        * if is_cut_short {
                            1.0
                        } else {
                            SHARE_OF_TOLERANCE
                        }
        };
        match best.filter(is_believed) {
            Some(refinement) if !refinement.terms_cancel()? => refinement.into_model(cx),
            _ => Restriction.synthesize(span, paid, f, cx),
        }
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
        let model = self.synthesize(subspace, paid, f, cx)?;
        let rank = model.subspace().rank();
        let doubt = match model.profile() {
            Profile::Restriction if rank > 0 && f.remaining() < cost(rank, f) => {
                Some(Verdict::Unconfirmed)
            }
            Profile::Restriction if rank > 0 => Some(Verdict::NotASum),
            _ => None,
        };
        Ok((model, doubt))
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
        let coordinates = Domain::draw_on_sphere(span.rank(), rng);
        span.basis().add_to(&mut origin, coordinates.view());
        return origin;
    }
    span.slide(&cx.domain, cx.domain.draw(rng).view(), origin)
}

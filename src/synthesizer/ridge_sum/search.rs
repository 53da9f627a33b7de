//! The attempts at a sum, and the cause if none gives one.

use super::bends::first_draft;
use super::confirm::{Witnesses, allowed_angle, cancelling_terms};
use super::curvature::{Axes, Curvature};
use super::design::{nodes, scattered_count};
use super::is_noisy;
use super::polish::polish;
use super::refinement::{FIRST_DEGREE, Refinement};
use super::report::into_model;
use crate::check::Verdict;
use crate::context::Context;
use crate::data::{Samples, Subspace};
use crate::error::Result;
use crate::estimator::SubspaceEstimator;
use crate::function::Evaluator;
use crate::model::{Model, Profile};
use crate::real::Real;

/// A failed fit is tried again this often in all, each time with more Hessians where it was worst.
const ATTEMPTS: usize = 3;

/// Once a fit is within the tolerance, an attempt that leaves this part of its misfit is the last.
const NO_BETTER: f64 = 0.5;

/// From these shares of the slope of f on, noise can hide kinks and weak curvature, and then whole
/// dimensions of the span. Within the rest, a sum has more ridges than dimensions.
const HIDING_NOISE: f64 = 3e-6;
const BLINDING_NOISE: f64 = 2e-5;

/// A misfit above this share of the allowed angle, over the spread of f, can confirm no ridge.
const CLOSE: f64 = 0.4;

/// Noise is to blame for a misfit of at most this many standard deviations. Its measure is rough.
const MISFIT_OF_NOISE: f64 = 5.0;

/// The model, and the verdict if that cannot be good. `unseen` holds f at random points.
pub(super) fn find_sum<T: Real>(
    span: &Subspace<T>,
    unseen: &Samples<f64>,
    estimator: &dyn SubspaceEstimator<T>,
    f: &mut Evaluator<T>,
    cx: &Context,
) -> Result<(Model<T>, Option<Verdict>)> {
    let restriction = |span| Model::new(cx.domain.clone(), span, Profile::Restriction);
    if span.rank() == 0 {
        return Ok((restriction(span.clone())?, None));
    }
    let mut search = Search {
        span,
        curvature: Curvature::new(span, f),
        best: None,
        is_refuted: false,
    };
    search.attempt(estimator, f)?;

    if let Some(fit) = &mut search.best {
        let mut found = examine(fit, unseen, f)?;
        // If f is a sum by all signs, the fault may lie with the profiles alone.
        let is_a_sum = relative_noise(f) <= HIDING_NOISE && search.curvature.suits_a_sum();
        if found.is_none() && is_a_sum && fit.insist(f)? {
            found = examine(fit, unseen, f)?;
        }
        if let Some(found) = found {
            return Ok(found);
        }
    }
    let (verdict, cause) = search.blame(f)?;
    let remark = format!("The directions are only a basis of the span: {cause}.");
    let model = restriction(span.clone().with_remark(remark))?;
    Ok((model, Some(verdict)))
}

/// The model of `fit`, if its ridges are confirmed or only noise leaves them in doubt.
fn examine<T: Real>(
    fit: &mut Refinement<T>,
    unseen: &Samples<f64>,
    f: &mut Evaluator<T>,
) -> Result<Option<(Model<T>, Option<Verdict>)>> {
    let cx = &f.context().clone();
    if !is_close(fit, cx) {
        return Ok(None);
    }
    let probes = polish(fit, unseen, f)?;
    let witnesses = Witnesses {
        fit,
        probes,
        unseen,
        cx,
    };
    let is_all_noise = is_noisy(f) && fit.sum.misfit <= MISFIT_OF_NOISE * fit.noise;
    let (sum, remark, doubt) = match witnesses.confirmed_sum()? {
        Some((sum, false)) => (sum, None, None),
        Some((sum, true)) => {
            let remark =
                "Terms under the tolerance were left out, as their directions are in doubt.";
            (sum, Some(remark.into()), None)
        }
        None if is_all_noise && !terms_cancel(fit)? => {
            let remark = format!(
                "This sum fits to the noise, but that leaves its ridges in doubt by more than {:.2}.",
                allowed_angle(cx)
            );
            (fit.sum.clone(), Some(remark), Some(Verdict::Noisy))
        }
        None => return Ok(None),
    };
    Ok(Some((
        into_model(&sum, remark, &fit.data, fit.span, cx)?,
        doubt,
    )))
}

/// Whether it fits well enough for its ridges to be examined.
fn is_close<T: Real>(fit: &Refinement<T>, cx: &Context) -> bool {
    fit.is_settled() || fit.share() <= cx.tolerance.min((CLOSE * allowed_angle(cx)).powi(2))
}

fn relative_noise<T: Real>(f: &Evaluator<T>) -> f64 {
    f.calibration()
        .map_or(0.0, |known| known.noise / known.slope)
}

fn terms_cancel<T: Real>(fit: &Refinement<T>) -> Result<bool> {
    Ok(cancelling_terms(&fit.sum, &fit.data)?.contains(&true))
}

struct Search<'s, T: Real> {
    span: &'s Subspace<T>,
    curvature: Curvature<'s, T>,
    best: Option<Refinement<'s, T>>,
    /// Whether the Hessians have shown that f is no sum.
    is_refuted: bool,
}

impl<T: Real> Search<'_, T> {
    fn can_afford_an_attempt(&self, f: &Evaluator<T>) -> bool {
        let rank = self.span.rank();
        let values = scattered_count(rank, f) + rank * nodes(FIRST_DEGREE);
        f.remaining() >= Curvature::cost(rank, f) + values
    }

    fn attempt(
        &mut self,
        estimator: &dyn SubspaceEstimator<T>,
        f: &mut Evaluator<T>,
    ) -> Result<()> {
        let mut worst_points = Vec::new();
        for attempt in 0..ATTEMPTS {
            if !self.can_afford_an_attempt(f) {
                break;
            }
            let draft = match self.curvature.find_axes(&worst_points, estimator, f)? {
                Axes::Found { rows, curved } => first_draft(rows, curved, self.span, attempt, f)?,
                Axes::Unknown => {
                    worst_points.clear();
                    continue;
                }
                Axes::Refuted => {
                    self.is_refuted = true;
                    break;
                }
            };
            let Some(fit) = Refinement::run(self.span, draft, f)? else {
                continue;
            };
            worst_points = fit.worst_points();
            let is_done = fit.is_settled()
                || self.best.as_ref().is_some_and(|best| {
                    best.share() <= f.context().tolerance
                        && fit.sum.misfit > NO_BETTER * best.sum.misfit
                });
            self.best = (self.best.take())
                .filter(|best| best.share() <= fit.share())
                .or(Some(fit));
            if is_done {
                break;
            }
        }
        Ok(())
    }

    /// Why there is no sum to report. "Not a sum" takes evidence, and a failed fit is none.
    fn blame(&self, f: &mut Evaluator<T>) -> Result<(Verdict, &'static str)> {
        let tolerance = f.context().tolerance;
        let close = (self.best.as_ref()).filter(|fit| is_close(fit, f.context()));
        let noise = relative_noise(f);
        let sees_all = noise < BLINDING_NOISE || self.span.rank() == f.context().dim();
        let is_within = |fit: &Refinement<T>| fit.share() <= tolerance;
        Ok(
            if sees_all && (self.is_refuted || self.curvature.refutes_a_sum(f)?) {
                let cause = "the Hessians have no common axes, so any sum has more ridges than the span has dimensions";
                (Verdict::NotASum, cause)
            } else if !self.can_afford_an_attempt(f) {
                let cause = "the budget ran out before the ridges were found";
                (Verdict::Unconfirmed, cause)
            } else if noise > HIDING_NOISE {
                let cause = "the noise of f hides whether it is a sum";
                (Verdict::Noisy, cause)
            } else if close.map_or(Ok(false), terms_cancel)? {
                let cause = "a sum fits only with huge terms that cancel";
                (Verdict::NotASum, cause)
            } else if self.best.is_none() && !f.failures().is_empty() {
                let cause = "too many runs failed to find the ridges";
                (Verdict::Failed, cause)
            } else if self.best.as_ref().is_some_and(is_within) {
                let cause = "a sum comes close, but not close enough to fix its ridges";
                (Verdict::Partial, cause)
            } else {
                let cause = "no sum was found, though f may be one whose profiles are too rough or too fast";
                (Verdict::Partial, cause)
            },
        )
    }
}

//! From the findings to a verdict.

use serde::{Deserialize, Serialize};

use super::{Evidence, Finding, Verdict};
use crate::context::Context;
use crate::function::Evaluator;
use crate::real::Real;

/// Noise is to blame for a failed check if it takes up this part of the tolerance by itself.
const BLAME_OF_NOISE: f64 = 0.15;

/// A verdict, and the measurements behind it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Check {
    /// The conclusion.
    pub verdict: Verdict,
    /// The share of variation that was allowed to stay unexplained.
    pub tolerance: f64,
    /// The share of the variation of f that lies outside the directions, if it was measured.
    pub leak: Option<f64>,
    /// The pairs of fresh points that measured it.
    pub pairs: usize,
    /// The mean squared error of a stand-alone model over the variance of f, if it was measured.
    pub model_error: Option<f64>,
    /// The fresh points that measured it.
    pub points: usize,
    /// Whether the share was measured on the [`points`](Self::points) of a table, each held out in turn.
    pub is_cross_validated: bool,
}

impl Check {
    /// `settled` is a verdict that a stage has already reached on other evidence.
    pub(crate) fn new<T: Real>(
        settled: Option<Verdict>,
        directions: Finding,
        model: Option<Finding>,
        rank: usize,
        f: &Evaluator<T>,
    ) -> Self {
        // A jump that is within the tolerance, such as a rounded last digit, is no fault.
        let is_slight = directions.passes && directions.complete;
        let settled = settled.filter(|&verdict| verdict != Verdict::Rough || !is_slight);
        let verdict = settled.unwrap_or_else(|| {
            let mut verdicts = [Some(directions), model]
                .into_iter()
                .flatten()
                .map(|finding| judge(finding, rank, f));
            verdicts
                .find(|&verdict| verdict != Verdict::Good)
                .unwrap_or(Verdict::Good)
        });
        let share =
            |finding: Finding| (finding.points > 1 && finding.varies).then_some(finding.share);
        Self {
            verdict,
            tolerance: f.context().tolerance,
            leak: if rank == f.context().dim() {
                Some(0.0)
            } else {
                share(directions)
            },
            pairs: directions.points,
            model_error: model.and_then(share),
            points: model.map_or(0, |finding| finding.points),
            is_cross_validated: false,
        }
    }

    /// From the held-out error at each row of a table, over the spread of its values or gradients.
    pub(crate) fn cross_validated(
        errors: Vec<f64>,
        rank: usize,
        of_model: bool,
        cx: &Context,
    ) -> Self {
        let (rows, evidence) = (
            errors.len(),
            Evidence {
                errors,
                ..Evidence::default()
            },
        );
        let share = (rank > 0).then(|| (evidence.shares(1.0).sum::<f64>() / rows as f64).min(1.0));
        Self {
            verdict: match evidence.is_within(cx.tolerance, 1.0) {
                _ if rank == 0 => Verdict::NoVariation,
                false => Verdict::Partial,
                true if rows < cx.check_points => Verdict::Unconfirmed,
                true => Verdict::Good,
            },
            tolerance: cx.tolerance,
            leak: share.filter(|_| !of_model),
            pairs: 0,
            model_error: share.filter(|_| of_model),
            points: rows,
            is_cross_validated: true,
        }
    }

    /// The held-out error: the larger of the two shares.
    pub fn unexplained(&self) -> Option<f64> {
        self.leak
            .into_iter()
            .chain(self.model_error)
            .reduce(f64::max)
    }
}

fn judge<T: Real>(finding: Finding, rank: usize, f: &Evaluator<T>) -> Verdict {
    let wanted = f.context().check_points;
    let cut_short = !finding.complete && f.remaining() < 2;
    let values_differ = f.calibration().is_some_and(|known| known.point.is_some());
    let is_noise_to_blame = |share: f64| share >= BLAME_OF_NOISE * f.context().tolerance;
    match finding {
        _ if wanted == 0 || cut_short => Verdict::Unconfirmed,
        Finding {
            complete: false,
            points,
            ..
        } if points < wanted => Verdict::Failed,
        // Values that differ by more than rounding may hide a slope under their noise.
        Finding {
            varies: false,
            noise_share,
            ..
        } if rank == 0 => match values_differ && is_noise_to_blame(noise_share) {
            true => Verdict::Noisy,
            false => Verdict::NoVariation,
        },
        Finding {
            varies: true,
            passes: false,
            noise_share,
            ..
        } => {
            if is_noise_to_blame(noise_share) {
                Verdict::Noisy
            } else {
                Verdict::Partial
            }
        }
        Finding {
            varies: true,
            complete: true,
            ..
        } => Verdict::Good,
        _ => Verdict::Unconfirmed,
    }
}

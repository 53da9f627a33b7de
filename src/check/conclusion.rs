//! From scores to findings, and to the figures beside the verdict.

use serde::{Deserialize, Serialize};

use super::{Finding, Score, Verdict, judge};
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
    /// The share of the variation of f that lies outside the directions, if pairs measured it.
    pub leak: Option<f64>,
    /// The pairs of fresh points that measured it.
    pub pairs: usize,
    /// The mean squared error of a stand-alone model over the variance of f, if it was measured.
    pub model_error: Option<f64>,
    /// The fresh points that measured it.
    pub points: usize,
    /// A 95% interval for the `model_error` of `learn` or `from_samples`.
    pub interval: Option<(f64, f64)>,
    /// What that error would probably be after twice the calls.
    pub forecast: Option<f64>,
    /// Whether the share was measured on the [`points`](Self::points) of a table, each held out in turn.
    pub is_cross_validated: bool,
    /// Whether it is for a whole domain. For a table with none, it is for points like the rows.
    pub is_for_domain: bool,
    /// What kept `learn` short of a pass.
    pub(crate) ending: Option<Finding>,
}

impl Check {
    /// With nothing measured yet.
    pub(crate) fn new(tolerance: f64) -> Self {
        Self {
            verdict: judge(&[]),
            tolerance,
            leak: None,
            pairs: 0,
            model_error: None,
            points: 0,
            interval: None,
            forecast: None,
            is_cross_validated: false,
            is_for_domain: true,
            ending: None,
        }
    }

    /// With the verdict on `findings`.
    pub(crate) fn judged(self, findings: &[Finding]) -> Self {
        let is_ending = |finding: &Finding| {
            matches!(
                finding,
                Finding::Outage
                    | Finding::BudgetSpent
                    | Finding::DiminishingReturns
                    | Finding::Penalty { .. }
                    | Finding::Outliers(_)
            )
        };
        Self {
            verdict: judge(findings),
            ending: findings.iter().copied().find(is_ending),
            ..self
        }
    }

    /// With the figures of a check of `rank` directions, and of one of the model.
    pub(crate) fn with_scores(
        self,
        directions: Score,
        model: Option<Score>,
        rank: usize,
        cx: &Context,
    ) -> Self {
        let share = |score: Score| (score.points > 1 && score.varies).then_some(score.share);
        Self {
            leak: if rank == cx.dim() {
                Some(0.0)
            } else {
                share(directions)
            },
            pairs: directions.points,
            model_error: model.and_then(share),
            points: model.map_or(0, |score| score.points),
            ..self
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

impl Score {
    /// What it shows of an answer with `rank` directions.
    pub fn findings<T: Real>(self, rank: usize, f: &Evaluator<T>) -> &'static [Finding] {
        let wanted = f.context().check_points;
        let cut_short = !self.complete && f.remaining() < 2;
        let values_differ = f.calibration().is_some_and(|known| known.point.is_some());
        let is_noisy = is_noise_to_blame(self.noise_share, f.context());
        match self {
            _ if wanted == 0 || cut_short => &[Finding::Unchecked],
            Self {
                complete: false,
                points,
                ..
            } if points < wanted => &[Finding::TooManyFailures],
            // Values that differ by more than rounding may hide a slope under their noise.
            Self { varies: false, .. } if rank == 0 => match values_differ && is_noisy {
                true => &[Finding::Inaccurate, Finding::Noise],
                false => &[Finding::NoVariation],
            },
            Self {
                varies: true,
                passes: false,
                ..
            } if is_noisy => &[Finding::Inaccurate, Finding::Noise],
            Self {
                varies: true,
                passes: false,
                ..
            } => &[Finding::Inaccurate],
            Self {
                varies: true,
                complete: true,
                ..
            } => &[Finding::Accurate],
            _ => &[Finding::Unchecked],
        }
    }
}

fn is_noise_to_blame(share: f64, cx: &Context) -> bool {
    share >= BLAME_OF_NOISE * cx.tolerance
}

//! The conclusion, in a word and in a sentence.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Evidence, Finding};
use crate::context::Context;
use crate::function::Evaluator;
use crate::real::Real;

/// Noise is to blame for a failed check if it takes up this part of the tolerance by itself.
const BLAME_OF_NOISE: f64 = 0.15;

/// The advice names the share of the domain that the check's points all miss with this chance.
const CHANCE_OF_A_MISS: f64 = 0.003;

/// How far a fit can be trusted. Only [`Good`](Self::Good) is a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Verdict {
    /// At fresh points, the answer explains f to within the tolerance.
    Good,
    /// The check was cut short or turned off.
    Unconfirmed,
    /// More than the tolerance is unexplained.
    Partial,
    /// The noise of f is itself too large for the tolerance.
    Noisy,
    /// f has a jump that the directions do not account for.
    Rough,
    /// f varies along most directions.
    NoRidge,
    /// f has few directions, but is not a sum of smooth ridges along them.
    NotASum,
    /// f had the same value, up to rounding, wherever it was called.
    NoVariation,
    /// Too many runs of f failed.
    Failed,
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Good => "good",
            Self::Unconfirmed => "unconfirmed",
            Self::Partial => "partial",
            Self::Noisy => "noisy",
            Self::Rough => "rough",
            Self::NoRidge => "no ridge",
            Self::NotASum => "not a sum",
            Self::NoVariation => "no variation",
            Self::Failed => "failed",
        })
    }
}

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

    /// What the verdict means and what to do next.
    pub fn advice(&self) -> String {
        let advice = match self.verdict {
            Verdict::Good if self.is_cross_validated => {
                "This holds for points like those of the table."
            }
            Verdict::Unconfirmed if self.is_cross_validated => {
                "The rows agree with the fit, but are too few to confirm it."
            }
            Verdict::Partial if self.is_cross_validated => {
                "Accept a larger tolerance, or try more rows or a higher rank."
            }
            Verdict::Partial
                if self.leak < self.model_error && self.leak < Some(self.tolerance) =>
            {
                "The profile falls short, as it does at a kink or a jump. Accept a larger tolerance, or ask for the directions alone."
            }
            Verdict::Good => match [self.pairs, self.points]
                .into_iter()
                .filter(|&count| count > 0)
                .min()
            {
                None => "The directions span all the inputs, so none can have been missed.",
                Some(points) => {
                    let unseen = 1.0 - CHANCE_OF_A_MISS.powf(1.0 / points as f64);
                    return format!(
                        "What f does on under {}% of the domain could have been missed.",
                        (100.0 * unseen).ceil()
                    );
                }
            },
            Verdict::Unconfirmed => {
                "The check was not completed. Run again with the check on and a larger budget; a journal saves the calls made."
            }
            Verdict::Partial => {
                "Raise the budget if it ran out, or accept a larger tolerance. A fixed design may need more directions, points or rank, or `NoiseAwareDifference` if f is noisy."
            }
            Verdict::Noisy => {
                "The noise of f is too large for the tolerance. Raise it, or make f more precise."
            }
            Verdict::Rough => {
                "f jumps, and slopes cannot see that. Fit each side of the jump on its own, or smooth f."
            }
            Verdict::NoRidge => {
                "f varies along most directions, so no few explain it. A narrower domain or log scales may help."
            }
            Verdict::NotASum => {
                "No sum of smooth ridges fits f, so the directions are only a basis of its span. `learn` fits a general profile."
            }
            Verdict::NoVariation => {
                "f was constant, up to rounding, wherever it was called. Check that it uses its inputs, or narrow the domain to where it varies."
            }
            Verdict::Failed => {
                "Too many runs failed. See the listed failures, and narrow the domain to where f works."
            }
        };
        advice.into()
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

impl fmt::Display for Check {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:<12}{}", "verdict", self.verdict)?;
        if let Some(share) = self.unexplained() {
            write!(
                out,
                "\n{:<12}{share:.1e} of the variation is unexplained (tolerance {:.1e})",
                "held out", self.tolerance
            )?;
        }
        if let (Some(leak), pairs @ 1..) = (self.leak, self.pairs) {
            write!(
                out,
                "\n{:<12}the directions at {pairs} pairs of fresh points: {leak:.1e}",
                "checked"
            )?;
        }
        if self.is_cross_validated {
            write!(
                out,
                "\n{:<12}{} rows, by cross-validation",
                "checked", self.points
            )?;
        } else if let Some(error) = self.model_error {
            write!(
                out,
                "\n{:<12}the model at {} held-out points: {error:.1e}",
                "checked", self.points
            )?;
        }
        write!(out, "\n{:<12}{}", "advice", self.advice())
    }
}

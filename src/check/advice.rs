//! The conclusion in sentences: what was checked, and what to do next.

use std::fmt;

use super::{Check, Verdict};

/// The advice names the share of the domain that the check's points all miss with this chance.
const CHANCE_OF_A_MISS: f64 = 0.003;

/// Directions that leak under this share of the tolerance are not why a fit is partial.
const BLAMELESS_LEAK: f64 = 0.1;

impl Check {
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
            Verdict::Partial
                if self
                    .leak
                    .is_some_and(|leak| leak < BLAMELESS_LEAK * self.tolerance) =>
            {
                "The span of the directions holds, but what was fitted within it is in doubt. The notes say why."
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

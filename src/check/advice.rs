//! The conclusion in sentences: what was checked, and what to do next.

use std::fmt;

use super::{Check, Finding, Verdict};
use crate::text::plain;

/// The advice names the share of the domain that the check's points all miss with this chance.
const CHANCE_OF_A_MISS: f64 = 0.003;

/// Directions that leak under this share of the tolerance are not why a fit is partial.
const BLAMELESS_LEAK: f64 = 0.1;

impl Check {
    /// What the verdict means and what to do next.
    pub fn advice(&self) -> String {
        let advice = match self.verdict {
            Verdict::Good if !self.is_for_domain => {
                "This holds for points like those of the table."
            }
            Verdict::Unconfirmed if matches!(self.ending, Some(Finding::Outliers(_))) => {
                "Check the rows that stand out. If they are faults, drop them, and the fit can be good. If they are true, f needs more runs near them."
            }
            Verdict::Unconfirmed if matches!(self.ending, Some(Finding::Penalty { .. })) => {
                "If that value marks a failed run, return NaN in its place, and the fit can be good. If it is a true value, narrow the domain to leave it out."
            }
            Verdict::Unconfirmed if self.is_cross_validated => {
                "The rows are too few to confirm the fit to the tolerance."
            }
            Verdict::Partial | Verdict::NoRidge
                if self.is_cross_validated && self.model_error.is_some() =>
            {
                "If this is not accurate enough, add rows: `learn` goes on from these if you pass them as `runs`."
            }
            Verdict::Partial if self.is_cross_validated => {
                "Accept a larger tolerance, or try more rows or a higher rank."
            }
            Verdict::Partial | Verdict::NoRidge | Verdict::Unconfirmed
                if self.ending == Some(Finding::BudgetSpent) =>
            {
                "If this is not accurate enough, go on from these runs with a new budget: pass them as `runs`."
            }
            Verdict::Partial | Verdict::Unconfirmed
                if self.ending == Some(Finding::DiminishingReturns) =>
            {
                "If this is not accurate enough, narrow the domain or try log scales. With a budget, it goes on from these runs if you pass them as `runs`."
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
                "Raise the budget if it ran out, or accept a larger tolerance. A fixed design may need more directions, points or rank, and its step suits only an f without noise; `learn` chooses all of these."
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
            Verdict::Failed if self.ending == Some(Finding::Outage) => {
                "Repair f and go on, from the journal or by passing these runs as `runs`. A journal tries the last failures again."
            }
            Verdict::Failed => {
                "Too many runs failed. See the listed failures, and narrow the domain to where f works."
            }
        };
        advice.into()
    }
}

/// A share of the variance that is missed, as what is explained.
fn explained(missed: f64) -> String {
    match missed {
        0.0 => "100%".into(),
        ..1e-3 => format!("all but {missed:.1e}"),
        ..0.01 => format!("{:.2}%", 100.0 * (1.0 - missed)),
        ..0.1 => format!("{:.1}%", 100.0 * (1.0 - missed)),
        _ => format!("{:.0}%", 100.0 * (1.0 - missed).max(0.0)),
    }
}

/// The label and text of each line of a report.
pub(crate) type Lines = Vec<(&'static str, String)>;

impl Check {
    /// How accurate the answer is.
    pub(crate) fn headline(&self) -> Lines {
        let explains = self.unexplained().map(|share| {
            let interval =
                self.interval
                    .map_or(String::new(), |(lower, upper)| match share < 1e-3 {
                        true => format!(" (95% interval {lower:.1e} to {upper:.1e})"),
                        false => format!(
                            " (95% interval {} to {})",
                            explained(upper),
                            explained(lower)
                        ),
                    });
            let place = match (self.is_cross_validated, self.is_for_domain) {
                (false, _) => "at fresh points",
                (true, false) => "at points like the rows",
                (true, true) => "over the domain",
            };
            (
                "explains",
                format!("{} of the variance {place}{interval}", explained(share)),
            )
        });
        let verdict = (
            "verdict",
            format!("{} (tolerance {:.1e})", self.verdict, self.tolerance),
        );
        explains.into_iter().chain([verdict]).collect()
    }

    /// What was checked, and what to do next.
    pub(crate) fn outlook(&self, advice: String) -> Lines {
        let mut lines = Lines::new();
        if let (Some(leak), pairs @ 1..) = (self.leak, self.pairs) {
            lines.push((
                "checked",
                format!("the directions at {pairs} pairs of fresh points: {leak:.1e}"),
            ));
        }
        if self.is_cross_validated {
            lines.push((
                "checked",
                format!("{} rows, by cross-validation", self.points),
            ));
        } else if let Some(error) = self.model_error {
            lines.push((
                "checked",
                format!("the model at {} held-out points: {error:.1e}", self.points),
            ));
        }
        if let Some(share) = self.forecast {
            lines.push((
                "more calls",
                format!("twice as many would probably explain {}", explained(share)),
            ));
        }
        lines.push(("advice", advice));
        lines
    }
}

pub(crate) fn write_lines(out: &mut fmt::Formatter<'_>, lines: Lines) -> fmt::Result {
    let lines = lines
        .iter()
        .map(|(label, text)| format!("{label:<12}{}", plain(text)));
    out.write_str(&Vec::from_iter(lines).join("\n"))
}

impl fmt::Display for Check {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_lines(out, [self.headline(), self.outlook(self.advice())].concat())
    }
}

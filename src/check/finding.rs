//! What a run found out, and the one function that makes a verdict of it.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Verdict;

/// A fact about a fit: how accurate it is, what structure f has, or why the run ended.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Finding {
    /// Enough fresh points agree with the answer, to within the tolerance.
    Accurate,
    /// It misses more than the tolerance.
    Inaccurate,
    /// A check was cut short or turned off.
    Unchecked,
    /// f had the same value, up to rounding, wherever it was called.
    NoVariation,
    /// Too many runs of f failed.
    TooManyFailures,
    /// The noise of f is too large for the tolerance.
    Noise,
    /// f has a jump.
    Jump,
    /// f varies along most directions.
    NoReduction,
    /// f is not a sum of smooth ridges.
    NotASum,
    /// The slopes measured are this many times as large as the model's, in their mean square. f has
    /// ripples that carry little variance, and the eigenvalues are those of its trend.
    Ripples(f64),
    /// f returned a typed-in number far from its other values. Such runs are left out.
    Penalty {
        /// The number.
        value: f64,
        /// The runs that returned it.
        count: usize,
    },
    /// So many rows of a table stand far out from the others, and are left out.
    Outliers(usize),
    /// The rows of a table leave this share of the domain unseen.
    Uncovered(f64),
    /// Some columns of a table follow from others, so their effects cannot be told apart.
    DependentInputs,
    /// The budget was spent, or the run cancelled.
    BudgetSpent,
    /// More calls no longer paid, so the run stopped by itself.
    DiminishingReturns,
    /// After many failures in a row, f failed where it had worked before. That ended the run.
    Outage,
}

/// The verdict that some findings amount to. It is good only if they say that the answer is accurate,
/// and nothing says otherwise. Structure and causes only name what kept it from being good.
pub fn judge(findings: &[Finding]) -> Verdict {
    let has = |finding| findings.contains(&finding);
    // A run that was left out may be true, in which case the model is wrong there.
    let is_left_out =
        |finding: &Finding| matches!(finding, Finding::Penalty { .. } | Finding::Outliers(_));
    let is_open = has(Finding::Unchecked) || findings.iter().any(is_left_out);
    match () {
        _ if has(Finding::Outage) => Verdict::Failed,
        _ if has(Finding::NoVariation) => Verdict::NoVariation,
        _ if has(Finding::TooManyFailures) => Verdict::Failed,
        _ if has(Finding::NotASum) => Verdict::NotASum,
        _ if is_open && !has(Finding::Inaccurate) => Verdict::Unconfirmed,
        _ if has(Finding::Accurate) && !has(Finding::Inaccurate) => Verdict::Good,
        _ if has(Finding::Jump) => Verdict::Rough,
        _ if has(Finding::Noise) => Verdict::Noisy,
        _ if has(Finding::NoReduction) => Verdict::NoRidge,
        _ if has(Finding::Inaccurate) => Verdict::Partial,
        _ => Verdict::Unconfirmed,
    }
}

impl Finding {
    /// What a stage claims when it gives this verdict.
    pub(crate) fn behind(verdict: Verdict) -> &'static [Self] {
        match verdict {
            Verdict::Good => &[],
            Verdict::Unconfirmed => &[Self::Unchecked],
            Verdict::Partial => &[Self::Inaccurate],
            Verdict::Noisy => &[Self::Inaccurate, Self::Noise],
            Verdict::Rough => &[Self::Inaccurate, Self::Jump],
            Verdict::NoRidge => &[Self::Inaccurate, Self::NoReduction],
            Verdict::NotASum => &[Self::NotASum],
            Verdict::NoVariation => &[Self::NoVariation],
            Verdict::Failed => &[Self::TooManyFailures],
        }
    }

    /// A word or two, the same for every finding of a kind.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Accurate => "accurate",
            Self::Inaccurate => "inaccurate",
            Self::Unchecked => "unchecked",
            Self::NoVariation => "no variation",
            Self::TooManyFailures => "too many failures",
            Self::Noise => "noise",
            Self::Jump => "jump",
            Self::NoReduction => "no reduction",
            Self::NotASum => "not a sum",
            Self::Ripples(_) => "ripples",
            Self::Penalty { .. } => "penalty",
            Self::Outliers(_) => "outliers",
            Self::Uncovered(_) => "uncovered",
            Self::DependentInputs => "dependent inputs",
            Self::Outage => "outage",
            Self::BudgetSpent => "budget spent",
            Self::DiminishingReturns => "diminishing returns",
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match *self {
            Self::Accurate => "Fresh points confirm the answer.",
            Self::Inaccurate => "More than the tolerance is unexplained.",
            Self::Unchecked => "The check was not completed.",
            Self::NoVariation => "f did not vary.",
            Self::TooManyFailures => "Too many runs failed.",
            Self::Noise => "The noise of f is too large for the tolerance.",
            Self::Jump => "f has a jump, as it does when it rounds an input.",
            Self::NoReduction => "There is no reduction: f varies along most directions.",
            Self::NotASum => "f is not a sum of smooth ridges.",
            Self::Outage => "f stopped working, also at a point where it had worked, so the run ended early.",
            Self::BudgetSpent => "The budget is spent.",
            Self::DiminishingReturns => "It stopped because more calls no longer paid.",
            Self::Ripples(_) => "f is steeper than the model where slopes were measured, so it has ripples or sharp features. The eigenvalues and shares are those of its trend.",
            Self::DependentInputs => "Some inputs follow from others in the table, so their weights are one choice of many.",
            Self::Outliers(count) => {
                return write!(out, "Rows that stand far out are left out, {count} in all. If they are true, the fit is wrong near them.");
            }
            Self::Uncovered(share) => {
                return write!(out, "About {:.0}% of the domain lies where the table has no rows.", (100.0 * share).max(1.0));
            }
            Self::Penalty { value, count } => {
                let value = if value.abs() < 1e7 { format!("{value}") } else { format!("{value:e}") };
                return write!(out, "f returned {value} in {count} of its runs. That looks like a penalty, so they are left out, and the fit holds only where f works.");
            }
        })
    }
}

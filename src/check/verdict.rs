//! The conclusion in a word.

use std::fmt;

use serde::{Deserialize, Serialize};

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

//! Counting queries, and telling an observer.

use std::fmt;
use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};

/// What a query is spent on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// Measuring the noise and choosing a step.
    Calibration,
    /// Measuring derivatives.
    #[default]
    Sampling,
    /// Fitting the profile.
    Profile,
    /// Checking the answer at fresh points.
    Check,
}

impl fmt::Display for Phase {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Calibration => "calibration",
            Self::Sampling => "sampling",
            Self::Profile => "profile",
            Self::Check => "check",
        })
    }
}

/// Calls of f by [`Phase`]. Failed runs and values read back from a journal are included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Queries {
    /// Measuring the noise and choosing a step.
    pub calibration: usize,
    /// Measuring derivatives: the talk's m_X (m_Phi + 1).
    pub sampling: usize,
    /// Fitting the profile.
    pub profile: usize,
    /// Checking the answer.
    pub check: usize,
    /// The number of batches that they came in.
    pub batches: usize,
}

impl Queries {
    /// All calls of f.
    pub fn total(&self) -> usize {
        self.calibration + self.sampling + self.profile + self.check
    }

    pub(super) fn count(&mut self, phase: Phase) {
        *match phase {
            Phase::Calibration => &mut self.calibration,
            Phase::Sampling => &mut self.sampling,
            Phase::Profile => &mut self.profile,
            Phase::Check => &mut self.check,
        } += 1;
    }
}

impl fmt::Display for Queries {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let phases = [
            (Phase::Calibration, self.calibration),
            (Phase::Sampling, self.sampling),
            (Phase::Profile, self.profile),
            (Phase::Check, self.check),
        ];
        let used = phases.iter().filter(|(_, count)| *count > 0);
        let parts: Vec<String> = used
            .map(|(phase, count)| format!("{phase} {count}"))
            .collect();
        match parts.is_empty() {
            true => write!(out, "0"),
            false => write!(out, "{} ({})", self.total(), parts.join(", ")),
        }
    }
}

/// The state of a run, sent to its [`Observer`] after each query.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// What the last query was for.
    pub phase: Phase,
    /// The queries so far.
    pub queries: Queries,
    /// How many of them failed.
    pub failures: usize,
    /// The most that the run may spend.
    pub budget: Option<usize>,
    /// The directions found so far.
    pub rank: usize,
}

/// Watches a run. Returning `ControlFlow::Break(())` cancels it: f is not called again, and the fit
/// holds the best answer so far.
pub type Observer = dyn Fn(&Progress) -> ControlFlow<()> + Send + Sync;

/// An observer that draws a bar on standard error, if that is a terminal.
#[cfg(feature = "progress")]
pub fn progress_bar() -> impl Fn(&Progress) -> ControlFlow<()> + Send + Sync {
    use indicatif::{ProgressBar, ProgressStyle};

    let style = |template| ProgressStyle::with_template(template).expect("the template is valid");
    let bar =
        ProgressBar::no_length().with_style(style("{spinner} {elapsed} {pos} queries, {msg}"));
    move |progress| {
        if let (Some(budget), None) = (progress.budget, bar.length()) {
            bar.set_style(style("{bar:30} {elapsed} {pos}/{len} queries, {msg}"));
            bar.set_length(budget as u64);
        }
        let Progress {
            phase,
            rank,
            failures,
            ..
        } = progress;
        bar.set_position(progress.queries.total() as u64);
        bar.set_message(format!("{failures} failed, rank {rank}: {phase}"));
        ControlFlow::Continue(())
    }
}

//! The rules, and which of them a stage broke.

use std::fmt;

use crate::text::plain;

/// A part of the contract. Each check says what the rules mean for its trait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rule {
    /// It accepts at least one test problem, and runs on it without an error or a panic.
    Runs,
    /// Its output has the documented sizes and order.
    Shape,
    /// Its answer to an easy problem is right to 5%.
    Accuracy,
    /// What it says of its own output is true.
    Honesty,
    /// It asks for f only inside the domain.
    Domain,
    /// Its profile stays bounded far outside the domain.
    Bounded,
    /// It is as right when the data are 1e12 times smaller or larger, or 1e30 in `f64`.
    Scale,
    /// It handles data that are all zero, and no data at all.
    Degenerate,
    /// When the budget runs out it returns what it has, and not an error.
    Budget,
    /// It leaves out a failed run of f, or ends with
    /// [`Error::FunctionFailed`](crate::Error::FunctionFailed). It never makes up a value.
    FailedRuns,
    /// The same input and seed give the same output, at any thread count.
    Reproducible,
}

/// The first case in which a stage broke a rule.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Violation {
    /// The rule.
    pub rule: Rule,
    /// The problem, and what went wrong on it.
    pub detail: String,
}

/// Why a stage does not conform. `Debug` is the same as `Display`, so `unwrap` prints it readably.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// The stage's name.
    pub stage: String,
    /// `"f32"` or `"f64"`.
    pub precision: &'static str,
    /// One for each broken rule.
    pub violations: Vec<Violation>,
}

impl Report {
    pub(super) fn add(&mut self, rule: Rule, detail: String) {
        if self.violations.iter().all(|known| known.rule != rule) {
            self.violations.push(Violation { rule, detail });
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let stage = plain(&self.stage);
        write!(out, "{stage} does not conform in {}:", self.precision)?;
        (self.violations.iter()).try_for_each(|Violation { rule, detail }| {
            write!(out, "\n  {rule:?}: {}", plain(detail))
        })
    }
}

impl fmt::Debug for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl std::error::Error for Report {}

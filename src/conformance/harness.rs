//! Runs a stage on each problem: plainly, again on other threads, and with each twist.

use std::fmt::{self, Display};

use ndarray::{ArrayView, Dimension};

use super::{Report, Rule};
use crate::error::Error;
use crate::linalg::norm;
use crate::real::Real;
use crate::stage::{Plan, Stage, catch_panic};

/// Loose enough for a biased or coarse method, and tight enough for a wrong sign, factor or index.
pub(super) const ACCURACY: f64 = 0.05;

/// A change to an easy problem that a stage must survive.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Twist {
    Plain,
    Scaled(f64),
    Zero,
    /// No points, columns or directions.
    Empty,
    Budget(usize),
    FailingRuns,
}

impl Twist {
    /// For a stage that is handed its data.
    pub fn of_data<T: Real>() -> Vec<Self> {
        // About 1e12 and 1e30, as powers of two, which add no rounding.
        let factor = 2_f64.powi(if size_of::<T>() == size_of::<f32>() {
            40
        } else {
            100
        });
        vec![
            Self::Scaled(factor.recip()),
            Self::Scaled(factor),
            Self::Zero,
            Self::Empty,
        ]
    }

    /// For a stage that calls f.
    pub fn of_queries<T: Real>() -> Vec<Self> {
        let budgets = [1, 7, 23, 100].map(Self::Budget);
        [&Self::of_data::<T>()[..], &budgets, &[Self::FailingRuns]].concat()
    }

    /// The factor on f or on the data.
    pub fn scale(self) -> f64 {
        match self {
            Self::Scaled(factor) => factor,
            Self::Zero => 0.0,
            _ => 1.0,
        }
    }

    pub fn budget(self) -> Option<usize> {
        match self {
            Self::Budget(budget) => Some(budget),
            _ => None,
        }
    }

    /// Whether the stage has all that it needs for a full answer.
    pub fn is_solvable(self) -> bool {
        matches!(self, Self::Plain | Self::Scaled(_))
    }

    /// The rule that is to blame when the plain problem passed and this one did not.
    fn rule(self) -> Rule {
        match self {
            Self::Plain => Rule::Runs,
            Self::Scaled(_) => Rule::Scale,
            Self::Zero | Self::Empty => Rule::Degenerate,
            Self::Budget(_) => Rule::Budget,
            Self::FailingRuns => Rule::FailedRuns,
        }
    }
}

impl Display for Twist {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Plain => Ok(()),
            Self::Scaled(factor) => write!(out, ", scaled by {factor:.0e}"),
            Self::Zero => write!(out, ", with all values zero"),
            Self::Empty => write!(out, ", with empty input"),
            Self::Budget(budget) => write!(out, ", with a budget of {budget}"),
            Self::FailingRuns => write!(out, ", with some runs of f failing"),
        }
    }
}

/// Why a run on one problem did not pass.
pub(super) enum Fault {
    /// The stage does not take this problem.
    Refused(Error),
    Erred(Error),
    Broke(Rule, String),
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Erred(error)
    }
}

impl Fault {
    fn into_parts(self) -> (Rule, String) {
        match self {
            Self::Erred(error @ Error::OutsideDomain { .. }) => (Rule::Domain, error.to_string()),
            Self::Refused(error) | Self::Erred(error) => (Rule::Runs, error.to_string()),
            Self::Broke(rule, detail) => (rule, detail),
        }
    }
}

pub(super) fn expect(holds: bool, rule: Rule, otherwise: impl Display) -> Result<(), Fault> {
    match holds {
        true => Ok(()),
        false => Err(Fault::Broke(rule, otherwise.to_string())),
    }
}

/// `found` must be within [`ACCURACY`] of `truth`.
pub(super) fn expect_close<D: Dimension>(
    rule: Rule,
    what: &str,
    found: ArrayView<f64, D>,
    truth: ArrayView<f64, D>,
) -> Result<(), Fault> {
    let (error, size) = (norm((&found - &truth).view()), norm(truth));
    let otherwise =
        format_args!("{what} is off by {error:.1e}, where the truth has length {size:.1e}");
    expect(error <= ACCURACY * size, rule, otherwise)
}

pub(super) fn offer(stage: &dyn Stage, plan: Plan) -> Result<(), Fault> {
    stage.check(&plan).map_err(Fault::Refused)
}

/// `run` checks the stage on one named problem, and returns its output as text, to be compared
/// between runs.
pub(super) fn examine<T: Real, P: Sync>(
    stage: &dyn Stage,
    problems: &[(String, P)],
    twists: &[Twist],
    run: impl Fn(&P, Twist) -> Result<String, Fault> + Sync,
) -> Result<(), Report> {
    let run = |problem, twist| {
        catch_panic(|| run(problem, twist)).unwrap_or_else(|why| Err(Fault::Broke(Rule::Runs, why)))
    };
    let mut report = Report {
        stage: stage.name(),
        precision: T::NAME,
        violations: Vec::new(),
    };
    let mut refusals = Vec::new();
    for (name, problem) in problems {
        let output = match on_threads(1, || run(problem, Twist::Plain)) {
            Ok(output) => output,
            Err(Fault::Refused(error)) => {
                refusals.push(format!("it refused every problem, as on {name}: {error}"));
                continue;
            }
            Err(fault) => {
                let (rule, detail) = fault.into_parts();
                report.add(rule, format!("on {name}: {detail}"));
                continue;
            }
        };
        if on_threads(3, || run(problem, Twist::Plain)).ok() != Some(output) {
            let detail = format!("on {name}: a run on 3 threads differs from one on 1");
            report.add(Rule::Reproducible, detail);
        }
        for &twist in twists {
            match run(problem, twist) {
                Ok(_) => {}
                Err(Fault::Erred(Error::FunctionFailed { .. })) if twist == Twist::FailingRuns => {}
                Err(fault) => {
                    let detail = fault.into_parts().1;
                    report.add(twist.rule(), format!("on {name}{twist}: {detail}"));
                }
            }
        }
    }
    if refusals.len() == problems.len() {
        report.add(Rule::Runs, refusals.swap_remove(0));
    }
    match report.violations.is_empty() {
        true => Ok(()),
        false => Err(report),
    }
}

fn on_threads<V: Send>(threads: usize, work: impl FnOnce() -> V + Send) -> V {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    pool.expect("a few threads can start").install(work)
}

//! The user's f, and the bookkeeping around each call.

mod adapters;
mod batch;
mod evaluator;
mod journal;
mod ledger;
mod line;
mod noise;
mod progress;
mod recheck;

pub use adapters::{Parallel, Serial, WithGradient};
pub use batch::Batch;
pub use evaluator::{Evaluator, Failure};
pub(crate) use journal::{Access, Journal, Key, key_of};
use ledger::LEAST_OUTAGE;
use ndarray::{Array1, ArrayView1};
pub use noise::Calibration;
#[cfg(feature = "progress")]
pub use progress::progress_bar;
pub use progress::{Observer, Phase, Progress, Queries};

use crate::real::Real;

/// A black box that takes points in batches.
///
/// Closures need no implementation: pass them to [`Pipeline::fit`](crate::Pipeline::fit), or wrap
/// them in [`Parallel`] or [`WithGradient`]. Implement this to drive a cluster or a vectorised code.
pub trait Function<T: Real> {
    /// Takes each [`point`](Batch::point) of `batch` and [`report`](Batch::report)s its outcome as
    /// soon as it is known, in any order and from any thread.
    fn evaluate(&mut self, batch: &Batch<T>);

    /// The gradient in the user's units, if this function can supply one.
    fn gradient(&mut self, _point: ArrayView1<T>) -> Option<Array1<T>> {
        None
    }
}

/// How one call of f ended.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome<T> {
    /// It gave a number. One that is not finite counts as a failed run.
    Value(T),
    /// This run failed, for this reason. Others may succeed.
    Failed(String),
    /// The whole fit is to end now, with [`Error::Aborted`](crate::Error::Aborted). The journal keeps the
    /// finished calls, or else [the error does](crate::Error::runs).
    Abort(String),
}

/// What f may return: a number, a `Result` whose error is a failed run, or an [`Outcome`].
pub trait IntoOutcome<T> {
    /// Converts.
    fn into_outcome(self) -> Outcome<T>;
}

impl<T: Real> IntoOutcome<T> for T {
    fn into_outcome(self) -> Outcome<T> {
        Outcome::Value(self)
    }
}

impl<T: Real, E: std::fmt::Display> IntoOutcome<T> for Result<T, E> {
    fn into_outcome(self) -> Outcome<T> {
        self.map_or_else(|error| Outcome::Failed(error.to_string()), Outcome::Value)
    }
}

impl<T: Real> IntoOutcome<T> for Outcome<T> {
    fn into_outcome(self) -> Outcome<T> {
        self
    }
}

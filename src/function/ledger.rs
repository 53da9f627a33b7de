//! Where every finished call is counted, journalled and announced.

use std::sync::Arc;

use super::journal::{Call, Entry, Journal};
use super::{Observer, Progress};
use crate::error::Result;
use crate::real::Real;

/// So many failures in a row after a success may be an outage.
pub(super) const LEAST_OUTAGE: usize = 20;

/// Where f often fails it takes this many times the usual calls for a success. Chance gives that less than
/// once in a million.
const RARE_STREAK: usize = 14;

#[derive(Default)]
pub(super) struct Ledger {
    pub progress: Progress,
    pub journal: Option<Journal>,
    pub observer: Option<Arc<Observer>>,
    pub cancelled: bool,
    /// The calls that the journal answered.
    pub replayed: usize,
    /// While set, any failure beyond this many stops the calls.
    pub failures_allowed: Option<usize>,
    /// The failures of calls that were really made, and how many of those came last in a row.
    pub new_failures: usize,
    pub streak: usize,
    /// Whether that streak is so long that calls wait until f is known to work.
    pub suspects_outage: bool,
    /// Why f failed where it had worked before.
    pub outage: Option<String>,
}

impl Ledger {
    pub fn is_stopped(&self) -> bool {
        self.cancelled
            || self.outage.is_some()
            || self
                .failures_allowed
                .is_some_and(|allowed| self.progress.failures > allowed)
    }

    /// Counts a call that the journal already holds.
    pub fn replay(&mut self, entry: &Entry) {
        self.replayed += 1;
        self.count(entry);
    }

    /// Counts a call of f. `call` is needed only if there is a journal.
    pub fn record<T: Real>(&mut self, call: Option<&Call<T>>, entry: &Entry) -> Result<()> {
        if let Some((journal, call)) = self.journal.as_mut().zip(call) {
            journal.append(call, entry)?;
        }
        self.count(entry);
        self.new_failures += usize::from(entry.is_failure());
        self.streak = if entry.is_failure() {
            self.streak + 1
        } else {
            0
        };
        let calls = self.progress.queries.total();
        let usual = (calls - self.streak).checked_div(calls - self.progress.failures);
        self.suspects_outage |=
            usual.is_some_and(|usual| self.streak >= LEAST_OUTAGE.max(RARE_STREAK * usual));
        Ok(())
    }

    /// Has the journal forget the failures since there were `before`.
    pub fn retry_later(&mut self, before: usize) -> Result<()> {
        let count = self.new_failures.saturating_sub(before);
        (self.new_failures, self.streak) =
            (self.new_failures - count, self.streak.saturating_sub(count));
        match &mut self.journal {
            Some(journal) if count > 0 => journal.retry_later(count),
            _ => Ok(()),
        }
    }

    pub fn count(&mut self, entry: &Entry) {
        self.progress.queries.count(self.progress.phase);
        self.progress.failures += usize::from(entry.is_failure());
        if let Some(observer) = &self.observer {
            self.cancelled |= observer(&self.progress).is_break();
            self.journal.iter().for_each(Journal::renew_lock);
        }
    }
}

//! Points on their way to f, and outcomes on their way back.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ndarray::{Array1, ArrayView1};

use super::journal::{Entry, Journal, Key, key_of};
use super::{IntoOutcome, Observer, Outcome, Progress};
use crate::domain::Domain;
use crate::error::{Error, Result};
use crate::real::Real;

/// Where every finished call is counted, journalled and announced.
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
}

impl Ledger {
    pub fn is_stopped(&self) -> bool {
        self.cancelled
            || self
                .failures_allowed
                .is_some_and(|allowed| self.progress.failures > allowed)
    }

    /// Counts a call that the journal already holds, and returns it.
    pub fn replay(&mut self, key: Key) -> Option<Entry> {
        let entry = self.journal.as_mut()?.take(key)?;
        self.replayed += 1;
        self.count(&entry);
        Some(entry)
    }

    pub fn record(&mut self, key: Key, entry: &Entry) -> Result<()> {
        if let Some(journal) = &mut self.journal {
            journal.append(key, entry)?;
        }
        self.count(entry);
        Ok(())
    }

    fn count(&mut self, entry: &Entry) {
        self.progress.queries.count(self.progress.phase);
        self.progress.failures += usize::from(matches!(entry, Entry::Failed(_)));
        if let Some(observer) = &self.observer {
            self.cancelled |= observer(&self.progress).is_break();
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct Slot {
    pub key: Option<Key>,
    pub entry: Option<Entry>,
}

struct State<'a> {
    ledger: &'a mut Ledger,
    slots: Vec<Slot>,
    error: Option<Error>,
}

/// Points that can be evaluated in any order, or all at once. Each is made when it is asked for.
pub struct Batch<'a, T> {
    count: usize,
    /// Whether anyone will read the points' digests.
    keyed: bool,
    domain: &'a Domain,
    make: &'a (dyn Fn(usize) -> Array1<T> + Sync),
    state: Mutex<State<'a>>,
}

impl<'a, T: Real> Batch<'a, T> {
    pub(super) fn new(
        count: usize,
        keyed: bool,
        make: &'a (dyn Fn(usize) -> Array1<T> + Sync),
        domain: &'a Domain,
        ledger: &'a mut Ledger,
    ) -> Self {
        let slots = vec![Slot::default(); count];
        Self {
            count,
            keyed,
            domain,
            make,
            state: Mutex::new(State {
                ledger,
                slots,
                error: None,
            }),
        }
    }

    /// The number of points.
    pub fn len(&self) -> usize {
        self.count
    }

    /// Whether there are no points. A [`Function`](super::Function) never gets such a batch.
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// Whether the run was cancelled or aborted. Calls under way may still be reported.
    pub fn is_stopped(&self) -> bool {
        let state = self.state();
        state.ledger.is_stopped() || state.error.is_some()
    }

    /// Point `index` in the user's units, or `None` if f is not to be called for it: the journal has
    /// its value, the run has stopped, or it was handed out before.
    pub fn point(&self, index: usize) -> Option<Array1<T>> {
        if index >= self.count || self.is_stopped() {
            return None;
        }
        let point = self.domain.to_user((self.make)(index));
        let point = point.map_err(|error| self.fail(error)).ok()?;
        let key = if self.keyed { key_of(point.view()) } else { 0 };
        let mut state = self.state();
        if state.slots[index].key.is_some() {
            return None;
        }
        let entry = state.ledger.replay(key);
        let wanted = entry.is_none();
        state.slots[index] = Slot {
            key: Some(key),
            entry,
        };
        wanted.then_some(point)
    }

    /// Takes the outcome for a point that [`point`](Self::point) handed out. A second report for
    /// the same point is ignored, since a cluster may run a task twice.
    pub fn report(&self, index: usize, outcome: impl IntoOutcome<T>) {
        let entry = match outcome.into_outcome() {
            Outcome::Value(value) if value.is_finite() => Entry::Value(value.f64()),
            Outcome::Value(value) => Entry::Failed(format!("it returned {value}")),
            Outcome::Failed(reason) => Entry::failed(reason),
            Outcome::Abort(reason) => return self.fail(Error::Aborted { reason }),
        };
        let mut state = self.state();
        let recorded = match state.slots.get(index) {
            Some(Slot { entry: Some(_), .. }) => Ok(()),
            Some(&Slot { key: Some(key), .. }) => {
                let recorded = state.ledger.record(key, &entry);
                state.slots[index].entry = Some(entry);
                recorded
            }
            _ => Err(Error::invalid(
                "a reported index",
                index,
                "no such point was handed out",
            )),
        };
        state.error = state.error.take().or(recorded.err());
    }

    /// Evaluates point `index` with `f` and reports the outcome.
    pub fn run<R: IntoOutcome<T>>(&self, index: usize, f: impl FnOnce(ArrayView1<T>) -> R) {
        if let Some(point) = self.point(index) {
            self.report(index, f(point.view()));
        }
    }

    pub(super) fn finish(self) -> Result<Vec<Slot>> {
        let state = self
            .state
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner);
        let missing = state.slots.iter().position(|slot| slot.entry.is_none());
        match (state.error, missing) {
            (Some(error), _) => Err(error),
            (None, Some(index)) if !state.ledger.is_stopped() => Err(Error::invalid(
                format!("the outcome for point {index} of a batch"),
                "missing",
                "a `Function` must report every point",
            )),
            (None, _) => Ok(state.slots),
        }
    }

    fn fail(&self, error: Error) {
        self.state().error.get_or_insert(error);
    }

    fn state(&self) -> MutexGuard<'_, State<'a>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

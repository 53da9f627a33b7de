//! Points on their way to f, and outcomes on their way back.

use std::sync::{Mutex, MutexGuard, PoisonError};

use ndarray::{Array1, ArrayView1};

use super::journal::{Call, Entry, Key, key_of};
use super::ledger::Ledger;
use super::{IntoOutcome, Outcome};
use crate::error::{Error, Result};
use crate::real::Real;
use crate::runs::Role;

/// The points of one round.
pub(super) struct Order<'a, T> {
    /// Makes each, in the user's units.
    pub make: &'a (dyn Fn(usize) -> Result<Array1<T>> + Sync),
    pub roles: &'a [Role],
    /// Whether its tests are held out from the model.
    pub holds_tests: bool,
    /// Whether anyone will read the points' digests.
    pub keyed: bool,
}

impl<T: Real> Order<'_, T> {
    pub fn call<'p>(&self, place: usize, point: &'p Array1<T>) -> Call<'p, T> {
        Call {
            point: point.view(),
            key: key_of(point.view()),
            role: self.roles[place],
            is_held_out: self.holds_tests && self.roles[place] == Role::Test,
        }
    }
}

/// What is known about one point of an [`Order`].
#[derive(Clone, Default)]
pub(super) struct Slot<T> {
    pub key: Option<Key>,
    pub entry: Option<Entry>,
    /// Where it was really run, if a session was told of another point.
    pub moved: Option<Array1<T>>,
}

struct State<'a, T> {
    ledger: &'a mut Ledger,
    slots: &'a mut [Slot<T>],
    is_handed_out: Vec<bool>,
    error: Option<Error>,
}

/// Points that can be evaluated in any order, or all at once. Each is made when it is asked for.
pub struct Batch<'a, T> {
    order: &'a Order<'a, T>,
    /// The place in the order of each point of the batch.
    places: &'a [usize],
    has_journal: bool,
    state: Mutex<State<'a, T>>,
}

impl<'a, T: Real> Batch<'a, T> {
    pub(super) fn new(
        order: &'a Order<'a, T>,
        places: &'a [usize],
        slots: &'a mut [Slot<T>],
        ledger: &'a mut Ledger,
    ) -> Self {
        Self {
            order,
            places,
            has_journal: ledger.journal.is_some(),
            state: Mutex::new(State {
                ledger,
                slots,
                is_handed_out: vec![false; places.len()],
                error: None,
            }),
        }
    }

    /// The number of points.
    pub fn len(&self) -> usize {
        self.places.len()
    }

    /// Whether there are no points. A [`Function`](super::Function) never gets such a batch.
    pub fn is_empty(&self) -> bool {
        self.places.is_empty()
    }

    /// Whether no more points will be handed out: the run was cancelled or aborted, or so many calls
    /// have failed that f may be down. Calls under way may still be reported.
    pub fn is_stopped(&self) -> bool {
        let state = self.state();
        state.ledger.is_stopped() || state.ledger.suspects_outage || state.error.is_some()
    }

    /// Point `index` in the user's units, or `None` if f is not to be called for it: the batch has
    /// stopped, or it was handed out before.
    pub fn point(&self, index: usize) -> Option<Array1<T>> {
        let &place = self.places.get(index).filter(|_| !self.is_stopped())?;
        let point = (self.order.make)(place);
        let point = point.map_err(|error| self.fail(error)).ok()?;
        let key = self.order.keyed.then(|| key_of(point.view()));
        let mut state = self.state();
        state.slots[place].key = key;
        (!std::mem::replace(&mut state.is_handed_out[index], true)).then_some(point)
    }

    /// Takes the outcome for a point that [`point`](Self::point) handed out. A second report for
    /// the same point is ignored, since a cluster may run a task twice.
    pub fn report(&self, index: usize, outcome: impl IntoOutcome<T>) {
        let recorded = match outcome.into_outcome() {
            Outcome::Value(value) => self.record(index, Entry::returned(value.f64())),
            Outcome::Failed(reason) => self.record(index, Entry::failed(reason)),
            Outcome::Abort(reason) => Err(Error::Aborted {
                reason: reason.into(),
            }),
        };
        recorded.unwrap_or_else(|error| self.fail(error));
    }

    fn record(&self, index: usize, entry: Entry) -> Result<()> {
        if self.state().is_handed_out.get(index) != Some(&true) {
            let rule = "no such point was handed out";
            return Err(Error::invalid("a reported index", index, rule));
        }
        let place = self.places[index];
        // Made again, since holding every point that is under way would take d entries for each.
        let point = (self.has_journal.then(|| (self.order.make)(place))).transpose()?;
        let call = point.as_ref().map(|point| self.order.call(place, point));
        let mut state = self.state();
        if state.slots[place].entry.is_some() {
            return Ok(());
        }
        let recorded = state.ledger.record(call.as_ref(), &entry);
        state.slots[place].entry = Some(entry);
        recorded
    }

    /// Evaluates point `index` with `f` and reports the outcome.
    pub fn run<R: IntoOutcome<T>>(&self, index: usize, f: impl FnOnce(ArrayView1<T>) -> R) {
        if let Some(point) = self.point(index) {
            self.report(index, f(point.view()));
        }
    }

    /// Writes the points into the journal as awaited, in place of running them.
    pub(crate) fn defer(&self) -> Result<()> {
        let points = self.places.iter().map(|&place| (self.order.make)(place));
        let points = points.collect::<Result<Vec<_>>>()?;
        let calls = (self.places.iter().zip(&points)).map(|(&place, x)| self.order.call(place, x));
        let ledger = &mut self.state().ledger;
        let budget = ledger.progress.budget;
        (ledger.journal.as_mut()).map_or(Ok(()), |to| to.ask(budget, &Vec::from_iter(calls)))
    }

    /// Ends the calls, and lets the run conclude from those that it has.
    pub(crate) fn cancel(&self) {
        self.state().ledger.cancelled = true;
    }

    pub(super) fn finish(self) -> Result<()> {
        let is_stopped = self.is_stopped();
        let state = self
            .state
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner);
        let missing = (self.places.iter()).position(|&place| state.slots[place].entry.is_none());
        match (state.error, missing) {
            (Some(error), _) => Err(error),
            (None, Some(index)) if !is_stopped => Err(Error::invalid(
                format!("the outcome for point {index} of a batch"),
                "missing",
                "a `Function` must report every point",
            )),
            (None, _) => Ok(()),
        }
    }

    pub(crate) fn fail(&self, error: Error) {
        self.state().error.get_or_insert(error);
    }

    fn state(&self) -> MutexGuard<'_, State<'a, T>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

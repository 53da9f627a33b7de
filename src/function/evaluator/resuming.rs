//! What a run starts from, and what it leaves.

use ndarray::{Array1, Axis};

use super::Evaluator;
use crate::error::{Error, Result};
use crate::function::journal::key_of;
use crate::function::recheck::recheck;
use crate::function::{Journal, Phase};
use crate::real::Real;
use crate::runs::{Role, Runs};

impl<T: Real> Evaluator<'_, T> {
    /// Starts the record with runs that the user already has.
    pub(crate) fn with_runs(mut self, runs: Runs<T>) -> Result<Self> {
        self.runs = runs;
        self.offer_runs_from(0)?;
        Ok(self)
    }

    /// Lets stages have the values of these runs for nothing.
    fn offer_runs_from(&mut self, first: usize) -> Result<()> {
        for index in first..self.runs.len() {
            let key = key_of(self.runs.point(index)?.view());
            let value = self.runs.sound_value(index);
            self.given.insert(key, value);
            self.known.extend(value.map(|value| (key, value)));
        }
        Ok(())
    }

    /// Takes the journal over, with the runs of its earlier plans. They count against the budget.
    pub(crate) fn with_journal(mut self, journal: Journal, rechecks: bool) -> Result<Self> {
        let mut inherited = journal.inherited::<T>();
        inherited.retain(|(run, _)| {
            let point = run.point.in_units(&self.context.domain);
            point.is_some_and(|point| !self.given.contains_key(&key_of(point.view())))
        });
        // On a ball, tests follow a law that depends on the span.
        let is_ball = self.context.domain.is_ball();
        let (held, given): (Vec<_>, Vec<_>) =
            (inherited.into_iter()).partition(|&(_, is_held_out)| is_held_out && !is_ball);
        let first = self.runs.len();
        for (run, _) in given.iter().chain(&held) {
            self.ledger.progress.queries.count(match run.role {
                Role::Probe => Phase::Sampling,
                Role::Test => Phase::Check,
                Role::Given | Role::Chosen => Phase::Profile,
            });
            self.ledger.replayed += 1;
        }
        self.inherited_tests = held.len();
        self.runs
            .extend(given.into_iter().map(|(run, _)| run.into_given()));
        self.runs.extend(held.into_iter().map(|(run, _)| run));
        self.offer_runs_from(first)?;
        self.hold_back(self.inherited_tests);
        self.rounds = (self.rounds)
            .map(|rounds| rounds.saturating_sub(journal.earlier_rounds(self.budget())));
        (self.ledger.journal, self.rechecks_version_1) = (Some(journal), rechecks);
        Ok(self)
    }

    /// Fails unless f gives the values that the journal has.
    pub(crate) fn recheck(&mut self) -> Result<()> {
        let (Some(journal), domain) = (&self.ledger.journal, &self.context.domain) else {
            return Ok(());
        };
        let point = |index| {
            let point = Array1::from(journal.point(index).unwrap_or_default());
            if point.iter().all(|&value| T::of(value).f64() == value) && !point.is_empty() {
                return Ok(point.mapv(T::of));
            }
            // Plain rounding could cross a bound.
            let normalised = domain.normalise(point.view().insert_axis(Axis(0)))?;
            domain.to_user(normalised.row(0).mapv(T::of))
        };
        recheck(self.function, journal.witnesses(), point, journal.path())
    }

    pub(crate) fn journal(&self) -> Option<&Journal> {
        self.ledger.journal.as_ref()
    }

    pub(crate) fn into_journal(self) -> Option<Journal> {
        self.ledger.journal
    }

    /// Every run that has been paid for, whether or not a stage has seen it.
    pub(crate) fn take_runs(&mut self) -> Runs<T> {
        self.release(self.held_back());
        (self.runs).extend(self.ledger.journal.iter().flat_map(Journal::left_over));
        std::mem::replace(&mut self.runs, Runs::new(self.context.domain.clone()))
    }

    /// `error` with the runs so far, unless the journal has them all.
    pub(crate) fn salvage(&mut self, error: Error) -> Error {
        let is_safe = self.journal().is_some() && !matches!(error, Error::Io { .. });
        match is_safe || self.queries().total() == 0 {
            true => error,
            false => error.with_runs(self.take_runs()),
        }
    }
}

//! A limit on the rounds, and random runs that are paid for before a model sees them.
//!
//! A random run tests a model only if the model has not seen it. When many come in one round, or from a
//! journal, they are held back and released a share at a time, as if each share were a round.

use super::Evaluator;
use super::paying::Request;
use crate::error::Result;
use crate::real::Real;
use crate::runs::{Recipe, Role};

/// No batch is filled up to more than this part of a budget, or nothing would be left to adapt.
const LEAST_ROUNDS: usize = 8;

/// A round that is planned in advance has at least this many calls.
const LEAST_ROUND: usize = 16;

impl<T: Real> Evaluator<'_, T> {
    pub(crate) fn with_rounds(self, rounds: Option<usize>) -> Self {
        Self { rounds, ..self }
    }

    /// The batch size below which the user's workers stand idle.
    pub fn min_batch(&self) -> usize {
        let most = (self.budget()).map_or(usize::MAX, |budget| budget.div_ceil(LEAST_ROUNDS));
        self.workers().min(most)
    }

    pub(super) fn workers(&self) -> usize {
        let recorded = self.journal().and_then(|journal| journal.min_batch());
        recorded.unwrap_or(self.workers)
    }

    /// The batches that may still be asked for, if they are limited.
    pub fn rounds_left(&self) -> Option<usize> {
        Some(self.rounds?.saturating_sub(self.queries().batches))
    }

    /// Limits the rounds to the turns that the budget gives the workers, if those are few.
    pub(crate) fn keep_workers_busy(&mut self) {
        let turns = self.remaining().div_ceil(self.workers());
        if self.workers() >= LEAST_ROUND && (1..=LEAST_ROUNDS).contains(&turns) {
            self.rounds.get_or_insert(self.queries().batches + turns);
        }
    }

    /// An even share of the calls that are left, in whole turns of the workers.
    pub(crate) fn round_size(&self) -> usize {
        let share = (self.remaining()).div_ceil(self.rounds_left().unwrap_or(1).max(1));
        let size = share
            .max(LEAST_ROUND)
            .checked_next_multiple_of(self.workers());
        size.unwrap_or(usize::MAX).min(self.remaining())
    }

    /// Pays for the points of `recipe` in one round: first one for each of `roles`, then so many random
    /// `tests`, which are held back.
    pub(crate) fn pay_ahead(
        &mut self,
        mut roles: Vec<Role>,
        tests: usize,
        recipe: Recipe<T>,
    ) -> Result<()> {
        let first = self.runs.len();
        roles.resize(roles.len() + tests, Role::Test);
        self.pay(Request {
            roles,
            point: &*recipe,
            recipe: Some(recipe.clone()),
            holds_tests: true,
        })?;
        let new = self.runs.as_slice()[first..].iter();
        self.hold_back(new.filter(|run| run.role == Role::Test).count());
        Ok(())
    }

    pub(super) fn hold_back(&mut self, count: usize) {
        self.held
            .extend(self.runs.split_off(self.runs.len() - count));
    }

    /// How many runs are held back.
    pub(crate) fn held_back(&self) -> usize {
        self.held.len()
    }

    /// How many came from earlier plans of the journal.
    pub(crate) fn inherited_tests(&self) -> usize {
        self.inherited_tests
    }

    /// Adds up to `count` of them to the runs.
    pub(crate) fn release(&mut self, count: usize) {
        (self.runs).restore(self.held.drain(..count.min(self.held.len())));
    }
}

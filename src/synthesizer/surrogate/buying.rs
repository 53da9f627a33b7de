//! The next round of runs: tests at random points, or points where the model is least sure.

use std::sync::Arc;

use super::accuracy::Test;
use super::candidates::Candidates;
use super::learner::{End, Learner};
use super::table::Table;
use crate::check::{Evidence, Finding, test_point};
use crate::data::Subspace;
use crate::error::Result;
use crate::function::{Evaluator, Phase};
use crate::real::Real;
use crate::runs::{Recipe, Role};

/// A round adds this share of the values so far, and at least that many.
const GROWTH: f64 = 0.5;
const GROWTH_WHEN_CHOSEN: f64 = 0.25;
pub(super) const LEAST_BATCH: usize = 12;

/// A check is given up if it fails on its first few points.
const FIRST_LOOK: usize = 16;

/// It gives up if under one new run in this many gives a value.
const ATTEMPTS_PER_VALUE: usize = 8;

/// The runs that a learner has asked for, and how many of them gave a value.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Bought {
    pub runs: usize,
    pub values: usize,
}

impl<T: Real> Learner<T> {
    /// Buys the next round of runs, or says why there is none.
    pub fn buy(&mut self, f: &mut Evaluator<T>) -> Result<Option<End>> {
        let (cx, count) = (f.context().clone(), self.table.len());
        let can_choose = self.is_closed && self.is_on_span() && !self.choices_fail;
        let candidates = match (&self.fit, self.rounds.last_mut()) {
            (Some(fit), Some(round)) if can_choose => {
                let x = self.regression.frame().project(self.table.points.view());
                let candidates = Candidates::new(&self.span, fit, x.view(), f.runs().len(), &cx)?;
                [round.unseen, round.reducible] =
                    candidates.error(fit).map(|error| error / round.variance);
                Some(candidates)
            }
            _ => None,
        };
        let is_ready = self.is_ready(&cx);
        let is_unsure = self.rounds.last().is_none_or(|round| {
            round.reducible > cx.tolerance / 2.0 || round.unseen > cx.tolerance
        });
        if is_unsure {
            self.window = Evidence::default();
        }
        // Runs that are paid for already all join the model, each as a test first.
        if let held @ 1.. = f.held_back() {
            let wanted = ((GROWTH * count as f64) as usize).max(LEAST_BATCH);
            self.test(all_or_a_share(wanted, held), f)?;
            return Ok(None);
        }
        let is_checked = self.window.attempts > 0 || cx.check_points == 0 && is_ready;
        let (left, cause) = self.allowance(f);
        if is_checked && self.window.is_over(f) {
            return Ok(Some(End::Checked));
        } else if self.bought.runs
            > ATTEMPTS_PER_VALUE * (self.bought.values + cx.check_points.max(LEAST_BATCH))
        {
            return Ok(Some(End::Short(Finding::TooManyFailures)));
        } else if left == 0 {
            return Ok(Some(End::Short(cause)));
        }
        let is_tested = self.tests.last().is_some_and(|test| 2 * test.known > count);
        let has_stalled = self.has_stalled(f);
        if has_stalled && (is_tested || cx.check_points == 0) {
            return Ok(Some(End::Short(Finding::DiminishingReturns)));
        }

        let batch = |growth: f64| {
            ((growth * count as f64) as usize)
                .max(LEAST_BATCH)
                .max(f.min_batch())
        };
        // The last calls go to tests, without which the error of the model would be unknown.
        let spare = left.saturating_sub(cx.check_points.min((left + self.bought.runs) / 2));
        let chosen = batch(GROWTH_WHEN_CHOSEN).min(spare);
        let may_choose = chosen > 0 && !has_stalled && !self.choices_fail;
        // Runs that leave gaps flatter a model, so it is not ready until it has seen into them.
        let has_gaps =
            self.filling.bought < self.filling.owed && (!is_ready || self.filling.bought == 0);
        match (candidates, &self.fit) {
            _ if f.rounds_left().is_some() => self.draw(f.round_size().min(left), f)?,
            _ if has_gaps && may_choose => {
                let points = self.filling.choose(chosen, &cx);
                self.call(points, f)?
            }
            _ if is_ready && cx.check_points > 0 => self.check(left, f)?,
            (Some(candidates), Some(fit)) if may_choose => {
                self.call(candidates.choose(chosen, fit), f)?
            }
            _ => {
                self.test(all_or_a_share(batch(GROWTH), left), f)?;
            }
        }
        Ok(None)
    }

    /// Calls f at points that were chosen.
    fn call(&mut self, (count, recipe): (usize, Recipe<T>), f: &mut Evaluator<T>) -> Result<()> {
        let values = f.during(Phase::Profile, |f| {
            f.values_from(count, Role::Chosen, recipe)
        })?;
        let found = values.iter().flatten().count();
        self.bought.runs += count;
        self.bought.values += found;
        self.choices_fail = count >= LEAST_BATCH && 4 * found < count;
        Ok(())
    }

    /// Tests the model as it stands, until the check is complete or fails.
    fn check(&mut self, mut left: usize, f: &mut Evaluator<T>) -> Result<()> {
        let mut count = self
            .window
            .next_batch(f, 1)
            .min(FIRST_LOOK.max(f.min_batch()))
            .min(left);
        while count > 0 && self.test(count, f)? {
            left -= count;
            count = self.window.next_batch(f, 1).min(left);
        }
        Ok(())
    }

    /// Calls f at random points, which the model does not see yet.
    fn draw(&mut self, count: usize, f: &mut Evaluator<T>) -> Result<()> {
        let cx = f.context().clone();
        let law = if self.is_closed {
            self.span.clone()
        } else {
            Subspace::empty(cx.dim())
        };
        // Counted by tests, so that a journal serves another budget, and unlike any that were given.
        let (given, tests) = f.runs().given_and_tests();
        let purpose = format!("test {}", given + f.inherited_tests());
        let recipe =
            Arc::new(move |index| test_point(&cx, &law, &mut cx.rng(&purpose, tests + index)));
        f.during(Phase::Check, |f| f.pay_ahead(Vec::new(), count, recipe))?;
        // The others are counted when they are released.
        self.bought.runs += count - f.held_back();
        Ok(())
    }

    /// Takes in `count` random runs, and returns whether the model's errors there let the window pass.
    fn test(&mut self, count: usize, f: &mut Evaluator<T>) -> Result<bool> {
        if f.held_back() == 0 {
            self.draw(count, f)?;
        }
        let first = f.runs().len();
        f.release(count);
        let runs = first..f.runs().len();
        self.bought.runs += runs.len();
        self.bought.values += runs.filter_map(|index| f.runs().sound_value(index)).count();
        let (Some(fit), frame) = (&self.fit, self.regression.frame()) else {
            return Ok(false);
        };
        let mut fresh = Table::new(frame, first);
        fresh.update(f.runs(), frame);
        let errors = fit.process.means(frame.project(fresh.points.view()).view()) - &fresh.values;
        let known = fit.process.points();
        self.tests.extend(
            (fresh.values.iter().zip(&errors)).map(|(&value, &error)| Test {
                value,
                error,
                known,
            }),
        );
        self.window.values.extend(&fresh.values);
        self.window.errors.extend(errors);
        self.window.attempts += count;
        self.window.spread = self.spread();
        let passes = self.window.may_pass(f.context());
        match passes {
            true => self.window.allow_for_tails(f.context()),
            false => self.window = Evidence::default(),
        }
        Ok(passes)
    }
}

/// `wanted`, or all that are `left` if few would remain.
fn all_or_a_share(wanted: usize, left: usize) -> usize {
    if 3 * wanted > 2 * left { left } else { wanted }
}

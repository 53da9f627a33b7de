//! When more calls no longer pay.

use super::accuracy::Round;
use super::buying::LEAST_BATCH;
use super::learner::Learner;
use crate::check::Finding;
use crate::context::Context;
use crate::function::Evaluator;
use crate::model::GaussianProcess;
use crate::real::Real;

/// With no budget, an exact ridge gets at most this many values.
const MOST_ON_A_SPAN: usize = 2000;

/// Calls no longer pay when, after this many values, doubling them left this share of the error.
const VALUES_BEFORE_STALL: usize = 300;
const STALLED: f64 = 0.7;

/// An error within this factor of the noise is as small as it gets.
const NEAR_THE_NOISE: f64 = 1.5;

/// The calls that a run with no budget allows itself, unless f is an exact ridge.
pub(crate) fn default_budget(cx: &Context) -> usize {
    500 + 3 * cx.dim()
}

impl<T: Real> Learner<T> {
    /// The calls that may still be made, and why there will be no more after them.
    pub(super) fn allowance(&self, f: &Evaluator<T>) -> (usize, Finding) {
        let own = match f.budget() {
            Some(_) => GaussianProcess::MAX_POINTS.saturating_sub(self.bought.values),
            None if self.is_closed && self.is_on_span() => {
                MOST_ON_A_SPAN.saturating_sub(self.bought.values)
            }
            None => (default_budget(f.context()).saturating_sub(f.queries().total()))
                .max(
                    (f.context().check_points + VALUES_BEFORE_STALL)
                        .saturating_sub(self.table.len() + self.bought.runs - self.bought.values),
                )
                .min(GaussianProcess::MAX_POINTS.saturating_sub(self.bought.values)),
        };
        match f.remaining().saturating_sub(self.reserve) {
            left if left <= own => (left, Finding::BudgetSpent),
            _ => (own, Finding::DiminishingReturns),
        }
    }

    pub(super) fn has_stalled(&self, f: &Evaluator<T>) -> bool {
        let Some(last) = self.rounds.last() else {
            return false;
        };
        let is_at_noise =
            last.error < NEAR_THE_NOISE * last.noise && last.noise > f.context().tolerance / 2.0;
        // On a span the few random runs give an erratic error, and the candidates a steady one.
        let size = |round: &Round| {
            if self.is_on_span() {
                round.reducible
            } else {
                round.error
            }
        };
        let earlier = self
            .rounds
            .iter()
            .rfind(|earlier| 2 * earlier.values <= last.values);
        let is_level = earlier.is_some_and(|earlier| size(last) > STALLED * size(earlier));
        let is_level = is_level || self.is_on_span() && is_at_floor(last, earlier);
        // A budget says how far the user wants to go.
        let is_near = self.is_on_span() && last.unseen.max(last.error) < f.context().tolerance;
        let is_slow =
            f.budget().is_none() && !is_near && last.values >= VALUES_BEFORE_STALL && is_level;
        is_slow || is_at_noise && last.values >= 2 * f.context().check_points.max(LEAST_BATCH)
    }
}

/// Whether the error has stayed far above what more runs could remove.
fn is_at_floor(last: &Round, earlier: Option<&Round>) -> bool {
    earlier.is_some_and(|earlier| {
        last.error > STALLED * earlier.error && last.error > 10.0 * last.reducible
    })
}

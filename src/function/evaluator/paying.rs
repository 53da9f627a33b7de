//! One round of calls: from the runs given, from the journal, and from f.

use ndarray::Array1;

use super::{Evaluator, Failure};
use crate::error::{Error, Result};
use crate::function::Phase;
use crate::function::batch::{Batch, Order, Slot};
use crate::function::journal::{Entry, Recalled, Witness, key_of, outcome_of};
use crate::function::recheck::{recheck, repeat};
use crate::real::Real;
use crate::runs::{Point, Recipe, Role};

/// Enough points to debug a simulator with, without holding thousands of long vectors.
const FAILURES_WITH_POINTS: usize = 100;

/// Points with no shorter description are kept until their entries reach this many.
const MOST_STORED_ENTRIES: usize = 1 << 23;

/// What a stage asks for.
pub(super) struct Request<'a, T> {
    pub roles: Vec<Role>,
    /// Makes each point, in normalised coordinates.
    pub point: &'a (dyn Fn(usize) -> Array1<T> + Sync),
    /// The same, if the record may keep it in place of the points.
    pub recipe: Option<Recipe<T>>,
    pub holds_tests: bool,
}

impl<T: Real> Evaluator<'_, T> {
    pub(super) fn pay(&mut self, request: Request<T>) -> Result<Vec<Option<T>>> {
        let (mut values, mut new) = (vec![None; request.roles.len()], Vec::new());
        for (index, value) in values.iter_mut().enumerate() {
            let key = (!self.given.is_empty())
                .then(|| self.key((request.point)(index)))
                .transpose()?;
            match key.and_then(|key| self.given.get(&key)) {
                Some(&given) => (*value, self.reused) = (given, self.reused + 1),
                None => new.push(index),
            }
        }
        new.truncate(self.remaining());
        if new.is_empty() {
            return Ok(values);
        }
        let (spent, domain) = (self.all_queries().total(), self.context.domain.clone());
        self.begin_batch();
        let roles = Vec::from_iter(new.iter().map(|&index| request.roles[index]));
        let order = Order {
            make: &|place| domain.to_user((request.point)(new[place])),
            roles: &roles,
            holds_tests: request.holds_tests,
            // Probes are not asked for again, and a digest costs as much as making the point.
            keyed: roles.iter().any(|&role| role != Role::Probe),
        };
        let mut slots = vec![Slot::default(); new.len()];
        let ended = (self.recall(&order, &mut slots)).and_then(|()| self.call(&order, &mut slots));

        // The finished runs join the record even if the round ended in an error, which then carries them.
        for (place, (slot, &index)) in slots.iter_mut().zip(&new).enumerate() {
            let Some(outcome) = slot.entry.as_ref().and_then(outcome_of::<T>) else {
                continue;
            };
            if let Err(reason) = &outcome {
                let point = (self.failures.len() < FAILURES_WITH_POINTS)
                    .then(|| slot.moved.clone().or_else(|| (order.make)(place).ok()));
                self.failures.push(Failure {
                    query: spent + place + 1,
                    reason: reason.clone(),
                    point: point.flatten(),
                });
            }
            values[index] = outcome.as_ref().ok().copied();
            let kept = match slot.moved.take() {
                Some(point) => Point::Recorded(point),
                None => self.keep(&request, index),
            };
            self.runs.push(kept, roles[place], outcome);
        }
        ended?;
        for (slot, &index) in slots.iter().zip(&new) {
            values[index].take_if(|value| self.screens_penalties() && self.runs.is_penalty(*value));
            (self.known).extend(slot.key.zip(values[index]).filter(|_| order.keyed));
        }
        Ok(values)
    }

    pub(super) fn begin_batch(&mut self) {
        let workers = self.workers();
        self.ledger.progress.queries.batches += 1;
        if let Some(journal) = &mut self.ledger.journal {
            journal.begin_batch(workers);
        }
    }

    fn keep(&mut self, request: &Request<T>, index: usize) -> Point<T> {
        match &request.recipe {
            Some(recipe) => Point::Made(recipe.clone(), index),
            None if self.stored + self.context.dim() > MOST_STORED_ENTRIES => Point::Dropped,
            None => {
                self.stored += self.context.dim();
                Point::Stored((request.point)(index).into())
            }
        }
    }

    /// Fills the slots that the journal has calls for.
    fn recall(&mut self, order: &Order<T>, slots: &mut [Slot<T>]) -> Result<()> {
        let spare = self.unspent() - slots.len();
        let Some(journal) = (self.ledger.journal.as_mut()).filter(|file| file.has_unclaimed())
        else {
            return Ok(());
        };
        let mut found: Vec<(usize, Recalled<T>)> = Vec::new();
        for (place, slot) in slots.iter_mut().enumerate() {
            let key = *slot.key.insert(key_of((order.make)(place)?.view()));
            found.extend(journal.claim(key).map(|recalled| (place, recalled)));
        }
        journal.note_missing(slots.len() - found.len(), spare);
        if journal.has_diverged() {
            // The driver starts again, so no one sees this error.
            self.ledger.cancelled = true;
            let reason = "the run has left the plan of its journal".into();
            return Err(Error::Aborted { reason });
        }

        // Calls of version 1 cannot be repeated until their points are asked for.
        let old = found
            .iter()
            .filter(|(_, recalled)| recalled.is_of_version_1);
        let witnesses = Vec::from_iter(old.filter_map(|(place, recalled)| {
            Some(Witness {
                index: *place,
                value: recalled.entry.value()?,
                role: order.roles[*place],
            })
        }));
        if !witnesses.is_empty() && std::mem::take(&mut self.rechecks_version_1) {
            recheck(self.function, witnesses, order.make, journal.path())?;
        }
        for (place, recalled) in found {
            if self.ledger.cancelled {
                break;
            }
            if let Some(journal) = &mut self.ledger.journal
                && recalled.is_of_version_1
            {
                journal.upgrade(&order.call(place, &(order.make)(place)?), &recalled.entry)?;
            }
            self.ledger.replay(&recalled.entry);
            (slots[place].entry, slots[place].moved) = (Some(recalled.entry), recalled.moved);
        }
        Ok(())
    }

    /// Fills the other slots from f.
    fn call(&mut self, order: &Order<T>, slots: &mut [Slot<T>]) -> Result<()> {
        let before_the_streak = self.ledger.new_failures - self.ledger.streak;
        loop {
            let empty = (0..slots.len()).filter(|&place| slots[place].entry.is_none());
            let places = Vec::from_iter(empty.take(self.unspent()));
            if places.is_empty() {
                return Ok(());
            } else if self.ledger.suspects_outage {
                let worked = (slots.iter())
                    .rposition(|slot| slot.entry.as_ref().and_then(Entry::value).is_some())
                    .and_then(|place| (order.make)(place).ok());
                self.look_for_outage(worked, before_the_streak)?;
            } else {
                let batch = Batch::new(order, &places, slots, &mut self.ledger);
                self.function.evaluate(&batch);
                batch.finish()?;
            }
        }
    }

    /// Failures in a row may all lie in one bad region. One call where f has `worked` tells them from an
    /// outage.
    fn look_for_outage(&mut self, worked: Option<Array1<T>>, before: usize) -> Result<()> {
        let earlier = || {
            let runs = (0..self.runs.len()).rev();
            runs.filter(|&index| self.runs.sound_value(index).is_some())
                .find_map(|index| {
                    self.context
                        .domain
                        .to_user(self.runs.normalised(index)?)
                        .ok()
                })
        };
        let point = worked.or_else(earlier);
        (self.ledger.suspects_outage, self.ledger.streak) = (false, 0);
        let entries = point.map(|point| repeat(self.function, &point, 1));
        for entry in entries.transpose()?.into_iter().flatten() {
            if let Entry::Failed(reason) = &entry {
                self.ledger.outage = Some(reason.clone());
                self.ledger.retry_later(before)?;
            }
            self.during(Phase::Calibration, |f| f.ledger.count(&entry));
            self.outage_checks += 1;
        }
        Ok(())
    }
}

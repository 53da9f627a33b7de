//! Which recorded calls a run has taken, and whether it is still the run that made them.
//!
//! A *plan* is one deterministic sequence of batches. A run first follows the file's last plan, and is
//! answered point by point. If it asks for other points while calls are left, as it does under another
//! budget, precision or release, it has *diverged*. It then starts a new plan, which is given every
//! run of the earlier ones. Only a model of all the runs gains by that, so other pipelines have no plans,
//! and look each point up in the whole file.

use std::collections::{HashMap, HashSet};

use ndarray::Array1;

use super::contents::Record;
use super::{Access, Entry, Journal, Key, gradient_key_of, key_of};
use crate::error::Result;
use crate::real::Real;
use crate::runs::{Role, Run};

#[derive(Default)]
pub(super) struct Replay {
    has_plans: bool,
    plan: usize,
    /// The records that may still answer each point, latest first.
    unclaimed: HashMap<Key, Vec<usize>>,
    is_claimed: Vec<bool>,
    /// How many values of this plan are unclaimed.
    values_left: usize,
    /// The record after the latest one claimed.
    next: usize,
    /// The id of each point that a session is waiting for.
    pending: HashMap<Key, u64>,
    /// That with which the batch under way was planned.
    min_batch: usize,
    has_diverged: bool,
}

/// A recorded call at a point that was asked for.
pub(in crate::function) struct Recalled<T> {
    pub entry: Entry,
    /// Where it was really run, if that was elsewhere.
    pub moved: Option<Array1<T>>,
    /// Whether the file has yet to get its point.
    pub is_of_version_1: bool,
}

/// A recorded value that f can be asked for again.
pub(in crate::function) struct Witness {
    pub index: usize,
    pub value: f64,
    pub role: Role,
}

impl Replay {
    /// The plan and the `min_batch` that new records belong to.
    pub fn settings(&self) -> (usize, usize) {
        (self.plan, self.min_batch)
    }

    pub fn take_pending(&mut self, key: Key) -> Option<u64> {
        self.pending.remove(&key)
    }

    /// Whether a record's run is given to this plan from the start.
    fn inherits(&self, record: &Record) -> bool {
        self.has_plans && record.plan < self.plan && record.is_run()
    }
}

impl Journal {
    /// Gets ready to answer a run that follows the last plan, if it `has_plans`.
    pub fn follow<T: Real>(&mut self, has_plans: bool) {
        self.index::<T>(has_plans, self.last_plan());
    }

    /// Gets ready for a run that starts from all the runs in the file.
    pub fn start_new_plan<T: Real>(&mut self) -> Result<()> {
        self.load(self.seed())?;
        self.index::<T>(true, self.last_plan().saturating_add(1));
        Ok(())
    }

    fn last_plan(&self) -> usize {
        let plans = self.contents.records.iter().map(|record| record.plan);
        plans.max().unwrap_or(0)
    }

    fn index<T: Real>(&mut self, has_plans: bool, plan: usize) {
        let records = &self.contents.records;
        let mut replay = Replay {
            has_plans,
            plan,
            is_claimed: vec![false; records.len()],
            next: records.len(),
            ..Replay::default()
        };
        for (index, record) in records.iter().enumerate().rev() {
            let key = (!replay.inherits(record)).then(|| self.key_for::<T>(record));
            match (key.flatten(), &record.entry, record.ticket) {
                (Some(key), Some(_), _) => {
                    replay.unclaimed.entry(key).or_default().push(index);
                    replay.values_left += usize::from(is_value(record));
                    if record.place.is_some() {
                        replay.next = index;
                    }
                }
                (Some(key), None, Some(ticket)) => replay.pending.extend([(key, ticket.id)]),
                _ => {}
            }
        }
        self.replay = replay;
    }

    fn key_for<T: Real>(&self, record: &Record) -> Option<Key> {
        let Some(place) = &record.place else {
            return record.digest;
        };
        let point = place.unpack(self.contents.inputs())?;
        let point = Array1::from_iter(point.into_iter().map(T::of));
        Some(match record.is_gradient() {
            true => gradient_key_of(point.view()),
            false => key_of(point.view()),
        })
    }

    /// Whether any point could be answered.
    pub(in crate::function) fn has_unclaimed(&self) -> bool {
        !self.replay.unclaimed.is_empty()
    }

    /// The earliest unclaimed call at this point. Each is given once, so a noisy f replays exactly.
    pub(in crate::function) fn claim<T: Real>(&mut self, key: Key) -> Option<Recalled<T>> {
        let replay = &mut self.replay;
        let indices = replay.unclaimed.get_mut(&key)?;
        let index = indices.pop()?;
        if indices.is_empty() {
            replay.unclaimed.remove(&key);
        }
        let record = &self.contents.records[index];
        replay.is_claimed[index] = true;
        replay.values_left -= usize::from(is_value(record));
        replay.next = replay.next.max(index + 1);
        let moved = (record.moved.as_ref()).and_then(|_| self.contents.run_of(record));
        Some(Recalled {
            entry: record.entry.clone()?,
            moved: moved.map(|(point, _)| point),
            is_of_version_1: record.place.is_none(),
        })
    }

    /// Takes note of a batch of which so many points are `missing`, and after which the budget has so
    /// many calls to `spare`.
    pub(in crate::function) fn note_missing(&mut self, missing: usize, spare: usize) {
        // One may be a line that was deleted, and a call is cheaper than a new plan. A round is not.
        let is_affordable = self.access == Access::Run && spare >= self.replay.values_left;
        if missing > usize::from(is_affordable) {
            self.replay.has_diverged |= self.has_values_left();
            self.replay.next = self.contents.records.len();
        }
    }

    /// Whether the run has asked for other points than those of its plan.
    pub fn has_diverged(&self) -> bool {
        self.replay.has_diverged
    }

    /// Whether its plan has values that it has not asked for.
    pub fn has_values_left(&self) -> bool {
        self.replay.has_plans && self.replay.values_left > 0
    }

    /// That with which the next recorded call was planned. A run keeps to it while there is one, so
    /// that it asks for the same points.
    pub(in crate::function) fn min_batch(&self) -> Option<usize> {
        let next = self.contents.records.get(self.replay.next)?;
        Some(next.min_batch).filter(|_| next.place.is_some())
    }

    pub(in crate::function) fn begin_batch(&mut self, min_batch: usize) {
        self.replay.min_batch = min_batch;
    }

    /// The runs of earlier plans, and whether each may test a model.
    pub(in crate::function) fn inherited<T: Real>(&self) -> Vec<(Run<T>, bool)> {
        let records = self.contents.records.iter();
        (records.filter(|record| self.replay.inherits(record)))
            .filter_map(|record| Some((self.run(record)?, record.is_held_out)))
            .collect()
    }

    /// The runs of this plan that were not asked for.
    pub(in crate::function) fn left_over<T: Real>(&self) -> Vec<Run<T>> {
        let records = self.contents.records.iter().zip(&self.replay.is_claimed);
        let is_left = |record: &Record| self.replay.has_plans && !self.replay.inherits(record);
        (records.filter(|&(record, is_claimed)| !is_claimed && is_left(record)))
            .filter_map(|(record, _)| self.run(record))
            .collect()
    }

    fn run<T: Real>(&self, record: &Record) -> Option<Run<T>> {
        let (point, outcome) = self.contents.run_of(record)?;
        Some(Run::recorded(point, record.role, outcome))
    }

    /// The calls without points that this run has had no use for.
    pub fn unused(&self) -> usize {
        let records = self.contents.records.iter().zip(&self.replay.is_claimed);
        let unused = records.filter(|&(record, &is_claimed)| !is_claimed && record.place.is_none());
        self.contents.orphans + unused.count()
    }

    /// The rounds that a session with this `budget` asked for under earlier plans.
    pub fn earlier_rounds(&self, budget: Option<usize>) -> usize {
        let earlier = (self.contents.records.iter()).filter(|record| self.replay.inherits(record));
        let rounds = (earlier.filter_map(|record| record.ticket))
            .filter(|ticket| ticket.budget == budget)
            .map(|ticket| ticket.round);
        rounds.collect::<HashSet<_>>().len()
    }

    /// The values whose points were chosen here, and so lie in the domain.
    pub(in crate::function) fn witnesses(&self) -> Vec<Witness> {
        let records = self.contents.records.iter().enumerate();
        let witness = |(index, record): (usize, &Record)| {
            Some(Witness {
                index,
                value: (record.value()).filter(|_| record.is_run() && record.moved.is_none())?,
                role: record.role,
            })
        };
        records.filter_map(witness).collect()
    }

    pub(in crate::function) fn point(&self, index: usize) -> Option<Vec<f64>> {
        self.contents.point_of(&self.contents.records[index])
    }
}

fn is_value(record: &Record) -> bool {
    record.place.is_some() && record.value().is_some()
}

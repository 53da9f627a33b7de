//! The only way from a stage to f.

use std::collections::HashMap;
use std::sync::Arc;

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};
use serde::{Deserialize, Serialize};

use super::batch::Ledger;
use super::journal::{Entry, Key, gradient_key_of, key_of};
use super::{Batch, Calibration, Function, Journal, Observer, Phase, Queries};
use crate::context::Context;
use crate::error::{Error, Result, require_count, require_finite};
use crate::real::Real;
use crate::runs::{Point, Recipe, Role, Runs};

/// Enough points to debug a simulator with, without holding thousands of long vectors.
const FAILURES_WITH_POINTS: usize = 100;

/// Points with no shorter description are kept until their entries reach this many.
const MOST_STORED_ENTRIES: usize = 1 << 23;

/// No batch is filled up to more than this part of a budget, or nothing would be left to adapt.
const LEAST_ROUNDS: usize = 8;

/// A run of f that gave no number.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Failure<T> {
    /// Its place among all queries, counted from 1.
    pub query: usize,
    /// What f said.
    pub reason: String,
    /// Where, in the user's units. It is kept for the first 100 failures.
    pub point: Option<Array1<T>>,
}

/// f in normalised coordinates. It alone owns the count of queries, the budget, the noise estimate,
/// the failed runs and the journal, and it never lets a point outside the domain through.
///
/// A value is `None` if its run failed, or if the budget ran out or the run was cancelled first.
pub struct Evaluator<'f, T: Real> {
    function: &'f mut dyn Function<T>,
    context: Context,
    ledger: Ledger,
    min_batch: usize,
    known: HashMap<Key, T>,
    /// An adaptive sampler asks at one point round after round. Gradients are too long to keep all.
    last_gradient: Option<(Key, Array1<T>)>,
    failures: Vec<Failure<T>>,
    calibration: Option<Calibration<T>>,
    runs: Runs<T>,
    /// The values of the runs that were given, by point. They cost nothing.
    given: HashMap<Key, Option<T>>,
    /// The values that came from there.
    reused: usize,
    /// The entries of the points that are kept whole.
    stored: usize,
    /// Where calibration and the first gradient are to be, if f varies there.
    centre: Option<Array1<T>>,
    /// The probes of many batches start from one point, which they share.
    last_base: Option<Arc<Array2<T>>>,
}

impl<'f, T: Real> Evaluator<'f, T> {
    /// An evaluator with no budget, for calling a stage on its own.
    pub fn new(function: &'f mut dyn Function<T>, context: Context) -> Result<Self> {
        context.domain.require_representable::<T>()?;
        Ok(Self {
            function,
            runs: Runs::new(context.domain.clone()),
            context,
            ledger: Ledger::default(),
            min_batch: 1,
            known: HashMap::new(),
            last_gradient: None,
            failures: Vec::new(),
            calibration: None,
            given: HashMap::new(),
            reused: 0,
            stored: 0,
            centre: None,
            last_base: None,
        })
    }

    pub(crate) fn with_limits(mut self, budget: Option<usize>, min_batch: usize) -> Self {
        self.ledger.progress.budget = budget;
        self.min_batch =
            min_batch.min(budget.map_or(usize::MAX, |budget| budget.div_ceil(LEAST_ROUNDS)));
        self
    }

    pub(crate) fn with_records(
        mut self,
        journal: Option<Journal>,
        observer: Option<Arc<Observer>>,
    ) -> Self {
        self.ledger.journal = journal;
        self.ledger.observer = observer;
        self
    }

    /// Starts the record with runs that the user already has.
    pub(crate) fn with_runs(mut self, runs: Runs<T>) -> Result<Self> {
        for index in 0..runs.len() {
            (self.given).insert(key_of(runs.point(index)?.view()), runs.sound_value(index));
        }
        self.known.extend(
            self.given
                .iter()
                .filter_map(|(&key, &value)| Some((key, value?))),
        );
        Ok(Self { runs, ..self })
    }

    /// Every run so far.
    pub fn runs(&self) -> &Runs<T> {
        &self.runs
    }

    pub(crate) fn take_runs(&mut self) -> Runs<T> {
        std::mem::replace(&mut self.runs, Runs::new(self.context.domain.clone()))
    }

    /// The settings of the run.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// f at `count` normalised points in one batch. `point` makes each when it is needed, and must
    /// give the same point for the same index.
    pub fn values(
        &mut self,
        count: usize,
        point: impl Fn(usize) -> Array1<T> + Sync,
    ) -> Result<Vec<Option<T>>> {
        self.values_as(count, |_| Role::Chosen, None, point)
    }

    /// As [`values`](Self::values), for points that the record can make again and so need not hold.
    pub(crate) fn values_from(
        &mut self,
        count: usize,
        role: Role,
        recipe: Recipe<T>,
    ) -> Result<Vec<Option<T>>> {
        self.values_as(count, |_| role, Some(recipe.clone()), &*recipe)
    }

    /// As [`values`](Self::values), with a role for each run. A `recipe` makes the same points as `point`.
    pub(crate) fn values_as(
        &mut self,
        count: usize,
        role: impl Fn(usize) -> Role,
        recipe: Option<Recipe<T>>,
        point: impl Fn(usize) -> Array1<T> + Sync,
    ) -> Result<Vec<Option<T>>> {
        let (mut values, mut new) = (vec![None; count], Vec::new());
        for (index, value) in values.iter_mut().enumerate() {
            let key = (!self.given.is_empty())
                .then(|| self.key(point(index)))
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
        let spent = self.queries().total();
        self.ledger.progress.queries.batches += 1;
        // Probes are not asked for again, and a digest costs as much as making the point.
        let remember = new.iter().any(|&index| role(index) != Role::Probe);
        let keyed = remember || self.ledger.journal.is_some();
        let make = |place: usize| point(new[place]);
        let batch = Batch::new(
            new.len(),
            keyed,
            &make,
            &self.context.domain,
            &mut self.ledger,
        );
        self.function.evaluate(&batch);
        let slots = batch.finish()?;
        for (place, (slot, &index)) in slots.iter().zip(&new).enumerate() {
            let outcome = match &slot.entry {
                Some(Entry::Value(value)) => Ok(T::of(*value)),
                Some(Entry::Failed(reason)) => {
                    let point = (self.failures.len() < FAILURES_WITH_POINTS)
                        .then(|| self.context.domain.to_user(point(index)))
                        .transpose()?;
                    self.failures.push(Failure {
                        query: spent + place + 1,
                        reason: reason.clone(),
                        point,
                    });
                    Err(reason.clone())
                }
                _ => continue,
            };
            values[index] = outcome.as_ref().ok().copied();
            let kept = match &recipe {
                Some(recipe) => Point::Made(recipe.clone(), index),
                None if self.stored + self.context.dim() > MOST_STORED_ENTRIES => Point::Dropped,
                None => {
                    self.stored += self.context.dim();
                    Point::Stored(point(index).into())
                }
            };
            self.runs.push(kept, role(index), outcome);
        }
        for (slot, index) in slots.into_iter().zip(new) {
            values[index].take_if(|value| self.screens_penalties() && self.runs.is_penalty(*value));
            self.known
                .extend(slot.key.zip(values[index]).filter(|_| remember));
        }
        Ok(values)
    }

    fn key(&self, point: Array1<T>) -> Result<Key> {
        Ok(key_of(self.context.domain.to_user(point)?.view()))
    }

    /// f at the rows of `points`. A point that was evaluated before costs nothing.
    pub fn values_at(&mut self, points: ArrayView2<T>) -> Result<Vec<Option<T>>> {
        self.values_reusing(points.nrows(), |row| points.row(row).to_owned())
    }

    /// As [`values`](Self::values), but a point that was evaluated before costs nothing.
    pub(crate) fn values_reusing(
        &mut self,
        count: usize,
        point: impl Fn(usize) -> Array1<T> + Sync,
    ) -> Result<Vec<Option<T>>> {
        let mut values = Vec::with_capacity(count);
        for index in 0..count {
            values.push(self.known_value(point(index).view())?);
        }
        let new: Vec<usize> = (0..values.len())
            .filter(|&row| values[row].is_none())
            .collect();
        let paid = self.values(new.len(), |index| point(new[index]))?;
        for (row, value) in new.into_iter().zip(paid) {
            values[row] = value;
        }
        Ok(values)
    }

    /// f at a point, if it has been paid for.
    pub(crate) fn known_value(&self, point: ArrayView1<T>) -> Result<Option<T>> {
        Ok(self.known.get(&self.key(point.to_owned())?).copied())
    }

    /// The gradient that the function supplies, in normalised coordinates, for one query. Asking
    /// again at the same point straight away costs nothing.
    pub fn gradient(&mut self, point: ArrayView1<T>) -> Result<Option<Array1<T>>> {
        let domain = &self.context.domain;
        let point = domain.to_user(point.to_owned())?;
        let key = gradient_key_of(point.view());
        match &self.last_gradient {
            Some((last, gradient)) if *last == key => return Ok(Some(gradient.clone())),
            _ if self.remaining() == 0 => return Ok(None),
            _ => {}
        }
        self.ledger.progress.queries.batches += 1;
        let gradient = match self.ledger.replay(key) {
            Some(Entry::Gradient(gradient)) => gradient.into_iter().map(T::of).collect(),
            _ => {
                let remedy =
                    "this oracle needs one; use `WithGradient`, or a finite-difference oracle";
                let missing = || Error::invalid("the gradient of f", "missing", remedy);
                let gradient = self.function.gradient(point.view()).ok_or_else(missing)?;
                require_finite("the gradient of f", gradient.view().insert_axis(Axis(0)))?;
                require_count(
                    "entries in the gradient of f",
                    domain.inputs(),
                    gradient.len(),
                )?;
                let entry = Entry::Gradient(gradient.iter().map(|value| value.f64()).collect());
                self.ledger.record(key, &entry)?;
                gradient
            }
        };
        let gradient = domain.normalise_gradient(point.view(), gradient.view());
        self.last_gradient = Some((key, gradient.clone()));
        Ok(Some(gradient))
    }

    /// Runs `work` with its queries counted under `phase`.
    pub(crate) fn during<R>(&mut self, phase: Phase, work: impl FnOnce(&mut Self) -> R) -> R {
        let outer = std::mem::replace(&mut self.ledger.progress.phase, phase);
        let result = work(self);
        self.ledger.progress.phase = outer;
        result
    }

    /// Runs `work`, and ends it at its first failed run with [`Error::FunctionFailed`].
    pub fn strictly<R>(&mut self, work: impl FnOnce(&mut Self) -> Result<R>) -> Result<R> {
        let before = self.failures.len();
        let outer = self.ledger.failures_allowed.replace(before);
        let result = work(self);
        self.ledger.failures_allowed = outer;
        match self.failures.get(before) {
            Some(Failure { query, reason, .. }) => Err(Error::FunctionFailed {
                query: *query,
                reason: reason.clone(),
            }),
            None => result,
        }
    }

    /// The queries so far.
    pub fn queries(&self) -> Queries {
        self.ledger.progress.queries
    }

    /// The queries, and the values that were asked for and found among the runs given.
    pub(crate) fn answered(&self) -> usize {
        self.queries().total() + self.reused
    }

    /// How many queries the journal answered.
    pub(crate) fn replayed(&self) -> usize {
        self.ledger.replayed
    }

    /// The most queries that the run may spend.
    pub fn budget(&self) -> Option<usize> {
        self.ledger.progress.budget
    }

    /// The queries left: `usize::MAX` with no budget, and 0 once the run is cancelled.
    pub fn remaining(&self) -> usize {
        match self.budget() {
            _ if self.ledger.is_stopped() => 0,
            Some(budget) => budget.saturating_sub(self.queries().total()),
            None => usize::MAX,
        }
    }

    /// The batch size below which the user's workers stand idle.
    pub fn min_batch(&self) -> usize {
        self.min_batch
    }

    /// The failed runs so far.
    pub fn failures(&self) -> &[Failure<T>] {
        &self.failures
    }

    /// The noise and scales of f, measured at the first call for about ten queries.
    pub fn calibrate(&mut self) -> Result<&Calibration<T>> {
        let calibration = match self.calibration.take() {
            Some(calibration) => calibration,
            None => self.during(Phase::Calibration, Calibration::measure)?,
        };
        Ok(self.calibration.insert(calibration))
    }

    /// Measures the noise again at `point`, if a call there shows far more than is known.
    pub(crate) fn confirm_noise_at(&mut self, point: &Array1<T>) -> Result<()> {
        if let Some(mut calibration) = self.calibration.clone() {
            self.during(Phase::Calibration, |f| calibration.confirm_at(f, point))?;
            self.calibration = Some(calibration);
        }
        Ok(())
    }

    pub(crate) fn set_centre(&mut self, centre: Option<Array1<T>>) {
        self.centre = centre;
    }

    /// Whether a penalty value counts as a failed run, as it does for `learn`.
    pub(crate) fn screens_penalties(&self) -> bool {
        self.centre.is_some()
    }

    pub(super) fn centre(&self) -> Option<&Array1<T>> {
        self.centre.as_ref()
    }

    /// The share of a slope's square that its error may take, if the budget is too small for the
    /// tolerance to be the limit. The error that a budget can reach is about its reciprocal.
    pub(crate) fn affordable_error(&self) -> Option<f64> {
        const AMPLE_PER_INPUT: usize = 8;
        const REACHABLE: f64 = 0.3;
        let is_tight = |&budget: &usize| {
            self.centre.is_some() && budget < AMPLE_PER_INPUT * self.context.dim()
        };
        self.budget()
            .filter(is_tight)
            .map(|budget| REACHABLE / budget as f64)
    }

    /// A copy of `points` for a recipe to hold.
    pub(crate) fn share(&mut self, points: ArrayView2<T>) -> Arc<Array2<T>> {
        self.last_base.take_if(|last| **last != points);
        Arc::clone(
            self.last_base
                .get_or_insert_with(|| Array2::from_shape_fn(points.dim(), |at| points[at]).into()),
        )
    }

    /// The calibration, if a stage has paid for it.
    pub fn calibration(&self) -> Option<&Calibration<T>> {
        self.calibration.as_ref()
    }

    /// The standard deviation of f's error at a value of this size: as calibrated, and otherwise
    /// its rounding.
    pub fn noise_at(&self, value: f64) -> f64 {
        match &self.calibration {
            Some(calibration) => calibration.noise_at(value),
            None => T::epsilon().f64() * value.abs(),
        }
    }

    pub(crate) fn set_tolerance(&mut self, tolerance: f64) {
        self.context.tolerance = tolerance;
    }

    pub(crate) fn announce_rank(&mut self, rank: usize) {
        self.ledger.progress.rank = rank;
    }
}

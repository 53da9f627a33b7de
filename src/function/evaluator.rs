//! The only way from a stage to f.

use std::collections::HashMap;
use std::sync::Arc;

use ndarray::{Array1, ArrayView1, ArrayView2, Axis};
use serde::{Deserialize, Serialize};

use super::batch::Ledger;
use super::journal::{Entry, Key, gradient_key_of, key_of};
use super::{Batch, Calibration, Function, Journal, Observer, Phase, Queries};
use crate::context::Context;
use crate::error::{Error, Result, require_count, require_finite};
use crate::real::Real;

/// Enough points to debug a simulator with, without holding thousands of long vectors.
const FAILURES_WITH_POINTS: usize = 100;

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
}

impl<'f, T: Real> Evaluator<'f, T> {
    /// An evaluator with no budget, for calling a stage on its own.
    pub fn new(function: &'f mut dyn Function<T>, context: Context) -> Result<Self> {
        context.domain.require_representable::<T>()?;
        Ok(Self {
            function,
            context,
            ledger: Ledger::default(),
            min_batch: 1,
            known: HashMap::new(),
            last_gradient: None,
            failures: Vec::new(),
            calibration: None,
        })
    }

    pub(crate) fn with_limits(mut self, budget: Option<usize>, min_batch: usize) -> Self {
        self.ledger.progress.budget = budget;
        self.min_batch = min_batch;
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
        self.evaluate(count, point, true)
    }

    /// As [`values`](Self::values), for points that will not be asked for again. Without a journal
    /// they need no digest, which costs as much as making the point.
    pub(crate) fn values_once(
        &mut self,
        count: usize,
        point: impl Fn(usize) -> Array1<T> + Sync,
    ) -> Result<Vec<Option<T>>> {
        self.evaluate(count, point, false)
    }

    fn evaluate(
        &mut self,
        count: usize,
        point: impl Fn(usize) -> Array1<T> + Sync,
        remember: bool,
    ) -> Result<Vec<Option<T>>> {
        let mut values = vec![None; count];
        let affordable = count.min(self.remaining());
        if affordable == 0 {
            return Ok(values);
        }
        let spent = self.queries().total();
        self.ledger.progress.queries.batches += 1;
        let keyed = remember || self.ledger.journal.is_some();
        let batch = Batch::new(
            affordable,
            keyed,
            &point,
            &self.context.domain,
            &mut self.ledger,
        );
        self.function.evaluate(&batch);
        for (index, slot) in batch.finish()?.into_iter().enumerate() {
            match (slot.key, slot.entry) {
                (Some(key), Some(Entry::Value(value))) => {
                    values[index] = Some(T::of(value));
                    if remember {
                        self.known.insert(key, T::of(value));
                    }
                }
                (_, Some(Entry::Failed(reason))) => {
                    let point = (self.failures.len() < FAILURES_WITH_POINTS)
                        .then(|| self.context.domain.to_user(point(index)))
                        .transpose()?;
                    self.failures.push(Failure {
                        query: spent + index + 1,
                        reason,
                        point,
                    });
                }
                _ => {}
            }
        }
        Ok(values)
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
        let point = self.context.domain.to_user(point.to_owned())?;
        Ok(self.known.get(&key_of(point.view())).copied())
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

    /// How many of them the journal answered.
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

//! The only way from a stage to f.

mod paying;
mod resuming;
mod rounds;

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};
use paying::Request;
use serde::{Deserialize, Serialize};

use super::journal::{Call, Entry, Key, gradient_key_of, key_of};
use super::ledger::Ledger;
use super::{Calibration, Function, Observer, Phase, Queries};
use crate::context::Context;
use crate::error::{Error, Result, require_count, require_finite};
use crate::real::Real;
use crate::runs::{Recipe, Role, Run, Runs};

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
    workers: usize,
    /// The most batches.
    rounds: Option<usize>,
    known: HashMap<Key, T>,
    /// An adaptive sampler asks at one point round after round. Gradients are too long to keep all.
    last_gradient: Option<(Key, Array1<T>)>,
    failures: Vec<Failure<T>>,
    calibration: Option<Calibration<T>>,
    runs: Runs<T>,
    /// Random runs that are paid for and not yet among the `runs`, and how many the journal gave.
    held: VecDeque<Run<T>>,
    inherited_tests: usize,
    /// Whether f has yet to be compared with the journal's calls of version 1.
    rechecks_version_1: bool,
    /// The values of the runs that were given, by point. They cost nothing.
    given: HashMap<Key, Option<T>>,
    /// The calls that looked for an outage.
    outage_checks: usize,
    /// The values that came from the runs given.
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
            workers: 1,
            rounds: None,
            held: VecDeque::new(),
            inherited_tests: 0,
            rechecks_version_1: false,
            known: HashMap::new(),
            last_gradient: None,
            failures: Vec::new(),
            calibration: None,
            given: HashMap::new(),
            outage_checks: 0,
            reused: 0,
            stored: 0,
            centre: None,
            last_base: None,
        })
    }

    pub(crate) fn with_limits(mut self, budget: Option<usize>, workers: usize) -> Self {
        (self.ledger.progress.budget, self.workers) = (budget, workers);
        self
    }

    pub(crate) fn with_observer(mut self, observer: Option<Arc<Observer>>) -> Self {
        self.ledger.observer = observer;
        self
    }

    /// Every run so far.
    pub fn runs(&self) -> &Runs<T> {
        &self.runs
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
        self.pay(Request {
            roles: (0..count).map(role).collect(),
            point: &point,
            recipe,
            holds_tests: false,
        })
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

    /// Whether a run at this point was given, be it a failed one.
    pub(crate) fn is_given(&self, point: ArrayView1<T>) -> Result<bool> {
        Ok(self.given.contains_key(&self.key(point.to_owned())?))
    }

    /// f at a point, if it has been paid for.
    pub(crate) fn known_value(&self, point: ArrayView1<T>) -> Result<Option<T>> {
        Ok(self.known.get(&self.key(point.to_owned())?).copied())
    }

    /// The gradient that the function supplies, in normalised coordinates, for one query. Asking
    /// again at the same point straight away costs nothing.
    pub fn gradient(&mut self, point: ArrayView1<T>) -> Result<Option<Array1<T>>> {
        let domain = self.context.domain.clone();
        let point = domain.to_user(point.to_owned())?;
        let key = gradient_key_of(point.view());
        match &self.last_gradient {
            Some((last, gradient)) if *last == key => return Ok(Some(gradient.clone())),
            _ if self.remaining() == 0 => return Ok(None),
            _ => {}
        }
        self.begin_batch();
        let call = Call {
            point: point.view(),
            key,
            role: Role::Chosen,
            is_held_out: false,
        };
        let recalled = (self.ledger.journal.as_mut()).and_then(|journal| journal.claim::<T>(key));
        let gradient = match recalled.map(|recalled| recalled.entry) {
            Some(ref entry @ Entry::Gradient(ref gradient)) => {
                self.ledger.replay(entry);
                gradient.iter().copied().map(T::of).collect()
            }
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
                self.ledger.record(Some(&call), &entry)?;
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
        let (before, new_before) = (self.failures.len(), self.ledger.new_failures);
        let outer = (self.ledger.failures_allowed).replace(self.ledger.progress.failures);
        let result = work(self);
        self.ledger.failures_allowed = outer;
        // Or the same failure would end every later run on this journal.
        self.ledger.retry_later(new_before)?;
        match self.failures.get(before) {
            Some(Failure { query, reason, .. }) => Err(Error::FunctionFailed {
                query: *query,
                reason: reason.clone().into(),
            }),
            None => result,
        }
    }

    /// The queries that stages have made so far. A call that looks for an outage is not among them, so
    /// that a stage does the same when a journal answers it.
    pub fn queries(&self) -> Queries {
        let mut queries = self.all_queries();
        queries.calibration -= self.outage_checks;
        queries
    }

    pub(crate) fn all_queries(&self) -> Queries {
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

    /// The queries left: `usize::MAX` with no budget, and 0 once the run is cancelled or has had its rounds.
    pub fn remaining(&self) -> usize {
        match self.rounds_left() {
            Some(0) => 0,
            _ => self.unspent(),
        }
    }

    fn unspent(&self) -> usize {
        match self.budget() {
            _ if self.is_stopped() => 0,
            Some(budget) => budget.saturating_sub(self.all_queries().total()),
            None => usize::MAX,
        }
    }

    /// Whether the run was cancelled, or f is down.
    pub(crate) fn is_stopped(&self) -> bool {
        self.ledger.is_stopped()
    }

    /// Why f failed where it had worked before, if that ended the run.
    pub(crate) fn outage(&self) -> Option<&str> {
        self.ledger.outage.as_deref()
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

    pub(crate) fn set_calibration(&mut self, calibration: Calibration<T>) {
        self.calibration = Some(calibration);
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

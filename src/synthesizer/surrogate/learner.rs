//! The model as runs come in.

use ndarray::{Array1, Array2, Axis};

use super::Learned;
use super::accuracy::{Round, Test, variance};
use super::buying::{Bought, LEAST_BATCH};
use super::filling::Filling;
use super::table::{Start, Table};
use crate::check::{Evidence, Finding};
use crate::context::Context;
use crate::data::{Directions, Subspace};
use crate::error::Result;
use crate::estimator::SubspaceEstimator;
use crate::fitting::{Blocks, Conditioned, Observations, Quadrature, Regression, Slopes};
use crate::function::Evaluator;
use crate::model::GaussianProcess;
use crate::real::Real;
use crate::runs::Role;
use crate::statistics::{median, position_of_largest};
use crate::synthesizer::Goal;

/// The steps of the hyperparameters in a round.
const STEPS: usize = 20;

/// The points at which each fit takes its own gradients: on inputs, and on a span, where they cost less.
const SAMPLE: [usize; 2] = [256, 768];

/// A span is turned if the model's noise takes this share of the tolerance. That share of it is left.
const WORTH_TURNING: f64 = 0.02;
const KEPT_NOISE: f64 = 0.05;

/// Errors are heavy-tailed and a check counts its worst five times, so one is begun only when the
/// model expects to miss under this share of the tolerance.
const READY: f64 = 0.15;

/// A smooth profile needs fewer values than this for each direction. One that is not done by then gets
/// kernels for kinks.
const SMOOTH_VALUES_PER_DIRECTION: usize = 25;

/// Why no more runs are bought.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum End {
    /// The check has run its course.
    Checked,
    Short(Finding),
}

pub(crate) struct Learner<T: Real> {
    /// The span of the gradients measured, and whether f seems not to vary across it.
    pub(super) span: Subspace<T>,
    pub(super) is_closed: bool,
    is_exact: bool,
    pub(super) slopes: Option<Slopes>,
    pub(super) regression: Regression,
    pub(super) table: Table,
    pub(super) fit: Option<Conditioned>,
    /// The errors at the latest tests, as far back as they pass.
    pub(super) window: Evidence,
    pub(super) tests: Vec<Test>,
    pub(super) rounds: Vec<Round>,
    /// Where gradients were measured, and their lengths.
    pub(super) sites: Vec<(Array1<T>, f64)>,
    pub(super) sample: Quadrature,
    /// The calls of f that it leaves to later stages.
    pub(super) reserve: usize,
    pub(super) bought: Bought,
    pub(super) filling: Filling,
    /// Whether chosen points have mostly failed. Where f fails there are no runs, so a choice would go
    /// there again and again.
    pub(super) choices_fail: bool,
}

impl<T: Real> Learner<T> {
    pub fn new(start: Start<T>, f: &Evaluator<T>) -> Result<Self> {
        let cx = f.context();
        let frame = start.frame(cx);
        let sample = Quadrature::new(
            &cx.domain,
            &frame,
            SAMPLE[usize::from(frame.span.is_some())],
            &mut cx.rng("model sample", 0),
        );
        Ok(Self {
            table: Table::new(&frame, 0),
            slopes: start
                .slopes
                .clone()
                .filter(|slopes| frame.span.is_none() && slopes.origin.len() == frame.dim()),
            regression: Regression::new(frame.clone(), start.gradients(&frame).view())?,
            is_closed: start.is_closed && start.span.rank() > 0,
            span: start.span,
            sites: start.sites,
            is_exact: start.is_exact,
            fit: None,
            window: Evidence::default(),
            tests: Vec::new(),
            rounds: Vec::new(),
            sample,
            reserve: 0,
            bought: Bought::default(),
            filling: Filling::new(f.runs(), &frame, cx)?,
            choices_fail: false,
        })
    }

    pub fn leaving(self, reserve: usize) -> Self {
        Self { reserve, ..self }
    }

    pub fn complete(
        mut self,
        estimator: &dyn SubspaceEstimator<T>,
        f: &mut Evaluator<T>,
    ) -> Result<Learned<T>> {
        loop {
            self.refit(f)?;
            if let Some(end) = self.buy(f)? {
                return self.conclude(end, Goal::Process, estimator, f);
            }
        }
    }

    pub(super) fn is_on_span(&self) -> bool {
        self.regression.frame().span.is_some()
    }

    /// Fits the model to every run so far.
    pub fn refit(&mut self, f: &Evaluator<T>) -> Result<()> {
        let before = self.table.len();
        self.table.update(f.runs(), self.regression.frame());
        if self.table.len() == 0 || self.table.len() == before && self.fit.is_some() {
            return Ok(());
        }
        let is_smooth_enough = self.table.len()
            < SMOOTH_VALUES_PER_DIRECTION * self.span.rank().max(2)
            || self.is_ready(f.context());
        if self.is_on_span() && !self.regression.is_rough() && !is_smooth_enough {
            self.regression.roughen();
        }
        self.pass(STEPS, f)?;
        let mut round = self.round(f);
        if let Some(before) = round
            && self.turn(before, f)?
        {
            round = self.round(f);
        }
        self.rounds.extend(round);
        Ok(())
    }

    /// Corrects the span if its error is what limits the model, and returns whether it did.
    fn turn(&mut self, round: Round, f: &Evaluator<T>) -> Result<bool> {
        let (noise, points) = (self.noise(f), self.table.points.view());
        let least = WORTH_TURNING * f.context().tolerance * round.variance;
        let Some(fit) = (self.fit.as_ref())
            .filter(|fit| !self.is_exact && fit.process.stored.kernel.noise > least)
        else {
            return Ok(false);
        };
        if !self
            .regression
            .turn(&fit.process, points, noise, KEPT_NOISE)?
        {
            return Ok(false);
        }
        let (frame, basis) = (self.regression.frame(), self.span.basis());
        let rows = frame.lift(Array2::eye(frame.dim()).view()).mapv(T::of);
        let basis = Directions::new(basis.dim(), basis.inputs().to_vec(), rows)?;
        self.span = Subspace::new(basis, self.span.eigenvalues().to_owned())?;
        self.pass(STEPS, f)?;
        Ok(true)
    }

    /// The standard deviation of f, as the last round saw it.
    pub(super) fn spread(&self) -> Option<f64> {
        let (fit, round) = self.fit.as_ref().zip(self.rounds.last())?;
        Some(round.variance.sqrt() * fit.process.stored.link.scale)
    }

    fn pass(&mut self, steps: usize, f: &Evaluator<T>) -> Result<()> {
        let x = self.regression.frame().project(self.table.points.view());
        let data = Observations {
            x: x.view(),
            y: self.table.values.view(),
            slopes: self.slopes.as_ref(),
            // A noise that was measured at one place may be less elsewhere.
            noise: self.noise(f) / 3.0,
            sample: &self.sample,
            blocks: &Blocks::labelled(0..self.table.len()),
            doubt: None,
        };
        // The old factor is as large as the new one.
        self.fit = None;
        self.fit = Some(self.regression.fit(&data, steps)?);
        Ok(())
    }

    pub(super) fn noise(&self, f: &Evaluator<T>) -> f64 {
        f.noise_at(median(&self.table.values.to_vec()))
    }

    /// See [`variance`]. Tests on a ball follow a law of their own, and so do the runs.
    pub(super) fn variance(
        &self,
        process: &GaussianProcess,
        sample: &Quadrature,
        error: f64,
        cx: &Context,
    ) -> f64 {
        let sample = Some(sample).filter(|_| !cx.domain.is_ball());
        variance(process, sample, self.table.values.view(), error)
    }

    fn round(&self, f: &Evaluator<T>) -> Option<Round> {
        let fit = self.fit.as_ref()?;
        let (error, scale) = (self.left_out_error(fit, f), fit.process.stored.link.scale);
        let variance = self.variance(&fit.process, &self.sample, error, f.context());
        let noise = (self.noise(f) / scale).powi(2) / variance;
        let error = error / variance;
        Some(Round {
            values: self.table.len(),
            variance,
            error,
            unseen: 0.0,
            reducible: (error - noise).max(0.0),
            noise,
        })
    }

    /// The mean squared error at the runs that were drawn at random, each left out in turn. Chosen
    /// ones lie where errors are largest, so they count only while the others are too few.
    pub(super) fn left_out_error(&self, fit: &Conditioned, f: &Evaluator<T>) -> f64 {
        let is_random = |&row: &usize| {
            matches!(
                f.runs().as_slice()[self.table.runs[row]].role,
                Role::Test | Role::Given
            )
        };
        let rows = Vec::from_iter((0..self.table.len()).filter(is_random));
        let errors = if rows.len() < LEAST_BATCH {
            fit.errors.clone()
        } else {
            fit.errors.select(Axis(0), &rows)
        };
        errors.pow2().mean().unwrap_or(0.0)
    }

    pub(super) fn is_ready(&self, cx: &Context) -> bool {
        self.rounds.last().is_some_and(|round| {
            round.values >= LEAST_BATCH
                && round.reducible < (READY * cx.tolerance).max(0.2 * round.noise)
        })
    }

    /// The point at which the model is most wrong and f there, if that error matters, and the spread of f.
    pub fn worst_run(&self, f: &Evaluator<T>) -> Option<((Array1<T>, f64), f64)> {
        let (fit, round) = self.fit.as_ref().zip(self.rounds.last())?;
        let row = position_of_largest((&fit.errors * &fit.surprises).abs())?;
        let matters = fit.errors[row].powi(2) > READY * f.context().tolerance * round.variance;
        let point = f.runs().normalised(self.table.runs[row])?;
        (matters
            && self.allowance(f).0 > LEAST_BATCH
            && round.values >= LEAST_BATCH
            && f.context().domain.contains(point.view(), 0.0))
        .then_some(((point, self.table.values[row]), self.spread()?))
    }
}

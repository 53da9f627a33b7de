//! The finished model: its directions, its error and what was found on the way.

use ndarray::{Array1, Array2, Axis};

use super::accuracy::{mean_square, on_cliffs};
use super::directions::directions;
use super::finish::{Shrinkage, finish, inflate};
use super::learner::{End, Learner};
use crate::check::{Check, Finding};
use crate::context::Context;
use crate::error::Result;
use crate::estimator::SubspaceEstimator;
use crate::fitting::{Conditioned, Quadrature};
use crate::function::Evaluator;
use crate::linalg;
use crate::model::{GaussianProcess, Model, Profile};
use crate::real::Real;
use crate::runs::Role;
use crate::synthesizer::Goal;

/// Fewer errors than this say nothing of their mean square.
const LEAST_ERRORS: usize = 8;

/// The tests that speak for a model are those of models that knew this share of its values.
const RECENT: f64 = 0.4;

/// Doubling the calls leaves about this share of an error, and seldom less than that. A run's own
/// trend counts once it spans so many values.
const USUAL_FALL: f64 = 0.55;
const FASTEST_FALL: f64 = 0.35;
const TREND_FROM: usize = 40;

/// Measured slopes whose mean square is this many times the model's show what it smooths over.
const RIPPLES: f64 = 1.5;

pub(crate) struct Learned<T: Real> {
    pub model: Model<T>,
    pub findings: Vec<Finding>,
    /// Without its verdict, which waits for the findings of the other stages.
    pub check: Check,
}

impl<T: Real> Learner<T> {
    pub fn conclude(
        mut self,
        end: End,
        goal: Goal,
        estimator: &dyn SubspaceEstimator<T>,
        f: &Evaluator<T>,
    ) -> Result<Learned<T>> {
        let cx = f.context();
        let mut findings = Vec::new();
        let mut check = Check::new(cx.tolerance);
        let Some(fit) = self.fit.take() else {
            let span = self
                .span
                .with_remark("There is no model, because no value of f could be had for it.");
            findings.push(if f.remaining() == 0 {
                Finding::Unchecked
            } else {
                Finding::TooManyFailures
            });
            return Ok(Learned {
                model: Model::new(cx.domain.clone(), span, Profile::Restriction)?,
                findings,
                check,
            });
        };
        let sample = Quadrature::fine(&cx.domain, &fit.process, &mut cx.rng("eigenvalues", 0));
        let share = |error: f64, estimate: f64| {
            (error / self.variance(&fit.process, &sample, estimate, cx)).min(f64::MAX)
        };
        // On a span, candidates have looked between the runs.
        let cliffs = if self.is_on_span() {
            0.0
        } else {
            on_cliffs(&fit, self.table.points.view(), &sample)
        };
        // Without tests, the leave-one-out error must do.
        let untested = self.rounds.last().map_or(1.0, |round| round.error);
        let missed = (self.error(&fit, None, cliffs, f))
            .map_or(untested, |([error, ..], _)| share(error, error));
        let shrinkage = Shrinkage::new(missed, self.table.values.view());
        let error = self.error(&fit, Some(shrinkage), cliffs, f);
        if let Some(([estimate, lower, upper], points)) = error {
            let factor = share(1.0, estimate);
            let [estimate, lower, upper] =
                [estimate, lower, upper].map(|error| (error * factor).min(f64::MAX));
            (check.model_error, check.interval, check.points) =
                (Some(estimate), Some((lower, upper)), points);
        }
        // The directions of a confirmed model must hold to the tolerance too.
        let may_cut_tail = end != End::Checked || goal != Goal::Process;
        let span = self.is_closed.then(|| self.span.basis());
        let (subspace, cut) = directions(
            &fit.process,
            &sample,
            span,
            missed,
            may_cut_tail,
            estimator,
            cx,
        )?;

        match end {
            _ if f.runs().len() >= LEAST_ERRORS && !f.runs().vary() && self.table.len() > 1 => {
                findings.push(Finding::NoVariation)
            }
            End::Checked => {
                // Off a span no candidates vouch for what lies between the tests.
                let is_open =
                    |(_, upper): (f64, f64)| upper > 2.0 * cx.tolerance && !self.is_on_span();
                findings.extend(
                    check
                        .interval
                        .is_some_and(is_open)
                        .then_some(Finding::Unchecked),
                );
                findings.extend(self.window.score(f).findings(subspace.rank(), f));
                findings.extend(
                    (check.model_error > Some(cx.tolerance)).then_some(Finding::Inaccurate),
                );
            }
            End::Short(cause) => {
                let is_sure = check
                    .interval
                    .is_some_and(|(lower, _)| lower > cx.tolerance);
                let has_tried = cause == Finding::DiminishingReturns && missed > cx.tolerance;
                findings.push(if cx.check_points > 0 && (is_sure || has_tried) {
                    Finding::Inaccurate
                } else {
                    Finding::Unchecked
                });
                findings.push(cause);
                let noise = self.rounds.last().map_or(0.0, |round| round.noise);
                if noise > cx.tolerance / 2.0 && check.model_error < Some(4.0 * noise) {
                    findings.push(Finding::Noise);
                }
                check.forecast = check
                    .model_error
                    .and_then(|share| self.forecast(share, &fit.process, cx));
            }
        }
        if cx.is_no_reduction(subspace.rank()) {
            findings.push(Finding::NoReduction);
        }
        let steepness = self.steepness(&fit.process);
        if steepness > RIPPLES && findings.contains(&Finding::Accurate) {
            findings.push(Finding::Ripples(steepness.min(f64::MAX)));
        }
        if goal != Goal::Process {
            // Directions alone miss what the model does, and what it has outside them.
            check = Check {
                leak: check.model_error.map(|error| error.max(cut).min(1.0)),
                model_error: None,
                interval: None,
                forecast: None,
                ..check
            };
            if findings.contains(&Finding::NoReduction)
                || cut > cx.tolerance && findings.contains(&Finding::Accurate)
            {
                findings.retain(|&finding| finding != Finding::Accurate);
                findings.push(Finding::Inaccurate);
            }
            return Ok(Learned {
                model: Model::new(cx.domain.clone(), subspace, Profile::Restriction)?,
                findings,
                check,
            });
        }

        let seen = ndarray::concatenate![
            Axis(0),
            self.regression.frame().project(self.table.points.view()),
            sample.points
        ];
        let mut process = fit.process;
        if let Some(([error, ..], _)) = error {
            inflate(&mut process, error, &self.sample)?;
        }
        finish(&mut process, shrinkage, subspace.basis(), seen.view(), cx);
        let model = Model::new(cx.domain.clone(), subspace, Profile::Process(process))?;
        Ok(Learned {
            model,
            findings,
            check,
        })
    }

    /// The mean squared error with its interval, in the square of the link's scale, and its tests.
    fn error(
        &self,
        fit: &Conditioned,
        shrinkage: Option<Shrinkage>,
        cliffs: f64,
        f: &Evaluator<T>,
    ) -> Option<([f64; 3], usize)> {
        let scale = fit.process.stored.link.scale;
        let shrunk = |error, value| shrinkage.map_or(error, |by| by.error(error, value, scale));
        let latest = self.tests.last()?.known;
        let recent = (self.tests.iter().rev().enumerate()).take_while(|(place, test)| {
            *place < LEAST_ERRORS
                || test.known == latest
                || test.known as f64 > RECENT * self.table.len() as f64
        });
        let tested: Array1<f64> = recent
            .map(|(_, test)| shrunk(test.error / scale, test.value))
            .collect();
        let rows = (0..self.table.len())
            .filter(|&row| f.runs().as_slice()[self.table.runs[row]].role == Role::Test);
        let left_out: Array1<f64> = rows
            .map(|row| shrunk(fit.errors[row], self.table.values[row]))
            .collect();
        let round = self.rounds.last()?;
        let unseen = (round.unseen + cliffs) * round.variance;
        (left_out.len() >= LEAST_ERRORS).then(|| {
            (
                mean_square(&tested, &left_out, unseen),
                self.window.values.len().max(tested.len()),
            )
        })
    }

    /// The share that would be missed after twice the calls. Doubt in the linear part falls fast, the
    /// rest as it has lately, and noise not at all.
    fn forecast(&self, share: f64, process: &GaussianProcess, cx: &Context) -> Option<f64> {
        let last = self.rounds.last()?;
        let noise = last.noise.min(share);
        let linear = (process.stored.linear_variances.sum() * cx.domain.variance() / last.variance)
            .min(share - noise);
        let earlier = self
            .rounds
            .iter()
            .rfind(|earlier| 2 * earlier.values <= last.values && earlier.values >= TREND_FROM);
        let trend =
            (earlier.map(|earlier| last.error / earlier.error)).filter(|trend| !trend.is_nan());
        let trend = trend.unwrap_or(USUAL_FALL).clamp(FASTEST_FALL, 1.0);
        Some(noise + FASTEST_FALL * linear + trend * (share - noise - linear))
    }

    /// The mean squared slope at the points of the measured gradients, over the model's.
    fn steepness(&self, process: &GaussianProcess) -> f64 {
        let frame = self.regression.frame();
        let points =
            Array2::from_shape_fn((self.sites.len(), frame.inputs.len()), |(site, place)| {
                self.sites[site].0[frame.inputs[place]].f64()
            });
        let measured = self.sites.iter().map(|site| site.1).fold(0.0, f64::hypot);
        (measured / linalg::norm(process.slopes(frame.project(points.view()).view()).view()))
            .powi(2)
    }
}

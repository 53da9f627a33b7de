//! An exact ridge from values alone.
//!
//! No slopes give its span. So the leading axes of a process on the inputs start one, which is turned
//! to suit the values, and which takes in or drops inputs as they prove to matter.

use ndarray::{Array1, Axis, s};

use super::screening::{self, beyond_chance};
use super::search::{MOST_FOR_SEARCH, STEPS, Search, Trial};
use super::shaping::LEAST_AXIS;
use super::starts::spanned;
use super::{Regression, turning};
use crate::error::Result;
use crate::fitting::{Spectrum, TotalDegree};
use crate::linalg;

/// A span of more directions than this is no easier to learn than the inputs are.
const MOST_RANK: usize = 4;

/// One more turn or direction must shrink the error to this share.
const GAIN: f64 = 0.8;
const MOST_TURNS: usize = 14;

/// The shares of the noise that a turn may leave: if the span's error is nearly all of it, and if not.
const KEPT_NOISES: [f64; 2] = [0.02, 0.7];

/// A span whose error is this many times that on the inputs gets no further work.
const HOPELESS: f64 = 2.0;

/// The steps of the hyperparameters after each turn.
const STEPS_IN_A_TURN: usize = 10;

/// The times that the inputs of a span may change.
const CHANGES_OF_INPUTS: usize = 3;

/// Left-out errors are mostly those of the tails, and weights are known to about this share of them.
const SHARE_OF_TAILS: f64 = 0.1;

/// If this share of the error is noise, kernels for kinks cannot help.
const MOSTLY_NOISE: f64 = 0.7;

impl Search<'_> {
    /// The most inputs on which the rows can place so many directions.
    fn capacity(&self, rank: usize) -> usize {
        let fits =
            |count: &usize| TotalDegree::points_for(rank * (count + 4 - rank)) <= self.rows.len();
        (rank..=self.inputs.len())
            .take_while(fits)
            .last()
            .unwrap_or(0)
    }

    /// Adds the axes of `start` one at a time, from as many as it plainly needs.
    pub(super) fn on_a_span(&self, start: &Trial) -> Result<Option<Trial>> {
        let process = &start.fit.process;
        let frame = &process.stored.frame;
        let gradients = match self.measured_gradients(frame)? {
            measured if measured.nrows() > 1 => measured,
            _ => process.standardised_slopes(self.sample_in(frame).view()),
        };
        let Spectrum { slopes, axes } = Spectrum::of_moments(gradients.view())?;
        let (energies, activity) = (slopes.pow2(), linalg::column_energies(gradients.view()));
        let negligible = (HOPELESS * start.error).max(LEAST_AXIS) * energies.sum();
        let needed =
            (1..=axes.nrows()).find(|&rank| energies.slice(s![rank..]).sum() <= negligible);

        let mut best: Option<Trial> = None;
        for rank in needed.unwrap_or(1).max(self.least_rank)..=MOST_RANK.min(axes.nrows() + 1) {
            let places = self.support(&activity, rank, start.error);
            let inputs = Vec::from_iter(places.iter().map(|&place| frame.inputs[place]));
            let axes = axes
                .slice(s![..rank.min(axes.nrows()), ..])
                .select(Axis(1), &places);
            let (own, next) = axes.view().split_at(Axis(0), rank - 1);
            let known = (best.as_ref()).map_or(own.to_owned(), |best| {
                best.regression.frame.span_on(&inputs)
            });
            let errors = &best.as_ref().unwrap_or(start).fit.left_out;
            let Some(frame) = self.starting_frame(inputs, known, next, errors)? else {
                break;
            };
            let found = match self.settled(Regression::without_gradients(frame)?)? {
                trial if trial.error < HOPELESS * start.error => self.polished(trial)?,
                trial => trial,
            };
            if best
                .as_ref()
                .is_some_and(|best| found.error >= GAIN * best.error)
            {
                break;
            }
            let is_last =
                found.error < self.goal || best.is_some() && found.error > HOPELESS * start.error;
            best = Some(found);
            if is_last {
                break;
            }
        }
        Ok(best)
    }

    /// The places in `activity` of the inputs on which a span starts: all, if the rows allow.
    fn support(&self, activity: &Array1<f64>, rank: usize, error: f64) -> Vec<usize> {
        let (mut places, capacity) = (Vec::from_iter(0..activity.len()), self.capacity(rank));
        if capacity < places.len() {
            // Spare inputs would only use up the rows. Any that is missed can join later.
            let least = error * activity.sum() / self.rows.len() as f64;
            places.sort_by(|&a, &b| activity[b].total_cmp(&activity[a]));
            let active = places.partition_point(|&place| activity[place] > least);
            places.truncate(active.max(rank).min(capacity));
            places.sort_unstable();
        }
        places
    }

    /// Turns the span until that no longer pays.
    pub(super) fn settled(&self, regression: Regression) -> Result<Trial> {
        let mut trial = self.pass(regression, STEPS_IN_A_TURN, None)?;
        let points = self.rows.x.select(Axis(1), &trial.regression.frame.inputs);
        // A long table starts from a span that has settled on its first rows.
        let is_long = self.rows.len() > MOST_FOR_SEARCH;
        let most_turns = if is_long { 1 } else { MOST_TURNS };
        for _ in 0..most_turns {
            let mut has_turned = false;
            for kept in KEPT_NOISES {
                has_turned = has_turned
                    || (trial.regression).turn(
                        &trial.fit.process,
                        points.view(),
                        self.rows.noise,
                        kept,
                    )?;
            }
            if !has_turned {
                break;
            }
            let before = (trial.error, trial.fit.process.stored.kernel.nugget());
            trial = self.pass(trial.regression, STEPS_IN_A_TURN, None)?;
            if trial.error > GAIN * before.0
                && trial.fit.process.stored.kernel.nugget() > GAIN * before.1
            {
                break;
            }
        }
        // The span was fitted to these rows too.
        let doubt = turning::doubt(&trial.fit.process, points.view());
        self.pass(trial.regression, 0, Some(doubt.view()))
    }

    /// Tries other inputs, and kernels for kinks.
    fn polished(&self, mut best: Trial) -> Result<Trial> {
        for _ in 0..CHANGES_OF_INPUTS {
            let Some(regression) = self.with_other_inputs(&best)? else {
                break;
            };
            let trial = self.settled(regression)?;
            if GAIN * trial.error > best.error.max(self.goal.powi(2)) {
                break;
            }
            best = trial;
        }
        let is_noise = best.fit.process.stored.kernel.nugget() > MOSTLY_NOISE * best.error;
        if best.error > self.goal && !is_noise {
            let mut regression = best.regression.clone();
            regression.roughen();
            let trial = self.settled(self.pass(regression, STEPS, None)?.regression)?;
            if trial.error < GAIN * best.error {
                best = trial;
            }
        }
        Ok(best)
    }

    /// Drops the inputs whose weights are within chance, and adds those that would explain more than it.
    fn with_other_inputs(&self, trial: &Trial) -> Result<Option<Regression>> {
        let (process, frame) = (&trial.fit.process, &trial.regression.frame);
        let x = self.rows.x.select(Axis(1), self.inputs);
        let slopes = process
            .latent_slopes(frame.read(self.rows.x.view()).view())
            .1;
        let mut scores = Array1::<f64>::zeros(self.inputs.len());
        if frame.inputs.len() < self.inputs.len() {
            for slopes in slopes.axis_chunks_iter(Axis(1), 1) {
                scores += &screening::scores(
                    process.factor()?,
                    process.stored.dual.view(),
                    (&x * &slopes).view(),
                )[0];
            }
        }
        let activity = linalg::column_energies(frame.lift(slopes.view()).view());
        let error = process
            .stored
            .kernel
            .nugget()
            .max(SHARE_OF_TAILS * trial.error)
            .max(self.goal.powi(2));
        for (input, activity) in frame.inputs.iter().zip(activity) {
            let place = self.inputs.partition_point(|other| other < input);
            scores[place] = activity * x.column(place).var(0.0) / error;
        }
        let mut places = Vec::from_iter(0..scores.len());
        places.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
        let count = places.partition_point(|&place| scores[place] > beyond_chance(scores.len()));
        places.truncate(count.min(self.capacity(frame.dim())).max(frame.dim()));
        places.sort_unstable();
        let inputs = Vec::from_iter(places.iter().map(|&place| self.inputs[place]));
        if inputs == frame.inputs {
            return Ok(None);
        }
        let rows = frame.span_on(&inputs);
        Ok(spanned(inputs, rows)?.map(|frame| Regression {
            frame,
            ..trial.regression.clone()
        }))
    }
}

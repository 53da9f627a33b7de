//! An exact ridge from values alone.
//!
//! No slopes give its span. So the leading axes of a process on the inputs start one, which is turned
//! to suit the values, and which takes in or drops inputs as they prove to matter.

use ndarray::{Array1, Array2, Axis, concatenate, s};

use super::screening::{self, beyond_chance};
use super::search::{MOST_FOR_SEARCH, STEPS, Search, Trial};
use super::{LEAST_AXIS, Regression, turning};
use crate::data::orthonormal_rows;
use crate::error::Result;
use crate::fitting::{Spectrum, TotalDegree};
use crate::linalg::{self, LeastSquares};
use crate::model::process::Frame;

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

/// A longer difference is no slope.
const LONGEST_STEP: f64 = 0.05;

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
        let mut ranked = Vec::from_iter(0..activity.len());
        ranked.sort_by(|&a, &b| activity[b].total_cmp(&activity[a]));

        let mut best: Option<Trial> = None;
        for rank in needed.unwrap_or(1).max(self.least_rank)..=MOST_RANK.min(axes.nrows()) {
            let mut places = ranked[..self.capacity(rank).min(ranked.len())].to_vec();
            if places.len() < ranked.len() {
                // Spare inputs would only use up the rows. Any that is missed can join later.
                let least = start.error * activity.sum() / self.rows.len() as f64;
                let active = places
                    .iter()
                    .filter(|&&place| activity[place] > least)
                    .count();
                places.truncate(active.max(rank));
            }
            places.sort_unstable();
            let inputs = Vec::from_iter(places.iter().map(|&place| frame.inputs[place]));
            let mut rows = axes.slice(s![..rank, ..]).select(Axis(1), &places);
            if let Some(best) = &best {
                let known = best.regression.frame.span_on(&inputs);
                rows = concatenate![Axis(0), known, rows.slice(s![rank - 1.., ..])];
            }
            let Some(frame) = spanned(inputs, rows)? else {
                break;
            };
            let trial = self.settled(Regression::new(frame, Array2::zeros((0, rank)).view())?)?;
            let trial = match trial.error < HOPELESS * start.error {
                true => self.polished(trial)?,
                false => trial,
            };
            let is_gain = best
                .as_ref()
                .is_none_or(|best| trial.error < GAIN * best.error);
            let is_last =
                trial.error < self.goal || best.is_some() && trial.error > HOPELESS * start.error;
            if is_gain {
                best = Some(trial);
            }
            if is_last || !is_gain {
                break;
            }
        }
        Ok(best)
    }

    /// The gradient, up to one factor, in each block that is a whole stencil of finite differences.
    fn measured_gradients(&self, frame: &Frame) -> Result<Array2<f64>> {
        let mut gradients = Array2::zeros((0, frame.dim()));
        let size = linalg::largest_magnitude(self.rows.y.view()).max(f64::MIN_POSITIVE);
        for block in (self.rows.blocks.members().iter()).filter(|block| block.len() > frame.dim()) {
            let own = self.rows.select(block);
            let (x, y) = (frame.read(own.x.view()), own.y / size);
            let steps = &x - &x.row(0);
            if linalg::largest_magnitude(steps.view()) < LONGEST_STEP {
                let gradient = LeastSquares::new(steps.view())?.solve_one((&y - y[0]).view());
                gradients
                    .push_row(gradient.view())
                    .expect("the widths agree");
            }
        }
        Ok(gradients)
    }

    /// Turns the span until that no longer pays.
    pub(super) fn settled(&self, regression: Regression) -> Result<Trial> {
        let mut trial = self.pass(regression, STEPS_IN_A_TURN, None)?;
        let points = self.rows.x.select(Axis(1), &trial.regression.frame.inputs);
        for _ in 0..if self.rows.len() > MOST_FOR_SEARCH {
            1
        } else {
            MOST_TURNS
        } {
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

/// The frame of these `rows`, unless they depend on each other.
fn spanned(inputs: Vec<usize>, rows: Array2<f64>) -> Result<Option<Frame>> {
    if rows.is_empty() || orthonormal_rows(rows.view())?.nrows() < rows.nrows() {
        return Ok(None);
    }
    let span = Some(linalg::nearest_orthonormal(rows.view())?);
    Ok(Some(Frame { inputs, span }))
}

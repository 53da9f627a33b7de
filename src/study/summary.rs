//! One contender's trials at one setting.

use std::time::Duration;

use super::Score;
use crate::statistics::median;

/// The normal quantile of a two-sided 95% interval.
const Z_95: f64 = 1.959_963_984_540_054;

/// One contender's run from one seed.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Trial {
    /// What [`Experiment::run`](super::Experiment::run) needs to repeat it.
    pub seed: u64,
    /// The score, or the message of the error that cost it the trial.
    pub score: Result<Score, String>,
}

/// How a contender did over all trials.
///
/// A trial that ended in an error counts against the rate. Medians are over the other trials, and
/// are `None` if there are none.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// The contender.
    pub name: String,
    /// The trials whose error was below the study's threshold.
    pub successes: usize,
    /// Every trial, in order. There is at least one.
    pub trials: Vec<Trial>,
}

impl Summary {
    pub(super) fn new(name: &str, trials: Vec<Trial>, threshold: f64) -> Self {
        let scores = trials.iter().flat_map(|trial| &trial.score);
        Self {
            name: name.to_owned(),
            successes: scores.filter(|score| score.error < threshold).count(),
            trials,
        }
    }

    /// The share of trials that succeeded.
    pub fn rate(&self) -> f64 {
        self.successes as f64 / self.trials.len() as f64
    }

    /// Wilson's 95% interval for the rate.
    pub fn interval(&self) -> (f64, f64) {
        let (rate, weight) = (self.rate(), Z_95 * Z_95 / self.trials.len() as f64);
        let centre = (rate + weight / 2.0) / (1.0 + weight);
        let radius = (weight * (rate * (1.0 - rate) + weight / 4.0)).sqrt() / (1.0 + weight);
        (
            (centre - radius).clamp(0.0, rate),
            (centre + radius).clamp(rate, 1.0),
        )
    }

    /// The median error. An error that is NaN counts as infinite.
    pub fn error(&self) -> Option<f64> {
        self.median(|score| score.error.min(f64::INFINITY))
    }

    /// The median number of queries.
    pub fn queries(&self) -> Option<usize> {
        self.median(|score| score.queries as f64)
            .map(|queries| queries as usize)
    }

    /// The median time.
    pub fn time(&self) -> Option<Duration> {
        self.median(|score| score.time.as_nanos() as f64)
            .map(|nanos| Duration::from_nanos(nanos as u64))
    }

    /// The messages of the trials that ended in an error.
    pub fn faults(&self) -> impl Iterator<Item = &str> {
        let scores = self.trials.iter().map(|trial| trial.score.as_ref());
        scores.filter_map(|score| score.err().map(String::as_str))
    }

    fn median(&self, of: impl Fn(&Score) -> f64) -> Option<f64> {
        let scores = self.trials.iter().flat_map(|trial| &trial.score);
        let values: Vec<f64> = scores.map(of).collect();
        (!values.is_empty()).then(|| median(&values))
    }
}

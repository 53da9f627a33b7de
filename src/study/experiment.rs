//! What one trial does.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use crate::error::{Error, Result, require, require_count, require_nonzero, require_size};
use crate::stage::catch_panic;

/// How one contender did in one trial.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Score {
    /// The distance of its answer from the truth.
    pub error: f64,
    /// The calls of f, or the measurements, that the answer rests on.
    pub queries: usize,
    /// Its own time on one thread, without that of f.
    pub time: Duration,
}

impl Score {
    /// A score for an experiment of your own.
    pub fn new(error: f64, queries: usize, time: Duration) -> Self {
        Self {
            error,
            queries,
            time,
        }
    }
}

/// No table has use for more, and an endless iterator must not fill the memory.
const MAX_CONTENDERS: usize = 1000;

type RunTrial = dyn Fn(u64) -> Result<Vec<Result<Score>>> + Send + Sync;

/// Named contenders, and a trial that scores them all from one seed.
#[derive(Clone)]
pub struct Experiment {
    names: Vec<String>,
    trial: Arc<RunTrial>,
}

impl Experiment {
    /// An experiment of your own. `trial` returns a result for each name, in order.
    ///
    /// An error inside the list costs that contender that trial. An error in place of the list ends
    /// the study, as does [`Error::Aborted`] anywhere.
    pub fn new(
        names: impl IntoIterator<Item = impl Into<String>>,
        trial: impl Fn(u64) -> Result<Vec<Result<Score>>> + Send + Sync + 'static,
    ) -> Result<Self> {
        let names = names.into_iter().take(MAX_CONTENDERS + 1);
        let names: Vec<String> = names.map(Into::into).collect();
        let (what, limit) = ("the number of contenders", MAX_CONTENDERS as u128);
        require_size(what, &[names.len()], limit, "split the study")?;
        require_nonzero(what, names.len())?;
        for (position, name) in names.iter().enumerate() {
            require(
                !names[..position].contains(name),
                "a contender's name",
                format_args!("{name:?}"),
                "it is taken; give each its own name",
            )?;
        }
        let trial = Arc::new(trial);
        Ok(Self { names, trial })
    }

    /// The contenders.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Runs one trial, such as that of a [`Trial::seed`](super::Trial::seed) that went wrong.
    pub fn run(&self, seed: u64) -> Result<Vec<Result<Score>>> {
        let mut scores = contain(|| (self.trial)(seed))?;
        require_count("scores from a trial", self.names.len(), scores.len())?;
        let is_abort = |score: &mut Result<Score>| matches!(score, Err(Error::Aborted { .. }));
        scores.extract_if(.., is_abort).next().transpose()?;
        Ok(scores)
    }
}

impl fmt::Debug for Experiment {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_tuple("Experiment").field(&self.names).finish()
    }
}

/// Runs a user's code, so that a panic counts as an error.
pub(super) fn contain<V>(work: impl FnOnce() -> Result<V>) -> Result<V> {
    catch_panic(work).unwrap_or_else(|reason| {
        Err(Error::Numerical {
            what: "the trial",
            reason,
        })
    })
}

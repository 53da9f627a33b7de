//! Choosing stages and settings.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

use ndarray::{ArrayView1, AsArray, Ix2};

use super::{Fit, Pipeline};
use crate::context::Context;
use crate::data::Measurements;
use crate::decoder::{Omp, SparseDecoder};
use crate::domain::Domain;
use crate::error::{Result, require, require_nonzero, require_share, require_size};
use crate::estimator::{SubspaceEstimator, TruncatedSvd};
use crate::function::{Function, IntoOutcome, Progress};
use crate::oracle::{DirectionalOracle, ForwardDifference};
use crate::real::Real;
use crate::sampler::Sampler;
use crate::synthesizer::{Restriction, RidgeSynthesizer};

/// Fewer points cannot give a variance to compare errors with.
const LEAST_CHECK_POINTS: usize = 8;

/// The limit on `check_points` and `min_batch`.
const MOST_POINTS: u128 = 100_000;

/// A [`Pipeline`] whose stages and settings can still change. Start from a preset such as
/// [`Pipeline::algorithm_2`], or from [`Pipeline::builder`].
#[derive(Clone, Debug)]
#[must_use]
pub struct PipelineBuilder<T: Real = f64>(pub(super) Pipeline<T>);

impl<T: Real> Pipeline<T> {
    /// A builder around `sampler`. Until they are replaced, the other stages are
    /// [`ForwardDifference`], [`Omp`], [`TruncatedSvd::automatic`] and [`Restriction`].
    pub fn builder(sampler: impl Sampler<T> + 'static) -> PipelineBuilder<T> {
        PipelineBuilder(Self {
            sampler: Arc::new(sampler),
            oracle: Arc::new(ForwardDifference::default()),
            decoder: Arc::new(Omp::default()),
            estimator: Arc::new(TruncatedSvd::automatic()),
            synthesizer: Arc::new(Restriction),
            seed: 0,
            tolerance: Context::DEFAULT_TOLERANCE,
            check_points: Context::DEFAULT_CHECK_POINTS,
            budget: None,
            min_batch: 1,
            rounds: None,
            rank: None,
            given: None,
            journal: None,
            recheck: true,
            observer: None,
        })
    }
}

impl<T: Real> PipelineBuilder<T> {
    /// Replaces the sampler.
    pub fn sampler(self, sampler: impl Sampler<T> + 'static) -> Self {
        Self(Pipeline {
            sampler: Arc::new(sampler),
            ..self.0
        })
    }

    /// Replaces the oracle.
    pub fn oracle(self, oracle: impl DirectionalOracle<T> + 'static) -> Self {
        Self(Pipeline {
            oracle: Arc::new(oracle),
            ..self.0
        })
    }

    /// Replaces the decoder.
    pub fn decoder(self, decoder: impl SparseDecoder<T> + 'static) -> Self {
        Self(Pipeline {
            decoder: Arc::new(decoder),
            ..self.0
        })
    }

    /// Replaces the estimator.
    pub fn estimator(self, estimator: impl SubspaceEstimator<T> + 'static) -> Self {
        Self(Pipeline {
            estimator: Arc::new(estimator),
            ..self.0
        })
    }

    /// Replaces the synthesizer.
    pub fn synthesizer(self, synthesizer: impl RidgeSynthesizer<T> + 'static) -> Self {
        Self(Pipeline {
            synthesizer: Arc::new(synthesizer),
            ..self.0
        })
    }

    /// The source of all randomness; 0 by default. A seed gives the same fit at any thread count.
    pub fn seed(self, seed: u64) -> Self {
        Self(Pipeline { seed, ..self.0 })
    }

    /// The share of the variation of f that may stay unexplained, between 0 and 1; 1e-3 by default.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self(Pipeline {
            tolerance,
            ..self.0
        })
    }

    /// The fresh points in each check: 56 by default, at least 8, or 0 for no check and an unconfirmed verdict.
    /// Checking the directions costs two queries a point, and a stand-alone model one more.
    pub fn check_points(self, check_points: usize) -> Self {
        Self(Pipeline {
            check_points,
            ..self.0
        })
    }

    /// The most calls of f, checks and failed runs included. There is no limit by default.
    pub fn budget(self, budget: impl Into<Option<usize>>) -> Self {
        Self(Pipeline {
            budget: budget.into(),
            ..self.0
        })
    }

    /// The number of workers to keep busy; 1 by default. Adaptive stages then ask for more points at
    /// a time, in fewer rounds. It changes which points are asked for.
    pub fn min_batch(self, min_batch: usize) -> Self {
        Self(Pipeline {
            min_batch,
            ..self.0
        })
    }

    /// The most batches in which f is called, each of which can run at once. It needs a
    /// [`budget`](Self::budget). [`Pipeline::learn`] plans for the limit, and a fixed design is cut off
    /// at it.
    pub fn rounds(self, rounds: impl Into<Option<usize>>) -> Self {
        Self(Pipeline {
            rounds: rounds.into(),
            ..self.0
        })
    }

    /// Fixes the number of directions, which by default the data decide. There are fewer only if f has
    /// no more. The model of [`Pipeline::learn`] predicts as well at any rank.
    pub fn rank(self, rank: impl Into<Option<usize>>) -> Self {
        Self(Pipeline {
            rank: rank.into(),
            ..self.0
        })
    }

    /// Starts from runs that you already have: a point in your units in each row of `x`, and f there
    /// in `y`, where NaN is a failed run. The budget counts new calls only. The model of
    /// [`Pipeline::learn`] is fitted to them too, and no pipeline pays for one of these points again.
    pub fn runs<'r>(self, x: impl AsArray<'r, T, Ix2>, y: impl AsArray<'r, T>) -> Self {
        let given = (x.into().to_owned(), y.into().to_owned());
        Self(Pipeline {
            given: Some(given.into()),
            ..self.0
        })
    }

    /// Appends each finished call of f to this file, with its point, and starts from the calls that it
    /// already holds. They count against the budget. [`Runs::load`](crate::Runs::load) reads the file.
    pub fn journal(self, path: impl Into<PathBuf>) -> Self {
        Self(Pipeline {
            journal: Some(path.into()),
            ..self.0
        })
    }

    /// Whether a run that resumes first repeats one recorded call, or a few under noise, and fails if f
    /// has changed. It does by default. These calls are outside the budget and the rounds.
    pub fn recheck(self, recheck: bool) -> Self {
        Self(Pipeline { recheck, ..self.0 })
    }

    /// Sets the [`Observer`](crate::function::Observer), which hears of each query and can cancel.
    pub fn observer(
        self,
        observer: impl Fn(&Progress) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self(Pipeline {
            observer: Some(Arc::new(observer)),
            ..self.0
        })
    }

    /// Checks all that can be checked without a domain.
    pub fn build(self) -> Result<Pipeline<T>> {
        let Pipeline {
            tolerance,
            check_points,
            min_batch,
            budget,
            ..
        } = self.0;
        require_share("the tolerance", tolerance)?;
        let rule = format_args!("it must be at least {LEAST_CHECK_POINTS}, or 0 for no check");
        require(
            !(1..LEAST_CHECK_POINTS).contains(&check_points),
            "check_points",
            check_points,
            rule,
        )?;
        require_size("check_points", &[check_points], MOST_POINTS, "use fewer")?;
        require_nonzero("min_batch", min_batch)?;
        require_size(
            "min_batch",
            &[min_batch],
            MOST_POINTS,
            "use the number of workers",
        )?;
        require_nonzero("the budget", budget.unwrap_or(1))?;
        if let Some(rounds) = self.0.rounds {
            require_nonzero("rounds", rounds)?;
            let rule = "there is no budget to divide among them; set one";
            require(budget.is_some(), "rounds", rounds, rule)?;
        }
        require_nonzero("the rank", self.0.rank.unwrap_or(1))?;
        if let Some(rank) = self.0.rank {
            let rule = "the number of ridges in a sum is not a rank; leave it out";
            require(
                !self.0.synthesizer.finds_directions(),
                "the rank",
                rank,
                rule,
            )?;
        }
        self.0.check_stages(None)?;
        Ok(self.0)
    }

    /// [`build`](Self::build) and [`Pipeline::fit`] in one.
    pub fn fit<R: IntoOutcome<T>>(
        self,
        f: impl FnMut(ArrayView1<T>) -> R,
        domain: &Domain,
    ) -> Result<Fit<T>> {
        self.build()?.fit(f, domain)
    }

    /// [`build`](Self::build) and [`Pipeline::fit_function`] in one.
    pub fn fit_function(self, f: &mut dyn Function<T>, domain: &Domain) -> Result<Fit<T>> {
        self.build()?.fit_function(f, domain)
    }

    /// [`build`](Self::build) and [`Pipeline::measure`] in one.
    pub fn measure(self, f: &mut dyn Function<T>, domain: &Domain) -> Result<Measurements<T>> {
        self.build()?.measure(f, domain)
    }
}

//! Experiments on ridge functions: decoders, whole pipelines, and the two precisions.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use ndarray::{Array1, ArrayView1};

use super::decoders::warm_up;
use super::experiment::contain;
use super::problem::Instance;
use super::{Decoders, Experiment, Problem, Score};
use crate::data::Measurements;
use crate::error::{Error, Result};
use crate::function::{Batch, Function, Key, Outcome, key_of};
use crate::pipeline::{Pipeline, PipelineBuilder};
use crate::real::Real;

impl Experiment {
    /// Measures once with the sampler and oracle of `design`, and gives those measurements to each
    /// decoder, followed by the estimator of `design`. The time is that of decoding and estimating.
    ///
    /// Use a fixed design: an adaptive sampler's data suit the decoder that guided it.
    pub fn decoders<T: Real>(
        problem: &Problem<T>,
        design: PipelineBuilder<T>,
        decoders: &Decoders<T>,
    ) -> Result<Self> {
        let (problem, stages) = (problem.clone(), decoders.stages.iter());
        let contenders = stages
            .map(|decoder| design.clone().decoder(decoder.clone()).build())
            .collect::<Result<Vec<_>>>()?;
        let design = design.build()?;
        Self::new(&decoders.names, move |seed| {
            let instance = problem.draw(seed)?;
            let measured = measure(&design, &instance, seed);
            let score = |contender| recover(contender, &measured, &instance, seed);
            Ok(contenders.iter().map(score).collect())
        })
    }

    /// Fits each named pipeline to the same f with the same seed. A point that several ask for is
    /// evaluated once, so equal designs see equal values even if f is noisy. Each is charged all the
    /// queries that it asked for, its checks included.
    pub fn pipelines<T: Real>(
        problem: &Problem<T>,
        pipelines: impl IntoIterator<Item = (impl Into<String>, PipelineBuilder<T>)>,
    ) -> Result<Self> {
        let (names, builders): (Vec<_>, Vec<_>) = pipelines.into_iter().unzip();
        let built = builders.into_iter().map(PipelineBuilder::build);
        let (problem, pipelines) = (problem.clone(), built.collect::<Result<Vec<_>>>()?);
        Self::new(names, move |seed| {
            let instance = problem.draw(seed)?;
            let mut f = Shared::new(&instance);
            let score = |pipeline| contain(|| f.fit(&seeded(pipeline, seed)?));
            Ok(pipelines.iter().map(score).collect())
        })
    }

    /// Measures the same design in each precision, and solves each set of measurements in both. The
    /// contenders are `"f32 f, f32 solver"`, `"f32 f, f64 solver"`, `"f64 f, f32 solver"` and
    /// `"f64 f, f64 solver"`.
    ///
    /// Write the problem and the design once, in a function that is generic over [`Real`].
    pub fn precisions(
        single: (Problem<f32>, PipelineBuilder<f32>),
        double: (Problem<f64>, PipelineBuilder<f64>),
    ) -> Result<Self> {
        let solvers = (single.1.build()?, double.1.build()?);
        let names = [f32::NAME, f64::NAME]
            .map(|f| [f32::NAME, f64::NAME].map(|solver| format!("{f} f, {solver} solver")));
        Self::new(names.into_iter().flatten(), move |seed| {
            let scores = [
                solve_in_both(&single.0, &solvers.0, &solvers, seed)?,
                solve_in_both(&double.0, &solvers.1, &solvers, seed)?,
            ];
            Ok(scores.into_iter().flatten().collect())
        })
    }
}

fn solve_in_both<T: Real>(
    problem: &Problem<T>,
    design: &Pipeline<T>,
    solvers: &(Pipeline<f32>, Pipeline<f64>),
    seed: u64,
) -> Result<[Result<Score>; 2]> {
    let instance = problem.draw(seed)?;
    let measured = measure(design, &instance, seed);
    Ok([
        recover(&solvers.0, &measured, &instance, seed),
        recover(&solvers.1, &measured, &instance, seed),
    ])
}

fn seeded<T: Real>(pipeline: &Pipeline<T>, seed: u64) -> Result<Pipeline<T>> {
    pipeline.to_builder().seed(seed).build()
}

fn measure<T: Real>(
    design: &Pipeline<T>,
    instance: &Instance<T>,
    seed: u64,
) -> Result<Measurements<T>> {
    contain(|| seeded(design, seed)?.measure(&mut Direct(instance), &instance.domain))
}

/// Scores `solver` on the measurements, in its own precision.
fn recover<T: Real, U: Real>(
    solver: &Pipeline<U>,
    measured: &Result<Measurements<T>>,
    instance: &Instance<T>,
    seed: u64,
) -> Result<Score> {
    let measurements = measured.as_ref().map_err(lost_with)?.cast();
    measurements.systems.iter().try_for_each(warm_up)?;
    let (solver, start) = (seeded(solver, seed)?, Instant::now());
    let subspace = contain(|| solver.recover(&measurements))?;
    let time = start.elapsed();
    let error = instance.error(&subspace)?;
    Ok(Score::new(error, measurements.queries, time))
}

/// The error of a contender whose measurements failed.
fn lost_with(error: &Error) -> Error {
    match error {
        Error::Aborted { reason } => Error::Aborted {
            reason: reason.clone(),
        },
        _ => Error::Numerical {
            what: "measuring",
            reason: error.to_string(),
        },
    }
}

/// f, called for each point.
struct Direct<'a, T>(&'a Instance<T>);

impl<T: Real> Function<T> for Direct<'_, T> {
    fn evaluate(&mut self, batch: &Batch<T>) {
        (0..batch.len()).for_each(|index| batch.run(index, &*self.0.f));
    }

    fn gradient(&mut self, point: ArrayView1<T>) -> Option<Array1<T>> {
        self.0.gradient.as_ref().map(|gradient| gradient(point))
    }
}

/// f, with its outcomes kept for the pipelines that follow.
struct Shared<'a, T> {
    instance: &'a Instance<T>,
    /// Every outcome at a point, since a pipeline may repeat a call to see noise or to retry.
    outcomes: HashMap<Key, Vec<Outcome<T>>>,
    /// How often the current pipeline has asked for a point.
    asked: HashMap<Key, usize>,
    time_in_f: Duration,
}

impl<'a, T: Real> Shared<'a, T> {
    fn new(instance: &'a Instance<T>) -> Self {
        Self {
            instance,
            outcomes: HashMap::new(),
            asked: HashMap::new(),
            time_in_f: Duration::ZERO,
        }
    }

    fn fit(&mut self, pipeline: &Pipeline<T>) -> Result<Score> {
        self.asked.clear();
        self.time_in_f = Duration::ZERO;
        let (instance, start) = (self.instance, Instant::now());
        let fit = pipeline.fit_function(self, &instance.domain)?;
        let time = start.elapsed().saturating_sub(self.time_in_f);
        let error = instance.error(fit.subspace())?;
        Ok(Score::new(error, fit.queries.total(), time))
    }

    fn value(&mut self, point: ArrayView1<T>) -> Outcome<T> {
        let key = key_of(point);
        let outcomes = self.outcomes.entry(key).or_default();
        let asked = self.asked.entry(key).or_default();
        if outcomes.len() == *asked {
            outcomes.push((self.instance.f)(point));
        }
        *asked += 1;
        outcomes[*asked - 1].clone()
    }

    fn off_the_clock<V>(&mut self, work: impl FnOnce(&mut Self) -> V) -> V {
        let start = Instant::now();
        let result = work(self);
        self.time_in_f += start.elapsed();
        result
    }
}

impl<T: Real> Function<T> for Shared<'_, T> {
    fn evaluate(&mut self, batch: &Batch<T>) {
        for index in 0..batch.len() {
            batch.run(index, |point| self.off_the_clock(|f| f.value(point)));
        }
    }

    fn gradient(&mut self, point: ArrayView1<T>) -> Option<Array1<T>> {
        self.off_the_clock(|f| Direct(f.instance).gradient(point))
    }
}

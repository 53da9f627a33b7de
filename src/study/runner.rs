//! Running trials in parallel.

use std::fmt;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, PoisonError};

use num_traits::AsPrimitive;
use rand::RngExt;

use super::{
    Comparison, Experiment, Parameter, PhaseDiagram, Results, Score, Summary, Sweep, Trial,
};
use crate::error::{Error, Result, require, require_nonzero, require_positive, require_size};
use crate::random::stream;

type Observer = dyn Fn(usize, usize) -> ControlFlow<()> + Send + Sync;

/// One trial's scores, with each error kept as its message.
type Scores = Vec<Result<Score, String>>;

/// Repeats an [`Experiment`].
///
/// Trials run side by side on as many threads as rayon has, one thread each. Trial i has the same
/// seed at every setting, so neighbouring settings differ by their parameters and not by luck. All
/// but the times is the same at any thread count.
#[derive(Clone)]
#[must_use]
pub struct Study {
    trials: usize,
    seed: u64,
    threshold: f64,
    observer: Option<Arc<Observer>>,
}

impl Study {
    /// The most trials times settings times contenders. Each takes up to 200 bytes.
    const MAX_RUNS: usize = 10_000_000;

    /// This many trials at each setting. Trials times settings times contenders may be ten million.
    pub fn new(trials: usize) -> Self {
        Self {
            trials,
            seed: 0,
            threshold: 1e-3,
            observer: None,
        }
    }

    /// The source of every trial's seed, which replaces that of a pipeline; 0 by default.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The error below which a trial succeeds; 1e-3 by default.
    pub fn threshold(self, threshold: f64) -> Self {
        Self { threshold, ..self }
    }

    /// `observer` hears, after each trial, how many are done and how many there are, over all
    /// settings. If it breaks, the study ends as soon as all settings have had equally many.
    pub fn observer(
        self,
        observer: impl Fn(usize, usize) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self {
            observer: Some(Arc::new(observer)),
            ..self
        }
    }

    /// Draws a bar on standard error, if that is a terminal.
    #[cfg(feature = "progress")]
    pub fn progress_bar(self) -> Self {
        let bar = indicatif::ProgressBar::no_length();
        self.observer(move |done, total| {
            if done == 1 {
                bar.reset();
                bar.set_length(total as u64);
            }
            bar.set_position(done as u64);
            if done == total {
                bar.finish_and_clear();
            }
            ControlFlow::Continue(())
        })
    }

    /// Runs one experiment.
    pub fn compare(&self, experiment: &Experiment) -> Result<Comparison> {
        self.run([], std::iter::once(Ok(experiment.clone())))
    }

    /// Runs the experiment that `at` makes for each value. All must have the same contenders.
    pub fn sweep<V: AsPrimitive<f64>>(
        &self,
        parameter: Parameter<V>,
        at: impl FnMut(V) -> Result<Experiment>,
    ) -> Result<Sweep> {
        let experiments = parameter.values().iter().copied().map(at);
        self.run([parameter.checked()?], experiments)
    }

    /// As [`sweep`](Self::sweep), for each pair of values.
    pub fn phase_diagram<X: AsPrimitive<f64>, Y: AsPrimitive<f64>>(
        &self,
        across: Parameter<X>,
        up: Parameter<Y>,
        mut at: impl FnMut(X, Y) -> Result<Experiment>,
    ) -> Result<PhaseDiagram> {
        let column = |&x: &X| up.values().iter().map(move |&y| (x, y));
        let settings = across.values().iter().flat_map(column);
        let experiments = settings.map(|(x, y)| at(x, y));
        self.run([across.checked()?, up.checked()?], experiments)
    }

    fn run<const N: usize>(
        &self,
        parameters: [Parameter; N],
        experiments: impl Iterator<Item = Result<Experiment>>,
    ) -> Result<Results<N>> {
        let settings = parameters.iter().map(|p| p.values().len()).product();
        let experiments = self.prepare(settings, experiments)?;
        let names = experiments[0].names().to_vec();

        let mut trials = vec![Vec::new(); settings * names.len()];
        for (job, scores) in self.work_through(&experiments)?.into_iter().enumerate() {
            let (seed, setting) = (self.seed_of(job / settings), job % settings);
            for (trials, score) in trials[setting * names.len()..].iter_mut().zip(scores) {
                trials.push(Trial { seed, score });
            }
        }
        let summaries = (trials.into_iter().zip(names.iter().cycle()))
            .map(|(trials, name)| Summary::new(name, trials, self.threshold))
            .collect();
        Ok(Results {
            parameters,
            names,
            threshold: self.threshold,
            summaries,
        })
    }

    /// Makes every experiment first, so that a bad setting fails before any trial.
    fn prepare(
        &self,
        settings: usize,
        experiments: impl Iterator<Item = Result<Experiment>>,
    ) -> Result<Vec<Experiment>> {
        require_nonzero("the number of trials", self.trials)?;
        require_positive("the threshold", self.threshold)?;
        let mut prepared: Vec<Experiment> = Vec::new();
        for experiment in experiments {
            let experiment = experiment?;
            let (names, first) = (experiment.names(), prepared.first().unwrap_or(&experiment));
            require(
                names == first.names(),
                "the list of contenders",
                format_args!("{names:?}"),
                format_args!("every setting must have {:?}", first.names()),
            )?;
            require_size(
                "trials times settings times contenders",
                &[self.trials, settings, names.len()],
                Self::MAX_RUNS as u128,
                "split the study",
            )?;
            prepared.push(experiment);
        }
        Ok(prepared)
    }

    fn seed_of(&self, trial: usize) -> u64 {
        stream(self.seed, "trial", trial).random()
    }

    /// The scores of job `trial * settings + setting`, for each job.
    fn work_through(&self, experiments: &[Experiment]) -> Result<Vec<Scores>> {
        let (settings, total) = (experiments.len(), experiments.len() * self.trials);
        let queue = Mutex::new(Queue {
            outcomes: Vec::new(),
            done: 0,
            end: total,
        });
        let lock = || queue.lock().unwrap_or_else(PoisonError::into_inner);
        let next = || lock().take();
        let work = || {
            while let Some(job) = next() {
                let outcome = experiments[job % settings].run(self.seed_of(job / settings));
                let mut queue = lock();
                queue.finish(job, outcome);
                if let Some(observer) = &self.observer
                    && observer(queue.done, total).is_break()
                {
                    queue.end = queue.end.min((job + 1).next_multiple_of(settings));
                }
            }
        };

        // In a shared pool, a decoder that waits for its columns would take up another trial, and be
        // charged for its time. So each worker has a pool of one thread.
        let pools = (0..rayon::current_num_threads().min(total))
            .map(|_| rayon::ThreadPoolBuilder::new().num_threads(1).build())
            .collect::<Result<Vec<_>, _>>()
            .map_err(|error| Error::Numerical {
                what: "starting a thread",
                reason: error.to_string(),
            })?;
        std::thread::scope(|scope| {
            for pool in &pools {
                scope.spawn(|| pool.install(work));
            }
        });
        let Queue { outcomes, end, .. } =
            queue.into_inner().unwrap_or_else(PoisonError::into_inner);
        outcomes.into_iter().take(end).collect()
    }
}

/// Jobs are handed out in order, so all before `end` are done when the workers stop.
struct Queue {
    outcomes: Vec<Result<Scores>>,
    done: usize,
    end: usize,
}

impl Queue {
    fn take(&mut self) -> Option<usize> {
        let job = self.outcomes.len();
        (job < self.end).then(|| {
            self.outcomes.push(Ok(Vec::new()));
            job
        })
    }

    fn finish(&mut self, job: usize, outcome: Result<Vec<Result<Score>>>) {
        if outcome.is_err() {
            self.end = self.end.min(job + 1);
        }
        let as_text = |score: Result<Score>| score.map_err(|error| error.to_string());
        self.outcomes[job] = outcome.map(|scores| scores.into_iter().map(as_text).collect());
        self.done += 1;
    }
}

impl fmt::Debug for Study {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Study")
            .field("trials", &self.trials)
            .field("seed", &self.seed)
            .field("threshold", &self.threshold)
            .finish_non_exhaustive()
    }
}

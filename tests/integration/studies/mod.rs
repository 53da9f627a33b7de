mod comparisons;
#[cfg(feature = "plot")]
mod plots;
mod precision;
mod running;
mod tables;
mod transitions;

use std::time::Duration;

use ridgefn::study::{Experiment, Score};

fn score(error: f64) -> Score {
    Score::new(error, 7, Duration::from_millis(2))
}

/// An experiment in which `name` always has this error.
fn constant(name: &str, error: f64) -> ridgefn::Result<Experiment> {
    Experiment::new([name], move |_| Ok(vec![Ok(score(error))]))
}

fn on_threads<V: Send>(threads: usize, work: impl FnOnce() -> V + Send) -> V {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads);
    pool.build().unwrap().install(work)
}

//! How much of the variance a model misses, from runs that it has since been fitted to.
//!
//! Each test is an honest error, but of an earlier and so worse model. Leaving each run out of the last
//! model flatters it, since the run has still shaped the hyperparameters. The truth lies between.

use ndarray::Array1;
use statrs::distribution::{ContinuousCDF, StudentsT};

/// Errors have heavier tails than a few of them show.
const LEAST_KURTOSIS: f64 = 4.0;

/// The error of the model at a fresh point, when it knew so many values.
#[derive(Clone, Copy, Debug)]
pub(super) struct Test {
    pub value: f64,
    pub error: f64,
    pub known: usize,
}

/// How a model stood after a round, by its own account.
#[derive(Clone, Copy, Debug)]
pub(super) struct Round {
    pub values: usize,
    /// The variance of f, in the square of the link's scale. The rest are shares of it.
    pub variance: f64,
    pub error: f64,
    /// The error that the model expects between its runs, where tests seldom fall.
    pub unseen: f64,
    /// The most that more runs could remove.
    pub reducible: f64,
    pub noise: f64,
}

/// A mean squared error and the ends of its 95% interval.
pub(super) fn mean_square(tested: &Array1<f64>, left_out: &Array1<f64>, unseen: f64) -> [f64; 3] {
    let (high, low) = (
        tested.pow2().mean().unwrap_or(0.0),
        left_out.pow2().mean().unwrap_or(0.0),
    );
    let estimate = (low * high.max(low)).sqrt().max(unseen);
    let count = left_out.len() as f64;
    let kurtosis = (left_out.pow2() / low.max(f64::MIN_POSITIVE))
        .pow2()
        .mean()
        .unwrap_or(0.0);
    let student =
        StudentsT::new(0.0, 1.0, (count - 1.0).max(1.0)).expect("it has degrees of freedom");
    let reach =
        (student.inverse_cdf(0.975) * ((kurtosis.max(LEAST_KURTOSIS) - 1.0) / count).sqrt()).exp();
    [
        estimate,
        low.min(estimate) / reach,
        high.max(estimate) * reach,
    ]
}

//! How much of the variance a model misses, from runs that it has since been fitted to.
//!
//! Each test is an honest error, but of an earlier and so worse model. Leaving each run out of the last
//! model flatters it, since the run has still shaped the hyperparameters. The truth lies between.

use ndarray::{Array1, ArrayView1, ArrayView2};

use crate::fitting::{Conditioned, Quadrature};
use crate::linalg;
use crate::model::GaussianProcess;
use crate::statistics::{standard_deviation, student_quantile};

/// Errors have heavier tails than a few of them show.
const LEAST_KURTOSIS: f64 = 4.0;

/// A model that misses this share of the variance is no guide to the variance itself.
const POOR: f64 = 0.25;

/// A model this steep, in standard deviations of f for each half-width, may be bridging a jump. It then
/// passes through the runs on both sides, and is wrong between them where tests seldom fall.
pub(super) const CLIFF: f64 = 20.0;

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
pub(crate) fn mean_square(tested: &Array1<f64>, left_out: &Array1<f64>, unseen: f64) -> [f64; 3] {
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
    let quantile = student_quantile(0.975, left_out.len().saturating_sub(1));
    let reach = (quantile * ((kurtosis.max(LEAST_KURTOSIS) - 1.0) / count).sqrt()).exp();
    [
        estimate,
        low.min(estimate) / reach,
        high.max(estimate) * reach,
    ]
}

/// The variance of f over a `sample`, or else among its `values`, in the square of the link's scale. A few
/// heavy-tailed values say less of it than a model does, unless that has a large mean squared `error`.
pub(crate) fn variance(
    process: &GaussianProcess,
    sample: Option<&Quadrature>,
    values: ArrayView1<f64>,
    error: f64,
) -> f64 {
    let (link, is_on_span) = (&process.stored.link, process.stored.frame.span.is_some());
    let seen = standard_deviation(&(&values / link.scale).to_vec()).powi(2);
    let modelled = sample.map(|sample| {
        let predictions =
            (process.latents(sample.points.view())).mapv(|latent| link.standardised(latent));
        sample.variance(predictions.view()) + error
    });
    let is_sound = |modelled: &f64| is_on_span || error <= POOR * seen.min(*modelled);
    modelled
        .filter(is_sound)
        .unwrap_or(seen)
        .max(f64::MIN_POSITIVE)
}

/// The share of the variance that `fit` may miss on its [cliffs](CLIFF): as much as at its runs `x` that
/// lie there, and with none all of it.
pub(super) fn on_cliffs(fit: &Conditioned, x: ArrayView2<f64>, sample: &Quadrature) -> f64 {
    let are_steep = |points| {
        let squares = linalg::column_energies(fit.process.standardised_slopes(points).t());
        squares.mapv(|square| f64::from(square > CLIFF * CLIFF))
    };
    match are_steep(sample.points.view()).dot(&sample.weights) {
        0.0 => 0.0,
        share => {
            let runs = are_steep(x.view());
            let error = if runs.sum() > 0.0 {
                fit.errors.pow2().dot(&runs) / runs.sum()
            } else {
                1.0
            };
            share * error.min(1.0)
        }
    }
}

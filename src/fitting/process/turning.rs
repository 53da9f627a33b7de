//! Turning a span that noisy slopes left slightly off, by a Gauss-Newton step on the values.
//!
//! With A + E in place of A, the value at x changes by grad g . E x. If the entries of E are independent,
//! that is one more Gaussian process, which may explain what looked like noise.

use ndarray::{Array2, ArrayView2, Axis};

use crate::error::Result;
use crate::linalg::{self, Cholesky};
use crate::model::GaussianProcess;

/// A turn must raise the log-likelihood by this.
const LEAST_EVIDENCE: f64 = 4.0;

/// Doubt of this many times the noise leaves a span as good as free.
const FREE: f64 = 1e3;

/// A better span for `process`, whose runs are at `points`, if they favour one. The variance of the
/// true noise is at least `least_noise`, in latent units, and the share `kept` of the rest is left as noise.
pub(super) fn turned(
    process: &GaussianProcess,
    span: &Array2<f64>,
    points: ArrayView2<f64>,
    least_noise: f64,
    kept: f64,
) -> Result<Option<Array2<f64>>> {
    let (stored, (slopes, across, effect)) = (&process.stored, effect(process, points));
    let movable = (1.0 - kept) * (stored.kernel.noise - least_noise);
    let variance = movable / effect.diag().mean().unwrap_or(0.0);
    if !(variance.is_normal() && variance > 0.0) {
        return Ok(None);
    }
    let mut covariance = stored.kernel.covariance(stored.points.view());
    let latent = linalg::apply(covariance.view(), stored.dual.view());
    covariance.scaled_add(variance, &effect);
    linalg::add_to_diagonal(&mut covariance, -movable);
    let Ok(factor) = Cholesky::new(covariance) else {
        return Ok(None);
    };
    let dual = factor.solve(latent.view());
    let before = latent.dot(&stored.dual) + process.factor()?.log_determinant();
    if latent.dot(&dual) + factor.log_determinant() + 2.0 * LEAST_EVIDENCE > before {
        return Ok(None);
    }
    let turn = linalg::product((slopes * dual.insert_axis(Axis(1))).t(), across.view());
    linalg::nearest_orthonormal((turn * variance + span).view()).map(Some)
}

/// What a free choice of the span adds to the covariance of the runs at `points`.
pub(super) fn doubt(process: &GaussianProcess, points: ArrayView2<f64>) -> Array2<f64> {
    let (.., effect) = effect(process, points);
    let size = effect.diag().mean().unwrap_or(0.0).max(f64::MIN_POSITIVE);
    effect * (FREE * process.stored.kernel.nugget() / size).min(1.0)
}

/// The latent slopes at the `points`, their parts across the span, and the covariance that independent
/// entries of E with unit variance give to their values.
fn effect(
    process: &GaussianProcess,
    points: ArrayView2<f64>,
) -> (Array2<f64>, Array2<f64>, Array2<f64>) {
    let frame = &process.stored.frame;
    let along = frame.project(points);
    let across = &points - frame.lift(along.view());
    let slopes = process.latent_slopes(along.view()).1;
    let covariance = linalg::gram(slopes.view()) * linalg::gram(across.view());
    (slopes, across, covariance)
}

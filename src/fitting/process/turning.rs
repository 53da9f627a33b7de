//! Turning a span that noisy slopes left slightly off, by a Gauss-Newton step on the values.
//!
//! With A + E in place of A, the value at x changes by grad g . E x. If the entries of E are independent,
//! that is one more Gaussian process, which may explain what looked like noise.

use ndarray::{Array2, ArrayView2, Axis};

use crate::error::Result;
use crate::linalg::{self, Cholesky};
use crate::model::GaussianProcess;

/// The share of the process's noise that is left as such.
const KEPT_NOISE: f64 = 0.05;

/// A turn must raise the log-likelihood by this.
const LEAST_EVIDENCE: f64 = 4.0;

/// A better span for `process`, whose runs are at `points`, if they favour one. The variance of the
/// true noise is at least `least_noise`, in latent units.
pub(super) fn turned(
    process: &GaussianProcess,
    span: &Array2<f64>,
    points: ArrayView2<f64>,
    least_noise: f64,
) -> Result<Option<Array2<f64>>> {
    let (stored, along) = (&process.stored, linalg::product(points, span.t()));
    let across = &points - linalg::product(along.view(), span.view());
    let slopes = process.latent_slopes(along.view()).1;
    let effect = linalg::gram(slopes.view()) * linalg::gram(across.view());
    let movable = (1.0 - KEPT_NOISE) * (stored.kernel.noise - least_noise);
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
    // The nearest orthonormal rows, so that the coordinates keep their meaning.
    let svd = linalg::svd((turn * variance + span).view())?;
    Ok(Some(linalg::product(svd.left.view(), svd.right.t())))
}

//! Telling early that gradients fill most of the space.

use ndarray::{ArrayView2, Axis};

use crate::error::Result;
use crate::linalg::{self, LeastSquares};
use crate::real::Real;

/// How sure the test must be, in standard deviations: a rank of d/2 fails it under once in 200.
const SIGMAS: f64 = 2.3;

/// Whether the columns of `gradients` come from more than half of the `dim` dimensions.
///
/// Vectors spread over r dimensions have a mean squared cosine of 1/r, so some fifteen of them
/// measure r without spanning it. The first third are projected out, so that a few strong
/// directions cannot hide a full remainder.
pub(super) fn fills_most_of_the_space<T: Real>(
    gradients: ArrayView2<T>,
    dim: usize,
) -> Result<bool> {
    let (older, newer) = gradients.split_at(Axis(1), gradients.ncols() / 3);
    let count = newer.ncols() as f64;
    let pairs = count * (count - 1.0) / 2.0;
    let least_share = 1.0 - SIGMAS * (2.0 / pairs).sqrt();
    if least_share.is_nan() || least_share <= 0.0 || 2 * gradients.ncols() > dim {
        return Ok(false);
    }
    let mut fresh = LeastSquares::new(older)?.residual(newer);
    fresh /= &fresh.map_axis(Axis(0), linalg::norm);
    let cosines = linalg::product(fresh.t(), fresh.view());
    let mean_square = (linalg::norm(cosines.view()).f64().powi(2) - count) / (2.0 * pairs);
    Ok(mean_square < least_share * 2.0 / (dim - older.ncols()) as f64)
}

//! Telling early that more gradients would only add more directions.

use ndarray::{Array2, ArrayView2, Axis};

use crate::data::Subspace;
use crate::error::Result;
use crate::linalg::{self, LeastSquares};
use crate::real::Real;

/// How sure the test must be, in standard deviations: a rank of d/2 fails it under once in 200.
const SIGMAS: f64 = 2.3;

/// A tail is this many directions, beyond a fall in energy by this factor. The weakest directions of
/// a sum fall away too, but one by one.
const TAIL_DIRECTIONS: usize = 6;
const FALL_BEFORE_TAIL: f64 = 10.0;

/// The share of the tolerance that a tail may hold.
const TAIL_SHARE_OF_TOLERANCE: f64 = 0.01;

/// The cosines between the parts of the columns of `vectors` that the columns of `span` leave.
fn cosines_outside<T: Real>(span: ArrayView2<T>, vectors: ArrayView2<T>) -> Result<Array2<T>> {
    let mut outside = LeastSquares::new(span)?.residual(vectors);
    outside /= &outside.map_axis(Axis(0), linalg::norm);
    Ok(linalg::product(outside.t(), outside.view()))
}

/// Whether the spectrum ends in many directions that `tolerance` does not need. A slight departure
/// from a sum can have as many as f has inputs.
pub(super) fn has_a_faint_tail<T: Real>(subspace: &Subspace<T>, tolerance: f64) -> bool {
    let energies = subspace.eigenvalues().to_vec();
    let allowed = TAIL_SHARE_OF_TOLERANCE * tolerance * energies.iter().sum::<f64>();
    let rank = subspace.rank().min(energies.len());
    (1..=rank.saturating_sub(TAIL_DIRECTIONS)).any(|first| {
        energies[first - 1] > FALL_BEFORE_TAIL * energies[first]
            && energies[first..].iter().sum::<f64>() < allowed
    })
}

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
    let cosines = cosines_outside(older, newer)?;
    let mean_square = (linalg::norm(cosines.view()).f64().powi(2) - count) / (2.0 * pairs);
    Ok(mean_square < least_share * 2.0 / (dim - older.ncols()) as f64)
}

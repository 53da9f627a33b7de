//! Telling early that more gradients would only add more directions.

use ndarray::{Array2, ArrayView2, Axis};

use crate::data::{Derivatives, Subspace};
use crate::error::Result;
use crate::linalg::{self, LeastSquares};
use crate::real::Real;
use crate::statistics::median;

/// How sure the test must be, in standard deviations: a rank of d/2 fails it under once in 200.
const SIGMAS: f64 = 2.3;

/// A tail is this many directions, beyond a fall in energy by this factor. The weakest directions of
/// a sum fall away too, but one by one.
const TAIL_DIRECTIONS: usize = 6;
const FALL_BEFORE_TAIL: f64 = 10.0;

/// The share of the tolerance that a tail may hold.
const TAIL_SHARE_OF_TOLERANCE: f64 = 0.01;

/// A remainder is diffuse if it surely has more directions than this, on more inputs than that.
/// Following it would take thousands of queries, for a rank too high to fit a profile in.
const DIFFUSE_DIRECTIONS: f64 = 24.0;
const DIFFUSE_INPUTS: usize = 100;

/// The median of a squared normal number, and the relative error of that median in one draw.
const MEDIAN_SQUARE: f64 = 0.455;
const ERROR_OF_MEDIAN: f64 = 2.33;

/// Leading directions leave at most this share of the energy, and are at most a third of those found.
const REMAINDER: f64 = 0.05;

/// The directions before the widest gap of the spectrum, if a few carry nearly all of it.
pub(super) fn leading_directions<T: Real>(subspace: &Subspace<T>) -> Result<Option<Subspace<T>>> {
    let energies = subspace.eigenvalues().to_vec();
    let allowed = REMAINDER * energies.iter().sum::<f64>();
    let gap = |rank: &usize| energies[rank - 1] / energies[*rank];
    (1..=subspace.rank().min(energies.len()) / 3)
        // Eigenvalues that overflow or vanish have no gaps to read.
        .filter(|_| allowed.is_normal())
        .filter(|&rank| energies[rank..].iter().sum::<f64>() <= allowed)
        .max_by(|a, b| gap(a).total_cmp(&gap(b)))
        .map(|rank| subspace.leading(rank))
        .transpose()
}

/// Whether what the `leading` directions leave of the gradients is spread over very many others.
/// The median cosine is used, since mirrored points give some that are nearly 1.
pub(super) fn is_diffuse_beyond<T: Real>(
    leading: &Subspace<T>,
    gradients: &Derivatives<T>,
) -> Result<bool> {
    let basis = leading.basis();
    if basis.inputs() != gradients.rows() || gradients.rows().len() <= DIFFUSE_INPUTS {
        return Ok(false);
    }
    let cosines = cosines_outside(basis.weights().t(), gradients.values())?;
    let pairs = cosines
        .indexed_iter()
        .filter(|((row, column), _)| row < column);
    let squares = Vec::from_iter(pairs.map(|(_, cosine)| cosine.f64().powi(2)));
    let least_share = 1.0 - SIGMAS * ERROR_OF_MEDIAN / (squares.len() as f64).sqrt();
    Ok(median(&squares) / MEDIAN_SQUARE < least_share / DIFFUSE_DIRECTIONS)
}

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

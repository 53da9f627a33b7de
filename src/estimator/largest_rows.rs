//! Active coordinates.

use ndarray::{Array2, Axis};

use super::{SubspaceEstimator, mean_square, require_rank_within_dim};
use crate::context::Context;
use crate::data::{Derivatives, Directions, Subspace};
use crate::error::{Result, require_size};
use crate::linalg;
use crate::real::Real;
use crate::stage::{Plan, Stage};

/// The basis is a dense k x k block.
const MAX_COUNT: u128 = 5_000;

/// The longest rows that are only cross-talk are closer than this ratio.
const CLEAR_LEAD: f64 = 1.25;

/// The k inputs whose rows of X^ are longest (Schnass and Vybiral). Rows of zeros are never taken.
#[derive(Clone, Copy, Debug)]
pub struct LargestRows {
    count: usize,
}

impl LargestRows {
    /// Takes `count` inputs, at most 5000.
    pub fn new(count: usize) -> Self {
        Self { count }
    }
}

impl Stage for LargestRows {
    fn check(&self, plan: &Plan) -> Result<()> {
        require_rank_within_dim(self.count, plan)?;
        require_size(
            "the number of active inputs",
            &[self.count],
            MAX_COUNT,
            "ask for fewer",
        )
    }
}

impl<T: Real> SubspaceEstimator<T> for LargestRows {
    fn estimate(&self, x: &Derivatives<T>, cx: &Context) -> Result<Subspace<T>> {
        let lengths = x.values().map_axis(Axis(1), linalg::norm);
        let mut ranked: Vec<(usize, T)> = x.rows().iter().copied().zip(lengths).collect();
        ranked.retain(|&(_, length)| length > T::zero());
        ranked.sort_by(|a, b| b.1.f64().total_cmp(&a.1.f64()));
        // The runners-up stay in the spectrum, to show how clear the choice was.
        ranked.truncate(self.count.saturating_mul(2));
        let eigenvalues = ranked
            .iter()
            .map(|&(_, length)| mean_square(length, x.count()))
            .collect();
        let is_unclear = (ranked
            .get(self.count)
            .zip(ranked.get(self.count.wrapping_sub(1))))
        .is_some_and(|(left, taken)| taken.1.f64() < CLEAR_LEAD * left.1.f64());
        ranked.truncate(self.count);

        let mut inputs: Vec<usize> = ranked.iter().map(|&(input, _)| input).collect();
        inputs.sort_unstable();
        let weight = |(row, column): (usize, usize)| {
            if ranked[row].0 == inputs[column] {
                T::one()
            } else {
                T::zero()
            }
        };
        let weights = Array2::from_shape_fn((ranked.len(), inputs.len()), weight);
        let subspace = Subspace::new(Directions::new(cx.dim(), inputs, weights)?, eigenvalues)?;
        Ok(match is_unclear {
            true => subspace.with_remark(
                "The last input taken hardly stands out from those left, so f may not depend on it.",
            ),
            false => subspace,
        })
    }
}

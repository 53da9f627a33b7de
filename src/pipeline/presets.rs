//! The talk's first-order algorithms, as configurations.
//!
//! Each draws `points` base points (on the sphere for a ball, uniformly for a box) and takes forward
//! differences along `directions` vectors of signs, for `points * (directions + 1)` queries.

use super::{Pipeline, PipelineBuilder};
use crate::decoder::{BackProjection, BasisPursuit};
use crate::estimator::{LargestColumn, LargestRows, TruncatedSvd};
use crate::real::Real;
use crate::sampler::{Design, Points, Probes};

impl<T: Real> Pipeline<T> {
    /// Finds the `count` inputs on which f depends, as the longest rows of Phi^T Y. A good verdict
    /// means that they include all such inputs. If `count` is too large, the rest are arbitrary.
    pub fn active_coordinates(
        count: usize,
        points: usize,
        directions: usize,
    ) -> PipelineBuilder<T> {
        Self::random_signs(points, directions)
            .decoder(BackProjection::default())
            .estimator(LargestRows::new(count))
    }

    /// Algorithm 1: the one direction of f(x) = g(a . x), as the longest gradient that basis pursuit
    /// decodes.
    pub fn algorithm_1(points: usize, directions: usize) -> PipelineBuilder<T> {
        Self::random_signs(points, directions).estimator(LargestColumn)
    }

    /// Algorithm 2: the `rank` directions of f(x) = g(Ax), as the leading singular vectors of the
    /// gradients that basis pursuit decodes.
    pub fn algorithm_2(rank: usize, points: usize, directions: usize) -> PipelineBuilder<T> {
        Self::random_signs(points, directions).estimator(TruncatedSvd::with_rank(rank))
    }

    fn random_signs(points: usize, directions: usize) -> PipelineBuilder<T> {
        Self::builder(Design::new(
            Points::Standard(points),
            Probes::Signs(directions),
        ))
        .decoder(BasisPursuit::default())
    }
}

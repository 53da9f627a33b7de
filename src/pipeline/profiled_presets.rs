//! The talk's algorithms whose models predict without f, as configurations.

use super::{Pipeline, PipelineBuilder};
use crate::decoder::{BasisPursuit, LeastSquares};
use crate::estimator::{LargestColumn, SpectralAscent};
use crate::oracle::SecondDifference;
use crate::real::Real;
use crate::sampler::{Design, Diagonal, Points, Probes};
use crate::synthesizer::{DiagonalInterpolation, DualBasis};

impl<T: Real> Pipeline<T> {
    /// Algorithms 3, 4 and 5: the directions and profiles of f(x) = sum of g_i(a_i . x), for
    /// m = `ridges` nearly orthonormal a_i.
    ///
    /// It takes a Hessian at each of `points` uniform points, for (d + 1)(d + 2) / 2 queries each.
    /// `points` must be at least m, and 2 m is a good choice.
    #[doc(alias = "algorithm_3", alias = "algorithm_4")]
    pub fn algorithm_5(ridges: usize, points: usize) -> PipelineBuilder<T> {
        Self::builder(Design::new(Points::Uniform(points), Probes::Axes))
            .oracle(SecondDifference::forward())
            .decoder(LeastSquares::default())
            .estimator(SpectralAscent::new(ridges))
            .synthesizer(DualBasis::default())
    }

    /// Cohen, Daubechies, DeVore, Kerkyacharian and Picard: f(x) = g(a . x) on a box, for a
    /// compressible a with no negative entry, from at most 3 L + 2 queries. L is `resolution`.
    ///
    /// The direction found has unit length; divide it by its sum for their a.
    pub fn cohen(resolution: usize) -> PipelineBuilder<T> {
        Self::builder(Diagonal::new(resolution))
            .decoder(BasisPursuit::default())
            .estimator(LargestColumn)
            .synthesizer(DiagonalInterpolation::new(resolution))
    }
}

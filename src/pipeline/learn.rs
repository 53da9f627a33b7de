//! The presets with no parameters.

use super::{Pipeline, PipelineBuilder};

use crate::decoder::SparseBayes;
use crate::oracle::NoiseAwareDifference;
use crate::real::Real;
use crate::sampler::Adaptive;
use crate::synthesizer::{PrincipalAxes, RidgeSum, Surrogate};

impl<T: Real> Pipeline<T> {
    /// Learns f(x) = g(Ax) from as few queries as it can, with no rank, sparsity or step to choose.
    /// It measures the noise, works around failed runs, and stops when fresh points confirm the
    /// answer or the [`budget`](PipelineBuilder::budget) is spent.
    pub fn learn() -> PipelineBuilder<T> {
        Self::builder(Adaptive::default())
            .oracle(NoiseAwareDifference)
            .decoder(SparseBayes)
            .synthesizer(Surrogate)
    }

    /// Learns f(x) = sum of g_i(a_i . x): the number of ridges, their directions, which need not be
    /// orthogonal, and their profiles. It is [`learn`](Self::learn) with [`RidgeSum`] as the
    /// synthesizer, and has the same options.
    pub fn learn_sum() -> PipelineBuilder<T> {
        Self::learn()
            .sampler(Adaptive::for_sums(RidgeSum::<T>::MAX_RIDGES))
            .synthesizer(RidgeSum::default())
    }
}

impl<T: Real> PipelineBuilder<T> {
    /// Finds the directions only, and spends nothing on a stand-alone profile. The ridges of a sum are
    /// found by fitting their profiles, so for [`Pipeline::learn_sum`] and [`Pipeline::algorithm_5`] it
    /// changes nothing.
    pub fn without_profile(self) -> Self {
        match self.0.synthesizer.finds_directions() {
            true => self,
            false => self.synthesizer(PrincipalAxes),
        }
    }
}

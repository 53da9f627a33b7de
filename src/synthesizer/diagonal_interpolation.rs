//! The model of Cohen, Daubechies, DeVore, Kerkyacharian and Picard.

use ndarray::{Array1, Array2};

use super::RidgeSynthesizer;
use crate::context::Context;
use crate::data::{Samples, Subspace};
use crate::error::{Result, require};
use crate::function::Evaluator;
use crate::model::{Additive, Model, Profile};
use crate::real::Real;
use crate::sampler::Diagonal;
use crate::stage::{Plan, Stage};

/// Past this degree the nodes are fitted by least squares, whose cost is then linear in them.
const HIGHEST_DEGREE: usize = 512;

/// The polynomial g^ through the values of f on the diagonal of a box, for one direction with no
/// negative weight. After a [`Diagonal`] sampler of the same resolution it costs no queries.
#[derive(Clone, Copy, Debug)]
pub struct DiagonalInterpolation(Diagonal);

impl DiagonalInterpolation {
    /// Through L + 1 Chebyshev nodes, where L is `resolution`.
    pub fn new(resolution: usize) -> Self {
        Self(Diagonal::new(resolution))
    }
}

impl Stage for DiagonalInterpolation {
    fn check(&self, plan: &Plan) -> Result<()> {
        self.0.check(plan)
    }
}

impl<T: Real> RidgeSynthesizer<T> for DiagonalInterpolation {
    fn synthesize(
        &self,
        subspace: &Subspace<T>,
        _paid: &Samples<T>,
        f: &mut Evaluator<T>,
        cx: &Context,
    ) -> Result<Model<T>> {
        let count = subspace.directions().count();
        let rule = "the diagonal gives the profile of one; use `LargestColumn`";
        require(count <= 1, "the number of directions", count, rule)?;
        let nodes = self.0.nodes(f)?;
        // a^ . x is this multiple of the place on the diagonal.
        let sum = subspace.directions().weights().mapv(T::f64).sum();
        let y = Array2::from_shape_fn((nodes.len(), count), |(node, _)| nodes[node].0 * sum);
        let values: Array1<f64> = nodes.iter().map(|node| node.1).collect();
        let reach = sum.abs().max(f64::EPSILON);
        let degree = nodes.len().saturating_sub(1).min(HIGHEST_DEGREE);
        let profile = Additive::fit(
            y.view(),
            values.view(),
            &vec![(-reach, reach); count],
            degree,
        )?;

        let mut subspace = subspace.clone();
        if Diagonal::misses(&subspace, cx.tolerance) {
            subspace = subspace.with_remark(
                "The direction has weights of both signs, so the diagonal misses part of the profile. \
                 If those of f have one sign, raise the resolution; if not, use Algorithm 1.",
            );
        }
        Model::new(cx.domain.clone(), subspace, Profile::Additive(profile))
    }
}

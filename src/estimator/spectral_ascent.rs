//! Algorithms 3 and 4 as a stage.

use ndarray::{Array2, Axis};

use super::hessians::on_inputs_in_use;
use super::{SubspaceEstimator, require_rank_within_dim};
use crate::context::Context;
use crate::data::{Derivatives, Directions, Subspace};
use crate::error::{Result, require};
use crate::hessian::{Ascent, Span, unpack};
use crate::real::Real;
use crate::stage::{Order, Plan, Stage};

/// The directions of a sum of ridges: the [`Span`] of the Hessians, cut to the number of ridges, and
/// the maximisers that an [`Ascent`] finds in it. If there are fewer, a
/// [remark](Subspace::remarks) says so.
///
/// The subspace's eigenvalues are mean squares of second derivatives.
#[derive(Clone, Copy, Debug)]
pub struct SpectralAscent {
    ridges: usize,
    ascent: Ascent,
}

impl SpectralAscent {
    /// Looks for m = `ridges` directions.
    pub fn new(ridges: usize) -> Self {
        let ascent = Ascent::default();
        Self { ridges, ascent }
    }

    /// With these settings of Algorithm 3.
    #[must_use]
    pub fn with_ascent(self, ascent: Ascent) -> Self {
        Self { ascent, ..self }
    }

    /// Says why `found` is short, if the span had the given `rank`.
    fn shortfall(&self, found: usize, rank: usize) -> String {
        let reason = if rank < self.ridges {
            format!(
                "the Hessians span {rank} dimensions above their error. \
                 There may be no more curved ridges; if there are, use more points or central differences"
            )
        } else {
            "no other matrix in the span of the Hessians is near rank one. \
             f may have another number of ridges, nearly parallel ones, or noise that needs a longer step"
                .into()
        };
        format!(
            "Found {found} of the {} ridges asked for: {reason}.",
            self.ridges
        )
    }
}

impl Stage for SpectralAscent {
    fn check(&self, plan: &Plan) -> Result<()> {
        require_rank_within_dim(self.ridges, plan)?;
        let points = plan.points.unwrap_or(usize::MAX);
        let rule = format_args!("{points} Hessians span at most {points} ridges; use more points");
        require(
            self.ridges <= points,
            "the number of ridges",
            self.ridges,
            rule,
        )?;
        self.ascent.validate()
    }
}

impl<T: Real> SubspaceEstimator<T> for SpectralAscent {
    fn order(&self) -> Order {
        Order::Hessian
    }

    fn estimate(&self, x: &Derivatives<T>, cx: &Context) -> Result<Subspace<T>> {
        let (inputs, hessians) = on_inputs_in_use(x, cx.dim())?;
        if inputs.is_empty() {
            return Ok(Subspace::empty(cx.dim()).with_remark(self.shortfall(0, 0)));
        }
        let span = Span::above_noise(hessians.view(), self.ridges, x.noise_floor())?;
        let directions = self.ascent.find_directions(&span, cx.seed)?.directions;

        let found = directions.nrows();
        let mut curvatures = Array2::zeros((inputs.len(), 0));
        for hessian in hessians.columns() {
            curvatures
                .append(Axis(1), unpack(hessian)?.view())
                .expect("the Hessians have one size");
        }
        let ridges = Directions::new(cx.dim(), inputs, directions)?;
        let subspace = Subspace::from_ridges_and_derivatives(ridges, curvatures.view(), x.count())?;
        Ok(match found < self.ridges {
            true => subspace.with_remark(self.shortfall(found, span.rank())),
            false => subspace,
        })
    }
}

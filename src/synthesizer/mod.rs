//! A model from the directions.

mod diagonal_interpolation;
mod dual_basis;
mod polynomial;
mod restriction;

pub use diagonal_interpolation::DiagonalInterpolation;
pub use dual_basis::DualBasis;
pub use polynomial::PolynomialFit;
pub use restriction::Restriction;

use crate::context::Context;
use crate::data::{Samples, Subspace};
use crate::error::Result;
use crate::function::Evaluator;
use crate::model::Model;
use crate::real::Real;
use crate::stage::Stage;

/// Builds f^ from A^.
pub trait RidgeSynthesizer<T: Real>: Stage {
    /// A model on `subspace`, or on a refinement of it. `paid` holds values that cost nothing more.
    ///
    /// The subspace may be empty and the budget spent. A stand-alone model is then checked at
    /// `cx.check_points` fresh points, so leave that many queries if the budget allows.
    fn synthesize(
        &self,
        subspace: &Subspace<T>,
        paid: &Samples<T>,
        f: &mut Evaluator<T>,
        cx: &Context,
    ) -> Result<Model<T>>;
}

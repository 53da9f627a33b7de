//! Directions from decoded derivatives.

mod hessians;
mod joint_diagonalisation;
mod largest_column;
mod largest_rows;
mod spectral_ascent;
mod truncated_svd;

pub(crate) use hessians::squares_of;
pub use joint_diagonalisation::JointDiagonalisation;
pub use largest_column::LargestColumn;
pub use largest_rows::LargestRows;
pub use spectral_ascent::SpectralAscent;
pub use truncated_svd::TruncatedSvd;

use crate::context::Context;
use crate::data::{Derivatives, Subspace};
use crate::error::{Result, require, require_nonzero};
use crate::real::Real;
use crate::stage::{Order, Plan, Stage};

/// Finds A^ from X^. Test your own with [`check_estimator`](crate::conformance::check_estimator).
///
/// [`Subspace::new`] takes orthonormal rows and [`Subspace::from_ridges`] any independent unit rows.
/// For a singular value decomposition, call [`TruncatedSvd`] from your own.
pub trait SubspaceEstimator<T: Real>: Stage {
    /// Whether it reads gradients or Hessians. It must agree with the oracle.
    fn order(&self) -> Order {
        Order::Gradient
    }

    /// The subspace, with fewer directions than were asked for if the data hold no more. `x` may
    /// have no columns, or only zeros.
    fn estimate(&self, x: &Derivatives<T>, cx: &Context) -> Result<Subspace<T>>;
}

fn require_rank_within_dim(rank: usize, plan: &Plan) -> Result<()> {
    require_nonzero("the rank", rank)?;
    plan.dim.map_or(Ok(()), |dim| {
        require(
            rank <= dim,
            "the rank",
            rank,
            format_args!("it cannot exceed the {dim} free inputs"),
        )
    })
}

/// The mean square of `count` numbers whose Euclidean length is `length`.
fn mean_square<T: Real>(length: T, count: usize) -> f64 {
    (length.f64() / (count as f64).sqrt()).powi(2)
}

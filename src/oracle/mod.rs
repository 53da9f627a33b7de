//! What f does at the sampled points: a system Y ~ Phi X.

mod difference;
mod exact;
mod noise_aware;
mod second_difference;
mod stencil;

pub use difference::{CentralDifference, Difference, ForwardDifference};
pub use exact::ExactGradient;
use ndarray::ArrayView2;
pub use noise_aware::NoiseAwareDifference;
pub use second_difference::SecondDifference;

use crate::decoder::System;
use crate::error::Result;
use crate::function::Evaluator;
use crate::real::Real;
use crate::sensing::Sensing;
use crate::stage::{Order, Stage};

/// Measures derivatives of f along given directions. Test your own with
/// [`check_oracle`](crate::conformance::check_oracle).
pub trait DirectionalOracle<T: Real>: Stage {
    /// Whether a column of X is a gradient or a Hessian.
    fn order(&self) -> Order {
        Order::Gradient
    }

    /// The largest multiple of a direction by which a probe leaves its base point. The
    /// [`Lab`](crate::sampler::Lab) moves base points inward to leave that much room.
    fn reach(&self, f: &mut Evaluator<T>) -> Result<f64>;

    /// A column of y for each row of `points`, with an entry for each row of `phi`. Points that
    /// cannot be measured in full, for failed runs or for lack of budget, are left out.
    ///
    /// Points and directions are in normalised coordinates, as `f` takes them. State the error of each
    /// column with [`System::with_noise`], or later stages take it to be exact.
    fn measure(
        &self,
        f: &mut Evaluator<T>,
        points: ArrayView2<T>,
        phi: &Sensing<T>,
    ) -> Result<System<T>>;
}

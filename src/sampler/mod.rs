//! Where to look: base points and directions.

mod adaptive;
mod design;
mod diagonal;
mod lab;

pub use adaptive::Adaptive;
pub use design::{Design, Points, Probes};
pub use diagonal::Diagonal;
pub use lab::Lab;
pub(crate) use lab::Sampled;

use crate::context::Context;
use crate::error::Result;
use crate::real::Real;
use crate::stage::{Plan, Stage};

/// Chooses points and directions, and has a [`Lab`] measure them: once, or in a loop that reacts
/// to what it sees.
///
/// `examples/custom_pipeline.rs` has stages of a user's own, and [`conformance`](crate::conformance)
/// tests them.
pub trait Sampler<T: Real>: Stage {
    /// Fills in the numbers of points and directions, if they are known in advance, so that other
    /// stages can refuse them before any query.
    fn describe(&self, _plan: &mut Plan) {}

    /// Measures, and [keeps](Lab::keep) the systems that are to be decoded.
    fn sample(&self, lab: &mut Lab<T>, cx: &Context) -> Result<()>;
}

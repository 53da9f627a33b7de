//! What passes from one stage to the next.

mod derivatives;
mod directions;
mod level_set;
mod samples;
mod subspace;

pub use derivatives::{Derivatives, Measurements};
pub use directions::Directions;
pub use samples::Samples;
pub(crate) use subspace::orthonormal_rows;
pub use subspace::{Subspace, subspace_distance};

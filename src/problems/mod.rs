//! Test functions with known answers, for examples, tests and studies.

mod coordinates;
mod physical;
mod planted;

pub use coordinates::{cone, oscillating_sum};
pub use physical::Physical;
pub use planted::PlantedRidge;

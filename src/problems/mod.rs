//! Test functions with known answers, for examples, tests and studies.

mod coordinates;
mod physical;
mod planted;
mod planted_sum;

pub use coordinates::{cone, oscillating_sum};
pub use physical::Physical;
pub use planted::PlantedRidge;
pub use planted_sum::PlantedSum;

//! Learn ridge functions from point queries.

pub mod decoder;
mod error;
pub mod hessian;
mod linalg;
pub mod random;
mod real;
pub mod sensing;
mod stage;
pub mod theory;

pub use error::{Error, Result};
pub use ndarray;
pub use real::Real;
pub use stage::{Order, Plan, Stage};

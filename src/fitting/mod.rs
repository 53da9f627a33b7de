//! Fitting profiles and directions to values of f. It is all in `f64`, and makes no queries.

mod polynomial;
mod projection;
mod spectrum;
mod table;

pub(crate) use polynomial::{Fitted, TotalDegree};
pub(crate) use projection::{Family, Projection};
pub(crate) use spectrum::{Spectrum, uniform_coordinates};
pub(crate) use table::Table;

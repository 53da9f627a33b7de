//! Fitting profiles and directions to values of f. It is all in `f64`, and makes no queries.

mod additive;
mod landmarks;
mod polynomial;
mod projection;
mod resampling;
mod ridge;
mod sparse;
mod spectrum;
mod table;

pub(crate) use additive::Series;
pub(crate) use landmarks::Landmarks;
pub(crate) use polynomial::{Fitted, TotalDegree};
pub(crate) use projection::{Family, Projection};
pub(crate) use resampling::{Replicate, Resampler, draw_rows};
pub(crate) use ridge::{RidgeSearch, fit_along};
pub(crate) use sparse::Supported;
pub(crate) use spectrum::{Spectrum, uniform_coordinates};
pub(crate) use table::{Table, folds};

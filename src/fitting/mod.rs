//! Fitting profiles and directions to values of f. It is all in `f64`, and makes no queries.

mod additive;
mod coverage;
mod landmarks;
mod moments;
mod polynomial;
mod process;
mod projection;
mod quadrature;
mod resampling;
mod spectrum;
mod table;

pub(crate) use additive::Series;
pub(crate) use coverage::{Coverage, Lack, Unseen};
pub(crate) use landmarks::Landmarks;
pub(crate) use moments::Principal;
pub(crate) use polynomial::{Fitted, TotalDegree, fit_along};
pub(crate) use process::{
    Blocks, Conditioned, MOST_FOR_SEARCH, Observations, Regression, Rows, Search, Slopes, Trial,
};
pub(crate) use projection::{Family, Projection};
pub(crate) use quadrature::Quadrature;
pub(crate) use resampling::Replicate;
pub(crate) use spectrum::{Spectrum, uniform_coordinates};
pub(crate) use table::{Table, folds};

//! Fitting profiles and directions to values of f. It is all in `f64`, and makes no queries.

mod additive;
mod landmarks;
mod moments;
mod polynomial;
mod process;
mod projection;
mod quadrature;
mod resampling;
mod ridge;
mod screening;
mod sparse;
mod spectrum;
mod table;
mod wild;

pub(crate) use additive::Series;
pub(crate) use landmarks::Landmarks;
pub(crate) use moments::Principal;
pub(crate) use polynomial::{Fitted, TotalDegree};
pub(crate) use process::{Conditioned, Observations, Regression, Slopes};
pub(crate) use projection::{Family, Projection};
pub(crate) use quadrature::Quadrature;
pub(crate) use resampling::Replicate;
pub(crate) use ridge::{RidgeSearch, fit_along};
pub(crate) use screening::Screening;
pub(crate) use sparse::Supported;
pub(crate) use spectrum::{Spectrum, uniform_coordinates};
pub(crate) use table::{Table, folds};
pub(crate) use wild::WildBootstrap;

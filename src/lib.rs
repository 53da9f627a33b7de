//! Learns ridge functions, f(x) = g(Ax), and sums of them, from few calls of f in high dimension.
//!
//! ```
//! use ridgefn::{Domain, Pipeline, Verdict};
//!
//! let fit = Pipeline::<f64>::learn().fit(|x| (x[7] - x[420]).sin(), &Domain::cube(1000)?)?;
//! assert_eq!((fit.rank(), fit.verdict()), (1, Verdict::Good));
//! # Ok::<(), ridgefn::Error>(())
//! ```
//!
//! | To | Start at |
//! |---|---|
//! | learn a function that you can call | [`Pipeline::learn`], [`Pipeline::learn_sum`], [`Domain`] |
//! | hand points to a batch queue, and take the results later | [`Session`] |
//! | learn from runs that you already have | [`from_gradients`], [`from_samples`], [`Runs::load`] |
//! | read, use or save the result | [`Fit`], [`Model`] |
//! | run an algorithm of Fornasier's lecture | the other constructors of [`Pipeline`], and [`theory`] |
//! | replace a stage | [`Sampler`], [`DirectionalOracle`], [`SparseDecoder`], [`SubspaceEstimator`], [`RidgeSynthesizer`], and [`conformance`] to test it |
//! | decode sparse vectors | [`decoder`], [`sensing`] |
//! | compare decoders, pipelines or precisions | [`study`] |
//!
//! The manual is the README and the folder `docs` of this crate's source.

mod check;
pub mod conformance;
mod context;
mod data;
pub mod decoder;
mod domain;
mod error;
pub mod estimator;
mod fitting;
pub mod function;
pub mod hessian;
mod linalg;
pub mod model;
pub mod oracle;
mod pipeline;
#[cfg(feature = "plot")]
pub mod plot;
pub mod problems;
pub mod random;
mod real;
mod runs;
pub mod sampler;
pub mod sensing;
mod stage;
mod statistics;
pub mod study;
pub mod synthesizer;
mod table;
mod text;
pub mod theory;

pub use check::{Check, Finding, Verdict, judge};
pub use context::Context;
pub use data::{Derivatives, Directions, Measurements, Samples, Subspace, subspace_distance};
pub use decoder::SparseDecoder;
pub use domain::Domain;
pub use error::{Error, Reason, Result, Salvaged};
pub use estimator::SubspaceEstimator;
pub use function::{Function, Outcome, Parallel, Serial, WithGradient};
pub use model::Model;
pub use ndarray;
pub use oracle::DirectionalOracle;
pub use pipeline::{
    Asked, Bootstrap, Fit, Interval, Pipeline, PipelineBuilder, Session, SummaryPlot,
};
pub use rand;
pub use real::Real;
pub use runs::{Role, Run, Runs};
pub use sampler::Sampler;
pub use stage::{Order, Plan, Stage};
pub use synthesizer::RidgeSynthesizer;
pub use table::{GradientTable, SampleTable, from_gradients, from_samples};

/// The code in the manual, run as doctests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../README.md")]
    struct Readme;
    #[doc = include_str!("../docs/algorithms.md")]
    struct Algorithms;
    #[doc = include_str!("../docs/learn.md")]
    struct Learn;
    #[doc = include_str!("../docs/journal.md")]
    struct Journal;
    #[doc = include_str!("../docs/decoders.md")]
    struct Decoders;
    #[doc = include_str!("../docs/models.md")]
    struct Models;
    #[doc = include_str!("../docs/sums.md")]
    struct Sums;
    #[doc = include_str!("../docs/tables.md")]
    struct Tables;
    #[cfg(all(feature = "csv", feature = "plot"))]
    #[doc = include_str!("../docs/studies.md")]
    struct Studies;
}

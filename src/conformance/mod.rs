//! Checks that a stage of your own keeps its trait's contract.
//!
//! ```
//! use ridgefn::conformance::check_decoder;
//! use ridgefn::decoder::Omp;
//!
//! check_decoder::<f32>(Omp::default()).unwrap();
//! ```
//!
//! Each runs the stage on small, easy problems, and reports every [`Rule`] that it breaks. A problem
//! that the stage refuses, in [`Stage::check`](crate::Stage::check) or before its first query, is
//! skipped. How well a stage does on hard problems is a matter for a [`study`](crate::study).

mod black_box;
mod decoder;
mod estimator;
mod harness;
mod oracle;
mod report;
mod sampler;
mod synthesizer;

pub use decoder::check_decoder;
pub use estimator::check_estimator;
pub use oracle::check_oracle;
pub use report::{Report, Rule, Violation};
pub use sampler::{check_sampler, check_sampler_on};
pub use synthesizer::check_synthesizer;

//! Repeated trials with known answers: comparisons, sweeps and phase diagrams.
//!
//! An [`Experiment`] says what one trial does and who competes in it. A [`Study`] repeats it, at one
//! setting or over one or two [`Parameter`]s, and gives [`Results`] that print as a table.
//!
//! ```
//! use ridgefn::decoder::{BasisPursuit, Omp};
//! use ridgefn::study::{Decoders, Experiment, SparseVectors, Study};
//!
//! let decoders = Decoders::<f64>::new().with(Omp::default()).with(BasisPursuit::default());
//! let experiment = Experiment::sparse_vectors(SparseVectors::new(60, 200, 5), &decoders)?;
//! let results = Study::new(20).compare(&experiment)?;
//! println!("{results}");
//! assert_eq!(results.get("BasisPursuit")?.successes, 20);
//! # Ok::<(), ridgefn::Error>(())
//! ```

mod decoders;
mod experiment;
mod parameter;
mod problem;
mod results;
mod ridges;
mod runner;
mod sparse_vectors;
mod summary;
mod table;

pub use decoders::Decoders;
pub use experiment::{Experiment, Score};
pub use parameter::Parameter;
pub use problem::Problem;
pub use results::{Comparison, PhaseDiagram, Results, Sweep};
pub use runner::Study;
pub use sparse_vectors::{SparseVectors, donoho_tanner_rows};
pub use summary::{Summary, Trial};

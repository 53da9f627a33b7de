//! Plots of studies and fits, as SVG. They need the feature `plot`, and no system library or font.
//!
//! Each function gives a [`Plot`], which can take a title and more curves before it is saved alone
//! or in a [`Figure`].
//!
//! ```
//! use ridgefn::decoder::Omp;
//! use ridgefn::study::{Decoders, Experiment, Parameter, SparseVectors, Study};
//!
//! let decoders = Decoders::<f64>::new().with(Omp::default());
//! let sweep = Study::new(10).sweep(Parameter::new("rows", [10, 30, 50]), |rows| {
//!     Experiment::sparse_vectors(SparseVectors::new(rows, 200, 5), &decoders)
//! })?;
//! let svg = ridgefn::plot::success_rates(&sweep).title("5 of 200").to_svg();
//! assert!(svg.contains("success rate"));
//! # Ok::<(), ridgefn::Error>(())
//! ```

mod content;
mod figure;
mod fits;
mod layout;
mod marks;
mod scale;
mod studies;

pub use content::Plot;
pub use figure::Figure;
pub use fits::{profiles, spectrum, summary, summary_of_runs, weights};
pub use studies::{errors, heat_map, success_rates, transition_lines};

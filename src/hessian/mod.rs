//! Algorithms 3 and 4: the directions of a sum of ridges, from its Hessians.
//!
//! Every Hessian of f(x) = sum of g_i(a_i . x) lies in the span of the matrices a_i a_i^T. Among
//! the matrices of that [`Span`] with unit Frobenius norm, these have the largest operator norm, so
//! an [`Ascent`] of that norm finds them.
//!
//! ```
//! use ridgefn::hessian::{Ascent, Span};
//! use ridgefn::ndarray::array;
//!
//! // Two Hessians of a function of x + y and x - y.
//! let hessians = [array![[3.0, 1.0], [1.0, 3.0]], array![[0.0, 2.0], [2.0, 0.0_f64]]];
//! let span = Span::of_matrices(&hessians, 2)?;
//! let found = Ascent::default().find_directions(&span, 7)?;
//! assert_eq!(found.directions.nrows(), 2);
//! assert!(found.directions.iter().all(|a| (a.abs() - 0.5_f64.sqrt()).abs() < 1e-9));
//! # Ok::<(), ridgefn::Error>(())
//! ```

mod ascent;
mod packing;
mod search;
mod span;

pub(crate) use ascent::require_gain;
pub use ascent::{Ascent, Maximiser, amplify, leading_direction};
pub use packing::{pack, unpack};
pub(crate) use packing::{packed_index, packed_len, packed_weight, upper_triangle};
pub use search::Search;
pub use span::Span;

//! Sparse decoders: given Phi and Y, find a sparse X with Phi X close to Y.
//!
//! ```
//! use ridgefn::decoder::{BasisPursuit, SparseDecoder};
//! use ridgefn::ndarray::array;
//!
//! let phi = array![[1.0, 0.0, 1.0], [0.0, 1.0, 1.0]];
//! let y = array![[2.0], [2.0]];
//! let solution = BasisPursuit::default().solve(phi.view(), y.view())?;
//! assert!(solution.converged());
//! assert_eq!(solution.columns[0].indices, [2]);
//! # Ok::<(), ridgefn::Error>(())
//! ```

mod ambiguity;
mod back_projection;
mod basis_pursuit;
mod bayes;
mod column;
mod evidence;
mod factor;
mod guide;
mod homotopy;
mod iht;
mod joint;
mod least_squares;
mod linear_program;
mod omp;
mod pool;
mod support;
mod system;
mod target;

pub use back_projection::BackProjection;
pub use basis_pursuit::{BasisPursuit, Certified};
pub(crate) use bayes::Posterior;
pub use bayes::SparseBayes;
pub use column::{Column, Solution, Stop};
pub use iht::Iht;
pub use joint::JointPursuit;
pub use least_squares::LeastSquares;
pub use linear_program::LpBasisPursuit;
use ndarray::ArrayView2;
pub use omp::Omp;
pub use system::System;

use crate::error::Result;
use crate::real::Real;
use crate::stage::Stage;

/// The stage that recovers one derivative from each column of measurements. Test your own with
/// [`check_decoder`](crate::conformance::check_decoder).
pub trait SparseDecoder<T: Real>: Stage {
    /// One [`Column`] for each column of the system's y, in order. Phi may have columns of zeros.
    fn decode(&self, system: &System<T>) -> Result<Vec<Column<T>>>;

    /// Decodes any m x d matrix `phi` and m x n matrix `y`, outside a pipeline.
    fn solve(&self, phi: ArrayView2<T>, y: ArrayView2<T>) -> Result<Solution<T>> {
        let system = System::copied(phi, y, self)?;
        Solution::new(phi.ncols(), self.decode(&system)?)
    }
}

//! Sparse decoders: given Phi and Y, find a sparse X with Phi X close to Y.

mod back_projection;
mod column;
mod omp;
mod system;

pub use back_projection::BackProjection;
pub use column::{Column, Solution, Stop};
use ndarray::ArrayView2;
pub use omp::Omp;
pub use system::System;

use crate::error::Result;
use crate::real::Real;
use crate::sensing::Sensing;
use crate::stage::Stage;

/// The stage that recovers one derivative from each column of measurements.
pub trait SparseDecoder<T: Real>: Stage {
    /// One [`Column`] for each column of the system's y, in order.
    fn decode(&self, system: &System<T>) -> Result<Vec<Column<T>>>;

    /// Decodes any m x d matrix `phi` and m x n matrix `y`, outside a pipeline.
    fn solve(&self, phi: ArrayView2<T>, y: ArrayView2<T>) -> Result<Solution<T>> {
        let system = System::new(Sensing::from_dense(phi)?, y.to_owned())?;
        Solution::new(phi.ncols(), self.decode(&system)?)
    }
}

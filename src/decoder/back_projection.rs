//! Back-projection.

use super::{Column, SparseDecoder, Stop, System};
use crate::error::Result;
use crate::linalg::norm;
use crate::real::Real;
use crate::stage::Stage;

/// x_j = phi_j . y / |phi_j|^2, which is exact for orthogonal columns.
#[derive(Clone, Copy, Debug, Default)]
pub struct BackProjection {
    tolerance: f64,
}

impl BackProjection {
    /// The relative residual that counts as converged.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance }
    }
}

impl Stage for BackProjection {}

impl<T: Real> SparseDecoder<T> for BackProjection {
    fn decode(&self, system: &System<T>) -> Result<Vec<Column<T>>> {
        let phi = system.phi();
        let lengths = phi
            .column_lengths()
            .mapv(|l| if l.is_zero() { T::one() } else { l });
        let relative = T::of(self.tolerance).max(T::of(32.0) * T::epsilon());
        let decode = |(y, &noise): (ndarray::ArrayView1<T>, &T)| {
            let x = phi.correlate(y)? / &lengths / &lengths;
            let residual = norm((&y - phi.apply(x.view())?).view());
            let met = residual <= noise.max(relative * norm(y));
            let stop = if met { Stop::Converged } else { Stop::OnePass };
            Ok(Column::from_dense(x.view(), residual, stop))
        };
        system
            .y()
            .columns()
            .into_iter()
            .zip(system.noise())
            .map(decode)
            .collect()
    }
}

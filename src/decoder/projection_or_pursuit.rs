//! The decoder of [`Pipeline::learn`](crate::Pipeline::learn).

use super::{BackProjection, BasisPursuit, Column, SparseDecoder, System};
use crate::error::Result;
use crate::real::Real;
use crate::stage::Stage;

/// Back-projection where that is exact, as it is on the adaptive sampler's orthonormal rows, and
/// basis pursuit if the user has put in another sampler.
pub(crate) struct ProjectionOrPursuit;

impl Stage for ProjectionOrPursuit {}

impl<T: Real> SparseDecoder<T> for ProjectionOrPursuit {
    fn decode(&self, system: &System<T>) -> Result<Vec<Column<T>>> {
        let projected = BackProjection::default().decode(system)?;
        match projected.iter().all(|column| column.stop.is_success()) {
            true => Ok(projected),
            false => BasisPursuit::default().decode(system),
        }
    }
}

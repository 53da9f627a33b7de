//! The direction of Algorithm 1.

use ndarray::{Axis, array};

use super::{SubspaceEstimator, mean_square};
use crate::context::Context;
use crate::data::{Derivatives, Directions, Subspace};
use crate::error::Result;
use crate::linalg;
use crate::real::Real;
use crate::stage::Stage;
use crate::statistics::position_of_largest;

/// The longest column of X^, normalised: the one direction of a ridge function with k = 1.
#[derive(Clone, Copy, Debug, Default)]
pub struct LargestColumn;

impl Stage for LargestColumn {}

impl<T: Real> SubspaceEstimator<T> for LargestColumn {
    fn estimate(&self, x: &Derivatives<T>, cx: &Context) -> Result<Subspace<T>> {
        let values = x.values();
        let lengths = values.map_axis(Axis(0), linalg::norm);
        let longest = position_of_largest(lengths.iter().map(|length| length.f64()));
        let Some(longest) = longest.filter(|&column| lengths[column] > T::zero()) else {
            return Ok(Subspace::empty(cx.dim()));
        };
        let direction = &values.column(longest) / lengths[longest];
        let slopes = linalg::apply(values.t(), direction.view());
        let basis = Directions::new(cx.dim(), x.rows().to_vec(), direction.insert_axis(Axis(0)))?;
        Subspace::new(
            basis,
            array![mean_square(linalg::norm(slopes.view()), x.count())],
        )
    }
}

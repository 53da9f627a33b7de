//! Sums of series of one coordinate each.

use ndarray::{Array2, ArrayView1, ArrayView2, s};

use super::Family;
use crate::error::Result;
use crate::model::{Additive, ProfileFunction, Scale};

/// Linear and quadratic terms leave directions free to drift. Damping in proportion to the misfit
/// holds them, and keeps the convergence quadratic; the least amount is far above rounding.
const DAMPING_PER_MISFIT: f64 = 0.3;
const LEAST_DAMPING: f64 = 1e-8;

/// The scale and degree of each ridge's series.
#[derive(Clone, Debug)]
pub(crate) struct Series(pub Vec<(Scale, usize)>);

impl Series {
    /// `offset + factor * g`, where g has these `coefficients` in the order of the design.
    pub fn profile(
        &self,
        coefficients: ArrayView1<f64>,
        offset: f64,
        factor: f64,
    ) -> Result<Additive> {
        let longest = self.0.iter().map(|&(_, degree)| degree).max().unwrap_or(0);
        let (mut rows, mut first) = (Array2::zeros((self.0.len(), longest)), 1);
        for (mut row, &(_, degree)) in rows.rows_mut().into_iter().zip(&self.0) {
            row.slice_mut(s![..degree])
                .scaled_add(factor, &coefficients.slice(s![first..first + degree]));
            first += degree;
        }
        let (ranges, foci) = self
            .0
            .iter()
            .map(|(scale, _)| (scale.range, scale.focus))
            .unzip();
        Additive::new(offset + factor * coefficients[0], ranges, rows)?.with_foci(foci)
    }
}

impl Family for Series {
    fn design(&self, y: ArrayView2<f64>) -> Array2<f64> {
        Additive::basis(y, &self.0)
    }

    fn slopes(&self, y: ArrayView2<f64>, coefficients: ArrayView1<f64>) -> Array2<f64> {
        let profile = self.profile(coefficients, 0.0, 1.0);
        profile.map_or_else(|_| Array2::zeros(y.dim()), |profile| profile.gradients(y))
    }

    fn depends_on_span_only(&self) -> bool {
        false
    }

    fn damping(&self, misfit: f64) -> f64 {
        LEAST_DAMPING.max(DAMPING_PER_MISFIT * misfit)
    }
}

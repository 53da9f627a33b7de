//! The last touches to a process, once its error is known.

use ndarray::{ArrayView1, ArrayView2};

use super::table::in_frame;
use crate::context::Context;
use crate::data::Directions;
use crate::error::Result;
use crate::fitting::Quadrature;
use crate::linalg;
use crate::model::GaussianProcess;
use crate::real::Real;

/// Predictions move toward the mean by this times the square of the share that they miss.
const SHRINKAGE: f64 = 0.6;

/// A model of few runs is too sure of itself, and its errors then add to the variance of f.
#[derive(Clone, Copy)]
pub(crate) struct Shrinkage {
    /// The share of their distance from the `mean` that predictions keep.
    kept: f64,
    mean: f64,
}

impl Shrinkage {
    /// For a model of these `values` that has `missed` that share of their variance.
    pub fn new(missed: f64, values: ArrayView1<f64>) -> Self {
        Self {
            kept: (1.0 - SHRINKAGE * missed.min(1.0).powi(2)) / missed.clamp(1.0, 1e3),
            mean: (&values / values.len() as f64).sum(),
        }
    }

    /// What an `error`, in units of `scale`, becomes where f has this `value`.
    pub fn error(self, error: f64, value: f64, scale: f64) -> f64 {
        self.kept * error + (1.0 - self.kept) * (self.mean / scale - value / scale)
    }
}

/// Scales the variances of `process` to a mean of `error` over the `sample`.
pub(crate) fn inflate(
    process: &mut GaussianProcess,
    error: f64,
    sample: &Quadrature,
) -> Result<()> {
    let expected = (process.standardised_variances(sample.points.view())?).dot(&sample.weights);
    process.stored.inflation = (error / expected.max(f64::MIN_POSITIVE)).clamp(0.1, 1e12);
    Ok(())
}

/// Makes `process` the profile along `directions`, to be trusted as far out as the points `seen`.
pub(crate) fn finish<T: Real>(
    process: &mut GaussianProcess,
    Shrinkage { kept, mean }: Shrinkage,
    directions: &Directions<T>,
    seen: ArrayView2<f64>,
    cx: &Context,
) {
    let stored = &mut *process.stored;
    if kept < 1.0 {
        stored.link.offset = kept * stored.link.offset + (1.0 - kept) * mean;
        stored.link.scale *= kept;
        stored.inflation /= kept * kept;
    }
    stored.slice = in_frame(directions, &stored.frame);
    stored.radius = match &stored.frame.span {
        Some(_) if !cx.domain.is_ball() => {
            1.1 * linalg::largest_magnitude(linalg::column_energies(seen.t()).view()).sqrt()
        }
        _ => 2.0 * (stored.frame.dim() as f64).sqrt(),
    };
}

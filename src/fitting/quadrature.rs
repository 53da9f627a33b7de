//! Means over the domain of what a process predicts.

use ndarray::{Array1, Array2, ArrayView1, Axis};

use super::spectrum::{draw, in_cube};
use crate::domain::{Domain, Tilts};
use crate::model::GaussianProcess;
use crate::model::process::Frame;
use crate::random::Generator;

/// A process gets as many points as this much work allows, within these limits.
const MOST_WORK: usize = 1_500_000;
const POINTS: [usize; 2] = [768, 16_384];

/// Points in the coordinates of a frame, with weights that sum to 1.
pub(crate) struct Quadrature {
    pub points: Array2<f64>,
    pub weights: Array1<f64>,
}

impl Quadrature {
    /// On a span in a box they reach into the tails, where a steep f has most of its variance.
    pub fn new(domain: &Domain, frame: &Frame, count: usize, rng: &mut Generator) -> Self {
        let mut weights = Array1::ones(count);
        let points = match frame.span.as_ref().filter(|_| !domain.is_ball()) {
            None => draw(domain, frame.dim(), count, rng, |rng| {
                in_cube(frame.dim(), rng)
            }),
            Some(span) => {
                let (tilts, mut points) = (
                    Tilts::new(span.view(), rng),
                    Array2::zeros((count, span.nrows())),
                );
                for (index, mut point) in points.rows_mut().into_iter().enumerate() {
                    point.assign(&span.dot(&tilts.apply(index, in_cube(span.ncols(), rng))));
                    weights[index] = tilts.weight(point.view());
                }
                points
            }
        };
        Self {
            points,
            weights: &weights / weights.sum(),
        }
    }

    /// With equal weights.
    pub fn even(points: Array2<f64>) -> Self {
        let weights = Array1::from_elem(points.nrows(), (points.nrows() as f64).recip());
        Self { points, weights }
    }

    /// Enough for the eigenvalues of `process`.
    pub fn fine(domain: &Domain, process: &GaussianProcess, rng: &mut Generator) -> Self {
        let frame = &process.stored.frame;
        let work =
            (process.points() * process.stored.kernel.radials.len()).max(2 * frame.inputs.len());
        Self::new(
            domain,
            frame,
            (MOST_WORK / work).clamp(POINTS[0], POINTS[1]),
            rng,
        )
    }

    pub fn variance(&self, values: ArrayView1<f64>) -> f64 {
        (&values - values.dot(&self.weights))
            .pow2()
            .dot(&self.weights)
    }

    /// `rows`, one for each point, scaled so that their plain second moments are the weighted ones.
    pub fn weigh(&self, rows: Array2<f64>) -> Array2<f64> {
        rows * (&self.weights * self.weights.len() as f64)
            .sqrt()
            .insert_axis(Axis(1))
    }
}

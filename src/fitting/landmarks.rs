//! Where to look for the error of a profile between and beyond its points.

use ndarray::{Array1, Array2, ArrayView2, Axis};

use super::uniform_coordinates;
use crate::domain::Domain;
use crate::linalg;
use crate::random::Generator;

/// So many of the farthest points are kept, where the gaps are, and as many to stand for the rest.
const POINTS_OF_A_KIND: usize = 256;

/// A x at weighted points that stand for the whole domain. f is not known at them.
pub(crate) struct Landmarks {
    basis: Array2<f64>,
    coordinates: Array2<f64>,
    /// They sum to 1.
    pub weights: Array1<f64>,
}

impl Landmarks {
    pub fn new(domain: &Domain, basis: ArrayView2<f64>, rng: &mut Generator) -> Self {
        let all = uniform_coordinates(domain, basis, rng);
        let (count, lengths) = (all.nrows(), all.map_axis(Axis(1), |y| y.dot(&y)));
        let mut rows = Vec::from_iter(0..count);
        rows.sort_by(|&a, &b| lengths[b].total_cmp(&lengths[a]));
        let (far, near) = rows.split_at(POINTS_OF_A_KIND);
        let stride = near.len() / POINTS_OF_A_KIND;
        let kept = Vec::from_iter(far.iter().chain(near.iter().step_by(stride)).copied());
        let stands_for = |place| if place < far.len() { 1 } else { stride };
        Self {
            basis: basis.to_owned(),
            coordinates: all.select(Axis(0), &kept),
            weights: Array1::from_shape_fn(kept.len(), |place| {
                stands_for(place) as f64 / count as f64
            }),
        }
    }

    /// Their coordinates along `directions`, which have nearly the span of the basis.
    pub fn along(&self, directions: ArrayView2<f64>) -> Array2<f64> {
        let rotation = linalg::product(self.basis.view(), directions.t());
        linalg::product(self.coordinates.view(), rotation.view())
    }
}

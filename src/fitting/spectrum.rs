//! The eigenvalues of a profile, which cost no queries.

use ndarray::{Array1, Array2, ArrayView2, Axis};
use rand::RngExt;
use rand_distr::ChiSquared;

use crate::domain::Domain;
use crate::error::Result;
use crate::linalg;
use crate::random::{Generator, gaussian_vector};

/// A mean over this many points is good to about a percent.
const MOST_POINTS: usize = 16_384;

/// Long directions get fewer points, to keep within this many random numbers, but never under the least.
const MOST_DRAWS: usize = 20_000_000;
const LEAST_POINTS: usize = 512;

/// A x at many uniform points of `domain`. The rows of A are orthonormal, over any of its inputs.
pub(crate) fn uniform_coordinates(
    domain: &Domain,
    directions: ArrayView2<f64>,
    rng: &mut Generator,
) -> Array2<f64> {
    let (rank, inputs) = directions.dim();
    let count = (MOST_DRAWS / inputs.max(1)).clamp(LEAST_POINTS, MOST_POINTS);
    let mut coordinates = Array2::zeros((count, rank));
    // A uniform point of a ball is one of the sphere in two more dimensions, with those two left out.
    let rest =
        ChiSquared::new((domain.dim() + 2 - rank) as f64).expect("it has degrees of freedom");
    for mut y in coordinates.rows_mut() {
        if domain.is_ball() {
            let along = gaussian_vector::<f64>(rank, rng);
            y.assign(&(&along / (along.dot(&along) + rng.sample(rest)).sqrt()));
        } else {
            y.assign(&directions.dot(&Array1::from_shape_simple_fn(inputs, || {
                rng.random_range(-1.0..1.0)
            })));
        }
    }
    coordinates
}

/// The eigendecomposition of the mean of g g^T over some gradients g.
pub(crate) struct Spectrum {
    /// The square roots of the eigenvalues, descending. Unlike those, they cannot overflow.
    pub slopes: Array1<f64>,
    /// The eigenvectors, one a row.
    pub axes: Array2<f64>,
}

impl Spectrum {
    /// Of the rows of `gradients`.
    pub fn new(gradients: ArrayView2<f64>) -> Result<Self> {
        let svd = linalg::svd((&gradients / (gradients.len_of(Axis(0)) as f64).sqrt()).view())?;
        Ok(Self {
            slopes: svd.values,
            axes: svd.right.reversed_axes(),
        })
    }
}

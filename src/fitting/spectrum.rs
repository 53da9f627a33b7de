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
    draw(domain, rank, count, rng, |rng| {
        directions.dot(&in_cube(inputs, rng))
    })
}

pub(super) fn in_cube(dim: usize, rng: &mut Generator) -> Array1<f64> {
    Array1::from_shape_simple_fn(dim, || rng.random_range(-1.0..1.0))
}

/// `rank` orthonormal coordinates of `count` uniform points. On a ball, any such are alike.
pub(super) fn draw(
    domain: &Domain,
    rank: usize,
    count: usize,
    rng: &mut Generator,
    in_box: impl Fn(&mut Generator) -> Array1<f64>,
) -> Array2<f64> {
    let mut coordinates = Array2::zeros((count, rank));
    // A uniform point of a ball is one of the sphere in two more dimensions, with those two left out.
    let rest =
        ChiSquared::new((domain.dim() + 2 - rank) as f64).expect("it has degrees of freedom");
    for mut y in coordinates.rows_mut() {
        if domain.is_ball() {
            let along = gaussian_vector::<f64>(rank, rng);
            y.assign(&(&along / (along.dot(&along) + rng.sample(rest)).sqrt()));
        } else {
            y.assign(&in_box(rng));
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

    /// The same through the smaller Gram matrix. That is several times faster, and leaves out the
    /// directions whose eigenvalues are lost in the rounding of the first.
    pub fn of_moments(gradients: ArrayView2<f64>) -> Result<Self> {
        let size = linalg::largest_magnitude(gradients).max(f64::MIN_POSITIVE);
        let (scaled, is_wide) = (&gradients / size, gradients.nrows() < gradients.ncols());
        let side = if is_wide { scaled.view() } else { scaled.t() };
        // The iteration can stall on a large cluster of zero eigenvalues, and that of the SVD does not.
        let Ok(eigen) = linalg::symmetric_eigen(linalg::gram(side).view()) else {
            return Self::new(gradients);
        };
        let floor = 100.0 * f64::EPSILON * eigen.values.last().unwrap_or(&0.0);
        let kept = Vec::from_iter(
            (0..side.nrows())
                .rev()
                .filter(|&place| eigen.values[place] > floor),
        );
        let lengths = eigen.values.select(Axis(0), &kept).sqrt();
        let mut axes = eigen.vectors.select(Axis(1), &kept).reversed_axes();
        if is_wide {
            axes = linalg::product(axes.view(), side) / lengths.view().insert_axis(Axis(1));
        }
        let slopes = lengths * (size / (gradients.nrows() as f64).sqrt());
        Ok(Self { slopes, axes })
    }
}

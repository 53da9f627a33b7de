//! The spectrum of a large table of gradients, by matrix products on a block of it at a time.

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use super::Spectrum;
use crate::error::Result;
use crate::linalg;
use crate::real::Real;

/// Lines of the longer side are converted this many at a time: enough for products at full speed.
const BLOCK: usize = 512;

/// Squaring costs an eigenvalue half its digits at this share of the largest.
const ILL_CONDITIONED: f64 = 1e-8;

/// Winning those digits back takes an SVD, which past this size would be most of the time and memory.
const MOST_REFINED: usize = 1000;

/// A table of gradients along their own eigenvectors, so with no more columns than rows.
pub(crate) struct Principal {
    /// Divided by the first of the slopes.
    pub rows: Array2<f64>,
    /// As [`Spectrum::slopes`].
    pub slopes: Array1<f64>,
    /// The singular vectors of the shorter side, one a column.
    vectors: Array2<f64>,
}

impl Principal {
    /// Of the rows of `gradients`, which are finite and not empty.
    pub fn new<T: Real>(gradients: ArrayView2<T>) -> Result<Self> {
        let tall = Tall::new(gradients);
        let (values, vectors) = tall.singular_pairs()?;
        let slopes = values / (gradients.nrows() as f64).sqrt();
        let first = slopes[0].max(f64::MIN_POSITIVE);
        let rows = match tall.is_transposed {
            true => &vectors * &(&slopes * ((gradients.nrows() as f64).sqrt() / first)),
            false => tall.times(vectors.view()) / first,
        };
        Ok(Self {
            rows,
            slopes: slopes.mapv(|slope| (slope * tall.scale).min(f64::MAX)),
            vectors,
        })
    }

    /// The leading `count` eigenvectors, one a row. `gradients` are those that it was made from.
    pub fn axes<T: Real>(&self, gradients: ArrayView2<T>, count: usize) -> Result<Array2<f64>> {
        let (tall, leading) = (Tall::new(gradients), self.vectors.slice(s![.., ..count]));
        Ok(match tall.is_transposed {
            true => Spectrum::new(tall.times(leading).t())?.axes,
            false => leading.t().to_owned(),
        })
    }
}

/// A table with its longer side down, read in `f64` and divided by `scale` so that no square overflows.
struct Tall<'a, T> {
    entries: ArrayView2<'a, T>,
    scale: f64,
    is_transposed: bool,
}

impl<'a, T: Real> Tall<'a, T> {
    fn new(table: ArrayView2<'a, T>) -> Self {
        let is_transposed = table.nrows() < table.ncols();
        Self {
            entries: if is_transposed {
                table.reversed_axes()
            } else {
                table
            },
            scale: linalg::largest_magnitude(table)
                .f64()
                .max(f64::MIN_POSITIVE),
            is_transposed,
        }
    }

    fn blocks(&self) -> impl Iterator<Item = Array2<f64>> {
        let blocks = self.entries.axis_chunks_iter(Axis(0), BLOCK);
        blocks.map(|block| block.mapv(|entry| entry.f64() / self.scale))
    }

    fn times(&self, matrix: ArrayView2<f64>) -> Array2<f64> {
        let mut product = Array2::zeros((self.entries.nrows(), matrix.ncols()));
        let parts = product.axis_chunks_iter_mut(Axis(0), BLOCK);
        for (mut part, block) in parts.zip(self.blocks()) {
            part.assign(&linalg::product(block.view(), matrix));
        }
        product
    }

    /// The sum of B^T B over the blocks B, after `turn`.
    fn gram(&self, turn: impl Fn(Array2<f64>) -> Array2<f64>) -> Array2<f64> {
        let zeros = Array2::zeros((self.entries.ncols(), self.entries.ncols()));
        let add = |sum, block: Array2<f64>| sum + linalg::product(block.t(), block.view());
        self.blocks().map(turn).fold(zeros, add)
    }

    /// The singular values, descending, and the right singular vectors.
    fn singular_pairs(&self) -> Result<(Array1<f64>, Array2<f64>)> {
        let rough = linalg::symmetric_eigen(self.gram(|block| block).view())?;
        let (values, vectors) = (
            rough.values.slice(s![..;-1]),
            rough.vectors.slice(s![.., ..;-1]),
        );
        if rough.values[0] > ILL_CONDITIONED * values[0] || values.len() > MOST_REFINED {
            let rounding = f64::EPSILON * values.len() as f64 * values[0];
            let root = |value: f64| if value > rounding { value.sqrt() } else { 0.0 };
            return Ok((values.mapv(root), vectors.to_owned()));
        }
        // Along the rough vectors, and scaled to unit length, the columns are nearly orthonormal. The
        // root of that Gram matrix loses nothing, so small values are as good as an SVD's.
        let gram = self.gram(|block| linalg::product(block.view(), vectors));
        let lengths = gram.diag().mapv(|sum| sum.max(f64::MIN_POSITIVE).sqrt());
        let cosines = gram / &lengths / lengths.view().insert_axis(Axis(1));
        let fine = linalg::symmetric_eigen(cosines.view())?;
        let root = fine.vectors * fine.values.mapv(|value| value.max(0.0).sqrt());
        let svd = linalg::svd((root.reversed_axes() * lengths).view())?;
        Ok((svd.values, linalg::product(vectors, svd.right.view())))
    }
}

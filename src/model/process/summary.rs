//! The few numbers of a point that the kernel reads.

use ndarray::{Array1, Array2, ArrayView2, Axis, Zip, concatenate, s};
use serde::{Deserialize, Serialize};

use crate::linalg;

/// The sum of `weights` times a power of each coordinate, less `mean`. Inputs of one kind bend f
/// alike, so one such sum can learn the curvature of hundreds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Pool {
    /// 2, or else 3.
    pub is_square: bool,
    pub weights: Array1<f64>,
    pub mean: f64,
}

/// A summary holds the `leading` coordinates, the projections on the `axes`, and the `pools`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Summary {
    pub leading: Vec<usize>,
    pub axes: Array2<f64>,
    pub pools: Vec<Pool>,
}

impl Summary {
    /// The entries before the pools.
    pub fn linear_len(&self) -> usize {
        self.leading.len() + self.axes.nrows()
    }

    pub fn len(&self) -> usize {
        self.linear_len() + self.pools.len()
    }

    pub fn of(&self, x: ArrayView2<f64>) -> Array2<f64> {
        let mut pooled = Array2::zeros((x.nrows(), self.pools.len()));
        if !self.pools.is_empty() {
            let squares = x.pow2();
            let cubes = &squares * &x;
            for (pool, mut sums) in self.pools.iter().zip(pooled.columns_mut()) {
                let powers = if pool.is_square { &squares } else { &cubes };
                sums.assign(&(linalg::apply(powers.view(), pool.weights.view()) - pool.mean));
            }
        }
        let leading = Array2::from_shape_fn((x.nrows(), self.leading.len()), |(row, place)| {
            x[[row, self.leading[place]]]
        });
        concatenate![Axis(1), leading, linalg::product(x, self.axes.t()), pooled]
    }

    /// Gradients over the coordinates, from those over the summaries of `x`.
    pub fn pull_back(&self, x: ArrayView2<f64>, slopes: ArrayView2<f64>) -> Array2<f64> {
        let along = slopes.slice(s![.., self.leading.len()..self.linear_len()]);
        let mut gradients = linalg::product(along, self.axes.view());
        Zip::from(gradients.rows_mut())
            .and(x.rows())
            .and(slopes.rows())
            .for_each(|mut gradient, x, slopes| {
                for (&coordinate, slope) in self.leading.iter().zip(slopes) {
                    gradient[coordinate] += slope;
                }
                for (pool, slope) in self.pools.iter().zip(slopes.slice(s![self.linear_len()..])) {
                    let (of_x, of_square) = if pool.is_square {
                        (2.0 * slope, 0.0)
                    } else {
                        (0.0, 3.0 * slope)
                    };
                    Zip::from(&mut gradient).and(x).and(&pool.weights).for_each(
                        |sum, x, weight| {
                            *sum += weight * x * (of_x + of_square * x);
                        },
                    );
                }
            });
        gradients
    }
}

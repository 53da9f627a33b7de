//! The data of a weighted least-squares fit.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};
use serde::{Deserialize, Serialize};

use crate::linalg;

/// Each fit in a cross-validation then has nine tenths of the rows.
const FOLDS: usize = 10;

/// For each fold of this many rows, those that are kept and those that are held out.
pub(crate) fn folds(rows: usize) -> impl Iterator<Item = (Vec<usize>, Vec<usize>)> {
    (0..FOLDS.min(rows)).map(move |fold| (0..rows).partition(|row| row % FOLDS != fold))
}

/// Points, and values of f brought into `[-1, 1]` so that no square of one overflows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Table {
    /// One a row.
    pub points: Array2<f64>,
    /// (f - offset) / scale.
    pub values: Array1<f64>,
    pub offset: f64,
    pub scale: f64,
    /// The square roots of weights that sum to 1.
    pub roots: Array1<f64>,
}

impl Table {
    /// There is at least one row. `weights` are positive, in any unit; `None` is equal weights.
    pub fn new(points: Array2<f64>, values: ArrayView1<f64>, weights: Option<Array1<f64>>) -> Self {
        let low = values.fold(f64::INFINITY, |low, &value| low.min(value));
        let high = values.fold(f64::NEG_INFINITY, |high, &value| high.max(value));
        let (offset, scale) = (low.midpoint(high), high.midpoint(-low));
        let weights = weights.unwrap_or_else(|| Array1::ones(values.len()));
        Self {
            points,
            values: values.mapv(|value| {
                if scale > 0.0 {
                    (value - offset) / scale
                } else {
                    0.0
                }
            }),
            offset,
            scale,
            roots: (&weights / weights.sum()).sqrt(),
        }
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// Some of the rows, in the same units.
    pub fn rows(&self, rows: &[usize]) -> Self {
        let roots = self.roots.select(Axis(0), rows);
        Self {
            points: self.points.select(Axis(0), rows),
            values: self.values.select(Axis(0), rows),
            roots: &roots / linalg::norm(roots.view()),
            ..*self
        }
    }

    /// A x for each point, where the rows of A are `directions`.
    pub fn coordinates(&self, directions: ArrayView2<f64>) -> Array2<f64> {
        linalg::product(self.points.view(), directions.t())
    }

    /// A mean square in the units of `values`, as a share of their variance.
    pub fn share(&self, mean_square: f64) -> f64 {
        if mean_square == 0.0 {
            return 0.0;
        }
        let weights = self.roots.pow2();
        mean_square / weights.dot(&(&self.values - weights.dot(&self.values)).pow2())
    }
}

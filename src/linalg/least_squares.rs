//! Least squares for a matrix of any shape and rank.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, ShapeBuilder, s};

use super::{Backend, Svd, norm, product, svd};
use crate::error::Result;

/// A matrix changes its layout this many rows at a time, so that they stay in the cache.
const ROWS_IN_CACHE: usize = 64;

/// A factored matrix `a`, ready for `min |a x - b|` with many `b`.
///
/// Columns are scaled to unit length first, so their units cannot affect the numerical rank. Where
/// the minimiser is not unique, the one of least norm in those scaled units is taken.
#[derive(Clone)]
pub(crate) struct LeastSquares<T> {
    /// An orthonormal basis of the range of `a`.
    range: Array2<T>,
    /// Maps coordinates in `range` to `x`.
    inverse: Array2<T>,
}

impl<T: Backend> LeastSquares<T> {
    pub(crate) fn new(a: ArrayView2<T>) -> Result<Self> {
        // All that follows walks down columns, so they are made contiguous first.
        let by_columns = || {
            let mut copy = Array2::zeros(a.dim().f());
            let blocks = copy.axis_chunks_iter_mut(Axis(0), ROWS_IN_CACHE);
            for (mut block, rows) in blocks.zip(a.axis_chunks_iter(Axis(0), ROWS_IN_CACHE)) {
                for (mut column, entries) in block.columns_mut().into_iter().zip(rows.columns()) {
                    column.assign(&entries);
                }
            }
            copy
        };
        let columns = by_columns();
        let lengths = columns.map_axis(Axis(0), norm).mapv(|length| {
            if length == T::zero() {
                T::one()
            } else {
                length
            }
        });
        let size = T::from(a.nrows().max(a.ncols())).unwrap_or_else(T::max_value);
        let rounding = (T::epsilon() + T::epsilon()) * size.sqrt();
        let scaled = |mut columns: Array2<T>| {
            for (mut column, &length) in columns.columns_mut().into_iter().zip(&lengths) {
                column /= length;
            }
            columns
        };
        // QR is several times faster, but only the SVD can tell a rank that is not plainly full.
        let is_plainly_full =
            |inverse: &Array2<T>| norm(inverse.view()) * size.sqrt() * rounding < T::one();
        let is_tall =
            (1..=a.nrows()).contains(&a.ncols()) && lengths.iter().all(|length| length.is_finite());
        let (range, inverse) = match is_tall.then(|| T::inverted_qr(scaled(columns))).flatten() {
            Some((range, inverse)) if is_plainly_full(&inverse) => (range, inverse),
            _ => truncated(svd(scaled(by_columns()).view())?, rounding),
        };
        let inverse = inverse / lengths.insert_axis(Axis(1));
        Ok(Self { range, inverse })
    }

    /// One solution for each column of `b`.
    pub(crate) fn solve(&self, b: ArrayView2<T>) -> Array2<T> {
        product(self.inverse.view(), self.compress(b).view())
    }

    pub(crate) fn solve_one(&self, b: ArrayView1<T>) -> Array1<T> {
        self.solve(b.insert_axis(Axis(1))).remove_axis(Axis(1))
    }

    /// Each column of `b` in an orthonormal basis of the range of `a`.
    pub(crate) fn compress(&self, b: ArrayView2<T>) -> Array2<T> {
        product(self.range.t(), b)
    }

    /// The part of each column of `b` that no `x` explains.
    pub(crate) fn residual(&self, b: ArrayView2<T>) -> Array2<T> {
        &b - product(self.range.view(), self.compress(b).view())
    }

    /// `rows` in the coordinates in which the columns of `a` are orthonormal.
    pub(crate) fn whiten(&self, rows: ArrayView2<T>) -> Array2<T> {
        product(rows, self.inverse.view())
    }

    /// How much each row's own value decides its fit. A residual divided by one minus this is the
    /// error that the row would have if it were left out.
    pub(crate) fn leverages(&self) -> Array1<T> {
        let mut sums = Array1::zeros(self.range.nrows());
        for column in self.range.columns() {
            sums.zip_mut_with(&column, |sum, &entry| *sum += entry * entry);
        }
        sums
    }
}

/// The range and the map from it, without singular values below `rounding` times the largest.
fn truncated<T: Backend>(
    Svd {
        left,
        values,
        right,
    }: Svd<T>,
    rounding: T,
) -> (Array2<T>, Array2<T>) {
    let rank = values
        .iter()
        .filter(|&&value| value > rounding * values[0])
        .count();
    (
        left.slice_move(s![.., ..rank]),
        &right.slice(s![.., ..rank]) / &values.slice(s![..rank]),
    )
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn fits_a_line_whatever_the_units_and_redundancy_of_the_columns() {
        // The regression line through (0, 1), (1, 2), (2, 4) is 5/6 + 3/2 t.
        let a = array![
            [1.0, 0.0, 1.0, 0.0],
            [1.0, 1e-20, 1.0, 0.0],
            [1.0, 2e-20, 1.0, 0.0]
        ];
        let fit = LeastSquares::<f64>::new(a.view()).unwrap();
        let x = fit.solve_one(array![1.0, 2.0, 4.0].view()) * array![1.0, 1e-20, 1.0, 1.0];
        assert_eq!(fit.range.ncols(), 2);
        assert!(norm((x - array![5.0 / 12.0, 1.5, 5.0 / 12.0, 0.0]).view()) < 1e-14);
        assert!(norm((fit.leverages() * 6.0 - array![5.0, 2.0, 5.0]).view()) < 1e-14);
    }
}

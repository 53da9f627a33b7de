//! The sensing matrix Phi, whose rows are the directions in which f is probed.

mod signs;
mod sparse;

use std::fmt;
use std::sync::Arc;

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};

use self::signs::Signs;
use self::sparse::Sparse;
use crate::error::{Result, require, require_count, require_finite, require_nonzero, require_size};
use crate::linalg;
use crate::random::{Generator, gaussian_matrix};
use crate::real::Real;

/// The most entries that a sign matrix may have.
pub const MAX_SIGN_ENTRIES: u128 = 1 << 34;
/// The most entries that a dense matrix may have.
pub const MAX_DENSE_ENTRIES: u128 = 1 << 29;

/// An m x d matrix, stored as packed signs, densely or sparsely. Clones share their storage.
#[derive(Clone)]
pub struct Sensing<T> {
    rows: usize,
    columns: usize,
    kind: Kind<T>,
}

#[derive(Clone)]
enum Kind<T> {
    Signs(Arc<Signs>, T),
    Dense(Arc<Array2<T>>),
    Sparse(Arc<Sparse<T>>),
}

impl<T> Sensing<T> {
    /// The number of rows, m.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns, d.
    pub fn columns(&self) -> usize {
        self.columns
    }
}

impl<T: Real> Sensing<T> {
    /// Independent entries, each 1 or -1.
    pub fn random_signs(rows: usize, columns: usize, rng: &mut Generator) -> Result<Self> {
        require_shape(rows, columns, MAX_SIGN_ENTRIES)?;
        let kind = Kind::Signs(Arc::new(Signs::random(rows, columns, rng)), T::one());
        Ok(Self {
            rows,
            columns,
            kind,
        })
    }

    /// Independent standard normal entries.
    pub fn gaussian(rows: usize, columns: usize, rng: &mut Generator) -> Result<Self> {
        require_shape(rows, columns, MAX_DENSE_ENTRIES)?;
        let kind = Kind::Dense(Arc::new(gaussian_matrix((rows, columns), rng)));
        Ok(Self {
            rows,
            columns,
            kind,
        })
    }

    /// The coordinate axes.
    pub fn identity(dim: usize) -> Self {
        let kind = Kind::Sparse(Arc::new(Sparse::new((0..dim).map(|j| [(j, T::one())]))));
        Self {
            rows: dim,
            columns: dim,
            kind,
        }
    }

    /// A copy of any finite matrix.
    pub fn from_dense(matrix: ArrayView2<T>) -> Result<Self> {
        let (rows, columns) = matrix.dim();
        require_shape(rows, columns, MAX_DENSE_ENTRIES)?;
        require_finite("phi", matrix)?;
        let kind = Kind::Dense(Arc::new(matrix.to_owned()));
        Ok(Self {
            rows,
            columns,
            kind,
        })
    }

    /// A sparse matrix from each row's `(column, value)` pairs. Repeated columns add up.
    pub fn from_sparse_rows(columns: usize, rows: &[Vec<(usize, T)>]) -> Result<Self> {
        require_nonzero("the number of rows", rows.len())?;
        require_nonzero("the number of columns", columns)?;
        for &(column, value) in rows.iter().flatten() {
            require(
                column < columns,
                "a column index",
                column,
                "it must be in range",
            )?;
            require(value.is_finite(), "an entry", value, "it must be finite")?;
        }
        let kind = Kind::Sparse(Arc::new(Sparse::new(
            rows.iter().map(|row| row.iter().copied()),
        )));
        Ok(Self {
            rows: rows.len(),
            columns,
            kind,
        })
    }

    /// Every entry, written out.
    pub fn to_dense(&self) -> Array2<T> {
        let mut dense = Array2::zeros((self.rows, self.columns));
        for (i, mut row) in dense.rows_mut().into_iter().enumerate() {
            self.add_row_to(
                i,
                T::one(),
                row.as_slice_mut().expect("rows are contiguous"),
            );
        }
        dense
    }

    /// The same matrix in another precision.
    pub fn cast<U: Real>(&self) -> Sensing<U> {
        let kind = match &self.kind {
            Kind::Signs(signs, scale) => Kind::Signs(signs.clone(), U::of(scale.f64())),
            Kind::Dense(dense) => Kind::Dense(Arc::new(dense.mapv(|value| U::of(value.f64())))),
            Kind::Sparse(sparse) => Kind::Sparse(Arc::new(sparse.cast())),
        };
        Sensing {
            rows: self.rows,
            columns: self.columns,
            kind,
        }
    }

    /// The largest modulus of an entry.
    pub fn largest_entry(&self) -> T {
        match &self.kind {
            Kind::Signs(_, scale) => *scale,
            Kind::Dense(dense) => linalg::largest_magnitude(dense.view()),
            Kind::Sparse(sparse) => linalg::largest_magnitude(ArrayView1::from(&sparse.values)),
        }
    }

    /// The largest Euclidean length of a row.
    pub fn longest_row(&self) -> T {
        match &self.kind {
            Kind::Signs(_, scale) => *scale * T::of(self.columns as f64).sqrt(),
            Kind::Dense(dense) => dense
                .rows()
                .into_iter()
                .map(linalg::norm)
                .fold(T::zero(), T::max),
            Kind::Sparse(sparse) => (0..self.rows)
                .map(|i| linalg::norm(ArrayView1::from(sparse.line(i).1)))
                .fold(T::zero(), T::max),
        }
    }

    /// Adds `factor` times a row to `x`.
    ///
    /// # Panics
    /// If `row` is out of range or `x` does not have one entry a column.
    pub fn add_row_to(&self, row: usize, factor: T, x: &mut [T]) {
        assert_eq!(x.len(), self.columns, "x needs one entry a column");
        match &self.kind {
            Kind::Signs(signs, scale) => signs.add_row_to(row, factor * *scale, x),
            Kind::Dense(dense) => {
                ndarray::ArrayViewMut1::from(x).scaled_add(factor, &dense.row(row))
            }
            Kind::Sparse(sparse) => {
                let (indices, values) = sparse.line(row);
                for (&j, &value) in indices.iter().zip(values) {
                    x[j] += factor * value;
                }
            }
        }
    }

    /// Phi x.
    pub fn apply(&self, x: ArrayView1<T>) -> Result<Array1<T>> {
        require_count("entries in x", self.columns, x.len())?;
        Ok(match &self.kind {
            Kind::Dense(dense) => linalg::apply(dense.view(), x),
            Kind::Signs(signs, scale) => {
                let mut y = Array1::zeros(self.rows);
                for (j, &value) in x.iter().enumerate().filter(|(_, value)| !value.is_zero()) {
                    for (i, y) in y.iter_mut().enumerate() {
                        *y += if signs.is_negative(i, j) {
                            -value
                        } else {
                            value
                        };
                    }
                }
                y * *scale
            }
            Kind::Sparse(sparse) => Array1::from_shape_fn(self.rows, |i| {
                let (indices, values) = sparse.line(i);
                indices
                    .iter()
                    .zip(values)
                    .map(|(&j, &value)| value * x[j])
                    .sum()
            }),
        })
    }

    /// Phi^T r.
    pub fn correlate(&self, r: ArrayView1<T>) -> Result<Array1<T>> {
        require_count("entries in r", self.rows, r.len())?;
        let mut out = vec![T::zero(); self.columns];
        for (i, &value) in r.iter().enumerate() {
            self.add_row_to(i, value, &mut out);
        }
        Ok(out.into())
    }

    /// One column.
    pub fn column(&self, index: usize) -> Result<Array1<T>> {
        require(
            index < self.columns,
            "the column index",
            index,
            "it must be in range",
        )?;
        let mut unit = Array1::zeros(self.columns);
        unit[index] = T::one();
        self.apply(unit.view())
    }

    pub(crate) fn column_lengths(&self) -> Array1<T> {
        match &self.kind {
            Kind::Signs(_, scale) => {
                Array1::from_elem(self.columns, *scale * T::of(self.rows as f64).sqrt())
            }
            Kind::Dense(dense) => dense.map_axis(Axis(0), linalg::norm),
            Kind::Sparse(sparse) => {
                let mut lengths = Array1::<T>::zeros(self.columns);
                for (&j, &value) in sparse.indices.iter().zip(&sparse.values) {
                    lengths[j] = lengths[j].hypot(value);
                }
                lengths
            }
        }
    }
}

impl<T> fmt::Debug for Sensing<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let kind = match self.kind {
            Kind::Signs(..) => "signs",
            Kind::Dense(_) => "dense",
            Kind::Sparse(_) => "sparse",
        };
        write!(f, "Sensing({kind}, {} x {})", self.rows, self.columns)
    }
}

fn require_shape(rows: usize, columns: usize, limit: u128) -> Result<()> {
    require_nonzero("the number of rows", rows)?;
    require_nonzero("the number of columns", columns)?;
    let remedy = "use fewer directions or fewer inputs";
    require_size(
        "the number of entries in phi",
        &[rows, columns],
        limit,
        remedy,
    )
}

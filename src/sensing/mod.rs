//! The sensing matrix Phi, whose rows are the directions in which f is probed.

mod aligned;
mod atoms;
mod bits;
mod dense;
pub(crate) mod kernel;
mod screen;
mod signs;
mod sparse;
mod tiles;

use std::fmt;
use std::sync::Arc;

pub(crate) use aligned::Aligned;
pub(crate) use atoms::{Atoms, Score, load_scaled};
pub use kernel::Kernel;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, ArrayViewMut1, Axis};
pub(crate) use screen::Search;
pub(crate) use sparse::merged;

use self::bits::Bits;
use self::dense::Dense;
use self::signs::Signs;
use self::sparse::Sparse;
use crate::error::{Result, require, require_count, require_finite, require_nonzero, require_size};
use crate::linalg::norm;
use crate::random::{Generator, gaussian_matrix};
use crate::real::Real;

/// The most rows, and the most columns, that a sensing matrix may have.
const MAX_SIDE: u128 = 1 << 27;
/// The most entries that a sign matrix may have. Each takes three bits once it has been decoded.
const MAX_SIGN_ENTRIES: u128 = 1 << 34;
/// The most entries that a dense matrix may have.
pub(crate) const MAX_DENSE_ENTRIES: u128 = 1 << 29;

/// An m x d matrix, stored as packed signs, densely or sparsely. Clones share their storage.
///
/// ```
/// use ridgefn::{random::stream, sensing::Sensing};
///
/// let phi = Sensing::<f64>::random_signs(100, 5000, &mut stream(7, "directions", 0))?;
/// let y = phi.column(42)? * -3.0;
/// assert_eq!(phi.best_column(y.view())?, (42, -300.0));
/// # Ok::<(), ridgefn::Error>(())
/// ```
#[derive(Clone)]
pub struct Sensing<T> {
    rows: usize,
    columns: usize,
    kernel: Kernel,
    kind: Kind<T>,
}

#[derive(Clone)]
enum Kind<T> {
    /// The signs, and the modulus that the entries share.
    Signs(Arc<Signs>, T),
    Dense(Arc<Dense<T>>),
    Sparse(Arc<Sparse<T>>),
}

impl<T> Sensing<T> {
    fn new(rows: usize, columns: usize, kind: Kind<T>) -> Self {
        Self {
            rows,
            columns,
            kernel: Kernel::default(),
            kind,
        }
    }

    /// The number of rows, m.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns, d.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// Whether the entries are stored as sign bits, on which decoders are fastest.
    pub fn is_packed(&self) -> bool {
        matches!(self.kind, Kind::Signs(..))
    }

    /// The same matrix, worked on by `kernel` and not by the fastest one.
    pub fn with_kernel(self, kernel: Kernel) -> Self {
        Self { kernel, ..self }
    }
}

impl<T: Real> Sensing<T> {
    /// Independent entries, each 1 or -1. Both precisions draw the same signs, and drawing more
    /// rows from an equal generator leaves the earlier rows as they were.
    pub fn random_signs(rows: usize, columns: usize, rng: &mut Generator) -> Result<Self> {
        require_shape(rows, columns, MAX_SIGN_ENTRIES)?;
        let signs = Signs::new(Bits::random(rows, columns, rng));
        Ok(Self::new(
            rows,
            columns,
            Kind::Signs(signs.into(), T::one()),
        ))
    }

    /// Independent standard normal entries, drawn row by row.
    pub fn gaussian(rows: usize, columns: usize, rng: &mut Generator) -> Result<Self> {
        require_shape(rows, columns, MAX_DENSE_ENTRIES)?;
        let dense = Dense::new(gaussian_matrix((rows, columns), rng));
        Ok(Self::new(rows, columns, Kind::Dense(dense.into())))
    }

    /// The coordinate axes, stored sparsely.
    pub fn identity(dim: usize) -> Result<Self> {
        require_shape(dim, dim, u128::MAX)?;
        let sparse = Sparse::new((0..dim).map(|index| [(index, T::one())]));
        Ok(Self::new(dim, dim, Kind::Sparse(sparse.into())))
    }

    /// A copy of a finite matrix with any strides. If all entries have the same modulus, it is
    /// packed as signs.
    pub fn from_dense(matrix: ArrayView2<T>) -> Result<Self> {
        let (rows, columns) = matrix.dim();
        require_shape(rows, columns, MAX_SIGN_ENTRIES)?;
        let modulus = matrix[[0, 0]].abs();
        // Only signs may be this many, and packing takes memory before it can tell.
        if matrix.len() as u128 > MAX_DENSE_ENTRIES
            && matrix.iter().any(|entry| entry.abs() != modulus)
        {
            require_shape(rows, columns, MAX_DENSE_ENTRIES)?;
        }
        if modulus.is_normal()
            && let Some(bits) = Bits::pack(Kernel::default(), matrix, modulus)
        {
            return Ok(Self::new(
                rows,
                columns,
                Kind::Signs(Signs::new(bits).into(), modulus),
            ));
        }
        require_shape(rows, columns, MAX_DENSE_ENTRIES)?;
        require_finite("phi", matrix)?;
        Ok(Self::new(
            rows,
            columns,
            Kind::Dense(Dense::by_columns(matrix).into()),
        ))
    }

    /// A sparse matrix from each row's `(column, value)` pairs. Repeated columns add up.
    pub fn from_sparse_rows(columns: usize, rows: &[Vec<(usize, T)>]) -> Result<Self> {
        require_shape(rows.len(), columns, u128::MAX)?;
        let sparse = Sparse::new(rows.iter().map(|row| row.iter().copied()));
        for row in 0..rows.len() {
            for (column, value) in sparse.rows.entries(row) {
                require_index(format_args!("a column in row {row}"), column, columns)?;
                let name = format_args!("phi[{row}, {column}]");
                require(value.is_finite(), name, value, "every entry must be finite")?;
            }
        }
        Ok(Self::new(rows.len(), columns, Kind::Sparse(sparse.into())))
    }

    /// Every entry, written out.
    pub fn to_dense(&self) -> Array2<T> {
        let mut dense = Array2::zeros((self.rows, self.columns));
        for (index, row) in dense.rows_mut().into_iter().enumerate() {
            self.add_row_to(
                index,
                T::one(),
                row.into_slice().expect("new rows are contiguous"),
            );
        }
        dense
    }

    /// The columns that may have an entry, ascending. Only sparse storage rules any out.
    pub(crate) fn used_columns(&self) -> Vec<usize> {
        let Kind::Sparse(sparse) = &self.kind else {
            return (0..self.columns).collect();
        };
        let entries = (0..self.rows).flat_map(|row| sparse.rows.entries(row));
        let mut used = Vec::from_iter(entries.map(|(column, _)| column));
        used.sort_unstable();
        used.dedup();
        used
    }

    /// These columns, written out.
    pub(crate) fn select(&self, columns: &[usize]) -> Array2<f64> {
        let mut whole = vec![T::zero(); self.columns];
        let mut selected = Array2::zeros((self.rows, columns.len()));
        for (index, mut row) in selected.rows_mut().into_iter().enumerate() {
            self.add_row_to(index, T::one(), &mut whole);
            for (entry, &column) in row.iter_mut().zip(columns) {
                *entry = std::mem::take(&mut whole[column]).f64();
            }
        }
        selected
    }

    /// The same matrix in another precision.
    pub fn cast<U: Real>(&self) -> Sensing<U> {
        let cast = |value: T| U::of(value.f64());
        let kind = match &self.kind {
            Kind::Signs(signs, modulus) => Kind::Signs(signs.clone(), cast(*modulus)),
            Kind::Dense(dense) => Kind::Dense(Dense::new(dense.entries.mapv(cast)).into()),
            Kind::Sparse(sparse) => Kind::Sparse(sparse.cast().into()),
        };
        Sensing::new(self.rows, self.columns, kind).with_kernel(self.kernel)
    }

    /// The largest modulus of an entry.
    pub fn largest_entry(&self) -> T {
        match &self.kind {
            Kind::Signs(_, modulus) => *modulus,
            Kind::Dense(dense) => dense.largest,
            Kind::Sparse(sparse) => sparse.largest,
        }
    }

    /// The largest Euclidean length of a row.
    pub fn longest_row(&self) -> T {
        let length = |row| match &self.kind {
            Kind::Signs(_, modulus) => *modulus * T::of((self.columns as f64).sqrt()),
            Kind::Dense(dense) => norm(dense.entries.row(row)),
            Kind::Sparse(sparse) => norm(ArrayView1::from(sparse.rows.values(row))),
        };
        (0..self.rows).map(length).fold(T::zero(), T::max)
    }

    /// Adds `factor` times a row to `x`.
    ///
    /// # Panics
    /// Like indexing: if `row` is out of range, or `x` does not have an entry for each column.
    pub fn add_row_to(&self, row: usize, factor: T, x: &mut [T]) {
        assert_eq!(x.len(), self.columns, "x needs an entry for each column");
        match &self.kind {
            Kind::Signs(signs, modulus) => {
                signs
                    .rows
                    .add_line_to(self.kernel, row, factor * *modulus, x)
            }
            Kind::Dense(dense) => {
                ArrayViewMut1::from(x).scaled_add(factor, &dense.entries.row(row))
            }
            Kind::Sparse(sparse) => sparse.rows.add_line_to(row, factor, x),
        }
    }

    /// Phi x. Only the columns at which x is not zero are read.
    pub fn apply(&self, x: ArrayView1<T>) -> Result<Array1<T>> {
        require_vector(
            "x",
            "entries in x, one for each column of phi",
            self.columns,
            x,
        )?;
        let mut scaled = vec![0.0; self.columns];
        let scale = load_scaled(x, &mut scaled);
        let entries = scaled.into_iter().enumerate();
        let (indices, weights): (Vec<_>, Vec<_>) = entries.filter(|entry| entry.1 != 0.0).unzip();
        Ok(self.combine(&indices, &weights, scale))
    }

    /// One column.
    pub fn column(&self, index: usize) -> Result<Array1<T>> {
        require_index("the column", index, self.columns)?;
        Ok(self.combine(&[index], &[1.0], 1.0))
    }

    /// Phi^T r.
    pub fn correlate(&self, r: ArrayView1<T>) -> Result<Array1<T>> {
        let atoms = self.atoms();
        let (r, scale) = load_residual(&*atoms, r)?;
        let mut out = vec![0.0; self.columns];
        atoms.correlate(&r, &mut out);
        Ok(out.into_iter().map(|dot| T::of(dot * scale)).collect())
    }

    /// The first j at which |phi_j . r| / |phi_j| is largest, and phi_j . r there. This is the
    /// choice that a greedy decoder makes, and is many times faster than [`Self::correlate`].
    pub fn best_column(&self, r: ArrayView1<T>) -> Result<(usize, T)> {
        require_nonzero("the number of columns", self.columns)?;
        let atoms = self.atoms();
        let (r, scale) = load_residual(&*atoms, r)?;
        let (index, dot) = Search::new(&*atoms).best(&r);
        Ok((index, T::of(dot * scale)))
    }

    pub(crate) fn atoms(&self) -> Box<dyn Atoms + '_> {
        match &self.kind {
            Kind::Signs(signs, modulus) => Box::new(signs.atoms(self.kernel, modulus.f64())),
            Kind::Dense(dense) => Box::new(dense.atoms(self.kernel)),
            Kind::Sparse(sparse) => Box::new(sparse.atoms(self.kernel, self.columns)),
        }
    }

    fn combine(&self, indices: &[usize], weights: &[f64], scale: f64) -> Array1<T> {
        let atoms = self.atoms();
        let mut sum = atoms.zeros();
        atoms.combine(indices, weights, &mut sum);
        let scale = scale * atoms.scale();
        sum[..self.rows]
            .iter()
            .map(|value| T::of(value * scale))
            .collect()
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

/// `r` as a padded vector, and the factor that turns its products with atoms into Phi^T r.
fn load_residual<T: Real>(atoms: &dyn Atoms, r: ArrayView1<T>) -> Result<(Aligned<f64>, f64)> {
    require_vector(
        "r",
        "entries in r, one for each row of phi",
        atoms.shape().0,
        r,
    )?;
    let mut padded = atoms.zeros();
    let scale = load_scaled(r, &mut padded);
    Ok((padded, scale * atoms.scale()))
}

fn require_vector<T: Real>(
    name: &str,
    what: &'static str,
    length: usize,
    vector: ArrayView1<T>,
) -> Result<()> {
    require_count(what, length, vector.len())?;
    require_finite(name, vector.insert_axis(Axis(1)))
}

pub(crate) fn require_index(name: impl fmt::Display, index: usize, columns: usize) -> Result<()> {
    let rule = format_args!("it must be below the number of columns, {columns}");
    require(index < columns, name, index, rule)
}

fn require_shape(rows: usize, columns: usize, most_entries: u128) -> Result<()> {
    let remedy = "use fewer directions or fewer inputs";
    for (what, side) in [
        ("the number of rows in phi", rows),
        ("the number of columns in phi", columns),
    ] {
        require_nonzero(what, side)?;
        require_size(what, &[side], MAX_SIDE, remedy)?;
    }
    require_size(
        "the number of entries in phi",
        &[rows, columns],
        most_entries,
        remedy,
    )
}

//! A symmetric matrix as a vector, in the layout of [`Order::Hessian`](crate::Order::Hessian).

use std::f64::consts::SQRT_2;

use ndarray::{Array1, Array2, ArrayView1, ArrayView2};

use crate::error::{Result, require, require_count};
use crate::real::Real;

/// d (d + 1) / 2, the length of a packed `dim` x `dim` matrix. It saturates at `usize::MAX`.
pub(crate) fn packed_len(dim: usize) -> usize {
    let dim = dim as u128;
    usize::try_from(dim * (dim + 1) / 2).unwrap_or(usize::MAX)
}

/// The symmetric part of a square `matrix`, as a vector with the same inner products.
pub fn pack<T: Real>(matrix: ArrayView2<T>) -> Result<Array1<T>> {
    require_count("columns in a square matrix", matrix.nrows(), matrix.ncols())?;
    Ok(pack_with(matrix.nrows(), |row, column| {
        (matrix[[row, column]] + matrix[[column, row]]) * T::of(0.5)
    }))
}

/// The symmetric matrix that [`pack`] turns into `packed`.
pub fn unpack<T: Real>(packed: ArrayView1<T>) -> Result<Array2<T>> {
    let dim = unpacked_dim(packed.len())?;
    let mut matrix = Array2::zeros((dim, dim));
    for ((row, column), &value) in upper_triangle(dim).zip(packed) {
        let entry = value / T::of(packed_weight(row, column));
        matrix[[row, column]] = entry;
        matrix[[column, row]] = entry;
    }
    Ok(matrix)
}

/// The packed matrix a a^T.
pub(super) fn pack_square<T: Real>(a: ArrayView1<T>) -> Array1<T> {
    pack_with(a.len(), |row, column| a[row] * a[column])
}

/// Packs the matrix with the given entries on and above its diagonal.
fn pack_with<T: Real>(dim: usize, entry: impl Fn(usize, usize) -> T) -> Array1<T> {
    upper_triangle(dim)
        .map(|(row, column)| entry(row, column) * T::of(packed_weight(row, column)))
        .collect()
}

/// The factor that packing puts on an entry.
pub(crate) fn packed_weight(row: usize, column: usize) -> f64 {
    if row == column { 1.0 } else { SQRT_2 }
}

/// Where packing puts an entry, from either triangle.
pub(crate) fn packed_index(dim: usize, row: usize, column: usize) -> usize {
    packed_len(dim) - packed_len(dim - row.min(column)) + row.abs_diff(column)
}

/// The (row, column) of each packed entry.
pub(crate) fn upper_triangle(dim: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..dim).flat_map(move |row| (row..dim).map(move |column| (row, column)))
}

pub(super) fn unpacked_dim(len: usize) -> Result<usize> {
    let dim = len.saturating_mul(2).isqrt();
    let holds = dim > 0 && packed_len(dim) == len;
    let rule = "it must be d (d + 1) / 2 for some d of at least 1";
    require(holds, "the length of a packed Hessian", len, rule)?;
    Ok(dim)
}

//! A subspace of the symmetric matrices.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, s};

use super::packing::{pack, pack_square, packed_len, unpack, unpacked_dim};
use crate::data::subspace_distance;
use crate::error::{Result, require_count, require_finite, require_nonzero, require_size};
use crate::linalg::{apply, norm, svd};
use crate::real::Real;

/// A noise floor is a rough guess. A singular value within this factor of it is error if the one
/// before is this many times larger.
const ERROR_GAP: f64 = 30.0;

/// d numbers of a direction become d^2 / 2, and a factorisation holds several copies.
const MOST_ENTRIES: u128 = 20_000_000;

/// A subspace of the symmetric d x d matrices: the talk's L, or its estimate L~.
#[derive(Clone, Debug)]
pub struct Span<T> {
    dim: usize,
    /// Orthonormal columns, each a packed matrix.
    basis: Array2<T>,
    spectrum: Array1<T>,
}

impl<T: Real> Span<T> {
    /// The subspace of the given `rank` that is nearest to the columns of `hessians`, each a
    /// [`pack`]ed matrix. Its rank is lower if the columns span less, up to rounding.
    ///
    /// The truncation matters: measured Hessians are never exactly dependent, so each one past the
    /// number of ridges would add a direction of pure error.
    pub fn new(hessians: ArrayView2<T>, rank: usize) -> Result<Self> {
        Self::above_noise(hessians, rank, T::zero())
    }

    /// As [`Span::new`], without the singular values that errors of about `floor` account for.
    pub(crate) fn above_noise(hessians: ArrayView2<T>, rank: usize, floor: T) -> Result<Self> {
        require_nonzero("rank", rank)?;
        require_nonzero("the number of Hessians", hessians.ncols())?;
        let dim = unpacked_dim(hessians.nrows())?;
        require_finite("hessians", hessians)?;
        let factors = svd(hessians)?;
        let size = hessians.nrows().max(hessians.ncols());
        let rounding = T::epsilon() * T::of(2.0 * (size as f64).sqrt()) * factors.values[0];
        let (values, gap) = (&factors.values, T::of(ERROR_GAP));
        let is_signal = |&index: &usize| {
            let value = values[index];
            let is_error = index > 0 && value < gap * floor && values[index - 1] > gap * value;
            value > floor.max(rounding) && !is_error
        };
        let rank = (0..rank.min(values.len())).take_while(is_signal).count();
        Ok(Self {
            dim,
            basis: factors.left.slice(s![.., ..rank]).to_owned(),
            spectrum: factors.values,
        })
    }

    /// As [`Span::new`], from the symmetric parts of square matrices.
    pub fn of_matrices(matrices: &[Array2<T>], rank: usize) -> Result<Self> {
        let dim = matrices.first().map_or(0, Array2::nrows);
        let mut packed = Array2::zeros((packed_len(dim), matrices.len()));
        for (mut column, matrix) in packed.columns_mut().into_iter().zip(matrices) {
            require_count("rows in each matrix", dim, matrix.nrows())?;
            column.assign(&pack(matrix.view())?);
        }
        Self::new(packed.view(), rank)
    }

    /// L, the span of a a^T over the rows a of `directions`.
    pub fn of_directions(directions: ArrayView2<T>) -> Result<Self> {
        let (count, dim) = directions.dim();
        require_nonzero("the number of directions", count)?;
        require_size(
            "the number of entries in the matrices",
            &[count, packed_len(dim)],
            MOST_ENTRIES,
            "keep only the inputs that carry weight",
        )?;
        require_finite("directions", directions)?;
        let mut packed = Array2::zeros((packed_len(dim), count));
        for (mut column, a) in packed.columns_mut().into_iter().zip(directions.rows()) {
            column.assign(&pack_square(a));
        }
        Self::new(packed.view(), count)
    }

    /// d, the number of rows of each matrix.
    pub fn dim(&self) -> usize {
        self.dim
    }

    /// The dimension of the subspace.
    pub fn rank(&self) -> usize {
        self.basis.ncols()
    }

    /// All singular values of the matrices that it was built from, descending.
    pub fn spectrum(&self) -> ArrayView1<'_, T> {
        self.spectrum.view()
    }

    /// The matrix of the subspace that is nearest to `matrix`.
    pub fn project(&self, matrix: ArrayView2<T>) -> Result<Array2<T>> {
        self.matrix(self.coordinates_of(matrix)?.view())
    }

    /// The Frobenius distance from `matrix` to the subspace.
    pub fn distance(&self, matrix: ArrayView2<T>) -> Result<T> {
        Ok(norm((self.project(matrix)? - matrix).view()))
    }

    /// The operator norm of the difference between the two orthogonal projectors. It is 1 if the
    /// ranks differ.
    pub fn projector_error(&self, other: &Self) -> Result<T> {
        require_count("rows in the other span's matrices", self.dim, other.dim)?;
        subspace_distance(self.basis.t(), other.basis.t())
    }

    /// The projection of `matrix`, in the orthonormal basis.
    pub(super) fn coordinates_of(&self, matrix: ArrayView2<T>) -> Result<Array1<T>> {
        require_count("rows in the matrix", self.dim, matrix.nrows())?;
        require_finite("matrix", matrix)?;
        Ok(apply(self.basis.t(), pack(matrix)?.view()))
    }

    /// The projection of a a^T, in the orthonormal basis.
    pub(super) fn coordinates_of_square(&self, a: ArrayView1<T>) -> Array1<T> {
        apply(self.basis.t(), pack_square(a).view())
    }

    pub(super) fn matrix(&self, coordinates: ArrayView1<T>) -> Result<Array2<T>> {
        unpack(apply(self.basis.view(), coordinates).view())
    }
}

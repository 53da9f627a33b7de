//! What a decoder returns.

use std::fmt;

use ndarray::{Array1, Array2, ArrayView1, ShapeBuilder};
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::real::Real;
use crate::sensing::{merged, require_index};

/// Why a decoder stopped work on a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Stop {
    /// The residual met the tolerance.
    Converged,
    /// The residual is above the tolerance, but is small and looks like noise.
    NoiseFloor,
    /// The residual is small, but another x would do as well: the rows are too few.
    Ambiguous,
    /// The support reached its largest allowed size.
    SparsityLimit,
    /// The iterations ran out.
    IterationLimit,
    /// The method can lower the residual no further.
    Stalled,
    /// No x meets the tolerance, because part of y lies outside the range of Phi.
    Inconsistent,
    /// The residual met the tolerance, but Phi is too ill-conditioned to prove x optimal.
    Uncertified,
    /// The method is one formula, and its result does not meet the tolerance.
    OnePass,
}

impl Stop {
    /// Whether y is explained, to the tolerance or to what looks like noise.
    pub fn is_success(self) -> bool {
        matches!(self, Self::Converged | Self::NoiseFloor)
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::Converged => "converged",
            Self::NoiseFloor => "reached the noise floor",
            Self::Ambiguous => "ambiguous",
            Self::SparsityLimit => "reached the sparsity limit",
            Self::IterationLimit => "reached the iteration limit",
            Self::Stalled => "stalled",
            Self::Inconsistent => "inconsistent system",
            Self::Uncertified => "not proved optimal",
            Self::OnePass => "made its one pass",
        })
    }
}

/// One decoded column x, stored sparsely.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Column<T> {
    /// The positions of the non-zero entries, ascending.
    pub indices: Vec<usize>,
    /// The entries at those positions.
    pub values: Vec<T>,
    /// The Euclidean norm of y - Phi x.
    pub residual: T,
    /// Why the decoder stopped.
    pub stop: Stop,
    /// The variance of every entry of x, if the decoder knows it; see [`variance`](Self::variance).
    pub(super) variances: Option<Vec<(usize, f64)>>,
}

impl<T: Real> Column<T> {
    /// A column from `(index, value)` pairs in any order. Repeats add up and zeros are dropped.
    pub fn new(entries: impl IntoIterator<Item = (usize, T)>, residual: T, stop: Stop) -> Self {
        let mut entries: Vec<_> = entries.into_iter().collect();
        let mut nonzeros = (
            Vec::with_capacity(entries.len()),
            Vec::with_capacity(entries.len()),
        );
        nonzeros.extend(merged(&mut entries));
        let (indices, values) = nonzeros;
        Self {
            indices,
            values,
            residual,
            stop,
            variances: None,
        }
    }

    /// The non-zero entries of `x`.
    pub fn from_dense(x: ArrayView1<T>, residual: T, stop: Stop) -> Self {
        let entries = x.iter().copied().enumerate();
        let (indices, values) = entries.filter(|(_, value)| !value.is_zero()).unzip();
        Self {
            indices,
            values,
            residual,
            stop,
            variances: None,
        }
    }

    /// Adds the variances of the entries, as `(index, variance)` pairs. Any other entry is certain.
    #[must_use]
    pub fn with_variances(self, variances: impl IntoIterator<Item = (usize, f64)>) -> Self {
        let mut variances = Vec::from_iter(variances);
        variances.sort_by_key(|&(index, _)| index);
        Self {
            variances: Some(variances),
            ..self
        }
    }

    /// The posterior variance of an entry, from a decoder such as
    /// [`SparseBayes`](super::SparseBayes) that has one.
    pub fn variance(&self, index: usize) -> Option<f64> {
        let variances = self.variances.as_ref()?;
        let place = variances.binary_search_by_key(&index, |&(index, _)| index);
        Some(place.map_or(0.0, |place| variances[place].1))
    }

    /// The `(index, value)` pairs, by ascending index.
    pub fn entries(&self) -> impl Iterator<Item = (usize, T)> + '_ {
        self.indices
            .iter()
            .copied()
            .zip(self.values.iter().copied())
    }

    /// The first `dim` entries, zeros included.
    pub fn to_dense(&self, dim: usize) -> Array1<T> {
        let mut dense = Array1::zeros(dim);
        for (index, value) in self.entries().filter(|&(index, _)| index < dim) {
            dense[index] = value;
        }
        dense
    }
}

/// The result of [`SparseDecoder::solve`](super::SparseDecoder::solve).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Solution<T> {
    /// The d x n matrix X.
    pub x: Array2<T>,
    /// Each column of X again, with its residual and the reason for stopping.
    pub columns: Vec<Column<T>>,
}

impl<T: Real> Solution<T> {
    pub(super) fn new(dim: usize, columns: Vec<Column<T>>) -> Result<Self> {
        let mut x = Array2::zeros((dim, columns.len()).f());
        for (position, column) in columns.iter().enumerate() {
            for (index, value) in column.entries() {
                require_index("a decoded index", index, dim)?;
                x[[index, position]] = value;
            }
        }
        Ok(Self { x, columns })
    }

    /// Whether every column met its tolerance.
    pub fn converged(&self) -> bool {
        self.columns
            .iter()
            .all(|column| column.stop == Stop::Converged)
    }
}

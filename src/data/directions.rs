//! A few vectors in many dimensions, stored on the inputs that they use.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};
use serde::{Deserialize, Serialize};

use super::subspace_distance;
use crate::error::{Result, require, require_count, require_finite};
use crate::linalg;
use crate::real::Real;

/// The rows of a k x d matrix A, in normalised coordinates.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Directions<T: Real> {
    dim: usize,
    inputs: Vec<usize>,
    weights: Array2<T>,
}

impl<T: Real> Directions<T> {
    /// The matrix whose columns `inputs` (ascending) are those of `weights`, and zero elsewhere.
    pub fn new(dim: usize, inputs: Vec<usize>, weights: Array2<T>) -> Result<Self> {
        let weights = weights.as_standard_layout().into_owned();
        let directions = Self {
            dim,
            inputs,
            weights,
        };
        directions.validate()?;
        Ok(directions)
    }

    /// From a k x d matrix.
    pub fn from_dense(rows: ArrayView2<T>) -> Result<Self> {
        let used = |&input: &usize| rows.column(input).iter().any(|&weight| weight != T::zero());
        let inputs: Vec<usize> = (0..rows.ncols()).filter(used).collect();
        let weights = rows.select(Axis(1), &inputs);
        Self::new(rows.ncols(), inputs, weights)
    }

    pub(crate) fn none(dim: usize) -> Self {
        Self {
            dim,
            inputs: Vec::new(),
            weights: Array2::zeros((0, 0)),
        }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        require_count(
            "columns of weights",
            self.inputs.len(),
            self.weights.ncols(),
        )?;
        require(
            self.count() == 0 || !self.inputs.is_empty(),
            "the number of inputs that carry weight",
            0,
            "a direction needs at least one",
        )?;
        require_finite("weights", self.weights.view())?;
        let mut least = 0;
        for &input in &self.inputs {
            let rule = format_args!("inputs must ascend and stay below {}", self.dim);
            require((least..self.dim).contains(&input), "an input", input, rule)?;
            least = input + 1;
        }
        Ok(())
    }

    /// The number of directions, k.
    pub fn count(&self) -> usize {
        self.weights.nrows()
    }

    /// The length of each direction, d.
    pub fn dim(&self) -> usize {
        self.dim
    }

    /// The inputs that carry weight, ascending.
    pub fn inputs(&self) -> &[usize] {
        &self.inputs
    }

    /// One row for each direction, and one column for each of [`inputs`](Self::inputs).
    pub fn weights(&self) -> ArrayView2<'_, T> {
        self.weights.view()
    }

    /// The k x d matrix.
    pub fn to_dense(&self) -> Array2<T> {
        let mut dense = Array2::zeros((self.count(), self.dim));
        for (&input, column) in self.inputs.iter().zip(self.weights.columns()) {
            dense.column_mut(input).assign(&column);
        }
        dense
    }

    /// The [`subspace_distance`] between the spans, on only the inputs that carry weight in either.
    pub(crate) fn distance_to(&self, other: &Self) -> Result<T> {
        let mut shared = [&self.inputs[..], &other.inputs].concat();
        shared.sort();
        shared.dedup();
        let [a, b] = [self, other].map(|directions| {
            let place = |input| shared.partition_point(|other| other < input);
            let inputs = directions.inputs.iter().map(place).collect();
            Self {
                dim: shared.len(),
                inputs,
                weights: directions.weights.clone(),
            }
            .to_dense()
        });
        subspace_distance(a.view(), b.view())
    }

    /// The entries of `point` that carry weight.
    pub(crate) fn gather(&self, point: ArrayView1<T>) -> Array1<T> {
        self.inputs.iter().map(|&input| point[input]).collect()
    }

    /// The point that has these entries where there is weight, and zeros elsewhere.
    pub(crate) fn scatter(&self, entries: ArrayView1<T>) -> Array1<T> {
        let mut point = Array1::zeros(self.dim);
        for (&input, &entry) in self.inputs.iter().zip(entries) {
            point[input] = entry;
        }
        point
    }

    /// A x.
    pub(crate) fn coordinates(&self, point: ArrayView1<T>) -> Array1<T> {
        self.weights.dot(&self.gather(point))
    }

    /// A^T y, on the inputs that carry weight.
    pub(crate) fn combine(&self, coordinates: ArrayView1<T>) -> Array1<T> {
        linalg::apply(self.weights.t(), coordinates)
    }

    /// Adds A^T y to `point`.
    pub(crate) fn add_to(&self, point: &mut Array1<T>, coordinates: ArrayView1<T>) {
        for (&input, change) in self.inputs.iter().zip(self.combine(coordinates)) {
            point[input] += change;
        }
    }

    /// The same rows, each with its entry of largest modulus (the first, in a tie) positive.
    pub(crate) fn with_fixed_signs(mut self) -> Self {
        for mut row in self.weights.rows_mut() {
            row *= linalg::sign_of_largest(row.view());
        }
        self
    }
}

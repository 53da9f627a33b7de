//! A matrix with few entries a row.

use std::sync::OnceLock;

use ndarray::ArrayView1;

use super::atoms::{Atoms, binary_scale};
use super::kernel::Kernel;
use crate::linalg::largest_magnitude;
use crate::real::Real;

/// Compressed rows or columns.
pub(super) struct Lines<T> {
    starts: Vec<usize>,
    indices: Vec<usize>,
    values: Vec<T>,
}

impl<T: Real> Lines<T> {
    pub(super) fn values(&self, line: usize) -> &[T] {
        &self.values[self.starts[line]..self.starts[line + 1]]
    }

    pub(super) fn entries(&self, line: usize) -> impl Iterator<Item = (usize, T)> {
        let indices = self.indices[self.starts[line]..].iter().copied();
        indices.zip(self.values(line).iter().copied())
    }

    pub(super) fn add_line_to(&self, line: usize, factor: T, x: &mut [T]) {
        for (index, value) in self.entries(line) {
            x[index] += factor * value;
        }
    }

    fn count(&self) -> usize {
        self.starts.len() - 1
    }

    /// The `count` lines that run the other way, divided by `scale`.
    fn transposed(&self, count: usize, scale: f64) -> Lines<f64> {
        let mut starts = vec![0; count + 1];
        for &index in &self.indices {
            starts[index] += 1;
        }
        for line in 0..count {
            starts[line + 1] += starts[line];
        }
        // Each line fills backwards from its end, which leaves `starts` at its start.
        let (mut indices, mut values) =
            (vec![0; self.indices.len()], vec![0.0; self.indices.len()]);
        for line in (0..self.count()).rev() {
            for (index, value) in self.entries(line) {
                starts[index] -= 1;
                indices[starts[index]] = line;
                values[starts[index]] = value.f64() / scale;
            }
        }
        Lines {
            starts,
            indices,
            values,
        }
    }
}

pub(super) struct Sparse<T> {
    pub(super) rows: Lines<T>,
    pub(super) largest: T,
    columns: OnceLock<Lines<f64>>,
}

impl<T: Real> Sparse<T> {
    /// Repeated columns within a row add up.
    pub(super) fn new(rows: impl Iterator<Item = impl IntoIterator<Item = (usize, T)>>) -> Self {
        let (mut starts, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
        let mut entries = Vec::new();
        for row in rows {
            entries.extend(row);
            for (index, value) in merged(&mut entries) {
                indices.push(index);
                values.push(value);
            }
            entries.clear();
            starts.push(indices.len());
        }
        let largest = largest_magnitude(ArrayView1::from(&values));
        Self {
            rows: Lines {
                starts,
                indices,
                values,
            },
            largest,
            columns: OnceLock::new(),
        }
    }

    pub(super) fn cast<U: Real>(&self) -> Sparse<U> {
        let cast = |(index, value): (usize, T)| (index, U::of(value.f64()));
        Sparse::new((0..self.rows.count()).map(|row| self.rows.entries(row).map(cast)))
    }

    pub(super) fn atoms(&self, kernel: Kernel, count: usize) -> SparseAtoms<'_> {
        let scale = binary_scale(self.largest.f64());
        let columns = self
            .columns
            .get_or_init(|| self.rows.transposed(count, scale));
        SparseAtoms {
            kernel,
            scale,
            rows: self.rows.count(),
            columns,
        }
    }
}

/// The entries by ascending index, with repeats added up and zeros dropped.
pub(crate) fn merged<T: Real>(entries: &mut [(usize, T)]) -> impl Iterator<Item = (usize, T)> {
    entries.sort_by_key(|entry| entry.0);
    entries
        .chunk_by(|a, b| a.0 == b.0)
        .map(|repeats| (repeats[0].0, repeats.iter().map(|entry| entry.1).sum::<T>()))
        .filter(|(_, value)| !value.is_zero())
}

pub(super) struct SparseAtoms<'a> {
    kernel: Kernel,
    scale: f64,
    rows: usize,
    columns: &'a Lines<f64>,
}

impl Atoms for SparseAtoms<'_> {
    fn kernel(&self) -> Kernel {
        self.kernel
    }

    fn shape(&self) -> (usize, usize) {
        (self.rows, self.columns.count())
    }

    fn scale(&self) -> f64 {
        self.scale
    }

    fn energy(&self, index: usize) -> f64 {
        self.columns
            .values(index)
            .iter()
            .map(|value| value * value)
            .sum()
    }

    fn dots(&self, indices: &[usize], r: &[f64], out: &mut [f64]) {
        for (out, &index) in out.iter_mut().zip(indices) {
            *out = self
                .columns
                .entries(index)
                .map(|(row, value)| value * r[row])
                .sum();
        }
    }

    fn add_columns(&self, indices: &[usize], weights: &[f64], factor: f64, out: &mut [f64]) {
        for (&index, weight) in indices.iter().zip(weights) {
            self.columns.add_line_to(index, factor * weight, out);
        }
    }
}

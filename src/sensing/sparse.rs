//! A matrix with few entries a row.

use crate::real::Real;

pub(super) struct Sparse<T> {
    starts: Vec<usize>,
    pub(super) indices: Vec<usize>,
    pub(super) values: Vec<T>,
}

impl<T: Real> Sparse<T> {
    pub(super) fn new(lines: impl Iterator<Item = impl IntoIterator<Item = (usize, T)>>) -> Self {
        let (mut starts, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
        for line in lines {
            let mut entries: Vec<_> = line.into_iter().collect();
            entries.sort_by_key(|entry| entry.0);
            for repeats in entries.chunk_by(|a, b| a.0 == b.0) {
                indices.push(repeats[0].0);
                values.push(repeats.iter().map(|entry| entry.1).sum());
            }
            starts.push(indices.len());
        }
        Self {
            starts,
            indices,
            values,
        }
    }

    pub(super) fn line(&self, index: usize) -> (&[usize], &[T]) {
        let range = self.starts[index]..self.starts[index + 1];
        (&self.indices[range.clone()], &self.values[range])
    }

    pub(super) fn cast<U: Real>(&self) -> Sparse<U> {
        Sparse {
            starts: self.starts.clone(),
            indices: self.indices.clone(),
            values: self.values.iter().map(|value| U::of(value.f64())).collect(),
        }
    }
}

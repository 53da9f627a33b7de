//! The inverse of a Gram matrix, kept as columns come and go.

use crate::sensing::kernel::{LANES, Lane, Simd, lanes, lanes_mut, vectorised};
use crate::sensing::{Aligned, Kernel};

/// An upper triangular W for which A W has orthonormal columns, so that (A^T A)^-1 = W W^T.
///
/// This is the inverse of the Cholesky factor. Using it takes only products, which vectorise where
/// triangular solves do not.
pub(super) struct Factor {
    kernel: Kernel,
    size: usize,
    /// The columns in order, each padded with zeros to whole lanes; then zero columns, up to a
    /// multiple of `LANES`.
    entries: Aligned<f64>,
}

/// Where a column is stored.
#[inline(always)]
fn span(column: usize) -> std::ops::Range<usize> {
    let panel = column / LANES;
    let length = (panel + 1) * LANES;
    let start = (panel * LANES / 2 + column % LANES) * length;
    start..start + length
}

impl Factor {
    pub(super) fn new(kernel: Kernel) -> Self {
        Self {
            kernel,
            size: 0,
            entries: Aligned::default(),
        }
    }

    pub(super) fn column(&self, index: usize) -> &[f64] {
        &self.entries[span(index)]
    }

    pub(super) fn row_length(&self, row: usize) -> f64 {
        (row..self.size)
            .map(|index| self.column(index)[row].powi(2))
            .sum::<f64>()
            .sqrt()
    }

    /// Keeps the factor of the first `size` columns of A.
    pub(super) fn truncate(&mut self, size: usize) {
        self.size = size;
        self.entries
            .resize(span(size.next_multiple_of(LANES)).start);
        self.entries[span(size).start..].fill(0.0);
    }

    /// Sets `out` to W W^T b, and returns |W^T b|^2. Both vectors are padded.
    pub(super) fn solve(&self, b: &[f64], out: &mut [f64]) -> f64 {
        /// The columns that share a pass over `b` and one over `out`.
        const BLOCK: usize = 4;
        out.fill(0.0);
        vectorised!(self.kernel, |simd| {
            let mut energy = 0.0;
            for block in 0..self.size.div_ceil(BLOCK) {
                let first = span(block * BLOCK);
                let length = first.len() / LANES;
                let entries = lanes(&self.entries[first.start..]);
                let columns: [&[Lane]; BLOCK] = std::array::from_fn(
                    #[inline(always)]
                    |i| &entries[i * length..][..length],
                );
                let (b, out) = (&lanes(b)[..length], &mut lanes_mut(out)[..length]);
                let mut weights = [simd.splat(0.0); BLOCK];
                for row in 0..length {
                    for i in 0..BLOCK {
                        weights[i] = simd.mul_add(
                            simd.load(&columns[i][row]),
                            simd.load(&b[row]),
                            weights[i],
                        );
                    }
                }
                for weight in &mut weights {
                    let dot = simd.sum(*weight);
                    energy += dot * dot;
                    *weight = simd.splat(dot);
                }
                for row in 0..length {
                    let mut sum = simd.load(&out[row]);
                    for i in 0..BLOCK {
                        sum = simd.mul_add(simd.load(&columns[i][row]), weights[i], sum);
                    }
                    out[row] = simd.store(sum);
                }
            }
            energy
        })
    }

    /// Appends to A a column that is `A projection` plus an orthogonal part of length `distance`.
    pub(super) fn push(&mut self, projection: &[f64], distance: f64) {
        let index = self.size;
        self.size += 1;
        self.entries
            .resize(span(self.size.next_multiple_of(LANES)).start);
        let column = &mut self.entries[span(index)];
        let inverse = distance.recip();
        self.kernel.add_scaled(column, -inverse, projection);
        column[index] = inverse;
    }

    /// Removes a column of A. `lost` becomes the z for which the old A z is the unit vector that
    /// leaves the range.
    pub(super) fn remove(&mut self, position: usize, lost: &mut [f64]) {
        lost.fill(0.0);
        lost[..=position].copy_from_slice(&self.column(position)[..=position]);
        // Rotations gather the whole of row `position` into `lost`.
        vectorised!(self.kernel, |simd| {
            let mut gathered = lost[position];
            let mut energy = gathered * gathered;
            for index in position + 1..self.size {
                let (before, column) =
                    self.entries[..span(index).end].split_at_mut(span(index).start);
                let entry = column[position];
                energy += entry * entry;
                let length = energy.sqrt();
                let (cosine, sine) = (simd.splat(gathered / length), entry / length);
                let (sine, minus_sine) = (simd.splat(sine), simd.splat(-sine));
                gathered = length;
                for (column, lost) in lanes_mut(column).iter_mut().zip(lanes_mut(lost)) {
                    let (a, b) = (simd.load(lost), simd.load(column));
                    *lost = simd.store(simd.mul_add(sine, b, simd.mul(cosine, a)));
                    *column = simd.store(simd.mul_add(minus_sine, a, simd.mul(cosine, b)));
                }
                let previous = &mut before[span(index - 1)];
                previous[..position].copy_from_slice(&column[..position]);
                previous[position..index].copy_from_slice(&column[position + 1..=index]);
            }
        });
        self.truncate(self.size - 1);
    }
}

//! A matrix of signs, one bit an entry.

use std::sync::OnceLock;

use super::atoms::{Atoms, Score};
use super::bits::{Bits, WORD};
use super::kernel::{Kernel, LANES, SUMS, Simd, lanes, lanes_mut, vectorised};
use super::screen::Screen;
use super::tiles::Tiles;

/// Probes read the rows. The two layouts that decoders read are made at the first need.
pub(super) struct Signs {
    pub(super) rows: Bits,
    decoding: OnceLock<(Bits, Tiles)>,
}

impl Signs {
    pub(super) fn new(rows: Bits) -> Self {
        Self {
            rows,
            decoding: OnceLock::new(),
        }
    }

    pub(super) fn atoms(&self, kernel: Kernel, scale: f64) -> SignAtoms<'_> {
        let (columns, tiles) = self.decoding.get_or_init(|| {
            let columns = self.rows.transposed();
            let tiles = Tiles::new(&columns);
            (columns, tiles)
        });
        let length = (columns.length as f64).sqrt();
        SignAtoms {
            kernel,
            scale,
            length,
            inverse_length: length.recip(),
            columns,
            tiles,
        }
    }
}

pub(super) struct SignAtoms<'a> {
    kernel: Kernel,
    scale: f64,
    length: f64,
    inverse_length: f64,
    columns: &'a Bits,
    tiles: &'a Tiles,
}

impl SignAtoms<'_> {
    /// Writes, or with `ADD` adds, `factor` times a weighted sum of columns.
    fn sum_columns<const ADD: bool>(
        &self,
        indices: &[usize],
        weights: &[f64],
        factor: f64,
        out: &mut [f64],
    ) {
        let columns = self.columns;
        vectorised!(self.kernel, |simd| {
            let (zero, half) = (simd.splat(0.0), simd.splat(factor / 2.0));
            for (position, out) in out.as_chunks_mut::<WORD>().0.iter_mut().enumerate() {
                let mut sums = [zero; WORD / LANES];
                for (&index, &weight) in indices.iter().zip(weights) {
                    let weight = simd.splat(weight);
                    let bytes = columns.word(index, position).to_le_bytes();
                    for (sum, byte) in sums.iter_mut().zip(bytes) {
                        *sum = simd.mul_add(simd.signs(byte), weight, *sum);
                    }
                }
                let padding = u64::MAX.unbounded_shl((columns.length - position * WORD) as u32);
                for ((out, sum), byte) in lanes_mut(out)
                    .iter_mut()
                    .zip(sums)
                    .zip(padding.to_le_bytes())
                {
                    // The factor on real rows, and zero on padding.
                    let factor = simd.mul_add(simd.signs(byte), half, half);
                    *out = simd.store(simd.mul_add(
                        factor,
                        sum,
                        if ADD { simd.load(out) } else { zero },
                    ));
                }
            }
        });
    }
}

impl Atoms for SignAtoms<'_> {
    fn kernel(&self) -> Kernel {
        self.kernel
    }

    fn shape(&self) -> (usize, usize) {
        (self.columns.length, self.columns.lines)
    }

    fn scale(&self) -> f64 {
        self.scale
    }

    fn energy(&self, _: usize) -> f64 {
        self.columns.length as f64
    }

    fn length(&self, _: usize) -> f64 {
        self.length
    }

    fn inverse_length(&self, _: usize) -> f64 {
        self.inverse_length
    }

    fn dots(&self, indices: &[usize], r: &[f64], out: &mut [f64]) {
        vectorised!(self.kernel, |simd| {
            let r = r.as_chunks::<WORD>().0;
            for (out, &index) in out.iter_mut().zip(indices) {
                let mut sums = [simd.splat(0.0); SUMS];
                for (word, r) in self.columns.line(index).iter().zip(r) {
                    for (i, (byte, r)) in word.to_le_bytes().into_iter().zip(lanes(r)).enumerate() {
                        sums[i % SUMS] =
                            simd.mul_add(simd.signs(byte), simd.load(r), sums[i % SUMS]);
                    }
                }
                *out = simd.total(sums);
            }
        });
    }

    fn add_columns(&self, indices: &[usize], weights: &[f64], factor: f64, out: &mut [f64]) {
        self.sum_columns::<true>(indices, weights, factor, out);
    }

    fn combine(&self, indices: &[usize], weights: &[f64], out: &mut [f64]) {
        self.sum_columns::<false>(indices, weights, 1.0, out);
    }

    fn gram(&self, index: usize, others: &[usize], _: &mut [f64], out: &mut [f64]) {
        let column = self.columns.line(index);
        vectorised!(self.kernel, |_| {
            for (out, &other) in out.iter_mut().zip(others) {
                let mut differing = 0;
                for (a, b) in column.iter().zip(self.columns.line(other)) {
                    differing += (a ^ b).count_ones();
                }
                *out = self.columns.length as f64 - 2.0 * f64::from(differing);
            }
        });
    }

    fn correlate(&self, r: &[f64], out: &mut [f64]) {
        self.tiles.correlate(r, out);
    }

    fn screen(&self, r: &[f64], score: Score, screen: &mut Screen) {
        #[cfg(target_arch = "x86_64")]
        let screened = super::kernel::shuffle::screen(self.kernel, self.tiles, r, screen);
        #[cfg(not(target_arch = "x86_64"))]
        let screened = false;
        if !screened {
            screen.fill(self.kernel, 0.0, |scores, _| self.correlate(r, scores));
        }
        if score == Score::Unit {
            screen.step *= self.inverse_length;
            screen.error *= self.inverse_length;
        }
    }
}

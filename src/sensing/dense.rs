//! A matrix of arbitrary entries.

use std::sync::OnceLock;

use ndarray::{Array2, ArrayView2, ShapeBuilder, s};

use super::aligned::Aligned;
use super::atoms::{Atoms, Score, binary_scale};
use super::kernel::{Kernel, LANES, Simd, lanes, lanes_mut, vectorised};
use super::screen::Screen;
use crate::linalg::largest_magnitude;
use crate::real::Real;

/// The entries, by rows or by columns. The rest is made at the first need.
pub(super) struct Dense<T> {
    pub(super) entries: Array2<T>,
    pub(super) largest: T,
    by_column: OnceLock<Vec<T>>,
    sketch: OnceLock<Sketch>,
}

impl<T: Real> Dense<T> {
    pub(super) fn new(entries: Array2<T>) -> Self {
        let largest = largest_magnitude(entries.view());
        Self {
            entries,
            largest,
            by_column: OnceLock::new(),
            sketch: OnceLock::new(),
        }
    }

    /// A copy in the order that decoders read, so that they need no second one.
    pub(super) fn by_columns(matrix: ArrayView2<T>) -> Self {
        let entries = (matrix.t().to_slice()).map_or_else(|| column_major(matrix), <[T]>::to_vec);
        Self::new(Array2::from_shape_vec(matrix.raw_dim().f(), entries).expect("the sizes agree"))
    }

    pub(super) fn atoms(&self, kernel: Kernel) -> DenseAtoms<'_, T> {
        let transposed = || {
            self.by_column
                .get_or_init(|| column_major(self.entries.view()))
                .as_slice()
        };
        let entries = self.entries.t().to_slice().unwrap_or_else(transposed);
        let rows = self.entries.nrows();
        let inverse_scale = binary_scale(self.largest.f64()).recip();
        let sketch = self
            .sketch
            .get_or_init(|| Sketch::new(kernel, entries, rows, inverse_scale));
        DenseAtoms {
            kernel,
            rows,
            inverse_scale,
            entries,
            sketch,
        }
    }
}

fn column_major<T: Real>(matrix: ArrayView2<T>) -> Vec<T> {
    /// Copying a narrow band of columns at a time keeps both sides in the cache.
    const BAND: usize = 16;
    let (rows, columns) = matrix.dim();
    let mut out = vec![T::zero(); rows * columns];
    for (band, out) in out.chunks_mut(BAND * rows).enumerate() {
        let band = matrix.slice(s![.., band * BAND..columns.min((band + 1) * BAND)]);
        for (i, row) in band.rows().into_iter().enumerate() {
            for (j, &value) in row.iter().enumerate() {
                out[j * rows + i] = value;
            }
        }
    }
    out
}

/// The atoms rounded to a byte an entry. Scans are bound by memory, so they read these.
struct Sketch {
    stride: usize,
    bytes: Aligned<i8>,
    energies: Vec<f64>,
    /// What one unit of a byte stands for, in each atom and in each atom scaled to length 1.
    raw_steps: Vec<f64>,
    unit_steps: Vec<f64>,
    /// The most that rounding moves an atom, as a share of its length.
    distortion: f64,
    longest: f64,
}

impl Sketch {
    fn new<T: Real>(kernel: Kernel, entries: &[T], rows: usize, inverse_scale: f64) -> Self {
        /// Adding this leaves the nearest integer in the lowest bits.
        const ROUNDER: f64 = (3_u64 << 51) as f64;
        let (columns, stride) = (entries.len() / rows, rows.next_multiple_of(32));
        let mut sketch = Self {
            stride,
            bytes: Aligned::zeros(columns * stride),
            energies: vec![0.0; columns],
            raw_steps: vec![0.0; columns],
            unit_steps: vec![0.0; columns],
            distortion: 0.0,
            longest: 0.0,
        };
        let mut atom = Aligned::<f64>::zeros(stride);
        for (index, (column, bytes)) in entries
            .chunks(rows)
            .zip(sketch.bytes.chunks_mut(stride))
            .enumerate()
        {
            let largest = vectorised!(kernel, |_| {
                let mut largest = 0;
                for (out, value) in atom.iter_mut().zip(column) {
                    *out = value.f64() * inverse_scale;
                    largest = largest.max(out.abs().to_bits());
                }
                f64::from_bits(largest)
            });
            let energy = kernel.energy(&atom);
            if energy < f64::MIN_POSITIVE {
                continue;
            }
            let (length, step) = (energy.sqrt(), largest / f64::from(i8::MAX));
            vectorised!(kernel, |_| {
                let inverse = step.recip();
                for (byte, value) in bytes.iter_mut().zip(atom.iter_mut()) {
                    let rounded = *value * inverse + ROUNDER;
                    *byte = rounded.to_bits() as i8;
                    *value = *value * inverse - (rounded - ROUNDER);
                }
            });
            sketch.energies[index] = energy;
            sketch.raw_steps[index] = step;
            sketch.unit_steps[index] = step / length;
            sketch.distortion = sketch.distortion.max(kernel.norm(&atom) * step / length);
            sketch.longest = sketch.longest.max(length);
        }
        sketch
    }
}

pub(super) struct DenseAtoms<'a, T> {
    kernel: Kernel,
    rows: usize,
    inverse_scale: f64,
    entries: &'a [T],
    sketch: &'a Sketch,
}

impl<T> DenseAtoms<'_, T> {
    /// A column as whole lanes and a remainder.
    #[inline(always)]
    fn column(&self, index: usize) -> (&[[T; LANES]], &[T]) {
        self.entries[index * self.rows..][..self.rows].as_chunks()
    }
}

impl<T: Real> Atoms for DenseAtoms<'_, T> {
    fn kernel(&self) -> Kernel {
        self.kernel
    }

    fn shape(&self) -> (usize, usize) {
        (self.rows, self.sketch.energies.len())
    }

    fn scale(&self) -> f64 {
        self.inverse_scale.recip()
    }

    fn energy(&self, index: usize) -> f64 {
        self.sketch.energies[index]
    }

    fn dots(&self, indices: &[usize], r: &[f64], out: &mut [f64]) {
        vectorised!(self.kernel, |simd| {
            for (out, &index) in out.iter_mut().zip(indices) {
                let (whole, rest) = self.column(index);
                let mut sum = simd.splat(0.0);
                for (entries, r) in whole.iter().zip(lanes(r)) {
                    sum = simd.mul_add(simd.load(&entries.map(T::f64)), simd.load(r), sum);
                }
                let rest = rest.iter().zip(&r[whole.len() * LANES..]);
                let rest = rest.fold(0.0, |sum, (entry, r)| sum + entry.f64() * r);
                *out = (simd.sum(sum) + rest) * self.inverse_scale;
            }
        });
    }

    fn add_columns(&self, indices: &[usize], weights: &[f64], factor: f64, out: &mut [f64]) {
        vectorised!(self.kernel, |simd| {
            for (&index, weight) in indices.iter().zip(weights) {
                let (whole, rest) = self.column(index);
                let weight = weight * factor * self.inverse_scale;
                for (out, entries) in lanes_mut(out).iter_mut().zip(whole) {
                    let entries = simd.load(&entries.map(T::f64));
                    *out = simd.store(simd.mul_add(entries, simd.splat(weight), simd.load(out)));
                }
                for (out, entry) in out[whole.len() * LANES..].iter_mut().zip(rest) {
                    *out += weight * entry.f64();
                }
            }
        });
    }

    fn screen(&self, r: &[f64], score: Score, screen: &mut Screen) {
        let sketch = self.sketch;
        let (steps, longest) = match score {
            Score::Raw => (&sketch.raw_steps, sketch.longest),
            Score::Unit => (&sketch.unit_steps, 1.0),
        };
        // r is rounded to words, at a length for which no inner product can overflow 32 bits.
        let (length, root) = (self.kernel.norm(r), (self.rows as f64).sqrt());
        let words_long =
            (f64::from(i32::MAX) / (f64::from(i8::MAX) * root)).min(f64::from(i16::MAX));
        let step = (length / words_long).max(f64::MIN_POSITIVE);
        let error = longest * (sketch.distortion * length + step * root);
        screen.fill(self.kernel, error, |scores, words| {
            words.resize(sketch.stride);
            let inverse = step.recip();
            for (word, value) in words.iter_mut().zip(r) {
                *word = (value * inverse) as i16;
            }
            vectorised!(self.kernel, |simd| {
                let words = words.as_chunks().0;
                let columns = sketch.bytes.as_chunks().0.chunks_exact(words.len());
                for ((score, bytes), own_step) in scores.iter_mut().zip(columns).zip(steps) {
                    *score = f64::from(simd.dot_bytes(bytes, words)) * (step * own_step);
                }
            });
        });
    }
}

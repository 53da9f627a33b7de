//! The few operations against which every decoder is written.

use ndarray::ArrayView1;

use super::aligned::Aligned;
use super::bits::WORD;
use super::kernel::Kernel;
use super::screen::Screen;
use crate::linalg::largest_magnitude;
use crate::real::Real;

/// How a column is scored against a vector r.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Score {
    /// |a_j . r|.
    Raw,
    /// |a_j . r| / |a_j|, or 0 for a zero column.
    Unit,
}

/// The columns a_j of Phi, divided by a common scale so that the largest entry is near 1.
///
/// Arithmetic is in `f64` for both precisions. A vector with an entry for each row must come from
/// [`Atoms::zeros`], and keep its padding zero.
pub(crate) trait Atoms: Sync {
    fn kernel(&self) -> Kernel;

    /// The numbers of rows and of columns.
    fn shape(&self) -> (usize, usize);

    /// Phi is this times the atoms.
    fn scale(&self) -> f64;

    /// |a_j|^2.
    fn energy(&self, index: usize) -> f64;

    fn length(&self, index: usize) -> f64 {
        self.energy(index).sqrt()
    }

    /// a_j . r for each j of `indices`.
    fn dots(&self, indices: &[usize], r: &[f64], out: &mut [f64]);

    /// Adds `factor` times a weighted sum of atoms to `out`.
    fn add_columns(&self, indices: &[usize], weights: &[f64], factor: f64, out: &mut [f64]);

    /// The inner products of one atom with `others`. `scratch` is a padded vector.
    fn gram(&self, index: usize, others: &[usize], scratch: &mut [f64], out: &mut [f64]) {
        self.combine(&[index], &[1.0], scratch);
        self.dots(others, scratch, out);
    }

    /// a_j . r for every j.
    fn correlate(&self, r: &[f64], out: &mut [f64]) {
        for (index, out) in out.iter_mut().enumerate() {
            *out = self.dot(index, r);
        }
    }

    /// Scores every atom against `r`, to within an error that it records.
    fn screen(&self, r: &[f64], score: Score, screen: &mut Screen) {
        screen.fill(self.kernel(), 0.0, |scores, _| {
            self.correlate(r, scores);
            if score == Score::Unit {
                for (index, value) in scores.iter_mut().enumerate() {
                    *value *= self.inverse_length(index);
                }
            }
        });
    }

    /// 1 / |a_j|, or 0 for a zero column.
    fn inverse_length(&self, index: usize) -> f64 {
        let length = self.length(index);
        if length > 0.0 { length.recip() } else { 0.0 }
    }

    fn dot(&self, index: usize, r: &[f64]) -> f64 {
        let mut out = [0.0];
        self.dots(&[index], r, &mut out);
        out[0]
    }

    /// Overwrites `out` with a weighted sum of atoms.
    fn combine(&self, indices: &[usize], weights: &[f64], out: &mut [f64]) {
        out.fill(0.0);
        self.add_columns(indices, weights, 1.0, out);
    }

    /// Overwrites `out` with y - A x, and returns its length.
    fn residual(&self, y: &[f64], indices: &[usize], x: &[f64], out: &mut [f64]) -> f64 {
        out.copy_from_slice(y);
        self.add_columns(indices, x, -1.0, out);
        self.kernel().norm(out)
    }

    /// A zero for each row, padded to whole words of sign bits.
    fn zeros(&self) -> Aligned<f64> {
        Aligned::zeros(self.shape().0.next_multiple_of(WORD))
    }
}

/// The power of two at or below a modulus. Dividing by it is exact, and keeps squares in range.
pub(super) fn binary_scale(modulus: f64) -> f64 {
    const EXPONENT: u64 = f64::INFINITY.to_bits();
    f64::from_bits(modulus.to_bits() & EXPONENT).max(f64::MIN_POSITIVE)
}

/// Writes `values` into `out`, divided by the scale that it returns, so that the largest is near 1.
pub(crate) fn load_scaled<T: Real>(values: ArrayView1<T>, out: &mut [f64]) -> f64 {
    let scale = binary_scale(largest_magnitude(values).f64());
    let inverse = scale.recip();
    let mut out = ndarray::ArrayViewMut1::from(&mut out[..values.len()]);
    out.zip_mut_with(&values, |out, value| *out = value.f64() * inverse);
    scale
}

//! A matrix of bits, in which a set bit stands for -1 and a clear one for 1.

use ndarray::ArrayView2;
use rand::Rng;

use super::kernel::{Kernel, LANES, Simd, lanes, vectorised};
use crate::random::Generator;
use crate::real::Real;

pub(super) const WORD: usize = 64;

/// Lines of `length` bits, each padded to whole words. The padding is clear.
pub(super) struct Bits {
    pub(super) lines: usize,
    pub(super) length: usize,
    stride: usize,
    words: Vec<u64>,
}

impl Bits {
    fn clear(lines: usize, length: usize) -> Self {
        let stride = length.div_ceil(WORD);
        Self {
            lines,
            length,
            stride,
            words: vec![0; lines * stride],
        }
    }

    pub(super) fn random(lines: usize, length: usize, rng: &mut Generator) -> Self {
        let mut bits = Self::clear(lines, length);
        let padding = bits.stride * WORD - length;
        for line in bits.words.chunks_mut(bits.stride) {
            line.fill_with(|| rng.next_u64());
            line[bits.stride - 1] &= u64::MAX >> padding;
        }
        bits
    }

    /// The signs of `matrix`, a line for each row, if every entry has the given modulus.
    pub(super) fn pack<T: Real>(kernel: Kernel, matrix: ArrayView2<T>, modulus: T) -> Option<Self> {
        if matrix.strides()[0].abs() < matrix.strides()[1].abs() {
            return Some(Self::pack(kernel, matrix.t(), modulus)?.transposed());
        }
        let mut bits = Self::clear(matrix.nrows(), matrix.ncols());
        for (line, row) in bits.words.chunks_mut(bits.stride).zip(matrix.rows()) {
            let row = row.as_standard_layout();
            let (whole, rest) = row.as_slice()?.as_chunks::<WORD>();
            let mut last = [modulus; WORD];
            last[..rest.len()].copy_from_slice(rest);
            let uniform = vectorised!(kernel, |simd| {
                let mut uniform = true;
                for (word, values) in line.iter_mut().zip(whole.iter().chain([&last])) {
                    uniform &= values
                        .iter()
                        .fold(true, |same, value| same & (value.abs() == modulus));
                    let mut bytes = [0; WORD / LANES];
                    for (byte, lane) in bytes.iter_mut().zip(lanes(values)) {
                        *byte = simd.sign_bits(simd.load(&lane.map(T::f64)));
                    }
                    *word = u64::from_le_bytes(bytes);
                }
                uniform
            });
            if !uniform {
                return None;
            }
        }
        Some(bits)
    }

    #[inline(always)]
    pub(super) fn line(&self, index: usize) -> &[u64] {
        &self.words[index * self.stride..][..self.stride]
    }

    #[inline(always)]
    pub(super) fn word(&self, line: usize, position: usize) -> u64 {
        self.words[line * self.stride + position]
    }

    pub(super) fn transposed(&self) -> Self {
        let mut out = Self::clear(self.length, self.lines);
        for (position, lines) in out.words.chunks_mut(WORD * out.stride).enumerate() {
            for group in 0..out.stride {
                let mut block = [0; WORD];
                for (word, line) in block.iter_mut().zip(group * WORD..self.lines) {
                    *word = self.word(line, position);
                }
                transpose_block(&mut block);
                for (line, word) in lines.chunks_exact_mut(out.stride).zip(block) {
                    line[group] = word;
                }
            }
        }
        out
    }

    /// Adds `factor` times the signs of a line to `x`.
    pub(super) fn add_line_to<T: Real>(&self, kernel: Kernel, line: usize, factor: T, x: &mut [T]) {
        let line = self.line(line);
        let (whole, rest) = x.as_chunks_mut::<WORD>();
        vectorised!(kernel, |simd| {
            let factor = simd.splat(factor.f64());
            for (x, word) in whole.iter_mut().zip(line) {
                for (x, byte) in x.as_chunks_mut().0.iter_mut().zip(word.to_le_bytes()) {
                    let sum = simd.mul_add(simd.signs(byte), factor, simd.load(&x.map(T::f64)));
                    *x = simd.store(sum).map(T::of);
                }
            }
        });
        for (bit, x) in rest.iter_mut().enumerate() {
            *x += [factor, -factor][(line[whole.len()] >> bit & 1) as usize];
        }
    }
}

/// Swaps the off-diagonal quarters of the block, then of each quarter, down to single bits.
fn transpose_block(block: &mut [u64; WORD]) {
    #[inline(always)]
    fn swap_quarters<const SIZE: usize>(block: &mut [u64; WORD]) {
        let low_halves = u64::MAX / ((1 << SIZE) + 1);
        for square in block.chunks_exact_mut(2 * SIZE) {
            let (upper, lower) = square.split_at_mut(SIZE);
            for (upper, lower) in upper.iter_mut().zip(lower) {
                let differing = (*upper >> SIZE ^ *lower) & low_halves;
                *upper ^= differing << SIZE;
                *lower ^= differing;
            }
        }
    }
    swap_quarters::<32>(block);
    swap_quarters::<16>(block);
    swap_quarters::<8>(block);
    swap_quarters::<4>(block);
    swap_quarters::<2>(block);
    swap_quarters::<1>(block);
}

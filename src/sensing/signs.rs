//! A matrix of signs, one bit an entry.

use rand::Rng;

use crate::random::Generator;
use crate::real::Real;

/// A set bit is -1.
pub(super) struct Signs {
    words: usize,
    bits: Vec<u64>,
}

impl Signs {
    pub(super) fn random(rows: usize, columns: usize, rng: &mut Generator) -> Self {
        let words = columns.div_ceil(64);
        let bits = (0..rows * words).map(|_| rng.next_u64()).collect();
        Self { words, bits }
    }

    pub(super) fn is_negative(&self, row: usize, column: usize) -> bool {
        self.bits[row * self.words + column / 64] >> (column % 64) & 1 == 1
    }

    pub(super) fn add_row_to<T: Real>(&self, row: usize, factor: T, x: &mut [T]) {
        for (chunk, word) in x.chunks_mut(64).zip(&self.bits[row * self.words..]) {
            for (bit, x) in chunk.iter_mut().enumerate() {
                *x += [factor, -factor][(word >> bit & 1) as usize];
            }
        }
    }
}

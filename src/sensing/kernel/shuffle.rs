//! The screened table kernel: |Phi^T r| for a sign matrix, to a known error.
//!
//! Four rows have sixteen sign patterns. Their signed sums of r, rounded to seven bits, fit in one
//! register, and a byte shuffle looks them up for a whole vector of columns at once.

use super::{Instructions, Kernel, Simd};
use crate::sensing::screen::Screen;
use crate::sensing::tiles::{TILE, Tiles, column_at};

/// Integer vectors, read as bytes or as 16-bit words. Sums of words wrap.
pub(super) trait Shuffle: Simd {
    type Bytes: Copy;

    fn load_bytes(self, bytes: &[u8]) -> Self::Bytes;
    fn store_words(self, words: Self::Bytes, out: &mut [i16]);
    fn splat_word(self, word: i16) -> Self::Bytes;
    /// The sixteen signed sums of `quad`, rounded, plus `BIAS`.
    fn tabulate(self, quad: &[f32; 4]) -> [u8; 16];
    fn table(self, entries: &[u8; 16]) -> Self::Bytes;
    /// For each byte, `low[its low half] + high[its high half]`.
    fn look_up(self, bytes: Self::Bytes, low: Self::Bytes, high: Self::Bytes) -> Self::Bytes;
    fn add_words(self, a: Self::Bytes, b: Self::Bytes) -> Self::Bytes;
    /// `|a - b|` for each word.
    fn distance(self, a: Self::Bytes, b: Self::Bytes) -> Self::Bytes;
    fn max_words(self, a: Self::Bytes, b: Self::Bytes) -> Self::Bytes;
    /// Each word divided by 256.
    fn shift_down(self, words: Self::Bytes) -> Self::Bytes;
    /// Each word times 256.
    fn shift_up(self, words: Self::Bytes) -> Self::Bytes;
}

/// A table entry is this plus a rounded sum of smaller modulus, so two entries add within a byte.
pub(super) const BIAS: u8 = 64;
/// For each of four rows, its sign in each of the sixteen patterns.
pub(super) const PATTERNS: [[f32; 16]; 4] = {
    let mut signs = [[1.0; 16]; 4];
    let mut entry = 0;
    while entry < 4 * 16 {
        let (row, pattern) = (entry / 16, entry % 16);
        signs[row][pattern] -= 2.0 * (pattern >> row & 1) as f32;
        entry += 1;
    }
    signs
};
/// With more rows, entries must be so coarse to add within a word that they screen out little.
const MOST_ROWS: usize = 8192;
/// The error of an entry in steps: a half from rounding, and a little from working in `f32`.
const ENTRY_ERROR: f64 = 0.501;
/// The vectors of columns that share each load of a pair of tables.
const UNROLL: usize = 4;

/// Fills `screen` for the padded vector `r`, or returns false if this kernel cannot.
pub(in crate::sensing) fn screen(
    kernel: Kernel,
    tiles: &Tiles,
    r: &[f64],
    screen: &mut Screen,
) -> bool {
    let r = &r[..8 * tiles.depth()];
    match kernel.0 {
        _ if r.len() > MOST_ROWS => return false,
        Instructions::Portable(_) => return false,
        Instructions::Avx512(simd) => simd.run(
            #[inline(always)]
            |simd| fill(simd, tiles, r, screen),
        ),
        Instructions::Avx2(simd) => simd.run(
            #[inline(always)]
            |simd| fill(simd, tiles, r, screen),
        ),
    }
    true
}

#[inline(always)]
fn fill<S: Shuffle>(simd: S, tiles: &Tiles, r: &[f64], screen: &mut Screen) {
    let count = r.len() / 4;
    screen.words.resize(8 * count);
    let tables = &mut bytemuck::cast_slice_mut(&mut screen.words)[..count];
    screen.step = tabulate(simd, r, tables);
    screen.error = screen.step * ENTRY_ERROR * count as f64;
    screen.top = scan(simd, tiles, tables, &mut screen.levels);
}

/// Fills a table for every four entries of `r`, and returns the step to which they are rounded.
#[inline(always)]
fn tabulate<S: Shuffle>(simd: S, r: &[f64], tables: &mut [[u8; 16]]) -> f64 {
    let quads = r.as_chunks::<4>().0;
    // Non-negative floats are ordered as their bits, and a maximum of integers vectorises.
    let mut largest = 0;
    for quad in quads {
        let sum = (quad[0].abs() + quad[1].abs()) + (quad[2].abs() + quad[3].abs());
        largest = largest.max(sum.to_bits());
    }
    let amplitude = (i16::MAX as usize / tables.len()).min(usize::from(BIAS) - 1) as f64;
    let step = (f64::from_bits(largest) / amplitude).max(f64::MIN_POSITIVE);
    let inverse = 1.0 / step;
    let mut scaled = [0.0; 256];
    for (tables, r) in tables
        .chunks_mut(scaled.len() / 4)
        .zip(r.chunks(scaled.len()))
    {
        for (scaled, value) in scaled.iter_mut().zip(r) {
            *scaled = (value * inverse) as f32;
        }
        for (table, quad) in tables.iter_mut().zip(scaled.as_chunks().0) {
            *table = simd.tabulate(quad);
        }
    }
    step
}

/// Writes the modulus of each column's sum of table entries, and returns the largest.
#[inline(always)]
fn scan<S: Shuffle>(simd: S, tiles: &Tiles, tables: &[[u8; 16]], levels: &mut [i16]) -> i16 {
    let width = size_of::<S::Bytes>();
    let zero = simd.splat_word(0);
    let bias = simd.splat_word((tables.len() * usize::from(BIAS)) as i16);
    let mut top = zero;
    for (tile, levels) in tiles.iter().zip(levels.as_chunks_mut::<TILE>().0) {
        for pass in 0..TILE / (UNROLL * width) {
            let start = pass * UNROLL * width;
            // Adding pairs of bytes as words mixes them; the odd bytes' own sum separates them.
            let (mut mixed, mut odd) = ([zero; UNROLL], [zero; UNROLL]);
            for (bytes, [low, high]) in tile.iter().zip(tables.as_chunks().0) {
                let (low, high) = (simd.table(low), simd.table(high));
                for i in 0..UNROLL {
                    let sums =
                        simd.look_up(simd.load_bytes(&bytes[start + i * width..]), low, high);
                    mixed[i] = simd.add_words(mixed[i], sums);
                    odd[i] = simd.add_words(odd[i], simd.shift_down(sums));
                }
            }
            for i in 0..UNROLL {
                let even = simd.distance(mixed[i], simd.add_words(simd.shift_up(odd[i]), bias));
                let odd = simd.distance(odd[i], bias);
                let position = start + i * width;
                simd.store_words(even, &mut levels[column_at(position)..]);
                simd.store_words(odd, &mut levels[column_at(position + 1)..]);
                top = simd.max_words(top, simd.max_words(even, odd));
            }
        }
    }
    let mut tops = [0; 32];
    simd.store_words(top, &mut tops);
    tops.iter().fold(0, |top, &level| top.max(level))
}

//! Sign bits laid out for scans over all columns, and the exact table kernel that reads them.

use super::aligned::Aligned;
use super::bits::Bits;
use super::kernel::lanes;

/// The columns in a tile: four of the widest vectors.
pub(super) const TILE: usize = 256;

/// For each tile of columns and each eight rows, a byte for each column. The last tile is filled
/// with copies of the last column, which cannot raise a maximum.
pub(super) struct Tiles {
    depth: usize,
    bytes: Aligned<u8>,
}

/// The column of a tile whose byte is at `position`. The vector kernels separate even bytes from
/// odd ones, and this order makes each kind a run of consecutive columns.
#[inline(always)]
pub(super) const fn column_at(position: usize) -> usize {
    position / 64 * 64 + position % 2 * 32 + position % 64 / 2
}

impl Tiles {
    pub(super) fn new(columns: &Bits) -> Self {
        let depth = columns.length.div_ceil(8);
        let mut bytes = Aligned::zeros(columns.lines.next_multiple_of(TILE) * depth);
        for (index, tile) in bytes
            .as_chunks_mut::<TILE>()
            .0
            .chunks_mut(depth)
            .enumerate()
        {
            for (group, rows) in tile.chunks_mut(8).enumerate() {
                let words: [u64; TILE] = std::array::from_fn(|position| {
                    let column = index * TILE + column_at(position);
                    columns.word(column.min(columns.lines - 1), group)
                });
                for (byte, row) in rows.iter_mut().enumerate() {
                    for (out, word) in row.iter_mut().zip(&words) {
                        *out = (word >> (8 * byte)) as u8;
                    }
                }
            }
        }
        Self { depth, bytes }
    }

    /// The bytes in a column.
    #[cfg(target_arch = "x86_64")]
    pub(super) fn depth(&self) -> usize {
        self.depth
    }

    #[inline(always)]
    pub(super) fn iter(&self) -> impl Iterator<Item = &[[u8; TILE]]> {
        self.bytes.as_chunks().0.chunks_exact(self.depth)
    }

    /// Phi^T r, by tabulating the 256 signed sums of each eight entries of the padded `r`.
    pub(super) fn correlate(&self, r: &[f64], out: &mut [f64]) {
        /// The tables that are used together, which must stay in the fastest cache.
        const BATCH: usize = 8;
        out.fill(0.0);
        let mut tables = [[0.0; 256]; BATCH];
        for (batch, r) in lanes(r)[..self.depth].chunks(BATCH).enumerate() {
            for (table, r) in tables.iter_mut().zip(r) {
                tabulate(r, table);
            }
            for (tile, out) in self.iter().zip(out.chunks_mut(TILE)) {
                let mut sums = [0.0; TILE];
                for (part, sums) in sums.as_chunks_mut::<8>().0.iter_mut().enumerate() {
                    for (bytes, table) in tile[batch * BATCH..].iter().zip(&tables) {
                        for (sum, &byte) in sums.iter_mut().zip(&lanes(bytes)[part]) {
                            *sum += table[usize::from(byte)];
                        }
                    }
                }
                for (position, sum) in sums.into_iter().enumerate() {
                    if let Some(out) = out.get_mut(column_at(position)) {
                        *out += sum;
                    }
                }
            }
        }
    }
}

fn tabulate(r: &[f64; 8], table: &mut [f64; 256]) {
    table[0] = 0.0;
    for (bit, value) in r.iter().enumerate() {
        let (clear, set) = table.split_at_mut(1 << bit);
        for (clear, set) in clear.iter_mut().zip(set) {
            *set = *clear - value;
            *clear += value;
        }
    }
}

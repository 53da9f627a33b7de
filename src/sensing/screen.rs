//! Approximate scores for all columns, which narrow a search to the few worth scoring exactly.

use super::aligned::Aligned;
use super::atoms::{Atoms, Score};
use super::kernel::{Kernel, Simd, vectorised};
use super::tiles::TILE;

/// Column j's score is within `error` of `step * levels[j]`.
pub(crate) struct Screen {
    pub(super) levels: Aligned<i16>,
    pub(super) step: f64,
    pub(super) error: f64,
    /// The largest level.
    pub(super) top: i16,
    /// Working space for a kernel's rounded form of r.
    pub(super) words: Aligned<i16>,
    scores: Vec<f64>,
    columns: usize,
}

impl Screen {
    /// Sets the levels from scores that `compute` writes, each correct to `error`.
    pub(super) fn fill(
        &mut self,
        kernel: Kernel,
        error: f64,
        compute: impl FnOnce(&mut [f64], &mut Aligned<i16>),
    ) {
        /// Adding this leaves the nearest integer in the lowest bits.
        const ROUNDER: f64 = (1_u64 << 52) as f64;
        self.scores.resize(self.columns, 0.0);
        compute(&mut self.scores, &mut self.words);
        vectorised!(kernel, |_| {
            // Non-negative floats are ordered as their bits, and a maximum of integers vectorises.
            let largest = self
                .scores
                .iter()
                .fold(0, |top, score| top.max(score.abs().to_bits()));
            let largest = f64::from_bits(largest);
            self.step = (largest / f64::from(i16::MAX)).max(f64::MIN_POSITIVE);
            let inverse = self.step.recip();
            self.top = (largest * inverse) as i16;
            for (level, score) in self.levels.iter_mut().zip(&self.scores) {
                *level = (score.abs() * inverse + ROUNDER).to_bits() as i16;
            }
        });
        self.error = error + self.step;
    }

    /// The score that a column at this level is sure to reach.
    fn least_score(&self, level: i16) -> f64 {
        f64::from(level) * self.step - self.error
    }

    /// The highest level that proves a score to be below `threshold`; -1 if none does.
    fn bar(&self, threshold: f64) -> i16 {
        (((threshold - self.error) / self.step) as i16).max(0) - 1
    }
}

/// Finds the columns that correlate most with a vector. Screening never changes what is found.
pub(crate) struct Search<'a> {
    atoms: &'a dyn Atoms,
    kernel: Kernel,
    screen: Screen,
    found: Vec<usize>,
    dots: Vec<f64>,
}

impl<'a> Search<'a> {
    pub(crate) fn new(atoms: &'a dyn Atoms) -> Self {
        let columns = atoms.shape().1;
        let screen = Screen {
            levels: Aligned::zeros(columns.next_multiple_of(TILE)),
            step: 0.0,
            error: 0.0,
            top: 0,
            words: Aligned::default(),
            scores: Vec::new(),
            columns,
        };
        Self {
            atoms,
            kernel: atoms.kernel(),
            screen,
            found: Vec::new(),
            dots: Vec::new(),
        }
    }

    /// The first column of highest unit score, and its inner product with `r`.
    pub(crate) fn best(&mut self, r: &[f64]) -> (usize, f64) {
        let atoms = self.atoms;
        self.scan(r, Score::Unit, &[]);
        let (mut best, mut highest) = ((0, 0.0), 0.0);
        for (index, dot) in self.candidates(r, self.screen.least_score(self.screen.top)) {
            let score = dot.abs() * atoms.inverse_length(index);
            if score > highest {
                (best, highest) = ((index, dot), score);
            }
        }
        best
    }

    /// Screens all columns against `r`. The `hidden` ones will not be candidates.
    pub(crate) fn scan(&mut self, r: &[f64], score: Score, hidden: &[usize]) {
        self.atoms.screen(r, score, &mut self.screen);
        let levels = &mut *self.screen.levels;
        levels[self.screen.columns..].fill(-1);
        for &index in hidden {
            levels[index] = -1;
        }
    }

    /// Every visible column whose score reaches `threshold` and a few others, in ascending order,
    /// with their exact inner products with the `r` that was scanned.
    pub(crate) fn candidates(
        &mut self,
        r: &[f64],
        threshold: f64,
    ) -> impl Iterator<Item = (usize, f64)> {
        self.collect(self.screen.bar(threshold));
        self.dots.resize(self.found.len(), 0.0);
        self.atoms.dots(&self.found, r, &mut self.dots);
        self.found.iter().copied().zip(self.dots.iter().copied())
    }

    /// A score that no column exceeds.
    pub(crate) fn ceiling(&self) -> f64 {
        f64::from(self.screen.top) * self.screen.step + self.screen.error
    }

    /// A score that `count` visible columns are sure to reach, or `floor` if that is about as high.
    pub(crate) fn assured(&self, count: usize, floor: f64) -> f64 {
        let bar = self.bar_for(count, self.screen.bar(floor));
        floor.max(self.screen.least_score(bar))
    }

    /// About `count` visible columns of high score, in ascending order. If any scores reach
    /// `threshold`, the highest of them is there.
    pub(crate) fn shortlist(&mut self, count: usize, threshold: f64) -> &[usize] {
        let bar = self.bar_for(count, -1);
        let highest = vectorised!(self.kernel, |_| self
            .screen
            .levels
            .iter()
            .fold(0, |top, &level| top.max(level)));
        self.collect(
            bar.min(
                self.screen
                    .bar(threshold.max(self.screen.least_score(highest))),
            ),
        );
        &self.found
    }

    /// A bar, no lower than `low`, that a few more than `count` levels exceed, if so many can.
    fn bar_for(&self, count: usize, mut low: i16) -> i16 {
        let (mut high, mut passing) = (self.screen.top, self.count_above(low));
        // Bisect only until scoring the surplus exactly is cheaper than another count.
        while 2 * passing > 3 * count && i32::from(high) - i32::from(low) > 1 {
            let middle = low.midpoint(high);
            match self.count_above(middle) {
                found if found >= count => (low, passing) = (middle, found),
                _ => high = middle,
            }
        }
        low
    }

    fn count_above(&self, bar: i16) -> usize {
        vectorised!(self.kernel, |simd| {
            let mut count = 0;
            for levels in self.screen.levels.as_chunks().0 {
                count += simd.above(levels, bar).count_ones() as usize;
            }
            count
        })
    }

    /// Lists the columns whose levels exceed `bar`.
    fn collect(&mut self, bar: i16) {
        self.found.clear();
        vectorised!(self.kernel, |simd| {
            // Noting which blocks have a hit, without branching, spares a misprediction for each.
            for (group, blocks) in self.screen.levels.as_chunks().0.chunks(64).enumerate() {
                let mut hits = 0_u64;
                for (block, levels) in blocks.iter().enumerate() {
                    hits |= u64::from(simd.above(levels, bar) != 0) << block;
                }
                for block in set_bits(hits) {
                    for bit in set_bits(simd.above(&blocks[block], bar)) {
                        self.found.push((group * 64 + block) * 64 + bit);
                    }
                }
            }
        });
    }
}

#[inline(always)]
fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(
        #[inline(always)]
        move || {
            let lowest = (bits != 0).then_some(bits.trailing_zeros() as usize);
            bits &= bits.wrapping_sub(1);
            lowest
        },
    )
}

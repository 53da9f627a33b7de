//! Normalised iterative hard thresholding.

use std::hint::select_unpredictable;

use super::ambiguity::vetted;
use super::back_projection::sparse_shortcut;
use super::omp::Pursuit;
use super::support::MAX_SUPPORT;
use super::target::{Answer, Target, Tolerance, decode_each, tolerance_method};
use super::{Column, SparseDecoder, Stop, System};
use crate::error::{Result, require_nonzero};
use crate::real::Real;
use crate::sensing::kernel::{Simd, lanes, vectorised};
use crate::sensing::{Aligned, Atoms, Score};
use crate::stage::{Plan, Stage};

/// Normalised iterative hard thresholding (Blumensath and Davies), with its backtracking safeguard.
///
/// Each iteration takes a gradient step and keeps the `sparsity` largest entries, measured as if
/// the columns had equal lengths. Once no other column can enter, it goes straight to the limit of
/// the iteration, which is least squares on the support.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Iht {
    sparsity: usize,
    iterations: usize,
    tolerance: Tolerance,
}

impl Iht {
    /// Seeks an x with at most `sparsity` non-zero entries. More than Phi has rows or columns
    /// count as that many.
    pub fn new(sparsity: usize) -> Self {
        Self {
            sparsity,
            iterations: 1000,
            tolerance: Tolerance::default(),
        }
    }

    tolerance_method!();

    /// The most iterations for one column; 1000 by default.
    #[must_use]
    pub fn max_iterations(mut self, iterations: usize) -> Self {
        self.iterations = iterations;
        self
    }
}

impl Stage for Iht {
    fn check(&self, _: &Plan) -> Result<()> {
        require_nonzero("the sparsity", self.sparsity)?;
        require_nonzero("the largest number of iterations", self.iterations)?;
        self.tolerance.check()
    }
}

impl<T: Real> SparseDecoder<T> for Iht {
    fn decode(&self, system: &System<T>) -> Result<Vec<Column<T>>> {
        let atoms = &*system.atoms_for(self)?;
        if let Some(columns) = sparse_shortcut(atoms, system, self.tolerance, self.sparsity) {
            return columns;
        }
        let workspace = || Descent::new(atoms, self.sparsity);
        decode_each(
            atoms,
            system,
            self.tolerance,
            workspace,
            |descent, target| descent.run(target, self.iterations),
        )
    }
}

/// The method's c: a step that changes the support must be this share short of the longest safe one.
const MARGIN: f64 = 0.01;
/// The method's kappa (1 - c), by which an unsafe step is divided.
const BACKTRACK: f64 = 2.0 * (1.0 - MARGIN);
/// An iteration that shrinks the residual by less than this share has reached a fixed point.
const STALL: f64 = 1e-6;
/// The same for a residual that is already below the noise, where further digits mean nothing.
const STALL_IN_NOISE: f64 = 1e-2;

/// A coefficient and its gradient, both for the atom scaled to length 1.
#[derive(Clone, Copy)]
struct Entry {
    index: usize,
    inverse_length: f64,
    value: f64,
    gradient: f64,
    /// Whether it is among the largest after the step last ranked.
    kept: bool,
}

impl Entry {
    fn new(atoms: &dyn Atoms, index: usize, dot: f64) -> Self {
        let inverse_length = atoms.inverse_length(index);
        Self {
            index,
            inverse_length,
            value: 0.0,
            gradient: dot * inverse_length,
            kept: true,
        }
    }

    /// What a step and thresholding do to the value. Choosing between bits takes no branch.
    fn change(&self, step: f64) -> f64 {
        let (moved, dropped) = (step * self.gradient, -self.value);
        f64::from_bits(select_unpredictable(
            self.kept,
            moved.to_bits(),
            dropped.to_bits(),
        ))
    }

    /// The least gradient with which an outsider could overtake it, in this step or a shorter one.
    fn defence(&self, step: f64) -> f64 {
        let after = self.after(step);
        if after * self.value < 0.0 {
            0.0
        } else {
            after.abs() / step
        }
    }

    fn after(&self, step: f64) -> f64 {
        self.value + step * self.gradient
    }
}

struct Descent<'a> {
    atoms: &'a dyn Atoms,
    sparsity: usize,
    fit: Pursuit<'a>,
    /// The support, and during an iteration the atoms that may enter it.
    entries: Vec<Entry>,
    /// A change in x, and A times it.
    indices: Vec<usize>,
    weights: Vec<f64>,
    image: Aligned<f64>,
    keys: Aligned<f64>,
    /// For each place in the support, the gradient that it takes to win it.
    defences: Vec<f64>,
}

impl<'a> Descent<'a> {
    fn new(atoms: &'a dyn Atoms, sparsity: usize) -> Self {
        let fit = Pursuit::new(atoms);
        Self {
            atoms,
            sparsity: sparsity.min(fit.support.capacity()),
            fit,
            entries: Vec::new(),
            indices: Vec::new(),
            weights: Vec::new(),
            image: atoms.zeros(),
            keys: Aligned::default(),
            defences: Vec::new(),
        }
    }

    fn run(&mut self, target: &Target, iterations: usize) -> Answer {
        let stop = self.descend(target, iterations);
        self.fit
            .fit_on(target, self.entries.iter().map(|entry| entry.index));
        let stop = match target.verdict(self.fit.misfit, stop) {
            Stop::Stalled if target.could_be_noise(self.fit.misfit) => Stop::NoiseFloor,
            stop => stop,
        };
        vetted(self.atoms, target, self.fit.answer(target, stop))
    }

    fn descend(&mut self, target: &Target, iterations: usize) -> Stop {
        self.fit.restart(target);
        self.entries.clear();
        self.indices.clear();
        if target.length <= target.goal() {
            return Stop::Converged;
        }
        self.defences.clear();
        self.defences.resize(self.sparsity, 0.0);
        self.admit();
        self.rank(1.0);
        self.take_step(0.0);
        for _ in 0..iterations {
            let before = self.fit.misfit;
            let stall = if before <= target.tolerance {
                STALL_IN_NOISE
            } else {
                STALL
            };
            if before <= target.goal()
                || !self.iterate()
                || self.fit.misfit > (1.0 - stall) * before
            {
                return Stop::Stalled;
            }
        }
        Stop::IterationLimit
    }

    /// One step. Returns false, with none taken, if the support can no longer change.
    fn iterate(&mut self) -> bool {
        let size = self.entries.len();
        self.indices.clear();
        self.indices
            .extend(self.entries.iter().map(|entry| entry.index));
        self.weights.resize(size, 0.0);
        self.atoms
            .dots(&self.indices, &self.fit.residual, &mut self.weights);
        for (entry, dot) in self.entries.iter_mut().zip(&self.weights) {
            entry.gradient = dot * entry.inverse_length;
        }
        // The step that is best if the support stays.
        let mut step = self.stretch(|entry| entry.gradient);
        self.defences.clear();
        self.defences
            .extend(self.entries.iter().map(|entry| entry.defence(step)));
        self.defences.resize(self.sparsity, 0.0);
        // No gradient of a unit atom exceeds the residual's length, which only falls.
        if self
            .defences
            .iter()
            .all(|&defence| self.fit.misfit < defence)
        {
            return false;
        }
        self.admit();
        let mut factor = step;
        if self.entries.len() > size {
            (step, factor) = (self.backtrack(step, size), 1.0);
        }
        self.take_step(step);
        let kernel = self.atoms.kernel();
        kernel.add_scaled(&mut self.fit.residual, -factor, &self.image);
        self.fit.misfit = kernel.norm(&self.fit.residual);
        true
    }

    /// Appends the outside atoms that could win a place in the support.
    fn admit(&mut self) {
        let (search, size) = (&mut self.fit.search, self.entries.len());
        search.scan(&self.fit.residual, Score::Unit, &self.indices);
        let strongest = search.ceiling();
        let places = self
            .defences
            .iter()
            .filter(|&&defence| defence < strongest)
            .count();
        if places == 0 {
            return;
        }
        let weakest = self
            .defences
            .iter()
            .fold(u64::MAX, |least, defence| least.min(defence.to_bits()));
        let threshold = search.assured(places, f64::from_bits(weakest));
        let candidates = search.candidates(&self.fit.residual, threshold);
        self.entries
            .extend(candidates.map(|(index, dot)| Entry::new(self.atoms, index, dot)));
        retain_from(&mut self.entries, size, |entry| {
            entry.gradient.abs() > threshold
        });
        // Ties can pass any number through the screen, and ranking takes quadratic time.
        if self.entries.len() - size > 4 * self.sparsity {
            let by_gradient = |a: &Entry, b: &Entry| b.gradient.abs().total_cmp(&a.gradient.abs());
            self.entries[size..].select_nth_unstable_by(self.sparsity, by_gradient);
            self.entries.truncate(size + self.sparsity);
        }
    }

    /// Shortens the step until it is sure to lower the residual, and leaves its effect in `image`.
    /// The first `size` entries are the present support.
    fn backtrack(&mut self, mut step: f64, size: usize) -> f64 {
        loop {
            self.rank(step);
            let safe = self.stretch(|entry| entry.change(step));
            if step <= (1.0 - MARGIN) * safe || !self.entries[size..].iter().any(|entry| entry.kept)
            {
                return step;
            }
            step /= BACKTRACK;
        }
    }

    /// Marks the entries that are largest after a step. Counting the larger ones for each has no
    /// branches to mispredict, and costs less than the products with A that go with it.
    fn rank(&mut self, step: f64) {
        /// The low bits of a key hold its position, which breaks ties.
        const POSITION: u64 = (8 * MAX_SUPPORT - 1) as u64;
        self.keys.resize(self.entries.len());
        self.keys.fill(0.0);
        for ((key, entry), position) in self.keys.iter_mut().zip(&self.entries).zip(0..) {
            *key = -f64::from_bits((entry.after(step).abs().to_bits() | POSITION) - position);
        }
        let (keys, entries, sparsity) = (&*self.keys, &mut self.entries[..], self.sparsity);
        vectorised!(self.atoms.kernel(), |simd| {
            for (entry, key) in entries.iter_mut().zip(keys) {
                let mut larger = 0;
                for others in lanes(keys) {
                    larger += simd
                        .sign_bits(simd.add(simd.load(others), simd.splat(-key)))
                        .count_ones();
                }
                entry.kept = (larger as usize) < sparsity;
            }
        });
    }

    fn take_step(&mut self, step: f64) {
        retain_from(&mut self.entries, 0, |entry| entry.kept);
        for entry in &mut self.entries {
            entry.value = entry.after(step);
        }
    }

    /// Sets `image` to A times a change in x, and returns |change|^2 / |image|^2.
    fn stretch(&mut self, change: impl Fn(&Entry) -> f64) -> f64 {
        self.indices.resize(self.entries.len(), 0);
        self.weights.resize(self.entries.len(), 0.0);
        let (indices, weights) = (&mut self.indices[..], &mut self.weights[..]);
        let (mut count, mut energy) = (0, 0.0);
        for entry in &self.entries {
            let change = change(entry);
            indices[count] = entry.index;
            weights[count] = change * entry.inverse_length;
            count += usize::from(entry.kept | (change != 0.0));
            energy += change * change;
        }
        self.atoms
            .combine(&self.indices[..count], &self.weights, &mut self.image);
        let ratio = energy / self.atoms.kernel().energy(&self.image);
        if ratio.is_normal() { ratio } else { 1.0 }
    }
}

/// `Vec::retain` on the entries from `start` on, without a branch for each.
fn retain_from(entries: &mut Vec<Entry>, start: usize, keep: impl Fn(&Entry) -> bool) {
    let mut count = start;
    for position in start..entries.len() {
        let entry = entries[position];
        entries[count] = entry;
        count += usize::from(keep(&entry));
    }
    entries.truncate(count);
}

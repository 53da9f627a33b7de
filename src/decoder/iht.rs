//! Normalised iterative hard thresholding.

use super::omp::Pursuit;
use super::target::{Answer, Target, Tolerance, decode_each, tolerance_method};
use super::{Column, SparseDecoder, Stop, System};
use crate::error::{Result, require_nonzero};
use crate::real::Real;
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
        self.check(&system.plan())?;
        let atoms = &*system.phi().atoms();
        if self.sparsity >= atoms.shape().1
            && let Some(columns) =
                super::back_projection::sparse_shortcut(atoms, system, self.tolerance)
        {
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
}

impl Entry {
    fn new(atoms: &dyn Atoms, index: usize, dot: f64) -> Self {
        let inverse_length = atoms.inverse_length(index);
        Self {
            index,
            inverse_length,
            value: 0.0,
            gradient: dot * inverse_length,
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
        }
    }

    fn run(&mut self, target: &Target, iterations: usize) -> Answer {
        self.fit.restart(target);
        self.entries.clear();
        self.indices.clear();
        let goal = if target.stated {
            target.tolerance
        } else {
            target.rounding
        };
        let mut stop = Stop::IterationLimit;
        if target.length > goal {
            self.admit(0.0);
            self.rank(1.0);
            self.entries.truncate(self.sparsity);
        }
        for _ in 0..iterations {
            let before = self.fit.misfit;
            let stall = if before <= target.tolerance {
                STALL_IN_NOISE
            } else {
                STALL
            };
            if before <= goal || !self.iterate() || self.fit.misfit > (1.0 - stall) * before {
                stop = Stop::Stalled;
                break;
            }
        }
        self.fit
            .fit_on(target, self.entries.iter().map(|entry| entry.index));
        let (rows, columns) = self.atoms.shape();
        let stop = match target.verdict(self.fit.misfit, stop) {
            Stop::Stalled if target.could_be_noise(self.fit.misfit) => Stop::NoiseFloor,
            stop => stop,
        };
        let mut answer = self.fit.answer(target, stop);
        // As many atoms as rows fit any y.
        if answer.entries.len() == rows && rows < columns {
            answer.stop = Stop::SparsityLimit;
        }
        answer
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
        let mut step = self.stretch(|_, entry| entry.gradient);
        let weakest = self
            .entries
            .iter()
            .map(|entry| entry.after(step).abs())
            .fold(f64::INFINITY, f64::min);
        let threshold = if size < self.sparsity {
            0.0
        } else {
            weakest / step
        };
        // No gradient of a unit atom exceeds the residual's length, which only falls.
        if self.fit.misfit < threshold {
            return false;
        }
        self.admit(threshold);
        let mut factor = step;
        if self.entries.len() > size {
            (step, factor) = (self.backtrack(step), 1.0);
        }
        self.entries.truncate(self.sparsity);
        for entry in &mut self.entries {
            entry.value = entry.after(step);
        }
        let kernel = self.fit.support.kernel;
        kernel.add_scaled(&mut self.fit.residual, -factor, &self.image);
        self.fit.misfit = kernel.norm(&self.fit.residual);
        true
    }

    /// Appends the outside atoms whose gradients exceed `threshold` and could be among the largest.
    fn admit(&mut self, threshold: f64) {
        let search = &mut self.fit.search;
        search.scan(&self.fit.residual, Score::Unit, &self.indices);
        let threshold = search.assured_for(self.sparsity, threshold);
        let candidates = search.candidates(&self.fit.residual, threshold);
        let entries = candidates.map(|(index, dot)| Entry::new(self.atoms, index, dot));
        self.entries
            .extend(entries.filter(|entry| entry.gradient.abs() > threshold));
    }

    /// Shortens the step until it is sure to lower the residual, and leaves its effect in `image`.
    fn backtrack(&mut self, mut step: f64) -> f64 {
        loop {
            self.rank(step);
            let sparsity = self.sparsity;
            let (kept, dropped) = self.entries.split_at(sparsity.min(self.entries.len()));
            let same_support = dropped.iter().all(|entry| entry.value == 0.0)
                && kept.iter().all(|entry| entry.value != 0.0);
            let safe = self.stretch(|rank, entry| {
                if rank < sparsity {
                    step * entry.gradient
                } else {
                    -entry.value
                }
            });
            if same_support || step <= (1.0 - MARGIN) * safe {
                return step;
            }
            step /= BACKTRACK;
        }
    }

    /// Puts first the entries that are largest after a step.
    fn rank(&mut self, step: f64) {
        if self.entries.len() > self.sparsity {
            let key = |entry: &Entry| {
                (
                    std::cmp::Reverse(entry.after(step).abs().to_bits()),
                    entry.index,
                )
            };
            self.entries.select_nth_unstable_by_key(self.sparsity, key);
        }
    }

    /// Sets `image` to A times a change in x, and returns |change|^2 / |image|^2.
    fn stretch(&mut self, change: impl Fn(usize, &Entry) -> f64) -> f64 {
        self.indices.clear();
        self.weights.clear();
        let mut energy = 0.0;
        for (rank, entry) in self.entries.iter().enumerate() {
            let change = change(rank, entry);
            if change != 0.0 || rank < self.sparsity {
                self.indices.push(entry.index);
                self.weights.push(change * entry.inverse_length);
                energy += change * change;
            }
        }
        self.atoms
            .combine(&self.indices, &self.weights, &mut self.image);
        let image = self.fit.support.kernel.dot(&self.image, &self.image);
        if image > 0.0 { energy / image } else { 1.0 }
    }
}

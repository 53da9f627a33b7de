//! Orthogonal matching pursuit.

use super::ambiguity::vetted;
use super::back_projection::sparse_shortcut;
use super::evidence::Evidence;
use super::support::Support;
use super::target::{Answer, Target, Tolerance, decode_each, greedy_options};
use super::{Column, SparseDecoder, Stop, System};
use crate::error::Result;
use crate::real::Real;
use crate::sensing::{Aligned, Atoms, Search};

/// Orthogonal matching pursuit: add the column most correlated with the residual, refit, repeat.
///
/// With a stated tolerance it is the textbook method. By default the data have the last word on
/// the noise: it goes below the system's estimate while columns still stand out, and it takes back
/// final steps that only fitted noise. The lengths of the columns do not affect its choices.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Omp {
    tolerance: Tolerance,
    sparsity: Option<usize>,
}

greedy_options!(Omp);

impl<T: Real> SparseDecoder<T> for Omp {
    fn decode(&self, system: &System<T>) -> Result<Vec<Column<T>>> {
        let atoms = &*system.atoms_for(self)?;
        let limit = self.sparsity.unwrap_or(usize::MAX);
        if let Some(columns) = sparse_shortcut(atoms, system, self.tolerance, limit) {
            return columns;
        }
        decode_each(
            atoms,
            system,
            self.tolerance,
            || Pursuit::new(atoms),
            |pursuit, target| {
                let stop = pursuit.run(target, limit);
                vetted(atoms, target, pursuit.answer(target, stop))
            },
        )
    }
}

/// Below this relative residual, the error that updates have left in x could steer the search.
pub(super) const DRIFT: f64 = 1e-10;
/// An atom whose cosine with the residual is below this is orthogonal to it, to within drift.
pub(super) const ORTHOGONAL: f64 = 1e-11;

/// A least-squares fit on a growing support.
pub(super) struct Pursuit<'a> {
    pub(super) support: Support<'a>,
    pub(super) search: Search<'a>,
    pub(super) x: Aligned<f64>,
    pub(super) residual: Aligned<f64>,
    /// The length of `residual`.
    pub(super) misfit: f64,
    evidence: Evidence,
}

impl<'a> Pursuit<'a> {
    pub(super) fn new(atoms: &'a dyn Atoms) -> Self {
        Self {
            support: Support::new(atoms),
            search: Search::new(atoms),
            x: Aligned::default(),
            residual: atoms.zeros(),
            misfit: 0.0,
            evidence: Evidence::new(atoms.shape()),
        }
    }

    /// Empties the support.
    pub(super) fn restart(&mut self, target: &Target) {
        self.support.truncate(0);
        self.x.resize(0);
        self.residual.copy_from_slice(&target.y);
        self.misfit = target.length;
    }

    pub(super) fn run(&mut self, target: &Target, limit: usize) -> Stop {
        self.restart(target);
        self.evidence.restart(target.length);
        let goal = target.goal();
        let (rows, columns) = self.support.atoms.shape();
        let stop = loop {
            let (size, within_noise) = (self.support.len(), self.misfit <= target.tolerance);
            if self.misfit <= goal {
                break Stop::Converged;
            }
            if size == limit.min(self.support.capacity()) {
                break if size == columns {
                    Stop::Inconsistent
                } else {
                    Stop::SparsityLimit
                };
            }
            if !self.step(target) {
                break Stop::Inconsistent;
            }
            self.evidence.record(self.misfit);
            if within_noise && !self.evidence.is_signal(size + 1) {
                self.keep(target, size);
                break Stop::Converged;
            }
        };
        // Noise that is near the goal takes only a few steps to fit, so reaching it proves nothing.
        if !target.stated
            && rows < columns
            && let Some(signal) = self.evidence.end_of_signal()
            && signal < self.support.len()
            && (self.misfit > goal || !self.evidence.has_gained_since(signal, 1.0))
        {
            self.keep(target, signal);
            return target.verdict(self.misfit, Stop::NoiseFloor);
        }
        target.verdict(self.misfit, stop)
    }

    /// Adds the best atom. It fails if the residual is orthogonal to all of them.
    fn step(&mut self, target: &Target) -> bool {
        let atoms = self.support.atoms;
        let (index, dot) = self.search.best(&self.residual);
        if dot.abs() <= ORTHOGONAL * self.misfit * atoms.length(index) || !self.push(index, dot) {
            return false;
        }
        self.update_residual(target);
        if self.misfit > target.rounding && self.misfit < DRIFT * target.length {
            self.refit();
        }
        true
    }

    /// Adds an atom whose inner product with the residual is `dot`, and updates x alone.
    pub(super) fn push(&mut self, index: usize, dot: f64) -> bool {
        let added = self.support.push(index);
        if added {
            let (size, newest) = (self.support.len(), self.support.newest());
            self.x.resize(size);
            self.support
                .kernel
                .add_scaled(&mut self.x, dot * newest[size - 1], newest);
        }
        added
    }

    pub(super) fn update_residual(&mut self, target: &Target) {
        let support = &self.support;
        self.misfit =
            support
                .atoms
                .residual(&target.y, support.indices(), &self.x, &mut self.residual);
    }

    /// Removes the error that updates have left in x and the residual.
    pub(super) fn refit(&mut self) {
        self.support.refit(&mut self.x, &mut self.residual);
        self.misfit = self.support.kernel.norm(&self.residual);
    }

    /// Goes back to the fit on the first `size` atoms.
    pub(super) fn keep(&mut self, target: &Target, size: usize) {
        self.support.truncate(size);
        self.misfit = self.support.fit(&target.y, &mut self.x, &mut self.residual);
    }

    /// Fits on those of `indices` that are independent.
    pub(super) fn fit_on(&mut self, target: &Target, indices: impl IntoIterator<Item = usize>) {
        self.support.truncate(0);
        for index in indices {
            self.support.push(index);
        }
        self.keep(target, self.support.len());
    }

    /// Refits without the atoms that add only rounding to an exact fit. True if it is still exact.
    pub(super) fn prune(&mut self, target: &Target) -> bool {
        let needed = |&position: &usize| {
            self.support
                .contributes(position, self.x[position], target.rounding / 4.0)
        };
        let kept: Vec<_> = (0..self.support.len())
            .filter(needed)
            .map(|position| self.support.indices()[position])
            .collect();
        if kept.len() < self.support.len() {
            self.fit_on(target, kept);
        } else {
            self.update_residual(target);
        }
        self.misfit <= target.rounding
    }

    pub(super) fn answer(&self, target: &Target, stop: Stop) -> Answer {
        target.answer(
            self.support.atoms,
            self.support.indices(),
            &self.x,
            self.misfit,
            stop,
        )
    }
}

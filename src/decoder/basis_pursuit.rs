//! Basis pursuit, solved exactly and certified.

use ndarray::Array1;

use super::ambiguity::vetted_in_l1;
use super::back_projection::sparse_shortcut;
use super::homotopy::Homotopy;
use super::target::{Answer, Target, Tolerance, decode_each, map_targets, tolerance_method};
use super::{Column, SparseDecoder, Stop, System};
use crate::error::Result;
use crate::real::Real;
use crate::sensing::Score;
use crate::stage::{Plan, Stage};

/// Basis pursuit: minimise |x|_1 subject to |y - Phi x| <= tolerance |y|.
///
/// It follows the lasso path to its exact end, and checks the result against a dual vector. A
/// greedy guess is tried first, and is kept only if a dual vector proves it optimal.
///
/// On a system that has a noise estimate, and with no stated tolerance, that guess is the
/// least-squares fit on the columns that stand out from the noise. It is free of the lasso's
/// shrinkage, and is certified as the least |x|_1 that gives its own Phi x.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct BasisPursuit {
    tolerance: Tolerance,
}

/// A solution of basis pursuit, with the proof that it is optimal.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Certified<T> {
    /// The solution x.
    pub column: Column<T>,
    /// A vector p with |Phi^T p| <= 1 in every entry and p . Phi x = |x|_1, if the column converged
    /// or is ambiguous.
    pub dual: Array1<T>,
}

impl BasisPursuit {
    tolerance_method!();

    /// Decodes, and returns each column's dual certificate too.
    pub fn certify<T: Real>(&self, system: &System<T>) -> Result<Vec<Certified<T>>> {
        let atoms = &*system.atoms_for(self)?;
        map_targets(
            atoms,
            system,
            self.tolerance,
            || Homotopy::new(atoms),
            |path, target| {
                let column = target.column(atoms, solve(path, target))?;
                let dual = path.dual[..atoms.shape().0]
                    .iter()
                    .map(|value| T::of(value / atoms.scale()));
                Ok(Certified {
                    column,
                    dual: dual.collect(),
                })
            },
        )
    }
}

impl Stage for BasisPursuit {
    fn check(&self, _: &Plan) -> Result<()> {
        self.tolerance.check()
    }
}

impl<T: Real> SparseDecoder<T> for BasisPursuit {
    fn decode(&self, system: &System<T>) -> Result<Vec<Column<T>>> {
        let atoms = &*system.atoms_for(self)?;
        sparse_shortcut(atoms, system, self.tolerance, usize::MAX).unwrap_or_else(|| {
            decode_each(
                atoms,
                system,
                self.tolerance,
                || Homotopy::new(atoms),
                solve,
            )
        })
    }
}

/// By how much a certificate may miss, relatively. On well-conditioned columns it misses by far less.
const SLACK: f64 = 1e-9;
/// The search for a certificate pins a violator this far inside the bound, to leave room for others.
const PINNED: f64 = 0.9;

/// Solves one column, and leaves its certificate in `path.dual`.
fn solve(path: &mut Homotopy, target: &Target) -> Answer {
    vetted_in_l1(path.fit.support.atoms, target, optimum(path, target))
}

fn optimum(path: &mut Homotopy, target: &Target) -> Answer {
    let mut tolerance = target.tolerance;
    if !target.stated || tolerance == target.rounding {
        let limit = longest_guess(path.fit.support.atoms.shape());
        let stop = path.fit.run(target, limit);
        if stop == Stop::Converged
            || (stop == Stop::NoiseFloor && target.could_be_noise(path.fit.misfit))
        {
            let guess = path.fit.answer(target, stop);
            if find_certificate(path, target, &guess) {
                return guess;
            }
            tolerance = guess.residual.clamp(target.rounding, tolerance);
        }
    }
    // Aiming just inside the tolerance leaves room for the rounding of the final residual.
    let stop = path.follow(target, tolerance - target.rounding / 2.0);
    conclude(path, target, tolerance, stop)
}

/// With random columns, a support above about m / (2 ln(d / m)) is seldom the least in l1. Twice
/// that leaves room for wrong picks.
fn longest_guess((rows, columns): (usize, usize)) -> usize {
    (rows as f64 / (columns as f64 / rows as f64).ln().max(2.0)) as usize
}

/// Seeks the dual vector of least length that matches the signs of the guess, pinning the atoms
/// that break the bound until none does.
fn find_certificate(path: &mut Homotopy, target: &Target, guess: &Answer) -> bool {
    if guess.entries.len() < path.fit.support.len() {
        path.fit
            .fit_on(target, guess.entries.iter().map(|entry| entry.0));
    }
    let atoms = path.fit.support.atoms;
    path.signs.clear();
    path.signs
        .extend(guess.entries.iter().map(|entry| entry.1.signum()));
    path.slope.resize(0);
    path.slope.resize(path.signs.len());
    path.dual.fill(0.0);
    if path.signs.is_empty() {
        return true;
    }
    path.fit
        .support
        .interpolate(&path.signs, &mut path.slope, &mut path.dual);
    let mut violators = Vec::new();
    loop {
        path.fit
            .search
            .scan(&path.dual, Score::Raw, path.fit.support.indices());
        violators.clear();
        violators.extend(
            path.fit
                .search
                .candidates(&path.dual, 1.0)
                .filter(|(_, dot)| dot.abs() > 1.0 + SLACK),
        );
        if violators.is_empty() {
            return matches_signs(path);
        }
        violators.sort_unstable_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        let size = path.signs.len();
        for &(index, dot) in &violators[..violators.len().min(size.div_ceil(2))] {
            if path.fit.support.push(index) {
                path.extend_slope(PINNED * dot.signum());
            }
        }
        if path.signs.len() == size {
            return false;
        }
        atoms.combine(path.fit.support.indices(), &path.slope, &mut path.dual);
    }
}

/// Whether the dual's inner products with the support are what they were solved to be.
fn matches_signs(path: &Homotopy) -> bool {
    let support = &path.fit.support;
    let mut dots = vec![0.0; support.len()];
    support.atoms.dots(support.indices(), &path.dual, &mut dots);
    dots.iter()
        .zip(&path.signs)
        .all(|(dot, sign)| (dot - sign).abs() <= SLACK)
}

/// Reads the solution off the end of the path, and checks its certificate.
fn conclude(path: &mut Homotopy, target: &Target, tolerance: f64, mut stop: Stop) -> Answer {
    let (atoms, kernel) = (path.fit.support.atoms, path.fit.support.kernel);
    let level = path.level;
    if stop == Stop::Converged && level > 0.0 {
        kernel.add_scaled(&mut path.dual, level.recip(), &path.fit.residual);
        path.fit
            .search
            .scan(&path.dual, Score::Raw, path.fit.support.indices());
        let feasible = path
            .fit
            .search
            .candidates(&path.dual, 1.0)
            .all(|(_, dot)| dot.abs() <= 1.0 + SLACK);
        if !feasible || !matches_signs(path) {
            stop = Stop::Uncertified;
        }
    }
    let support = &path.fit.support;
    let shrunk: Vec<_> = path
        .fit
        .x
        .iter()
        .zip(path.slope.iter())
        .map(|(x, slope)| x - level * slope)
        .collect();
    let residual = atoms.residual(
        &target.y,
        support.indices(),
        &shrunk,
        &mut path.fit.residual,
    );
    if stop == Stop::Converged {
        stop = target.verdict(residual, Stop::Stalled);
    }
    let answer = target.answer(atoms, support.indices(), &shrunk, residual, stop);
    // An exact fit has no need of shrinkage, nor of the atoms that only shrinkage keeps.
    if tolerance == target.rounding && stop == Stop::Converged && path.fit.prune(target) {
        return path.fit.answer(target, stop);
    }
    answer
}

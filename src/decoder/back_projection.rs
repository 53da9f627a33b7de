//! Back-projection, and the test for when it is exact.

use super::target::{Answer, Target, Tolerance, decode_each, rounding, tolerance_method};
use super::{Column, SparseDecoder, Stop, System};
use crate::error::Result;
use crate::random::{gaussian_vector, stream};
use crate::real::Real;
use crate::sensing::{Aligned, Atoms};
use crate::stage::{Plan, Stage};

/// x_j = phi_j . y / |phi_j|^2, and 0 for a zero column.
///
/// It is exact when the columns are orthogonal. For a random matrix it is unbiased but dense, which
/// is enough to rank coordinates. It costs two passes over the stored entries.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct BackProjection {
    tolerance: Tolerance,
}

impl BackProjection {
    tolerance_method!();
}

impl Stage for BackProjection {
    fn check(&self, _: &Plan) -> Result<()> {
        self.tolerance.check()
    }
}

impl<T: Real> SparseDecoder<T> for BackProjection {
    fn decode(&self, system: &System<T>) -> Result<Vec<Column<T>>> {
        project_all(
            &*system.atoms_for(self)?,
            system,
            self.tolerance,
            Stop::OnePass,
        )
    }
}

/// The least-squares solutions, if the columns are orthogonal and so leave nothing to search for.
pub(super) fn solve_if_orthogonal<T: Real>(
    atoms: &dyn Atoms,
    system: &System<T>,
    tolerance: Tolerance,
) -> Option<Result<Vec<Column<T>>>> {
    are_orthogonal(atoms, rounding::<T>())
        .then(|| project_all(atoms, system, tolerance, Stop::Inconsistent))
}

/// As [`solve_if_orthogonal`], unless a tolerance or a sparsity asks for something sparser.
pub(super) fn sparse_shortcut<T: Real>(
    atoms: &dyn Atoms,
    system: &System<T>,
    tolerance: Tolerance,
    sparsity: usize,
) -> Option<Result<Vec<Column<T>>>> {
    if sparsity < atoms.shape().1 || tolerance.0.is_some_and(|share| share > rounding::<T>()) {
        return None;
    }
    solve_if_orthogonal(atoms, system, tolerance)
}

fn project_all<T: Real>(
    atoms: &dyn Atoms,
    system: &System<T>,
    tolerance: Tolerance,
    otherwise: Stop,
) -> Result<Vec<Column<T>>> {
    let solve = |residual: &mut Aligned<f64>, target: &Target| {
        let x = project(atoms, &target.y).into_iter().enumerate();
        let (indices, x): (Vec<_>, Vec<_>) = x.filter(|entry| entry.1 != 0.0).unzip();
        let residual = atoms.residual(&target.y, &indices, &x, residual);
        let entries = indices.into_iter().zip(x).collect();
        Answer {
            entries,
            residual,
            stop: target.verdict(residual, otherwise),
        }
    };
    decode_each(atoms, system, tolerance, || atoms.zeros(), solve)
}

fn project(atoms: &dyn Atoms, y: &[f64]) -> Vec<f64> {
    let mut x = vec![0.0; atoms.shape().1];
    atoms.correlate(y, &mut x);
    for (index, x) in x.iter_mut().enumerate() {
        let energy = atoms.energy(index);
        *x = if energy > 0.0 { *x / energy } else { 0.0 };
    }
    x
}

/// Back-projection undoes A on a random vector only if it does so on all of them.
fn are_orthogonal(atoms: &dyn Atoms, rounding: f64) -> bool {
    let (rows, columns) = atoms.shape();
    if rows < columns {
        return false;
    }
    let indices: Vec<_> = (0..columns).collect();
    let draws = gaussian_vector::<f64>(columns, &mut stream(0, "orthogonality", 0));
    let x: Vec<_> = indices
        .iter()
        .map(|&j| draws[j] * atoms.inverse_length(j))
        .collect();
    let mut y = atoms.zeros();
    atoms.combine(&indices, &x, &mut y);
    let back = project(atoms, &y);
    let missed: f64 = indices
        .iter()
        .map(|&j| (back[j] - x[j]).powi(2) * atoms.energy(j))
        .sum();
    missed.sqrt() <= rounding * atoms.kernel().norm(&y)
}

//! The atoms that a homotopy watches between scans of the whole matrix.

use crate::sensing::Atoms;

/// Atoms outside the support, with their inner products with the path's residual and dual.
#[derive(Default)]
pub(super) struct Pool {
    pub(super) indices: Vec<usize>,
    with_residual: Vec<f64>,
    with_dual: Vec<f64>,
    scratch: Vec<f64>,
}

impl Pool {
    /// Each atom's index, and its inner products with the residual and with the dual.
    pub(super) fn iter(&self) -> impl Iterator<Item = (usize, f64, f64)> {
        let dots = self.with_residual.iter().zip(&self.with_dual);
        self.indices
            .iter()
            .zip(dots)
            .map(|(&index, (&residual, &dual))| (index, residual, dual))
    }

    pub(super) fn clear(&mut self) {
        self.indices.clear();
        self.with_residual.clear();
        self.with_dual.clear();
    }

    /// Computes the inner products of the atoms from position `first` on.
    pub(super) fn measure(
        &mut self,
        atoms: &dyn Atoms,
        first: usize,
        residual: &[f64],
        dual: &[f64],
    ) {
        for (dots, vector) in [
            (&mut self.with_residual, residual),
            (&mut self.with_dual, dual),
        ] {
            dots.resize(self.indices.len(), 0.0);
            atoms.dots(&self.indices[first..], vector, &mut dots[first..]);
        }
    }

    /// Follows the residual and the dual as they take steps along `unit`.
    pub(super) fn advance(
        &mut self,
        atoms: &dyn Atoms,
        unit: &[f64],
        residual_step: f64,
        dual_step: f64,
    ) {
        self.scratch.resize(self.indices.len(), 0.0);
        atoms.dots(&self.indices, unit, &mut self.scratch);
        let dots = self.with_residual.iter_mut().zip(&mut self.with_dual);
        for ((residual, dual), overlap) in dots.zip(&self.scratch) {
            *residual += residual_step * overlap;
            *dual += dual_step * overlap;
        }
    }

    /// Follows the residual to zero.
    pub(super) fn forget_residual(&mut self) {
        self.with_residual.fill(0.0);
    }

    pub(super) fn remove(&mut self, index: usize) {
        if let Some(position) = self.indices.iter().position(|&member| member == index) {
            self.indices.swap_remove(position);
            self.with_residual.swap_remove(position);
            self.with_dual.swap_remove(position);
        }
    }
}

//! A set of independent atoms, and least squares on it.

use super::factor::Factor;
use crate::sensing::{Aligned, Atoms, Kernel};

/// The most atoms in a support. Its factor then takes 67 MB.
pub(super) const MAX_SUPPORT: usize = 4096;

/// An atom that is nearer than this to the span, for its length, counts as inside it. Normal
/// equations with refinement hold up to a condition number near 1 / sqrt(epsilon).
const DEPENDENT: f64 = 1e-7;
/// Below this squared sine, a distance by Pythagoras has lost too many digits to cancellation.
const CANCELLING: f64 = 1e-4;

/// The atoms A_S. Vectors of coefficients have an entry for each of them, and are padded with zeros.
pub(super) struct Support<'a> {
    pub(super) atoms: &'a dyn Atoms,
    pub(super) kernel: Kernel,
    indices: Vec<usize>,
    factor: Factor,
    dots: Aligned<f64>,
    solved: Aligned<f64>,
    scratch: Aligned<f64>,
}

impl<'a> Support<'a> {
    pub(super) fn new(atoms: &'a dyn Atoms) -> Self {
        Self {
            atoms,
            kernel: atoms.kernel(),
            indices: Vec::new(),
            factor: Factor::new(atoms.kernel()),
            dots: Aligned::default(),
            solved: Aligned::default(),
            scratch: atoms.zeros(),
        }
    }

    pub(super) fn indices(&self) -> &[usize] {
        &self.indices
    }

    pub(super) fn len(&self) -> usize {
        self.indices.len()
    }

    /// The most atoms that it can hold.
    pub(super) fn capacity(&self) -> usize {
        let (rows, columns) = self.atoms.shape();
        rows.min(columns).min(MAX_SUPPORT)
    }

    pub(super) fn truncate(&mut self, size: usize) {
        self.indices.truncate(size);
        self.factor.truncate(size);
    }

    /// Adds an atom, unless there is no room or it lies in the span of the others.
    pub(super) fn push(&mut self, index: usize) -> bool {
        if self.len() == self.capacity() {
            return false;
        }
        self.size_buffers();
        self.atoms
            .gram(index, &self.indices, &mut self.scratch, &mut self.dots);
        let energy = self.atoms.energy(index);
        let mut outside = energy - self.factor.solve(&self.dots, &mut self.solved);
        if outside <= CANCELLING * energy {
            outside = self.refine_projection(index);
        }
        let independent = outside > DEPENDENT * DEPENDENT * energy;
        if independent {
            self.factor.push(&self.solved, outside.sqrt());
            self.indices.push(index);
        }
        independent
    }

    /// Corrects the projection of an atom, and returns the energy that it leaves.
    #[cold]
    fn refine_projection(&mut self, index: usize) -> f64 {
        let mut projection = self.solved.clone();
        let mut rest = self.atoms.zeros();
        self.atoms.combine(&[index], &[1.0], &mut rest);
        self.atoms
            .add_columns(&self.indices, &projection, -1.0, &mut rest);
        self.refit(&mut projection, &mut rest);
        self.solved = projection;
        self.kernel.energy(&rest)
    }

    /// The z for which A_S z is the unit vector that the last atom added to the span. Its last
    /// entry is 1 over that atom's distance from the others.
    pub(super) fn newest(&self) -> &[f64] {
        self.factor.column(self.len() - 1)
    }

    /// Whether dropping an atom with this least-squares coefficient moves the fit by over `amount`.
    pub(super) fn contributes(&self, position: usize, coefficient: f64, amount: f64) -> bool {
        // The move is the coefficient times the atom's distance from the span of the others.
        let nearest = DEPENDENT * self.atoms.length(self.indices[position]);
        coefficient.abs() * nearest > amount
            || coefficient.abs() > amount * self.factor.row_length(position)
    }

    /// Removes an atom. `lost` becomes the z, over the old atoms, for which A_S z is the unit
    /// vector that leaves the span, and `direction` becomes that vector.
    pub(super) fn remove(
        &mut self,
        position: usize,
        lost: &mut Aligned<f64>,
        direction: &mut [f64],
    ) {
        lost.resize(self.len());
        self.factor.remove(position, lost);
        self.atoms.combine(&self.indices, lost, direction);
        self.indices.remove(position);
    }

    /// Moves whatever of `residual` the atoms can explain into their coefficients `x`.
    pub(super) fn refit(&mut self, x: &mut [f64], residual: &mut [f64]) {
        self.size_buffers();
        self.atoms.dots(&self.indices, residual, &mut self.dots);
        self.correct(x, -1.0, residual);
    }

    /// Corrects `vector = A_S x` so that its inner products with the atoms are `targets`.
    pub(super) fn interpolate(&mut self, targets: &[f64], x: &mut [f64], vector: &mut [f64]) {
        self.size_buffers();
        self.atoms.dots(&self.indices, vector, &mut self.dots);
        for (dot, target) in self.dots.iter_mut().zip(targets) {
            *dot = target - *dot;
        }
        self.correct(x, 1.0, vector);
    }

    /// Sets `x` to the least-squares coefficients of `y`, and returns the residual's length.
    pub(super) fn fit(&mut self, y: &[f64], x: &mut Aligned<f64>, residual: &mut [f64]) -> f64 {
        x.resize(self.len());
        x.fill(0.0);
        residual.copy_from_slice(y);
        // The second pass recovers the digits that normal equations lose.
        self.refit(x, residual);
        self.refit(x, residual);
        self.kernel.norm(residual)
    }

    fn correct(&mut self, x: &mut [f64], sign: f64, vector: &mut [f64]) {
        self.factor.solve(&self.dots, &mut self.solved);
        self.kernel.add_scaled(x, 1.0, &self.solved);
        self.atoms
            .add_columns(&self.indices, &self.solved, sign, vector);
    }

    fn size_buffers(&mut self) {
        self.dots.resize(self.len());
        self.solved.resize(self.len());
    }
}

/// Deletes a coefficient, keeping the padding zero.
pub(super) fn delete(x: &mut [f64], position: usize) {
    x.copy_within(position + 1.., position);
    x[x.len() - 1] = 0.0;
}

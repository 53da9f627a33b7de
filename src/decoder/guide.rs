//! The choice of each next atom in a joint pursuit.

use ndarray::{Array1, Array2, ArrayView1, ArrayViewMut1, Axis, s};

use super::omp::ORTHOGONAL;
use crate::error::Result;
use crate::linalg::{Svd, apply, norm, product, svd};
use crate::sensing::Atoms;

/// An atom with less than this share of its energy outside the span is scored as if it had that.
const INSIDE_SPAN: f64 = 1e-10;

/// The residuals of the strongest directions of y, and how every atom relates to them.
pub(super) struct Guide {
    /// The share of all residuals that these made up when they were chosen.
    first_share: f64,
    residuals: Array2<f64>,
    /// The inner products of the atoms with the residuals, a row for each residual.
    dots: Array2<f64>,
    energies: Array1<f64>,
    /// The energy of each atom outside the span of the support.
    outside: Array1<f64>,
}

impl Guide {
    pub(super) fn new(atoms: &dyn Atoms, residuals: Array2<f64>, y: &Array2<f64>) -> Self {
        let energies = Array1::from_shape_fn(atoms.shape().1, |index| atoms.energy(index));
        Self {
            first_share: norm(residuals.view()) / norm(y.view()),
            dots: correlate_all(atoms, &residuals),
            residuals,
            outside: energies.clone(),
            energies,
        }
    }

    /// Whether these have become a smaller part of `all` the residuals, by this `factor`.
    pub(super) fn has_faded(&self, all: &Array2<f64>, factor: f64) -> bool {
        self.share_of(all) < self.first_share / factor
    }

    fn share_of(&self, all: &Array2<f64>) -> f64 {
        norm(self.residuals.view()) / norm(all.view())
    }

    /// Turns to the strongest directions of other residuals.
    pub(super) fn follow(&mut self, atoms: &dyn Atoms, residuals: &Array2<f64>) -> Result<()> {
        let Svd { left, values, .. } = svd(residuals.view())?;
        self.residuals = (left * values)
            .slice(s![.., ..self.residuals.ncols()])
            .to_owned();
        self.dots = correlate_all(atoms, &self.residuals);
        self.first_share = self.share_of(residuals);
        Ok(())
    }

    /// The atom whose part outside the support is nearest to the span of the residuals.
    pub(super) fn best(&self, floor: f64) -> Result<Option<usize>> {
        /// Scoring this many atoms at a time keeps the products in the cache.
        const BLOCK: usize = 1024;
        let Svd { values, right, .. } = svd(self.residuals.view())?;
        let floor = floor.min(values[0]).max(f64::MIN_POSITIVE);
        let whitening = (right / values.mapv(|value| value.hypot(floor))).reversed_axes();
        let (mut best, mut highest) = (None, ORTHOGONAL);
        for (block, dots) in self.dots.axis_chunks_iter(Axis(1), BLOCK).enumerate() {
            let mut inside = Array1::<f64>::zeros(dots.ncols());
            for cosines in product(whitening.view(), dots).rows() {
                inside.zip_mut_with(&cosines, |sum, cosine| *sum += cosine * cosine);
            }
            for (index, inside) in (block * BLOCK..).zip(inside) {
                let outside = self.outside[index];
                if inside > highest * outside && outside > INSIDE_SPAN * self.energies[index] {
                    (best, highest) = (Some(index), inside / outside);
                }
            }
        }
        Ok(best)
    }

    /// Accounts for a unit vector that has joined the span of the support.
    pub(super) fn project_out(&mut self, atoms: &dyn Atoms, unit: &[f64]) {
        let mut overlaps = vec![0.0; self.outside.len()];
        atoms.correlate(unit, &mut overlaps);
        let overlaps = Array1::from(overlaps);
        self.outside
            .zip_mut_with(&overlaps, |energy, overlap| *energy -= overlap * overlap);
        let shares = project_out(&mut self.residuals, unit);
        for (mut dots, share) in self.dots.rows_mut().into_iter().zip(shares) {
            dots.scaled_add(-share, &overlaps);
        }
    }
}

/// Removes from each column its part along `unit`, and returns those parts.
pub(super) fn project_out(columns: &mut Array2<f64>, unit: &[f64]) -> Array1<f64> {
    let unit = ArrayView1::from(&unit[..columns.nrows()]);
    let shares = apply(columns.t(), unit);
    for (mut row, &entry) in columns.rows_mut().into_iter().zip(unit) {
        row.scaled_add(-entry, &shares);
    }
    shares
}

/// (A^T columns)^T.
fn correlate_all(atoms: &dyn Atoms, columns: &Array2<f64>) -> Array2<f64> {
    let mut dots = Array2::zeros((columns.ncols(), atoms.shape().1));
    let mut padded = atoms.zeros();
    for (column, dots) in columns.columns().into_iter().zip(dots.rows_mut()) {
        ArrayViewMut1::from(&mut padded[..column.len()]).assign(&column);
        atoms.correlate(&padded, dots.into_slice().expect("new rows are contiguous"));
    }
    dots
}

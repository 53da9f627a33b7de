//! Covariance matrices, factored.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};

use super::{Backend, column_energies, gram};
use crate::error::{Error, Result};

/// A symmetric positive definite `a = L L^T`, kept as L. Kernel matrices are too ill-conditioned for
/// products with L^-1 to stand in for solves.
#[derive(Clone, Debug)]
pub(crate) struct Cholesky(Array2<f64>);

impl Cholesky {
    pub fn new(a: Array2<f64>) -> Result<Self> {
        let lower = if a.is_empty() {
            Some(a)
        } else {
            f64::cholesky(a)
        };
        let is_sound = |lower: &Array2<f64>| lower.diag().iter().all(|entry| entry.is_normal());
        (lower.filter(is_sound).map(Self)).ok_or_else(|| Error::Numerical {
            what: "the Cholesky factorisation",
            reason: "a covariance is not positive definite".into(),
        })
    }

    fn divide(&self, b: ArrayView2<f64>, is_transposed: bool) -> Array2<f64> {
        match b.is_empty() {
            true => Array2::zeros(b.dim()),
            false => f64::solve_lower(&self.0, b, is_transposed),
        }
    }

    /// L^-1 b: columns with covariance `a` become independent, with unit variance.
    pub fn whiten(&self, b: ArrayView2<f64>) -> Array2<f64> {
        self.divide(b, false)
    }

    pub fn whiten_one(&self, b: ArrayView1<f64>) -> Array1<f64> {
        self.whiten(b.insert_axis(Axis(1))).remove_axis(Axis(1))
    }

    /// a^-1 b.
    pub fn solve(&self, b: ArrayView1<f64>) -> Array1<f64> {
        let white = self.whiten(b.insert_axis(Axis(1)));
        self.divide(white.view(), true).remove_axis(Axis(1))
    }

    pub fn inverse(&self) -> Array2<f64> {
        gram(f64::invert_lower(&self.0).t())
    }

    /// The diagonal of a^-1.
    pub fn precisions(&self) -> Array1<f64> {
        column_energies(f64::invert_lower(&self.0).view())
    }

    pub fn log_determinant(&self) -> f64 {
        2.0 * self.0.diag().ln().sum()
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;
    use crate::linalg::norm;

    #[test]
    fn solves_and_inverts_in_either_layout_and_refuses_an_indefinite_matrix() {
        let a = array![[4.0, 2.0], [2.0, 3.0]];
        for a in [a.clone(), a.reversed_axes()] {
            let factor = Cholesky::new(a.clone()).unwrap();
            assert!(
                norm((factor.inverse() * 8.0 - array![[3.0, -2.0], [-2.0, 4.0]]).view()) < 1e-14
            );
            assert!(norm((factor.solve(array![6.0, 5.0].view()) - 1.0).view()) < 1e-14);
            assert!(norm((factor.precisions() * 8.0 - array![3.0, 4.0]).view()) < 1e-14);
            assert!(norm((gram(factor.whiten(a.view()).t()) - a).view()) < 1e-14);
            assert!((factor.log_determinant() - 8_f64.ln()).abs() < 1e-14);
        }
        assert!(Cholesky::new(array![[1.0, 2.0], [2.0, 1.0]]).is_err());
    }
}

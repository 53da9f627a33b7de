//! Plain least squares.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2};

use super::back_projection::solve_if_orthogonal;
use super::target::{Tolerance, decode_each, tolerance_method};
use super::{Column, Solution, SparseDecoder, Stop, System};
use crate::error::{Result, require, require_size};
use crate::linalg;
use crate::real::Real;
use crate::sensing::{Atoms, MAX_DENSE_ENTRIES};
use crate::stage::{Order, Plan, Stage};

/// The x that minimises |y - Phi x|, for at least as many rows as columns. It assumes no sparsity.
///
/// Where the columns are dependent, it takes the x of least length after scaling them alike.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LeastSquares {
    tolerance: Tolerance,
}

impl LeastSquares {
    /// The limit on m d^2, the cost of the factorisation. Orthogonal columns need none.
    const MAX_WORK: u128 = 1 << 37;

    tolerance_method!();

    fn require_affordable((rows, columns): (usize, usize)) -> Result<()> {
        let (sides, remedy) = (
            [rows, columns, columns],
            "use `Omp`, or orthogonal directions",
        );
        require_size(
            "m d for least squares",
            &sides[..2],
            MAX_DENSE_ENTRIES,
            remedy,
        )?;
        require_size("m d^2 for least squares", &sides, Self::MAX_WORK, remedy)
    }
}

impl Stage for LeastSquares {
    fn check(&self, plan: &Plan) -> Result<()> {
        if let (Some(rows), Some(columns), Order::Gradient) =
            (plan.directions, plan.dim, plan.order)
        {
            let rule = format_args!(
                "least squares needs at least {columns}; with fewer, use `BasisPursuit` or `Omp`"
            );
            require(rows >= columns, "the number of directions", rows, rule)?;
        }
        self.tolerance.check()
    }
}

impl<T: Real> SparseDecoder<T> for LeastSquares {
    fn solve(&self, phi: ArrayView2<T>, y: ArrayView2<T>) -> Result<Solution<T>> {
        // Two columns are nearly always enough to refuse a matrix before it is copied.
        if phi.nrows() >= phi.ncols() && phi.ncols() > 1 {
            let unit = |index| &phi.column(index) / linalg::norm(phi.column(index));
            if unit(0).dot(&unit(1)).abs() > T::epsilon().sqrt() {
                Self::require_affordable(phi.dim())?;
            }
        }
        Solution::new(phi.ncols(), self.decode(&System::copied(phi, y, self)?)?)
    }

    fn decode(&self, system: &System<T>) -> Result<Vec<Column<T>>> {
        let atoms = &*system.atoms_for(self)?;
        if let Some(columns) = solve_if_orthogonal(atoms, system, self.tolerance) {
            return columns;
        }
        let (rows, columns) = atoms.shape();
        Self::require_affordable((rows, columns))?;
        let factored = linalg::LeastSquares::new(written_out(atoms).view())?;
        let indices: Vec<_> = (0..columns).collect();
        decode_each(
            atoms,
            system,
            self.tolerance,
            || atoms.zeros(),
            |residual, target| {
                let (mut x, mut misfit) = (Array1::<f64>::zeros(columns), 0.0);
                residual.copy_from_slice(&target.y);
                // The second pass removes the error of multiplying by an explicit inverse.
                for _ in 0..2 {
                    x += &factored.solve_one(ArrayView1::from(&residual[..rows]));
                    misfit = atoms.residual(&target.y, &indices, &x.to_vec(), residual);
                }
                let otherwise = if target.could_be_noise(misfit) {
                    Stop::NoiseFloor
                } else {
                    Stop::Inconsistent
                };
                target.answer(
                    atoms,
                    &indices,
                    &x.to_vec(),
                    misfit,
                    target.verdict(misfit, otherwise),
                )
            },
        )
    }
}

/// The atoms as a dense matrix.
pub(super) fn written_out(atoms: &dyn Atoms) -> Array2<f64> {
    let (rows, columns) = atoms.shape();
    let mut transposed = Array2::zeros((columns, rows));
    let mut atom = atoms.zeros();
    for (index, mut out) in transposed.rows_mut().into_iter().enumerate() {
        atoms.combine(&[index], &[1.0], &mut atom);
        out.assign(&ArrayView1::from(&atom[..rows]));
    }
    transposed.reversed_axes()
}

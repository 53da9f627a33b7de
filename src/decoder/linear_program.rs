//! Basis pursuit as a linear program.

use good_lp::{Expression, ProblemVariables, Solution, SolverModel, microlp, variable};
use ndarray::{Array2, ArrayView1, Axis};

use super::ambiguity::vetted_in_l1;
use super::least_squares::written_out;
use super::omp::Pursuit;
use super::target::{Answer, Target, Tolerance, map_targets, tolerance_method};
use super::{Column, SparseDecoder, Stop, System};
use crate::error::{Error, Result, require_size};
use crate::linalg::{LeastSquares, norm};
use crate::real::Real;
use crate::stage::{Plan, Stage};

/// Basis pursuit by the simplex method of `good_lp`. It is a reference for small problems:
/// [`BasisPursuit`](super::BasisPursuit) finds the same optimum thousands of times faster.
///
/// A linear program cannot bound a Euclidean norm, so a tolerance bounds each entry of the
/// residual by an equal share.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LpBasisPursuit {
    tolerance: Tolerance,
}

impl LpBasisPursuit {
    /// The limit on m d, which sets the solver's memory.
    const MAX_ENTRIES: u128 = 4_000_000;
    /// The limit on m^2 d, which sets its time: about a minute a column.
    const MAX_WORK: u128 = 1_000_000_000;

    tolerance_method!();
}

impl Stage for LpBasisPursuit {
    fn check(&self, plan: &Plan) -> Result<()> {
        let (rows, columns) = (plan.directions.unwrap_or(1), plan.dim.unwrap_or(1));
        let remedy = "use `BasisPursuit`, which solves the same problem";
        require_size(
            "m d for the linear program",
            &[rows, columns],
            Self::MAX_ENTRIES,
            remedy,
        )?;
        require_size(
            "m^2 d for the linear program",
            &[rows, rows, columns],
            Self::MAX_WORK,
            remedy,
        )?;
        self.tolerance.check()
    }
}

impl<T: Real> SparseDecoder<T> for LpBasisPursuit {
    fn decode(&self, system: &System<T>) -> Result<Vec<Column<T>>> {
        let atoms = &*system.atoms_for(self)?;
        let program = Program::new(written_out(atoms))?;
        map_targets(
            atoms,
            system,
            self.tolerance,
            || Pursuit::new(atoms),
            |fit, target| {
                target.column(
                    atoms,
                    vetted_in_l1(atoms, target, program.solve(fit, target)?),
                )
            },
        )
    }
}

/// The solver's tolerances are absolute, so it is given columns and a y of length near 1.
struct Program {
    unit_columns: Array2<f64>,
    inverse_lengths: Vec<f64>,
    range: LeastSquares<f64>,
}

impl Program {
    fn new(atoms: Array2<f64>) -> Result<Self> {
        let inverse_lengths = atoms
            .map_axis(Axis(0), norm)
            .mapv(|length| if length > 0.0 { length.recip() } else { 0.0 });
        let unit_columns = atoms * &inverse_lengths;
        let range = LeastSquares::new(unit_columns.view())?;
        Ok(Self {
            unit_columns,
            inverse_lengths: inverse_lengths.to_vec(),
            range,
        })
    }

    fn solve(&self, fit: &mut Pursuit, target: &Target) -> Result<Answer> {
        let atoms = fit.support.atoms;
        let rows = self.unit_columns.nrows();
        // Setting aside what no x can explain keeps the program feasible.
        let y = ArrayView1::from(&target.y[..rows]);
        let outside = self
            .range
            .residual(y.insert_axis(Axis(1)))
            .remove_axis(Axis(1));
        let unexplained = norm(outside.view());
        let spare = ((target.tolerance - target.rounding).powi(2) - unexplained.powi(2)).max(0.0);
        let (indices, x) = self.minimise((&y - outside).view(), (spare / rows as f64).sqrt())?;
        let misfit = atoms.residual(&target.y, &indices, &x, &mut fit.residual);
        if target.stated && spare > 0.0 && misfit <= target.tolerance {
            return Ok(target.answer(atoms, &indices, &x, misfit, Stop::Converged));
        }
        // The simplex method finds the support; least squares finds the last digits.
        fit.fit_on(target, indices);
        let otherwise = if target.could_be_noise(fit.misfit) {
            Stop::NoiseFloor
        } else if unexplained > target.tolerance {
            Stop::Inconsistent
        } else {
            Stop::Stalled
        };
        Ok(fit.answer(target, target.verdict(fit.misfit, otherwise)))
    }

    /// The non-zero entries of the least |x|_1 with every entry of y - A x within `slack`.
    fn minimise(&self, y: ArrayView1<f64>, slack: f64) -> Result<(Vec<usize>, Vec<f64>)> {
        let mut variables = ProblemVariables::new();
        let mut part = || variables.add(variable().min(0));
        let parts: Vec<_> = self
            .inverse_lengths
            .iter()
            .map(|_| (part(), part()))
            .collect();
        let costs = parts.iter().zip(&self.inverse_lengths);
        let objective: Expression = costs
            .map(|(&(plus, minus), &cost)| cost * (plus + minus))
            .sum();
        let errors = variables.add_vector(variable().min(-slack).max(slack), y.len());
        let mut problem = variables.minimise(objective).using(microlp);
        for ((row, &value), error) in self.unit_columns.rows().into_iter().zip(y).zip(errors) {
            let mut sum = Expression::from(error);
            for (&entry, &(plus, minus)) in
                row.iter().zip(&parts).filter(|(entry, _)| **entry != 0.0)
            {
                sum.add_mul(entry, plus);
                sum.add_mul(-entry, minus);
            }
            problem.add_constraint(sum.eq(value));
        }
        let solution = problem.solve().map_err(|error| Error::Numerical {
            what: "the linear program",
            reason: format!("{error}; use `BasisPursuit`"),
        })?;
        let x = parts.iter().zip(&self.inverse_lengths);
        let x =
            x.map(|(&(plus, minus), scale)| (solution.value(plus) - solution.value(minus)) * scale);
        Ok(x.enumerate().filter(|entry| entry.1 != 0.0).unzip())
    }
}

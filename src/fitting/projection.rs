//! Variable projection: least squares over directions and profile together.
//!
//! For given directions the best profile is a linear fit. That leaves a problem in the directions
//! alone, solved by Gauss-Newton steps with Kaufman's Jacobian.

use std::sync::Arc;

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};

use super::Table;
use crate::error::Result;
use crate::linalg::{self, LeastSquares};

/// A step that still does not help after this many halvings is at a minimum, or at rounding.
const MAX_HALVINGS: i32 = 8;

/// A step that shortens the residual by less than this share is the last.
const LEAST_GAIN: f64 = 1e-3;

/// With fewer coefficients, a design is factored as quickly as old factors are tried on it.
const COSTLY_COEFFICIENTS: usize = 200;

/// Old factors serve if a second correction by them is this share of the first.
const NEARBY: f64 = 1e-3;

/// Profiles that are linear in their coefficients. Each row of `y` holds the coordinates A x of a point.
pub(crate) trait Family {
    /// Each basis function (a column) at each row of `y`.
    fn design(&self, y: ArrayView2<f64>) -> Array2<f64>;

    /// The gradient of the profile with these `coefficients` at each row of `y`.
    fn slopes(&self, y: ArrayView2<f64>, coefficients: ArrayView1<f64>) -> Array2<f64>;

    /// Whether only the span of the directions matters. If so they are kept orthonormal; if not, each
    /// is kept at unit length and may turn toward the others.
    fn depends_on_span_only(&self) -> bool;

    /// How strongly to hold back moves that barely change a fit with this `misfit`. A family needs
    /// it if several sets of directions can give the same function.
    fn damping(&self, _misfit: f64) -> f64 {
        0.0
    }
}

/// The best profile of a family for some directions.
#[derive(Clone)]
pub(crate) struct Projection {
    /// One a row, over the columns of the table's points.
    pub directions: Array2<f64>,
    /// For the table's scaled values.
    pub coefficients: Array1<f64>,
    /// The leave-one-out mean squared error, as a share of the variance. It is infinite if the fit
    /// interpolates. After [`refine`](Self::refine) it allows for the directions being fitted too.
    pub error: f64,
    /// Weighted.
    pub residuals: Array1<f64>,
    solver: Arc<LeastSquares<f64>>,
}

impl Projection {
    /// Fits the profile alone.
    pub fn new(table: &Table, family: &impl Family, directions: Array2<f64>) -> Result<Self> {
        let design = weighted_design(table, family, &directions);
        let solver = LeastSquares::new(design.view())?;
        let values = &table.values * &table.roots;
        let residuals = solver
            .residual(values.view().insert_axis(Axis(1)))
            .remove_axis(Axis(1));
        Ok(Self {
            directions,
            coefficients: solver.solve_one(values.view()),
            error: leave_one_out(table, &residuals, solver.leverages()),
            residuals,
            solver: Arc::new(solver),
        })
    }

    /// As [`new`](Self::new), for the same rows and as many basis functions. If the design has barely
    /// changed, its old factors correct the coefficients at a small part of the cost.
    pub fn nearby(
        &self,
        table: &Table,
        family: &impl Family,
        directions: Array2<f64>,
    ) -> Result<Self> {
        if self.coefficients.len() < COSTLY_COEFFICIENTS {
            return Self::new(table, family, directions);
        }
        let design = weighted_design(table, family, &directions);
        let (values, mut coefficients) = (&table.values * &table.roots, self.coefficients.clone());
        let mut correct = || {
            let gap = &values - linalg::apply(design.view(), coefficients.view());
            let change = self.solver.solve_one(gap.view());
            coefficients += &change;
            let effect = linalg::apply(design.view(), change.view());
            (linalg::norm(effect.view()), gap - effect)
        };
        let (first, (second, residuals)) = (correct().0, correct());
        if second > NEARBY * first + 4.0 * f64::EPSILON {
            return Self::new(table, family, directions);
        }
        Ok(Self {
            directions,
            coefficients,
            error: leave_one_out(table, &residuals, self.solver.leverages()),
            residuals,
            solver: self.solver.clone(),
        })
    }

    /// The weighted root mean square of the residuals, in the units of the table's scaled values.
    pub fn misfit(&self) -> f64 {
        linalg::norm(self.residuals.view())
    }

    /// The variance that the residuals leave in the fit at each row of a `design`.
    pub fn variances(&self, design: ArrayView2<f64>) -> Array1<f64> {
        let spare = self.residuals.len().saturating_sub(self.coefficients.len());
        let of_a_row = self.misfit().powi(2) / spare.max(1) as f64;
        self.solver.whiten(design).pow2().sum_axis(Axis(1)) * of_a_row
    }

    /// Fits the directions too, in at most `steps` steps. The misfit never grows.
    pub fn refine(mut self, table: &Table, family: &impl Family, steps: usize) -> Result<Self> {
        if self.directions.is_empty() || self.freedom(family) == 0 {
            return Ok(self);
        }
        for _ in 0..steps {
            let (step, leverages) = self.gauss_newton_step(table, family)?;
            let before = self.misfit();
            for halvings in 0..=MAX_HALVINGS {
                let moved = &self.directions + &step * 0.5_f64.powi(halvings);
                let trial = self.nearby(table, family, normalised(moved, family)?)?;
                if trial.misfit() < before {
                    self = trial;
                    break;
                }
                // Halving cannot help once the residual is rounding.
                if before < f64::EPSILON * (table.len() as f64).sqrt() {
                    break;
                }
            }
            self.error = leave_one_out(table, &self.residuals, leverages);
            if self.misfit() >= (1.0 - LEAST_GAIN) * before {
                break;
            }
        }
        Ok(self)
    }

    /// The number of ways in which each direction can turn and change the fit.
    fn freedom(&self, family: &impl Family) -> usize {
        let (count, inputs) = self.directions.dim();
        inputs
            - if family.depends_on_span_only() {
                count
            } else {
                1
            }
    }

    /// The change of the directions, and the leverages of the linearised fit of all the unknowns.
    fn gauss_newton_step(
        &self,
        table: &Table,
        family: &impl Family,
    ) -> Result<(Array2<f64>, Array1<f64>)> {
        let (solver, moves) = self.linearised(table, family)?;
        let leverages = solver.leverages();
        // The rows that damp the step ask for no change.
        let mut residuals = self.residuals.to_vec();
        residuals.resize(leverages.len(), 0.0);
        let amounts = solver.solve_one(ArrayView1::from(&residuals));

        let mut step = Array2::zeros(self.directions.dim());
        let rows = step
            .rows_mut()
            .into_iter()
            .zip(amounts.exact_chunks(self.freedom(family)));
        for ((mut row, amounts), moves) in rows.zip(moves.iter().cycle()) {
            row.assign(&linalg::apply(moves.t(), amounts));
        }
        Ok((
            step,
            self.solver.leverages() + leverages.slice(s![..table.len()]),
        ))
    }

    /// For each direction, the angles by which errors in the scaled values can turn it, each for an
    /// error with a root mean square of 1. The first is for the worst such error.
    pub fn sensitivities(&self, table: &Table, family: &impl Family) -> Result<Vec<Array1<f64>>> {
        let (count, freedom) = (self.directions.nrows(), self.freedom(family));
        if freedom == 0 {
            return Ok(vec![Array1::zeros(1); count]);
        }
        let (solver, _) = self.linearised(table, family)?;
        let turns = solver.whiten(Array2::eye(count * freedom).view());
        (turns.axis_chunks_iter(Axis(0), freedom))
            .map(|own| Ok(linalg::svd(own)?.values))
            .collect()
    }

    /// The damped least-squares problem for a small turn, and the moves that its unknowns multiply.
    fn linearised(
        &self,
        table: &Table,
        family: &impl Family,
    ) -> Result<(LeastSquares<f64>, Vec<Array2<f64>>)> {
        let (count, freedom) = (self.directions.nrows(), self.freedom(family));
        let y = table.coordinates(self.directions.view());
        let slopes = family.slopes(y.view(), self.coefficients.view())
            * table.roots.view().insert_axis(Axis(1));
        // Moves that the profile could absorb are left out, or the Jacobian would be singular.
        let moves: Vec<Array2<f64>> = if family.depends_on_span_only() {
            vec![complement(self.directions.view())]
        } else {
            self.directions
                .axis_chunks_iter(Axis(0), 1)
                .map(complement)
                .collect()
        };
        let mut jacobian = Array2::zeros((table.len(), count * freedom));
        let blocks = jacobian.axis_chunks_iter_mut(Axis(1), freedom);
        for ((mut block, slopes), moves) in blocks.zip(slopes.columns()).zip(moves.iter().cycle()) {
            block.assign(&(table.coordinates(moves.view()) * slopes.insert_axis(Axis(1))));
        }
        let mut system = self.solver.residual(jacobian.view());
        if let damping @ f64::MIN_POSITIVE.. = family.damping(self.misfit()) {
            let penalty = Array2::eye(count * freedom)
                * damping
                * linalg::largest_magnitude(slopes.view())
                * (table.len() as f64).sqrt();
            system
                .append(Axis(0), penalty.view())
                .expect("the widths agree");
        }
        Ok((LeastSquares::new(system.view())?, moves))
    }
}

fn weighted_design(table: &Table, family: &impl Family, directions: &Array2<f64>) -> Array2<f64> {
    family.design(table.coordinates(directions.view()).view())
        * table.roots.view().insert_axis(Axis(1))
}

fn leave_one_out(table: &Table, residuals: &Array1<f64>, leverages: Array1<f64>) -> f64 {
    let room = 1.0 - leverages;
    // With less room than rounding leaves, a residual says nothing.
    if room
        .iter()
        .any(|&room| room < f64::EPSILON * 4.0 * table.len() as f64)
    {
        return f64::INFINITY;
    }
    table.share((residuals / room).pow2().sum())
}

/// The nearest orthonormal rows, or unit rows, as the family needs.
fn normalised(rows: Array2<f64>, family: &impl Family) -> Result<Array2<f64>> {
    if family.depends_on_span_only() {
        return linalg::nearest_orthonormal(rows.view());
    }
    let lengths = rows.map_axis(Axis(1), linalg::norm);
    Ok(rows / lengths.insert_axis(Axis(1)))
}

/// Orthonormal rows that are orthogonal to the orthonormal `rows`, by Householder reflections.
fn complement(rows: ArrayView2<f64>) -> Array2<f64> {
    let mut basis = Array2::eye(rows.ncols());
    for row in rows.rows() {
        let mut normal = basis.dot(&row);
        normal[0] += 1.0_f64.copysign(normal[0]);
        let shadow = linalg::apply(basis.t(), normal.view()) * (2.0 / normal.dot(&normal));
        for (mut row, &entry) in basis.rows_mut().into_iter().zip(&normal) {
            row.scaled_add(-entry, &shadow);
        }
        basis = basis.slice_move(s![1.., ..]);
    }
    basis
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Terms;
    use crate::random::{gaussian_matrix, stream};

    /// A sum of polynomials of one coordinate each.
    struct Additive(Terms);

    impl Family for Additive {
        fn design(&self, y: ArrayView2<f64>) -> Array2<f64> {
            let blocks: Vec<_> = y
                .axis_chunks_iter(Axis(1), 1)
                .map(|y| self.0.design(y))
                .collect();
            let blocks: Vec<_> = blocks.iter().map(|block| block.view()).collect();
            ndarray::concatenate(Axis(1), &blocks).unwrap()
        }

        fn slopes(&self, y: ArrayView2<f64>, coefficients: ArrayView1<f64>) -> Array2<f64> {
            let mut slopes = Array2::zeros(y.dim());
            for (j, own) in coefficients.to_vec().chunks(self.0.len()).enumerate() {
                let column = s![.., j..=j];
                slopes
                    .slice_mut(column)
                    .assign(&self.0.slopes(y.slice(column), own));
            }
            slopes
        }

        fn depends_on_span_only(&self) -> bool {
            false
        }
    }

    #[test]
    fn skew_ridges_converge_to_rounding() {
        let (rng, family) = (&mut stream(1, "test", 0), Additive(Terms::new(1, 20)));
        let truth = normalised(gaussian_matrix((6, 6), rng), &family).unwrap();
        let points =
            Array2::from_shape_fn((500, 6), |_| rand::RngExt::random_range(rng, -0.5..0.5));
        let y: Array2<f64> = points.dot(&truth.t());
        let values = (y * 2.0 + 0.4).sin().sum_axis(Axis(1));
        let table = Table::new(points, values.view(), None);
        let start =
            normalised(&truth + gaussian_matrix::<f64>((6, 6), rng) * 1e-3, &family).unwrap();
        let fit = Projection::new(&table, &family, start).unwrap();
        let fit = fit.refine(&table, &family, 8).unwrap();
        assert!(linalg::norm((fit.directions - truth).view()) < 1e-12);
    }

    #[test]
    fn the_error_is_that_of_refitting_without_each_row() {
        let (rng, family) = (&mut stream(2, "test", 0), Additive(Terms::new(1, 3)));
        let points = gaussian_matrix::<f64>((12, 1), rng);
        let table = Table::new(points.clone(), points.column(0).exp().view(), None);
        let design = family.design(points.view());
        let squares = (0..12).map(|out| {
            let kept: Vec<usize> = (0..12).filter(|&row| row != out).collect();
            let solver = LeastSquares::new(design.select(Axis(0), &kept).view()).unwrap();
            let fit = solver.solve_one(table.values.select(Axis(0), &kept).view());
            (design.row(out).dot(&fit) - table.values[out]).powi(2)
        });
        let expected = squares.sum::<f64>() / 12.0 / table.values.var(0.0);
        let found = Projection::new(&table, &family, Array2::eye(1))
            .unwrap()
            .error;
        assert!((found / expected - 1.0).abs() < 1e-8);
    }
}

//! Correcting the ridges across their span.
//!
//! A move v across the estimated span changes f by the sum of g_j'(a_j . x) (a_j . v), and a_j . v is
//! so small that this holds for long moves. So the errors a_j . v are measured with no truncation
//! and with little noise, from one move at as many points as there are ridges.

use ndarray::{Array1, Array2, ArrayView1, Axis};
use rand::RngExt;

use super::sum::Sum;
use super::{is_noisy, point_in_span};
use crate::data::{Subspace, orthonormal_rows};
use crate::error::Result;
use crate::function::Evaluator;
use crate::linalg::{self, LeastSquares};
use crate::random::gaussian_vector;
use crate::real::Real;
use crate::statistics::position_of_largest;

/// Base points are shrunk by the first factor to leave room for moves of the second length.
const IN_A_BALL: (f64, f64) = (0.75, 0.65);
const IN_A_BOX: (f64, f64) = (0.6, 0.39);

/// Base points are chosen among this many for each ridge, to tell the ridges apart.
const CANDIDATES: usize = 20;

/// Random moves that estimate the errors, before one is paid for along every input.
const TRIAL_MOVES: usize = 5;

/// That estimate is rough, so the correction is made from this share of the allowed error.
const CAUTION: f64 = 0.6;

/// Values of f after moves from a few base points.
pub(super) struct NormalProbes {
    bases: Array2<f64>,
    base_values: Vec<Option<f64>>,
    /// The span that the moves are orthogonal to.
    frame: Array2<f64>,
    length: f64,
    /// Each move is along an input, projected off the frame, with one of these signs.
    signs: Vec<f64>,
    /// For each input, f after that move from each base point. It is empty until they are needed.
    values: Vec<Vec<Option<f64>>>,
    /// Random moves, each with f after it from each base point. No correction uses them.
    trials: Vec<(Array1<f64>, Vec<Option<f64>>)>,
}

impl NormalProbes {
    /// Makes the trial moves. `None` if there is no room across the ridges, or the budget is too small.
    pub fn measure<T: Real>(
        sum: &Sum,
        span: &Subspace<T>,
        f: &mut Evaluator<T>,
    ) -> Result<Option<Self>> {
        let cx = f.context().clone();
        let frame = orthonormal_rows(sum.draft.ridges.view())?;
        let (rank, inputs) = frame.dim();
        let count = rank * if is_noisy(f) { 2 } else { 1 };
        if inputs == rank || f.remaining() < count * (TRIAL_MOVES + 1) + 3 * cx.check_points {
            return Ok(None);
        }
        let (shrinkage, length) = if cx.domain.is_ball() {
            IN_A_BALL
        } else {
            IN_A_BOX
        };
        let mut candidates = Array2::zeros((CANDIDATES * rank, inputs));
        for (index, mut row) in candidates.rows_mut().into_iter().enumerate() {
            let point = point_in_span(span, &cx, "normal base", index);
            row.assign(&(span.basis().gather(point.view()).mapv(T::f64) * shrinkage));
        }
        if cx.domain.is_ball() {
            // The span may be wider than the frame, and a move must be at right angles to its base.
            candidates = linalg::product(
                linalg::product(candidates.view(), frame.t()).view(),
                frame.view(),
            );
        }
        let bases = candidates.select(
            Axis(0),
            &most_distinct(sum.slopes(candidates.view()), count),
        );
        let rng = &mut cx.rng("normal move", 0);
        let signs = (0..inputs)
            .map(|_| if rng.random() { 1.0 } else { -1.0 })
            .collect();
        let mut probes = Self {
            base_values: Vec::new(),
            bases,
            frame,
            length,
            signs,
            values: Vec::new(),
            trials: Vec::new(),
        };

        probes.base_values = probes
            .values_after(1, |_| Array1::zeros(inputs), span, f)?
            .concat();

        let unit = |vector: Array1<f64>| &vector / linalg::norm(vector.view());
        let trials: Vec<_> = (0..TRIAL_MOVES)
            .map(|_| unit(probes.across(gaussian_vector(inputs, rng))))
            .collect();
        let values = probes.values_after(TRIAL_MOVES, |index| trials[index].clone(), span, f)?;
        probes.trials = trials.into_iter().zip(values).collect();
        Ok(Some(probes))
    }

    /// About how far each ridge of `sum` is off across the span.
    pub fn angle_errors(&self, sum: &Sum) -> Result<Array1<f64>> {
        let mut squares = Array1::<f64>::zeros(sum.draft.ridges.nrows());
        for (trial, values) in &self.trials {
            squares += &self.errors(sum, trial.view(), values, None)?.pow2();
        }
        let (rank, inputs) = self.frame.dim();
        Ok((squares * (inputs - rank) as f64 / TRIAL_MOVES as f64).sqrt())
    }

    /// Moves along every input, unless the ridges seem to be within `error` already or the budget is
    /// too small. Returns whether it did.
    pub fn complete_if_needed<T: Real>(
        &mut self,
        sum: &Sum,
        span: &Subspace<T>,
        error: f64,
        f: &mut Evaluator<T>,
    ) -> Result<bool> {
        let inputs = self.frame.ncols();
        if linalg::largest_magnitude(self.angle_errors(sum)?.view()) <= CAUTION * error
            || f.remaining() < self.bases.nrows() * inputs + 3 * f.context().check_points
        {
            return Ok(false);
        }
        self.values = self.values_after(inputs, |input| self.along(input), span, f)?;
        Ok(true)
    }

    /// The unit ridges that explain the values better.
    pub fn corrected_ridges(&self, sum: &Sum) -> Result<Array2<f64>> {
        let solver = LeastSquares::new(sum.slopes(self.bases.view()).view())?;
        let mut changes = Array2::zeros(sum.draft.ridges.dim());
        for (input, values) in self.values.iter().enumerate() {
            let errors = self.errors(sum, self.along(input).view(), values, Some(&solver))?;
            changes
                .column_mut(input)
                .assign(&(errors * self.signs[input]));
        }
        let mut ridges = sum.draft.ridges.clone();
        for (mut ridge, change) in ridges.rows_mut().into_iter().zip(changes.rows()) {
            ridge += &self.across(change.to_owned());
            ridge /= linalg::norm(ridge.view());
        }
        Ok(ridges)
    }

    fn across(&self, vector: Array1<f64>) -> Array1<f64> {
        &vector - linalg::apply(self.frame.t(), self.frame.dot(&vector).view())
    }

    fn along(&self, input: usize) -> Array1<f64> {
        let mut axis = Array1::zeros(self.signs.len());
        axis[input] = self.signs[input];
        self.across(axis)
    }

    fn values_after<T: Real>(
        &self,
        count: usize,
        direction: impl Fn(usize) -> Array1<f64> + Sync,
        span: &Subspace<T>,
        f: &mut Evaluator<T>,
    ) -> Result<Vec<Vec<Option<f64>>>> {
        let bases = self.bases.nrows();
        let values = f.values(count * bases, |index| {
            let point = direction(index / bases) * self.length + self.bases.row(index % bases);
            span.basis().scatter(point.mapv(T::of).view())
        })?;
        Ok(values
            .chunks(bases)
            .map(|values| values.iter().map(|value| value.map(T::f64)).collect())
            .collect())
    }

    /// What each ridge lacks along `direction`. `solver` is for the slopes at all the base points.
    fn errors(
        &self,
        sum: &Sum,
        direction: ArrayView1<f64>,
        values: &[Option<f64>],
        solver: Option<&LeastSquares<f64>>,
    ) -> Result<Array1<f64>> {
        // Changes and not values, so that the errors of the profiles cancel.
        let change = |row: usize| Some((row, values[row]? - self.base_values[row]?));
        let (rows, measured): (Vec<usize>, Vec<f64>) = (0..values.len()).filter_map(change).unzip();
        let bases = self.bases.select(Axis(0), &rows);
        let predicted =
            sum.predict((&bases + &direction * self.length).view()) - sum.predict(bases.view());
        let unexplained = (Array1::from(measured) - predicted) / self.length;
        Ok(match solver.filter(|_| rows.len() == values.len()) {
            Some(solver) => solver.solve_one(unexplained.view()),
            None => {
                LeastSquares::new(sum.slopes(bases.view()).view())?.solve_one(unexplained.view())
            }
        })
    }
}

/// `count` of the rows, each the farthest from the span of those before it. Once they span
/// everything, it starts afresh on the rest.
fn most_distinct(mut rows: Array2<f64>, count: usize) -> Vec<usize> {
    rows /= linalg::largest_magnitude(rows.view()).max(f64::MIN_POSITIVE);
    let (mut chosen, mut rest) = (Vec::new(), rows.clone());
    while chosen.len() < count {
        if chosen.len() % rows.ncols() == 0 {
            rest.assign(&rows);
        }
        let lengths = rest.map_axis(Axis(1), linalg::norm);
        let unused = lengths
            .iter()
            .enumerate()
            .map(|(row, &length)| if chosen.contains(&row) { -1.0 } else { length });
        let best = position_of_largest(unused).unwrap_or(0);
        let axis = (&rest.row(best) / lengths[best].max(f64::MIN_POSITIVE)).insert_axis(Axis(0));
        rest -= &linalg::product(linalg::product(rest.view(), axis.t()).view(), axis.view());
        chosen.push(best);
    }
    chosen
}

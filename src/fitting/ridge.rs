//! Directions and a polynomial from values alone, by variable projection from several starts.
//!
//! Directions are added one at a time. Each is tried from a linear fit to the residual, from the
//! residual's directions of greatest curvature (which see an even profile), and from random ones.

use ndarray::{Array1, Array2, ArrayView2, Axis, concatenate, s};
use rayon::prelude::*;

use super::{Fitted, Table, TotalDegree};
use crate::data::orthonormal_rows;
use crate::error::Result;
use crate::linalg::{self, LeastSquares};
use crate::model::{Region, Terms};
use crate::random::{gaussian_matrix, stream};

/// A cubic sees both even and odd profiles, and has few false minima.
const START_DEGREE: usize = 3;

const CURVED_STARTS: usize = 2;
const RANDOM_STARTS: usize = 3;

/// The steps that each start gets before the best is chosen.
const TRIAL_STEPS: usize = 6;

/// Starts are compared on this many rows for each unknown, or on `LEAST_TRIAL_ROWS` if that is more.
const TRIAL_ROWS_PER_UNKNOWN: usize = 6;
const LEAST_TRIAL_ROWS: usize = 600;

/// One more direction or degree must shrink the held-out error to this share.
const GAIN: f64 = 0.85;

/// Degrees in a row without that gain, before the search ends: an even or odd g skips every other.
const PATIENCE: usize = 2;

/// Every step factors a matrix with this many columns.
const MAX_TERMS: usize = 300;

/// The bounds on how far a fitted region reaches, over how far the data do.
const LEAST_WIDENING: f64 = 1.1;
const MOST_WIDENING: f64 = 1.75;

/// What a search may choose.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RidgeSearch {
    /// `None` adds directions while they help.
    pub rank: Option<usize>,
    pub max_degree: usize,
    /// No direction is added to a fit with a smaller error than this.
    pub goal: f64,
    pub seed: u64,
}

impl RidgeSearch {
    /// The best fit on all the columns of `table`. It has fewer directions than were asked for if the
    /// rows cannot support more, and is `None` if they support not even one.
    pub fn dense(&self, table: &Table) -> Result<Option<Fitted>> {
        let inputs = table.points.ncols();
        let mut best: Option<Fitted> = None;
        for rank in 1..=self.rank.unwrap_or(inputs).min(inputs) {
            let is_enough = best.as_ref().is_some_and(|best| best.error() <= self.goal);
            // A linear function has one direction.
            let can_grow = self.supports(table, rank, rank.min(2));
            if !can_grow || (is_enough && self.rank.is_none()) {
                break;
            }
            let fit = self.with_one_more_direction(table, best.as_ref())?;
            if self.rank.is_none()
                && best
                    .as_ref()
                    .is_some_and(|best| fit.error() >= GAIN * best.error())
            {
                break;
            }
            best = Some(fit);
        }
        Ok(best)
    }

    /// Whether the rows and the limits allow a fit of this size.
    pub fn supports(&self, table: &Table, rank: usize, degree: usize) -> bool {
        let terms = Terms::count(rank, degree);
        degree <= self.max_degree
            && terms <= MAX_TERMS.max(rank + 1)
            && TotalDegree::points_for(terms + rank * (table.points.ncols() - rank)) <= table.len()
    }

    fn with_one_more_direction(&self, table: &Table, previous: Option<&Fitted>) -> Result<Fitted> {
        let inputs = table.points.ncols();
        let (known, residuals) = match previous {
            Some(fit) => (fit.directions().to_owned(), fit.residuals(table)),
            None => (
                Array2::zeros((0, inputs)),
                &table.values - table.values.mean().unwrap_or(0.0),
            ),
        };
        let rank = known.nrows() + 1;
        let degree = (1..=START_DEGREE)
            .rfind(|&degree| self.supports(table, rank, degree))
            .unwrap_or(1);
        let unknowns = Terms::count(rank, degree) + rank * inputs;
        let rows = LEAST_TRIAL_ROWS
            .max(TRIAL_ROWS_PER_UNKNOWN * unknowns)
            .min(table.len());
        let few = table.rows(&Vec::from_iter(0..rows));

        let starts = self.starts(table, known.view(), &residuals)?;
        let trial = |start: usize| {
            let start = starts.slice(s![start..=start, ..]);
            let directions = orthonormal_rows(concatenate![Axis(0), known, start].view())?;
            (directions.nrows() == rank)
                .then(|| fit_along(&few, directions, degree)?.stepped(&few, TRIAL_STEPS))
                .transpose()
        };
        let trials: Result<Vec<_>> = (0..starts.nrows()).into_par_iter().map(trial).collect();
        let best = trials?
            .into_iter()
            .flatten()
            .min_by(|a, b| a.projection.misfit().total_cmp(&b.projection.misfit()));
        let best = best.expect("a random start is independent of the known directions");
        self.with_best_degree(table, best.directions(), rank.min(2))
    }

    /// Candidates for the next direction, one a row.
    fn starts(
        &self,
        table: &Table,
        known: ArrayView2<f64>,
        residuals: &Array1<f64>,
    ) -> Result<Array2<f64>> {
        let centred = table.centred_points();
        let fresh =
            &centred - linalg::product(linalg::product(centred.view(), known.t()).view(), known);
        let linear = LeastSquares::new(centred.view())?.solve_one(residuals.view());
        let weighted = &fresh * &residuals.view().insert_axis(Axis(1));
        let curvature = linalg::svd(linalg::product(fresh.t(), weighted.view()).view())?.right;
        let curved = curvature.slice(s![.., ..CURVED_STARTS.min(curvature.ncols())]);
        let rng = &mut stream(self.seed, "starts", known.nrows());
        let random = gaussian_matrix((RANDOM_STARTS, known.ncols()), rng);
        Ok(concatenate![
            Axis(0),
            linear.insert_axis(Axis(0)),
            curved.t(),
            random
        ])
    }

    /// Raises the degree from `lowest`, refining the directions at each.
    fn with_best_degree(
        &self,
        table: &Table,
        start: ArrayView2<f64>,
        lowest: usize,
    ) -> Result<Fitted> {
        let rank = start.nrows();
        let mut best = fit_along(table, start.to_owned(), lowest)?.refined(table)?;
        // Too low a degree can lead the directions astray, so they restart until the start's degree.
        let (mut directions, mut misses) = (start.to_owned(), 0);
        for degree in TotalDegree::degrees(rank, MAX_TERMS).skip_while(|&degree| degree <= lowest) {
            if misses == PATIENCE
                || best.error() <= self.goal.powi(2)
                || !self.supports(table, rank, degree)
            {
                break;
            }
            let trial = fit_along(table, directions.clone(), degree)?.refined(table)?;
            if degree >= START_DEGREE {
                directions = trial.directions().to_owned();
            }
            (best, misses) = if trial.error() < GAIN * best.error() {
                (trial, 0)
            } else {
                (best, misses + 1)
            };
        }
        Ok(best)
    }
}

/// The polynomial along fixed `directions`, on the region that the table's points fill.
pub(crate) fn fit_along(table: &Table, directions: Array2<f64>, degree: usize) -> Result<Fitted> {
    let region = Region::around(table.coordinates(directions.view()).view(), 1.0);
    Fitted::new(table, directions, region, degree)
}

impl Fitted {
    /// Whether a search could not have tried the next degree, however many rows it had.
    pub fn is_at_term_limit(&self) -> bool {
        let degrees = TotalDegree::degrees(self.directions().nrows(), MAX_TERMS);
        degrees.last() <= Some(self.degree())
    }

    /// The same fit, ready for new points, which fall a little beyond old ones.
    ///
    /// Outside the data an error grows at worst as the Chebyshev polynomial of the fit's degree. The
    /// region reaches to where that would make it as large as f.
    pub fn widened(&self, table: &Table) -> Result<Self> {
        let room = self.error().sqrt().recip().max(1.0).acosh() / self.degree().max(1) as f64;
        let widening = room.cosh().clamp(LEAST_WIDENING, MOST_WIDENING);
        let region = Region::around(table.coordinates(self.directions()).view(), widening);
        Self::new(table, self.directions().to_owned(), region, self.degree())
    }
}

//! A ridge fit on a few of the inputs, for tables with too few rows to fit them all.
//!
//! Inputs join one at a time, as in orthogonal matching pursuit, with the profile's Jacobian as the
//! dictionary. The extended Bayesian information criterion decides which stay, since a leave-one-out
//! error cannot know how many inputs were tried.

use ndarray::{Array1, Array2, Axis};

use super::{Fitted, RidgeSearch, Screening, Table, fit_along};
use crate::data::orthonormal_rows;
use crate::error::Result;
use crate::linalg;
use crate::model::Terms;
use crate::statistics::position_of_largest;

/// Each round grows the support, prunes it, and chooses the rank and degree afresh.
const MAX_ROUNDS: usize = 6;

/// Inputs of similar weight hide each other, so growth goes on through this many that seem useless.
const PATIENCE: usize = 8;

/// The inputs put on trial when the rank is chosen: they may only matter along a new direction.
const ON_TRIAL: usize = 3;

/// The steps after an input joins or leaves.
const STEPS: usize = 3;

/// Each input that joins costs a fit, so the time grows as the cube of this.
const MAX_SUPPORT: usize = 100;

/// A fit, and the columns of a table that it uses.
pub(crate) struct Supported {
    pub inputs: Vec<usize>,
    pub fitted: Fitted,
}

impl Supported {
    /// About the largest factor by which the best of all such sets of columns could shrink an error
    /// by chance.
    pub fn flattery(&self, table: &Table) -> f64 {
        let spare = table.len().saturating_sub(self.unknowns());
        (self.cost_of_choice(table) / spare as f64).exp()
    }

    fn unknowns(&self) -> usize {
        let (rank, used) = self.fitted.directions().dim();
        Terms::count(rank, self.fitted.degree()) + rank * (used - rank)
    }

    /// Twice the logarithm of the number of ways to choose the columns.
    fn cost_of_choice(&self, table: &Table) -> f64 {
        2.0 * self.inputs.len() as f64 * (table.points.ncols() as f64).ln()
    }
}

impl RidgeSearch {
    /// The best fit found on a few columns; `None` if the rows are too few for any.
    pub fn sparse(&self, table: &Table) -> Result<Option<Supported>> {
        let pursuit = Pursuit {
            search: self,
            table,
            screening: Screening::new(table),
        };
        let mut best: Option<Supported> = None;
        for round in 0..MAX_ROUNDS {
            let scores = pursuit.screening.scores(best.as_ref());
            let mut inputs = best.as_ref().map_or(Vec::new(), |best| best.inputs.clone());
            let mut ranked =
                Vec::from_iter((0..scores.len()).filter(|input| !inputs.contains(input)));
            ranked.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
            inputs.extend(
                ranked
                    .into_iter()
                    .take(if round == 0 { 1 } else { ON_TRIAL }),
            );

            let Some(fitted) = self.dense(&table.columns(&inputs))? else {
                break;
            };
            let found = pursuit.pruned(pursuit.grown(Supported { inputs, fitted })?)?;
            // A gain under 1 is within the noise of the criterion.
            if best
                .as_ref()
                .is_some_and(|best| pursuit.cost(&found) > pursuit.cost(best) - 1.0)
            {
                break;
            }
            best = Some(found);
        }
        let Some(best) = best else { return Ok(None) };
        // The last pruning may have made room for a higher degree, or for the rank that was asked for.
        let again = self
            .dense(&table.columns(&best.inputs))?
            .map(|fitted| Supported {
                inputs: best.inputs.clone(),
                fitted,
            });
        Ok(again
            .filter(|again| pursuit.cost(again) < pursuit.cost(&best))
            .or(Some(best)))
    }
}

struct Pursuit<'a> {
    search: &'a RidgeSearch,
    table: &'a Table,
    screening: Screening<'a>,
}

impl Pursuit<'_> {
    /// The extended Bayesian information criterion.
    fn cost(&self, fit: &Supported) -> f64 {
        let rows = self.table.len() as f64;
        // The search for a degree ends at this error, so what lies below it is not a gain.
        let share = self
            .table
            .share(fit.fitted.projection.misfit().powi(2))
            .max(self.search.goal.powi(2));
        rows * share.ln() + fit.unknowns() as f64 * rows.ln() + fit.cost_of_choice(self.table)
    }

    /// The cheapest of the fits on the way, as inputs join.
    fn grown(&self, start: Supported) -> Result<Supported> {
        let mut path = vec![start];
        let cheapest = |path: &[Supported]| {
            position_of_largest(path.iter().map(|fit| -self.cost(fit))).unwrap_or(0)
        };
        while path.len() - cheapest(&path) <= PATIENCE {
            let last = &path[path.len() - 1];
            if last.inputs.len() >= MAX_SUPPORT.min(self.table.points.ncols()) {
                break;
            }
            let mut inputs = last.inputs.clone();
            inputs.extend(position_of_largest(self.screening.scores(Some(last))));
            let mut directions = last.fitted.directions().to_owned();
            directions
                .push_column(Array1::zeros(directions.nrows()).view())
                .expect("the rows agree");
            match self.refit(inputs, directions, last.fitted.degree())? {
                Some(next) => path.push(next),
                None => break,
            }
        }
        Ok(path.swap_remove(cheapest(&path)))
    }

    /// Drops the lightest input while that lowers the cost.
    fn pruned(&self, mut fit: Supported) -> Result<Supported> {
        while fit.inputs.len() > fit.fitted.directions().nrows() {
            let table = self.table.columns(&fit.inputs);
            let gradients =
                linalg::product(fit.fitted.slopes(&table).view(), fit.fitted.directions());
            let weights = gradients.pow2().sum_axis(Axis(0)) * table.points.var_axis(Axis(0), 0.0);
            let lightest = position_of_largest(-weights).unwrap_or(0);
            let (mut inputs, mut directions) =
                (fit.inputs.clone(), fit.fitted.directions().to_owned());
            inputs.remove(lightest);
            directions.remove_index(Axis(1), lightest);
            match self.refit(
                inputs,
                orthonormal_rows(directions.view())?,
                fit.fitted.degree(),
            )? {
                Some(next) if self.cost(&next) < self.cost(&fit) => fit = next,
                _ => break,
            }
        }
        Ok(fit)
    }

    fn refit(
        &self,
        inputs: Vec<usize>,
        directions: Array2<f64>,
        degree: usize,
    ) -> Result<Option<Supported>> {
        let (table, rank) = (self.table.columns(&inputs), directions.nrows());
        if rank == 0 || !self.search.supports(&table, rank, degree) {
            return Ok(None);
        }
        let fitted = fit_along(&table, directions, degree)?.stepped(&table, STEPS)?;
        Ok(Some(Supported { inputs, fitted }))
    }
}

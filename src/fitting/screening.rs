//! How much of a fit's residual each input of a wide table could explain, in one pass over the table.

use ndarray::{Array1, Array2, Axis, Zip};

use super::{Supported, Table};
use crate::linalg;

/// Inputs stand out together if what they explain is this many standard deviations above chance.
const SIGMAS: f64 = 4.0;

pub(crate) struct Screening<'a> {
    table: &'a Table,
    means: Array1<f64>,
    /// The sum of squares of each input's parabola about its mean.
    parabolas: Array1<f64>,
}

impl<'a> Screening<'a> {
    pub fn new(table: &'a Table) -> Self {
        let means = linalg::apply(table.points.t(), table.roots.pow2().view());
        let (mut second, mut fourth) = (Array1::zeros(means.len()), Array1::zeros(means.len()));
        for row in table.points.rows() {
            let squares = (&row - &means).pow2();
            second += &squares;
            fourth += &squares.pow2();
        }
        // Two-level inputs have no parabola, and rounding must not give them one.
        let rows = table.len() as f64;
        let parabola = |&second: &f64, &fourth: &f64| match fourth - second * second / rows {
            energy if energy > f64::EPSILON * rows * fourth => energy,
            _ => 0.0,
        };
        Self {
            table,
            parabolas: Zip::from(&second).and(&fourth).map_collect(parabola),
            means,
        }
    }

    /// The most that each input explains in any one way. Inputs in use score below all others.
    pub fn scores(&self, fit: Option<&Supported>) -> Array1<f64> {
        let explained = self.explained(fit);
        let mut scores = explained.fold_axis(Axis(0), 0.0, |most, &own| own.max(*most));
        for &input in fit.map_or(&[][..], |fit| &fit.inputs) {
            scores[input] = -1.0;
        }
        scores
    }

    /// Whether many inputs, each too weak to be chosen, explain some of the residual together.
    pub fn has_diffuse_signal(&self, fit: &Supported) -> bool {
        let inputs = self.means.len() as f64;
        let chance = inputs + SIGMAS * (2.0 * inputs).sqrt();
        let variance = fit.fitted.projection.misfit().powi(2);
        let totals = self.explained(Some(fit)).sum_axis(Axis(1));
        totals.iter().any(|&total| total > chance * variance)
    }

    /// The sum of squares that each input (a column) removes: as a line, by joining each known
    /// direction, and as a parabola.
    fn explained(&self, fit: Option<&Supported>) -> Array2<f64> {
        let mut slopes = Array2::ones((self.table.len(), 1));
        let mut residuals = &self.table.values - self.table.values.mean().unwrap_or(0.0);
        if let Some(Supported { inputs, fitted }) = fit {
            let table = self.table.columns(inputs);
            residuals = fitted.residuals(&table);
            slopes
                .append(Axis(1), fitted.slopes(&table).view())
                .expect("the rows agree");
        }
        let lines = slopes.ncols();
        let mut overlaps = Array2::zeros((lines + 1, self.means.len()));
        let mut energies = overlaps.clone();
        energies.row_mut(lines).assign(&self.parabolas);
        let rows = self.table.points.rows().into_iter().zip(slopes.rows());
        for ((row, slopes), residual) in rows.zip(residuals) {
            let centred = &row - &self.means;
            let squares = centred.pow2();
            for (line, slope) in slopes.iter().enumerate() {
                overlaps
                    .row_mut(line)
                    .scaled_add(slope * residual, &centred);
                energies.row_mut(line).scaled_add(slope * slope, &squares);
            }
            overlaps.row_mut(lines).scaled_add(residual, &squares);
        }
        let share = |&overlap: &f64, &energy: &f64| match energy > 0.0 {
            true => overlap * overlap / energy,
            false => 0.0,
        };
        Zip::from(&overlaps).and(&energies).map_collect(share)
    }
}

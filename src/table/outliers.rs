//! Rows whose values stand far out from what the others say of f.

use ndarray::{Array1, Axis, s};

use super::held_out::Validated;
use crate::error::Result;
use crate::fitting::{Conditioned, Rows};
use crate::statistics::standard_deviation;

/// A row stands far out if its error is this many times that of nine rows in ten, and also that many times
/// the spread of the others.
const TIMES_THE_USUAL: f64 = 5.0;
const TIMES_THE_SPREAD: f64 = 2.0;

/// One such row can hide another, so they are sought this many times.
const SEARCHES: usize = 6;

/// The rows of a table that are believed so far.
pub(super) struct Sound {
    pub rows: Rows,
    /// The number in the user's table of each row that it began with, and of those left out, ascending.
    pub numbers: Vec<usize>,
    pub outliers: Vec<usize>,
}

impl Sound {
    /// The `fit` of the rows that remain once those that stand out of it are left out.
    pub fn validated(&mut self, fit: impl Fn(&Rows) -> Result<Validated>) -> Result<Validated> {
        let (all, mut validated) = (self.rows.clone(), fit(&self.rows)?);
        let (mut kept, mut out) = (Vec::from_iter(0..all.len()), Vec::new());
        for _ in 0..SEARCHES {
            // A far row drags the fit from its neighbours, which come back once it is gone.
            let (process, before) = (&validated.fit.process, out.clone());
            let predictions = |row: usize| {
                process.means(
                    process
                        .stored
                        .frame
                        .read(all.select(&[row]).x.view())
                        .view(),
                )
            };
            let spread = standard_deviation(&self.rows.y.to_vec());
            out.retain(|&row| (predictions(row)[0] - all.y[row]).abs() > TIMES_THE_SPREAD * spread);
            out.extend(
                outliers(&validated, &self.rows)
                    .into_iter()
                    .map(|row| kept[row]),
            );
            if out == before {
                break;
            }
            kept = (0..all.len()).filter(|row| !out.contains(row)).collect();
            self.rows = all.select(&kept);
            validated = fit(&self.rows)?;
        }
        self.outliers
            .extend(out.into_iter().map(|row| self.numbers[row]));
        self.outliers.sort_unstable();
        Ok(validated)
    }
}

/// An error is unusual or not on the latent scale, on which a heavy tail of f is none. But the link may
/// have bent to take in a far row, so the error may be large on either scale.
fn outliers(validated: &Validated, rows: &Rows) -> Vec<usize> {
    let Conditioned {
        latent,
        left_out,
        errors,
        process,
        ..
    } = &validated.fit;
    let values = rows.y.slice(s![..latent.len()]).to_owned() / process.stored.link.scale;
    let mut found = far_out(&[(left_out, latent), (errors, &values)]);
    // Rows beyond those of the process steer nothing, but would swamp its test.
    if rows.len() > latent.len() {
        let (tested, errors) = validated.tested();
        let far = far_out(&[(&errors, &rows.y.select(Axis(0), &tested))]);
        found.extend(
            far.into_iter()
                .map(|place| tested[place])
                .filter(|&row| row >= latent.len()),
        );
    }
    found
}

/// Each scale has the errors and the values.
fn far_out(scales: &[(&Array1<f64>, &Array1<f64>)]) -> Vec<usize> {
    let sizes = scales[0].0.abs();
    let mut sorted = sizes.to_vec();
    sorted.sort_by(f64::total_cmp);
    let usual = sorted[9 * sorted.len() / 10];
    let (mut suspects, others): (Vec<usize>, Vec<usize>) =
        (0..sizes.len()).partition(|&row| sizes[row] > TIMES_THE_USUAL * usual);
    suspects.retain(|&row| {
        scales.iter().any(|(errors, values)| {
            let spread = standard_deviation(&values.select(Axis(0), &others).to_vec());
            // Where the others are all alike, the rare rows are all that f does.
            spread > 0.0 && errors[row].abs() > TIMES_THE_SPREAD * spread
        })
    });
    suspects
}

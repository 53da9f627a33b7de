//! From bootstrap replicates to intervals that hold the truth, even with few rows.

use std::fmt;

use statrs::distribution::{ContinuousCDF, Normal};

use super::population::Unseen;
use crate::fitting::{Principal, Replicate};
use crate::linalg;
use crate::statistics::{standard_deviation, student_quantile};

/// Each end of an interval leaves out this share of the replicates.
const TAIL: f64 = 0.025;

/// The replicates of an eigenvalue are regular if it has this many rows, none of which holds this share
/// of it, and if they turn its direction by less than this sine on average.
const FEW_ROWS: usize = 50;
const DOMINANT_ROW: f64 = 0.1;
const LOOSE_DIRECTION: f64 = 0.25;

/// A number, and a range that holds the truth about 95 times in 100.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Interval {
    /// The best guess.
    pub estimate: f64,
    /// The lower end.
    pub lower: f64,
    /// The upper end.
    pub upper: f64,
}

/// What [`Fit::bootstrap`](super::Fit::bootstrap) found. `Display` gives a table.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Bootstrap {
    /// The leading eigenvalues of the mean of grad f grad f^T, in normalised coordinates.
    pub eigenvalues: Vec<Interval>,
    /// Entry j is the sine of the largest angle between the true span of the first j + 1 directions
    /// and the estimated one.
    pub distances: Vec<Interval>,
}

impl Bootstrap {
    /// Intervals from `draws` of so many `rows`, widened for what is `unseen` by the bounds of Weyl and Wedin.
    pub(super) fn new(
        principal: &Principal,
        draws: &[Replicate],
        unseen: Unseen,
        rows: usize,
    ) -> Self {
        let (slopes, expansion) = (&principal.slopes, expansion(rows));
        let length = linalg::norm(slopes.view());
        let (outside, all) = (
            length * unseen.outside.sqrt(),
            length * (unseen.outside + unseen.inside).sqrt(),
        );
        // No eigenvalue exceeds the one before.
        let mut ceiling = f64::INFINITY;
        let eigenvalue = |j: usize| {
            let (lower, upper) = ratios(principal, draws, j, rows);
            let square = |slope: f64| slope.max(0.0).powi(2).min(f64::MAX);
            ceiling = ceiling
                .min(slopes[j] * upper.powf(expansion))
                .max(slopes[j]);
            Interval {
                estimate: square(slopes[j]),
                lower: square(slopes[j] * lower.powf(expansion) - all),
                upper: square(ceiling + all),
            }
        };
        let distance = |j: usize| {
            let (error, gap) = match slopes.get(j + 1) {
                Some(next) => (all, slopes[j] - next),
                None => (outside, slopes[j]),
            };
            let sines = Interval::of(draws.iter().map(|draw| draw.sines[j]));
            let bound = if error > 0.0 { error / gap } else { 0.0 };
            Interval {
                estimate: sines
                    .estimate
                    .hypot(outside / slopes[j].max(f64::MIN_POSITIVE))
                    .min(1.0),
                // Replicates cannot show that a fit was not lucky.
                lower: 0.0,
                upper: (expansion * sines.upper.max(sines.estimate) + bound).min(1.0),
            }
        };
        let count = draws[0].slopes.len();
        Self {
            eigenvalues: (0..count).map(eigenvalue).collect(),
            distances: (0..count).map(distance).collect(),
        }
    }
}

/// How much wider than its replicates an interval from so many rows must be: they understate the
/// spread of a mean, and that spread is itself uncertain.
fn expansion(rows: usize) -> f64 {
    let (freedom, probability) = (rows.max(2) - 1, 1.0 - TAIL);
    student_quantile(probability, freedom) / Normal::standard().inverse_cdf(probability)
        * (1.0 + (freedom as f64).recip()).sqrt()
}

/// The least and the greatest that slope j may be, over its estimate.
fn ratios(principal: &Principal, draws: &[Replicate], j: usize, rows: usize) -> (f64, f64) {
    let ratio = |a: f64, b: f64| a.max(f64::MIN_POSITIVE) / b.max(f64::MIN_POSITIVE);
    let range = |of: &dyn Fn(&Replicate) -> f64| Interval::of(draws.iter().map(of));
    let (slope, column) = (principal.slopes[j], principal.rows.column(j));
    let largest = ratio(linalg::largest_magnitude(column), linalg::norm(column));
    let turn = range(&|draw| draw.sines[j].max(draw.sines[j.saturating_sub(1)])).estimate;

    // The truth is to the sample as the sample is to a replicate.
    let reflected = |draw: &Replicate| ratio(slope, draw.slopes[j]);
    let mut found = if rows < FEW_ROWS || largest.powi(2) > DOMINANT_ROW {
        // The skew of the replicates may then have either sign.
        range(&reflected).joined(range(&|draw| ratio(draw.slopes[j], slope)))
    } else {
        Interval::log_normal(draws.iter().map(reflected))
    };
    if rows < FEW_ROWS || turn > LOOSE_DIRECTION {
        // Sampling pushes close eigenvalues apart by more than replicates show, but not by more than
        // it raises the slope along a replicate's own direction.
        found = found.joined(range(&|draw| {
            ratio(draw.original_slopes[j], draw.slopes[j])
        }));
    }
    // No replicate holds a row larger than those seen, so one more like the largest is allowed for.
    let excess = (found.upper.max(1.0).powi(2) - 1.0).hypot(largest.powi(2));
    (found.lower.min(1.0), (1.0 + excess).sqrt())
}

impl Interval {
    /// The central range of a log-normal fit to positive values, which is steadier than their own.
    fn log_normal(values: impl Iterator<Item = f64>) -> Self {
        let logs = Vec::from_iter(values.map(f64::ln));
        let centre = logs.iter().sum::<f64>() / logs.len() as f64;
        let reach = Normal::standard().inverse_cdf(1.0 - TAIL) * standard_deviation(&logs);
        Self {
            estimate: centre.exp(),
            lower: (centre - reach).exp(),
            upper: (centre + reach).exp(),
        }
    }

    fn joined(self, other: Self) -> Self {
        Self {
            lower: self.lower.min(other.lower),
            upper: self.upper.max(other.upper),
            ..self
        }
    }

    /// The mean and the central range of some replicates.
    fn of(values: impl Iterator<Item = f64>) -> Self {
        let mut sorted: Vec<f64> = values.collect();
        sorted.sort_by(f64::total_cmp);
        let cut = (TAIL * (sorted.len() - 1) as f64) as usize;
        Self {
            estimate: sorted.iter().map(|value| value / sorted.len() as f64).sum(),
            lower: sorted[cut],
            upper: sorted[sorted.len() - 1 - cut],
        }
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&format!(
            "{:.2e} [{:.2e}, {:.2e}]",
            self.estimate, self.lower, self.upper
        ))
    }
}

impl fmt::Display for Bootstrap {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:<6}{:<34}subspace distance", "rank", "eigenvalue")?;
        for (rank, (eigenvalue, distance)) in
            (1..).zip(self.eigenvalues.iter().zip(&self.distances))
        {
            write!(out, "\n{rank:<6}{eigenvalue:<34}{distance}")?;
        }
        Ok(())
    }
}

//! Intervals for the eigenvalues and the subspace of a fit.

use std::fmt;

use ndarray::{Array1, Axis, s};
use rand::RngExt;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Fit;
use super::population::Unseen;
use crate::data::{Samples, subspace_distance};
use crate::error::{Error, Result, require};
use crate::fitting::{Replicate, Resampler, Spectrum, Table, draw_rows, fit_along};
use crate::linalg;
use crate::model::Profile;
use crate::random::{Generator, stream};
use crate::real::Real;

/// Each end of an interval leaves out this share of the replicates.
const TAIL: f64 = 0.025;

/// Fewer replicates cannot place those ends, and more only cost time.
const REPLICATES: std::ops::RangeInclusive<usize> = 40..=100_000;

/// Eigenvalues past the rank are reported up to this many in all.
const LISTED: usize = 10;

/// The steps that take a fit to the optimum for a replicate.
const STEPS_IN_A_REPLICATE: usize = 3;

/// What a fit rests on, and so what can be resampled.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(bound = "")]
pub(crate) enum Source<T: Real> {
    /// A pipeline's queries. Only a fixed design's gradients are a random sample.
    Queries {
        paid: Samples<T>,
        has_random_gradients: bool,
    },
    /// A table of gradients, kept in the fit's derivatives.
    Gradients,
    /// A table of values on the inputs that carry weight, and its cross-validated residuals.
    Samples {
        table: Table,
        residuals: Array1<f64>,
        is_sparse: bool,
    },
}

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

/// What [`Fit::bootstrap`] found. `Display` gives a table.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Bootstrap {
    /// The leading eigenvalues of the mean of grad f grad f^T, in normalised coordinates.
    pub eigenvalues: Vec<Interval>,
    /// Entry j is the sine of the largest angle between the true span of the first j + 1 directions
    /// and the estimated one.
    pub distances: Vec<Interval>,
}

impl<T: Real> Fit<T> {
    /// Intervals for the eigenvalues and for the error of each leading span, from this many
    /// `replicates` (200 is usual) and with no queries.
    ///
    /// Tables and fixed designs have their rows resampled. Gradients that were chosen adaptively are
    /// not a random sample, so those of a profile at uniform points take their place, and the intervals
    /// are widened by the errors that the check measured. Without a profile, one is fitted to the
    /// check's points, and the estimates are then better than [`eigenvalues`](Self::eigenvalues).
    pub fn bootstrap(&self, replicates: usize) -> Result<Bootstrap> {
        let rule = format_args!(
            "it must be from {} to {}",
            REPLICATES.start(),
            REPLICATES.end()
        );
        require(
            REPLICATES.contains(&replicates),
            "the number of replicates",
            replicates,
            rule,
        )?;
        if self.rank() == 0 {
            return Ok(Bootstrap {
                eigenvalues: Vec::new(),
                distances: Vec::new(),
            });
        }
        let population = match &self.source {
            Source::Samples {
                table,
                residuals,
                is_sparse,
            } => return self.refit(table, residuals, *is_sparse, replicates),
            Source::Gradients => self.measured_population(0.0),
            Source::Queries {
                paid,
                has_random_gradients,
            } => self.population_of_run(paid, *has_random_gradients)?,
        };
        let resampler = Resampler::new(population.gradients.view())?;
        let count = resampler.slopes.len().min(LISTED.max(self.rank() + 1));
        let draws = self.draws(replicates, |rng| resampler.replicate(count, rng))?;
        let mut bootstrap = Bootstrap::new(&resampler.slopes, &draws, population.unseen);
        // The replicates scatter about the population's axes, which need not be the fit's directions.
        for (rank, distance) in (1..=self.rank()).zip(&mut bootstrap.distances) {
            let leading = s![..rank, ..];
            let offset = subspace_distance(
                resampler.axes.slice(leading),
                population.directions.slice(leading),
            )?;
            *distance = Interval {
                estimate: distance.estimate.hypot(offset).min(1.0),
                lower: distance.lower.max(offset - distance.upper),
                upper: (distance.upper + offset).min(1.0),
            };
        }
        Ok(bootstrap)
    }

    fn draws(
        &self,
        replicates: usize,
        draw: impl Fn(&mut Generator) -> Result<Replicate> + Sync,
    ) -> Result<Vec<Replicate>> {
        let seed = self.seed;
        (0..replicates)
            .into_par_iter()
            .map(|index| draw(&mut stream(seed, "bootstrap", index)))
            .collect()
    }

    /// A wild bootstrap: the fit is repeated with its held-out residuals given random signs.
    fn refit(
        &self,
        table: &Table,
        residuals: &Array1<f64>,
        is_sparse: bool,
        replicates: usize,
    ) -> Result<Bootstrap> {
        let Profile::Polynomial(polynomial) = self.model.profile() else {
            return Err(Error::invalid(
                "the model",
                "not that of the fit",
                "it must not be replaced",
            ));
        };
        let basis = self.subspace().basis().weights().mapv(T::f64);
        let original = fit_along(table, basis.clone(), polynomial.degree())?;
        let smooth = &table.values - original.residuals(table);
        let draws = self.draws(replicates, |rng| {
            let values = &smooth
                + residuals.mapv(|residual| if rng.random() { residual } else { -residual });
            let table = Table {
                values,
                ..table.clone()
            };
            let fitted = fit_along(&table, basis.clone(), polynomial.degree())?
                .stepped(&table, STEPS_IN_A_REPLICATE)?;
            let gradients = fitted
                .slopes(&table)
                .select(Axis(0), &draw_rows(table.len(), table.len(), rng));
            let Spectrum { slopes, axes } = Spectrum::new(gradients.view())?;
            let directions = linalg::product(axes.view(), fitted.directions());
            let sine = |rank| {
                subspace_distance(
                    directions.slice(s![..rank, ..]),
                    basis.slice(s![..rank, ..]),
                )
            };
            Ok(Replicate {
                slopes: slopes * table.scale,
                sines: (1..=self.rank()).map(sine).collect::<Result<_>>()?,
            })
        })?;
        let slopes = Spectrum::new(original.slopes(table).view())?.slopes * table.scale;
        // The inputs that were left out may hold all that is unexplained.
        let outside = if is_sparse { polynomial.error() } else { 0.0 };
        Ok(Bootstrap::new(
            &slopes,
            &draws,
            Unseen {
                outside,
                inside: 0.0,
            },
        ))
    }
}

impl Bootstrap {
    /// Percentile intervals, widened for what is `unseen` by the bounds of Weyl and Wedin.
    fn new(slopes: &Array1<f64>, draws: &[Replicate], unseen: Unseen) -> Self {
        let length = linalg::norm(slopes.view());
        let (outside, all) = (
            length * unseen.outside.sqrt(),
            length * (unseen.outside + unseen.inside).sqrt(),
        );
        let eigenvalue = |j: usize| {
            let Interval { lower, upper, .. } =
                Interval::of(draws.iter().map(|draw| draw.slopes[j]));
            let square = |slope: f64| slope.max(0.0).powi(2).min(f64::MAX);
            Interval {
                estimate: square(slopes[j]),
                lower: square(lower.min(slopes[j]) - all),
                upper: square(upper.max(slopes[j]) + all),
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
                upper: (sines.upper.max(sines.estimate) + bound).min(1.0),
                ..sines
            }
        };
        let count = draws[0].slopes.len();
        Self {
            eigenvalues: (0..count).map(eigenvalue).collect(),
            distances: (0..count).map(distance).collect(),
        }
    }
}

impl Interval {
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

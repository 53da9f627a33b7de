//! What each kind of fit resamples, to give intervals for its eigenvalues and its subspace.

use ndarray::{Array1, s};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::population::{Population, Unseen};
use super::{Bootstrap, Fit, Interval};
use crate::data::{Samples, subspace_distance};
use crate::error::{Result, require};
use crate::fitting::{Principal, Replicate};
use crate::random::{Generator, stream};
use crate::real::Real;

/// Fewer replicates cannot place those ends, and more only cost time.
const REPLICATES: std::ops::RangeInclusive<usize> = 40..=100_000;

/// Eigenvalues past the rank are reported up to this many in all.
const LISTED: usize = 10;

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
    /// A table of values.
    Samples(Box<Sampled>),
}

/// What a table of values leaves in doubt.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Sampled {
    pub population: Population,
    /// The variance of the slope along each input, as a share of the mean squared gradient.
    pub slope_variances: Array1<f64>,
    /// The runs that the table lacks, in words.
    pub missing: Option<String>,
}

impl<T: Real> Fit<T> {
    /// Intervals for the eigenvalues and for the error of each leading span, from this many
    /// `replicates` (200 is usual) and with no queries.
    ///
    /// Tables of gradients and fixed designs have their rows resampled. Otherwise the gradients of a
    /// profile take their place, and the intervals are widened by the errors that the check measured.
    /// Without a profile, one is fitted to the check's points, and the estimates are then better than
    /// [`eigenvalues`](Self::eigenvalues).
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
        match &self.source {
            Source::Samples(sampled) => self.resample_run(&sampled.population, replicates),
            Source::Gradients => {
                let principal = Principal::new(self.derivatives.values().t())?;
                self.resample(&principal, Unseen::default(), replicates)
            }
            Source::Queries {
                paid,
                has_random_gradients,
            } => self.resample_run(&self.population(paid, *has_random_gradients)?, replicates),
        }
    }

    fn resample(
        &self,
        principal: &Principal,
        unseen: Unseen,
        replicates: usize,
    ) -> Result<Bootstrap> {
        let count = principal.slopes.len().min(LISTED.max(self.rank() + 1));
        let draws = self.draws(replicates, |rng| principal.replicate(count, rng))?;
        Ok(Bootstrap::new(
            principal,
            &draws,
            unseen,
            principal.rows.nrows(),
        ))
    }

    fn resample_run(&self, population: &Population, replicates: usize) -> Result<Bootstrap> {
        let principal = Principal::new(population.gradients.view())?;
        let mut bootstrap = self.resample(&principal, population.unseen, replicates)?;
        let count = self.rank().min(principal.slopes.len());
        let axes = principal.axes(population.gradients.view(), count)?;
        // The replicates scatter about the population's axes, which need not be the fit's directions.
        for (rank, distance) in (1..=count).zip(&mut bootstrap.distances) {
            let leading = s![..rank, ..];
            let offset =
                subspace_distance(axes.slice(leading), population.directions.slice(leading))?;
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
}

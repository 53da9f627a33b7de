//! How well the weights of a learned direction are known.

use ndarray::{Array1, Array2};

use super::{Fit, Source};
use crate::check::Finding;
use crate::model::Profile;
use crate::real::Real;

/// Standard errors in half of a 95% interval.
const SIGMAS: f64 = 2.0;

const MARGIN_OF_ERROR: f64 = 4.0;

impl<T: Real> Fit<T> {
    /// The most that the model of `learn` is likely to miss, with any ripples that it smooths over.
    pub(super) fn missed_slopes(&self) -> Option<f64> {
        let ripples = self.findings.iter().map(|finding| match finding {
            Finding::Ripples(steepness) => *steepness,
            _ => 0.0,
        });
        // The upper end comes from tests of earlier models, which an exact ridge leaves far behind.
        let missed = self
            .check
            .interval?
            .1
            .min(MARGIN_OF_ERROR * self.check.model_error?);
        Some(missed + ripples.sum::<f64>())
    }

    /// Half the width of a 95% interval about each entry of [`directions`](Self::directions). Only a
    /// [`GaussianProcess`](crate::model::GaussianProcess) has them, and only if its error was measured.
    ///
    /// An entry's error has two parts: the posterior variance of that input's slope, and the share of
    /// the variance that the model misses, spread over the inputs as their activity is. Both count for
    /// more as a direction's eigenvalue nears another.
    pub fn weight_margins(&self) -> Option<Array2<f64>> {
        let Profile::Process(process) = self.model.profile() else {
            return None;
        };
        let missed = self.missed_slopes()?;
        let (domain, values, stored) = (self.model.domain(), self.eigenvalues(), &process.stored);
        let activity = self.model.activity();
        let mut variances: Array1<f64> = match &self.source {
            Source::Samples(sampled) => {
                &sampled.slope_variances * activity.sum()
                    + activity * sampled.population.unseen.outside
            }
            _ => activity * missed,
        };
        if stored.frame.span.is_none() {
            for (&coordinate, variance) in stored.frame.inputs.iter().zip(&stored.linear_variances)
            {
                variances[domain.input_of(coordinate)] += variance * stored.link.scale.powi(2);
            }
        }
        let slope = |place: usize| values.get(place).map_or(0.0, |value| value.sqrt());
        let gap = |place: usize| {
            let above = place
                .checked_sub(1)
                .map_or(f64::INFINITY, |above| slope(above) - slope(place));
            above.min(slope(place) - slope(place + 1))
        };
        // A weight lies between -1 and 1 in any case.
        let margin = |(direction, input): (usize, usize)| match variances[input] {
            0.0 => 0.0,
            variance => (SIGMAS * variance.sqrt() / gap(direction)).min(2.0),
        };
        Some(Array2::from_shape_fn(
            (self.rank(), domain.inputs()),
            margin,
        ))
    }
}

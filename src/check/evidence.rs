//! The statistics that the checks of directions and of predictions share.

use ndarray::Array1;

use crate::context::Context;
use crate::data::Subspace;
use crate::domain::Domain;
use crate::function::Evaluator;
use crate::random::Generator;
use crate::real::Real;
use crate::statistics::{median, standard_deviation};

/// Errors are often heavy-tailed, so the worst one seen counts this many extra times.
const WEIGHT_OF_WORST: f64 = 4.0;

/// The share of the tolerance that a passing bound may reach; the rest allows for sampling error.
const SHARE_OF_TOLERANCE: f64 = 0.75;

/// Points on a plateau pass any subspace, so this many must be off it.
const POINTS_OFF_PLATEAU: usize = 8;

/// The attempts allowed for each point wanted, when runs fail or land on a plateau.
const ATTEMPTS_PER_POINT: usize = 8;

/// Values this many standard deviations of noise apart are different.
const VARIATION_SIGMAS: f64 = 5.0;

/// The radius of check points along the subspace of a ball; the rest is room to move across it.
const RADIUS_ALONG_SUBSPACE: f64 = 0.9;

/// Errors seen at fresh points.
#[derive(Clone, Debug, Default)]
pub(crate) struct Evidence {
    /// f at each point.
    pub values: Vec<f64>,
    /// Each error, in units of f: their mean square is to be compared with its variance.
    pub errors: Vec<f64>,
    /// The points drawn, with those that gave no value.
    pub attempts: usize,
    /// The standard deviation of f, if more than these values tell it.
    pub spread: Option<f64>,
    /// The points that it needs beyond the usual number.
    pub extra: usize,
}

/// What evidence amounts to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Score {
    pub points: usize,
    /// The unexplained share of the variation.
    pub share: f64,
    /// The share that the noise of f alone would give.
    pub noise_share: f64,
    pub passes: bool,
    pub varies: bool,
    /// Whether there are enough points for `passes` to be believed.
    pub complete: bool,
}

impl Evidence {
    /// Whether errors are surely within `tolerance`, if f has the standard deviation `spread`.
    pub fn is_within(&self, tolerance: f64, spread: f64) -> bool {
        self.bound(spread) <= SHARE_OF_TOLERANCE * tolerance * self.errors.len() as f64
    }

    /// Whether the errors so far leave room for a whole check to pass.
    pub fn may_pass(&self, cx: &Context) -> bool {
        let count = self.errors.len().max(cx.check_points);
        self.bound(self.spread()) <= SHARE_OF_TOLERANCE * cx.tolerance * count as f64
    }

    /// An error that is above the tolerance by itself hints at larger ones that are rarer. The check
    /// then grows in proportion, up to a limit.
    pub fn allow_for_tails(&mut self, cx: &Context) {
        const MOST_LENGTHS: f64 = 4.0;
        let worst = self.shares(self.spread()).fold(0.0, f64::max) / cx.tolerance;
        self.extra = (cx.check_points as f64 * (worst.clamp(1.0, MOST_LENGTHS) - 1.0)) as usize;
    }

    fn spread(&self) -> f64 {
        (self.spread).unwrap_or_else(|| standard_deviation(&self.values))
    }

    fn bound(&self, spread: f64) -> f64 {
        self.shares(spread).sum::<f64>() + WEIGHT_OF_WORST * self.shares(spread).fold(0.0, f64::max)
    }

    /// Whether it has all the points that it needs, or has had all the attempts that it may.
    pub fn is_over<T: Real>(&self, f: &Evaluator<T>) -> bool {
        self.missing(f) == 0 || self.attempts_left(f) == 0
    }

    pub fn shares(&self, spread: f64) -> impl Iterator<Item = f64> + '_ {
        self.errors.iter().map(move |&error| {
            if error == 0.0 {
                0.0
            } else if spread.is_finite() {
                (error / spread).powi(2)
            } else {
                // Values near the largest number overflow the spread, which must not excuse every error.
                f64::INFINITY
            }
        })
    }

    pub fn score<T: Real>(&self, f: &Evaluator<T>) -> Score {
        let (spread, points) = (self.spread(), self.values.len());
        let noise = f.noise_at(median(&self.values));
        let stands_out = |error: &f64| error.abs() > VARIATION_SIGMAS * noise;
        let varies =
            self.off_plateau(f) > 0 || (spread == 0.0 && self.errors.iter().any(stands_out));
        Score {
            points,
            share: (self.shares(spread).sum::<f64>() / points.max(1) as f64).min(1.0),
            noise_share: if spread > 0.0 {
                (noise / spread).powi(2)
            } else {
                0.0
            },
            passes: self.is_within(f.context().tolerance, spread),
            varies,
            complete: self.missing(f) == 0,
        }
    }

    fn attempts_left<T: Real>(&self, f: &Evaluator<T>) -> usize {
        (ATTEMPTS_PER_POINT * (f.context().check_points + self.extra)).saturating_sub(self.attempts)
    }

    fn off_plateau<T: Real>(&self, f: &Evaluator<T>) -> usize {
        let centre = median(&self.values);
        let threshold = VARIATION_SIGMAS * f.noise_at(centre);
        self.values
            .iter()
            .filter(|&&value| (value - centre).abs() > threshold)
            .count()
    }

    fn missing<T: Real>(&self, f: &Evaluator<T>) -> usize {
        let wanted = f.context().check_points;
        let varied = POINTS_OFF_PLATEAU
            .min(wanted / 3)
            .saturating_sub(self.off_plateau(f));
        (wanted + self.extra)
            .saturating_sub(self.values.len())
            .max(2 * varied)
    }

    /// How many points to draw next, at `cost` queries each. It is 0 when the check is over.
    pub fn next_batch<T: Real>(&self, f: &Evaluator<T>, cost: usize) -> usize {
        match self.missing(f) {
            0 => 0,
            missing => missing
                .max(f.min_batch().div_ceil(cost))
                .min(self.attempts_left(f))
                .min(f.remaining() / cost),
        }
    }
}

/// A point at which to test `subspace`: uniform in a box.
///
/// Uniform points of a ball in high dimension have A x near 0, where any smooth f looks linear and
/// one direction seems to be enough. So on a ball, A x is made uniform instead.
pub(crate) fn test_point<T: Real>(
    cx: &Context,
    subspace: &Subspace<T>,
    rng: &mut Generator,
) -> Array1<T> {
    let point = cx.domain.draw(rng);
    if !cx.domain.is_ball() || subspace.rank() == 0 || subspace.rank() == cx.dim() {
        return point;
    }
    let coordinates =
        Domain::draw_in_ball::<T>(subspace.rank(), rng) * T::of(RADIUS_ALONG_SUBSPACE);
    let mut along = Array1::zeros(cx.dim());
    subspace.basis().add_to(&mut along, coordinates.view());
    subspace.slide(&cx.domain, along.view(), point)
}

/// The standard deviation of test points along a unit direction of `subspace`.
pub(crate) fn test_spread<T: Real>(cx: &Context, subspace: &Subspace<T>) -> f64 {
    match subspace.rank() {
        rank if cx.domain.is_ball() && (1..cx.dim()).contains(&rank) => {
            RADIUS_ALONG_SUBSPACE / (rank as f64 + 2.0).sqrt()
        }
        _ => cx.domain.variance().sqrt(),
    }
}

//! Checking a span in stages, and choosing where to take the next gradient.

use ndarray::Array1;

use crate::check::{DirectionCheck, Pair, test_spread};
use crate::data::Subspace;
use crate::error::Result;
use crate::function::{Evaluator, Phase};
use crate::real::Real;
use crate::statistics::{median, position_of_largest, standard_deviation};

/// A check is looked at after this many pairs, and dropped if their leaks add up to more than this
/// many tolerances. A missing direction usually shows at the first look.
const EARLY_LOOKS: [(usize, f64); 3] = [(2, 4.0), (8, 4.0), (24, 12.0)];

/// A pair whose leak is this many times the median, and this share of the tolerance, has grazed a
/// direction that matters on a small part of the domain. One more gradient settles how much.
const OUTLIER_OVER_MEDIAN: f64 = 1e4;
const OUTLIER_SHARE_OF_TOLERANCE: f64 = 0.02;

/// From this many values on, their spread is a better scale than a few gradients.
const VALUES_FOR_A_SPREAD: usize = 20;

/// No check can pass below the leak that noise alone gives; the sampler aims this far above it.
const TOLERANCE_OVER_NOISE: f64 = 6.0;

/// What is reason enough for another gradient.
#[derive(Clone, Copy)]
pub(super) enum Suspicion {
    /// A leak that shows at the first look.
    Glaring,
    /// A leak above the tolerance.
    Leaks,
    /// That, or one pair far above the rest.
    Outliers,
    /// The worst of a few pairs, however slight.
    Always,
}

/// Runs `check` until it passes or plainly fails, and then returns its worst pair.
pub(super) fn find_leak<T: Real>(
    check: &mut DirectionCheck<T>,
    gradient_length: f64,
    suspicion: Suspicion,
    f: &mut Evaluator<T>,
) -> Result<Option<usize>> {
    for (pairs, limit) in EARLY_LOOKS {
        // The driver's check may be off, but without one this sampler cannot know when to stop.
        let wanted = pairs.saturating_sub(check.evidence.values.len());
        if wanted > 0 && check.subspace.rank() < f.context().dim() {
            check.extend(
                f,
                wanted.max(f.min_batch().div_ceil(2)).min(f.remaining() / 2),
            )?;
        }
        let look = Look::new(check, gradient_length, f);
        let limit = limit * (look.shares.len() as f64 / pairs as f64).max(1.0);
        if look.shares.iter().sum::<f64>() > limit * look.tolerance || look.arouses(suspicion) {
            return Ok(look.worst(check));
        } else if matches!(suspicion, Suspicion::Glaring) && !look.shares.is_empty() {
            return Ok(None);
        }
    }
    check.complete(f)?;
    let look = Look::new(check, gradient_length, f);
    let fails = !check.evidence.is_within(look.tolerance, look.spread) || look.arouses(suspicion);
    Ok(look.worst(check).filter(|_| fails))
}

/// A pair from `point`, where f has this value, if it leaks. f has the standard deviation `spread`.
pub(super) fn leak_at<T: Real>(
    (point, value): (Array1<T>, f64),
    spread: f64,
    span: &Subspace<T>,
    f: &mut Evaluator<T>,
) -> Result<Option<Pair<T>>> {
    let cx = f.context().clone();
    if span.rank() == cx.dim() {
        return Ok(None);
    }
    let target = cx.domain.draw(&mut cx.rng("partner", f.runs().len()));
    let partner = span.slide(&cx.domain, point.view(), target);
    let Some(other) = f.during(Phase::Check, |f| f.values(1, |_| partner.clone()))?[0] else {
        return Ok(None);
    };
    // The difference of two values has twice the variance of one.
    let least =
        ((2.0 * cx.tolerance).sqrt() * spread).max(TOLERANCE_OVER_NOISE * f.noise_at(value));
    Ok(((other.f64() - value).abs() > least).then(|| Pair {
        points: [point, partner],
        values: [value, other.f64()],
        is_long: true,
    }))
}

/// The leak of each pair so far, and what it is measured against.
struct Look {
    shares: Vec<f64>,
    spread: f64,
    tolerance: f64,
}

impl Look {
    fn new<T: Real>(check: &DirectionCheck<T>, gradient_length: f64, f: &Evaluator<T>) -> Self {
        let values = &check.evidence.values;
        let spread = match values.len() < VALUES_FOR_A_SPREAD {
            true => gradient_length * test_spread(f.context(), &check.subspace),
            false => standard_deviation(values),
        };
        let noise = values
            .iter()
            .map(|&value| f.noise_at(value))
            .fold(0.0, f64::max);
        let noise_share = if spread > 0.0 {
            (noise / spread).powi(2)
        } else {
            0.0
        };
        Self {
            shares: check.evidence.shares(spread).collect(),
            spread,
            tolerance: f
                .context()
                .tolerance
                .max(TOLERANCE_OVER_NOISE * noise_share),
        }
    }

    fn arouses(&self, suspicion: Suspicion) -> bool {
        let least = (OUTLIER_OVER_MEDIAN * median(&self.shares))
            .max(OUTLIER_SHARE_OF_TOLERANCE * self.tolerance);
        match suspicion {
            Suspicion::Glaring | Suspicion::Leaks => false,
            Suspicion::Outliers => self.shares.iter().any(|&share| share > least),
            Suspicion::Always => self.shares.len() >= EARLY_LOOKS[1].0,
        }
    }

    /// The pair at the point that the sampler chose, if it leaks at all, and otherwise the worst.
    fn worst<T: Real>(&self, check: &DirectionCheck<T>) -> Option<usize> {
        match check.has_chosen_start() && self.shares[0] > self.tolerance {
            true => Some(0),
            false => position_of_largest(check.evidence.errors.iter().map(|error| error.abs())),
        }
    }
}

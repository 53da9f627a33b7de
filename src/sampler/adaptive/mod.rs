//! The sampler of [`Pipeline::learn`](crate::Pipeline::learn).

mod bisection;
mod fullness;
mod group;
mod hunt;
mod survey;

use bisection::{Change, locate_change};
use fullness::fills_most_of_the_space;
use survey::Survey;

use super::{Lab, Sampler};
use crate::check::{DirectionCheck, Verdict, test_spread};
use crate::context::Context;
use crate::data::Derivatives;
use crate::error::{Result, require};
use crate::function::Evaluator;
use crate::real::Real;
use crate::stage::{Order, Plan, Stage};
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

/// The gradients in a row that may add no direction before the sampler gives up.
const MOST_STALLS: i32 = 4;

/// Each such gradient lowers by this factor the share that the next may leave unfound.
const DILIGENCE_AFTER_A_STALL: f64 = 0.25;

/// No check can pass below the leak that noise alone gives; the sampler aims this far above it.
const TOLERANCE_OVER_NOISE: f64 = 6.0;

/// The share of a budget that no new gradient may take from the check and the profile.
const RESERVED_SHARE: f64 = 0.04;

/// Just as many gradients as ridges are often nearly dependent, which magnifies their errors.
const RIDGES_PER_SPARE: usize = 8;

/// A rank above this share of the dimension is no reduction.
const USELESS_RANK: f64 = 0.75;

/// Takes one gradient, checks the span at fresh points, takes the next gradient where the check is
/// worst, and stops when the check passes. It needs no rank, sparsity or number of points.
///
/// The first gradient costs about 2.5 queries for each input that matters, and at most d. Later
/// ones cost one for each. Gradients reach the decoder as slopes along orthonormal rows.
#[derive(Clone, Copy, Debug, Default)]
pub struct Adaptive {
    most_rank: Option<usize>,
}

impl Adaptive {
    /// For the span of a sum of up to `ridges` ridges. Any such rank is accepted, even the full
    /// dimension, and a higher one gives [`Verdict::NoRidge`]. It takes a few spare gradients, since
    /// a weak ridge must be as accurate as a strong one.
    pub fn for_sums(ridges: usize) -> Self {
        Self {
            most_rank: Some(ridges),
        }
    }

    fn wants_a_spare<T: Real>(&self, gradients: &Derivatives<T>, rank: usize) -> bool {
        let is_short = gradients.count() < rank + rank.div_ceil(RIDGES_PER_SPARE);
        self.most_rank.is_some() && is_short && rank < gradients.rows().len()
    }
}

impl Stage for Adaptive {
    fn check(&self, plan: &Plan) -> Result<()> {
        let rule = "the adaptive sampler needs gradients";
        require(
            plan.order == Order::Gradient,
            "the order of the oracle",
            "Hessian",
            rule,
        )
    }
}

impl<T: Real> Sampler<T> for Adaptive {
    fn sample(&self, lab: &mut Lab<T>, cx: &Context) -> Result<()> {
        let step = lab.reach()?;
        let f = lab.evaluator();
        let mut next = f.calibration().and_then(|known| known.point.clone());
        if let (Some(known), None) = (f.calibration(), &next) {
            lab.sampled.verdict = Some(match known.searched {
                _ if f.remaining() == 0 => Verdict::Unconfirmed,
                searched if searched < f.failures().len() / 4 + 2 => Verdict::Failed,
                _ => Verdict::NoVariation,
            });
            return Ok(());
        }

        let reserve = (RESERVED_SHARE * f.budget().unwrap_or(0) as f64) as usize;
        let (mut survey, mut rank, mut stalls) = (Survey::new(), 0, 0);
        for round in 0.. {
            if let Some(point) = next.take() {
                survey.add(point, DILIGENCE_AFTER_A_STALL.powi(stalls), lab, cx)?;
            }
            let gradients = lab.decode()?;
            let subspace = lab.estimate(&gradients)?;
            stalls = if subspace.rank() > rank {
                0
            } else {
                stalls + 1
            };
            rank = rank.max(subspace.rank());
            let half_is_too_many = self.most_rank.is_none_or(|most| 2 * most <= cx.dim());
            if self.most_rank.is_some_and(|most| rank > most)
                || (half_is_too_many
                    && stalls == 0
                    && fills_most_of_the_space(gradients.values(), cx.dim())?)
            {
                lab.sampled.verdict = Some(Verdict::NoRidge);
                break;
            }

            let f = lab.evaluator();
            // After a gradient that added nothing, as the mirror image does for an even f, no more are tried.
            let mirror = survey.mirror_point().filter(|_| rank == gradients.count());
            let mut check = DirectionCheck::new(subspace, round, f).starting_at(mirror);
            let suspicion = match stalls {
                _ if self.wants_a_spare(&gradients, rank) => Suspicion::Always,
                0 => Suspicion::Outliers,
                _ => Suspicion::Leaks,
            };
            let worst = find_leak(&mut check, survey.typical_length(), suspicion, f)?;
            let can_go_on = stalls <= MOST_STALLS && f.remaining() > survey.cost() + reserve;
            if let Some(pair) = worst.filter(|_| can_go_on).map(|worst| check.pair(worst)) {
                match pair.is_long || stalls > 0 {
                    false => next = pair.points.into_iter().next(),
                    true => match locate_change(pair, step, f)? {
                        Change::Slope(point) => next = Some(point),
                        Change::Jump => lab.sampled.verdict = Some(Verdict::Rough),
                    },
                }
            }
            lab.sampled.check = Some(check);
            if next.is_none() {
                break;
            }
        }
        if self.most_rank.is_none() && rank > 1 && rank as f64 > USELESS_RANK * cx.dim() as f64 {
            lab.sampled.verdict = Some(Verdict::NoRidge);
        }
        Ok(())
    }
}

/// What is reason enough for another gradient.
#[derive(Clone, Copy)]
enum Suspicion {
    /// A leak above the tolerance.
    Leaks,
    /// That, or one pair far above the rest.
    Outliers,
    /// The worst of a few pairs, however slight.
    Always,
}

/// Runs `check` until it passes or plainly fails, and then returns its worst pair.
fn find_leak<T: Real>(
    check: &mut DirectionCheck<T>,
    gradient_length: f64,
    suspicion: Suspicion,
    f: &mut Evaluator<T>,
) -> Result<Option<usize>> {
    let expected_spread = gradient_length * test_spread(f.context(), &check.subspace);
    let scales = |check: &DirectionCheck<T>, f: &Evaluator<T>| {
        let values = &check.evidence.values;
        let spread = if values.len() < VALUES_FOR_A_SPREAD {
            expected_spread
        } else {
            standard_deviation(values)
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
        (
            spread,
            f.context()
                .tolerance
                .max(TOLERANCE_OVER_NOISE * noise_share),
        )
    };
    let worst = |check: &DirectionCheck<T>, spread: f64, tolerance: f64| {
        let mirror_leaks = check
            .evidence
            .shares(spread)
            .next()
            .is_some_and(|share| share > tolerance);
        match check.has_chosen_start() && mirror_leaks {
            true => Some(0),
            false => position_of_largest(check.evidence.errors.iter().map(|error| error.abs())),
        }
    };
    let is_suspect = |check: &DirectionCheck<T>, spread: f64, tolerance: f64| {
        let shares: Vec<f64> = check.evidence.shares(spread).collect();
        let least =
            (OUTLIER_OVER_MEDIAN * median(&shares)).max(OUTLIER_SHARE_OF_TOLERANCE * tolerance);
        match suspicion {
            Suspicion::Leaks => false,
            Suspicion::Outliers => shares.iter().any(|&share| share > least),
            Suspicion::Always => shares.len() >= EARLY_LOOKS[1].0,
        }
    };

    for (pairs, limit) in EARLY_LOOKS {
        // The driver's check may be off, but without one this sampler cannot know when to stop.
        let wanted = pairs.saturating_sub(check.evidence.values.len());
        if wanted > 0 && check.subspace.rank() < f.context().dim() {
            check.extend(
                f,
                wanted.max(f.min_batch().div_ceil(2)).min(f.remaining() / 2),
            )?;
        }
        let (spread, tolerance) = scales(check, f);
        let limit = limit * (check.evidence.values.len() as f64 / pairs as f64).max(1.0);
        if check.evidence.shares(spread).sum::<f64>() > limit * tolerance
            || is_suspect(check, spread, tolerance)
        {
            return Ok(worst(check, spread, tolerance));
        }
    }
    check.complete(f)?;
    let (spread, tolerance) = scales(check, f);
    Ok(worst(check, spread, tolerance).filter(|_| {
        !check.evidence.is_within(tolerance, spread) || is_suspect(check, spread, tolerance)
    }))
}

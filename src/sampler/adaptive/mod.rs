//! The sampler of [`Pipeline::learn`](crate::Pipeline::learn).

mod bisection;
mod fullness;
mod group;
mod hunt;
mod leak;
mod survey;

use bisection::{Change, locate_change};
use fullness::{fills_most_of_the_space, has_a_faint_tail, is_diffuse_beyond, leading_directions};
use leak::{Suspicion, find_leak};
use survey::Survey;

use super::{Lab, Sampler};
use crate::check::{DirectionCheck, Verdict};
use crate::context::Context;
use crate::data::{Derivatives, Subspace};
use crate::error::{Result, require};
use crate::real::Real;
use crate::stage::{Order, Plan, Stage};

/// The gradients in a row that may add no direction before the sampler gives up.
const MOST_STALLS: i32 = 4;

/// Each such gradient lowers by this factor the share that the next may leave unfound.
const DILIGENCE_AFTER_A_STALL: f64 = 0.25;

/// The share of a budget that no new gradient may take from the check and the profile.
const RESERVED_SHARE: f64 = 0.04;

/// Just as many gradients as ridges are often nearly dependent, which magnifies their errors.
const RIDGES_PER_SPARE: usize = 8;

/// A rank above this share of the dimension is no reduction.
const USELESS_RANK: f64 = 0.75;

/// A profile in this many coordinates is worth having even if they are all the inputs.
pub(crate) const MOST_CHEAP_RANK: usize = 4;

const DIFFUSE: &str = "What these directions leave is spread over many others.";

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
    /// a weak ridge must be as accurate as a strong one. It stops early in a tail of many directions
    /// that are together far below the tolerance.
    pub fn for_sums(ridges: usize) -> Self {
        Self {
            most_rank: Some(ridges),
        }
    }

    /// Whether more gradients would only add more directions. If so, the lab holds the conclusion.
    fn is_futile<T: Real>(
        &self,
        gradients: &Derivatives<T>,
        subspace: &Subspace<T>,
        has_grown: bool,
        lab: &mut Lab<T>,
        cx: &Context,
    ) -> Result<bool> {
        let half_is_too_many = self.most_rank.is_none_or(|most| most <= cx.dim() / 2);
        let is_full = self.most_rank.is_some_and(|most| subspace.rank() > most)
            || (half_is_too_many
                && has_grown
                && fills_most_of_the_space(gradients.values(), cx.dim())?);
        if self.most_rank.is_some() {
            lab.sampled.verdict = is_full.then_some(Verdict::NoRidge).or(lab.sampled.verdict);
            return Ok(is_full || has_a_faint_tail(subspace, cx.final_tolerance));
        }
        if is_full {
            conclude_at_full_rank(subspace, lab)?;
            return Ok(true);
        }
        // A budget says how far the user wants a remainder followed.
        if lab.evaluator().budget().is_none()
            && let Some(leading) = leading_directions(subspace)?
            && is_diffuse_beyond(&leading, gradients)?
        {
            let remark = format!("{DIFFUSE} Set a budget to follow it.");
            lab.sampled.subspace = Some(leading.with_remark(remark));
            return Ok(true);
        }
        Ok(false)
    }

    fn wants_a_spare<T: Real>(&self, gradients: &Derivatives<T>, rank: usize) -> bool {
        let is_short = gradients.count() < rank + rank.div_ceil(RIDGES_PER_SPARE);
        self.most_rank.is_some() && is_short && rank < gradients.rows().len()
    }
}

/// f varies along most directions, but a few of them may still carry nearly all of it.
fn conclude_at_full_rank<T: Real>(subspace: &Subspace<T>, lab: &mut Lab<T>) -> Result<()> {
    match leading_directions(subspace)? {
        Some(leading) if subspace.rank() > MOST_CHEAP_RANK => {
            lab.sampled.subspace = Some(leading.with_remark(DIFFUSE))
        }
        _ => lab.sampled.verdict = Some(Verdict::NoRidge),
    }
    Ok(())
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
            if self.is_futile(&gradients, &subspace, stalls == 0, lab, cx)? {
                return Ok(());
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
            let is_last = next.is_none();
            let is_useless = rank > 1 && rank as f64 > USELESS_RANK * cx.dim() as f64;
            if is_last && self.most_rank.is_none() && is_useless {
                conclude_at_full_rank(&check.subspace, lab)?;
            }
            lab.sampled.check = Some(check);
            if is_last {
                break;
            }
        }
        Ok(())
    }
}

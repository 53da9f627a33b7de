//! Gradients, each where the span of those before leaks most, for as long as they pay.

use ndarray::Array1;

use super::bisection::{Change, locate_change};
use super::fullness::{fills_most_of_the_space, has_a_faint_tail};
use super::leak::{Suspicion, find_leak};
use super::sketch::missing_rank;
use super::survey::Survey;
use crate::check::{DirectionCheck, Finding, Pair};
use crate::context::Context;
use crate::data::{Derivatives, Subspace};
use crate::error::Result;
use crate::real::Real;
use crate::sampler::Lab;
use crate::synthesizer::{Goal, Surrogate, default_budget};

/// The gradients in a row that may add no direction before the search gives up.
const MOST_STALLS: i32 = 4;

/// Each such gradient lowers by this factor the share that the next may leave unfound.
const DILIGENCE_AFTER_A_STALL: f64 = 0.25;

/// The share of a budget that no new gradient may take from the check and the profile.
const RESERVED_SHARE: f64 = 0.04;

/// Just as many gradients as ridges are often nearly dependent, which magnifies their errors.
const RIDGES_PER_SPARE: usize = 8;

/// Up to this many gradients are taken on trust, if they are cheap. It keeps the cost linear in d.
const MOST_ON_TRUST: usize = 32;

/// Such gradients leave a model this many of the calls that a run allows itself.
const VALUES_AFTER_TRUST: usize = 300;

/// Under a budget, a sketch may cost this share of the calls left (the larger for a sparse gradient), and
/// that many more.
const SKETCH_SHARE: [f64; 2] = [0.04, 0.15];
const SKETCH_CALLS: usize = 20;

/// With none, it may cost a third of a gradient instead of that share, up to this.
const MOST_SKETCH_CALLS: usize = 200;

/// How a search ended.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Closure {
    /// No fresh point shows f to vary across the span.
    Closed,
    /// It does, and more gradients do not help: f jumps, or noise hides its slopes.
    Stuck,
    /// It does, along more directions than gradients could pay for.
    Open,
}

pub(super) struct SpanSearch<T: Real> {
    pub survey: Survey<T>,
    /// The estimate so far.
    pub span: Subspace<T>,
    /// For a sum, the rank beyond which there is no answer.
    most_rank: Option<usize>,
    /// The number of gradients that a sketch has vouched for.
    vouched: Option<usize>,
    rank: usize,
    stalls: i32,
    round: usize,
}

impl<T: Real> SpanSearch<T> {
    pub fn new(survey: Survey<T>, most_rank: Option<usize>, cx: &Context) -> Self {
        let span = Subspace::empty(cx.dim());
        Self {
            survey,
            span,
            most_rank,
            vouched: None,
            rank: 0,
            stalls: 0,
            round: 0,
        }
    }

    /// Takes a gradient at `next`, and then more until the span is closed or will not be.
    pub fn run(
        &mut self,
        mut next: Option<Array1<T>>,
        lab: &mut Lab<T>,
        cx: &Context,
    ) -> Result<Closure> {
        loop {
            if let Some(point) = next.take() {
                self.survey
                    .add(point, DILIGENCE_AFTER_A_STALL.powi(self.stalls), lab, cx)?;
            }
            let gradients = lab.decode()?;
            self.span = lab.estimate(&gradients)?;
            self.stalls = if self.span.rank() > self.rank {
                0
            } else {
                self.stalls + 1
            };
            self.rank = self.rank.max(self.span.rank());
            if self.survey.is_rough() || self.is_futile_for_a_sum(&gradients, lab, cx)? {
                return Ok(Closure::Open);
            }

            // After a gradient that added nothing, as the mirror image does for an even f, no more are tried.
            let mirror = self
                .survey
                .mirror_point()
                .filter(|_| self.rank == gradients.count());
            let goal = lab.goal();
            let f = lab.evaluator();
            let mut check =
                DirectionCheck::new(self.span.clone(), self.round, f).starting_at(mirror);
            self.round += 1;
            let suspicion = match self.stalls {
                _ if self.wants_a_spare(&gradients) => Suspicion::Always,
                // The model's own tests go on from the first look.
                _ if goal == Goal::Process && !Surrogate::is_too_fine(cx) => Suspicion::Glaring,
                0 => Suspicion::Outliers,
                _ => Suspicion::Leaks,
            };
            let worst = find_leak(&mut check, self.survey.typical_length(), suspicion, f)?;
            let pair = worst.map(|worst| check.pair(worst));
            lab.sampled.check = Some(check);
            match pair.map(|pair| self.follow(pair, lab, cx)).transpose()? {
                None => return Ok(Closure::Closed),
                Some(Ok(point)) => next = Some(point),
                Some(Err(closure)) => return Ok(closure),
            }
        }
    }

    /// Where to take the next gradient, given a `pair` that leaks, or why there is to be none.
    pub fn follow(
        &mut self,
        pair: Pair<T>,
        lab: &mut Lab<T>,
        cx: &Context,
    ) -> Result<Result<Array1<T>, Closure>> {
        if self.stalls > MOST_STALLS {
            return Ok(Err(Closure::Stuck));
        }
        if !self.would_pay(lab, cx)? {
            return Ok(Err(Closure::Open));
        }
        if !pair.is_long && self.stalls == 0 {
            let [point, _] = pair.points;
            return Ok(Ok(point));
        }
        Ok(match locate_change(pair, lab.reach()?, lab.evaluator())? {
            Change::Slope(point) => Ok(point),
            Change::Jump => {
                lab.sampled.findings.push(Finding::Jump);
                Err(Closure::Stuck)
            }
        })
    }

    /// Whether another gradient is a better buy than as many values. It is if the span can be closed.
    fn would_pay(&mut self, lab: &mut Lab<T>, cx: &Context) -> Result<bool> {
        let (cost, count, support) = (
            self.survey.cost(),
            self.survey.count(),
            self.survey.support(),
        );
        let (reserve, goal, f) = (lab.reserve_for_values(), lab.goal(), lab.evaluator());
        let reserve = reserve.max((RESERVED_SHARE * f.budget().unwrap_or(0) as f64) as usize);
        let left = f.remaining().saturating_sub(reserve);
        if left <= cost || self.most_rank.is_some() {
            return Ok(left > cost);
        }
        let planned = f.budget().map_or(
            default_budget(cx).saturating_sub(f.queries().total()),
            |_| left,
        );
        // An exactly sparse gradient is the mark of an exact ridge, unless a model has better uses for the calls.
        let is_sparse = self.survey.is_sparse() && 4 * support <= cx.dim();
        let is_spare =
            goal != Goal::Process || f.budget().is_none() && planned > cost + VALUES_AFTER_TRUST;
        let is_cheap = support.min(MOST_ON_TRUST).saturating_sub(count).max(1) * cost
            <= planned / 2
            || is_sparse && is_spare;
        if is_cheap && count < MOST_ON_TRUST || cost == 0 && count < support {
            return Ok(true);
        }
        if self.vouched.is_none() {
            let calls = match f.budget() {
                Some(_) => {
                    SKETCH_CALLS + (SKETCH_SHARE[usize::from(is_sparse)] * left as f64) as usize
                }
                None => SKETCH_CALLS + (cost / 3).min(MOST_SKETCH_CALLS),
            };
            let fits = |&rank: &usize| {
                rank * (cost + rank + 1) < left
                    && (rank + 1) * (rank + 2) <= calls
                    && rank < MOST_ON_TRUST
            };
            let missing = missing_rank(&self.span, (1..).take_while(fits).count(), lab, cx)?;
            self.vouched =
                Some(missing.map_or(0, |missing| count + missing + MOST_STALLS as usize));
        }
        Ok(self.vouched > Some(count) && lab.remaining() > cost + reserve)
    }

    /// Whether more gradients would only add more directions, or ones too faint to matter.
    fn is_futile_for_a_sum(
        &self,
        gradients: &Derivatives<T>,
        lab: &mut Lab<T>,
        cx: &Context,
    ) -> Result<bool> {
        let Some(most) = self.most_rank else {
            return Ok(false);
        };
        let is_full = self.span.rank() > most
            || most <= cx.dim() / 2
                && self.stalls == 0
                && fills_most_of_the_space(gradients.values(), cx.dim())?;
        lab.sampled
            .findings
            .extend(is_full.then_some(Finding::NoReduction));
        Ok(is_full || has_a_faint_tail(&self.span, cx.final_tolerance))
    }

    fn wants_a_spare(&self, gradients: &Derivatives<T>) -> bool {
        let is_short = gradients.count() < self.rank + self.rank.div_ceil(RIDGES_PER_SPARE);
        self.most_rank.is_some() && is_short && self.rank < gradients.rows().len()
    }
}

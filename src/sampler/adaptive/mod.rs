//! The sampler of [`Pipeline::learn`](crate::Pipeline::learn).

mod bisection;
mod compressive;
mod fullness;
mod group;
mod hunt;
mod leak;
mod probe;
mod probed;
mod rounds;
mod sketch;
mod span;
mod survey;

use leak::leak_at;
use ndarray::Array1;
use rand::RngExt;
use span::{Closure, SpanSearch};
use survey::Survey;

use super::{Lab, Sampler};
use crate::check::Finding;
use crate::context::Context;
use crate::error::{Error, Result, require};
use crate::function::Evaluator;
use crate::real::Real;
use crate::stage::{Order, Plan, Stage};
use crate::synthesizer::{Goal, Learner, MOST_INPUTS, Start, Surrogate};

/// The first gradient is taken this far off centre in every input. Near the centre it is most like the
/// mean gradient, and at the centre itself a symmetric f has a kink or no slope.
const OFF_CENTRE: f64 = 0.03;

/// With a budget under this, every call goes to a value: a model needs that many to beat the mean.
const LEAST_BUDGET_FOR_SLOPES: usize = 32;

/// Under noise above this share of the slope, values far apart say more than differences do.
const MOST_NOISE_FOR_SLOPES: f64 = 0.03;

/// Several gradients give better directions than a model of fewer values than this.
const VALUES_FOR_DIRECTIONS: usize = 100;

/// Measures the gradient near the centre, by group testing if it is sparse and by compressive sensing
/// if not. If f is an exact ridge, it takes the next gradient where the span so far leaks most, until
/// the span is closed. Otherwise it leaves the calls to values, from which a model gives the
/// directions. It needs no rank, sparsity or number of points.
///
/// A sparse gradient costs about 2.5 queries for each input that matters, and later ones one for each.
#[derive(Clone, Copy, Debug, Default)]
pub struct Adaptive {
    most_rank: Option<usize>,
}

impl Adaptive {
    /// For the span of a sum of up to `ridges` ridges. Any such rank is accepted, even the full
    /// dimension, and a higher one gives [`NoRidge`](crate::Verdict::NoRidge). It takes a few spare
    /// gradients, since a weak ridge must be as accurate as a strong one. It stops early in a tail of
    /// many directions that are together far below the tolerance.
    pub fn for_sums(ridges: usize) -> Self {
        Self {
            most_rank: Some(ridges),
        }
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
        let (is_sum, wants_model) = (self.most_rank.is_some(), lab.goal() == Goal::Process);
        let centre = (!is_sum).then(|| near_centre(lab.evaluator()));
        lab.evaluator().set_centre(centre.clone());
        if lab.goal() != Goal::Span && !is_sum && cx.dim() <= MOST_INPUTS {
            lab.evaluator().keep_workers_busy();
        }
        if let Some(rounds) = lab.evaluator().rounds_left() {
            let rule = format_args!(
                "only `learn` can plan for that, with its own model or none, on up to {MOST_INPUTS} inputs; leave it out"
            );
            return match centre {
                Some(centre) if lab.goal() != Goal::Span && cx.dim() <= MOST_INPUTS => {
                    rounds::learn(centre, lab, cx)
                }
                _ => Err(Error::invalid("rounds", rounds, rule)),
            };
        }
        // A journal has spent the budget, so there is only its own gradient to read.
        if let Some(centre) = &centre
            && wants_model
            && lab.remaining() == 0
            && cx.dim() <= MOST_INPUTS
        {
            return rounds::learn(centre.clone(), lab, cx);
        }
        let mut search = SpanSearch::new(Survey::new(!is_sum), self.most_rank, cx);
        if wants_model
            && lab.remaining() < LEAST_BUDGET_FOR_SLOPES
            && cx.dim() <= MOST_INPUTS
            && lab.runs().first_probed().is_none()
        {
            return model(&mut search, Closure::Open, lab, cx);
        }

        lab.reach()?;
        let f = lab.evaluator();
        let first = f.calibration().map_or(centre, |known| known.point.clone());
        if let (Some(known), None) = (f.calibration(), &first) {
            if wants_model && f.runs().given_and_tests().0 > 0 && f.runs().vary() {
                return model(&mut search, Closure::Open, lab, cx);
            }
            lab.sampled.findings = vec![match known.searched {
                _ if f.remaining() == 0 => Finding::Unchecked,
                searched if searched < f.failures().len() / 4 + 2 => Finding::TooManyFailures,
                _ => Finding::NoVariation,
            }];
            return Ok(());
        }
        let is_drowned = f.calibration().is_some_and(|known| {
            known.noise > MOST_NOISE_FOR_SLOPES * known.slope * (3.0 * cx.domain.variance()).sqrt()
        });
        let closure = match wants_model && is_drowned && cx.dim() <= MOST_INPUTS {
            true => Closure::Open,
            false => search.run(first, lab, cx)?,
        };
        let can_improve = search.survey.count() <= 1 || lab.remaining() >= VALUES_FOR_DIRECTIONS;
        let is_too_fine = closure == Closure::Closed && Surrogate::is_too_fine(cx);
        if wants_model && !is_too_fine || !is_sum && closure == Closure::Open && can_improve {
            model(&mut search, closure, lab, cx)?;
        }
        Ok(())
    }
}

/// Where the first gradient is to be taken: near the centre, or where the runs given have probes.
fn near_centre<T: Real>(f: &Evaluator<T>) -> Array1<T> {
    let cx = f.context();
    let (mut rng, offset) = (
        cx.rng("centre", 0),
        OFF_CENTRE * (3.0 * cx.domain.variance()).sqrt(),
    );
    let own = Array1::from_shape_simple_fn(cx.dim(), || {
        T::of(if rng.random() { offset } else { -offset })
    });
    let is_new = !matches!(f.known_value(own.view()), Ok(Some(_)));
    (f.runs()
        .first_probed()
        .filter(|point| is_new && cx.domain.contains(point.view(), 0.0)))
    .unwrap_or(own)
}

/// Fits a model and buys runs for it. Where it is worst, a pair shows whether a direction is missing.
fn model<T: Real>(
    search: &mut SpanSearch<T>,
    mut closure: Closure,
    lab: &mut Lab<T>,
    cx: &Context,
) -> Result<()> {
    // A synthesizer of the user's gets half of what is left.
    let reserve = if lab.goal() == Goal::Span {
        lab.remaining() / 2
    } else {
        0
    };
    loop {
        let is_closed = closure == Closure::Closed;
        let start = Start {
            span: search.span.clone(),
            is_closed,
            is_exact: search.survey.is_exact(),
            slopes: search.survey.first_slopes(lab)?,
            sites: search.survey.lengths(),
        };
        let mut learner = Learner::new(start, lab.evaluator())?.leaving(reserve);
        let leak = loop {
            let f = lab.evaluator();
            learner.refit(f)?;
            if is_closed
                && let Some((worst, spread)) = learner.worst_run(f)
                && let Some(pair) = leak_at(worst, spread, &search.span, f)?
            {
                break pair;
            }
            if let Some(end) = learner.buy(f)? {
                return lab.conclude(learner, end);
            }
        };
        closure = match search.follow(leak, lab, cx)? {
            Ok(point) => search.run(Some(point), lab, cx)?,
            Err(closure) => closure,
        };
    }
}

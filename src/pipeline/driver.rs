//! Sample, decode, estimate, check, synthesize, check.

use ndarray::ArrayView1;

use super::{Fit, Pipeline, Source};
use crate::check::{Check, DirectionCheck, Finding, Verdict, check_predictions, judge};
use crate::context::Context;
use crate::data::{Derivatives, Measurements, Samples, Subspace};
use crate::domain::Domain;
use crate::error::{Result, require, require_count};
use crate::function::{Access, Evaluator, Function, IntoOutcome, Journal, Phase, Serial};
use crate::real::Real;
use crate::sampler::{Lab, Sampled};
use crate::stage::{Order, Plan};
use crate::synthesizer::{
    Goal, Learned, Learner, MOST_CHEAP_RANK, PolynomialFit, Restriction, RidgeSynthesizer, Start,
    Surrogate,
};

/// The rounds of the driver's own checks, out of the way of a sampler's.
const FIRST_CHECK: usize = usize::MAX;
const SECOND_CHECK: usize = usize::MAX - 1;

/// The pairs that decide whether a model may live on the span of a fixed design.
const PAIRS_BEFORE_A_MODEL: usize = 14;

impl<T: Real> Pipeline<T> {
    /// Learns `f` on `domain`. `f` takes a point in the user's units and returns a number, a
    /// `Result` or an [`Outcome`](crate::Outcome). The point is contiguous, so `x.to_slice()` always
    /// succeeds.
    pub fn fit<R: IntoOutcome<T>>(
        &self,
        f: impl FnMut(ArrayView1<T>) -> R,
        domain: &Domain,
    ) -> Result<Fit<T>> {
        self.fit_function(&mut Serial(f), domain)
    }

    /// As [`fit`](Self::fit), for an f that runs in [`Parallel`](crate::Parallel), in batches or
    /// [with a gradient](crate::WithGradient).
    pub fn fit_function(&self, f: &mut dyn Function<T>, domain: &Domain) -> Result<Fit<T>> {
        self.fit_with(f, domain, self.open_journal(domain, Access::Run)?)
    }

    pub(super) fn fit_with(
        &self,
        f: &mut dyn Function<T>,
        domain: &Domain,
        journal: Option<Journal>,
    ) -> Result<Fit<T>> {
        let has_plans = self.synthesizer.goal() == Goal::Process;
        let is_good = |fit: &Fit<T>| fit.verdict() == Verdict::Good;
        self.resume(
            (f, domain),
            journal,
            has_plans,
            |f, cx| self.run(f, cx),
            is_good,
        )
    }

    fn run(&self, f: &mut Evaluator<T>, cx: &Context) -> Result<Fit<T>> {
        let mut sampled = self.sample(f, cx)?;
        let derivatives = sampled.decode(&*self.decoder)?;
        sampled.systems.clear();
        let (learned, paid) = self.answer(sampled, &derivatives, f, cx)?;
        let Learned {
            model,
            mut findings,
            check,
        } = learned;
        if f.screens_penalties() {
            let penalties = f.runs().penalties().into_iter();
            findings.extend(penalties.map(|(value, count)| Finding::Penalty { value, count }));
        }
        if f.outage().is_some() {
            findings.retain(|&finding| finding != Finding::BudgetSpent);
            findings.insert(0, Finding::Outage);
        }
        let findings = findings
            .into_iter()
            .fold(Vec::new(), |mut distinct, finding| {
                distinct.extend((!distinct.contains(&finding)).then_some(finding));
                distinct
            });
        Ok(Fit {
            check: check.judged(&findings),
            findings,
            model,
            derivatives,
            queries: f.all_queries(),
            replayed: f.replayed(),
            failures: f.failures().to_vec(),
            noise: f.calibration().map(|calibration| calibration.noise),
            outage: f.outage().map(str::to_owned),
            journal_notes: self.journal_notes(f),
            runs: f.take_runs(),
            seed: cx.seed,
            source: Source::Queries {
                paid,
                has_random_gradients: self.has_random_gradients(),
            },
        })
    }

    /// The model with its findings, and the values that the check of its directions paid for.
    fn answer(
        &self,
        sampled: Sampled<T>,
        derivatives: &Derivatives<T>,
        f: &mut Evaluator<T>,
        cx: &Context,
    ) -> Result<(Learned<T>, Samples<T>)> {
        let Sampled {
            check,
            mut findings,
            learned,
            ..
        } = sampled;
        let goal = self.synthesizer.goal();
        let subspace = match learned {
            Some(mut learned) if goal != Goal::Span => {
                learned.findings.extend(findings);
                return Ok((learned, Samples::empty(0)));
            }
            Some(learned) => learned.model.subspace().clone(),
            None => self.noting_lost_points(self.estimate(derivatives, cx)?, derivatives),
        };
        f.announce_rank(subspace.rank());
        f.set_tolerance(self.tolerance);
        let is_hopeless = findings.iter().any(|finding| match finding {
            Finding::NoReduction => subspace.rank() > MOST_CHEAP_RANK,
            other => matches!(other, Finding::NoVariation | Finding::TooManyFailures),
        });
        let is_too_fine =
            Surrogate::is_too_fine(cx) && check.as_ref().is_some_and(|check| check.score(f).passes);
        if goal == Goal::Process && !is_hopeless && !is_too_fine {
            let mut check = DirectionCheck::new(subspace.clone(), FIRST_CHECK, f);
            check.extend(f, PAIRS_BEFORE_A_MODEL.min(f.remaining() / 4))?;
            let start = Start::from_span(&subspace, check.score(f).passes);
            let mut learned = Learner::new(start, f)?.complete(&*self.estimator, f)?;
            learned.findings.extend(findings);
            return Ok((learned, Samples::empty(0)));
        }

        let subspace = match self.rank {
            Some(rank) if rank < subspace.rank() => subspace.leading(rank)?,
            _ => subspace,
        };
        let cx = &f.context().clone();
        let mut check = check
            .filter(|check| check.subspace == subspace)
            .unwrap_or_else(|| DirectionCheck::new(subspace.clone(), FIRST_CHECK, f));
        if !is_hopeless {
            check.complete(f)?;
        }
        let synthesizer: &dyn RidgeSynthesizer<T> = if is_hopeless {
            &Restriction
        } else if goal == Goal::Process {
            &PolynomialFit::default()
        } else {
            &*self.synthesizer
        };
        let (model, doubt) = f.during(Phase::Profile, |f| {
            synthesizer.synthesize_with_doubt(&subspace, &check.samples, f, cx)
        })?;

        // Refined directions need a check of their own, unless the model's check can speak for them.
        let stands_alone = model.profile().function().is_some();
        if !(stands_alone && check.score(f).passes)
            && f.remaining() > 2 * cx.check_points
            && differ(&subspace, model.subspace())?
        {
            check = DirectionCheck::new(model.subspace().clone(), SECOND_CHECK, f);
            check.complete(f)?;
        }
        let predictions = (stands_alone && subspace.rank() > 0)
            .then(|| check_predictions(&model, f))
            .transpose()?;
        let (rank, directions) = (model.subspace().rank(), check.score(f));
        if f.screens_penalties() && cx.is_no_reduction(rank) {
            findings.push(Finding::NoReduction);
        }
        // Directions that span everything pass any check, and so are no answer by themselves.
        let is_settled = is_hopeless
            || findings.contains(&Finding::NoReduction)
                && (!stands_alone || !f.screens_penalties());
        if !is_settled {
            let scores = [Some(directions), predictions].into_iter().flatten();
            findings.extend(scores.flat_map(|score| score.findings(rank, f)));
        }
        // Noise that is too slight to fail a check by itself can still spoil a fit.
        if let (Verdict::Good, Some(doubt)) | (Verdict::Partial, Some(doubt @ Verdict::Noisy)) =
            (judge(&findings), doubt)
        {
            findings.extend(Finding::behind(doubt));
        }
        let scored = Check::new(self.tolerance).with_scores(directions, predictions, rank, cx);
        Ok((
            Learned {
                model,
                findings,
                check: scored,
            },
            check.samples,
        ))
    }

    /// Runs only the sampler and the oracle. Compare decoders on a fixed design: an adaptive
    /// sampler's data suit the decoder that guided it.
    pub fn measure(&self, f: &mut dyn Function<T>, domain: &Domain) -> Result<Measurements<T>> {
        let measure = |f: &mut Evaluator<T>, cx: &Context| {
            Ok(Measurements {
                systems: self.sample(f, cx)?.systems,
                order: self.oracle.order(),
                domain: domain.clone(),
                queries: f.all_queries().total(),
            })
        };
        let journal = self.open_journal(domain, Access::Run)?;
        self.resume((f, domain), journal, false, measure, |_| true)
    }

    /// Runs only the decoder and the estimator, with no queries and so with no check.
    pub fn recover(&self, measurements: &Measurements<T>) -> Result<Subspace<T>> {
        let (order, wanted) = (measurements.order, self.estimator.order());
        let rule = format_args!("{} reads order {wanted:?}", self.estimator.name());
        require(
            order == wanted,
            "the order of the measurements",
            format_args!("{order:?}"),
            rule,
        )?;
        let cx = &self.context(&measurements.domain)?;
        self.estimate(
            &Derivatives::decode(&measurements.systems, &*self.decoder)?,
            cx,
        )
    }

    /// Only a fixed design can say beforehand how many points it has.
    pub(super) fn planned_points(&self) -> Option<usize> {
        let mut plan = Plan::default();
        self.sampler.describe(&mut plan);
        plan.points
    }

    fn has_random_gradients(&self) -> bool {
        self.planned_points().is_some() && self.oracle.order() == Order::Gradient
    }

    fn noting_lost_points(&self, subspace: Subspace<T>, measured: &Derivatives<T>) -> Subspace<T> {
        match self.planned_points() {
            Some(planned) if measured.count() < planned => subspace.with_remark(format!(
                "The budget or failed runs left {} of the design's {planned} points.",
                measured.count()
            )),
            _ => subspace,
        }
    }

    /// The settings for the stages that find the span.
    pub(super) fn context(&self, domain: &Domain) -> Result<Context> {
        self.check_stages(Some(domain.dim()))?;
        domain.require_rank(self.rank)?;
        Ok(Context {
            domain: domain.clone(),
            seed: self.seed,
            tolerance: self.synthesizer.span_tolerance(self.tolerance),
            final_tolerance: self.tolerance,
            check_points: self.check_points,
            rank: self.rank,
        })
    }

    fn sample(&self, f: &mut Evaluator<T>, cx: &Context) -> Result<Sampled<T>> {
        let mut lab = Lab::new(
            f,
            &*self.oracle,
            &*self.decoder,
            &*self.estimator,
            self.synthesizer.goal(),
        );
        self.sampler.sample(&mut lab, cx)?;
        Ok(lab.sampled)
    }

    fn estimate(&self, derivatives: &Derivatives<T>, cx: &Context) -> Result<Subspace<T>> {
        let subspace = self.estimator.estimate(derivatives, cx)?;
        require_count(
            "entries in each estimated direction",
            cx.dim(),
            subspace.basis().dim(),
        )?;
        Ok(subspace)
    }
}

/// Whether two subspaces are more than a rotation apart.
fn differ<T: Real>(a: &Subspace<T>, b: &Subspace<T>) -> Result<bool> {
    Ok(a != b && a.basis().distance_to(b.basis())? > T::epsilon() * T::of(1e3))
}

//! A run from its journal to its end, with no paid call lost on the way.

use super::Pipeline;
use crate::context::Context;
use crate::domain::Domain;
use crate::error::Result;
use crate::function::{Access, Evaluator, Function, Journal};
use crate::real::Real;
use crate::runs::Runs;

impl<T: Real> Pipeline<T> {
    /// The journal, if there is one, once all else is known to be in order.
    pub(super) fn open_journal(&self, domain: &Domain, access: Access) -> Result<Option<Journal>> {
        self.context(domain)?;
        domain.require_representable::<T>()?;
        (self.journal.as_ref())
            .map(|path| Journal::open(path, domain, self.seed, access))
            .transpose()
    }

    /// Runs `work` on the calls that `journal` has, and then on f.
    ///
    /// If it `has_plans` and does not ask for all of them, it runs again with them given, unless its
    /// first result `is_enough`.
    pub(super) fn resume<R>(
        &self,
        (f, domain): (&mut dyn Function<T>, &Domain),
        mut journal: Option<Journal>,
        has_plans: bool,
        work: impl Fn(&mut Evaluator<T>, &Context) -> Result<R>,
        is_enough: impl Fn(&R) -> bool,
    ) -> Result<R> {
        let mut cx = self.context(domain)?;
        if let Some(journal) = &mut journal {
            journal.follow::<T>(has_plans);
            // Another seed would pay for the same knowledge again. A fixed design is the user's to choose.
            if self.planned_points().is_none() {
                cx.seed = journal.seed();
            }
        }
        let rechecks = self.recheck && journal.as_ref().map(Journal::access) == Some(Access::Run);
        let mut is_first = true;
        loop {
            let mut evaluator = self.evaluator(f, &cx)?;
            if let Some(journal) = journal {
                evaluator = evaluator.with_journal(journal, rechecks)?;
            }
            if std::mem::take(&mut is_first) && rechecks {
                evaluator.recheck()?;
            }
            let result = work(&mut evaluator, &cx);
            let is_wasteful = result.as_ref().is_ok_and(|result| !is_enough(result))
                && !evaluator.is_stopped()
                && evaluator.journal().is_some_and(Journal::has_values_left);
            if !(is_wasteful || evaluator.journal().is_some_and(Journal::has_diverged)) {
                return result.map_err(|error| evaluator.salvage(error));
            }
            journal = evaluator.into_journal();
            (journal.iter_mut()).try_for_each(Journal::start_new_plan::<T>)?;
        }
    }

    fn evaluator<'f>(&self, f: &'f mut dyn Function<T>, cx: &Context) -> Result<Evaluator<'f, T>> {
        let evaluator = Evaluator::new(f, cx.clone())?
            .with_limits(self.budget, self.min_batch)
            .with_rounds(self.rounds)
            .with_observer(self.observer.clone());
        match self.given.as_deref() {
            Some((x, y)) => evaluator.with_runs(Runs::given(&cx.domain, x.view(), y.view())?),
            None => Ok(evaluator),
        }
    }

    /// What the report is to say about the journal.
    pub(super) fn journal_notes(&self, f: &Evaluator<T>) -> Vec<String> {
        let Some(journal) = f.journal() else {
            return Vec::new();
        };
        let (replayed, unused, seed) = (f.replayed(), journal.unused(), f.context().seed);
        let is_unchecked = replayed > 0 && !self.recheck && journal.access() == Access::Run;
        let notes = [
            is_unchecked.then(|| {
                format!("{replayed} values were read from it unchecked, so a change in f would not show")
            }),
            (unused > 0).then(|| {
                format!("{unused} of its calls could not be used: it lacks their points, as version 1 does")
            }),
            (seed != self.seed).then(|| format!("the run kept its seed, {seed}")),
        ];
        notes.into_iter().flatten().collect()
    }
}

//! Fits from runs that already exist.

mod distinct;
mod gradients;
mod rows;
mod samples;
mod tails;
mod validation;

pub use gradients::{GradientTable, from_gradients};
pub use samples::{SampleTable, from_samples};

use crate::check::{Check, Finding, Verdict, judge};
use crate::context::Context;
use crate::data::Derivatives;
use crate::domain::Domain;
use crate::error::{Result, require_count, require_share};
use crate::function::Queries;
use crate::model::Model;
use crate::pipeline::{Fit, Source};
use crate::real::Real;
use crate::runs::Runs;

/// Fewer rows than this see too little of heavy-tailed errors, and may use only that share of the tolerance.
const ROWS_FOR_FULL_TOLERANCE: f64 = 200.0;

/// The settings that both kinds of table have.
#[derive(Clone, Debug, Default)]
struct Options {
    domain: Option<Domain>,
    names: Option<Vec<String>>,
    rank: Option<usize>,
    tolerance: Option<f64>,
    seed: u64,
}

/// The setters of [`Options`].
macro_rules! common_options {
    () => {
        /// The bounds of the inputs, which scale each to `[-1, 1]`, with any names and log scales.
        pub fn domain(mut self, domain: impl Into<Option<Domain>>) -> Self {
            self.options.domain = domain.into();
            self
        }

        /// Names the inputs, with or without a domain.
        pub fn names(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
            self.options.names = Some(names.into_iter().map(Into::into).collect());
            self
        }

        /// The number of directions. By default the data decide.
        pub fn rank(mut self, rank: impl Into<Option<usize>>) -> Self {
            self.options.rank = rank.into();
            self
        }

        /// The share of the variation that may stay unexplained; 1e-3 by default.
        pub fn tolerance(mut self, tolerance: impl Into<Option<f64>>) -> Self {
            self.options.tolerance = tolerance.into();
            self
        }

        /// The source of all randomness, the bootstrap's too; 0 by default.
        pub fn seed(mut self, seed: u64) -> Self {
            self.options.seed = seed;
            self
        }
    };
}
use common_options;

impl Options {
    /// The settings for a table of `columns` inputs, on the `fallback` domain if none was given.
    fn context(
        &self,
        columns: usize,
        fallback: impl FnOnce() -> Result<Domain>,
    ) -> Result<Context> {
        let mut domain = self.domain.clone().map_or_else(fallback, Ok)?;
        require_count(
            "columns, one for each input of the domain",
            domain.inputs(),
            columns,
        )?;
        if let Some(names) = &self.names {
            domain = domain.with_names(names)?;
        }
        domain.require_rank(self.rank)?;
        let mut cx = Context::new(domain, self.seed);
        cx.tolerance = self.tolerance.unwrap_or(cx.tolerance);
        require_share("the tolerance", cx.tolerance)?;
        Ok(cx)
    }
}

/// Withholds a pass from a table that is too short, or whose rows leave something open.
fn confirmed(mut check: Check, is_settled: bool) -> Check {
    let allowed = check.tolerance * check.points as f64 / ROWS_FOR_FULL_TOLERANCE;
    let is_ample = check.unexplained() <= Some(allowed);
    if check.verdict == Verdict::Good && !(is_ample && is_settled) {
        check.verdict = judge(&[Finding::Accurate, Finding::Unchecked]);
    }
    check
}

fn assemble<T: Real>(
    model: Model<T>,
    check: Check,
    derivatives: Derivatives<T>,
    source: Source<T>,
    cx: &Context,
) -> Fit<T> {
    Fit {
        findings: match check.verdict {
            Verdict::Good => vec![Finding::Accurate],
            other => Finding::behind(other).to_vec(),
        },
        runs: Runs::new(cx.domain.clone()),
        model,
        check,
        derivatives,
        queries: Queries::default(),
        replayed: 0,
        outage: None,
        journal_notes: Vec::new(),
        failures: Vec::new(),
        noise: None,
        seed: cx.seed,
        source,
    }
}

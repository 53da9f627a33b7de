//! Fits from runs that already exist.

mod assessment;
mod conclusion;
mod distinct;
mod gradients;
mod held_out;
mod outliers;
mod polynomial;
mod region;
mod rows;
mod samples;
mod twins;

pub use gradients::{GradientTable, from_gradients};
pub use samples::{SampleTable, from_samples};

use ndarray::Array2;
use rows::Remarks;

use crate::check::{Check, Evidence, Finding};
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
        cx.rank = self.rank;
        cx.tolerance = self.tolerance.unwrap_or(cx.tolerance);
        require_share("the tolerance", cx.tolerance)?;
        Ok(cx)
    }
}

/// What the held-out `errors` of a table show, each over the spread of its values or gradients.
fn confirmation(errors: Vec<f64>, cx: &Context) -> Finding {
    let (rows, evidence) = (
        errors.len(),
        Evidence {
            errors,
            ..Evidence::default()
        },
    );
    let share = evidence.shares(1.0).sum::<f64>() / rows as f64;
    let allowed = cx.tolerance * rows as f64 / ROWS_FOR_FULL_TOLERANCE;
    match evidence.is_within(cx.tolerance, 1.0) {
        true if rows >= cx.check_points && share <= allowed => Finding::Accurate,
        false if share > cx.tolerance => Finding::Inaccurate,
        _ => Finding::Unchecked,
    }
}

/// `check` has its figures, and waits for its verdict.
fn assemble<T: Real>(
    model: Model<T>,
    (check, findings): (Check, Vec<Finding>),
    source: Source<T>,
    remarks: Remarks,
    cx: &Context,
) -> Fit<T> {
    Fit {
        check: Check {
            is_cross_validated: true,
            ..check
        }
        .judged(&findings),
        findings,
        runs: Runs::new(cx.domain.clone()),
        model: remarks.attach(model),
        derivatives: Derivatives::from_rows(Array2::zeros((0, 0)).view()),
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

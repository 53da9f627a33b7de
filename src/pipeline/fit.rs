//! The result of a run.

use ndarray::{Array2, ArrayView1};
use serde::{Deserialize, Serialize};

use super::Source;
use crate::check::{Check, Finding, Verdict};
use crate::data::{Derivatives, Subspace};
use crate::function::{Failure, Queries};
use crate::model::Model;
use crate::real::Real;
use crate::runs::Runs;

/// What was learned, what it cost and how far it can be trusted. `Display` gives a short report.
///
/// Its serde form moves a fit between processes of one release. To keep a result, save the model.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(bound = "")]
#[non_exhaustive]
pub struct Fit<T: Real = f64> {
    /// The directions and the profile: what predicts, and what is saved.
    pub model: Model<T>,
    /// The verdict and the held-out errors.
    pub check: Check,
    /// What the verdict rests on, what structure f has and why the run ended.
    pub findings: Vec<Finding>,
    /// Every run of f, with its point and its value. It is empty for a table of gradients.
    pub runs: Runs<T>,
    /// The decoded gradients or Hessians.
    pub derivatives: Derivatives<T>,
    /// The calls of f.
    pub queries: Queries,
    /// How many of them were read from the journal.
    pub replayed: usize,
    /// The runs of f that failed. None was replaced by a number.
    pub failures: Vec<Failure<T>>,
    /// The standard deviation of the noise in f, if it was measured.
    pub noise: Option<f64>,
    /// The seed that reproduces it.
    pub seed: u64,
    /// What f said when it failed where it had worked before, if that ended the run.
    pub outage: Option<String>,
    pub(crate) journal_notes: Vec<String>,
    pub(crate) source: Source<T>,
}

impl<T: Real> Fit<T> {
    /// The conclusion of the check.
    pub fn verdict(&self) -> Verdict {
        self.check.verdict
    }

    /// The share of the variance of f that the answer misses at fresh points, if that was measured.
    pub fn unexplained(&self) -> Option<f64> {
        self.check.unexplained()
    }

    /// A 95% interval for that share, from [`learn`](crate::Pipeline::learn) or
    /// [`from_samples`](crate::from_samples).
    pub fn unexplained_interval(&self) -> Option<(f64, f64)> {
        self.check.interval
    }

    /// What the verdict means and what to do next. For a table, it names any runs that are missing.
    pub fn advice(&self) -> String {
        match &self.source {
            Source::Samples(sampled) => sampled.missing.clone(),
            _ => None,
        }
        .unwrap_or_else(|| self.check.advice())
    }

    /// The span of the directions.
    pub fn subspace(&self) -> &Subspace<T> {
        self.model.subspace()
    }

    /// The dimension of that span, k.
    pub fn rank(&self) -> usize {
        self.subspace().rank()
    }

    /// A, one direction a row, on inputs scaled to `[-1, 1]`; see [`Model::directions`]. In each row the
    /// entry of largest modulus is positive.
    pub fn directions(&self) -> Array2<T> {
        self.model.directions()
    }

    /// See [`Subspace::eigenvalues`].
    pub fn eigenvalues(&self) -> ArrayView1<'_, f64> {
        self.subspace().eigenvalues()
    }

    /// See [`Model::ranked_inputs`].
    pub fn activity_scores(&self) -> Vec<(String, f64)> {
        self.model.ranked_inputs()
    }
}

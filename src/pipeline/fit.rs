//! The result of a run, and its report.

use std::fmt;

use ndarray::{Array2, ArrayView1};
use serde::{Deserialize, Serialize};

use super::Source;
use crate::check::{Check, Verdict};
use crate::data::{Derivatives, Subspace};
use crate::decoder::Stop;
use crate::function::{Failure, Queries};
use crate::model::Model;
use crate::real::Real;
use crate::text::list;

/// What was learned, what it cost and how far it can be trusted. `Display` gives a short report.
///
/// Its serde form moves a fit between processes of one release. To keep a result, save the model.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(bound = "")]
#[non_exhaustive]
pub struct Fit<T: Real> {
    /// The directions and the profile: what predicts, and what is saved.
    pub model: Model<T>,
    /// The verdict and the held-out errors.
    pub check: Check,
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
    pub(crate) source: Source<T>,
}

impl<T: Real> Fit<T> {
    /// The conclusion of the check.
    pub fn verdict(&self) -> Verdict {
        self.check.verdict
    }

    /// The span of the directions.
    pub fn subspace(&self) -> &Subspace<T> {
        self.model.subspace()
    }

    /// The dimension of that span, k.
    pub fn rank(&self) -> usize {
        self.subspace().rank()
    }

    /// See [`Model::directions`]. In each row the entry of largest modulus is positive.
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

impl<T: Real> fmt::Display for Fit<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut line = |label: &str, text: String| match text.is_empty() {
            true => Ok(()),
            false => writeln!(out, "{label:<12}{text}"),
        };
        let ranked = self.model.ranked_inputs();
        let total: f64 = ranked.iter().map(|(_, score)| score).sum();
        // Blanked, so that a name or a reason cannot break a line or drive the terminal.
        let plain = |text: &str| text.replace(char::is_control, " ");
        let share = |(name, score): &(String, f64)| {
            format!("{} {:.0}%", plain(name), 100.0 * (score / total))
        };

        line(
            "rank",
            format!("{} in {} inputs", self.rank(), self.model.domain().inputs()),
        )?;
        line("inputs", list(ranked.iter().map(share)))?;
        line(
            "eigenvalues",
            list(
                self.eigenvalues()
                    .iter()
                    .map(|value| format!("{value:.2e}")),
            ),
        )?;
        if !self.check.is_cross_validated {
            line("queries", self.queries.to_string())?;
        }
        if self.replayed > 0 && self.replayed == self.queries.total() {
            let text = "every value was read from it, so a change in f would not show";
            line("journal", text.into())?;
        }
        if let Some(first) = self.failures.first() {
            line(
                "failed runs",
                format!(
                    "{}; the first: {}",
                    self.failures.len(),
                    plain(&first.reason)
                ),
            )?;
        }
        let stops = self.derivatives.stops();
        let short: Vec<&Stop> = stops.iter().filter(|&&stop| !stop.is_success()).collect();
        if let (Some(stop), false) = (short.first(), self.verdict() == Verdict::Good) {
            line(
                "decoder",
                format!(
                    "{} of {} columns missed its tolerance: {stop}",
                    short.len(),
                    stops.len()
                ),
            )?;
        }
        for remark in self.subspace().remarks() {
            line("note", plain(remark))?;
        }
        write!(out, "{}", self.check)
    }
}

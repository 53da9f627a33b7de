//! Gradients that a bootstrap may treat as a random sample, and what is known to be missing from them.

use ndarray::{Array2, ArrayView2, s};
use serde::{Deserialize, Serialize};

use super::Fit;
use crate::data::{Directions, Samples};
use crate::error::{Error, Result};
use crate::fitting::{Fitted, Quadrature, Spectrum, Table, fit_along, folds, uniform_coordinates};
use crate::linalg;
use crate::model::{GaussianProcess, Profile, ProfileFunction, Region};
use crate::random::stream;
use crate::real::Real;
use crate::synthesizer::PolynomialFit;

/// Resampling fewer gradients than this understates their spread, so a profile is preferred.
const AMPLE_GRADIENTS: usize = 30;

/// A measured leak comes from a few dozen heavy-tailed terms, and may be this many times too small.
const MARGIN_OF_LEAK: f64 = 2.0;

/// What a profile misses is of high degree, so its share of the squared gradient is about this many
/// times its share of the variance.
const ROUGHNESS_OF_ERROR: f64 = 8.0;

/// What a model of a near ridge misses is mostly products of two inputs.
const ROUGHNESS_OF_REMAINDER: f64 = 2.0;

const AXES_PAST_RANK: usize = 10;

/// Shares of the mean squared gradient that resampling cannot see.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Unseen {
    /// Outside the span of the directions.
    pub outside: f64,
    /// Inside it.
    pub inside: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Population {
    /// One a row.
    pub gradients: Array2<f64>,
    /// The fit's basis, in the same coordinates.
    pub directions: Array2<f64>,
    pub unseen: Unseen,
}

impl Population {
    /// The gradients of a process along its leading axes, if it has `missed` that share of the variance.
    pub fn of_process(process: &GaussianProcess, sample: &Quadrature, missed: f64) -> Result<Self> {
        let gradients = sample.weigh(process.slopes(sample.points.view()));
        let axes = Spectrum::new(gradients.view())?.axes;
        let axes = axes.slice(s![
            ..axes
                .nrows()
                .min(process.stored.slice.nrows() + AXES_PAST_RANK),
            ..
        ]);
        let roughness = if process.stored.frame.span.is_some() {
            ROUGHNESS_OF_ERROR
        } else {
            ROUGHNESS_OF_REMAINDER
        };
        Ok(Self {
            gradients: linalg::product(gradients.view(), axes.t()),
            directions: linalg::product(process.stored.slice.view(), axes.t()),
            unseen: Unseen {
                outside: missed,
                inside: (roughness - 1.0) * missed,
            },
        })
    }

    /// The same of a profile, from its `gradients` along its own directions.
    pub fn of_profile(gradients: Array2<f64>, missed: f64) -> Self {
        Self {
            directions: Array2::eye(gradients.ncols()),
            gradients,
            unseen: Unseen {
                outside: missed,
                inside: (ROUGHNESS_OF_REMAINDER - 1.0) * missed,
            },
        }
    }
}

impl<T: Real> Fit<T> {
    /// The fit's own gradients, on the inputs that carry weight.
    fn measured_population(&self, outside: f64) -> Population {
        let (basis, values) = (self.subspace().basis(), self.derivatives.values());
        let mut gradients = Array2::zeros((values.ncols(), basis.inputs().len()));
        for (input, mut column) in basis.inputs().iter().zip(gradients.columns_mut()) {
            if let Ok(row) = self.derivatives.rows().binary_search(input) {
                column.assign(&values.row(row).mapv(T::f64));
            }
        }
        Population {
            gradients,
            directions: basis.weights().mapv(T::f64),
            unseen: Unseen {
                outside,
                inside: 0.0,
            },
        }
    }

    fn population_of(&self, process: &GaussianProcess) -> Result<Population> {
        let Some(missed) = self.missed_slopes() else {
            let rule = "an interval needs it; fit again with a larger budget, which leaves calls for tests";
            return Err(Error::invalid("the error of the model", "unknown", rule));
        };
        let sample = Quadrature::fine(
            self.model.domain(),
            process,
            &mut stream(self.seed, "eigenvalues", 0),
        );
        Population::of_process(process, &sample, missed)
    }

    pub(super) fn population(&self, paid: &Samples<T>, are_random: bool) -> Result<Population> {
        if let Profile::Process(process) = self.model.profile() {
            return self.population_of(process);
        }
        let outside = self.check.leak.map(|leak| MARGIN_OF_LEAK * leak);
        let stands_alone = self.model.profile().function().is_some();
        let prefers_profile =
            !are_random || stands_alone || self.derivatives.count() < AMPLE_GRADIENTS;
        if let (true, Some(outside)) = (prefers_profile, outside) {
            let basis = self.subspace().basis().weights().mapv(T::f64);
            let y = uniform_coordinates(
                self.model.domain(),
                basis.view(),
                &mut stream(self.seed, "eigenvalues", 0),
            );
            let found = match stands_alone {
                true => self.gradients_of_profile(y.view()),
                false => gradients_of_samples(paid, basis.view(), y.view())?,
            };
            if let Some((gradients, inside)) = found {
                let (directions, unseen) = (Array2::eye(self.rank()), Unseen { outside, inside });
                return Ok(Population {
                    gradients,
                    directions,
                    unseen,
                });
            }
        }
        if are_random && self.derivatives.count() > 1 {
            return Ok(self.measured_population(outside.unwrap_or(0.0)));
        }
        let rule = "an interval needs random gradients or a checked profile; fit again with a profile, the check and enough budget";
        Err(Error::invalid(
            "a random sample to draw from",
            "missing",
            rule,
        ))
    }

    /// The model's gradients at the coordinates `y` along the basis, and the share of their square that
    /// may be error, if that was measured.
    fn gradients_of_profile(&self, y: ArrayView2<f64>) -> Option<(Array2<f64>, f64)> {
        let own = match self.model.profile() {
            Profile::Polynomial(polynomial) => Some(polynomial.error()),
            _ => None,
        };
        let error = own
            .into_iter()
            .chain(self.check.model_error)
            .reduce(f64::max)?;
        // The ridges of a sum, in the basis; otherwise the identity.
        let dense = |directions: &Directions<T>| directions.to_dense().mapv(T::f64);
        let subspace = self.subspace();
        let ridges = linalg::product(
            dense(subspace.directions()).view(),
            dense(subspace.basis()).t(),
        );
        let along = self
            .model
            .profile()
            .function()?
            .gradients(linalg::product(y, ridges.t()).view());
        Some((
            linalg::product(along.view(), ridges.view()),
            ROUGHNESS_OF_ERROR * error,
        ))
    }
}

/// The same, of a polynomial fitted to the check's points.
fn gradients_of_samples<T: Real>(
    paid: &Samples<T>,
    basis: ArrayView2<f64>,
    y: ArrayView2<f64>,
) -> Result<Option<(Array2<f64>, f64)>> {
    if paid.values().is_empty() || paid.points().ncols() != basis.ncols() {
        return Ok(None);
    }
    let table = Table::new(
        paid.points().mapv(T::f64),
        paid.values().mapv(T::f64).view(),
        None,
    );
    let region = Region::around(table.coordinates(basis).view(), 1.0);
    let fitted = Fitted::best(
        &table,
        basis,
        &region,
        PolynomialFit::DEFAULT_MAX_TERMS,
        f64::EPSILON,
    )?;
    if fitted.degree() == 0 {
        return Ok(None);
    }
    let profile = fitted.widened(&table)?.polynomial(&table)?;
    let gradients = profile.gradients(y);
    // These points miss the tails, so a leave-one-out error does too. A jackknife shows how much the
    // gradients there hang on a few points, and beyond its region the profile is simply level.
    let mut jackknife = 0.0;
    for (kept, _) in folds(table.len()) {
        let kept = table.rows(&kept);
        let other = fit_along(&kept, basis.to_owned(), fitted.degree())?
            .widened(&kept)?
            .polynomial(&kept)?;
        jackknife += (linalg::norm((other.gradients(y) - &gradients).view())
            / linalg::norm(gradients.view()))
        .powi(2);
    }
    let beyond = y
        .rows()
        .into_iter()
        .filter(|y| !profile.covers(y.view()))
        .count() as f64
        / y.nrows() as f64;
    Ok(Some((
        gradients,
        jackknife + ROUGHNESS_OF_ERROR * (fitted.error() + beyond),
    )))
}

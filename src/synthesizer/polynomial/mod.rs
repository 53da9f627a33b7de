//! A stand-alone polynomial profile, from as few new queries as will do.

mod points;
mod search;

use ndarray::{Array1, Array2, ArrayView2, s};
use search::{End, Found, Search};

use super::{Restriction, RidgeSynthesizer};
use crate::check::Verdict;
use crate::context::Context;
use crate::data::{Directions, Samples, Subspace};
use crate::error::{Result, require_count, require_nonzero, require_size};
use crate::fitting::{Spectrum, uniform_coordinates};
use crate::function::Evaluator;
use crate::linalg;
use crate::model::{Model, Polynomial, Profile, ProfileFunction};
use crate::real::Real;
use crate::stage::{Plan, Stage};

/// A leave-one-out error above this many tolerances outweighs a passed check.
const DOUBTFUL_TOLERANCES: f64 = 2.0;

/// A profile with a held-out error under this has better eigenvalues than a few gradients give.
const ERROR_FOR_EIGENVALUES: f64 = 0.02;

/// Directions that together carry under this share of the tolerance are dropped.
const NEGLIGIBLE_SHARE: f64 = 0.01;

/// Fits a [`Polynomial`] to values of f, so that the model predicts without f.
///
/// It starts from the values that the check paid for, and buys more while its leave-one-out error is
/// too near the tolerance. It gives up, with a remark in the fit, at the noise, when more points stop
/// helping, at [`max_terms`](Self::max_terms) or at the budget. It may refine the directions, and an
/// accurate profile supplies the eigenvalues and the order of the directions within their span.
///
/// ```
/// use ridgefn::{Domain, Pipeline, ndarray::{Array2, ArrayView1}, synthesizer::PolynomialFit};
///
/// let fit = Pipeline::algorithm_2(1, 3, 20)
///     .synthesizer(PolynomialFit::default())
///     .fit(|x: ArrayView1<f64>| (x[3] - x[7]).cos(), &Domain::cube(50)?)?;
/// let at_the_centre = fit.model.predict(Array2::zeros((1, 50)).view())?[0];
/// assert!((at_the_centre - 1.0).abs() < 1e-3);
/// # Ok::<(), ridgefn::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct PolynomialFit {
    max_terms: usize,
}

impl Default for PolynomialFit {
    fn default() -> Self {
        Self {
            max_terms: Self::DEFAULT_MAX_TERMS,
        }
    }
}

impl PolynomialFit {
    /// A fit of this many terms takes about a second.
    pub const DEFAULT_MAX_TERMS: usize = 1000;

    /// The most terms, up to [`Polynomial::MAX_TERMS`]. Directions with more unknown entries than this
    /// are not refined.
    #[must_use]
    pub fn max_terms(self, max_terms: usize) -> Self {
        Self { max_terms }
    }
}

impl Stage for PolynomialFit {
    fn check(&self, _plan: &Plan) -> Result<()> {
        require_nonzero("max_terms", self.max_terms)?;
        require_size(
            "max_terms",
            &[self.max_terms],
            Polynomial::MAX_TERMS as u128,
            "use fewer",
        )
    }
}

impl<T: Real> RidgeSynthesizer<T> for PolynomialFit {
    fn synthesize(
        &self,
        subspace: &Subspace<T>,
        paid: &Samples<T>,
        f: &mut Evaluator<T>,
        cx: &Context,
    ) -> Result<Model<T>> {
        self.check(&Plan::default())?;
        let inputs = subspace.basis().inputs();
        require_count(
            "entries in each direction",
            cx.dim(),
            subspace.basis().dim(),
        )?;
        require_count("inputs in each sample", inputs.len(), paid.points().ncols())?;
        let mut search = Search::new(subspace, paid, self.max_terms, cx);
        let Some(found) = search.run(f)? else {
            let remark = "There is no profile, because no value of f could be had for it.";
            return Restriction.synthesize(&subspace.clone().with_remark(remark), paid, f, cx);
        };

        let (directions, eigenvalues) = principal_axes(&found, subspace, search.goal, cx)?;
        let basis = Directions::new(cx.dim(), inputs.to_vec(), directions.mapv(T::of))?;
        let remarks = subspace.remarks().iter().cloned().chain(remarks(
            &found,
            subspace.rank() - basis.count(),
            cx,
        ));
        let subspace = remarks.fold(Subspace::new(basis, eigenvalues)?, Subspace::with_remark);

        // Fitted again, for the directions as they are stored: rotated, rounded and with fixed signs.
        let directions = subspace.basis().weights().mapv(T::f64);
        let profile = Profile::Polynomial(search.refit(&found, directions)?);
        Model::new(cx.domain.clone(), subspace, profile)
    }

    /// The error at a kink sits on few points, and the fit has seen more of them than the check.
    fn doubt(&self, model: &Model<T>, f: &Evaluator<T>) -> Option<Verdict> {
        match model.profile() {
            Profile::Polynomial(profile)
                if profile.error() > DOUBTFUL_TOLERANCES * f.context().tolerance =>
            {
                Some(Verdict::Partial)
            }
            _ => None,
        }
    }
}

/// The directions to keep, and the eigenvalues: the profile's if it is accurate, or else the estimator's.
fn principal_axes<T: Real>(
    found: &Found,
    estimated: &Subspace<T>,
    goal: f64,
    cx: &Context,
) -> Result<(Array2<f64>, Array1<f64>)> {
    let Found { table, fitted, .. } = found;
    let directions = fitted.directions();
    if fitted.error() > ERROR_FOR_EIGENVALUES || fitted.degree() == 0 {
        return Ok((directions.to_owned(), estimated.eigenvalues().to_owned()));
    }
    let profile = fitted.polynomial(table)?;
    let uniform = uniform_coordinates(&cx.domain, directions, &mut cx.rng("eigenvalues", 0));
    let Spectrum { slopes, axes } = Spectrum::new(profile.gradients(uniform.view()).view())?;

    let mut rank = axes.nrows();
    if fitted.error() <= goal {
        // The table's points reach where uniform ones do not, as the check's do on a ball.
        let gradients = profile.gradients(table.coordinates(directions).view());
        let along = linalg::product(gradients.view(), axes.t());
        let is_negligible = |slopes: ArrayView2<f64>, from: usize| {
            linalg::norm(slopes.slice(s![.., from..]))
                <= (NEGLIGIBLE_SHARE * cx.tolerance).sqrt() * linalg::norm(slopes)
        };
        let uniform = slopes.view().insert_axis(ndarray::Axis(0));
        rank = (1..rank)
            .find(|&from| is_negligible(along.view(), from) && is_negligible(uniform, from))
            .unwrap_or(rank);
    }
    let mut eigenvalues = slopes.pow2().to_vec();
    let least = eigenvalues[eigenvalues.len() - 1];
    eigenvalues.extend(
        estimated
            .eigenvalues()
            .iter()
            .skip(axes.nrows())
            .map(|value| value.min(least)),
    );
    Ok((
        linalg::product(axes.slice(s![..rank, ..]), directions),
        eigenvalues.into(),
    ))
}

fn remarks(found: &Found, dropped: usize, cx: &Context) -> impl Iterator<Item = String> {
    let reason = match found.end {
        End::Accurate => None,
        End::Floor => Some("the rest is noise, or lies outside the directions"),
        End::Stalled => {
            Some("more points did not help; f may have kinks, jumps or fast oscillation")
        }
        End::Limit => Some("that is the limit on its degree or terms"),
        End::Budget => Some("the budget is spent"),
        End::Failures => Some("too many runs failed"),
    };
    // Nearer to the tolerance than this, the check may well fail, and the user will want to know why.
    let reason = reason.filter(|_| 4.0 * found.fitted.error() > cx.tolerance);
    [
        found
            .is_refined
            .then(|| "The directions were refined together with the profile.".into()),
        (dropped > 0)
            .then(|| format!("The profile showed {dropped} of the directions to be negligible.")),
        reason.map(|reason| {
            format!(
                "The profile stopped at degree {}: {reason}.",
                found.fitted.degree()
            )
        }),
    ]
    .into_iter()
    .flatten()
}

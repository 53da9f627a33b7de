//! A stand-alone polynomial profile, from as few new queries as will do.

mod axes;
mod points;
mod search;

pub(crate) use axes::PrincipalAxes;
use axes::principal_axes;
use search::{End, Found, Search};

use super::{Restriction, RidgeSynthesizer};
use crate::check::Verdict;
use crate::context::Context;
use crate::data::{Samples, Subspace};
use crate::error::{Result, require_nonzero, require_size};
use crate::function::Evaluator;
use crate::model::{Model, Polynomial, Profile};
use crate::real::Real;
use crate::stage::{Plan, Stage};

/// A fit's own error above this many tolerances outweighs a passed check.
const DOUBTFUL_TOLERANCES: f64 = 2.0;

/// Fits a [`Polynomial`] to values of f, so that the model predicts without f.
///
/// It starts from the values that the check paid for, and buys more while its own estimate of its error is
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
        let mut search = Search::new(subspace, paid, self.max_terms, cx)?;
        let Some(found) = search.run(f)? else {
            let remark = "There is no profile, because no value of f could be had for it.";
            return Restriction.synthesize(&subspace.clone().with_remark(remark), paid, f, cx);
        };

        let axes = principal_axes(&found, subspace, search.goal, cx)?;
        let dropped = subspace.rank() - axes.rank();
        let subspace = remarks(&found, dropped, cx).fold(axes, Subspace::with_remark);

        // Fitted again, for the directions as they are stored: rotated, rounded and with fixed signs.
        let directions = subspace.basis().weights().mapv(T::f64);
        let profile = Profile::Polynomial(search.refit(&found, directions)?);
        Model::new(cx.domain.clone(), subspace, profile)
    }

    /// The error at a kink sits on few points, and the fit has seen more of them than the check.
    fn synthesize_with_doubt(
        &self,
        subspace: &Subspace<T>,
        paid: &Samples<T>,
        f: &mut Evaluator<T>,
        cx: &Context,
    ) -> Result<(Model<T>, Option<Verdict>)> {
        let model = self.synthesize(subspace, paid, f, cx)?;
        let is_doubtful = matches!(model.profile(), Profile::Polynomial(profile)
            if profile.error() > DOUBTFUL_TOLERANCES * cx.tolerance);
        Ok((model, is_doubtful.then_some(Verdict::Partial)))
    }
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

//! A Gaussian process: the model that `learn` fits.

mod kernel;
mod link;
mod shape;
mod stored;
mod summary;

use std::sync::OnceLock;

pub(crate) use kernel::{JITTER, Kernel, Radial, Term};
pub(crate) use link::Link;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, Zip};
use serde::{Deserialize, Serialize};
pub(crate) use shape::Shape;
pub(crate) use stored::{Frame, Stored};
pub(crate) use summary::{Pool, Summary};

use super::ProfileFunction;
use crate::error::{Error, Result, require_count};
use crate::linalg::{self, Cholesky};

/// Points are predicted this many at a time, which bounds the memory and keeps it in the cache.
const POINTS_AT_ONCE: usize = 128;

/// The posterior of a Gaussian process, with a variance for each prediction.
///
/// It reads every input that matters, and not only A x. As a [`ProfileFunction`] it is its own slice
/// through the centre of the domain, g(y) = f^(A^T y), which is all of it only for an exact ridge.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub struct GaussianProcess {
    pub(crate) stored: Box<Stored>,
    coefficients: Array1<f64>,
    /// Only variances need it, and it takes n^3 operations.
    factor: OnceLock<Option<Cholesky>>,
}

impl TryFrom<Stored> for GaussianProcess {
    type Error = Error;

    fn try_from(stored: Stored) -> Result<Self> {
        stored.validate()?;
        Ok(Self::new(stored, None))
    }
}

impl From<GaussianProcess> for Stored {
    fn from(process: GaussianProcess) -> Self {
        *process.stored
    }
}

impl GaussianProcess {
    /// The most values of f that it holds, probes aside.
    pub const MAX_POINTS: usize = 5000;

    /// `factor` is that of the kernel's covariance at the stored points, if it is at hand.
    pub(crate) fn new(stored: Stored, factor: Option<Cholesky>) -> Self {
        Self {
            coefficients: (stored.kernel).coefficients(stored.points.view(), stored.dual.view()),
            stored: Box::new(stored),
            factor: factor.map_or_else(OnceLock::new, |factor| Some(factor).into()),
        }
    }

    /// The number of values of f that it holds.
    pub fn points(&self) -> usize {
        self.stored.dual.len()
    }

    pub(crate) fn factor(&self) -> Result<&Cholesky> {
        let Stored { kernel, points, .. } = &*self.stored;
        let factor = self
            .factor
            .get_or_init(|| Cholesky::new(kernel.covariance(points.view())).ok());
        let rule = "a model's must be positive definite";
        (factor.as_ref())
            .ok_or_else(|| Error::invalid("the covariance of the points", "singular", rule))
    }

    /// The mean of u at each row of `x`, in the frame's coordinates, and optionally its gradient.
    fn latent(
        &self,
        x: ArrayView2<f64>,
        wants_gradients: bool,
    ) -> (Array1<f64>, Option<Array2<f64>>) {
        let stored = &self.stored;
        let summaries = stored.summary.of(x);
        let mut slopes = wants_gradients.then(|| Array2::zeros(summaries.dim()));
        let expansion = (
            stored.points.view(),
            stored.dual.view(),
            self.coefficients.view(),
        );
        let curved = stored
            .kernel
            .expand(expansion, summaries.view(), slopes.as_mut());
        (
            curved + linalg::apply(x, stored.linear.view()) + stored.constant,
            slopes.map(|slopes| stored.summary.pull_back(x, slopes.view()) + &stored.linear),
        )
    }

    pub(crate) fn latents(&self, x: ArrayView2<f64>) -> Array1<f64> {
        let blocks = x.axis_chunks_iter(Axis(0), POINTS_AT_ONCE);
        blocks.flat_map(|x| self.latent(x, false).0).collect()
    }

    /// The prediction at each row of `x`, in the frame's coordinates.
    pub(crate) fn means(&self, x: ArrayView2<f64>) -> Array1<f64> {
        self.latents(x)
            .mapv_into(|latent| self.stored.link.value(latent))
    }

    /// The latent means and their gradients.
    pub(crate) fn latent_slopes(&self, x: ArrayView2<f64>) -> (Array1<f64>, Array2<f64>) {
        let (mut latents, mut gradients) = (Vec::new(), Array2::zeros(x.dim()));
        let blocks = gradients.axis_chunks_iter_mut(Axis(0), POINTS_AT_ONCE);
        for (mut block, x) in blocks.zip(x.axis_chunks_iter(Axis(0), POINTS_AT_ONCE)) {
            let (means, slopes) = self.latent(x, true);
            latents.extend(means);
            block.assign(&slopes.expect("they were asked for"));
        }
        (latents.into(), gradients)
    }

    /// The gradients of the predictions, over the link's scale.
    pub(crate) fn standardised_slopes(&self, x: ArrayView2<f64>) -> Array2<f64> {
        let (link, (latents, mut gradients)) = (&self.stored.link, self.latent_slopes(x));
        Zip::from(gradients.rows_mut())
            .and(&latents)
            .for_each(|mut gradient, &latent| {
                gradient *= f64::from(!link.is_bounded_at(latent)) * link.stretch(latent);
            });
        gradients
    }

    pub(crate) fn slopes(&self, x: ArrayView2<f64>) -> Array2<f64> {
        self.standardised_slopes(x) * self.stored.link.scale
    }

    /// The summaries of `x`, and their covariances with the stored points, whitened, a column each.
    pub(crate) fn whitened(&self, x: ArrayView2<f64>) -> Result<(Array2<f64>, Array2<f64>)> {
        let Stored {
            summary,
            kernel,
            points,
            ..
        } = &*self.stored;
        let summaries = summary.of(x);
        let covariances = kernel.between(summaries.view(), Some(points.view()));
        Ok((summaries, self.factor()?.whiten(covariances.t())))
    }

    /// The variance of a new value of f about each prediction, over the square of the link's scale.
    pub(crate) fn standardised_variances(&self, x: ArrayView2<f64>) -> Result<Array1<f64>> {
        let (stored, mut variances) = (&self.stored, Vec::new());
        for x in x.axis_chunks_iter(Axis(0), POINTS_AT_ONCE) {
            let (summaries, white) = self.whitened(x)?;
            let curved =
                stored.kernel.variances(summaries.view()) - linalg::column_energies(white.view());
            let latent = curved.mapv(|variance| variance.max(0.0))
                + x.pow2().dot(&stored.linear_variances)
                + stored.kernel.nugget();
            let stretches = self.latents(x).mapv(|latent| stored.link.stretch(latent));
            variances.extend(latent * stretches.pow2() * stored.inflation);
        }
        Ok(variances.into())
    }

    pub(super) fn deviations(&self, x: ArrayView2<f64>) -> Result<Array1<f64>> {
        let scale = self.stored.link.scale;
        Ok((self.standardised_variances(x)?)
            .mapv_into(|variance| (variance.sqrt() * scale).min(f64::MAX)))
    }

    /// Whether each row of `x` is within the fitted range, with a prediction that is not at a bound.
    pub(super) fn covered(&self, x: ArrayView2<f64>) -> Vec<bool> {
        let rows = x.rows().into_iter().zip(self.latents(x));
        rows.map(|(x, latent)| {
            linalg::norm(x) <= self.stored.radius && !self.stored.link.is_bounded_at(latent)
        })
        .collect()
    }

    /// Moves what is far outside any domain to where squares cannot overflow.
    pub(super) fn bounded(x: Array2<f64>) -> Array2<f64> {
        const FAR: f64 = 1e6;
        x.mapv_into(|entry| entry.clamp(-FAR, FAR))
    }

    fn on_slice(&self, y: ArrayView2<f64>) -> Array2<f64> {
        linalg::product(Self::bounded(y.to_owned()).view(), self.stored.slice.view())
    }
}

impl ProfileFunction for GaussianProcess {
    fn values(&self, y: ArrayView2<f64>) -> Array1<f64> {
        self.means(self.on_slice(y).view())
    }

    fn gradients(&self, y: ArrayView2<f64>) -> Array2<f64> {
        linalg::product(
            self.slopes(self.on_slice(y).view()).view(),
            self.stored.slice.t(),
        )
    }

    fn covers(&self, y: ArrayView1<f64>) -> bool {
        self.covered(self.on_slice(y.insert_axis(Axis(0))).view())[0]
    }

    fn validate(&self, directions: usize) -> Result<()> {
        require_count(
            "coordinates of the profile",
            directions,
            self.stored.slice.nrows(),
        )
    }
}

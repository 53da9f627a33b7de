//! Expectation propagation (Minka 2001) for y = A x + noise, under a learned mixture prior.
//!
//! A Gaussian *site* stands in for the prior of each entry. A sweep removes each site from the
//! posterior, which leaves the *cavity*, puts the true prior in its place, and moves the site so that
//! both give the same mean and variance.

use ndarray::{Array1, ArrayView1, ArrayView2, Axis, Zip};

use super::prior::{KINDS, Prior, Shares, kinds};
use crate::error::Result;
use crate::linalg::{self, Cholesky, LeastSquares};

/// The share of a site's update that is taken. All sites move at once, so a whole step oscillates.
const DAMPING: f64 = 0.4;

/// Steps of the prior in each sweep, which cost far less than its factorisation.
const PRIOR_STEPS: usize = 2;

/// Variances, as shares of |x|^2, stay within these. Beyond them a cavity is lost to cancellation.
const LEAST_CAVITY: f64 = 1e-10;
const LEAST_VARIANCE: f64 = 1e-14;
const WIDEST_SITE: f64 = 4.0;

/// Exact rows that depend on each other would make the Gram matrix singular.
const JITTER: f64 = 1e-11;

/// What is believed about x.
#[derive(Clone, Debug)]
pub(crate) struct Posterior {
    pub mean: Array1<f64>,
    pub variance: Array1<f64>,
    pub site_mean: Array1<f64>,
    pub site_variance: Array1<f64>,
    /// A guess at |x|, which places the prior's sizes.
    length: f64,
    prior: Prior,
}

impl Posterior {
    /// Before any data, for an x of about this `length`.
    pub fn new(entries: usize, length: f64) -> Self {
        let variance = Array1::from_elem(entries, length * length / entries as f64);
        Self {
            mean: Array1::zeros(entries),
            site_mean: Array1::zeros(entries),
            site_variance: variance.clone(),
            variance,
            length,
            prior: Prior::uniform(entries),
        }
    }

    /// The |x| that would give these measurements if the rows pointed anywhere.
    pub fn guess_length(rows: ArrayView2<f64>, y: ArrayView1<f64>) -> f64 {
        linalg::norm(y) / linalg::norm(rows) * (rows.ncols() as f64).sqrt()
    }

    /// The same beliefs about `factor` times x.
    pub fn rescale(&mut self, factor: f64) {
        self.mean *= factor;
        self.site_mean *= factor;
        self.variance *= factor * factor;
        self.site_variance *= factor * factor;
        self.length *= factor;
    }

    /// Moves toward the posterior for `y = rows x` plus independent noise of unit variance.
    pub fn update(
        &mut self,
        rows: ArrayView2<f64>,
        y: ArrayView1<f64>,
        sweeps: usize,
    ) -> Result<()> {
        if rows.nrows() > 2 * rows.ncols() {
            let range = LeastSquares::new(rows)?;
            let y = range.compress(y.insert_axis(Axis(1))).remove_axis(Axis(1));
            return self.update(range.compress(rows).view(), y.view(), sweeps);
        }
        for _ in 0..sweeps {
            let (mean, variance) = self.cavities(rows, y)?;
            self.match_moments(&mean, &variance);
        }
        Ok(())
    }

    /// The factored covariance of y under the sites.
    pub fn covariance_of(&self, rows: ArrayView2<f64>) -> Result<Cholesky> {
        let mut gram = linalg::gram((&rows * &self.site_variance.sqrt()).view());
        gram.diag_mut()
            .mapv_inplace(|entry| (entry + 1.0) * (1.0 + JITTER));
        Cholesky::new(gram)
    }

    fn cavities(
        &self,
        rows: ArrayView2<f64>,
        y: ArrayView1<f64>,
    ) -> Result<(Array1<f64>, Array1<f64>)> {
        let factor = self.covariance_of(rows)?;
        let energy = self.length.powi(2);
        // An entry that no row sees has a cavity that is flat over all sizes.
        let precision = linalg::column_energies(factor.whiten(rows).view()) + JITTER / energy;
        let misfit = &y - linalg::apply(rows, self.site_mean.view());
        let pull = linalg::apply(rows.t(), factor.solve(misfit.view()).view());
        let variance = precision.recip() - &self.site_variance;
        Ok((
            pull / precision + &self.site_mean,
            variance.mapv(|variance| variance.max(LEAST_CAVITY * energy)),
        ))
    }

    fn match_moments(&mut self, cavity_mean: &Array1<f64>, cavity_variance: &Array1<f64>) {
        let energy = self.length.powi(2);
        let kinds = kinds().map(|(mean, variance)| (mean * self.length, variance * energy));
        let likelihoods = Vec::from_iter(
            (cavity_mean.iter().zip(cavity_variance))
                .map(|(&mean, &variance)| likelihood(&kinds, mean, variance)),
        );
        (0..PRIOR_STEPS).for_each(|_| self.prior.learn(&likelihoods));

        for (entry, shares) in self.prior.shares(&likelihoods).iter().enumerate() {
            let (centre, spread) = (cavity_mean[entry], cavity_variance[entry]);
            let given = kinds.map(|(mean, variance)| {
                let gain = variance / (variance + spread);
                (mean + gain * (centre - mean), gain * spread)
            });
            let parts = || shares.iter().zip(&given);
            let mean: f64 = parts().map(|(share, (mean, _))| share * mean).sum();
            let variance =
                parts().map(|(share, (own, variance))| share * ((own - mean).powi(2) + variance));
            self.variance[entry] = variance.sum::<f64>().max(LEAST_VARIANCE * energy);
            self.mean[entry] = mean;
        }
        Zip::from(&mut self.site_mean)
            .and(&mut self.site_variance)
            .and(&self.mean)
            .and(&self.variance)
            .and(cavity_mean)
            .and(cavity_variance)
            .for_each(|site_mean, site_variance, mean, variance, centre, spread| {
                let precision =
                    (variance.recip() - spread.recip()).max((WIDEST_SITE * energy).recip());
                let shift = precision * mean + (mean - centre) / spread;
                let kept = (1.0 - DAMPING) / *site_variance;
                *site_variance = (DAMPING * precision + kept).recip();
                *site_mean = (DAMPING * shift + kept * *site_mean) * *site_variance;
            });
    }
}

/// How well each kind explains a cavity, up to a factor.
fn likelihood(kinds: &[(f64, f64); KINDS], mean: f64, variance: f64) -> Shares {
    let precisions = kinds.map(|(_, own)| (own + variance).recip());
    let exponents: Shares =
        std::array::from_fn(|kind| (mean - kinds[kind].0).powi(2) * precisions[kind] / 2.0);
    let least = exponents.into_iter().fold(f64::INFINITY, f64::min);
    // The floor keeps products of these clear of subnormal numbers, which are slow.
    std::array::from_fn(|kind| {
        (least - exponents[kind]).max(-100.0).exp() * (precisions[kind] * variance).sqrt()
    })
}

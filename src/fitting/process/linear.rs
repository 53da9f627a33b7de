//! The linear part of the model, which slopes and values measure together.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, Zip, concatenate};

use crate::decoder::Posterior;
use crate::error::Result;
use crate::linalg::{self, Cholesky};

/// The sweeps on the slopes alone, before any value is looked at.
const FIRST_SWEEPS: usize = 20;

/// No slope is taken to be more exact than this share of the gradient.
const LEAST_ERROR: f64 = 1e-6;

/// A gradient this many times what the values allow is noise, or a local feature, and is left out.
const STEEPEST: f64 = 300.0;

/// Sums over runs of like slopes overstate the length, so the prior goes no higher than this many times.
const LONGEST: f64 = 2.0;

/// In its own standard deviations.
const FARTHEST_SITE: f64 = 1.5;

/// Slopes of f at one point, along rows over the frame's inputs.
#[derive(Clone, Debug)]
pub(crate) struct Slopes {
    pub origin: Array1<f64>,
    /// f at the origin.
    pub value: f64,
    pub rows: Array2<f64>,
    pub slopes: Array1<f64>,
    pub errors: Array1<f64>,
}

/// The gradient at the origin, under the sparse prior, in units of `scale`.
#[derive(Clone, Debug)]
pub(super) struct Linear {
    pub posterior: Posterior,
    /// The slopes and their rows, each over its error.
    rows: Array2<f64>,
    slopes: Array1<f64>,
    scale: f64,
}

impl Linear {
    /// `typical` is a likely length of the gradient over `scale`.
    pub fn new(slopes: Option<&Slopes>, dim: usize, scale: f64, typical: f64) -> Result<Self> {
        let length_of = |given: &Slopes| {
            Posterior::guess_length(given.rows.view(), (&given.slopes / scale).view())
        };
        let slopes = slopes.filter(|given| length_of(given) < STEEPEST * typical);
        let Some(
            given @ Slopes {
                rows,
                slopes,
                errors,
                ..
            },
        ) = slopes
        else {
            let (rows, slopes) = (Array2::zeros((0, dim)), Array1::zeros(0));
            return Ok(Self {
                posterior: Posterior::new(dim, typical),
                rows,
                slopes,
                scale,
            });
        };
        let slopes = slopes / scale;
        let length = length_of(given).clamp(LEAST_ERROR * typical, LONGEST * typical);
        let errors = errors.mapv(|error| (error / scale).max(LEAST_ERROR * length));
        let (rows, slopes) = (rows / &errors.view().insert_axis(Axis(1)), slopes / errors);
        let mut posterior = Posterior::new(dim, length);
        posterior.update(rows.view(), slopes.view(), FIRST_SWEEPS)?;
        Ok(Self {
            posterior,
            rows,
            slopes,
            scale,
        })
    }

    pub fn has_slopes(&self) -> bool {
        !self.slopes.is_empty()
    }

    pub fn set_scale(&mut self, scale: f64) {
        self.posterior.rescale(self.scale / scale);
        self.rows *= scale / self.scale;
        self.scale = scale;
    }

    /// The mean and covariance of the linear part at these `offsets` from the origin, given the slopes.
    pub fn predict(&self, offsets: ArrayView2<f64>) -> Result<(Array1<f64>, Array2<f64>)> {
        let Posterior {
            mean,
            site_mean,
            site_variance,
            ..
        } = &self.posterior;
        // A wide site far from the mean only tilts the posterior. As a prior, it would reward any kernel
        // that let the entry run off to it.
        let reach = site_variance.sqrt() * FARTHEST_SITE;
        let site_mean = Zip::from(site_mean)
            .and(mean)
            .and(&reach)
            .map_collect(|site, mean, reach| site.max(mean - reach).min(mean + reach));
        let factor = self.posterior.covariance_of(self.rows.view())?;
        let shared = linalg::product(self.rows.view(), (&offsets * site_variance).t());
        let shared = factor.whiten(shared.view());
        let misfit = &self.slopes - linalg::apply(self.rows.view(), site_mean.view());
        let mean = linalg::apply(offsets, site_mean.view())
            + linalg::apply(shared.t(), factor.whiten_one(misfit.view()).view());
        let mut covariance = linalg::gram((&offsets * &site_variance.sqrt()).view());
        // Room for the rounding of the difference.
        covariance
            .diag_mut()
            .mapv_inplace(|entry| entry * (1.0 + LEAST_ERROR.powi(2)));
        Ok((mean, covariance - linalg::gram(shared.t())))
    }

    /// Takes in `values` at these `offsets`, whose other parts have the covariance of `factor`.
    pub fn update(
        &mut self,
        offsets: ArrayView2<f64>,
        values: ArrayView1<f64>,
        factor: &Cholesky,
        sweeps: usize,
    ) -> Result<()> {
        let rows = concatenate![Axis(0), self.rows, factor.whiten(offsets)];
        let y = concatenate![Axis(0), self.slopes, factor.whiten_one(values)];
        self.posterior.update(rows.view(), y.view(), sweeps)
    }
}

//! Fitting a Gaussian process to values and slopes of f.
//!
//! A pass sets the hyperparameters by marginal likelihood, updates the sparse linear part, and then
//! takes the activity of each coordinate and the leading axes from the gradients of the result. Those
//! shape the kernel of the next pass.

mod descent;
mod family;
mod hyperparameter;
mod likelihood;
mod linear;
mod standardised;
mod turning;

use family::{Family, Layout};
use hyperparameter::{Name, Values};
use likelihood::{Likelihood, bend_of};
use linear::Linear;
pub(crate) use linear::Slopes;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};

use standardised::Standardised;

use super::{Quadrature, Spectrum};
use crate::error::Result;
use crate::linalg::{self, Cholesky};
use crate::model::GaussianProcess;
use crate::model::process::{Frame, Link, Pool, Stored, Summary};
use crate::random::{gaussian_matrix, stream};
use crate::statistics::median;

/// The most active coordinates have terms and length scales of their own.
const MOST_LEADING: usize = 64;

/// The axes that the kernel reads beside them. One under that share of the first is mostly the last
/// fit's own error, which the next would fit again.
const MOST_AXES: usize = 4;
const LEAST_AXIS: f64 = 0.05;

/// A squared score this far above the largest that chance is expected to give is an effect.
const SCREEN_MARGIN: f64 = 4.0;

/// Hyperparameters are set on at most this many points. Each step costs the cube.
const MOST_FOR_TUNING: usize = 400;

/// Sweeps of the linear part in each pass.
const SWEEPS: usize = 5;

/// What a process is fitted to, in the coordinates of its frame.
pub(crate) struct Observations<'a> {
    pub x: ArrayView2<'a, f64>,
    pub y: ArrayView1<'a, f64>,
    pub slopes: Option<&'a Slopes>,
    /// The least standard deviation of the noise in y.
    pub noise: f64,
    pub sample: &'a Quadrature,
}

/// A process, and how it does on each point when that is left out.
pub(crate) struct Conditioned {
    pub process: GaussianProcess,
    /// The errors, in units of the link's scale.
    pub errors: Array1<f64>,
    /// The same over the deviations that the process expected.
    pub surprises: Array1<f64>,
    /// The least and greatest value, standardised as by the link.
    pub range: [f64; 2],
}

/// What carries over from one fit to the next, so that a few more points cost a few more steps.
pub(crate) struct Regression {
    frame: Frame,
    values: Values,
    /// The mean squared derivative along each coordinate, up to a factor.
    activity: Array1<f64>,
    axes: Array2<f64>,
    axis_shares: Array1<f64>,
    linear: Option<Linear>,
    /// Whether the kernel of a span has parts for kinks.
    is_rough: bool,
}

impl Regression {
    /// `gradients` are any that were measured, one a row, in the frame's coordinates.
    pub fn new(frame: Frame, gradients: ArrayView2<f64>) -> Result<Self> {
        let dim = frame.dim();
        let mut regression = Self {
            values: Values::new(),
            activity: Array1::zeros(dim),
            axes: Array2::eye(if frame.span.is_some() { dim } else { 0 }),
            axis_shares: Array1::ones(if frame.span.is_some() { dim } else { 0 }),
            linear: None,
            is_rough: false,
            frame,
        };
        if regression.frame.span.is_none() {
            regression.axes = Array2::zeros((0, dim));
            let length = linalg::norm(gradients);
            if length > 0.0 {
                let root = (gradients.nrows() as f64).sqrt();
                regression.follow((&gradients / length * root).view())?;
            }
        }
        Ok(regression)
    }

    pub fn frame(&self) -> &Frame {
        &self.frame
    }

    pub fn is_rough(&self) -> bool {
        self.is_rough
    }

    /// Adds a rough kernel, and one along each of a few directions that are yet to be found.
    pub fn roughen(&mut self) {
        self.is_rough = true;
        self.values.clear();
    }

    /// Turns the span to suit the runs at `points` behind `process`, if they favour that.
    pub fn turn(
        &mut self,
        process: &GaussianProcess,
        points: ArrayView2<f64>,
        noise: f64,
    ) -> Result<bool> {
        let Some(span) = self
            .frame
            .span
            .as_mut()
            .filter(|span| span.nrows() < span.ncols())
        else {
            return Ok(false);
        };
        let turned = turning::turned(
            process,
            span,
            points,
            (noise / process.stored.link.scale).powi(2),
        )?;
        Ok(turned.map(|turned| *span = turned).is_some())
    }

    fn ridges(&self) -> usize {
        match self.frame.dim() {
            dim @ 2..=4 if self.is_rough => dim + 1,
            _ => 0,
        }
    }

    /// Takes the activity and the axes from `gradients`.
    fn follow(&mut self, gradients: ArrayView2<f64>) -> Result<()> {
        self.activity = linalg::column_energies(gradients) / gradients.nrows() as f64;
        let Spectrum { slopes, axes } = Spectrum::of_moments(gradients)?;
        let energies = slopes.pow2();
        if self.frame.span.is_some() {
            // Ridges are told by their weights on the axes, which must then stay.
            if !self.is_rough && axes.nrows() == self.frame.dim() {
                self.axes = axes;
            }
        } else if energies.sum() > 0.0 {
            let count = (energies.iter().take(MOST_AXES))
                .filter(|&&energy| energy >= LEAST_AXIS * energies[0])
                .count();
            self.axes = axes.slice_move(s![..count, ..]);
            self.axis_shares = &energies.slice(s![..count]) / energies.sum();
        }
        Ok(())
    }

    /// One pass, with at most `steps` of the hyperparameters.
    pub fn fit(&mut self, data: &Observations, steps: usize) -> Result<Conditioned> {
        let (dim, y) = (self.frame.dim(), Standardised::new(data));
        let spread = (3.0 * linalg::norm(data.x).powi(2) / data.x.len() as f64).max(f64::EPSILON);
        let origin = data
            .slopes
            .map_or_else(|| Array1::zeros(dim), |slopes| slopes.origin.clone());
        let offsets = &data.x - &origin;
        self.prepare_linear(data, &y, spread)?;
        let (summary, input_shares) = self.summary(spread);
        let summaries = summary.of(data.x);
        let family = Family::new(&Layout {
            summary: &summary,
            origin: summary
                .of(origin.view().insert_axis(Axis(0)))
                .slice_move(s![0, ..summary.linear_len()]),
            input_shares: input_shares.view(),
            axis_shares: self.axis_shares.view(),
            spread,
            least_noise: (data.noise / y.scale).min(1.0).powi(2),
            ridges: self.ridges(),
            is_rough: self.is_rough,
        });
        self.tune(&family, (summaries.view(), offsets.view()), &y, steps)?;

        let theta = family.read(&self.values);
        let bend = bend_of(theta[Family::BEND], y.bendable());
        let latent = y.values.mapv(|value| Link::latent(bend, value));
        let mut kernel = family.kernel(&theta);
        let factor = loop {
            match Cholesky::new(kernel.covariance(summaries.view())) {
                Ok(factor) => break factor,
                // More points than it was tuned on can take more rounding.
                Err(_) if kernel.noise < 1.0 => kernel.noise = 10.0 * kernel.nugget(),
                Err(error) => return Err(error),
            }
        };
        let (mut linear, mut linear_variances) = (Array1::zeros(dim), Array1::zeros(dim));
        let mut joint = None;
        if let Some(part) = &mut self.linear {
            part.update(offsets.view(), latent.view(), &factor, SWEEPS)?;
            (linear, linear_variances) =
                (part.posterior.mean.clone(), part.posterior.variance.clone());
            let (mean, doubt) = part.predict(offsets.view())?;
            joint = (Cholesky::new(doubt + kernel.covariance(summaries.view())).ok())
                .map(|factor| (factor, &latent - &mean));
        }
        let misfit = &latent - linalg::apply(offsets.view(), linear.view());
        let dual = factor.solve(misfit.view());
        let (all, misfit) = joint
            .as_ref()
            .map_or((&factor, &misfit), |(factor, misfit)| (factor, misfit));
        let precisions = all.precisions();
        let left_out = all.solve(misfit.view()) / &precisions;
        let surprises = &left_out * &precisions.sqrt();

        let width = y.range[1] - y.range[0];
        let link = Link {
            offset: y.offset,
            scale: y.scale,
            bend,
            bounds: [y.range[0] - width, y.range[1] + width],
        };
        // The mean of an exponential lies above the exponential of the mean.
        let expected = median(&precisions.recip().to_vec());
        let seen = left_out.pow2().mean().unwrap_or(0.0).min(latent.var(0.0));
        let shift = bend * expected.min(seen) / 2.0;
        let errors =
            (&latent - &left_out).mapv(|latent| link.standardised(latent + shift)) - &y.values;
        let stored = Stored {
            frame: self.frame.clone(),
            slice: Array2::zeros((0, dim)),
            radius: 0.0,
            link,
            constant: shift - origin.dot(&linear),
            linear,
            linear_variances,
            summary,
            kernel,
            points: summaries,
            dual,
            inflation: 1.0,
        };
        let process = GaussianProcess::factored(stored, factor);
        self.follow(
            data.sample
                .weigh(process.latent_slopes(data.sample.points.view()).1)
                .view(),
        )?;
        if self.linear.is_some() {
            self.activity += &process.stored.linear_variances;
            self.screen(&process, data.x, spread)?;
        }
        Ok(Conditioned {
            process,
            errors,
            surprises,
            range: y.range,
        })
    }

    fn prepare_linear(&mut self, data: &Observations, y: &Standardised, spread: f64) -> Result<()> {
        if let Some(linear) = &mut self.linear {
            linear.set_scale(y.scale);
        } else if self.frame.span.is_none() {
            let mut linear = Linear::new(
                data.slopes,
                self.frame.dim(),
                y.scale,
                (3.0 / spread).sqrt(),
            )?;
            if !linear.has_slopes() {
                // A first look, as if a third of the variance were noise.
                let factor = Cholesky::new(Array2::eye(y.values.len()) / 3.0 + 1.0)?;
                linear.update(data.x, y.values.view(), &factor, 3 * SWEEPS)?;
            }
            let (mean, variance) = (&linear.posterior.mean, &linear.posterior.variance);
            let energy = mean.pow2() + variance;
            if self.axes.is_empty() {
                self.follow(mean.view().insert_axis(Axis(0)))?;
                self.activity.fill(0.0);
            }
            self.activity += &(&energy / energy.sum());
            self.linear = Some(linear);
        }
        Ok(())
    }

    /// What the kernel is to read, and the share of the activity of each leading coordinate.
    fn summary(&self, spread: f64) -> (Summary, Array1<f64>) {
        let (mut leading, mut pools) = (Vec::new(), Vec::new());
        if let Some(linear) = &self.linear {
            leading.extend(0..self.frame.dim());
            leading.sort_by(|&a, &b| self.activity[b].total_cmp(&self.activity[a]));
            leading.truncate(MOST_LEADING);
            let slopes = &linear.posterior.mean;
            let sizes = (slopes.pow2() + &linear.posterior.variance).sqrt();
            let shapes = [
                (true, slopes.clone()),
                (true, sizes.pow2()),
                (true, sizes),
                (true, Array1::ones(slopes.len())),
                (false, slopes.clone()),
            ];
            pools.extend(shapes.into_iter().map(|(is_square, weights)| {
                // Each pool then has about unit variance.
                let deviation = 0.3 * spread.powf(if is_square { 1.0 } else { 1.5 });
                let weights =
                    &weights / linalg::norm(weights.view()).max(f64::MIN_POSITIVE) / deviation;
                let mean = f64::from(is_square) * weights.sum() * spread / 3.0;
                Pool {
                    is_square,
                    weights,
                    mean,
                }
            }));
        }
        let shares = self.activity.select(Axis(0), &leading) / self.activity.sum();
        (
            Summary {
                leading,
                axes: self.axes.clone(),
                pools,
            },
            shares,
        )
    }

    fn tune(
        &mut self,
        family: &Family,
        (summaries, offsets): (ArrayView2<f64>, ArrayView2<f64>),
        y: &Standardised,
        steps: usize,
    ) -> Result<()> {
        let count = y.values.len();
        let taken = count.min(MOST_FOR_TUNING);
        let rows = Vec::from_iter((0..taken).map(|row| row * count / taken));
        let linear = self
            .linear
            .as_ref()
            .map(|linear| linear.predict(offsets.select(Axis(0), &rows).view()));
        let values = y.values.select(Axis(0), &rows);
        let likelihood = Likelihood::new(
            family,
            summaries.select(Axis(0), &rows).view(),
            values.view(),
            y.bendable(),
            linear.transpose()?,
        );
        let descend = |values: &Values| {
            descent::minimise(
                |theta| likelihood.surprise(theta),
                family.read(values),
                steps,
            )
        };
        if self.ridges() > 0 && self.values.is_empty() {
            let weights = gaussian_matrix::<f64>(
                (self.ridges(), self.frame.dim()),
                &mut stream(0, "ridges", count),
            );
            self.values.extend(
                weights
                    .indexed_iter()
                    .map(|((ridge, axis), &weight)| (Name::RidgeWeight(ridge, axis), weight)),
            );
        }
        if let Some((theta, _)) = descend(&self.values).or_else(|| descend(&Values::new())) {
            family.write(theta, &mut self.values);
        }
        Ok(())
    }

    /// Raises the activity of any coordinate whose line or parabola would explain more of the residual
    /// than chance allows. Slopes do not see an input that f rounds, or one that is idle at the origin.
    fn screen(&mut self, process: &GaussianProcess, x: ArrayView2<f64>, spread: f64) -> Result<()> {
        let threshold = 2.0 * (x.ncols() as f64).ln() + SCREEN_MARGIN;
        for (features, gain) in [
            (x.to_owned(), 1.0),
            (x.pow2() - spread / 3.0, 4.0 * spread / 3.0),
        ] {
            let precisions =
                linalg::column_energies(process.factor()?.whiten(features.view()).view());
            let pulls = linalg::apply(features.t(), process.stored.dual.view());
            for ((activity, pull), precision) in self.activity.iter_mut().zip(pulls).zip(precisions)
            {
                if pull * pull > threshold * precision {
                    *activity = activity.max(gain * (pull / precision).powi(2));
                }
            }
        }
        Ok(())
    }
}

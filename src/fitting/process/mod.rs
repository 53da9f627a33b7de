//! Fitting a Gaussian process to values and slopes of f.
//!
//! A pass sets the hyperparameters by marginal likelihood, updates the sparse linear part, and then
//! takes the activity of each coordinate and the leading axes from the gradients of the result. Those
//! shape the kernel of the next pass.

mod blocks;
mod descent;
mod family;
mod hyperparameter;
mod likelihood;
mod linear;
mod screening;
mod search;
mod shaping;
mod spans;
mod standardised;
mod starts;
mod turning;

pub(crate) use blocks::Blocks;
use family::{Family, Layout};
use hyperparameter::{Name, Values};
use likelihood::{Likelihood, bend_of};
use linear::Linear;
pub(crate) use linear::Slopes;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};

use screening::screen;
pub(crate) use search::{MOST_FOR_SEARCH, Rows, Search, Trial};
use shaping::own_pulls;
use standardised::Standardised;

use super::Quadrature;
use crate::error::Result;
use crate::linalg::{self, Cholesky};
use crate::model::GaussianProcess;
use crate::model::process::{Frame, Kernel, Link, Stored};
use crate::random::{gaussian_matrix, stream};
use crate::statistics::median;

/// Hyperparameters are set on at most this many points. Each step costs the cube.
const MOST_FOR_TUNING: usize = 400;

/// More than any part of a kernel can have, so that it outweighs all their rounding.
const MOST_NOISE: f64 = 1e16;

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
    pub blocks: &'a Blocks,
    /// The covariance that doubt about the span adds, which only the left-out errors allow for.
    pub doubt: Option<ArrayView2<'a, f64>>,
}

/// A process, and how it does on each point when its block is left out.
#[derive(Clone)]
pub(crate) struct Conditioned {
    pub process: GaussianProcess,
    /// The errors, in units of the link's scale.
    pub errors: Array1<f64>,
    /// The same over the deviations that the process expected.
    pub surprises: Array1<f64>,
    /// The values on the latent scale, and their errors there.
    pub latent: Array1<f64>,
    pub left_out: Array1<f64>,
    /// The least and greatest value, standardised as by the link.
    pub range: [f64; 2],
}

/// What carries over from one fit to the next, so that a few more points cost a few more steps.
#[derive(Clone)]
pub(crate) struct Regression {
    frame: Frame,
    values: Values,
    /// The mean squared derivative along each coordinate, up to a factor.
    activity: Array1<f64>,
    axes: Array2<f64>,
    axis_shares: Array1<f64>,
    linear: Option<Linear>,
    /// For each point so far, how much its own value raised the linear part there. Slopes leave
    /// values little pull, and it is then empty.
    pulls: Array1<f64>,
    /// Whether the kernel of a span has parts for kinks.
    is_rough: bool,
    /// Whether a kernel on the inputs reads only a few, and leaves the rest to the linear part.
    is_plain: bool,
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
            pulls: Array1::zeros(0),
            is_rough: false,
            is_plain: false,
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

    fn without_gradients(frame: Frame) -> Result<Self> {
        let none = Array2::zeros((0, frame.dim()));
        Self::new(frame, none.view())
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

    /// Turns the span to suit the runs at `points` behind `process`, if they favour that. The share
    /// `kept` of the process's noise is left as such.
    pub fn turn(
        &mut self,
        process: &GaussianProcess,
        points: ArrayView2<f64>,
        noise: f64,
        kept: f64,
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
            kept,
        )?;
        Ok(turned.map(|turned| *span = turned).is_some())
    }

    fn ridges(&self) -> usize {
        match self.frame.dim() {
            dim @ 2..=4 if self.is_rough => dim + 1,
            _ => 0,
        }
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
        let mut summaries = summary.of(data.x);
        self.cross_fit(&summary, &mut summaries);
        let family = Family::new(&Layout {
            summary: &summary,
            origin: summary
                .of(origin.view().insert_axis(Axis(0)))
                .slice_move(s![0, ..summary.linear_len()]),
            input_shares: input_shares.view(),
            axis_shares: self.axis_shares.slice(s![..summary.axes.nrows()]),
            spread,
            least_noise: (data.noise / y.scale).min(1.0).powi(2),
            ridges: self.ridges(),
            is_rough: self.is_rough,
            has_blocks: !data.blocks.are_single(),
        });
        self.tune(
            &family,
            (summaries.view(), offsets.view()),
            (&y, data.blocks),
            steps,
        )?;

        let theta = family.read(&self.values);
        let bend = bend_of(theta[Family::BEND], y.bendable());
        let latent = y.values.mapv(|value| Link::latent(bend, value));
        let mut kernel = family.kernel(&theta);
        let shared = family
            .shared
            .as_ref()
            .map_or(0.0, |shared| shared.at(&theta));
        let covariance = |kernel: &Kernel| {
            let mut covariance = kernel.covariance(summaries.view());
            data.blocks.add(shared, &mut covariance);
            covariance
        };
        let factor = loop {
            match Cholesky::new(covariance(&kernel)) {
                Ok(factor) => break factor,
                // More points than it was tuned on can take more rounding.
                Err(_) if kernel.noise < MOST_NOISE => kernel.noise = 10.0 * kernel.nugget(),
                Err(error) => return Err(error),
            }
        };
        let (mut linear, mut linear_variances) = (Array1::zeros(dim), Array1::zeros(dim));
        let mut doubt = data
            .doubt
            .map(|doubt| (Array1::zeros(latent.len()), doubt.to_owned()));
        if let Some(part) = &mut self.linear {
            part.update(offsets.view(), latent.view(), &factor, SWEEPS)?;
            (linear, linear_variances) =
                (part.posterior.mean.clone(), part.posterior.variance.clone());
            doubt = Some(part.predict(offsets.view())?);
        }
        let joint = doubt.as_ref().and_then(|(mean, doubt)| {
            Some((
                Cholesky::new(covariance(&kernel) + doubt).ok()?,
                &latent - mean,
            ))
        });
        if let (Some((_, doubt)), Some((factor, misfit))) = (doubt, &joint)
            && self
                .linear
                .as_ref()
                .is_some_and(|linear| !linear.has_slopes())
        {
            self.pulls = own_pulls(doubt, factor, misfit.view());
        }
        let misfit = &latent - linalg::apply(offsets.view(), linear.view());
        let dual = factor.solve(misfit.view());
        let (all, misfit) = joint
            .as_ref()
            .map_or((&factor, &misfit), |(factor, misfit)| (factor, misfit));
        let [left_out, variances] = data.blocks.leave_out(all, misfit.view())?;
        let surprises = &left_out / &variances.sqrt();

        let width = y.range[1] - y.range[0];
        let link = Link {
            offset: y.offset,
            scale: y.scale,
            bend,
            bounds: [y.range[0] - width, y.range[1] + width],
        };
        // The mean of an exponential lies above the exponential of the mean.
        let expected = median(&variances.to_vec());
        let seen = left_out.pow2().mean().unwrap_or(0.0).min(latent.var(0.0));
        let shift = bend * expected.min(seen) / 2.0;
        let errors =
            (&latent - &left_out).mapv(|latent| link.standardised(latent + shift)) - &y.values;
        let screened = self.linear.as_ref().map(|linear| {
            // Where slopes were measured, they show the inputs of a product for less.
            let paired = if linear.has_slopes() {
                &[][..]
            } else {
                &summary.leading
            };
            screen(&factor, dual.view(), data.x, paired, spread)
        });
        // To a new point, what a block shares is noise.
        kernel.noise += shared;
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
        let process = GaussianProcess::new(stored, Some(factor).filter(|_| shared == 0.0));
        self.follow(
            data.sample
                .weigh(process.latent_slopes(data.sample.points.view()).1)
                .view(),
        )?;
        if let Some(screened) = screened {
            self.activity += &process.stored.linear_variances;
            (self.activity).zip_mut_with(&screened, |own, least| *own = own.max(*least));
        }
        Ok(Conditioned {
            process,
            errors,
            surprises,
            latent,
            left_out,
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
                let rest = Array2::<f64>::eye(y.values.len()) / 3.0 + 1.0;
                linear.update(
                    data.x,
                    y.values.view(),
                    &Cholesky::new(rest.clone())?,
                    3 * SWEEPS,
                )?;
                let (mean, doubt) = linear.predict(data.x)?;
                let factor = Cholesky::new(rest + &doubt)?;
                self.pulls = own_pulls(doubt, &factor, (&y.values - &mean).view());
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

    fn tune(
        &mut self,
        family: &Family,
        (summaries, offsets): (ArrayView2<f64>, ArrayView2<f64>),
        (y, blocks): (&Standardised, &Blocks),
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
            blocks.select(&rows),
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
}

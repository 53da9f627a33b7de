//! The model of a table, with its figures and findings.

use ndarray::{Array1, Axis};

use super::assessment::Assessment;
use super::held_out::Validated;
use super::polynomial::{constant, simplified};
use super::region::Region;
use crate::check::{Check, Finding};
use crate::context::Context;
use crate::data::Directions;
use crate::error::Result;
use crate::estimator::TruncatedSvd;
use crate::fitting::{Quadrature, Rows};
use crate::model::{GaussianProcess, Model, Profile};
use crate::pipeline::{Population, Sampled, Source};
use crate::real::Real;
use crate::synthesizer::surrogate::{directions, finish, inflate};

/// The error in the slopes is taken from at most this many times the estimate of what is missed.
const MARGIN_OF_ERROR: f64 = 2.0;

/// In so few coordinates a kernel resolves f, and what it takes for noise is noise.
const FEW_COORDINATES: usize = 12;

pub(super) struct Conclusion<T: Real> {
    pub model: Model<T>,
    pub check: Check,
    pub findings: Vec<Finding>,
    pub source: Source<T>,
}

impl<T: Real> Conclusion<T> {
    /// For `rows` whose output does not vary.
    pub fn constant(rows: &Rows, cx: &Context) -> Result<Self> {
        Ok(Self {
            model: constant(rows, cx)?,
            check: Check {
                points: rows.len(),
                ..Check::new(cx.tolerance)
            },
            findings: vec![Finding::NoVariation],
            source: Source::Gradients,
        })
    }
}

/// What the model is made of.
pub(super) struct Fitting<'a> {
    pub rows: &'a Rows,
    pub varying: &'a [usize],
    pub max_degree: Option<usize>,
    pub cx: &'a Context,
}

impl Fitting<'_> {
    pub fn conclude<T: Real>(
        &self,
        mut validated: Validated,
        region: &Region,
    ) -> Result<Conclusion<T>> {
        let (rows, cx) = (self.rows, self.cx);
        let sample = region.quadrature(&validated.fit.process, cx);
        let assessed = Assessment::new(&mut validated, rows, region, &sample, cx)?;
        let (mut process, mut missed, mut finding) =
            (validated.fit.process, assessed.missed, assessed.finding);
        let (slope_variances, unseen) = self.doubt_in_slopes(&assessed, &process, region);
        let spread = assessed.variance.sqrt() * process.stored.link.scale;
        inflate(&mut process, missed[0] * assessed.variance, &sample)?;

        let frame = process.stored.frame.clone();
        let sample = match region.is_stated {
            true => sample,
            false => Quadrature::even(frame.read(region.points(rows))),
        };
        let span = (frame.span.as_ref())
            .map(|span| Directions::new(cx.dim(), frame.inputs.clone(), span.mapv(T::of)))
            .transpose()?;
        let rank = if self.max_degree == Some(1) {
            Some(1)
        } else {
            cx.rank
        };
        let (subspace, _) = directions(
            &process,
            &sample,
            span.as_ref(),
            assessed.held_out,
            finding != Finding::Accurate,
            &TruncatedSvd::automatic(),
            &Context { rank, ..cx.clone() },
        )?;
        let seen = frame.read(rows.first(GaussianProcess::MAX_POINTS).x.view());
        finish(
            &mut process,
            assessed.shrinkage,
            subspace.basis(),
            seen.view(),
            cx,
        );

        let (model, population) = match self.max_degree.filter(|_| subspace.rank() > 0) {
            Some(degree) => {
                let points = region.points(rows);
                let simple =
                    simplified(subspace.basis(), degree, (rows, self.varying), points, cx)?;
                let gaps = (simple.values - process.means(frame.read(points).view())) / spread;
                let apart = gaps.pow2().mean().unwrap_or(0.0);
                // By the triangle inequality.
                let lower = (missed[1].sqrt() - apart.sqrt()).max(apart.sqrt() - missed[2].sqrt());
                missed = [
                    missed[0] + apart,
                    lower.max(0.0).powi(2),
                    (missed[2].sqrt() + apart.sqrt()).powi(2),
                ];
                if assessed.held_out + apart > cx.tolerance {
                    finding = Finding::Inaccurate;
                } else if missed[0] > cx.tolerance && finding == Finding::Accurate {
                    finding = Finding::Unchecked;
                }
                (
                    simple.model,
                    Population::of_profile(simple.gradients, unseen + apart),
                )
            }
            None => {
                let population = Population::of_process(&process, &sample, unseen)?;
                (
                    Model::new(cx.domain.clone(), subspace, Profile::Process(process))?,
                    population,
                )
            }
        };

        let mut findings = vec![finding];
        if region.doubts().next().is_some() {
            findings.retain(|&finding| finding == Finding::Inaccurate);
            findings.push(Finding::Unchecked);
            findings.extend(
                region
                    .is_stated
                    .then(|| Finding::Uncovered(region.uncovered())),
            );
        }
        findings.extend((!region.dependent().is_empty()).then_some(Finding::DependentInputs));
        findings.extend(
            cx.is_no_reduction(model.subspace().rank())
                .then_some(Finding::NoReduction),
        );
        let [estimate, lower, upper] = missed.map(|share| share.min(f64::MAX));
        Ok(Conclusion {
            check: Check {
                model_error: Some(estimate),
                interval: Some((lower, upper)),
                points: rows.len(),
                is_for_domain: region.is_stated,
                ..Check::new(cx.tolerance)
            },
            source: Source::Samples(Box::new(Sampled {
                population,
                slope_variances: cx
                    .domain
                    .spread(slope_variances.insert_axis(Axis(0)).view())
                    .remove_axis(Axis(0)),
                missing: region.missing(&cx.domain),
            })),
            model,
            findings,
        })
    }

    /// The variance of the slope along each coordinate, and all that the gradients may be off by, as
    /// shares of their mean square.
    fn doubt_in_slopes(
        &self,
        assessed: &Assessment,
        process: &GaussianProcess,
        region: &Region,
    ) -> (Array1<f64>, f64) {
        let [estimate, _, upper] = assessed.missed;
        let missed = upper.min(MARGIN_OF_ERROR * estimate);
        let mut variances =
            Array1::from_elem(self.cx.dim(), missed / self.rows.blocks.len() as f64);
        // Then the noise is no part of f, and harms the slopes only as it does in any regression.
        let frame = &process.stored.frame;
        let unseen = match frame.dim() <= FEW_COORDINATES {
            true => estimate - assessed.noise + variances[0] * frame.inputs.len() as f64,
            false => missed,
        };
        // All that dependent inputs do may be the work of any one of them.
        let dependent = region.dependent();
        let shared = region.shares(process).select(Axis(0), &dependent).sum();
        dependent
            .iter()
            .for_each(|&coordinate| variances[coordinate] += shared);
        (variances, unseen + shared)
    }
}

//! The model of Algorithm 5.

use ndarray::Array1;

use super::RidgeSynthesizer;
use super::paths::Paths;
use super::ranking::ranked_by_slope;
use crate::context::Context;
use crate::data::{Samples, Subspace};
use crate::error::{Result, require_count, require_nonzero, require_size};
use crate::function::Evaluator;
use crate::linalg;
use crate::model::{Additive, Model, Profile, ProfileFunction, chebyshev};
use crate::real::Real;
use crate::stage::{Plan, Stage};
use crate::statistics::standard_deviation;

/// The first degree tried. It gives a tanh on the unit ball four digits.
const FIRST_DEGREE: usize = 8;

/// The degree stops doubling before it passes this, which gives tanh(10 t) on the ball six digits.
const LAST_DEGREE: usize = 128;

/// Nor does it double past this many coefficients in all, whose fit takes seconds.
const MOST_COEFFICIENTS: usize = 2048;

/// A misfit within this many standard deviations of the noise of f cannot be reduced.
const NOISE_SIGMAS: f64 = 10.0;

/// Algorithm 5: a stand-alone f^(x) = c + sum of g^_j(a^_j . x), with an [`Additive`] profile.
///
/// Along the line t b^_j through the j-th vector of the dual basis, only g_j changes. Where that line
/// leaves the domain before a^_j . x has reached its extremes, the samples go on along the boundary,
/// and all profiles are fitted together. Each takes 3/2 queries a degree.
#[derive(Clone, Copy, Debug, Default)]
pub struct DualBasis {
    degree: Option<usize>,
}

impl DualBasis {
    /// With profiles of this degree, at most 1024. By default it doubles from 8 until the last fit
    /// predicts the new samples to the tolerance times their spread, or stops improving.
    pub fn with_degree(degree: usize) -> Self {
        let degree = Some(degree);
        Self { degree }
    }

    fn fit<T: Real>(
        &self,
        paths: &Paths<T>,
        paid: &Samples<f64>,
        f: &mut Evaluator<T>,
        cx: &Context,
    ) -> Result<Additive> {
        let (ranges, weights) = (paths.ranges(), paths.ridges.weights().mapv(T::f64));
        let y = |samples: &Samples<f64>| linalg::product(samples.points(), weights.t());
        let fit = |samples: &Samples<f64>, degree| {
            Additive::fit(y(samples).view(), samples.values(), &ranges, degree)
        };
        let mut degree = self.degree.unwrap_or(FIRST_DEGREE);
        let mut profile = fit(&sample(paths, degree, paid, f)?, degree)?;
        let mut last_misfit = f64::INFINITY;
        while self.degree.is_none()
            && 2 * degree <= LAST_DEGREE
            && 2 * degree * ranges.len() <= MOST_COEFFICIENTS
            && f.remaining() >= intervals(degree) * ranges.len() + cx.check_points
        {
            degree *= 2;
            let samples = sample(paths, degree, paid, f)?;
            let errors = profile.values(y(&samples).view()) - samples.values();
            let misfit = linalg::largest_magnitude(errors.view());
            profile = fit(&samples, degree)?;

            let spread = standard_deviation(&samples.values().to_vec());
            let noise = f.noise_at(linalg::largest_magnitude(samples.values()));
            let is_resolved = misfit <= (cx.tolerance * spread).max(NOISE_SIGMAS * noise);
            // A steep profile also gains little at first, but then its misfit is still large.
            let has_stalled = misfit > last_misfit / 2.0 && misfit <= cx.tolerance.sqrt() * spread;
            if is_resolved || has_stalled {
                break;
            }
            last_misfit = misfit;
        }
        Ok(profile)
    }
}

impl Stage for DualBasis {
    fn check(&self, _plan: &Plan) -> Result<()> {
        let degree = self.degree.unwrap_or(FIRST_DEGREE);
        require_nonzero("the degree", degree)?;
        require_size("the degree", &[degree], 1024, "use a lower one")
    }
}

impl<T: Real> RidgeSynthesizer<T> for DualBasis {
    /// Ridges can span everything, and then only the check of the profiles speaks for them.
    fn finds_directions(&self) -> bool {
        true
    }

    fn synthesize(
        &self,
        subspace: &Subspace<T>,
        paid: &Samples<T>,
        f: &mut Evaluator<T>,
        cx: &Context,
    ) -> Result<Model<T>> {
        self.check(&Plan::default())?;
        let ridges = subspace.directions();
        require_count("entries in each direction", cx.dim(), ridges.dim())?;
        require_count(
            "inputs in each sample",
            ridges.inputs().len(),
            paid.points().ncols(),
        )?;
        let paths = Paths::new(ridges, &cx.domain)?;
        let profile = self.fit(&paths, &paid.to_f64(), f, cx)?;
        let subspace = ranked_by_slope(subspace, &profile, cx)?;
        Model::new(cx.domain.clone(), subspace, Profile::Additive(profile))
    }
}

/// `paid`, and f at Chebyshev nodes of each path. Those of half the degree are among them.
fn sample<T: Real>(
    paths: &Paths<T>,
    degree: usize,
    paid: &Samples<f64>,
    f: &mut Evaluator<T>,
) -> Result<Samples<f64>> {
    let ridges = paths.ridges;
    let mut shares = chebyshev::nodes(intervals(degree));
    // Every path goes through the origin, which is sampled once, last.
    shares.retain(|&share| share != 0.0);
    let point = |index: usize| match index / shares.len() {
        ridge if ridge < ridges.count() => paths.point(ridge, shares[index % shares.len()]),
        _ => Array1::zeros(ridges.dim()),
    };
    let mut samples = paid.clone();
    let values = f.values_reusing(ridges.count() * shares.len() + 1, point)?;
    for (index, value) in values.into_iter().enumerate() {
        if let Some(value) = value {
            let entries = ridges.gather(point(index).view()).mapv(T::f64);
            samples.push(entries.view(), value.f64());
        }
    }
    Ok(samples)
}

/// Half as many nodes again as coefficients: they average noise, and stand in for failed runs.
fn intervals(degree: usize) -> usize {
    degree + degree.div_ceil(2)
}

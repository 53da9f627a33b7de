//! The model of Algorithm 5.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2};

use super::RidgeSynthesizer;
use crate::context::Context;
use crate::data::{Directions, Samples, Subspace};
use crate::domain::Domain;
use crate::error::{Result, require_count, require_nonzero, require_size};
use crate::function::Evaluator;
use crate::linalg::{self, LeastSquares};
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
        paid: &Table,
        f: &mut Evaluator<T>,
        cx: &Context,
    ) -> Result<Additive> {
        let ranges: Vec<_> = paths
            .each
            .iter()
            .map(|path| (-path.reach, path.reach))
            .collect();
        let fit =
            |table: &Table, degree| Additive::fit(table.y.view(), table.values(), &ranges, degree);
        let mut degree = self.degree.unwrap_or(FIRST_DEGREE);
        let mut profile = fit(&paths.sample(degree, paid, f)?, degree)?;
        let mut last_misfit = f64::INFINITY;
        while self.degree.is_none()
            && 2 * degree <= LAST_DEGREE
            && 2 * degree * ranges.len() <= MOST_COEFFICIENTS
            && f.remaining() >= intervals(degree) * ranges.len() + cx.check_points
        {
            degree *= 2;
            let table = paths.sample(degree, paid, f)?;
            let errors = profile.values(table.y.view()) - table.values();
            let misfit = linalg::largest_magnitude(errors.view());
            profile = fit(&table, degree)?;

            let spread = standard_deviation(&table.values);
            let noise = f.noise_at(linalg::largest_magnitude(table.values()));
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
        let weights = ridges.weights().mapv(T::f64);
        let paid = Table {
            y: linalg::product(paid.points().mapv(T::f64).view(), weights.t()),
            values: paid.values().mapv(T::f64).to_vec(),
        };
        let paths = Paths::new(ridges, weights.view(), &cx.domain)?;
        let profile = self.fit(&paths, &paid, f, cx)?;
        let subspace = ranked_by_slope(subspace, &profile, cx)?;
        Model::new(cx.domain.clone(), subspace, Profile::Additive(profile))
    }
}

/// Values of f, and the coordinates A x of their points.
#[derive(Clone)]
struct Table {
    y: Array2<f64>,
    values: Vec<f64>,
}

impl Table {
    fn values(&self) -> ArrayView1<'_, f64> {
        ArrayView1::from(&self.values)
    }
}

/// For each ridge, a curve in the domain on which a^_j . x takes all of its values.
struct Paths<'a, T: Real> {
    ridges: &'a Directions<T>,
    weights: ArrayView2<'a, f64>,
    domain: &'a Domain,
    each: Vec<Path<T>>,
}

struct Path<T: Real> {
    /// The span of a^_j alone.
    line: Subspace<T>,
    /// The largest a^_j . x in the domain.
    reach: f64,
    /// Where it is reached, on the inputs of the ridges.
    summit: Array1<f64>,
    /// b^_j, on the same inputs.
    dual: Array1<f64>,
}

impl<'a, T: Real> Paths<'a, T> {
    fn new(
        ridges: &'a Directions<T>,
        weights: ArrayView2<'a, f64>,
        domain: &'a Domain,
    ) -> Result<Self> {
        // The rows of (A A^T)^-1 A are the dual vectors that lie in the span.
        let duals = LeastSquares::new(linalg::product(weights, weights.t()).view())?.solve(weights);
        let mut each = Vec::new();
        for (a, dual) in weights.rows().into_iter().zip(duals.rows()) {
            let unit = &a / linalg::norm(a);
            let summit = match domain.is_ball() {
                true => unit.clone(),
                false => a.signum(),
            };
            let row = unit.mapv(T::of).insert_axis(ndarray::Axis(0));
            let line = Directions::new(ridges.dim(), ridges.inputs().to_vec(), row)?;
            each.push(Path {
                line: Subspace::new(line, Array1::zeros(0))?,
                reach: a.dot(&summit),
                summit,
                dual: dual.to_owned(),
            });
        }
        Ok(Self {
            ridges,
            weights,
            domain,
            each,
        })
    }

    /// The point of the domain nearest to t b^_j with a^_j . x = t, where t is `share` of the reach.
    fn point(&self, path: &Path<T>, share: f64) -> Array1<T> {
        let spread = |values: Array1<f64>| {
            let mut point = Array1::zeros(self.ridges.dim());
            for (&input, value) in self.ridges.inputs().iter().zip(values) {
                point[input] = T::of(value);
            }
            point
        };
        let on_level = spread(&path.summit * share);
        let wanted = spread(&path.dual * (share * path.reach));
        path.line.slide(self.domain, on_level.view(), wanted)
    }

    /// `paid`, and f at Chebyshev nodes of each path. Those of half the degree are among them.
    fn sample(&self, degree: usize, paid: &Table, f: &mut Evaluator<T>) -> Result<Table> {
        let mut shares = chebyshev::nodes(intervals(degree));
        // Every path goes through the origin, which is sampled once, last.
        shares.retain(|&share| share != 0.0);
        let point = |index: usize| match self.each.get(index / shares.len()) {
            Some(path) => self.point(path, shares[index % shares.len()]),
            None => Array1::zeros(self.ridges.dim()),
        };
        let mut table = paid.clone();
        let values = f.values_reusing(self.each.len() * shares.len() + 1, point)?;
        for (index, value) in values.into_iter().enumerate() {
            if let Some(value) = value {
                let x = self.ridges.gather(point(index).view()).mapv(T::f64);
                let y = self.weights.dot(&x);
                table.y.push_row(y.view()).expect("the lengths agree");
                table.values.push(value.f64());
            }
        }
        Ok(table)
    }
}

/// Half as many nodes again as coefficients: they average noise, and stand in for failed runs.
fn intervals(degree: usize) -> usize {
    degree + degree.div_ceil(2)
}

/// The same ridges, with the basis and eigenvalues of the model's gradients. An estimator that saw
/// only Hessians cannot know how much each direction matters.
fn ranked_by_slope<T: Real>(
    subspace: &Subspace<T>,
    profile: &Additive,
    cx: &Context,
) -> Result<Subspace<T>> {
    /// Enough for the eigenvalues to about a tenth.
    const POINTS: usize = 256;
    let ridges = subspace.directions();
    let mut y = Array2::zeros((POINTS, ridges.count()));
    for (index, mut row) in y.rows_mut().into_iter().enumerate() {
        let point = cx.domain.draw(&mut cx.rng("slope point", index));
        row.assign(&ridges.coordinates(point.view()).mapv(T::f64));
    }
    let slopes = profile.gradients(y.view()).mapv(T::of);
    let gradients = linalg::product(ridges.weights().t(), slopes.t());
    let ranked = Subspace::from_ridges_and_derivatives(ridges.clone(), gradients.view(), POINTS)?;
    Ok((subspace.remarks().iter()).fold(ranked, Subspace::with_remark))
}

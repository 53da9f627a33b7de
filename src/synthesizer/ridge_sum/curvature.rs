//! The inner run: Hessians within the span, and a first estimate of the ridges from them.

use ndarray::{Array1, Array2, ArrayView1, Axis};

use super::{is_noisy, negligible_slope, point_in_span};
use crate::context::Context;
use crate::data::{Derivatives, Subspace};
use crate::decoder::{BackProjection, System};
use crate::domain::Domain;
use crate::error::Result;
use crate::estimator::{SubspaceEstimator, squares_of};
use crate::function::{Evaluator, Phase};
use crate::linalg;
use crate::oracle::SecondDifference;
use crate::real::Real;
use crate::sensing::Sensing;
use crate::statistics::median;

/// The Hessians of each attempt are taken at points shrunk by these factors: a steep profile is
/// curved only near its middle. Two Hessians would do for exact values; noise takes all.
const SHRINKAGE: [f64; 6] = [0.95, 0.9, 0.2, 0.6, 0.9, 0.95];
const HESSIANS_WITHOUT_NOISE: usize = 4;

/// Noise and truncation of a central second difference balance at this times the fourth root of
/// the noise over the fourth derivative.
const STEP_FACTOR: f64 = 3.0;
const LONGEST_STEP: f64 = 0.1;

/// A step above this may be too long for a steep profile, whose Hessians then look like no sum's.
/// They are taken again with a step shorter by this factor.
const SAFE_STEP: f64 = 0.01;
const SHORTER_STEP: f64 = 0.3;

const RETRIES: u8 = 3;

/// Rounds of fresh points in place of those at which f fails. Each such point costs one query.
const REPLACEMENTS: usize = 12;

/// Ridges are not worth fitting if the Hessians are this far from the span of their squares, unless
/// by noise.
const GROSS_MISFIT: f64 = 0.03;

/// The oracle's estimate of its error can be low, so curvature must also be this many times the
/// misfit, and this share of all.
const CLEAR_OF_MISFIT: f64 = 5.0;
const LEAST_CURVATURE: f64 = 1e-5;

/// The share of a Hessian that truncation can take, for the fastest profile that can be fitted.
const TRUNCATION: f64 = 3e-4;

/// A smaller misfit than this is no evidence: the estimator may leave as much of a true sum's.
const LEAST_MISFIT: f64 = 1e-3;

/// A Hessian is taken again with a step shorter by this factor. The change is half of its truncation
/// error and twice its noise, and a kink within the step shows too.
const SECOND_OPINION: f64 = 0.7;

/// A misfit of this many times those changes is no error of measurement.
const MISFIT_OVER_CHANGE: f64 = 5.0;

/// What the Hessians show.
pub(super) enum Axes {
    /// Unit rows in the coordinates of the span: ridges with clear curvature, and guesses at the rest
    /// that complete a basis.
    Found { rows: Array2<f64>, curved: usize },
    /// The Hessians are accurate, and have no common axes.
    Refuted,
    /// They are too few, or too inaccurate to tell.
    Unknown,
}

pub(super) struct Curvature<'s, T: Real> {
    span: &'s Subspace<T>,
    hessians: Vec<Hessian<T>>,
    points_drawn: usize,
    step: f64,
}

struct Hessian<T: Real> {
    point: Array1<T>,
    system: System<T>,
    /// Its distance from the span of the squares of the last ridges.
    misfit: f64,
}

impl<T: Real> Hessian<T> {
    fn packed(&self) -> Array2<f64> {
        self.system.y().mapv(T::f64)
    }
}

fn hessian_count<T: Real>(f: &Evaluator<T>) -> usize {
    if is_noisy(f) {
        SHRINKAGE.len()
    } else {
        HESSIANS_WITHOUT_NOISE
    }
}

impl<'s, T: Real> Curvature<'s, T> {
    pub fn new(span: &'s Subspace<T>, f: &Evaluator<T>) -> Self {
        Self {
            span,
            hessians: Vec::new(),
            points_drawn: 0,
            step: step(f),
        }
    }

    pub fn cost(rank: usize, f: &Evaluator<T>) -> usize {
        hessian_count(f) * SecondDifference::central().queries(rank)
    }

    /// Takes more Hessians, half of them at `chosen` points if there are any, and finds their axes.
    pub fn find_axes(
        &mut self,
        chosen: &[Array1<T>],
        estimator: &dyn SubspaceEstimator<T>,
        f: &mut Evaluator<T>,
    ) -> Result<Axes> {
        self.add_hessians(chosen, f)?;
        if self.hessians.len() < 2 {
            return Ok(Axes::Unknown);
        }
        let inner = Context {
            domain: Domain::ball(self.span.rank())?,
            ..f.context().clone()
        };
        let systems: Vec<_> = self.hessians.iter().map(|own| own.system.clone()).collect();
        let decoded = Derivatives::decode(&systems, &BackProjection::default())?;
        let ridges = estimator.estimate(&decoded, &inner)?;
        let ridges = ridges.directions().to_dense().mapv(T::f64);
        let (curvatures, noise) = (self.explain_by(&ridges)?, decoded.noise_floor().f64());

        // Curvature that the tolerance does not need may be that of anything.
        let negligible = negligible_slope(self.span, f);
        let least = (GROSS_MISFIT * self.size()).max(noise / GROSS_MISFIT);
        if self.misfit() <= least.max(negligible) {
            let clear = (CLEAR_OF_MISFIT * self.misfit()).clamp(noise, noise / GROSS_MISFIT);
            let clear = clear.max(LEAST_CURVATURE * self.size());
            let (mut order, faint): (Vec<usize>, Vec<usize>) =
                (0..ridges.nrows()).partition(|&ridge| curvatures[ridge] > clear);
            let curved = order.len();
            order.extend(faint);
            let rows = completed(ridges.select(Axis(0), &order))?;
            return Ok(Axes::Found { rows, curved });
        }
        if self.refutes_a_sum(f)? {
            return Ok(Axes::Refuted);
        }
        self.hessians.clear();
        let shorter = SHORTER_STEP * self.step;
        if self.step <= SAFE_STEP || shorter < f.context().domain.shortest_step::<T>() {
            return Ok(Axes::Unknown);
        }
        self.step = shorter;
        self.find_axes(chosen, estimator, f)
    }

    /// Whether the Hessians are further from having common axes than their errors can explain. It
    /// measures those by taking each again.
    pub fn refutes_a_sum(&self, f: &mut Evaluator<T>) -> Result<bool> {
        let step = SECOND_OPINION * self.step;
        if self.misfit() <= LEAST_MISFIT * self.size()
            || step < f.context().domain.shortest_step::<T>()
        {
            return Ok(false);
        }
        let mut change = 0.0_f64;
        for first in &self.hessians {
            let Some(second) = self.measure(first.point.clone(), step, f)? else {
                return Ok(false);
            };
            change = change.hypot(linalg::norm((second.packed() - first.packed()).view()));
            if MISFIT_OVER_CHANGE * change > self.misfit() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether the Hessians are those of a sum, as far as they are accurate.
    pub fn suits_a_sum(&self) -> bool {
        let noises = self.hessians.iter().map(|own| own.system.noise()[0].f64());
        self.misfit() <= (TRUNCATION * self.size()).max(noises.fold(0.0, f64::hypot))
    }

    fn size(&self) -> f64 {
        let sizes = (self.hessians.iter()).map(|own| linalg::norm(own.packed().view()));
        sizes.fold(0.0, f64::hypot)
    }

    fn misfit(&self) -> f64 {
        let misfits = self.hessians.iter().map(|own| own.misfit);
        misfits.fold(0.0, f64::hypot)
    }

    /// Sets the misfit of each Hessian, and returns how curved each ridge is over all. That is judged by
    /// the median, since one Hessian across a kink has axes that mean nothing.
    fn explain_by(&mut self, ridges: &Array2<f64>) -> Result<Array1<f64>> {
        let squares = squares_of(ridges.view())?;
        let mut sizes = Array2::zeros((ridges.nrows(), self.hessians.len()));
        for (hessian, mut sizes) in self.hessians.iter_mut().zip(sizes.columns_mut()) {
            let packed = hessian.packed();
            hessian.misfit = linalg::norm(squares.residual(packed.view()).view());
            sizes.assign(&squares.solve_one(packed.column(0)).abs());
        }
        let count = (self.hessians.len() as f64).sqrt();
        Ok(sizes.map_axis(Axis(1), |own| count * median(&own.to_vec())))
    }

    fn add_hessians(&mut self, chosen: &[Array1<T>], f: &mut Evaluator<T>) -> Result<()> {
        let cx = f.context().clone();
        let largest = linalg::largest_magnitude(self.span.basis().weights()).f64();
        let reach = 2.0 * self.step * cx.domain.reach(largest, 1.0);
        let mut chosen = chosen.iter().take(hessian_count(f) / 2);
        for shrinkage in SHRINKAGE.into_iter().take(hessian_count(f)) {
            for _ in 0..=REPLACEMENTS {
                let fresh = || {
                    point_in_span(self.span, &cx, "Hessian point", self.points_drawn)
                        * T::of(shrinkage)
                };
                let mut point = chosen.next().cloned().unwrap_or_else(fresh);
                cx.domain.make_room(point.view_mut(), reach);
                self.points_drawn += 1;
                if let Some(hessian) = self.measure(point, self.step, f)? {
                    self.hessians.push(hessian);
                    break;
                }
            }
        }
        Ok(())
    }

    /// `None` if f fails there, or the budget does not pay for it.
    fn measure(
        &self,
        point: Array1<T>,
        step: f64,
        f: &mut Evaluator<T>,
    ) -> Result<Option<Hessian<T>>> {
        let basis = self.span.basis();
        let sparse =
            |row: ArrayView1<T>| basis.inputs().iter().copied().zip(row.to_vec()).collect();
        let rows: Vec<Vec<(usize, T)>> = basis.weights().rows().into_iter().map(sparse).collect();
        let phi = Sensing::from_sparse_rows(basis.dim(), &rows)?;
        let oracle = SecondDifference::central().with_step(step).retries(RETRIES);
        let system = f.during(Phase::Sampling, |f| {
            oracle.restricted(f, point.view().insert_axis(Axis(0)), &phi)
        })?;
        Ok((system.y().ncols() == 1).then_some(Hessian {
            point,
            system,
            misfit: 0.0,
        }))
    }
}

fn step<T: Real>(f: &Evaluator<T>) -> f64 {
    let domain = &f.context().domain;
    let measured = f.calibration().filter(|known| known.slope > 0.0);
    let relative_noise = measured.map_or(0.0, |known| known.noise / known.third_derivative());
    let step = STEP_FACTOR * relative_noise.max(domain.resolution::<T>()).powf(0.25);
    step.min(LONGEST_STEP).max(domain.shortest_step::<T>())
}

/// `rows`, and after them orthonormal rows that complete a basis.
fn completed(mut rows: Array2<f64>) -> Result<Array2<f64>> {
    let (count, dim) = rows.dim();
    let axes = linalg::symmetric_eigen(linalg::product(rows.t(), rows.view()).view())?.vectors;
    for axis in axes.columns().into_iter().take(dim.saturating_sub(count)) {
        rows.push_row(axis).expect("the lengths agree");
    }
    Ok(rows)
}

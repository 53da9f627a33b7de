//! The inner run: Hessians within the span, and a first estimate of the ridges from them.

use ndarray::{Array1, Array2, Axis};

use super::{is_noisy, point_in_span};
use crate::context::Context;
use crate::data::{Derivatives, Subspace};
use crate::decoder::{BackProjection, System};
use crate::domain::Domain;
use crate::error::Result;
use crate::estimator::SubspaceEstimator;
use crate::function::{Evaluator, Phase};
use crate::hessian::{pack, packed_len};
use crate::linalg::{self, LeastSquares};
use crate::oracle::SecondDifference;
use crate::real::Real;
use crate::sensing::Sensing;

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

/// The Hessians of a sum are not this far from the span of its ridges' squares, unless by noise.
const MISFIT_OF_NO_SUM: f64 = 0.03;

pub(super) struct Curvature<'s, T: Real> {
    span: &'s Subspace<T>,
    systems: Vec<System<T>>,
    points_drawn: usize,
    step: f64,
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
            systems: Vec::new(),
            points_drawn: 0,
            step: step(f),
        }
    }

    pub fn cost(rank: usize, f: &Evaluator<T>) -> usize {
        hessian_count(f) * SecondDifference::central().queries(rank)
    }

    /// Takes more Hessians, half of them at `chosen` points if there are any. Returns as many unit
    /// rows as the span has dimensions, over its inputs: the ridges, then directions with no curvature.
    /// `None` if the Hessians have no common axes.
    pub fn find_ridges(
        &mut self,
        chosen: &[Array1<T>],
        estimator: &dyn SubspaceEstimator<T>,
        f: &mut Evaluator<T>,
    ) -> Result<Option<Array2<f64>>> {
        f.during(Phase::Sampling, |f| self.measure(chosen, f))?;
        let rank = self.span.rank();
        let inner = Context {
            domain: Domain::ball(rank)?,
            ..f.context().clone()
        };
        let hessians = Derivatives::decode(&self.systems, &BackProjection::default())?;
        let ridges = estimator
            .estimate(&hessians, &inner)?
            .directions()
            .to_dense()
            .mapv(T::f64);
        if self.has_no_common_axes(&ridges, hessians.noise_floor().f64())? {
            let shorter = SHORTER_STEP * self.step;
            if self.step <= SAFE_STEP || shorter < f.context().domain.shortest_step::<T>() {
                return Ok(None);
            }
            (self.step, self.systems) = (shorter, Vec::new());
            return self.find_ridges(chosen, estimator, f);
        }
        let rows = completed(ridges)?;
        Ok(Some(linalg::product(
            rows.view(),
            self.span.basis().weights().mapv(T::f64).view(),
        )))
    }

    fn measure(&mut self, chosen: &[Array1<T>], f: &mut Evaluator<T>) -> Result<()> {
        let (cx, basis) = (f.context().clone(), self.span.basis());
        let step = self.step;
        let reach = 2.0
            * step
            * cx.domain
                .reach(linalg::largest_magnitude(basis.weights()).f64(), 1.0);
        let rows: Vec<Vec<(usize, T)>> = (basis.weights().rows().into_iter())
            .map(|row| {
                basis
                    .inputs()
                    .iter()
                    .copied()
                    .zip(row.iter().copied())
                    .collect()
            })
            .collect();
        let phi = Sensing::from_sparse_rows(cx.dim(), &rows)?;
        let oracle = SecondDifference::central().with_step(step).retries(RETRIES);

        // A point at which f fails is replaced by a fresh one.
        let (wanted, mut chosen) = (hessian_count(f), chosen.iter().take(hessian_count(f) / 2));
        let mut measured = 0;
        for _ in 0..=RETRIES {
            let mut points = Array2::zeros((wanted - measured, cx.dim()));
            for (mut point, shrinkage) in points.rows_mut().into_iter().zip(SHRINKAGE) {
                let fresh = || {
                    point_in_span(self.span, &cx, "Hessian point", self.points_drawn)
                        * T::of(shrinkage)
                };
                point.assign(&chosen.next().cloned().unwrap_or_else(fresh));
                cx.domain.make_room(point, reach);
                self.points_drawn += 1;
            }
            let system = oracle.restricted(f, points.view(), &phi)?;
            measured += system.y().ncols();
            self.systems.push(system);
            if measured == wanted {
                break;
            }
        }
        Ok(())
    }

    fn has_no_common_axes(&self, ridges: &Array2<f64>, noise: f64) -> Result<bool> {
        let mut squares = Array2::zeros((packed_len(ridges.ncols()), 0));
        for ridge in ridges.axis_chunks_iter(Axis(0), 1) {
            squares
                .push_column(pack(linalg::product(ridge.t(), ridge).view())?.view())
                .expect("the lengths agree");
        }
        let squares = LeastSquares::new(squares.view())?;
        Ok(self.systems.iter().any(|system| {
            let hessians = system.y().mapv(T::f64);
            let misfit = linalg::norm(squares.residual(hessians.view()).view());
            misfit
                > (MISFIT_OF_NO_SUM * linalg::norm(hessians.view())).max(noise / MISFIT_OF_NO_SUM)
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

//! The ridges of a sum, from a few Hessians and with no orthogonality.
//!
//! Every Hessian is A^T D A with a diagonal D. So there is a V = A^-T that makes all V H V^T diagonal
//! at once. Two Hessians give it as an eigenproblem, and all of them then refine it.

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use super::SubspaceEstimator;
use super::hessians::{on_inputs_in_use, squares_of};
use crate::context::Context;
use crate::data::{Derivatives, Directions, Subspace};
use crate::error::{Result, require};
use crate::hessian::{pack, unpack};
use crate::linalg::{self, LeastSquares};
use crate::random::{Generator, gaussian_vector};
use crate::real::Real;
use crate::stage::{Order, Plan, Stage};
use crate::statistics::position_of_largest;

/// Random pairs of mixed Hessians to start from; one with close eigenvalues is a poor start.
const STARTS: usize = 8;

/// Near the answer the steps converge quadratically, so most of these are for a poor start.
const MOST_STEPS: usize = 40;

/// A longer step leaves the range in which it is nearly linear.
const LONGEST_STEP: f64 = 0.5;

/// The oracle's error estimate is cautious: what is truly noise lies about this far below it.
const NOISE_BELOW_ESTIMATE: f64 = 30.0;

/// The directions of a sum of ridges, however skew, from two or more Hessians. It finds their number
/// too, up to the dimension. Quadratic terms come out as some set of axes of their span.
#[derive(Clone, Copy, Debug, Default)]
pub struct JointDiagonalisation;

impl Stage for JointDiagonalisation {
    fn check(&self, plan: &Plan) -> Result<()> {
        let points = plan.points.unwrap_or(2);
        require(
            points >= 2,
            "the number of points",
            points,
            "joint diagonalisation needs at least 2",
        )
    }
}

impl<T: Real> SubspaceEstimator<T> for JointDiagonalisation {
    fn order(&self) -> Order {
        Order::Hessian
    }

    fn estimate(&self, x: &Derivatives<T>, cx: &Context) -> Result<Subspace<T>> {
        let (inputs, packed) = on_inputs_in_use(x, cx.dim())?;
        let size = linalg::largest_magnitude(packed.view()).f64();
        if size == 0.0 {
            return Ok(Subspace::empty(cx.dim()));
        }
        let packed = packed.mapv(|entry| entry.f64() / size);
        let hessians: Vec<_> = packed
            .columns()
            .into_iter()
            .map(unpack)
            .collect::<Result<_>>()?;
        let views: Vec<_> = hessians.iter().map(|hessian| hessian.view()).collect();
        let stacked = ndarray::concatenate(Axis(1), &views).expect("the sizes agree");
        let noise = (x.noise_floor().f64() / size).max(T::epsilon().f64());

        let curved = curved_span(stacked.view(), noise)?;
        if curved.nrows() == 0 {
            return Ok(Subspace::empty(cx.dim()));
        }
        let within: Vec<_> = hessians
            .iter()
            .map(|hessian| transform(curved.view(), hessian))
            .collect();
        let rows = linalg::product(
            diagonalise(&within, noise, &mut cx.rng("joint start", 0))?.view(),
            curved.view(),
        );
        let ridges = Directions::new(cx.dim(), inputs, rows.mapv(T::of))?;
        Subspace::from_ridges_and_derivatives(
            ridges,
            stacked.mapv(|entry| T::of(entry * size)).view(),
            x.count(),
        )
    }
}

/// Orthonormal rows that span the directions with curvature: the widest gap below the noise ends them.
fn curved_span(stacked: ArrayView2<f64>, noise: f64) -> Result<Array2<f64>> {
    let svd = linalg::svd(stacked)?;
    // Exact Hessians leave only the rounding of the decomposition itself.
    let noise = noise.max(8.0 * f64::EPSILON * svd.values[0]);
    let clear = svd.values.iter().filter(|&&value| value > noise).count();
    let bottom = noise / NOISE_BELOW_ESTIMATE;
    let value = |rank: usize| {
        svd.values
            .get(rank)
            .map_or(bottom, |value| value.max(bottom))
    };
    let gaps = (clear..=svd.values.len())
        .map(|rank| rank.checked_sub(1).map_or(noise, value) / value(rank));
    let rank = clear + position_of_largest(gaps).unwrap_or(0);
    Ok(svd.left.slice(s![.., ..rank]).t().to_owned())
}

/// V H V^T.
fn transform(v: ArrayView2<f64>, hessian: &Array2<f64>) -> Array2<f64> {
    linalg::product(linalg::product(v, hessian.view()).view(), v.t())
}

fn inverse(matrix: ArrayView2<f64>) -> Result<Array2<f64>> {
    Ok(LeastSquares::new(matrix)?.solve(Array2::eye(matrix.nrows()).view()))
}

/// A candidate for A, with unit rows.
struct Candidate {
    rows: Array2<f64>,
    /// V H V^T for each Hessian.
    transformed: Vec<Array2<f64>>,
}

impl Candidate {
    fn new(rows: Array2<f64>, hessians: &[Array2<f64>]) -> Result<Self> {
        let lengths = rows.map_axis(Axis(1), |row| linalg::norm(row).max(f64::MIN_POSITIVE));
        let rows = rows / lengths.insert_axis(Axis(1));
        let duals = inverse(rows.t())?;
        let transformed: Vec<_> = hessians
            .iter()
            .map(|hessian| transform(duals.view(), hessian))
            .collect();
        Ok(Self { rows, transformed })
    }

    /// The distance of the Hessians from the span of the squares of the rows. The diagonals of the
    /// transformed ones would not do: skew rows magnify their noise.
    fn misfit(&self, hessians: &[Array2<f64>]) -> Result<f64> {
        let squares = squares_of(self.rows.view())?;
        let mut misfit = 0.0_f64;
        for hessian in hessians {
            let packed = pack(hessian.view())?.insert_axis(Axis(1));
            misfit = misfit.hypot(linalg::norm(squares.residual(packed.view()).view()));
        }
        Ok(misfit)
    }

    /// The E for which (I + E)^T A is better, to first order. Entries (i, j) and (j, i) solve a damped
    /// 2 x 2 least-squares problem of their own.
    fn step(&self, damping: f64) -> Array2<f64> {
        let count = self.rows.nrows();
        let over_hessians = |i: usize, j: usize| -> Array1<f64> {
            self.transformed.iter().map(|own| own[[i, j]]).collect()
        };
        let curvatures: Vec<_> = (0..count).map(|i| over_hessians(i, i)).collect();
        let mut step = Array2::zeros((count, count));
        for (i, j) in (0..count).flat_map(|i| (0..i).map(move |j| (i, j))) {
            let (first, second, coupling) = (&curvatures[i], &curvatures[j], over_hessians(i, j));
            let (a, b, c) = (first.dot(first), first.dot(second), second.dot(second));
            let ridge = damping.powi(2) + 1e3 * f64::EPSILON * (a + c);
            let (a, c, p, q) = (
                a + ridge,
                c + ridge,
                first.dot(&coupling),
                second.dot(&coupling),
            );
            step[[j, i]] = (c * p - b * q) / (a * c - b * b);
            step[[i, j]] = (a * q - b * p) / (a * c - b * b);
        }
        step
    }
}

fn diagonalise(hessians: &[Array2<f64>], noise: f64, rng: &mut Generator) -> Result<Array2<f64>> {
    let count = hessians[0].nrows();
    let mut mix = || {
        let weights = gaussian_vector::<f64>(hessians.len(), rng);
        hessians
            .iter()
            .zip(weights)
            .fold(Array2::zeros((count, count)), |sum, (hessian, weight)| {
                sum + hessian * weight
            })
    };
    let axes = Candidate::new(Array2::eye(count), hessians)?;
    let (mut least, mut best) = (axes.misfit(hessians)?, axes.rows);
    let mut consider = |candidate: &Candidate| -> Result<f64> {
        let misfit = candidate.misfit(hessians)?;
        if misfit < least {
            (least, best) = (misfit, candidate.rows.clone());
        }
        Ok(least)
    };
    for _ in 0..STARTS {
        // H_1 H_2^-1 = A^T (D_1 / D_2) A^-T has the ridges as its eigenvectors.
        let ratio = linalg::product(mix().view(), inverse(mix().view())?.view());
        let mut current = Candidate::new(
            linalg::eigenvectors(ratio.view())?.reversed_axes(),
            hessians,
        )?;
        // Under noise the steps can lead away from a good start.
        consider(&current)?;
        for _ in 0..MOST_STEPS {
            let step = current.step(noise / count as f64);
            let length = linalg::largest_magnitude(step.view());
            let turn = step * (LONGEST_STEP / length).min(1.0) + Array2::<f64>::eye(count);
            current = Candidate::new(linalg::product(turn.t(), current.rows.view()), hessians)?;
            if length < f64::EPSILON.sqrt() {
                break;
            }
        }
        if consider(&current)? <= noise {
            break;
        }
    }
    Ok(best)
}

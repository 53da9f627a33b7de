//! The directions and eigenvalues of a process.

use ndarray::{Array1, s};

use super::table::in_frame;
use crate::context::Context;
use crate::data::{Derivatives, Directions, Subspace};
use crate::error::Result;
use crate::estimator::SubspaceEstimator;
use crate::fitting::{Quadrature, Spectrum};
use crate::linalg;
use crate::model::GaussianProcess;
use crate::real::Real;

/// Directions may be cut off while they carry under this share of the tolerance, or that of the error.
const CUT_OF_TOLERANCE: f64 = 0.25;
const MOST_CUT: f64 = 0.5;

/// More directions than this are a diffuse tail, which is cut off at a gap of that factor.
const FEW_DIRECTIONS: usize = 12;
const WIDE_GAP: f64 = 8.0;

/// The eigenvalues kept past the rank: enough to see a gap.
const PAST_RANK: usize = 10;

/// The principal axes of the model's gradients, through the pipeline's estimator, and the share of
/// their energy that lies outside. If f is known to vary only in a `span`, they are all of that.
pub(crate) fn directions<T: Real>(
    process: &GaussianProcess,
    sample: &Quadrature,
    span: Option<&Directions<T>>,
    error: f64,
    may_cut_tail: bool,
    estimator: &dyn SubspaceEstimator<T>,
    cx: &Context,
) -> Result<(Subspace<T>, f64)> {
    let (frame, scale) = (&process.stored.frame, process.stored.link.scale);
    let mut gradients = sample.weigh(process.standardised_slopes(sample.points.view()));
    let within = span.map(|span| in_frame(span, frame));
    if let Some(within) = &within {
        gradients = linalg::product(gradients.view(), within.t());
    }
    let Spectrum { slopes, axes } = match within {
        Some(_) => Spectrum::new(gradients.view())?,
        None => Spectrum::of_moments(gradients.view())?,
    };
    let energies = slopes.pow2();
    let eigenvalues = (&slopes * scale).pow2();
    let cut = |rank: usize| {
        energies.iter().skip(rank).sum::<f64>() / energies.sum().max(f64::MIN_POSITIVE)
    };
    if let Some(basis) = span {
        let rank = cx.rank.unwrap_or(usize::MAX).min(axes.nrows());
        let rows = linalg::product(
            axes.slice(s![..rank, ..]),
            basis.weights().mapv(T::f64).view(),
        );
        return Ok((
            Subspace::new(
                Directions::new(cx.dim(), basis.inputs().to_vec(), rows.mapv(T::of))?,
                eigenvalues,
            )?,
            cut(rank),
        ));
    }
    let allowed = (CUT_OF_TOLERANCE * cx.tolerance).max(error.min(MOST_CUT)) * energies.sum();
    let needed = (0..energies.len()).find(|&rank| energies.slice(s![rank..]).sum() <= allowed);
    let needed = needed.unwrap_or(energies.len());
    let rank = cx
        .rank
        .or(gap_before_a_diffuse_tail(&energies, needed).filter(|_| may_cut_tail))
        .unwrap_or(needed)
        .min(energies.len());
    if rank == 0 {
        return Ok((Subspace::empty(cx.dim()), 0.0));
    }
    let columns = frame.lift(axes.slice(s![..rank, ..])).reversed_axes() * slopes.slice(s![..rank])
        / slopes[0];
    let derivatives = Derivatives::from_columns(frame.inputs.clone(), columns.mapv(T::of));
    let found = estimator.estimate(
        &derivatives,
        &Context {
            tolerance: f64::MIN_POSITIVE,
            ..cx.clone()
        },
    )?;
    let listed = (found.rank() + PAST_RANK).min(eigenvalues.len());
    let subspace = Subspace::new(found.basis().clone(), eigenvalues.slice_move(s![..listed]))?;
    Ok((
        found.remarks().iter().fold(subspace, Subspace::with_remark),
        cut(found.rank()),
    ))
}

/// The rank at the last wide gap among the leading `energies`, if many more are `needed`.
fn gap_before_a_diffuse_tail(energies: &Array1<f64>, needed: usize) -> Option<usize> {
    let is_wide = |&rank: &usize| {
        energies[rank - 1] >= WIDE_GAP * energies[rank]
            && energies.slice(s![rank..]).sum() <= MOST_CUT * energies.sum()
    };
    (1..=FEW_DIRECTIONS)
        .filter(|_| needed > FEW_DIRECTIONS)
        .rfind(is_wide)
}

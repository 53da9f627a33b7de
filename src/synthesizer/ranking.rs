//! The spectrum of a fitted sum of ridges.

use ndarray::Array2;

use crate::context::Context;
use crate::data::Subspace;
use crate::error::Result;
use crate::linalg;
use crate::model::{Additive, ProfileFunction};
use crate::real::Real;

/// The same ridges, with the basis and eigenvalues of the model's gradients. An estimator that saw
/// only Hessians cannot know how much each direction matters.
pub(super) fn ranked_by_slope<T: Real>(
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

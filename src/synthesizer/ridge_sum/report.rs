//! The model of a fitted sum, which says which of its terms have directions of their own.

use ndarray::Array1;

use super::sum::{Draft, Sum};
use crate::context::Context;
use crate::data::{Samples, Subspace, orthonormal_rows};
use crate::error::Result;
use crate::linalg;
use crate::model::{Model, Profile};
use crate::real::Real;
use crate::synthesizer::ranking::ranked_by_slope;

/// The model, with the ridges in order of their share of the data's variation, and then any
/// quadratic and linear terms.
pub(super) fn into_model<T: Real>(
    sum: &Sum,
    remark: Option<String>,
    data: &Samples<f64>,
    span: &Subspace<T>,
    cx: &Context,
) -> Result<Model<T>> {
    let degrees: Vec<usize> = sum.draft.shapes.iter().map(|shape| shape.degree).collect();
    let count_of = |degree| degrees.iter().filter(|&&own| own == degree).count();
    // One quadratic term alone still has a direction of its own.
    let (linear, quadratic) = (count_of(1), if count_of(2) > 1 { count_of(2) } else { 0 });
    let kind = |ridge: usize| (degrees[ridge] == 1, degrees[ridge] == 2 && quadratic > 0);
    let sizes = sum.sizes(data);
    let mut order: Vec<usize> = (0..degrees.len()).collect();
    order.sort_by(|&a, &b| kind(a).cmp(&kind(b)).then(sizes[b].total_cmp(&sizes[a])));

    // The profiles are fitted once more, to the directions as stored: rounded, and with fixed signs.
    let mut draft = sum.draft.select(&order);
    let subspace = Subspace::from_ridges(draft.directions(span)?, Array1::zeros(0))?;
    let stored = subspace.directions().weights().mapv(T::f64);
    for ((shape, before), after) in draft
        .shapes
        .iter_mut()
        .zip(draft.ridges.rows())
        .zip(stored.rows())
    {
        if let Some(focus) = &mut shape.focus {
            focus.centre *= before.dot(&after).signum();
        }
    }
    // Beyond the data, a series may lose three quarters of its digits.
    let growth = (linalg::largest_magnitude(sizes.view()) / sum.misfit).powf(0.75);
    let frame = orthonormal_rows(stored.view())?;
    let profile = Draft {
        frame,
        ridges: stored,
        ..draft
    }
    .fit_where_seen(data, growth, &cx.domain)?
    .profile;

    let mut subspace =
        ranked_by_slope(&subspace, &profile, cx)?.with_unidentified(quadratic, linear);
    if quadratic > 0 {
        subspace = subspace.with_remark(format!(
            "{quadratic} quadratic terms are known only by their span."
        ));
    }
    if linear > 0 {
        subspace = subspace
            .with_remark("There is a linear part, which does not show how many terms make it up.");
    }
    subspace = remark.into_iter().fold(subspace, Subspace::with_remark);
    Model::new(cx.domain.clone(), subspace, Profile::Additive(profile))
}

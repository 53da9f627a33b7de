//! Whether a few more gradients would span all that is left, for far fewer calls than one of them.
//!
//! Slopes along p random rows at p random points form a p x p sketch of the gradients. If f has under p
//! directions outside the span, the sketch is singular, whatever the rows.

use ndarray::{Array2, Axis, s};

use crate::context::Context;
use crate::data::Subspace;
use crate::error::Result;
use crate::linalg;
use crate::real::Real;
use crate::sampler::Lab;
use crate::sensing::Sensing;

/// A singular value is zero if it is under this share of the one before, and within that many times the
/// error of the slopes. Chance alone gives such a cliff in one large sketch of ten.
const CLIFF: f64 = 2e-3;
const NOISE_MARGIN: f64 = 20.0;

/// The number of directions that `span` lacks, if it is at most `most`. It costs (most + 1)(most + 2).
pub(super) fn missing_rank<T: Real>(
    span: &Subspace<T>,
    most: usize,
    lab: &mut Lab<T>,
    cx: &Context,
) -> Result<Option<usize>> {
    let (rng, basis) = (&mut cx.rng("sketch", lab.runs().len()), span.basis());
    let (mut points, mut rows) = (Array2::zeros((0, cx.dim())), Array2::zeros((0, cx.dim())));
    let mut sketch = Array2::zeros((most + 1, most + 1));
    for last in 0..=most {
        let mut row = Sensing::<T>::random_signs(1, cx.dim(), rng)?
            .to_dense()
            .remove_axis(Axis(0));
        let along = basis.coordinates(row.view());
        basis.add_to(&mut row, (-along).view());
        row /= linalg::largest_magnitude(row.view()).max(T::epsilon());
        let phi = Sensing::from_dense(row.view().insert_axis(Axis(0)))?;
        rows.push_row(row.view()).expect("the lengths agree");

        let point = cx.domain.with_room(cx.domain.draw(rng), lab.reach()?);
        let old = lab.measure(points.clone(), &phi)?;
        let new = lab.measure(
            point.clone().insert_axis(Axis(0)),
            &Sensing::from_dense(rows.view())?,
        )?;
        points.push_row(point.view()).expect("the lengths agree");
        if old.y().ncols() < last || new.y().ncols() == 0 {
            return Ok(None);
        }
        sketch.slice_mut(s![last..=last, ..last]).assign(&old.y());
        sketch.slice_mut(s![..=last, last..=last]).assign(&new.y());
        let values = linalg::svd(sketch.slice(s![..=last, ..=last]))?.values;
        let is_noise = values[last] <= T::of(NOISE_MARGIN) * new.noise()[0];
        if last > 0 && is_noise && values[last] <= T::of(CLIFF) * values[last - 1] {
            return Ok(Some(last));
        }
    }
    Ok(None)
}

//! Buying the values that a sum is fitted to.

use ndarray::Array1;

use super::sum::Draft;
use super::{is_noisy, point_in_span};
use crate::check::test_point;
use crate::data::{Samples, Subspace};
use crate::error::Result;
use crate::function::Evaluator;
use crate::real::Real;
use crate::synthesizer::paths::Paths;

/// Rounds of other points in place of those at which f fails.
const RETRIES: usize = 5;

/// The values bought along the path of a series of this degree.
pub(super) fn nodes(degree: usize) -> usize {
    degree + degree / 4
}

/// Half as many again as the unknown entries of the directions, and twice that under noise.
pub(super) fn scattered_count<T: Real>(rank: usize, f: &Evaluator<T>) -> usize {
    (3 * rank * rank.saturating_sub(1) / 2 + 20) * if is_noisy(f) { 2 } else { 1 }
}

/// Values all over the span. The points are the same in each attempt, so they are paid for once.
pub(super) fn scattered_values<T: Real>(
    span: &Subspace<T>,
    f: &mut Evaluator<T>,
) -> Result<Samples<f64>> {
    let (cx, count) = (f.context().clone(), scattered_count(span.rank(), f));
    let mut data = Samples::empty(span.basis().inputs().len());
    let point = |index, round| match round {
        0 => point_in_span(span, &cx, "scattered point", index),
        _ => test_point(
            &cx,
            span,
            &mut cx.rng("substitute point", round * count + index),
        ),
    };
    buy(count, point, span, &mut data, f)?;
    Ok(data)
}

/// Buys values at the Chebyshev nodes of each chosen ridge. A failed run is tried again anywhere with
/// the same a_j . x, so that no stretch of a profile goes unseen if f can show it.
pub(super) fn visit_paths<T: Real>(
    draft: &Draft,
    chosen: &[usize],
    span: &Subspace<T>,
    data: &mut Samples<f64>,
    f: &mut Evaluator<T>,
) -> Result<()> {
    let (cx, ridges) = (f.context().clone(), draft.directions(span)?);
    let stops = draft.stops(chosen, |degree| (nodes(degree), 0.5), &cx.domain);
    let (paths, first) = (Paths::new(&ridges, &cx.domain)?, f.queries().total());
    let point = |index: usize, round| {
        let (ridge, share) = stops[index];
        if round == 0 {
            return paths.point(ridge, share);
        }
        let rng = &mut cx.rng("substitute node", first + round * stops.len() + index);
        paths.point_near(ridge, share, test_point(&cx, span, rng))
    };
    buy(stops.len(), point, span, data, f)
}

/// Adds f at `count` points to `data`. `point` takes an index and the number of times it has failed.
fn buy<T: Real>(
    count: usize,
    point: impl Fn(usize, usize) -> Array1<T> + Sync,
    span: &Subspace<T>,
    data: &mut Samples<f64>,
    f: &mut Evaluator<T>,
) -> Result<()> {
    let mut missing: Vec<usize> = (0..count).collect();
    for round in 0..=RETRIES {
        let values = f.values_reusing(missing.len(), |place| point(missing[place], round))?;
        let mut failed = Vec::new();
        for (index, value) in missing.into_iter().zip(values) {
            match value {
                Some(value) => {
                    let entries = span.basis().gather(point(index, round).view());
                    data.push(entries.mapv(T::f64).view(), value.f64());
                }
                None => failed.push(index),
            }
        }
        missing = failed;
    }
    Ok(())
}

//! Finding where a steep profile bends.
//!
//! The slope of f along the j-th dual vector is g_j' alone, wherever it is taken. Values would not
//! do: in a box the other ridges change along a path too, and their bends would show.

use super::sum::Draft;
use crate::data::Subspace;
use crate::error::Result;
use crate::function::Evaluator;
use crate::model::Focus;
use crate::real::Real;
use crate::synthesizer::paths::Paths;

/// The slopes taken along each ridge.
const SLOPES: usize = 16;
pub(super) const FOCUS_COST: usize = 2 * SLOPES;

/// The length of each difference: long against noise, and short against any bend that can be fitted.
const STEP: f64 = 0.02;

/// A bend of this many times the spread of the curvature suits tanh and softplus. If it is above
/// this share of the range's half, a plain series does as well.
const WIDTH_OVER_SPREAD: f64 = 1.8;
const WIDEST_FOCUS: f64 = 0.7;

/// A ridge on many inputs of a box reaches far beyond any likely point, and evenly spread slopes
/// would step over a narrow bend. Past this reach they start crowded where points fall.
const LONG_REACH: f64 = 5.0;
const LIKELY_PLACES: Focus = Focus {
    centre: 0.0,
    width: 0.5,
};

/// For each chosen ridge, where it bends, if that is a small part of its range.
pub(super) fn find_foci<T: Real>(
    draft: &Draft,
    chosen: &[usize],
    span: &Subspace<T>,
    f: &mut Evaluator<T>,
) -> Result<Vec<Option<Focus>>> {
    let (domain, ridges) = (f.context().domain.clone(), draft.directions(span)?);
    let paths = Paths::new(&ridges, &domain)?;
    let (ranges, mut guess) = (paths.ranges(), draft.clone());
    for (shape, &(_, reach)) in guess.shapes.iter_mut().zip(&ranges) {
        shape.focus = shape
            .focus
            .or((reach > LONG_REACH).then_some(LIKELY_PLACES));
    }
    let stops = guess.stops(chosen, |_| SLOPES, &domain);
    let values = f.values(2 * stops.len(), |index| {
        let (ridge, share) = stops[index / 2];
        let step = if index % 2 == 0 { STEP } else { -STEP };
        paths.point(ridge, share) * T::of(1.0 - STEP) + paths.unit_dual(ridge) * T::of(step)
    })?;

    let focus = |(stops, values): (&[(usize, f64)], &[Option<T>])| {
        let reach = ranges[stops[0].0].1;
        let slope = |(&(_, share), ends): (&(usize, f64), &[Option<T>])| {
            Some((share * reach * (1.0 - STEP), (ends[0]? - ends[1]?).f64()))
        };
        let slopes: Vec<(f64, f64)> = stops
            .iter()
            .zip(values.chunks(2))
            .filter_map(slope)
            .collect();
        focus_of(&slopes).filter(|focus| focus.width > 0.0 && focus.width < WIDEST_FOCUS * reach)
    };
    Ok(stops
        .chunks(SLOPES)
        .zip(values.chunks(FOCUS_COST))
        .map(focus)
        .collect())
}

/// The middle and spread of the changes in `slopes`, which are `(place, slope)` pairs in order.
fn focus_of(slopes: &[(f64, f64)]) -> Option<Focus> {
    /// Each change is spread evenly over its interval, in this many pieces.
    const PIECES: usize = 8;
    let pieces = |pair: &[(f64, f64)]| {
        let ((from, before), (to, after)) = (pair[0], pair[1]);
        (0..PIECES).map(move |piece| {
            (
                from + (to - from) * (piece as f64 + 0.5) / PIECES as f64,
                (after - before).abs(),
            )
        })
    };
    let bends: Vec<(f64, f64)> = slopes.windows(2).flat_map(pieces).collect();
    let centre = weighted_median(bends.clone())?;
    let distances = bends
        .into_iter()
        .map(|(place, bend)| ((place - centre).abs(), bend));
    Some(Focus {
        centre,
        width: WIDTH_OVER_SPREAD * weighted_median(distances.collect())?,
    })
}

/// The place with half of the weight on each side, among `(place, weight)` pairs.
fn weighted_median(mut pairs: Vec<(f64, f64)>) -> Option<f64> {
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut rest = pairs.iter().map(|&(_, weight)| weight).sum::<f64>() / 2.0;
    let (place, _) = pairs.into_iter().find(|&(_, weight)| {
        rest -= weight;
        rest <= 0.0
    })?;
    Some(place)
}

//! Finding where a steep profile bends, or that it oscillates.
//!
//! The slope of f along the j-th dual vector is g_j' alone, wherever it is taken. Values would not
//! do: in a box the other ridges change along a path too, and their bends would show.

use super::negligible_slope;
use super::sum::{Draft, Shape};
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

/// Slopes cannot measure a bend narrower than this.
pub(super) const NARROW: f64 = 1.5 * STEP;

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

/// A slope whose changes add up to this many times its range oscillates. One bump gives 2.
const CHANGES_OVER_RANGE: f64 = 3.0;

/// So does noise, so the range must be this many standard deviations of that.
const RANGE_OVER_NOISE: f64 = 20.0;

impl Shape {
    /// Whether slopes could tell nothing new: it oscillates, or has a bend too narrow for them.
    pub fn is_known(&self) -> bool {
        self.oscillates || self.focus.is_some_and(|focus| focus.width < NARROW)
    }
}

/// For each chosen ridge, its shape with what slopes show of it. A bend becomes the focus if it is a
/// small part of the range.
pub(super) fn find_shapes<T: Real>(
    draft: &Draft,
    chosen: &[usize],
    span: &Subspace<T>,
    f: &mut Evaluator<T>,
) -> Result<Vec<Shape>> {
    let (domain, ridges) = (f.context().domain.clone(), draft.directions(span)?);
    let paths = Paths::new(&ridges, &domain)?;
    let (ranges, mut guess) = (paths.ranges(), draft.clone());
    for (shape, &(_, reach)) in guess.shapes.iter_mut().zip(&ranges) {
        shape.focus = shape
            .focus
            .or((reach > LONG_REACH).then_some(LIKELY_PLACES));
    }
    // Waves can hide between any one set of places, so each degree has its own, and none is symmetric.
    let layout = |degree| (SLOPES, 0.5 + 0.2 * (degree as f64).sin());
    let stops = guess.stops(chosen, layout, &domain);
    let negligible = 2.0 * STEP * negligible_slope(span, f);
    let values = f.values(2 * stops.len(), |index| {
        let (ridge, share) = stops[index / 2];
        let step = if index % 2 == 0 { STEP } else { -STEP };
        paths.point(ridge, share) * T::of(1.0 - STEP) + paths.unit_dual(ridge) * T::of(step)
    })?;

    let shape = |(stops, values): (&[(usize, f64)], &[Option<T>])| {
        let reach = ranges[stops[0].0].1;
        let slope = |(&(_, share), ends): (&(usize, f64), &[Option<T>])| {
            Some((share * reach * (1.0 - STEP), (ends[0]? - ends[1]?).f64()))
        };
        let slopes: Vec<(f64, f64)> = stops
            .iter()
            .zip(values.chunks(2))
            .filter_map(slope)
            .collect();
        let largest =
            (values.iter().flatten()).fold(0.0, |most, value| value.f64().abs().max(most));
        let shape = draft.shapes[stops[0].0];
        let oscillates = shape.is_curved
            && oscillates(
                &slopes,
                negligible.max(RANGE_OVER_NOISE * f.noise_at(largest)),
            );
        let is_narrow = |focus: &Focus| focus.width > 0.0 && focus.width < WIDEST_FOCUS * reach;
        Shape {
            focus: focus_of(&slopes).filter(|focus| !oscillates && is_narrow(focus)),
            oscillates,
            ..shape
        }
    };
    Ok(stops
        .chunks(SLOPES)
        .zip(values.chunks(FOCUS_COST))
        .map(shape)
        .collect())
}

fn oscillates(slopes: &[(f64, f64)], least_range: f64) -> bool {
    let highest = |sign: f64| {
        slopes
            .iter()
            .fold(f64::MIN, |most, pair| most.max(sign * pair.1))
    };
    let range = highest(1.0) + highest(-1.0);
    let changes = slopes.windows(2).map(|pair| (pair[1].1 - pair[0].1).abs());
    range > least_range && changes.sum::<f64>() > CHANGES_OVER_RANGE * range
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

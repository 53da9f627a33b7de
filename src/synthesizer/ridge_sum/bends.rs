//! Ridges that no Hessian has seen, because they bend only at a kink or in a narrow band.
//!
//! On a segment along which the known ridges keep their coordinates, only the others can bend f.
//! Bisection closes in on one such bend, and the gradient changes across it by a multiple of its ridge.

use ndarray::{Array1, Array2, Axis, s};

use super::focus::NARROW;
use super::refinement::FIRST_DEGREE;
use super::sum::{Draft, Shape};
use super::{point_in_span, typical_slope};
use crate::context::Context;
use crate::data::{Directions, Subspace, orthonormal_rows};
use crate::error::Result;
use crate::function::Evaluator;
use crate::linalg::{self, LeastSquares};
use crate::model::Focus;
use crate::real::Real;
use crate::statistics::position_of_largest;

/// Tries in a row without a bend, after which the rest is taken to be linear. Each costs 3 or 4 queries.
const SEGMENTS: usize = 10;

/// The first of them are segments at random. Those miss a ridge that is nearly in the span of the
/// known ones, so the rest first look for a change of slope, over this length and to this many halvings.
const BLIND_SEGMENTS: usize = 3;
const SLOPE_STEP: f64 = 0.1;
const SLOPE_HALVINGS: usize = 8;

/// The ends of a segment are shrunk by this factor, to leave room for differences.
const SHRINKAGE: f64 = 0.99;

/// These place a kink to about 1e-4, which is then the width of its focus.
const HALVINGS: usize = 14;

/// A second difference of this many standard deviations of noise gives the ridge to about 1%.
const CLEAR_BEND: f64 = 1e4;

/// A segment bends only if its second difference is this share of the slope of f. Less can come from
/// the errors of the known ridges.
const LEAST_BEND: f64 = 1e-6;

/// Gradients use this share of the distance to the bend, which a step toward it must not cross.
const STEP_SHARE: f64 = 1.0 / 32.0;

/// The change of slope within a segment keeps this share of its most, or more, until the segment is
/// shorter than the bend. At a kink that is never.
const WITHIN_A_BEND: f64 = 0.4;

/// A ridge is new if it is this far from the span of the known ones.
const LEAST_NOVELTY: f64 = 1e-3;

/// The draft to start from. `rows` are a basis in the coordinates of the span, of which the first
/// `curved` are ridges and the rest guesses. Ridges found at bends replace the guesses.
pub(super) fn first_draft<T: Real>(
    rows: Array2<f64>,
    curved: usize,
    span: &Subspace<T>,
    attempt: usize,
    f: &mut Evaluator<T>,
) -> Result<Draft> {
    let cx = f.context().clone();
    let frame = span.basis().weights().mapv(T::f64);
    let mut known = rows.slice(s![..curved, ..]).to_owned();
    let mut shapes = vec![Shape::plain(FIRST_DEGREE); span.rank()];
    for shape in &mut shapes[..curved] {
        shape.is_curved = true;
    }
    let (mut drawn, mut misses) = (0_usize, 0);
    while known.nrows() < span.rank() && misses < SEGMENTS {
        let draw = |index: usize| {
            point_in_span(span, &cx, &format!("segment {attempt}"), 2 * drawn + index)
        };
        let level = Level::new(&linalg::product(known.view(), frame.view()), span, draw(1))?;
        let middle = match misses < BLIND_SEGMENTS {
            true => Some(draw(0) * T::of(SHRINKAGE)),
            false => level.change_of_slope(draw(0), span, f)?,
        };
        (drawn, misses) = (drawn + 1, misses + 1);
        let Some(ends) = middle.map(|middle| level.segment(&middle, &cx)) else {
            continue;
        };
        let Some(bend) = Bend::between(ends, span, f)? else {
            continue;
        };
        let Some(ridge) = bend.ridge(span, f)? else {
            continue;
        };
        let novelty = LeastSquares::new(known.t())?.residual(ridge.view().insert_axis(Axis(1)));
        if linalg::norm(novelty.view()) > LEAST_NOVELTY {
            shapes[known.nrows()].focus = bend.focus(&ridge, span);
            known.push_row(ridge.view()).expect("the lengths agree");
            misses = 0;
        }
    }
    // The guesses that the new ridges leave most room for complete the basis.
    while known.nrows() < span.rank() {
        let guesses = rows.slice(s![curved.., ..]);
        let novelties = LeastSquares::new(known.t())?.residual(guesses.t());
        let best = position_of_largest(novelties.map_axis(Axis(0), linalg::norm)).unwrap_or(0);
        known
            .push_row(guesses.row(best))
            .expect("the lengths agree");
    }
    Ok(Draft {
        ridges: linalg::product(known.view(), frame.view()),
        frame,
        shapes,
    })
}

/// A way to move that keeps the coordinates along the known ridges.
struct Level<T: Real> {
    known: Subspace<T>,
    along: Array1<T>,
}

impl<T: Real> Level<T> {
    /// `known` has rows over the inputs of the span. The move is as nearly `along` as they allow.
    fn new(known: &Array2<f64>, span: &Subspace<T>, mut along: Array1<T>) -> Result<Self> {
        let rows = orthonormal_rows(known.view())?.mapv(T::of);
        let known = Directions::new(span.basis().dim(), span.basis().inputs().to_vec(), rows)?;
        let coordinates = known.coordinates(along.view());
        known.add_to(&mut along, (-coordinates).view());
        along /= linalg::norm(along.view()).max(T::epsilon());
        let known = Subspace::new(known, Array1::zeros(0))?;
        Ok(Self { known, along })
    }

    /// Two points near the edge of the domain, on either side of `middle`.
    fn segment(&self, middle: &Array1<T>, cx: &Context) -> [Array1<T>; 2] {
        let across = 2.0 * (cx.domain.variance() * cx.dim() as f64).sqrt();
        [-across, across].map(|reach| {
            let target = &self.along * T::of(reach) + middle;
            self.known.slide(&cx.domain, middle.view(), target) * T::of(SHRINKAGE)
        })
    }

    /// A point between `end` and its opposite at which the slope along the move changes.
    fn change_of_slope(
        &self,
        end: Array1<T>,
        span: &Subspace<T>,
        f: &mut Evaluator<T>,
    ) -> Result<Option<Array1<T>>> {
        let point = |place: f64| &end * T::of(place * (SHRINKAGE - SLOPE_STEP));
        let change_at = |place: f64, f: &mut Evaluator<T>| -> Result<Option<(f64, f64)>> {
            let moved =
                |steps: usize| &self.along * T::of(steps as f64 * SLOPE_STEP) + point(place);
            Ok(all_values(2, moved, f)?.map(|values| (values[1] - values[0], values[0])))
        };
        let (Some((low, value)), Some((high, _))) = (change_at(-1.0, f)?, change_at(1.0, f)?)
        else {
            return Ok(None);
        };
        if (high - low).abs() <= SLOPE_STEP * least_bend(value, span, f) {
            return Ok(None);
        }
        let mut ends = [(-1.0_f64, low), (1.0, high)];
        for _ in 0..SLOPE_HALVINGS {
            let place = ends[0].0.midpoint(ends[1].0);
            let Some((change, _)) = change_at(place, f)? else {
                return Ok(None);
            };
            let [before, after] = ends.map(|(_, own)| (own - change).abs());
            ends[usize::from(before > after)] = (place, change);
        }
        let middle = point(ends[0].0.midpoint(ends[1].0));
        Ok(Some(&self.along * T::of(SLOPE_STEP / 2.0) + middle))
    }
}

/// The least second difference that is worth following, where f has this `value`.
fn least_bend<T: Real>(value: f64, span: &Subspace<T>, f: &Evaluator<T>) -> f64 {
    (CLEAR_BEND * f.noise_at(value)).max(LEAST_BEND * typical_slope(span, f))
}

/// Two points close together with a bend between them.
struct Bend<T> {
    ends: [Array1<T>; 2],
    values: [f64; 2],
    /// The width of the bend, over the distance between the ends.
    width: f64,
}

impl<T: Real> Bend<T> {
    /// `None` if f is straight between `ends`, or fails there.
    fn between(
        [from, to]: [Array1<T>; 2],
        span: &Subspace<T>,
        f: &mut Evaluator<T>,
    ) -> Result<Option<Self>> {
        let point = |place: f64| (&to - &from) * T::of(place) + &from;
        let Some(mut three) = all_values(3, |index| point(index as f64 / 2.0), f)? else {
            return Ok(None);
        };
        let bend = |three: &[f64]| ((three[0] - three[1]) + (three[2] - three[1])).abs();
        let clear = CLEAR_BEND * f.noise_at(three[1]);
        if bend(&three) <= least_bend(three[1], span, f) {
            return Ok(None);
        }
        let (mut start, mut length, mut bends) = (0.0, 1.0, vec![bend(&three)]);
        while bends.len() <= HALVINGS && bend(&three) > clear {
            let quarter = |index| point(start + length * (0.25 + 0.5 * index as f64));
            let Some(new) = all_values(2, quarter, f)? else {
                return Ok(None);
            };
            let five = [three[0], new[0], three[1], new[1], three[2]];
            let half = position_of_largest(five.windows(3).map(bend)).unwrap_or(0);
            (start, length) = (start + length * half as f64 / 4.0, length / 2.0);
            three = five[half..half + 3].to_vec();
            bends.push(bend(&three));
        }
        let changes =
            Array1::from_shape_fn(bends.len(), |round| bends[round] * (1 << round) as f64);
        let least = WITHIN_A_BEND * linalg::largest_magnitude(changes.view());
        let within = changes.iter().rev().take_while(|&&change| change < least);
        Ok(Some(Self {
            ends: [point(start), point(start + length)],
            values: [three[0], three[2]],
            width: (1 << within.count()) as f64,
        }))
    }

    /// The unit change of the gradient across it, in the coordinates of the span.
    fn ridge(&self, span: &Subspace<T>, f: &mut Evaluator<T>) -> Result<Option<Array1<f64>>> {
        let (basis, [from, to]) = (span.basis(), &self.ends);
        let distance = linalg::norm(basis.coordinates((to - from).view()).view()).f64() / 2.0;
        let step = T::of((STEP_SHARE * distance).min((1.0 - SHRINKAGE) / 2.0));
        let moved = |index: usize| {
            basis.scatter(basis.weights().row(index / 2)) * step + &self.ends[index % 2]
        };
        let Some(values) = all_values(2 * span.rank(), moved, f)? else {
            return Ok(None);
        };
        let change = |pair: &[f64]| (pair[1] - self.values[1]) - (pair[0] - self.values[0]);
        let ridge: Array1<f64> = values.chunks(2).map(change).collect();
        let length = linalg::norm(ridge.view());
        Ok((length > 0.0 && length.is_finite()).then(|| ridge / length))
    }

    /// A series in a variable that is stretched at a narrow bend follows it closely.
    fn focus(&self, ridge: &Array1<f64>, span: &Subspace<T>) -> Option<Focus> {
        let place = |end: &Array1<T>| ridge.dot(&span.basis().coordinates(end.view()).mapv(T::f64));
        let (from, to) = (place(&self.ends[0]), place(&self.ends[1]));
        let focus = Focus {
            centre: from.midpoint(to),
            width: (to - from).abs() * self.width,
        };
        (focus.width > 0.0 && focus.width < NARROW).then_some(focus)
    }
}

/// `None` if any run fails.
fn all_values<T: Real>(
    count: usize,
    point: impl Fn(usize) -> Array1<T> + Sync,
    f: &mut Evaluator<T>,
) -> Result<Option<Vec<f64>>> {
    let values = f.values(count, point)?.into_iter();
    Ok(values.map(|value| value.map(T::f64)).collect())
}

//! Where, between two points, does f change?

use ndarray::Array1;

use crate::check::Pair;
use crate::error::Result;
use crate::function::{Evaluator, Phase};
use crate::linalg;
use crate::real::Real;
use crate::runs::Role;

/// A half that holds at most this share of the change looks like part of a slope.
const EVEN_SHARE: f64 = 0.75;

/// This many halvings in a row that agree show a slope, or a jump.
const HALVINGS_IN_A_ROW: usize = 3;

/// A change below this many standard deviations of noise cannot be followed.
const SIGMAS: f64 = 12.0;

/// The midpoint, and what to try instead if its run fails.
const CUTS: [f64; 3] = [0.5, 0.42, 0.58];

pub(super) enum Change<T> {
    /// f has a slope along the segment at this point.
    Slope(Array1<T>),
    /// The change does not shrink with the segment.
    Jump,
}

/// Follows the half with the larger change until the change is spread evenly, or the segment is as
/// short as the oracle's `step`, so that no difference could see a slope in it.
pub(super) fn locate_change<T: Real>(
    pair: Pair<T>,
    step: f64,
    f: &mut Evaluator<T>,
) -> Result<Change<T>> {
    let Pair {
        points: [start, end],
        mut values,
        ..
    } = pair;
    let path = end - &start;
    let step = step.max(f.context().domain.shortest_step::<T>());
    let shortest = step / linalg::largest_magnitude(path.view()).f64();
    let at = |place: f64| &path * T::of(place) + &start;

    let (mut ends, mut even, mut uneven) = ([0.0, 1.0], 0, 0);
    'halving: while even < HALVINGS_IN_A_ROW {
        let change = (values[1] - values[0]).abs();
        if change <= SIGMAS * f.noise_at(values[0]) {
            break;
        }
        if ends[1] - ends[0] <= shortest && uneven >= HALVINGS_IN_A_ROW {
            return Ok(Change::Jump);
        }
        for cut in CUTS {
            let place = ends[0] + cut * (ends[1] - ends[0]);
            if let Some(value) = f.during(Phase::Check, |f| {
                f.values_as(1, |_| Role::Probe, None, |_| at(place))
            })?[0]
            {
                let value = value.f64();
                let calmer = usize::from((value - values[0]).abs() > (value - values[1]).abs());
                (ends[calmer], values[calmer]) = (place, value);
                let is_even = (values[1] - values[0]).abs() <= EVEN_SHARE * change;
                (even, uneven) = if is_even {
                    (even + 1, 0)
                } else {
                    (0, uneven + 1)
                };
                continue 'halving;
            }
        }
        break;
    }
    // An end, because its value is already paid for.
    Ok(Change::Slope(at(ends[0])))
}

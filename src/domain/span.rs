//! The map between user units and `[-1, 1]`, for a run of inputs with the same bounds.

use std::ops::Range;

use super::{Mention, Run};
use crate::error::{Result, require};
use crate::real::Real;

/// A value that is past a bound by no more than this many roundings is on it.
pub(super) const ROUNDINGS_AT_A_BOUND: f64 = 8.0;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Span {
    pub run: Run,
    first_input: usize,
    first_coordinate: usize,
    /// The centre and half the width, in the logarithm for a log scale.
    pub centre: f64,
    pub half: f64,
}

impl Span {
    pub fn new(
        run: Run,
        first_input: usize,
        first_coordinate: usize,
        names: &[String],
    ) -> Result<Self> {
        let Run {
            lower, upper, log, ..
        } = run;
        let check = |holds, rule| {
            let name = format_args!("the range of {}", Mention(first_input, names));
            require(holds, name, format_args!("[{lower:?}, {upper:?}]"), rule)
        };
        check(
            lower.is_finite() && upper.is_finite(),
            "both bounds must be finite",
        )?;
        check(lower <= upper, "the lower bound must come first")?;
        check(!log || lower > 0.0, "a log scale needs positive bounds")?;
        let (low, high) = if log {
            (lower.ln(), upper.ln())
        } else {
            (lower, upper)
        };
        let (centre, half) = (low / 2.0 + high / 2.0, high / 2.0 - low / 2.0);
        check(
            lower == upper || half > 0.0,
            "it is too narrow to vary; make the bounds equal",
        )?;
        Ok(Self {
            run,
            first_input,
            first_coordinate,
            centre,
            half,
        })
    }

    pub fn is_fixed(&self) -> bool {
        self.run.lower == self.run.upper
    }

    pub fn inputs(&self) -> Range<usize> {
        self.first_input..self.first_input + self.run.count
    }

    pub fn coordinates(&self) -> Range<usize> {
        let count = if self.is_fixed() { 0 } else { self.run.count };
        self.first_coordinate..self.first_coordinate + count
    }

    /// Without regard to the bounds.
    #[inline]
    pub fn to_user(&self, coordinate: f64) -> f64 {
        let value = self.centre + self.half * coordinate;
        if self.run.log { value.exp() } else { value }
    }

    /// [`Self::to_user`] in place, clamped. The scale is tested outside the loops, or the compiler
    /// calls `exp` for linear inputs too.
    #[inline(always)]
    pub fn map_to_user<T: Real>(&self, values: &mut [T], lower: T, upper: T) {
        let clamp =
            |value| num_traits::clamp_max(num_traits::clamp_min(T::of(value), lower), upper);
        if self.run.log {
            for value in values {
                *value = clamp(self.to_user(value.f64()));
            }
        } else {
            let (centre, half) = (self.centre, self.half);
            for value in values {
                *value = clamp(centre + half * value.f64());
            }
        }
    }

    /// A value that is not positive is far below a log scale's range, not NaN.
    #[inline]
    pub fn to_coordinate(&self, value: f64) -> f64 {
        let value = match self.run.log {
            true if value <= 0.0 => f64::MIN_POSITIVE.ln(),
            true => value.ln(),
            false => value,
        };
        (value - self.centre) / self.half
    }

    /// The change in user units for a unit change of the coordinate, at the user's `value`.
    pub fn stretch(&self, value: f64) -> f64 {
        if self.run.log {
            self.half * value
        } else {
            self.half
        }
    }

    /// The bounds rounded inward, so that a value between them is inside the box as an `f64` too.
    pub fn bounds<T: Real>(&self) -> (T, T) {
        let at_least = |bound: f64| {
            let nearest = T::of(bound);
            if nearest.f64() < bound {
                nearest.next_up()
            } else {
                nearest
            }
        };
        (at_least(self.run.lower), -at_least(-self.run.upper))
    }

    /// The bounds, with room for the rounding of a value that is meant to be on one.
    pub fn rounded_out<T: Real>(&self, resolution: f64) -> (T, T) {
        let edge = 1.0 + ROUNDINGS_AT_A_BOUND * resolution;
        let Run { lower, upper, .. } = self.run;
        (
            T::of(self.to_user(-edge).min(lower)).max(T::min_value()),
            T::of(self.to_user(edge).max(upper)).min(T::max_value()),
        )
    }

    /// The spacing of the values of `T` in this range, in normalised coordinates.
    pub fn resolution<T: Real>(&self) -> f64 {
        let (epsilon, tiniest) = (T::epsilon().f64(), T::min_positive_value().f64());
        let spacing = if self.run.log {
            epsilon * (tiniest / self.run.lower).max(1.0) + f64::EPSILON * self.centre.abs()
        } else {
            epsilon * (self.centre.abs() + self.half).max(tiniest)
        };
        (spacing / self.half).max(epsilon)
    }
}

//! The variable in which a profile of one coordinate is a polynomial.

use serde::{Deserialize, Serialize};

use crate::error::{Result, require};

/// A point on the edge of the domain can pass the end of a range by its rounding in `f32`.
const EDGE_ROUNDING: f64 = 8.0 * f32::EPSILON as f64;

/// Where a profile bends. A series in asinh((y - centre) / width) resolves a bend of that width with
/// a degree that grows only as the logarithm of the range.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Focus {
    pub centre: f64,
    pub width: f64,
}

/// A map from a range of y onto `[-1, 1]`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scale {
    pub range: (f64, f64),
    pub focus: Option<Focus>,
    /// The ends of the range, warped.
    ends: (f64, f64),
}

fn warp(focus: Option<Focus>, y: f64) -> f64 {
    focus.map_or(y, |Focus { centre, width }| ((y - centre) / width).asinh())
}

fn place_between((lower, upper): (f64, f64), value: f64) -> f64 {
    ((value - lower) - (upper - value)) / (upper - lower)
}

impl Scale {
    pub fn new(range: (f64, f64), focus: Option<Focus>) -> Self {
        Self {
            range,
            focus,
            ends: (warp(focus, range.0), warp(focus, range.1)),
        }
    }

    pub fn validate(&self) -> Result<()> {
        let is_sound = |(lower, upper): (f64, f64)| lower < upper && (upper - lower).is_finite();
        require(
            is_sound(self.range) && is_sound(self.ends),
            "the range of a ridge",
            format_args!("{:?}", self.range),
            "it must be finite, with the lower end below the upper",
        )
    }

    /// Beyond the range it stays at the nearer end.
    pub fn to_unit(self, y: f64) -> f64 {
        place_between(self.ends, warp(self.focus, y)).clamp(-1.0, 1.0)
    }

    pub fn to_range(self, unit: f64) -> f64 {
        let warped = self.ends.0.midpoint(self.ends.1) + unit * (self.ends.1 - self.ends.0) / 2.0;
        self.focus.map_or(warped, |Focus { centre, width }| {
            centre + width * warped.sinh()
        })
    }

    /// The derivative of [`to_unit`](Self::to_unit).
    pub fn stretch(self, y: f64) -> f64 {
        let warping = self.focus.map_or(1.0, |Focus { centre, width }| {
            (y - centre).hypot(width).recip()
        });
        if self.covers(y) {
            2.0 * warping / (self.ends.1 - self.ends.0)
        } else {
            0.0
        }
    }

    pub fn covers(self, y: f64) -> bool {
        place_between(self.range, y).abs() <= 1.0 + EDGE_ROUNDING
    }
}

//! Axes: their ranges and ticks.
//!
//! The ranges of plotters lose their ticks below a width of 1e-16, and an f may be far smaller.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use unicode_width::UnicodeWidthStr;

use crate::text::{short_number, shortened};

/// The share of an axis that stays empty at each end, so that no dot is cut by the frame.
const PADDING: f64 = 0.04;

/// A range narrower than this share of its values is rounding, and is drawn as one value.
const LEAST_WIDTH: f64 = 1e-12;

/// Differences and padding of values up to this size stay finite.
const LARGEST: f64 = f64::MAX / 8.0;

/// The characters of a name on an axis.
const NAME_LENGTH: usize = 24;

/// An axis as it is asked for.
#[derive(Clone, Debug, Default)]
pub(super) struct Axis {
    pub label: String,
    pub logarithmic: bool,
    /// Whether only whole numbers get a tick.
    pub counts: bool,
    /// Exact ends. Without them, the axis holds all the data.
    pub limits: Option<(f64, f64)>,
    /// Labels for 0, 1, 2 and so on, in place of numbers.
    pub names: Vec<String>,
}

impl Axis {
    pub fn linear(label: &str) -> Self {
        Self {
            label: label.to_owned(),
            ..Self::default()
        }
    }

    pub fn between(self, low: f64, high: f64) -> Self {
        Self {
            limits: Some((low, high)),
            ..self
        }
    }

    /// The value in the units in which the axis is linear.
    pub fn straighten(&self, value: f64) -> f64 {
        if self.logarithmic {
            value.log10()
        } else {
            value
        }
    }

    pub fn unstraighten(&self, value: f64) -> f64 {
        if self.logarithmic {
            10_f64.powf(value)
        } else {
            value
        }
    }
}

/// An axis fitted to its data. It maps straightened values to pixels.
#[derive(Clone)]
pub(super) struct Scale<'a> {
    pub axis: &'a Axis,
    low: f64,
    high: f64,
    pub ticks: Vec<(f64, String)>,
}

impl<'a> Scale<'a> {
    /// `fits` says whether that many ticks have room for labels of that many characters.
    pub fn new(
        axis: &'a Axis,
        values: impl IntoIterator<Item = f64>,
        fits: impl Fn(usize, usize) -> bool,
    ) -> Self {
        let (low, high) = axis
            .limits
            .map(|(low, high)| (axis.straighten(low), axis.straighten(high)))
            .filter(|&(low, high)| -LARGEST < low && low < high && high < LARGEST)
            .unwrap_or_else(|| padded_range(values.into_iter().map(|v| axis.straighten(v))));
        let mut scale = Self {
            axis,
            low,
            high,
            ticks: Vec::new(),
        };
        for most in (2..=9).rev() {
            scale.ticks = scale.ticks_up_to(most);
            if fits(scale.ticks.len(), scale.longest_label()) {
                break;
            }
        }
        scale
    }

    /// The straightened value, if it is on the axis.
    pub fn place(&self, value: f64) -> Option<f64> {
        Some(self.axis.straighten(value)).filter(|value| (self.low..=self.high).contains(value))
    }

    /// The straightened value, or the nearer end of the axis.
    pub fn clamp(&self, value: f64) -> f64 {
        self.axis.straighten(value).max(self.low).min(self.high)
    }

    /// How far along the axis a straightened value is, from 0 to 1.
    pub fn share(&self, straight: f64) -> f64 {
        (straight - self.low) / (self.high - self.low)
    }

    pub fn longest_label(&self) -> usize {
        let lengths = self.ticks.iter().map(|(_, label)| label.width());
        lengths.max().unwrap_or(0)
    }

    fn ticks_up_to(&self, most: usize) -> Vec<(f64, String)> {
        let Self {
            axis, low, high, ..
        } = *self;
        if !axis.names.is_empty() {
            let names = axis.names.iter().map(|name| shortened(name, NAME_LENGTH));
            return (0..).map(f64::from).zip(names).collect();
        }
        if axis.logarithmic && high.floor() - low.ceil() >= 1.0 {
            let powers = round_values(low, high, most, 1.0);
            return powers.map(|power| (power, format!("1e{power}"))).collect();
        }
        let (low, high) = (axis.unstraighten(low), axis.unstraighten(high).min(LARGEST));
        let values: Vec<f64> = match axis.logarithmic && high > 4.0 * low {
            true => [0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0]
                .map(|factor| factor * 10_f64.powf(self.low.ceil()))
                .into(),
            false => round_values(low, high, most, f64::from(axis.counts)).collect(),
        };
        let tick = |value| {
            Some((
                self.place(value)?,
                short_number(value, f64::DIGITS as usize),
            ))
        };
        values.into_iter().filter_map(tick).collect()
    }
}

fn padded_range(values: impl Iterator<Item = f64>) -> (f64, f64) {
    let (low, high) = values
        .filter(|value| value.abs() < LARGEST)
        .fold(None, |range, value| {
            let (low, high) = range.unwrap_or((value, value));
            Some((value.min(low), value.max(high)))
        })
        .unwrap_or((0.0, 1.0));
    let size = low.abs().max(high.abs());
    let padding = match high - low {
        width if width.is_normal() && width > LEAST_WIDTH * size => PADDING * width,
        _ if size.is_normal() => size / 2.0,
        _ => 1.0,
    };
    (low - padding, high + padding)
}

/// At most `most` multiples of 1, 2 or 5 times a power of ten, at least `least_step` apart.
fn round_values(low: f64, high: f64, most: usize, least_step: f64) -> impl Iterator<Item = f64> {
    let wanted = ((high - low) / (most - 1) as f64).max(least_step);
    let power = 10_f64.powf(wanted.log10().floor());
    let step = [1.0, 2.0, 5.0].map(|factor| factor * power);
    let step = step
        .into_iter()
        .find(|&step| step >= wanted)
        .unwrap_or(10.0 * power);
    let first = (low / step).ceil() + 0.0;
    (0..most)
        .map(move |index| (first + index as f64) * step)
        .filter(move |&value| value <= high)
}

impl Ranged for Scale<'_> {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (start, end): (i32, i32)) -> i32 {
        start + (self.share(*value) * f64::from(end - start)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let ticks = self.ticks.iter().map(|tick| tick.0);
        ticks
            .filter(|_| !hint.weight().allow_light_points())
            .collect()
    }

    fn range(&self) -> Range<f64> {
        self.low..self.high
    }
}

impl ValueFormatter<f64> for Scale<'_> {
    fn format_ext(&self, value: &f64) -> String {
        let tick = self.ticks.iter().find(|tick| tick.0 == *value);
        tick.map(|tick| tick.1.clone()).unwrap_or_default()
    }
}

//! Values of f at any scale, brought to unit size.

use ndarray::Array1;

use super::Observations;
use crate::linalg;
use crate::statistics::{median, standard_deviation};

/// Values of f less an offset, over a scale.
pub(super) struct Standardised {
    pub offset: f64,
    pub scale: f64,
    pub values: Array1<f64>,
    pub range: [f64; 2],
    /// Whether several values tie at an end of the range.
    has_plateau: bool,
}

impl Standardised {
    /// With slopes, the offset is f at their origin, where the link then has a slope of 1.
    pub fn new(data: &Observations) -> Self {
        let values = data.y.to_vec();
        let offset = data
            .slopes
            .map_or_else(|| median(&values), |slopes| slopes.value);
        let largest = linalg::largest_magnitude(data.y).max(f64::MIN_POSITIVE);
        let shrunk = Vec::from_iter(values.iter().map(|value| value / largest));
        let scale = match standard_deviation(&shrunk) {
            0.0 => largest,
            spread => (spread * largest).clamp(f64::MIN_POSITIVE, f64::MAX),
        };
        let values = data
            .y
            .mapv(|value| 2.0 * ((value / 2.0 - offset / 2.0) / scale));
        let range = values.fold([0.0; 2], |[least, most]: [f64; 2], &value| {
            [least.min(value), most.max(value)]
        });
        let has_plateau = range
            .iter()
            .any(|end| values.iter().filter(|&value| value == end).count() > 2);
        Self {
            offset,
            scale,
            values,
            range,
            has_plateau,
        }
    }

    /// The range over which the link may bend. A plateau has none: squeezing the rest against it
    /// would raise the likelihood without limit.
    pub fn bendable(&self) -> [f64; 2] {
        if self.has_plateau {
            [0.0; 2]
        } else {
            self.range
        }
    }
}

//! The coordinates on which a polynomial is trusted.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, ArrayViewMut1, Axis};
use serde::{Deserialize, Serialize};

use crate::error::{Result, require, require_count, require_positive};

/// Coordinates this little past the edge, as a share of the width, are on it: `f32` rounds that much.
const EDGE: f64 = 1e-5;

/// As a share of the radius. It is far below any that is fitted, and far from overflow.
const NARROWEST_FOCUS: f64 = 1e-6;

/// A box, with its corners cut off by a ball about its centre. Data rarely reach the corners, and a
/// polynomial is at its wildest there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Region {
    pub centre: Vec<f64>,
    pub half_widths: Vec<f64>,
    pub radius: f64,
    /// With a width here, distances from the centre are taken as asinh(distance / width). That spends
    /// the degree where most points are, which suits a peak, a step or a kink.
    pub focus: Option<f64>,
}

impl Region {
    /// The region that the rows of `y` fill, times `widening`. There is at least one.
    pub fn around(y: ArrayView2<f64>, widening: f64) -> Self {
        let low = y.fold_axis(Axis(0), f64::INFINITY, |low, &y| low.min(y));
        let high = y.fold_axis(Axis(0), f64::NEG_INFINITY, |high, &y| high.max(y));
        let centre = (&low + &high) / 2.0;
        let widened = |reach: f64| (widening * reach).max(f64::EPSILON);
        let lengths = (&y - &centre).map_axis(Axis(1), |offsets| length(offsets.iter().copied()));
        Self {
            half_widths: (high - &centre).mapv(widened).to_vec(),
            radius: widened(lengths.fold(0.0, |longest, &length| length.max(longest))),
            centre: centre.to_vec(),
            focus: None,
        }
    }

    pub fn rank(&self) -> usize {
        self.centre.len()
    }

    pub fn validate(&self) -> Result<()> {
        require_count("half widths", self.rank(), self.half_widths.len())?;
        require_positive("the radius of the profile", self.radius)?;
        if let Some(width) = self.focus {
            let holds =
                (NARROWEST_FOCUS * self.radius..=self.radius).contains(&width) && width.is_normal();
            let rule = format_args!("it must be from {NARROWEST_FOCUS:e} to 1 times the radius");
            require(holds, "the focus of the profile", width, rule)?;
        }
        self.centre
            .iter()
            .zip(&self.half_widths)
            .try_for_each(|(centre, &half)| {
                let holds =
                    half.is_normal() && half > 0.0 && (centre.abs() + half).powi(2).is_finite();
                let range = format_args!("{centre:e} +- {half:e}");
                require(
                    holds,
                    "a range of the profile",
                    range,
                    "it must have a width, and a finite square",
                )
            })
    }

    pub fn contains(&self, y: ArrayView1<f64>) -> bool {
        let offsets = || {
            y.iter()
                .zip(&self.centre)
                .map(|(y, centre)| (y - centre).abs() / (1.0 + EDGE))
        };
        offsets()
            .zip(&self.half_widths)
            .all(|(offset, &half)| offset <= half)
            && length(offsets()) <= self.radius
    }

    /// The rows of `y` on a scale where the box is within `[-1, 1]`.
    pub fn scaled(&self, y: ArrayView2<f64>) -> Array2<f64> {
        self.scale_offsets(&y - &ArrayView1::from(&self.centre))
    }

    /// As [`scaled`](Self::scaled), with each row first clamped to the box and then drawn into the ball.
    pub fn retracted(&self, y: ArrayView2<f64>) -> Array2<f64> {
        self.scale_offsets(self.retracted_offsets(y))
    }

    /// Turns gradients with respect to the [`scaled`](Self::scaled) rows into those with respect to `y`.
    pub fn unscale(&self, y: ArrayView2<f64>, gradients: Array2<f64>) -> Array2<f64> {
        self.unscale_at_offsets(&y - &ArrayView1::from(&self.centre), gradients)
    }

    /// The same for the [`retracted`](Self::retracted) rows.
    pub fn unretract(&self, y: ArrayView2<f64>, gradients: Array2<f64>) -> Array2<f64> {
        let mut gradients = self.unscale_at_offsets(self.retracted_offsets(y), gradients);
        for (gradient, y) in gradients.rows_mut().into_iter().zip(y.rows()) {
            self.level_outside(y, gradient);
        }
        gradients
    }

    fn retracted_offsets(&self, y: ArrayView2<f64>) -> Array2<f64> {
        let mut offsets = Vec::with_capacity(y.len());
        for y in y.rows() {
            let shrink = self.shrink(y);
            offsets.extend(self.clamped(y).map(|offset| shrink * offset));
        }
        Array2::from_shape_vec(y.dim(), offsets).expect("the sizes agree")
    }

    fn scale_offsets(&self, mut offsets: Array2<f64>) -> Array2<f64> {
        if self.focus.is_some() {
            for mut offset in offsets.rows_mut() {
                offset *= self.compression(length(offset.iter().copied()));
            }
        }
        offsets / self.compressed_half_widths()
    }

    fn unscale_at_offsets(&self, offsets: Array2<f64>, gradients: Array2<f64>) -> Array2<f64> {
        let mut gradients = gradients / self.compressed_half_widths();
        let Some(width) = self.focus else {
            return gradients;
        };
        for (mut gradient, offset) in gradients.rows_mut().into_iter().zip(offsets.rows()) {
            let distance = length(offset.iter().copied());
            if distance > 0.0 {
                let (across, along) = (
                    self.compression(distance),
                    (distance / width).hypot(1.0).recip(),
                );
                let outward = gradient.dot(&offset) / distance;
                gradient.zip_mut_with(&offset, |slope, offset| {
                    *slope = across * *slope + (along - across) * outward * (offset / distance);
                });
            }
        }
        gradients
    }

    /// The factor by which the focus shortens a distance from the centre.
    fn compression(&self, distance: f64) -> f64 {
        match self.focus.map(|width| distance / width) {
            Some(ratio) if ratio > 0.0 => ratio.asinh() / ratio,
            _ => 1.0,
        }
    }

    fn compressed_half_widths(&self) -> Array1<f64> {
        self.half_widths
            .iter()
            .map(|&half| half * self.compression(half))
            .collect()
    }

    /// Beyond the region, the profile does not change along the way out.
    fn level_outside(&self, y: ArrayView1<f64>, mut gradient: ArrayViewMut1<f64>) {
        let shrink = self.shrink(y);
        if shrink < 1.0 && !self.contains(y) {
            let normal = || self.clamped(y).map(|offset| shrink * offset / self.radius);
            let outward: f64 = normal()
                .zip(&gradient)
                .map(|(normal, slope)| normal * slope)
                .sum();
            for (slope, normal) in gradient.iter_mut().zip(normal()) {
                *slope = shrink * (*slope - outward * normal);
            }
        }
        for (j, slope) in gradient.iter_mut().enumerate() {
            if (y[j] - self.centre[j]).abs() > self.half_widths[j] * (1.0 + EDGE) {
                *slope = 0.0;
            }
        }
    }

    fn clamped<'a>(&'a self, y: ArrayView1<'a, f64>) -> impl Iterator<Item = f64> + 'a {
        let ranges = self.centre.iter().zip(&self.half_widths).enumerate();
        ranges.map(move |(j, (centre, &half))| (y[j] - centre).max(-half).min(half))
    }

    fn shrink(&self, y: ArrayView1<f64>) -> f64 {
        (self.radius / length(self.clamped(y.view()))).min(1.0)
    }
}

fn length(entries: impl Iterator<Item = f64>) -> f64 {
    entries.map(|entry| entry * entry).sum::<f64>().sqrt()
}

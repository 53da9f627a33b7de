//! Correlations as functions of distance. They are most of the time that a process takes.

use serde::{Deserialize, Serialize};

use crate::sensing::Kernel;
use crate::sensing::kernel::vectorised;

/// The bound keeps products clear of subnormal numbers, which are slow.
const FARTHEST: f64 = 200.0;

/// A correlation as a function of distance r. Each has a slope of unit variance.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Shape {
    /// exp(-r^2 / 2), for smooth functions.
    Gaussian,
    /// (1 + r) exp(-r), Matérn's of order 3/2, which can follow a kink.
    Matern,
}

/// A point's squared distance from the origin, and the decay there if the process is anchored.
pub(super) type Site = [f64; 2];

impl Shape {
    /// The correlation at this squared distance, and its *decay*: minus its derivative over r.
    #[inline(always)]
    pub(super) fn at(self, square: f64) -> (f64, f64) {
        match self {
            Self::Gaussian => {
                let value = falling((square / 2.0).min(FARTHEST));
                (value, value)
            }
            Self::Matern => {
                let distance = square.max(0.0).sqrt().min(FARTHEST);
                let decay = falling(distance);
                ((1.0 + distance) * decay, decay)
            }
        }
    }

    /// Minus the derivative of the decay over r.
    pub(super) fn bend(self, square: f64) -> f64 {
        match self {
            Self::Gaussian => self.at(square).1,
            Self::Matern => self.at(square).1 / square.sqrt().max(f64::EPSILON),
        }
    }

    /// Turns the `inners`, the products of one point with the `others`, into its correlations with them.
    pub(super) fn fill(self, own: Site, others: &[Site], inners: &mut [f64], decays: &mut [f64]) {
        #[inline(always)]
        fn fill(shape: Shape, own: Site, others: &[Site], inners: &mut [f64], decays: &mut [f64]) {
            for ((inner, decay), other) in inners.iter_mut().zip(decays).zip(others) {
                let value;
                (value, *decay) = shape.at(own[0] + other[0] - 2.0 * *inner);
                *inner = value - own[1] * other[1] * *inner;
            }
        }
        // A loop for each shape, so that neither branches.
        vectorised!(Kernel::default(), |_| match self {
            Self::Gaussian => fill(Self::Gaussian, own, others, inners, decays),
            Self::Matern => fill(Self::Matern, own, others, inners, decays),
        });
    }
}

/// exp(-x) for x up to [`FARTHEST`], in a form that the compiler can vectorise, as it cannot `f64::exp`.
#[inline(always)]
fn falling(x: f64) -> f64 {
    // Adding this rounds to a whole number, which the low bits then hold.
    const ROUNDER: f64 = 1.5 * (1_u64 << 52) as f64;
    // ln 2 in two parts, of which the first multiplies exactly (Cody and Waite 1980).
    const LN_2: [f64; 2] = [0.693_145_751_953_125, 1.428_606_820_309_417_3e-6];
    const TAYLOR: [f64; 14] = {
        let (mut terms, mut degree) = ([1.0; 14], 1);
        while degree < terms.len() {
            terms[degree] = terms[degree - 1] / degree as f64;
            degree += 1;
        }
        terms
    };
    // Rounding can leave a square below zero, by much if the points are very far out.
    let x = x.max(-1.0);
    let rounded = ROUNDER - x * std::f64::consts::LOG2_E;
    let twos = rounded - ROUNDER;
    let rest = -x - twos * LN_2[0] - twos * LN_2[1];
    let mut series = 0.0;
    for degree in (0..TAYLOR.len()).rev() {
        series = series * rest + TAYLOR[degree];
    }
    series * f64::from_bits(rounded.to_bits().wrapping_add(1023) << 52)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_exponential_is_the_standard_one_to_rounding() {
        for x in (-10..=20_000).map(|step| f64::from(step) * 0.009_999_7) {
            assert!(
                (falling(x) / (-x).exp() - 1.0).abs() <= 2.0 * f64::EPSILON,
                "{x}"
            );
        }
    }
}

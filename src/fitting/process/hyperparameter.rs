//! What marginal likelihood sets, and what is expected of it beforehand.

use std::collections::BTreeMap;

/// All but `Bend`, `Decay` and `RidgeWeight` are logarithms: of a variance, in units of that of f, or
/// of a squared inverse length scale. A plural is a factor that many parts share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Name {
    /// The logarithm of the factor by which the link's slope grows over the values.
    Bend,
    Noise,
    /// What the kernel misses of f, which the rows of one block share.
    Shared,
    Smooth,
    Rough,
    /// The scales of the rough kernel over those of the smooth one.
    RoughScale,
    InputScales,
    InputScale(usize),
    AxisScales,
    AxisScale(usize),
    /// Terms of degree 1, which let the mean slope differ from that at the origin.
    Lines,
    Parabolas,
    /// Terms of degree 3 and up, whose sizes fall as the degree to the power `Decay`.
    Series,
    Decay,
    /// All the terms of one input.
    InputTerms(usize),
    Pool(usize),
    /// A rough kernel along one direction, and that direction's weight on an axis.
    Ridge(usize),
    RidgeWeight(usize, usize),
}

/// The hyperparameters so far. They outlive a family of kernels, whose coordinates change from fit to fit.
pub(super) type Values = BTreeMap<Name, f64>;

impl Name {
    /// The mean and standard deviation of its normal prior. On a span, f is exact and anything may be
    /// large. On inputs, f is expected to be mostly linear, and the many hyperparameters of single inputs
    /// are held tight, or they would fit the errors of a few dozen values.
    pub fn prior(self, is_on_span: bool) -> (f64, f64) {
        match (self, is_on_span) {
            (Self::Bend, _) => (0.0, 1.0),
            (Self::Noise, true) => (-8.0, 8.0),
            (Self::Noise, false) | (Self::Shared, _) => (-4.5, 2.0),
            (Self::Smooth, true) => (1.0, 3.0),
            (Self::Smooth, false) => (0.0, 2.5),
            (Self::Rough, _) => (-2.5, 3.0),
            (Self::RoughScale, _) => (0.0, 1.5),
            (Self::AxisScales, true) => (0.0, 2.0),
            (Self::InputScales | Self::AxisScales, _) => (-0.5, 1.5),
            (Self::AxisScale(_), true) => (0.0, 1.5),
            (Self::AxisScale(_), false) => (0.0, 1.0),
            (Self::InputScale(_) | Self::InputTerms(_), _) => (0.0, 0.8),
            (Self::Lines, true) | (Self::Ridge(_), _) => (-2.0, 4.0),
            (Self::Lines, false) => (-5.0, 2.5),
            (Self::Parabolas, _) => (-4.5, 2.5),
            (Self::Series, _) => (-7.0, 3.0),
            (Self::Decay, _) => (1.5, 0.5),
            (Self::Pool(_), _) => (-6.0, 2.5),
            (Self::RidgeWeight(..), _) => (0.0, 2.0),
        }
    }
}

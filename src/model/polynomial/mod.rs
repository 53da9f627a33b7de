//! A profile that is one polynomial of all the coordinates.

mod region;
mod terms;

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};
pub(crate) use region::Region;
use serde::{Deserialize, Serialize};
pub(crate) use terms::Terms;

use super::ProfileFunction;
use crate::error::{Error, Result, require, require_count, require_size};

/// g(y) = offset + scale p(y), where p is a Chebyshev series of some total degree.
///
/// A y outside the fitted region is first moved to its edge, and the value never leaves the range of
/// the fitted values by more than the width of that range. [`covers`](ProfileFunction::covers) is
/// false where either happens.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Series", into = "Series")]
pub struct Polynomial {
    series: Series,
    terms: Terms,
}

/// A polynomial as it is stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Series {
    pub degree: usize,
    pub region: Region,
    pub offset: f64,
    pub scale: f64,
    pub coefficients: Vec<f64>,
    pub error: f64,
}

impl TryFrom<Series> for Polynomial {
    type Error = Error;

    fn try_from(series: Series) -> Result<Self> {
        let (rank, degree) = (series.region.rank(), series.degree);
        series.region.validate()?;
        let remedy = "use a lower degree";
        require_size("the degree", &[degree], Self::MAX_DEGREE as u128, remedy)?;
        let count = Terms::count(rank, degree);
        require_size(
            "the number of terms",
            &[count],
            Self::MAX_TERMS as u128,
            remedy,
        )?;
        require_count("coefficients", count, series.coefficients.len())?;
        // No term exceeds 1, so this bounds every partial sum.
        let size: f64 = series.coefficients.iter().map(|value| value.abs()).sum();
        let rule = "it must be far from overflow";
        require(
            size.powi(2).is_finite(),
            "the size of the coefficients",
            format_args!("{size:e}"),
            rule,
        )?;
        require(
            series.offset.is_finite(),
            "the offset",
            series.offset,
            "it must be finite",
        )?;
        let holds = series.scale.is_finite() && series.scale >= 0.0;
        require(
            holds,
            "the scale",
            series.scale,
            "it must be finite and not negative",
        )?;
        let holds = (0.0..=1.0).contains(&series.error);
        require(
            holds,
            "the error of the profile",
            series.error,
            "a share must be from 0 to 1",
        )?;
        let terms = Terms::new(rank, degree);
        Ok(Self { series, terms })
    }
}

impl From<Polynomial> for Series {
    fn from(polynomial: Polynomial) -> Self {
        polynomial.series
    }
}

impl Polynomial {
    /// The highest degree.
    pub const MAX_DEGREE: usize = 100;

    /// The most terms.
    pub const MAX_TERMS: usize = 5000;

    /// The values that were fitted span `[-1, 1]`. A prediction may leave that range by its whole width.
    pub(crate) const LARGEST_SUM: f64 = 3.0;

    /// The total degree.
    pub fn degree(&self) -> usize {
        self.series.degree
    }

    /// The number of terms: C(k + degree, k) for k coordinates.
    pub fn terms(&self) -> usize {
        self.terms.len()
    }

    /// The fit's own estimate of its mean squared error, as a share of the variance of f, up to 1.
    pub fn error(&self) -> f64 {
        self.series.error
    }

    fn sums(&self, y: ArrayView2<f64>) -> Array1<f64> {
        let t = self.series.region.retracted(y);
        self.terms.sums(t.view(), &self.series.coefficients)
    }
}

impl ProfileFunction for Polynomial {
    fn values(&self, y: ArrayView2<f64>) -> Array1<f64> {
        let Series { offset, scale, .. } = self.series;
        self.sums(y).mapv_into(|sum| {
            (offset + scale * sum.clamp(-Self::LARGEST_SUM, Self::LARGEST_SUM))
                .clamp(f64::MIN, f64::MAX)
        })
    }

    fn gradients(&self, y: ArrayView2<f64>) -> Array2<f64> {
        let Series {
            region,
            coefficients,
            scale,
            ..
        } = &self.series;
        let slopes = self.terms.slopes(region.retracted(y).view(), coefficients);
        let mut gradients = region.unretract(y, slopes);
        for (mut gradient, sum) in gradients.rows_mut().into_iter().zip(self.sums(y)) {
            gradient *= if sum.abs() <= Self::LARGEST_SUM {
                *scale
            } else {
                0.0
            };
        }
        gradients
    }

    fn covers(&self, y: ArrayView1<f64>) -> bool {
        self.series.region.contains(y)
            && self.sums(y.insert_axis(Axis(0)))[0].abs() <= Self::LARGEST_SUM
    }

    fn validate(&self, directions: usize) -> Result<()> {
        require_count(
            "coordinates of the profile",
            directions,
            self.series.region.rank(),
        )
    }
}

//! How the spectrum of some gradients changes when rows are drawn again or held out.

use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use rand::RngExt;

use super::{Spectrum, folds};
use crate::error::Result;
use crate::linalg;
use crate::random::Generator;

/// A replicate draws at most this many rows, and shrinks its deviation to that of a full draw.
const MOST_ROWS: usize = 2048;

/// A replicate decomposes this many leading directions beyond those wanted. The rest act to first order.
const SPARE_DIRECTIONS: usize = 64;

/// One bootstrap draw.
pub(crate) struct Replicate {
    /// The square roots of the leading eigenvalues.
    pub slopes: Array1<f64>,
    /// Entry j is the distance of the span of the first j + 1 directions from the original one.
    pub sines: Array1<f64>,
}

/// Gradients along their own eigenvectors, so that there are no more columns than rows.
pub(crate) struct Resampler {
    /// Divided by the first of the slopes.
    rows: Array2<f64>,
    /// As [`Spectrum::slopes`].
    pub slopes: Array1<f64>,
    /// As [`Spectrum::axes`].
    pub axes: Array2<f64>,
}

impl Resampler {
    /// Of the rows of `gradients`, which are not empty.
    pub fn new(gradients: ArrayView2<f64>) -> Result<Self> {
        let Spectrum { slopes, axes } = Spectrum::new(gradients)?;
        let rows = linalg::product(gradients, axes.t()) / slopes[0].max(f64::MIN_POSITIVE);
        Ok(Self { rows, slopes, axes })
    }

    /// The leading `count` eigenvalues and spans of rows drawn with replacement.
    pub fn replicate(&self, count: usize, rng: &mut Generator) -> Result<Replicate> {
        let (total, width) = self.rows.dim();
        let head = width.min(count + SPARE_DIRECTIONS);
        let drawn = self
            .rows
            .select(Axis(0), &draw_rows(total.min(MOST_ROWS), total, rng));
        let shrink = (drawn.nrows() as f64 / total as f64).sqrt();
        let mut moments = linalg::product(drawn.t(), drawn.slice(s![.., ..head]))
            * (shrink / drawn.nrows() as f64);
        let original =
            (&self.slopes.slice(s![..head]) / self.slopes[0].max(f64::MIN_POSITIVE)).pow2();
        moments.diag_mut().scaled_add(1.0 - shrink, &original);

        let eigen = linalg::symmetric_eigen(moments.slice(s![..head, ..]))?;
        let values = eigen
            .values
            .slice(s![head - count..;-1])
            .mapv(|value| value.max(f64::MIN_POSITIVE));
        let leading = eigen.vectors.slice(s![.., head - count..;-1]);
        let tail = linalg::product(moments.slice(s![head.., ..]), leading) / &values;
        let vectors = ndarray::concatenate![Axis(0), leading, tail];
        let sine = |rank| {
            let sines = linalg::svd(vectors.slice(s![rank.., ..rank]))?.values;
            Ok(sines.first().map_or(0.0, |sine| sine.min(1.0)))
        };
        Ok(Replicate {
            slopes: values.sqrt() * self.slopes[0],
            sines: (1..=count).map(sine).collect::<Result<_>>()?,
        })
    }

    /// The length of each row outside the `rank` leading directions of the rows of the other folds, over
    /// the root mean square length.
    pub fn held_out(&self, rank: usize) -> Result<Vec<f64>> {
        let moments = linalg::product(self.rows.t(), self.rows.view());
        let typical = (moments.diag().sum() / self.rows.nrows() as f64).sqrt();
        let mut lengths = Vec::new();
        for (_, held) in folds(self.rows.nrows()) {
            let held = self.rows.select(Axis(0), &held);
            let eigen = linalg::symmetric_eigen(
                (&moments - linalg::product(held.t(), held.view())).view(),
            )?;
            // A direction that only the held rows have is not among the others', whatever the rank.
            let rounding = f64::EPSILON * moments.nrows() as f64 * moments[[0, 0]];
            let known = eigen
                .values
                .iter()
                .filter(|&&value| value > rounding)
                .count();
            let rest = eigen
                .vectors
                .slice(s![.., ..moments.nrows() - rank.min(known)]);
            lengths.extend(
                linalg::product(held.view(), rest).map_axis(Axis(1), linalg::norm) / typical,
            );
        }
        Ok(lengths)
    }
}

/// `count` of the `total` rows, with replacement.
pub(crate) fn draw_rows(count: usize, total: usize, rng: &mut Generator) -> Vec<usize> {
    (0..count).map(|_| rng.random_range(0..total)).collect()
}

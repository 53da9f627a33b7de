//! How the spectrum of some gradients changes when rows are drawn again or held out.

use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use rand::RngExt;

use super::{Principal, folds};
use crate::data::orthonormal_rows;
use crate::error::Result;
use crate::linalg;
use crate::random::{Generator, gaussian_matrix};

/// A replicate draws at most this many rows, and shrinks its deviation to that of a full draw.
const MOST_ROWS: usize = 2048;

/// A replicate decomposes this many leading directions beyond those wanted. The rest act to first order.
const SPARE_DIRECTIONS: usize = 64;

/// A fold of a wide spectrum follows this many random vectors beyond the rank, through this many
/// products. They know nothing of the held rows, so falling short can only overstate the leak.
const SPARE_PROBES: usize = 16;
const POWERS: usize = 4;

/// One bootstrap draw.
pub(crate) struct Replicate {
    /// The square roots of the leading eigenvalues.
    pub slopes: Array1<f64>,
    /// The original root mean square slope along each of its directions.
    pub original_slopes: Array1<f64>,
    /// Entry j is the distance of the span of the first j + 1 directions from the original one.
    pub sines: Array1<f64>,
}

impl Principal {
    /// The leading `count` eigenvalues and spans of rows drawn with replacement.
    pub fn replicate(&self, count: usize, rng: &mut Generator) -> Result<Replicate> {
        let head = self.rows.ncols().min(count + SPARE_DIRECTIONS);
        let (drawn, shrink) = draw_rows(self.rows.nrows(), rng);
        let drawn = self.rows.select(Axis(0), &drawn);
        let mut moments = linalg::product(drawn.t(), drawn.slice(s![.., ..head]))
            * (shrink / drawn.nrows() as f64);
        let original = &self.slopes / self.slopes[0].max(f64::MIN_POSITIVE);
        let squares = original.slice(s![..head]).pow2();
        moments.diag_mut().scaled_add(1.0 - shrink, &squares);

        let eigen = linalg::symmetric_eigen(moments.slice(s![..head, ..]))?;
        let values = eigen
            .values
            .slice(s![head - count..;-1])
            .mapv(|value| value.max(f64::EPSILON.powi(2)));
        let leading = eigen.vectors.slice(s![.., head - count..;-1]);
        let tail = linalg::product(moments.slice(s![head.., ..]), leading) / &values;
        let vectors = ndarray::concatenate![Axis(0), leading, tail];
        let sine = |rank| {
            let sines = linalg::svd(vectors.slice(s![rank.., ..rank]))?.values;
            Ok(sines.first().map_or(0.0, |sine| sine.min(1.0)))
        };
        let along = (&vectors.t() * &original).map_axis(Axis(1), linalg::norm);
        Ok(Replicate {
            slopes: values.sqrt() * self.slopes[0],
            original_slopes: along / vectors.map_axis(Axis(0), linalg::norm) * self.slopes[0],
            sines: (1..=count).map(sine).collect::<Result<_>>()?,
        })
    }

    /// The length of each row, over the root mean square length.
    pub fn lengths(&self) -> Array1<f64> {
        self.rows.map_axis(Axis(1), linalg::norm) / self.typical_length()
    }

    /// The same, of the part outside the `rank` leading directions of the rows of the other folds.
    pub fn held_out(&self, rank: usize, rng: &mut Generator) -> Result<Vec<f64>> {
        let moments = linalg::product(self.rows.t(), self.rows.view());
        let rounding = f64::EPSILON * moments.nrows() as f64 * moments[[0, 0]];
        let (typical, mut lengths) = (self.typical_length(), Vec::new());
        for (_, held) in folds(self.rows.nrows()) {
            let held = self.rows.select(Axis(0), &held);
            let others = &moments - linalg::product(held.t(), held.view());
            let span = leading_span(others.view(), rank, rounding, rng)?;
            let inside =
                linalg::product(linalg::product(held.view(), span.t()).view(), span.view());
            lengths.extend((held - inside).map_axis(Axis(1), linalg::norm) / typical);
        }
        Ok(lengths)
    }

    fn typical_length(&self) -> f64 {
        linalg::norm(self.rows.view()) / (self.rows.nrows() as f64).sqrt()
    }
}

/// The `rank` leading eigenvectors of `moments`, one a row, less any that `rounding` could have made:
/// a direction that only the held rows have is not among the others', whatever the rank.
fn leading_span(
    moments: ArrayView2<f64>,
    rank: usize,
    rounding: f64,
    rng: &mut Generator,
) -> Result<Array2<f64>> {
    let (width, probes) = (moments.nrows(), rank + SPARE_PROBES);
    let basis = if width <= POWERS * probes {
        Array2::eye(width)
    } else {
        (0..POWERS).try_fold(gaussian_matrix((probes, width), rng), |basis, _| {
            orthonormal_rows(linalg::product(basis.view(), moments).view())
        })?
    };
    let within = linalg::product(linalg::product(basis.view(), moments).view(), basis.t());
    let eigen = linalg::symmetric_eigen(within.view())?;
    let known = eigen.values.iter().filter(|&&value| value > rounding);
    let first = basis.nrows() - rank.min(known.count());
    let leading = eigen.vectors.slice(s![.., first..]);
    Ok(linalg::product(leading.t(), basis.view()))
}

/// Some of the `total` rows, with replacement, and the factor that shrinks the deviation of their mean
/// to that of a full draw.
fn draw_rows(total: usize, rng: &mut Generator) -> (Vec<usize>, f64) {
    let count = total.min(MOST_ROWS);
    let rows = (0..count).map(|_| rng.random_range(0..total)).collect();
    (rows, (count as f64 / total as f64).sqrt())
}

//! The profile of a sum of ridges.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};
use serde::{Deserialize, Serialize};

use super::{ProfileFunction, chebyshev};
use crate::error::{Error, Result, require, require_count, require_finite, require_size};
use crate::linalg::LeastSquares;
use crate::statistics::median;

/// A point on the edge of the domain can pass the end of a range by its rounding in `f32`.
const EDGE_ROUNDING: f64 = 8.0 * f32::EPSILON as f64;

/// g(y) = c + sum of g_j(y_j), where each g_j is a Chebyshev series on its own range and keeps its
/// end values beyond it.
///
/// ```
/// use ridgefn::model::{Additive, ProfileFunction};
/// use ridgefn::ndarray::array;
///
/// let (y, squares) = (array![[0.0], [1.0], [3.0]], array![0.0, 1.0, 9.0]);
/// let g = Additive::fit(y.view(), squares.view(), &[(0.0, 3.0)], 2)?;
/// let error = g.values(array![[2.0], [100.0]].view()) - array![4.0, 9.0];
/// assert!(error.abs().sum() < 1e-13);
/// # Ok::<(), ridgefn::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Parts")]
pub struct Additive {
    constant: f64,
    ranges: Vec<(f64, f64)>,
    coefficients: Array2<f64>,
}

/// A profile that has been read and not yet validated.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Parts {
    constant: f64,
    ranges: Vec<(f64, f64)>,
    coefficients: Array2<f64>,
}

impl TryFrom<Parts> for Additive {
    type Error = Error;

    fn try_from(parts: Parts) -> Result<Self> {
        Self::new(parts.constant, parts.ranges, parts.coefficients)
    }
}

impl Additive {
    /// The limit on samples times coefficients squared, the cost of a [`fit`](Self::fit).
    pub const MAX_WORK: u128 = 1 << 36;

    /// Row j of `coefficients` multiplies T_1, T_2, ... on `ranges[j]`, a `(lower, upper)` pair.
    pub fn new(constant: f64, ranges: Vec<(f64, f64)>, coefficients: Array2<f64>) -> Result<Self> {
        require_ranges(&ranges)?;
        require_count("rows of coefficients", ranges.len(), coefficients.nrows())?;
        let bound = constant.abs() + coefficients.abs().sum();
        let name = "the sum of the profile's coefficients";
        require(bound.is_finite(), name, bound, "it must be finite")?;
        Ok(Self {
            constant,
            ranges,
            coefficients,
        })
    }

    /// The least-squares fit of the given `degree` to `values` at the rows of `y`. The samples
    /// should reach across each range, and crowd toward its ends.
    pub fn fit(
        y: ArrayView2<f64>,
        values: ArrayView1<f64>,
        ranges: &[(f64, f64)],
        degree: usize,
    ) -> Result<Self> {
        require_count("values, one for each row of y", y.nrows(), values.len())?;
        require_finite("values", values.insert_axis(Axis(1)))?;
        let design = Self::design(y, ranges, degree)?;
        // A large offset would otherwise spread its rounding over every coefficient.
        let offset = median(&values.to_vec());
        let solution = LeastSquares::new(design.view())?.solve_one((&values - offset).view());
        let coefficient = |(ridge, order)| solution[1 + ridge * degree + order];
        let coefficients = Array2::from_shape_fn((ranges.len(), degree), coefficient);
        Self::new(offset + solution[0], ranges.to_vec(), coefficients)
    }

    /// The basis at each row of `y`: a 1, and then T_1 to T_degree for each coordinate in turn.
    pub(crate) fn design(
        y: ArrayView2<f64>,
        ranges: &[(f64, f64)],
        degree: usize,
    ) -> Result<Array2<f64>> {
        require_ranges(ranges)?;
        require_count("columns of y, one for each range", ranges.len(), y.ncols())?;
        require_finite("y", y)?;
        let unknowns = ranges.len().max(1).saturating_mul(degree);
        require_size(
            "samples times coefficients squared",
            &[y.nrows().max(1), unknowns, unknowns],
            Self::MAX_WORK,
            "use a lower degree or fewer samples",
        )?;
        let mut design = Array2::ones((y.nrows(), 1 + ranges.len() * degree));
        let mut basis = vec![0.0; degree + 1];
        for ((sample, ridge), &coordinate) in y.indexed_iter() {
            chebyshev::values(
                scaled(coordinate, ranges[ridge]).clamp(-1.0, 1.0),
                &mut basis,
            );
            let first = 1 + ridge * degree;
            design
                .slice_mut(s![sample, first..first + degree])
                .assign(&ArrayView1::from(&basis[1..]));
        }
        Ok(design)
    }

    /// c.
    pub fn constant(&self) -> f64 {
        self.constant
    }

    /// The `(lower, upper)` range of each coordinate.
    pub fn ranges(&self) -> &[(f64, f64)] {
        &self.ranges
    }

    /// A row for each g_j, with the coefficients of T_1, T_2, ...
    pub fn coefficients(&self) -> ArrayView2<'_, f64> {
        self.coefficients.view()
    }

    /// Each g_j(y_j) on its own, for each row of `y`.
    ///
    /// # Panics
    /// If `y` has fewer columns than there are ridges, as do `values` and `gradients`.
    pub fn terms(&self, y: ArrayView2<f64>) -> Array2<f64> {
        self.series(y, chebyshev::values)
    }

    fn series(&self, y: ArrayView2<f64>, fill: fn(f64, &mut [f64])) -> Array2<f64> {
        let mut basis = vec![0.0; self.coefficients.ncols() + 1];
        Array2::from_shape_fn((y.nrows(), self.ranges.len()), |(sample, ridge)| {
            let t = scaled(y[[sample, ridge]], self.ranges[ridge]);
            fill(t.clamp(-1.0, 1.0), &mut basis);
            self.coefficients
                .row(ridge)
                .dot(&ArrayView1::from(&basis[1..]))
        })
    }
}

impl ProfileFunction for Additive {
    fn values(&self, y: ArrayView2<f64>) -> Array1<f64> {
        self.terms(y).sum_axis(Axis(1)) + self.constant
    }

    fn gradients(&self, y: ArrayView2<f64>) -> Array2<f64> {
        let mut slopes = self.series(y, chebyshev::slopes);
        for ((sample, ridge), slope) in slopes.indexed_iter_mut() {
            let range @ (lower, upper) = self.ranges[ridge];
            *slope = match is_within(y[[sample, ridge]], range) {
                true => *slope * 2.0 / (upper - lower),
                false => 0.0,
            };
        }
        slopes
    }

    fn covers(&self, y: ArrayView1<f64>) -> bool {
        (y.iter().zip(&self.ranges)).all(|(&coordinate, &range)| is_within(coordinate, range))
    }

    fn validate(&self, directions: usize) -> Result<()> {
        require_count("ridges in the profile", directions, self.ranges.len())
    }
}

/// Maps the range to `[-1, 1]`.
fn scaled(coordinate: f64, (lower, upper): (f64, f64)) -> f64 {
    ((coordinate - lower) - (upper - coordinate)) / (upper - lower)
}

fn is_within(coordinate: f64, range: (f64, f64)) -> bool {
    scaled(coordinate, range).abs() <= 1.0 + EDGE_ROUNDING
}

fn require_ranges(ranges: &[(f64, f64)]) -> Result<()> {
    ranges.iter().try_for_each(|range @ (lower, upper)| {
        require(
            lower < upper && (upper - lower).is_finite(),
            "the range of a ridge",
            format_args!("{range:?}"),
            "it must be finite, with the lower end below the upper",
        )
    })
}

//! The profile of a sum of ridges.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};
use serde::{Deserialize, Serialize};

use super::{Focus, ProfileFunction, Scale, chebyshev};
use crate::error::{Error, Result, require, require_count, require_finite, require_size};
use crate::linalg::LeastSquares;
use crate::statistics::median;

/// g(y) = c + sum of g_j(y_j), where each g_j is a Chebyshev series on its own range and keeps its
/// end values beyond it. A steep g_j is a series in a stretched variable, which gives its steep part
/// most of the range.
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
    foci: Vec<Option<Focus>>,
    coefficients: Array2<f64>,
}

/// A profile that has been read and not yet validated.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Parts {
    constant: f64,
    ranges: Vec<(f64, f64)>,
    foci: Vec<Option<Focus>>,
    coefficients: Array2<f64>,
}

impl TryFrom<Parts> for Additive {
    type Error = Error;

    fn try_from(parts: Parts) -> Result<Self> {
        Self::new(parts.constant, parts.ranges, parts.coefficients)?.with_foci(parts.foci)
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
            foci: vec![None; ranges.len()],
            ranges,
            coefficients,
        })
    }

    /// Makes each series one in the [`Scale`] with this focus.
    pub(crate) fn with_foci(self, foci: Vec<Option<Focus>>) -> Result<Self> {
        require_count("foci, one for each range", self.ranges.len(), foci.len())?;
        let focused = Self { foci, ..self };
        (0..focused.foci.len()).try_for_each(|ridge| focused.scale(ridge).validate())?;
        Ok(focused)
    }

    fn scale(&self, ridge: usize) -> Scale {
        Scale::new(self.ranges[ridge], self.foci[ridge])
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
        let series: Vec<_> = ranges
            .iter()
            .map(|&range| (Scale::new(range, None), degree))
            .collect();
        Ok(Self::basis(y, &series))
    }

    /// As [`design`](Self::design), with a scale and a degree for each coordinate.
    pub(crate) fn basis(y: ArrayView2<f64>, series: &[(Scale, usize)]) -> Array2<f64> {
        let terms = 1 + series.iter().map(|&(_, degree)| degree).sum::<usize>();
        let mut entries = vec![0.0; y.nrows() * terms];
        for (row, y) in entries.chunks_mut(terms).zip(y.rows()) {
            // Backward, so that each series writes its T_0 where the one before it will end.
            let mut end = terms;
            for (&(scale, degree), &coordinate) in series.iter().zip(&y.to_vec()).rev() {
                chebyshev::values(scale.to_unit(coordinate), &mut row[end - degree - 1..end]);
                end -= degree;
            }
            row[0] = 1.0;
        }
        Array2::from_shape_vec((y.nrows(), terms), entries).expect("the sizes agree")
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
        let scales: Vec<Scale> = (0..self.ranges.len())
            .map(|ridge| self.scale(ridge))
            .collect();
        Array2::from_shape_fn((y.nrows(), scales.len()), |(sample, ridge)| {
            fill(scales[ridge].to_unit(y[[sample, ridge]]), &mut basis);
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
        for (ridge, mut slopes) in slopes.columns_mut().into_iter().enumerate() {
            let scale = self.scale(ridge);
            slopes.zip_mut_with(&y.column(ridge), |slope, &y| *slope *= scale.stretch(y));
        }
        slopes
    }

    fn covers(&self, y: ArrayView1<f64>) -> bool {
        (y.iter().zip(&self.ranges)).all(|(&y, &range)| Scale::new(range, None).covers(y))
    }

    fn validate(&self, directions: usize) -> Result<()> {
        require_count("ridges in the profile", directions, self.ranges.len())
    }
}

fn require_ranges(ranges: &[(f64, f64)]) -> Result<()> {
    ranges
        .iter()
        .try_for_each(|&range| Scale::new(range, None).validate())
}

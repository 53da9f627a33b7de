//! Measurements, and the derivatives decoded from them.

use ndarray::{Array1, Array2, ArrayView2, Axis};
use serde::{Deserialize, Serialize};

use crate::decoder::{Column, SparseDecoder, Stop, System};
use crate::domain::Domain;
use crate::error::{Result, require, require_count};
use crate::linalg;
use crate::real::Real;
use crate::stage::Order;

/// What a sampler paid for. It can be decoded any number of times without new queries.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Measurements<T: Real> {
    /// Each has a column for each base point.
    pub systems: Vec<System<T>>,
    /// What the columns measure.
    pub order: Order,
    /// Where they were measured.
    pub domain: Domain,
    /// The queries that they cost.
    pub queries: usize,
}

impl<T: Real> Measurements<T> {
    /// The same numbers in another precision, to tell a solver's rounding from that of f.
    pub fn cast<U: Real>(&self) -> Measurements<U> {
        Measurements {
            systems: self.systems.iter().map(System::cast).collect(),
            order: self.order,
            domain: self.domain.clone(),
            queries: self.queries,
        }
    }
}

/// The matrix X^: one gradient or Hessian a column, stored on the rows that are not all zero.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Derivatives<T: Real> {
    rows: Vec<usize>,
    values: Array2<T>,
    errors: Array1<T>,
    stops: Vec<Stop>,
}

impl<T: Real> Derivatives<T> {
    /// Decodes every column of every system.
    pub fn decode(systems: &[System<T>], decoder: &dyn SparseDecoder<T>) -> Result<Self> {
        let (mut columns, mut errors) = (Vec::new(), Vec::new());
        for system in systems.iter().filter(|system| system.y().ncols() > 0) {
            let decoded = decoder.decode(system)?;
            require_count(
                "columns from the decoder",
                system.y().ncols(),
                decoded.len(),
            )?;
            for (column, &noise) in decoded.into_iter().zip(system.noise()) {
                validate(&column, system.phi().columns())?;
                errors.push(error_of(&column, noise, system)?);
                columns.push(column);
            }
        }
        let mut rows: Vec<usize> = Vec::new();
        for column in &columns {
            rows.extend(&column.indices);
            // The stable sort merges two ascending runs in linear time.
            rows.sort();
            rows.dedup();
        }
        let mut values = Array2::zeros((rows.len(), columns.len()));
        for (position, column) in columns.iter().enumerate() {
            for (&index, &value) in column.indices.iter().zip(&column.values) {
                values[[rows.partition_point(|&row| row < index), position]] = value;
            }
        }
        let stops = columns.iter().map(|column| column.stop).collect();
        Ok(Self {
            rows,
            values,
            errors: errors.into(),
            stops,
        })
    }

    /// From exact gradients, one a row.
    pub(crate) fn from_rows(gradients: ArrayView2<T>) -> Self {
        let largest = gradients.fold_axis(Axis(0), T::zero(), |largest, value| {
            largest.max(value.abs())
        });
        let rows = Vec::from_iter((0..largest.len()).filter(|&row| largest[row] > T::zero()));
        Self {
            values: gradients.t().select(Axis(0), &rows),
            rows,
            errors: Array1::zeros(gradients.nrows()),
            stops: Vec::new(),
        }
    }

    /// From exact gradients, one a column, on these `rows`.
    pub(crate) fn from_columns(rows: Vec<usize>, values: Array2<T>) -> Self {
        let errors = Array1::zeros(values.ncols());
        Self {
            rows,
            values,
            errors,
            stops: Vec::new(),
        }
    }

    /// The number of columns, m_X.
    pub fn count(&self) -> usize {
        self.values.ncols()
    }

    /// The rows that are stored, ascending. For gradients these are inputs.
    pub fn rows(&self) -> &[usize] {
        &self.rows
    }

    /// Those rows of X^.
    pub fn values(&self) -> ArrayView2<'_, T> {
        self.values.view()
    }

    /// Why the decoder stopped, for each column that was decoded.
    pub fn stops(&self) -> &[Stop] {
        &self.stops
    }

    /// About the largest singular value that the errors of measurement alone would give X^.
    pub fn noise_floor(&self) -> T {
        let spread = linalg::norm(self.errors.view()) / T::of(self.rows.len().max(1) as f64).sqrt();
        linalg::largest_magnitude(self.errors.view()) + spread
    }
}

/// A user's decoder is not trusted to stay in range.
fn validate<T: Real>(column: &Column<T>, length: usize) -> Result<()> {
    require_count(
        "values in a decoded column",
        column.indices.len(),
        column.values.len(),
    )?;
    column
        .indices
        .iter()
        .zip(&column.values)
        .try_for_each(|(&index, value)| {
            require(
                index < length && value.is_finite(),
                format_args!("entry {index} of a decoded column"),
                value,
                format_args!("the decoder must give finite values at indices below {length}"),
            )
        })
}

/// The noise in y, in the units of x: divided by the gain of the columns of Phi that are in use.
fn error_of<T: Real>(column: &Column<T>, noise: T, system: &System<T>) -> Result<T> {
    let Some(&index) = column.indices.first() else {
        return Ok(T::zero());
    };
    let gain = linalg::norm(system.phi().column(index)?.view());
    Ok(if gain > T::zero() {
        noise / gain
    } else {
        T::zero()
    })
}

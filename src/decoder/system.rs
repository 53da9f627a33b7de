//! What a decoder is given.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2};

use super::target::rounding;
use super::{Column, Stop};
use crate::error::{Result, require, require_count, require_finite, require_size};
use crate::linalg;
use crate::real::Real;
use crate::sensing::{Atoms, MAX_DENSE_ENTRIES, Sensing};
use crate::stage::{Plan, Stage};

const ROWS_OF_Y: &str = "rows in y, one for each row of phi";

/// The linear system Y ~ Phi X, with an estimate of the error in each column of Y.
#[derive(Clone, Debug)]
pub struct System<T> {
    phi: Sensing<T>,
    y: Array2<T>,
    noise: Array1<T>,
}

impl<T: Real> System<T> {
    /// A system without noise. `y` is finite and has a row for each row of `phi`.
    pub fn new(phi: Sensing<T>, y: Array2<T>) -> Result<Self> {
        require_count(ROWS_OF_Y, phi.rows(), y.nrows())?;
        require_finite("y", y.view())?;
        let noise = Array1::zeros(y.ncols());
        Ok(Self { phi, y, noise })
    }

    /// A copy of two arrays, made only once their sizes are known to suit `decoder` and a dense X.
    pub(super) fn copied(
        phi: ArrayView2<T>,
        y: ArrayView2<T>,
        decoder: &(impl Stage + ?Sized),
    ) -> Result<Self> {
        require_count(ROWS_OF_Y, phi.nrows(), y.nrows())?;
        let remedy = "decode fewer columns at a time";
        require_size(
            "the number of entries in y",
            y.shape(),
            MAX_DENSE_ENTRIES,
            remedy,
        )?;
        let (sides, remedy) = (
            [phi.ncols(), y.ncols()],
            "call `decode`, which returns sparse columns",
        );
        require_size(
            "the number of entries in x",
            &sides,
            MAX_DENSE_ENTRIES,
            remedy,
        )?;
        decoder.check(&plan(phi.dim(), y.ncols()))?;
        Self::new(Sensing::from_dense(phi)?, y.to_owned())
    }

    /// Sets, for each column of y, an estimate of the Euclidean norm of its error. The estimate
    /// may be off by a factor of several either way.
    pub fn with_noise(self, noise: Array1<T>) -> Result<Self> {
        require_count(
            "noise levels, one for each column of y",
            self.y.ncols(),
            noise.len(),
        )?;
        for (index, &level) in noise.iter().enumerate() {
            require(
                level >= T::zero() && level.is_finite(),
                format_args!("noise[{index}]"),
                level,
                "it must be finite and not negative",
            )?;
        }
        Ok(Self { noise, ..self })
    }

    /// The m x d sensing matrix.
    pub fn phi(&self) -> &Sensing<T> {
        &self.phi
    }

    /// The m x n measurements.
    pub fn y(&self) -> ArrayView2<'_, T> {
        self.y.view()
    }

    /// The estimated norm of the error in each column of y.
    pub fn noise(&self) -> ArrayView1<'_, T> {
        self.noise.view()
    }

    /// The columns of a d x n solution that another solver found, each with its residual. Those
    /// within the noise count as converged.
    pub fn columns_of(&self, x: ArrayView2<T>) -> Result<Vec<Column<T>>> {
        require_count(
            "rows in x, one for each column of phi",
            self.phi.columns(),
            x.nrows(),
        )?;
        require_count(
            "columns in x, one for each column of y",
            self.y.ncols(),
            x.ncols(),
        )?;
        require_finite("x", x)?;
        let column = |(index, x): (usize, ArrayView1<T>)| {
            let y = self.y.column(index);
            let residual = linalg::norm((&y - self.phi.apply(x)?).view());
            let allowed = self.noise[index].max(T::of(rounding::<T>()) * linalg::norm(y));
            let stop = if residual <= allowed {
                Stop::Converged
            } else {
                Stop::OnePass
            };
            Ok(Column::from_dense(x, residual, stop))
        };
        x.columns().into_iter().enumerate().map(column).collect()
    }

    /// The columns of Phi, once `decoder` has accepted the system.
    pub(super) fn atoms_for(&self, decoder: &impl Stage) -> Result<Box<dyn Atoms + '_>> {
        decoder.check(&plan((self.phi.rows(), self.phi.columns()), self.y.ncols()))?;
        // A cast to a narrower precision can overflow.
        require_finite("y", self.y.view())?;
        let largest = self.phi.largest_entry();
        require(
            largest.is_finite(),
            "the largest entry of phi",
            largest,
            "it must be finite",
        )?;
        Ok(self.phi.atoms())
    }

    /// The same system in another precision.
    pub fn cast<U: Real>(&self) -> System<U> {
        System {
            phi: self.phi.cast(),
            y: self.y.mapv(|value| U::of(value.f64())),
            noise: self.noise.mapv(|value| U::of(value.f64())),
        }
    }
}

/// A system's sizes, as a decoder's check expects them.
fn plan((rows, columns): (usize, usize), points: usize) -> Plan {
    Plan {
        dim: Some(columns),
        points: Some(points),
        directions: Some(rows),
        ..Plan::default()
    }
}

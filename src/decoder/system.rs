//! What a decoder is given.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2};

use super::target::rounding;
use super::{Column, Stop};
use crate::error::{Result, require, require_count, require_finite};
use crate::linalg;
use crate::real::Real;
use crate::sensing::{Atoms, Sensing};
use crate::stage::{Plan, Stage};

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
        require_count("rows in y, one for each row of phi", phi.rows(), y.nrows())?;
        require_finite("y", y.view())?;
        let noise = Array1::zeros(y.ncols());
        Ok(Self { phi, y, noise })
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
        decoder.check(&self.plan())?;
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

    /// The system's sizes, as a decoder's check expects them.
    pub(super) fn plan(&self) -> Plan {
        Plan {
            dim: Some(self.phi.columns()),
            points: Some(self.y.ncols()),
            directions: Some(self.phi.rows()),
            ..Plan::default()
        }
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

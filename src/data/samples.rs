//! Values of f that a profile can reuse.

use ndarray::{Array2, ArrayView1, ArrayView2};
use serde::{Deserialize, Serialize};

use crate::real::Real;

/// Values of f at points spread over the domain. Of each point, only the normalised inputs that
/// carry weight in the subspace are kept.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Samples<T: Real> {
    points: Array2<T>,
    values: Vec<T>,
}

impl<T: Real> Samples<T> {
    /// No samples yet, of `inputs` inputs each.
    pub fn empty(inputs: usize) -> Self {
        Self {
            points: Array2::zeros((0, inputs)),
            values: Vec::new(),
        }
    }

    pub(crate) fn push(&mut self, point: ArrayView1<T>, value: T) {
        self.points
            .push_row(point)
            .expect("samples share their inputs");
        self.values.push(value);
    }

    pub(crate) fn to_f64(&self) -> Samples<f64> {
        Samples {
            points: self.points.mapv(T::f64),
            values: self.values.iter().map(|value| value.f64()).collect(),
        }
    }

    /// One row for each sample, and one column for each input of the subspace's basis. So A x is
    /// `points().dot(&subspace.basis().weights().t())`.
    pub fn points(&self) -> ArrayView2<'_, T> {
        self.points.view()
    }

    /// f at each point.
    pub fn values(&self) -> ArrayView1<'_, T> {
        ArrayView1::from(&self.values)
    }
}

//! The g of f(x) = g(Ax).

use std::fmt::Debug;
use std::sync::Arc;

use ndarray::{Array1, Array2, ArrayView1, ArrayView2};
use serde::{Deserialize, Serialize};

use super::Additive;
use crate::error::Result;

/// A function of the coordinates y = A x that needs no f. Profiles work in `f64` in both precisions.
pub trait ProfileFunction: Debug + Send + Sync {
    /// g at each row of `y`. It must stay bounded however large y is.
    fn values(&self, y: ArrayView2<f64>) -> Array1<f64>;

    /// The gradient of g at each row of `y`.
    fn gradients(&self, y: ArrayView2<f64>) -> Array2<f64>;

    /// Whether `y` is in the range on which g was fitted.
    fn covers(&self, _y: ArrayView1<f64>) -> bool {
        true
    }

    /// Refuses a profile that is damaged, or is not one of `directions` coordinates.
    fn validate(&self, _directions: usize) -> Result<()> {
        Ok(())
    }
}

/// How a [`Model`](super::Model) turns A x into a value.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Profile {
    /// The talk's g^(y) = f(A^T y), which calls f for each prediction.
    Restriction,
    /// A sum of polynomials, one in each coordinate.
    Additive(Additive),
    /// One polynomial of all the coordinates.
    Polynomial(super::Polynomial),
    /// A Gaussian process, which also reads what lies outside the directions.
    Process(super::GaussianProcess),
    /// A user's own. It cannot be saved.
    #[serde(skip)]
    Custom(Arc<dyn ProfileFunction>),
}

impl Profile {
    /// g, unless it needs f.
    pub fn function(&self) -> Option<&dyn ProfileFunction> {
        match self {
            Self::Restriction => None,
            Self::Additive(function) => Some(function),
            Self::Polynomial(function) => Some(function),
            Self::Process(function) => Some(function),
            Self::Custom(function) => Some(function.as_ref()),
        }
    }
}

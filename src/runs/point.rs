//! Where a run was made.

use std::fmt;
use std::sync::Arc;

use ndarray::{Array1, Axis};
use serde::{Deserialize, Serialize};

use crate::domain::Domain;
use crate::real::Real;

/// Makes the normalised points of a batch, the same each time.
pub(crate) type Recipe<T> = Arc<dyn Fn(usize) -> Array1<T> + Send + Sync>;

#[derive(Clone, Serialize, Deserialize)]
#[serde(bound = "", from = "Written<T>", into = "Written<T>")]
pub(crate) enum Point<T: Real> {
    /// In the user's units. It may lie outside the domain.
    Given(Array1<T>),
    /// The same, for a run that a stage asked for.
    Recorded(Array1<T>),
    Stored(Arc<Array1<T>>),
    Made(Recipe<T>, usize),
    /// There was no room for it.
    Dropped,
}

impl<T: Real> Point<T> {
    pub fn normalised(&self, domain: &Domain) -> Option<Array1<T>> {
        match self {
            Self::Given(point) | Self::Recorded(point) => Some(
                domain
                    .normalise(point.view().insert_axis(Axis(0)))
                    .ok()?
                    .remove_axis(Axis(0)),
            ),
            Self::Stored(point) => Some(Array1::clone(point)),
            Self::Made(recipe, index) => Some(recipe(*index)),
            Self::Dropped => None,
        }
    }

    pub fn in_units(&self, domain: &Domain) -> Option<Array1<T>> {
        match self {
            Self::Given(point) | Self::Recorded(point) => {
                Some(point.clone()).filter(|point| point.len() == domain.inputs())
            }
            _ => domain.to_user(self.normalised(domain)?).ok(),
        }
    }
}

impl<T: Real> fmt::Debug for Point<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(if matches!(self, Self::Dropped) {
            "Dropped"
        } else {
            "Kept"
        })
    }
}

/// A recipe cannot leave its process, so its point is written out.
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
enum Written<T: Real> {
    Given(Array1<T>),
    Recorded(Array1<T>),
    Normalised(Array1<T>),
    Dropped,
}

impl<T: Real> From<Point<T>> for Written<T> {
    fn from(point: Point<T>) -> Self {
        match point {
            Point::Given(point) => Self::Given(point),
            Point::Recorded(point) => Self::Recorded(point),
            Point::Stored(point) => Self::Normalised(Arc::unwrap_or_clone(point)),
            Point::Made(recipe, index) => Self::Normalised(recipe(index)),
            Point::Dropped => Self::Dropped,
        }
    }
}

impl<T: Real> From<Written<T>> for Point<T> {
    fn from(written: Written<T>) -> Self {
        match written {
            Written::Given(point) => Self::Given(point),
            Written::Recorded(point) => Self::Recorded(point),
            Written::Normalised(point) => Self::Stored(point.into()),
            Written::Dropped => Self::Dropped,
        }
    }
}

//! Parts of a domain where the table behind a model had no rows.

use ndarray::ArrayView1;
use serde::{Deserialize, Serialize};

use crate::error::{Result, require};

/// A region, in normalised coordinates.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Gap {
    /// Where the weighted sum of some coordinates lies between the `ends`.
    Slab {
        weights: Vec<(usize, f64)>,
        ends: [f64; 2],
    },
    /// Some of the nine cells into which `-cut` and `cut` divide the plane of two coordinates.
    Cells {
        coordinates: [usize; 2],
        cut: f64,
        are_empty: [[bool; 3]; 3],
    },
}

impl Gap {
    pub fn third(entry: f64, cut: f64) -> usize {
        usize::from(entry >= -cut) + usize::from(entry > cut)
    }

    /// Whether it is all that lies beyond some plane.
    pub fn is_open(&self) -> bool {
        matches!(self, Self::Slab { ends, .. } if ends.iter().any(|end| end.abs() == f64::MAX))
    }

    pub fn any_holds(gaps: &[Self], point: ArrayView1<f64>) -> bool {
        gaps.iter().any(|gap| gap.contains(point))
    }

    pub fn contains(&self, point: ArrayView1<f64>) -> bool {
        match self {
            Self::Slab { weights, ends } => {
                let sum: f64 = weights
                    .iter()
                    .map(|&(place, weight)| weight * point[place])
                    .sum();
                ends[0] < sum && sum < ends[1]
            }
            Self::Cells {
                coordinates,
                cut,
                are_empty,
            } => {
                let [a, b] = coordinates.map(|place| Self::third(point[place], *cut));
                are_empty[a][b]
            }
        }
    }

    pub(super) fn validate(&self, dim: usize) -> Result<()> {
        let last = match self {
            Self::Slab { weights, .. } => weights.iter().map(|&(place, _)| place).max(),
            Self::Cells { coordinates, .. } => coordinates.iter().copied().max(),
        };
        let rule = format_args!("the domain has {dim} free inputs");
        require(
            last < Some(dim),
            "an input of a gap",
            last.unwrap_or(0),
            rule,
        )
    }
}

//! What the kernel of the next pass reads, from the gradients of the last.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};

use super::Regression;
use crate::error::Result;
use crate::fitting::Spectrum;
use crate::linalg::{self, Cholesky};
use crate::model::process::{Pool, Summary};

/// The most active coordinates have terms and length scales of their own: so many, or few in a plain kernel.
const MOST_LEADING: usize = 64;
const FEW_LEADING: usize = 2;

/// The axes that the kernel reads beside them. One under that share of the first is mostly the last
/// fit's own error, which the next would fit again.
const MOST_AXES: usize = 4;
pub(super) const LEAST_AXIS: f64 = 0.05;

impl Regression {
    /// Takes the activity and the axes from `gradients`.
    pub(super) fn follow(&mut self, gradients: ArrayView2<f64>) -> Result<()> {
        self.activity = linalg::column_energies(gradients) / gradients.nrows() as f64;
        let Spectrum { slopes, axes } = Spectrum::of_moments(gradients)?;
        let energies = slopes.pow2();
        if self.frame.span.is_some() {
            // Ridges are told by their weights on the axes, which must then stay.
            if !self.is_rough && axes.nrows() == self.frame.dim() {
                self.axes = axes;
            }
        } else if energies.sum() > 0.0 {
            let count = (energies.iter().take(MOST_AXES))
                .filter(|&&energy| energy >= LEAST_AXIS * energies[0])
                .count();
            self.axes = axes.slice_move(s![..count, ..]);
            self.axis_shares = &energies.slice(s![..count]) / energies.sum();
        }
        Ok(())
    }

    /// What the kernel is to read, and the share of the activity of each leading coordinate.
    pub(super) fn summary(&self, spread: f64) -> (Summary, Array1<f64>) {
        let (mut leading, mut pools) = (Vec::new(), Vec::new());
        if let Some(linear) = &self.linear {
            leading.extend(0..self.frame.dim());
            leading.sort_by(|&a, &b| self.activity[b].total_cmp(&self.activity[a]));
            leading.truncate(if self.is_plain {
                FEW_LEADING
            } else {
                MOST_LEADING
            });
            let slopes = &linear.posterior.mean;
            let sizes = (slopes.pow2() + &linear.posterior.variance).sqrt();
            let shapes = [
                (true, slopes.clone()),
                (true, sizes.pow2()),
                (true, sizes),
                (true, Array1::ones(slopes.len())),
                (false, slopes.clone()),
            ];
            // Without slopes to hold the linear part, a sum of cubes would fit its errors again.
            let count = if self.is_plain {
                0
            } else {
                shapes.len() - usize::from(!linear.has_slopes())
            };
            pools.extend(shapes.into_iter().take(count).map(|(is_square, weights)| {
                // Each pool then has about unit variance.
                let deviation = 0.3 * spread.powf(if is_square { 1.0 } else { 1.5 });
                let weights =
                    &weights / linalg::norm(weights.view()).max(f64::MIN_POSITIVE) / deviation;
                let mean = f64::from(is_square) * weights.sum() * spread / 3.0;
                Pool {
                    is_square,
                    weights,
                    mean,
                }
            }));
        }
        let shares = self.activity.select(Axis(0), &leading) / self.activity.sum();
        (
            Summary {
                leading,
                axes: self
                    .axes
                    .slice(s![..if self.is_plain { 0 } else { self.axes.nrows() }, ..])
                    .to_owned(),
                pools,
            },
            shares,
        )
    }

    /// Moves each point along the axes to where it would lie had they been found without it. The axes
    /// follow the linear part, which follows the values, so a kernel on them would fit the same noise again.
    pub(super) fn cross_fit(&self, summary: &Summary, summaries: &mut Array2<f64>) {
        let Some(slopes) = self.linear.as_ref().map(|linear| &linear.posterior.mean) else {
            return;
        };
        let rates = summary.axes.dot(slopes) / slopes.dot(slopes).max(f64::MIN_POSITIVE);
        let mut along = summaries.slice_mut(s![.., summary.leading.len()..summary.linear_len()]);
        for (mut along, pull) in along.rows_mut().into_iter().zip(&self.pulls) {
            along.scaled_add(-pull, &rates);
        }
    }
}

/// How much each value raises, at its own point, a part with the covariance `own` of a sum whose
/// covariance has this `factor`.
pub(super) fn own_pulls(
    own: Array2<f64>,
    factor: &Cholesky,
    values: ArrayView1<f64>,
) -> Array1<f64> {
    let precision = factor.inverse();
    (own * &precision).sum_axis(Axis(1)) * factor.solve(values) / precision.diag()
}

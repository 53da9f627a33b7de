//! The subspace of Algorithm 2.

use ndarray::s;

use super::{SubspaceEstimator, mean_square, require_rank_within_dim};
use crate::context::Context;
use crate::data::{Derivatives, Directions, Subspace};
use crate::error::{Result, require};
use crate::linalg;
use crate::real::Real;
use crate::stage::{Plan, Stage};
use crate::statistics::position_of_largest;

/// The oracle's error estimate is rough, so a direction must clear it by this factor.
const NOISE_MARGIN: f64 = 2.0;

/// The share of the tolerance that an automatic rank may cut off.
const SHARE_OF_TOLERANCE: f64 = 0.25;

/// The leading left singular vectors of X^. A direction at the level of the measurement error is
/// never kept, whatever rank was asked for.
#[derive(Clone, Copy, Debug, Default)]
pub struct TruncatedSvd {
    rank: Option<usize>,
}

impl TruncatedSvd {
    /// Keeps `rank` directions.
    pub fn with_rank(rank: usize) -> Self {
        Self { rank: Some(rank) }
    }

    /// Cuts the spectrum at its widest gap, among the ranks that meet the tolerance.
    pub fn automatic() -> Self {
        Self::default()
    }

    /// The rank to keep of the descending singular `values`, and a remark if it falls short.
    pub(crate) fn cut<T: Real>(
        &self,
        values: &[f64],
        noise: f64,
        cx: &Context,
    ) -> (usize, Option<String>) {
        let rounding = 8.0 * T::epsilon().f64() * values.first().unwrap_or(&0.0);
        let floor = (NOISE_MARGIN * noise).max(rounding);
        let clear = values.iter().filter(|&&value| value > floor).count();
        let rank = match self.rank {
            Some(rank) => rank.min(clear),
            None => widest_gap(&values[..clear], floor, SHARE_OF_TOLERANCE * cx.tolerance),
        };
        let remark = self.rank.filter(|&asked| rank < asked).map(|asked| {
            format!("Only {rank} of the {asked} directions asked for stand above the error of the measurements.")
        });
        (rank, remark)
    }
}

impl Stage for TruncatedSvd {
    fn check(&self, plan: &Plan) -> Result<()> {
        let Some(rank) = self.rank else { return Ok(()) };
        require_rank_within_dim(rank, plan)?;
        plan.points.map_or(Ok(()), |points| {
            let rule =
                format_args!("{points} points span at most {points} directions; use more points");
            require(rank <= points, "the rank", rank, rule)
        })
    }
}

impl<T: Real> SubspaceEstimator<T> for TruncatedSvd {
    fn estimate(&self, x: &Derivatives<T>, cx: &Context) -> Result<Subspace<T>> {
        let svd = linalg::svd(x.values())?;
        let values: Vec<f64> = svd.values.iter().map(|value| value.f64()).collect();
        let (rank, remark) = self.cut::<T>(&values, x.noise_floor().f64(), cx);

        let weights = svd.left.slice(s![.., ..rank]).t().to_owned();
        let eigenvalues = svd.values.mapv(|value| mean_square(value, x.count()));
        let subspace = Subspace::new(
            Directions::new(cx.dim(), x.rows().to_vec(), weights)?,
            eigenvalues,
        )?;
        Ok(remark.into_iter().fold(subspace, Subspace::with_remark))
    }
}

/// The rank at the largest ratio of neighbouring singular values that cuts off at most `share` of
/// their energy.
fn widest_gap(values: &[f64], floor: f64, share: f64) -> usize {
    let length = |values: &[f64]| linalg::norm(ndarray::ArrayView1::from(values));
    let allowed = share.sqrt() * length(values);
    let gaps = (1..=values.len()).map(|rank| match length(&values[rank..]) <= allowed {
        true => values[rank - 1] / values.get(rank).unwrap_or(&floor),
        false => 0.0,
    });
    position_of_largest(gaps).map_or(0, |position| position + 1)
}

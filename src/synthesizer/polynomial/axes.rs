//! Eigenvalues from a profile. An adaptive sampler's gradients are few and chosen, so their own can be
//! several times off.

use ndarray::{ArrayView2, Axis, s};

use super::PolynomialFit;
use super::search::{Found, Search};
use crate::context::Context;
use crate::data::{Directions, Samples, Subspace};
use crate::error::Result;
use crate::fitting::{Spectrum, uniform_coordinates};
use crate::function::Evaluator;
use crate::linalg;
use crate::model::{Model, Profile, ProfileFunction};
use crate::real::Real;
use crate::stage::Stage;
use crate::synthesizer::{Goal, RidgeSynthesizer};

/// A profile with a held-out error under this has better eigenvalues than a few gradients give.
const ERROR_FOR_EIGENVALUES: f64 = 0.05;

/// With fewer points, as a short budget leaves, a fit can be that good by chance and must be far better.
const AMPLE_POINTS: f64 = 80.0;

/// Directions that together carry under this share of the tolerance are dropped.
const NEGLIGIBLE_SHARE: f64 = 0.01;

/// As [`Restriction`](crate::synthesizer::Restriction), with the eigenvalues of a profile through the
/// values already paid for.
pub(crate) struct PrincipalAxes;

impl Stage for PrincipalAxes {}

impl<T: Real> RidgeSynthesizer<T> for PrincipalAxes {
    fn synthesize(
        &self,
        subspace: &Subspace<T>,
        paid: &Samples<T>,
        _f: &mut Evaluator<T>,
        cx: &Context,
    ) -> Result<Model<T>> {
        let search = Search::new(subspace, paid, PolynomialFit::DEFAULT_MAX_TERMS, cx)?;
        let axes = match search.without_queries()? {
            Some(found) => principal_axes(&found, subspace, f64::NEG_INFINITY, cx)?,
            None => with_rough_eigenvalues(subspace.clone()),
        };
        Model::new(cx.domain.clone(), axes, Profile::Restriction)
    }

    fn goal(&self) -> Goal {
        Goal::Directions
    }
}

/// The directions in the order and with the eigenvalues of the profile, if it is accurate. If it is
/// within `goal` too, negligible ones are dropped.
pub(super) fn principal_axes<T: Real>(
    found: &Found,
    estimated: &Subspace<T>,
    goal: f64,
    cx: &Context,
) -> Result<Subspace<T>> {
    let Found { table, fitted, .. } = found;
    let directions = fitted.directions();
    let subspace = |rows: ArrayView2<f64>, eigenvalues| -> Result<Subspace<T>> {
        let inputs = estimated.basis().inputs().to_vec();
        let basis = Directions::new(cx.dim(), inputs, rows.mapv(T::of))?;
        Ok(estimated
            .remarks()
            .iter()
            .fold(Subspace::new(basis, eigenvalues)?, Subspace::with_remark))
    };
    let support = (table.len() as f64 / AMPLE_POINTS).min(1.0);
    if fitted.error() > ERROR_FOR_EIGENVALUES * support.powi(3) || fitted.degree() == 0 {
        let unchanged = subspace(directions, estimated.eigenvalues().to_owned())?;
        return Ok(with_rough_eigenvalues(unchanged));
    }
    let profile = fitted.polynomial(table)?;
    let uniform = uniform_coordinates(&cx.domain, directions, &mut cx.rng("eigenvalues", 0));
    let Spectrum { slopes, axes } = Spectrum::new(profile.gradients(uniform.view()).view())?;

    let mut rank = axes.nrows();
    if fitted.error() <= goal {
        // The table's points reach where uniform ones do not, as the check's do on a ball.
        let gradients = profile.gradients(table.coordinates(directions).view());
        let along = linalg::product(gradients.view(), axes.t());
        let is_negligible = |slopes: ArrayView2<f64>, from: usize| {
            linalg::norm(slopes.slice(s![.., from..]))
                <= (NEGLIGIBLE_SHARE * cx.tolerance).sqrt() * linalg::norm(slopes)
        };
        let uniform = slopes.view().insert_axis(Axis(0));
        rank = (1..rank)
            .find(|&from| is_negligible(along.view(), from) && is_negligible(uniform, from))
            .unwrap_or(rank);
    }
    let mut eigenvalues = slopes.pow2().to_vec();
    let least = eigenvalues[eigenvalues.len() - 1];
    eigenvalues.extend(
        estimated
            .eigenvalues()
            .iter()
            .skip(axes.nrows())
            .map(|value| value.min(least)),
    );
    let rows = linalg::product(axes.slice(s![..rank, ..]), directions);
    subspace(rows.view(), eigenvalues.into())
}

fn with_rough_eigenvalues<T: Real>(subspace: Subspace<T>) -> Subspace<T> {
    match subspace.rank() {
        0 => subspace,
        _ => subspace.with_remark(
            "For lack of a good profile, the eigenvalues and shares are only those of the gradients measured.",
        ),
    }
}

//! The formulas behind Algorithms 3, 4 and 5.

use ndarray::ArrayView2;

use super::{require_fraction, require_non_negative};
use crate::error::{Result, require, require_finite, require_nonzero, require_positive};
use crate::hessian::require_gain;
use crate::linalg::{norm, svd};

/// S(a_1, ..., a_m): the Frobenius distance from the rows of `directions` to the nearest
/// orthonormal rows.
pub fn orthonormality_defect(directions: ArrayView2<f64>) -> Result<f64> {
    let (count, dim) = directions.dim();
    require_nonzero("the number of directions", count)?;
    let rule = format_args!("at most {dim} rows of that length can be orthonormal");
    require(count <= dim, "the number of directions", count, rule)?;
    require_finite("directions", directions)?;
    Ok(norm((svd(directions)?.values - 1.0).view()))
}

/// C m^(3/2) epsilon: the bound on |P_L - P_L~| for m = `ridges` and forward second differences of
/// the given `step`. `constant` is the unknown C.
pub fn span_error_bound(ridges: usize, step: f64, constant: f64) -> Result<f64> {
    require_nonzero("ridges", ridges)?;
    require_non_negative("step", step)?;
    require_positive("constant", constant)?;
    Ok(constant * (ridges as f64).powf(1.5) * step)
}

/// gamma t / sqrt((gamma^2 - 1) t^2 + 1): the least operator norm after a step of Algorithm 3 from
/// t = `operator_norm` with gamma = `gain`, for L~ = L and orthonormal directions.
pub fn ascent_growth(operator_norm: f64, gain: f64) -> Result<f64> {
    let holds = (0.0..=1.0).contains(&operator_norm);
    require(
        holds,
        "operator_norm",
        operator_norm,
        "it must lie in [0, 1]",
    )?;
    require_gain(gain)?;
    let top = gain * operator_norm;
    Ok(top / top.hypot((1.0 - operator_norm * operator_norm).sqrt()))
}

/// 1 / sqrt(gamma^2 - 1): from an operator norm above this, each step of Algorithm 3 shrinks the
/// gap to 1 by a fixed factor. It is below 1 only for a `gain` above sqrt 2.
pub fn ascent_start_threshold(gain: f64) -> Result<f64> {
    require_gain(gain)?;
    Ok(1.0 / (gain - 1.0).sqrt() / (gain + 1.0).sqrt())
}

/// (mu_1 + 2 e) / (1 - mu_0) + e: how far below 1 the operator norm can end in Algorithm 3 when
/// |P_L - P_L~| is below e = `span_error`. `contraction` is the unknown mu_0, and `drift` the
/// unknown mu_1, which is of the order of e.
pub fn ascent_limit_gap(span_error: f64, contraction: f64, drift: f64) -> Result<f64> {
    require_fraction("span_error", span_error)?;
    require_fraction("contraction", contraction)?;
    require_non_negative("drift", drift)?;
    Ok((drift + 2.0 * span_error) / (1.0 - contraction) + span_error)
}

/// Whether 3 m |P_L - P_L~| < (1 - S)^2 with S < 1, under which every local maximiser has a single
/// eigenvalue of largest modulus. `defect` is the [`orthonormality_defect`] S.
pub fn maximiser_is_simple(ridges: usize, span_error: f64, defect: f64) -> Result<bool> {
    require_nonzero("ridges", ridges)?;
    require_non_negative("span_error", span_error)?;
    require_non_negative("defect", defect)?;
    Ok(defect < 1.0 && 3.0 * ridges as f64 * span_error < (1.0 - defect).powi(2))
}

/// C sqrt S: the bound on Algorithm 4's direction error for L~ = L. `constant` is the unknown C.
pub fn maximiser_direction_bound(defect: f64, constant: f64) -> Result<f64> {
    require_non_negative("defect", defect)?;
    require_positive("constant", constant)?;
    Ok(constant * defect.sqrt())
}

/// c m eta: the bound on Algorithm 5's sup error when each of m = `ridges` directions is within
/// eta = `direction_error`. `constant` is the unknown c.
pub fn sum_error_bound(ridges: usize, direction_error: f64, constant: f64) -> Result<f64> {
    require_nonzero("ridges", ridges)?;
    require_non_negative("direction_error", direction_error)?;
    require_positive("constant", constant)?;
    Ok(constant * ridges as f64 * direction_error)
}

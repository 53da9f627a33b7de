//! Concentration of measure on the unit sphere.

use std::cell::Cell;
use std::f64::consts::{FRAC_PI_2, SQRT_2};

use bilby::AdaptiveIntegrator;
use statrs::function::beta::{beta_reg, ln_beta};

use super::require_fraction;
use crate::error::{Error, Result, require, require_size};

/// The normalising constant is a difference of log-gammas, which loses about d ln d roundings.
/// Up to here seven digits are left.
const LARGEST_DIM: u128 = 10_000_000;
/// This many standard deviations from the equator, the density is below the least `f64`.
const DEVIATIONS: f64 = 39.0;
/// The first panels are at most half a standard deviation wide, so none steps over the mass.
const PANELS: usize = 160;
/// Two digits beyond the seven promised, because a quadrature's error is only estimated.
const QUADRATURE_TOLERANCE: f64 = 1e-9;
/// How closely two integrals must agree, relative to their size.
const AGREEMENT: f64 = 1e-8;
/// Enough to resolve a hundred jumps of g'.
const QUADRATURE_EVALUATIONS: usize = 100_000;
/// One set of panels misplaces a jump about one time in ten.
const SHIFTS: usize = 16;

/// The density at `y` of a . x, for a unit vector a and x uniform on the sphere in `dim`
/// dimensions. It is proportional to (1 - y^2)^((d - 3) / 2) on [-1, 1].
///
/// For d = 2 it is infinite at the two ends.
pub fn push_forward_density(dim: usize, y: f64) -> Result<f64> {
    require_sphere(dim)?;
    require_height("y", y)?;
    let exponent = (dim as f64 - 3.0) / 2.0;
    // 0^0 is 1, but 0 ln 0 is NaN.
    let ln_weight = match dim {
        3 => 0.0,
        _ => exponent * (-y * y).ln_1p(),
    };
    Ok((ln_weight - ln_total_weight(dim)).exp())
}

/// alpha(d), the mean of g'(a . x)^2 over the sphere. `slope` is g'.
///
/// A value below the least `f64` is returned as 0.
///
/// # Errors
/// If `slope` is not finite somewhere on [-1, 1], or is too rough to integrate to seven digits.
pub fn alpha(dim: usize, slope: impl Fn(f64) -> f64) -> Result<f64> {
    require_sphere(dim)?;
    let (exponent, ln_total) = (dim as f64 / 2.0 - 1.0, ln_total_weight(dim));
    let not_finite = Cell::new(None);
    // y = sin(angle) removes the singularities at the two ends.
    let integrand = |angle: f64| {
        let y = angle.sin();
        let value = slope(y);
        if !(value * value).is_finite() {
            not_finite.set(Some((y, value)));
            return 0.0;
        }
        value * value * (exponent * (-y * y).ln_1p().max(f64::MIN) - ln_total).exp()
    };
    let reach = FRAC_PI_2.min(DEVIATIONS / (dim as f64).sqrt());
    let integral = integrate(integrand, reach);
    match not_finite.get() {
        None => integral,
        Some((y, value)) => {
            let rule = "its square must be finite on [-1, 1]";
            Err(Error::invalid(format_args!("g'({y})"), value, rule))
        }
    }
}

/// The share of the sphere that lies in the cap U(a, t) = {x : a . x >= t}, where t is `height`.
///
/// A value below the least `f64` is returned as 0.
pub fn cap_measure(dim: usize, height: f64) -> Result<f64> {
    require_sphere(dim)?;
    require_height("height", height)?;
    let (shape, square) = ((dim as f64 - 1.0) / 2.0, height * height);
    // Near the equator 1 - t^2 would round t away; further out, 1 - I would round the cap away.
    let both_caps = if square * (dim as f64) < 1.0 {
        1.0 - beta_reg(0.5, shape, square)
    } else {
        beta_reg(shape, 0.5, (1.0 - height) * (1.0 + height))
    };
    Ok(if height >= 0.0 {
        both_caps / 2.0
    } else {
        1.0 - both_caps / 2.0
    })
}

/// The fewest queries with which any method meets the cap U(a, `height`) of a uniformly random a
/// with the given `probability`, by the union bound. It is infinite if the cap's measure is 0.
pub fn cap_queries(dim: usize, height: f64, probability: f64) -> Result<f64> {
    require_fraction("probability", probability)?;
    Ok((probability / cap_measure(dim, height)?).ceil())
}

/// The integral over [-`reach`, `reach`]. A jump between a panel's end and its first node escapes
/// the error estimate, so a value counts only when a shifted set of panels confirms it.
fn integrate(integrand: impl Fn(f64) -> f64, reach: f64) -> Result<f64> {
    let failure = |reason: String| Error::Numerical {
        what: "the integral for alpha",
        reason,
    };
    let integrator = AdaptiveIntegrator::default()
        .with_abs_tol(f64::MIN_POSITIVE)
        .with_rel_tol(QUADRATURE_TOLERANCE)
        .with_max_evals(QUADRATURE_EVALUATIONS);
    let mut values: Vec<f64> = Vec::new();
    for attempt in 1..=SHIFTS {
        // Irrational shifts keep the ends apart however often the panels are halved.
        let shift = (attempt as f64 * SQRT_2).fract();
        let breaks: Vec<f64> = (0..PANELS)
            .map(|panel| reach * (2.0 * (panel as f64 + shift) / PANELS as f64 - 1.0))
            .collect();
        let integral = integrator
            .integrate_with_breaks(-reach, reach, &breaks, &integrand)
            .map_err(|error| failure(error.to_string()))?;
        if integral.is_converged() {
            let allowed = AGREEMENT * integral.value + f64::MIN_POSITIVE;
            if values
                .iter()
                .any(|value| (value - integral.value).abs() <= allowed)
            {
                return Ok(integral.value);
            }
            values.push(integral.value);
        }
    }
    Err(failure(
        "g' is too rough; give it exactly, not by differences".into(),
    ))
}

/// The logarithm of the integral of (1 - y^2)^((d - 3) / 2) over [-1, 1].
fn ln_total_weight(dim: usize) -> f64 {
    ln_beta((dim as f64 - 1.0) / 2.0, 0.5)
}

fn require_sphere(dim: usize) -> Result<()> {
    require(dim >= 2, "dim", dim, "a sphere needs at least 2")?;
    let remedy = "use the limit, in which a . x is normal with variance 1/d";
    require_size("the dimension", &[dim], LARGEST_DIM, remedy)
}

fn require_height(name: &str, value: f64) -> Result<()> {
    require(value.abs() <= 1.0, name, value, "it must lie in [-1, 1]")
}

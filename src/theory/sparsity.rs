//! Compressible vectors, and how well l1 minimisation recovers them.

use ndarray::ArrayView1;

use super::{require_exponent, require_finite_entries, require_non_negative};
use crate::error::{Result, require, require_nonzero, require_positive};
use crate::linalg::{largest_magnitude, norm};

/// The quasi-norm |x|_q = (sum of |x_i|^q)^(1/q), for 0 < q <= 1.
pub fn quasi_norm(x: &[f64], q: f64) -> Result<f64> {
    Ok(ln_quasi_norm(x, q)?.exp())
}

/// sigma_K(x)_1: the l1 norm of all but the K = `terms` largest entries of `x`.
pub fn best_k_term_error(x: &[f64], terms: usize) -> Result<f64> {
    require_finite_entries("x", x)?;
    if terms >= x.len() {
        return Ok(0.0);
    }
    let mut sizes: Vec<f64> = x.iter().map(|value| value.abs()).collect();
    sizes.select_nth_unstable_by(terms, |a, b| b.total_cmp(a));
    Ok(sizes[terms..].iter().sum())
}

/// Stechkin's bound on [`best_k_term_error`]: |x|_q K^(1 - 1/q).
pub fn stechkin_bound(x: &[f64], terms: usize, q: f64) -> Result<f64> {
    require_nonzero("terms", terms)?;
    Ok((ln_quasi_norm(x, q)? + (1.0 - 1.0 / q) * (terms as f64).ln()).exp())
}

/// c_2' m / ln(d/m): the largest K that [`decoding_error_bound`] admits with m = `directions`
/// random-sign measurements. `constant` is the unknown c_2'.
pub fn decodable_sparsity(dim: usize, directions: usize, constant: f64) -> Result<f64> {
    require_positive("constant", constant)?;
    require_nonzero("directions", directions)?;
    let rule = format_args!("the bound needs fewer than dim, which is {dim}");
    require(directions < dim, "directions", directions, rule)?;
    let directions = directions as f64;
    Ok(constant * directions / (dim as f64 / directions).ln())
}

/// Wojtaszczyk's bound on the l2 error of basis pursuit for `x`, when `noise` e is added to its
/// measurements: C (sigma_K(x)_1 / sqrt K + max(|e|_2, sqrt(ln d) |e|_inf)). `constant` is the
/// unknown C.
pub fn decoding_error_bound(x: &[f64], terms: usize, noise: &[f64], constant: f64) -> Result<f64> {
    require_nonzero("the length of x", x.len())?;
    require_nonzero("terms", terms)?;
    require_finite_entries("noise", noise)?;
    require_non_negative("constant", constant)?;
    let noise = ArrayView1::from(noise);
    let peak = (x.len() as f64).ln().sqrt() * largest_magnitude(noise);
    let tail = best_k_term_error(x, terms)? / (terms as f64).sqrt();
    Ok(constant * (tail + norm(noise).max(peak)))
}

/// For small q the quasi-norm overflows long before the bounds that use it.
fn ln_quasi_norm(x: &[f64], q: f64) -> Result<f64> {
    require_finite_entries("x", x)?;
    require_exponent(q)?;
    Ok(x.iter().map(|value| value.abs().powf(q)).sum::<f64>().ln() / q)
}

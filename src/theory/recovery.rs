//! The recovery theorems. Their unknown constants are arguments.

use std::ops::RangeInclusive;

use super::{Gradients, decodable_sparsity, require_exponent, require_non_negative};
use crate::error::{Result, require, require_nonzero, require_positive};

/// The numbers of directions m_Phi that the theorems cover: ln d to d / (ln 6)^2. The range is
/// sufficient, not necessary, and is empty for small d.
pub fn admissible_directions(dim: usize) -> Result<RangeInclusive<usize>> {
    require_nonzero("dim", dim)?;
    let dim = dim as f64;
    let least = dim.ln().ceil().max(1.0);
    Ok(least as usize..=(dim / 6_f64.ln().powi(2)) as usize)
}

/// The sizes of a run of Algorithm 1 or 2.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Design {
    dim: usize,
    points: usize,
    directions: usize,
    step: f64,
}

/// What a recovery theorem promises.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Guarantee {
    /// The bound on |A^T A - A^^T A^|_F, or for rank 1 on |a^ - a| up to sign. It is infinite when
    /// nu is not below [`Gradients::signal`], where the theorem says nothing.
    pub subspace_error: f64,
    /// The bound on |f - f^| over the ball, infinite in the same case.
    pub sup_error: f64,
}

impl Design {
    /// d inputs, m_X points, m_Phi directions at each, and the step epsilon.
    pub fn new(dim: usize, points: usize, directions: usize, step: f64) -> Result<Self> {
        require_nonzero("dim", dim)?;
        require_nonzero("points", points)?;
        require_nonzero("directions", directions)?;
        require_non_negative("step", step)?;
        Ok(Self {
            dim,
            points,
            directions,
            step,
        })
    }

    /// m_X (m_Phi + 1).
    pub fn queries(&self) -> u128 {
        self.points as u128 * (self.directions as u128 + 1)
    }

    /// The bound on the l2 error of one point's difference quotients for rank 1:
    /// C_1^2 C_2 epsilon / (2 sqrt m_Phi), where `compressibility` C_1 bounds |a|_q and
    /// `smoothness` C_2 bounds g''.
    pub fn difference_error(&self, compressibility: f64, smoothness: f64) -> Result<f64> {
        require_positive("compressibility", compressibility)?;
        require_non_negative("smoothness", smoothness)?;
        Ok(compressibility.powi(2) * smoothness * self.probe_entry() / 2.0)
    }

    /// nu_2, the bound on the error of a decoded gradient when the k = `rank` rows of A are bounded
    /// in l_q; for rank 1 it is nu_1. `constant` is the unknown C or C'.
    ///
    /// nu_2 = C (k^(1/q) [m_Phi / ln(d / m_Phi)]^(1/2 - 1/q) + k^2 epsilon / sqrt m_Phi).
    pub fn nu(&self, rank: usize, q: f64, constant: f64) -> Result<f64> {
        require_nonzero("rank", rank)?;
        require_exponent(q)?;
        require_positive("constant", constant)?;
        let (rank, terms) = (
            rank as f64,
            decodable_sparsity(self.dim, self.directions, 1.0)?,
        );
        let tail = (rank / terms).powf(1.0 / q) * terms.sqrt();
        Ok(constant * (tail + rank * rank * self.probe_entry()))
    }

    /// The least chance that the [`Guarantee`] with this `slack` s holds. `constant` is the unknown
    /// c_1' in the chance exp(-c_1' m_Phi) + exp(-sqrt(m_Phi d)) of drawing a bad Phi.
    pub fn success_probability(&self, f: &Gradients, slack: f64, constant: f64) -> Result<f64> {
        require_positive("constant", constant)?;
        let directions = self.directions as f64;
        let bad_directions =
            (-constant * directions).exp() + (-(directions * self.dim as f64).sqrt()).exp();
        let bad_points = f.failure_probability(self.points, slack)?;
        Ok((1.0 - bad_directions - bad_points).max(0.0))
    }

    fn probe_entry(&self) -> f64 {
        self.step / (self.directions as f64).sqrt()
    }
}

impl Guarantee {
    /// The errors for a given [`Design::nu`] and `slack` s, on the ball of radius 1 + `margin`.
    pub fn new(f: &Gradients, nu: f64, slack: f64, margin: f64) -> Result<Self> {
        require_non_negative("nu", nu)?;
        require_non_negative("margin", margin)?;
        let gap = f.signal(slack)? - nu;
        let subspace_error = if gap > 0.0 {
            2.0 * nu / gap
        } else {
            f64::INFINITY
        };
        let sup_error = f.smoothness * (f.rank as f64).sqrt() * (1.0 + margin) * subspace_error;
        Ok(Self {
            subspace_error,
            sup_error,
        })
    }
}

/// C k (L + ln k) (L + ln d): the queries that find k = `active` coordinates among d with the
/// [`active_coordinates_probability`] of L = `level`. `constant` is the unknown C.
pub fn active_coordinates_queries(
    dim: usize,
    active: usize,
    level: f64,
    constant: f64,
) -> Result<f64> {
    require_nonzero("active", active)?;
    require_positive("level", level)?;
    require_positive("constant", constant)?;
    let rule = format_args!("it must be at most dim, which is {dim}");
    require(active <= dim, "active", active, rule)?;
    let (dim, active) = (dim as f64, active as f64);
    require(level <= dim, "level", level, rule)?;
    Ok(constant * active * (level + active.ln()) * (level + dim.ln()))
}

/// 1 - 6 exp(-L), or 0 if that is negative.
pub fn active_coordinates_probability(level: f64) -> Result<f64> {
    require_positive("level", level)?;
    Ok((1.0 - 6.0 * (-level).exp()).max(0.0))
}

/// 3 L + 2, the most queries that Cohen et al. spend at the `resolution` L.
pub fn cohen_queries(resolution: usize) -> Result<u128> {
    require_nonzero("resolution", resolution)?;
    Ok(3 * resolution as u128 + 2)
}

/// Cohen et al.'s bound on |f - f^|: C M_0 (L^-s + M_1 ((1 + ln(d/L)) / L)^(1/q - 1)).
///
/// g has `order` s > 1 derivatives bounded by M_0, `compressibility` M_1 bounds |a|_q, and
/// `constant` is C M_0, with C unknown.
pub fn cohen_error_bound(
    dim: usize,
    resolution: usize,
    order: f64,
    q: f64,
    compressibility: f64,
    constant: f64,
) -> Result<f64> {
    require_nonzero("resolution", resolution)?;
    let rule = format_args!("it must be at most dim, which is {dim}");
    require(resolution <= dim, "resolution", resolution, rule)?;
    let holds = order > 1.0 && order.is_finite();
    require(holds, "order", order, "it must be finite and above 1")?;
    require_exponent(q)?;
    require_positive("compressibility", compressibility)?;
    require_positive("constant", constant)?;
    let resolution = resolution as f64;
    let tail = ((1.0 + (dim as f64 / resolution).ln()) / resolution).powf(1.0 / q - 1.0);
    Ok(constant * (resolution.powf(-order) + compressibility * tail))
}

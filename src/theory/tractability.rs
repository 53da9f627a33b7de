//! How the cost of learning g(a . x) on the ball grows with the dimension.

use super::require_finite_entries;
use crate::error::{Result, require_nonzero};

/// The growth in d of the queries needed for a fixed accuracy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tractability {
    /// No power of d: alpha stays away from 0, and a is compressible.
    StronglyPolynomial,
    /// A power of d.
    Polynomial {
        /// M, where alpha(d) is of the order of d^-M.
        alpha_decay: usize,
    },
    /// g is flat at 0, so alpha falls faster than any power of d and the recovery theorem gives no
    /// polynomial cost. As a is compressible, the lower bound does not apply either.
    Undecided,
    /// Exponential in d for the worst such g, whatever the method.
    Intractable,
}

/// The class of a profile with the `derivatives` g'(0), g''(0), ... in that order. Those left out
/// count as zero, and only an exact 0 is zero.
///
/// `compressible` says that |a|_q is bounded, whatever d, for some q <= 1. Without that a gradient
/// alone costs d queries.
pub fn tractability(derivatives: &[f64], compressible: bool) -> Result<Tractability> {
    require_nonzero("the number of derivatives", derivatives.len())?;
    require_finite_entries("derivatives", derivatives)?;
    let vanishing = derivatives.iter().position(|&value| value != 0.0);
    Ok(match (vanishing, compressible) {
        (Some(0), true) => Tractability::StronglyPolynomial,
        (Some(alpha_decay), _) => Tractability::Polynomial { alpha_decay },
        (None, true) => Tractability::Undecided,
        (None, false) => Tractability::Intractable,
    })
}

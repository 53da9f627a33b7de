//! The inequalities with known constants: concentration, and the stability of subspaces.

use std::f64::consts::E;

use super::{require_fraction, require_non_negative};
use crate::error::{Result, require, require_nonzero, require_positive};

/// Hoeffding's bound on the chance that a sum of independent terms is `deviation` or more from
/// its mean. Term j lies in an interval of length `widths[j]`.
pub fn hoeffding_tail(widths: &[f64], deviation: f64) -> Result<f64> {
    require_positive("deviation", deviation)?;
    let mut spread = 0.0;
    for &width in widths {
        require_non_negative("a width", width)?;
        spread += (width / deviation).powi(2);
    }
    Ok(tail(2.0, 2.0 / spread))
}

/// The matrix Chernoff bound on the chance that the least eigenvalue of a sum of independent,
/// positive semidefinite `size` x `size` matrices is at most (1 - `slack`) `least_mean`.
///
/// `least_mean` is the least eigenvalue of the sum's mean, and no term's norm exceeds `term_bound`.
pub fn chernoff_lower_tail(
    size: usize,
    least_mean: f64,
    term_bound: f64,
    slack: f64,
) -> Result<f64> {
    require_fraction("slack", slack)?;
    let terms = effective_terms(size, least_mean, term_bound)?;
    Ok(tail(size as f64, terms * slack * slack / 2.0))
}

/// As [`chernoff_lower_tail`], for the largest eigenvalue reaching (1 + `excess`) `largest_mean`.
/// It holds for an `excess` above e - 1.
pub fn chernoff_upper_tail(
    size: usize,
    largest_mean: f64,
    term_bound: f64,
    excess: f64,
) -> Result<f64> {
    let holds = excess > E - 1.0 && excess.is_finite();
    require(holds, "excess", excess, "it must be finite and above e - 1")?;
    let terms = effective_terms(size, largest_mean, term_bound)?;
    let rate = (1.0 + excess) * (excess.ln_1p() - 1.0);
    Ok(tail(size as f64, terms * rate))
}

/// Wedin's bound on |V V^T - V^ V^^T|_F, where V spans the columns of X, which has rank k, and V^
/// the top k singular vectors of X^. `perturbation` is |X - X^|_F and `singular_value` is
/// sigma_k(X^).
pub fn wedin_bound(perturbation: f64, singular_value: f64) -> Result<f64> {
    require_non_negative("perturbation", perturbation)?;
    require_positive("singular_value", singular_value)?;
    Ok(2.0 * perturbation / singular_value)
}

/// The bound on the distance of x^ / |x^| from a, up to sign, where x^ has the given `length` and
/// is within `perturbation` of a multiple of the unit vector a.
pub fn direction_bound(perturbation: f64, length: f64) -> Result<f64> {
    require_positive("length", length)?;
    wedin_bound(perturbation, length)
}

/// What the theorems assume about the gradients of f(x) = g(Ax) on the sphere.
///
/// Rank 1 uses Hoeffding's inequality, as Algorithm 1's theorem does. Higher ranks use the matrix
/// Chernoff bound, as Algorithm 2's does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gradients {
    pub(super) rank: usize,
    pub(super) alpha: f64,
    pub(super) smoothness: f64,
}

impl Gradients {
    /// `rank` is k. `alpha` is at most the k-th eigenvalue of the mean of grad f grad f^T.
    /// `smoothness` is C_2, which bounds g and its partial derivatives up to order 2.
    pub fn new(rank: usize, alpha: f64, smoothness: f64) -> Result<Self> {
        require_nonzero("rank", rank)?;
        require_positive("alpha", alpha)?;
        require_positive("smoothness", smoothness)?;
        let rule = format_args!("slopes of at most {smoothness} keep it within that squared");
        require(alpha <= smoothness * smoothness, "alpha", alpha, rule)?;
        Ok(Self {
            rank,
            alpha,
            smoothness,
        })
    }

    /// sqrt(alpha (1 - s)), where s is `slack`. But for the [`Self::failure_probability`], this is a
    /// lower bound on sigma_k(X) / sqrt(m_X), and so for rank 1 on the longest gradient.
    pub fn signal(&self, slack: f64) -> Result<f64> {
        require_fraction("slack", slack)?;
        Ok((self.alpha * (1.0 - slack)).sqrt())
    }

    /// The bound on the chance that the gradients at m_X = `points` random points fall short of
    /// [`Self::signal`].
    pub fn failure_probability(&self, points: usize, slack: f64) -> Result<f64> {
        require_nonzero("points", points)?;
        let (factor, rate) = self.decay(slack)?;
        Ok(tail(factor, rate * points as f64))
    }

    /// The least m_X whose [`Self::failure_probability`] is at most 1 - `confidence`. It is a whole
    /// number, held as a float because a flat profile takes it past every integer type.
    pub fn points_needed(&self, confidence: f64, slack: f64) -> Result<f64> {
        require_fraction("confidence", confidence)?;
        let (factor, rate) = self.decay(slack)?;
        Ok(((factor / (1.0 - confidence)).ln() / rate).ceil())
    }

    /// The failure probability is `factor` exp(-`rate` m_X).
    fn decay(&self, slack: f64) -> Result<(f64, f64)> {
        require_fraction("slack", slack)?;
        let share = self.alpha / self.smoothness / self.smoothness;
        let rank = self.rank as f64;
        Ok(match self.rank {
            1 => (2.0, 2.0 * (slack * share).powi(2)),
            _ => (rank, share * slack * slack / (2.0 * rank)),
        })
    }
}

fn effective_terms(size: usize, mean: f64, term_bound: f64) -> Result<f64> {
    require_nonzero("size", size)?;
    require_non_negative("the mean's eigenvalue", mean)?;
    require_positive("term_bound", term_bound)?;
    Ok(mean / term_bound)
}

fn tail(factor: f64, exponent: f64) -> f64 {
    (factor * (-exponent).exp()).min(1.0)
}

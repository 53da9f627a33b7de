//! What every stage may know about the run.

use crate::domain::Domain;
use crate::random::{Generator, stream};

/// The settings of one run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Context {
    /// Where f may be called.
    pub domain: Domain,
    /// The source of all randomness.
    pub seed: u64,
    /// The share of the variation of f that may stay unexplained.
    pub tolerance: f64,
    /// That of the whole run. The stages that find the span may be given a smaller `tolerance`.
    pub(crate) final_tolerance: f64,
    /// The fresh points that each check is to use.
    pub check_points: usize,
    /// The number of directions that the user has asked for.
    pub rank: Option<usize>,
}

impl Context {
    /// The default share of variation that may stay unexplained.
    pub const DEFAULT_TOLERANCE: f64 = 1e-3;

    /// A direction that matters on a tenth of the domain escapes this many points 3 times in 1000.
    pub const DEFAULT_CHECK_POINTS: usize = 56;

    /// Default settings, for calling a stage on its own.
    pub fn new(domain: Domain, seed: u64) -> Self {
        Self {
            domain,
            seed,
            tolerance: Self::DEFAULT_TOLERANCE,
            final_tolerance: Self::DEFAULT_TOLERANCE,
            check_points: Self::DEFAULT_CHECK_POINTS,
            rank: None,
        }
    }

    /// The number of free inputs, d.
    pub fn dim(&self) -> usize {
        self.domain.dim()
    }

    /// Whether so many directions are too many to be worth knowing.
    pub(crate) fn is_no_reduction(&self, rank: usize) -> bool {
        rank > 1 && 4 * rank > 3 * self.dim()
    }

    /// A random stream that depends only on the seed, `purpose` and `index`.
    pub fn rng(&self, purpose: &str, index: usize) -> Generator {
        stream(self.seed, purpose, index)
    }
}

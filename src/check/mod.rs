//! Testing an answer at fresh points, and the verdict that follows.

mod advice;
mod conclusion;
mod directions;
mod evidence;
mod prediction;
mod verdict;

pub use conclusion::Check;
pub(crate) use directions::{DirectionCheck, Pair};
pub(crate) use evidence::{Evidence, Finding, test_point, test_spread};
pub(crate) use prediction::check_predictions;
pub use verdict::Verdict;

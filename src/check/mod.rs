//! Testing an answer at fresh points, and the verdict that follows.

mod advice;
mod conclusion;
mod directions;
mod evidence;
mod finding;
mod prediction;
mod verdict;

pub(crate) use advice::write_lines;
pub use conclusion::Check;
pub(crate) use directions::{DirectionCheck, Pair};
pub(crate) use evidence::{Evidence, Score, test_point, test_spread};
pub use finding::{Finding, judge};
pub(crate) use prediction::check_predictions;
pub use verdict::Verdict;

//! Algorithms 3 and 4 repeated until every direction is found.

use ndarray::{Array1, Array2};
use rand::RngExt;

use super::{Ascent, Maximiser, Span};
use crate::error::Result;
use crate::linalg::{apply, norm};
use crate::random::{gaussian_vector, stream};
use crate::real::Real;

/// The chance of a miss that the limit on starts would allow if they were all plain Gaussian and
/// the directions orthonormal.
const MISS_PROBABILITY: f64 = 1e-4;

/// The directions found in a [`Span`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Search<T> {
    /// One unit direction a row, in the order found.
    pub directions: Array2<T>,
    /// The ascent that gave each row.
    pub maximisers: Vec<Maximiser<T>>,
    /// How many directions short of the span's rank the search ended.
    pub missing: usize,
    /// The number of ascents run.
    pub starts: usize,
}

impl Ascent {
    /// Climbs from random starts until it has as many directions as `span` has dimensions, or has
    /// used m ln(10^4 m) starts.
    ///
    /// A start is Gaussian in the part of the span that the directions so far leave unexplained, so
    /// that it tends to lead to a new one.
    pub fn find_directions<T: Real>(&self, span: &Span<T>, seed: u64) -> Result<Search<T>> {
        self.validate()?;
        let rank = span.rank();
        let max_starts = (rank as f64 * (rank as f64 / MISS_PROBABILITY).ln()).ceil() as usize;
        // Orthonormal rows that span the maximisers so far, and zero rows for the rest.
        let mut explained = Array2::zeros((rank, rank));
        let mut maximisers = Vec::new();
        let (mut starts, mut stuck) = (0, false);
        while maximisers.len() < rank && starts < max_starts {
            let mut rng = stream(seed, "ascent start", starts);
            let draw = gaussian_vector(rank, &mut rng);
            // With one direction left every deflated start is the same, so a retry deflates less.
            let leak = T::of(if stuck { rng.random() } else { 0.0 });
            let start = unexplained(&explained, &draw) * (T::one() - leak) + draw * leak;
            let maximiser = self.climb(span, start)?;
            starts += 1;

            let square = span.coordinates_of_square(maximiser.direction.view());
            let novel = unexplained(&explained, &square);
            let novelty = norm(novel.view());
            let is_ridge = maximiser.converged && maximiser.distance.f64() <= self.max_distance;
            stuck = !(is_ridge && novelty > least_novelty(maximiser.distance));
            if !stuck {
                explained
                    .row_mut(maximisers.len())
                    .assign(&(novel / novelty));
                maximisers.push(maximiser);
            }
        }
        let shape = (maximisers.len(), span.dim());
        Ok(Search {
            directions: Array2::from_shape_fn(shape, |(i, j)| maximisers[i].direction[j]),
            missing: rank - maximisers.len(),
            maximisers,
            starts,
        })
    }
}

fn unexplained<T: Real>(explained: &Array2<T>, x: &Array1<T>) -> Array1<T> {
    x - apply(explained.t(), apply(explained.view(), x.view()).view())
}

/// Two maximisers are one ridge if they differ by less than their `distance` from the span, or by
/// what a slowly converging ascent leaves.
fn least_novelty<T: Real>(distance: T) -> T {
    distance.max(T::epsilon().cbrt())
}

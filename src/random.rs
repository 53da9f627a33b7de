//! Reproducible randomness: one seed, and an independent stream for each purpose and index.

use ndarray::{Array1, Array2};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use crate::real::Real;

/// The generator behind every random choice. Its output is the same on all platforms.
pub type Generator = rand_chacha::ChaCha8Rng;

/// The stream that `seed` gives for `purpose` and `index`.
///
/// Draw in `f64` and convert, so that both precisions get the same design.
pub fn stream(seed: u64, purpose: &str, index: usize) -> Generator {
    let purpose = xxhash_rust::xxh3::xxh3_64(purpose.as_bytes());
    let mut key = [0; 32];
    for (bytes, word) in key.chunks_mut(8).zip([seed, purpose, index as u64]) {
        bytes.copy_from_slice(&word.to_le_bytes());
    }
    Generator::from_seed(key)
}

pub(crate) fn gaussian_vector<T: Real>(length: usize, rng: &mut Generator) -> Array1<T> {
    Array1::from_shape_simple_fn(length, || T::of(rng.sample(StandardNormal)))
}

pub(crate) fn gaussian_matrix<T: Real>(shape: (usize, usize), rng: &mut Generator) -> Array2<T> {
    Array2::from_shape_simple_fn(shape, || T::of(rng.sample(StandardNormal)))
}

//! A random ridge function whose directions are known.

use ndarray::{Array1, ArrayView1};
use rand::seq::{SliceRandom, index};

use crate::data::{Directions, Subspace, orthonormal_rows};
use crate::domain::Domain;
use crate::error::{Result, require, require_nonzero, require_size};
use crate::random::{gaussian_matrix, stream};
use crate::real::Real;

/// f(x) = g(Ax) on `[-1, 1]^d`, with a random orthonormal A and
/// `g(y) = sum sin(y_i + 0.3 i) + c sum y_i y_(i+1)`, for i = 1..k cyclically. c is 1/2, or 1/4 if k = 1.
///
/// A seed gives the same function in both precisions.
#[derive(Clone, Debug)]
pub struct PlantedRidge<T: Real> {
    directions: Directions<T>,
    domain: Domain,
}

impl<T: Real> PlantedRidge<T> {
    /// `rank` directions that share `support` random inputs of `dim`.
    pub fn sparse(dim: usize, rank: usize, support: usize, seed: u64) -> Result<Self> {
        Self::plant(dim, rank, support, seed, |_| 1.0)
    }

    /// `rank` directions over all inputs, with weights that fall as 1/j^2 in a random order.
    pub fn compressible(dim: usize, rank: usize, seed: u64) -> Result<Self> {
        Self::plant(dim, rank, dim, seed, |place| (place as f64 + 1.0).powi(-2))
    }

    fn plant(
        dim: usize,
        rank: usize,
        support: usize,
        seed: u64,
        size: fn(usize) -> f64,
    ) -> Result<Self> {
        let domain = Domain::cube(dim)?;
        require_nonzero("the rank", rank)?;
        let rule = format_args!("it must be between the rank, {rank}, and the dimension, {dim}");
        require(
            (rank..=dim).contains(&support),
            "the support",
            support,
            rule,
        )?;
        require_size(
            "rank times support",
            &[rank, support],
            100_000_000,
            "plant a smaller problem",
        )?;

        let rng = &mut stream(seed, "planted ridge", 0);
        let mut inputs = index::sample(rng, dim, support).into_vec();
        inputs.sort_unstable();
        let mut sizes: Vec<f64> = (0..support).map(size).collect();
        sizes.shuffle(rng);
        let rows = gaussian_matrix::<f64>((rank, support), rng) * Array1::from(sizes);
        let weights = orthonormal_rows(rows.view())?.mapv(T::of);
        Ok(Self {
            directions: Directions::new(dim, inputs, weights)?,
            domain,
        })
    }

    /// The box `[-1, 1]^d`.
    pub fn domain(&self) -> &Domain {
        &self.domain
    }

    /// A.
    pub fn directions(&self) -> &Directions<T> {
        &self.directions
    }

    /// The sine of the largest angle between `found` and the truth.
    pub fn error(&self, found: &Subspace<T>) -> Result<T> {
        found.distance_to(self.directions.to_dense().view())
    }

    /// A x.
    ///
    /// # Panics
    /// If `x` is shorter than d, as do [`value`](Self::value) and [`gradient`](Self::gradient).
    pub fn coordinates(&self, x: ArrayView1<T>) -> Array1<T> {
        self.directions.coordinates(x)
    }

    /// f(x).
    pub fn value(&self, x: ArrayView1<T>) -> T {
        let y = self.coordinates(x);
        let term =
            |i: usize| (y[i] + phase(i)).sin() + self.coupling() * y[i] * y[(i + 1) % y.len()];
        (0..y.len()).map(term).sum()
    }

    /// The gradient of f.
    pub fn gradient(&self, x: ArrayView1<T>) -> Array1<T> {
        let (y, k) = (self.coordinates(x), self.directions.count());
        let slope = |i: usize| {
            (y[i] + phase(i)).cos() + self.coupling() * (y[(i + 1) % k] + y[(i + k - 1) % k])
        };
        let mut gradient = Array1::zeros(x.len());
        self.directions
            .add_to(&mut gradient, Array1::from_shape_fn(k, slope).view());
        gradient
    }

    fn coupling(&self) -> T {
        T::of(if self.directions.count() == 1 {
            0.25
        } else {
            0.5
        })
    }
}

fn phase<T: Real>(index: usize) -> T {
    T::of(0.3 * (index + 1) as f64)
}

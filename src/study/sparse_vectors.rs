//! Decoders alone, on random sparse vectors.

use std::time::Instant;

use ndarray::{Array1, Array2, Axis};
use rand::seq::index;
use statrs::distribution::{Continuous, ContinuousCDF, Normal};

use super::decoders::warm_up;
use super::experiment::contain;
use super::{Decoders, Experiment, Score};
use crate::data::Derivatives;
use crate::decoder::{SparseDecoder, System};
use crate::error::{Result, require, require_nonzero, require_size};
use crate::linalg;
use crate::random::{gaussian_matrix, gaussian_vector, stream};
use crate::real::Real;
use crate::sampler::Design;
use crate::sensing::Sensing;
use crate::stage::Plan;

/// Y = Phi X, where the columns of X are Gaussian on one random support, as the gradients of a ridge
/// function share theirs. A seed gives the same X at any number of rows and in both precisions.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct SparseVectors {
    rows: usize,
    dim: usize,
    sparsity: usize,
    columns: usize,
    gaussian: bool,
    noise: f64,
}

/// One draw: the system, and X on its support, which ascends.
struct Draw<T> {
    system: System<T>,
    support: Vec<usize>,
    x: Array2<f64>,
}

impl SparseVectors {
    /// One vector with `sparsity` non-zeros among `dim`, seen through `rows` rows of random signs.
    pub fn new(rows: usize, dim: usize, sparsity: usize) -> Self {
        Self {
            rows,
            dim,
            sparsity,
            columns: 1,
            gaussian: false,
            noise: 0.0,
        }
    }

    /// This many vectors in each trial.
    pub fn columns(self, columns: usize) -> Self {
        Self { columns, ..self }
    }

    /// Standard normal entries in Phi, in place of signs.
    pub fn gaussian(self) -> Self {
        Self {
            gaussian: true,
            ..self
        }
    }

    /// Adds to each column of Y a random error of length `noise * |y|`. Decoders are told its length.
    /// Their errors are then of about that size, so set [`Study::threshold`](super::Study::threshold)
    /// above it.
    pub fn noise(self, noise: f64) -> Self {
        Self { noise, ..self }
    }

    fn check(&self) -> Result<Plan> {
        require_nonzero("the number of rows", self.rows)?;
        require_nonzero("the number of columns", self.columns)?;
        require_sparsity(self.dim, self.sparsity)?;
        require(
            (0.0..1.0).contains(&self.noise),
            "the noise",
            self.noise,
            "it is a share of |y|, so it must be at least 0 and below 1",
        )?;
        require_size(
            "the number of entries in Y or on the support of X",
            &[self.rows.max(self.sparsity), self.columns],
            Design::MAX_MEASUREMENTS as u128,
            "use fewer columns and more trials",
        )?;
        Ok(Plan {
            dim: Some(self.dim),
            points: Some(self.columns),
            directions: Some(self.rows),
            ..Plan::default()
        })
    }

    fn draw<T: Real>(&self, seed: u64) -> Result<Draw<T>> {
        let rng = &mut stream(seed, "directions", 0);
        let phi = match self.gaussian {
            true => Sensing::<f64>::gaussian(self.rows, self.dim, rng)?,
            false => Sensing::random_signs(self.rows, self.dim, rng)?,
        };
        let rng = &mut stream(seed, "sparse vectors", 0);
        let mut support = index::sample(rng, self.dim, self.sparsity).into_vec();
        support.sort_unstable();
        let x = gaussian_matrix::<f64>((self.sparsity, self.columns), rng);

        let mut y = Array2::zeros((self.rows, self.columns));
        for (&index, weights) in support.iter().zip(x.rows()) {
            for (mut row, entry) in y.rows_mut().into_iter().zip(phi.column(index)?) {
                row.scaled_add(entry, &weights);
            }
        }
        let noise: Array1<f64> = y.map_axis(Axis(0), linalg::norm) * self.noise;
        for (mut column, &length) in y.columns_mut().into_iter().zip(&noise) {
            let error = gaussian_vector::<f64>(self.rows, rng);
            column.scaled_add(length / linalg::norm(error.view()), &error);
        }
        let system = System::new(phi, y)?.with_noise(noise)?.cast();
        Ok(Draw { system, support, x })
    }
}

impl<T: Real> Draw<T> {
    fn score(&self, decoder: &dyn SparseDecoder<T>) -> Result<Score> {
        let start = Instant::now();
        let found = Derivatives::decode(std::slice::from_ref(&self.system), decoder)?;
        let time = start.elapsed();

        let (mut missed, mut spurious) = (self.x.clone(), 0.0_f64);
        for (index, values) in found.rows().iter().zip(found.values().rows()) {
            match self.support.binary_search(index) {
                Ok(row) => missed.row_mut(row).scaled_add(-1.0, &values.mapv(T::f64)),
                Err(_) => spurious = spurious.hypot(linalg::norm(values).f64()),
            }
        }
        let error = linalg::norm(missed.view()).hypot(spurious) / linalg::norm(self.x.view());
        Ok(Score::new(error, self.system.y().len(), time))
    }
}

impl Experiment {
    /// Each decoder solves the same random system. The error is |X^ - X| / |X| in the Frobenius norm,
    /// and each entry of Y counts as a query. A decoder that refuses the sizes has a fault in each trial.
    pub fn sparse_vectors<T: Real>(problem: SparseVectors, decoders: &Decoders<T>) -> Result<Self> {
        let (plan, stages) = (problem.check()?, decoders.stages.clone());
        (stages.iter()).try_for_each(|stage| stage.check(&Plan::default()))?;
        Self::new(&decoders.names, move |seed| {
            let draw = problem.draw::<T>(seed)?;
            warm_up(&draw.system)?;
            let scores = stages.iter().map(|stage| {
                stage.check(&plan)?;
                contain(|| draw.score(stage))
            });
            Ok(scores.collect())
        })
    }
}

fn require_sparsity(dim: usize, sparsity: usize) -> Result<()> {
    let rule = format_args!("it must be between 1 and the dimension, {dim}");
    let holds = (1..=dim).contains(&sparsity);
    require(holds, "the sparsity", sparsity, rule)
}

/// The rows at which basis pursuit recovers half of all vectors with `sparsity` non-zeros among
/// `dim`, by the Donoho-Tanner curve. It is exact in the limit of large sizes.
///
/// With rho = s / d, it is d times the minimum over t of
/// rho (1 + t^2) + 2 (1 - rho) ((1 + t^2) Q(t) - t phi(t)), for the normal density phi and tail Q.
pub fn donoho_tanner_rows(dim: usize, sparsity: usize) -> Result<f64> {
    /// The minimiser is about sqrt(2 ln(d / s)), which is less than this for any `usize`.
    const LARGEST_THRESHOLD: f64 = 10.0;

    require_sparsity(dim, sparsity)?;
    let (rho, normal) = (sparsity as f64 / dim as f64, Normal::standard());
    let half_slope = |t: f64| rho * t + 2.0 * (1.0 - rho) * (t * normal.sf(t) - normal.pdf(t));
    let (mut low, mut t) = (0.0, LARGEST_THRESHOLD);
    for _ in 0..f64::MANTISSA_DIGITS {
        let middle = f64::midpoint(low, t);
        *if half_slope(middle) < 0.0 {
            &mut low
        } else {
            &mut t
        } = middle;
    }
    let tail = (1.0 + t * t) * normal.sf(t) - t * normal.pdf(t);
    Ok(dim as f64 * (rho * (1.0 + t * t) + 2.0 * (1.0 - rho) * tail))
}

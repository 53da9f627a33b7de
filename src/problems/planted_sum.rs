//! A random sum of ridges whose directions are known.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, concatenate};
use rand::RngExt;

use crate::data::orthonormal_rows;
use crate::domain::Domain;
use crate::error::{Error, Result, require_count, require_finite, require_nonzero, require_size};
use crate::linalg;
use crate::model::Model;
use crate::random::{gaussian_matrix, stream};
use crate::real::Real;
use crate::theory::orthonormality_defect;

/// f(0) is not 0, as Algorithm 5 must not assume.
const OFFSET: f64 = 0.7;

/// Draws of random directions in which to find one set far enough from orthonormal.
const DRAWS: usize = 100;

/// These fix a defect to nine digits.
const BISECTIONS: usize = 36;

/// The random points at which a sup error is taken.
const SUP_POINTS: usize = 2000;

/// A network with one hidden layer, f(x) = 0.7 + sum of w_i tanh(a_i . x + b_i), on the unit ball.
/// The weights w_i are 0.5 to 1.5 of either sign, and the biases b_i are -1 to 1.
///
/// A seed gives the same function in both precisions.
#[derive(Clone, Debug)]
pub struct PlantedSum<T: Real> {
    directions: Array2<T>,
    weights: Array1<T>,
    biases: Array1<T>,
    domain: Domain,
}

impl<T: Real> PlantedSum<T> {
    /// With the rows of `directions` as the a_i. A longer row makes a steeper profile.
    pub fn new(directions: ArrayView2<f64>, seed: u64) -> Result<Self> {
        require_nonzero("the number of ridges", directions.nrows())?;
        require_finite("directions", directions)?;
        let rng = &mut stream(seed, "planted profiles", 0);
        let mut uniform =
            || Array1::from_shape_simple_fn(directions.nrows(), || rng.random_range(-1.0..1.0_f64));
        Ok(Self {
            domain: Domain::ball(directions.ncols())?,
            directions: directions.mapv(T::of),
            weights: uniform().mapv(|draw| T::of(draw + 0.5 * draw.signum())),
            biases: uniform().mapv(T::of),
        })
    }

    /// `ridges` independent, uniformly random unit directions in `dim` inputs.
    pub fn random(dim: usize, ridges: usize, seed: u64) -> Result<Self> {
        Self::new(random_rows((ridges, dim), seed, 0)?.view(), seed)
    }

    /// `ridges` unit directions in as many inputs, whose [`orthonormality_defect`] S is `defect`.
    pub fn near_orthonormal(ridges: usize, defect: f64, seed: u64) -> Result<Self> {
        let draw = |index| random_rows((ridges, ridges), seed, index);
        let orthonormal = orthonormal_rows(draw(0)?.view())?;
        for index in 1..=DRAWS {
            let far = draw(index)?;
            if !(0.0..=orthonormality_defect(far.view())?).contains(&defect) {
                continue;
            }
            let blend = |share: f64| unit_rows(&orthonormal * (1.0 - share) + &far * share);
            let mut share = 0.0;
            for halvings in 1..=BISECTIONS {
                let trial = share + 0.5_f64.powi(halvings as i32);
                if orthonormality_defect(blend(trial).view())? <= defect {
                    share = trial;
                }
            }
            return Self::new(blend(share).view(), seed);
        }
        let rule = "it must lie between 0 and that of random directions, about sqrt(0.3 m)";
        Err(Error::invalid("the defect", defect, rule))
    }

    /// The unit ball.
    pub fn domain(&self) -> &Domain {
        &self.domain
    }

    /// The a_i, one a row.
    pub fn directions(&self) -> ArrayView2<'_, T> {
        self.directions.view()
    }

    /// f(x).
    ///
    /// # Panics
    /// If `x` does not have d entries.
    pub fn value(&self, x: ArrayView1<T>) -> T {
        let units = (self.directions.dot(&x) + &self.biases).mapv(T::tanh);
        self.weights.dot(&units) + T::of(OFFSET)
    }

    /// The largest distance from a true unit direction to the nearest row of `found` or its
    /// opposite. It is infinite if there is no row.
    pub fn direction_error(&self, found: ArrayView2<T>) -> Result<f64> {
        require_count(
            "entries in each direction",
            self.domain.dim(),
            found.ncols(),
        )?;
        let found = found.mapv(T::f64);
        let error = |a: ArrayView1<f64>| {
            let rows = found.rows().into_iter();
            let distances = rows.flat_map(|row| [&a - &row, &a + &row]);
            distances.fold(f64::INFINITY, |least, gap| {
                least.min(linalg::norm(gap.view()))
            })
        };
        let truth = unit_rows(self.directions.mapv(T::f64));
        Ok(truth.rows().into_iter().map(error).fold(0.0, f64::max))
    }

    /// The largest error of a stand-alone `model` on the unit ball, estimated from random points of
    /// the ball and of its surface, and from the poles of the ridges.
    pub fn sup_error(&self, model: &Model<T>) -> Result<f64> {
        let dim = self.domain.dim();
        let mut points = random_rows((SUP_POINTS, dim), 0, usize::MAX)?;
        for (index, mut point) in points.rows_mut().into_iter().enumerate() {
            point *= (2.0 * index as f64 / SUP_POINTS as f64).min(1.0);
        }
        let poles = unit_rows(self.directions.mapv(T::f64));
        let points = concatenate![Axis(0), points, poles, -&poles].mapv(T::of);
        let values = points.map_axis(Axis(1), |point| self.value(point));
        Ok(linalg::largest_magnitude((model.predict(points.view())? - values).view()).f64())
    }
}

fn random_rows(shape: (usize, usize), seed: u64, index: usize) -> Result<Array2<f64>> {
    require_nonzero("the number of ridges", shape.0)?;
    require_nonzero("the number of inputs", shape.1)?;
    let remedy = "plant a smaller problem";
    require_size(
        "rows times inputs",
        &[shape.0, shape.1],
        100_000_000,
        remedy,
    )?;
    let rng = &mut stream(seed, "planted sum", index);
    Ok(unit_rows(gaussian_matrix(shape, rng)))
}

fn unit_rows(rows: Array2<f64>) -> Array2<f64> {
    let lengths = rows.map_axis(Axis(1), linalg::norm);
    rows / lengths.insert_axis(Axis(1))
}

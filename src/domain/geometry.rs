//! Drawing and moving points, in normalised coordinates.

use ndarray::{Array1, ArrayViewMut1};
use rand::RngExt;

use super::Domain;
use crate::linalg;
use crate::random::{Generator, gaussian_vector};
use crate::real::Real;

impl Domain {
    /// A normalised point drawn uniformly from the domain.
    pub fn draw<T: Real>(&self, rng: &mut Generator) -> Array1<T> {
        if self.ball {
            Self::draw_in_ball(self.dim(), rng)
        } else {
            Array1::from_shape_simple_fn(self.dim(), || T::of(2.0 * rng.random::<f64>() - 1.0))
        }
    }

    pub(crate) fn draw_on_sphere<T: Real>(dim: usize, rng: &mut Generator) -> Array1<T> {
        let point = gaussian_vector::<f64>(dim, rng);
        let length = linalg::norm(point.view());
        point.mapv(|value| T::of(value / length))
    }

    pub(crate) fn draw_in_ball<T: Real>(dim: usize, rng: &mut Generator) -> Array1<T> {
        let radius = rng.random::<f64>().powf(1.0 / dim as f64);
        Self::draw_on_sphere::<T>(dim, rng) * T::of(radius)
    }

    /// The point farthest along `direction`, on the same inputs.
    pub(crate) fn summit(&self, direction: ndarray::ArrayView1<f64>) -> Array1<f64> {
        if self.ball {
            &direction / linalg::norm(direction)
        } else {
            direction.signum()
        }
    }

    /// The variance of a uniform point along any unit direction.
    pub(crate) fn variance(&self) -> f64 {
        if self.ball {
            1.0 / (self.dim() as f64 + 2.0)
        } else {
            1.0 / 3.0
        }
    }

    /// The longest step along a vector of signs that leaves base points most of the domain.
    pub(crate) fn longest_step(&self) -> f64 {
        if self.ball {
            0.5 / (self.dim() as f64).sqrt().max(2.0)
        } else {
            0.25
        }
    }

    /// How far toward the boundary probes go that change no input by more than `per_input` and are
    /// no longer than `length`.
    pub(crate) fn reach(&self, per_input: f64, length: f64) -> f64 {
        if self.ball { length } else { per_input }
    }

    /// Mirrors what is past a wall of a box back inside, which keeps uniform points uniform.
    pub(crate) fn reflect<T: Real>(&self, point: &mut Array1<T>) {
        if !self.ball {
            let two = T::of(2.0);
            point.mapv_inplace(|value| value.min(two - value).max(-two - value));
        }
    }

    /// `point`, with room for a `step` along any vector of signs.
    pub(crate) fn with_room<T: Real>(&self, mut point: Array1<T>, step: f64) -> Array1<T> {
        self.make_room(
            point.view_mut(),
            self.reach(step, step * (self.dim() as f64).sqrt()),
        );
        point
    }

    /// Moves `point` inward just far enough for probes of this [`reach`](Self::reach).
    pub(crate) fn make_room<T: Real>(&self, mut point: ArrayViewMut1<T>, reach: f64) {
        let reach = reach.min(1.0);
        if self.ball {
            let limit = 1.0 + Self::BALL_MARGIN - reach;
            let radius = point
                .fold(0.0, |sum, value| sum + value.f64().powi(2))
                .sqrt();
            // The slack leaves a point that was already moved where it is.
            if radius > limit * (1.0 + T::epsilon().f64().sqrt() / 2.0) {
                point *= T::of(limit / radius);
            }
        } else {
            let limit = T::of(1.0 - reach);
            point.mapv_inplace(|value| num_traits::clamp(value, -limit, limit));
        }
    }
}

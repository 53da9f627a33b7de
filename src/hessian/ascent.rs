//! Algorithm 3, the projected ascent of the operator norm, and Algorithm 4, its direction.

use ndarray::{Array1, Array2, ArrayView2};

use super::packing::{pack, pack_square, unpack};
use super::span::Span;
use crate::error::{Result, require, require_finite, require_nonzero, require_positive};
use crate::linalg::{norm, sign_of_largest, symmetric_eigen};
use crate::real::Real;

/// Algorithm 3: X <- P(Pi_gamma(X)), which climbs the operator norm over the matrices of a
/// [`Span`] with Frobenius norm at most 1.
///
/// | setting | default | range |
/// |---|---|---|
/// | [`gain`](Self::gain) | 100 | above 1 |
/// | [`max_iterations`](Self::max_iterations) | 1000 | at least 1 |
/// | [`max_distance`](Self::max_distance) | 0.2 | (0, 1] |
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ascent {
    gain: f64,
    max_iterations: usize,
    pub(super) max_distance: f64,
}

/// Where an [`Ascent`] ended.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Maximiser<T> {
    /// The last iterate.
    pub matrix: Array2<T>,
    /// Its [`leading_direction`], which is Algorithm 4's estimate a^.
    pub direction: Array1<T>,
    /// The Frobenius distance from a^ a^^T to the span; 0 for a true direction in an exact span.
    pub distance: T,
    /// The operator norm of the start and of each iterate.
    pub history: Vec<T>,
    /// Whether the iterates stopped moving before the limit on their number.
    pub converged: bool,
}

impl Default for Ascent {
    fn default() -> Self {
        Self {
            gain: 100.0,
            max_iterations: 1000,
            max_distance: 0.2,
        }
    }
}

impl Ascent {
    /// gamma. The limits do not depend on it, and a larger one reaches them sooner.
    #[must_use]
    pub fn gain(self, gain: f64) -> Self {
        Self { gain, ..self }
    }

    /// The most steps from one start.
    #[must_use]
    pub fn max_iterations(self, max_iterations: usize) -> Self {
        Self {
            max_iterations,
            ..self
        }
    }

    /// The largest [`Maximiser::distance`] that [`Ascent::find_directions`] takes for a ridge.
    /// Beyond it, a local maximum is an accident of the span.
    #[must_use]
    pub fn max_distance(self, max_distance: f64) -> Self {
        Self {
            max_distance,
            ..self
        }
    }

    /// Climbs from the projection of `start` on `span`, scaled to unit Frobenius norm.
    pub fn run<T: Real>(&self, span: &Span<T>, start: ArrayView2<T>) -> Result<Maximiser<T>> {
        self.validate()?;
        self.climb(span, span.coordinates_of(start)?)
    }

    pub(super) fn climb<T: Real>(&self, span: &Span<T>, start: Array1<T>) -> Result<Maximiser<T>> {
        let tolerance = resting_move::<T>(span.dim());
        let mut iterate = unit("the norm of the start within the span", start)?;
        let mut history = Vec::new();
        let mut converged = false;
        loop {
            let matrix = span.matrix(iterate.view())?;
            let (value, direction) = dominant_pair(matrix.view())?;
            history.push(value.abs());
            let square = span.coordinates_of_square(direction.view());
            if converged || history.len() > self.max_iterations {
                let outside =
                    pack_square(direction.view()) - pack(span.matrix(square.view())?.view())?;
                return Ok(Maximiser {
                    matrix,
                    direction,
                    distance: norm(outside.view()),
                    history,
                    converged,
                });
            }
            // Pi_gamma(X) combines X, which is in the span, and u u^T: only that needs projecting.
            let next = amplified(&iterate, value, square, self.gain);
            converged = norm((&next - &iterate).view()) <= tolerance;
            iterate = next;
        }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        require_gain(self.gain)?;
        require_nonzero("max_iterations", self.max_iterations)?;
        let holds = self.max_distance > 0.0 && self.max_distance <= 1.0;
        require(
            holds,
            "max_distance",
            self.max_distance,
            "it must lie in (0, 1]",
        )
    }
}

/// Pi_gamma: multiplies the eigenvalue of largest modulus by `gain`, keeping its sign, and scales
/// the result to unit Frobenius norm. It takes the symmetric part of `matrix`.
pub fn amplify<T: Real>(matrix: ArrayView2<T>, gain: f64) -> Result<Array2<T>> {
    require_gain(gain)?;
    let packed = unit_symmetric_part(matrix)?;
    let (value, vector) = dominant_pair(unpack(packed.view())?.view())?;
    unpack(amplified(&packed, value, pack_square(vector.view()), gain).view())
}

/// Algorithm 4: the unit eigenvector of the eigenvalue of largest modulus, with its largest entry
/// positive. It takes the symmetric part of `matrix`.
pub fn leading_direction<T: Real>(matrix: ArrayView2<T>) -> Result<Array1<T>> {
    let matrix = unpack(unit_symmetric_part(matrix)?.view())?;
    Ok(dominant_pair(matrix.view())?.1)
}

pub(crate) fn require_gain(gain: f64) -> Result<()> {
    let holds = gain > 1.0 && gain.is_finite();
    require(holds, "gain", gain, "it must be finite and above 1")
}

/// (X + (gamma - 1) lambda u u^T) / sqrt(|X|^2 + (gamma^2 - 1) lambda^2), with both parts divided
/// by gamma so that no gain overflows.
fn amplified<T: Real>(x: &Array1<T>, value: T, square: Array1<T>, gain: f64) -> Array1<T> {
    let damping = T::of(1.0 / gain);
    let others = (x.dot(x) - value * value).max(T::zero());
    let length = (value * value + damping * damping * others).sqrt();
    (x * damping + square * ((T::one() - damping) * value)) / length
}

fn dominant_pair<T: Real>(matrix: ArrayView2<T>) -> Result<(T, Array1<T>)> {
    let eigen = symmetric_eigen(matrix)?;
    let last = eigen.values.len() - 1;
    let index = if -eigen.values[0] > eigen.values[last] {
        0
    } else {
        last
    };
    let vector = eigen.vectors.column(index);
    Ok((eigen.values[index], &vector * sign_of_largest(vector)))
}

/// A step this short is within a few times the rounding error of an eigenvector.
fn resting_move<T: Real>(dim: usize) -> T {
    T::epsilon() * T::of(32.0 * (dim as f64).sqrt())
}

fn unit_symmetric_part<T: Real>(matrix: ArrayView2<T>) -> Result<Array1<T>> {
    require_finite("matrix", matrix)?;
    unit("the norm of the matrix's symmetric part", pack(matrix)?)
}

fn unit<T: Real>(name: &str, vector: Array1<T>) -> Result<Array1<T>> {
    let length = norm(vector.view());
    require_positive(name, length.f64())?;
    Ok(vector / length)
}

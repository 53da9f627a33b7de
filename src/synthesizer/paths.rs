//! Where to sample a sum of ridges so that one profile changes at a time.

use ndarray::Array1;

use crate::data::{Directions, Subspace};
use crate::domain::Domain;
use crate::error::Result;
use crate::linalg::{self, LeastSquares};
use crate::real::Real;

/// For each ridge, a curve in the domain on which a^_j . x takes all of its values.
pub(super) struct Paths<'a, T: Real> {
    pub ridges: &'a Directions<T>,
    domain: &'a Domain,
    each: Vec<Path<T>>,
}

struct Path<T: Real> {
    /// The span of a^_j alone.
    line: Subspace<T>,
    /// The largest a^_j . x in the domain.
    reach: f64,
    /// Where it is reached, on the inputs of the ridges.
    summit: Array1<f64>,
    /// b^_j, on the same inputs.
    dual: Array1<f64>,
}

impl<'a, T: Real> Paths<'a, T> {
    pub fn new(ridges: &'a Directions<T>, domain: &'a Domain) -> Result<Self> {
        let weights = ridges.weights().mapv(T::f64);
        let weights = weights.view();
        // The rows of (A A^T)^-1 A are the dual vectors that lie in the span.
        let duals = LeastSquares::new(linalg::product(weights, weights.t()).view())?.solve(weights);
        let mut each = Vec::new();
        for (a, dual) in weights.rows().into_iter().zip(duals.rows()) {
            let unit = &a / linalg::norm(a);
            let summit = domain.summit(a);
            let row = unit.mapv(T::of).insert_axis(ndarray::Axis(0));
            let line = Directions::new(ridges.dim(), ridges.inputs().to_vec(), row)?;
            each.push(Path {
                line: Subspace::new(line, Array1::zeros(0))?,
                reach: a.dot(&summit),
                summit,
                dual: dual.to_owned(),
            });
        }
        Ok(Self {
            ridges,
            domain,
            each,
        })
    }

    /// The values that each a^_j . x takes in the domain.
    pub fn ranges(&self) -> Vec<(f64, f64)> {
        self.each
            .iter()
            .map(|path| (-path.reach, path.reach))
            .collect()
    }

    /// The point of the domain nearest to `target` with a^_j . x at `share` of the reach.
    pub fn point_near(&self, ridge: usize, share: f64, target: Array1<T>) -> Array1<T> {
        let path = &self.each[ridge];
        let on_level = self
            .ridges
            .scatter((&path.summit * share).mapv(T::of).view());
        path.line.slide(self.domain, on_level.view(), target)
    }

    /// b^_j, scaled to unit length.
    pub fn unit_dual(&self, ridge: usize) -> Array1<T> {
        let dual = &self.each[ridge].dual;
        self.ridges
            .scatter((dual / linalg::norm(dual.view())).mapv(T::of).view())
    }

    /// The point of the domain nearest to t b^_j with a^_j . x = t, where t is `share` of the reach.
    pub fn point(&self, ridge: usize, share: f64) -> Array1<T> {
        let path = &self.each[ridge];
        let wanted = (&path.dual * (share * path.reach)).mapv(T::of);
        self.point_near(ridge, share, self.ridges.scatter(wanted.view()))
    }
}

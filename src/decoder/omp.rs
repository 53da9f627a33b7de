//! Orthogonal matching pursuit.

use ndarray::{Array2, ArrayView1};

use super::{Column, SparseDecoder, Stop, System};
use crate::error::Result;
use crate::linalg::{LeastSquares, norm};
use crate::real::Real;
use crate::stage::Stage;

/// Orthogonal matching pursuit.
#[derive(Clone, Copy, Debug, Default)]
pub struct Omp {
    tolerance: f64,
}

impl Omp {
    /// The relative residual at which to stop.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance }
    }
}

impl Stage for Omp {}

impl<T: Real> SparseDecoder<T> for Omp {
    fn decode(&self, system: &System<T>) -> Result<Vec<Column<T>>> {
        let phi = system.phi();
        let lengths = phi
            .column_lengths()
            .mapv(|l| if l.is_zero() { T::one() } else { l });
        let relative = T::of(self.tolerance).max(T::of(32.0) * T::epsilon());
        let decode = |(y, &noise): (ArrayView1<T>, &T)| {
            let (mut support, mut values) = (Vec::new(), Vec::new());
            let mut atoms = Array2::zeros((phi.rows(), 0));
            let mut residual = y.to_owned();
            let stop = loop {
                if norm(residual.view()) <= noise.max(relative * norm(y)) {
                    break Stop::Converged;
                }
                let scores = (phi.correlate(residual.view())? / &lengths).mapv(T::abs);
                let best =
                    (0..scores.len()).fold(0, |a, b| if scores[b] > scores[a] { b } else { a });
                if support.contains(&best) || support.len() == phi.rows() {
                    break Stop::Stalled;
                }
                support.push(best);
                atoms
                    .push_column(phi.column(best)?.view())
                    .expect("the lengths agree");
                let x = LeastSquares::new(atoms.view())?.solve_one(y);
                residual = &y - atoms.dot(&x);
                values = x.to_vec();
            };
            Ok(Column::new(
                support.into_iter().zip(values),
                norm(residual.view()),
                stop,
            ))
        };
        system
            .y()
            .columns()
            .into_iter()
            .zip(system.noise())
            .map(decode)
            .collect()
    }
}

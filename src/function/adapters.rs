//! Closures as [`Function`]s.

use ndarray::{Array1, ArrayView1};
use rayon::prelude::*;

use super::{Batch, Function, IntoOutcome};
use crate::real::Real;

/// A closure called at one point after another.
#[derive(Clone, Copy, Debug)]
pub struct Serial<F>(pub F);

impl<T: Real, R: IntoOutcome<T>, F: FnMut(ArrayView1<T>) -> R> Function<T> for Serial<F> {
    fn evaluate(&mut self, batch: &Batch<T>) {
        (0..batch.len()).for_each(|index| batch.run(index, &mut self.0));
    }
}

/// A closure called at several points at once, on rayon's threads. The fit is the same as with
/// [`Serial`].
#[derive(Clone, Copy, Debug)]
pub struct Parallel<F>(pub F);

impl<T: Real, R: IntoOutcome<T>, F: Fn(ArrayView1<T>) -> R + Sync> Function<T> for Parallel<F> {
    fn evaluate(&mut self, batch: &Batch<T>) {
        // Calls are long and uneven, so each is a task of its own.
        let indices = (0..batch.len()).into_par_iter().with_max_len(1);
        indices.for_each(|index| batch.run(index, &self.0));
    }
}

/// A closure for f and one for its gradient, both in the user's units.
#[derive(Clone, Copy, Debug)]
pub struct WithGradient<F, G>(pub F, pub G);

impl<T, R, F, G> Function<T> for WithGradient<F, G>
where
    T: Real,
    R: IntoOutcome<T>,
    F: FnMut(ArrayView1<T>) -> R,
    G: FnMut(ArrayView1<T>) -> Array1<T>,
{
    fn evaluate(&mut self, batch: &Batch<T>) {
        Serial(&mut self.0).evaluate(batch);
    }

    fn gradient(&mut self, point: ArrayView1<T>) -> Option<Array1<T>> {
        Some(self.1(point))
    }
}

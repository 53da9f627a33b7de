//! Directional derivatives from the function's own gradient.

use ndarray::{Array2, ArrayView2, Axis};

use super::DirectionalOracle;
use crate::decoder::System;
use crate::error::Result;
use crate::function::Evaluator;
use crate::linalg;
use crate::real::Real;
use crate::sensing::Sensing;
use crate::stage::Stage;

/// `Phi grad f(x)`, for a function that supplies its gradient, such as
/// [`WithGradient`](crate::WithGradient). Each gradient counts as one query.
#[derive(Clone, Copy, Debug, Default)]
pub struct ExactGradient;

impl Stage for ExactGradient {}

impl<T: Real> DirectionalOracle<T> for ExactGradient {
    fn reach(&self, _f: &mut Evaluator<T>) -> Result<f64> {
        Ok(0.0)
    }

    fn measure(
        &self,
        f: &mut Evaluator<T>,
        points: ArrayView2<T>,
        phi: &Sensing<T>,
    ) -> Result<System<T>> {
        let mut y = Array2::zeros((phi.rows(), 0));
        for point in points.rows() {
            if let Some(gradient) = f.gradient(point)? {
                y.push_column(phi.apply(gradient.view())?.view())
                    .expect("the lengths agree");
            }
        }
        let rounding = y.map_axis(Axis(0), |column| {
            linalg::norm(column) * T::epsilon() * T::of(4.0)
        });
        System::new(phi.clone(), y)?.with_noise(rounding)
    }
}

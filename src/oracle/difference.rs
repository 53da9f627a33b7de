//! Finite differences with a fixed step.

use ndarray::ArrayView2;

use super::DirectionalOracle;
use super::stencil::Stencil;
use crate::decoder::System;
use crate::domain::Domain;
use crate::error::{Result, require_positive};
use crate::function::Evaluator;
use crate::real::Real;
use crate::sensing::Sensing;
use crate::stage::{Plan, Stage};

/// `(f(x + h phi) - f(x)) / h`, for m_Phi + 1 queries a point. A failed run is an error.
///
/// The step h is in normalised coordinates and multiplies directions whose entries are about 1 in
/// size, so the talk's eps is `h sqrt(m_Phi)`. By default it is the square root of the
/// [resolution](Domain::resolution), which suits an f that is exact to rounding.
pub type ForwardDifference = Difference<false>;

/// `(f(x + h phi) - f(x - h phi)) / 2h`, for 2 m_Phi queries a point. It is otherwise like
/// [`ForwardDifference`], with the cube root of the resolution as its default step.
pub type CentralDifference = Difference<true>;

/// See [`ForwardDifference`] and [`CentralDifference`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Difference<const CENTRAL: bool> {
    step: Option<f64>,
}

impl<const CENTRAL: bool> Difference<CENTRAL> {
    /// With this step in place of the default.
    pub fn with_step(step: f64) -> Self {
        Self { step: Some(step) }
    }

    /// The step that will be taken on `domain`.
    pub fn step<T: Real>(&self, domain: &Domain) -> Result<f64> {
        let resolution = domain.resolution::<T>();
        let balanced = if CENTRAL {
            resolution.cbrt()
        } else {
            resolution.sqrt()
        };
        let step = self.step.unwrap_or(balanced.min(domain.longest_step()));
        require_positive("the step", step)?;
        domain.require_resolved::<T>(step)?;
        Ok(step)
    }
}

impl<const CENTRAL: bool> Stage for Difference<CENTRAL> {
    fn name(&self) -> String {
        if CENTRAL {
            "CentralDifference"
        } else {
            "ForwardDifference"
        }
        .into()
    }

    fn check(&self, _plan: &Plan) -> Result<()> {
        self.step
            .map_or(Ok(()), |step| require_positive("the step", step))
    }
}

impl<T: Real, const CENTRAL: bool> DirectionalOracle<T> for Difference<CENTRAL> {
    fn reach(&self, f: &mut Evaluator<T>) -> Result<f64> {
        self.step::<T>(&f.context().domain)
    }

    fn measure(
        &self,
        f: &mut Evaluator<T>,
        points: ArrayView2<T>,
        phi: &Sensing<T>,
    ) -> Result<System<T>> {
        let stencil = Stencil {
            central: CENTRAL,
            step: self.reach(f)?,
            retries: 0,
        };
        f.strictly(|f| stencil.measure(f, points, phi))
    }
}

//! Finite differences that choose their own stencil and step.

use ndarray::ArrayView2;

use super::DirectionalOracle;
use super::stencil::Stencil;
use crate::decoder::System;
use crate::error::Result;
use crate::function::Evaluator;
use crate::real::Real;
use crate::sensing::Sensing;
use crate::stage::Stage;

/// With 5% of runs failing, this loses a probe less than once in 100,000.
const RETRIES: i32 = 3;

/// The share of the tolerance that the squared error of a slope may take. It is small because
/// errors add up over many probes, and grow again in directions where gradients differ little.
const SHARE_OF_TOLERANCE: f64 = 1.0 / 300.0;

/// Differences for a simulator. It measures the noise of f first (see [`Evaluator::calibrate`]),
/// takes forward differences if they are accurate enough for the tolerance and central ones if not,
/// and uses the step of least error. A failed probe is retried nearby; a point that keeps failing
/// is left out.
#[derive(Clone, Copy, Debug, Default)]
pub struct NoiseAwareDifference;

fn stencil<T: Real>(f: &mut Evaluator<T>) -> Result<Stencil> {
    let (domain, tolerance) = (f.context().domain.clone(), f.context().tolerance);
    let resolution = domain.resolution::<T>();
    let allowed = (SHARE_OF_TOLERANCE * tolerance).max(f.affordable_error().unwrap_or(0.0));
    let known = f.calibrate()?;
    let (central, step) = if known.point.is_none() || known.slope == 0.0 {
        (false, resolution.sqrt())
    } else if 4.0 * (known.noise / known.slope) * (known.curvature / known.slope) <= allowed {
        (false, 2.0 * (known.noise / known.curvature).sqrt())
    } else {
        (true, (3.0 * known.noise / known.third_derivative()).cbrt())
    };
    let step = step
        .max(domain.shortest_step::<T>())
        .min(domain.longest_step());
    Ok(Stencil {
        central,
        step,
        retries: RETRIES,
    })
}

impl Stage for NoiseAwareDifference {}

impl<T: Real> DirectionalOracle<T> for NoiseAwareDifference {
    fn reach(&self, f: &mut Evaluator<T>) -> Result<f64> {
        Ok(stencil(f)?.step)
    }

    fn measure(
        &self,
        f: &mut Evaluator<T>,
        points: ArrayView2<T>,
        phi: &Sensing<T>,
    ) -> Result<System<T>> {
        stencil(f)?.measure(f, points, phi)
    }
}

//! Small engineering models, which can be hidden among inert inputs.

use std::f64::consts::TAU;

use ndarray::ArrayView1;

use crate::domain::Domain;
use crate::error::Result;
use crate::real::Real;

/// An engineering test function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Physical {
    /// Water flow through a borehole: 8 inputs, nearly all of it along one direction.
    Borehole,
    /// The mean velocity of Hartmann flow: 5 inputs on log scales, exactly of rank 2.
    Hartmann,
    /// The reach of a robot arm of four segments: 8 inputs, and no few directions.
    RobotArm,
}

impl Physical {
    fn inputs(self) -> &'static [(&'static str, f64, f64)] {
        match self {
            Self::Borehole => &[
                ("rw", 0.05, 0.15),
                ("r", 100.0, 50_000.0),
                ("Tu", 63_070.0, 115_600.0),
                ("Hu", 990.0, 1110.0),
                ("Tl", 63.1, 116.0),
                ("Hl", 700.0, 820.0),
                ("L", 1120.0, 1680.0),
                ("Kw", 9855.0, 12_045.0),
            ],
            Self::Hartmann => &[
                ("mu", 0.05, 0.2),
                ("rho", 1.0, 5.0),
                ("p", 0.5, 3.0),
                ("eta", 0.5, 3.0),
                ("B0", 0.1, 1.0),
            ],
            Self::RobotArm => &[
                ("t1", 0.0, TAU),
                ("t2", 0.0, TAU),
                ("t3", 0.0, TAU),
                ("t4", 0.0, TAU),
                ("L1", 0.0, 1.0),
                ("L2", 0.0, 1.0),
                ("L3", 0.0, 1.0),
                ("L4", 0.0, 1.0),
            ],
        }
    }

    /// Its named box, followed by `inert` inputs that it ignores.
    pub fn domain(self, inert: usize) -> Result<Domain> {
        let own = self.inputs();
        let bounds = own
            .iter()
            .map(|&(_, lower, upper)| (lower, upper))
            .chain(std::iter::repeat_n((0.0, 1.0), inert));
        let names = own
            .iter()
            .map(|(name, ..)| name.to_string())
            .chain((0..inert).map(|index| format!("inert{index}")));
        let logs = if self == Self::Hartmann { own.len() } else { 0 };
        Domain::boxed(bounds)?
            .with_names(names)?
            .with_log_scales(0..logs)
    }

    /// Its value, computed in `f64`.
    ///
    /// # Panics
    /// If `x` has fewer entries than the function has inputs.
    pub fn value<T: Real>(self, x: ArrayView1<T>) -> T {
        let x = |input: usize| x[input].f64();
        T::of(match self {
            Self::Borehole => {
                let [rw, r, tu, hu, tl, hl, length, kw] = std::array::from_fn(x);
                let log = (r / rw).ln();
                TAU * tu * (hu - hl)
                    / (log * (1.0 + 2.0 * length * tu / (log * rw * rw * kw) + tu / tl))
            }
            Self::Hartmann => {
                let [mu, _, p, eta, b0] = std::array::from_fn(x);
                let hartmann = b0 / (eta * mu).sqrt();
                -p * eta / (b0 * b0) * (1.0 - hartmann / hartmann.tanh())
            }
            Self::RobotArm => {
                let (mut angle, mut u, mut v) = (0.0, 0.0, 0.0);
                for segment in 0..4 {
                    angle += x(segment);
                    u += x(4 + segment) * angle.cos();
                    v += x(4 + segment) * angle.sin();
                }
                u.hypot(v)
            }
        })
    }
}

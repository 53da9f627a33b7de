//! Fixed designs: all points and directions are chosen before any is measured.

use ndarray::Array2;

use super::{Lab, Sampler};
use crate::context::Context;
use crate::domain::Domain;
use crate::error::{Result, require_nonzero, require_size};
use crate::real::Real;
use crate::sensing::Sensing;
use crate::stage::{Plan, Stage};

/// The base points of a [`Design`], and how many (m_X).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Points {
    /// As in the talk: on the sphere if the domain is a ball, and uniform if it is a box.
    Standard(usize),
    /// Uniform in the domain, box or ball.
    Uniform(usize),
    /// Uniform on the unit sphere of normalised coordinates.
    Sphere(usize),
    /// Uniform in the unit ball of normalised coordinates.
    Ball(usize),
    /// These rows, in the user's units. They must lie in the domain.
    Given(Array2<f64>),
}

/// The directions of a [`Design`], and how many (m_Phi).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Probes {
    /// Random signs, stored as bits: the fastest to decode.
    Signs(usize),
    /// Standard normal entries.
    Gaussian(usize),
    /// The d coordinate axes.
    Axes,
}

/// Measures the same directions at each of a set of points.
#[derive(Clone, Debug, PartialEq)]
pub struct Design {
    points: Points,
    probes: Probes,
}

impl Design {
    /// The most points times directions.
    pub const MAX_MEASUREMENTS: usize = 10_000_000;

    /// The most points times inputs.
    pub const MAX_POINT_ENTRIES: usize = 250_000_000;

    /// A design of these points and directions.
    pub fn new(points: Points, probes: Probes) -> Self {
        Self { points, probes }
    }

    fn sizes(&self, dim: Option<usize>) -> (usize, Option<usize>) {
        let directions = match self.probes {
            Probes::Signs(count) | Probes::Gaussian(count) => Some(count),
            Probes::Axes => dim,
        };
        (self.points.count(), directions)
    }
}

impl Points {
    fn count(&self) -> usize {
        match self {
            Self::Standard(count)
            | Self::Uniform(count)
            | Self::Sphere(count)
            | Self::Ball(count) => *count,
            Self::Given(points) => points.nrows(),
        }
    }

    /// The points in normalised coordinates, one a row.
    pub fn draw<T: Real>(&self, cx: &Context) -> Result<Array2<T>> {
        if let Self::Given(points) = self {
            return Ok(cx
                .domain
                .normalise_inside(points.view(), cx.domain.resolution::<T>())?
                .mapv(T::of));
        }
        require_point_entries(self.count(), cx.dim())?;
        let mut points = Array2::zeros((self.count(), cx.dim()));
        for (index, mut point) in points.rows_mut().into_iter().enumerate() {
            let rng = &mut cx.rng("base point", index);
            point.assign(&match self {
                Self::Standard(_) if cx.domain.is_ball() => Domain::draw_on_sphere(cx.dim(), rng),
                Self::Sphere(_) => Domain::draw_on_sphere(cx.dim(), rng),
                Self::Ball(_) => Domain::draw_in_ball(cx.dim(), rng),
                _ => cx.domain.draw(rng),
            });
        }
        Ok(points)
    }
}

fn require_point_entries(points: usize, dim: usize) -> Result<()> {
    require_size(
        "points times inputs",
        &[points, dim],
        Design::MAX_POINT_ENTRIES as u128,
        "use fewer points",
    )
}

impl Probes {
    /// The matrix Phi.
    pub fn draw<T: Real>(&self, cx: &Context) -> Result<Sensing<T>> {
        let rng = &mut cx.rng("directions", 0);
        match *self {
            Self::Signs(count) => Sensing::random_signs(count, cx.dim(), rng),
            Self::Gaussian(count) => Sensing::gaussian(count, cx.dim(), rng),
            Self::Axes => Sensing::identity(cx.dim()),
        }
    }
}

impl Stage for Design {
    fn check(&self, plan: &Plan) -> Result<()> {
        let (points, directions) = self.sizes(plan.dim);
        let directions = directions.unwrap_or(1);
        require_nonzero("the number of points", points)?;
        require_nonzero("the number of directions", directions)?;
        require_point_entries(points, plan.dim.unwrap_or(1))?;
        let limit = Self::MAX_MEASUREMENTS as u128;
        require_size(
            "points times directions",
            &[points, directions],
            limit,
            "use fewer of either",
        )
    }
}

impl<T: Real> Sampler<T> for Design {
    fn describe(&self, plan: &mut Plan) {
        let (points, directions) = self.sizes(plan.dim);
        (plan.points, plan.directions) = (Some(points), directions);
    }

    fn sample(&self, lab: &mut Lab<T>, cx: &Context) -> Result<()> {
        let phi = self.probes.draw(cx)?;
        let system = lab.measure(self.points.draw(cx)?, &phi)?;
        lab.keep(system);
        Ok(())
    }
}

//! Runs that the user already has.

use ndarray::{Array1, ArrayView1, ArrayView2};

use super::{Point, Role, Runs, distance};
use crate::domain::Domain;
use crate::error::{Result, require, require_count};
use crate::linalg;
use crate::real::Real;

/// A run this near an earlier one, in every normalised input of a box, is a probe of it. As two values
/// they would pass for a model without error.
const TWINS: f64 = 0.02;

/// A run farther out than this, in half-widths of the domain, would outweigh all the others.
const FARTHEST: f64 = 10.0;

/// For each row of `points`, the first that leads and is so `near` to it in every coordinate, or else itself.
pub(crate) fn leaders<T: Real>(
    points: ArrayView2<T>,
    near: f64,
    can_lead: impl Fn(usize) -> bool,
) -> Vec<usize> {
    let (near, points) = (T::of(near), points.as_standard_layout());
    let mut apart = Vec::<(usize, &[T])>::new();
    let rows = points
        .rows()
        .into_iter()
        .map(|point| point.to_slice().expect("the layout is standard"));
    let leader = |(row, point): (usize, _)| {
        let is_twin = |(_, other): &&(usize, &[T])| {
            std::iter::zip(point, *other).all(|(&a, &b): (&T, &T)| (a - b).abs() <= near)
        };
        let found = apart.iter().find(is_twin).map(|leader| leader.0);
        apart.extend((found.is_none() && can_lead(row)).then_some((row, point)));
        found.unwrap_or(row)
    };
    rows.enumerate().map(leader).collect()
}

impl<T: Real> Runs<T> {
    /// The rows of `x`, in the user's units. A value that is not finite is a failed run.
    pub(crate) fn given(domain: &Domain, x: ArrayView2<T>, y: ArrayView1<T>) -> Result<Self> {
        require_count("values, one for each run given", x.nrows(), y.len())?;
        let normalised = domain.normalise(x)?;
        let mut runs = Self::new(domain.clone());
        let leaders = leaders(normalised.view(), runs.twin_distance(), |row| {
            y[row].is_finite()
        });
        for (row, (point, &value)) in normalised.rows().into_iter().zip(y).enumerate() {
            domain.require_possible(x.row(row), row)?;
            let reach = linalg::largest_magnitude(point).f64();
            let rule = "a run given must lie in or near the domain; check its units";
            require(
                reach <= FARTHEST,
                format_args!("row {row}, on a scale from -1 to 1,"),
                format_args!("{reach:.1e} from the centre"),
                rule,
            )?;
            let role = if leaders[row] == row {
                Role::Given
            } else {
                Role::Probe
            };
            let outcome = value
                .is_finite()
                .then_some(value)
                .ok_or_else(|| format!("it returned {value}"));
            runs.push(Point::Given(x.row(row).to_owned()), role, outcome);
        }
        Ok(runs)
    }

    fn twin_distance(&self) -> f64 {
        TWINS * (3.0 * self.domain.variance()).sqrt()
    }

    /// The runs that were given as probes of `point`: each one's offset from it, and its value.
    pub(crate) fn given_probes(&self, point: ArrayView1<T>) -> Vec<(Array1<T>, T)> {
        let is_given_probe = |&index: &usize| {
            matches!(self.runs[index].point, Point::Given(_))
                && self.runs[index].role == Role::Probe
        };
        let probe = |index| {
            let other = self.normalised(index)?;
            let is_near =
                (f64::MIN_POSITIVE..=self.twin_distance()).contains(&distance(other.view(), point));
            is_near.then_some((other - point, self.sound_value(index)?))
        };
        (0..self.len())
            .filter(is_given_probe)
            .filter_map(probe)
            .collect()
    }

    /// The run that the first probe given belongs to, in normalised coordinates.
    pub(crate) fn first_probed(&self) -> Option<Array1<T>> {
        let probe = self.normalised(self.runs.iter().position(|run| run.role == Role::Probe)?)?;
        let given = (0..self.len()).filter(|&index| self.runs[index].role == Role::Given);
        { given.filter_map(|index| self.normalised(index)) }
            .find(|point| distance(point.view(), probe.view()) <= self.twin_distance())
    }
}

//! The points of a profile: those already paid for, and new ones that reach into the tails of A x.
//!
//! Each new point is drawn from a [`Tilt`] of its own. Dividing by the sum of all the densities used gives
//! weights under which the points stand for uniform ones. Choosing among candidates disturbs that only
//! toward where errors are large.

use ndarray::{Array1, Array2, ArrayView2, Axis};
use rand::RngExt;

use crate::check::test_spread;
use crate::context::Context;
use crate::data::{Samples, Subspace};
use crate::domain::{Domain, Tilt};
use crate::error::Result;
use crate::fitting::{Family, Table, TotalDegree};
use crate::function::Evaluator;
use crate::linalg::{self, LeastSquares};
use crate::random::Generator;
use crate::real::Real;
use crate::statistics::position_of_largest;

/// The candidates for each point that is chosen.
const CANDIDATES: usize = 6;

/// The length of a tilt is a uniform number to this power. Paid points fill the middle, so it is under 1.
const OUTWARD: f64 = 0.6;

/// The ends of the axes, and one draw in this many, go as far into the corners of a box as a normal
/// A x would go into its tails. The others stay where a profile has its features.
const DRAWS_PER_EXTREME: usize = 4;

/// Points are chosen while at most one run in this many fails.
const ASKED_PER_FAILURE: usize = 4;

/// The values of f so far, on the inputs that carry weight.
pub(super) struct Points<'a, T: Real> {
    subspace: &'a Subspace<T>,
    cx: &'a Context,
    basis: Array2<f64>,
    /// How far the points are to go, in standard deviations of A x.
    reach: f64,
    samples: Samples<T>,
    paid: usize,
    /// One for each new point, failed or not.
    tilts: Vec<Tilt>,
    /// The candidates so far, each of which has its own random stream.
    drawn: usize,
}

impl<'a, T: Real> Points<'a, T> {
    pub fn new(subspace: &'a Subspace<T>, paid: &Samples<T>, reach: f64, cx: &'a Context) -> Self {
        Self {
            subspace,
            cx,
            basis: subspace.basis().weights().mapv(T::f64),
            reach,
            samples: paid.clone(),
            paid: paid.values().len(),
            tilts: Vec::new(),
            drawn: 0,
        }
    }

    pub fn len(&self) -> usize {
        self.samples.values().len()
    }

    /// The standard deviation of the paid points along a direction.
    pub fn spread(&self) -> f64 {
        test_spread(self.cx, self.subspace)
    }

    /// The new points asked for, and how many of them gave a value.
    pub fn bought(&self) -> (usize, usize) {
        (self.tilts.len(), self.len() - self.paid)
    }

    /// Calls f at `count` new points, and drops those at which it fails. With a `family`, they are the
    /// best for it among several times as many candidates.
    pub fn buy(
        &mut self,
        count: usize,
        family: Option<&TotalDegree>,
        f: &mut Evaluator<T>,
    ) -> Result<()> {
        let (asked, answered) = self.bought();
        // Where f fails there are no points, so a choice would go there again and again.
        let is_reliable = asked - answered <= asked / ASKED_PER_FAILURE;
        let first = self.drawn;
        let chosen = match (family, self.table()) {
            (Some(family), Some(table)) if is_reliable && (1..table.len()).contains(&count) => {
                self.drawn += CANDIDATES * count;
                self.choose(count, first, family, &table)?
            }
            _ => {
                self.drawn += count;
                (first..self.drawn).collect()
            }
        };
        let values = f.values(count, |place| self.draw(chosen[place]).0)?;
        for (index, value) in chosen.into_iter().zip(values) {
            let (point, tilt) = self.draw(index);
            if let Some(value) = value {
                self.samples
                    .push(self.subspace.basis().gather(point.view()).view(), value);
            }
            self.tilts.push(tilt);
        }
        Ok(())
    }

    /// Of the candidates from `first` on, one at a time, that where the fit would be least certain.
    fn choose(
        &self,
        count: usize,
        first: usize,
        family: &TotalDegree,
        table: &Table,
    ) -> Result<Vec<usize>> {
        let (mut y, mut tilts) = (
            Array2::zeros((self.drawn - first, self.basis.nrows())),
            Vec::new(),
        );
        for (index, mut y) in (first..).zip(y.rows_mut()) {
            let (point, tilt) = self.draw(index);
            y.assign(&self.subspace.basis().coordinates(point.view()).mapv(T::f64));
            tilts.push(tilt);
        }
        let share = (self.tilts.len() + count) as f64 / tilts.len() as f64;
        let weighted = |y: Array2<f64>| {
            let roots = y.map_axis(Axis(1), |y| {
                (self.paid as f64 + share * Tilt::density(&tilts, y)).sqrt()
            });
            family.design(y.view()) / roots.insert_axis(Axis(1))
        };
        let known = LeastSquares::new(weighted(table.coordinates(self.basis.view())).view())?;
        // The squared length of a row is the variance of the fit at its candidate.
        let mut doubts = known
            .whiten(weighted(y).view())
            .as_standard_layout()
            .into_owned();
        let mut chosen = Vec::new();
        while chosen.len() < count {
            let variances = doubts.map_axis(Axis(1), |row| row.dot(&row));
            let open = |(place, &variance)| {
                if chosen.contains(&(first + place)) {
                    -1.0
                } else {
                    variance
                }
            };
            let place = position_of_largest(variances.iter().enumerate().map(open)).unwrap_or(0);
            let (taken, root) = (
                doubts.row(place).to_owned(),
                (1.0 + variances[place]).sqrt(),
            );
            for mut row in doubts.rows_mut() {
                let overlap = row.dot(&taken);
                row.scaled_add(-overlap / (root * (root + 1.0)), &taken);
            }
            chosen.push(first + place);
        }
        Ok(chosen)
    }

    /// `None` if there are no values.
    pub fn table(&self) -> Option<Table> {
        let points = self.samples.points().mapv(T::f64);
        let weights = linalg::product(points.view(), self.basis.t()).map_axis(Axis(1), |y| {
            1.0 / (self.paid as f64 + Tilt::density(&self.tilts, y))
        });
        let values = self.samples.values().mapv(T::f64);
        (self.len() > 0).then(|| Table::new(points, values.view(), Some(weights)))
    }

    /// The variance of f among points with the same A x, as a share: no profile of the estimator's
    /// directions can explain it. The check leaves such points next to each other.
    pub fn scatter(&self, table: &Table) -> Option<f64> {
        let y = table.coordinates(self.basis.view());
        let rounding = 100.0 * T::epsilon().f64();
        let is_twin = |&row: &usize| {
            distance(y.view(), row) <= rounding && distance(table.points.view(), row) > rounding
        };
        let halved_square = |row: usize| (table.values[row] - table.values[row - 1]).powi(2) / 2.0;
        let squares: Array1<f64> = (1..self.paid).filter(is_twin).map(halved_square).collect();
        squares.mean().map(|mean| table.share(mean))
    }

    /// A candidate and its density.
    fn draw(&self, index: usize) -> (Array1<T>, Tilt) {
        let (rng, basis) = (&mut self.cx.rng("profile", index), self.subspace.basis());
        let mut point = self.cx.domain.draw(rng);
        let aim = self.aim(index, rng);
        if self.cx.domain.is_ball() {
            // The check spreads A x over a ball, so it has no tails and the points need no weights.
            let mut along = Array1::zeros(point.len());
            basis.add_to(&mut along, aim.mapv(T::of).view());
            let level = Tilt::level(aim.len());
            return (
                self.subspace.slide(&self.cx.domain, along.view(), point),
                level,
            );
        }
        let is_extreme = index < 2 * basis.count() || index.is_multiple_of(DRAWS_PER_EXTREME);
        let tilt = Tilt::toward(aim * self.reach, self.basis.view(), is_extreme);
        let entries = tilt.apply(self.basis.view(), basis.gather(point.view()).mapv(T::f64));
        for (&input, entry) in basis.inputs().iter().zip(entries) {
            point[input] = T::of(entry);
        }
        (point, tilt)
    }

    /// A point of the unit ball: first both ends of each axis, and then random ones.
    fn aim(&self, index: usize, rng: &mut Generator) -> Array1<f64> {
        let rank = self.subspace.rank();
        let mut aim = Array1::zeros(rank);
        if index < 2 * rank {
            aim[index / 2] = if index.is_multiple_of(2) { 1.0 } else { -1.0 };
        } else if rank > 0 {
            // A polynomial is hardest to pin down at the edge of a ball.
            let power = if self.cx.domain.is_ball() {
                1.0 / (rank as f64 + 1.0)
            } else {
                OUTWARD
            };
            aim = Domain::draw_on_sphere::<f64>(rank, rng) * rng.random::<f64>().powf(power);
        }
        aim
    }
}

/// From a row to the one before.
fn distance(rows: ArrayView2<f64>, row: usize) -> f64 {
    linalg::norm((&rows.index_axis(Axis(0), row) - &rows.row(row - 1)).view())
}

#[cfg(test)]
mod tests {
    use ndarray::ArrayView1;

    use super::*;
    use crate::function::Serial;
    use crate::problems::PlantedRidge;

    #[test]
    fn weighted_points_reach_the_tails_and_have_the_uniform_variance() {
        let ridge = PlantedRidge::<f64>::sparse(40, 1, 40, 3).unwrap();
        let subspace = Subspace::new(ridge.directions().clone(), Array1::ones(1)).unwrap();
        let cx = Context::new(ridge.domain().clone(), 0);
        let mut f = Serial(|x: ArrayView1<f64>| ridge.value(x));
        let mut points = Points::new(&subspace, &Samples::empty(40), 7.0, &cx);
        points
            .buy(2000, None, &mut Evaluator::new(&mut f, cx.clone()).unwrap())
            .unwrap();
        let table = points.table().unwrap();
        let squares = table
            .coordinates(subspace.basis().weights())
            .column(0)
            .pow2()
            * 3.0;
        assert!((table.roots.pow2().dot(&squares) - 1.0).abs() < 0.1);
        assert!(squares.iter().any(|square| square.sqrt() > 5.5));
    }
}

//! Buying points and raising the degree until the profile is good enough, or will not become so.

use ndarray::{Array2, ArrayView2, Axis};

use super::points::Points;
use crate::context::Context;
use crate::data::{Samples, Subspace};
use crate::error::{Result, require_count};
use crate::fitting::{Fitted, Landmarks, Table, TotalDegree};
use crate::function::Evaluator;
use crate::linalg;
use crate::model::{Polynomial, Region, Terms};
use crate::real::Real;

/// Errors are heavy-tailed and the check counts its worst five times, so the fit aims this far inside
/// the tolerance.
const SHARE_OF_TOLERANCE: f64 = 0.03;

/// A leave-one-out error within this factor of what no profile can explain is as good as it gets.
const NEAR_THE_FLOOR: f64 = 1.5;

/// Each round adds at least this share of the points so far.
const GROWTH: f64 = 0.2;

/// Fewer values than this can agree by chance.
const LEAST_POINTS: usize = 12;

/// The search has stalled if `STALL_POINTS` times the points, enough for two more degrees (an even or
/// odd g gains only at every other), have not divided the error by `STALL_GAIN`.
const STALL_POINTS: usize = 2;
const STALL_GAIN: f64 = 3.0;

/// An oscillation leaves an error above this until the degree catches up with it, so it gets more time.
const UNRESOLVED: f64 = 0.3;

/// The width of a focus, in standard deviations of A x.
const FOCUS_DEVIATIONS: f64 = 0.7;

/// The first points are few in the tails, where their leave-one-out error cannot speak. So it ends
/// the search only under this share of the goal.
const SHARE_OF_GOAL_AT_FIRST: f64 = 0.3;

/// New directions must divide the held-out error by this, which chance does not.
const GAIN_OF_REFINING: f64 = 2.0;

/// The search ends if under one new run in this many gives a value.
const ATTEMPTS_PER_VALUE: usize = 8;

/// Why the search ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum End {
    Accurate,
    Floor,
    Stalled,
    Limit,
    Budget,
    Failures,
}

/// The best fit found, and what it was fitted to.
pub(super) struct Found {
    pub table: Table,
    pub fitted: Fitted,
    pub is_refined: bool,
    pub end: End,
}

pub(super) struct Search<'a, T: Real> {
    cx: &'a Context,
    max_terms: usize,
    /// The error to reach.
    pub goal: f64,
    /// The standard deviations of A x beyond which lies about that share of the domain.
    reach: f64,
    points: Points<'a, T>,
    landmarks: Landmarks,
    directions: Array2<f64>,
    is_refined: bool,
    /// That of the best fit so far.
    focus: Option<f64>,
    /// The number of points and the least error so far, after each round.
    history: Vec<(usize, f64)>,
}

impl<'a, T: Real> Search<'a, T> {
    pub fn new(
        subspace: &'a Subspace<T>,
        paid: &Samples<T>,
        max_terms: usize,
        cx: &'a Context,
    ) -> Result<Self> {
        let basis = subspace.basis();
        require_count("entries in each direction", cx.dim(), basis.dim())?;
        require_count(
            "inputs in each sample",
            basis.inputs().len(),
            paid.points().ncols(),
        )?;
        let goal = (SHARE_OF_TOLERANCE * cx.tolerance).max(T::epsilon().f64().powi(2));
        let reach = (-2.0
            * goal
                .min(SHARE_OF_TOLERANCE * Context::DEFAULT_TOLERANCE)
                .ln())
        .sqrt();
        let directions = basis.weights().mapv(T::f64);
        Ok(Self {
            cx,
            max_terms,
            goal,
            reach,
            points: Points::new(subspace, paid, reach, cx),
            landmarks: Landmarks::new(&cx.domain, directions.view(), &mut cx.rng("landmarks", 0)),
            directions,
            is_refined: false,
            focus: None,
            history: Vec::new(),
        })
    }

    /// The best fit to the values already paid for, if there are any.
    pub fn without_queries(&self) -> Result<Option<Found>> {
        let found = |table: Table| {
            Ok(Found {
                fitted: self.best(&table)?,
                table,
                is_refined: false,
                end: End::Budget,
            })
        };
        self.points.table().map(found).transpose()
    }

    /// `None` if no value of f could be had.
    pub fn run(&mut self, f: &mut Evaluator<T>) -> Result<Option<Found>> {
        let reserve = self.reserve(f);
        let spare = |f: &Evaluator<T>| f.remaining().saturating_sub(reserve);
        // The ends of the axes come first: no error measured in the bulk can speak for the tails.
        let mut wanted = (self.points.len() + 2 * self.rank()).max(LEAST_POINTS);
        let mut family = None;
        loop {
            if wanted > self.points.len() {
                let count = (wanted - self.points.len()).max(f.min_batch());
                self.points.buy(count.min(spare(f)), family.as_ref(), f)?;
            }
            let Some(table) = self.points.table() else {
                return Ok(None);
            };
            let noise = table
                .share((f.noise_at(table.offset) / table.scale.max(f64::MIN_POSITIVE)).powi(2));
            let fitted = self.fit(&table, noise)?;
            let least = self
                .history
                .last()
                .map_or(f64::INFINITY, |&(_, error)| error);
            self.history.push((table.len(), fitted.error().min(least)));

            let (asked, answered) = self.points.bought();
            let end = match self.next_size(&table, &fitted, noise, f.queries().total()) {
                Err(end) => end,
                Ok(_) if spare(f) == 0 => End::Budget,
                Ok(_) if asked > ATTEMPTS_PER_VALUE * (answered + 1) => End::Failures,
                Ok(size) => {
                    wanted = size;
                    family = Some(self.next_family(&table, &fitted, size));
                    continue;
                }
            };
            let is_refined = self.is_refined;
            return Ok(Some(Found {
                table,
                fitted,
                is_refined,
                end,
            }));
        }
    }

    /// The polynomial of `found` again, along other directions in its span.
    pub fn refit(&self, found: &Found, directions: Array2<f64>) -> Result<Polynomial> {
        let Found { table, fitted, .. } = found;
        let region = self.region(table, directions.view());
        let fitted = Fitted::new(table, directions, region, fitted.degree())?;
        fitted.with_gaps(table, &self.landmarks).polynomial(table)
    }

    /// The region that holds the table's points and all but the goal's share of the domain.
    fn region(&self, table: &Table, directions: ArrayView2<f64>) -> Region {
        // The length of k normal coordinates is about sqrt(k) - 1 more than that of one.
        let deviations = self.reach + (directions.nrows() as f64).sqrt() - 0.5;
        let radius = if self.cx.domain.is_ball() {
            1.0
        } else {
            let lengths = table
                .coordinates(directions)
                .map_axis(Axis(1), linalg::norm);
            linalg::largest_magnitude(lengths.view())
                .max(deviations * self.cx.domain.variance().sqrt())
        };
        Region {
            centre: vec![0.0; directions.nrows()],
            // The corners of a box bound A x by the sum of the moduli.
            half_widths: directions
                .abs()
                .sum_axis(Axis(1))
                .iter()
                .map(|limit| limit.min(radius))
                .collect(),
            radius,
            focus: self.focus,
        }
    }

    /// The check's queries, unless keeping them would leave too few for even a quadratic.
    fn reserve(&self, f: &Evaluator<T>) -> usize {
        let needed = TotalDegree::points_for(self.terms(2).min(self.max_terms));
        match f.remaining().checked_sub(self.cx.check_points) {
            Some(spare) if spare.saturating_add(self.points.len()) >= needed => {
                self.cx.check_points
            }
            _ => 0,
        }
    }

    /// The best fit to `table`, with new directions if they prove better.
    fn fit(&mut self, table: &Table, noise: f64) -> Result<Fitted> {
        let mut fitted = self.best(table)?;
        self.focus = fitted.focus();
        if fitted.error() <= self.goal || !self.may_gain_by_refining(table, noise) {
            return Ok(fitted);
        }
        // An error in the directions acts as noise, and hides the higher degrees until it is gone.
        for degree in TotalDegree::degrees(self.rank(), self.max_terms).skip_while({
            let start = fitted.degree().saturating_sub(1).max(1);
            move |&degree| degree < start
        }) {
            let is_fruitless = degree > fitted.degree() + 2 + fitted.degree() / 4;
            if self.points_to_refine(degree) > table.len()
                || fitted.error() <= self.goal
                || is_fruitless
            {
                break;
            }
            let region = self.region(table, self.directions.view());
            let trial = Fitted::new(table, self.directions.clone(), region, degree)?
                .refined(table)?
                .with_gaps(table, &self.landmarks);
            let gain = if self.is_refined {
                1.0
            } else {
                GAIN_OF_REFINING
            };
            if gain * trial.error() < fitted.error() {
                (self.directions, self.is_refined) = (trial.directions().to_owned(), true);
                fitted = trial;
            }
        }
        Ok(fitted)
    }

    /// The best degree, with a focus if that is needed and helps.
    fn best(&self, table: &Table) -> Result<Fitted> {
        let region = self.region(table, self.directions.view());
        // Degrees beyond the goal cost no queries, and make the model and its eigenvalues better.
        let (directions, enough) = (self.directions.view(), self.goal.powi(2));
        let best_with = |focus| {
            let region = Region {
                focus,
                ..region.clone()
            };
            let degrees = TotalDegree::supported(self.rank(), self.max_terms, table.len());
            Fitted::best_of(degrees, enough, |degree| {
                let fitted = Fitted::new(table, directions.to_owned(), region.clone(), degree)?;
                Ok(fitted.with_gaps(table, &self.landmarks))
            })
        };
        let plain = best_with(None)?;
        if plain.error() <= self.goal {
            return Ok(plain);
        }
        let focused = best_with(Some(FOCUS_DEVIATIONS * self.points.spread()))?;
        Ok(if focused.error() < plain.error() {
            focused
        } else {
            plain
        })
    }

    /// Whether f differs at equal A x by more than its noise explains and the goal allows.
    fn may_gain_by_refining(&self, table: &Table, noise: f64) -> bool {
        let matters =
            |scatter| GAIN_OF_REFINING * scatter > self.goal && scatter > GAIN_OF_REFINING * noise;
        (1..=self.max_terms).contains(&self.turns())
            && self.points.scatter(table).is_none_or(matters)
    }

    /// How many points the next round should have, or why there is to be none.
    fn next_size(
        &self,
        table: &Table,
        fitted: &Fitted,
        noise: f64,
        spent: usize,
    ) -> Result<usize, End> {
        let (count, error) = (table.len(), fitted.error());
        let grown = count + (GROWTH * count as f64).ceil() as usize;
        if count < LEAST_POINTS {
            return Ok(LEAST_POINTS);
        }
        if error <= self.goal || self.rank() == 0 {
            let is_early = self.history.len() == 1
                && self.rank() > 0
                && error > SHARE_OF_GOAL_AT_FIRST * self.goal;
            return if is_early {
                Ok(grown)
            } else {
                Err(End::Accurate)
            };
        }
        let scatter = self.points.scatter(table).filter(|_| !self.is_refined);
        let is_at_floor = error <= NEAR_THE_FLOOR * scatter.unwrap_or(0.0).max(noise);
        if is_at_floor || self.has_stalled() {
            // Refining is worth as many queries again as the run has cost, if the check would fail without.
            let size = self.points_to_refine(fitted.degree() + 1) * 3 / 2;
            let is_worthwhile = scatter.is_some_and(|scatter| 4.0 * scatter > self.cx.tolerance)
                && self.may_gain_by_refining(table, noise)
                && (count + 1..=count + spent).contains(&size);
            return match is_worthwhile {
                true => Ok(size),
                false if is_at_floor => Err(End::Floor),
                false => Err(End::Stalled),
            };
        }
        let highest = TotalDegree::degrees(self.rank(), self.max_terms)
            .last()
            .unwrap_or(0);
        if count >= STALL_POINTS * TotalDegree::points_for(self.terms(highest)) {
            return Err(End::Limit);
        }
        Ok(grown)
    }

    /// The polynomials that a round of `size` points is likely to need.
    fn next_family(&self, table: &Table, fitted: &Fitted, size: usize) -> TotalDegree {
        let degrees = TotalDegree::supported(self.rank(), self.max_terms, size);
        let degree = degrees.last().unwrap_or(0).min(2 * fitted.degree() + 2);
        TotalDegree::new(self.region(table, self.directions.view()), degree)
    }

    fn has_stalled(&self) -> bool {
        let Some(&(count, error)) = self.history.last() else {
            return false;
        };
        let supported = |count| TotalDegree::supported(self.rank(), usize::MAX, count).count();
        let factor = if error > UNRESOLVED {
            2 * STALL_POINTS
        } else {
            STALL_POINTS
        };
        self.history.iter().any(|&(earlier, before)| {
            factor * earlier <= count
                && supported(earlier) + 2 <= supported(count)
                && STALL_GAIN * error > before
        })
    }

    fn rank(&self) -> usize {
        self.directions.nrows()
    }

    fn terms(&self, degree: usize) -> usize {
        Terms::count(self.rank(), degree)
    }

    /// The unknowns of a span of k directions in s inputs: k (s - k).
    fn turns(&self) -> usize {
        self.rank() * (self.directions.ncols() - self.rank())
    }

    fn points_to_refine(&self, degree: usize) -> usize {
        TotalDegree::points_for(self.terms(degree).min(2 * self.max_terms) + self.turns())
    }
}

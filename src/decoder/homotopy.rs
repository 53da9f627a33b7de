//! The lasso path: the minimiser of |y - A x|^2 / 2 + level |x|_1 as the level falls.
//!
//! Between events the support S and its signs s are fixed. With x_S and r_S the least-squares fit
//! on S, `slope` = (A_S^T A_S)^-1 s and `dual` = A_S slope,
//!
//! ```text
//! x = x_S - level * slope        y - A x = r_S + level * dual.
//! ```
//!
//! An atom enters when its inner product with y - A x reaches the level, and leaves when its
//! coefficient reaches zero. Only a pool of atoms near that bound is watched at each event. Every
//! few events a scan checks the others; if one is out of bounds, it joins the pool and the path is
//! retraced to where it was not.

use super::Stop;
use super::omp::{DRIFT, ORTHOGONAL, Pursuit};
use super::pool::Pool;
use super::support::delete;
use super::target::{Target, WORKING_ERROR};
use crate::sensing::{Aligned, Atoms, Score};

/// A level above every inner product, whose square is still finite.
const START: f64 = 1e150;
/// Events this close to the current level, relatively, happen at it.
const TIE: f64 = 1e-11;
/// A residual below this share of |y| is zero.
const NOTHING: f64 = WORKING_ERROR / 4.0;
/// An atom that adds less than this share of |y| to the fit is not needed. It is well above
/// `NOTHING`, so that the residual that a leaving atom makes is never forgotten.
const NEEDED: f64 = 64.0 * NOTHING;
/// Paths take two or three events for each atom that the support can hold.
const EVENTS_PER_ATOM: usize = 100;
/// Updates are corrected after this many events, or once the residual has shrunk by this factor.
const REFRESH_EVENTS: usize = 128;
const REFRESH_SHRINKAGE: f64 = 1e-2;
/// A pool lasts about one event for this many of its atoms before it misses one.
const ATOMS_PER_EVENT: usize = 4;

#[derive(Clone, Copy, PartialEq)]
enum Change {
    Enter,
    Leave,
    End,
}

#[derive(Clone, Copy)]
struct Event {
    change: Change,
    level: f64,
    index: usize,
    sign: f64,
}

pub(super) struct Homotopy<'a> {
    atoms: &'a dyn Atoms,
    pub(super) fit: Pursuit<'a>,
    pub(super) signs: Vec<f64>,
    pub(super) slope: Aligned<f64>,
    pub(super) dual: Aligned<f64>,
    pub(super) level: f64,
    pool: Pool,
    /// What would undo each event since the last scan that found all atoms in bounds.
    retreat: Vec<Event>,
    /// The events since the last refresh, and the longest residual among them.
    staleness: (usize, f64),
    lost: Aligned<f64>,
    vector: Aligned<f64>,
}

impl<'a> Homotopy<'a> {
    pub(super) fn new(atoms: &'a dyn Atoms) -> Self {
        Self {
            atoms,
            fit: Pursuit::new(atoms),
            signs: Vec::new(),
            slope: Aligned::default(),
            dual: atoms.zeros(),
            level: START,
            pool: Pool::default(),
            retreat: Vec::new(),
            staleness: (0, 0.0),
            lost: Aligned::default(),
            vector: atoms.zeros(),
        }
    }

    /// Follows the path until the residual's length is `tolerance`, or the level is zero.
    pub(super) fn follow(&mut self, target: &Target, tolerance: f64) -> Stop {
        self.restart(target);
        let (rows, columns) = self.atoms.shape();
        let capacity = self.fit.support.capacity();
        let mut unscanned = 0;
        for _ in 0..EVENTS_PER_ATOM * (capacity + 1) {
            let event = self.next_event(target, tolerance);
            // The end, and the events just before it, are decided by the last digits.
            let delicate =
                event.level * self.atoms.kernel().norm(&self.dual) < DRIFT * target.length;
            if (delicate || event.change == Change::End) && self.staleness.0 > 0 {
                self.refresh(target);
                continue;
            }
            if event.change == Change::Enter
                && self.signs.len() == capacity
                && capacity < rows.min(columns)
            {
                return Stop::SparsityLimit;
            }
            unscanned += 1;
            let level = std::mem::replace(&mut self.level, event.level);
            let change = self.apply(target, event);
            self.retreat.push(Event {
                change,
                level,
                ..event
            });
            if event.change == Change::End || unscanned >= self.pool_size() / ATOMS_PER_EVENT {
                unscanned = 0;
                if self.scan(target) && event.change == Change::End {
                    return if self.fit.misfit <= tolerance {
                        Stop::Converged
                    } else {
                        Stop::Inconsistent
                    };
                }
            }
        }
        Stop::IterationLimit
    }

    /// This many balance the cost of watching the pool against that of the scans.
    fn pool_size(&self) -> usize {
        (self.atoms.shape().1.isqrt() / 2).max(2 * ATOMS_PER_EVENT)
    }

    fn restart(&mut self, target: &Target) {
        self.fit.restart(target);
        self.signs.clear();
        self.slope.resize(0);
        self.dual.fill(0.0);
        self.level = START;
        self.pool.clear();
        self.staleness = (0, target.length);
        self.scan(target);
    }

    /// Refills the pool with the atoms nearest the bound, and returns whether all were inside it.
    fn scan(&mut self, target: &Target) -> bool {
        // At level zero, the residual no longer shows whether the dual is within its bounds.
        self.scan_mixture(target, 1.0, self.level)
            && (self.level > 0.0 || self.scan_mixture(target, 0.0, 1.0))
    }

    fn scan_mixture(&mut self, target: &Target, of_residual: f64, of_dual: f64) -> bool {
        let kernel = self.atoms.kernel();
        self.vector.fill(0.0);
        kernel.add_scaled(&mut self.vector, of_residual, &self.fit.residual);
        kernel.add_scaled(&mut self.vector, of_dual, &self.dual);
        self.fit
            .search
            .scan(&self.vector, Score::Raw, self.fit.support.indices());
        let size = self.pool_size();
        let mut watched = std::mem::take(&mut self.pool.indices);
        let nearest = self.fit.search.shortlist(size, of_dual);
        self.pool.indices.extend(nearest);
        self.pool
            .measure(self.atoms, 0, &self.fit.residual, &self.dual);
        let missed = |(index, residual, dual)| {
            self.is_outside(index, residual, dual) && !watched.contains(&index)
        };
        if !self.pool.iter().any(missed) {
            self.retreat.clear();
            return true;
        }
        // The pool only grows until a scan passes, so no stretch is retraced for ever.
        let first = self.pool.indices.len();
        watched.retain(|index| self.pool.indices.binary_search(index).is_err());
        self.pool.indices.extend(watched);
        self.pool
            .measure(self.atoms, first, &self.fit.residual, &self.dual);
        while self
            .pool
            .iter()
            .any(|(index, residual, dual)| self.is_outside(index, residual, dual))
            && let Some(event) = self.retreat.pop()
        {
            self.apply(target, event);
            self.level = event.level;
        }
        false
    }

    fn is_outside(&self, index: usize, residual: f64, dual: f64) -> bool {
        if self.is_correlated(index, residual) {
            (residual + self.level * dual).abs() > (1.0 + TIE) * self.level
        } else {
            dual.abs() > 1.0 + TIE
        }
    }

    /// Whether an inner product with r_S is more than rounding. If not, the atom cannot enter.
    fn is_correlated(&self, index: usize, residual: f64) -> bool {
        residual.abs() > ORTHOGONAL * self.fit.misfit * self.atoms.length(index)
    }

    fn next_event(&self, target: &Target, tolerance: f64) -> Event {
        // r_S is orthogonal to the dual, so their squared lengths add.
        let spare = tolerance * tolerance - self.fit.misfit * self.fit.misfit;
        let end = if spare > 0.0 {
            spare.sqrt() / self.fit.support.kernel.norm(&self.dual)
        } else {
            0.0
        };
        let mut next = Event {
            change: Change::End,
            level: end.min(self.level),
            index: 0,
            sign: 0.0,
        };
        let coefficients = self.fit.x.iter().zip(self.slope.iter()).zip(&self.signs);
        for (position, ((x, slope), &sign)) in coefficients.enumerate() {
            let (excess, rate) = (-sign * x, -sign * slope);
            if excess > (next.level * rate).max(0.0) * (1.0 - TIE)
                && self.is_needed(target, position)
            {
                let (level, index) = (
                    self.level_of(excess, rate),
                    self.fit.support.indices()[position],
                );
                next = next.or_earlier(Event {
                    change: Change::Leave,
                    level,
                    index,
                    sign,
                });
            }
        }
        for (index, residual, dual) in self.pool.iter() {
            let sign = 1_f64.copysign(residual);
            let (excess, rate) = (residual.abs(), 1.0 - sign * dual);
            if excess > (next.level * rate).max(0.0) * (1.0 - TIE)
                && self.is_correlated(index, residual)
            {
                let level = self.level_of(excess, rate);
                next = next.or_earlier(Event {
                    change: Change::Enter,
                    level,
                    index,
                    sign,
                });
            }
        }
        next
    }

    /// Whether an atom adds more than rounding to the least-squares fit. If not, the sign of its
    /// coefficient means nothing, and it cannot leave.
    fn is_needed(&self, target: &Target, position: usize) -> bool {
        self.fit
            .support
            .contributes(position, self.fit.x[position], NEEDED * target.length)
    }

    /// The level at which `excess - level * rate` turns positive; now, if it already has.
    fn level_of(&self, excess: f64, rate: f64) -> f64 {
        let overdue = excess >= (1.0 - TIE) * self.level * rate;
        if overdue { self.level } else { excess / rate }
    }

    /// Changes the support, and returns the change that would undo that.
    fn apply(&mut self, target: &Target, event: Event) -> Change {
        let undo = match event.change {
            Change::Enter => self.enter(event.index, event.sign),
            Change::Leave => self.leave(event.index),
            Change::End => return Change::End,
        };
        self.staleness = (self.staleness.0 + 1, self.staleness.1.max(self.fit.misfit));
        if self.signs.len() == self.atoms.shape().0 {
            self.forget_residual();
        }
        let shrunk =
            self.fit.misfit > 0.0 && self.fit.misfit < REFRESH_SHRINKAGE * self.staleness.1;
        if shrunk || self.staleness.0 == REFRESH_EVENTS {
            self.refresh(target);
        }
        undo
    }

    fn enter(&mut self, index: usize, sign: f64) -> Change {
        self.pool.remove(index);
        let dot = self.atoms.dot(index, &self.fit.residual);
        if !self.fit.push(index, dot) {
            return Change::End;
        }
        let rise = self.extend_slope(sign);
        let support = &self.fit.support;
        let newest = support.newest();
        self.atoms
            .combine(support.indices(), newest, &mut self.vector);
        self.move_along(-dot * newest[support.len() - 1], rise);
        Change::Leave
    }

    /// Gives the newest atom the inner product `value` with the dual, by updating the slope alone.
    /// Returns how far the dual must move along the newest unit vector.
    pub(super) fn extend_slope(&mut self, value: f64) -> f64 {
        let support = &self.fit.support;
        let (newest, size) = (support.newest(), support.len());
        self.signs.push(value);
        self.slope.resize(size);
        let rise = ndarray::aview1(&newest[..size]).dot(&ndarray::aview1(&self.signs));
        support.kernel.add_scaled(&mut self.slope, rise, newest);
        rise
    }

    fn leave(&mut self, index: usize) -> Change {
        let support = &mut self.fit.support;
        let Some(position) = support
            .indices()
            .iter()
            .rposition(|&member| member == index)
        else {
            return Change::End;
        };
        support.remove(position, &mut self.lost, &mut self.vector);
        let [explained, rise] = [&mut self.fit.x, &mut self.slope].map(|x| {
            let share = x[position] / self.lost[position];
            support.kernel.add_scaled(x, -share, &self.lost);
            delete(x, position);
            share
        });
        self.signs.remove(position);
        self.move_along(explained, -rise);
        self.pool.indices.push(index);
        self.pool.measure(
            self.atoms,
            self.pool.indices.len() - 1,
            &self.fit.residual,
            &self.dual,
        );
        Change::Enter
    }

    /// Moves r_S and the dual along the unit vector that joined or left the span.
    fn move_along(&mut self, residual_step: f64, dual_step: f64) {
        let kernel = self.fit.support.kernel;
        kernel.add_scaled(&mut self.fit.residual, residual_step, &self.vector);
        kernel.add_scaled(&mut self.dual, dual_step, &self.vector);
        self.pool
            .advance(self.atoms, &self.vector, residual_step, dual_step);
        self.fit.misfit = kernel.norm(&self.fit.residual);
    }

    /// Removes the errors that updates have left.
    fn refresh(&mut self, target: &Target) {
        self.fit.update_residual(target);
        self.fit.refit();
        self.fit
            .support
            .interpolate(&self.signs, &mut self.slope, &mut self.dual);
        self.pool
            .measure(self.atoms, 0, &self.fit.residual, &self.dual);
        if self.fit.misfit <= NOTHING * target.length {
            self.forget_residual();
        }
        self.staleness = (0, self.fit.misfit);
    }

    /// Divided by a small level, a residual of pure rounding would swamp the dual.
    fn forget_residual(&mut self) {
        self.fit.residual.fill(0.0);
        self.fit.misfit = 0.0;
        self.pool.forget_residual();
    }
}

impl Event {
    /// Ties go to the least index, which rules out cycles.
    fn or_earlier(self, other: Self) -> Self {
        let earlier =
            other.level > self.level || (other.level == self.level && other.index < self.index);
        if earlier { other } else { self }
    }
}

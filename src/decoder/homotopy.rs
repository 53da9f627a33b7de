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
//! coefficient reaches zero.

use super::Stop;
use super::omp::{ORTHOGONAL, Pursuit};
use super::support::delete;
use super::target::{FEW_ROUNDINGS, Target};
use crate::sensing::{Aligned, Atoms, Score};

/// Events this close to the current level, relatively, happen at it.
const TIE: f64 = 1e-11;
/// Paths take two or three events for each atom that the support can hold.
const EVENTS_PER_ATOM: usize = 100;
/// Updates are corrected after this many events, or once the residual has shrunk by this factor.
const REFRESH_EVENTS: usize = 64;
const REFRESH_SHRINKAGE: f64 = 1e-2;
/// A scan looks this many typical gaps between events ahead, so that it seldom finds none.
const LOOKAHEAD: f64 = 4.0;
/// Scoring one column exactly costs about as much as screening this many.
const SCREENED_PER_EXACT: usize = 32;

#[derive(Clone, Copy)]
enum Change {
    Enter { dot: f64 },
    Leave { position: usize },
    End,
}

#[derive(Clone, Copy)]
struct Event {
    level: f64,
    index: usize,
    change: Change,
}

pub(super) struct Homotopy<'a> {
    pub(super) fit: Pursuit<'a>,
    pub(super) signs: Vec<f64>,
    pub(super) slope: Aligned<f64>,
    pub(super) dual: Aligned<f64>,
    pub(super) level: f64,
    /// The typical fall of the level's logarithm between entries.
    gap: f64,
    /// Atoms that the support refused. They lie in its span until one leaves.
    barred: Vec<usize>,
    violators: Vec<usize>,
    lost: Aligned<f64>,
    vector: Aligned<f64>,
}

impl<'a> Homotopy<'a> {
    pub(super) fn new(atoms: &'a dyn Atoms) -> Self {
        Self {
            fit: Pursuit::new(atoms),
            signs: Vec::new(),
            slope: Aligned::default(),
            dual: atoms.zeros(),
            level: 0.0,
            gap: 0.0,
            barred: Vec::new(),
            violators: Vec::new(),
            lost: Aligned::default(),
            vector: atoms.zeros(),
        }
    }

    /// Follows the path until the residual's length is `tolerance`, or the level is zero.
    pub(super) fn follow(&mut self, target: &Target, tolerance: f64) -> Stop {
        self.restart(target);
        let capacity = self.fit.support.capacity();
        let (rows, columns) = self.fit.support.atoms.shape();
        let mut refreshed = (0, target.length);
        for step in 0..EVENTS_PER_ATOM * (capacity + 1) {
            if step >= refreshed.0 + REFRESH_EVENTS
                || self.fit.misfit < REFRESH_SHRINKAGE * refreshed.1
            {
                self.refresh(target);
                refreshed = (step, self.fit.misfit);
            }
            refreshed.1 = refreshed.1.max(self.fit.misfit);
            let event = self.next_event(target, tolerance);
            self.level = event.level;
            match event.change {
                Change::Enter { .. }
                    if self.signs.len() == capacity && capacity < rows.min(columns) =>
                {
                    return Stop::SparsityLimit;
                }
                Change::Enter { dot } => self.enter(event.index, dot),
                Change::Leave { position } => self.leave(position),
                Change::End if refreshed.0 < step => refreshed.1 = f64::INFINITY,
                Change::End if self.fit.misfit <= tolerance => return Stop::Converged,
                Change::End => return Stop::Inconsistent,
            }
        }
        Stop::IterationLimit
    }

    fn restart(&mut self, target: &Target) {
        self.fit.restart(target);
        self.signs.clear();
        self.barred.clear();
        self.slope.resize(0);
        self.dual.fill(0.0);
        self.level = f64::INFINITY;
        self.gap = 1.0 / LOOKAHEAD;
    }

    fn refresh(&mut self, target: &Target) {
        self.fit.refit();
        self.fit
            .support
            .interpolate(&self.signs, &mut self.slope, &mut self.dual);
        // Divided by a small level, a residual of pure rounding would swamp the dual.
        if self.fit.misfit <= FEW_ROUNDINGS * f64::EPSILON * target.length {
            self.fit.residual.fill(0.0);
            self.fit.misfit = 0.0;
        }
    }

    fn next_event(&mut self, target: &Target, tolerance: f64) -> Event {
        let support = &self.fit.support;
        // r_S is orthogonal to the dual, so their squared lengths add.
        let spare = tolerance * tolerance - self.fit.misfit * self.fit.misfit;
        let end = if spare > 0.0 {
            spare.sqrt() / support.kernel.norm(&self.dual)
        } else {
            0.0
        };
        let mut next = Event {
            level: end.min(self.level),
            index: 0,
            change: Change::End,
        };
        for position in 0..self.signs.len() {
            let sign = self.signs[position];
            let (excess, rate) = (-sign * self.fit.x[position], -sign * self.slope[position]);
            if (excess > 0.0) & (excess >= next.level * rate) {
                let index = support.indices()[position];
                if excess * support.atoms.length(index) > f64::EPSILON * target.length {
                    self.consider(&mut next, excess, rate, index, Change::Leave { position });
                }
            }
        }
        if self.fit.misfit > 0.0 {
            self.find_entry(&mut next);
        }
        next
    }

    /// Puts an event at the level `excess / rate` in place of `next` if it comes first. Ties go to
    /// the least index, which rules out cycles.
    fn consider(&self, next: &mut Event, excess: f64, rate: f64, index: usize, change: Change) {
        let overdue = rate <= 0.0 || excess >= (1.0 - TIE) * self.level * rate;
        let level = if overdue { self.level } else { excess / rate };
        if level > next.level || (level == next.level && index < next.index) {
            *next = Event {
                level,
                index,
                change,
            };
        }
    }

    /// Looks for an atom that enters before `next`. Inner products are linear in the level, so an
    /// atom that is within bounds at a lower level is so all the way there, and one scan covers
    /// the whole stretch.
    fn find_entry(&mut self, next: &mut Event) {
        let mut reach = LOOKAHEAD * self.gap;
        loop {
            let ahead = if self.level.is_finite() {
                self.level * (-reach).exp()
            } else {
                0.0
            };
            if self.scan_at(ahead.max(next.level), next) {
                break;
            }
            reach *= 2.0;
        }
        if let Change::Enter { .. } = next.change
            && self.level.is_finite()
        {
            // A running mean, in which one long gap counts for little.
            let gap = (self.level / next.level)
                .ln()
                .min(2.0 * LOOKAHEAD * self.gap);
            self.gap = (self.gap + (gap - self.gap) / LOOKAHEAD).max(f64::EPSILON.sqrt());
        }
    }

    /// Considers the atoms that are out of bounds at `level`. True if that settles `next`.
    fn scan_at(&mut self, level: f64, next: &mut Event) -> bool {
        let atoms = self.fit.support.atoms;
        self.vector.copy_from_slice(&self.fit.residual);
        self.fit
            .support
            .kernel
            .add_scaled(&mut self.vector, level, &self.dual);
        let search = &mut self.fit.search;
        search.scan(&self.vector, Score::Raw, self.fit.support.indices());
        let (bound, worst) = ((1.0 - TIE) * level, search.assured());
        // Where many atoms are out of bounds, the worst of them gives a nearer level to scan.
        if worst > level
            && search.count(bound) > atoms.shape().1 / SCREENED_PER_EXACT + self.signs.len()
        {
            self.consider_violators(worst, next);
            if next.level > level {
                return false;
            }
        }
        self.consider_violators(bound, next);
        next.level >= level
    }

    fn consider_violators(&mut self, bound: f64, next: &mut Event) {
        let atoms = self.fit.support.atoms;
        let candidates = self.fit.search.candidates(&self.vector, bound);
        self.violators.clear();
        self.violators.extend(
            candidates
                .filter(|(_, dot)| dot.abs() >= bound)
                .map(|(index, _)| index),
        );
        for &index in &self.violators {
            let dot = atoms.dot(index, &self.fit.residual);
            if dot.abs() > ORTHOGONAL * self.fit.misfit * atoms.length(index)
                && !self.barred.contains(&index)
            {
                let rate = 1.0 - dot.signum() * atoms.dot(index, &self.dual);
                self.consider(next, dot.abs(), rate, index, Change::Enter { dot });
            }
        }
    }

    fn enter(&mut self, index: usize, dot: f64) {
        if !self.fit.push(index, dot) {
            self.barred.push(index);
            return;
        }
        let rise = self.extend_slope(dot.signum());
        let support = &self.fit.support;
        let newest = support.newest();
        support
            .atoms
            .combine(support.indices(), newest, &mut self.vector);
        self.move_along(-dot * newest[support.len() - 1], rise);
    }

    /// Gives the newest atom the inner product `value` with the dual, by updating the slope alone.
    /// Returns how far the dual must move along the newest unit vector.
    pub(super) fn extend_slope(&mut self, value: f64) -> f64 {
        let support = &self.fit.support;
        self.signs.push(value);
        self.slope.resize(support.len());
        let rise = support
            .newest()
            .iter()
            .zip(&self.signs)
            .map(|(z, sign)| z * sign)
            .sum();
        support
            .kernel
            .add_scaled(&mut self.slope, rise, support.newest());
        rise
    }

    fn leave(&mut self, position: usize) {
        self.fit
            .support
            .remove(position, &mut self.lost, &mut self.vector);
        let kernel = self.fit.support.kernel;
        let [explained, rise] = [&mut self.fit.x, &mut self.slope].map(|x| {
            let share = x[position] / self.lost[position];
            kernel.add_scaled(x, -share, &self.lost);
            delete(x, position);
            share
        });
        self.signs.remove(position);
        self.barred.clear();
        self.move_along(explained, -rise);
    }

    /// Moves r_S and the dual along the unit vector that joined or left the span.
    fn move_along(&mut self, residual_step: f64, dual_step: f64) {
        let kernel = self.fit.support.kernel;
        kernel.add_scaled(&mut self.fit.residual, residual_step, &self.vector);
        kernel.add_scaled(&mut self.dual, dual_step, &self.vector);
        self.fit.misfit = kernel.norm(&self.fit.residual);
    }
}

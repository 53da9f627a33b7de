//! From rough ridges to a sum that fits: turning them, and raising degrees until the profiles are resolved.

use ndarray::Array1;

use super::design::{nodes, scattered_values, visit_paths};
use super::focus::{FOCUS_COST, find_shapes};
use super::is_noisy;
use super::sum::{Draft, Shape, Sum};
use crate::context::Context;
use crate::data::{Samples, Subspace};
use crate::error::Result;
use crate::function::Evaluator;
use crate::linalg;
use crate::real::Real;
use crate::statistics::{position_of_largest, standard_deviation};

/// This gives a tanh on the unit ball eight digits.
pub(super) const FIRST_DEGREE: usize = 16;
const LAST_DEGREE: usize = 130;

/// Two more raises, for a sum that would otherwise be given up.
const LAST_DEGREE_AT_NEED: usize = 280;

/// A profile that oscillates needs a little over pi degrees a wave. This allows 180 waves.
const LAST_DEGREE_OF_WAVES: usize = 610;

/// Its series is far too short while the tail is above this share of the largest coefficient.
const TAIL_OF_WAVES: f64 = 0.05;

/// With more coefficients in all, each fit takes seconds.
const MOST_COEFFICIENTS: usize = 1600;

/// Directions are to be right to this times the root of the tolerance: 1e-4 by default.
pub(super) const DIRECTION_GOAL: f64 = 3e-3;

/// Nearly linear profiles turn a misfit into a direction error up to this many times larger.
const AMPLIFICATION: f64 = 1e3;

/// A misfit within this many standard deviations of the noise cannot be reduced.
pub(super) const NOISE_SIGMAS: f64 = 2.0;

/// A pass that leaves more than this share of the misfit has stalled.
const STALLED: f64 = 0.6;

/// Truncation does not explain a misfit that is this many times the series' tails.
const TAILS_IN_MISFIT: f64 = 30.0;

/// Coefficients that keep this share of their size over the last third of a series fit no profile.
const LEVELLED: f64 = 0.3;

/// Below this share of the spread, a stalled misfit is noise or a slight departure from a sum.
const SMALL_MISFIT: f64 = 1e-3;

/// A series whose tail is above this share of the spread is too coarse to turn the ridges by, and
/// worth the queries that find where its profile bends.
const COARSE_TAIL: f64 = 1e-4;

/// A fit of a thousand unknowns is no more exact than this many roundings.
const ROUNDINGS_IN_A_FIT: f64 = 8.0;

/// The share of the tolerance that terms which are left out may take.
const SHARE_OF_TOLERANCE: f64 = 0.25;

/// Paths reach the corners of a box, where f may be far larger than anywhere likely. Their spread
/// counts up to this many times that of scattered points.
const PATHS_OVER_SCATTERED: f64 = 10.0;

pub(super) struct Refinement<'s, T: Real> {
    pub span: &'s Subspace<T>,
    /// Values of f, with points over the inputs of the span.
    pub data: Samples<f64>,
    pub sum: Sum,
    spread: f64,
    /// The variation of f away from the corners of a box.
    likely_spread: f64,
    pub noise: f64,
}

impl<'s, T: Real> Refinement<'s, T> {
    /// `None` if too many runs fail.
    pub fn run(span: &'s Subspace<T>, draft: Draft, f: &mut Evaluator<T>) -> Result<Option<Self>> {
        let mut data = scattered_values(span, f)?;
        let likely_spread = standard_deviation(&data.values().to_vec());
        let all: Vec<usize> = (0..draft.shapes.len()).collect();
        visit_paths(&draft, &all, span, &mut data, f)?;
        if data.values().len() < 2 {
            return Ok(None);
        }
        let largest = linalg::largest_magnitude(data.values());
        let spread = standard_deviation(&data.values().to_vec());
        let mut refinement = Self {
            span,
            sum: draft.fit(&data, &f.context().domain)?,
            spread,
            likely_spread,
            // What little noise a steep f seems to have is only its curvature.
            noise: if is_noisy(f) {
                f.noise_at(largest)
            } else {
                0.0
            }
            .max(ROUNDINGS_IN_A_FIT * f64::EPSILON * largest),
            data,
        };
        refinement.converge(f64::INFINITY, f)?;
        refinement.cover_ranges(f)?;
        Ok(Some(refinement))
    }

    /// The unexplained share of the variation of the data.
    pub fn share(&self) -> f64 {
        (self.sum.misfit / self.spread).powi(2)
    }

    /// Whether the ridges are surely the right ones.
    pub fn is_settled(&self) -> bool {
        self.share() <= SMALL_MISFIT.powi(2) || self.sum.misfit <= NOISE_SIGMAS * self.noise
    }

    /// The points that the sum fits worst, worst first. A ridge that was missed bends near them.
    pub fn worst_points(&self) -> Vec<Array1<T>> {
        let residuals = self.sum.residuals(&self.data);
        let mut rows: Vec<usize> = (0..residuals.len()).collect();
        rows.sort_by(|&a, &b| residuals[b].abs().total_cmp(&residuals[a].abs()));
        let point = |row| {
            self.span
                .basis()
                .scatter(self.data.points().row(row).mapv(T::of).view())
        };
        rows.into_iter().take(3).map(point).collect()
    }

    /// The variation of f that the goals are shares of.
    pub fn scale(&self) -> f64 {
        self.spread.min(PATHS_OVER_SCATTERED * self.likely_spread)
    }

    /// The size of a term that can be left out.
    pub fn negligible(&self, cx: &Context) -> f64 {
        (SHARE_OF_TOLERANCE * cx.tolerance).sqrt() * self.likely_spread
    }

    /// The misfit at which the directions are surely accurate enough.
    pub fn goal(&self, cx: &Context) -> f64 {
        DIRECTION_GOAL * cx.tolerance.sqrt() / AMPLIFICATION * self.scale()
    }

    /// The misfit over all the data. More values along the paths dilute a departure from a sum, which
    /// must not pass for progress.
    pub fn total_misfit(&self) -> f64 {
        self.sum.misfit * (self.data.values().len() as f64).sqrt()
    }

    /// Goes on while the total misfit falls, at first from `least`.
    pub fn converge(&mut self, mut least: f64, f: &mut Evaluator<T>) -> Result<()> {
        let cx = f.context().clone();
        let (goal, floor) = (
            self.goal(&cx),
            self.goal(&cx).max(NOISE_SIGMAS * self.noise),
        );
        let mut stalls = 0;
        loop {
            // Until a profile's waves are resolved the misfit does not fall, and says nothing of the rest.
            while let waves @ [_, ..] = &self.unresolved_waves()[..] {
                if !self.raise_degrees(waves.to_vec(), LAST_DEGREE, f)? {
                    return Ok(());
                }
                (least, stalls) = (f64::INFINITY, 0);
            }
            // Turning the ridges to suit series that are still too short would only spoil them.
            let tail = self.sum.tails().into_iter().fold(0.0, f64::max);
            let is_truncated = tail > floor.max(COARSE_TAIL * self.spread)
                && TAILS_IN_MISFIT * tail > self.sum.misfit;
            if self.sum.misfit > goal && (!is_truncated || self.total_misfit() > STALLED * least) {
                self.sum = self.sum.refine(&self.data, &cx.domain)?;
            }
            stalls = if self.total_misfit() > STALLED * least {
                stalls + 1
            } else {
                0
            };
            least = least.min(self.total_misfit());
            let patience = if self.is_settled() { 1 } else { 2 };
            let is_over = self.sum.misfit <= floor || stalls >= patience;
            if is_over || !self.raise_degrees(self.short_series(floor, &cx), LAST_DEGREE, f)? {
                return Ok(());
            }
        }
    }

    /// Raises degrees whether or not that helps at once, as it may not for a ripple or several kinks.
    /// Returns whether it helped in the end.
    pub fn insist(&mut self, f: &mut Evaluator<T>) -> Result<bool> {
        let (before, floor) = (self.total_misfit(), NOISE_SIGMAS * self.noise);
        // A narrow focus on one kink starves any other.
        let mut draft = self.sum.draft.clone();
        let worst = position_of_largest(self.sum.tails()).unwrap_or(0);
        if draft.shapes[worst].focus.is_some() && draft.shapes[worst].is_known() {
            draft.shapes[worst] = Shape::plain(FIRST_DEGREE);
            self.sum = draft.fit(&self.data, &f.context().domain)?;
        }
        while self.sum.misfit > floor.max(COARSE_TAIL * self.spread) {
            let (tails, mut short) = (
                self.sum.tails(),
                Vec::from_iter(0..self.sum.draft.shapes.len()),
            );
            short.retain(|&ridge| TAILS_IN_MISFIT * tails[ridge] > self.sum.misfit);
            if !self.raise_degrees(short, LAST_DEGREE_AT_NEED, f)? {
                break;
            }
        }
        self.sum = self.sum.refine(&self.data, &f.context().domain)?;
        Ok(self.total_misfit() < STALLED * before)
    }

    /// A ridge that has turned far since its path was sampled needs a new path.
    pub fn cover_ranges(&mut self, f: &mut Evaluator<T>) -> Result<()> {
        let domain = f.context().domain.clone();
        let bare = self.sum.uncovered(&self.data, &domain);
        if bare.is_empty() || !self.is_settled() {
            return Ok(());
        }
        visit_paths(&self.sum.draft, &bare, self.span, &mut self.data, f)?;
        self.sum = self.sum.draft.clone().fit(&self.data, &domain)?;
        self.converge(f64::INFINITY, f)
    }

    /// The ridges whose tails are above `floor`, and large enough to explain the misfit. A faint term
    /// that is lost in the misfit would only chase it, and so would a series that has levelled off.
    fn short_series(&self, floor: f64, cx: &Context) -> Vec<usize> {
        let least_tail = (floor / NOISE_SIGMAS).max(self.sum.misfit / TAILS_IN_MISFIT);
        let least_size = (TAILS_IN_MISFIT * self.sum.misfit).min(self.negligible(cx));
        let (tails, sizes) = (self.sum.tails(), self.sum.sizes(&self.data));
        let earlier = self.sum.tails_at(|degree| 2 * degree / 3);
        let is_short = |&ridge: &usize| {
            let tail = tails[ridge];
            let has_levelled = tail > LEVELLED * earlier[ridge]
                && tail < (self.sum.misfit / 2.0).min(self.negligible(cx) / TAILS_IN_MISFIT);
            tail > least_tail && sizes[ridge] > least_size && !has_levelled
        };
        (0..tails.len()).filter(is_short).collect()
    }

    fn unresolved_waves(&self) -> Vec<usize> {
        let (tails, coefficients) = (self.sum.tails(), self.sum.profile.coefficients());
        let is_unresolved = |&ridge: &usize| {
            let largest = linalg::largest_magnitude(coefficients.row(ridge));
            self.sum.draft.shapes[ridge].oscillates && tails[ridge] > TAIL_OF_WAVES * largest
        };
        (0..tails.len()).filter(is_unresolved).collect()
    }

    /// Lengthens the `short` series that can grow, and buys values for them. Returns whether any did.
    fn raise_degrees(
        &mut self,
        mut short: Vec<usize>,
        last_degree: usize,
        f: &mut Evaluator<T>,
    ) -> Result<bool> {
        let (mut draft, tails) = (self.sum.draft.clone(), self.sum.tails());
        short.retain(|&ridge| {
            let shape = &mut draft.shapes[ridge];
            let raised = shape.degree + shape.degree / 2;
            let can_grow = match shape.oscillates {
                true => raised <= LAST_DEGREE_OF_WAVES,
                false => raised <= last_degree,
            };
            if can_grow {
                shape.degree = raised;
            }
            can_grow
        });
        let mut coarse = short.clone();
        coarse.retain(|&ridge| {
            tails[ridge] > COARSE_TAIL * self.spread && !draft.shapes[ridge].is_known()
        });
        let values: usize = short
            .iter()
            .map(|&ridge| nodes(draft.shapes[ridge].degree))
            .sum();
        let cost = values + FOCUS_COST * coarse.len() + f.context().check_points;
        let coefficients: usize = draft.shapes.iter().map(|shape| shape.degree).sum();
        if short.is_empty() || coefficients > MOST_COEFFICIENTS || f.remaining() < cost {
            return Ok(false);
        }
        for (&ridge, shape) in coarse
            .iter()
            .zip(find_shapes(&draft, &coarse, self.span, f)?)
        {
            draft.shapes[ridge] = shape;
        }
        visit_paths(&draft, &short, self.span, &mut self.data, f)?;
        self.sum = draft.fit(&self.data, &f.context().domain)?;
        Ok(true)
    }
}

//! Does f stay the same when x moves and A x does not?

use std::f64::consts::SQRT_2;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use ndarray::Array1;

use super::{Evidence, Score, test_point, test_spread};
use crate::context::Context;
use crate::data::{Samples, Subspace};
use crate::error::Result;
use crate::function::{Evaluator, Phase};
use crate::linalg;
use crate::real::Real;
use crate::runs::Role;

/// Short moves see the slope, even where f oscillates; long ones see jumps, which have none. Of each
/// `CYCLE` pairs the first `SHORT_IN_CYCLE` are short.
const CYCLE: usize = 7;
const SHORT_IN_CYCLE: usize = 4;

/// A short move is this share of a long one, and more if noise requires.
const SHORT_MOVE: f64 = 0.02;

/// The share of the tolerance that noise may take up in a short move.
const NOISE_SHARE_OF_TOLERANCE: f64 = 0.02;

/// Two points with the same A x, and f at each.
#[derive(Clone, Debug)]
pub(crate) struct Pair<T> {
    pub points: [Array1<T>; 2],
    pub values: [f64; 2],
    pub is_long: bool,
}

/// Pairs measured for one subspace. Their differences estimate the *leak*: the share of the mean
/// squared gradient that lies outside the subspace.
#[derive(Clone, Debug)]
pub(crate) struct DirectionCheck<T: Real> {
    pub subspace: Subspace<T>,
    pub evidence: Evidence,
    pub samples: Samples<T>,
    pairs: Pairs<T>,
    /// The index and second value of each pair in the evidence; its points can be drawn again.
    measured: Vec<(usize, f64)>,
}

/// What it takes to draw the pairs.
#[derive(Clone, Debug)]
struct Pairs<T: Real> {
    subspace: Subspace<T>,
    cx: Context,
    purpose: String,
    short_move: f64,
    first_point: Option<Array1<T>>,
}

impl<T: Real> DirectionCheck<T> {
    /// Checks with different `round`s use different points.
    pub fn new(subspace: Subspace<T>, round: usize, f: &Evaluator<T>) -> Self {
        let cx = f.context().clone();
        let noise_length = f
            .calibration()
            .filter(|known| known.slope > 0.0)
            .map_or(0.0, |known| {
                known.noise / known.slope / cx.domain.variance().sqrt()
            });
        Self {
            samples: Samples::empty(subspace.basis().inputs().len()),
            subspace: subspace.clone(),
            evidence: Evidence::default(),
            pairs: Pairs {
                subspace,
                short_move: (noise_length / (NOISE_SHARE_OF_TOLERANCE * cx.tolerance).sqrt())
                    .clamp(SHORT_MOVE, 1.0),
                cx,
                purpose: format!("check {round}"),
                first_point: None,
            },
            measured: Vec::new(),
        }
    }

    /// Puts the first pair at `first_point`, which must be as likely as any other to show a leak.
    pub fn starting_at(mut self, first_point: Option<Array1<T>>) -> Self {
        self.pairs.first_point = first_point;
        self
    }

    /// Whether the first entry of the evidence is at the point given to `starting_at`.
    pub fn has_chosen_start(&self) -> bool {
        self.pairs.first_point.is_some()
            && self.measured.first().is_some_and(|&(index, _)| index == 0)
    }

    /// Measures until there is enough evidence, or no way to get it.
    pub fn complete(&mut self, f: &mut Evaluator<T>) -> Result<()> {
        while let count @ 1.. = self.next_batch(f) {
            self.extend(f, count)?;
        }
        Ok(())
    }

    /// How many pairs to measure next; 0 when the check is over.
    pub fn next_batch(&self, f: &Evaluator<T>) -> usize {
        let nothing_to_test =
            self.subspace.rank() == 0 && self.measured.len() >= self.pairs.cx.check_points;
        if nothing_to_test || self.spans_everything() {
            0
        } else {
            self.evidence.next_batch(f, 2)
        }
    }

    fn spans_everything(&self) -> bool {
        self.subspace.rank() == self.pairs.cx.dim()
    }

    pub fn score(&self, f: &Evaluator<T>) -> Score {
        let score = self.evidence.score(f);
        match self.subspace.rank() {
            _ if self.spans_everything() => Score {
                varies: true,
                complete: true,
                ..score
            },
            0 => Score {
                complete: score.points >= self.pairs.cx.check_points,
                ..score
            },
            _ => score,
        }
    }

    /// Measures `count` more pairs, and drops those in which a run fails.
    pub fn extend(&mut self, f: &mut Evaluator<T>, count: usize) -> Result<()> {
        let first = self.evidence.attempts;
        let basis = self.subspace.basis();
        // What must outlive the points, which may be too long to keep.
        let summaries: Vec<OnceLock<_>> = (0..count).map(|_| OnceLock::new()).collect();
        // Drawing a long point is most of the work, and its partner usually follows at once.
        let last_base = Mutex::new(None);
        let pairs = self.pairs.clone();
        let recipe = Arc::new(move |query| {
            let (index, base) = (first + query / 2, pairs.base(first + query / 2));
            if query % 2 == 0 {
                base
            } else {
                pairs.moved(index, &base)
            }
        });
        let role = |query: usize| match query.is_multiple_of(2) || is_long(first + query / 2) {
            true => Role::Chosen,
            false => Role::Probe,
        };
        let values = f.during(Phase::Check, |f| {
            f.values_as(2 * count, role, Some(recipe), |query| {
                let index = first + query / 2;
                let last_base = || last_base.lock().unwrap_or_else(PoisonError::into_inner);
                if query % 2 == 0 {
                    let base = self.pairs.base(index);
                    *last_base() = Some((index, base.clone()));
                    return base;
                }
                let kept = last_base().take_if(|(last, _)| *last == index);
                let base = kept.map_or_else(|| self.pairs.base(index), |(_, base)| base);
                let moved = self.pairs.moved(index, &base);
                summaries[query / 2].get_or_init(|| {
                    let distance = linalg::norm((&moved - &base).view()).f64();
                    (
                        distance,
                        [basis.gather(base.view()), basis.gather(moved.view())],
                    )
                });
                moved
            })
        })?;

        // A slope times this is the change in f that it would cause over the spread of the points.
        let lever = test_spread(&self.pairs.cx, &self.subspace)
            * ((self.pairs.cx.dim() - basis.count()) as f64).sqrt();
        for (index, (values, summary)) in (first..).zip(values.chunks(2).zip(summaries)) {
            let (&[Some(before), Some(after)], Some((distance, points))) =
                (values, summary.into_inner())
            else {
                continue;
            };
            self.samples.push(points[0].view(), before);
            if is_long(index) {
                self.samples.push(points[1].view(), after);
            }
            // Both points can be pushed to one place on the boundary, where they show only rounding.
            if distance
                > self
                    .pairs
                    .cx
                    .domain
                    .resolution::<T>()
                    .sqrt()
                    .min(SHORT_MOVE / 10.0)
            {
                self.evidence.values.push(before.f64());
                self.evidence
                    .errors
                    .push((after.f64() - before.f64()) / distance * lever);
                self.measured.push((index, after.f64()));
            }
        }
        self.evidence.attempts += count;
        Ok(())
    }

    /// The pair behind an entry of the evidence.
    pub fn pair(&self, position: usize) -> Pair<T> {
        let (index, after) = self.measured[position];
        let base = self.pairs.base(index);
        let moved = self.pairs.moved(index, &base);
        Pair {
            points: [base, moved],
            values: [self.evidence.values[position], after],
            is_long: is_long(index),
        }
    }
}

fn is_long(index: usize) -> bool {
    index % CYCLE >= SHORT_IN_CYCLE
}

impl<T: Real> Pairs<T> {
    fn base(&self, index: usize) -> Array1<T> {
        if let (0, Some(point)) = (index, &self.first_point) {
            return point.clone();
        }
        test_point(
            &self.cx,
            &self.subspace,
            &mut self.cx.rng(&self.purpose, 2 * index),
        )
    }

    fn moved(&self, index: usize, base: &Array1<T>) -> Array1<T> {
        let domain = &self.cx.domain;
        let mut target = domain.draw(&mut self.cx.rng(&self.purpose, 2 * index + 1));
        if !is_long(index) && self.short_move < 1.0 {
            // A step toward the fresh point would always head inward, and so overstate an even term
            // in many inputs by up to d / 2. Two points are sqrt 2 times as far apart as one is long.
            let share = T::of(SQRT_2 * self.short_move);
            target.zip_mut_with(base, |end, &start| *end = start + share * *end);
            domain.reflect(&mut target);
        }
        self.subspace.slide(domain, base.view(), target)
    }
}

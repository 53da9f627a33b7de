//! From rough ridges to a model: buying values, and raising degrees until the profiles are resolved.

use std::mem;

use ndarray::{Array1, Array2};

use super::focus::{FOCUS_COST, find_foci};
use super::normal::NormalProbes;
use super::simplify::{into_model, simplified, without_spurious};
use super::sum::{Data, Draft, Shape, Sum};
use super::{LEAST_SPAN_TOLERANCE, is_noisy, point_in_span};
use crate::check::test_point;
use crate::context::Context;
use crate::data::{Samples, Subspace, orthonormal_rows};
use crate::error::Result;
use crate::function::Evaluator;
use crate::model::Model;
use crate::real::Real;
use crate::statistics::standard_deviation;
use crate::synthesizer::paths::Paths;

/// This gives a tanh on the unit ball eight digits.
const FIRST_DEGREE: usize = 16;
const LAST_DEGREE: usize = 130;

/// With more coefficients in all, each fit takes seconds.
const MOST_COEFFICIENTS: usize = 1600;

/// Directions are to be right to this times the root of the tolerance: 1e-4 by default.
const DIRECTION_GOAL: f64 = 3e-3;

/// Nearly linear profiles turn a misfit into a direction error up to this many times larger.
const AMPLIFICATION: f64 = 1e3;

/// A misfit within this many standard deviations of the noise cannot be reduced.
const NOISE_SIGMAS: f64 = 2.0;

/// A pass that leaves more than this share of the misfit has stalled.
const STALLED: f64 = 0.6;

/// Truncation does not explain a misfit that is this many times the series' tails.
const TAILS_IN_MISFIT: f64 = 30.0;

/// Below this share of the spread, a stalled misfit is noise or a slight departure from a sum.
const SMALL_MISFIT: f64 = 1e-3;

/// A series whose tail is above this share of the spread is too coarse to turn the ridges by, and
/// worth the queries that find where its profile bends.
const COARSE_TAIL: f64 = 1e-4;

/// A fit of a thousand unknowns is no more exact than this many roundings.
const ROUNDINGS_IN_A_FIT: f64 = 8.0;

/// Each correction across the span squares its error, until the profiles' own errors limit it.
const CORRECTIONS: usize = 2;

/// Terms that bend this many times as much as f varies are a difference quotient in disguise: two
/// nearly equal ridges can imitate x g'(y), which is no sum.
const CANCELLATION: f64 = 30.0;

/// Paths reach the corners of a box, where f may be far larger than anywhere likely. Their spread
/// counts up to this many times that of scattered points.
const PATHS_OVER_SCATTERED: f64 = 10.0;

/// A failed run is tried again with the same A x, so that no stretch of a profile goes unseen. What
/// still fails gives way to random points. These are the rounds of each.
const RETRIES: usize = 3;
const REPLACEMENTS: usize = 2;

fn nodes(degree: usize) -> usize {
    degree + degree / 4
}

/// Half as many again as the unknown entries of the directions, and twice that under noise.
fn scattered_count<T: Real>(rank: usize, f: &Evaluator<T>) -> usize {
    (3 * rank * rank.saturating_sub(1) / 2 + 20) * if is_noisy(f) { 2 } else { 1 }
}

pub(super) fn first_cost<T: Real>(rank: usize, f: &Evaluator<T>) -> usize {
    scattered_count(rank, f) + rank * nodes(FIRST_DEGREE)
}

pub(super) struct Refinement<'s, T: Real> {
    span: &'s Subspace<T>,
    data: Data,
    sum: Sum,
    spread: f64,
    /// The variation of f that the goals are shares of.
    scale: f64,
    noise: f64,
}

impl<'s, T: Real> Refinement<'s, T> {
    /// `None` if too many runs fail.
    pub fn run(
        span: &'s Subspace<T>,
        ridges: Array2<f64>,
        unseen: &Samples<T>,
        f: &mut Evaluator<T>,
    ) -> Result<Option<Self>> {
        let cx = f.context().clone();
        let frame = span.basis().weights().mapv(T::f64);
        let mut data = Data {
            points: Array2::zeros((0, frame.ncols())),
            values: Vec::new(),
            has_gaps: false,
        };
        // The same points in each attempt, so they are paid for once.
        let scattered = |index| point_in_span(span, &cx, "scattered point", index);
        buy(
            scattered_count(span.rank(), f),
            scattered,
            span,
            &mut data,
            f,
        )?;

        let likely_spread = standard_deviation(&data.values);

        let shapes = vec![
            Shape {
                degree: FIRST_DEGREE,
                focus: None
            };
            ridges.nrows()
        ];
        let draft = Draft {
            frame,
            ridges,
            shapes,
        };
        visit_paths(
            &draft,
            &(0..span.rank()).collect::<Vec<_>>(),
            span,
            &mut data,
            f,
        )?;
        if data.values.len() < 2 {
            return Ok(None);
        }
        let largest = data
            .values
            .iter()
            .fold(0.0, |largest, value| value.abs().max(largest));
        let spread = standard_deviation(&data.values);
        let mut refinement = Self {
            span,
            sum: draft.fit(&data, &cx.domain)?,
            spread,
            scale: spread.min(PATHS_OVER_SCATTERED * likely_spread),
            // What little noise a steep f seems to have is only its curvature.
            noise: if is_noisy(f) {
                f.noise_at(largest)
            } else {
                0.0
            }
            .max(ROUNDINGS_IN_A_FIT * f64::EPSILON * largest),
            data,
        };
        refinement.converge(f)?;
        refinement.cover_ranges(f)?;
        if refinement.is_settled() {
            refinement.polish(&unseen.into(), f)?;
        }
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

    /// Whether the sum fits only because huge terms cancel.
    pub fn terms_cancel(&self) -> Result<bool> {
        let bends = self.sum.distances_from(1, &self.data)?;
        // Parabolas may cancel: their axes are arbitrary, and are not reported.
        let mut terms = bends.into_iter().zip(&self.sum.draft.shapes);
        Ok(terms.any(|(bend, shape)| shape.degree > 2 && bend > CANCELLATION * self.spread))
    }

    /// The points that the sum fits worst, worst first. A ridge that was missed bends near them.
    pub fn worst_points(&self) -> Vec<Array1<T>> {
        let residuals = self.sum.residuals(&self.data);
        let mut rows: Vec<usize> = (0..residuals.len()).collect();
        rows.sort_by(|&a, &b| residuals[b].abs().total_cmp(&residuals[a].abs()));
        let point = |row| {
            self.span
                .basis()
                .scatter(self.data.points.row(row).mapv(T::of).view())
        };
        rows.into_iter().take(3).map(point).collect()
    }

    pub fn into_model(self, cx: &Context) -> Result<Model<T>> {
        into_model(self.sum, &self.data, self.span, cx)
    }

    /// The misfit at which the directions are surely accurate enough.
    fn goal(&self, cx: &Context) -> f64 {
        DIRECTION_GOAL * cx.tolerance.sqrt() / AMPLIFICATION * self.scale
    }

    fn converge(&mut self, f: &mut Evaluator<T>) -> Result<()> {
        let cx = f.context().clone();
        let (goal, floor) = (
            self.goal(&cx),
            self.goal(&cx).max(NOISE_SIGMAS * self.noise),
        );
        let (mut least, mut stalls) = (f64::INFINITY, 0);
        loop {
            // Turning the ridges to suit series that are still too short would only spoil them.
            let tail = self.sum.tails().into_iter().fold(0.0, f64::max);
            let is_truncated = tail > floor.max(COARSE_TAIL * self.spread)
                && TAILS_IN_MISFIT * tail > self.sum.misfit;
            if self.sum.misfit > goal && (!is_truncated || self.sum.misfit > STALLED * least) {
                self.sum = self.sum.draft.clone().refine(&self.data, &cx.domain)?;
            }
            stalls = if self.sum.misfit > STALLED * least {
                stalls + 1
            } else {
                0
            };
            least = least.min(self.sum.misfit);
            let patience = if self.is_settled() { 1 } else { 2 };
            if self.sum.misfit <= floor || stalls >= patience || !self.raise_degrees(floor, f)? {
                return Ok(());
            }
        }
    }

    /// A ridge that has turned far since its path was sampled needs a new path.
    fn cover_ranges(&mut self, f: &mut Evaluator<T>) -> Result<()> {
        let domain = f.context().domain.clone();
        let bare = self.sum.uncovered(&self.data, &domain);
        if bare.is_empty() || !self.is_settled() {
            return Ok(());
        }
        visit_paths(&self.sum.draft, &bare, self.span, &mut self.data, f)?;
        self.sum = self.sum.draft.clone().fit(&self.data, &domain)?;
        self.converge(f)
    }

    /// Lengthens the series that are too short, and buys values for them. Returns whether any was.
    fn raise_degrees(&mut self, floor: f64, f: &mut Evaluator<T>) -> Result<bool> {
        let mut draft = self.sum.draft.clone();
        let least_tail = (floor / NOISE_SIGMAS).max(self.sum.misfit / TAILS_IN_MISFIT);
        let (tails, raised) = (self.sum.tails(), |degree: usize| degree + degree / 2);
        let short: Vec<usize> = (0..tails.len())
            .filter(|&ridge| {
                tails[ridge] > least_tail && raised(draft.shapes[ridge].degree) <= LAST_DEGREE
            })
            .collect();
        let mut coarse = short.clone();
        coarse.retain(|&ridge| tails[ridge] > COARSE_TAIL * self.spread);
        for &ridge in &short {
            draft.shapes[ridge].degree = raised(draft.shapes[ridge].degree);
        }
        let values: usize = short
            .iter()
            .map(|&ridge| nodes(draft.shapes[ridge].degree))
            .sum();
        let cost = values + FOCUS_COST * coarse.len() + f.context().check_points;
        let coefficients: usize = draft.shapes.iter().map(|shape| shape.degree).sum();
        if short.is_empty() || coefficients > MOST_COEFFICIENTS || f.remaining() < cost {
            return Ok(false);
        }
        for (&ridge, focus) in coarse.iter().zip(find_foci(&draft, &coarse, self.span, f)?) {
            draft.shapes[ridge].focus = focus;
        }
        visit_paths(&draft, &short, self.span, &mut self.data, f)?;
        self.sum = draft.fit(&self.data, &f.context().domain)?;
        Ok(true)
    }

    /// Removes terms that the data do not need, and corrects the ridges across the span.
    fn polish(&mut self, unseen: &Data, f: &mut Evaluator<T>) -> Result<()> {
        let cx = f.context().clone();
        let (error, floor) = (
            DIRECTION_GOAL * cx.tolerance.sqrt(),
            self.goal(&cx).max(self.noise),
        );
        // A term that is finer than the span was found to cannot be told from the span's errors.
        let finest = LEAST_SPAN_TOLERANCE.sqrt() * self.scale;
        self.sum = without_spurious(self.sum.clone(), &self.data, finest.max(floor), &cx.domain)?;
        if let Some(probes) = NormalProbes::measure_if_needed(&self.sum, self.span, error, f)? {
            for _ in 0..CORRECTIONS {
                let ridges = probes.corrected_ridges(&self.sum)?;
                let draft = Draft {
                    frame: orthonormal_rows(ridges.view())?,
                    ridges,
                    ..self.sum.draft.clone()
                };
                let before = mem::replace(&mut self.sum, draft.fit(&self.data, &cx.domain)?);
                self.converge(f)?;
                // The correction of a ridge that is lost beside a far stronger one is mere error.
                if !self.is_settled() {
                    self.sum = before;
                    break;
                }
            }
            self.cover_ranges(f)?;
        }
        self.sum = simplified(
            self.sum.clone(),
            &self.data,
            unseen,
            (floor, error * self.scale),
            &cx.domain,
        )?;
        Ok(())
    }
}

/// Adds f at `count` points to `data`, with others in place of those that fail.
fn buy<T: Real>(
    count: usize,
    point: impl Fn(usize) -> Array1<T> + Sync,
    span: &Subspace<T>,
    data: &mut Data,
    f: &mut Evaluator<T>,
) -> Result<()> {
    let cx = f.context().clone();
    let mut missing: Vec<usize> = (0..count).collect();
    for round in 0..=RETRIES + REPLACEMENTS {
        let first = f.queries().total();
        data.has_gaps |= round > RETRIES;
        let substitute = |place: usize| {
            let rng = &mut cx.rng("substitute point", first + place);
            match round {
                0 => point(place),
                1..=RETRIES => span.slide(
                    &cx.domain,
                    point(missing[place]).view(),
                    cx.domain.draw(rng),
                ),
                _ => test_point(&cx, span, rng),
            }
        };
        let mut failed = Vec::new();
        for (place, value) in f
            .values_reusing(missing.len(), substitute)?
            .into_iter()
            .enumerate()
        {
            let Some(value) = value else {
                failed.push(missing[place]);
                continue;
            };
            let entries = span.basis().gather(substitute(place).view()).mapv(T::f64);
            data.points
                .push_row(entries.view())
                .expect("the lengths agree");
            data.values.push(value.f64());
        }
        missing = failed;
        if missing.is_empty() {
            break;
        }
    }
    Ok(())
}

/// Buys values at the Chebyshev nodes of each chosen ridge.
fn visit_paths<T: Real>(
    draft: &Draft,
    chosen: &[usize],
    span: &Subspace<T>,
    data: &mut Data,
    f: &mut Evaluator<T>,
) -> Result<()> {
    let (domain, ridges) = (f.context().domain.clone(), draft.directions(span)?);
    let stops = draft.stops(chosen, nodes, &domain);
    let paths = Paths::new(&ridges, &domain)?;
    buy(
        stops.len(),
        |index| paths.point(stops[index].0, stops[index].1),
        span,
        data,
        f,
    )
}

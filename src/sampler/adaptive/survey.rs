//! Gradients at a growing set of points, all on one growing set of inputs.

use ndarray::{Array1, Array2, Axis};

use super::compressive::{Log, MOST_ROWS, given_slopes, sense};
use super::group::{Row, Slope};
use super::hunt::{Coverage, Goal, Hunt, Probe, Record};
use super::probe::{LabProbe, sensing};
use crate::context::Context;
use crate::decoder::System;
use crate::error::Result;
use crate::fitting::Slopes;
use crate::real::Real;
use crate::sampler::Lab;
use crate::statistics::rms;
use crate::synthesizer::MOST_INPUTS;

/// The groups with which the first hunt starts. Later hunts expect nothing, and start with one.
const FIRST_WAYS: usize = 8;

/// Known inputs are measured in orthogonal blocks of up to this many, which divides the noise in
/// each derivative by the root of the size.
const LARGEST_BLOCK: usize = 32;

/// The share of the tolerance that a hunt may leave unfound. It leaves the groups that look
/// faintest, and some of those only look so.
const MISSED_SHARE_OF_TOLERANCE: f64 = 1.0 / 16.0;

/// A hunt's own values are kept if their errors take less than this share of the tolerance.
const ERROR_SHARE_OF_TOLERANCE: f64 = 1e-3;

/// Under a budget, finding more inputs competes with averaging more gradients. They balance when
/// the unfound share is about this, divided by the number of gradients still affordable.
const THRIFT: f64 = 0.02;

/// Off the known inputs f is nearly flat, so under noise a hunt may take steps up to this many
/// times the longest ordinary one.
const LONGEST_STRIDE: f64 = 2.0;

/// With this many calls for each input a hunt never gives up: it is exact, and costs no decoding.
const AMPLE_CALLS_PER_INPUT: usize = 4;

/// A point, and slopes there along orthonormal rows that span the first inputs of the support.
struct Site<T> {
    point: Array1<T>,
    rows: Vec<Row>,
    slopes: Vec<Slope>,
}

impl<T> Site<T> {
    fn length(&self) -> f64 {
        self.slopes
            .iter()
            .map(|slope| slope.value)
            .fold(0.0, f64::hypot)
    }
}

fn total_error<'s>(slopes: impl IntoIterator<Item = &'s Slope>) -> f64 {
    slopes
        .into_iter()
        .map(|slope| slope.error)
        .fold(0.0, f64::hypot)
}

pub(super) struct Survey<T> {
    /// The inputs found to matter, in the order of finding.
    support: Vec<usize>,
    sites: Vec<Site<T>>,
    record: Record,
    hunts: usize,
    /// 1 for forward differences, 2 for central ones and 0 for an exact gradient, as last seen.
    queries_per_row: usize,
    /// Whether the first point is near the centre, and a model may come to read its slopes.
    is_central: bool,
    /// That point, and every slope at it.
    first: Option<(Array1<T>, Log)>,
    coverage: Coverage,
}

impl<T: Real> Survey<T> {
    pub fn new(is_central: bool) -> Self {
        Self {
            support: Vec::new(),
            sites: Vec::new(),
            record: Record::default(),
            hunts: 0,
            queries_per_row: 1,
            is_central,
            first: None,
            coverage: Coverage::Exact,
        }
    }

    /// The gradients so far.
    pub fn count(&self) -> usize {
        self.sites.len()
    }

    /// The number of inputs found to matter.
    pub fn support(&self) -> usize {
        self.support.len()
    }

    /// Whether the last gradient is exactly zero on all others.
    pub fn is_sparse(&self) -> bool {
        self.coverage == Coverage::Exact
    }

    /// Whether the gradients are known to far better than any tolerance that values could reach.
    pub fn is_exact(&self) -> bool {
        const EXACT: f64 = 1e-4;
        let error = total_error(self.sites.iter().flat_map(|site| &site.slopes));
        self.is_sparse() && error <= EXACT * self.typical_length()
    }

    /// Whether the last gradient had too many inputs for the budget. If it is the first, it is estimated.
    pub fn is_rough(&self) -> bool {
        self.coverage == Coverage::GivenUp
    }

    /// Every slope at the first point, if they are few enough to decode.
    pub fn first_slopes(&self, lab: &mut Lab<T>) -> Result<Option<Slopes>> {
        let Some((point, log)) = self
            .first
            .as_ref()
            .filter(|(_, log)| (1..=2 * MOST_ROWS).contains(&log.0.len()))
        else {
            return Ok(None);
        };
        let value = lab
            .evaluator()
            .values_at(point.view().insert_axis(Axis(0)))?[0];
        Ok(value.map(|value| log.slopes(point.mapv(T::f64), value.f64())))
    }

    /// The least that another gradient costs.
    pub fn cost(&self) -> usize {
        (self.support.len() + 1) * self.queries_per_row
    }

    /// Each point, and the length of the gradient there.
    pub fn lengths(&self) -> Vec<(Array1<T>, f64)> {
        self.sites
            .iter()
            .map(|site| (site.point.clone(), site.length()))
            .collect()
    }

    /// The root mean square length of the gradients.
    pub fn typical_length(&self) -> f64 {
        rms(&self.sites.iter().map(Site::length).collect::<Vec<_>>())
    }

    /// The mirror image of the last point, if it has no partner yet. Gradients at opposite points
    /// differ most, and their curvature terms cancel in the mean.
    pub fn mirror_point(&self) -> Option<Array1<T>> {
        let opposite =
            |a: &Site<T>, b: &Site<T>| a.point.iter().zip(&b.point).all(|(&a, &b)| a == -b);
        match &self.sites[..] {
            // With the one at the centre, such a pair would be nearly dependent.
            _ if self.is_central => None,
            [.., before, last] if opposite(before, last) => None,
            sites => sites.last().map(|last| last.point.mapv(|value| -value)),
        }
    }

    /// Measures the gradient at `point`, and leaves all gradients in the lab. A `diligence` below 1
    /// lowers the share that may stay unfound.
    pub fn add(
        &mut self,
        point: Array1<T>,
        diligence: f64,
        lab: &mut Lab<T>,
        cx: &Context,
    ) -> Result<()> {
        let mut point = cx.domain.with_room(point, lab.reach()?);
        if self.is_central && self.hunts > 0 {
            lab.evaluator().confirm_noise_at(&point)?;
            point = cx.domain.with_room(point, lab.reach()?);
        } else if self.is_central && cx.dim() <= MOST_INPUTS {
            self.first = Some((point.clone(), given_slopes(&point, lab)?));
        }
        let mut site = Site {
            point,
            rows: Vec::new(),
            slopes: Vec::new(),
        };
        if !self.cover(&mut site, lab, cx)? {
            return Ok(());
        }
        self.hunt(&mut site, diligence, lab, cx)?;
        if self.is_rough() && (self.hunts > 1 || !self.sense(&mut site, lab, cx)?) {
            return Ok(());
        }

        // Gradients measured on different inputs would differ in directions that f does not have.
        let mut sites = std::mem::take(&mut self.sites);
        sites.push(site);
        lab.clear();
        for mut site in sites {
            // One that cannot be brought up to date is still right on the inputs that matter most.
            self.cover(&mut site, lab, cx)?;
            if !site.rows.is_empty() {
                lab.keep(system(&site, cx.dim())?);
                self.sites.push(site);
            }
        }
        Ok(())
    }

    /// Measures at `site` the inputs of the support that it lacks. Returns whether it could.
    fn cover(&mut self, site: &mut Site<T>, lab: &mut Lab<T>, cx: &Context) -> Result<bool> {
        let rows = hadamard_blocks(&self.support[site.rows.len()..], cx);
        if rows.is_empty() {
            return Ok(true);
        }
        let Some(slopes) = self.probe(&site.point, 1.0, lab).slopes(&rows)? else {
            return Ok(false);
        };
        for (row, slope) in rows.into_iter().zip(slopes) {
            let scale = (row.len() as f64).sqrt().recip();
            site.rows.push(
                row.into_iter()
                    .map(|(input, sign)| (input, sign * scale))
                    .collect(),
            );
            site.slopes.push(slope.times(scale));
        }
        Ok(true)
    }

    /// Looks at `site` for inputs that are not yet in the support.
    fn hunt(
        &mut self,
        site: &mut Site<T>,
        diligence: f64,
        lab: &mut Lab<T>,
        cx: &Context,
    ) -> Result<()> {
        let (known, gradients) = (self.support.len(), self.sites.len());
        let goal = Goal {
            first_ways: if known == 0 { FIRST_WAYS } else { 1 },
            min_rows: lab
                .evaluator()
                .min_batch()
                .div_ceil(self.queries_per_row.max(1)),
            known_length: site.length().max(self.typical_length()),
            share: diligence * MISSED_SHARE_OF_TOLERANCE * cx.tolerance,
            may_give_up: self.first.is_some() && lab.remaining() < AMPLE_CALLS_PER_INPUT * cx.dim(),
            thrifty_share: &|found, rows| {
                let affordable = rows as f64 / (known + found).max(1) as f64;
                // A late input costs a search from scratch, and a query at each earlier point.
                let lateness = (gradients + 1) as f64;
                diligence * THRIFT * lateness / (affordable + lateness)
            },
        };
        let stride = stride(site, &goal, lab.reach()?, cx);
        let mut is_known = vec![false; cx.dim()];
        self.support
            .iter()
            .for_each(|&input| is_known[input] = true);
        let candidates = (0..cx.dim()).filter(|&input| !is_known[input]);

        let (mut record, mut rng) = (self.record, cx.rng("hunt", self.hunts));
        let (found, coverage) = Hunt::run(
            candidates,
            &mut self.probe(&site.point, stride, lab),
            &goal,
            &mut record,
            &mut rng,
        )?;
        (self.record, self.hunts) = (record, self.hunts + 1);
        self.coverage = coverage;
        if self.is_rough() {
            return Ok(());
        }
        self.support.extend(found.iter().map(|&(input, _)| input));

        let length = found
            .iter()
            .map(|(_, slope)| slope.value)
            .fold(goal.known_length, f64::hypot);
        let is_precise = total_error(found.iter().map(|(_, slope)| slope))
            <= (ERROR_SHARE_OF_TOLERANCE * cx.tolerance).sqrt() * length;
        let can_repeat = lab.remaining() >= 4 * found.len() * self.queries_per_row;
        if stride == 1.0 && (is_precise || !can_repeat) {
            site.rows
                .extend(found.iter().map(|&(input, _)| vec![(input, 1.0)]));
            site.slopes.extend(found.iter().map(|&(_, slope)| slope));
        }
        Ok(())
    }

    /// Goes on at the first site by compressive sensing. Returns whether that found the gradient exactly.
    /// If not, the lab is left with all the rows.
    fn sense(&mut self, site: &mut Site<T>, lab: &mut Lab<T>, cx: &Context) -> Result<bool> {
        let least = lab
            .evaluator()
            .min_batch()
            .div_ceil(self.queries_per_row.max(1));
        let mut probe = self.probe(&site.point, 1.0, lab);
        let Some(column) = sense(&mut probe, least, cx)? else {
            return Ok(false);
        };
        let typical = probe
            .log
            .and_then(|log| log.0.last())
            .map_or(0.0, |(_, slope)| slope.error);
        for (input, value) in column.entries().filter(|&(input, _)| input < cx.dim()) {
            self.support.push(input);
            site.rows.push(vec![(input, 1.0)]);
            let error = column.variance(input).map_or(typical, f64::sqrt);
            site.slopes.push(Slope {
                value: value.f64(),
                error,
            });
        }
        self.coverage = Coverage::Exact;
        Ok(true)
    }

    fn probe<'p, 'a, 'f>(
        &'p mut self,
        point: &'p Array1<T>,
        stride: f64,
        lab: &'p mut Lab<'a, 'f, T>,
    ) -> LabProbe<'p, 'a, 'f, T> {
        let first = self.first.as_mut().filter(|(first, _)| first == point);
        LabProbe {
            log: first.map(|(_, log)| log),
            reserve: lab.reserve_for_values(),
            lab,
            point,
            stride,
            queries_per_row: &mut self.queries_per_row,
        }
    }
}

/// The multiple of the oracle's step at which a hunt can hear a group as faint as its goal.
fn stride<T>(site: &Site<T>, goal: &Goal, reach: f64, cx: &Context) -> f64 {
    let Some((row, slope)) = site.rows.first().zip(site.slopes.first()) else {
        return 1.0;
    };
    let faintest = Slope {
        value: goal.share.sqrt() * goal.known_length,
        error: slope.error * (row.len() as f64).sqrt(),
    };
    if !faintest.is_zero() || faintest.value == 0.0 {
        return 1.0;
    }
    (8.0 * faintest.error / faintest.value)
        .min(LONGEST_STRIDE * cx.domain.longest_step() / reach)
        .max(1.0)
}

/// Orthogonal rows of signs over `inputs`. Each input has a random sign of its own, so that no row
/// lines up with a direction of all-positive weights and its curvature.
fn hadamard_blocks(mut inputs: &[usize], cx: &Context) -> Vec<Row> {
    use rand::RngExt;

    let mut rng = cx.rng("block signs", inputs.len());
    let mut rows = Vec::with_capacity(inputs.len());
    while !inputs.is_empty() {
        let (block, rest) = inputs.split_at(LARGEST_BLOCK.min(1 << inputs.len().ilog2()));
        let flips: Vec<bool> = block.iter().map(|_| rng.random()).collect();
        let sign = |row: usize, column: usize| {
            if ((row & column).count_ones() % 2 == 1) == flips[column] {
                1.0
            } else {
                -1.0
            }
        };
        let row = |row| {
            block
                .iter()
                .enumerate()
                .map(|(column, &input)| (input, sign(row, column)))
                .collect()
        };
        rows.extend((0..block.len()).map(row));
        inputs = rest;
    }
    rows
}

fn system<T: Real>(site: &Site<T>, dim: usize) -> Result<System<T>> {
    let y = Array2::from_shape_fn((site.slopes.len(), 1), |(row, _)| {
        T::of(site.slopes[row].value)
    });
    let noise = Array1::from_elem(1, T::of(total_error(&site.slopes)));
    System::new(sensing(&site.rows, 1.0, dim)?, y)?.with_noise(noise)
}

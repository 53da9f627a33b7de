//! Gradients at a growing set of points, all on one growing set of inputs.

use ndarray::{Array1, Array2, Axis};

use super::group::{Row, Slope};
use super::hunt::{Goal, Hunt, Probe, Record};
use crate::context::Context;
use crate::decoder::System;
use crate::error::Result;
use crate::real::Real;
use crate::sampler::Lab;
use crate::sensing::Sensing;
use crate::statistics::rms;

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
}

impl<T: Real> Survey<T> {
    pub fn new() -> Self {
        Self {
            support: Vec::new(),
            sites: Vec::new(),
            record: Record::default(),
            hunts: 0,
            queries_per_row: 1,
        }
    }

    /// The least that another gradient costs.
    pub fn cost(&self) -> usize {
        (self.support.len() + 1) * self.queries_per_row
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
        let point = cx.domain.with_room(point, lab.reach()?);
        let mut site = Site {
            point,
            rows: Vec::new(),
            slopes: Vec::new(),
        };
        if !self.cover(&mut site, lab, cx)? {
            return Ok(());
        }
        self.hunt(&mut site, diligence, lab, cx)?;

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
        let found = Hunt::run(
            candidates,
            &mut self.probe(&site.point, stride, lab),
            &goal,
            &mut record,
            &mut rng,
        )?;
        (self.record, self.hunts) = (record, self.hunts + 1);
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

    fn probe<'p, 'a, 'f>(
        &'p mut self,
        point: &'p Array1<T>,
        stride: f64,
        lab: &'p mut Lab<'a, 'f, T>,
    ) -> LabProbe<'p, 'a, 'f, T> {
        LabProbe {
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

fn sensing<T: Real>(rows: &[Row], scale: f64, dim: usize) -> Result<Sensing<T>> {
    let convert = |row: &Row| {
        row.iter()
            .map(|&(input, entry)| (input, T::of(scale * entry)))
            .collect()
    };
    Sensing::from_sparse_rows(dim, &rows.iter().map(convert).collect::<Vec<_>>())
}

fn system<T: Real>(site: &Site<T>, dim: usize) -> Result<System<T>> {
    let y = Array2::from_shape_fn((site.slopes.len(), 1), |(row, _)| {
        T::of(site.slopes[row].value)
    });
    let noise = Array1::from_elem(1, T::of(total_error(&site.slopes)));
    System::new(sensing(&site.rows, 1.0, dim)?, y)?.with_noise(noise)
}

/// Slopes at one point, through the pipeline's oracle.
struct LabProbe<'p, 'a, 'f, T: Real> {
    lab: &'p mut Lab<'a, 'f, T>,
    point: &'p Array1<T>,
    /// A multiple of the oracle's step. Above 1 the lab may move the point to make room.
    stride: f64,
    queries_per_row: &'p mut usize,
}

impl<T: Real> Probe for LabProbe<'_, '_, '_, T> {
    fn slopes(&mut self, rows: &[Row]) -> Result<Option<Vec<Slope>>> {
        let phi = sensing(rows, self.stride, self.point.len())?;
        // Room is made as for a full vector of signs, so that all rows see the same point.
        let (reach, before) = (
            self.stride * self.lab.reach()?,
            self.lab.evaluator().queries().total(),
        );
        let point = self
            .lab
            .evaluator()
            .context()
            .domain
            .with_room(self.point.clone(), reach);
        let system = self.lab.measure(point.insert_axis(Axis(0)), &phi)?;
        let Some(noise) = system.noise().first().map(|noise| noise.f64()) else {
            return Ok(None);
        };
        if rows.len() > 2 {
            *self.queries_per_row =
                ((self.lab.evaluator().queries().total() - before) / rows.len()).min(2);
        }
        let error = noise / (rows.len() as f64).sqrt();
        Ok(Some(
            system
                .y()
                .iter()
                .map(|value| {
                    Slope {
                        value: value.f64(),
                        error,
                    }
                    .times(self.stride.recip())
                })
                .collect(),
        ))
    }

    fn affordable_rows(&self) -> usize {
        (self.lab.remaining().checked_div(*self.queries_per_row)).unwrap_or(usize::MAX)
    }
}

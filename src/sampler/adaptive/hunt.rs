//! Finding the inputs on which a gradient is not zero, by dividing them into groups.
//!
//! One query measures a group. Dividing it in two takes one more, since the other half follows by
//! subtraction, so a dense gradient costs d queries and no more. Groups that measure zero are
//! dropped, and faint ones are left alone. Once groups start to come out empty, the rest probably
//! hold one input each, which their moments locate: about 2.5 queries an input, whatever d is.

use rand::RngExt;

use super::group::{Group, Member, Row, Slope, runs, spread_positions, sum_row};
use crate::error::Result;
use crate::random::Generator;
use crate::statistics::median;

/// Weights vary in size down to this; smaller ones would lose signal to noise.
const LEAST_WEIGHT: f64 = 0.85;

/// Moments are measured while at least this share of all rows has emptied or solved a group.
const LEAST_YIELD: f64 = 0.4;

/// Once the goal is met, this many more rows and this multiple of those spent may go to a goal smaller
/// by this factor. That makes a sparse gradient exact and a fast-decaying one much better, without
/// chasing a slow decay through all d inputs.
const POLISH_ROWS: usize = 8;
const POLISH_FACTOR: f64 = 1.25;
const POLISHED_GOAL: f64 = 0.09;

/// A derivative below this share of a typical group that is left unopened is left too.
const KEPT_OVER_LEFT: f64 = 0.3;

/// What a faint group usually costs when it holds one input.
const ROWS_TO_LOCATE: usize = 2;

/// A gradient is not sparse if this many rows settle no group, with that many more for each that they
/// do. Sixteen groups all hold one of 30 inputs once in 20.
const ROWS_BEFORE_GIVING_UP: usize = 16;
const ROWS_PER_SETTLED: usize = 6;

/// Slopes are precise if their errors are under this share of the gradient.
const PRECISE: f64 = 1e-5;

/// Slopes at one point.
pub(super) trait Probe {
    /// The slope along each row, or `None` if they cannot all be had.
    fn slopes(&mut self, rows: &[Row]) -> Result<Option<Vec<Slope>>>;

    /// How many more rows the budget pays for.
    fn affordable_rows(&self) -> usize;
}

/// What a hunt is to achieve.
pub(super) struct Goal<'a> {
    /// The groups to start with.
    pub first_ways: usize,
    /// The least number of rows worth a round.
    pub min_rows: usize,
    /// The length of the part of the gradient that is already known.
    pub known_length: f64,
    /// The share of the gradient's energy that may stay unfound.
    pub share: f64,
    /// Whether to give up on a gradient that is not sparse, as the budget is too small to measure it whole.
    pub may_give_up: bool,
    /// The larger share that a tight budget allows, given the inputs found and the rows left.
    pub thrifty_share: &'a dyn Fn(usize, usize) -> f64,
}

/// How well moments have paid so far. It carries over from one gradient to the next.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Record {
    rows: usize,
    settled: usize,
}

/// How much of the gradient a hunt accounts for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Coverage {
    /// All: every other derivative is zero.
    Exact,
    /// What the goal or the budget allows.
    Enough,
    GivenUp,
}

pub(super) struct Hunt<'a, P> {
    probe: &'a mut P,
    goal: &'a Goal<'a>,
    record: &'a mut Record,
    /// The record when this hunt began.
    before: Record,
    open: Vec<Group>,
    found: Vec<(usize, Slope)>,
}

impl<'a, P: Probe> Hunt<'a, P> {
    /// The derivatives found among `candidates`.
    pub fn run(
        candidates: impl Iterator<Item = usize>,
        probe: &'a mut P,
        goal: &'a Goal<'a>,
        record: &'a mut Record,
        rng: &mut Generator,
    ) -> Result<(Vec<(usize, Slope)>, Coverage)> {
        let is_first_of_few = goal.may_give_up && goal.known_length == 0.0;
        let member = |input| {
            let uniform = 2.0 * rng.random::<f64>() - 1.0;
            let weight = LEAST_WEIGHT.copysign(uniform) + (1.0 - LEAST_WEIGHT) * uniform;
            Member {
                input,
                // Real inputs come in runs of one sign, of which a sum tells a decoder most.
                weight: if is_first_of_few {
                    weight.abs()
                } else {
                    weight
                },
                position: 0.0,
            }
        };
        let members: Vec<Member> = candidates.map(member).collect();
        let mut hunt = Self {
            probe,
            goal,
            before: *record,
            record,
            open: Vec::new(),
            found: Vec::new(),
        };
        let is_finished = hunt.search(&members)?;
        // Dividing a pair also finds a faint neighbour, for which each later gradient would pay.
        let left: Vec<f64> = hunt
            .open
            .iter()
            .map(|group| group.sum.value.abs())
            .collect();
        let faintest_kept = KEPT_OVER_LEFT * median(&left);
        hunt.found
            .retain(|(_, slope)| slope.value.abs() >= faintest_kept);
        let is_cut_short = !is_finished || hunt.probe.affordable_rows() == 0;
        let coverage = match is_finished && hunt.open.is_empty() {
            true => Coverage::Exact,
            false if hunt.is_fruitless() || is_first_of_few && is_cut_short => Coverage::GivenUp,
            false => Coverage::Enough,
        };
        Ok((hunt.found, coverage))
    }

    /// Returns false if the probe gave out, or the budget did.
    fn search(&mut self, members: &[Member]) -> Result<bool> {
        let parts = runs(
            members,
            self.goal
                .first_ways
                .max(self.goal.min_rows)
                .min(self.probe.affordable_rows()),
        );
        let Some(sums) = self.measure(parts.iter().map(|part| sum_row(part)).collect())? else {
            return Ok(false);
        };
        if sums.is_empty() {
            return Ok(members.is_empty());
        }
        for (members, sum) in parts.into_iter().zip(sums) {
            self.file(Group {
                members,
                sum,
                moment: None,
            });
        }

        if !self.open_while(usize::MAX, |hunt, _| hunt.needed(hunt.goal.share))? {
            return Ok(false);
        }
        let spent = (self.record.rows - self.before.rows) as f64;
        self.open_while(
            POLISH_ROWS + (POLISH_FACTOR * spent) as usize,
            Self::worth_polishing,
        )
    }

    /// Opens as many of the loudest groups as `wanted` says, round after round, for about
    /// `most_rows`. Returns false if the probe gave out.
    fn open_while(
        &mut self,
        most_rows: usize,
        wanted: impl Fn(&Self, usize) -> usize,
    ) -> Result<bool> {
        let limit = self.record.rows.saturating_add(most_rows);
        loop {
            self.open
                .sort_by(|a, b| b.sum.value.abs().total_cmp(&a.sum.value.abs()));
            if self.is_fruitless() && !self.open.is_empty() {
                return Ok(false);
            }
            let rows = limit
                .saturating_sub(self.record.rows)
                .min(self.probe.affordable_rows());
            let count = wanted(self, rows).min(self.widest_round(rows));
            let chosen: Vec<Group> = self.open.drain(..count).collect();
            if chosen.is_empty() || !self.advance(chosen)? {
                return Ok(count == 0);
            }
        }
    }

    fn is_fruitless(&self) -> bool {
        let (rows, settled) = (
            self.record.rows - self.before.rows,
            self.record.settled - self.before.settled,
        );
        // Under noise a group also settles by being faint, which is no sign of a sparse gradient.
        let sums = || {
            self.open
                .iter()
                .map(|group| group.sum)
                .chain(self.found.iter().map(|&(_, slope)| slope))
        };
        let length = sums().map(|sum| sum.value).fold(0.0, f64::hypot);
        let is_precise = sums().all(|sum| sum.error <= PRECISE * length);
        self.goal.may_give_up
            && rows >= ROWS_BEFORE_GIVING_UP + ROWS_PER_SETTLED * settled * usize::from(is_precise)
    }

    fn is_locating(&self) -> bool {
        self.record.settled as f64 >= LEAST_YIELD * self.record.rows as f64
    }

    /// How many of the loudest groups must be opened for the rest to hold at most `share`.
    fn needed(&self, share: f64) -> usize {
        let sums = || self.open.iter().map(|group| group.sum.value);
        let found = self.found.iter().map(|(_, slope)| slope.value);
        let length = found.chain(sums()).fold(self.goal.known_length, f64::hypot);
        let allowed = share.max((self.goal.thrifty_share)(
            self.found.len(),
            self.probe.affordable_rows(),
        ));
        let mut missed = 0.0;
        let faint = sums().rev().take_while(|sum| {
            missed += (sum / length).powi(2);
            missed <= allowed
        });
        self.open.len() - faint.count()
    }

    /// All the open groups if `rows` are likely to finish them, and otherwise the loudest.
    fn worth_polishing(&self, rows: usize) -> usize {
        let most = if self.is_locating() {
            ROWS_TO_LOCATE
        } else {
            usize::MAX
        };
        let rows_to_finish: usize = self
            .open
            .iter()
            .map(|group| most.min(group.members.len() - 1))
            .sum();
        if rows_to_finish <= rows {
            self.open.len()
        } else if rows < self.rows_to_follow() {
            0
        } else {
            self.needed(POLISHED_GOAL * self.goal.share)
        }
    }

    /// Only as many groups are opened as `rows` can follow down to single inputs.
    fn widest_round(&self, rows: usize) -> usize {
        (rows / self.rows_to_follow()).max(1).min(rows)
    }

    /// What it costs to follow the loudest group down to one input.
    fn rows_to_follow(&self) -> usize {
        let levels = |group: &Group| group.members.len().next_power_of_two().ilog2() as usize;
        if self.is_locating() {
            ROWS_TO_LOCATE
        } else {
            self.open.first().map_or(1, levels)
        }
    }

    /// Takes each chosen group one step further. Returns false if the probe gave out.
    fn advance(&mut self, chosen: Vec<Group>) -> Result<bool> {
        let locating = self.is_locating();
        let (mut to_locate, to_divide): (Vec<Group>, Vec<Group>) = chosen
            .into_iter()
            .partition(|group| locating && group.moment.is_none() && group.members.len() > 2);
        let spare = self
            .goal
            .min_rows
            .min(self.probe.affordable_rows())
            .saturating_sub(to_locate.len());
        let ways = 1 + (spare / to_divide.len().max(1)).max(1);
        let divisions: Vec<Vec<Vec<Member>>> =
            to_divide.iter().map(|group| group.divide(ways)).collect();

        to_locate
            .iter_mut()
            .for_each(|group| spread_positions(&mut group.members));
        let all_but_last = divisions.iter().flat_map(|parts| &parts[..parts.len() - 1]);
        let rows = to_locate
            .iter()
            .map(Group::moment_row)
            .chain(all_but_last.map(|part| sum_row(part)));
        let Some(slopes) = self.measure(rows.collect())? else {
            return Ok(false);
        };

        let mut slopes = slopes.into_iter();
        for (group, moment) in to_locate.into_iter().zip(slopes.by_ref()) {
            self.file(Group {
                moment: Some(moment),
                ..group
            });
        }
        let mut families = Vec::new();
        for (parent, parts) in to_divide.into_iter().zip(divisions) {
            let mut sums: Vec<Slope> = slopes.by_ref().take(parts.len() - 1).collect();
            sums.push(sums.iter().fold(parent.sum, |rest, &sum| rest - sum));
            let children = parts.into_iter().zip(sums).map(|(members, sum)| Group {
                members,
                sum,
                moment: None,
            });
            families.push((parent.moment.filter(|_| locating), children.collect()));
        }
        self.pass_moments_down(families)
    }

    /// A parent's moment gives that of one child, once those of the others are known.
    fn pass_moments_down(
        &mut self,
        mut families: Vec<(Option<Slope>, Vec<Group>)>,
    ) -> Result<bool> {
        let mut rows = Vec::new();
        for (_, children) in families.iter_mut().filter(|(moment, _)| moment.is_some()) {
            children
                .iter_mut()
                .for_each(|child| child.moment = child.implied_moment());
            rows.extend(
                children
                    .iter()
                    .filter(|child| child.moment.is_none())
                    .skip(1)
                    .map(Group::moment_row),
            );
        }
        let measured = self.measure(rows)?;
        let (complete, mut measured) = (measured.is_some(), measured.into_iter().flatten());
        for (moment, mut children) in families {
            let heir = children.iter().position(|child| child.moment.is_none());
            if let (Some(moment), Some(heir), true) = (moment, heir, complete) {
                for child in &mut children[heir + 1..] {
                    child.moment = child.moment.or_else(|| measured.next());
                }
                let others = children.iter().filter_map(|child| child.moment);
                children[heir].moment = Some(others.fold(moment, |rest, part| rest - part));
            }
            children.into_iter().for_each(|child| self.file(child));
        }
        Ok(complete)
    }

    /// Drops an empty group, records a solved one, and keeps any other open.
    fn file(&mut self, mut group: Group) {
        group.drop_blunt_moment();
        let is_large = usize::from(group.members.len() > 2);
        if group.sum.is_zero() {
            self.record.settled += is_large;
        } else if let Some(entries) = group.solve() {
            self.record.settled += is_large;
            self.found
                .extend(entries.into_iter().filter(|(_, slope)| !slope.is_zero()));
        } else {
            self.open.push(group);
        }
    }

    fn measure(&mut self, rows: Vec<Row>) -> Result<Option<Vec<Slope>>> {
        self.record.rows += rows.len();
        if rows.is_empty() {
            Ok(Some(Vec::new()))
        } else {
            self.probe.slopes(&rows)
        }
    }
}

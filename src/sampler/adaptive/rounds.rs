//! `learn` in a few rounds, each planned from the runs so far.
//!
//! Nothing waits for anything else: the first round holds the centre, a line for the noise, probes and
//! random points together. Later rounds lean their probes toward what is least known of the gradient,
//! until values are the better buy. There is no search for the span of an exact ridge, which takes a
//! round for each step.

use std::sync::Arc;

use ndarray::Array1;
use rand::RngExt;

use super::LEAST_BUDGET_FOR_SLOPES;
use super::compressive::{
    LEAST_ROWS, Log, MOST_ROWS, SHARE_FOR_VALUES, is_known_well, leaning_rows,
};
use super::group::{Row, runs};
use super::probed::{Centre, LINE};
use crate::check::Finding;
use crate::context::Context;
use crate::data::Subspace;
use crate::error::Result;
use crate::function::Evaluator;
use crate::random::Generator;
use crate::real::Real;
use crate::runs::Role;
use crate::sampler::Lab;
use crate::synthesizer::{Learner, Start};

/// The first round has this many random points, which give the scale of f and show how far it is from linear.
const FIRST_VALUES: usize = 5;

/// The first rows are sums over this many runs of neighbouring inputs, which often share a sign.
const SUMS: usize = 16;

/// Probes take at most this share of a run's only round, since nothing has shown that they pay.
const BLIND_SHARE: f64 = 0.7;

/// The share of the slopes that is held out to see how well the gradient is known.
const HELD_OUT_SHARE: f64 = 0.15;

/// Slopes whose errors are above this share of their size say less than values do.
const MOST_ERROR: f64 = 0.3;

/// If this many runs have all failed, no more are asked for.
const HOPELESS: usize = 32;

pub(super) fn learn<T: Real>(centre: Array1<T>, lab: &mut Lab<T>, cx: &Context) -> Result<()> {
    let centre = Centre::new(centre, cx)?;
    let mut log = read(&centre, lab.evaluator())?;
    let has_slopes = lab.remaining() >= LEAST_BUDGET_FOR_SLOPES || !log.0.is_empty();
    let mut is_first = true;
    while has_slopes && lab.remaining() > 0 {
        let f = lab.evaluator();
        let (paid, line) = (
            f.runs().len() + f.held_back(),
            missing_line(&centre, is_first, f)?,
        );
        let count = most_rows(&log, line.len(), is_first, lab, cx);
        let rows = next_rows(
            &centre,
            &log,
            count,
            &mut cx.rng("rows of a round", paid),
            lab,
            cx,
        )?;
        if rows.is_empty() {
            break;
        }
        let (f, known) = (lab.evaluator(), log.0.len());
        pay_for_a_round(&centre, line, rows, f, cx)?;
        (log, is_first) = (read(&centre, f)?, false);
        if log.0.len() <= known {
            break;
        }
    }
    conclude(&centre, log, lab, cx)
}

/// The slopes so far, with the noise measured anew.
fn read<T: Real>(centre: &Centre<T>, f: &mut Evaluator<T>) -> Result<Log> {
    if f.runs()
        .as_slice()
        .iter()
        .all(|run| run.role != Role::Probe)
    {
        return Ok(Log::default());
    }
    f.release(FIRST_VALUES.saturating_sub(f.runs().given_and_tests().1));
    centre.calibrate(f)?;
    Ok(centre.slopes(f))
}

/// The centre and the points of its line that have yet to be asked for.
fn missing_line<T: Real>(
    centre: &Centre<T>,
    is_first: bool,
    f: &Evaluator<T>,
) -> Result<Vec<(Role, Array1<T>)>> {
    let mut line = Vec::new();
    for (offset, point) in centre.line().filter(|_| is_first) {
        if !f.is_given(point.view())? {
            line.push((
                if offset == 0.0 {
                    Role::Chosen
                } else {
                    Role::Probe
                },
                point,
            ));
        }
    }
    Ok(line)
}

/// The probes that the next round has room for, beside so many points of the `line`.
fn most_rows<T: Real>(
    log: &Log,
    line: usize,
    is_first: bool,
    lab: &mut Lab<T>,
    cx: &Context,
) -> usize {
    let (least_values, f) = (lab.reserve_for_values(), lab.evaluator());
    let values = f.runs().given_and_tests().1 + f.held_back();
    let for_values =
        ((SHARE_FOR_VALUES * f.budget().unwrap_or(0) as f64) as usize).max(least_values);
    let room = match f.round_size() {
        size if is_first && size == f.remaining() && log.0.is_empty() => {
            (BLIND_SHARE * size as f64) as usize
        }
        size => size.saturating_sub(FIRST_VALUES.saturating_sub(values)),
    };
    let affordable = f
        .remaining()
        .saturating_sub(for_values.saturating_sub(values));
    // The probes of the line all measure one slope.
    let useful = (cx.dim() + LINE.len() - 1).min(MOST_ROWS);
    let unknown = useful.saturating_sub(log.0.len() + line.saturating_sub(1));
    room.min(affordable).saturating_sub(line).min(unknown)
}

/// Up to `count` rows to probe along, or none if values are the better buy.
fn next_rows<T: Real>(
    centre: &Centre<T>,
    log: &Log,
    count: usize,
    rng: &mut Generator,
    lab: &mut Lab<T>,
    cx: &Context,
) -> Result<Vec<Row>> {
    let (dim, known) = (cx.dim(), log.0.len());
    if count == 0 || known <= 2 * LEAST_ROWS {
        return Ok(blind_rows(count, dim, rng));
    }
    let f = lab.evaluator();
    let (Some((origin, value)), Some(calibration)) = (centre.origin(f.runs()), f.calibration())
    else {
        return Ok(Vec::new());
    };
    if centre.error(centre.step(f), value, f) > MOST_ERROR * calibration.slope {
        return Ok(Vec::new());
    }
    let held_out = ((HELD_OUT_SHARE * known as f64) as usize).max(LEAST_ROWS);
    let decode = |log: &Log| Ok::<_, crate::Error>(lab.decoder().decode(&log.system(dim)?)?.pop());
    let earlier = Log(log.0[..known - held_out].to_vec());
    let Some((earlier, estimate)) = decode(&earlier)?.zip(decode(log)?) else {
        return Ok(Vec::new());
    };
    let missed = log.missed(&earlier, dim, held_out);
    Ok(match is_known_well(&earlier, missed, &origin, lab)? {
        true => Vec::new(),
        false => leaning_rows(&estimate, dim, count, rng),
    })
}

/// Rows for a gradient of which nothing is known.
fn blind_rows(count: usize, dim: usize, rng: &mut Generator) -> Vec<Row> {
    let ones = Vec::from_iter((0..dim).map(|input| (input, 1.0)));
    let mut rows = runs(
        &ones,
        if count + 1 >= dim {
            count
        } else {
            SUMS.min(count / 2)
        },
    );
    let mut signs = || {
        (0..dim)
            .map(|input| (input, if rng.random() { 1.0 } else { -1.0 }))
            .collect()
    };
    rows.resize_with(count, &mut signs);
    rows
}

/// Pays for the `line`, a probe along each of `rows`, and random points to fill the round.
fn pay_for_a_round<T: Real>(
    centre: &Centre<T>,
    line: Vec<(Role, Array1<T>)>,
    rows: Vec<Row>,
    f: &mut Evaluator<T>,
    cx: &Context,
) -> Result<()> {
    let (mut roles, line): (Vec<Role>, Vec<Array1<T>>) = line.into_iter().unzip();
    roles.resize(line.len() + rows.len(), Role::Probe);
    let tests = f.round_size().saturating_sub(roles.len());
    let (base, step, cx) = (centre.point.clone(), centre.step(f), cx.clone());
    let purpose = format!("round after {}", f.runs().len() + f.held_back());
    let recipe = move |index: usize| match index.checked_sub(line.len()).map(|row| rows.get(row)) {
        None => line[index].clone(),
        Some(Some(row)) => {
            let mut probe = base.clone();
            row.iter()
                .for_each(|&(input, entry)| probe[input] += T::of(step * entry));
            probe
        }
        Some(None) => cx.domain.draw(&mut cx.rng(&purpose, index)),
    };
    f.pay_ahead(roles, tests, Arc::new(recipe))
}

/// Fits the model to the slopes and the values, and spends the rounds that are left on random points.
fn conclude<T: Real>(centre: &Centre<T>, log: Log, lab: &mut Lab<T>, cx: &Context) -> Result<()> {
    let mut start = Start::from_span(&Subspace::empty(cx.dim()), false);
    if let Some((origin, value)) = centre.origin(lab.runs()).filter(|_| !log.0.is_empty()) {
        lab.keep(log.system(cx.dim())?);
        start.span = lab.estimate(&lab.decode()?)?;
        start.slopes = Some(log.slopes(origin.mapv(T::f64), value));
    }
    let mut learner = Learner::new(start, lab.evaluator())?;
    loop {
        let f = lab.evaluator();
        if f.failures().len() >= HOPELESS.max(f.runs().len() + f.held_back()) {
            lab.sampled.findings.push(Finding::TooManyFailures);
            return Ok(());
        }
        learner.refit(f)?;
        if let Some(end) = learner.buy(f)? {
            return lab.conclude(learner, end);
        }
    }
}

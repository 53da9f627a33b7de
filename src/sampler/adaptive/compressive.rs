//! Compressive sensing of one gradient, for when it is not sparse and d calls are too many.
//!
//! Rows are random signs, scaled toward the entries of which the decoder is least sure. Each round's
//! slopes first test the estimate, and sensing stops when they are predicted well.

use ndarray::{Array1, Array2, Axis};
use rand::RngExt;

use super::group::{Row, Slope};
use super::hunt::Probe;
use super::probe::LabProbe;
use crate::context::Context;
use crate::decoder::{Column, System};
use crate::error::Result;
use crate::fitting::Slopes;
use crate::linalg;
use crate::random::Generator;
use crate::real::Real;
use crate::runs::Role;
use crate::sampler::Lab;
use crate::sensing::Sensing;
use crate::statistics::{median, standard_deviation};

/// A round adds this share of the rows so far, and at least that many.
const GROWTH: f64 = 0.2;
pub(super) const LEAST_ROWS: usize = 8;

/// Decoding costs the square of the rows, so there are never more than this.
pub(super) const MOST_ROWS: usize = 1500;

/// The oracle's step is at most a quarter, so entries up to this keep a probe in the domain.
const LARGEST_ENTRY: f64 = 3.0;

/// An exact fit is believed if the noise is under this share of the slopes, or if it has that many rows
/// for each entry.
const TRUSTED_NOISE: f64 = 1e-3;
const ROWS_PER_ENTRY: usize = 4;

/// Sensing leaves this share of a budget to values.
pub(super) const SHARE_FOR_VALUES: f64 = 0.17;

/// It stops when it misses this share of the gradient, over the budget.
const MISSED_TIMES_BUDGET: f64 = 0.2;

/// It also stops at this part of the share that is not linear, since values then buy more. A few runs
/// can overstate that share, so it has a limit.
const MISSED_OVER_CURVED: f64 = 0.1;
const MOST_CURVED: f64 = 0.4;

/// Measures until the gradient is known well enough, in rounds of at least `least` rows. If the decoder
/// finds it exactly it is returned, and otherwise the lab is left with all the rows.
pub(super) fn sense<T: Real>(
    probe: &mut LabProbe<T>,
    least: usize,
    cx: &Context,
) -> Result<Option<Column<T>>> {
    let (dim, decoder) = (cx.dim(), probe.lab.decoder());
    let mut rng = cx.rng("sensing", probe.lab.runs().len());
    let budget = probe.lab.evaluator().budget().unwrap_or(usize::MAX) as f64;
    probe.reserve = probe.reserve.max((SHARE_FOR_VALUES * budget) as usize);
    let mut is_enough = false;
    loop {
        let Some(log) = probe.log.as_ref().filter(|log| !log.0.is_empty()) else {
            return Ok(None);
        };
        let system = log.system(dim)?;
        let Some(column) = decoder.decode(&system)?.pop() else {
            return Ok(None);
        };
        let rows = log.next_rows(&column, dim, [least, probe.affordable_rows()], &mut rng);
        // Under noise a compressible gradient can pass for a sparse one, unless it stays very sparse.
        let is_precise = system.noise()[0] < T::of(TRUSTED_NOISE) * linalg::norm(system.y());
        let is_last = is_enough || rows.is_empty();
        let is_sure = is_precise || is_last && ROWS_PER_ENTRY * column.indices.len() < log.0.len();
        if column.stop.is_success() && is_sure {
            return Ok(Some(column));
        } else if is_last || probe.slopes(&rows)?.is_none() {
            probe.lab.keep(system);
            return Ok(None);
        }
        let missed = (probe.log.as_ref()).map_or(0.0, |log| log.missed(&column, dim, rows.len()));
        is_enough = is_known_well(&column, missed, probe.point, probe.lab)?;
    }
}

/// Whether values are a better buy than more slopes, for a `gradient` at `point` that has `missed` this
/// share of its energy.
pub(super) fn is_known_well<T: Real>(
    gradient: &Column<T>,
    missed: f64,
    point: &Array1<T>,
    lab: &mut Lab<T>,
) -> Result<bool> {
    let budget = lab.evaluator().budget().unwrap_or(usize::MAX) as f64;
    let curved = (curved_share(gradient, point, lab)? - missed).min(MOST_CURVED);
    Ok(missed < (MISSED_TIMES_BUDGET / budget).max(MISSED_OVER_CURVED * curved))
}

/// Every slope measured at one point. The rows of group tests are rows like any others.
#[derive(Default)]
pub(super) struct Log(pub Vec<(Row, Slope)>);

impl Log {
    fn rows(&self, dim: usize) -> Array2<f64> {
        let mut rows = Array2::zeros((self.0.len(), dim));
        for (mut dense, (row, _)) in rows.rows_mut().into_iter().zip(&self.0) {
            row.iter().for_each(|&(input, entry)| dense[input] = entry);
        }
        rows
    }

    pub fn slopes(&self, origin: Array1<f64>, value: f64) -> Slopes {
        Slopes {
            rows: self.rows(origin.len()),
            slopes: self.0.iter().map(|(_, slope)| slope.value).collect(),
            errors: self.0.iter().map(|(_, slope)| slope.error).collect(),
            origin,
            value,
        }
    }

    /// A system has one error for all its rows, so the worse ones are scaled down to it.
    pub fn system<T: Real>(&self, dim: usize) -> Result<System<T>> {
        let Slopes {
            rows,
            slopes,
            errors,
            ..
        } = self.slopes(Array1::zeros(dim), 0.0);
        let error = median(&errors.to_vec());
        let weights = errors
            .mapv(|own| if own > error { error / own } else { 1.0 })
            .insert_axis(Axis(1));
        let phi = Sensing::from_dense((rows * &weights).mapv(T::of).view())?;
        let noise = (error * (slopes.len() as f64).sqrt()).min(T::max_value().f64());
        System::new(phi, (slopes.insert_axis(Axis(1)) * weights).mapv(T::of))?
            .with_noise(Array1::from_elem(1, T::of(noise)))
    }

    /// The next round's rows, at most `affordable`.
    pub fn next_rows<T: Real>(
        &self,
        estimate: &Column<T>,
        dim: usize,
        [least, affordable]: [usize; 2],
        rng: &mut Generator,
    ) -> Vec<Row> {
        let known = self.0.len();
        let wanted = ((GROWTH * known as f64) as usize)
            .max(LEAST_ROWS)
            .max(least);
        let most = affordable.min(MOST_ROWS.min(dim).saturating_sub(known));
        let count = if 3 * wanted > 2 * most { most } else { wanted };
        leaning_rows(estimate, dim, count, rng)
    }

    /// The share of the gradient's energy that `estimate` misses, judged by the last `count` slopes.
    pub fn missed<T: Real>(&self, estimate: &Column<T>, dim: usize, count: usize) -> f64 {
        let (gradient, fresh) = (
            estimate.to_dense(dim).mapv(T::f64),
            &self.0[self.0.len() - count..],
        );
        let length = linalg::norm(gradient.view());
        // The rows lean toward the doubtful entries, so they tell only the scale of the variances.
        let variances = variances(estimate, dim);
        let (mut missed, mut expected) = (0.0, 0.0);
        for (row, slope) in fresh {
            let predicted: f64 = row
                .iter()
                .map(|&(input, entry)| entry * gradient[input])
                .sum();
            missed += ((predicted - slope.value) / length).powi(2);
            expected += row
                .iter()
                .map(|&(input, entry)| entry * entry * variances[input])
                .sum::<f64>();
        }
        missed / expected * variances.sum()
    }
}

/// Rows of random signs, larger where `estimate` is less sure.
pub(super) fn leaning_rows<T: Real>(
    estimate: &Column<T>,
    dim: usize,
    count: usize,
    rng: &mut Generator,
) -> Vec<Row> {
    let sizes = variances(estimate, dim).sqrt();
    // As long as a row of signs, for which the oracle chose its step.
    let sizes = &sizes * ((dim as f64).sqrt() / linalg::norm(sizes.view())).min(LARGEST_ENTRY);
    let mut signed = |&size: &f64| if rng.random() { size } else { -size };
    (0..count)
        .map(|_| sizes.iter().map(&mut signed).enumerate().collect())
        .collect()
}

/// The variance of each entry over the largest. They are equal if the decoder knows none.
fn variances<T: Real>(estimate: &Column<T>, dim: usize) -> Array1<f64> {
    let variances = Array1::from_shape_fn(dim, |input| estimate.variance(input).unwrap_or(1.0));
    match linalg::largest_magnitude(variances.view()) {
        largest if largest.is_normal() => {
            variances.mapv(|variance| (variance / largest).max(f64::EPSILON))
        }
        _ => Array1::ones(dim),
    }
}

/// The share of the variance that a plane with this gradient at `point` misses, at the random runs so far.
fn curved_share<T: Real>(gradient: &Column<T>, point: &Array1<T>, lab: &mut Lab<T>) -> Result<f64> {
    let Some(value) = lab.evaluator().known_value(point.view())? else {
        return Ok(0.0);
    };
    let spread = lab.evaluator().context().domain.variance().sqrt();
    let (runs, gradient) = (lab.runs(), gradient.to_dense(point.len()));
    let misfit = |index: usize| {
        let rise = runs
            .sound_value(index)
            .filter(|_| runs.as_slice()[index].role != Role::Probe)?
            - value;
        Some((rise - gradient.dot(&(runs.normalised(index)? - point))).f64())
    };
    let misfits = Vec::from_iter((0..runs.len()).filter_map(misfit));
    Ok((standard_deviation(&misfits) / (spread * linalg::norm(gradient.view()).f64())).powi(2))
}

/// The slopes at `point` that runs given as its probes hold.
pub(super) fn given_slopes<T: Real>(point: &Array1<T>, lab: &mut Lab<T>) -> Result<Log> {
    let (probes, f) = (lab.runs().given_probes(point.view()), lab.evaluator());
    let value = if probes.is_empty() {
        None
    } else {
        f.values_at(point.view().insert_axis(Axis(0)))?[0]
    };
    let (Some(value), Some(known)) = (value, f.calibration()) else {
        return Ok(Log::default());
    };
    let slope = |(offset, other): (Array1<T>, T)| {
        let step = linalg::largest_magnitude(offset.view()).f64();
        let row = offset.iter().map(|entry| entry.f64() / step).enumerate();
        let error =
            2_f64.sqrt() * known.noise_at(value.f64()) / step + known.curvature * step / 2.0;
        (
            row.filter(|&(_, entry)| entry != 0.0).collect(),
            Slope {
                value: (other - value).f64() / step,
                error,
            },
        )
    };
    Ok(Log(probes.into_iter().take(MOST_ROWS).map(slope).collect()))
}

//! The noise and the slopes of f at one point, read from whatever runs lie near it.
//!
//! Offsets are those of the points as they were really run, so probes may have been rounded on their way,
//! or have come from another plan.

use ndarray::{Array1, Array2, Axis};
use rand::RngExt;

use super::compressive::{Log, MOST_ROWS};
use super::group::Slope;
use crate::context::Context;
use crate::error::Result;
use crate::function::{Calibration, Evaluator};
use crate::linalg::{self, LeastSquares};
use crate::real::Real;
use crate::runs::{Role, Runs, distance};
use crate::statistics::{rms, standard_deviation};

/// The step of probes that are placed before the noise is known, as a share of the half-width. Curvature
/// then spoils a slope by about 0.2%, and so does printing f to six digits.
const FIRST_STEP: f64 = 0.004;

/// Under noise later steps grow up to this. Probes are those within three times as far.
const LONGEST_STEP: f64 = 0.03;

/// Where a line through the centre is probed, in steps. A parabola leaves two degrees of freedom for the
/// noise. Uneven, since on a regular grid rounded values can lie exactly on one.
pub(super) const LINE: [f64; 4] = [1.0, -1.0, 0.57, -0.41];

/// A point near the middle of the domain, and a line of random signs through it.
pub(super) struct Centre<T> {
    pub point: Array1<T>,
    signs: Array1<T>,
    /// The spread of a uniform point, over that in a box.
    scale: f64,
    first_step: f64,
}

impl<T: Real> Centre<T> {
    pub fn new(point: Array1<T>, cx: &Context) -> Result<Self> {
        let scale = (3.0 * cx.domain.variance()).sqrt();
        cx.domain.require_resolved::<T>(LONGEST_STEP * scale)?;
        let mut rng = cx.rng("line of a round", 0);
        let sign = || if rng.random() { T::one() } else { -T::one() };
        Ok(Self {
            point: cx.domain.with_room(point, 3.0 * LONGEST_STEP * scale),
            signs: Array1::from_shape_simple_fn(cx.dim(), sign),
            scale,
            first_step: (FIRST_STEP * scale).max(cx.domain.shortest_step::<T>()),
        })
    }

    /// The centre and the points of the line, each with its offset in steps.
    pub fn line(&self) -> impl Iterator<Item = (f64, Array1<T>)> {
        let at = |offset: f64| &self.point + &self.signs * T::of(offset * self.first_step);
        [0.0]
            .into_iter()
            .chain(LINE)
            .map(move |offset| (offset, at(offset)))
    }

    /// The step of least error, as far as the noise is known.
    pub fn step(&self, f: &Evaluator<T>) -> f64 {
        let best = (f.calibration()).map(|known| 2.0 * (known.noise / known.curvature).sqrt());
        (best.unwrap_or(0.0).max(self.first_step)).min(LONGEST_STEP * self.scale)
    }

    /// The likely error of a slope that is measured over `step`.
    pub fn error(&self, step: f64, value: f64, f: &Evaluator<T>) -> f64 {
        let curvature = f.calibration().map_or(0.0, |known| known.curvature);
        // A noise too slight for the line to show may still spoil a shorter step.
        2_f64.sqrt() * f.noise_at(value) / step + curvature * step.max(self.first_step) / 2.0
    }

    /// The offset in steps and the value of each run on the line, and how far their inputs are off it in
    /// the root mean square.
    fn along_the_line(&self, f: &Evaluator<T>) -> Result<(Vec<(f64, f64)>, f64)> {
        let (runs, dim) = (f.runs(), self.signs.len() as f64);
        let (mut samples, mut across, mut first) = (Vec::new(), Vec::new(), None);
        for (_, asked) in self.line() {
            let value = f.known_value(asked.view())?;
            let same = (0..runs.len()).filter(|&index| runs.sound_value(index) == value);
            let Some((point, value)) = nearest(runs, same, &asked) else {
                continue;
            };
            let offset = &point - &*first.get_or_insert_with(|| point.clone());
            let along = offset.dot(&self.signs).f64() / dim;
            samples.push((along / self.first_step, value));
            across.push(
                linalg::norm((offset - &self.signs * T::of(along)).view()).f64() / dim.sqrt(),
            );
        }
        Ok((samples, rms(&across)))
    }

    /// Gives `f` the noise and the curvature along the line, as far as that has values.
    pub fn calibrate(&self, f: &mut Evaluator<T>) -> Result<()> {
        let (samples, straying) = self.along_the_line(f)?;
        let runs = f.runs();
        let apart = (0..runs.len()).filter(|&index| runs.as_slice()[index].role != Role::Probe);
        let values = Vec::from_iter(apart.filter_map(|index| Some(runs.sound_value(index)?.f64())));
        let mut slope = standard_deviation(&values) / f.context().domain.variance().sqrt();
        let (mut noise, mut curvature, step) = (0.0, 0.0, self.first_step);
        if let freedom @ 1.. = samples.len().saturating_sub(3) {
            let changes = Array1::from_iter(samples.iter().map(|sample| sample.1 - samples[0].1));
            let powers = Array2::from_shape_fn((samples.len(), 3), |(row, power)| {
                samples[row].0.powi(power as i32)
            });
            let parabola = LeastSquares::new(powers.view())?;
            let coefficients = parabola.solve_one(changes.view());
            let residual = parabola.residual(changes.view().insert_axis(Axis(1)));
            let scatter = linalg::norm(residual.view()) / (freedom as f64).sqrt();
            let above_noise = |term: f64| (term.abs() - 4.0 * scatter).max(0.0);
            slope = slope.max(above_noise(coefficients[1]) / step);
            curvature = 2.0 * above_noise(coefficients[2]) / step / step;
            // A smooth f leaves its cubic term, and its slope across the line where points stray from that.
            noise =
                (scatter - curvature.max(slope) * step.powi(3) - 2.0 * slope * straying).max(0.0);
        }
        let noise = noise.max(f.context().domain.resolution::<T>() * slope);
        f.set_calibration(Calibration::known(
            self.point.clone(),
            noise,
            slope,
            curvature,
        ));
        Ok(())
    }

    /// The run that stands for the centre, and its value. That is a probe if the centre's own run failed.
    pub fn origin(&self, runs: &Runs<T>) -> Option<(Array1<T>, f64)> {
        nearest(runs, 0..runs.len(), &self.point)
    }

    /// The slope from the origin to each probe near it.
    pub fn slopes(&self, f: &Evaluator<T>) -> Log {
        let runs = f.runs();
        let Some((origin, value)) = self.origin(runs) else {
            return Log::default();
        };
        let reach = f64::MIN_POSITIVE..=4.0 * LONGEST_STEP * self.scale;
        let slope = |index: usize| {
            let offset = (runs.normalised(index)? - &origin).mapv(T::f64);
            let step =
                Some(linalg::largest_magnitude(offset.view())).filter(|s| reach.contains(s))?;
            let slope = Slope {
                value: (runs.sound_value(index)?.f64() - value) / step,
                error: self.error(step, value, f).max(f64::MIN_POSITIVE),
            };
            let row = (offset / step).into_iter().enumerate();
            Some((row.filter(|&(_, entry)| entry != 0.0).collect(), slope))
        };
        let probes = (0..runs.len()).filter(|&index| runs.as_slice()[index].role == Role::Probe);
        Log(probes.filter_map(slope).take(MOST_ROWS).collect())
    }
}

/// The point and the value of the sound run `among` these that is nearest to `point`.
fn nearest<T: Real>(
    runs: &Runs<T>,
    among: impl Iterator<Item = usize>,
    point: &Array1<T>,
) -> Option<(Array1<T>, f64)> {
    let sound = among.filter_map(|index| {
        let (value, other) = (runs.sound_value(index)?.f64(), runs.normalised(index)?);
        Some((distance(other.view(), point.view()), other, value))
    });
    let (_, nearest, value) = sound.min_by(|a, b| a.0.total_cmp(&b.0))?;
    Some((nearest, value))
}

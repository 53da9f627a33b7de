//! Measuring the noise of f, and the scales that decide a finite-difference step.

use std::sync::Arc;

use ndarray::{Array1, Axis};

use super::Evaluator;
use super::line::{
    LINE_ATTEMPTS, Line, along_signs, digits_of, fit_line, untied_line, wide_curvature,
};
use crate::context::Context;
use crate::error::Result;
use crate::real::Real;
use crate::runs::Role;
use crate::statistics::{median, rms, standard_deviation};

const FIRST_POINTS: usize = 4;

/// Variation on 2% of the domain escapes this many points in under 1% of runs.
const MOST_POINTS: usize = 256;

/// A function that fails this often in a row is not worth more queries.
const MOST_FAILURES_IN_A_ROW: usize = 32;

/// A value varies if it is this many standard deviations of rounding from the median.
const VARIATION_SIGMAS: f64 = 8.0;

/// A cubic fits a smooth f to rounding over this distance, and six digits still change within it.
const LINE_LENGTH: f64 = 2e-4;

/// Below this share of the slope, noise is so small that a rough estimate of it is enough.
const SLIGHT_NOISE: f64 = 1e-10;

/// A tight budget first tries a straight line of three points, this many times the root of the
/// resolution long. If the noise on it is under that share of the slope, nothing more is spent.
const BRIEF_LENGTH: f64 = 8.0;
const SLIGHT_UNDER_A_TIGHT_BUDGET: f64 = 1e-6;

/// Values with no more digits than this were printed or held in `f32`.
pub(super) const PRINTED_DIGITS: i32 = 9;

/// The stream of that line's signs, out of the way of the others.
const BRIEF: usize = usize::MAX;

/// A line is long enough for the last digit of f to change about this often.
const STEPS_OF_A_DIGIT: f64 = 20.0;

/// Noise that is this many times the known one is no chance, and spoils slopes.
const LOUDER: f64 = 30.0;

/// What a few queries show about f, along vectors of signs in normalised coordinates.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Calibration<T> {
    /// A point where f varies, or `None` if none was found.
    pub point: Option<Array1<T>>,
    /// The number of points at which f gave a value in the search for it.
    pub searched: usize,
    /// The standard deviation of the error in f.
    pub noise: f64,
    /// The typical size of a first derivative.
    pub slope: f64,
    /// The typical size of a second derivative; at least `slope`.
    pub curvature: f64,
    /// The significant decimal digits of f, if their rounding is the noise.
    digits: Option<i32>,
}

impl<T: Real> Calibration<T> {
    /// The noise at a value of this size: rounding grows with the value.
    pub fn noise_at(&self, value: f64) -> f64 {
        let printed = self
            .digits
            .map_or(0.0, |digits| last_digit(value, digits) / 12_f64.sqrt());
        self.noise
            .max(printed)
            .max(T::epsilon().f64() * value.abs())
    }

    /// From a stage that has measured these itself, at `point`.
    pub(crate) fn known(point: Array1<T>, noise: f64, slope: f64, curvature: f64) -> Self {
        Self {
            point: Some(point),
            searched: 1,
            noise,
            slope,
            curvature: curvature.max(slope),
            digits: None,
        }
    }

    /// A guess at the size of a third derivative: each order grows by the same factor.
    pub(crate) fn third_derivative(&self) -> f64 {
        if self.slope > 0.0 {
            self.curvature * (self.curvature / self.slope)
        } else {
            0.0
        }
    }

    pub(super) fn measure(f: &mut Evaluator<T>) -> Result<Self> {
        let domain = f.context().domain.clone();
        let resolution = domain.resolution::<T>();
        let length = LINE_LENGTH
            .max(resolution.sqrt())
            .min(domain.longest_step());
        domain.require_resolved::<T>(length)?;

        let (values, varying) = find_variation(f, length)?;
        let mut calibration = Self {
            point: None,
            searched: values.len(),
            noise: 0.0,
            slope: standard_deviation(&values) / domain.variance().sqrt(),
            curvature: 0.0,
            digits: None,
        };
        let Some(&largest) = varying.first() else {
            return Ok(calibration);
        };
        // The centre will not do if f fails there, or is on a plateau.
        let is_alone = |&value: &f64| values.iter().filter(|&&other| other == value).count() == 1;
        let at_centre = f
            .centre()
            .map(|centre| f.known_value(centre.view()))
            .transpose()?;
        let at_centre = at_centre.flatten().map(T::f64).filter(is_alone);
        let (index, value) = at_centre.map_or(largest, |value| (0, value));
        let mut point = search_point(f.context(), f.centre(), index, length);
        // A line on which the last digit of f hardly changes would be wasted.
        let digits = values
            .iter()
            .map(|&value| digits_of::<T>(value))
            .max()
            .unwrap_or(0);
        let resolved = STEPS_OF_A_DIGIT * last_digit(value, digits) / calibration.slope;
        let first_length = if at_centre.is_some() {
            length.max(resolved)
        } else {
            length
        };
        let brief = f.affordable_error().map(|allowed| {
            // A program that prints few digits is likely to read few too.
            let shortest = if digits <= PRINTED_DIGITS {
                length
            } else {
                BRIEF_LENGTH * resolution.sqrt()
            };
            let line = fit_line(
                f,
                &point,
                BRIEF,
                shortest.max(resolved).min(domain.longest_step()),
                1,
            )?;
            Ok(line.filter(|line| line.noise <= allowed * calibration.slope))
        });
        if let Some(line) = brief.transpose()?.flatten() {
            calibration.slope = calibration.slope.max(line.slope);
            calibration.noise = line.noise;
            calibration.digits = Some(digits).filter(|&digits| digits <= PRINTED_DIGITS);
            if line.noise > SLIGHT_UNDER_A_TIGHT_BUDGET * calibration.slope {
                calibration.curvature = wide_curvature(f, &point, line.noise)?;
            }
        } else if let Some(line) = untied_line(f, &point, 0, first_length)? {
            calibration.slope = calibration.slope.max(line.slope);
            calibration.noise = line.noise;
            if line.noise <= SLIGHT_NOISE * calibration.slope {
                calibration.curvature = line.curvature;
            } else {
                let other = search_point(
                    f.context(),
                    f.centre(),
                    varying
                        .iter()
                        .find(|other| other.0 != index)
                        .unwrap_or(&largest)
                        .0,
                    length,
                );
                if calibration.confirm_noise(f, &line, value, &other, length)? {
                    point = other;
                }
                calibration.curvature = wide_curvature(f, &point, calibration.noise)?;
            }
        }
        calibration.noise = calibration
            .noise_at(value)
            .max(resolution * calibration.slope);
        calibration.curvature = calibration.curvature.max(calibration.slope);
        calibration.point = Some(point);
        Ok(calibration)
    }

    /// Noise may differ from place to place. One call so near `point` that f can change by little more
    /// than its noise shows that, and a line then measures it.
    pub(super) fn confirm_at(&mut self, f: &mut Evaluator<T>, point: &Array1<T>) -> Result<()> {
        let (domain, index) = (f.context().domain.clone(), f.runs().len());
        let step = (self.noise / self.slope).max(domain.shortest_step::<T>());
        if step >= LINE_LENGTH {
            return Ok(());
        }
        f.values_at(point.view().insert_axis(Axis(0)))?;
        let [(_, ahead), (_, value)] =
            along_signs(f, point, LINE_ATTEMPTS * index - 1, step, &[1.0])?[..]
        else {
            return Ok(());
        };
        let known = self.noise_at(value);
        if (ahead - value).abs() > LOUDER * (known + step * self.slope)
            && let Some(line) = untied_line(
                f,
                point,
                index,
                LINE_LENGTH.max(domain.resolution::<T>().sqrt()),
            )?
            && line.noise > LOUDER * known
        {
            self.noise = line.noise;
            self.curvature = wide_curvature(f, point, line.noise)?.max(self.slope);
        }
        Ok(())
    }

    /// Real noise sets the step and every threshold, so three degrees of freedom are too few.
    /// Returns whether `other` is far quieter, and so the place for slopes.
    fn confirm_noise(
        &mut self,
        f: &mut Evaluator<T>,
        first: &Line,
        value: f64,
        other: &Array1<T>,
        length: f64,
    ) -> Result<bool> {
        let digit = last_digit(value, first.digits);
        if (digit / 30.0..digit).contains(&first.noise) {
            self.digits = Some(first.digits);
            self.noise = digit / 12_f64.sqrt();
        } else if let Some(second) = untied_line(f, other, 1, length)? {
            // Noise that is a thousand times smaller elsewhere was a kink, a jump or a noisy region.
            if second.noise < 1e-3 * first.noise {
                self.noise = second.noise;
                return Ok(true);
            }
            self.noise = rms(&[first.noise, second.noise]);
        }
        Ok(false)
    }
}

/// The value of a one in the last of `digits` significant places.
pub(super) fn last_digit(value: f64, digits: i32) -> f64 {
    10_f64.powf(value.abs().log10().floor() + f64::from(1 - digits))
}

/// The `centre` if there is one, and then random points.
fn search_point<T: Real>(
    cx: &Context,
    centre: Option<&Array1<T>>,
    index: usize,
    room: f64,
) -> Array1<T> {
    let point = centre.filter(|_| index == 0).cloned();
    let point = point.unwrap_or_else(|| cx.domain.draw(&mut cx.rng("calibration point", index)));
    cx.domain.with_room(point, room)
}

/// Draws points until some differ. Returns all values, and the index and value of those that
/// stand out, largest first: that is where rounding is worst.
#[allow(clippy::type_complexity, reason = "used once, and described above")]
fn find_variation<T: Real>(
    f: &mut Evaluator<T>,
    room: f64,
) -> Result<(Vec<f64>, Vec<(usize, f64)>)> {
    let (mut found, mut drawn): (Vec<(usize, f64)>, usize) = (Vec::new(), 0);
    loop {
        let count = drawn.max(FIRST_POINTS).max(f.min_batch());
        let (cx, centre) = (f.context().clone(), f.centre().cloned());
        let has_centre = centre.is_some() && drawn == 0;
        let role = |index| {
            if has_centre && index == 0 {
                Role::Chosen
            } else {
                Role::Test
            }
        };
        let recipe = Arc::new(move |index| search_point(&cx, centre.as_ref(), drawn + index, room));
        let batch = f.values_as(count, role, Some(recipe.clone()), &*recipe)?;
        found.extend(
            (drawn..)
                .zip(batch)
                .filter_map(|(index, value)| Some((index, value?.f64()))),
        );
        drawn += count;

        let values: Vec<f64> = found.iter().map(|&(_, value)| value).collect();
        let centre = median(&values);
        let threshold = VARIATION_SIGMAS * T::epsilon().f64() * centre.abs();
        let mut varying = found.clone();
        varying.retain(|(_, value)| (value - centre).abs() > threshold);
        varying.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        let hopeless = found.is_empty() && drawn >= MOST_FAILURES_IN_A_ROW;
        if !varying.is_empty() || hopeless || drawn >= MOST_POINTS || f.remaining() == 0 {
            return Ok((values, varying));
        }
    }
}

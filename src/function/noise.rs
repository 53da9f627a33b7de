//! Measuring the noise of f, and the scales that decide a finite-difference step.

use ndarray::{Array1, Array2, Axis};
use rand::RngExt;

use super::Evaluator;
use crate::context::Context;
use crate::error::Result;
use crate::linalg::{self, LeastSquares};
use crate::real::Real;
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

/// Three more than a cubic has coefficients, once the centre is counted.
const LINE_POINTS: usize = 6;

/// The factor by which a line grows when rounded outputs tie along it.
const LINE_GROWTH: f64 = 25.0;

/// The last lines are as long as can be, and differ in their signs, along which slopes may cancel.
const LINE_ATTEMPTS: usize = 6;

/// Below this share of the slope, noise is so small that a rough estimate of it is enough.
const SLIGHT_NOISE: f64 = 1e-10;

/// Long enough to show curvature through noise, and short against the domain.
const WIDE_STEP: f64 = 0.05;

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

/// A cubic fitted along a short line.
struct Line {
    noise: f64,
    slope: f64,
    curvature: f64,
    digits: i32,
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
        let Some(&(index, value)) = varying.first() else {
            return Ok(calibration);
        };
        let point = search_point(f.context(), index, length);
        if let Some(line) = untied_line(f, &point, 0, length)? {
            calibration.slope = calibration.slope.max(line.slope);
            calibration.noise = line.noise;
            if line.noise <= SLIGHT_NOISE * calibration.slope {
                calibration.curvature = line.curvature;
            } else {
                let other = search_point(f.context(), varying[1 % varying.len()].0, length);
                calibration.confirm_noise(f, &line, value, &other, length)?;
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

    /// Real noise sets the step and every threshold, so three degrees of freedom are too few.
    fn confirm_noise(
        &mut self,
        f: &mut Evaluator<T>,
        first: &Line,
        value: f64,
        other: &Array1<T>,
        length: f64,
    ) -> Result<()> {
        let digit = last_digit(value, first.digits);
        if (digit / 30.0..digit).contains(&first.noise) {
            self.digits = Some(first.digits);
            self.noise = digit / 12_f64.sqrt();
        } else if let Some(second) = untied_line(f, other, 1, length)? {
            // Noise that is a thousand times smaller elsewhere was a kink or a jump on the first line.
            let was_a_kink = second.noise < 1e-3 * first.noise;
            self.noise = if was_a_kink {
                second.noise
            } else {
                rms(&[first.noise, second.noise])
            };
        }
        Ok(())
    }
}

/// The value of a one in the last of `digits` significant places.
fn last_digit(value: f64, digits: i32) -> f64 {
    10_f64.powf(value.abs().log10().floor() + f64::from(1 - digits))
}

fn search_point<T: Real>(cx: &Context, index: usize, room: f64) -> Array1<T> {
    cx.domain.with_room(
        cx.domain.draw(&mut cx.rng("calibration point", index)),
        room,
    )
}

/// Draws points until some differ. Returns all values, and the index and value of those that
/// stand out, largest first: that is where rounding is worst.
#[allow(clippy::type_complexity, reason = "used once, and described above")]
fn find_variation<T: Real>(
    f: &mut Evaluator<T>,
    room: f64,
) -> Result<(Vec<f64>, Vec<(usize, f64)>)> {
    let cx = f.context().clone();
    let (mut found, mut drawn): (Vec<(usize, f64)>, usize) = (Vec::new(), 0);
    loop {
        let count = drawn.max(FIRST_POINTS).max(f.min_batch());
        let batch = f.values(count, |index| search_point(&cx, drawn + index, room))?;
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

/// f at `centre + offset * signs` for each offset, without the runs that failed.
fn along_signs<T: Real>(
    f: &mut Evaluator<T>,
    centre: &Array1<T>,
    index: usize,
    step: f64,
    offsets: &[f64],
) -> Result<Vec<(f64, f64)>> {
    let centre = f.context().domain.with_room(centre.clone(), step);
    let mut rng = f.context().rng("calibration signs", index);
    let signs = Array1::from_shape_simple_fn(centre.len(), || {
        if rng.random() { T::one() } else { -T::one() }
    });
    let known = f.known_value(centre.view())?;
    let offsets: Vec<f64> = offsets
        .iter()
        .copied()
        .chain(known.is_none().then_some(0.0))
        .collect();
    let values = f.values(offsets.len(), |index| {
        &signs * T::of(offsets[index] * step) + &centre
    })?;
    let measured = offsets.into_iter().zip(values).chain([(0.0, known)]);
    Ok(measured
        .filter_map(|(offset, value)| Some((offset, value?.f64())))
        .collect())
}

/// Lengthens the line while outputs tie on it: a coarsely rounded f looks exact on a short one.
fn untied_line<T: Real>(
    f: &mut Evaluator<T>,
    centre: &Array1<T>,
    index: usize,
    length: f64,
) -> Result<Option<Line>> {
    let longest = f.context().domain.longest_step();
    for attempt in 0..LINE_ATTEMPTS {
        // No two are equal, or a centre whose run failed would be asked for again.
        let limit = longest * (1.0 - attempt as f64 / 100.0);
        let length = (length * LINE_GROWTH.powi(attempt as i32)).min(limit);
        if let Some(line) = fit_line(f, centre, LINE_ATTEMPTS * index + attempt, length)? {
            return Ok(Some(line));
        }
    }
    Ok(None)
}

/// `None` if too many runs fail or too many values tie.
fn fit_line<T: Real>(
    f: &mut Evaluator<T>,
    centre: &Array1<T>,
    index: usize,
    length: f64,
) -> Result<Option<Line>> {
    // Irrationally spaced: on a regular grid, rounded values can lie
    // exactly on a cubic.
    let count = LINE_POINTS.max(f.min_batch());
    let offset = |place: usize| {
        let jitter = ((place * place + 2) as f64).sqrt().fract() - 0.5;
        (2.0 * place as f64 + 1.0 + jitter) / count as f64 - 1.0
    };
    let samples = along_signs(
        f,
        centre,
        index,
        length,
        &(0..count).map(offset).collect::<Vec<_>>(),
    )?;
    let Some(freedom) = samples.len().checked_sub(4).filter(|&freedom| freedom >= 2) else {
        return Ok(None);
    };
    let mut values: Vec<f64> = samples.iter().map(|&(_, value)| value).collect();
    let changes = Array1::from(values.clone()) - median(&values);
    let powers = Array2::from_shape_fn((samples.len(), 4), |(row, power)| {
        samples[row].0.powi(power as i32)
    });
    let cubic = LeastSquares::new(powers.view())?;
    let coefficients = cubic.solve_one(changes.view());
    let residual = cubic.residual(changes.view().insert_axis(Axis(1)));

    let digits = |&value: &f64| {
        format!("{:e}", T::of(value))
            .chars()
            .take_while(|&c| c != 'e')
            .filter(char::is_ascii_digit)
            .count()
    };
    let digits = values.iter().map(digits).max().unwrap_or(0) as i32;
    values.sort_by(f64::total_cmp);
    values.dedup();
    if 3 * values.len() < 2 * samples.len() {
        return Ok(None);
    }
    let noise = linalg::norm(residual.view()) / (freedom as f64).sqrt();
    Ok(Some(Line {
        noise,
        slope: (coefficients[1].abs() - 8.0 * noise).max(0.0) / length,
        curvature: 2.0 * coefficients[2].abs() / length / length,
        digits,
    }))
}

/// The part of a wide second difference that stands above the noise.
fn wide_curvature<T: Real>(f: &mut Evaluator<T>, centre: &Array1<T>, noise: f64) -> Result<f64> {
    let step = WIDE_STEP.min(f.context().domain.longest_step());
    Ok(match along_signs(f, centre, 0, step, &[-1.0, 1.0])?[..] {
        [(_, before), (_, after), (_, middle)] => {
            (((before - middle) + (after - middle)).abs() - 4.0 * noise).max(0.0) / step / step
        }
        _ => 0.0,
    })
}

//! f along a short line, where all that is not a polynomial is noise.

use std::sync::Arc;

use ndarray::{Array1, Array2, Axis};
use rand::RngExt;

use super::Evaluator;
use crate::error::Result;
use crate::linalg::{self, LeastSquares};
use crate::real::Real;
use crate::runs::Role;
use crate::statistics::median;

/// Three more than a cubic has coefficients, once the centre is counted.
const LINE_POINTS: usize = 6;

/// The factor by which a line grows when rounded outputs tie along it.
const LINE_GROWTH: f64 = 25.0;

/// The last lines are as long as can be, and differ in their signs, along which slopes may cancel.
pub(super) const LINE_ATTEMPTS: usize = 6;

/// Idle workers lengthen a line up to this many points, beyond which it says no more.
const MOST_LINE_POINTS: usize = 16;

/// The entries of a line take this many sizes, a prime so that regular patterns of inputs differ in them.
const SIZES: usize = 11;

/// Long enough to show curvature through noise, and short against the domain.
const WIDE_STEP: f64 = 0.05;

/// A polynomial fitted along a short line.
pub(super) struct Line {
    pub noise: f64,
    pub slope: f64,
    pub curvature: f64,
    pub digits: i32,
}

/// The significant decimal digits in the shortest form of a value.
pub(super) fn digits_of<T: Real>(value: f64) -> i32 {
    let text = format!("{:e}", T::of(value));
    let mantissa = text.chars().take_while(|&c| c != 'e');
    mantissa.filter(char::is_ascii_digit).count() as i32
}

/// f at `centre + offset * signs` for each offset, without the runs that failed.
pub(super) fn along_signs<T: Real>(
    f: &mut Evaluator<T>,
    centre: &Array1<T>,
    index: usize,
    step: f64,
    offsets: &[f64],
) -> Result<Vec<(f64, f64)>> {
    let centre = f.context().domain.with_room(centre.clone(), step);
    let mut rng = f.context().rng("calibration signs", index);
    let signs = Array1::from_shape_simple_fn(centre.len(), || rng.random::<bool>());
    let known = f.known_value(centre.view())?;
    let offsets: Vec<f64> = offsets
        .iter()
        .copied()
        .chain(known.is_none().then_some(0.0))
        .collect();
    let (centre, own) = (f.share(centre.view().insert_axis(Axis(0))), offsets.clone());
    let recipe = Arc::new(move |index: usize| {
        let shift = T::of(own[index] * step);
        // Sizes differ a little, or the slopes of x0 - x1 would cancel on every other line.
        let entry = |(input, &is_up): (usize, &bool)| {
            let size = T::of(1.0 - (input % SIZES) as f64 / (8 * SIZES) as f64);
            if is_up { shift * size } else { -shift * size }
        };
        Array1::from_iter(signs.iter().enumerate().map(entry)) + centre.row(0)
    });
    let role = |index: usize| {
        if offsets[index] == 0.0 {
            Role::Chosen
        } else {
            Role::Probe
        }
    };
    let values = f.values_as(offsets.len(), role, Some(recipe.clone()), &*recipe)?;
    let measured = offsets.into_iter().zip(values).chain([(0.0, known)]);
    Ok(measured
        .filter_map(|(offset, value)| Some((offset, value?.f64())))
        .collect())
}

/// Lengthens the line while outputs tie on it: a coarsely rounded f looks exact on a short one.
pub(super) fn untied_line<T: Real>(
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
        if let Some(line) = fit_line(f, centre, LINE_ATTEMPTS * index + attempt, length, 3)? {
            return Ok(Some(line));
        }
    }
    Ok(None)
}

/// `None` if too many runs fail or too many values tie.
pub(super) fn fit_line<T: Real>(
    f: &mut Evaluator<T>,
    centre: &Array1<T>,
    index: usize,
    length: f64,
    degree: usize,
) -> Result<Option<Line>> {
    // Irrationally spaced: on a regular grid, rounded values can lie
    // exactly on a cubic.
    let count = f
        .min_batch()
        .clamp(if degree == 1 { 3 } else { LINE_POINTS }, MOST_LINE_POINTS);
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
    let Some(freedom) = samples
        .len()
        .checked_sub(degree + 1)
        .filter(|&freedom| freedom >= 2)
    else {
        return Ok(None);
    };
    let mut values: Vec<f64> = samples.iter().map(|&(_, value)| value).collect();
    let changes = Array1::from(values.clone()) - median(&values);
    let powers = Array2::from_shape_fn((samples.len(), degree + 1), |(row, power)| {
        samples[row].0.powi(power as i32)
    });
    let cubic = LeastSquares::new(powers.view())?;
    let coefficients = cubic.solve_one(changes.view());
    let residual = cubic.residual(changes.view().insert_axis(Axis(1)));

    let digits = values
        .iter()
        .map(|&value| digits_of::<T>(value))
        .max()
        .unwrap_or(0);
    values.sort_by(f64::total_cmp);
    values.dedup();
    if 3 * values.len() < 2 * samples.len() {
        return Ok(None);
    }
    let noise = linalg::norm(residual.view()) / (freedom as f64).sqrt();
    Ok(Some(Line {
        noise,
        slope: (coefficients[1].abs() - 8.0 * noise).max(0.0) / length,
        curvature: 2.0
            * (coefficients.get(2).map_or(0.0, |bend| bend.abs()) - 8.0 * noise).max(0.0)
            / length
            / length,
        digits,
    }))
}

/// The part of a wide second difference that stands above the noise.
pub(super) fn wide_curvature<T: Real>(
    f: &mut Evaluator<T>,
    centre: &Array1<T>,
    noise: f64,
) -> Result<f64> {
    let step = WIDE_STEP.min(f.context().domain.longest_step());
    Ok(match along_signs(f, centre, 0, step, &[-1.0, 1.0])?[..] {
        [(_, before), (_, after), (_, middle)] => {
            (((before - middle) + (after - middle)).abs() - 4.0 * noise).max(0.0) / step / step
        }
        _ => 0.0,
    })
}

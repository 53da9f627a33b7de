//! Whether f still gives the values that a journal recorded.
//!
//! One call settles it for an f without noise. If that call differs, pairs of calls at a few recorded
//! points show whether f differs from the record by more than from itself, by an F test.

use std::path::Path;

use ndarray::Array1;
use statrs::distribution::{ContinuousCDF, FisherSnedecor};

use super::Function;
use super::batch::{Batch, Order, Slot};
use super::journal::{Entry, Witness};
use super::ledger::Ledger;
use super::line::digits_of;
use super::noise::{PRINTED_DIGITS, last_digit};
use crate::error::{Error, Result};
use crate::real::Real;
use crate::runs::Role;
use crate::statistics::{median, rms, standard_deviation};

/// The most recorded points that are tried.
const MOST_POINTS: usize = 8;

/// f agrees once its mean squared difference from the record is within this factor of what its noise gives.
const ORDINARY_RATIO: f64 = 4.0;

/// It has changed once noise would give so large a difference no more often than this: while more
/// points can be tried, and in the end.
const EARLY_FALSE_ALARMS: f64 = 1e-4;
const FALSE_ALARMS: f64 = 3e-3;

/// Under noise, two functions may agree at a point or two by chance, and so may two calls.
const LEAST_PAIRS: usize = 3;

/// Values with fewer digits are counts or levels, and not rounded.
const LEAST_PRINTED_DIGITS: i32 = 3;

/// f at `count` copies of `point`, outside the run's counts and records.
pub(super) fn repeat<T: Real>(
    function: &mut dyn Function<T>,
    point: &Array1<T>,
    count: usize,
) -> Result<Vec<Entry>> {
    let order = Order {
        make: &|_| Ok(point.clone()),
        roles: &vec![Role::Probe; count],
        holds_tests: false,
        keyed: false,
    };
    let (places, mut ledger) = (Vec::from_iter(0..count), Ledger::default());
    let mut slots = vec![Slot::default(); count];
    let batch = Batch::new(&order, &places, &mut slots, &mut ledger);
    function.evaluate(&batch);
    batch.finish()?;
    Ok(slots.into_iter().filter_map(|slot| slot.entry).collect())
}

/// Fails unless `function` agrees with the `witnesses` of the journal at `path`. `point` gives the
/// point for a witness's index.
pub(super) fn recheck<T: Real>(
    function: &mut dyn Function<T>,
    mut witnesses: Vec<Witness>,
    point: impl Fn(usize) -> Result<Array1<T>>,
    path: &Path,
) -> Result<()> {
    let values = Vec::from_iter(witnesses.iter().map(|witness| witness.value));
    let rounding = rounding::<T>(&values);
    most_telling_first(&mut witnesses, values);
    let (mut differences, mut scatter) = (Vec::new(), Vec::new());
    // The recorded and the new value that are farthest apart, and the last failure.
    let (mut worst, mut failure) = (None::<[f64; 2]>, None);
    for Witness { index, value, .. } in witnesses.into_iter().take(MOST_POINTS) {
        let (point, mut entries) = (point(index)?, Vec::new());
        if worst.is_none() {
            entries = repeat(function, &point, 1)?;
            match &entries[..] {
                [Entry::Value(now)] if (now - value).abs() <= rounding(value) => return Ok(()),
                [Entry::Failed(reason)] => {
                    failure = Some((value, reason.clone()));
                    continue;
                }
                _ => {}
            }
        }
        entries.extend(repeat(function, &point, 2 - entries.len())?);
        let now = Vec::from_iter(entries.iter().filter_map(Entry::value));
        for &now in &now {
            worst.take_if(|[a, b]| (*a - *b).abs() < (value - now).abs());
            worst.get_or_insert([value, now]);
        }
        if let [first, second] = now[..] {
            // Each has the variance of the noise, if f is as it was.
            differences.push((first.midpoint(second) - value) / 1.5_f64.sqrt());
            scatter.push(((first - second).abs() / 2_f64.sqrt()).max(rounding(value)));
            if scatter.len() < LEAST_PAIRS {
                continue;
            } else if (rms(&differences) / rms(&scatter)).powi(2) <= ORDINARY_RATIO {
                return Ok(());
            } else if chance(&differences, &scatter) < EARLY_FALSE_ALARMS {
                break;
            }
        }
    }
    let problem = match (worst, failure) {
        (None, None) => return Ok(()),
        (Some(_), _) if chance(&differences, &scatter) >= FALSE_ALARMS => return Ok(()),
        (Some([before, now]), _) => format!(
            "f has changed: it gives {now:?} at a point where the journal has {before:?}; \
             give the new f a journal of its own"
        ),
        (None, Some((before, reason))) => format!(
            "f now fails at points where it worked, such as one where the journal has {before:?} ({reason}); \
             repair f and run again"
        ),
    };
    Err(Error::File {
        path: path.to_owned(),
        problem: format!("{problem}, or turn `recheck` off to use these values all the same"),
    })
}

/// How often noise alone gives differences so large against the scatter.
fn chance(differences: &[f64], scatter: &[f64]) -> f64 {
    let (ratio, pairs) = ((rms(differences) / rms(scatter)).powi(2), scatter.len());
    match FisherSnedecor::new(pairs as f64, pairs as f64) {
        Ok(law) if ratio.is_finite() => law.sf(ratio),
        _ => 0.0,
    }
}

/// How far a value may move with another processor or precision, or by being printed.
fn rounding<T: Real>(values: &[f64]) -> impl Fn(f64) -> f64 + use<T> {
    let is_single = values.iter().all(|&value| f64::from(value as f32) == value);
    let epsilon = (T::epsilon().f64()).max(if is_single { f32::EPSILON.into() } else { 0.0 });
    let digits = values.iter().map(|&value| digits_of::<f64>(value)).max();
    let digits = digits.filter(|digits| (LEAST_PRINTED_DIGITS..=PRINTED_DIGITS).contains(digits));
    // The median deviation, which a penalty value does not inflate.
    let centre = median(values);
    let deviations = Vec::from_iter(values.iter().map(|value| (value - centre).abs()));
    let spread = median(&deviations).min(standard_deviation(values));
    move |value: f64| {
        let printed = digits.map_or(0.0, |digits| 1.5 * last_digit(value, digits));
        printed.max(epsilon.powf(2.0 / 3.0) * value.abs().max(spread))
    }
}

/// Another f may share a plateau or a penalty with this one, or its value at the centre. It will not
/// share a value that came once, far from the median, at a random point. Only the first is chosen for
/// its size, since large values are also those with large noise.
fn most_telling_first(witnesses: &mut [Witness], mut values: Vec<f64>) {
    values.sort_by(f64::total_cmp);
    let centre = median(&values);
    let is_repeated = |value: f64| {
        let first = values.partition_point(|&other| other < value);
        values.get(first + 1) == Some(&value)
    };
    let class = |witness: &Witness| (is_repeated(witness.value), witness.role != Role::Test);
    let distance = |witness: &Witness| (witness.value - centre).abs();
    let order = |a: &Witness, b: &Witness| {
        (class(a).cmp(&class(b))).then(distance(b).total_cmp(&distance(a)))
    };
    witnesses.sort_by_cached_key(class);
    if let Some(first) = (0..witnesses.len()).min_by(|&a, &b| order(&witnesses[a], &witnesses[b])) {
        witnesses.swap(0, first);
    }
}

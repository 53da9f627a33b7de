//! The last steps on a sum that fits: no terms that the data do not need, and no errors across the span.

use std::mem;

use super::LEAST_SPAN_TOLERANCE;
use super::normal::NormalProbes;
use super::refinement::{DIRECTION_GOAL, Refinement};
use super::simplify::{simplified, without_spurious};
use crate::data::{Samples, orthonormal_rows};
use crate::error::Result;
use crate::function::Evaluator;
use crate::real::Real;

/// Each correction across the span squares its error, until the profiles' own errors limit it.
const CORRECTIONS: usize = 2;

/// A correction that multiplies the misfit by more than this is mere error, as is that of a ridge
/// that is lost beside a far stronger one.
const SPOILED: f64 = 2.0;

/// A term that explains this many times what is left is no artefact of it.
const CLEAR_OF_MISFIT: f64 = 100.0;

/// Returns the moves across the span that were made. `unseen` holds random points that are not fitted.
pub(super) fn polish<T: Real>(
    fit: &mut Refinement<T>,
    unseen: &Samples<f64>,
    f: &mut Evaluator<T>,
) -> Result<Option<NormalProbes>> {
    let cx = f.context().clone();
    let error = DIRECTION_GOAL * cx.tolerance.sqrt();
    let floor = fit.goal(&cx).max(fit.noise);
    // A term that is finer than the span was found to cannot be told from the span's errors,
    // unless the fit shows that there are none.
    let finest = (LEAST_SPAN_TOLERANCE.sqrt() * fit.scale()).min(CLEAR_OF_MISFIT * fit.sum.misfit);
    fit.sum = without_spurious(fit.sum.clone(), &fit.data, finest.max(floor), &cx.domain)?;

    let mut probes = NormalProbes::measure(&fit.sum, fit.span, f)?;
    if let Some(probes) = &mut probes
        && probes.complete_if_needed(&fit.sum, fit.span, error, f)?
    {
        correct_across(fit, probes, f)?;
    }
    let levels = (floor, error * fit.scale());
    fit.sum = simplified(fit.sum.clone(), &fit.data, unseen, levels, &cx.domain)?;
    Ok(probes)
}

fn correct_across<T: Real>(
    fit: &mut Refinement<T>,
    probes: &NormalProbes,
    f: &mut Evaluator<T>,
) -> Result<()> {
    for _ in 0..CORRECTIONS {
        let ridges = probes.corrected_ridges(&fit.sum)?;
        let frame = orthonormal_rows(ridges.view())?;
        let corrected = (fit.sum).with_ridges(frame, ridges, &fit.data, &f.context().domain)?;
        let least = fit.total_misfit();
        let before = mem::replace(&mut fit.sum, corrected);
        fit.converge(least, f)?;
        if !fit.is_settled() && fit.sum.misfit > SPOILED * before.misfit {
            // The data may have grown meanwhile.
            fit.sum = before.draft.fit(&fit.data, &f.context().domain)?;
            break;
        }
    }
    fit.cover_ranges(f)
}

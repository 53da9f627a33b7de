//! Does a stand-alone model predict f at points that it has not seen?

use ndarray::Axis;

use super::{Evidence, Finding, test_point};
use crate::error::Result;
use crate::function::{Evaluator, Phase};
use crate::model::{Model, Profile};
use crate::real::Real;

/// A polynomial of many terms has as many places to hide an error, so it gets a point for each term
/// beyond these.
const TERMS_IN_A_USUAL_CHECK: usize = 120;

pub(crate) fn check_predictions<T: Real>(
    model: &Model<T>,
    f: &mut Evaluator<T>,
) -> Result<Finding> {
    let cx = f.context().clone();
    let point = |index| test_point(&cx, model.subspace(), &mut cx.rng("model check", index));
    let mut evidence = Evidence::default();
    while let count @ 1.. = next_batch(&evidence, model, f) {
        let first = evidence.attempts;
        let values = f.during(Phase::Check, |f| {
            f.values(count, |index| point(first + index))
        })?;
        for (index, value) in (first..).zip(values) {
            if let Some(value) = value {
                let user_point = cx.domain.to_user(point(index))?.insert_axis(Axis(0));
                let error = model.predict(user_point.view())?[0].f64() - value.f64();
                evidence.values.push(value.f64());
                // A user's own profile may give NaN, which must fail and not vanish in a maximum.
                evidence
                    .errors
                    .push(if error.is_nan() { f64::INFINITY } else { error });
            }
        }
        evidence.attempts += count;
    }
    Ok(evidence.finding(f))
}

fn next_batch<T: Real>(evidence: &Evidence, model: &Model<T>, f: &Evaluator<T>) -> usize {
    match (evidence.next_batch(f, 1), model.profile()) {
        (0, Profile::Polynomial(profile))
            if evidence.attempts > 0 && evidence.finding(f).passes =>
        {
            let wanted =
                f.context().check_points + profile.terms().saturating_sub(TERMS_IN_A_USUAL_CHECK);
            wanted.saturating_sub(evidence.attempts).min(f.remaining())
        }
        (count, _) => count,
    }
}

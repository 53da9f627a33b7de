//! Does a stand-alone model predict f at points that it has not seen?

use std::sync::Arc;

use ndarray::Axis;

use super::{Evidence, Score, test_point};
use crate::error::Result;
use crate::function::{Evaluator, Phase};
use crate::model::{Model, Profile};
use crate::real::Real;
use crate::runs::Role;

/// A polynomial of many terms has as many places to hide an error, so it gets a point for each term
/// beyond these.
const TERMS_IN_A_USUAL_CHECK: usize = 120;

pub(crate) fn check_predictions<T: Real>(model: &Model<T>, f: &mut Evaluator<T>) -> Result<Score> {
    let cx = f.context().clone();
    let law = (cx.clone(), model.subspace().clone());
    let point =
        Arc::new(move |index| test_point(&law.0, &law.1, &mut law.0.rng("model check", index)));
    let mut evidence = Evidence::default();
    while let count @ 1.. = next_batch(&evidence, model, f) {
        let first = evidence.attempts;
        let own = point.clone();
        let recipe = Arc::new(move |index| own(first + index));
        let values = f.during(Phase::Check, |f| f.values_from(count, Role::Test, recipe))?;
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
    Ok(evidence.score(f))
}

fn next_batch<T: Real>(evidence: &Evidence, model: &Model<T>, f: &Evaluator<T>) -> usize {
    match (evidence.next_batch(f, 1), model.profile()) {
        (0, Profile::Polynomial(profile)) if evidence.attempts > 0 && evidence.score(f).passes => {
            let wanted =
                f.context().check_points + profile.terms().saturating_sub(TERMS_IN_A_USUAL_CHECK);
            wanted.saturating_sub(evidence.attempts).min(f.remaining())
        }
        (count, _) => count,
    }
}

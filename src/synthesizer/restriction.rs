//! The model of Algorithms 1 and 2.

use super::{Goal, RidgeSynthesizer};
use crate::context::Context;
use crate::data::{Samples, Subspace};
use crate::error::Result;
use crate::function::Evaluator;
use crate::model::{Model, Profile};
use crate::real::Real;
use crate::stage::Stage;

/// g^(y) = f(A^^T y). It costs no queries now and one for each prediction, through
/// [`Model::predict_with`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Restriction;

impl Stage for Restriction {}

impl<T: Real> RidgeSynthesizer<T> for Restriction {
    fn synthesize(
        &self,
        subspace: &Subspace<T>,
        _paid: &Samples<T>,
        _f: &mut Evaluator<T>,
        cx: &Context,
    ) -> Result<Model<T>> {
        Model::new(cx.domain.clone(), subspace.clone(), Profile::Restriction)
    }

    fn goal(&self) -> Goal {
        Goal::Directions
    }
}

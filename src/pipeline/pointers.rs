//! A boxed or shared stage is a stage, so that stages can be chosen at run time.

use std::sync::Arc;

use ndarray::ArrayView2;

use crate::check::Verdict;
use crate::context::Context;
use crate::data::{Derivatives, Samples, Subspace};
use crate::decoder::{Column, SparseDecoder, System};
use crate::error::Result;
use crate::estimator::SubspaceEstimator;
use crate::function::Evaluator;
use crate::model::Model;
use crate::oracle::DirectionalOracle;
use crate::real::Real;
use crate::sampler::{Lab, Sampler};
use crate::sensing::Sensing;
use crate::stage::{Order, Plan, Stage};
use crate::synthesizer::{Goal, RidgeSynthesizer};

macro_rules! forward_stages {
    ($pointer:ident) => {
        impl<S: Stage + ?Sized> Stage for $pointer<S> {
            fn name(&self) -> String {
                (**self).name()
            }

            fn check(&self, plan: &Plan) -> Result<()> {
                (**self).check(plan)
            }
        }

        impl<T: Real, S: Sampler<T> + ?Sized> Sampler<T> for $pointer<S> {
            fn describe(&self, plan: &mut Plan) {
                (**self).describe(plan);
            }

            fn sample(&self, lab: &mut Lab<T>, cx: &Context) -> Result<()> {
                (**self).sample(lab, cx)
            }
        }

        impl<T: Real, S: DirectionalOracle<T> + ?Sized> DirectionalOracle<T> for $pointer<S> {
            fn order(&self) -> Order {
                (**self).order()
            }

            fn reach(&self, f: &mut Evaluator<T>) -> Result<f64> {
                (**self).reach(f)
            }

            fn measure(
                &self,
                f: &mut Evaluator<T>,
                points: ArrayView2<T>,
                phi: &Sensing<T>,
            ) -> Result<System<T>> {
                (**self).measure(f, points, phi)
            }
        }

        impl<T: Real, S: SparseDecoder<T> + ?Sized> SparseDecoder<T> for $pointer<S> {
            fn decode(&self, system: &System<T>) -> Result<Vec<Column<T>>> {
                (**self).decode(system)
            }
        }

        impl<T: Real, S: SubspaceEstimator<T> + ?Sized> SubspaceEstimator<T> for $pointer<S> {
            fn order(&self) -> Order {
                (**self).order()
            }

            fn estimate(&self, x: &Derivatives<T>, cx: &Context) -> Result<Subspace<T>> {
                (**self).estimate(x, cx)
            }
        }

        impl<T: Real, S: RidgeSynthesizer<T> + ?Sized> RidgeSynthesizer<T> for $pointer<S> {
            fn synthesize(
                &self,
                subspace: &Subspace<T>,
                paid: &Samples<T>,
                f: &mut Evaluator<T>,
                cx: &Context,
            ) -> Result<Model<T>> {
                (**self).synthesize(subspace, paid, f, cx)
            }

            fn span_tolerance(&self, tolerance: f64) -> f64 {
                (**self).span_tolerance(tolerance)
            }

            fn synthesize_with_doubt(
                &self,
                subspace: &Subspace<T>,
                paid: &Samples<T>,
                f: &mut Evaluator<T>,
                cx: &Context,
            ) -> Result<(Model<T>, Option<Verdict>)> {
                (**self).synthesize_with_doubt(subspace, paid, f, cx)
            }

            fn finds_directions(&self) -> bool {
                (**self).finds_directions()
            }

            fn goal(&self) -> Goal {
                (**self).goal()
            }
        }
    };
}

forward_stages!(Box);
forward_stages!(Arc);

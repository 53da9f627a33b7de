//! Stand-alone models: fitting, predicting and saving.

mod fitting;
mod learned;
mod prediction;
mod process;
mod saving;

use ridgefn::model::{Polynomial, Profile};
use ridgefn::ndarray::{Array1, Array2, ArrayView1, Axis};
use ridgefn::synthesizer::PolynomialFit;
use ridgefn::{
    Context, Derivatives, Directions, Domain, Model, Pipeline, PipelineBuilder, Real, Result,
    Stage, Subspace, SubspaceEstimator, random,
};

/// An estimator that has made up its mind, so that a test decides the error of the directions.
struct Given<T: Real>(Subspace<T>);

impl<T: Real> Stage for Given<T> {}

impl<T: Real> SubspaceEstimator<T> for Given<T> {
    fn estimate(&self, _: &Derivatives<T>, _: &Context) -> Result<Subspace<T>> {
        Ok(self.0.clone())
    }
}

/// Fits a profile along `directions`. Sampling costs 2 queries, and the checks 96 and 48.
fn along<T: Real>(directions: &Directions<T>) -> PipelineBuilder<T> {
    let subspace = Subspace::new(directions.clone(), Array1::ones(directions.count())).unwrap();
    Pipeline::algorithm_2(1, 1, 1)
        .estimator(Given(subspace))
        .synthesizer(PolynomialFit::default())
        .check_points(48)
}

/// Uniform points in the user's units.
fn uniform<T: Real>(domain: &Domain, count: usize) -> Array2<T> {
    let (mut points, rng) = (
        Array2::zeros((count, domain.inputs())),
        &mut random::stream(7, "test", 0),
    );
    for mut point in points.rows_mut() {
        point.assign(&domain.to_user(domain.draw(rng)).unwrap());
    }
    points
}

/// The mean squared error of `model` at uniform points, over the variance of `f`.
fn unexplained<T: Real>(model: &Model<T>, f: impl Fn(ArrayView1<T>) -> T) -> f64 {
    let points = uniform(model.domain(), 4000);
    let values = points.map_axis(Axis(1), f).mapv(T::f64);
    let errors = model.predict(points.view()).unwrap().mapv(T::f64) - &values;
    let scale = values.fold(0.0, |largest, value| value.abs().max(largest));
    (errors / scale).pow2().mean().unwrap() / (values / scale).var(0.0)
}

fn polynomial<T: Real>(model: &Model<T>) -> &Polynomial {
    match model.profile() {
        Profile::Polynomial(polynomial) => polynomial,
        other => panic!("the profile is {other:?}"),
    }
}

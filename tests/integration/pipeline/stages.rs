//! Each sampler, oracle and estimator, and stages from outside the crate.

use std::sync::Arc;

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, array};
use ridgefn::decoder::{BackProjection, Column, Omp, Stop, System};
use ridgefn::estimator::TruncatedSvd;
use ridgefn::function::Evaluator;
use ridgefn::model::{Profile, ProfileFunction};
use ridgefn::oracle::{CentralDifference, ExactGradient, ForwardDifference};
use ridgefn::problems::PlantedRidge;
use ridgefn::sampler::{Design, Lab, Points, Probes};
use ridgefn::sensing::Sensing;
use ridgefn::*;

fn every_design_recovers<T: Real>(bound: f64) {
    let problem = PlantedRidge::<T>::sparse(60, 2, 4, 1).unwrap();
    let given = Array2::from_shape_fn((6, 60), |(i, j)| ((i * 60 + j) as f64).powi(2).sin());
    for points in [
        Points::Uniform(6),
        Points::Sphere(6),
        Points::Ball(6),
        Points::Given(given),
    ] {
        for probes in [Probes::Signs(45), Probes::Gaussian(45), Probes::Axes] {
            let pipeline = Pipeline::builder(Design::new(points.clone(), probes))
                .oracle(CentralDifference::default());
            let fit = pipeline
                .fit(|x| problem.value(x), problem.domain())
                .unwrap();
            let error = problem.error(fit.subspace()).unwrap().f64();
            assert!(error < bound, "{points:?}, {probes:?}: {error}");
            assert_eq!(
                fit.queries.sampling,
                6 * 2 * if probes == Probes::Axes { 60 } else { 45 }
            );
        }
    }
}

#[test]
fn every_design_recovers_the_span_and_its_rank() {
    every_design_recovers::<f64>(1e-7);
    every_design_recovers::<f32>(2e-2);
}

#[test]
fn differences_have_their_textbook_errors() {
    // For x^3 at 1/2, forward differences give 3/4 + 3h/2 + h^2, and central ones 3/4 + h^2.
    let design = Design::new(Points::Given(array![[0.5]]), Probes::Axes);
    let slope = |builder: PipelineBuilder<f64>| {
        let mut cubic = Serial(|x: ArrayView1<f64>| x[0].powi(3));
        let measured = builder
            .build()
            .unwrap()
            .measure(&mut cubic, &Domain::cube(1).unwrap());
        measured.unwrap().systems[0].y()[[0, 0]]
    };
    let builder = || Pipeline::builder(design.clone());
    assert!((slope(builder().oracle(ForwardDifference::with_step(0.1))) - 0.91).abs() < 1e-14);
    assert!((slope(builder().oracle(CentralDifference::with_step(0.1))) - 0.76).abs() < 1e-14);
}

#[test]
fn an_exact_gradient_is_converted_from_the_users_units() {
    // f = ln(x0) + x1 / 100: slopes of ln(10) and 1/2 on the normalised box.
    let domain = Domain::boxed([(0.1, 10.0), (0.0, 100.0), (3.0, 3.0)])
        .unwrap()
        .with_log_scales([0])
        .unwrap();
    let mut f = WithGradient(
        |x: ArrayView1<f64>| x[0].ln() + x[1] / 100.0,
        |x: ArrayView1<f64>| array![1.0 / x[0], 0.01, 7.0],
    );
    let pipeline =
        Pipeline::builder(Design::new(Points::Uniform(3), Probes::Axes)).oracle(ExactGradient);
    let fit = pipeline
        .build()
        .unwrap()
        .fit_function(&mut f, &domain)
        .unwrap();
    let truth = array![[10_f64.ln(), 0.5, 0.0]];
    assert!(subspace_distance(fit.directions().view(), truth.view()).unwrap() < 1e-14);
    assert!((fit.eigenvalues()[0] - 10_f64.ln().powi(2) - 0.25).abs() < 1e-13);
    assert_eq!((fit.queries.sampling, fit.verdict()), (3, Verdict::Good));
}

#[test]
fn measurements_are_decoded_again_in_either_precision_with_no_queries() {
    let problem = PlantedRidge::<f64>::sparse(300, 2, 6, 2).unwrap();
    let pipeline = Pipeline::algorithm_2(2, 4, 80)
        .decoder(Omp::default())
        .build()
        .unwrap();
    let mut f = Serial(|x: ArrayView1<f64>| problem.value(x));
    let measured = pipeline.measure(&mut f, problem.domain()).unwrap();
    assert_eq!(measured.queries, 4 * 81);
    let fit = pipeline.fit_function(&mut f, problem.domain()).unwrap();
    assert_eq!(&pipeline.recover(&measured).unwrap(), fit.subspace());

    let single = Pipeline::<f32>::algorithm_2(2, 4, 80)
        .build()
        .unwrap()
        .recover(&measured.cast())
        .unwrap();
    assert!(
        PlantedRidge::sparse(300, 2, 6, 2)
            .unwrap()
            .error(&single)
            .unwrap()
            < 1e-4
    );
}

#[test]
fn subspace_distance_is_the_sine_of_the_largest_angle() {
    for angle in [1e-12_f64, 0.3, 1.5] {
        let plane = array![[2.0, 0.0, 0.0], [1.0, 1.0, 0.0]];
        let tilted = array![[1.0, 0.0, 0.0], [0.0, angle.cos(), angle.sin()]];
        let distance = subspace_distance(plane.view(), tilted.view()).unwrap();
        assert!((distance / angle.sin() - 1.0).abs() < 1e-3);
    }
    let (line, plane) = (array![[1.0, 0.0]], Array2::<f64>::eye(2));
    assert_eq!(subspace_distance(line.view(), plane.view()).unwrap(), 1.0);
}

/// All five stages at once, for a linear f: its gradient at the centre is the whole answer.
#[derive(Clone, Copy, Debug)]
struct Linear {
    slope_factor: f64,
}

impl Stage for Linear {}

impl Sampler<f64> for Linear {
    fn sample(&self, lab: &mut Lab<f64>, cx: &Context) -> Result<()> {
        let system = lab.measure(Array2::zeros((1, cx.dim())), &Sensing::identity(cx.dim())?)?;
        lab.keep(system);
        Ok(())
    }
}

impl DirectionalOracle<f64> for Linear {
    fn reach(&self, _: &mut Evaluator<f64>) -> Result<f64> {
        Ok(0.5)
    }

    fn measure(
        &self,
        f: &mut Evaluator<f64>,
        _: ArrayView2<f64>,
        phi: &Sensing<f64>,
    ) -> Result<System<f64>> {
        let values = f.values_at((phi.to_dense() / 2.0).view())?;
        let slopes: Array1<f64> = values
            .into_iter()
            .flatten()
            .map(|value| 2.0 * value)
            .collect();
        System::new(phi.clone(), slopes.insert_axis(Axis(1)))
    }
}

impl SparseDecoder<f64> for Linear {
    fn decode(&self, system: &System<f64>) -> Result<Vec<Column<f64>>> {
        Ok(vec![Column::from_dense(
            system.y().column(0),
            0.0,
            Stop::Converged,
        )])
    }
}

impl SubspaceEstimator<f64> for Linear {
    fn estimate(&self, x: &Derivatives<f64>, cx: &Context) -> Result<Subspace<f64>> {
        TruncatedSvd::with_rank(1).estimate(x, cx)
    }
}

impl ProfileFunction for Linear {
    fn values(&self, y: ArrayView2<f64>) -> Array1<f64> {
        &y.column(0) * self.slope_factor
    }

    fn gradients(&self, y: ArrayView2<f64>) -> Array2<f64> {
        Array2::from_elem(y.dim(), self.slope_factor)
    }
}

impl RidgeSynthesizer<f64> for Linear {
    fn synthesize(
        &self,
        subspace: &Subspace<f64>,
        _: &Samples<f64>,
        _: &mut Evaluator<f64>,
        cx: &Context,
    ) -> Result<Model<f64>> {
        let slope_factor = self.slope_factor * subspace.eigenvalues()[0].sqrt();
        Model::new(
            cx.domain.clone(),
            subspace.clone(),
            Profile::Custom(Arc::new(Self { slope_factor })),
        )
    }
}

#[test]
fn every_stage_can_be_a_users_own_and_is_still_checked() {
    for (slope_factor, verdict) in [
        (1.0, Verdict::Good),
        (1.1, Verdict::Partial),
        (f64::NAN, Verdict::Partial),
    ] {
        let own = Linear { slope_factor };
        let sampler: Box<dyn Sampler<f64>> = Box::new(own);
        let pipeline = Pipeline::builder(sampler)
            .oracle(own)
            .decoder(own)
            .estimator(own)
            .synthesizer(own);
        let fit = pipeline
            .fit(|x| 3.0 * x[0] + 4.0 * x[2], &Domain::cube(5).unwrap())
            .unwrap();
        assert_eq!(fit.verdict(), verdict);
        assert!(
            (fit.directions() - array![[0.6, 0.0, 0.8, 0.0, 0.0]])
                .iter()
                .all(|error| error.abs() < 1e-15)
        );
    }
}

#[test]
fn back_projection_and_omp_agree_on_axes() {
    let problem = PlantedRidge::<f64>::sparse(30, 2, 30, 3).unwrap();
    let builder = || Pipeline::builder(Design::new(Points::Uniform(4), Probes::Axes));
    for pipeline in [
        builder().decoder(BackProjection::default()),
        builder().decoder(Omp::default()),
    ] {
        let fit = pipeline
            .fit(|x| problem.value(x), problem.domain())
            .unwrap();
        assert!(problem.error(fit.subspace()).unwrap() < 1e-5);
    }
}

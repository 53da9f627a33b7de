//! Functions that are only nearly ridges, as real models are.

use ndarray::{Array1, Array2, ArrayView1, Axis};
use ridgefn::decoder::{Column, Omp, Stop, System};
use ridgefn::random::stream;
use ridgefn::{
    Domain, Finding, Fit, Pipeline, Real, SparseDecoder, Stage, Verdict, subspace_distance,
};

pub(super) const DIM: usize = 200;

/// Weights that fall as 1/j, in a scattered order and of mixed signs, with unit length.
pub(super) fn weights() -> Array1<f64> {
    let weight =
        |input: usize| (1.0 - 2.0 * (input % 3 / 2) as f64) / (1 + input * 73 % DIM) as f64;
    let weights = Array1::from_shape_fn(DIM, weight);
    &weights / weights.dot(&weights).sqrt()
}

/// The exponential of a ridge, plus products of neighbours that hold about 3% of the variance.
pub(super) fn near_ridge<T: Real>(x: ArrayView1<T>) -> T {
    let x = x.mapv(T::f64);
    let products: f64 = (1..DIM).map(|input| x[input - 1] * x[input]).sum();
    T::of((0.5 * weights().dot(&x)).exp() + 0.011 * products)
}

pub(super) fn points<T: Real>(domain: &Domain, count: usize) -> Array2<T> {
    let (rng, mut points) = (
        &mut stream(1, "held out", 0),
        Array2::zeros((0, domain.dim())),
    );
    for _ in 0..count {
        points
            .push_row(domain.to_user(domain.draw::<T>(rng)).unwrap().view())
            .unwrap();
    }
    points
}

/// The share of the variance of `f` that the model misses.
pub(super) fn missed<T: Real>(fit: &Fit<T>, f: impl Fn(ArrayView1<T>) -> T) -> f64 {
    let points = points::<T>(fit.model.domain(), 1000);
    let values = points.map_axis(Axis(1), |x| f(x).f64());
    let errors = fit.model.predict(&points).unwrap().mapv(T::f64) - &values;
    errors.pow2().mean().unwrap() / values.var(0.0)
}

pub(super) fn learned<T: Real>(budget: impl Into<Option<usize>>, seed: u64) -> Fit<T> {
    let pipeline = Pipeline::learn().budget(budget).seed(seed);
    pipeline
        .fit(near_ridge::<T>, &Domain::cube(DIM).unwrap())
        .unwrap()
}

fn sine<T: Real>(fit: &Fit<T>) -> f64 {
    let (found, truth) = (fit.directions().row(0).mapv(T::f64), weights());
    subspace_distance(
        found.view().insert_axis(Axis(0)),
        truth.view().insert_axis(Axis(0)),
    )
    .unwrap()
}

fn fewer_calls_than_inputs_give_a_model_that_knows_its_error<T: Real>() {
    let mut hits = [0; 4];
    for seed in 0..8 {
        let fit = learned::<T>(150, seed);
        let (missed, (lower, upper)) = (
            missed(&fit, near_ridge),
            fit.unexplained_interval().unwrap(),
        );
        assert!(missed < 0.09 && sine(&fit) < 0.2, "{missed}\n{fit}");
        assert_eq!(
            (fit.verdict(), fit.queries.total()),
            (Verdict::Partial, 150)
        );
        assert!(
            fit.findings.contains(&Finding::BudgetSpent) && fit.check.forecast <= fit.unexplained()
        );

        let errors = (fit.directions().row(0).mapv(T::f64) - weights()).abs();
        let within = errors
            .iter()
            .zip(fit.weight_margins().unwrap().row(0))
            .filter(|(error, margin)| error <= margin)
            .count();
        hits[0] += usize::from((lower..=upper).contains(&missed));
        hits[1] += usize::from((0.5..2.0).contains(&(fit.unexplained().unwrap() / missed)));
        hits[2] += usize::from(sine(&fit) <= fit.bootstrap(50).unwrap().distances[0].upper);
        hits[3] += usize::from(within > DIM * 85 / 100);
    }
    assert!(hits.iter().all(|&hits| hits >= 7), "{hits:?}");
}

#[test]
fn a_short_budget_gives_a_model_that_knows_its_error() {
    fewer_calls_than_inputs_give_a_model_that_knows_its_error::<f64>();
    fewer_calls_than_inputs_give_a_model_that_knows_its_error::<f32>();
}

#[test]
fn every_budget_gives_a_predictor_that_is_about_as_good_as_the_mean() {
    for budget in (20..70).step_by(7) {
        let mut shares = [0, 1, 2].map(|seed| missed(&learned::<f64>(budget, seed), near_ridge));
        shares.sort_by(f64::total_cmp);
        assert!(shares[1] < 1.15, "budget {budget}: {shares:?}");
    }
}

#[test]
fn with_no_budget_it_stops_by_itself_at_a_cost_linear_in_d() {
    let rosenbrock = |x: ArrayView1<f64>| -> f64 {
        let term = |pair: ArrayView1<f64>| {
            100.0 * (pair[1] - pair[0] * pair[0]).powi(2) + (1.0 - pair[0]).powi(2)
        };
        x.windows(2).into_iter().map(term).sum()
    };
    let valley = Pipeline::learn().fit(rosenbrock, &Domain::cube(100).unwrap());
    for fit in [learned(None, 0), valley.unwrap()] {
        assert!(
            fit.queries.total() <= 500 + 3 * fit.model.domain().dim(),
            "{fit}"
        );
        assert!(fit.findings.contains(&Finding::DiminishingReturns), "{fit}");
        assert!(fit.to_string().contains("no longer paid"));
    }
}

#[test]
fn an_accurate_model_of_all_its_inputs_is_good_and_finds_no_reduction() {
    let ishigami =
        |x: ArrayView1<f64>| x[0].sin() * (1.0 + 0.1 * x[2].powi(4)) + 7.0 * x[1].sin().powi(2);
    let domain = Domain::boxed([(-std::f64::consts::PI, std::f64::consts::PI); 3]).unwrap();
    let fit = Pipeline::learn().fit(ishigami, &domain).unwrap();
    assert_eq!(
        fit.findings,
        [Finding::Accurate, Finding::NoReduction],
        "{fit}"
    );
    assert!(fit.verdict() == Verdict::Good && missed(&fit, ishigami) < 1e-3);
    // The mean squared derivatives are 7.72, 24.5 and 10.99.
    let shares = fit.model.activity() / fit.model.activity().sum();
    assert!(
        (shares - ndarray::array![0.179, 0.567, 0.254]).abs().sum() < 0.04,
        "{fit}"
    );
}

#[test]
fn the_rank_can_be_fixed_and_leaves_the_predictions_alone() {
    let (domain, free) = (Domain::cube(DIM).unwrap(), learned::<f64>(120, 0));
    let points = points::<f64>(&domain, 5);
    for rank in [1, 3] {
        let fit = Pipeline::learn()
            .budget(120)
            .rank(rank)
            .fit(near_ridge::<f64>, &domain)
            .unwrap();
        assert_eq!(fit.rank(), rank);
        assert_eq!(
            fit.model.predict(&points).unwrap(),
            free.model.predict(&points).unwrap()
        );
    }
    let never = |_: ArrayView1<f64>| -> f64 { panic!("f was called") };
    crate::assert_error(
        Pipeline::learn().rank(0).fit(never, &domain),
        "the rank is 0",
    );
    crate::assert_error(
        Pipeline::learn().rank(DIM + 1).fit(never, &domain),
        "cannot exceed",
    );
}

#[test]
fn the_decoder_steers_the_sensing() {
    struct Blind;
    impl Stage for Blind {}
    impl SparseDecoder<f64> for Blind {
        fn decode(&self, system: &System<f64>) -> ridgefn::Result<Vec<Column<f64>>> {
            Ok(vec![
                Column::new([], 1.0, Stop::Stalled);
                system.y().ncols()
            ])
        }
    }
    let (domain, pipeline) = (Domain::cube(DIM).unwrap(), Pipeline::learn().budget(100));
    let fits = [
        pipeline.clone(),
        pipeline.clone().decoder(Omp::default()),
        pipeline.decoder(Blind),
    ];
    let [bayes, greedy, blind] =
        fits.map(|pipeline| pipeline.fit(near_ridge::<f64>, &domain).unwrap());
    assert!(sine(&bayes).max(sine(&greedy)) < 0.25, "{bayes}\n{greedy}");
    assert_ne!(bayes.runs.x().unwrap(), greedy.runs.x().unwrap());
    assert!(blind.derivatives.rows().is_empty());
}

#[test]
fn wide_batches_leave_room_to_adapt() {
    let pipeline = Pipeline::learn().budget(300).min_batch(400);
    let fit = pipeline
        .fit(near_ridge::<f64>, &Domain::cube(DIM).unwrap())
        .unwrap();
    assert!(sine(&fit) < 0.15 && fit.queries.batches <= 12, "{fit}");
}

#[test]
fn a_summary_plot_has_the_runs_and_a_curve_through_them() {
    let plot = learned::<f64>(200, 0).summary_plot().unwrap();
    assert!(plot.runs.len() > 30);
    for (place, height) in plot
        .curve
        .into_iter()
        .filter(|(place, _)| place.abs() < 1.0)
    {
        assert!(
            (height - (0.5 * place).exp()).abs() < 0.06,
            "{place}: {height}"
        );
    }
}

#[test]
fn a_model_is_not_shrunk_for_lack_of_a_check() {
    let f = |x: ArrayView1<f64>| x[0] + 2.0 * x[1];
    let fit = Pipeline::learn()
        .check_points(0)
        .fit(f, &Domain::cube(6).unwrap())
        .unwrap();
    assert!(
        fit.verdict() == Verdict::Unconfirmed && missed(&fit, f) < 1e-4,
        "{fit}"
    );
}

#[test]
fn a_run_of_equal_slopes_does_not_upset_a_tiny_budget() {
    let f = |x: ArrayView1<f64>| x.iter().take(20).sum::<f64>();
    for seed in [2, 7] {
        let fit = Pipeline::learn()
            .budget(40)
            .seed(seed)
            .fit(f, &Domain::cube(1000).unwrap())
            .unwrap();
        assert!(missed(&fit, f) < 1.15, "{fit}");
    }
}

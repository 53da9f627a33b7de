//! The record of runs, and starting from one.

use ndarray::{Array1, Array2, ArrayView1, Axis, array};
use ridgefn::{Domain, Pipeline, PipelineBuilder, Real, Role, Verdict};

use super::cases::Case;
use super::near_ridges::{DIM, learned, missed, near_ridge, points};

fn the_record_is_what_f_saw<T: Real>() {
    let domain = Domain::boxed([(1.0, 9.0), (2.0, 2.0), (0.1, 5.0), (-3.0, 0.0), (0.0, 1.0)]);
    let domain = domain.unwrap().with_log_scales([2]).unwrap();
    let pipelines: [PipelineBuilder<T>; 5] = [
        Pipeline::learn(),
        Pipeline::learn().without_profile(),
        Pipeline::learn_sum(),
        Pipeline::algorithm_2(2, 3, 4),
        Pipeline::algorithm_5(2, 4),
    ];
    for (index, pipeline) in pipelines.into_iter().enumerate() {
        let (mut x, mut y) = (Array2::zeros((0, 5)), Vec::new());
        let f = |point: ArrayView1<T>| {
            let fails = index < 2 && y.len() % 17 == 16;
            x.push_row(point).unwrap();
            y.push(if fails {
                T::nan()
            } else {
                (point[0] * T::of(0.3)).sin() + point[3].exp()
            });
            y[y.len() - 1]
        };
        let fit = pipeline.fit(f, &domain).unwrap();
        assert_eq!(fit.runs.x().unwrap(), x, "pipeline {index}");
        assert_eq!(format!("{:?}", fit.runs.y().to_vec()), format!("{y:?}"));
        let failed = fit
            .runs
            .as_slice()
            .iter()
            .filter(|run| run.outputs.is_err());
        assert_eq!(failed.count(), fit.failures.len());
    }
}

#[test]
fn every_pipeline_records_each_call_in_the_users_units() {
    the_record_is_what_f_saw::<f64>();
    the_record_is_what_f_saw::<f32>();
}

#[test]
fn random_runs_that_are_given_join_the_model_and_cost_nothing() {
    let domain = Domain::cube(DIM).unwrap();
    // Not the points at which `missed` looks.
    let x = -points::<f64>(&domain, 250);
    let y = x.map_axis(Axis(1), near_ridge);
    let fit = Pipeline::learn()
        .runs(&x, &y)
        .budget(25)
        .fit(near_ridge::<f64>, &domain)
        .unwrap();
    assert_eq!((fit.queries.total(), fit.runs.len()), (25, 275));
    assert!(
        fit.runs.as_slice()[..250]
            .iter()
            .all(|run| run.role == Role::Given)
    );
    assert!(missed(&fit, near_ridge) < 0.15, "{fit}");
}

#[test]
fn a_fit_goes_on_from_its_own_runs_whatever_the_seed_and_budget() {
    let (first, domain) = (learned::<f64>(100, 0), Domain::cube(DIM).unwrap());
    let (x, y) = (first.runs.x().unwrap(), first.runs.y());
    for (seed, budget) in [(0, 100), (1, 100), (0, 15), (1, 15)] {
        let f = |point: ArrayView1<f64>| {
            assert!(x.rows().into_iter().all(|old| old != point));
            near_ridge(point)
        };
        let fit = Pipeline::learn()
            .runs(&x, &y)
            .budget(budget)
            .seed(seed)
            .fit(f, &domain)
            .unwrap();
        let bound = missed(&first, near_ridge) * if budget == 100 { 0.9 } else { 1.25 };
        assert!(
            missed(&fit, near_ridge) < bound,
            "seed {seed}: {bound}\n{fit}"
        );
    }
}

#[test]
fn an_exact_ridge_is_finished_from_its_runs() {
    let case = Case::planted(300, 2, 8, 3);
    let first = case.fit(Pipeline::<f64>::learn().budget(70));
    let fit = case.fit(Pipeline::learn().runs(&first.runs.x().unwrap(), &first.runs.y()));
    assert!(
        fit.verdict() == Verdict::Good && case.distance(&fit) < 1e-4,
        "{fit}"
    );
}

#[test]
fn runs_of_another_problem_are_refused_before_any_call() {
    let domain = Domain::boxed([(1.0, 2.0), (5.0, 5.0)])
        .unwrap()
        .with_log_scales([0])
        .unwrap();
    let never = |_: ArrayView1<f64>| -> f64 { panic!("f was called") };
    for (x, count, cause) in [
        (array![[1.5, 5.0]], 2, "one for each run"),
        (array![[1.5]], 1, "inputs in each point"),
        (array![[f64::NAN, 5.0]], 1, "finite"),
        (array![[-1.0, 5.0]], 1, "log scale"),
        (array![[1e6, 5.0]], 1, "check its units"),
        (
            array![[1.5, 6.0]],
            1,
            "x1 in row 0 is 6, but the domain fixes it at 5",
        ),
    ] {
        crate::assert_error(
            Pipeline::learn()
                .runs(&x, &Array1::ones(count))
                .fit(never, &domain),
            cause,
        );
    }
}

#[test]
fn runs_given_make_a_model_even_if_few_new_calls_work() {
    let domain = Domain::cube(4).unwrap();
    let f = |x: ArrayView1<f64>| (x[0] + 0.5 * x[1]).sin() + x[2] * x[2];
    let x = -points::<f64>(&domain, 100);
    let pipeline = Pipeline::learn().runs(&x, &x.map_axis(Axis(1), f));
    let broken = pipeline.clone().fit(|_| f64::NAN, &domain);
    for fit in [pipeline.budget(1).fit(f, &domain), broken].map(Result::unwrap) {
        assert!(fit.rank() == 2 && missed(&fit, f) < 1e-3, "{fit}");
    }
}

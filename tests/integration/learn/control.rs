//! Failed runs, aborting, observing and cancelling.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use ndarray::ArrayView1;
use ridgefn::decoder::{Column, System};
use ridgefn::{
    Domain, Error, Outcome, Pipeline, PipelineBuilder, Real, SparseDecoder, Stage, Verdict,
};

use super::cases::Case;
use super::directions_only;

#[test]
fn failed_runs_of_every_kind_are_listed_and_worked_around() {
    let case = Case::planted(300, 2, 8, 1);
    let (mut calls, mut failed) = (0, Vec::new());
    let f = |x: ArrayView1<f64>| {
        calls += 1;
        let (outcome, reason) = match calls % 40 {
            1 => (Err("the mesh broke"), "the mesh broke"),
            14 => (Ok(f64::NAN), "it returned NaN"),
            27 => (Ok(f64::NEG_INFINITY), "it returned -inf"),
            _ => return Ok(case.at(x)),
        };
        failed.push((calls, reason.to_owned(), Some(x.to_owned())));
        outcome
    };
    let fit = directions_only(1).fit(f, &case.domain).unwrap();
    assert_eq!(fit.verdict(), Verdict::Good);
    assert!(case.distance(&fit) < 1e-4);
    let listed = fit.failures.into_iter();
    assert!(
        listed
            .map(|run| (run.query, run.reason, run.point))
            .eq(failed)
    );
}

#[test]
fn no_point_is_paid_for_twice() {
    for seed in 0..10 {
        let case = Case::planted(100, 3, 8, seed).failing(0.2);
        let mut seen = HashSet::new();
        let f = |x: ArrayView1<f64>| {
            assert!(seen.insert(x.mapv(f64::to_bits)), "seed {seed}");
            case.at(x)
        };
        let fit = directions_only(seed).fit(f, &case.domain).unwrap();
        assert_eq!(fit.verdict(), Verdict::Good, "seed {seed}\n{fit}");
    }
}

#[test]
fn an_abort_ends_the_run_at_once() {
    let case = Case::planted(50, 1, 4, 2);
    for last in (1..case.fit(Pipeline::<f64>::learn()).queries.total()).step_by(7) {
        let mut calls = 0;
        let f = |x: ArrayView1<f64>| {
            calls += 1;
            match calls == last {
                true => Outcome::Abort("the disk is full".into()),
                false => Outcome::Value(case.at(x)),
            }
        };
        let result = Pipeline::learn().fit(f, &case.domain);
        assert!(matches!(result, Err(Error::Aborted { reason }) if reason == "the disk is full"));
        assert_eq!(calls, last);
    }
}

fn an_error_carries_the_finished_runs<T: Real>() {
    let case = Case::planted(50, 1, 4, 2);
    for (pipeline, last) in [
        (Pipeline::learn(), Outcome::Abort("the disk is full".into())),
        (
            Pipeline::learn().budget(90).rounds(1),
            Outcome::Abort("time is up".into()),
        ),
        (
            Pipeline::algorithm_1(3, 30),
            Outcome::Failed("no mesh".into()),
        ),
    ] {
        let mut seen = Vec::new();
        let f = |x: ArrayView1<T>| match seen.len() {
            80 => last.clone(),
            _ => {
                seen.push(x.to_owned());
                Outcome::Value(case.at(x))
            }
        };
        let error = pipeline.fit(f, &case.domain).unwrap_err();
        assert!(error.to_string().contains("to go on from the 8"), "{error}");
        let runs = error.runs::<T>().unwrap();
        assert_eq!(
            runs.len(),
            80 + usize::from(matches!(last, Outcome::Failed(_)))
        );
        for (index, point) in seen.iter().enumerate() {
            assert_eq!(runs.point(index).unwrap(), point);
            assert_eq!(runs.y()[index], case.at(point.view()));
        }
    }
}

#[test]
fn an_error_carries_the_finished_runs_in_both_precisions() {
    an_error_carries_the_finished_runs::<f64>();
    an_error_carries_the_finished_runs::<f32>();
}

#[test]
fn an_error_of_a_stage_carries_the_runs_too() {
    struct Broken;
    impl Stage for Broken {}
    impl SparseDecoder<f64> for Broken {
        fn decode(&self, _: &System<f64>) -> ridgefn::Result<Vec<Column<f64>>> {
            Err(Error::invalid("the solver", "missing", "install it"))
        }
    }
    let pipeline = Pipeline::algorithm_1(3, 30).decoder(Broken);
    let error = pipeline
        .fit(|x| x[0], &Domain::cube(50).unwrap())
        .unwrap_err();
    assert_eq!(error.runs::<f64>().unwrap().len(), 93);
    assert!(matches!(error.into_cause(), Error::Invalid { name, .. } if name == "the solver"));
}

#[test]
fn the_observer_hears_of_every_query() {
    let events = Arc::new(Mutex::new(Vec::new()));
    let heard = Arc::clone(&events);
    let pipeline = directions_only::<f64>(3).observer(move |progress| {
        heard.lock().unwrap().push(*progress);
        ControlFlow::Continue(())
    });
    let case = Case::planted(100, 2, 5, 3).failing(0.05);
    let fit = case.fit(pipeline.budget(900));
    let events = events.lock().unwrap();
    let totals = events.iter().map(|event| event.queries.total());
    assert!(totals.eq(1..=fit.queries.total()));
    let last = events.last().unwrap();
    assert_eq!((last.queries, last.budget), (fit.queries, Some(900)));
    assert_eq!((last.rank, last.failures), (2, fit.failures.len()));
}

fn cancelling_keeps_the_answer_so_far<T: Real>(case: &Case, pipeline: PipelineBuilder<T>) {
    let total = case.fit(pipeline.clone()).queries.total();
    for last in (1..total).rev().step_by(3) {
        let fit =
            case.fit(pipeline.clone().observer(move |progress| {
                match progress.queries.total() == last {
                    true => ControlFlow::Break(()),
                    false => ControlFlow::Continue(()),
                }
            }));
        assert_eq!(fit.queries.total(), last);
        assert_eq!(fit.verdict(), Verdict::Unconfirmed, "after {last}\n{fit}");
        if last + 20 > total {
            assert!(case.distance(&fit) < 2e-2, "after {last}\n{fit}");
        }
    }
}

#[test]
fn learn_and_the_presets_can_be_cancelled_at_any_query() {
    let case = || Case::planted(40, 2, 4, 4);
    cancelling_keeps_the_answer_so_far::<f64>(&case(), Pipeline::learn());
    cancelling_keeps_the_answer_so_far::<f32>(&case().on_ball(), directions_only(4));
    cancelling_keeps_the_answer_so_far::<f64>(&case(), Pipeline::algorithm_2(2, 4, 30));
}

//! An f that is down for a while, against one that fails where it always will.

use ndarray::ArrayView1;
use ridgefn::{Finding, Fit, Pipeline, PipelineBuilder, Real, Result, Verdict};
use tempfile::NamedTempFile;

use super::assert_same_fit;
use super::cases::Case;

/// A run in which f goes down after so many `working` calls, and the calls that it made.
fn down<T: Real>(
    case: &Case,
    pipeline: PipelineBuilder<T>,
    working: usize,
) -> (Result<Fit<T>>, usize) {
    let mut calls = 0;
    let f = |x: ArrayView1<T>| {
        calls += 1;
        (calls <= working).then(|| case.at(x)).ok_or("no licence")
    };
    (pipeline.fit(f, &case.domain), calls)
}

fn an_outage_ends_the_run_and_is_forgotten<T: Real>(pipeline: PipelineBuilder<T>) {
    let case = Case::planted(100, 2, 6, 1);
    let whole = case.fit(pipeline.clone());
    for working in [3, 30, 70] {
        let file = NamedTempFile::new().unwrap();
        let pipeline = pipeline.clone().journal(file.path());
        let (fit, calls) = down(&case, pipeline.clone(), working);
        let fit = fit.unwrap();
        assert_eq!(
            (fit.verdict(), calls),
            (Verdict::Failed, working + 21),
            "{fit}"
        );
        assert!(fit.findings.contains(&Finding::Outage));
        assert_eq!(fit.outage.as_deref(), Some("no licence"));
        assert!(fit.to_string().contains("no licence"));

        // The second time, the failures and their successors are both in the file.
        for new in [whole.queries.total() - working, 0] {
            let (repaired, calls) = case.counted(pipeline.clone());
            assert_same_fit(&repaired, &whole);
            assert_eq!(calls, new + 1);
        }
    }
}

#[test]
fn an_outage_ends_the_run_early_and_resuming_tries_its_points_again() {
    an_outage_ends_the_run_and_is_forgotten::<f64>(Pipeline::learn());
    an_outage_ends_the_run_and_is_forgotten::<f32>(Pipeline::learn().budget(120).rounds(1));
}

#[test]
fn failures_that_ended_a_run_in_another_way_are_tried_again_too() {
    let case = Case::planted(60, 1, 4, 1);
    for (pipeline, working) in [
        (Pipeline::<f64>::learn(), 0),
        (Pipeline::learn().budget(60).rounds(1), 40),
        (Pipeline::algorithm_1(2, 30), 20),
    ] {
        let file = NamedTempFile::new().unwrap();
        let (first, _) = down(&case, pipeline.clone().journal(file.path()), working);
        assert!(first.is_err() || first.is_ok_and(|fit| fit.failures.len() >= 20));
        for _ in 0..2 {
            let (repaired, _) = case.counted(pipeline.clone().journal(file.path()));
            assert_same_fit(&repaired, &case.fit(pipeline.clone()));
        }
    }
}

#[test]
fn many_failures_in_one_region_are_no_outage() {
    let (case, mut seen) = (Case::planted(100, 1, 4, 1), Vec::new());
    // Past the first five, the points near the centre all fail, and they come in a row.
    let f = |x: ArrayView1<f64>| {
        seen.push(x.to_owned());
        let is_central = x.iter().all(|value| value.abs() < 0.1);
        let works = !is_central || seen.iter().take(5).any(|early| early == x);
        works.then(|| case.at(x)).ok_or("no mesh")
    };
    let pipeline = Pipeline::learn().budget(100).rounds(1);
    let fit = pipeline.fit(f, &case.domain).unwrap();
    assert!(fit.failures.len() > 40 && fit.outage.is_none(), "{fit}");
    assert_eq!((seen.len(), fit.queries.total()), (100, 100));
}

//! Runs that stop and go on.

use std::collections::HashSet;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use ndarray::ArrayView1;
use ridgefn::{Outcome, Pipeline, PipelineBuilder, Real, Verdict};

use super::cases::Case;
use super::{assert_same_fit, directions_only};

fn simulator() -> Case {
    Case::planted(200, 2, 8, 1).six_digits().failing(0.05)
}

const CHILD_JOURNAL: &str = "RIDGEFN_TEST_JOURNAL";
const CHILD_CALLS: &str = "RIDGEFN_TEST_CALLS";
const STUCK: &str = "stuck in a call of f";

/// Finishes `finished` calls, and hangs in the next until it is killed.
fn run_as_child(path: &Path, finished: usize) {
    let (case, mut calls) = (simulator(), 0);
    let f = |x: ArrayView1<f64>| {
        if calls == finished {
            println!("{STUCK}");
            let _ = std::io::stdin().read(&mut [0]);
            panic!("the parent is gone");
        }
        calls += 1;
        case.at(x)
    };
    Pipeline::learn()
        .journal(path)
        .recheck(false)
        .fit(f, &case.domain)
        .unwrap();
}

#[test]
fn a_killed_process_resumes_and_repeats_one_finished_call() {
    if let (Some(path), Ok(calls)) = (env::var_os(CHILD_JOURNAL), env::var(CHILD_CALLS)) {
        return run_as_child(path.as_ref(), calls.parse().unwrap());
    }
    let (_, module) = module_path!().split_once("::").unwrap();
    let this_test = format!("{module}::a_killed_process_resumes_and_repeats_one_finished_call");
    let case = simulator();
    let whole = case.fit(Pipeline::<f64>::learn());
    let total = whole.queries.total();
    for lives in [&[0][..], &[3], &[40], &[total - 1], &[10, 25, 0, 100]] {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("journal");
        let pipeline = Pipeline::<f64>::learn().journal(&path);
        for calls in lives {
            let mut child = Command::new(env::current_exe().unwrap())
                .args([&this_test, "--exact", "--nocapture"])
                .env(CHILD_JOURNAL, &path)
                .env(CHILD_CALLS, calls.to_string())
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .spawn()
                .unwrap();
            let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).lines();
            let is_stuck = lines.any(|line| line.unwrap().contains(STUCK));
            let rival = pipeline.clone().fit(|x| case.at(x), &case.domain);
            child.kill().unwrap();
            assert!(!child.wait().unwrap().success() && is_stuck);
            crate::assert_error(rival, "another run is writing");
        }
        let (resumed, calls) = case.counted(pipeline);
        let kept = lives.iter().sum::<usize>();
        assert_eq!(calls, total - kept + kept.min(1));
        assert_same_fit(&resumed, &whole);
    }
}

fn a_second_run_is_free<T: Real>(case: &Case, pipeline: PipelineBuilder<T>) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("journal");
    let pipeline = pipeline.journal(&path);
    // Noise that differs from call to call, so that only the journal can repeat it.
    let mut calls = 0.0_f64;
    let f = |x: ArrayView1<T>| {
        calls += 1.0;
        case.at(x) + T::of(1e-9 * calls.powi(2).sin())
    };
    let first = pipeline.clone().fit(f, &case.domain).unwrap();
    let written = fs::read(&path).unwrap();
    let (second, calls) = case.counted(pipeline.recheck(false));
    assert_eq!((calls, fs::read(&path).unwrap()), (0, written));
    assert_same_fit(&first, &second);
    assert_eq!(
        (first.replayed, second.replayed),
        (0, first.queries.total())
    );
    assert!(second.to_string().contains("a change in f would not show"));
}

#[test]
fn a_finished_run_replays_with_no_calls() {
    a_second_run_is_free::<f64>(&simulator(), Pipeline::learn());
    a_second_run_is_free::<f32>(&simulator().on_ball(), directions_only(1));
    a_second_run_is_free::<f64>(&Case::planted(90, 1, 3, 1), Pipeline::algorithm_1(2, 40));
}

#[test]
fn an_aborted_run_keeps_its_calls() {
    let (case, folder) = (simulator(), tempfile::tempdir().unwrap());
    let pipeline = directions_only(1).journal(folder.path().join("journal"));
    let mut calls = 0;
    let f = |x: ArrayView1<f64>| {
        calls += 1;
        match calls {
            ..=50 => Outcome::Value(case.at(x)),
            _ => Outcome::Abort("out of time".into()),
        }
    };
    crate::assert_error(pipeline.clone().fit(f, &case.domain), "out of time");
    let (fit, calls) = case.counted(pipeline);
    assert_eq!(calls + 50, fit.queries.total() + 1);
}

#[test]
fn a_larger_budget_continues() {
    for seed in 0..4 {
        let (case, folder) = (
            Case::planted(1000, 3, 20, seed),
            tempfile::tempdir().unwrap(),
        );
        let pipeline = directions_only(seed).journal(folder.path().join("journal"));
        let mut seen = HashSet::new();
        for budget in [12, 60, 100, 140, 200, 1000] {
            let before = seen.len();
            let f = |x: ArrayView1<f64>| {
                assert!(seen.insert(x.mapv(f64::to_bits)), "a call was repeated");
                case.at(x)
            };
            let fit = pipeline
                .clone()
                .budget(budget)
                .recheck(false)
                .fit(f, &case.domain)
                .unwrap();
            assert_same_fit(&fit, &case.fit(directions_only(seed).budget(budget)));
            let reused = fit.queries.total() - (seen.len() - before);
            assert!(reused >= before.min(fit.queries.calibration));
            if budget == 1000 {
                assert_eq!(fit.verdict(), Verdict::Good);
                println!(
                    "seed {seed}: {} paid, {} needed",
                    seen.len(),
                    fit.queries.total()
                );
            }
        }
    }
}

//! A journal as a table, and under other settings than those that wrote it.

use std::fs;
use std::ops::ControlFlow;
use std::path::Path;

use ndarray::{ArrayView1, Axis};
use ridgefn::{Domain, Fit, Outcome, Pipeline, PipelineBuilder, Real, Role, Runs, Verdict};
use tempfile::NamedTempFile;

use super::cases::Case;
use super::near_ridges::{DIM, missed, near_ridge};
use super::{assert_same_fit, directions_only};

fn the_file_holds_what_f_saw<T: Real>(inputs: usize, pipeline: PipelineBuilder<T>) {
    let bounds = (0..inputs).map(|input| (1.0, 1.0 + (input % 7) as f64));
    let domain = Domain::boxed(bounds).unwrap().with_log_scales([2]).unwrap();
    let (file, mut seen) = (NamedTempFile::new().unwrap(), Vec::new());
    let f = |x: ArrayView1<T>| {
        let value = (seen.len() % 17 != 16).then(|| x[1] * x[2].ln() + x[3]);
        seen.push((x.to_owned(), value));
        value.ok_or("no mesh")
    };
    pipeline.journal(file.path()).fit(f, &domain).unwrap();
    let runs = Runs::<T>::load(&file).unwrap();
    assert_eq!((runs.len(), runs.domain()), (seen.len(), &domain));
    for (index, run) in runs.as_slice().iter().enumerate() {
        assert_eq!((runs.point(index).unwrap(), run.value()), seen[index]);
    }
}

#[test]
fn the_file_holds_what_f_saw_bit_for_bit() {
    for inputs in [5, 700] {
        the_file_holds_what_f_saw::<f64>(inputs, Pipeline::learn().budget(70));
        the_file_holds_what_f_saw::<f32>(inputs, Pipeline::learn().budget(70).rounds(2));
    }
}

#[test]
fn probes_in_many_inputs_take_little_room() {
    let (case, file) = (
        Case::planted(20_000, 1, 10, 1),
        NamedTempFile::new().unwrap(),
    );
    let fit = case.fit(
        directions_only::<f64>(1)
            .check_points(0)
            .journal(file.path()),
    );
    let text = fs::read_to_string(&file).unwrap();
    let lines = text.lines().skip(1).zip(fit.runs.as_slice());
    let probes = Vec::from_iter(lines.filter(|(_, run)| run.role == Role::Probe));
    let mut bytes = Vec::from_iter(probes.iter().map(|(line, _)| line.len()));
    bytes.sort();
    // The bare numbers take 8 an input. The largest are the check's probes in random directions.
    assert!(
        bytes.len() > 20 && bytes[bytes.len() / 2] < 20_000,
        "{bytes:?}"
    );
    assert!(bytes.iter().all(|&bytes| bytes < 10 * 20_000));
}

/// The fit, and the calls of f that it took.
fn resumed<T: Real>(pipeline: PipelineBuilder<T>, path: &Path) -> (Fit<T>, usize) {
    let mut calls = 0;
    let f = |x: ArrayView1<T>| {
        calls += 1;
        near_ridge(x)
    };
    let fit = pipeline.journal(path).fit(f, &Domain::cube(DIM).unwrap());
    (fit.unwrap(), calls)
}

#[test]
fn a_finished_run_is_not_paid_for_again_under_another_seed_or_batch_size() {
    let case = Case::planted(300, 2, 8, 1);
    for pipeline in [Pipeline::<f64>::learn(), directions_only(0)] {
        let file = NamedTempFile::new().unwrap();
        let pipeline = pipeline.journal(file.path());
        let first = case.fit(pipeline.clone().min_batch(3));
        let (second, calls) = case.counted(pipeline.seed(5).min_batch(8));
        assert_same_fit(&first, &second);
        assert_eq!((calls, second.seed), (1, 0));
        assert!(second.to_string().contains("the run kept its seed, 0"));
    }
}

#[test]
fn a_run_may_change_its_batch_size_at_each_restart() {
    let (case, file) = (Case::planted(300, 2, 8, 1), NamedTempFile::new().unwrap());
    let pipeline = Pipeline::<f64>::learn().journal(file.path()).recheck(false);
    for (min_batch, last) in [(1, 20), (8, 50), (2, 90)] {
        let stop = move |progress: &ridgefn::function::Progress| match progress.queries.total() {
            total if total == last => ControlFlow::Break(()),
            _ => ControlFlow::Continue(()),
        };
        case.counted(pipeline.clone().min_batch(min_batch).observer(stop));
        assert_eq!(Runs::<f64>::load(&file).unwrap().len(), last);
    }
    let (fit, calls) = case.counted(pipeline);
    assert_eq!((fit.verdict(), fit.replayed), (Verdict::Good, 90));
    assert_eq!(fit.runs.len(), 90 + calls);
    assert!(!fs::read_to_string(&file).unwrap().contains("\"plan\""));
}

#[test]
fn every_run_is_used_whatever_the_budget_rounds_or_precision() {
    let file = NamedTempFile::new().unwrap();
    let (first, _) = resumed(Pipeline::<f64>::learn().budget(100), file.path());
    let (written, error) = (fs::read(&file).unwrap(), missed(&first, near_ridge));
    let learn = Pipeline::<f64>::learn;
    for (pipeline, new, factor) in [
        (learn().budget(40), 0, 1.25),
        (learn().budget(100).rounds(2), 0, 1.25),
        (learn().budget(200).seed(3), 100, 0.9),
        (learn().budget(200).rounds(1), 100, 0.9),
    ] {
        fs::write(&file, &written).unwrap();
        let (fit, calls) = resumed(pipeline, file.path());
        assert_eq!(
            (calls, fit.replayed, fit.runs.len()),
            (new + 1, 100, new + 100)
        );
        assert!(missed(&fit, near_ridge) < factor * error, "{error}\n{fit}");
        assert!(fit.unexplained().is_some(), "{fit}");
    }
    fs::write(&file, &written).unwrap();
    let (fit, calls) = resumed(Pipeline::<f32>::learn().budget(200), file.path());
    assert_eq!((calls, fit.replayed, fit.runs.len()), (101, 100, 200));

    let file = NamedTempFile::new().unwrap();
    let (single, _) = resumed(Pipeline::<f32>::learn().budget(100), file.path());
    let (double, calls) = resumed(learn().budget(100), file.path());
    assert_eq!((calls, double.runs.len()), (1, 100));
    assert!(missed(&double, near_ridge) < 1.25 * missed(&single, near_ridge));
}

#[test]
fn a_second_plan_resumes_as_exactly_as_the_first() {
    let file = NamedTempFile::new().unwrap();
    resumed(Pipeline::<f64>::learn().budget(60), file.path());
    let (written, pipeline) = (
        fs::read(&file).unwrap(),
        Pipeline::<f64>::learn().budget(130),
    );
    let (whole, _) = resumed(pipeline.clone(), file.path());

    fs::write(&file, written).unwrap();
    let mut calls = 0..31;
    let f = |x: ArrayView1<f64>| match calls.next() {
        Some(_) => Outcome::Value(near_ridge(x)),
        None => Outcome::Abort("out of time".into()),
    };
    let aborted = (pipeline.clone().journal(file.path())).fit(f, &Domain::cube(DIM).unwrap());
    crate::assert_error(aborted, "out of time");
    let (fit, calls) = resumed(pipeline, file.path());
    assert_eq!(calls, 40 + 1);
    assert_same_fit(&fit, &whole);
}

#[test]
fn runs_that_are_both_given_and_in_the_journal_count_once() {
    let file = NamedTempFile::new().unwrap();
    let (first, _) = resumed(Pipeline::<f64>::learn().budget(50), file.path());
    let pipeline = Pipeline::learn().runs(&first.runs.x().unwrap(), &first.runs.y());
    let (fit, calls) = resumed(pipeline.budget(20), file.path());
    assert_eq!((calls, fit.runs.len()), (21, 70));
    assert_eq!(
        fit.runs.y(),
        fit.runs.x().unwrap().map_axis(Axis(1), near_ridge)
    );
}

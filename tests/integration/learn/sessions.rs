//! Ask and tell.

use std::fs;

use ndarray::{Array1, Array2, ArrayView1, Axis, array, s};
use ridgefn::{Domain, Pipeline, PipelineBuilder, Real, Runs, Session, Verdict};
use tempfile::NamedTempFile;

use super::assert_same_fit;
use super::cases::Case;
use super::near_ridges::{DIM, missed, near_ridge};
use crate::assert_error;

fn a_session_is_the_run<T: Real>(case: &Case, pipeline: PipelineBuilder<T>) {
    let file = NamedTempFile::new().unwrap();
    let session = || (pipeline.clone().journal(file.path()).session(&case.domain)).unwrap();
    let mut rounds = 0;
    while let asked = session().ask().unwrap()
        && !asked.ids.is_empty()
    {
        let (y, half) = (
            asked.x.map_axis(Axis(1), |x| case.at(x)),
            asked.ids.len() / 2,
        );
        let later = Vec::from_iter(asked.ids[half..].iter().rev().copied());
        session().tell(&later, y.slice(s![half..;-1])).unwrap();
        if half > 0 {
            let again = session().ask().unwrap();
            assert_eq!(again.ids, asked.ids[..half]);
            assert_eq!(again.x, asked.x.slice(s![..half, ..]));
        }
        session().tell(&asked.ids, &y).unwrap();
        rounds += 1;
    }
    let (fit, direct) = (session().fit().unwrap(), case.fit(pipeline));
    assert_same_fit(&fit, &direct);
    assert_eq!(
        (rounds, fit.to_string()),
        (direct.queries.batches, direct.to_string())
    );
}

#[test]
fn a_session_gives_the_fit_of_learn_in_whatever_order_it_is_told() {
    let case = Case::planted(600, 1, 4, 1).failing(0.05);
    a_session_is_the_run::<f64>(&case, Pipeline::learn().budget(90).rounds(3));
    let case = Case::planted(20, 1, 4, 1).failing(0.05);
    a_session_is_the_run::<f32>(&case, Pipeline::learn().budget(90).rounds(2));
    a_session_is_the_run::<f64>(&case, Pipeline::learn());
}

fn session(budget: usize, rounds: usize, domain: &Domain) -> (Session, NamedTempFile) {
    let file = NamedTempFile::new().unwrap();
    let pipeline = Pipeline::learn().budget(budget).rounds(rounds);
    (pipeline.journal(file.path()).session(domain).unwrap(), file)
}

#[test]
fn there_is_a_fit_at_any_time_and_it_changes_nothing() {
    let (session, file) = session(200, 2, &Domain::cube(DIM).unwrap());
    assert_eq!(session.fit().unwrap().verdict(), Verdict::Unconfirmed);
    let (mut told, mut errors) = (0, Vec::new());
    for _ in 0..2 {
        let asked = session.ask().unwrap();
        let y = asked.x.map_axis(Axis(1), near_ridge);
        for start in [1, 0] {
            let ids = Vec::from_iter(asked.ids.iter().copied().skip(start).step_by(2));
            session.tell(&ids, y.slice(s![start..;2])).unwrap();
            told += ids.len();
            let (written, fit) = (fs::read(&file).unwrap(), session.fit().unwrap());
            assert_eq!((fit.runs.len(), fs::read(&file).unwrap()), (told, written));
            assert_eq!(fit.to_string().contains("not over"), told < 200);
            errors.push(missed(&fit, near_ridge));
        }
    }
    assert!(errors[0] < 0.6 && errors[3] < 0.5 * errors[0], "{errors:?}");
}

#[test]
fn points_that_were_rounded_are_used_as_they_were_run() {
    let error = |decimals: i32, is_told: bool| {
        let (session, file) = session(100, 2, &Domain::cube(DIM).unwrap());
        let scale = 10_f64.powi(decimals);
        while let asked = session.ask().unwrap()
            && !asked.ids.is_empty()
        {
            let x = (asked.x * scale).round() / scale;
            let y = x.map_axis(Axis(1), near_ridge);
            match is_told {
                true => session.tell_at(&asked.ids, &x, &y).unwrap(),
                false => session.tell(&asked.ids, &y).unwrap(),
            }
        }
        let fit = session.fit().unwrap();
        for runs in [&fit.runs, &Runs::load(&file).unwrap()] {
            let values = runs.x().unwrap().map_axis(Axis(1), near_ridge);
            assert_eq!(values == runs.y(), is_told);
        }
        missed(&fit, near_ridge)
    };
    let (exact, told, untold) = (error(15, true), error(3, true), error(3, false));
    assert!(
        told < 1.2 * exact && told < untold,
        "{exact} {told} {untold}"
    );
}

#[test]
fn a_wrong_result_is_refused_and_records_nothing() {
    let domain = Domain::boxed([(1.0, 2.0), (9.80665, 9.80665)]).unwrap();
    let (session, file) = session(10, 1, &domain);
    let asked = session.ask().unwrap();
    session.tell(&[0, 1], &[1.5, f64::NAN]).unwrap();
    let written = fs::read(&file).unwrap();
    session.tell(&[1, 0, 0], &[f64::NAN, 1.5, 1.5]).unwrap();
    for (ids, y, cause) in [
        (
            &[2, 0][..],
            &[1.0, 2.5][..],
            "id 0 is 2.5, but it was told before as 1.5",
        ),
        (&[2, 1], &[1.0, 2.5], "told before as NaN"),
        (
            &[2, 2],
            &[1.0, 2.0],
            "id 2 is 2, but it was told before as 1",
        ),
        (&[2, 10], &[1.0, 2.0], "an id is 10"),
        (&[2, 3], &[1.0], "one for each id"),
    ] {
        assert_error(session.tell(ids, y), cause);
    }
    for (id, x, cause) in [
        (0, array![[1.25, 9.80665]], "the point for id 0"),
        (2, array![[1.25]], "inputs in each point"),
        (2, array![[f64::NAN, 9.80665]], "x0 in row 0 is NaN"),
        (2, array![[1250.0, 9.80665]], "check its units"),
        (2, array![[1.25, 3.7]], "the domain fixes it"),
        (2, Array2::zeros((0, 2)), "one for each id"),
    ] {
        assert_error(session.tell_at(&[id], &x, &[1.5]), cause);
    }
    assert_eq!(fs::read(&file).unwrap(), written);
    session
        .tell_at(&[2], &array![[1.25, 9.81]], &[1.5])
        .unwrap();
    assert_eq!(session.ask().unwrap().ids, asked.ids[3..]);
    assert_error(Pipeline::<f64>::learn().session(&domain), "name a file");
}

#[test]
fn many_threads_may_tell_at_once() {
    let (session, file) = session(40, 1, &Domain::cube(3).unwrap());
    let asked = session.ask().unwrap();
    std::thread::scope(|scope| {
        for (&id, x) in asked.ids.iter().zip(asked.x.rows()) {
            let session = &session;
            scope.spawn(move || session.tell(&[id], &[x[0]]).unwrap());
        }
    });
    assert_eq!(Runs::<f64>::load(&file).unwrap().y(), asked.x.column(0));
}

#[test]
fn the_rounds_are_a_promise_even_if_each_step_plans_differently() {
    let (file, domain) = (NamedTempFile::new().unwrap(), Domain::cube(DIM).unwrap());
    fn step<T: Real>(file: &NamedTempFile, domain: &Domain) -> usize {
        let pipeline = Pipeline::<T>::learn().budget(120).rounds(3);
        let session = pipeline.journal(file.path()).session(domain).unwrap();
        let asked = session.ask().unwrap();
        let y: Array1<T> = asked.x.map_axis(Axis(1), near_ridge);
        session.tell(&asked.ids, &y).unwrap();
        y.len()
    }
    let steps = [step::<f32>, step::<f64>, step::<f32>, step::<f64>];
    assert_eq!(steps.map(|step| step(&file, &domain)), [40, 40, 40, 0]);
}

#[test]
fn learn_can_finish_what_a_session_began() {
    let (f, domain) = (|x: ArrayView1<f64>| x[0].exp(), Domain::cube(10).unwrap());
    let (session, file) = session(60, 2, &domain);
    let asked = session.ask().unwrap();
    let y = asked.x.map_axis(Axis(1), f);
    session.tell(&asked.ids[..9], y.slice(s![..9])).unwrap();
    let pipeline = Pipeline::learn().budget(60).rounds(2).journal(file.path());
    let fit = pipeline.fit(f, &domain).unwrap();
    assert!(fit.replayed == 9 && session.ask().unwrap().ids.is_empty());
    assert_same_fit(&fit, &session.fit().unwrap());
}

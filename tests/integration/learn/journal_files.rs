//! Journals that are torn, damaged, foreign or old.

use std::fs;
use std::path::Path;

use ndarray::{Array1, ArrayView1, array};
use proptest::prelude::*;
use ridgefn::function::Batch;
use ridgefn::sampler::Lab;
use ridgefn::{Context, Domain, Function, Pipeline, PipelineBuilder, Real, Result, Sampler, Stage};

use crate::assert_error;

/// Written by the first release. It must never be regenerated.
const FIXTURE: &[u8] = include_bytes!("../../fixtures/journal.jsonl");
const RECORDS: usize = 5;

/// Asks for each kind of record at points that are exact in binary, and checks the answers.
#[derive(Debug)]
struct Script;

impl Stage for Script {}

impl<T: Real> Sampler<T> for Script {
    fn sample(&self, lab: &mut Lab<T>, _: &Context) -> Result<()> {
        let f = lab.evaluator();
        let points = array![[0.0, 0.0], [0.5, -0.25], [-1.0, 1.0], [0.75, 0.5]].mapv(T::of);
        let gradient = f.gradient(points.row(1))?;
        assert_eq!(gradient, Some(array![-1.0, 6.0].mapv(T::of)));
        let values = [Some(0.1), Some(-1.4), None, Some(3.6)].map(|value| value.map(T::of));
        assert_eq!(f.values_at(points.view())?, values);
        assert_eq!(f.failures()[0].reason, "no \"mesh\"\nat x₀ = 0");
        Ok(())
    }
}

/// x0 x1 + 0.1, which counts its calls.
struct Product(usize);

impl<T: Real> Function<T> for Product {
    fn evaluate(&mut self, batch: &Batch<T>) {
        for index in 0..batch.len() {
            batch.run(index, |x| {
                self.0 += 1;
                match x[0] == T::zero() {
                    true => Err("no \"mesh\"\nat x₀ = 0"),
                    false => Ok(x[0] * x[1] + T::of(0.1)),
                }
            });
        }
    }

    fn gradient(&mut self, x: ArrayView1<T>) -> Option<Array1<T>> {
        self.0 += 1;
        Some(array![x[1], x[0]])
    }
}

fn domain() -> Domain {
    Domain::boxed([(0.0, 2.0), (-4.0, 4.0)]).unwrap()
}

fn script<T: Real>() -> PipelineBuilder<T> {
    Pipeline::builder(Script).seed(7)
}

/// The calls of f that it takes to finish.
fn run<T: Real>(pipeline: PipelineBuilder<T>, domain: &Domain, path: &Path) -> Result<usize> {
    let mut f = Product(0);
    pipeline.journal(path).build()?.measure(&mut f, domain)?;
    Ok(f.0)
}

/// As `run`, on a file with these contents. Also returns the file, which an error must not change.
fn run_on<T: Real>(
    contents: &[u8],
    pipeline: PipelineBuilder<T>,
    domain: &Domain,
) -> (Result<usize>, Vec<u8>) {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, contents).unwrap();
    let (result, after) = (run(pipeline, domain, file.path()), fs::read(&file).unwrap());
    assert!(result.is_ok() || after == contents);
    (result, after)
}

fn resume(contents: &[u8]) -> (Result<usize>, Vec<u8>) {
    run_on(contents, script::<f64>(), &domain())
}

#[test]
fn the_first_format_still_opens() {
    let (calls, after) = resume(FIXTURE);
    assert_eq!((calls.unwrap(), &after[..]), (0, FIXTURE));
}

#[test]
fn a_tear_at_any_byte_costs_only_the_torn_record() {
    let whole = resume(b"").1;
    for length in 0..whole.len() {
        // A record that lacks only its newline is whole.
        let lines = whole[..=length].split(|&byte| byte == b'\n').count() - 1;
        let (calls, after) = resume(&whole[..length]);
        assert_eq!(
            calls.unwrap(),
            RECORDS - lines.saturating_sub(1),
            "{length}"
        );
        assert_eq!(after, whole, "{length}");
    }
}

#[test]
fn damage_names_its_line_and_deleting_that_line_mends_it() {
    let text = str::from_utf8(FIXTURE).unwrap();
    let damaged = text.replace("-1.4", "-1.5");
    assert_error(resume(damaged.as_bytes()).0, "line 4 is damaged");
    let mut lines: Vec<&str> = damaged.split_inclusive('\n').collect();
    lines.remove(3);
    assert_eq!(resume(lines.concat().as_bytes()).0.unwrap(), 1);
}

#[test]
fn a_journal_that_an_editor_saved_still_opens() {
    let text = str::from_utf8(FIXTURE).unwrap();
    for saved in [
        format!("\u{feff}{text}"),
        text.replace('\n', "\r\n"),
        text.replace('\n', " \n\n"),
    ] {
        assert_eq!(resume(saved.as_bytes()).0.unwrap(), 0, "{saved:?}");
    }
}

#[test]
fn absurd_sizes_are_refused() {
    let text = str::from_utf8(FIXTURE).unwrap();
    let claim = text.replace("\"inputs\":2", "\"inputs\":4000000000000");
    assert_error(resume(claim.as_bytes()).0, "4000000000000 inputs, not 2");

    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, FIXTURE).unwrap();
    file.as_file().set_len(1 << 34).unwrap();
    assert_error(run(script::<f64>(), &domain(), file.path()), "is damaged");
    assert_eq!(file.as_file().metadata().unwrap().len(), 1 << 34);
}

#[test]
fn another_run_or_another_file_is_refused() {
    let refused =
        |pipeline, domain, part| assert_error(run_on::<f64>(FIXTURE, pipeline, &domain).0, part);
    refused(script().seed(8), domain(), "seed 7, not 8");
    refused(script(), Domain::cube(3).unwrap(), "2 inputs, not 3");
    refused(script(), Domain::cube(2).unwrap(), "other bounds");
    refused(script(), Domain::ball(2).unwrap(), "other bounds");
    assert_error(run_on(FIXTURE, script::<f32>(), &domain()).0, "precision");

    let later = str::from_utf8(FIXTURE).unwrap();
    let later = later.replace("\"version\":1", "\"version\":99");
    assert_error(resume(later.as_bytes()).0, "format version 99");
    for foreign in [&b"my thesis"[..], b"a,b\n1,2\n", &[0xff; 100_000]] {
        assert_error(resume(foreign).0, "not the header");
    }
    let folder = tempfile::tempdir().unwrap();
    let nowhere = folder.path().join("missing/journal");
    assert_error(run(script::<f64>(), &domain(), &nowhere), "cannot access");
}

#[test]
fn saving_a_model_does_not_destroy_a_journal() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let fit = Pipeline::<f64>::learn()
        .journal(file.path())
        .fit(|x| x[0], &domain());
    let before = fs::read(&file).unwrap();
    assert_error(fit.unwrap().model.save(&file), "it is a journal");
    assert_eq!(fs::read(&file).unwrap(), before);
}

#[test]
fn a_second_writer_is_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let pipeline = Pipeline::learn().seed(7).budget(3).journal(file.path());
    let f = |x: ArrayView1<f64>| {
        let before = fs::read(&file).unwrap();
        let second = run(script::<f64>(), &domain(), file.path());
        assert_error(second, "another run is writing");
        assert_eq!(fs::read(&file).unwrap(), before);
        x[0]
    };
    assert_eq!(pipeline.fit(f, &domain()).unwrap().queries.total(), 3);
    assert_eq!(
        run(script::<f64>(), &domain(), file.path()).unwrap(),
        RECORDS
    );
}

proptest! {
    #![proptest_config(crate::seeded(1500))]

    /// `Script` fails on any wrong value, and `run_on` on any change to a refused file.
    #[test]
    fn a_mutated_journal_is_refused_or_gives_the_right_values(
        start in 0..FIXTURE.len(),
        removed in prop_oneof![0..3_usize, 0..200_usize],
        inserted in prop::collection::vec(prop_oneof![any::<u8>(), b'0'..=b'9', Just(b'\n')], 0..3),
    ) {
        let mut mutated = FIXTURE.to_vec();
        mutated.splice(start..(start + removed).min(FIXTURE.len()), inserted);
        match resume(&mutated) {
            (Ok(_), after) => prop_assert_eq!(resume(&after).0.unwrap(), 0),
            (Err(error), _) => prop_assert!(matches!(error, ridgefn::Error::File { .. }), "{error}"),
        }
    }
}

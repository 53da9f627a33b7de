//! Journals that are torn, damaged, foreign or old.

use std::fs;
use std::path::Path;

use ndarray::{Array1, ArrayView1, array};
use proptest::prelude::*;
use ridgefn::function::Batch;
use ridgefn::sampler::Lab;
use ridgefn::{
    Context, Domain, Function, Pipeline, PipelineBuilder, Real, Result, Runs, Sampler, Stage,
};

use crate::assert_error;

/// Written by the first release. It must never be regenerated.
const FIXTURE: &[u8] = include_bytes!("../../fixtures/journal.jsonl");
/// The same calls in version 2.
const SECOND: &[u8] = include_bytes!("../../fixtures/journal_2.jsonl");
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
    Pipeline::builder(Script).seed(7).recheck(false)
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

fn load<T: Real>(contents: &[u8]) -> Result<Runs<T>> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, contents).unwrap();
    Runs::load(&file)
}

#[track_caller]
fn assert_runs_of_the_script<T: Real>(contents: &[u8]) {
    let runs = load::<T>(contents).unwrap();
    let x = array![[1.0, 0.0], [1.5, -1.0], [0.0, 4.0], [1.75, 2.0]];
    assert_eq!((runs.x().unwrap(), runs.unreadable()), (x.mapv(T::of), 0));
    let values = [Some(0.1), Some(-1.4), None, Some(3.6)].map(|value| value.map(T::of));
    assert!(runs.as_slice().iter().map(|run| run.value()).eq(values));
}

#[test]
fn the_first_format_opens_whole_and_gains_its_points() {
    assert_error(load::<f64>(FIXTURE), "version 1, whose 5 calls");
    let (calls, after) = resume(FIXTURE);
    assert!(calls.unwrap() == 0 && after.starts_with(FIXTURE));
    assert_runs_of_the_script::<f64>(&after);
    let (calls, again) = resume(&after);
    assert_eq!((calls.unwrap(), again), (0, after));
    let (calls, _) = run_on(FIXTURE, script::<f64>().seed(8).recheck(true), &domain());
    assert_eq!(calls.unwrap(), 1);
}

#[test]
fn the_report_counts_the_calls_of_the_first_format_that_were_not_asked_for() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, FIXTURE).unwrap();
    let pipeline = Pipeline::<f64>::learn().budget(20).journal(file.path());
    let fit = pipeline.fit(|x| x[0] * x[1] + 0.1, &domain()).unwrap();
    assert!(fit.to_string().contains("5 of its calls could not be used"));
    let runs = Runs::<f64>::load(&file).unwrap();
    assert_eq!((runs.len(), runs.unreadable()), (20, 4));
    assert_eq!(resume(&fs::read(&file).unwrap()).0.unwrap(), 0);
}

#[test]
fn the_first_format_does_not_answer_for_another_f() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, FIXTURE).unwrap();
    let pipeline = script::<f64>().recheck(true).journal(file.path());
    let result = pipeline.fit(|x| x[0] * x[1] + 0.5, &domain());
    assert_error(result, "it gives 0.5 at a point where the journal has 0.1");
    assert_eq!(fs::read(&file).unwrap(), FIXTURE);
}

#[test]
fn the_second_format_opens_in_both_precisions() {
    assert_runs_of_the_script::<f64>(SECOND);
    assert_runs_of_the_script::<f32>(SECOND);
    for (calls, after) in [resume(SECOND), run_on(SECOND, script::<f32>(), &domain())] {
        assert_eq!((calls.unwrap(), &after[..]), (0, SECOND));
    }
}

#[test]
fn packed_points_of_the_second_format_still_open() {
    let runs = load::<f64>(include_bytes!("../../fixtures/journal_2_packed.jsonl")).unwrap();
    let x = runs.x().unwrap();
    assert_eq!(x.dim(), (5, 600));
    assert_eq!(runs.y(), &x.column(3) * &x.column(599));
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
        assert_eq!(after.trim_ascii(), whole.trim_ascii(), "{length}");
    }
}

#[test]
fn damage_names_its_line_and_deleting_that_line_mends_it() {
    for (text, damage) in [(FIXTURE, ["-1.4", "-1.5"]), (SECOND, ["-1.4", "-1.5"])] {
        let damaged = str::from_utf8(text).unwrap().replace(damage[0], damage[1]);
        assert_error(resume(damaged.as_bytes()).0, "line 4 is damaged");
        let mut lines: Vec<&str> = damaged.split_inclusive('\n').collect();
        lines.remove(3);
        assert_eq!(resume(lines.concat().as_bytes()).0.unwrap(), 1);
    }
}

#[test]
fn a_journal_that_an_editor_saved_still_opens() {
    for text in [FIXTURE, SECOND].map(|text| str::from_utf8(text).unwrap()) {
        for saved in [
            format!("\u{feff}{text}"),
            text.replace('\n', "\r\n"),
            text.replace('\n', " \n\n"),
        ] {
            assert_eq!(resume(saved.as_bytes()).0.unwrap(), 0, "{saved:?}");
        }
        // That is one long line, and not a torn one.
        assert_error(
            resume(text.replace('\n', "\r").as_bytes()).0,
            "not the header",
        );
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
    for text in [FIXTURE, SECOND] {
        let refused = |domain, part| assert_error(run_on(text, script::<f64>(), &domain).0, part);
        refused(Domain::cube(3).unwrap(), "2 inputs, not 3");
        refused(Domain::cube(2).unwrap(), "other bounds");
        refused(Domain::ball(2).unwrap(), "other bounds");
    }
    let named = |names| domain().with_names(names).unwrap();
    let written = run_on(b"", script::<f64>(), &named(["a", "b"])).1;
    assert_error(
        run_on(&written, script::<f64>(), &named(["b", "a"])).0,
        "another order",
    );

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

#[cfg(unix)]
#[test]
fn saving_through_a_link_writes_its_target_and_keeps_the_mode() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let (link, target) = (folder.path().join("link"), folder.path().join("target"));
    symlink("target", &link).unwrap();
    let model = |input: usize| {
        let fit = Pipeline::<f64>::learn()
            .budget(20)
            .fit(|x| x[input], &domain());
        fit.unwrap().model
    };
    model(0).save(&link).unwrap();
    fs::set_permissions(&target, fs::Permissions::from_mode(0o600)).unwrap();
    model(1).save(&link).unwrap();
    assert!(link.is_symlink());
    assert_eq!(
        fs::read_to_string(&target).unwrap(),
        model(1).to_json().unwrap() + "\n"
    );
    assert_eq!(
        target.metadata().unwrap().permissions().mode() & 0o777,
        0o600
    );
}

#[test]
fn lines_from_a_writer_that_no_lock_kept_out_end_the_run_and_lose_nothing() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let rival = SECOND
        .split_inclusive(|&byte| byte == b'\n')
        .next_back()
        .unwrap();
    let f = |x: ArrayView1<f64>| {
        fs::write(&file, [&fs::read(&file).unwrap(), rival].concat()).unwrap();
        x[0]
    };
    let result = Pipeline::learn().journal(file.path()).fit(f, &domain());
    assert_error(result, "another run is writing");
    assert_eq!(Runs::<f64>::load(&file).unwrap().len(), 2);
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
        text in prop_oneof![Just(FIXTURE), Just(SECOND)],
        start in any::<prop::sample::Index>(),
        removed in prop_oneof![0..3_usize, 0..200_usize],
        inserted in prop::collection::vec(prop_oneof![any::<u8>(), b'0'..=b'9', Just(b'\n')], 0..3),
    ) {
        let (mut mutated, start) = (text.to_vec(), start.index(text.len()));
        mutated.splice(start..(start + removed).min(text.len()), inserted);
        match resume(&mutated) {
            (Ok(_), after) => prop_assert_eq!(resume(&after).0.unwrap(), 0),
            (Err(error), _) => prop_assert!(matches!(error, ridgefn::Error::File { .. }), "{error}"),
        }
    }
}

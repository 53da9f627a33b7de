use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use ridgefn::decoder::Omp;
use ridgefn::study::{Decoders, Experiment, Parameter, SparseVectors, Study};
use ridgefn::{Error, Result};

use super::{constant, on_threads, score};
use crate::assert_error;

#[test]
fn results_depend_on_the_seed_and_not_on_the_threads() {
    let errors = |seed, threads| {
        let decoders = Decoders::<f64>::new().with(Omp::default());
        let at = |rows| Experiment::sparse_vectors(SparseVectors::new(rows, 80, 6), &decoders);
        let study = Study::new(9).seed(seed);
        let sweep = on_threads(threads, || {
            study.sweep(Parameter::new("rows", [15, 25]), at)
        });
        let trials = sweep
            .as_ref()
            .unwrap()
            .rows()
            .flat_map(|(_, row)| &row.trials);
        trials
            .map(|trial| trial.score.as_ref().unwrap().error)
            .collect::<Vec<_>>()
    };
    assert_eq!(errors(1, 1), errors(1, 5));
    assert_ne!(errors(1, 1), errors(2, 1));
}

#[test]
fn an_observer_hears_of_each_trial_and_can_cancel() -> Result<()> {
    let heard = Arc::new(Mutex::new(Vec::new()));
    let log = heard.clone();
    let study = Study::new(4).observer(move |done, total| {
        log.lock().unwrap().push((done, total));
        ControlFlow::Continue(())
    });
    let parameter = || Parameter::new("n", 1..=3);
    study.sweep(parameter(), |_| constant("a", 0.0))?;
    assert!(
        heard
            .lock()
            .unwrap()
            .iter()
            .copied()
            .eq((1..=12).map(|done| (done, 12)))
    );

    let study = Study::new(1000).observer(|done, _| match done {
        4 => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    });
    let sweep = on_threads(1, || study.sweep(parameter(), |_| constant("a", 0.0)))?;
    assert!(sweep.rows().map(|(_, row)| row.trials.len()).eq([2, 2, 2]));
    Ok(())
}

#[test]
fn wilson_intervals_end_where_the_score_test_rejects() -> Result<()> {
    // The roots p of (rate - p)^2 = 1.96^2 p (1 - p) / trials.
    for (successes, trials, low, high) in [
        (81, 263, 0.2553, 0.3662),
        (0, 20, 0.0, 0.1611),
        (1, 29, 0.0061, 0.1718),
    ] {
        let errors = Mutex::new((0..trials).map(move |trial| f64::from(trial >= successes)));
        let next = move |_| Ok(vec![Ok(score(errors.lock().unwrap().next().unwrap()))]);
        let results = Study::new(trials).compare(&Experiment::new(["a"], next)?)?;
        let found = results.get("a")?.interval();
        assert!(
            (found.0 - low).abs() < 5e-5 && (found.1 - high).abs() < 5e-5,
            "{found:?}"
        );
    }
    Ok(())
}

#[test]
fn an_error_that_is_nan_is_a_failure() -> Result<()> {
    let results = Study::new(2).compare(&constant("a", f64::NAN)?)?;
    assert_eq!(results.get("a")?.successes, 0);
    assert_eq!(results.get("a")?.error(), Some(f64::INFINITY));
    Ok(())
}

#[test]
fn bad_studies_are_refused() -> Result<()> {
    let (study, fine) = (Study::new(2), constant("a", 0.0)?);
    assert_error(Study::new(0).compare(&fine), "trials is 0");
    assert_error(Study::new(usize::MAX).compare(&fine), "above the limit");
    assert_error(
        study.clone().threshold(f64::NAN).compare(&fine),
        "threshold is NaN",
    );
    assert_error(study.compare(&fine)?.get("b"), "one of [\"a\"]");
    assert_error(
        study.compare(&Experiment::new(["a"], |_| Ok(vec![]))?),
        "expected 1 scores",
    );

    let sweep = |parameter: Parameter| study.sweep(parameter, |_| constant("a", 0.0));
    assert_error(sweep(Parameter::new("n", [])), "values of n is 0");
    assert_error(sweep(Parameter::new("n", [2.0, 1.0, 2.0])), "differ");
    assert_eq!(Parameter::new("n", [3, 1, 2]).values(), [1, 2, 3]);
    assert_error(sweep(Parameter::new("n", [f64::NAN])), "finite");
    assert_error(sweep(Parameter::new("n", [0.0]).logarithmic()), "positive");
    assert_error(
        sweep(Parameter::new("n", (0..).map(f64::from))),
        "above the limit",
    );
    let renamed = study.sweep(Parameter::new("n", [1, 2]), |n| {
        constant(&n.to_string(), 0.0)
    });
    assert_error(renamed, "every setting must have");

    let endless = (0_usize..).map(|number| number.to_string());
    assert_error(Experiment::new(endless, |_| Ok(vec![])), "above the limit");

    let panics = Experiment::new(["a"], |_| panic!("no problem to draw"))?;
    assert_error(study.compare(&panics), "it panicked: no problem to draw");

    let late = study.sweep(Parameter::new("n", [1, 2]), |n| match n {
        1 => Experiment::new(["a"], |_| {
            unreachable!("no trial runs before all settings are made")
        }),
        _ => Err(Error::invalid("n", n, "it is odd")),
    });
    assert_error(late, "n is 2");
    Ok(())
}

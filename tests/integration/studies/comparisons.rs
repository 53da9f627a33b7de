use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use ridgefn::decoder::{BasisPursuit, Column, Iht, JointPursuit, LeastSquares, Omp, Stop, System};
use ridgefn::ndarray::{Array2, ArrayView1, array};
use ridgefn::oracle::ExactGradient;
use ridgefn::study::{Decoders, Experiment, Problem, SparseVectors, Study};
use ridgefn::{Domain, Error, Outcome, Pipeline, Real, Result, SparseDecoder, Stage};

use crate::assert_error;

struct Decoder<F>(F);

impl<F: Send + Sync> Stage for Decoder<F> {}

impl<F: Fn(&System<f64>) -> Result<Vec<Column<f64>>> + Send + Sync> SparseDecoder<f64>
    for Decoder<F>
{
    fn decode(&self, system: &System<f64>) -> Result<Vec<Column<f64>>> {
        self.0(system)
    }
}

/// sin(3 x_0 + 4 x_7) on 50 inputs, and a count of its calls.
fn counted() -> (Problem<f64>, Arc<AtomicUsize>) {
    let (calls, mut truth) = (Arc::new(AtomicUsize::new(0)), Array2::zeros((1, 50)));
    (truth[[0, 0]], truth[[0, 7]]) = (3.0, 4.0);
    let count = calls.clone();
    let f = move |x: ArrayView1<f64>| {
        count.fetch_add(1, Relaxed);
        (3.0 * x[0] + 4.0 * x[7]).sin()
    };
    (
        Problem::new(f, &Domain::cube(50).unwrap(), truth).unwrap(),
        calls,
    )
}

#[test]
fn decoders_share_measurements_that_are_paid_for_once() -> Result<()> {
    let (problem, calls) = counted();
    let decoders = Decoders::new()
        .with(Omp::default())
        .named("again", Omp::default());
    let experiment = Experiment::decoders(&problem, Pipeline::algorithm_1(2, 30), &decoders)?;
    let results = Study::new(6).compare(&experiment)?;
    assert_eq!(calls.load(Relaxed), 6 * 2 * 31);
    let (first, second) = (results.get("Omp")?, results.get("again")?);
    assert_eq!((first.successes, first.queries()), (6, Some(62)));
    assert_eq!(first.error(), second.error());
    Ok(())
}

#[test]
fn pipelines_pay_once_for_the_points_they_share() -> Result<()> {
    let (problem, calls) = counted();
    let design = |points| Pipeline::algorithm_1(points, 30).check_points(0);
    let experiment = Experiment::pipelines(&problem, [("two", design(2)), ("three", design(3))])?;
    let results = Study::new(4).compare(&experiment)?;
    assert_eq!(calls.load(Relaxed), 4 * 3 * 31);
    assert_eq!(results.get("two")?.queries(), Some(62));
    assert_eq!(results.get("three")?.queries(), Some(93));
    assert_eq!(results.get("three")?.successes, 4);
    Ok(())
}

fn planted_problems_rank_decoders<T: Real>() -> Result<()> {
    let decoders = Decoders::<T>::new()
        .with(BasisPursuit::default())
        .with(JointPursuit::default());
    let design = Pipeline::algorithm_2(3, 6, 45).oracle(ExactGradient);
    let experiment = Experiment::decoders(&Problem::planted(400, 3, 15), design, &decoders)?;
    let results = Study::new(10).compare(&experiment)?;
    // 45 rows are well short of the 67 that basis pursuit needs.
    assert_eq!(results.get("BasisPursuit")?.successes, 0);
    assert!(results.get("JointPursuit")?.successes >= 7, "{results}");
    Ok(())
}

#[test]
fn planted_problems_rank_decoders_in_both_precisions() -> Result<()> {
    planted_problems_rank_decoders::<f32>()?;
    planted_problems_rank_decoders::<f64>()
}

#[test]
fn a_decoder_that_errs_or_panics_loses_only_that_trial() -> Result<()> {
    let unlucky = |system: &System<f64>| system.y()[[0, 0]] < 0.0;
    let errs = move |system: &System<f64>| match unlucky(system) {
        true => Err(Error::invalid("y", "negative", "I refuse")),
        false => Omp::default().decode(system),
    };
    let panics = move |system: &System<f64>| Ok(errs(system).expect("bad luck"));
    let decoders = Decoders::new()
        .named("errs", Decoder(errs))
        .named("panics", Decoder(panics))
        .with(Omp::default());
    let experiment = Experiment::sparse_vectors(SparseVectors::new(40, 60, 2), &decoders)?;
    let results = Study::new(12).compare(&experiment)?;
    assert_eq!(results.get("Omp")?.successes, 12);
    for (name, message) in [("errs", "I refuse"), ("panics", "it panicked: bad luck")] {
        let summary = results.get(name)?;
        assert!((1..12).contains(&summary.successes));
        assert_eq!(summary.faults().count(), 12 - summary.successes);
        assert!(summary.faults().all(|fault| fault.contains(message)));
    }
    let lost = results
        .get("errs")?
        .trials
        .iter()
        .find(|trial| trial.score.is_err());
    assert!(experiment.run(lost.unwrap().seed)?[0].is_err());
    Ok(())
}

#[test]
fn the_error_of_sparse_vectors_counts_missed_and_spurious_entries() -> Result<()> {
    let scaled = |system: &System<f64>| {
        let mut columns = Omp::default().decode(system)?;
        for value in columns.iter_mut().flat_map(|column| &mut column.values) {
            *value *= 1.25;
        }
        Ok(columns)
    };
    let shifted = |system: &System<f64>| {
        let shift = |x: Column<f64>| {
            Column::new(
                x.entries().map(|(at, value)| ((at + 1) % 90, value)),
                0.0,
                Stop::OnePass,
            )
        };
        Ok(Omp::default()
            .decode(system)?
            .into_iter()
            .map(shift)
            .collect())
    };
    let decoders = Decoders::new()
        .named("scaled", Decoder(scaled))
        .named("shifted", Decoder(shifted));
    let problem = SparseVectors::new(40, 90, 1).columns(3).gaussian();
    let results = Study::new(3).compare(&Experiment::sparse_vectors(problem, &decoders)?)?;
    assert!((results.get("scaled")?.error().unwrap() - 0.25).abs() < 1e-12);
    assert!((results.get("shifted")?.error().unwrap() - 2_f64.sqrt()).abs() < 1e-12);
    assert_eq!(results.get("scaled")?.queries(), Some(120));
    Ok(())
}

#[test]
fn noise_gives_the_error_of_least_squares_on_the_support() -> Result<()> {
    let problem = SparseVectors::new(100, 200, 4).noise(1e-4);
    let experiment =
        Experiment::sparse_vectors(problem, &Decoders::<f64>::new().with(Iht::new(4)))?;
    let error = Study::new(40)
        .compare(&experiment)?
        .get("Iht")?
        .error()
        .unwrap();
    let expected = 1e-4 * (4.0_f64 / 100.0).sqrt();
    assert!((0.7..1.3).contains(&(error / expected)), "{error}");
    Ok(())
}

#[test]
fn a_failed_run_costs_a_trial_and_an_abort_ends_the_study() -> Result<()> {
    let (domain, decoders) = (Domain::cube(4)?, Decoders::new().with(Omp::default()));
    let study = |outcome: Outcome<f64>| {
        let problem = Problem::coordinates(move |_| outcome.clone(), &domain, [0])?;
        Study::new(3).compare(&Experiment::decoders(
            &problem,
            Pipeline::algorithm_1(1, 4),
            &decoders,
        )?)
    };
    let results = study(Outcome::Failed("no mesh".into()))?;
    let faults = results.get("Omp")?.faults();
    assert_eq!(faults.filter(|fault| fault.contains("no mesh")).count(), 3);
    assert_eq!(results.get("Omp")?.error(), None);
    assert_error(study(Outcome::Abort("no licence".into())), "no licence");
    Ok(())
}

#[test]
fn the_truth_has_a_column_for_fixed_inputs_too() -> Result<()> {
    let domain = Domain::boxed([(5.0, 5.0), (0.0, 1.0), (0.0, 1.0)])?;
    let problem = Problem::coordinates(|x: ArrayView1<f64>| x[2].exp(), &domain, [2])?;
    let experiment = Experiment::pipelines(&problem, [("one", Pipeline::algorithm_1(1, 12))])?;
    assert_eq!(Study::new(2).compare(&experiment)?.get("one")?.successes, 2);
    Ok(())
}

#[test]
fn the_truth_is_in_the_units_of_f() -> Result<()> {
    let domain = Domain::boxed([(0.0, 1.0), (2.0, 2.0), (0.0, 10.0), (1.0, 9.0)])?;
    let f = |x: ArrayView1<f64>| (x[0] + x[1] + 0.1 * x[2] - 0.5 * x[3].ln()).sin();
    let truth = array![[1.0, 1.0, 0.1, -0.5]];
    let problem = Problem::new(f, &domain.with_log_scales([3])?, truth)?;
    let experiment = Experiment::pipelines(&problem, [("learn", Pipeline::learn())])?;
    assert_eq!(
        Study::new(2).compare(&experiment)?.get("learn")?.successes,
        2
    );
    Ok(())
}

#[test]
fn a_decoder_that_refuses_the_sizes_costs_only_itself() -> Result<()> {
    let decoders = Decoders::<f64>::new()
        .with(Omp::default())
        .with(LeastSquares::default());
    let experiment = Experiment::sparse_vectors(SparseVectors::new(30, 50, 2), &decoders)?;
    let results = Study::new(3).compare(&experiment)?;
    assert_eq!(results.get("Omp")?.successes, 3);
    assert_eq!(results.get("LeastSquares")?.faults().count(), 3);
    Ok(())
}

#[test]
fn bad_problems_and_decoders_are_refused() -> Result<()> {
    let omp = Decoders::<f64>::new().with(Omp::default());
    let (fine, vectors) = (
        SparseVectors::new(5, 9, 2),
        Experiment::sparse_vectors::<f64>,
    );
    assert_error(
        vectors(SparseVectors::new(5, 9, 10), &omp),
        "the sparsity is 10",
    );
    assert_error(vectors(SparseVectors::new(0, 9, 2), &omp), "rows is 0");
    assert_error(vectors(fine.noise(f64::NAN), &omp), "the noise is NaN");
    assert_error(vectors(fine.columns(usize::MAX), &omp), "above the limit");
    assert_error(vectors(fine, &Decoders::new()), "contenders is 0");
    assert_error(
        vectors(fine, &Decoders::new().with(Iht::new(0))),
        "sparsity is 0",
    );
    assert_error(
        vectors(fine, &omp.clone().with(Omp::default())),
        "its own name",
    );

    let (f, domain) = (|x: ArrayView1<f64>| x[0], Domain::cube(2)?);
    assert_error(
        Problem::new(f, &domain, array![[1.0]]),
        "expected 2 columns",
    );
    assert_error(Problem::new(f, &domain, array![[1.0, f64::NAN]]), "finite");
    assert_error(
        Problem::coordinates(f, &domain, [2]),
        "an active input is 2",
    );
    assert_error(
        Problem::coordinates(f, &domain, 0..),
        "an active input is 2",
    );
    let impossible = Experiment::decoders(
        &Problem::planted(5, 1, 6),
        Pipeline::algorithm_1(1, 4),
        &omp,
    )?;
    assert_error(Study::new(2).compare(&impossible), "the support is 6");
    Ok(())
}

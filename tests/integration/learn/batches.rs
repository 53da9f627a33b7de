//! Many workers at once.

use ndarray::{Array1, ArrayView1};
use ridgefn::function::Batch;
use ridgefn::{Fit, Function, Parallel, Pipeline, PipelineBuilder, Verdict};

use super::cases::Case;
use super::{assert_same_fit, directions_only};

const WORKERS: usize = 8;

/// Takes a whole batch before it reports, answers in reverse, and counts the turns of its workers.
struct Cluster<'c> {
    case: &'c Case,
    turns: usize,
}

impl Function<f64> for Cluster<'_> {
    fn evaluate(&mut self, batch: &Batch<f64>) {
        let jobs: Vec<(usize, Array1<f64>)> = (0..batch.len())
            .filter_map(|index| Some((index, batch.point(index)?)))
            .collect();
        self.turns += jobs.len().div_ceil(WORKERS);
        for (index, point) in jobs.into_iter().rev() {
            batch.report(index, self.case.at(point.view()));
        }
    }
}

fn on_cluster(case: &Case, pipeline: PipelineBuilder<f64>) -> (Fit<f64>, usize) {
    let mut cluster = Cluster { case, turns: 0 };
    let pipeline = pipeline.build().unwrap();
    let fit = pipeline.fit_function(&mut cluster, &case.domain).unwrap();
    (fit, cluster.turns)
}

#[test]
fn a_minimum_batch_keeps_eight_workers_busy() {
    let totals = |min_batch| {
        (0..10).fold([0; 3], |[queries, batches, turns], seed| {
            let case = Case::planted(1000, 3, 20, seed);
            let (fit, more) = on_cluster(&case, directions_only(seed).min_batch(min_batch));
            assert_eq!(fit.verdict(), Verdict::Good);
            assert!(case.distance(&fit) < 1e-4);
            [
                queries + fit.queries.total(),
                batches + fit.queries.batches,
                turns + more,
            ]
        })
    };
    let ([alone, batches, turns], [_, fewer_batches, fewer_turns]) = (totals(1), totals(WORKERS));
    assert!(fewer_batches < batches, "{fewer_batches} of {batches}");
    assert!(fewer_turns < turns, "{fewer_turns} of {turns}");
    // Against the cheapest serial run, so that padding a batch earns nothing.
    assert!(alone > 5 * fewer_turns, "{alone} against {fewer_turns}");
}

#[test]
fn the_order_and_the_threads_of_the_calls_change_nothing() {
    let case = Case::planted(300, 2, 8, 1).six_digits().failing(0.05);
    let pipeline = Pipeline::learn().min_batch(4);
    let serial = case.fit(pipeline.clone());
    assert_same_fit(&serial, &on_cluster(&case, pipeline.clone()).0);

    let pool = rayon::ThreadPoolBuilder::new().num_threads(5).build();
    let mut f = Parallel(|x: ArrayView1<f64>| case.at(x));
    let pipeline = pipeline.build().unwrap();
    let parallel = (pool.unwrap()).install(|| pipeline.fit_function(&mut f, &case.domain));
    assert_same_fit(&serial, &parallel.unwrap());
}

#[test]
fn a_function_that_skips_a_point_is_an_error() {
    struct Forgetful;
    impl Function<f64> for Forgetful {
        fn evaluate(&mut self, batch: &Batch<f64>) {
            (1..batch.len()).for_each(|index| batch.run(index, |x| x[0]));
        }
    }
    let pipeline = Pipeline::learn().build().unwrap();
    let result = pipeline.fit_function(&mut Forgetful, &ridgefn::Domain::cube(5).unwrap());
    crate::assert_error(result, "must report every point");
}

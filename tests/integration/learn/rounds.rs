//! A limit on the rounds.

use ndarray::ArrayView1;
use ridgefn::function::Batch;
use ridgefn::{Domain, Fit, Function, Pipeline, PipelineBuilder, Real, Verdict};

use super::cases::Case;
use super::near_ridges::{DIM, learned, missed, near_ridge};
use crate::assert_error;

/// Notes the size of each batch.
struct Queue<F>(F, Vec<usize>);

impl<T: Real, F: FnMut(ArrayView1<T>) -> T> Function<T> for Queue<F> {
    fn evaluate(&mut self, batch: &Batch<T>) {
        self.1.push(batch.len());
        (0..batch.len()).for_each(|index| batch.run(index, &mut self.0));
    }
}

fn queued<T: Real>(
    pipeline: PipelineBuilder<T>,
    f: impl FnMut(ArrayView1<T>) -> T,
    domain: &Domain,
) -> (Fit<T>, Vec<usize>) {
    let mut queue = Queue(f, Vec::new());
    (pipeline.fit_function(&mut queue, domain).unwrap(), queue.1)
}

fn few_rounds_cost_little<T: Real>() {
    let (domain, seeds) = (Domain::cube(DIM).unwrap(), 0..3);
    let unlimited = seeds
        .clone()
        .map(|seed| missed(&learned::<T>(100, seed), near_ridge));
    let unlimited: f64 = unlimited.product();
    for (rounds, factor) in [(3, 1.2), (1, 1.5)] {
        let limited = seeds.clone().map(|seed| {
            let pipeline = Pipeline::<T>::learn().budget(100).rounds(rounds).seed(seed);
            let (fit, batches) = queued(pipeline, near_ridge, &domain);
            assert_eq!((batches.len(), batches.iter().sum()), (rounds, 100));
            let (truth, own) = (missed(&fit, near_ridge), fit.unexplained().unwrap());
            assert!((0.3..3.0).contains(&(own / truth)), "{truth}\n{fit}");
            truth
        });
        let ratio = (limited.product::<f64>() / unlimited).cbrt();
        assert!(ratio < factor, "{rounds} rounds: {ratio}");
    }
}

#[test]
fn few_rounds_cost_little_accuracy() {
    few_rounds_cost_little::<f64>();
    few_rounds_cost_little::<f32>();
}

#[test]
fn the_limit_holds_for_any_f_and_budget() {
    let planted = || Case::planted(30, 2, 4, 1);
    for case in [
        planted().failing(0.3),
        planted().six_digits(),
        planted().on_ball(),
    ] {
        for (budget, rounds) in [(1, 1), (5, 9), (33, 2), (60, 1), (70, 50)] {
            for pipeline in [Pipeline::<f64>::learn(), super::directions_only(0)] {
                let pipeline = pipeline.budget(budget).rounds(rounds);
                let (fit, batches) = queued(pipeline, |x| case.at(x), &case.domain);
                assert!(batches.len() <= rounds && fit.queries.total() <= budget);
            }
        }
    }
    let (case, pipeline) = (planted(), Pipeline::<f64>::learn().budget(80).rounds(2));
    let verdict = |value| {
        queued(pipeline.clone(), |_| value, &case.domain)
            .0
            .verdict()
    };
    assert_eq!(
        (verdict(1.0), verdict(f64::NAN)),
        (Verdict::NoVariation, Verdict::Failed)
    );
    let design = Pipeline::<f64>::algorithm_2(2, 4, 20).budget(500).rounds(2);
    assert_eq!(queued(design, |x| case.at(x), &case.domain).1, [4, 80]);
}

#[test]
fn one_round_can_confirm_a_model() {
    let (f, domain) = (
        |x: ArrayView1<f64>| (x[3] - 0.5 * x[7]).sin(),
        Domain::cube(40).unwrap(),
    );
    let (fit, _) = queued(Pipeline::learn().budget(200).rounds(1), f, &domain);
    assert!(
        fit.verdict() == Verdict::Good && missed(&fit, f) < 1e-3,
        "{fit}"
    );
}

#[test]
fn slopes_survive_a_failure_at_the_centre() {
    let mut first = Some(f64::NAN);
    let f = |x: ArrayView1<f64>| first.take().unwrap_or(near_ridge(x));
    let (pipeline, domain) = (
        Pipeline::learn().budget(100).rounds(1),
        Domain::cube(DIM).unwrap(),
    );
    let sound = missed(
        &queued(pipeline.clone(), near_ridge::<f64>, &domain).0,
        near_ridge,
    );
    assert!(missed(&queued(pipeline, f, &domain).0, near_ridge) < 1.2 * sound);
}

#[test]
fn sixty_four_workers_spend_a_budget_of_400_in_seven_turns() {
    let pipeline = Pipeline::<f64>::learn().budget(400).min_batch(64);
    let (fit, batches) = queued(pipeline, near_ridge, &Domain::cube(DIM).unwrap());
    assert_eq!(batches, [64, 64, 64, 64, 64, 64, 16]);
    assert!(missed(&fit, near_ridge) < 0.05, "{fit}");
}

#[test]
fn a_limit_that_cannot_be_planned_for_is_refused_before_any_call() {
    let never = |_: ArrayView1<f64>| -> f64 { panic!("f was called") };
    for (pipeline, dim, cause) in [
        (Pipeline::learn().budget(50).rounds(0), 5, "at least 1"),
        (Pipeline::learn().rounds(3), 5, "no budget"),
        (
            Pipeline::learn_sum().budget(50).rounds(3),
            5,
            "only `learn`",
        ),
        (
            Pipeline::learn().budget(50).rounds(3),
            5000,
            "up to 4096 inputs",
        ),
    ] {
        assert_error(pipeline.fit(never, &Domain::cube(dim).unwrap()), cause);
    }
}

//! The budget is a hard limit, and what it buys is honestly labelled.

use ridgefn::oracle::NoiseAwareDifference;
use ridgefn::{Finding, Pipeline, PipelineBuilder, Real, Verdict};

use super::cases::{Case, SOLVABLE};
use super::directions_only;

fn every_budget_holds<T: Real>(case: &Case, pipeline: PipelineBuilder<T>) {
    let unlimited = case.fit(pipeline.clone());
    assert_eq!(unlimited.verdict(), Verdict::Good, "{unlimited}");
    for budget in 1..=unlimited.queries.total() + 10 {
        let fit = case.fit(pipeline.clone().budget(budget));
        assert!(fit.queries.total() <= budget, "budget {budget}\n{fit}");
        match fit.verdict() {
            Verdict::Good => {
                assert!(case.distance(&fit) < 0.05, "budget {budget}\n{fit}");
                assert!(fit.check.pairs >= unlimited.check.pairs.min(24));
            }
            // Only a model's own tests can show that it is inaccurate with the check unfinished.
            Verdict::Partial => {
                assert!(fit.findings.contains(&Finding::BudgetSpent), "{fit}");
                assert!(fit.unexplained() > Some(fit.check.tolerance), "{fit}");
            }
            verdict => assert_eq!(verdict, Verdict::Unconfirmed, "budget {budget}\n{fit}"),
        }
    }
}

fn small() -> Case {
    Case::planted(30, 2, 4, 1)
}

#[test]
fn every_budget_holds_on_boxes_and_balls() {
    every_budget_holds::<f64>(&small(), directions_only(1));
    every_budget_holds::<f32>(&small(), directions_only(1));
    every_budget_holds::<f64>(&small().on_ball(), directions_only(1));
    every_budget_holds::<f32>(&small().on_ball(), directions_only(1));
}

#[test]
fn every_budget_holds_with_noise_failures_and_batches() {
    every_budget_holds::<f64>(&small().noisy(1e-4), directions_only(2));
    every_budget_holds::<f64>(&small().failing(0.1), directions_only(2));
    let both = small().noisy(1e-5).failing(0.1);
    every_budget_holds::<f64>(&both, directions_only(2).min_batch(8));
}

#[test]
fn every_budget_holds_with_the_profile_and_for_a_preset() {
    every_budget_holds::<f64>(&Case::planted(30, 1, 4, 3), Pipeline::learn());
    let preset = Pipeline::algorithm_2(2, 4, 24);
    every_budget_holds::<f64>(&small(), preset.clone());
    every_budget_holds::<f64>(&small().failing(0.05), preset.oracle(NoiseAwareDifference));
}

#[test]
fn a_tight_budget_goes_to_the_directions_and_not_to_the_check() {
    for ((name, case), budget) in SOLVABLE.into_iter().filter(|(_, budget)| budget.is_some()) {
        let is_solved = |&seed: &u64| {
            let case = case(seed);
            case.error(&case.fit(directions_only(seed).budget(budget))) < 1e-4
        };
        assert!((0..10).filter(is_solved).count() >= 9, "{name}");
    }
}

//! What `learn` costs and how often its verdict is wrong: with the profile off, and then on.
//!
//! `cargo bench --bench queries -- [SEEDS] [FIRST_SEED] [PART OF A NAME]`

#[path = "../shared/arguments.rs"]
mod arguments;
mod cases;

use std::collections::BTreeMap;
use std::ops::Range;

use cases::{Family, HARD_PROFILES, SOLVABLE, TRAPS};
use rayon::prelude::*;
use ridgefn::{Context, Pipeline, PipelineBuilder, Verdict};

/// A run has solved its problem at this subspace error.
const SOLVED: f64 = 1e-4;

struct Run {
    verdict: Verdict,
    queries: usize,
    batches: usize,
    error: f64,
    wrongly_good: bool,
}

fn runs((_, case): Family, pipeline: &PipelineBuilder<f64>, seeds: Range<u64>) -> Vec<Run> {
    let run = |seed| {
        let case = case(seed);
        let fit = pipeline
            .clone()
            .seed(seed)
            .fit(&case.f, &case.domain)
            .unwrap();
        let (verdict, error) = (fit.verdict(), case.error(&fit));
        // The leak is at most the squared error, so most runs need no simulation.
        let limit = 2.0 * Context::DEFAULT_TOLERANCE;
        let leaks = || error * error > limit && case.true_leak(&fit) > limit;
        let misses = || fit.check.model_error.is_some() && case.true_error(&fit) > limit;
        let wrongly_good = verdict == Verdict::Good && (leaks() || misses());
        Run {
            verdict,
            queries: fit.queries.total(),
            batches: fit.queries.batches,
            error,
            wrongly_good,
        }
    };
    seeds.into_par_iter().map(run).collect()
}

fn quantile(runs: &[Run], share: f64, of: impl Fn(&Run) -> f64) -> f64 {
    let mut values: Vec<f64> = runs.iter().map(of).collect();
    values.sort_by(f64::total_cmp);
    values[(share * values.len() as f64) as usize]
}

fn print_row(name: &str, runs: &[Run]) {
    let mut verdicts = BTreeMap::new();
    runs.iter()
        .for_each(|run| *verdicts.entry(run.verdict.to_string()).or_insert(0) += 1);
    let verdicts: Vec<String> = verdicts
        .iter()
        .map(|(verdict, count)| format!("{verdict} {count}"))
        .collect();
    println!(
        "{name:<34} {:>7} {:>6} {:>7} {:>8.1e} {:>5.1}% {:>5}  {}",
        quantile(runs, 0.5, |run| run.queries as f64),
        quantile(runs, 0.95, |run| run.queries as f64),
        quantile(runs, 0.5, |run| run.batches as f64),
        quantile(runs, 0.5, |run| run.error),
        100.0 * runs.iter().filter(|run| run.error < SOLVED).count() as f64 / runs.len() as f64,
        runs.iter().filter(|run| run.wrongly_good).count(),
        verdicts.join(", "),
    );
}

fn main() {
    let (seeds, wanted) = arguments::seeds_and_name(200);

    let without_profile = Pipeline::learn().without_profile();
    let budgeted = SOLVABLE.into_iter().flat_map(|(family, budget)| {
        [None]
            .into_iter()
            .chain(budget.map(Some))
            .map(move |budget| (family, budget))
    });
    let traps = TRAPS.map(|family| (family, None));
    let profiles = SOLVABLE
        .map(|(family, _)| family)
        .into_iter()
        .chain(TRAPS)
        .chain(HARD_PROFILES);
    let tables = [
        (
            "profile off",
            without_profile,
            Vec::from_iter(budgeted.chain(traps)),
        ),
        (
            "profile on",
            Pipeline::learn(),
            profiles.map(|family| (family, None)).collect(),
        ),
    ];
    for (title, pipeline, rows) in tables {
        println!("{title:<34} queries    95% batches    error solved wrong  verdicts");
        let (mut wrong, mut total) = (0, 0);
        for (family, budget) in rows {
            let suffix = budget.map_or(String::new(), |budget| format!(", budget {budget}"));
            let name = format!("{}{suffix}", family.0);
            if !format!("{title} {name}").contains(&wanted) {
                continue;
            }
            let runs = runs(family, &pipeline.clone().budget(budget), seeds.clone());
            print_row(&name, &runs);
            wrong += runs.iter().filter(|run| run.wrongly_good).count();
            total += runs.len();
        }
        println!("wrongly good: {wrong} of {total}\n");
    }
}

//! What `learn_sum` costs, and how close it comes.
//!
//! `cargo bench --bench sums -- [SEEDS] [FIRST_SEED] [PART OF A NAME]`

#[path = "../shared/arguments.rs"]
mod arguments;
mod hard;

use cpu_time::ThreadTime;
use ndarray::{Array1, Array2, ArrayView1, Axis};
use rand::RngExt;
use rand_distr::StandardNormal;
use rayon::prelude::*;
use ridgefn::problems::PlantedSum;
use ridgefn::random::stream;
use ridgefn::{Domain, Pipeline, Verdict};

const TIGHT: f64 = 1e-20;
const ABOVE_NOISE: f64 = 1e-8;
const DEFAULT: f64 = 1e-3;

/// A direction counts as found within this distance.
const FOUND: f64 = 1e-2;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Output {
    Exact,
    Single,
    Noisy,
}

#[derive(Clone, Copy)]
struct Case {
    ridges: usize,
    dim: usize,
    support: usize,
    is_box: bool,
    /// The weight norms run from 1 up to this.
    steepness: f64,
    output: Output,
    tolerance: f64,
}

struct Run {
    right: bool,
    verdict: Verdict,
    /// Queries, direction error, sup error and seconds.
    figures: [f64; 4],
}

impl Case {
    fn name(&self) -> String {
        let shape = if self.is_box { "box" } else { "ball" };
        let tolerance = if self.tolerance == DEFAULT {
            "default"
        } else {
            "tight"
        };
        let steep = if self.steepness > 1.0 { " steep" } else { "" };
        format!(
            "{shape} ({}, {}){steep} {:?} {tolerance}",
            self.ridges, self.dim, self.output
        )
    }

    fn problem(&self, seed: u64) -> PlantedSum<f64> {
        let dense = PlantedSum::<f64>::random(self.support, self.ridges, seed).unwrap();
        let norms = Array1::linspace(1.0, self.steepness, self.ridges).insert_axis(Axis(1));
        let inputs =
            rand::seq::index::sample(&mut stream(seed, "support", 0), self.dim, self.support);
        let mut rows = Array2::zeros((self.ridges, self.dim));
        for (input, column) in inputs
            .into_iter()
            .zip((&dense.directions() * &norms).columns())
        {
            rows.column_mut(input).assign(&column);
        }
        PlantedSum::new(rows.view(), seed).unwrap()
    }

    fn run(&self, seed: u64) -> Run {
        let (problem, mut rng) = (self.problem(seed), stream(seed, "noise", 0));
        let domain = if self.is_box {
            Domain::cube(self.dim)
        } else {
            Domain::ball(self.dim)
        }
        .unwrap();
        let f = |x: ArrayView1<f64>| match self.output {
            Output::Exact => problem.value(x),
            Output::Single => problem.value(x) as f32 as f64,
            Output::Noisy => problem.value(x) + 1e-6 * rng.sample::<f64, _>(StandardNormal),
        };
        let started = ThreadTime::now();
        let fit = Pipeline::learn_sum()
            .tolerance(self.tolerance)
            .seed(seed)
            .fit(f, &domain)
            .unwrap();
        let seconds = started.elapsed().as_secs_f64();

        let error = problem.direction_error(fit.directions().view()).unwrap();
        let mut sup = problem.sup_error(&fit.model).unwrap_or(f64::INFINITY);
        if self.is_box && sup.is_finite() {
            // Uniform points, and as many corners.
            let mut points =
                Array2::from_shape_simple_fn((2000, self.dim), || rng.random_range(-1.0..1.0));
            points
                .slice_mut(ndarray::s![..1000, ..])
                .mapv_inplace(f64::signum);
            let errors = fit.model.predict(points.view()).unwrap()
                - points.map_axis(Axis(1), |x| problem.value(x));
            sup = errors.fold(sup, |sup, error| sup.max(error.abs()));
        }
        Run {
            right: fit.directions().nrows() == self.ridges
                && fit.rank() == self.ridges
                && error < FOUND,
            verdict: fit.verdict(),
            figures: [fit.queries.total() as f64, error, sup, seconds],
        }
    }
}

fn cases() -> Vec<Case> {
    let ball = |ridges, dim| Case {
        ridges,
        dim,
        support: dim,
        is_box: false,
        steepness: 1.0,
        output: Output::Exact,
        tolerance: DEFAULT,
    };
    let mut cases = Vec::new();
    let settings = [
        (Output::Exact, DEFAULT),
        (Output::Exact, TIGHT),
        (Output::Noisy, ABOVE_NOISE),
        (Output::Single, DEFAULT),
    ];
    for (output, tolerance) in settings {
        let sizes = [5, 10, 20]
            .into_iter()
            .flat_map(|ridges| [ball(ridges, 2 * ridges), ball(ridges, 200)]);
        cases.extend(sizes.map(|case| Case {
            output,
            tolerance,
            ..case
        }));
    }
    cases.push(Case {
        support: 50,
        ..ball(10, 10_000)
    });
    for (is_box, steepness) in [(false, 10.0), (true, 1.0), (true, 10.0)] {
        let sizes = [
            ball(5, 5),
            ball(10, 20),
            ball(10, 200),
            Case {
                tolerance: TIGHT,
                ..ball(5, 10)
            },
            Case {
                output: Output::Noisy,
                tolerance: ABOVE_NOISE,
                ..ball(5, 10)
            },
        ];
        cases.extend(sizes.map(|case| Case {
            is_box,
            steepness,
            ..case
        }));
    }
    cases
}

fn main() {
    let (seeds, wanted) = arguments::seeds_and_name(20);

    println!(
        "{:<36} right  good       queries  direction error        sup error  seconds",
        "median and worst"
    );
    for case in cases()
        .into_iter()
        .filter(|case| case.name().contains(&wanted))
    {
        let runs: Vec<Run> = seeds
            .clone()
            .into_par_iter()
            .map(|seed| case.run(seed))
            .collect();
        let [queries, error, sup, seconds] = std::array::from_fn(|figure| {
            let mut values: Vec<f64> = runs.iter().map(|run| run.figures[figure]).collect();
            values.sort_by(f64::total_cmp);
            (values[values.len() / 2], values[values.len() - 1])
        });
        println!(
            "{:<36} {:>5} {:>5} {:>6} {:>6} {:>8.0e} {:>7.0e} {:>8.0e} {:>7.0e} {:>8.2}",
            case.name(),
            runs.iter().filter(|run| run.right).count(),
            runs.iter()
                .filter(|run| run.verdict == Verdict::Good)
                .count(),
            queries.0,
            queries.1,
            error.0,
            error.1,
            sup.0,
            sup.1,
            seconds.0,
        );
    }
    hard::report(seeds.clone(), &wanted);
}

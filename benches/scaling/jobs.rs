//! The work that is timed. Each job is set up for a size n, and can then be run many times.

use std::hint::black_box;

use ridgefn::decoder::{BasisPursuit, Omp};
use ridgefn::ndarray::{Array2, ArrayView2, Axis};
use ridgefn::problems::{PlantedRidge, PlantedSum};
use ridgefn::study::{Decoders, Experiment, Problem, SparseVectors, Study};
use ridgefn::{
    Domain, Fit, Model, Pipeline, PipelineBuilder, Result, from_gradients, from_samples, random,
};

/// It returns a few words on how it ended.
pub type Job = Box<dyn Fn() -> Result<String>>;

type Entry = (&'static str, usize, fn(usize) -> Result<Job>);

/// No constant of the library was tuned on it.
const SEED: u64 = 270_102;

/// A name, in which (d, k, s) is a planted ridge, the usual n, and the job.
pub const ALL: &[Entry] = &[
    ("learn (n, 3, 30)", 10_000, |n| {
        ridge((n, 3, 30), Pipeline::learn())
    }),
    ("learn (n, 3, 30), large", 100_000, |n| {
        ridge((n, 3, 30), Pipeline::learn())
    }),
    ("learn (10000, 3, n)", 40, |n| {
        ridge((10_000, 3, n), Pipeline::learn())
    }),
    ("learn (n, 2, n)", 700, |n| {
        ridge((n, 2, n), Pipeline::learn())
    }),
    ("learn (1000, n, 60)", 2, |n| {
        ridge((1000, n, 60), Pipeline::learn())
    }),
    ("learn, no ridge in n", 300, |n| {
        let domain = Domain::cube(n)?;
        fits(move || Pipeline::learn().fit(|x| x.dot(&x), &domain))
    }),
    ("learn_sum, 6 ridges in n", 150, |n| {
        sum(PlantedSum::random(n, 6, SEED)?, Pipeline::learn_sum())
    }),
    ("learn_sum, n ridges in 60", 3, |n| {
        sum(PlantedSum::random(60, n, SEED)?, Pipeline::learn_sum())
    }),
    ("active_coordinates, 3 in n", 5000, |n| {
        let (pipeline, domain) = (
            Pipeline::<f64>::active_coordinates(3, 20, 400).build()?,
            Domain::cube(n)?,
        );
        fits(move || pipeline.fit(|x| (x[5] + x[n / 2] - x[n - 1]).sin(), &domain))
    }),
    ("algorithm_1 (n, 1, 12)", 5000, |n| {
        ridge((n, 1, 12), Pipeline::algorithm_1(6, 220))
    }),
    ("algorithm_2 (n, 3, 24)", 5000, |n| {
        ridge((n, 3, 24), Pipeline::algorithm_2(3, 8, 420))
    }),
    ("algorithm_2 with OMP (n, 3, 30)", 100_000, |n| {
        let pipeline = Pipeline::algorithm_2(3, 10, 600).decoder(Omp::default());
        ridge((n, 3, 30), pipeline)
    }),
    ("algorithm_5, n ridges in n", 4, |n| {
        let problem = PlantedSum::near_orthonormal(n, 0.3, SEED)?;
        sum(problem, Pipeline::algorithm_5(n, 2 * n))
    }),
    ("cohen, 4 weights in n", 5000, |n| {
        let domain = Domain::boxed(vec![(0.0, 1.0); n])?;
        fits(move || {
            Pipeline::<f64>::cohen(90).fit(
                |x| (x[3] + 2.0 * x[n / 2] + x[n / 3] + 0.5 * x[n - 1]).sin(),
                &domain,
            )
        })
    }),
    ("from_gradients, n x 60", 3000, |n| gradient_table(n, 60)),
    ("from_gradients, 60 x n", 3000, |n| gradient_table(60, n)),
    ("from_samples, n x 15", 400, |n| {
        sample_table(n, (15, 2, 15))
    }),
    ("from_samples, 160 x n", 600, |n| {
        sample_table(160, (n, 1, 6))
    }),
    ("bootstrap, n replicates", 200, |n| {
        let fit = learned(1000, 30)?;
        silent(move || fit.bootstrap(n))
    }),
    ("A x alone, n points", 2000, |n| {
        let (a, points) = (learned(1000, 1000)?.directions(), uniform(n, 1000)?);
        silent(move || Ok(points.dot(&a.t())))
    }),
    ("predict, n points", 2000, |n| {
        on_points(n, 1000, |model, x| model.predict(x))
    }),
    ("predict, points in columns", 2000, |n| {
        let (model, points) = (learned(1000, 1000)?.model, uniform(1000, n)?);
        silent(move || model.predict(points.t()))
    }),
    ("predict, 30 inputs in use", 2000, |n| {
        on_points(n, 30, |model, x| model.predict(x))
    }),
    ("gradients, n points", 2000, |n| {
        on_points(n, 1000, |model, x| model.gradients(x))
    }),
    ("extrapolates, n points", 2000, |n| {
        on_points(n, 1000, |model, x| model.extrapolates(x))
    }),
    ("predict, n calls of one point", 2000, |n| {
        let (model, point) = (learned(1000, 30)?.model, uniform(1, 1000)?);
        silent(move || (0..n).try_for_each(|_| model.predict(point.view()).map(drop)))
    }),
    ("report and directions, n inputs", 100_000, |n| {
        let fit = learned(n, 30)?;
        silent(move || Ok((fit.to_string(), fit.directions())))
    }),
    ("save, 3 x n weights", 20_000, |n| {
        let (model, folder) = (wide_model(n)?, folder());
        silent(move || model.save(folder.path().join("model.json")))
    }),
    ("load, 3 x n weights", 20_000, |n| {
        let folder = folder();
        wide_model(n)?.save(folder.path().join("model.json"))?;
        silent(move || Model::<f64>::load(folder.path().join("model.json")))
    }),
    ("journal, writing n points", 40, |n| {
        let run = journalled(n)?;
        fits(move || run(&folder()))
    }),
    ("journal, replaying n points", 40, |n| {
        let (run, folder) = (journalled(n)?, folder());
        run(&folder)?;
        fits(move || run(&folder))
    }),
    ("study of decoders, n trials", 50, |n| {
        silent(move || {
            let problem = SparseVectors::new(90, 800, 9);
            Study::new(n).compare(&Experiment::sparse_vectors(problem, &decoders())?)
        })
    }),
    ("study of pipelines, n inputs", 700, |n| {
        silent(move || {
            let pipelines = [
                ("learn", Pipeline::<f64>::learn()),
                ("Algorithm 2", Pipeline::algorithm_2(2, 5, 160)),
            ];
            let problem = Problem::planted(n, 2, 10);
            Study::new(10).compare(&Experiment::pipelines(&problem, pipelines)?)
        })
    }),
];

fn silent<V>(work: impl Fn() -> Result<V> + 'static) -> Result<Job> {
    Ok(Box::new(move || {
        black_box(work()?);
        Ok(String::new())
    }))
}

fn fits(work: impl Fn() -> Result<Fit<f64>> + 'static) -> Result<Job> {
    Ok(Box::new(move || {
        let fit = work()?;
        Ok(format!("{} {}", fit.queries.total(), fit.verdict()))
    }))
}

fn ridge((dim, rank, support): (usize, usize, usize), with: PipelineBuilder<f64>) -> Result<Job> {
    let problem = PlantedRidge::sparse(dim, rank, support, SEED)?;
    let pipeline = with.build()?;
    fits(move || pipeline.fit(|x| problem.value(x), problem.domain()))
}

fn sum(problem: PlantedSum<f64>, with: PipelineBuilder<f64>) -> Result<Job> {
    let pipeline = with.build()?;
    fits(move || pipeline.fit(|x| problem.value(x), problem.domain()))
}

fn uniform(rows: usize, columns: usize) -> Result<Array2<f64>> {
    let (cube, rng) = (Domain::cube(columns)?, &mut random::stream(SEED, "rows", 0));
    let mut points = Array2::zeros((rows, columns));
    for mut point in points.rows_mut() {
        point.assign(&cube.draw(rng));
    }
    Ok(points)
}

fn planted_gradients(rows: usize, inputs: usize) -> Result<Array2<f64>> {
    let problem = PlantedRidge::sparse(inputs, 3, inputs, SEED)?;
    let mut table = uniform(rows, inputs)?;
    for mut row in table.rows_mut() {
        let gradient = problem.gradient(row.view());
        row.assign(&gradient);
    }
    Ok(table)
}

fn gradient_table(rows: usize, inputs: usize) -> Result<Job> {
    let gradients = planted_gradients(rows, inputs)?;
    fits(move || from_gradients(gradients.view()).fit())
}

fn sample_table(rows: usize, (dim, rank, support): (usize, usize, usize)) -> Result<Job> {
    let problem = PlantedRidge::sparse(dim, rank, support, SEED)?;
    let inputs = uniform(rows, dim)?;
    let outputs = inputs.map_axis(Axis(1), |x| problem.value(x));
    fits(move || from_samples(inputs.view(), outputs.view()).fit())
}

fn learned(dim: usize, support: usize) -> Result<Fit<f64>> {
    let problem = PlantedRidge::sparse(dim, 3, support, SEED)?;
    Pipeline::learn().fit(|x| problem.value(x), problem.domain())
}

/// A model of rank 3 in 1000 inputs, at `count` points.
fn on_points<V: 'static>(
    count: usize,
    support: usize,
    call: fn(&Model<f64>, ArrayView2<f64>) -> Result<V>,
) -> Result<Job> {
    let (model, points) = (learned(1000, support)?.model, uniform(count, 1000)?);
    silent(move || call(&model, points.view()))
}

fn wide_model(inputs: usize) -> Result<Model<f64>> {
    let gradients = planted_gradients(6, inputs)?;
    Ok(from_gradients(gradients.view()).rank(3).fit()?.model)
}

fn folder() -> tempfile::TempDir {
    tempfile::tempdir().expect("a temporary folder")
}

/// Algorithm 2 with 101 calls at each of `points`, and its journal in a given folder.
fn journalled(points: usize) -> Result<impl Fn(&tempfile::TempDir) -> Result<Fit<f64>>> {
    let problem = PlantedRidge::sparse(500, 2, 8, SEED)?;
    Ok(move |folder: &tempfile::TempDir| {
        Pipeline::algorithm_2(2, points, 100)
            .journal(folder.path().join("journal.jsonl"))
            .fit(|x| problem.value(x), problem.domain())
    })
}

fn decoders() -> Decoders<f64> {
    Decoders::new()
        .with(Omp::default())
        .with(BasisPursuit::default())
}

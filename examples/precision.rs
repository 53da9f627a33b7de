//! The error of Algorithm 2 against the step, with f and the solver each in f32 and in f64.
//!
//!     cargo run --release --features csv,plot --example precision

use ridgefn::decoder::Omp;
use ridgefn::oracle::Difference;
use ridgefn::plot::{self, Figure, Plot};
use ridgefn::study::{Experiment, Parameter, Problem, Study, Sweep};
use ridgefn::{Domain, Pipeline, PipelineBuilder, Real, Result};

const FOLDER: &str = "target/precision";
const DIM: usize = 1000;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    std::fs::create_dir_all(FOLDER)?;
    let panels = [sweep::<false>("forward")?, sweep::<true>("central")?];
    Figure::row(panels).save(format!("{FOLDER}/precision.svg"))?;
    println!("Wrote {FOLDER}/precision.svg and *.csv");
    Ok(())
}

fn design<T: Real, const CENTRAL: bool>(
    oracle: Difference<CENTRAL>,
) -> (Problem<T>, PipelineBuilder<T>) {
    let pipeline = Pipeline::algorithm_2(2, 8, 120).decoder(Omp::default());
    (Problem::planted(DIM, 2, 10), pipeline.oracle(oracle))
}

fn sweep<const CENTRAL: bool>(stencil: &str) -> Result<Plot> {
    let study = Study::new(20);
    let experiment =
        |oracle: Difference<CENTRAL>| Experiment::precisions(design(oracle), design(oracle));
    let steps = (-26..=-2).map(|half_power| 10_f64.powf(f64::from(half_power) / 2.0));
    let sweep = study.sweep(Parameter::new("step", steps).logarithmic(), |step| {
        experiment(Difference::with_step(step))
    })?;
    sweep.save_csv(format!("{FOLDER}/{stencil}.csv"))?;

    let oracle = Difference::<CENTRAL>::default();
    let automatic = study.compare(&experiment(oracle)?)?;
    println!("With the automatic {stencil} step\n{automatic}");
    let (domain, mut marks) = (Domain::cube(DIM)?, Vec::new());
    for (name, step) in [
        ("f32 f, f32 solver", oracle.step::<f32>(&domain)?),
        ("f64 f, f64 solver", oracle.step::<f64>(&domain)?),
    ] {
        let error = automatic.get(name)?.error().unwrap_or(f64::NAN);
        let ratio = error / least_error(&sweep, name)?;
        println!("{name}: a step of {step:.1e} gives {ratio:.1} times the least error");
        marks.push((step, error));
    }
    println!();
    let plot = plot::errors(&sweep).title(format!("Subspace error, {stencil} differences"));
    Ok(plot.rings("automatic step", marks))
}

fn least_error(sweep: &Sweep, name: &str) -> Result<f64> {
    let errors = sweep
        .rows_of(name)?
        .into_iter()
        .filter_map(|(_, row)| row.error());
    Ok(errors.fold(f64::INFINITY, f64::min))
}

//! An external program as f: run in parallel, with a journal and a progress bar. Kill it and start
//! it again, and it goes on where it was.
//!
//! `cargo run --release --features progress --example simulator`

use std::env;
use std::error::Error;
use std::process::Command;

use ridgefn::function::progress_bar;
use ridgefn::ndarray::ArrayView1;
use ridgefn::{Domain, Parallel, Pipeline};

/// Stands in for your program: slow, prints six digits, and fails now and then.
fn simulate(x: &[f64]) -> Result<(), Box<dyn Error>> {
    std::thread::sleep(std::time::Duration::from_millis(20));
    if (1e9 * x.iter().sum::<f64>()).fract() < 0.03 {
        return Err("the solver diverged".into());
    }
    let (load, stiffness) = (x[3] + 0.5 * x[40], x[7] - x[150] + 2.0);
    println!("{:.5e}", load.exp() / stiffness);
    Ok(())
}

/// One run of the program. An error is a failed run, which `learn` works around.
fn run_program(x: ArrayView1<f64>) -> Result<f64, Box<dyn Error>> {
    let arguments = x.iter().map(f64::to_string);
    let output = Command::new(env::current_exe()?).args(arguments).output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).trim().into());
    }
    Ok(String::from_utf8(output.stdout)?.trim().parse()?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let inputs: Result<Vec<f64>, _> = env::args().skip(1).map(|text| text.parse()).collect();
    if let inputs @ [_, ..] = &inputs?[..] {
        return simulate(inputs);
    }

    let workers = 8;
    rayon::ThreadPoolBuilder::new()
        .num_threads(workers)
        .build_global()?;
    let journal = env::current_exe()?.with_file_name("simulator-journal.jsonl");
    let pipeline = Pipeline::learn()
        .budget(1000)
        .min_batch(workers)
        .journal(&journal)
        .observer(progress_bar())
        .build()?;
    let domain = Domain::boxed([(0.0, 1.0); 200])?;
    println!(
        "{}",
        pipeline.fit_function(&mut Parallel(run_program), &domain)?
    );
    println!("journal     {}", journal.display());
    Ok(())
}

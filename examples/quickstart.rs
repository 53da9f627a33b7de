//! The program of the README: a function of 10000 inputs, learned with nothing to tune.

use ridgefn::{Domain, Pipeline};

fn main() -> ridgefn::Result<()> {
    let fit = Pipeline::<f64>::learn().fit(
        |x| (x[7] - 0.5 * x[420]).sin() + 0.2 * (x[7] + x[9000]).powi(2),
        &Domain::cube(10_000)?,
    )?;
    println!("{fit}");
    Ok(())
}

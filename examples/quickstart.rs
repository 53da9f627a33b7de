//! Learns a function of 10000 inputs from a few hundred calls, with nothing to tune.

use std::time::Instant;

use ridgefn::Pipeline;
use ridgefn::problems::PlantedRidge;

fn main() -> ridgefn::Result<()> {
    // It varies along 3 directions, which involve 30 of the inputs. `learn` is told neither.
    let problem = PlantedRidge::<f64>::sparse(10_000, 3, 30, 1)?;

    let started = Instant::now();
    let fit = Pipeline::learn().fit(|x| problem.value(x), problem.domain())?;
    let time = started.elapsed();

    println!("{fit}");
    println!("true error  {:.1e}", problem.error(fit.subspace())?);
    println!("time        {time:.2?}");
    Ok(())
}

//! Algorithm 1: the one direction of f(x) = g(a . x), by basis pursuit on a fixed design.

use std::time::Instant;

use ridgefn::Pipeline;
use ridgefn::problems::PlantedRidge;

fn main() -> ridgefn::Result<()> {
    let (dim, support, points, directions) = (1000, 10, 3, 100);
    let problem = PlantedRidge::<f64>::sparse(dim, 1, support, 1)?;

    let started = Instant::now();
    let fit =
        Pipeline::algorithm_1(points, directions).fit(|x| problem.value(x), problem.domain())?;
    let time = started.elapsed();

    println!("{fit}");
    println!("true error  {:.1e}", problem.error(fit.subspace())?);
    println!("time        {time:.2?}");
    Ok(())
}

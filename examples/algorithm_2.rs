//! Algorithm 2: the directions of f(x) = g(Ax) in 10000 inputs, with OMP as the decoder.

use std::time::Instant;

use ridgefn::Pipeline;
use ridgefn::decoder::Omp;
use ridgefn::problems::PlantedRidge;

fn main() -> ridgefn::Result<()> {
    let (dim, rank, support, points, directions) = (10_000, 3, 30, 5, 400);
    let problem = PlantedRidge::<f64>::sparse(dim, rank, support, 1)?;

    let started = Instant::now();
    let fit = Pipeline::algorithm_2(rank, points, directions)
        .decoder(Omp::default())
        .fit(|x| problem.value(x), problem.domain())?;
    let time = started.elapsed();

    println!("{fit}");
    println!("true error  {:.1e}", problem.error(fit.subspace())?);
    println!("time        {time:.2?}");
    Ok(())
}

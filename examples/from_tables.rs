//! The active subspace of the borehole function from runs that already exist: first from a table of
//! gradients, and then from inputs and outputs alone.

use ridgefn::ndarray::{Array2, Axis, s};
use ridgefn::problems::Physical;
use ridgefn::{Result, from_gradients, from_samples, random, subspace_distance};

const RUNS: usize = 300;

fn main() -> Result<()> {
    // Stand-ins for the tables that you would read from files, in physical units.
    let (problem, rng) = (Physical::Borehole, &mut random::stream(0, "runs", 0));
    let domain = problem.domain(0)?;
    let mut inputs = Array2::<f64>::zeros((RUNS, domain.inputs()));
    for mut point in inputs.rows_mut() {
        point.assign(&domain.to_user(domain.draw(rng))?);
    }
    let outputs = inputs.map_axis(Axis(1), |point| problem.value(point));
    let gradients = Array2::from_shape_fn(inputs.dim(), |(run, input)| {
        let (mut moved, step) = (inputs.row(run).to_owned(), 1e-7 * inputs[[run, input]]);
        moved[input] += step;
        (problem.value(moved.view()) - outputs[run]) / step
    });

    let with_gradients = from_gradients(gradients.view())
        .domain(domain.clone())
        .fit()?;
    println!(
        "From gradients\n{with_gradients}\n\n{}\n",
        with_gradients.bootstrap(200)?
    );

    let without = from_samples(inputs.view(), outputs.view())
        .domain(domain)
        .fit()?;
    println!(
        "From inputs and outputs\n{without}\n\n{}\n",
        without.bootstrap(200)?
    );

    let (a, b) = (with_gradients.directions(), without.directions());
    let sine = subspace_distance(a.slice(s![..1, ..]), b.slice(s![..1, ..]))?;
    println!("The two leading directions differ by a sine of {sine:.3}.");
    Ok(())
}

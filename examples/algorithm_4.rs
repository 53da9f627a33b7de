//! Algorithm 4 step by step: Hessians, their span, and a direction from each maximiser.

use ridgefn::hessian::{Ascent, Span};
use ridgefn::ndarray::ArrayView1;
use ridgefn::problems::PlantedSum;
use ridgefn::{Pipeline, Serial};

fn main() -> ridgefn::Result<()> {
    let ridges = 6;
    let network = PlantedSum::<f64>::near_orthonormal(ridges, 0.5, 1)?;

    let f = &mut Serial(|x: ArrayView1<f64>| network.value(x));
    let pipeline = Pipeline::algorithm_5(ridges, 2 * ridges).build()?;
    let measured = pipeline.measure(f, network.domain())?;
    // Along the axes, the measurements are the Hessians themselves.
    let span = Span::new(measured.systems[0].y(), ridges)?;
    let error = span.projector_error(&Span::of_directions(network.directions())?)?;
    println!("{} queries give the span to {error:.1e}", measured.queries);
    println!("singular values: {:.0e}", span.spectrum());

    let found = Ascent::default().find_directions(&span, 0)?;
    for maximiser in &found.maximisers {
        let steps = maximiser.history.len() - 1;
        println!("{:6.3} after {steps} steps", maximiser.direction);
    }
    let error = network.direction_error(found.directions.view())?;
    println!(
        "{} starts, {} missing, direction error {error:.1e}",
        found.starts, found.missing
    );
    Ok(())
}

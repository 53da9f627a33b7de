//! Algorithm 3 climbs to a rank-one matrix at a linear rate, and a larger gamma climbs faster.

use ridgefn::hessian::{Ascent, Span};
use ridgefn::ndarray::Array2;

fn main() -> ridgefn::Result<()> {
    // The rows of a reflection are orthonormal.
    let dim = 10;
    let directions = Array2::eye(dim) - 2.0 / dim as f64;
    let span = Span::of_directions(directions.view())?;
    let start = Array2::from_shape_fn((dim, dim), |(i, j)| ((1 + i + 3 * j) as f64).sin());

    println!("1 - |X|_op after 0, 1, 2, 4, 8 and 16 steps");
    for gain in [1.1, 1.5, 2.0, 10.0, 100.0] {
        let end = Ascent::default().gain(gain).run(&span, start.view())?;
        let steps = end.history.len() - 1;
        print!("gamma {gain:>5}:");
        for step in [0, 1, 2, 4, 8, 16] {
            print!(" {:8.1e}", (1.0 - end.history[step.min(steps)]).abs());
        }
        println!("   at rest after {steps}");
    }
    Ok(())
}

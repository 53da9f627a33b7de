//! With directions far from orthogonal, a small error in the span hides which ridges made it.

use ridgefn::hessian::{Ascent, Span};
use ridgefn::ndarray::{Array2, array};
use ridgefn::theory::orthonormality_defect;

/// The unit vector at an angle, as a row.
fn direction(degrees: f64) -> Array2<f64> {
    let (sin, cos) = degrees.to_radians().sin_cos();
    array![[cos, sin]]
}

fn main() -> ridgefn::Result<()> {
    let half = 0.5_f64.sqrt();
    let defect = orthonormality_defect(array![[1.0, 0.0], [half, half]].view())?;
    println!("a_1 and a_2 lie at 0 and 45 degrees, so S = {defect:.4}");

    let e = 0.05;
    let perturbed = [
        array![[1.0, e], [e, -e]],
        array![[0.5, 0.5 + e], [0.5 + e, 0.5 - e]],
    ];
    let span = Span::of_matrices(&perturbed, 2)?;
    for (name, degrees) in [("a_1", 0.0), ("a_2", 45.0), ("their bisector b", 22.5)] {
        let a = direction(degrees);
        let distance = span.distance(a.t().dot(&a).view())?;
        println!("the square of {name} is {distance:.4} from the perturbed span");
    }
    let gap = (direction(22.5) - direction(0.0)).pow2().sum().sqrt();
    println!("yet |b - a_1| = {gap:.4}");

    for a in Ascent::default()
        .find_directions(&span, 0)?
        .directions
        .rows()
    {
        let degrees = a[1].atan2(a[0]).to_degrees();
        println!("Algorithm 3 ends at {degrees:.4} degrees");
    }
    Ok(())
}

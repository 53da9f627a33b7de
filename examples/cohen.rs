//! Cohen, Daubechies, DeVore, Kerkyacharian and Picard: a ridge function with weights that are not
//! negative, from at most 3 L + 2 queries.

use ridgefn::ndarray::Array1;
use ridgefn::theory::cohen_queries;
use ridgefn::{Domain, Pipeline};

fn main() -> ridgefn::Result<()> {
    let (dim, resolution) = (1000, 60);
    let domain = Domain::boxed(vec![(0.0, 1.0); dim])?;
    let mut a = Array1::<f64>::zeros(dim);
    for (input, weight) in [(7, 0.35), (120, 0.25), (333, 0.2), (610, 0.15), (999, 0.05)] {
        a[input] = weight;
    }

    let pipeline = Pipeline::cohen(resolution).build()?;
    let fit = pipeline.fit(|x| (5.0 * a.dot(&x)).sin(), &domain)?;
    let direction = fit.directions().row(0).to_owned();
    let error = (&direction / direction.sum() - &a).abs().sum();
    println!("{fit}");
    println!("l1 error    {error:.1e}");
    println!(
        "allowed     {} queries before the check",
        cohen_queries(resolution)?
    );

    println!("\nWith one weight negative:");
    a[120] = -0.25;
    println!("{}", pipeline.fit(|x| (5.0 * a.dot(&x)).sin(), &domain)?);
    Ok(())
}

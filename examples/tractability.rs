//! How flat g is at 0 decides whether g(a . x) can be learned on a ball in high dimension.

use ridgefn::ndarray::ArrayView1;
use ridgefn::theory::{alpha, cap_queries, tractability};
use ridgefn::{Domain, Pipeline};

fn main() -> ridgefn::Result<()> {
    println!(
        "{:<18}{:>9}{:>9}{:>9}{:>9}",
        "alpha at d =", 3, 10, 100, 1000
    );
    // The derivatives at 0 start with the first. Only the last direction is not compressible.
    row("tanh(y)", |y| y.cosh().powi(-2), &[1.0], true)?;
    row("y^3", |y| 3.0 * y * y, &[0.0, 0.0, 6.0], true)?;
    row(
        "8 (y - 1/2)_+^3",
        |y| 24.0 * (y - 0.5).max(0.0).powi(2),
        &[0.0],
        false,
    )?;

    let dim = 200;
    let needed = cap_queries(dim, 0.5, 0.5)?;
    println!(
        "\nAt d = {dim}, an even chance of meeting the last one's cap takes {needed:.0e} queries."
    );
    println!("It is 1 at x = a, but Algorithm 1 reports:\n");
    let cap = |x: ArrayView1<f64>| 8.0 * (x.sum() / (dim as f64).sqrt() - 0.5).max(0.0).powi(3);
    println!(
        "{}",
        Pipeline::algorithm_1(100, 60).fit(cap, &Domain::ball(dim)?)?
    );
    Ok(())
}

fn row(
    name: &str,
    slope: fn(f64) -> f64,
    derivatives: &[f64],
    compressible: bool,
) -> ridgefn::Result<()> {
    print!("{name:<18}");
    for dim in [3, 10, 100, 1000] {
        print!("{:>9.1e}", alpha(dim, slope)?);
    }
    println!("  {:?}", tractability(derivatives, compressible)?);
    Ok(())
}

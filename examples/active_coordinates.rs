//! How often the longest rows of Phi^T Y are exactly the inputs that matter, in d = 1000.
//!
//! `cargo run --release --example active_coordinates -- [TRIALS]`

use rayon::prelude::*;
use ridgefn::ndarray::ArrayView1;
use ridgefn::oracle::ForwardDifference;
use ridgefn::problems::{cone, oscillating_sum};
use ridgefn::{Domain, Pipeline};

/// Points, directions, and the rate over 400 trials of an independent simulation.
type Cell = (usize, usize, f64);
const CONE: [Cell; 4] = [
    (6, 20, 0.06),
    (12, 60, 0.45),
    (30, 100, 0.79),
    (60, 200, 0.97),
];
const WAVES: [Cell; 4] = [
    (5, 80, 0.0),
    (25, 200, 0.39),
    (50, 200, 0.67),
    (50, 260, 0.92),
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let trials = std::env::args()
        .nth(1)
        .map_or(Ok(20), |text| text.parse())?;
    let domain = Domain::boxed([(0.0, 1.0); 1000])?;
    let functions = [
        ("cone", cone as fn(ArrayView1<f64>) -> f64, 2..4, CONE),
        ("waves", oscillating_sum, 20..40, WAVES),
    ];

    println!("How often exactly the active inputs are found, in {trials} trials.");
    println!("The reference is the rate in 400 trials of an independent simulation.");
    println!("function points directions  rate reference");
    for (name, f, active, cells) in functions {
        for (points, directions, reference) in cells {
            // The talk's eps = 0.1 with entries of 1/sqrt(m), on a box that is normalised to width 2.
            let step = 0.2 / (directions as f64).sqrt();
            let trial = |seed| -> ridgefn::Result<u32> {
                let fit = Pipeline::active_coordinates(active.len(), points, directions)
                    .oracle(ForwardDifference::with_step(step))
                    .check_points(0)
                    .seed(seed)
                    .fit(f, &domain)?;
                let found = fit.subspace().basis().inputs();
                Ok(found.iter().copied().eq(active.clone()).into())
            };
            let exact: ridgefn::Result<u32> = (0..trials).into_par_iter().map(trial).sum();
            let rate = f64::from(exact?) / trials as f64;
            println!("{name:<8} {points:>6} {directions:>10} {rate:>5.2} {reference:>9.2}");
        }
    }
    Ok(())
}

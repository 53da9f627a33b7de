//! Algorithms 3 to 5 learn a network with one hidden layer, and the model then predicts without it.
//!
//! With a number as its argument, it goes on to tabulate that many seeds of several sizes.

use ridgefn::problems::PlantedSum;
use ridgefn::{Pipeline, Real, Verdict};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let network = PlantedSum::<f64>::near_orthonormal(10, 1.0, 1)?;
    let fit = Pipeline::algorithm_5(10, 20).fit(|x| network.value(x), network.domain())?;
    println!("{fit}");
    let direction_error = network.direction_error(fit.directions().view())?;
    let sup_error = network.sup_error(&fit.model)?;
    println!("true error  {direction_error:.1e} in the directions, {sup_error:.1e} in the values");

    if let Some(seeds) = std::env::args().nth(1) {
        println!("\n| type | m | S | passed | direction error | sup error | queries |");
        for defect in [0.1, 1.0] {
            for ridges in [5, 10, 20] {
                tabulate::<f64>(ridges, defect, seeds.parse()?)?;
            }
            tabulate::<f32>(5, defect, seeds.parse()?)?;
        }
    }
    Ok(())
}

/// Prints the share of seeds with all ridges and a good verdict, and the median and worst errors.
fn tabulate<T: Real>(
    ridges: usize,
    defect: f64,
    seeds: std::num::NonZeroU64,
) -> ridgefn::Result<()> {
    let (mut passed, mut runs) = (0, Vec::new());
    for seed in 0..seeds.get() {
        let network = PlantedSum::<T>::near_orthonormal(ridges, defect, seed)?;
        let pipeline = Pipeline::algorithm_5(ridges, 2 * ridges).seed(seed);
        let fit = pipeline.fit(|x| network.value(x), network.domain())?;
        passed += u64::from(fit.rank() == ridges && fit.verdict() == Verdict::Good);
        runs.push([
            network.direction_error(fit.directions().view())?,
            network.sup_error(&fit.model)?,
            fit.queries.total() as f64,
        ]);
    }
    let [directions, sups, queries] = [0, 1, 2].map(|column| {
        runs.sort_by(|a, b| a[column].total_cmp(&b[column]));
        (runs[runs.len() / 2][column], runs[runs.len() - 1][column])
    });
    println!(
        "| {} | {ridges} | {defect} | {passed}/{seeds} | {:.0e}, {:.0e} | {:.0e}, {:.0e} | {} |",
        T::NAME,
        directions.0,
        directions.1,
        sups.0,
        sups.1,
        queries.0
    );
    Ok(())
}

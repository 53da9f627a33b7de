//! How decoding scales: `-- threads` or `-- rows`. With no argument, both.

use std::error::Error;
use std::time::Instant;

use ridgefn::decoder::{BasisPursuit, Iht, JointPursuit, Omp, SparseDecoder, System};
use ridgefn::ndarray::{Array2, Axis, stack};
use ridgefn::problems::PlantedRidge;
use ridgefn::random::stream;
use ridgefn::sensing::Sensing;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const DIM: usize = 10_000;
const RANK: usize = 3;
const SPARSITY: usize = 25;

fn main() -> Result<()> {
    let chosen: Vec<_> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    let wanted = |name: &str| chosen.is_empty() || chosen.iter().any(|word| word == name);
    if wanted("threads") {
        threads()?;
    }
    if wanted("rows") {
        rows_needed()?;
    }
    Ok(())
}

fn decoders() -> [Box<dyn SparseDecoder<f64>>; 3] {
    [
        Box::new(Omp::default()),
        Box::new(Iht::new(SPARSITY)),
        Box::new(BasisPursuit::default()),
    ]
}

/// A system whose columns are random mixtures of planted directions, and those columns.
fn planted(rows: usize, count: usize, seed: u64) -> Result<(System<f64>, Array2<f64>)> {
    let rng = &mut stream(seed, "decoding", 0);
    let directions = PlantedRidge::sparse(DIM, RANK, SPARSITY, seed)?
        .directions()
        .to_dense();
    let x = Sensing::gaussian(count, RANK, rng)?
        .to_dense()
        .dot(&directions);
    let phi = Sensing::random_signs(rows, DIM, rng)?;
    let y = x
        .rows()
        .into_iter()
        .map(|x| phi.apply(x))
        .collect::<ridgefn::Result<Vec<_>>>()?;
    let y = stack(Axis(1), &y.iter().map(|y| y.view()).collect::<Vec<_>>())?;
    Ok((System::new(phi, y)?, x))
}

fn threads() -> Result<()> {
    const ROUNDS: usize = 30;
    let (system, _) = planted(250, 200, 0)?;
    let pool = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    let pools = [pool(1)?, pool(2)?];
    for decoder in decoders() {
        let mut best = [f64::INFINITY; 2];
        for _ in 0..ROUNDS {
            for (best, pool) in best.iter_mut().zip(&pools) {
                let start = Instant::now();
                pool.install(|| decoder.decode(&system))?;
                *best = best.min(start.elapsed().as_secs_f64());
            }
        }
        println!(
            "{}: two threads are {:.2} times as fast as one",
            decoder.name(),
            best[0] / best[1]
        );
    }
    Ok(())
}

fn rows_needed() -> Result<()> {
    const TRIALS: u64 = 100;
    let joint: Box<dyn SparseDecoder<f64>> = Box::new(JointPursuit::default());
    for decoder in [joint].into_iter().chain(decoders()) {
        for rows in (60..=400).step_by(10) {
            let mut failures = 0;
            for seed in 0..TRIALS {
                let (system, x) = planted(rows, RANK, seed)?;
                let columns = decoder.decode(&system)?;
                let mut pairs = columns.iter().zip(x.rows());
                let exact = pairs.all(|(found, x)| {
                    (found.to_dense(DIM) - x)
                        .iter()
                        .all(|error| error.abs() < 1e-9)
                });
                failures += u64::from(!exact);
                if 20 * failures > TRIALS {
                    break;
                }
            }
            if 20 * failures <= TRIALS {
                println!(
                    "{}: {rows} rows recover all columns in {} of {TRIALS} trials",
                    decoder.name(),
                    TRIALS - failures
                );
                break;
            }
        }
    }
    Ok(())
}

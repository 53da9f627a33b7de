//! Compares decoders on identical measurements: alone, and inside Algorithm 2.
//!
//!     cargo run --release --features csv --example compare_decoders

use ridgefn::Pipeline;
use ridgefn::decoder::{BasisPursuit, Iht, JointPursuit, LpBasisPursuit, Omp};
use ridgefn::study::{Decoders, Experiment, Problem, SparseVectors, Study};

const FOLDER: &str = "target/compare_decoders";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    std::fs::create_dir_all(FOLDER)?;
    let decoders = |sparsity| {
        Decoders::<f64>::new()
            .with(Omp::default())
            .with(Iht::new(sparsity))
            .with(BasisPursuit::default())
            .with(JointPursuit::default())
    };

    let with_lp = decoders(10).with(LpBasisPursuit::default());
    let vectors = Experiment::sparse_vectors(SparseVectors::new(70, 1000, 10), &with_lp)?;
    let results = Study::new(50).compare(&vectors)?;
    println!("One vector with 10 non-zeros among 1000, from 70 rows\n{results}\n");
    results.save_csv(format!("{FOLDER}/vectors.csv"))?;

    let (problem, design) = (
        Problem::planted(1000, 3, 20),
        Pipeline::algorithm_2(3, 6, 110),
    );
    let results =
        Study::new(100).compare(&Experiment::decoders(&problem, design, &decoders(20))?)?;
    println!("Algorithm 2 on 3 directions in 20 of 1000 inputs, 6 points, 110 rows\n{results}\n");
    results.save_csv(format!("{FOLDER}/algorithm_2.csv"))?;

    let joint = Pipeline::algorithm_2(3, 4, 70).decoder(JointPursuit::default());
    let pipelines = [
        ("Algorithm 2, 4 x 150", Pipeline::algorithm_2(3, 4, 150)),
        ("joint decoder, 4 x 70", joint),
    ];
    let results = Study::new(100).compare(&Experiment::pipelines(&problem, pipelines)?)?;
    println!("Whole pipelines on the same functions, checks included\n{results}\n");
    results.save_csv(format!("{FOLDER}/pipelines.csv"))?;

    println!("Wrote {FOLDER}/*.csv");
    Ok(())
}

//! Phase diagrams: the talk's two active-coordinate figures, and where each decoder begins to work.
//!
//!     cargo run --release --features csv,plot --example phase_transition

use ridgefn::decoder::{BackProjection, BasisPursuit, Iht, Omp};
use ridgefn::oracle::ForwardDifference;
use ridgefn::plot::{self, Figure};
use ridgefn::problems::{cone, oscillating_sum};
use ridgefn::study::{
    Decoders, Experiment, Parameter, PhaseDiagram, Problem, SparseVectors, Study,
    donoho_tanner_rows,
};
use ridgefn::{Domain, Pipeline, Result};

const FOLDER: &str = "target/phase_transition";
const DIM: usize = 1000;

/// The talk's eps, which multiplies directions with entries of 1 / sqrt(m_Phi).
const EPSILON: f64 = 0.1;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    std::fs::create_dir_all(FOLDER)?;
    decoder_transitions()?;

    let domain = Domain::boxed([(0.0, 1.0); DIM])?;
    let problem = Problem::coordinates(cone, &domain, 2..4)?;
    let cone = active_coordinates(&problem, 2, (6..=60).step_by(6), (20..=200).step_by(20))?;
    let problem = Problem::coordinates(oscillating_sum, &domain, 20..40)?;
    let sum = active_coordinates(&problem, 20, (5..=50).step_by(5), (80..=260).step_by(20))?;
    cone.save_csv(format!("{FOLDER}/cone.csv"))?;
    sum.save_csv(format!("{FOLDER}/oscillating_sum.csv"))?;
    Figure::row([
        plot::heat_map(&cone, "BackProjection")?.title("Cone: 2 of 1000 inputs"),
        plot::heat_map(&sum, "BackProjection")?.title("Oscillating sum: 20 of 1000 inputs"),
    ])
    .save(format!("{FOLDER}/active_coordinates.svg"))?;

    println!("Wrote {FOLDER}/*.svg and *.csv");
    Ok(())
}

/// How often exactly the `count` active inputs are found.
fn active_coordinates(
    problem: &Problem<f64>,
    count: usize,
    points: impl Iterator<Item = usize>,
    directions: impl Iterator<Item = usize>,
) -> Result<PhaseDiagram> {
    let decoders = Decoders::new().with(BackProjection::default());
    Study::new(20).phase_diagram(
        Parameter::new("points, m_X", points),
        Parameter::new("directions, m_Phi", directions),
        |points, directions| {
            // Normalised coordinates run from -1 to 1, so they double a step in [0, 1].
            let step = 2.0 * EPSILON / (directions as f64).sqrt();
            let oracle = ForwardDifference::with_step(step);
            let design = Pipeline::active_coordinates(count, points, directions).oracle(oracle);
            Experiment::decoders(problem, design, &decoders)
        },
    )
}

fn decoder_transitions() -> Result<()> {
    let diagram = Study::new(20).phase_diagram(
        Parameter::new("non-zeros among 1000", (5..=50).step_by(5)),
        Parameter::new("rows", (20..=260).step_by(10)),
        |sparsity, rows| {
            let decoders = Decoders::<f64>::new()
                .with(BasisPursuit::default())
                .with(Omp::default())
                .with(Iht::new(sparsity));
            Experiment::sparse_vectors(SparseVectors::new(rows, DIM, sparsity), &decoders)
        },
    )?;

    println!("non-zeros  basis pursuit's 50% line  Donoho-Tanner");
    let mut predicted = Vec::new();
    for (sparsity, rows) in diagram.transition_line("BasisPursuit")? {
        let expected = donoho_tanner_rows(DIM, sparsity as usize)?;
        println!("{sparsity:9}  {rows:24.1}  {expected:13.1}");
        predicted.push((sparsity, expected));
    }
    diagram.save_csv(format!("{FOLDER}/decoders.csv"))?;
    let panels = [
        plot::heat_map(&diagram, "BasisPursuit")?.title("Basis pursuit"),
        plot::transition_lines(&diagram).title("Where each decoder begins to work"),
    ];
    Figure::row(panels.map(|panel| panel.reference("Donoho-Tanner", predicted.clone())))
        .save(format!("{FOLDER}/decoders.svg"))
}

use ridgefn::Result;
use ridgefn::decoder::BasisPursuit;
use ridgefn::study::{Decoders, Experiment, Parameter, SparseVectors, Study, donoho_tanner_rows};

use super::constant;
use crate::assert_error;

#[test]
fn the_curve_matches_donoho_and_tanners_parametric_form() -> Result<()> {
    // delta = 2 phi / (t + 2 (phi - t Q)) and rho = 1 - t Q / phi, solved for t in Python.
    let references = [
        (1000, 10, 61.243_959_436),
        (1000, 50, 203.899_856_33),
        (1000, 500, 831.299_905_71),
        (1_000_000, 1, 20.949_013_406),
        (7, 7, 7.0),
    ];
    for (dim, sparsity, rows) in references {
        assert!((donoho_tanner_rows(dim, sparsity)? / rows - 1.0).abs() < 1e-7);
    }
    assert_error(donoho_tanner_rows(5, 0), "the sparsity is 0");
    Ok(())
}

#[test]
fn basis_pursuit_succeeds_half_the_time_where_donoho_and_tanner_predict() -> Result<()> {
    let decoders = Decoders::<f64>::new().with(BasisPursuit::default());
    for (sparsity, rows) in [
        (10, [46, 56, 66, 76]),
        (25, [105, 117, 129, 141]),
        (50, [180, 195, 210, 225]),
    ] {
        let sweep = Study::new(100).sweep(Parameter::new("rows", rows), |rows| {
            Experiment::sparse_vectors(SparseVectors::new(rows, 1000, sparsity), &decoders)
        })?;
        let found = sweep
            .transition("BasisPursuit")?
            .expect("the rate crosses one half");
        let ratio = found / donoho_tanner_rows(1000, sparsity)?;
        assert!((ratio - 1.0).abs() < 0.05, "{ratio} at {sparsity}\n{sweep}");
    }
    Ok(())
}

#[test]
fn a_phase_diagram_keeps_each_cell_with_its_setting() -> Result<()> {
    let (across, up) = (
        Parameter::new("k", [1, 3, 9]),
        Parameter::new("m", [1.0, 4.0, 16.0]),
    );
    let diagram = Study::new(1).phase_diagram(across, up.logarithmic(), |k, m| {
        constant("a", f64::from(m < f64::from(2 * k)))
    })?;
    assert_eq!(diagram.rows().count(), 9);
    assert!(
        diagram
            .rows()
            .all(|([k, m], row)| row.rate() == f64::from(m >= 2.0 * k))
    );
    assert_eq!(diagram.transition_line("a")?, [(1.0, 2.0), (3.0, 8.0)]);
    Ok(())
}

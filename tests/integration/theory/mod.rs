//! The talk's formulas, against values computed independently and against simulation.

mod formulas;
mod simulation;
mod sphere;

/// The relative accuracy that the documentation promises.
const ACCURACY: f64 = 1e-7;

#[track_caller]
fn assert_close(found: ridgefn::Result<f64>, expected: f64) {
    let found = found.unwrap();
    let close = (found - expected).abs() <= ACCURACY * expected.abs();
    assert!(close, "found {found:e}, expected {expected:e}");
}

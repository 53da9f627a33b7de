//! `learn` with its profile, on functions with published answers.

use ridgefn::ndarray::{Array1, array, s};
use ridgefn::problems::{Physical, PlantedRidge};
use ridgefn::{Fit, Pipeline, Verdict};

use super::unexplained;

fn finds(problem: Physical, leading: Array1<f64>, eigenvalue: f64, seed: u64) -> Fit<f64> {
    let domain = problem.domain(1000).unwrap();
    let fit = Pipeline::learn()
        .seed(seed)
        .fit(|x| problem.value(x), &domain)
        .unwrap();
    let error: Array1<f64> = &fit.directions().slice(s![0, ..leading.len()]) - leading;
    assert!(error.pow2().sum().sqrt() < 0.05, "{fit}");
    assert!(
        (fit.eigenvalues()[0] / eigenvalue - 1.0).abs() < 0.15,
        "{fit}"
    );
    fit
}

#[test]
fn hartmann_flow_and_the_borehole_among_inert_inputs() {
    for seed in 0..3 {
        let leading = array![-0.5722, 0.0, 0.8019, 0.0623, -0.1601];
        assert_eq!(finds(Physical::Hartmann, leading, 36.57, seed).rank(), 2);
        let leading = array![
            0.9194, -0.0024, 0.0, 0.2168, 0.0029, -0.2168, -0.2221, 0.1062
        ];
        finds(Physical::Borehole, leading, 6775.0, seed);
    }
}

#[test]
fn a_tolerance_of_1e_12_gives_six_digits() {
    for seed in 0..3 {
        let ridge = PlantedRidge::<f64>::sparse(1000, 1, 10, seed).unwrap();
        let fit = Pipeline::learn()
            .tolerance(1e-12)
            .seed(seed)
            .fit(|x| ridge.value(x), ridge.domain())
            .unwrap();
        assert_eq!(fit.verdict(), Verdict::Good, "{fit}");
        assert!(unexplained(&fit.model, |x| ridge.value(x)).sqrt() < 1e-6);
    }
}

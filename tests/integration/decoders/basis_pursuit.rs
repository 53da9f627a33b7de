//! Basis pursuit against the linear program, and against its own certificates.

use ndarray::{Array2, ArrayView1, Axis};
use proptest::prelude::*;
use rand::RngExt;
use ridgefn::decoder::{BasisPursuit, Certified, LpBasisPursuit, SparseDecoder, Stop, System};
use ridgefn::sensing::{Kernel, Sensing};

use super::{Planted, cases, gaussian, length, rng};

fn l1(x: ArrayView1<f64>) -> f64 {
    x.mapv(f64::abs).sum()
}

/// A consistent system. Small integers and few rows make ties, repeats and degenerate vertices;
/// the last two families have nearly parallel columns and very unequal ones.
fn problem(
    family: u8,
    shape: (usize, usize),
    density: f64,
    seed: u64,
) -> (Array2<f64>, Array2<f64>) {
    let rng = &mut rng(seed);
    let draws = gaussian(shape, rng);
    let phi = match family {
        0 | 1 => draws.mapv(f64::signum),
        2 => draws.mapv(f64::round),
        3 => draws.mapv(|value| f64::from(value > 0.3)),
        4 => gaussian((shape.0, shape.0.div_ceil(2)), rng)
            .mapv(f64::round)
            .dot(&gaussian((shape.0.div_ceil(2), shape.1), rng).mapv(f64::round)),
        5 => draws * gaussian((1, shape.1), rng).mapv(f64::exp),
        6 => draws,
        7 => draws * 0.01 + 1.0,
        _ => draws * ndarray::Array1::logspace(10.0, -2.0, 2.0, shape.1),
    };
    let x = gaussian((shape.1, 1), rng).mapv(|value| match (rng.random_bool(density), family) {
        (false, _) => 0.0,
        (true, 1..=4) => value.signum(),
        (true, _) => value,
    });
    let y = phi.dot(&x);
    (phi, y)
}

/// With too few rows the optimum need not be the x that made y, and is marked so.
fn is_optimal(stop: Stop) -> bool {
    matches!(stop, Stop::Converged | Stop::Ambiguous)
}

/// Weak duality: a feasible dual whose objective equals |x|_1 proves x optimal.
fn assert_optimal(phi: &Array2<f64>, y: ArrayView1<f64>, tolerance: f64, proof: &Certified<f64>) {
    assert!(is_optimal(proof.column.stop), "{}", proof.column.stop);
    let x = proof.column.to_dense(phi.ncols());
    let radius = tolerance * length(y);
    assert!(length((&y - phi.dot(&x)).view()) <= radius + 1e-12 * length(y));
    assert!(
        phi.t()
            .dot(&proof.dual)
            .iter()
            .all(|dot| dot.abs() <= 1.0 + 1e-9)
    );
    let bound = y.dot(&proof.dual) - radius * length(proof.dual.view());
    assert!(
        (l1(x.view()) - bound).abs() <= 1e-9 * bound,
        "{} against {bound}",
        l1(x.view())
    );
}

proptest! {
    #![proptest_config(cases(1500))]

    #[test]
    fn agrees_with_the_linear_program(
        family in 0_u8..7, rows in 1_usize..16, columns in 1_usize..50, density in 0.02..0.6, seed: u64,
    ) {
        let (phi, y) = problem(family, (rows, columns), density, seed);
        let ours = BasisPursuit::default().solve(phi.view(), y.view()).unwrap();
        let reference = LpBasisPursuit::default().solve(phi.view(), y.view()).unwrap();
        prop_assert!(is_optimal(ours.columns[0].stop) && is_optimal(reference.columns[0].stop), "{:?} {:?}", ours.columns, reference.columns);
        let (ours, reference) = (l1(ours.x.column(0)), l1(reference.x.column(0)));
        prop_assert!((ours - reference).abs() <= 1e-9 * reference, "{ours} against {reference}");
    }

    #[test]
    fn certificates_prove_optimality(
        family in 0_u8..9, rows in 1_usize..40, columns in 1_usize..200, density in 0.01..0.3, seed: u64,
        tolerance in prop::sample::select(vec![0.0, 0.0, 1e-8, 1e-3, 0.1, 0.9]),
    ) {
        let (phi, y) = problem(family, (rows, columns), density, seed);
        let system = System::new(Sensing::from_dense(phi.view()).unwrap(), y.clone()).unwrap();
        let proofs = BasisPursuit::default().tolerance(tolerance).certify(&system).unwrap();
        assert_optimal(&phi, y.column(0), tolerance, &proofs[0]);
    }
}

#[test]
fn long_paths_end_at_the_optimum_with_every_kernel() {
    let planted = Planted::new(130, 1500, 10, 2, 4);
    let phi = planted.phi.to_dense();
    let compressible = Array2::from_shape_fn((1500, 1), |(j, _)| (j as f64 + 1.0).powi(-2));
    let y = ndarray::concatenate![
        Axis(1),
        planted.y,
        phi.dot(&compressible),
        gaussian((130, 1), &mut rng(1))
    ];
    for kernel in Kernel::available() {
        let system = System::new(planted.phi.clone().with_kernel(kernel), y.clone()).unwrap();
        for tolerance in [0.0, 1e-3] {
            let proofs = BasisPursuit::default()
                .tolerance(tolerance)
                .certify(&system)
                .unwrap();
            for (y, proof) in y.columns().into_iter().zip(&proofs) {
                assert_optimal(&phi, y, tolerance, proof);
            }
        }
    }
}

#[test]
fn a_sparse_guess_that_is_not_least_in_l1_is_rejected() {
    // With so few rows the greedy search often finds the planted x, which is often not optimal.
    let planted = Planted::new(40, 1500, 7, 30, 6);
    let phi = planted.phi.to_dense();
    let proofs = BasisPursuit::default().certify(&planted.system()).unwrap();
    for (y, proof) in planted.y.columns().into_iter().zip(&proofs) {
        assert_optimal(&phi, y, 0.0, proof);
    }
    assert!(proofs.iter().any(|proof| proof.column.indices.len() > 7));
}

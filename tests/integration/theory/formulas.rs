use std::f64::consts::{E, FRAC_1_SQRT_2, LN_10};

use ridgefn::ndarray::{Array2, array};
use ridgefn::theory::*;

use super::assert_close;
use crate::assert_error;

#[test]
fn the_defect_is_the_distance_to_orthonormal_rows() {
    let skewed = array![[1.0, 0.0], [FRAC_1_SQRT_2, FRAC_1_SQRT_2]];
    assert_close(orthonormality_defect(skewed.view()), 0.551798758565886);
    let stretched = array![[0.0, 4.0, 0.0], [-5.0, 0.0, 0.0]];
    assert_close(orthonormality_defect(stretched.view()), 5.0);
}

#[test]
fn sparsity_of_a_small_vector() {
    let x = [1.0, -9.0, 0.0, 4.0];
    assert_close(quasi_norm(&x, 0.5), 36.0);
    assert_close(quasi_norm(&[0.0], 0.5), 0.0);
    for (terms, error) in [(0, 14.0), (1, 5.0), (2, 1.0), (4, 0.0), (9, 0.0)] {
        assert_close(best_k_term_error(&x, terms), error);
    }
    assert_close(stechkin_bound(&x, 2, 0.5), 18.0);
    // |x|_q is 1e600 here, and the bound is not.
    assert_close(stechkin_bound(&[1.0; 1000], 1000, 0.005), 1000.0);
    assert_close(decoding_error_bound(&x, 1, &[3.0, 4.0], 2.0), 20.0);
    let spike = 4_f64.ln().sqrt();
    assert_close(decoding_error_bound(&x, 4, &[1.0, 0.0], 1.0), spike);
}

#[test]
fn the_recovery_theorems_on_round_numbers() {
    assert_eq!(admissible_directions(1000).unwrap(), 7..=311);
    assert_eq!(admissible_directions(1_000_000).unwrap(), 14..=311_487);

    let design = Design::new(1000, 50, 100, 0.1).unwrap();
    assert_eq!(design.queries(), 5050);
    let tail = (LN_10 / 100.0).powf(1.5);
    assert_close(design.nu(1, 0.5, 2.0), 2.0 * (tail + 0.01));
    assert_close(design.nu(3, 0.5, 2.0), 2.0 * (9.0 * tail + 0.09));

    let single = Gradients::new(1, 2.0, 2.0).unwrap();
    let failure = (-10_f64).exp() + 2.0 * (-6.25_f64).exp();
    assert_close(design.success_probability(&single, 0.5, 0.1), 1.0 - failure);
    let fourfold = Gradients::new(4, 2.0, 2.0).unwrap();
    assert_close(fourfold.failure_probability(640, 0.5), 4.0 * E.powi(-10));
    assert_close(design.success_probability(&fourfold, 0.5, 0.1), 0.0);

    let guarantee = Guarantee::new(&fourfold, 0.2, 0.5, 0.1).unwrap();
    assert_close(Ok(guarantee.subspace_error), 0.5);
    assert_close(Ok(guarantee.sup_error), 2.2);
    let vacuous = Guarantee::new(&fourfold, 1.5, 0.5, 0.1).unwrap();
    assert_eq!(vacuous.sup_error, f64::INFINITY);
}

#[test]
fn the_points_needed_are_the_fewest_that_suffice() {
    for (rank, alpha, confidence) in [(1, 0.9, 0.99), (1, 0.01, 0.5), (3, 0.2, 0.999)] {
        let f = Gradients::new(rank, alpha, 1.0).unwrap();
        let points = f.points_needed(confidence, 0.5).unwrap() as usize;
        assert!(f.failure_probability(points, 0.5).unwrap() <= 1.0 - confidence);
        assert!(f.failure_probability(points - 1, 0.5).unwrap() > 1.0 - confidence);
    }
}

#[test]
fn the_other_theorems_on_round_numbers() {
    let queries = 20.0 * (5.0 + LN_10) * (5.0 + 6.0 * LN_10);
    assert_close(active_coordinates_queries(1_000_000, 10, 5.0, 2.0), queries);
    assert_close(active_coordinates_probability(600_f64.ln()), 0.99);
    assert_eq!(cohen_queries(60).unwrap(), 182);
    let cohen = 3.0 * (1e-4 + 2.0 * (1.0 + LN_10) / 100.0);
    assert_close(cohen_error_bound(1000, 100, 2.0, 0.5, 2.0, 3.0), cohen);
    assert_close(span_error_bound(4, 0.01, 3.0), 0.24);
    assert_close(ascent_growth(0.5, 2.0), 1.0 / 1.75_f64.sqrt());
    assert_close(ascent_start_threshold(3.0), 0.125_f64.sqrt());
    assert_close(ascent_limit_gap(0.01, 0.5, 0.02), 0.09);
    assert!(maximiser_is_simple(4, 0.02, 0.5).unwrap());
    assert!(!maximiser_is_simple(4, 0.021, 0.5).unwrap());
    assert_close(maximiser_direction_bound(0.04, 3.0), 0.6);
    assert_close(sum_error_bound(5, 0.01, 2.0), 0.1);
    assert_close(hoeffding_tail(&[3.0, 4.0], 10.0), 2.0 * E.powi(-8));
    assert_close(chernoff_lower_tail(3, 80.0, 2.0, 0.5), 3.0 * E.powi(-5));
    let upper = 2.0 * (4.0 / E).powi(-8);
    assert_close(chernoff_upper_tail(2, 4.0, 2.0, 3.0), upper);
}

#[test]
fn the_first_derivative_that_is_not_zero_sets_the_class() {
    let class =
        |derivatives: &[f64], compressible| tractability(derivatives, compressible).unwrap();
    let polynomial = |alpha_decay| Tractability::Polynomial { alpha_decay };
    assert_eq!(class(&[1.0, 0.0], true), Tractability::StronglyPolynomial);
    assert_eq!(class(&[1.0, 0.0], false), polynomial(0));
    assert_eq!(class(&[0.0, 0.0, 6.0], true), polynomial(2));
    assert_eq!(class(&[0.0, 0.0], true), Tractability::Undecided);
    assert_eq!(class(&[0.0, 0.0], false), Tractability::Intractable);
}

#[test]
fn arguments_out_of_range_are_named() {
    let f = Gradients::new(2, 0.5, 1.0).unwrap();
    assert_error(Gradients::new(0, 0.5, 1.0), "rank is 0");
    assert_error(Gradients::new(1, 2.0, 1.0), "alpha is 2");
    assert_error(f.points_needed(1.0, 0.5), "confidence is 1");
    assert_error(f.signal(f64::NAN), "slack is NaN");
    assert_error(Guarantee::new(&f, -1.0, 0.5, 0.0), "nu is -1");
    assert_error(Design::new(10, 0, 5, 0.1), "points is 0");
    let square = Design::new(10, 1, 10, 0.1).unwrap();
    assert_error(square.nu(1, 0.5, 1.0), "directions is 10");
    assert_error(quasi_norm(&[1.0], 2.0), "q is 2");
    assert_error(best_k_term_error(&[1.0, f64::NAN], 1), "x[1] is NaN");
    assert_error(stechkin_bound(&[1.0], 0, 0.5), "terms is 0");
    assert_error(wedin_bound(1.0, 0.0), "singular_value is 0");
    assert_error(chernoff_upper_tail(2, 1.0, 1.0, 1.0), "excess is 1");
    assert_error(active_coordinates_queries(5, 6, 1.0, 1.0), "active is 6");
    assert_error(cohen_error_bound(9, 3, 1.0, 0.5, 1.0, 1.0), "order is 1");
    assert_error(ascent_growth(0.5, 1.0), "gain is 1");
    assert_error(tractability(&[], true), "derivatives is 0");
    let too_many = Array2::ones((3, 2));
    assert_error(orthonormality_defect(too_many.view()), "directions is 3");
}

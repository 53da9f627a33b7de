//! Tabulated values are from 30-digit quadrature in mpmath.

use std::f64::consts::PI;

use ridgefn::theory::{alpha, cap_measure, cap_queries, push_forward_density};

use super::assert_close;
use crate::assert_error;

fn cap_slope(y: f64) -> f64 {
    24.0 * (y - 0.5).max(0.0).powi(2)
}

#[test]
fn alpha_matches_the_table() {
    for (dim, of_tanh, of_cap) in [
        (2, 0.48918347922653, 4.7117973541742),
        (3, 0.61434610537871, 1.8),
        (10, 0.8443248327069, 0.031807579525892),
        (100, 0.98065814523695, 2.1910410986043e-11),
        (1000, 0.99800695504607, 6.5194290279384e-72),
        (1_000_000, 0.999998000007, 0.0),
    ] {
        assert_close(alpha(dim, |y| y.cosh().powi(-2)), of_tanh);
        assert_close(alpha(dim, cap_slope), of_cap);
    }
}

#[test]
fn alpha_of_a_power_has_its_closed_form() {
    for dim in [2, 3, 7, 1000, 1_000_000, 9_999_999, 10_000_000] {
        for flat in [0, 1, 2, 5, 12] {
            let power = f64::from(flat + 1);
            let moment: f64 = (0..flat)
                .map(|j| f64::from(2 * j + 1) / (dim as f64 + f64::from(2 * j)))
                .product();
            assert_close(alpha(dim, |y| power * y.powi(flat)), power * power * moment);
        }
    }
}

#[test]
fn alpha_of_a_rectifier_is_the_measure_of_its_cap() {
    for dim in [2, 3, 17, 1000, 1_000_000] {
        for step in -40..40 {
            let height = (0.0173 + f64::from(step)) / 40.5 * (20.0 / (dim as f64).sqrt()).min(1.0);
            let rectifier = |y: f64| f64::from(y > height);
            assert_close(alpha(dim, rectifier), cap_measure(dim, height).unwrap());
        }
    }
}

#[test]
fn caps_match_the_table() {
    for (dim, height, measure) in [
        (2, 0.5, 1.0 / 3.0),
        (3, 0.5, 0.25),
        (3, -0.9, 0.95),
        (10, 0.5, 0.05865340150712),
        (100, 0.5, 5.087258911778e-8),
        (100, 0.0, 0.5),
        (100, 1.0, 0.0),
        (100, -1.0, 1.0),
        (1_000_000, 1e-3, 0.15865537491691),
        (1_000_000, 1e-8, 0.5 - 398.94198119464e-8),
    ] {
        assert_close(cap_measure(dim, height), measure);
    }
    assert_close(cap_queries(100, 0.5, 0.5), 9_828_476.0);
}

#[test]
fn the_density_has_its_closed_forms() {
    assert_close(push_forward_density(2, 0.6), 1.0 / (0.8 * PI));
    assert_close(push_forward_density(3, 1.0), 0.5);
    assert_close(push_forward_density(4, -0.6), 1.6 / PI);
    assert_close(push_forward_density(5, 1.0), 0.0);
    assert_close(push_forward_density(1_000_000, 0.0), 398.94198119464);
}

#[test]
fn arguments_out_of_range_are_named() {
    assert_error(alpha(1, f64::cos), "dim is 1");
    assert_error(alpha(usize::MAX, f64::cos), "limit");
    assert_error(alpha(5, f64::sqrt), "g'(-");
    assert_error(alpha(5, |y| (1e9 * y).sin()), "integral");
    assert_error(cap_measure(5, f64::NAN), "height is NaN");
    assert_error(push_forward_density(5, 1.5), "y is 1.5");
    assert_error(cap_queries(5, 0.5, 2.0), "probability is 2");
}

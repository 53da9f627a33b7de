#![doc = include_str!("../../docs/theory.md")]

mod concentration;
mod recovery;
mod sparsity;
mod sphere;
mod sums;
mod tractability;

pub use concentration::{
    Gradients, chernoff_lower_tail, chernoff_upper_tail, direction_bound, hoeffding_tail,
    wedin_bound,
};
pub use recovery::{
    Design, Guarantee, active_coordinates_probability, active_coordinates_queries,
    admissible_directions, cohen_error_bound, cohen_queries,
};
pub use sparsity::{
    best_k_term_error, decodable_sparsity, decoding_error_bound, quasi_norm, stechkin_bound,
};
pub use sphere::{alpha, cap_measure, cap_queries, push_forward_density};
pub use sums::{
    ascent_growth, ascent_limit_gap, ascent_start_threshold, maximiser_direction_bound,
    maximiser_is_simple, orthonormality_defect, span_error_bound, sum_error_bound,
};
pub use tractability::{Tractability, tractability};

use crate::error::{Result, require};

fn require_non_negative(name: &str, value: f64) -> Result<()> {
    let holds = value >= 0.0 && value.is_finite();
    require(holds, name, value, "it must be finite and not negative")
}

fn require_fraction(name: &str, value: f64) -> Result<()> {
    let holds = value > 0.0 && value < 1.0;
    require(holds, name, value, "it must lie strictly between 0 and 1")
}

/// The exponent of an l_q quasi-norm that measures compressibility.
fn require_exponent(q: f64) -> Result<()> {
    require(q > 0.0 && q <= 1.0, "q", q, "it must lie in (0, 1]")
}

fn require_finite_entries(name: &str, values: &[f64]) -> Result<()> {
    values.iter().enumerate().try_for_each(|(index, value)| {
        let name = format_args!("{name}[{index}]");
        require(value.is_finite(), name, value, "it must be finite")
    })
}

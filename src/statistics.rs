//! Summaries of a handful of numbers, safe at any scale.

use ndarray::{Array1, ArrayView1};

use crate::linalg;

/// The upper median, which is one of the values; 0 for none.
pub(crate) fn median(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted.get(sorted.len() / 2).copied().unwrap_or(0.0)
}

/// The root mean square; 0 for none.
pub(crate) fn rms(values: &[f64]) -> f64 {
    linalg::norm(ArrayView1::from(values)) / (values.len().max(1) as f64).sqrt()
}

/// The sample standard deviation; 0 for fewer than two values.
pub(crate) fn standard_deviation(values: &[f64]) -> f64 {
    // Subtracting one of the values first is exact, so equal values give exactly 0.
    let (origin, count) = (median(values), values.len() as f64);
    let shifted: Array1<f64> = values.iter().map(|value| value - origin).collect();
    let mean = (&shifted / count).sum();
    linalg::norm((shifted - mean).view()) / (count - 1.0).max(1.0).sqrt()
}

/// The position of the first of the largest values.
pub(crate) fn position_of_largest(values: impl IntoIterator<Item = f64>) -> Option<usize> {
    let ranked = values.into_iter().enumerate();
    ranked
        .min_by(|a, b| b.1.total_cmp(&a.1))
        .map(|(position, _)| position)
}

//! Summaries of a handful of numbers, safe at any scale.

use ndarray::{Array1, ArrayView1};
use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

use crate::linalg;

/// Past this, Student's quantiles come from a series. The iteration in statrs loses digits as the
/// degrees of freedom grow, and never ends once they pass about 1.4e7.
const MOST_FREEDOM_TO_ITERATE: usize = 1000;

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

/// A quantile of Student's t, for any number of degrees of freedom; none counts as one.
pub(crate) fn student_quantile(probability: f64, freedom: usize) -> f64 {
    let nu = freedom.max(1) as f64;
    if freedom <= MOST_FREEDOM_TO_ITERATE {
        let student = StudentsT::new(0.0, 1.0, nu).expect("it has degrees of freedom");
        return student.inverse_cdf(probability);
    }
    // The Cornish-Fisher expansion about the normal quantile z, with an error of order nu^-4.
    let z = Normal::standard().inverse_cdf(probability);
    let square = z * z;
    let first = (square + 1.0) / 4.0;
    let second = ((5.0 * square + 16.0) * square + 3.0) / 96.0;
    let third = (((3.0 * square + 19.0) * square + 17.0) * square - 15.0) / 384.0;
    z * (1.0 + (first + (second + third / nu) / nu) / nu)
}

/// The position of the first of the largest values.
pub(crate) fn position_of_largest(values: impl IntoIterator<Item = f64>) -> Option<usize> {
    let ranked = values.into_iter().enumerate();
    ranked
        .min_by(|a, b| b.1.total_cmp(&a.1))
        .map(|(position, _)| position)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn student_quantiles_agree_with_scipy_up_to_the_largest_table() {
        for (freedom, expected) in [
            (1, 12.706204736175),
            (10, 2.228138851986),
            (1_000, 1.962339080826),
            (1_001, 1.962336705281),
            (14_500_000, 1.959964148145),
            (67_108_864, 1.959964019890),
        ] {
            let found = student_quantile(0.975, freedom);
            assert!((found - expected).abs() < 1e-8, "{freedom}: {found}");
        }
    }

    #[test]
    fn student_quantiles_fall_as_freedom_grows() {
        let quantiles = (1..2 * MOST_FREEDOM_TO_ITERATE).map(|nu| student_quantile(0.975, nu));
        assert!(quantiles.is_sorted_by(|a, b| a > b));
    }
}

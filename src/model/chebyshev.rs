//! Chebyshev polynomials of the first kind: the basis of every fitted profile.

/// Fills `values` with T_0(t), T_1(t), ... They lie in `[-1, 1]` if `t` does.
pub(crate) fn values(t: f64, values: &mut [f64]) {
    values_in_lanes([t], values.as_chunks_mut().0);
}

/// T_degree(t) alone.
#[inline]
pub(crate) fn value(t: f64, degree: usize) -> f64 {
    let step = |(before, current): (f64, f64), _| (current, 2.0 * t * current - before);
    (0..degree).fold((t, 1.0), step).1
}

/// [`values`] for several `t` at once.
#[inline]
pub(crate) fn values_in_lanes<const N: usize>(t: [f64; N], values: &mut [[f64; N]]) {
    // T_(-1) = T_1 starts the recurrence.
    let (mut before, mut current) = (t, [1.0; N]);
    for value in values {
        *value = current;
        let next = std::array::from_fn(|lane| 2.0 * t[lane] * current[lane] - before[lane]);
        (before, current) = (current, next);
    }
}

/// Fills `slopes` with T_0'(t), T_1'(t), ..., which are n U_(n-1)(t).
pub(crate) fn slopes(t: f64, slopes: &mut [f64]) {
    let (mut before, mut current) = (-1.0, 0.0);
    for (degree, slope) in slopes.iter_mut().enumerate() {
        *slope = degree as f64 * current;
        (before, current) = (current, 2.0 * t * current - before);
    }
}

/// The `intervals + 1` extrema of a Chebyshev polynomial, ascending from -1 to 1. Doubling
/// `intervals` keeps each of them, bit for bit.
pub(crate) fn nodes(intervals: usize) -> Vec<f64> {
    let height = |node| 2.0 * node as f64 / intervals as f64 - 1.0;
    (0..=intervals)
        .map(|node| (std::f64::consts::FRAC_PI_2 * height(node)).sin())
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn agrees_with_the_cosine_form() {
        let (angle, mut values, mut slopes) = (0.7_f64, [0.0; 30], [0.0; 30]);
        super::values(angle.cos(), &mut values);
        super::slopes(angle.cos(), &mut slopes);
        for (degree, n) in (0..30).map(|degree| (degree, degree as f64)) {
            assert!((values[degree] - (n * angle).cos()).abs() < 1e-13);
            assert!((slopes[degree] - n * (n * angle).sin() / angle.sin()).abs() < 1e-12);
        }
    }
}

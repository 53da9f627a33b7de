//! The talk's two functions of a few coordinates of `[0, 1]^d`.

use ndarray::{ArrayView1, s};

use crate::real::Real;

/// `max(1 - 5 r, 0)^3`, where r is the distance of inputs 2 and 3 (counted from 0) from their
/// midpoint. It is flat on 87% of the box.
///
/// # Panics
/// If `x` has fewer than 4 entries.
pub fn cone<T: Real>(x: ArrayView1<T>) -> T {
    let distance = (x[2] - T::of(0.5)).hypot(x[3] - T::of(0.5));
    (T::one() - T::of(5.0) * distance).max(T::zero()).powi(3)
}

/// `sin(6 pi sum x_i) + sum [sin(6 pi x_i) + 5 (x_i - 1/2)^2]` over the inputs `20..40`.
///
/// # Panics
/// If `x` has fewer than 40 entries.
pub fn oscillating_sum<T: Real>(x: ArrayView1<T>) -> T {
    let active = x.slice(s![20..40]);
    let wave = |t: T| (T::of(6.0 * std::f64::consts::PI) * t).sin();
    let term = |&t: &T| wave(t) + T::of(5.0) * (t - T::of(0.5)).powi(2);
    wave(active.sum()) + active.iter().map(term).sum()
}

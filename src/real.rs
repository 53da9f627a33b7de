//! The one bound that generic code needs.

use std::iter::Sum;

use ndarray::NdFloat;
use serde::{Serialize, de::DeserializeOwned};

use crate::linalg::Backend;

/// `f32` or `f64`. The trait is sealed.
///
/// It implies [`num_traits::Float`], the assignment operators and everything that `ndarray` asks
/// of a scalar.
///
/// ```
/// use ridgefn::Real;
///
/// fn half<T: Real>(x: T) -> T {
///     x * T::of(0.5)
/// }
/// assert_eq!(half(3.0_f32).f64(), 1.5);
/// ```
pub trait Real:
    NdFloat + Backend + Default + Sum + Serialize + DeserializeOwned + bytemuck::Pod
{
    /// `"f32"` or `"f64"`.
    const NAME: &'static str;

    /// The nearest value of this type.
    fn of(value: f64) -> Self;

    /// The same value as an `f64`.
    fn f64(self) -> f64;

    /// The least value of this type above `self`.
    fn next_up(self) -> Self;
}

macro_rules! impl_real {
    ($float:ty) => {
        impl Real for $float {
            const NAME: &'static str = stringify!($float);

            #[inline(always)]
            fn of(value: f64) -> Self {
                value as $float
            }

            #[inline(always)]
            fn f64(self) -> f64 {
                self as f64
            }

            fn next_up(self) -> Self {
                <$float>::next_up(self)
            }
        }
    };
}

impl_real!(f32);
impl_real!(f64);

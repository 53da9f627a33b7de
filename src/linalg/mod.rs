//! Dense linear algebra: the only code that names a backend.

mod cholesky;
#[cfg(not(feature = "mkl"))]
mod faer_backend;
mod least_squares;
#[cfg(feature = "mkl")]
mod mkl_backend;

pub(crate) use cholesky::Cholesky;
pub(crate) use least_squares::LeastSquares;
use ndarray::{
    Array1, Array2, ArrayView, ArrayView1, ArrayView2, ArrayViewMut2, Axis, Dimension, NdFloat,
};

use crate::error::{Error, Result};

/// The operations that a backend supplies. Being unreachable from outside, it also seals `Real`.
pub trait Backend: NdFloat {
    /// Overwrites `out` with `a b`.
    #[doc(hidden)]
    fn gemm(out: ArrayViewMut2<Self>, a: ArrayView2<Self>, b: ArrayView2<Self>);

    /// `a` is not empty and its largest entry is 1. `None` means no convergence.
    #[doc(hidden)]
    fn thin_svd(a: ArrayView2<Self>) -> Option<Svd<Self>>;

    /// As `thin_svd`, for a symmetric `a`.
    #[doc(hidden)]
    fn eigh(a: ArrayView2<Self>) -> Option<Eigen<Self>>;

    /// As `thin_svd`, for a square `a`: its right eigenvectors as columns, with the real and
    /// imaginary parts of one vector in place of each complex pair.
    #[doc(hidden)]
    fn real_eigenvectors(a: ArrayView2<Self>) -> Option<Array2<Self>>;

    /// Q and R^-1 of the thin `a = Q R`, for unit columns that are no more than the rows. If they
    /// are dependent, the result is `None` or has a huge R^-1.
    #[doc(hidden)]
    fn inverted_qr(a: Array2<Self>) -> Option<(Array2<Self>, Array2<Self>)>;

    /// L of a symmetric `a = L L^T` that is not empty, by columns and with any upper triangle. `None`
    /// if `a` is not positive definite.
    #[doc(hidden)]
    fn cholesky(a: Array2<Self>) -> Option<Array2<Self>>;

    /// L^-1 b, or L^-T b, for such an L and a `b` that is not empty.
    #[doc(hidden)]
    fn solve_lower(lower: &Array2<Self>, b: ArrayView2<Self>, is_transposed: bool) -> Array2<Self>;

    /// L^-1. A backend may skip the zeros.
    #[doc(hidden)]
    fn invert_lower(lower: &Array2<Self>) -> Array2<Self> {
        Self::solve_lower(lower, Array2::eye(lower.nrows()).view(), false)
    }

    /// `a a^T`. A backend may compute one half only.
    #[doc(hidden)]
    fn gram(a: ArrayView2<Self>) -> Array2<Self> {
        product(a, a.t())
    }
}

/// `a = left diag(values) right^T`, thin, with the values descending.
pub struct Svd<T> {
    pub left: Array2<T>,
    pub values: Array1<T>,
    pub right: Array2<T>,
}

/// `a = vectors diag(values) vectors^T`, with the values ascending.
pub struct Eigen<T> {
    pub values: Array1<T>,
    pub vectors: Array2<T>,
}

pub(crate) fn product<T: Backend>(a: ArrayView2<T>, b: ArrayView2<T>) -> Array2<T> {
    let mut out = Array2::zeros((a.nrows(), b.ncols()));
    T::gemm(out.view_mut(), a, b);
    out
}

/// `a a^T`.
pub(crate) fn gram<T: Backend>(a: ArrayView2<T>) -> Array2<T> {
    T::gram(a)
}

/// Copies the lower triangle of a square matrix to the upper.
pub(crate) fn mirror_lower<T: Copy>(a: &mut Array2<T>) {
    for row in 0..a.nrows() {
        let (above, rest) = a.view_mut().split_at(Axis(0), row);
        (above.index_axis_move(Axis(1), row)).assign(&rest.slice(ndarray::s![0, ..row]));
    }
}

pub(crate) fn add_to_diagonal(a: &mut Array2<f64>, value: f64) {
    a.diag_mut().mapv_inplace(|entry| entry + value);
}

/// The squared length of each column.
pub(crate) fn column_energies(a: ArrayView2<f64>) -> Array1<f64> {
    match a.stride_of(Axis(0)) == 1 {
        true => a.map_axis(Axis(0), |column| column.dot(&column)),
        false => a.fold_axis(Axis(0), 0.0, |sum, entry| sum + entry * entry),
    }
}

/// The matrix-vector product `a x`.
pub(crate) fn apply<T: Backend>(a: ArrayView2<T>, x: ArrayView1<T>) -> Array1<T> {
    product(a, x.insert_axis(Axis(1))).remove_axis(Axis(1))
}

pub(crate) fn largest_magnitude<T: Backend, D: Dimension>(a: ArrayView<T, D>) -> T {
    a.fold(T::zero(), |largest, value| largest.max(value.abs()))
}

/// That of the entry of largest modulus, or of the first in a tie; 1 for none.
pub(crate) fn sign_of_largest<T: Backend>(a: ArrayView1<T>) -> T {
    let larger = |best: T, &entry: &T| {
        if entry.abs() > best.abs() {
            entry
        } else {
            best
        }
    };
    a.iter().fold(T::zero(), larger).signum()
}

/// The Euclidean (for a matrix, Frobenius) norm, safe from overflow and underflow.
pub(crate) fn norm<T: Backend, D: Dimension>(a: ArrayView<T, D>) -> T {
    let plain = a.fold(T::zero(), |sum, &value| sum + value * value);
    if plain.is_nan() || (plain.is_finite() && plain > T::min_positive_value() / T::epsilon()) {
        return plain.sqrt();
    }
    let scale = largest_magnitude(a.view());
    if scale == T::zero() || scale.is_infinite() {
        return scale;
    }
    let scaled = a.fold(T::zero(), |sum, &value| sum + (value / scale).powi(2));
    scale * scaled.sqrt()
}

pub(crate) fn svd<T: Backend>(a: ArrayView2<T>) -> Result<Svd<T>> {
    if a.is_empty() {
        return Ok(Svd {
            left: Array2::zeros((a.nrows(), 0)),
            values: Array1::zeros(0),
            right: Array2::zeros((a.ncols(), 0)),
        });
    }
    let (mut svd, scale) = factor_scaled("the singular value decomposition", a, T::thin_svd)?;
    svd.values *= scale;
    Ok(svd)
}

pub(crate) fn symmetric_eigen<T: Backend>(a: ArrayView2<T>) -> Result<Eigen<T>> {
    if a.is_empty() {
        return Ok(Eigen {
            values: Array1::zeros(0),
            vectors: Array2::zeros((0, 0)),
        });
    }
    let (mut eigen, scale) = factor_scaled("the eigendecomposition", a, T::eigh)?;
    eigen.values *= scale;
    Ok(eigen)
}

/// Real columns that span the eigenspaces of a square `a` that is not empty.
pub(crate) fn eigenvectors<T: Backend>(a: ArrayView2<T>) -> Result<Array2<T>> {
    Ok(factor_scaled("the eigendecomposition", a, T::real_eigenvectors)?.0)
}

/// faer does not rescale: it is silently wrong on very small entries and stalls on very large ones.
fn factor_scaled<T: Backend, F>(
    what: &'static str,
    a: ArrayView2<T>,
    factor: impl FnOnce(ArrayView2<T>) -> Option<F>,
) -> Result<(F, T)> {
    let failure = |reason: &str| Error::Numerical {
        what,
        reason: reason.into(),
    };
    if !a.iter().all(|value| value.is_finite()) {
        return Err(failure("an entry is not finite; rescale the data"));
    }
    let largest = largest_magnitude(a);
    let scale = if largest > T::zero() {
        largest
    } else {
        T::one()
    };
    // Entries whose squares underflow change nothing, but MKL's vectors then lose their unit length.
    let least = T::min_positive_value().sqrt();
    let scaled = a.mapv(|entry| match entry / scale {
        scaled if scaled.abs() < least => T::zero(),
        scaled => scaled,
    });
    let factors = factor(scaled.view()).ok_or_else(|| failure("it did not converge"))?;
    Ok((factors, scale))
}

/// The orthonormal rows nearest to independent `rows`, so that each keeps its meaning.
pub(crate) fn nearest_orthonormal(rows: ArrayView2<f64>) -> Result<Array2<f64>> {
    let svd = svd(rows)?;
    Ok(product(svd.left.view(), svd.right.t()))
}

#[cfg(test)]
mod tests {
    use ndarray::{array, s};

    use super::*;
    use crate::Real;
    use crate::random::{gaussian_matrix, stream};

    fn factors_at_scale<T: Real>(scale: f64) {
        // A^T A = [[25, 20], [20, 25]] has the eigenvalues 45 and 5.
        let a = array![[3.0, 0.0], [4.0, 5.0]].mapv(|value| T::of(value * scale));
        let close = |found: T, expected: f64| {
            assert!((found.f64() / scale - expected).abs() < 100.0 * T::epsilon().f64());
        };
        let values = svd(a.view()).unwrap().values;
        close(values[0], 45_f64.sqrt());
        close(values[1], 5_f64.sqrt());
        close(norm(a.view()), 50_f64.sqrt());
        let values = symmetric_eigen((&a + &a.t()).view()).unwrap().values;
        close(values[0], 8.0 - 20_f64.sqrt());
        close(values[1], 8.0 + 20_f64.sqrt());
    }

    #[test]
    fn factorisations_hold_at_extreme_scales() {
        for scale in [1e-30, 1.0, 1e30] {
            factors_at_scale::<f32>(scale);
            factors_at_scale::<f64>(scale.powi(9));
        }
    }

    fn factors_rebuild<T: Real>(a: ArrayView2<T>) {
        let close = |found: Array2<T>, expected: ArrayView2<T>| {
            let error = norm((found - expected).view());
            assert!(error <= T::of(200.0) * T::epsilon() * norm(expected));
        };
        let (factors, size) = (svd(a).unwrap(), a.nrows().min(a.ncols()));
        let (left, right) = (factors.left.view(), factors.right.view());
        close(product((&left * &factors.values).view(), right.t()), a);
        close(product(left.t(), left), Array2::eye(size).view());
        close(product(right.t(), right), Array2::eye(size).view());
        assert!(factors.values.iter().rev().is_sorted());

        let gram = product(a.t(), a);
        let Eigen { values, vectors } = symmetric_eigen(gram.view()).unwrap();
        let rebuilt = product((&vectors * &values).view(), vectors.t());
        close(rebuilt, gram.view());
        assert!(values.iter().is_sorted());
    }

    #[test]
    fn factors_rebuild_a_matrix_of_any_shape_and_layout() {
        fn run<T: Real>() {
            let a = gaussian_matrix::<T>((40, 30), &mut stream(0, "matrix", 0));
            let parts = [
                s![.., ..],
                s![..;-3, ..;2],
                s![..;-1, ..;-1],
                s![..1, ..],
                s![.., ..1],
                s![..1, ..1],
            ];
            for part in parts {
                factors_rebuild(a.slice(part));
                factors_rebuild(a.slice(part).t());
            }
        }
        run::<f32>();
        run::<f64>();
    }

    #[test]
    fn products_accept_strided_reversed_and_empty_views() {
        let a = Array2::from_shape_fn((6, 8), |(i, j)| (i * i + 3 * j) as f64);
        let (left, right) = (
            a.slice(s![..;2, ..;-2]),
            a.slice(s![1.., 2..6]).reversed_axes(),
        );
        assert_eq!(product(left, right), left.dot(&right));
        // Large enough to reach BLAS, which refuses a leading dimension of 0.
        let long = Array2::<f64>::zeros((20, 0));
        assert_eq!(product(long.view(), long.t()).sum(), 0.0);
        let empty = a.slice(s![.., ..0]);
        assert_eq!(product(empty, empty.t()), Array2::<f64>::zeros((6, 6)));
    }
}

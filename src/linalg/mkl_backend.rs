//! The backend of the feature `mkl`. It links sequential MKL, so results do not depend on the
//! thread count.

use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, ArrayView2, ArrayViewMut2, NdFloat, ShapeBuilder};
use ndarray_linalg::{
    CholeskyInto, Diag, Eig, EighInto, JobSvd, QRInto, SVDDCInto, SolveTriangular, UPLO,
};

use super::{Backend, Eigen, Svd};

/// LAPACK overwrites its input, and takes no other strides.
fn column_major<T: NdFloat>(a: ArrayView2<T>) -> Array2<T> {
    let mut copy = Array2::zeros(a.dim().f());
    copy.assign(&a);
    copy
}

macro_rules! impl_backend {
    ($float:ty) => {
        impl Backend for $float {
            fn gemm(mut out: ArrayViewMut2<Self>, a: ArrayView2<Self>, b: ArrayView2<Self>) {
                general_mat_mul(1.0, &a, &b, 0.0, &mut out);
            }

            fn thin_svd(a: ArrayView2<Self>) -> Option<Svd<Self>> {
                let (left, values, right) = column_major(a).svddc_into(JobSvd::Some).ok()?;
                Some(Svd {
                    left: left?,
                    values,
                    right: right?.reversed_axes(),
                })
            }

            fn eigh(a: ArrayView2<Self>) -> Option<Eigen<Self>> {
                let (values, vectors) = column_major(a).eigh_into(UPLO::Lower).ok()?;
                Some(Eigen { values, vectors })
            }

            fn inverted_qr(a: Array2<Self>) -> Option<(Array2<Self>, Array2<Self>)> {
                let (q, r) = a.qr_into().ok()?;
                let identity = column_major(Array2::eye(r.nrows()).view());
                let r = column_major(r.view());
                let inverse = r.solve_triangular(UPLO::Upper, Diag::NonUnit, &identity);
                Some((q, inverse.ok()?))
            }

            fn cholesky(a: Array2<Self>) -> Option<Array2<Self>> {
                column_major(a.view()).cholesky_into(UPLO::Lower).ok()
            }

            fn solve_lower(
                lower: &Array2<Self>,
                b: ArrayView2<Self>,
                is_transposed: bool,
            ) -> Array2<Self> {
                let b = column_major(b);
                let solved = match is_transposed {
                    true => {
                        column_major(lower.t()).solve_triangular(UPLO::Upper, Diag::NonUnit, &b)
                    }
                    false => lower.solve_triangular(UPLO::Lower, Diag::NonUnit, &b),
                };
                solved.expect("the diagonal of a Cholesky factor is positive")
            }

            fn real_eigenvectors(a: ArrayView2<Self>) -> Option<Array2<Self>> {
                let (values, vectors) = column_major(a).eig().ok()?;
                Some(Array2::from_shape_fn(a.dim(), |(row, column)| {
                    let entry = vectors[[row, column]];
                    match values[column].im < 0.0 {
                        true => entry.im,
                        false => entry.re,
                    }
                }))
            }
        }
    };
}

impl_backend!(f32);
impl_backend!(f64);

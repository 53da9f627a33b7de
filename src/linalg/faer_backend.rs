//! The default backend. Every call is sequential, so results do not depend on the thread count.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor as llt;
use faer::linalg::householder::{
    apply_block_householder_sequence_on_the_left_in_place_scratch as reflect_scratch,
    apply_block_householder_sequence_on_the_left_in_place_with_conj as reflect,
};
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::qr::no_pivoting::factor as qr;
use faer::linalg::triangular_inverse::{invert_lower_triangular, invert_upper_triangular};
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use faer::linalg::{evd, matmul::matmul, svd};
use faer::{Accum, ColMut, Conj, MatMut, MatRef, Par};
use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut2, Axis, ShapeBuilder};

use super::{Backend, Eigen, Svd};

/// Q is formed about this many columns at a time, which keeps products efficient.
const PANEL: usize = 96;

fn view<'a, T>(a: ArrayView2<'a, T>) -> MatRef<'a, T> {
    let strides = a.strides();
    // SAFETY: the pointer, shape and strides are those of a view that lives for 'a.
    unsafe { MatRef::from_raw_parts(a.as_ptr(), a.nrows(), a.ncols(), strides[0], strides[1]) }
}

fn view_mut<'a, T>(mut a: ArrayViewMut2<'a, T>) -> MatMut<'a, T> {
    let (rows, columns) = a.dim();
    let (row_stride, column_stride) = (a.strides()[0], a.strides()[1]);
    // SAFETY: as in `view`; the exclusive view is consumed, so nothing else reaches its entries.
    unsafe { MatMut::from_raw_parts_mut(a.as_mut_ptr(), rows, columns, row_stride, column_stride) }
}

// A macro and not a generic impl, so that faer is compiled once here and not in each user's crate.
macro_rules! impl_backend {
    ($float:ty) => {
        impl Backend for $float {
            fn gemm(out: ArrayViewMut2<Self>, a: ArrayView2<Self>, b: ArrayView2<Self>) {
                matmul(
                    view_mut(out),
                    Accum::Replace,
                    view(a),
                    view(b),
                    1.0,
                    Par::Seq,
                );
            }

            fn thin_svd(a: ArrayView2<Self>) -> Option<Svd<Self>> {
                let (rows, columns) = a.dim();
                let size = rows.min(columns);
                let mut left = Array2::zeros((rows, size).f());
                let mut right = Array2::zeros((columns, size).f());
                let mut values = vec![0.0; size];
                let thin = svd::ComputeSvdVectors::Thin;
                let scratch = svd::svd_scratch::<Self>(
                    rows,
                    columns,
                    thin,
                    thin,
                    Par::Seq,
                    faer::Spec::default(),
                );
                svd::svd(
                    view(a),
                    ColMut::from_slice_mut(&mut values).as_diagonal_mut(),
                    Some(view_mut(left.view_mut())),
                    Some(view_mut(right.view_mut())),
                    Par::Seq,
                    MemStack::new(&mut MemBuffer::new(scratch)),
                    faer::Spec::default(),
                )
                .ok()?;
                let values = Array1::from(values);
                Some(Svd {
                    left,
                    values,
                    right,
                })
            }

            fn eigh(a: ArrayView2<Self>) -> Option<Eigen<Self>> {
                let size = a.nrows();
                let mut vectors = Array2::zeros((size, size).f());
                let mut values = vec![0.0; size];
                let scratch = evd::self_adjoint_evd_scratch::<Self>(
                    size,
                    evd::ComputeEigenvectors::Yes,
                    Par::Seq,
                    faer::Spec::default(),
                );
                evd::self_adjoint_evd(
                    view(a),
                    ColMut::from_slice_mut(&mut values).as_diagonal_mut(),
                    Some(view_mut(vectors.view_mut())),
                    Par::Seq,
                    MemStack::new(&mut MemBuffer::new(scratch)),
                    faer::Spec::default(),
                )
                .ok()?;
                let values = Array1::from(values);
                Some(Eigen { values, vectors })
            }

            fn real_eigenvectors(a: ArrayView2<Self>) -> Option<Array2<Self>> {
                let size = a.nrows();
                let mut vectors = Array2::zeros((size, size).f());
                let (mut real, mut imaginary) = (vec![0.0; size], vec![0.0; size]);
                let scratch = evd::evd_scratch::<Self>(
                    size,
                    evd::ComputeEigenvectors::No,
                    evd::ComputeEigenvectors::Yes,
                    Par::Seq,
                    faer::Spec::default(),
                );
                evd::evd_real(
                    view(a),
                    ColMut::from_slice_mut(&mut real).as_diagonal_mut(),
                    ColMut::from_slice_mut(&mut imaginary).as_diagonal_mut(),
                    None,
                    Some(view_mut(vectors.view_mut())),
                    Par::Seq,
                    MemStack::new(&mut MemBuffer::new(scratch)),
                    faer::Spec::default(),
                )
                .ok()?;
                Some(vectors)
            }

            fn cholesky(a: Array2<Self>) -> Option<Array2<Self>> {
                // It is symmetric, so either layout can be read as faer's own.
                let mut a = if a.is_standard_layout() {
                    a.reversed_axes()
                } else {
                    a
                };
                let (size, spec) = (a.nrows(), faer::Spec::default);
                let scratch = llt::cholesky_in_place_scratch::<Self>(size, Par::Seq, spec());
                llt::cholesky_in_place(
                    view_mut(a.view_mut()),
                    llt::LltRegularization::default(),
                    Par::Seq,
                    MemStack::new(&mut MemBuffer::new(scratch)),
                    spec(),
                )
                .ok()?;
                Some(a)
            }

            fn solve_lower(
                lower: &Array2<Self>,
                b: ArrayView2<Self>,
                is_transposed: bool,
            ) -> Array2<Self> {
                let mut x = Array2::zeros(b.dim().f());
                x.assign(&b);
                let (lower, out) = (view(lower.view()), view_mut(x.view_mut()));
                match is_transposed {
                    true => solve_upper_triangular_in_place(lower.transpose(), out, Par::Seq),
                    false => solve_lower_triangular_in_place(lower, out, Par::Seq),
                }
                x
            }

            fn invert_lower(lower: &Array2<Self>) -> Array2<Self> {
                let mut inverse = Array2::zeros(lower.dim().f());
                invert_lower_triangular(view_mut(inverse.view_mut()), view(lower.view()), Par::Seq);
                inverse
            }

            fn gram(a: ArrayView2<Self>) -> Array2<Self> {
                let mut out = Array2::zeros((a.nrows(), a.nrows()));
                triangular::matmul(
                    view_mut(out.view_mut()),
                    BlockStructure::TriangularLower,
                    Accum::Replace,
                    view(a),
                    BlockStructure::Rectangular,
                    view(a).transpose(),
                    BlockStructure::Rectangular,
                    1.0,
                    Par::Seq,
                );
                super::mirror_lower(&mut out);
                out
            }

            fn inverted_qr(mut a: Array2<Self>) -> Option<(Array2<Self>, Array2<Self>)> {
                let (rows, columns) = a.dim();
                let block = qr::recommended_block_size::<Self>(rows, columns);
                let mut reflectors = Array2::zeros((block, columns).f());
                let spec = faer::Spec::default;
                let scratch =
                    qr::qr_in_place_scratch::<Self>(rows, columns, block, Par::Seq, spec())
                        .or(reflect_scratch::<Self>(rows, block, columns));
                let mut buffer = MemBuffer::new(scratch);
                let stack = MemStack::new(&mut buffer);
                let factored = view_mut(a.view_mut());
                let factors = view_mut(reflectors.view_mut());
                if qr::qr_in_place(factored, factors, Par::Seq, stack, spec()).rank < columns {
                    return None;
                }
                let (factored, factors) = (view(a.view()), view(reflectors.view()));
                let mut inverse = Array2::zeros((columns, columns).f());
                let r = factored.subrows(0, columns);
                invert_upper_triangular(view_mut(inverse.view_mut()), r, Par::Seq);
                let mut q = Array2::zeros((rows, columns).f());
                q.diag_mut().fill(1.0);
                // A reflector leaves the columns of the identity before its own as they are.
                let panel = block * PANEL.div_ceil(block);
                for (index, own) in q.axis_chunks_iter_mut(Axis(1), panel).enumerate() {
                    let end = index * panel + own.ncols();
                    reflect(
                        factored.subcols(0, end),
                        factors.subcols(0, end),
                        Conj::No,
                        view_mut(own),
                        Par::Seq,
                        stack,
                    );
                }
                Some((q, inverse))
            }
        }
    };
}

impl_backend!(f32);
impl_backend!(f64);

//! The contract of a decoder.

use ndarray::{Array2, ArrayView1, s};

use super::black_box::SEED;
use super::harness::{ACCURACY, Fault, Twist, examine, expect, expect_close, offer};
use super::{Report, Rule};
use crate::decoder::{Column, SparseDecoder, Stop, System};
use crate::linalg::{self, norm};
use crate::random::stream;
use crate::real::Real;
use crate::sensing::Sensing;
use crate::stage::Plan;
use crate::statistics::position_of_largest;

/// The one non-zero of each column of X. The last column is zero.
const ENTRIES: [(usize, f64); 4] = [(11, 2.0), (0, -0.5), (15, 1.0), (3, 0.0)];

struct Matrix<T> {
    phi: Sensing<T>,
    /// Only then is every method exact, back-projection included.
    is_orthogonal: bool,
}

/// Tries a decoder on orthogonal and random matrices, in each kind of storage, and on one with
/// columns of zeros, as an adaptive sampler makes.
///
/// - [`Shape`](Rule::Shape): a column for each of y, with finite values at ascending indices in range.
/// - [`Accuracy`](Rule::Accuracy): it recovers a single non-zero if the matrix is orthogonal, and
///   otherwise at least puts its largest entry there.
/// - [`Honesty`](Rule::Honesty): `residual` is |y - Phi x|, and is small if it reports convergence.
pub fn check_decoder<T: Real>(decoder: impl SparseDecoder<T>) -> Result<(), Report> {
    let matrices = matrices().expect("the matrices are small and finite");
    examine::<T, _>(
        &decoder,
        &matrices,
        &Twist::of_data::<T>(),
        |matrix, twist| run(&decoder, matrix, twist),
    )
}

fn matrices<T: Real>() -> crate::error::Result<[(String, Matrix<T>); 6]> {
    let sign = |(i, j): (usize, usize)| T::of(1.0 - 2.0 * f64::from((i & j).count_ones() % 2));
    let hadamard = Array2::from_shape_fn((16, 16), sign);
    let uneven = Array2::from_shape_fn((32, 16), |(i, j)| {
        sign((i, j)) * T::of(0.25 * (j + 1) as f64)
    });
    let some_axes = [3, 11, 15].map(|column| vec![(column, T::one())]);
    let rng = &mut stream(SEED, "directions", 0);
    let matrices = [
        ("the identity", Sensing::identity(16)?, true),
        (
            "a Hadamard matrix",
            Sensing::from_dense(hadamard.view())?,
            true,
        ),
        (
            "orthogonal columns of unequal length",
            Sensing::from_dense(uneven.view())?,
            true,
        ),
        (
            "three axes",
            Sensing::from_sparse_rows(16, &some_axes)?,
            true,
        ),
        ("random signs", Sensing::random_signs(40, 70, rng)?, false),
        ("a Gaussian matrix", Sensing::gaussian(40, 70, rng)?, false),
    ];
    Ok(matrices.map(|(name, phi, is_orthogonal)| {
        let name = format!("{name}, {} x {}", phi.rows(), phi.columns());
        (name, Matrix { phi, is_orthogonal })
    }))
}

fn run<T: Real>(
    decoder: &dyn SparseDecoder<T>,
    matrix: &Matrix<T>,
    twist: Twist,
) -> Result<String, Fault> {
    let phi = matrix.phi.to_dense().mapv(T::f64);
    let plan = Plan {
        dim: Some(phi.ncols()),
        points: Some(ENTRIES.len()),
        directions: Some(phi.nrows()),
        ..Plan::default()
    };
    offer(decoder, plan)?;
    let mut x = Array2::zeros((phi.ncols(), ENTRIES.len()));
    for (column, (index, value)) in ENTRIES.into_iter().enumerate() {
        let is_seen = phi.column(index).iter().any(|&entry| entry != 0.0);
        x[[index, column]] = if is_seen { value * twist.scale() } else { 0.0 };
    }
    let x = x.slice(s![
        ..,
        ..if twist == Twist::Empty {
            0
        } else {
            ENTRIES.len()
        }
    ]);
    let y = linalg::product(phi.view(), x);
    let columns = decoder.decode(&System::new(matrix.phi.clone(), y.mapv(T::of))?)?;

    let otherwise = format_args!("it gave {} columns for {}", columns.len(), x.ncols());
    expect(columns.len() == x.ncols(), Rule::Shape, otherwise)?;
    for ((column, x), y) in columns.iter().zip(x.columns()).zip(y.columns()) {
        expect_well_formed(column, x.len())?;
        let found = column.to_dense(x.len()).mapv(T::f64);
        expect_honest(column, norm((&y - phi.dot(&found)).view()), norm(y))?;
        if matrix.is_orthogonal {
            expect_close(Rule::Accuracy, "x", found.view(), x)?;
        }
        let peak = |x: ArrayView1<f64>| position_of_largest(x.iter().map(|value| value.abs()));
        let otherwise = "the largest entry of x is in the wrong place";
        expect(peak(found.view()) == peak(x), Rule::Accuracy, otherwise)?;
    }
    Ok(format!("{columns:?}"))
}

fn expect_well_formed<T: Real>(column: &Column<T>, dim: usize) -> Result<(), Fault> {
    let Column {
        indices, values, ..
    } = column;
    let holds = indices.len() == values.len()
        && indices.is_sorted_by(|a, b| a < b)
        && indices.iter().all(|&index| index < dim)
        && values.iter().all(|value| value.is_finite());
    let otherwise = format_args!("a column needs finite values at ascending indices below {dim}");
    expect(holds, Rule::Shape, otherwise)
}

fn expect_honest<T: Real>(column: &Column<T>, residual: f64, length: f64) -> Result<(), Fault> {
    let stated = column.residual.f64();
    let slack = ACCURACY * residual + T::epsilon().f64().sqrt() * length;
    let otherwise = format_args!("it stated a residual of {stated:.1e}, which is {residual:.1e}");
    expect((stated - residual).abs() <= slack, Rule::Honesty, otherwise)?;
    let is_false_claim = column.stop == Stop::Converged && residual > ACCURACY * length;
    let otherwise = format_args!("it converged with {:.2} of |y| left", residual / length);
    expect(!is_false_claim, Rule::Honesty, otherwise)
}

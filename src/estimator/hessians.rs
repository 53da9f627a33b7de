//! Reading decoded columns as Hessians.

use ndarray::{Array2, ArrayView2, Axis};

use crate::data::Derivatives;
use crate::error::{Result, require};
use crate::hessian::{pack, packed_index, packed_len, upper_triangle};
use crate::linalg::{self, LeastSquares};
use crate::real::Real;

/// The fit of a packed Hessian by the squares a a^T of the rows of `ridges`.
pub(crate) fn squares_of(ridges: ArrayView2<f64>) -> Result<LeastSquares<f64>> {
    let mut squares = Array2::zeros((packed_len(ridges.ncols()), 0));
    for ridge in ridges.axis_chunks_iter(Axis(0), 1) {
        squares
            .push_column(pack(linalg::product(ridge.t(), ridge).view())?.view())
            .expect("the lengths agree");
    }
    LeastSquares::new(squares.view())
}

/// The inputs with a second derivative that is not zero, and the packed Hessians over those alone.
pub(super) fn on_inputs_in_use<T: Real>(
    x: &Derivatives<T>,
    dim: usize,
) -> Result<(Vec<usize>, Array2<T>)> {
    let mut pairs = upper_triangle(dim).enumerate();
    let entries: Vec<(usize, usize)> = (x.rows().iter())
        .filter_map(|&row| Some(pairs.find(|&(index, _)| index == row)?.1))
        .collect();
    let rule = format_args!("a packed Hessian in {dim} inputs has {}", packed_len(dim));
    let length = x.rows().last().map_or(0, |row| row + 1);
    require(
        entries.len() == x.rows().len(),
        "the length of a column",
        length,
        rule,
    )?;

    let mut inputs: Vec<usize> = entries.iter().flat_map(|&(j, k)| [j, k]).collect();
    inputs.sort_unstable();
    inputs.dedup();
    let place = |input: usize| inputs.partition_point(|&other| other < input);
    let mut hessians = Array2::zeros((packed_len(inputs.len()), x.count()));
    for (&(j, k), values) in entries.iter().zip(x.values().rows()) {
        let row = packed_index(inputs.len(), place(j), place(k));
        hessians.row_mut(row).assign(&values);
    }
    Ok((inputs, hessians))
}

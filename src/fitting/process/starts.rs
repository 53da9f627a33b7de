//! Where the span of a process starts. A turn is a small and costly step, so it must start near.

use ndarray::{Array1, Array2, ArrayView2, Axis, concatenate, s};

use super::search::Search;
use crate::data::orthonormal_rows;
use crate::error::Result;
use crate::fitting::{Fitted, Table, TotalDegree, fit_along};
use crate::linalg::{self, LeastSquares};
use crate::model::Terms;
use crate::model::process::Frame;

/// A cubic sees both even and odd profiles, and has few false minima.
const DEGREE: usize = 3;

/// A longer difference is no slope.
const LONGEST_STEP: f64 = 0.05;

impl Search<'_> {
    /// The `known` directions and one more: `next`, or the one along which the `errors` so far curve most
    /// (Li 1992). An even profile of many inputs shows in no slope and in no single input. If the rows
    /// allow, a polynomial judges the candidates and turns them.
    pub(super) fn starting_frame(
        &self,
        inputs: Vec<usize>,
        known: Array2<f64>,
        next: ArrayView2<f64>,
        errors: &Array1<f64>,
    ) -> Result<Option<Frame>> {
        let rank = known.nrows() + 1;
        let unknowns = Terms::count(rank, DEGREE) + rank * inputs.len().saturating_sub(rank);
        if inputs.len() <= rank || TotalDegree::points_for(unknowns) > self.rows.blocks.len() {
            let rows = concatenate![Axis(0), known, next];
            return if rows.nrows() == rank {
                spanned(inputs, rows)
            } else {
                Ok(None)
            };
        }
        let table = Table::new(
            self.rows.x.select(Axis(1), &inputs),
            self.rows.y.view(),
            None,
        );
        let x = &table.points - &table.points.mean_axis(Axis(0)).unwrap_or_default();
        let weighted = &x * &(errors - errors.mean().unwrap_or(0.0)).insert_axis(Axis(1));
        let curved = linalg::svd(linalg::product(x.t(), weighted.view()).view())?.right;
        let candidates = concatenate![Axis(0), next, curved.slice(s![.., ..1]).t()];

        let mut fits = Vec::<Fitted>::new();
        for candidate in candidates.axis_chunks_iter(Axis(0), 1) {
            let rows = orthonormal_rows(concatenate![Axis(0), known, candidate].view())?;
            if rows.nrows() == rank {
                fits.push(fit_along(&table, rows, DEGREE)?.refined(&table)?);
            }
        }
        let best = fits
            .into_iter()
            .min_by(|a, b| a.error().total_cmp(&b.error()));
        best.map_or(Ok(None), |best| {
            spanned(inputs, best.directions().to_owned())
        })
    }

    /// The gradient, up to one factor, in each block that is a whole stencil of finite differences.
    pub(super) fn measured_gradients(&self, frame: &Frame) -> Result<Array2<f64>> {
        let mut gradients = Array2::zeros((0, frame.dim()));
        let size = linalg::largest_magnitude(self.rows.y.view()).max(f64::MIN_POSITIVE);
        for block in (self.rows.blocks.members().iter()).filter(|block| block.len() > frame.dim()) {
            let own = self.rows.select(block);
            let (x, y) = (frame.read(own.x.view()), own.y / size);
            let steps = &x - &x.row(0);
            if linalg::largest_magnitude(steps.view()) < LONGEST_STEP {
                let gradient = LeastSquares::new(steps.view())?.solve_one((&y - y[0]).view());
                gradients
                    .push_row(gradient.view())
                    .expect("the widths agree");
            }
        }
        Ok(gradients)
    }
}

/// The frame of these `rows`, unless they depend on each other.
pub(super) fn spanned(inputs: Vec<usize>, rows: Array2<f64>) -> Result<Option<Frame>> {
    if rows.is_empty() || orthonormal_rows(rows.view())?.nrows() < rows.nrows() {
        return Ok(None);
    }
    let span = Some(linalg::nearest_orthonormal(rows.view())?);
    Ok(Some(Frame { inputs, span }))
}

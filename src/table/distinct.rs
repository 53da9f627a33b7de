//! From a user's inputs and outputs to the rows that are fitted.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};
use rand::seq::SliceRandom;

use super::rows::{Remarks, equal_rows, finite_rows, repeats};
use crate::context::Context;
use crate::domain::Domain;
use crate::error::{Result, require};
use crate::fitting::Table;
use crate::linalg;
use crate::real::Real;

/// A line in one input needs three rows to be judged, and one more to hold out.
const LEAST_ROWS: usize = 4;

/// More rows than this add time, and nothing that a few hundred terms can use.
const MOST_ROWS: usize = 20_000;

/// A user's table, less the rows that hold a NaN or an infinity.
pub(super) struct Runs<'a, T> {
    inputs: ArrayView2<'a, T>,
    outputs: ArrayView1<'a, T>,
    rows: Vec<usize>,
    /// The least and greatest value of each input.
    pub ranges: Vec<(f64, f64)>,
}

impl<'a, T: Real> Runs<'a, T> {
    pub fn new(
        inputs: ArrayView2<'a, T>,
        outputs: ArrayView1<'a, T>,
        remarks: &mut Remarks,
    ) -> Result<Self> {
        let what = "outputs, one for each row of inputs";
        let other = Some((what, outputs.insert_axis(Axis(1))));
        let rows = finite_rows(inputs, other, LEAST_ROWS, remarks)?;
        let mut ranges = vec![(f64::INFINITY, f64::NEG_INFINITY); inputs.ncols()];
        for &row in &rows {
            for ((low, high), value) in ranges.iter_mut().zip(inputs.row(row)) {
                (*low, *high) = (low.min(value.f64()), high.max(value.f64()));
            }
        }
        Ok(Self {
            inputs,
            outputs,
            rows,
            ranges,
        })
    }

    /// The normalised coordinates that vary in the table.
    pub fn varying(&self, domain: &Domain, remarks: &mut Remarks) -> Result<Vec<usize>> {
        let varies = |input: usize| self.ranges[input].0 < self.ranges[input].1;
        let inputs = || 0..self.ranges.len();
        let constant = inputs().filter(|&input| !varies(input));
        remarks.name(
            "Inputs that never vary, and get no weight",
            constant.map(|input| domain.name(input)),
        );
        let free = Vec::from_iter((0..domain.dim()).map(|coordinate| domain.input_of(coordinate)));
        for input in inputs().filter(|input| free.binary_search(input).is_err()) {
            require(
                !varies(input),
                format_args!("input {}", domain.name(input)),
                "fixed by the domain",
                "it varies in the table; give it bounds",
            )?;
        }
        Ok(Vec::from_iter(
            (0..domain.dim()).filter(|&coordinate| varies(free[coordinate])),
        ))
    }

    /// The distinct rows in a random order, on the `varying` coordinates.
    pub fn table(&self, varying: &[usize], cx: &Context, remarks: &mut Remarks) -> Result<Table> {
        let (groups, domain) = (self.groups(cx, remarks)?, &cx.domain);
        let (mut points, mut outside) = (Array2::zeros((groups.len(), varying.len())), Vec::new());
        let resolution = domain.resolution::<T>();
        for (group, mut kept) in groups.iter().zip(points.rows_mut()) {
            let (row, inputs) = (group[0], self.inputs.row(group[0]));
            domain.require_positive_on_log_scales(inputs, row)?;
            let point = domain.normalise(inputs.mapv(T::f64).insert_axis(Axis(0)).view())?;
            let farthest = linalg::largest_magnitude(point.view());
            require(
                farthest.powi(2).is_finite(),
                format_args!("a normalised input in row {row}"),
                format_args!("{farthest:e}"),
                "its square must be finite; check the units of the bounds",
            )?;
            if !domain.contains(point.row(0), resolution) {
                outside.push(row);
            }
            for (entry, &coordinate) in kept.iter_mut().zip(varying) {
                *entry = point[[0, coordinate]];
            }
        }
        outside.sort_unstable();
        remarks.name(
            "Rows outside the domain, which were kept; check the units of the bounds",
            outside,
        );
        let values: Array1<f64> = groups.iter().map(|group| self.mean(group)).collect();
        Ok(Table::new(points, values.view(), None))
    }

    /// Rows with equal inputs go together: one that is held out must not have a twin among the others.
    fn groups(&self, cx: &Context, remarks: &mut Remarks) -> Result<Vec<Vec<usize>>> {
        let mut groups = equal_rows(self.inputs, &self.rows);
        remarks.name(
            "Rows with the inputs of an earlier one, and averaged with it",
            repeats(&groups),
        );
        let count = groups.len();
        require(
            count >= LEAST_ROWS,
            "the number of distinct rows",
            count,
            format_args!("at least {LEAST_ROWS} are needed"),
        )?;
        groups.shuffle(&mut cx.rng("rows", 0));
        if count > MOST_ROWS {
            remarks.add(format!(
                "A random {MOST_ROWS} of the {count} rows were used."
            ));
            groups.truncate(MOST_ROWS);
        }
        Ok(groups)
    }

    /// Taken about the first output, so that equal values stay equal.
    fn mean(&self, group: &[usize]) -> f64 {
        let (first, size) = (self.outputs[group[0]].f64(), group.len() as f64);
        let offset = |&row: &usize| self.outputs[row].f64() / size - first / size;
        first + group.iter().map(offset).sum::<f64>()
    }
}

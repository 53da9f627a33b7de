//! From a user's inputs and outputs to the rows that are fitted.

use ndarray::{Array2, ArrayView1, ArrayView2, Axis};
use rand::seq::SliceRandom;

use super::outliers::Sound;
use super::rows::{Remarks, equal_rows, finite_rows, repeats};
use super::twins::in_blocks;
use crate::context::Context;
use crate::domain::Domain;
use crate::error::{Result, require};
use crate::linalg;
use crate::real::Real;
use crate::runs::{Point, Role, Runs};
use crate::statistics::median;

/// A line in one input needs three rows to be judged, and one more to hold out.
const LEAST_ROWS: usize = 4;

/// More rows than this add time, and nothing that a model can hold or its test needs.
const MOST_ROWS: usize = 20_000;

/// An entry this many times their range from the rest of its column is a fault, such as -999 for a
/// missing value. One row in that many may have one at each end.
const RANGES_AWAY: f64 = 10.0;
const ROWS_PER_FAULT: usize = 20;

/// A model reads no point farther out than this, in half-widths of the domain.
const FARTHEST: f64 = 1e6;

/// A user's table, less the rows that hold a NaN, an infinity or a far-out input.
pub(super) struct Sheet<'a, T> {
    inputs: ArrayView2<'a, T>,
    outputs: ArrayView1<'a, T>,
    rows: Vec<usize>,
    /// The least and greatest value of each input.
    pub ranges: Vec<(f64, f64)>,
    /// The rows with a far-out input.
    far_out: Vec<usize>,
}

impl<'a, T: Real> Sheet<'a, T> {
    pub fn new(
        inputs: ArrayView2<'a, T>,
        outputs: ArrayView1<'a, T>,
        remarks: &mut Remarks,
    ) -> Result<Self> {
        let what = "outputs, one for each row of inputs";
        let other = Some((what, outputs.insert_axis(Axis(1))));
        let rows = finite_rows(inputs, other, LEAST_ROWS, remarks)?;
        let column = |column: ArrayView1<T>, rows: &[usize]| {
            Vec::from_iter(rows.iter().map(|&row| column[row].f64()))
        };
        let limits =
            Vec::from_iter((inputs.columns().into_iter()).map(|own| plausible(column(own, &rows))));
        let (rows, far_out): (Vec<usize>, Vec<usize>) = rows.into_iter().partition(|&row| {
            (inputs.row(row).iter().zip(&limits))
                .all(|(entry, limits)| limits.contains(&entry.f64()))
        });
        let ranges = (inputs.columns().into_iter()).map(|own| range(column(own, &rows)));
        Ok(Self {
            ranges: ranges.collect(),
            inputs,
            outputs,
            rows,
            far_out,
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

    /// The runs, and their rows without penalty values and with equal inputs averaged.
    pub fn sound_rows(&self, cx: &Context, remarks: &mut Remarks) -> Result<(Runs<T>, Sound)> {
        let (mut groups, mut runs) = (self.groups(cx, remarks), Runs::new(cx.domain.clone()));
        let mut used = groups.concat();
        used.sort_unstable();
        for &row in &used {
            let point = Point::Given(self.inputs.row(row).to_owned());
            runs.push(point, Role::Given, Ok(self.outputs[row]));
        }
        let is_penalty = |row: &usize| runs.is_penalty(self.outputs[*row]);
        remarks.name(
            "Rows with a penalty value",
            used.into_iter().filter(is_penalty),
        );
        groups.retain_mut(|group| {
            group.retain(|row| !is_penalty(row));
            !group.is_empty()
        });
        let rule = format_args!("at least {LEAST_ROWS} are needed");
        require(
            groups.len() >= LEAST_ROWS,
            "the number of distinct rows",
            groups.len(),
            rule,
        )?;
        let numbers = Vec::from_iter(groups.iter().map(|group| group[0]));
        let x = self.normalised(&numbers, &cx.domain, remarks)?;
        let y = Vec::from_iter(groups.iter().map(|group| self.mean(group)));
        let rounding = T::epsilon().f64() * median(&y).abs() / 3.0;
        let (rows, order) = in_blocks(x, y.into(), rounding, &mut cx.rng("blocks", 0));
        let numbers = order.into_iter().map(|place| numbers[place]).collect();
        Ok((
            runs,
            Sound {
                rows,
                numbers,
                outliers: self.far_out.clone(),
            },
        ))
    }

    fn normalised(
        &self,
        rows: &[usize],
        domain: &Domain,
        remarks: &mut Remarks,
    ) -> Result<Array2<f64>> {
        let (mut points, mut outside) = (Array2::zeros((rows.len(), domain.dim())), Vec::new());
        let resolution = domain.resolution::<T>();
        for (&row, mut kept) in rows.iter().zip(points.rows_mut()) {
            let inputs = self.inputs.row(row);
            domain.require_positive_on_log_scales(inputs, row)?;
            let point = domain.normalise(inputs.mapv(T::f64).insert_axis(Axis(0)).view())?;
            let farthest = linalg::largest_magnitude(point.view());
            require(
                farthest <= FARTHEST,
                format_args!("a normalised input in row {row}"),
                format_args!("{farthest:e}"),
                format_args!("it must be within {FARTHEST:e} of 0; check the units of the bounds"),
            )?;
            if !domain.contains(point.row(0), resolution) {
                outside.push(row);
            }
            kept.assign(&point.row(0));
        }
        remarks.name(
            "Rows outside the domain, which were kept; check the units of the bounds",
            outside,
        );
        Ok(points)
    }

    fn groups(&self, cx: &Context, remarks: &mut Remarks) -> Vec<Vec<usize>> {
        let mut groups = equal_rows(self.inputs, &self.rows);
        remarks.name(
            "Rows with the inputs of an earlier one, and averaged with it",
            repeats(&groups),
        );
        if groups.len() > MOST_ROWS {
            remarks.add(format!(
                "A random {MOST_ROWS} of the {} rows were used.",
                groups.len()
            ));
            groups.shuffle(&mut cx.rng("rows", 0));
            groups.truncate(MOST_ROWS);
            groups.sort_unstable();
        }
        groups
    }

    /// Taken about the first output, so that equal values stay equal.
    fn mean(&self, group: &[usize]) -> f64 {
        let (first, size) = (self.outputs[group[0]].f64(), group.len() as f64);
        let offset = |&row: &usize| self.outputs[row].f64() / size - first / size;
        first + group.iter().map(offset).sum::<f64>()
    }
}

fn range(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    let widest = (f64::INFINITY, f64::NEG_INFINITY);
    (values.into_iter()).fold(widest, |(low, high), value| {
        (low.min(value), high.max(value))
    })
}

/// Where the entries of a column may lie. The range of its bulk first takes in the tails that are near
/// it, so that a skewed column keeps them.
fn plausible(mut column: Vec<f64>) -> std::ops::RangeInclusive<f64> {
    let around = |(low, high): (f64, f64)| match RANGES_AWAY * (high - low) {
        0.0 => f64::MIN..=f64::MAX,
        reach => low - reach..=high + reach,
    };
    column.sort_unstable_by(f64::total_cmp);
    let cut = column.len().div_ceil(ROWS_PER_FAULT) * usize::from(column.len() >= ROWS_PER_FAULT);
    let near = around((column[cut], column[column.len() - 1 - cut]));
    around(range(
        column.into_iter().filter(|entry| near.contains(entry)),
    ))
}

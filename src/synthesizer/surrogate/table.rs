//! The runs as a model reads them.

use ndarray::{Array1, Array2, Axis};

use crate::context::Context;
use crate::data::{Directions, Subspace};
use crate::fitting::Slopes;
use crate::model::GaussianProcess;
use crate::model::process::Frame;
use crate::real::Real;
use crate::runs::{Role, Runs};

/// A model reads every input up to this many, and beyond it those on which slopes were found.
pub(crate) const MOST_INPUTS: usize = Frame::MOST_INPUTS;

/// Up to this rank a model lives on the span of an exact ridge, even if that is all its inputs.
pub(crate) const MOST_CHEAP_RANK: usize = 4;

/// What slopes have shown before a model is fitted.
pub(crate) struct Start<T: Real> {
    /// The span of the gradients measured.
    pub span: Subspace<T>,
    /// Whether f seems not to vary across it.
    pub is_closed: bool,
    /// Whether its slopes were too precise for values to improve on it.
    pub is_exact: bool,
    /// The slopes at the first point, over all the inputs.
    pub slopes: Option<Slopes>,
    /// Where gradients were measured, and their lengths.
    pub sites: Vec<(Array1<T>, f64)>,
}

impl<T: Real> Start<T> {
    pub fn from_span(span: &Subspace<T>, is_closed: bool) -> Self {
        Self {
            span: span.clone(),
            is_closed,
            is_exact: false,
            slopes: None,
            sites: Vec::new(),
        }
    }

    pub(super) fn frame(&self, cx: &Context) -> Frame {
        let (basis, rank) = (self.span.basis(), self.span.rank());
        let (inputs, count) = (basis.inputs().to_vec(), basis.inputs().len());
        let is_small = rank <= MOST_CHEAP_RANK || 2 * rank <= count;
        if rank > 0 && (self.is_closed && is_small || count > MOST_INPUTS) {
            return Frame {
                inputs,
                span: Some(basis.weights().mapv(T::f64)),
            };
        }
        match rank > 0 && cx.dim() > MOST_INPUTS {
            true => Frame { inputs, span: None },
            false => Frame {
                inputs: (0..cx.dim().min(MOST_INPUTS)).collect(),
                span: None,
            },
        }
    }

    /// Rows in the frame's coordinates with the second moments of the gradients measured.
    pub(super) fn gradients(&self, frame: &Frame) -> Array2<f64> {
        let mut rows = in_frame(self.span.basis(), frame);
        let largest = self
            .span
            .eigenvalues()
            .first()
            .copied()
            .filter(|value| value.is_normal());
        for (mut row, value) in rows.rows_mut().into_iter().zip(self.span.eigenvalues()) {
            row *= largest.map_or(1.0, |largest| (value / largest).sqrt());
        }
        rows
    }
}

/// The rows of `directions`, in the frame's coordinates.
pub(super) fn in_frame<T: Real>(directions: &Directions<T>, frame: &Frame) -> Array2<f64> {
    let mut rows = Array2::zeros((directions.count(), frame.inputs.len()));
    for (input, weights) in directions
        .inputs()
        .iter()
        .zip(directions.weights().columns())
    {
        if let Ok(column) = frame.inputs.binary_search(input) {
            rows.column_mut(column).assign(&weights.mapv(T::f64));
        }
    }
    frame.project(rows.view())
}

/// Every run that has a sound value and is no probe, on the inputs of a frame.
pub(super) struct Table {
    /// The place of each row among the runs.
    pub runs: Vec<usize>,
    pub points: Array2<f64>,
    pub values: Array1<f64>,
    /// The runs looked at so far. Making a point again costs as much as d random numbers.
    seen: usize,
}

impl Table {
    /// It will hold the runs from the `first` on.
    pub fn new(frame: &Frame, first: usize) -> Self {
        Self {
            runs: Vec::new(),
            points: Array2::zeros((0, frame.inputs.len())),
            values: Array1::zeros(0),
            seen: first,
        }
    }

    pub fn len(&self) -> usize {
        self.runs.len()
    }

    /// Takes in the new runs, and lets go of values that have since turned out to be penalties.
    pub fn update<T: Real>(&mut self, runs: &Runs<T>, frame: &Frame) {
        for index in std::mem::replace(&mut self.seen, runs.len())..runs.len() {
            if runs.as_slice()[index].role != Role::Probe
                && runs.sound_value(index).is_some()
                && let Some(point) = runs.normalised(index)
            {
                let row: Array1<f64> = frame
                    .inputs
                    .iter()
                    .map(|&input| point[input].f64())
                    .collect();
                self.points
                    .push_row(row.view())
                    .expect("rows share their inputs");
                self.runs.push(index);
            }
        }
        let sound = (0..self.len())
            .rev()
            .filter_map(|row| Some((row, runs.sound_value(self.runs[row])?.f64())));
        let (mut rows, mut values): (Vec<usize>, Vec<f64>) =
            sound.take(GaussianProcess::MAX_POINTS).unzip();
        rows.reverse();
        values.reverse();
        if rows.len() < self.len() {
            self.points = self.points.select(Axis(0), &rows);
            self.runs = rows.iter().map(|&row| self.runs[row]).collect();
        }
        self.values = values.into();
    }
}

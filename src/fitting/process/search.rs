//! Processes for values alone: nearly linear, curved, or on the span of a few directions.

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use super::hyperparameter::Name;
use super::{Blocks, Conditioned, Observations, Regression};
use crate::error::Result;
use crate::fitting::Quadrature;
use crate::linalg;
use crate::model::process::Frame;

/// The passes of a new kind of process on the inputs, and the steps of the hyperparameters in a pass.
const PASSES: usize = 2;
pub(super) const STEPS: usize = 15;

/// Kinds of process are compared on at most this many rows, and only the best sees them all.
pub(crate) const MOST_FOR_SEARCH: usize = 800;

/// The points at which a fit takes its own gradients.
const SAMPLE: usize = 256;

/// Values of f, at points over all the free inputs.
#[derive(Clone)]
pub(crate) struct Rows {
    pub x: Array2<f64>,
    pub y: Array1<f64>,
    pub blocks: Blocks,
    /// The rounding of y.
    pub noise: f64,
}

impl Rows {
    pub fn len(&self) -> usize {
        self.y.len()
    }

    pub fn select(&self, rows: &[usize]) -> Self {
        Self {
            x: self.x.select(Axis(0), rows),
            y: self.y.select(Axis(0), rows),
            blocks: self.blocks.select(rows),
            noise: self.noise,
        }
    }

    pub fn first(&self, count: usize) -> Self {
        self.select(&Vec::from_iter(0..count.min(self.len())))
    }
}

/// A process, with what it takes to fit it further.
#[derive(Clone)]
pub(crate) struct Trial {
    pub(super) regression: Regression,
    pub fit: Conditioned,
    /// The mean square of the left-out errors, over the variance of the values.
    pub error: f64,
}

impl Trial {
    pub fn is_on_span(&self) -> bool {
        self.regression.frame.span.is_some()
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Search<'a> {
    /// In a random order.
    pub rows: &'a Rows,
    /// Those that may get weight.
    pub inputs: &'a [usize],
    /// Points at which the process is to be used.
    pub sample: &'a Array2<f64>,
    pub least_rank: usize,
    /// No direction is added to a process with a smaller error.
    pub goal: f64,
}

impl Search<'_> {
    /// A nearly linear process, a curved one on the inputs, and one on a span or else that again. The
    /// more a kind can follow, the more its own errors flatter it, so only other rows can rank them.
    pub fn trials(&self) -> Result<[Trial; 3]> {
        let frame = Frame {
            inputs: self.likeliest_inputs(),
            span: None,
        };
        let plain = Regression {
            is_plain: true,
            ..Regression::without_gradients(frame)?
        };
        let plain = self.passes(plain)?;
        let curved = self.curved(&plain)?;
        let on_span = self.on_a_span(&curved)?.unwrap_or_else(|| curved.clone());
        Ok([plain, curved, on_span])
    }

    fn curved(&self, plain: &Trial) -> Result<Trial> {
        let mut regression = Regression {
            is_plain: false,
            ..plain.regression.clone()
        };
        (regression.values)
            .retain(|name, _| matches!(name, Name::Bend | Name::Noise | Name::Shared));
        self.passes(regression)
    }

    /// Goes on from a process for the first of these rows.
    pub fn continued(&self, earlier: Trial) -> Result<Trial> {
        match earlier.is_on_span() {
            true => self.settled(earlier.regression),
            false => self.pass(earlier.regression, STEPS, None),
        }
    }

    /// If they are too many for a process, those whose line or parabola best follows the values.
    fn likeliest_inputs(&self) -> Vec<usize> {
        let mut inputs = self.inputs.to_vec();
        if inputs.len() > Frame::MOST_INPUTS {
            let standard = |values: Array1<f64>| {
                let centred = &values - (&values / values.len() as f64).sum();
                &centred / linalg::norm(centred.view()).max(f64::MIN_POSITIVE)
            };
            let y = standard(self.rows.y.clone());
            let scores = self.rows.x.map_axis(Axis(0), |column| {
                let line = standard(column.to_owned());
                line.dot(&y).hypot(standard(line.pow2()).dot(&y))
            });
            inputs.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
            inputs.truncate(Frame::MOST_INPUTS);
            inputs.sort_unstable();
        }
        inputs
    }

    fn passes(&self, regression: Regression) -> Result<Trial> {
        (1..PASSES).try_fold(self.pass(regression, STEPS, None)?, |trial, _| {
            self.pass(trial.regression, STEPS, None)
        })
    }

    pub(super) fn sample_in(&self, frame: &Frame) -> Array2<f64> {
        frame.read(self.sample.slice(s![..SAMPLE.min(self.sample.nrows()), ..]))
    }

    pub(super) fn pass(
        &self,
        mut regression: Regression,
        steps: usize,
        doubt: Option<ArrayView2<f64>>,
    ) -> Result<Trial> {
        let frame = &regression.frame;
        let (x, sample) = (
            frame.read(self.rows.x.view()),
            Quadrature::even(self.sample_in(frame)),
        );
        let data = Observations {
            x: x.view(),
            y: self.rows.y.view(),
            slopes: None,
            noise: self.rows.noise,
            sample: &sample,
            blocks: &self.rows.blocks,
            doubt,
        };
        let fit = regression.fit(&data, steps)?;
        Ok(Trial {
            error: fit.errors.pow2().mean().unwrap_or(0.0),
            regression,
            fit,
        })
    }
}

//! The model of `learn`, fitted to a table of inputs and outputs.

use ndarray::{ArrayView1, ArrayView2};

use super::conclusion::{Conclusion, Fitting};
use super::distinct::Sheet;
use super::held_out::Validated;
use super::outliers::Sound;
use super::region::Region;
use super::rows::Remarks;
use super::{Options, assemble, common_options};
use crate::check::Finding;
use crate::context::Context;
use crate::domain::Domain;
use crate::error::{Result, require, require_nonzero};
use crate::fitting::{Rows, Search};
use crate::model::GaussianProcess;
use crate::pipeline::Fit;
use crate::real::Real;
use crate::statistics::standard_deviation;

/// No direction is added to a fit that is this far inside the tolerance.
const SHARE_OF_TOLERANCE: f64 = 0.02;

/// An output is constant if its spread is within this many roundings, and a model misses that share of it.
const ROUNDINGS: f64 = 4096.0;
const MISSED_OF_ROUNDING: f64 = 0.1;

/// Fits the [`GaussianProcess`] of [`learn`](crate::Pipeline::learn) to `outputs`, the values of f at the
/// rows of `inputs`.
///
/// The verdict and the error are for the [`domain`](SampleTable::domain). Without one they are for points
/// like the rows, and each input's bounds are its least and greatest value.
///
/// ```
/// use ridgefn::{from_samples, ndarray::Array2};
///
/// let inputs = Array2::from_shape_fn((60, 4), |(i, j)| ((i * i + 1) as f64 * (j as f64 + 1.5)).sin());
/// let outputs = (&inputs.column(0) - &inputs.column(2)).exp();
/// let fit = from_samples(inputs.view(), outputs.view()).fit()?;
/// assert_eq!(fit.rank(), 1);
/// assert!(fit.check.model_error.unwrap() < 1e-6);
/// # Ok::<(), ridgefn::Error>(())
/// ```
pub fn from_samples<'a, T: Real>(
    inputs: ArrayView2<'a, T>,
    outputs: ArrayView1<'a, T>,
) -> SampleTable<'a, T> {
    SampleTable {
        inputs,
        outputs,
        max_degree: None,
        options: Options::default(),
    }
}

/// The options of [`from_samples`].
#[derive(Clone, Debug)]
#[must_use]
pub struct SampleTable<'a, T: Real> {
    inputs: ArrayView2<'a, T>,
    outputs: ArrayView1<'a, T>,
    max_degree: Option<usize>,
    options: Options,
}

impl<T: Real> SampleTable<'_, T> {
    common_options!();

    /// Asks for a [`Polynomial`](crate::model::Polynomial) of the directions in place of the process, of
    /// at most this degree. 1 is a linear fit.
    pub fn max_degree(mut self, max_degree: impl Into<Option<usize>>) -> Self {
        self.max_degree = max_degree.into();
        self
    }

    /// The model, with an error that allows for the points that the rows do not reach.
    pub fn fit(&self) -> Result<Fit<T>> {
        let mut remarks = Remarks::default();
        let sheet = Sheet::new(self.inputs, self.outputs, &mut remarks)?;
        let bounds = || Domain::boxed(sheet.ranges.iter().copied());
        let cx = &self.options.context(self.inputs.ncols(), bounds)?;
        self.require_a_degree()?;
        let varying = &sheet.varying(&cx.domain, &mut remarks)?;
        let (runs, mut sound) = sheet.sound_rows(cx, &mut remarks)?;

        let rounding = ROUNDINGS * sound.rows.noise;
        let spread = standard_deviation(&sound.rows.y.to_vec());
        let found = (runs.vary() && spread > 0.0)
            .then(|| self.conclusion(&mut sound, varying, cx, &mut remarks))
            .transpose()?
            .filter(|found| {
                spread > rounding || found.check.model_error < Some(MISSED_OF_ROUNDING)
            });
        let mut found = found.map_or_else(|| Conclusion::constant(&sound.rows, cx), Ok)?;

        let penalties = runs.penalties().into_iter();
        (found.findings).extend(penalties.map(|(value, count)| Finding::Penalty { value, count }));
        let count = sound.outliers.len();
        found
            .findings
            .extend((count > 0).then_some(Finding::Outliers(count)));
        remarks.name("Rows that stand far out", sound.outliers);
        let fit = assemble(
            found.model,
            (found.check, found.findings),
            found.source,
            remarks,
            cx,
        );
        Ok(Fit { runs, ..fit })
    }

    fn conclusion(
        &self,
        sound: &mut Sound,
        varying: &[usize],
        cx: &Context,
        remarks: &mut Remarks,
    ) -> Result<Conclusion<T>> {
        let mut region = Region::new(self.options.domain.is_some(), &sound.rows, cx);
        let spread = standard_deviation(&sound.rows.y.to_vec());
        let validated = sound.validated(|rows| {
            Validated::new(&Search {
                rows,
                inputs: varying,
                sample: &region.sample,
                least_rank: cx.rank.unwrap_or(1),
                goal: SHARE_OF_TOLERANCE * cx.tolerance,
            })
        })?;
        let rows = &sound.rows;
        region.survey(rows, &validated.fit.process, cx)?;
        let fitting = Fitting {
            rows,
            varying,
            max_degree: self.max_degree,
            cx,
        };
        let mut found = fitting.conclude::<T>(validated, &region)?;
        // The rows that were left out may be true.
        let lost = (1.0 - (standard_deviation(&rows.y.to_vec()) / spread).powi(2)).max(0.0);
        found.check.interval = found
            .check
            .interval
            .map(|(lower, upper)| (lower, upper + lost));
        region.remark(&cx.domain, remarks);
        remark_on_limits(found.model.subspace().rank(), rows, cx, remarks);
        found.model = region.mark(found.model)?;
        Ok(found)
    }

    fn require_a_degree(&self) -> Result<()> {
        let (rank, degree) = (
            self.options.rank.unwrap_or(1),
            self.max_degree.unwrap_or(usize::MAX),
        );
        require_nonzero("max_degree", degree)?;
        let rule = "a linear profile has one direction; raise max_degree";
        require(rank == 1 || degree > 1, "the rank", rank, rule)
    }
}

/// Says where a fit is smaller than was asked for.
fn remark_on_limits(rank: usize, rows: &Rows, cx: &Context, remarks: &mut Remarks) {
    if let Some(asked) = cx.rank.filter(|&asked| asked > rank) {
        remarks.add(format!(
            "The rows support only {rank} of the {asked} directions asked for."
        ));
    }
    let most = GaussianProcess::MAX_POINTS;
    if rows.len() > most {
        remarks.add(format!(
            "The model holds {most} rows, and the others test it."
        ));
    }
}

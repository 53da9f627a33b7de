//! Directions and a profile from a table of inputs and outputs.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::rows::{Remarks, equal_rows, finite_rows, repeats};
use super::{Options, assemble, common_options};
use crate::check::Check;
use crate::context::Context;
use crate::data::{Derivatives, Directions, Subspace};
use crate::domain::Domain;
use crate::error::{Result, require, require_finite, require_nonzero};
use crate::fitting::{RidgeSearch, Spectrum, Supported, Table, fit_along, folds};
use crate::linalg;
use crate::model::{Model, Polynomial, Profile, ProfileFunction};
use crate::pipeline::{Fit, Source};
use crate::real::Real;
use crate::statistics::standard_deviation;

/// A line in one input needs three rows to be judged, and one more to hold out.
const LEAST_ROWS: usize = 4;

/// More rows than this add time, and nothing that a few hundred terms can use.
const MOST_ROWS: usize = 20_000;

/// With more inputs than this, only a few of them get weight.
const MOST_DENSE_INPUTS: usize = 500;

/// Up to this many inputs, all get weight if the rows allow. Beyond, a sparse fit is tried first.
const FEW_INPUTS: usize = 10;

/// With this many rows for each input, dropping inputs gains little.
const AMPLE_ROWS_PER_INPUT: usize = 20;

/// No direction is added to a fit that is this far inside the tolerance.
const SHARE_OF_TOLERANCE: f64 = 0.1;

/// The steps that take a fit to the optimum without the rows of one fold.
const STEPS_IN_A_FOLD: usize = 4;

/// Directions and a [`Polynomial`] profile for `outputs`, the values of f at the rows of `inputs`.
///
/// Without a [`domain`](SampleTable::domain), each input's bounds are its least and greatest value.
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

    /// The highest degree of the profile; 1 is a linear fit. By default the data decide.
    pub fn max_degree(mut self, max_degree: impl Into<Option<usize>>) -> Self {
        self.max_degree = max_degree.into();
        self
    }

    /// The model, with a cross-validated error.
    pub fn fit(&self) -> Result<Fit<T>> {
        let mut remarks = Remarks::default();
        let outputs = (
            "outputs, one for each row of inputs",
            self.outputs.insert_axis(Axis(1)),
        );
        let rows = finite_rows(self.inputs, Some(outputs), LEAST_ROWS, &mut remarks)?;
        let cx = &self
            .options
            .context(self.inputs.ncols(), || Domain::boxed(self.ranges(&rows)))?;
        let search = self.search(cx)?;
        let (table, varying) = self.table(&rows, cx, &mut remarks)?;

        let (found, residuals) = if table.scale > 0.0 {
            cross_validated(&search, &table)?
        } else {
            let fitted = fit_along(&table.columns(&[]), Array2::zeros((0, 0)), 0)?;
            (
                Supported {
                    inputs: Vec::new(),
                    fitted,
                },
                Array1::zeros(table.len()),
            )
        };
        let rank = found.fitted.directions().nrows();
        if let Some(asked) = search.rank.filter(|&asked| asked > rank) {
            remarks.0.push(format!(
                "The rows support only {rank} of the {asked} directions asked for."
            ));
        }
        let spread = standard_deviation(&table.values.to_vec()).max(f64::MIN_POSITIVE);
        let check = Check::cross_validated((&residuals / spread).to_vec(), rank, true, cx);

        // Inputs ascend in a model, and directions are the eigenvectors of the profile's gradients.
        let gradients = found.fitted.slopes(&table.columns(&found.inputs)) * table.scale;
        let mut order = Vec::from_iter(0..found.inputs.len());
        order.sort_by_key(|&place| found.inputs[place]);
        let columns: Vec<usize> = order.iter().map(|&place| found.inputs[place]).collect();
        let (table, directions) = (
            table.columns(&columns),
            found.fitted.directions().select(Axis(1), &order),
        );
        let Spectrum { slopes, axes } = Spectrum::new(gradients.view())?;
        let weights = linalg::product(axes.view(), directions.view()).mapv(T::of);
        let basis = Directions::new(
            cx.dim(),
            columns.iter().map(|&column| varying[column]).collect(),
            weights,
        )?;
        let subspace = remarks
            .0
            .into_iter()
            .fold(Subspace::new(basis, slopes.pow2())?, Subspace::with_remark);

        let mut fitted = fit_along(
            &table,
            subspace.basis().weights().mapv(T::f64),
            found.fitted.degree(),
        )?
        .widened(&table)?;
        fitted.projection.error = check.model_error.unwrap_or(0.0);
        let model = Model::new(
            cx.domain.clone(),
            subspace,
            Profile::Polynomial(fitted.polynomial(&table)?),
        )?;
        let is_sparse = columns.len() < varying.len();
        let source = Source::Samples {
            table,
            residuals,
            is_sparse,
        };
        let none = Derivatives::from_rows(Array2::zeros((0, 0)).view());
        Ok(assemble(model, check, none, source, cx))
    }

    fn search(&self, cx: &Context) -> Result<RidgeSearch> {
        let (rank, max_degree) = (
            self.options.rank,
            self.max_degree.unwrap_or(Polynomial::MAX_DEGREE),
        );
        require_nonzero("max_degree", max_degree)?;
        let asked = rank.unwrap_or(1);
        require(
            asked == 1 || max_degree > 1,
            "the rank",
            asked,
            "a linear profile has one direction; raise max_degree",
        )?;
        let goal = (SHARE_OF_TOLERANCE * cx.tolerance).max(T::epsilon().f64());
        Ok(RidgeSearch {
            rank,
            max_degree,
            goal,
            seed: cx.seed,
        })
    }

    /// The least and greatest value of each input.
    fn ranges(&self, rows: &[usize]) -> Vec<(f64, f64)> {
        let mut ranges = vec![(f64::INFINITY, f64::NEG_INFINITY); self.inputs.ncols()];
        for &row in rows {
            for ((low, high), value) in ranges.iter_mut().zip(self.inputs.row(row)) {
                (*low, *high) = (low.min(value.f64()), high.max(value.f64()));
            }
        }
        ranges
    }

    /// The distinct rows in a random order, on the normalised coordinates that vary, and those coordinates.
    fn table(
        &self,
        rows: &[usize],
        cx: &Context,
        remarks: &mut Remarks,
    ) -> Result<(Table, Vec<usize>)> {
        let (domain, ranges) = (&cx.domain, self.ranges(rows));
        let varies = |input: usize| ranges[input].0 < ranges[input].1;
        let constant = (0..ranges.len()).filter(|&input| !varies(input));
        remarks.name(
            "Inputs that never vary, and get no weight",
            constant.map(|input| domain.name(input)),
        );
        let free: Vec<usize> = (0..cx.dim())
            .map(|coordinate| domain.input_of(coordinate))
            .collect();
        for input in (0..ranges.len()).filter(|input| free.binary_search(input).is_err()) {
            let name = format_args!("input {}", domain.name(input));
            require(
                !varies(input),
                name,
                "fixed by the domain",
                "it varies in the table; give it bounds",
            )?;
        }
        let varying = Vec::from_iter((0..cx.dim()).filter(|&coordinate| varies(free[coordinate])));

        // A row that is held out must not have a twin among the others.
        let mut groups = equal_rows(self.inputs, rows);
        remarks.name(
            "Rows with the inputs of an earlier one, and averaged with it",
            repeats(&groups),
        );
        let rule = format_args!("at least {LEAST_ROWS} are needed");
        require(
            groups.len() >= LEAST_ROWS,
            "the number of distinct rows",
            groups.len(),
            rule,
        )?;
        groups.shuffle(&mut cx.rng("rows", 0));
        if groups.len() > MOST_ROWS {
            remarks.0.push(format!(
                "A random {MOST_ROWS} of the {} rows were used.",
                groups.len()
            ));
            groups.truncate(MOST_ROWS);
        }
        let firsts: Vec<usize> = groups.iter().map(|group| group[0]).collect();
        for &row in &firsts {
            domain.require_positive_on_log_scales(self.inputs.row(row), row)?;
        }
        let points = domain.normalise(self.inputs.select(Axis(0), &firsts).mapv(T::f64).view())?;
        require_finite("the squares of the normalised inputs", points.pow2().view())?;
        let is_outside = |(point, _): &(ArrayView1<f64>, usize)| {
            !domain.contains(point.view(), domain.resolution::<T>())
        };
        let mut outside = Vec::from_iter(
            points
                .rows()
                .into_iter()
                .zip(firsts)
                .filter(is_outside)
                .map(|(_, row)| row),
        );
        outside.sort_unstable();
        remarks.name(
            "Rows outside the domain, which were kept; check the units of the bounds",
            outside,
        );

        let mean = |group: &Vec<usize>| {
            // Taken about the first, so that equal values stay equal.
            let (first, size) = (self.outputs[group[0]].f64(), group.len() as f64);
            first
                + group
                    .iter()
                    .map(|&row| self.outputs[row].f64() / size - first / size)
                    .sum::<f64>()
        };
        let values: Array1<f64> = groups.iter().map(mean).collect();
        Ok((
            Table::new(points.select(Axis(1), &varying), values.view(), None),
            varying,
        ))
    }
}

/// The best fit, and the error at each row of a fit that did not see it.
fn cross_validated(search: &RidgeSearch, table: &Table) -> Result<(Supported, Array1<f64>)> {
    let inputs = table.points.ncols();
    let can_be_dense = inputs <= MOST_DENSE_INPUTS && search.supports(table, 1, 1);
    let wants_sparse =
        !can_be_dense || (inputs > FEW_INPUTS && table.len() < AMPLE_ROWS_PER_INPUT * inputs);
    let error = |(_, residuals): &(Supported, Array1<f64>)| {
        table.share(residuals.pow2().mean().unwrap_or(0.0))
    };
    // A sparse fit that needs most of the inputs is only a slower dense one.
    let sparse = wants_sparse
        .then(|| search.sparse(table))
        .transpose()?
        .flatten()
        .filter(|sparse| !can_be_dense || 2 * sparse.inputs.len() <= inputs);

    let mut candidates = Vec::new();
    let wants_dense = can_be_dense
        && sparse
            .iter()
            .all(|sparse| sparse.fitted.error() > search.goal);
    if let Some(fitted) = wants_dense
        .then(|| search.dense(table))
        .transpose()?
        .flatten()
    {
        let all = || Vec::from_iter(0..inputs);
        let residuals = held_out(table, |kept| {
            let start = fit_along(kept, fitted.directions().to_owned(), fitted.degree())?;
            Ok(Some(Supported {
                inputs: all(),
                fitted: start.stepped(kept, STEPS_IN_A_FOLD)?,
            }))
        })?;
        candidates.push((
            Supported {
                inputs: all(),
                fitted,
            },
            residuals,
        ));
    }
    if let Some(found) = sparse.filter(|sparse| {
        candidates
            .iter()
            .all(|dense| sparse.fitted.error() < error(dense))
    }) {
        // Choosing inputs is most of the fit, so each fold chooses its own.
        candidates.push((found, held_out(table, |kept| search.sparse(kept))?));
    }
    let best = candidates
        .into_iter()
        .min_by(|a, b| error(a).total_cmp(&error(b)));
    Ok(best.expect("the least number of rows supports a line in one input"))
}

/// The residuals of each fold under what `fit` makes of the other rows, or else under their mean.
fn held_out(
    table: &Table,
    fit: impl Fn(&Table) -> Result<Option<Supported>> + Sync,
) -> Result<Array1<f64>> {
    let of_fold = |(kept, held): (Vec<usize>, Vec<usize>)| {
        // In the table's scaled units, so that predictions are too.
        let kept = Table {
            offset: 0.0,
            scale: 1.0,
            ..table.rows(&kept)
        };
        let rows = table.rows(&held);
        let predictions = match fit(&kept)? {
            Some(Supported { inputs, fitted }) => fitted
                .widened(&kept.columns(&inputs))?
                .polynomial(&kept)?
                .values(
                    rows.columns(&inputs)
                        .coordinates(fitted.directions())
                        .view(),
                ),
            None => Array1::from_elem(held.len(), kept.values.mean().unwrap_or(0.0)),
        };
        Ok((held, rows.values - predictions))
    };
    let by_fold: Result<Vec<_>> = Vec::from_iter(folds(table.len()))
        .into_par_iter()
        .map(of_fold)
        .collect();
    let mut residuals = Array1::zeros(table.len());
    for (row, residual) in by_fold?
        .into_iter()
        .flat_map(|(rows, own)| rows.into_iter().zip(own))
    {
        residuals[row] = residual;
    }
    Ok(residuals)
}

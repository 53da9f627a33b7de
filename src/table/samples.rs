//! Directions and a profile from a table of inputs and outputs.

use ndarray::{Array2, ArrayView1, ArrayView2, Axis};

use super::distinct::Runs;
use super::rows::Remarks;
use super::tails::{continued, resampled_coordinates};
use super::validation::{Validated, best_fit, can_be_dense};
use super::{Options, assemble, common_options, confirmed};
use crate::check::{Check, Verdict};
use crate::context::Context;
use crate::data::{Derivatives, Directions, Subspace};
use crate::domain::Domain;
use crate::error::{Result, require, require_nonzero};
use crate::fitting::{RidgeSearch, Spectrum, Supported, Table, uniform_coordinates};
use crate::linalg;
use crate::model::{Model, Polynomial, Profile};
use crate::pipeline::{Fit, Source};
use crate::real::Real;
use crate::statistics::standard_deviation;

/// No direction is added to a fit that is this far inside the tolerance.
const SHARE_OF_TOLERANCE: f64 = 0.1;

/// The share of the tolerance that what the rows leave open may reach in a good fit.
const ALLOWED_DOUBT: f64 = 0.25;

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

    /// The model, with an error that allows for the points that the rows do not reach.
    pub fn fit(&self) -> Result<Fit<T>> {
        let mut remarks = Remarks::default();
        let runs = Runs::new(self.inputs, self.outputs, &mut remarks)?;
        let bounds = || Domain::boxed(runs.ranges.iter().copied());
        let cx = &self.options.context(self.inputs.ncols(), bounds)?;
        let search = self.search(cx)?;
        let varying = runs.varying(&cx.domain, &mut remarks)?;
        let table = runs.table(&varying, cx, &mut remarks)?;

        let Validated { found, residuals } = best_fit(&search, &table)?;
        let (rank, degree) = (found.fitted.directions().nrows(), found.fitted.degree());
        let spread = standard_deviation(&table.values.to_vec()).max(f64::MIN_POSITIVE);
        let mut check = Check::cross_validated((&residuals / spread).to_vec(), rank, true, cx);
        remark_on_limits(&search, &found, &table, check.verdict, &mut remarks);
        let (table, subspace) = arranged(&found, table, &varying, cx)?;

        let directions = subspace.basis().weights().mapv(T::f64);
        let (has_bounds, rng) = (self.options.domain.is_some(), &mut cx.rng("tails", 0));
        let fresh = match has_bounds {
            true => uniform_coordinates(&cx.domain, directions.view(), rng),
            false => resampled_coordinates(&table, directions.view(), rng),
        };
        let mut profile = continued(
            &table,
            directions.view(),
            degree,
            fresh.view(),
            cx.tolerance,
        )?;
        let (held_out, allowed) = (
            check.model_error.unwrap_or(0.0),
            ALLOWED_DOUBT * cx.tolerance,
        );
        let reaches = profile.doubt <= allowed;
        let spans = !has_bounds
            || (varying.len() == cx.dim() && error_across(&table, held_out, cx)? <= allowed);
        if check.verdict == Verdict::Good && !reaches {
            remarks.add("The rows do not settle the profile far along the directions.");
        }
        if check.verdict == Verdict::Good && !spans {
            remarks.add("The rows barely vary along some direction of the domain.");
        }
        check = confirmed(check, reaches && spans);
        let error = held_out.max(profile.likely_error).min(1.0);
        check.model_error = check.model_error.and(Some(error));
        profile.fitted.projection.error = error;

        let profile = Profile::Polynomial(profile.fitted.polynomial(&profile.units)?);
        let model = Model::new(cx.domain.clone(), remarks.attach(subspace), profile)?;
        let source = Source::Samples {
            is_sparse: found.inputs.len() < varying.len(),
            table,
            residuals,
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
}

/// Says where a fit is smaller than was asked for, or than f may need.
fn remark_on_limits(
    search: &RidgeSearch,
    found: &Supported,
    table: &Table,
    verdict: Verdict,
    remarks: &mut Remarks,
) {
    let (rank, used) = found.fitted.directions().dim();
    if let Some(asked) = search.rank.filter(|&asked| asked > rank) {
        remarks.add(format!(
            "The rows support only {rank} of the {asked} directions asked for."
        ));
    }
    if verdict != Verdict::Partial {
        return;
    }
    if !can_be_dense(search, table) {
        remarks.add(format!(
            "The inputs are too many to fit together, so only {used} of them got weight."
        ));
    }
    if found.fitted.is_at_term_limit() {
        remarks.add("A higher degree would pass the limit on the number of terms.");
    }
}

/// The table on the inputs that carry weight, which ascend in a model, and the eigenvectors of the
/// profile's gradients there. The table's columns are the `varying` coordinates.
fn arranged<T: Real>(
    Supported { inputs, fitted }: &Supported,
    table: Table,
    varying: &[usize],
    cx: &Context,
) -> Result<(Table, Subspace<T>)> {
    let gradients = fitted.slopes(&table.columns(inputs));
    let Spectrum { slopes, axes } = Spectrum::new(gradients.view())?;
    let mut order = Vec::from_iter(0..inputs.len());
    order.sort_by_key(|&place| inputs[place]);
    let columns = Vec::from_iter(order.iter().map(|&place| inputs[place]));
    let directions = fitted.directions().select(Axis(1), &order);
    let basis = Directions::new(
        cx.dim(),
        columns.iter().map(|&column| varying[column]).collect(),
        linalg::product(axes.view(), directions.view()).mapv(T::of),
    )?;
    let subspace = Subspace::new(basis, (slopes * table.scale).pow2())?;
    Ok((table.columns(&columns), subspace))
}

/// The share of error that the directions add at uniform points, if the rows have the share `held_out`.
/// It is that of a linear fit, and is large if inputs move together or fill little of their ranges.
fn error_across(table: &Table, held_out: f64, cx: &Context) -> Result<f64> {
    let spreads = Spectrum::new(table.centred_points().view())?.slopes;
    let amplification = (cx.domain.variance() / spreads.pow2()).sum() / table.len() as f64;
    Ok(held_out.max(f64::EPSILON) * amplification)
}

//! The active subspace of a table of gradients.

use ndarray::{Array2, ArrayView2};

use super::rows::{Remarks, equal_rows, finite_rows, repeats};
use super::{Options, assemble, common_options, confirmation};
use crate::check::{Check, Finding};
use crate::context::Context;
use crate::data::{Derivatives, Directions, Subspace};
use crate::domain::Domain;
use crate::error::{Result, require, require_count, require_finite, require_size};
use crate::estimator::TruncatedSvd;
use crate::fitting::Principal;
use crate::model::{Model, Profile};
use crate::pipeline::{Fit, Source};
use crate::real::Real;
use crate::statistics::{position_of_largest, rms};

/// The time grows as the cube of the table's shorter side, and is minutes at this one.
const MAX_SHORTER_SIDE: u128 = 10_000;

/// So many rows are nearly sure to show a direction that acts on a quarter of where f varies.
const LEAST_STEEP_ROWS: usize = 24;

/// The active subspace of `gradients`, one a row, taken at random points of the domain.
///
/// With a [`domain`](GradientTable::domain) they are in the user's units, and without one they are
/// used as they are. The model has directions and no stand-alone profile.
///
/// ```
/// use ridgefn::{Domain, from_gradients, ndarray::array};
///
/// let gradients = array![[0.3, 40.0], [0.6, 80.0], [-0.3, -40.0]];
/// let fit = from_gradients(gradients.view())
///     .domain(Domain::boxed([(0.0, 200.0), (0.0, 2.0)])?)
///     .fit()?;
/// assert!((fit.directions() - array![[0.6, 0.8]]).abs().sum() < 1e-12);
/// # Ok::<(), ridgefn::Error>(())
/// ```
pub fn from_gradients<T: Real>(gradients: ArrayView2<'_, T>) -> GradientTable<'_, T> {
    GradientTable {
        gradients,
        points: None,
        options: Options::default(),
    }
}

/// The options of [`from_gradients`].
#[derive(Clone, Debug)]
#[must_use]
pub struct GradientTable<'a, T: Real> {
    gradients: ArrayView2<'a, T>,
    points: Option<ArrayView2<'a, T>>,
    options: Options,
}

impl<'a, T: Real> GradientTable<'a, T> {
    common_options!();

    /// Where the gradients were taken. Only a domain with log scales needs this.
    pub fn points(mut self, points: impl Into<Option<ArrayView2<'a, T>>>) -> Self {
        self.points = points.into();
        self
    }

    /// The directions, with a cross-validated leak.
    pub fn fit(&self) -> Result<Fit<T>> {
        let (count, columns) = self.gradients.dim();
        let what = "the shorter side of the table";
        require_size(
            what,
            &[count.min(columns)],
            MAX_SHORTER_SIDE,
            "use fewer rows",
        )?;
        let mut remarks = Remarks::default();
        let points = self
            .points
            .map(|points| ("points, one for each gradient", points));
        let rows = finite_rows(self.gradients, points, 1, &mut remarks)?;
        let cx = &self.options.context(columns, || Domain::cube(columns))?;
        // A linear f or a plateau gives equal gradients at different points, so they all count.
        remarks.name(
            "Rows that repeat an earlier gradient, and were kept",
            repeats(&equal_rows(self.gradients, &rows)),
        );
        let derivatives = Derivatives::from_rows(self.normalised(&rows, &cx.domain)?.view());
        let idle = (0..cx.dim())
            .filter(|coordinate| derivatives.rows().binary_search(coordinate).is_err());
        remarks.name(
            "Inputs whose derivative is always zero",
            idle.map(|coordinate| cx.domain.name(cx.domain.input_of(coordinate))),
        );

        let (subspace, leak, finding) = if derivatives.rows().is_empty() {
            (Subspace::empty(cx.dim()), None, Finding::NoVariation)
        } else {
            self.estimate(&derivatives, cx, &mut remarks)?
        };
        let check = Check {
            leak,
            points: rows.len(),
            is_for_domain: false,
            ..Check::new(cx.tolerance)
        };
        let model = Model::new(cx.domain.clone(), subspace, Profile::Restriction)?;
        Ok(Fit {
            derivatives,
            ..assemble(
                model,
                (check, vec![finding]),
                Source::Gradients,
                remarks,
                cx,
            )
        })
    }

    fn normalised(&self, rows: &[usize], domain: &Domain) -> Result<Array2<T>> {
        let rule = "a log scale needs them to convert a gradient; give `points`";
        require(
            self.points.is_some() || !domain.has_log_scales(),
            "the array of points",
            "missing",
            rule,
        )?;
        // Without log scales the points are not read, so anything of their shape will do.
        let points = self.points.unwrap_or(self.gradients);
        require_count("inputs in each point", domain.inputs(), points.ncols())?;
        let mut normalised = Array2::zeros((rows.len(), domain.dim()));
        for (&row, mut gradient) in rows.iter().zip(normalised.rows_mut()) {
            let point = points.row(row);
            domain.require_positive_on_log_scales(point, row)?;
            gradient.assign(&domain.normalise_gradient(point, self.gradients.row(row)));
        }
        require_finite("the gradients times the half widths", normalised.view())?;
        Ok(normalised)
    }

    /// The directions, their held-out leak and what that shows.
    fn estimate(
        &self,
        x: &Derivatives<T>,
        cx: &Context,
        remarks: &mut Remarks,
    ) -> Result<(Subspace<T>, Option<f64>, Finding)> {
        let gradients = x.values().reversed_axes();
        let principal = Principal::new(gradients)?;
        let rank = self.rank_of(&principal.slopes.to_vec(), cx, remarks);
        let weights = principal.axes(gradients, rank)?.mapv(T::of);
        let basis = Directions::new(cx.dim(), x.rows().to_vec(), weights)?;
        let subspace = Subspace::new(basis, principal.slopes.pow2())?;

        let leaks = principal.held_out(rank, &mut cx.rng("folds", 0))?;
        let leak = rms(&leaks).powi(2).min(1.0);
        // A gradient that is itself within the tolerance passes any subspace.
        let is_steep = |length: &f64| length.powi(2) > cx.tolerance;
        let steep = principal.lengths().into_iter().filter(is_steep).count();
        let is_settled = steep >= LEAST_STEEP_ROWS;
        if !is_settled && steep < x.count() {
            remarks.add(format!(
                "Only {steep} rows have a gradient large enough to test the directions."
            ));
        }
        let finding = match confirmation(leaks, cx) {
            Finding::Accurate if !is_settled => Finding::Unchecked,
            other => other,
        };
        Ok((subspace, Some(leak), finding))
    }

    fn rank_of(&self, slopes: &[f64], cx: &Context, remarks: &mut Remarks) -> usize {
        let Options {
            rank, tolerance, ..
        } = self.options;
        let estimator = rank.map_or(TruncatedSvd::automatic(), TruncatedSvd::with_rank);
        let (found, shortfall) = estimator.cut::<T>(slopes, 0.0, cx);
        if let Some(shortfall) = shortfall {
            remarks.add(shortfall);
        }
        // Real tables rarely meet the default tolerance with few directions. Unless the spectrum
        // falls off a cliff where they do, it is cut at the widest gap in its first half.
        let gap = |rank: usize| {
            slopes
                .get(rank)
                .map_or(0.0, |next| slopes[rank - 1] / next.max(f64::MIN_POSITIVE))
        };
        let half = slopes.len().div_ceil(2);
        let widest = position_of_largest((1..=half).map(gap)).map_or(1, |position| position + 1);
        let stands =
            rank.is_some() || tolerance.is_some() || found <= half || gap(found) >= gap(widest);
        if stands { found } else { widest }
    }
}

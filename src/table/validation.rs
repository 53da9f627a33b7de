//! The choice between a dense and a sparse fit, and the cross-validation of each.

use ndarray::{Array1, Array2};
use rayon::prelude::*;

use crate::error::Result;
use crate::fitting::{RidgeSearch, Screening, Supported, Table, fit_along, folds};
use crate::model::ProfileFunction;

/// A step of a dense fit costs the rows times the square of the inputs, and a fit takes minutes here.
const MOST_DENSE_WORK: f64 = 1e10;

/// With more inputs than this, a dense fit is slow, and is tried only if a sparse one leaves it something.
const MANY_INPUTS: usize = 100;

/// An even profile on many inputs shows in none of them alone, and leaves a sparse fit this much error.
const MOSTLY_UNEXPLAINED: f64 = 0.5;

/// Up to this many inputs, all get weight if the rows allow. Beyond, a sparse fit is tried first.
const FEW_INPUTS: usize = 10;

/// With this many rows for each input, dropping inputs gains little.
const AMPLE_ROWS_PER_INPUT: usize = 20;

/// The steps that take a fit to the optimum without the rows of one fold.
const STEPS_IN_A_FOLD: usize = 4;

/// If the choice of inputs can flatter an error by no more than this factor, it is not repeated.
const SLIGHT_FLATTERY: f64 = 1.25;

/// A fit, and the error at each row of one that did not see it.
pub(super) struct Validated {
    pub found: Supported,
    pub residuals: Array1<f64>,
}

/// Whether the table has enough rows, and is small enough, for all its inputs to be fitted together.
pub(super) fn can_be_dense(search: &RidgeSearch, table: &Table) -> bool {
    let work = table.len() as f64 * (table.points.ncols() as f64).powi(2);
    work <= MOST_DENSE_WORK && search.supports(table, 1, 1)
}

/// The fit with the least cross-validated error.
pub(super) fn best_fit(search: &RidgeSearch, table: &Table) -> Result<Validated> {
    if table.scale == 0.0 {
        let (inputs, residuals) = (Vec::new(), Array1::zeros(table.len()));
        let fitted = fit_along(&table.columns(&inputs), Array2::zeros((0, 0)), 0)?;
        let found = Supported { inputs, fitted };
        return Ok(Validated { found, residuals });
    }
    let error = |fit: &Validated| table.share(fit.residuals.pow2().mean().unwrap_or(0.0));
    let mut candidates = candidates(search, table)?;
    candidates.sort_by(|a, b| a.0.fitted.error().total_cmp(&b.0.fitted.error()));
    let mut best: Option<Validated> = None;
    for (found, flattery) in candidates {
        // A fit's own error is on the low side, so one that loses even by that needs no folds.
        let own = found.fitted.error();
        if best.as_ref().is_some_and(|best| error(best) <= own) {
            break;
        }
        let residuals = if flattery <= SLIGHT_FLATTERY || own * flattery <= search.goal {
            with_inputs_kept(table, &found)?
        } else {
            held_out(table, |kept| search.sparse(kept))?
        };
        let fits = best.into_iter().chain([Validated { found, residuals }]);
        best = fits.min_by(|a, b| error(a).total_cmp(&error(b)));
    }
    Ok(best.expect("the least number of rows supports a line in one input"))
}

/// A sparse fit, a dense one or both, each with the factor by which its choice of inputs may flatter it.
fn candidates(search: &RidgeSearch, table: &Table) -> Result<Vec<(Supported, f64)>> {
    let inputs = table.points.ncols();
    let can_be_dense = can_be_dense(search, table);
    let wants_sparse = !can_be_dense
        || inputs > MANY_INPUTS
        || (inputs > FEW_INPUTS && table.len() < AMPLE_ROWS_PER_INPUT * inputs);
    // A sparse fit that needs most of the inputs is only a slower dense one.
    let sparse = wants_sparse
        .then(|| search.sparse(table))
        .transpose()?
        .flatten()
        .filter(|sparse| !can_be_dense || 2 * sparse.inputs.len() <= inputs);
    let falls_short = |sparse: &Supported| {
        sparse.fitted.error() > search.goal
            && (inputs <= MANY_INPUTS
                || sparse.fitted.error() > MOSTLY_UNEXPLAINED
                || Screening::new(table).has_diffuse_signal(sparse))
    };
    let mut candidates = Vec::new();
    if can_be_dense
        && sparse.iter().all(falls_short)
        && let Some(fitted) = search.dense(table)?
    {
        let inputs = Vec::from_iter(0..inputs);
        candidates.push((Supported { inputs, fitted }, 1.0));
    }
    candidates.extend(sparse.map(|sparse| {
        let flattery = sparse.flattery(table);
        (sparse, flattery)
    }));
    Ok(candidates)
}

/// Each fold refines the fit on its own rows, with the same inputs, rank and degree.
fn with_inputs_kept(
    table: &Table,
    Supported { inputs, fitted }: &Supported,
) -> Result<Array1<f64>> {
    held_out(&table.columns(inputs), |kept| {
        let start = fit_along(kept, fitted.directions().to_owned(), fitted.degree())?;
        Ok(Some(Supported {
            inputs: Vec::from_iter(0..inputs.len()),
            fitted: start.stepped(kept, STEPS_IN_A_FOLD)?,
        }))
    })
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
            Some(Supported { inputs, fitted }) => {
                let profile = fitted.widened(&kept.columns(&inputs))?.polynomial(&kept)?;
                let y = rows.columns(&inputs).coordinates(fitted.directions());
                profile.values(y.view())
            }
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

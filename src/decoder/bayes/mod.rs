//! Bayesian sparse recovery.

mod posterior;
mod prior;

use ndarray::{Array1, Array2, ArrayView1, Axis};
pub(crate) use posterior::Posterior;
use rayon::prelude::*;

use super::evidence::{is_beyond_chance, log_luck, log_supports};
use super::target::rounding;
use super::{BackProjection, Column, SparseDecoder, Stop, System};
use crate::error::{Result, require_size};
use crate::linalg::{self, LeastSquares};
use crate::real::Real;
use crate::stage::Stage;

/// The posterior is looked at after this many sweeps, up to that many times.
const SWEEPS_PER_LOOK: usize = 6;
const MOST_LOOKS: usize = 10;

/// It has settled when it moves by under this share of its variance between looks.
const SETTLED: f64 = 0.1;

/// A system's noise is an estimate, so a residual may be this many times as large.
const NOISE_MARGIN: f64 = 2.0;

/// Expectation propagation takes a row to be no more exact than this share of y.
const LEAST_NOISE: f64 = 1e-6;

/// An entry of an exact fit is kept if it is this many standard errors from zero.
const SIGMAS: f64 = 4.0;

/// The posterior mean of x and a [variance](Column::variance) for each entry, by expectation
/// propagation. It suits vectors that are only compressible, as the gradients of real models are.
///
/// The prior on an entry is a mixture of zero and a ladder of sizes of either sign. Its weights are
/// learned from y, and follow the entry's neighbours, or entries a fixed period away, if that predicts
/// better. If a sparse x explains y to within the noise, that x is returned and the stop is
/// [`Converged`](Stop::Converged). Otherwise x is dense and the stop is [`Ambiguous`](Stop::Ambiguous).
///
/// A column costs about 30 m^2 d operations, in `f64` for both precisions.
///
/// ```
/// use ridgefn::decoder::{SparseBayes, SparseDecoder};
/// use ridgefn::{ndarray::Array2, random::stream, sensing::Sensing};
///
/// let phi = Sensing::<f64>::random_signs(40, 200, &mut stream(0, "rows", 0))?.to_dense();
/// let x = Array2::from_shape_fn((200, 1), |(entry, _)| (entry as f64 + 1.0).powi(-2));
/// let column = &SparseBayes.solve(phi.view(), phi.dot(&x).view())?.columns[0];
/// let deviation = column.variance(1).unwrap().sqrt();
/// assert!(deviation < 0.01 && (column.values[1] - 0.25).abs() < 3.0 * deviation);
/// # Ok::<(), ridgefn::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SparseBayes;

impl SparseBayes {
    /// The limit on rows times columns in use, unless the columns are orthogonal.
    pub const MAX_ENTRIES: usize = 50_000_000;
}

impl Stage for SparseBayes {}

impl<T: Real> SparseDecoder<T> for SparseBayes {
    fn decode(&self, system: &System<T>) -> Result<Vec<Column<T>>> {
        let (phi, used) = (system.phi(), system.phi().used_columns());
        let atoms = system.atoms_for(self)?;
        if used.len() <= phi.rows() {
            let projected = BackProjection::default().decode(system)?;
            if projected.iter().all(|column| column.stop.is_success()) {
                let lengths = Vec::from_iter(
                    used.iter()
                        .map(|&index| atoms.length(index) * atoms.scale()),
                );
                let with_variances = |(column, noise): (Column<T>, &T)| {
                    let noise = noise.f64() / (phi.rows() as f64).sqrt();
                    let variances = lengths
                        .iter()
                        .map(|length| (noise / length).powi(2).min(f64::MAX));
                    column.with_variances(used.iter().copied().zip(variances))
                };
                return Ok(projected
                    .into_iter()
                    .zip(system.noise())
                    .map(with_variances)
                    .collect());
            }
        }
        require_size(
            "rows times columns for SparseBayes",
            &[phi.rows().max(1), used.len()],
            Self::MAX_ENTRIES as u128,
            "use Omp or BasisPursuit",
        )?;
        let gain = phi.largest_entry().f64().max(f64::MIN_POSITIVE);
        let rows = phi.select(&used) / gain;
        let column = |index: usize| {
            let y = system.y().column(index).mapv(T::f64);
            let size = linalg::largest_magnitude(y.view());
            if size == 0.0 {
                return Ok(Column::new([], T::zero(), Stop::Converged).with_variances([]));
            }
            let y = y / size;
            let noise = (system.noise()[index].f64() / size).min(f64::EPSILON.recip());
            let noise = noise.max(rounding::<T>() * linalg::norm(y.view()));
            let (x, variances, stop) = infer(&rows, y.view(), noise)?;
            let residual = linalg::norm((linalg::apply(rows.view(), x.view()) - y).view());
            let unit = size / gain;
            let entries = used
                .iter()
                .zip(x)
                .map(|(&index, x)| (index, T::of(x * unit)));
            let variances = variances.mapv(|variance| (variance * unit * unit).min(f64::MAX));
            Ok(Column::new(entries, T::of(residual * size), stop)
                .with_variances(used.iter().copied().zip(variances)))
        };
        (0..system.y().ncols())
            .into_par_iter()
            .map(column)
            .collect()
    }
}

/// x, its variances and the stop. `noise` is the length of the error in y.
fn infer(
    rows: &Array2<f64>,
    y: ArrayView1<f64>,
    noise: f64,
) -> Result<(Array1<f64>, Array1<f64>, Stop)> {
    let (count, entries) = rows.dim();
    if rows.iter().all(|&entry| entry == 0.0) {
        return Ok((
            Array1::zeros(entries),
            Array1::zeros(entries),
            Stop::Inconsistent,
        ));
    }
    let deviation = noise.max(LEAST_NOISE * linalg::norm(y)) / (count as f64).sqrt();
    let (white_rows, white_y) = (rows / deviation, &y / deviation);
    let mut posterior = Posterior::new(entries, Posterior::guess_length(rows.view(), y));
    for _ in 0..MOST_LOOKS {
        let before = posterior.mean.clone();
        posterior.update(white_rows.view(), white_y.view(), SWEEPS_PER_LOOK)?;
        if let Some((x, variances)) = exact_fit(rows, y, noise, &posterior)? {
            return Ok((x, variances, Stop::Converged));
        }
        if (before - &posterior.mean).pow2().sum() <= SETTLED * posterior.variance.sum() {
            break;
        }
    }
    let stop = match count < entries {
        true => Stop::Ambiguous,
        false => Stop::Inconsistent,
    };
    Ok((posterior.mean, posterior.variance, stop))
}

/// Least squares on the likeliest entries, if that explains y to within the noise and could not by chance.
fn exact_fit(
    rows: &Array2<f64>,
    y: ArrayView1<f64>,
    noise: f64,
    posterior: &Posterior,
) -> Result<Option<(Array1<f64>, Array1<f64>)>> {
    let (count, entries) = rows.dim();
    let mut support = Vec::from_iter(0..entries);
    if count < entries {
        let energy = posterior.mean.pow2() + &posterior.variance;
        support.sort_by(|&a, &b| energy[b].total_cmp(&energy[a]));
        support.truncate(3 * count / 4);
    }
    let fit_on = |support: &[usize]| -> Result<_> {
        let fit = LeastSquares::new(rows.select(Axis(1), support).view())?;
        let inverse = fit.whiten(Array2::eye(support.len()).view());
        let variances = linalg::column_energies(inverse.t()) * (noise * noise / count as f64);
        let left = linalg::norm(fit.residual(y.insert_axis(Axis(1))).view());
        Ok((
            fit.solve_one(y),
            variances,
            left,
            inverse.ncols() == support.len(),
        ))
    };
    let (mut x, mut variances, mut left, mut is_unique) = fit_on(&support)?;
    if count < entries {
        if left > NOISE_MARGIN * noise {
            return Ok(None);
        }
        let mut stands_out = x
            .iter()
            .zip(&variances)
            .map(|(x, variance)| x * x > SIGMAS * SIGMAS * variance);
        support.retain(|_| stands_out.next() == Some(true));
        (x, variances, left, is_unique) = fit_on(&support)?;
        let luck = log_luck(count, support.len(), left / linalg::norm(y));
        is_unique &= is_beyond_chance(log_supports(entries, support.len()) + luck);
    }
    let spread = |values: Array1<f64>| {
        let mut spread = Array1::zeros(entries);
        (support.iter().zip(values)).for_each(|(&entry, value)| spread[entry] = value);
        spread
    };
    Ok((is_unique && left <= NOISE_MARGIN * noise).then(|| (spread(x), spread(variances))))
}

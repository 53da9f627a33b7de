//! Effects that a process has missed, from its residual.

use ndarray::{Array1, ArrayView1, ArrayView2, Axis};

use crate::linalg::{self, Cholesky};

/// A squared score this far above the largest that chance is expected to give is an effect.
const SCREEN_MARGIN: f64 = 4.0;

/// Products are tried with this many of the most active coordinates.
const MOST_IN_PRODUCTS: usize = 16;

/// The activity of any coordinate whose line, parabola or product with a `leading` one would
/// explain more of the residual than chance
/// allows. Slopes do not see an input that f rounds, or one that is idle at the origin.
pub(super) fn screen(
    factor: &Cholesky,
    dual: ArrayView1<f64>,
    x: ArrayView2<f64>,
    leading: &[usize],
    spread: f64,
) -> Array1<f64> {
    let mut activity = Array1::<f64>::zeros(x.ncols());
    for (features, gain) in [
        (x.to_owned(), 1.0),
        (x.pow2() - spread / 3.0, 4.0 * spread / 3.0),
    ] {
        let [scores, sizes] = scores(factor, dual, features.view());
        for ((activity, score), size) in activity.iter_mut().zip(scores).zip(sizes) {
            if score > beyond_chance(x.ncols()) {
                *activity = activity.max(gain * size * size);
            }
        }
    }
    // Products of two, one of them among the most active. Their precisions are taken to be alike.
    let leading = &leading[..leading.len().min(MOST_IN_PRODUCTS)];
    let centred = &x - &x.mean_axis(Axis(0)).unwrap_or_default();
    let weighted = centred.select(Axis(1), leading) * dual.insert_axis(Axis(1));
    let pulls = linalg::product(weighted.t(), centred.view());
    let variances = linalg::product(weighted.pow2().t(), centred.pow2().view());
    let (own, typical) = (x.var_axis(Axis(0), 0.0), linalg::norm(dual).powi(2));
    for ((place, other), pull) in pulls.indexed_iter() {
        let first = leading[place];
        let score = pull * pull / variances[[place, other]].max(typical * own[first] * own[other]);
        if first != other && score > by_chance(pulls.len()) {
            let size = pull / (typical * own[first] * own[other]);
            activity[first] += size * size * own[other];
            activity[other] += size * size * own[first];
        }
    }
    activity
}

/// For each column of `features`, the square of its coefficient in the residual over its standard error,
/// and that coefficient.
pub(super) fn scores(
    factor: &Cholesky,
    dual: ArrayView1<f64>,
    features: ArrayView2<f64>,
) -> [Array1<f64>; 2] {
    let precisions = linalg::column_energies(factor.whiten(features).view()) + f64::MIN_POSITIVE;
    let pulls = linalg::apply(features.t(), dual);
    let sizes = &pulls / &precisions;
    [pulls * &sizes, sizes]
}

/// The squared score that marks an effect, among this many tried.
pub(super) fn beyond_chance(tried: usize) -> f64 {
    by_chance(tried) + SCREEN_MARGIN
}

fn by_chance(tried: usize) -> f64 {
    2.0 * (tried as f64).ln()
}

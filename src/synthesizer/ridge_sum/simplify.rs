//! Removing terms, or making them lines and parabolas, where the sum then fits as well.

use ndarray::{Array1, Axis};

use super::sum::{Draft, Shape, Sum};
use crate::data::Samples;
use crate::domain::Domain;
use crate::error::Result;
use crate::linalg::{self, LeastSquares};
use crate::statistics::{position_of_largest, standard_deviation};

/// A profile within this many misfits of a line or a parabola is tried as one, unless it is
/// this share of the spread of f away.
const SUSPECT_MISFITS: f64 = 100.0;
const PLAIN_BEND: f64 = 0.03;

/// A simpler sum is taken if its misfit is at most this many times as large.
const ALLOWED_WORSENING: f64 = 1.5;

/// The paths of a box leave the span, so its error shows along them, and a long series absorbs that as
/// if it were a bend. It is at most this many times the error at random points.
const LEAK_ON_PATHS: f64 = 5.0;

/// A ridge is tried for removal if its size, times its distance from the span of the others, is below
/// this share of the largest size.
const LEAST_DISTINCT: f64 = 1e-3;

/// `sum` without ridges that fit nothing, or only repeat another. Errors in the gradients add a
/// direction to the span, and each direction starts a ridge. A misfit below `floor` is as good as none.
pub(super) fn without_spurious(
    mut sum: Sum,
    data: &Samples<f64>,
    floor: f64,
    domain: &Domain,
) -> Result<Sum> {
    let allowed = ALLOWED_WORSENING * sum.misfit.max(floor);
    while let count @ 2.. = sum.draft.shapes.len() {
        let (sizes, all_but) = (sum.sizes(data), |ridge| {
            (0..count)
                .filter(|&other| other != ridge)
                .collect::<Vec<_>>()
        });
        let mut distinctness = Vec::new();
        for (ridge, row) in sum.draft.ridges.axis_chunks_iter(Axis(0), 1).enumerate() {
            let others = LeastSquares::new(sum.draft.select(&all_but(ridge)).ridges.t())?;
            distinctness.push(sizes[ridge] * linalg::norm(others.residual(row.t()).view()));
        }
        let weakest = position_of_largest(distinctness.iter().map(|value| -value)).unwrap_or(0);
        if distinctness[weakest] > LEAST_DISTINCT * linalg::largest_magnitude(sizes.view()) {
            break;
        }
        match sum.draft.select(&all_but(weakest)).refine(data, domain)? {
            simpler if simpler.misfit <= allowed => sum = simpler,
            _ => break,
        }
    }
    Ok(sum)
}

/// `sum` with linear and quadratic profiles at those degrees, and with one linear term at most. A
/// misfit below `floor` is as good as none. `unseen` holds random points that were not fitted, at
/// which an error below `slight` does no harm.
pub(super) fn simplified(
    mut sum: Sum,
    data: &Samples<f64>,
    unseen: &Samples<f64>,
    (floor, slight): (f64, f64),
    domain: &Domain,
) -> Result<Sum> {
    let allowed = ALLOWED_WORSENING * sum.misfit.max(floor);
    let leak = if domain.is_ball() {
        0.0
    } else {
        sum.error_on(unseen)
    };
    let adopt = |sum: &mut Sum, draft: Draft| -> Result<bool> {
        let simpler = draft.refine(data, domain)?;
        let is_as_good = simpler.misfit <= allowed
            || (simpler.misfit <= LEAK_ON_PATHS * leak
                && simpler.error_on(unseen) <= slight.max(ALLOWED_WORSENING * leak));
        if is_as_good {
            *sum = simpler;
        }
        Ok(is_as_good)
    };

    let plain = (PLAIN_BEND * standard_deviation(&data.values().to_vec())).max(2.0 * allowed);
    let suspects = low_degrees(&sum, data, plain.min(SUSPECT_MISFITS * allowed.max(leak)))?;
    let lowered = |sum: &Sum, suspects: &[(usize, usize)]| {
        let mut draft = sum.draft.clone();
        suspects
            .iter()
            .for_each(|&(ridge, degree)| draft.shapes[ridge] = Shape::plain(degree));
        draft
    };
    let together = lowered(&sum, &suspects);
    if !suspects.is_empty() && !adopt(&mut sum, together)? {
        for (ridge, lowest) in suspects {
            // What seemed a line may be a flat parabola.
            for degree in lowest..=2 {
                let alone = lowered(&sum, &[(ridge, degree)]);
                if adopt(&mut sum, alone)? {
                    break;
                }
            }
        }
    }

    let (linear, curved) = lines_and_curves(&sum);
    let without = sum.draft.select(&curved);
    if linear.is_empty() || (!curved.is_empty() && adopt(&mut sum, without)?) {
        return Ok(sum);
    }
    with_one_line(sum, data, domain)
}

fn lines_and_curves(sum: &Sum) -> (Vec<usize>, Vec<usize>) {
    (0..sum.draft.shapes.len()).partition(|&ridge| sum.draft.shapes[ridge].degree == 1)
}

/// `sum` with its linear terms added up, less what the other terms can absorb.
pub(super) fn with_one_line(sum: Sum, data: &Samples<f64>, domain: &Domain) -> Result<Sum> {
    let (linear, curved) = lines_and_curves(&sum);
    let without = sum.draft.select(&curved);
    let mut gradient = Array1::zeros(without.ridges.ncols());
    for ridge in linear {
        let slope = sum.profile.coefficients()[[ridge, 0]] / sum.profile.ranges()[ridge].1;
        gradient.scaled_add(slope, &sum.draft.ridges.row(ridge));
    }
    let own = LeastSquares::new(without.ridges.t())?.residual(gradient.view().insert_axis(Axis(1)));
    let (mut merged, length) = (without, linalg::norm(own.view()));
    if length == 0.0 {
        return Ok(sum);
    }
    merged
        .ridges
        .push_row((&own.column(0) / length).view())
        .expect("the lengths agree");
    merged.shapes.push(Shape::plain(1));
    merged.fit(data, domain)
}

/// The ridges whose profiles are within `distance` of a line or a parabola, each with that degree.
fn low_degrees(sum: &Sum, data: &Samples<f64>, distance: f64) -> Result<Vec<(usize, usize)>> {
    let by_degree = [sum.distances_from(1, data)?, sum.distances_from(2, data)?];
    let lowest = |ridge: usize| {
        Some((
            ridge,
            1 + by_degree.iter().position(|own| own[ridge] <= distance)?,
        ))
    };
    Ok((0..sum.draft.shapes.len()).filter_map(lowest).collect())
}

//! What a profile does where the table has no rows.
//!
//! Rows leave the tails of A x empty. Cross-validation cannot see the error there, and on clean data
//! that is nearly all of the error. Rival polynomials of higher degree fit the rows as well as the
//! profile does, so where they part from it at fresh points, the rows have not settled f.

use ndarray::{Array1, Array2, ArrayView2, Axis, concatenate};
use rand::RngExt;

use crate::error::Result;
use crate::fitting::{Fitted, Table, TotalDegree, fit_along};
use crate::linalg;
use crate::model::{ProfileFunction, Region, Terms};
use crate::random::Generator;

/// Enough to reach the rare points that hold most of the error.
const FRESH_POINTS: usize = 16_384;

/// A rival costs one factorisation, with at most this many columns.
const MOST_RIVAL_TERMS: usize = 1000;

/// Rivals agree on how f moves beyond the rows if they differ by under this share of the move.
const AGREEMENT: f64 = 0.25;

/// If they do not, f is taken to be at most this many times as steep as at the edge of the rows.
const STEEPENING: f64 = 3.0;

/// The region of an unbounded profile, over that of the fresh points: rarer ones lie farther still.
const REACH: f64 = 1.5;

/// A x at points like the table's: each input is drawn from its own column, which is stretched to
/// the range that so many uniform rows are expected to have come from.
pub(super) fn resampled_coordinates(
    table: &Table,
    directions: ArrayView2<f64>,
    rng: &mut Generator,
) -> Array2<f64> {
    let rows = table.len();
    let stretch = (rows + 1) as f64 / (rows - 1) as f64;
    let mut coordinates = Array2::zeros((directions.nrows(), FRESH_POINTS));
    for (column, weights) in table.points.columns().into_iter().zip(directions.columns()) {
        let drawn =
            Array1::from_shape_simple_fn(FRESH_POINTS, || column[rng.random_range(0..rows)]);
        for (mut coordinate, weight) in coordinates.rows_mut().into_iter().zip(weights) {
            coordinate.scaled_add(stretch * weight, &drawn);
        }
    }
    coordinates.reversed_axes()
}

/// A profile that goes on past the rows. Distances are mean squares, over the variance of f.
pub(super) struct Continued {
    pub fitted: Fitted,
    /// The units of its values, with no points.
    pub units: Table,
    /// Its distance from the farthest rival.
    pub doubt: f64,
    /// The same, with each rival discounted by how much worse it predicts the rows.
    pub likely_error: f64,
}

/// The profile along `directions`, continued in the least doubtful of three ways: level from the edge
/// of the rows, level from a little farther out, or unbounded if the doubt is then `allowed`.
/// `fresh` holds A x at points where it may be used.
pub(super) fn continued(
    table: &Table,
    directions: ArrayView2<f64>,
    degree: usize,
    fresh: ArrayView2<f64>,
    allowed: f64,
) -> Result<Continued> {
    let rivals = Rivals::new(table, directions, degree, fresh)?;
    let units = table.columns(&[]);
    // `fitted` is of the table's values divided by `stretch`.
    let judged = |fitted: Fitted, stretch: f64| -> Result<Continued> {
        let mut units = units.clone();
        (units.offset, units.scale) = (0.0, stretch);
        let values = fitted.polynomial(&units)?.values(fresh);
        let distances = (&rivals.values - values)
            .map_axis(Axis(1), |gaps| gaps.dot(&gaps) / gaps.len() as f64)
            .mapv(|mean_square| table.share(mean_square));
        (units.offset, units.scale) = (table.offset, table.scale * stretch);
        Ok(Continued {
            fitted,
            units,
            doubt: linalg::largest_magnitude(distances.view()),
            likely_error: linalg::largest_magnitude((distances * &rivals.credits).view()),
        })
    };

    // A profile's values are bounded by a multiple of its scale, so that must span the fresh ones.
    let stretch = linalg::largest_magnitude(rivals.values.row(0))
        .min(f64::MAX / table.scale / 2.0)
        .max(1.0);
    let stretched = Table {
        values: &table.values / stretch,
        ..table.clone()
    };
    let all = concatenate![Axis(0), table.coordinates(directions), fresh];
    let region = Region::around(all.view(), REACH);
    let unbounded = Fitted::new(&stretched, directions.to_owned(), region, degree)?;
    let unbounded = judged(unbounded, stretch)?;

    let level = fit_along(table, directions.to_owned(), degree)?;
    let (widened, level) = (judged(level.widened(table)?, 1.0)?, judged(level, 1.0)?);
    let bounded = if level.doubt < widened.doubt {
        level
    } else {
        widened
    };
    // In a near tie no fresh point reached the bounds, but a rarer one will.
    let is_better = unbounded.doubt <= allowed.min(2.0 * bounded.doubt + f64::EPSILON);
    Ok(if is_better { unbounded } else { bounded })
}

/// The profile's own polynomial, without bounds, and those of the next degrees.
struct Rivals {
    /// A row for each, over the fresh points.
    values: Array2<f64>,
    /// The profile's leave-one-out error over that of each, up to 1.
    credits: Array1<f64>,
}

impl Rivals {
    fn new(
        table: &Table,
        directions: ArrayView2<f64>,
        degree: usize,
        fresh: ArrayView2<f64>,
    ) -> Result<Self> {
        let rank = directions.nrows();
        let region = Region::around(table.coordinates(directions).view(), 1.0);
        let (points, edges) = (region.scaled(fresh), region.retracted(fresh));
        // An even or odd profile gains nothing from the next degree, so the one after is tried too.
        let count = |extra| Terms::count(rank, degree + extra);
        let extras = (0..=2).filter(|&extra| {
            count(extra) <= MOST_RIVAL_TERMS.max(count(0))
                && (extra < 2 || TotalDegree::points_for(count(extra)) <= table.len())
        });
        let extras = Vec::from_iter(extras);

        let mut at_edges = Array2::zeros((extras.len(), fresh.nrows()));
        let (mut moves, mut errors) = (at_edges.clone(), Array1::zeros(extras.len()));
        let mut bounds = (&points - &edges).map_axis(Axis(1), linalg::norm) * STEEPENING;
        for extra in extras {
            let fitted = fit_along(table, directions.to_owned(), degree + extra)?;
            let terms = Terms::new(rank, degree + extra);
            let coefficients = fitted.projection.coefficients.to_vec();
            let own = terms.sums(edges.view(), &coefficients);
            let beyond = terms.sums(points.view(), &coefficients);
            moves.row_mut(extra).assign(&(beyond - &own));
            at_edges.row_mut(extra).assign(&own);
            errors[extra] = fitted.error().clamp(f64::EPSILON, f64::MAX);
            if extra == 0 {
                let slopes = terms.slopes(edges.view(), &coefficients);
                bounds *= &slopes.map_axis(Axis(1), linalg::norm);
            }
        }
        for (mut moves, bound) in moves.columns_mut().into_iter().zip(bounds) {
            let own = moves[0];
            let agrees = |other: &f64| (other - own).abs() < AGREEMENT * own.abs();
            if !moves.iter().all(agrees) {
                moves.mapv_inplace(|step| step.max(-bound).min(bound));
            }
        }
        Ok(Self {
            values: at_edges + moves,
            credits: errors.mapv(|error| (errors[0] / error).min(1.0)),
        })
    }
}

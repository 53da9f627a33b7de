//! A polynomial of limited degree in place of the process of a table.

use ndarray::{Array1, Array2, ArrayView2, Axis, concatenate};

use crate::context::Context;
use crate::data::{Directions, Subspace};
use crate::error::Result;
use crate::fitting::{Fitted, Rows, Spectrum, Table, TotalDegree, fit_along};
use crate::linalg;
use crate::model::{Model, Polynomial, Profile, ProfileFunction, Region, Terms};
use crate::real::Real;

/// Every step factors a matrix with this many columns.
const MOST_TERMS: usize = 300;

/// A step for the directions costs the rows times the square of their entries, and takes seconds here.
const MOST_WORK: f64 = 1e10;

/// An exact polynomial holds this many times as far out as the rows go.
const REACH: f64 = 3.0;

pub(super) struct Simplified<T: Real> {
    pub model: Model<T>,
    /// Its values at the points, and its gradients there along its directions.
    pub values: Array1<f64>,
    pub gradients: Array2<f64>,
}

/// The least-squares polynomial along `start`, whose directions are fitted too, on all the `varying`
/// coordinates, if the rows are enough. Its eigenvalues are taken at the `points`.
pub(super) fn simplified<T: Real>(
    start: &Directions<T>,
    max_degree: usize,
    (rows, varying): (&Rows, &[usize]),
    points: ArrayView2<f64>,
    cx: &Context,
) -> Result<Simplified<T>> {
    let table = Table::new(rows.x.select(Axis(1), varying), rows.y.view(), None);
    let start = start.to_dense().mapv(T::f64).select(Axis(1), varying);
    let rank = start.nrows();
    let turns = rank * (varying.len() - rank);
    let fit = |degree| {
        let fitted = fit_along(&table, start.clone(), degree)?;
        let is_ample = TotalDegree::points_for(Terms::count(rank, degree) + turns) <= table.len();
        // A line has one direction to fit, and a constant none.
        match degree >= rank.clamp(1, 2)
            && is_ample
            && table.len() as f64 * (turns as f64).powi(2) <= MOST_WORK
        {
            true => fitted.refined(&table),
            false => Ok(fitted),
        }
    };
    let degrees = TotalDegree::supported(rank, MOST_TERMS.max(rank + 1), table.len());
    let best = Fitted::best_of(
        degrees.take_while(|&degree| degree <= max_degree),
        f64::EPSILON,
        fit,
    )?;

    let y = linalg::product(
        points.select(Axis(1), varying).view(),
        best.directions().t(),
    );
    let slopes = reaching(&best, &table, y.view())?.gradients(y.view());
    let Spectrum { slopes, axes } = Spectrum::new(slopes.view())?;
    let weights = linalg::product(axes.view(), best.directions());
    let used = Vec::from_iter(
        (0..varying.len())
            .filter(|&place| weights.column(place).iter().any(|&weight| weight != 0.0)),
    );
    let inputs = used.iter().map(|&place| varying[place]).collect();
    let basis = Directions::new(cx.dim(), inputs, weights.select(Axis(1), &used).mapv(T::of))?;
    let subspace = Subspace::new(basis, slopes.pow2())?;

    // A subspace fixes the signs of its directions, and the profile must follow.
    let directions = subspace.basis().to_dense().mapv(T::f64);
    let fitted = fit_along(&table, directions.select(Axis(1), varying), best.degree())?;
    let y = linalg::product(points, directions.t());
    let profile = reaching(&fitted, &table, y.view())?;
    Ok(Simplified {
        values: profile.values(y.view()),
        gradients: profile.gradients(y.view()),
        model: Model::new(cx.domain.clone(), subspace, Profile::Polynomial(profile))?,
    })
}

/// `fitted`, ready for new points like `y`. Only an exact polynomial can be followed far past the rows.
fn reaching(fitted: &Fitted, table: &Table, y: ArrayView2<f64>) -> Result<Polynomial> {
    let gain = REACH.powi(fitted.degree() as i32);
    if fitted.error().sqrt() * gain > f64::EPSILON.sqrt() || table.scale * gain > f64::MAX {
        return fitted.widened(table)?.polynomial(table);
    }
    // A profile's values are bounded by a multiple of its scale.
    let table = Table {
        values: &table.values / gain,
        scale: table.scale * gain,
        ..table.clone()
    };
    let seen = concatenate![Axis(0), table.coordinates(fitted.directions()), y];
    let region = Region::around(seen.view(), REACH);
    Fitted::new(
        &table,
        fitted.directions().to_owned(),
        region,
        fitted.degree(),
    )?
    .polynomial(&table)
}

/// The model of a table whose output does not vary.
pub(super) fn constant<T: Real>(rows: &Rows, cx: &Context) -> Result<Model<T>> {
    let table = Table::new(Array2::zeros((rows.len(), 0)), rows.y.view(), None);
    let profile = fit_along(&table, Array2::zeros((0, 0)), 0)?.polynomial(&table)?;
    Model::new(
        cx.domain.clone(),
        Subspace::empty(cx.dim()),
        Profile::Polynomial(profile),
    )
}

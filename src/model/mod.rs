//! The learned function: prediction and saving.

mod additive;
pub(crate) mod chebyshev;
mod file;
mod polynomial;
mod profile;
mod scale;

pub use additive::Additive;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};
pub use polynomial::Polynomial;
pub(crate) use polynomial::{Region, Series, Terms};
pub use profile::{Profile, ProfileFunction};
pub(crate) use scale::{Focus, Scale};
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::data::Subspace;
use crate::domain::Domain;
use crate::error::{Error, Result, require_count};
use crate::function::{Evaluator, IntoOutcome, Serial};
use crate::linalg;
use crate::real::Real;

/// Points are normalised in blocks of about this many entries, which stay in the cache.
const BLOCK_ENTRIES: usize = 1 << 15;

/// f^(x) = g^(A^ x). It never holds f. Points are rows, in the user's units.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(bound = "", try_from = "Parts<T>")]
pub struct Model<T: Real> {
    domain: Domain,
    subspace: Subspace<T>,
    profile: Profile,
}

/// A model that has been read and not yet validated.
#[derive(Deserialize)]
#[serde(bound = "", deny_unknown_fields)]
struct Parts<T: Real> {
    domain: Domain,
    subspace: Subspace<T>,
    profile: Profile,
}

impl<T: Real> TryFrom<Parts<T>> for Model<T> {
    type Error = Error;

    fn try_from(parts: Parts<T>) -> Result<Self> {
        parts.subspace.validate()?;
        Self::new(parts.domain, parts.subspace, parts.profile)
    }
}

impl<T: Real> Model<T> {
    /// `profile` is a function of the coordinates along the subspace's
    /// [`directions`](Subspace::directions).
    pub fn new(domain: Domain, subspace: Subspace<T>, profile: Profile) -> Result<Self> {
        require_count(
            "entries in each direction",
            domain.dim(),
            subspace.basis().dim(),
        )?;
        if let Some(function) = profile.function() {
            function.validate(subspace.directions().count())?;
        }
        Ok(Self {
            domain,
            subspace,
            profile,
        })
    }

    /// The domain on which it was learned.
    pub fn domain(&self) -> &Domain {
        &self.domain
    }

    /// A^, over the free inputs.
    pub fn subspace(&self) -> &Subspace<T> {
        &self.subspace
    }

    /// g^.
    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// A^ with a column for every input of f, in normalised coordinates.
    ///
    /// For a sum these are its ridges. They leave out the [`quadratic_span`](Self::quadratic_span)
    /// and the [`linear_part`](Self::linear_part), which follow them among the
    /// [`coordinates`](Self::coordinates).
    pub fn directions(&self) -> Array2<T> {
        self.part(0)
    }

    /// Rows that span two or more quadratic terms of a sum, or none. Many sets of directions give
    /// the same quadratic form, so the rows mean nothing one by one.
    pub fn quadratic_span(&self) -> Array2<T> {
        self.part(1)
    }

    /// The direction of all linear terms of a sum together, less what the other terms can absorb.
    pub fn linear_part(&self) -> Option<Array1<T>> {
        self.part(2)
            .rows()
            .into_iter()
            .next()
            .map(|row| row.to_owned())
    }

    fn part(&self, kind: usize) -> Array2<T> {
        let (rows, range) = (
            self.subspace.directions().to_dense(),
            self.subspace.parts()[kind].clone(),
        );
        self.domain.spread(rows.slice_axis(Axis(0), range.into()))
    }

    /// How much each input of f matters: the mean of its squared derivative, in normalised
    /// coordinates, within the subspace.
    pub fn activity(&self) -> Array1<f64> {
        let (basis, eigenvalues) = (self.subspace.basis(), self.subspace.eigenvalues());
        let mut scores = Array1::zeros(self.domain.inputs());
        for (&coordinate, weights) in basis.inputs().iter().zip(basis.weights().columns()) {
            let terms = weights
                .iter()
                .zip(eigenvalues)
                .map(|(weight, value)| weight.f64().powi(2) * value);
            scores[self.domain.input_of(coordinate)] = terms.sum();
        }
        scores
    }

    /// The names and [`activity`](Self::activity) of the inputs that matter at all, most active first.
    pub fn ranked_inputs(&self) -> Vec<(String, f64)> {
        let mut ranked: Vec<(usize, f64)> = self.activity().into_iter().enumerate().collect();
        ranked.retain(|&(_, score)| score > 0.0);
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked
            .into_iter()
            .map(|(input, score)| (self.domain.name(input), score))
            .collect()
    }

    /// A^ x for each point: the axes of a summary plot.
    pub fn coordinates(&self, points: ArrayView2<T>) -> Result<Array2<f64>> {
        require_count("inputs in each point", self.domain.inputs(), points.ncols())?;
        let directions = self.subspace.directions();
        let (weights, selection) = (
            directions.weights().mapv(T::f64),
            self.domain.select(directions.inputs()),
        );
        let mut coordinates = Array2::zeros((points.nrows(), directions.count()));
        let rows = (BLOCK_ENTRIES / weights.ncols().max(1)).max(1);
        let blocks = points
            .axis_chunks_iter(Axis(0), rows)
            .zip(coordinates.axis_chunks_iter_mut(Axis(0), rows));
        for (points, mut coordinates) in blocks {
            coordinates.assign(&linalg::product(
                selection.normalise(points).view(),
                weights.t(),
            ));
        }
        if !coordinates.iter().all(|value| value.is_finite()) {
            self.domain.normalise(points)?;
            return Err(Error::invalid(
                "A x",
                "not finite",
                "points must be nearer to the domain",
            ));
        }
        Ok(coordinates)
    }

    pub(crate) fn stand_alone(&self) -> Result<&dyn ProfileFunction> {
        let rule = "that needs f; use `predict_with`, or a synthesizer that fits a profile";
        self.profile
            .function()
            .ok_or_else(|| Error::invalid("the profile", "a restriction of f", rule))
    }

    /// f^ at each point. Beyond the fitted range it stays bounded; see
    /// [`extrapolates`](Self::extrapolates).
    pub fn predict(&self, points: ArrayView2<T>) -> Result<Array1<T>> {
        Ok(self
            .stand_alone()?
            .values(self.coordinates(points)?.view())
            .mapv(T::of))
    }

    /// The gradient of f^ at each point, in the user's units.
    pub fn gradients(&self, points: ArrayView2<T>) -> Result<Array2<T>> {
        let directions = self.subspace.directions();
        let along = self
            .stand_alone()?
            .gradients(self.coordinates(points)?.view());
        require_count(
            "derivatives from the profile",
            directions.count(),
            along.ncols(),
        )?;
        let normalised = linalg::product(along.view(), directions.weights().mapv(T::f64).view());
        Ok(self
            .domain
            .select(directions.inputs())
            .gradients_in_user_units(normalised.view(), points))
    }

    /// For each point, whether it is outside the domain or the range on which g^ was fitted. There a
    /// prediction is only a bounded guess.
    pub fn extrapolates(&self, points: ArrayView2<T>) -> Result<Vec<bool>> {
        let (coordinates, resolution) = (self.coordinates(points)?, self.domain.resolution::<T>());
        let rows = points.axis_chunks_iter(Axis(0), 1).zip(coordinates.rows());
        rows.map(|(point, y)| {
            let covered = self
                .profile
                .function()
                .is_none_or(|function| function.covers(y));
            Ok(!(covered
                && self
                    .domain
                    .contains(self.domain.normalise(point)?.row(0), resolution)))
        })
        .collect()
    }

    /// The talk's f^(x) = f(A^^T A^ x), for one call of `f` a point. Where that lies outside a box, f
    /// is called at the nearest point inside with the same A^ x. The points must be in the domain.
    pub fn predict_with<R: IntoOutcome<T>>(
        &self,
        f: impl FnMut(ArrayView1<T>) -> R,
        points: ArrayView2<T>,
    ) -> Result<Array1<T>> {
        let points = self
            .domain
            .normalise_inside(points, self.domain.resolution::<T>())?;
        let restricted = |row| {
            self.subspace
                .slide(&self.domain, points.row(row), Array1::zeros(points.ncols()))
        };
        let mut function = Serial(f);
        let mut f = Evaluator::new(&mut function, Context::new(self.domain.clone(), 0))?;
        Ok(f.strictly(|f| f.values(points.nrows(), restricted))?
            .into_iter()
            .flatten()
            .collect())
    }
}

//! A model at the user's points.

use ndarray::{Array1, Array2, ArrayView1, AsArray, Axis, Ix2};

use super::{Model, ProfileFunction};
use crate::context::Context;
use crate::error::{Error, Result, require_count, require_finite};
use crate::function::{Evaluator, IntoOutcome, Serial};
use crate::real::Real;

impl<T: Real> Model<T> {
    /// A^ x for each point: the axes of a summary plot. The points may be in either precision.
    pub fn coordinates<'p, U: Real>(
        &self,
        points: impl AsArray<'p, U, Ix2>,
    ) -> Result<Array2<f64>> {
        let points = points.into();
        require_count("inputs in each point", self.domain.inputs(), points.ncols())?;
        let directions = self.subspace.directions();
        let coordinates = self
            .domain
            .select(directions.inputs())
            .project(points, directions.weights().mapv(T::f64).view());
        if !coordinates.iter().all(|value| value.is_finite()) {
            require_finite("points", points)?;
            return Err(Error::invalid(
                "A x",
                "not finite",
                "points must be nearer to the domain",
            ));
        }
        Ok(coordinates)
    }

    pub(crate) fn stand_alone(&self) -> Result<&dyn ProfileFunction> {
        let rule =
            "only a fitted one can do without f; use `predict_with`, or fit with `PolynomialFit`";
        self.profile
            .function()
            .ok_or_else(|| Error::invalid("the model's profile", "f itself", rule))
    }

    /// f^ at each point. Beyond the fitted range it stays bounded; see
    /// [`extrapolates`](Self::extrapolates).
    pub fn predict<'p>(&self, points: impl AsArray<'p, T, Ix2>) -> Result<Array1<T>> {
        let points = points.into();
        Ok(self
            .stand_alone()?
            .values(self.coordinates(points)?.view())
            .mapv(T::of))
    }

    /// f^ at one point, such as a slice or a one-dimensional array.
    pub fn predict_one<'p>(&self, point: impl AsArray<'p, T>) -> Result<T> {
        Ok(self.predict(point.into().insert_axis(Axis(0)))?[0])
    }

    /// The gradient of f^ at each point, in the user's units.
    pub fn gradients<'p>(&self, points: impl AsArray<'p, T, Ix2>) -> Result<Array2<T>> {
        let points = points.into();
        let directions = self.subspace.directions();
        let along = self
            .stand_alone()?
            .gradients(self.coordinates(points)?.view());
        require_count(
            "derivatives from the profile",
            directions.count(),
            along.ncols(),
        )?;
        require_finite("the slopes of the profile", along.view())?;
        let weights = directions.weights().mapv(T::f64);
        let selection = self.domain.select(directions.inputs());
        Ok(selection.gradients(points, along.view(), weights.view()))
    }

    /// For each point, whether it is outside the domain or the range on which g^ was fitted. There a
    /// prediction is only a bounded guess.
    pub fn extrapolates<'p>(&self, points: impl AsArray<'p, T, Ix2>) -> Result<Vec<bool>> {
        let points = points.into();
        let (coordinates, inside) = (self.coordinates(points)?, self.domain.holds(points)?);
        let covered = |y| {
            self.profile
                .function()
                .is_none_or(|profile| profile.covers(y))
        };
        let rows = coordinates.rows().into_iter().zip(inside);
        Ok(rows.map(|(y, inside)| !(inside && covered(y))).collect())
    }

    /// The talk's f^(x) = f(A^^T A^ x), for one call of `f` a point. Where that lies outside a box, f
    /// is called at the nearest point inside with the same A^ x. The points must be in the domain.
    pub fn predict_with<'p, R: IntoOutcome<T>>(
        &self,
        f: impl FnMut(ArrayView1<T>) -> R,
        points: impl AsArray<'p, T, Ix2>,
    ) -> Result<Array1<T>> {
        let points = self
            .domain
            .normalise_inside(points.into(), self.domain.resolution::<T>())?;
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

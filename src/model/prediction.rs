//! A model at the user's points.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, AsArray, Axis, Ix2};

use super::{Gap, GaussianProcess, Model, Profile, ProfileFunction};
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
        let directions = self.subspace.directions();
        let weights = directions.weights().mapv(T::f64);
        self.project(points.into(), directions.inputs(), Some(&weights))
    }

    /// These normalised `inputs` of each point, times the `weights` if there are any.
    fn project<U: Real>(
        &self,
        points: ArrayView2<U>,
        inputs: &[usize],
        weights: Option<&Array2<f64>>,
    ) -> Result<Array2<f64>> {
        require_count("inputs in each point", self.domain.inputs(), points.ncols())?;
        let selection = self.domain.select(inputs);
        let coordinates = match weights {
            Some(weights) => selection.project(points, weights.view()),
            None => selection.normalise(points),
        };
        if !coordinates.iter().all(|value| value.is_finite()) {
            self.domain.require_finite(points)?;
            return Err(Error::invalid(
                "A x",
                "not finite",
                "points must be nearer to the domain",
            ));
        }
        Ok(coordinates)
    }

    /// The points in the coordinates of the process's own frame.
    fn framed<U: Real>(
        &self,
        process: &GaussianProcess,
        points: ArrayView2<U>,
    ) -> Result<Array2<f64>> {
        let frame = &process.stored.frame;
        (self.project(points, &frame.inputs, frame.span.as_ref())).map(GaussianProcess::bounded)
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
        Ok(self.predict_in_f64(points.into())?.mapv(T::of))
    }

    /// As [`predict`](Self::predict), for points in either precision, and with no rounding to `T`.
    pub fn predict_in_f64<U: Real>(&self, points: ArrayView2<U>) -> Result<Array1<f64>> {
        match &self.profile {
            Profile::Process(process) => Ok(process.means(self.framed(process, points)?.view())),
            _ => Ok(self.stand_alone()?.values(self.coordinates(points)?.view())),
        }
    }

    /// f^ at each point, and the standard deviation of f about it, noise included. The deviations
    /// are scaled to the errors that were measured at fresh points. Only a [`GaussianProcess`] has them.
    pub fn predict_with_std<'p>(
        &self,
        points: impl AsArray<'p, T, Ix2>,
    ) -> Result<(Array1<T>, Array1<T>)> {
        let Profile::Process(process) = &self.profile else {
            let rule =
                "only the Gaussian process of `learn` or `from_samples` has standard deviations";
            return Err(Error::invalid(
                "the model's profile",
                "of another kind",
                rule,
            ));
        };
        let x = self.framed(process, points.into())?;
        Ok((
            process.means(x.view()).mapv(T::of),
            process.deviations(x.view())?.mapv(T::of),
        ))
    }

    /// f^ at one point, such as a slice or a one-dimensional array.
    pub fn predict_one<'p>(&self, point: impl AsArray<'p, T>) -> Result<T> {
        Ok(self.predict(point.into().insert_axis(Axis(0)))?[0])
    }

    /// The gradient of f^ at each point, in the user's units.
    pub fn gradients<'p>(&self, points: impl AsArray<'p, T, Ix2>) -> Result<Array2<T>> {
        let points = points.into();
        if let Profile::Process(process) = &self.profile {
            let (frame, along) = (
                &process.stored.frame,
                process.slopes(self.framed(process, points)?.view()),
            );
            require_finite("the slopes of the profile", along.view())?;
            let weights = frame.span.as_ref().map(|span| span.view());
            return Ok((self.domain.select(&frame.inputs)).gradients(
                points,
                along.view(),
                weights,
            ));
        }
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
        Ok(selection.gradients(points, along.view(), Some(weights.view())))
    }

    /// For each point, whether it is outside the domain, beyond the range on which g^ was fitted, or in
    /// a gap that the rows of its table left. There a prediction is only a bounded guess.
    pub fn extrapolates<'p>(&self, points: impl AsArray<'p, T, Ix2>) -> Result<Vec<bool>> {
        let points = points.into();
        let mut covered = match &self.profile {
            Profile::Process(process) => process.covered(self.framed(process, points)?.view()),
            other => {
                let covers = |y| other.function().is_none_or(|profile| profile.covers(y));
                self.coordinates(points)?
                    .rows()
                    .into_iter()
                    .map(covers)
                    .collect()
            }
        };
        if !self.gaps.is_empty() {
            let normalised = self.domain.normalise(points.mapv(T::f64).view())?;
            for (covered, point) in covered.iter_mut().zip(normalised.rows()) {
                *covered &= !Gap::any_holds(&self.gaps, point);
            }
        }
        let rows = covered.into_iter().zip(self.domain.holds(points)?);
        Ok(rows.map(|(covered, inside)| !(inside && covered)).collect())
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

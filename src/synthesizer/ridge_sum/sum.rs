//! A sum of ridges fitted to a table of values.

use std::f64::consts::PI;

use ndarray::{Array1, Array2, ArrayView1, Axis, s};

use crate::data::{Directions, Samples, Subspace};
use crate::domain::Domain;
use crate::error::Result;
use crate::fitting::{Projection, Series, Table};
use crate::linalg::{self, LeastSquares};
use crate::model::{Additive, Focus, ProfileFunction, Scale};
use crate::real::Real;
use crate::statistics::rms;

/// From a start as good as the Hessians', three steps reach rounding.
const GAUSS_NEWTON_STEPS: usize = 8;

/// The last coefficients of a series show its error; several, since a symmetric profile has zeros.
const TAIL: usize = 3;

/// The widest gap between samples, in the phase of the highest term: under a whole wave.
const WIDEST_GAP: f64 = 1.5 * PI;

/// A series is trusted beyond its data for this share of its reach, and no further.
const UNSEEN_SHARE: f64 = 0.05;

/// Values of f, with points over the inputs of the span.
#[derive(Clone, Debug)]
pub(super) struct Data {
    pub points: Array2<f64>,
    pub values: Vec<f64>,
    /// Whether f failed at some A x however it was approached.
    pub has_gaps: bool,
}

impl<T: Real> From<&Samples<T>> for Data {
    fn from(samples: &Samples<T>) -> Self {
        Self {
            points: samples.points().mapv(T::f64),
            values: samples.values().mapv(T::f64).to_vec(),
            has_gaps: false,
        }
    }
}

/// The form of one ridge's series.
#[derive(Clone, Copy, Debug)]
pub(super) struct Shape {
    pub degree: usize,
    pub focus: Option<Focus>,
}

/// What is to be fitted. Directions are rows over the inputs of the span.
#[derive(Clone, Debug)]
pub(super) struct Draft {
    /// Orthonormal rows, within whose span the ridges may turn.
    pub frame: Array2<f64>,
    pub ridges: Array2<f64>,
    pub shapes: Vec<Shape>,
}

#[derive(Clone, Debug)]
pub(super) struct Sum {
    pub draft: Draft,
    pub profile: Additive,
    /// The standard error of a value, allowing for the unknowns; infinite if there are too many.
    pub misfit: f64,
}

impl Draft {
    pub fn series(&self, domain: &Domain) -> Series {
        let series = self
            .ridges
            .rows()
            .into_iter()
            .zip(&self.shapes)
            .map(|(ridge, shape)| {
                let reach = ridge.dot(&domain.summit(ridge));
                (Scale::new((-reach, reach), shape.focus), shape.degree)
            });
        Series(series.collect())
    }

    pub fn directions<T: Real>(&self, span: &Subspace<T>) -> Result<Directions<T>> {
        Directions::new(
            span.basis().dim(),
            span.basis().inputs().to_vec(),
            self.ridges.mapv(T::of),
        )
    }

    /// Chebyshev nodes of each chosen ridge's series, as the ridge and a share of its reach. `count`
    /// gives their number for a degree.
    pub fn stops(
        &self,
        chosen: &[usize],
        count: fn(usize) -> usize,
        domain: &Domain,
    ) -> Vec<(usize, f64)> {
        let series = self.series(domain);
        let stops = |&ridge: &usize| {
            let (scale, degree) = series.0[ridge];
            let node = move |index: usize| (PI * (index as f64 + 0.5) / count(degree) as f64).cos();
            (0..count(degree))
                .map(move |index| (ridge, scale.to_range(node(index)) / scale.range.1))
        };
        chosen.iter().flat_map(stops).collect()
    }

    /// Fits the profiles, and leaves the directions as they are.
    pub fn fit(self, data: &Data, domain: &Domain) -> Result<Sum> {
        let series = self.series(domain);
        self.fit_series(data, &series)
    }

    /// As [`fit`](Self::fit), but each range ends where failed runs ended the data. A long series
    /// would be wild beyond that.
    pub fn fit_where_seen(self, data: &Data, domain: &Domain) -> Result<Sum> {
        let mut series = self.series(domain);
        let y = linalg::product(data.points.view(), self.ridges.t());
        for ((scale, degree), y) in series.0.iter_mut().zip(y.columns()) {
            let end = |sign: f64| {
                let seen = y.fold(f64::MIN, |seen, &y| seen.max(sign * y));
                let is_short = seen < (1.0 - UNSEEN_SHARE) * scale.range.1;
                sign * if is_short { seen } else { scale.range.1 }
            };
            let range = (end(-1.0), end(1.0));
            if data.has_gaps && *degree > 2 && range.0 < range.1 {
                *scale = Scale::new(range, scale.focus);
            }
        }
        self.fit_series(data, &series)
    }

    fn fit_series(self, data: &Data, series: &Series) -> Result<Sum> {
        let table = self.table(data);
        let projection = Projection::new(&table, series, self.in_frame())?;
        let unknowns =
            projection.coefficients.len() + self.ridges.nrows() * (self.frame.nrows() - 1);
        let spare = table.len().saturating_sub(unknowns) as f64 / table.len() as f64;
        Ok(Sum {
            profile: series.profile(projection.coefficients.view(), table.offset, table.scale)?,
            misfit: if spare > 0.0 {
                projection.misfit() * table.scale / spare.sqrt()
            } else {
                f64::INFINITY
            },
            draft: self,
        })
    }

    /// Fits directions and profiles together.
    pub fn refine(mut self, data: &Data, domain: &Domain) -> Result<Sum> {
        let (table, series) = (self.table(data), self.series(domain));
        let projection = Projection::new(&table, &series, self.in_frame())?.refine(
            &table,
            &series,
            GAUSS_NEWTON_STEPS,
        )?;
        self.ridges = linalg::product(projection.directions.view(), self.frame.view());
        // On a box the range of each ridge has moved with it.
        self.fit(data, domain)
    }

    fn table(&self, data: &Data) -> Table {
        Table::new(
            linalg::product(data.points.view(), self.frame.t()),
            ArrayView1::from(&data.values),
            None,
        )
    }

    fn in_frame(&self) -> Array2<f64> {
        linalg::product(self.ridges.view(), self.frame.t())
    }

    /// Only the ridges at these positions, in that order.
    pub fn select(&self, positions: &[usize]) -> Self {
        Self {
            frame: self.frame.clone(),
            ridges: self.ridges.select(Axis(0), positions),
            shapes: positions
                .iter()
                .map(|&position| self.shapes[position])
                .collect(),
        }
    }
}

impl Sum {
    pub fn coordinates(&self, points: &Array2<f64>) -> Array2<f64> {
        linalg::product(points.view(), self.draft.ridges.t())
    }

    pub fn predict(&self, points: &Array2<f64>) -> Array1<f64> {
        self.profile.values(self.coordinates(points).view())
    }

    pub fn residuals(&self, data: &Data) -> Array1<f64> {
        &ArrayView1::from(&data.values) - self.predict(&data.points)
    }

    /// The ridges whose range the data leave so bare somewhere that their series is free to swing.
    pub fn uncovered(&self, data: &Data, domain: &Domain) -> Vec<usize> {
        let (y, series) = (self.coordinates(&data.points), self.draft.series(domain));
        let is_uncovered = |&ridge: &usize| {
            let (scale, degree) = series.0[ridge];
            let mut angles: Vec<f64> = y
                .column(ridge)
                .iter()
                .map(|&y| scale.to_unit(y).acos())
                .collect();
            angles.sort_by(f64::total_cmp);
            // A series is even in the angle, so each end has a mirror image.
            let (first, last) = (angles[0], angles[angles.len() - 1]);
            let gaps = angles
                .windows(2)
                .map(|pair| pair[1] - pair[0])
                .chain([2.0 * first, 2.0 * (PI - last)]);
            gaps.fold(0.0, f64::max) * degree as f64 > WIDEST_GAP
        };
        (0..series.0.len()).filter(is_uncovered).collect()
    }

    /// The root mean square of the residuals.
    pub fn error_on(&self, data: &Data) -> f64 {
        rms(&self.residuals(data).to_vec())
    }

    /// For each ridge, how far its profile is from a polynomial of `degree`. Only the data count: a
    /// long series may be wild between them.
    pub fn distances_from(&self, degree: usize, data: &Data) -> Result<Vec<f64>> {
        let y = self.coordinates(&data.points);
        let terms = self.profile.terms(y.view());
        let distance = |ridge: usize| {
            let powers = Array2::from_shape_fn((y.nrows(), degree + 1), |(row, power)| {
                y[[row, ridge]].powi(power as i32)
            });
            let rest =
                LeastSquares::new(powers.view())?.residual(terms.slice(s![.., ridge..=ridge]));
            Ok(rms(&rest.column(0).to_vec()))
        };
        (0..y.ncols()).map(distance).collect()
    }

    /// For each ridge, about how much its series leaves out.
    pub fn tails(&self) -> Vec<f64> {
        let coefficients = self.profile.coefficients();
        let tail = |(row, shape): (ArrayView1<f64>, &Shape)| match shape.degree.checked_sub(TAIL) {
            Some(first) => linalg::largest_magnitude(row.slice(s![first..shape.degree])),
            None => 0.0,
        };
        coefficients
            .rows()
            .into_iter()
            .zip(&self.draft.shapes)
            .map(tail)
            .collect()
    }
}

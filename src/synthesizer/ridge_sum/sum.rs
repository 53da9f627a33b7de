//! A sum of ridges fitted to a table of values.

use std::f64::consts::PI;
use std::rc::Rc;

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};

use crate::data::{Directions, Samples, Subspace};
use crate::domain::Domain;
use crate::error::Result;
use crate::fitting::{Projection, Series, Table};
use crate::linalg::{self, LeastSquares};
use crate::model::{Additive, Focus, ProfileFunction, Scale};
use crate::real::Real;
use crate::statistics::{rms, standard_deviation};

/// From a start as good as the Hessians', three steps reach rounding.
const GAUSS_NEWTON_STEPS: usize = 8;

/// A step that leaves more than this share of the misfit is the last.
const STALLED_STEP: f64 = 0.95;

/// What a step by the angle t neglects is at most this times t^2, for the steepest profiles.
const SECOND_ORDER: f64 = 100.0;

/// The last coefficients of a series show its error; several, since a symmetric profile has zeros.
/// Those of waves rise and fall, so a long series has one more for each so many degrees.
const TAIL: usize = 3;
const DEGREES_PER_TAIL: usize = 40;

/// The widest gap between samples, in the phase of the highest term: under a whole wave.
const WIDEST_GAP: f64 = 1.5 * PI;

/// Data that come within this share of the reach of a ridge cover its whole range.
const UNSEEN_SHARE: f64 = 0.05;

/// The form of one ridge's series.
#[derive(Clone, Copy, Debug)]
pub(super) struct Shape {
    pub degree: usize,
    pub focus: Option<Focus>,
    /// Whether most Hessians showed its curvature, as they must if it oscillates.
    pub is_curved: bool,
    /// Whether the profile was seen to rise and fall many times.
    pub oscillates: bool,
}

impl Shape {
    pub fn plain(degree: usize) -> Self {
        Self {
            degree,
            focus: None,
            is_curved: false,
            oscillates: false,
        }
    }
}

/// What is to be fitted. Directions are rows over the inputs of the span.
#[derive(Clone, Debug)]
pub(super) struct Draft {
    /// Orthonormal rows, within whose span the ridges may turn.
    pub frame: Array2<f64>,
    pub ridges: Array2<f64>,
    pub shapes: Vec<Shape>,
}

#[derive(Clone)]
pub(super) struct Sum {
    pub draft: Draft,
    pub profile: Additive,
    /// The standard error of a value, allowing for the unknowns; infinite if there are too many.
    pub misfit: f64,
    /// The factored fit, from which a Gauss-Newton step starts.
    solved: Rc<Solved>,
}

struct Solved {
    table: Table,
    series: Series,
    projection: Projection,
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

    /// Chebyshev nodes of each chosen ridge's series, as the ridge and a share of its reach. For a
    /// degree, `layout` gives their number and the place of each in its interval, from 0 to 1.
    pub fn stops(
        &self,
        chosen: &[usize],
        layout: fn(usize) -> (usize, f64),
        domain: &Domain,
    ) -> Vec<(usize, f64)> {
        let series = self.series(domain);
        let stops = |&ridge: &usize| {
            let (scale, degree) = series.0[ridge];
            let (count, place) = layout(degree);
            let node = move |index: usize| (PI * (index as f64 + place) / count as f64).cos();
            (0..count).map(move |index| (ridge, scale.to_range(node(index)) / scale.range.1))
        };
        chosen.iter().flat_map(stops).collect()
    }

    /// Fits the profiles, and leaves the directions as they are.
    pub fn fit(self, data: &Samples<f64>, domain: &Domain) -> Result<Sum> {
        let series = self.series(domain);
        self.fit_series(data, series, None)
    }

    /// As [`fit`](Self::fit), but each range ends a little beyond where failed runs ended the data: as
    /// far as its series magnifies errors by `growth`. Further out it would be wild.
    pub fn fit_where_seen(self, data: &Samples<f64>, growth: f64, domain: &Domain) -> Result<Sum> {
        let mut series = self.series(domain);
        let y = linalg::product(data.points(), self.ridges.t());
        for ((scale, degree), y) in series.0.iter_mut().zip(y.columns()) {
            let reach = scale.range.1;
            let last = |sign: f64| sign * y.fold(f64::MIN, |last, &y| last.max(sign * y));
            let seen = Scale::new((last(-1.0), last(1.0)), scale.focus);
            let margin = (growth.max(1.0).acosh() / *degree as f64).cosh();
            let end = |sign: f64| match sign * last(sign) < (1.0 - UNSEEN_SHARE) * reach {
                true => seen.to_range(sign * margin).clamp(-reach, reach),
                false => sign * reach,
            };
            if *degree > 2 && seen.range.0 < seen.range.1 {
                *scale = Scale::new((end(-1.0), end(1.0)), scale.focus);
            }
        }
        self.fit_series(data, series, None)
    }

    fn fit_series(self, data: &Samples<f64>, series: Series, near: Option<&Sum>) -> Result<Sum> {
        let in_frame = |rows| linalg::product(rows, self.frame.t());
        let table = Table::new(in_frame(data.points()), data.values(), None);
        let ridges = in_frame(self.ridges.view());
        let projection = match near {
            Some(sum) => sum.solved.projection.nearby(&table, &series, ridges)?,
            None => Projection::new(&table, &series, ridges)?,
        };
        let solved = Solved {
            table,
            series,
            projection,
        };
        Sum::new(self, solved)
    }

    /// Fits directions and profiles together.
    pub fn refine(self, data: &Samples<f64>, domain: &Domain) -> Result<Sum> {
        self.fit(data, domain)?.refine(data, domain)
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
    fn new(draft: Draft, solved: Solved) -> Result<Self> {
        let Solved {
            table,
            series,
            projection,
        } = &solved;
        let unknowns =
            projection.coefficients.len() + draft.ridges.nrows() * (draft.frame.nrows() - 1);
        let spare = table.len().saturating_sub(unknowns) as f64 / table.len() as f64;
        Ok(Self {
            profile: series.profile(projection.coefficients.view(), table.offset, table.scale)?,
            misfit: if spare > 0.0 {
                projection.misfit() * table.scale / spare.sqrt()
            } else {
                f64::INFINITY
            },
            draft,
            solved: Rc::new(solved),
        })
    }

    /// Turns the ridges too. `data` are those of the fit.
    pub fn refine(&self, data: &Samples<f64>, domain: &Domain) -> Result<Self> {
        let Solved { table, series, .. } = &*self.solved;
        let mut projection = self.solved.projection.clone();
        for _ in 0..GAUSS_NEWTON_STEPS {
            let (before, from) = (projection.misfit(), projection.directions.clone());
            projection = projection.refine(table, series, 1)?;
            let turn = linalg::largest_magnitude((from - &projection.directions).view());
            let after = projection.misfit();
            if after > STALLED_STEP * before || SECOND_ORDER * turn * turn < after {
                break;
            }
        }
        let draft = Draft {
            ridges: linalg::product(projection.directions.view(), self.draft.frame.view()),
            ..self.draft.clone()
        };
        let solved = Solved {
            table: table.clone(),
            series: series.clone(),
            projection,
        };
        let turned = Self::new(draft.clone(), solved)?;
        // On a box the range of each ridge has moved with it.
        match domain.is_ball() {
            true => Ok(turned),
            false => turned.with_ridges(draft.frame, draft.ridges, data, domain),
        }
    }

    /// With the profiles fitted again to the same data, for slightly different ridges.
    pub fn with_ridges(
        &self,
        frame: Array2<f64>,
        ridges: Array2<f64>,
        data: &Samples<f64>,
        domain: &Domain,
    ) -> Result<Self> {
        let draft = Draft {
            frame,
            ridges,
            shapes: self.draft.shapes.clone(),
        };
        let series = draft.series(domain);
        draft.fit_series(data, series, Some(self))
    }

    /// How far each ridge may be off within the frame, if the values hold a smooth error of the size
    /// `bias` and independent ones of the size `scatter`.
    pub fn angle_errors(&self, bias: f64, scatter: f64) -> Result<Array1<f64>> {
        let Solved {
            table,
            series,
            projection,
        } = &*self.solved;
        let averaged = scatter / (table.len() as f64).sqrt();
        let error = |angles: Array1<f64>| {
            bias / table.scale * linalg::largest_magnitude(angles.view())
                + averaged / table.scale * linalg::norm(angles.view())
        };
        let sensitivities = projection.sensitivities(table, series)?;
        Ok(sensitivities.into_iter().map(error).collect())
    }

    /// The standard deviation of each term over the data.
    pub fn sizes(&self, data: &Samples<f64>) -> Array1<f64> {
        let terms = self.profile.terms(self.coordinates(data.points()).view());
        terms.map_axis(Axis(0), |term| standard_deviation(&term.to_vec()))
    }

    /// g_j' at each point.
    pub fn slopes(&self, points: ArrayView2<f64>) -> Array2<f64> {
        self.profile.gradients(self.coordinates(points).view())
    }

    pub fn coordinates(&self, points: ArrayView2<f64>) -> Array2<f64> {
        linalg::product(points, self.draft.ridges.t())
    }

    pub fn predict(&self, points: ArrayView2<f64>) -> Array1<f64> {
        self.profile.values(self.coordinates(points).view())
    }

    pub fn residuals(&self, data: &Samples<f64>) -> Array1<f64> {
        &data.values() - self.predict(data.points())
    }

    /// The ridges whose range the data leave so bare somewhere that their series is free to swing.
    pub fn uncovered(&self, data: &Samples<f64>, domain: &Domain) -> Vec<usize> {
        let (y, series) = (self.coordinates(data.points()), self.draft.series(domain));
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
    pub fn error_on(&self, data: &Samples<f64>) -> f64 {
        rms(&self.residuals(data).to_vec())
    }

    /// For each ridge, how far its profile is from a polynomial of `degree`. Only the data count: a
    /// long series may be wild between them.
    pub fn distances_from(&self, degree: usize, data: &Samples<f64>) -> Result<Vec<f64>> {
        let y = self.coordinates(data.points());
        let terms = self.profile.terms(y.view());
        let distance = |ridge: usize| {
            let scale = Scale::new(self.profile.ranges()[ridge], None);
            let powers = Additive::basis(y.slice(s![.., ridge..=ridge]), &[(scale, degree)]);
            let rest =
                LeastSquares::new(powers.view())?.residual(terms.slice(s![.., ridge..=ridge]));
            Ok(rms(&rest.column(0).to_vec()))
        };
        (0..y.ncols()).map(distance).collect()
    }

    /// For each ridge, about how much its series leaves out.
    pub fn tails(&self) -> Vec<f64> {
        self.tails_at(|degree| degree)
    }

    /// The same if each series ended at a lower degree.
    pub fn tails_at(&self, end: fn(usize) -> usize) -> Vec<f64> {
        let tail = |(row, shape): (ArrayView1<f64>, &Shape)| {
            let end = end(shape.degree);
            let first = end.checked_sub(TAIL.max(end / DEGREES_PER_TAIL));
            first.map_or(0.0, |first| {
                linalg::largest_magnitude(row.slice(s![first..end]))
            })
        };
        let coefficients = self.profile.coefficients();
        let rows = coefficients.rows().into_iter();
        rows.zip(&self.draft.shapes).map(tail).collect()
    }
}

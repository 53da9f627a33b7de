//! The append-only record of every call of f.

mod given;
mod penalty;
mod point;

pub(crate) use given::leaders;
use ndarray::{Array1, Array2, ArrayView1};
use penalty::Range;
pub(crate) use point::{Point, Recipe};
use serde::ser::{SerializeStruct, Serializer};
use serde::{Deserialize, Serialize};

use crate::domain::Domain;
use crate::error::{Error, Result, require_size};
use crate::real::Real;
use crate::sensing::MAX_DENSE_ENTRIES;

/// Why a run was made, which decides how a model may use it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
// A journal's checksums hold the place of each, so new ones go last.
pub enum Role {
    /// The user had it already.
    Given,
    /// A stage chose its point.
    Chosen,
    /// It lies very near another run, and measures a slope or the noise.
    Probe,
    /// Its point was drawn at random, so it can test a model that has not seen it.
    Test,
}

/// One call of f.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Run<T: Real = f64> {
    pub(crate) point: Point<T>,
    /// Why it was made.
    pub role: Role,
    /// What f returned, one entry for each output, or why it failed.
    pub outputs: std::result::Result<Vec<T>, String>,
}

impl<T: Real> Run<T> {
    /// One from a journal, at a `point` in the user's units.
    pub(crate) fn recorded(point: Array1<T>, role: Role, outcome: Result<T, String>) -> Self {
        Self {
            point: Point::Recorded(point),
            role,
            outputs: outcome.map(|value| vec![value]),
        }
    }

    /// The same run, as if the user had given it.
    pub(crate) fn into_given(self) -> Self {
        Self {
            point: match self.point {
                Point::Recorded(point) => Point::Given(point),
                other => other,
            },
            role: if self.role == Role::Probe {
                Role::Probe
            } else {
                Role::Given
            },
            ..self
        }
    }

    /// The first output, unless the run failed.
    pub fn value(&self) -> Option<T> {
        self.outputs.as_ref().ok()?.first().copied()
    }
}

/// Every call of f in order, after the runs that were given. Gradients that f supplies are not in it.
///
/// A point is kept as the way to make it where it can be, so probes in a million inputs take little
/// memory until [`x`](Self::x) writes them out.
///
/// ```
/// use ridgefn::{Domain, Pipeline, ndarray::ArrayView1};
///
/// let (f, domain) = (|x: ArrayView1<f64>| x[0] * x[1], Domain::boxed([(1.0, 2.0); 5])?);
/// let first = Pipeline::learn().budget(30).fit(f, &domain)?;
/// let (x, y) = (first.runs.x()?, first.runs.y());
/// assert_eq!((x.dim(), y[7]), ((30, 5), f(x.row(7))));
///
/// let second = Pipeline::learn().runs(&x, &y).budget(20).fit(f, &domain)?;
/// assert_eq!((second.queries.total(), second.runs.len()), (20, 50));
/// # Ok::<(), ridgefn::Error>(())
/// ```
#[derive(Clone, Debug, Deserialize)]
#[serde(bound = "")]
pub struct Runs<T: Real = f64> {
    domain: Domain,
    runs: Vec<Run<T>>,
    /// Of the values that cannot be penalties.
    ordinary: Range,
    unreadable: usize,
}

/// Its serde form writes every point out, up to this many entries in all, and beyond that none.
const MOST_WRITTEN_ENTRIES: usize = 1 << 25;

impl<T: Real> Serialize for Runs<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let mut runs = self.runs.clone();
        if self.len().saturating_mul(self.domain.inputs()) > MOST_WRITTEN_ENTRIES {
            runs.iter_mut().for_each(|run| run.point = Point::Dropped);
        }
        let mut fields = serializer.serialize_struct("Runs", 4)?;
        fields.serialize_field("domain", &self.domain)?;
        fields.serialize_field("runs", &runs)?;
        fields.serialize_field("ordinary", &self.ordinary)?;
        fields.serialize_field("unreadable", &self.unreadable)?;
        fields.end()
    }
}

impl<T: Real> Runs<T> {
    pub(crate) fn new(domain: Domain) -> Self {
        Self {
            domain,
            runs: Vec::new(),
            ordinary: Range::default(),
            unreadable: 0,
        }
    }

    pub(crate) fn push(
        &mut self,
        point: Point<T>,
        role: Role,
        outcome: std::result::Result<T, String>,
    ) {
        self.extend([Run {
            point,
            role,
            outputs: outcome.map(|value| vec![value]),
        }]);
    }

    pub(crate) fn extend(&mut self, runs: impl IntoIterator<Item = Run<T>>) {
        for run in runs {
            if let Some(value) = run.value() {
                self.ordinary.include(value.f64(), run.role != Role::Probe);
            }
            self.runs.push(run);
        }
    }

    /// Takes out the runs from the `first` on. Their values still tell what a penalty is.
    pub(crate) fn split_off(&mut self, first: usize) -> Vec<Run<T>> {
        self.runs.split_off(first)
    }

    /// Puts back runs that were split off.
    pub(crate) fn restore(&mut self, runs: impl IntoIterator<Item = Run<T>>) {
        self.runs.extend(runs);
    }

    pub(crate) fn with_unreadable(self, unreadable: usize) -> Self {
        Self { unreadable, ..self }
    }

    /// The calls that [`load`](Self::load) left out because the journal lacks their points, as one of
    /// version 1 does.
    pub fn unreadable(&self) -> usize {
        self.unreadable
    }

    /// Where the runs were made, with the names of the inputs.
    pub fn domain(&self) -> &Domain {
        &self.domain
    }

    /// The number of runs, failed ones included.
    pub fn len(&self) -> usize {
        self.runs.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    /// Each run, oldest first.
    pub fn as_slice(&self) -> &[Run<T>] {
        &self.runs
    }

    /// The points, one a row, in the user's units and exactly as f got them. It fails if they were
    /// too many to keep; the manual's page on limits says when.
    pub fn x(&self) -> Result<Array2<T>> {
        let shape = [self.len(), self.domain.inputs()];
        require_size(
            "runs times inputs",
            &shape,
            MAX_DENSE_ENTRIES,
            "read one point at a time",
        )?;
        let mut x = Array2::zeros(shape);
        for (index, mut row) in x.rows_mut().into_iter().enumerate() {
            row.assign(&self.point(index)?);
        }
        Ok(x)
    }

    /// One row of [`x`](Self::x).
    pub fn point(&self, index: usize) -> Result<Array1<T>> {
        let point = self
            .runs
            .get(index)
            .map_or(&Point::Dropped, |run| &run.point);
        point.in_units(&self.domain).ok_or_else(|| {
            let rule = format_args!(
                "only those of the {} runs are, within the limit on their size",
                self.len()
            );
            Error::invalid(format_args!("the point of run {index}"), "not kept", rule)
        })
    }

    /// The value of f in each run, and NaN where it failed.
    pub fn y(&self) -> Array1<T> {
        self.runs
            .iter()
            .map(|run| run.value().unwrap_or(T::nan()))
            .collect()
    }

    /// A run's point in normalised coordinates, if it was kept.
    pub(crate) fn normalised(&self, index: usize) -> Option<Array1<T>> {
        self.runs[index].point.normalised(&self.domain)
    }

    /// Whether a value is one that a simulator returns in place of an answer, such as -999 or 1e30.
    pub(crate) fn is_penalty(&self, value: T) -> bool {
        self.ordinary.is_penalty(value.f64())
    }

    /// A run's value, unless it failed or is a penalty.
    pub(crate) fn sound_value(&self, index: usize) -> Option<T> {
        self.runs[index]
            .value()
            .filter(|&value| !self.is_penalty(value))
    }

    /// Whether the sound values are not all the same, up to rounding.
    pub(crate) fn vary(&self) -> bool {
        let mut values = (0..self.len()).filter_map(|index| self.sound_value(index));
        let rounding = T::of(8.0) * T::epsilon();
        values
            .next()
            .is_some_and(|first| values.any(|value| (value - first).abs() > rounding * first.abs()))
    }

    /// How many runs were given, and how many drawn at random since.
    pub(crate) fn given_and_tests(&self) -> (usize, usize) {
        let given = self
            .runs
            .partition_point(|run| matches!(run.point, Point::Given(_)));
        (
            given,
            self.runs
                .iter()
                .filter(|run| run.role == Role::Test)
                .count(),
        )
    }

    /// Each penalty value, and how often it came.
    pub(crate) fn penalties(&self) -> Vec<(f64, usize)> {
        let values = self.runs.iter().filter_map(Run::value);
        let mut values = Vec::from_iter(values.filter(|&value| self.is_penalty(value)).map(T::f64));
        values.sort_by(f64::total_cmp);
        values
            .chunk_by(|a, b| a == b)
            .map(|same| (same[0], same.len()))
            .collect()
    }
}

impl Error {
    /// The runs that had finished when this error ended a run, unless a journal has them. `T` is the
    /// precision of that run.
    ///
    /// ```
    /// use ridgefn::{Domain, Outcome, Pipeline, ndarray::ArrayView1};
    ///
    /// let (f, domain) = (|x: ArrayView1<f64>| x[0] * x[1], Domain::cube(5)?);
    /// let mut calls = 0..40;
    /// let limited = |x: ArrayView1<f64>| match calls.next() {
    ///     Some(_) => Outcome::Value(f(x)),
    ///     None => Outcome::Abort("out of time".into()),
    /// };
    /// let error = Pipeline::learn().fit(limited, &domain).unwrap_err();
    /// let runs = error.runs::<f64>().unwrap();
    /// let fit = Pipeline::learn().runs(&runs.x()?, &runs.y()).fit(f, &domain)?;
    /// assert_eq!(fit.runs.len(), 40 + fit.queries.total());
    /// # Ok::<(), ridgefn::Error>(())
    /// ```
    pub fn runs<T: Real>(&self) -> Option<&Runs<T>> {
        self.salvaged()?.downcast_ref()
    }

    pub(crate) fn with_runs<T: Real>(self, runs: Runs<T>) -> Self {
        self.salvaging(runs.len(), std::sync::Arc::new(runs))
    }
}

/// The largest difference in any coordinate.
pub(crate) fn distance<T: Real>(a: ArrayView1<T>, b: ArrayView1<T>) -> f64 {
    crate::linalg::largest_magnitude((&a - &b).view()).f64()
}

//! The result of a run.

use numpy::{IntoPyArray, PyArray1, PyArray2, ToPyArray};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde::{Serialize, de::DeserializeOwned};

use crate::guard::compute;
use crate::model::Model;
use crate::runs::Runs;

#[pyclass(frozen, module = "ridgefn._native")]
pub struct Fit(pub ridgefn::Fit<f64>);

type Failure<'py> = (usize, String, Option<Bound<'py, PyArray1<f64>>>);

/// Estimates, with their lower and upper ends.
type Intervals = Vec<(f64, f64, f64)>;

type Dots = Vec<(f64, f64)>;

/// Pickles hold CBOR, which unlike JSON keeps infinities.
pub fn pickled(value: &impl Serialize) -> PyResult<(Vec<u8>,)> {
    let mut bytes = Vec::new();
    ciborium::into_writer(value, &mut bytes)
        .map_err(|error| PyValueError::new_err(error.to_string()))?;
    Ok((bytes,))
}

pub fn unpickled<V: DeserializeOwned>(bytes: &[u8]) -> PyResult<V> {
    ciborium::from_reader(bytes).map_err(|error| {
        PyValueError::new_err(format!(
            "this was not pickled by this release of ridgefn ({error}); \
             `save`, `load` and journals work between releases"
        ))
    })
}

#[pymethods]
impl Fit {
    #[new]
    fn from_bytes(bytes: &[u8]) -> PyResult<Self> {
        unpickled(bytes).map(Self)
    }

    fn __getnewargs__(&self) -> PyResult<(Vec<u8>,)> {
        pickled(&self.0)
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }

    /// The eigenvalues, the distances, and both as a table.
    fn bootstrap(
        &self,
        py: Python<'_>,
        replicates: usize,
    ) -> PyResult<(Intervals, Intervals, String)> {
        let found = compute(py, || self.0.bootstrap(replicates))?;
        let [eigenvalues, distances] = [&found.eigenvalues, &found.distances].map(|intervals| {
            intervals
                .iter()
                .map(|interval| (interval.estimate, interval.lower, interval.upper))
                .collect()
        });
        Ok((eigenvalues, distances, found.to_string()))
    }

    #[getter]
    fn model(&self) -> Model {
        Model(self.0.model.clone())
    }

    #[getter]
    fn verdict(&self) -> String {
        self.0.verdict().to_string()
    }

    #[getter]
    fn advice(&self) -> String {
        self.0.advice()
    }

    #[getter]
    fn unexplained(&self) -> Option<f64> {
        self.0.check.unexplained()
    }

    #[getter]
    fn unexplained_interval(&self) -> Option<(f64, f64)> {
        self.0.unexplained_interval()
    }

    #[getter]
    fn forecast(&self) -> Option<f64> {
        self.0.check.forecast
    }

    /// The kind of each, and its sentence.
    #[getter]
    fn findings(&self) -> Vec<(&'static str, String)> {
        let findings = self.0.findings.iter();
        findings
            .map(|finding| (finding.kind(), finding.to_string()))
            .collect()
    }

    #[getter]
    fn weight_margins<'py>(&self, py: Python<'py>) -> Option<Bound<'py, PyArray2<f64>>> {
        self.0
            .weight_margins()
            .map(|margins| margins.into_pyarray(py))
    }

    /// The runs and the model's curve.
    fn summary_plot(&self, py: Python<'_>) -> PyResult<Option<(Dots, Dots)>> {
        compute(py, || {
            Ok(self.0.summary_plot().map(|plot| (plot.runs, plot.curve)))
        })
    }

    #[getter]
    fn runs(&self) -> Runs {
        Runs(self.0.runs.clone())
    }

    #[getter]
    fn replayed(&self) -> usize {
        self.0.replayed
    }

    #[getter]
    fn noise(&self) -> Option<f64> {
        self.0.noise
    }

    #[getter]
    fn seed(&self) -> u64 {
        self.0.seed
    }

    #[getter]
    fn queries(&self) -> usize {
        self.0.queries.total()
    }

    #[getter]
    fn batches(&self) -> usize {
        self.0.queries.batches
    }

    #[getter]
    fn queries_by_phase(&self) -> [(&'static str, usize); 4] {
        let queries = self.0.queries;
        [
            ("calibration", queries.calibration),
            ("sampling", queries.sampling),
            ("profile", queries.profile),
            ("check", queries.check),
        ]
    }

    #[getter]
    fn failures<'py>(&self, py: Python<'py>) -> Vec<Failure<'py>> {
        let failures = self.0.failures.iter().map(|failure| {
            let point = failure.point.as_ref().map(|point| point.to_pyarray(py));
            (failure.query, failure.reason.clone(), point)
        });
        failures.collect()
    }
}

//! The record of calls, from a fit, an exception or a journal.

use std::path::PathBuf;

use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::prelude::*;

use crate::domain::Domain;
use crate::fit::{pickled, unpickled};
use crate::guard::compute;

#[pyclass(frozen, module = "ridgefn._native")]
pub struct Runs(pub ridgefn::Runs<f64>);

#[pymethods]
impl Runs {
    #[new]
    fn from_bytes(bytes: &[u8]) -> PyResult<Self> {
        unpickled(bytes).map(Self)
    }

    fn __getnewargs__(&self) -> PyResult<(Vec<u8>,)> {
        pickled(&self.0)
    }

    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        compute(py, || ridgefn::Runs::load(path)).map(Self)
    }

    fn points<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray2<f64>>> {
        Ok(compute(py, || self.0.x())?.into_pyarray(py))
    }

    #[getter]
    fn values<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        self.0.y().into_pyarray(py)
    }

    #[getter]
    fn domain(&self) -> Domain {
        Domain(self.0.domain().clone())
    }

    #[getter]
    fn unreadable(&self) -> usize {
        self.0.unreadable()
    }
}

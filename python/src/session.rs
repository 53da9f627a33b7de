//! Ask and tell.

use numpy::{IntoPyArray, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use ridgefn::Pipeline;

use crate::domain::Domain;
use crate::fit::Fit;
use crate::guard::{Raised, compute};
use crate::pipeline::Settings;

#[pyclass(frozen, module = "ridgefn._native")]
pub struct Session(ridgefn::Session<f64>);

#[pymethods]
impl Session {
    /// The settings have no callback, so there is no exception to carry.
    #[new]
    fn new(py: Python<'_>, domain: &Domain, settings: Settings<'_>) -> PyResult<Self> {
        let builder = settings.apply(Pipeline::learn(), &Raised::default());
        compute(py, || builder.session(&domain.0)).map(Self)
    }

    fn ask<'py>(&self, py: Python<'py>) -> PyResult<(Vec<u64>, Bound<'py, PyArray2<f64>>)> {
        let asked = compute(py, || self.0.ask())?;
        Ok((asked.ids, asked.x.into_pyarray(py)))
    }

    fn tell(
        &self,
        py: Python<'_>,
        ids: Vec<u64>,
        y: PyReadonlyArray1<f64>,
        x: Option<PyReadonlyArray2<f64>>,
    ) -> PyResult<()> {
        let (y, x) = (y.as_array(), x.as_ref().map(|x| x.as_array()));
        compute(py, || match x {
            Some(x) => self.0.tell_at(&ids, x, y),
            None => self.0.tell(&ids, y),
        })
    }

    fn fit(&self, py: Python<'_>) -> PyResult<Fit> {
        compute(py, || self.0.fit()).map(Fit)
    }
}

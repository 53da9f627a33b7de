//! Bounds, names and scales.

use numpy::PyReadonlyArray2;
use pyo3::prelude::*;

use crate::guard::compute;

#[pyclass(frozen, module = "ridgefn._native")]
pub struct Domain(pub ridgefn::Domain);

#[pymethods]
impl Domain {
    #[staticmethod]
    fn ball(py: Python<'_>, dim: usize, radius: f64) -> PyResult<Self> {
        compute(py, || ridgefn::Domain::ball_of_radius(dim, radius)).map(Self)
    }

    /// `pairs` is d x 2.
    #[staticmethod]
    fn boxed(
        py: Python<'_>,
        pairs: PyReadonlyArray2<f64>,
        names: Option<Vec<String>>,
    ) -> PyResult<Self> {
        let pairs = pairs.as_array();
        let pairs = pairs.rows().into_iter().map(|pair| (pair[0], pair[1]));
        compute(py, || match names {
            Some(names) => ridgefn::Domain::boxed_with_names(pairs, names),
            None => ridgefn::Domain::boxed(pairs),
        })
        .map(Self)
    }

    fn with_names(&self, py: Python<'_>, names: Vec<String>) -> PyResult<Self> {
        compute(py, || self.0.clone().with_names(names)).map(Self)
    }

    fn with_log_scales(&self, py: Python<'_>, inputs: Vec<usize>) -> PyResult<Self> {
        compute(py, || self.0.clone().with_log_scales(inputs)).map(Self)
    }

    #[getter]
    fn inputs(&self) -> usize {
        self.0.inputs()
    }

    #[getter]
    fn names(&self) -> Vec<String> {
        (0..self.0.inputs())
            .map(|input| self.0.name(input))
            .collect()
    }
}

//! Predicting, saving and loading.

use std::path::PathBuf;

use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray2, ToPyArray};
use pyo3::prelude::*;

use crate::domain::Domain;
use crate::function::Direct;
use crate::guard::{Raised, compute};

type Points<'py> = PyReadonlyArray2<'py, f64>;
type Vector<'py, T = f64> = Bound<'py, PyArray1<T>>;
type Matrix<'py> = Bound<'py, PyArray2<f64>>;

/// Converting `float32` points would take longer than predicting at them.
#[derive(FromPyObject)]
enum AnyPoints<'py> {
    Double(Points<'py>),
    Single(PyReadonlyArray2<'py, f32>),
}

/// Runs `$work` on a view of the points, in whichever precision they have.
macro_rules! on_any {
    ($points:expr, |$view:ident| $work:expr) => {
        match $points {
            AnyPoints::Double(points) => {
                let $view = points.as_array();
                compute(points.py(), || $work)
            }
            AnyPoints::Single(points) => {
                let $view = points.as_array();
                compute(points.py(), || $work)
            }
        }
    };
}

#[pyclass(frozen, module = "ridgefn._native")]
pub struct Model(pub ridgefn::Model<f64>);

#[pymethods]
impl Model {
    #[new]
    fn from_json(py: Python<'_>, text: &str) -> PyResult<Self> {
        compute(py, || ridgefn::Model::from_json(text)).map(Self)
    }

    fn __getnewargs__(&self, py: Python<'_>) -> PyResult<(String,)> {
        Ok((compute(py, || self.0.to_json())?,))
    }

    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        compute(py, || ridgefn::Model::load(path)).map(Self)
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        compute(py, || self.0.save(path))
    }

    #[getter]
    fn domain(&self) -> Domain {
        Domain(self.0.domain().clone())
    }

    #[getter]
    fn rank(&self) -> usize {
        self.0.subspace().rank()
    }

    #[getter]
    fn has_profile(&self) -> bool {
        self.0.profile().function().is_some()
    }

    #[getter]
    fn directions<'py>(&self, py: Python<'py>) -> Matrix<'py> {
        self.0.directions().into_pyarray(py)
    }

    #[getter]
    fn directions_in_units<'py>(&self, py: Python<'py>) -> Matrix<'py> {
        self.0.directions_in_units().into_pyarray(py)
    }

    #[getter]
    fn quadratic_span<'py>(&self, py: Python<'py>) -> Matrix<'py> {
        self.0.quadratic_span().into_pyarray(py)
    }

    #[getter]
    fn linear_part<'py>(&self, py: Python<'py>) -> Option<Vector<'py>> {
        self.0.linear_part().map(|row| row.into_pyarray(py))
    }

    #[getter]
    fn eigenvalues<'py>(&self, py: Python<'py>) -> Vector<'py> {
        self.0.subspace().eigenvalues().to_pyarray(py)
    }

    #[getter]
    fn activity<'py>(&self, py: Python<'py>) -> Vector<'py> {
        self.0.activity().into_pyarray(py)
    }

    #[getter]
    fn ranked_inputs(&self) -> Vec<(String, f64)> {
        self.0.ranked_inputs()
    }

    fn predict<'py>(&self, py: Python<'py>, points: AnyPoints<'py>) -> PyResult<Vector<'py>> {
        Ok(on_any!(points, |view| self.0.predict_in_f64(view))?.into_pyarray(py))
    }

    fn predict_with_std<'py>(&self, points: Points<'py>) -> PyResult<(Vector<'py>, Vector<'py>)> {
        let (py, points) = (points.py(), points.as_array());
        let (means, deviations) = compute(py, || self.0.predict_with_std(points))?;
        Ok((means.into_pyarray(py), deviations.into_pyarray(py)))
    }

    fn predict_with<'py>(&self, f: Direct, points: Points<'py>) -> PyResult<Vector<'py>> {
        let (py, points, raised) = (points.py(), points.as_array(), Raised::default());
        let values = raised.compute(py, || self.0.predict_with(|x| f.call(x, &raised), points))?;
        Ok(values.into_pyarray(py))
    }

    fn gradients<'py>(&self, points: Points<'py>) -> PyResult<Matrix<'py>> {
        let (py, points) = (points.py(), points.as_array());
        Ok(compute(py, || self.0.gradients(points))?.into_pyarray(py))
    }

    fn coordinates<'py>(&self, py: Python<'py>, points: AnyPoints<'py>) -> PyResult<Matrix<'py>> {
        Ok(on_any!(points, |view| self.0.coordinates(view))?.into_pyarray(py))
    }

    fn extrapolates<'py>(&self, points: Points<'py>) -> PyResult<Vector<'py, bool>> {
        let (py, points) = (points.py(), points.as_array());
        Ok(compute(py, || self.0.extrapolates(points))?.into_pyarray(py))
    }
}

#[pyfunction]
pub fn subspace_distance(a: Points<'_>, b: Points<'_>) -> PyResult<f64> {
    let (py, a, b) = (a.py(), a.as_array(), b.as_array());
    compute(py, || ridgefn::subspace_distance(a, b))
}

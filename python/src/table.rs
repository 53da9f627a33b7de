//! Fits from runs that already exist.

use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::domain::Domain;
use crate::fit::Fit;
use crate::guard::compute;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Options {
    domain: Option<Py<Domain>>,
    names: Option<Vec<String>>,
    rank: Option<usize>,
    tolerance: Option<f64>,
    seed: u64,
}

/// The two kinds of table have these setters, and no trait in common.
macro_rules! fit {
    ($py:expr, $table:expr, $options:expr) => {{
        let mut table = $table
            .domain($options.domain.map(|domain| domain.get().0.clone()))
            .rank($options.rank)
            .tolerance($options.tolerance)
            .seed($options.seed);
        if let Some(names) = $options.names {
            table = table.names(names);
        }
        compute($py, || table.fit()).map(Fit)
    }};
}

#[pyfunction]
pub fn from_gradients(
    gradients: PyReadonlyArray2<f64>,
    points: Option<PyReadonlyArray2<f64>>,
    options: Options,
) -> PyResult<Fit> {
    let points = points.as_ref().map(|points| points.as_array());
    let table = ridgefn::from_gradients(gradients.as_array()).points(points);
    fit!(gradients.py(), table, options)
}

#[pyfunction]
pub fn from_samples(
    inputs: PyReadonlyArray2<f64>,
    outputs: PyReadonlyArray1<f64>,
    max_degree: Option<usize>,
    options: Options,
) -> PyResult<Fit> {
    let table = ridgefn::from_samples(inputs.as_array(), outputs.as_array());
    fit!(inputs.py(), table.max_degree(max_degree), options)
}

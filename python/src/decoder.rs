//! The library's decoders by name, and a Python function as one.

use numpy::ndarray::Array2;
use numpy::{Element, IntoPyArray, PyArray2, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use ridgefn::decoder::{
    BackProjection, BasisPursuit, Column, Iht, JointPursuit, LeastSquares, LpBasisPursuit, Omp,
    SparseBayes, System,
};
use ridgefn::{Error, Real, Result, SparseDecoder, Stage};

use crate::guard::Raised;

#[derive(FromPyObject)]
pub enum Decoder {
    Library(Library),
    Python(Py<PyAny>),
}

/// The fields of a dataclass in `ridgefn/_decoders.py`. Each decoder reads only some of them.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Library {
    #[pyo3(from_py_with = kind_of)]
    kind: Kind,
    tolerance: Option<f64>,
    max_sparsity: Option<usize>,
    sparsity: usize,
    max_iterations: Option<usize>,
}

enum Kind {
    BackProjection,
    BasisPursuit,
    Iht,
    JointPursuit,
    LeastSquares,
    LpBasisPursuit,
    Omp,
    SparseBayes,
}

fn kind_of(name: &Bound<'_, PyAny>) -> PyResult<Kind> {
    Ok(match name.extract()? {
        "BackProjection" => Kind::BackProjection,
        "BasisPursuit" => Kind::BasisPursuit,
        "Iht" => Kind::Iht,
        "JointPursuit" => Kind::JointPursuit,
        "LeastSquares" => Kind::LeastSquares,
        "LpBasisPursuit" => Kind::LpBasisPursuit,
        "Omp" => Kind::Omp,
        "SparseBayes" => Kind::SparseBayes,
        other => return Err(PyValueError::new_err(format!("no decoder is {other}"))),
    })
}

impl Decoder {
    pub fn build<T: Real + Element>(self, raised: &Raised) -> Box<dyn SparseDecoder<T>> {
        match self {
            Self::Library(library) => library.build(),
            Self::Python(solve) => Box::new(PythonDecoder {
                solve,
                raised: raised.clone(),
            }),
        }
    }
}

impl Library {
    fn build<T: Real>(self) -> Box<dyn SparseDecoder<T>> {
        // Boxes a decoder, after calling the setter of each option that was given.
        macro_rules! with {
            ($decoder:expr, $($option:ident),+) => {{
                let decoder = $decoder;
                $(let decoder = self.$option.map_or(decoder, |value| decoder.$option(value));)+
                Box::new(decoder)
            }};
        }
        match self.kind {
            Kind::BackProjection => with!(BackProjection::default(), tolerance),
            Kind::BasisPursuit => with!(BasisPursuit::default(), tolerance),
            Kind::Iht => with!(Iht::new(self.sparsity), tolerance, max_iterations),
            Kind::JointPursuit => with!(JointPursuit::default(), tolerance, max_sparsity),
            Kind::LeastSquares => with!(LeastSquares::default(), tolerance),
            Kind::LpBasisPursuit => with!(LpBasisPursuit::default(), tolerance),
            Kind::Omp => with!(Omp::default(), tolerance, max_sparsity),
            Kind::SparseBayes => Box::new(SparseBayes),
        }
    }
}

/// `solve(phi, y)` returns the d x n array x, in the precision of its arguments.
struct PythonDecoder {
    solve: Py<PyAny>,
    raised: Raised,
}

impl Stage for PythonDecoder {}

impl<T: Real + Element> SparseDecoder<T> for PythonDecoder {
    fn decode(&self, system: &System<T>) -> Result<Vec<Column<T>>> {
        let (phi, y) = (system.phi().to_dense(), system.y().to_owned());
        let x = crate::relay::attach(|py| {
            let arguments = (phi.into_pyarray(py), y.into_pyarray(py));
            let x = self.raised.relay.call(self.solve.bind(py), arguments)?;
            Ok(x.extract::<PyReadonlyArray2<T>>()?.as_array().to_owned())
        });
        let x = x.map_err(|exception| Error::Aborted {
            reason: self.raised.keep(exception).into(),
        })?;
        system.columns_of(x.view())
    }
}

/// x, each column's residual and reason for stopping, and the variances of x if they are known.
type Decoded<'py> = (
    Bound<'py, PyAny>,
    Vec<f64>,
    Vec<String>,
    Option<Bound<'py, PyArray2<f64>>>,
);

/// `phi` and `y` are both `float64` or both `float32`.
#[pyfunction]
pub fn decode<'py>(
    phi: &Bound<'py, PyAny>,
    y: &Bound<'py, PyAny>,
    decoder: Decoder,
) -> PyResult<Decoded<'py>> {
    match phi.cast::<PyArray2<f32>>() {
        Ok(_) => solve::<f32>(phi.extract()?, y.extract()?, decoder),
        Err(_) => solve::<f64>(phi.extract()?, y.extract()?, decoder),
    }
}

fn solve<'py, T: Real + Element>(
    phi: PyReadonlyArray2<'py, T>,
    y: PyReadonlyArray2<'py, T>,
    decoder: Decoder,
) -> PyResult<Decoded<'py>> {
    let (py, raised) = (phi.py(), Raised::default());
    let (phi, y, decoder) = (phi.as_array(), y.as_array(), decoder.build(&raised));
    let solution = raised.compute(py, || decoder.solve(phi, y))?;
    let columns = solution.columns.iter();
    let (residuals, stops) = columns
        .map(|column| (column.residual.f64(), column.stop.to_string()))
        .unzip();
    let variance = |(entry, column): (usize, usize)| solution.columns[column].variance(entry);
    let variances = (!solution.x.is_empty() && variance((0, 0)).is_some()).then(|| {
        Array2::from_shape_fn(solution.x.dim(), |at| variance(at).unwrap_or(0.0)).into_pyarray(py)
    });
    Ok((
        solution.x.into_pyarray(py).into_any(),
        residuals,
        stops,
        variances,
    ))
}

//! `ridgefn._native`. The Python package checks and converts arguments, and this crate hands them on.

mod decoder;
mod domain;
mod fit;
mod function;
mod guard;
mod model;
mod pipeline;
mod relay;
mod runs;
mod session;
mod table;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        decoder::decode,
        domain::Domain,
        fit::Fit,
        guard::FunctionFailedError,
        model::{Model, subspace_distance},
        pipeline::run,
        relay::relay_to,
        runs::Runs,
        session::Session,
        table::{from_gradients, from_samples},
    };

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        crate::guard::remember_process();
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }
}

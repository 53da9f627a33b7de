//! The one way into the library: without the GIL, and with every failure made an exception.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};

use pyo3::exceptions::{PyArithmeticError, PyOSError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use ridgefn::{Error, Result};

use crate::relay::Relay;

pyo3::create_exception!(
    ridgefn,
    FunctionFailedError,
    PyRuntimeError,
    "A run of f failed where a fixed design cannot do without its value."
);

/// The process that imported the module, and so owns rayon's threads.
static IMPORTER: OnceLock<u32> = OnceLock::new();

pub fn remember_process() {
    IMPORTER.get_or_init(std::process::id);
}

/// Runs `work` with the GIL released.
pub fn compute<V: Send>(py: Python<'_>, work: impl FnOnce() -> Result<V> + Send) -> PyResult<V> {
    let ended = py.detach(|| {
        stay_on_this_thread_after_fork();
        catch_unwind(AssertUnwindSafe(work))
    });
    match ended {
        Ok(result) => result.map_err(|error| exception(py, error)),
        Err(_) => Err(PyRuntimeError::new_err(
            "a bug in ridgefn, described on standard error; please report it",
        )),
    }
}

/// A forked child inherits rayon's pool without its threads, and would wait on it for ever.
fn stay_on_this_thread_after_fork() {
    if IMPORTER.get() != Some(&std::process::id()) && rayon::current_thread_index().is_none() {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1);
        std::mem::forget(pool.use_current_thread().build());
    }
}

fn exception(py: Python<'_>, error: Error) -> PyErr {
    match error {
        Error::Io { path, source } => {
            // The kind picks the subclass, such as `FileNotFoundError`.
            let class = PyErr::from(std::io::Error::from(source.kind())).get_type(py);
            match source.raw_os_error() {
                Some(code) => PyErr::from_type(
                    class,
                    (code, source.kind().to_string(), path.into_os_string()),
                ),
                None => PyOSError::new_err(Error::Io { path, source }.to_string()),
            }
        }
        Error::FunctionFailed { query, reason } => FunctionFailedError::new_err(format!(
            "f failed at query {query}: {reason}; \
             narrow the bounds, or use `learn`, which works around failed runs"
        )),
        Error::Numerical { .. } => PyArithmeticError::new_err(error.to_string()),
        _ => PyValueError::new_err(error.to_string()),
    }
}

/// Carries the first exception of a Python callback across the library, traceback and all.
#[derive(Clone, Default)]
pub struct Raised {
    first: Arc<OnceLock<PyErr>>,
    /// Every callback of the same work goes through it.
    pub relay: Relay,
}

impl Raised {
    /// Keeps `exception`, and returns the reason for the library to abort with.
    pub fn keep(&self, exception: PyErr) -> String {
        self.first.get_or_init(|| exception);
        "Python raised an exception".to_owned()
    }

    pub fn get(&self) -> Option<&PyErr> {
        self.first.get()
    }

    /// As [`compute`], but a kept exception takes the place of the result.
    pub fn compute<V: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce() -> Result<V> + Send,
    ) -> PyResult<V> {
        let result = compute(py, work);
        self.get()
            .map_or(result, |exception| Err(exception.clone_ref(py)))
    }
}

//! Calling back into Python from a thread that may outlive the interpreter.
//!
//! Before 3.14, CPython ends such a thread with `pthread_exit` when it next wants the GIL. That
//! aborts the process if Rust frames lie below the Python code. So off the main thread,
//! `ridgefn/_threads.py` gives the library a thread of its own, which runs no Python code and
//! relays each callback to the thread that started the work.

use std::cell::OnceCell;
use std::sync::{Arc, mpsc};

use pyo3::call::PyCallArgs;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

thread_local! {
    static POST: OnceCell<Arc<Py<PyAny>>> = const { OnceCell::new() };
}

/// Work that starts on this thread hands its callbacks to `post`, which must be written in C and
/// never wait. It gets the tuple (function, arguments, [`Answer`]).
#[pyfunction]
pub fn relay_to(post: Py<PyAny>) {
    POST.with(|cell| {
        cell.get_or_init(|| Arc::new(post));
    });
}

/// The way back for the outcome of one callback.
#[pyclass(frozen, module = "ridgefn._native")]
struct Answer(mpsc::Sender<PyResult<Py<PyAny>>>);

#[pymethods]
impl Answer {
    fn set_result(&self, returned: Py<PyAny>) {
        self.0.send(Ok(returned)).ok();
    }

    fn set_exception(&self, exception: Bound<'_, PyAny>) {
        self.0.send(Err(PyErr::from_value(exception))).ok();
    }
}

/// Where the callbacks of some work run: on the spot, unless its thread called [`relay_to`].
#[derive(Clone)]
pub struct Relay(Option<Arc<Py<PyAny>>>);

impl Default for Relay {
    fn default() -> Self {
        Self(POST.with(|cell| cell.get().cloned()))
    }
}

impl Relay {
    pub fn call<'py>(
        &self,
        function: &Bound<'py, PyAny>,
        arguments: impl PyCallArgs<'py> + IntoPyObject<'py, Target = PyTuple>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let Some(post) = &self.0 else {
            return function.call1(arguments);
        };
        let (py, (sender, receiver)) = (function.py(), mpsc::channel());
        post.call1(py, ((function, arguments, Answer(sender)),))?;
        match py.detach(move || receiver.recv()) {
            Ok(outcome) => Ok(outcome?.into_bound(py)),
            Err(_) => Err(PyRuntimeError::new_err("the calling thread has ended")),
        }
    }
}

/// As [`Python::attach`]. Once the interpreter has gone, it waits for the process to end.
pub fn attach<V>(work: impl for<'py> FnOnce(Python<'py>) -> V) -> V {
    Python::try_attach(work).unwrap_or_else(|| {
        loop {
            std::thread::park();
        }
    })
}

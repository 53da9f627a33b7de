//! A Python f as a [`Function`]. The objects here are those of `ridgefn/_evaluation.py`.

use numpy::ndarray::{Array2, ArrayView1};
use numpy::{IntoPyArray, PyArray1};
use pyo3::exceptions::{PyException, PyStopIteration};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyFloat;
use ridgefn::function::Batch;
use ridgefn::{Function, Outcome};

use crate::guard::Raised;
use crate::relay::{Relay, attach};

/// A value of f, or the reason that a run failed.
#[derive(FromPyObject)]
enum Reply {
    Value(f64),
    Failed(String),
}

impl From<Reply> for Outcome<f64> {
    fn from(reply: Reply) -> Self {
        match reply {
            Reply::Value(value) => Self::Value(value),
            Reply::Failed(reason) => Self::Failed(reason),
        }
    }
}

/// Calls f at one point after another, with no Python frame in between.
#[derive(FromPyObject)]
pub struct Direct {
    f: Py<PyAny>,
    value_of: Py<PyAny>,
    failure_of: Py<PyAny>,
}

impl Direct {
    pub fn call(&self, point: ArrayView1<f64>, raised: &Raised) -> Outcome<f64> {
        attach(|py| {
            self.reply(py, point, &raised.relay).map_or_else(
                |exception| Outcome::Abort(raised.keep(exception)),
                Into::into,
            )
        })
    }

    fn reply(&self, py: Python<'_>, point: ArrayView1<f64>, relay: &Relay) -> PyResult<Reply> {
        // An f that is written in C never looks for Ctrl-C itself.
        py.check_signals()?;
        let reply = match relay.call(self.f.bind(py), (PyArray1::from_array(py, &point),)) {
            Ok(value) if value.is_instance_of::<PyFloat>() => value,
            Ok(value) => relay.call(self.value_of.bind(py), (value,))?,
            Err(exception) => relay.call(self.failure_of.bind(py), (exception,))?,
        };
        reply.extract()
    }
}

/// Hands points to a `Dispatcher` in blocks, and reports each block as it finishes.
pub struct Dispatched {
    pub dispatcher: Py<PyAny>,
    pub raised: Raised,
}

impl Function<f64> for Dispatched {
    fn evaluate(&mut self, batch: &Batch<f64>) {
        attach(|py| {
            let (dispatcher, relay) = (self.dispatcher.bind(py), &self.raised.relay);
            let ended = dispatch(dispatcher, batch, relay);
            // After an exception too, the runs that were paid for belong in the journal.
            let mut exceptions = ended.as_ref().err().into_iter().chain(self.raised.get());
            let is_interrupted = exceptions.any(|kind| !kind.is_instance_of::<PyException>(py));
            let salvaged = salvage(dispatcher, batch, relay, is_interrupted);
            if let Err(exception) = ended.and(salvaged) {
                batch.report(0, Outcome::Abort(self.raised.keep(exception)));
            }
        });
    }
}

fn dispatch(dispatcher: &Bound<'_, PyAny>, batch: &Batch<f64>, relay: &Relay) -> PyResult<()> {
    let py = dispatcher.py();
    let block_size: usize = dispatcher.getattr(intern!(py, "block_size"))?.extract()?;
    let window: usize = dispatcher.getattr(intern!(py, "window"))?.extract()?;
    let submit = dispatcher.getattr(intern!(py, "submit"))?;
    let collect = dispatcher.getattr(intern!(py, "collect"))?;
    let mut wanted = (0..batch.len()).filter_map(|index| Some((index, batch.point(index)?)));
    let mut under_way = 0;
    while !batch.is_stopped() {
        while under_way < window {
            let Some((indices, points)) = py.detach(|| {
                let (index, first) = wanted.next()?;
                let (mut indices, inputs) = (vec![index], first.len());
                let mut entries = first.to_vec();
                for (index, point) in wanted.by_ref().take(block_size - 1) {
                    indices.push(index);
                    entries.extend(point);
                }
                let points = Array2::from_shape_vec((indices.len(), inputs), entries);
                Some((indices, points.expect("the points have equal lengths")))
            }) else {
                break;
            };
            relay.call(&submit, (indices, points.into_pyarray(py)))?;
            under_way += 1;
        }
        if under_way == 0 {
            break;
        }
        report(&relay.call(&collect, ())?, batch)?;
        if dispatcher.getattr(intern!(py, "repeats"))?.is_empty()? {
            under_way -= 1;
        }
    }
    Ok(())
}

/// Ends the round, and reports the blocks that still finish.
fn salvage(
    dispatcher: &Bound<'_, PyAny>,
    batch: &Batch<f64>,
    relay: &Relay,
    is_interrupted: bool,
) -> PyResult<()> {
    let py = dispatcher.py();
    let blocks = relay.call(&dispatcher.getattr(intern!(py, "stop"))?, (is_interrupted,))?;
    let next = blocks.getattr(intern!(py, "__next__"))?;
    loop {
        match relay.call(&next, ()) {
            Err(exception) if exception.is_instance_of::<PyStopIteration>(py) => return Ok(()),
            replies => report(&replies?, batch)?,
        }
    }
}

fn report(replies: &Bound<'_, PyAny>, batch: &Batch<f64>) -> PyResult<()> {
    let (py, replies) = (replies.py(), replies.extract::<Vec<(usize, Reply)>>()?);
    py.detach(|| {
        for (index, reply) in replies {
            batch.report(index, Outcome::from(reply));
        }
    });
    Ok(())
}

//! Running a preset on a Python f.

use std::ops::ControlFlow;
use std::path::PathBuf;

use numpy::ndarray::ArrayView1;
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::{PyStopIteration, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyList;
use ridgefn::function::Progress;
use ridgefn::{Error, Function, Pipeline, PipelineBuilder, Serial};

use crate::decoder::Decoder;
use crate::domain::Domain;
use crate::fit::Fit;
use crate::function::{Direct, Dispatched};
use crate::guard::Raised;
use crate::runs::Runs;

/// `None` keeps the preset's own choice.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Settings<'py> {
    budget: Option<usize>,
    tolerance: f64,
    seed: u64,
    profile: bool,
    rank: Option<usize>,
    runs: Option<(PyReadonlyArray2<'py, f64>, PyReadonlyArray1<'py, f64>)>,
    min_batch: usize,
    rounds: Option<usize>,
    check_points: Option<usize>,
    journal: Option<PathBuf>,
    recheck: bool,
    decoder: Option<Decoder>,
    observer: Option<Py<PyAny>>,
}

#[derive(FromPyObject)]
pub enum Evaluation {
    Direct(Direct),
    Dispatched(Py<PyAny>),
}

/// The runs go into `salvaged` however it ends, since Ctrl-C may strike just as it returns.
#[pyfunction]
pub fn run(
    py: Python<'_>,
    preset: &str,
    sizes: Vec<usize>,
    evaluation: Evaluation,
    domain: &Domain,
    settings: Settings<'_>,
    salvaged: &Bound<'_, PyList>,
) -> PyResult<Fit> {
    let (raised, has_journal, mut runs) = (Raised::default(), settings.journal.is_some(), None);
    let builder = settings.apply(builder_of(preset, &sizes)?, &raised);
    let fit = raised.compute(py, || {
        let f: &mut dyn Function<f64> = match evaluation {
            Evaluation::Direct(ref f) => &mut Serial(|x: ArrayView1<f64>| f.call(x, &raised)),
            Evaluation::Dispatched(dispatcher) => &mut Dispatched {
                dispatcher,
                raised: raised.clone(),
            },
        };
        let ended = builder.build()?.fit_function(f, &domain.0);
        runs = match &ended {
            Ok(fit) => (!has_journal).then(|| fit.runs.clone()),
            Err(error) => error.runs().cloned(),
        };
        ended.map_err(Error::into_cause)
    });
    runs.map_or(Ok(()), |runs| salvaged.append(Runs(runs)))?;
    fit.map(Fit)
}

fn builder_of(preset: &str, sizes: &[usize]) -> PyResult<PipelineBuilder<f64>> {
    Ok(match (preset, sizes) {
        ("learn", []) => Pipeline::learn(),
        ("learn_sum", []) => Pipeline::learn_sum(),
        ("active_coordinates", &[count, points, directions]) => {
            Pipeline::active_coordinates(count, points, directions)
        }
        ("algorithm_1", &[points, directions]) => Pipeline::algorithm_1(points, directions),
        ("algorithm_2", &[rank, points, directions]) => {
            Pipeline::algorithm_2(rank, points, directions)
        }
        ("algorithm_5", &[ridges, points]) => Pipeline::algorithm_5(ridges, points),
        ("cohen", &[resolution]) => Pipeline::cohen(resolution),
        _ => {
            return Err(PyValueError::new_err(format!(
                "no preset is {preset}{sizes:?}"
            )));
        }
    })
}

impl Settings<'_> {
    pub fn apply(self, builder: PipelineBuilder<f64>, raised: &Raised) -> PipelineBuilder<f64> {
        let mut builder = builder
            .budget(self.budget)
            .tolerance(self.tolerance)
            .seed(self.seed)
            .rank(self.rank)
            .min_batch(self.min_batch)
            .rounds(self.rounds)
            .recheck(self.recheck);
        if let Some((x, y)) = self.runs {
            builder = builder.runs(x.as_array(), y.as_array());
        }
        if !self.profile {
            builder = builder.without_profile();
        }
        if let Some(points) = self.check_points {
            builder = builder.check_points(points);
        }
        if let Some(path) = self.journal {
            builder = builder.journal(path);
        }
        if let Some(decoder) = self.decoder {
            builder = builder.decoder(decoder.build(raised));
        }
        if let Some(observer) = self.observer {
            let raised = raised.clone();
            builder = builder.observer(move |progress| announce(&observer, progress, &raised));
        }
        builder
    }
}

/// Any exception cancels the run, and all but `StopIteration` are raised once it has ended.
fn announce(observer: &Py<PyAny>, progress: &Progress, raised: &Raised) -> ControlFlow<()> {
    let arguments = (
        progress.queries.total(),
        progress.budget,
        progress.failures,
        progress.rank,
        progress.phase.to_string(),
    );
    crate::relay::attach(|py| {
        let Err(exception) = raised.relay.call(observer.bind(py), arguments) else {
            return ControlFlow::Continue(());
        };
        if !exception.is_instance_of::<PyStopIteration>(py) {
            raised.keep(exception);
        }
        ControlFlow::Break(())
    })
}

//! Ask and tell, for an f that runs elsewhere and answers later.
//!
//! A session has no state but its journal. Each step runs the pipeline from the start on the results in
//! the file, as far as the first batch that it lacks.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, AsArray, Ix2};

use super::{Fit, Pipeline, PipelineBuilder};
use crate::check::Finding;
use crate::domain::Domain;
use crate::error::{Error, Result, require, require_count};
use crate::function::{Access, Batch, Function, Journal};
use crate::real::Real;
use crate::runs::Runs;

/// An input that the domain fixes may come back rounded by this share of its value.
const ROUNDING_OF_A_FIXED_INPUT: f64 = 5e-3;

/// Hands out points, and takes their values whenever they come. Each step may be in a new process, with
/// the same domain, settings and [journal](PipelineBuilder::journal).
///
/// ```
/// use ridgefn::ndarray::Axis;
/// use ridgefn::{Domain, Pipeline};
///
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("runs.jsonl");
/// let pipeline = Pipeline::<f64>::learn().budget(90).rounds(3).journal(path);
/// let session = pipeline.session(&Domain::cube(30)?)?;
/// while let asked = session.ask()? && !asked.ids.is_empty() {
///     session.tell(&asked.ids, &asked.x.map_axis(Axis(1), |x| (x[3] - x[7]).sin()))?;
/// }
/// assert!(session.fit()?.unexplained() < Some(0.01));
/// # Ok::<(), ridgefn::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Session<T: Real = f64> {
    pipeline: Pipeline<T>,
    domain: Domain,
}

/// The points that a [`Session`] is waiting for.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Asked<T = f64> {
    /// The name under which each result is to be told.
    pub ids: Vec<u64>,
    /// The points, one a row, in the user's units.
    pub x: Array2<T>,
}

impl<T: Real> PipelineBuilder<T> {
    /// A [`Session`] with these settings, which must include a [`journal`](Self::journal). The file is
    /// created if there is none.
    pub fn session(self, domain: &Domain) -> Result<Session<T>> {
        let session = Session {
            pipeline: self.build()?,
            domain: domain.clone(),
        };
        session.open(Access::Session)?;
        Ok(session)
    }
}

impl<T: Real> Session<T> {
    /// The points that are still awaited, or if there are none, the next round. It is empty once the
    /// run is over.
    pub fn ask(&self) -> Result<Asked<T>> {
        let journal = self.open(Access::Session)?;
        let mut pending = journal.pending();
        if pending.is_empty() {
            let mut ask = Ask(false);
            let ended = (self.pipeline).fit_with(&mut ask, &self.domain, Some(journal));
            if ask.0 {
                pending = self.open(Access::Session)?.pending();
            } else {
                ended?;
            }
        }
        let shape = (pending.len(), self.domain.inputs());
        Ok(Asked {
            ids: pending.iter().map(|&(id, _)| id).collect(),
            x: Array2::from_shape_fn(shape, |(row, input)| T::of(pending[row].1[input])),
        })
    }

    /// Records f at the points with these `ids`: any of them, in any order, with NaN for a failed run.
    ///
    /// A result that is told again is ignored. An unknown id, or another result for the same id, is an
    /// error, and then none of these is recorded.
    pub fn tell<'y>(&self, ids: &[u64], y: impl AsArray<'y, T>) -> Result<()> {
        self.record(ids, y.into(), None)
    }

    /// As [`tell`](Self::tell), for points that were rounded or changed before they were run. Each row
    /// of `x` is the point as it was really run.
    pub fn tell_at<'r>(
        &self,
        ids: &[u64],
        x: impl AsArray<'r, T, Ix2>,
        y: impl AsArray<'r, T>,
    ) -> Result<()> {
        self.record(ids, y.into(), Some(x.into()))
    }

    /// The fit to the results so far. It changes nothing.
    pub fn fit(&self) -> Result<Fit<T>> {
        let (journal, mut wait) = (self.open(Access::Read)?, Wait(false));
        let mut fit = (self.pipeline).fit_with(&mut wait, &self.domain, Some(journal))?;
        if wait.0 {
            fit.findings.retain(|&found| found != Finding::BudgetSpent);
            fit.check = fit.check.judged(&fit.findings);
            let note = "the session is not over: `ask` has more points";
            fit.journal_notes.push(note.into());
        }
        Ok(fit)
    }

    fn open(&self, access: Access) -> Result<Journal> {
        let rule = "a session keeps its points and results there; name a file";
        (self.pipeline.open_journal(&self.domain, access)?)
            .ok_or_else(|| Error::invalid("the journal", "missing", rule))
    }

    fn record(&self, ids: &[u64], y: ArrayView1<T>, x: Option<ArrayView2<T>>) -> Result<()> {
        require_count("values, one for each id", ids.len(), y.len())?;
        let mut journal = self.open(Access::Session)?;
        let points = x.map(|x| self.as_run(x, journal.asked(ids)?));
        journal.tell(ids, y, points.transpose()?.as_deref())
    }

    /// The rows of `x`, if they can stand for the points `asked`.
    fn as_run(&self, x: ArrayView2<T>, asked: Vec<Vec<f64>>) -> Result<Vec<Vec<f64>>> {
        require_count("points, one for each id", asked.len(), x.nrows())?;
        require_count("inputs in each point", self.domain.inputs(), x.ncols())?;
        let is_free = (self.domain).spread(Array2::<T>::ones((1, self.domain.dim())).view());
        let mut x = x.to_owned();
        for ((row, input), value) in x.indexed_iter_mut() {
            let fixed = asked[row][input];
            if is_free[[0, input]] == T::zero()
                && (value.f64() - fixed).abs() <= ROUNDING_OF_A_FIXED_INPUT * fixed.abs()
            {
                *value = T::of(fixed);
            }
            let name = format_args!("{} in row {row}", self.domain.name(input));
            require(value.is_finite(), name, &value, "it must be finite")?;
        }
        // They are held to the same rules as any runs given.
        Runs::given(
            &self.domain,
            x.view(),
            Array1::from_elem(x.nrows(), T::nan()).view(),
        )?;
        Ok(x.outer_iter()
            .map(|row| row.mapv(T::f64).to_vec())
            .collect())
    }
}

/// Writes the first batch that it gets into the journal, notes that, and ends the run.
struct Ask(bool);

impl<T: Real> Function<T> for Ask {
    fn evaluate(&mut self, batch: &Batch<T>) {
        let deferred = batch.defer();
        self.0 = deferred.is_ok();
        batch.cancel();
        batch.fail(deferred.err().unwrap_or_else(|| Error::Aborted {
            reason: "the session waits for results".into(),
        }));
    }
}

/// Has the run conclude at the first batch that it gets, and notes that there was one.
struct Wait(bool);

impl<T: Real> Function<T> for Wait {
    fn evaluate(&mut self, batch: &Batch<T>) {
        self.0 = true;
        batch.cancel();
    }
}

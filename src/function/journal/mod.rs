//! The file of [`Runs`]: every finished call with its point, appended as it comes.
//!
//! A run is deterministic, so it resumes by starting again and taking each call from the file
//! ([`replay`]). A session keeps the points that it has handed out there too ([`tickets`]).

mod contents;
mod format;
mod place;
mod replay;
mod storage;
mod tickets;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use contents::{Contents, Identity, Record};
pub(crate) use format::Entry;
use format::{FORMAT, Header, Line, VERSION, text_of};
use ndarray::{Array1, ArrayView1};
use place::{Bases, MOST_PLAIN_INPUTS, pack};
use replay::Replay;
pub(super) use replay::{Recalled, Witness};
use storage::Storage;
use xxhash_rust::xxh3::xxh3_128;

use crate::domain::Domain;
use crate::error::{Error, Result};
use crate::real::Real;
use crate::runs::{Point, Role, Runs};

/// The jobs of a batch queue may all tell at once, and each has the file for a moment.
const PATIENCE_OF_A_SESSION: Duration = Duration::from_secs(120);

/// A digest of a point's bits.
pub(crate) type Key = u128;

pub(crate) fn key_of<T: Real>(point: ArrayView1<T>) -> Key {
    let point = point.as_standard_layout();
    xxh3_128(bytemuck::cast_slice(
        point.as_slice().expect("the layout is standard"),
    ))
}

/// A gradient is another call than the value at the same point.
pub(super) fn gradient_key_of<T: Real>(point: ArrayView1<T>) -> Key {
    !key_of(point)
}

/// Who has the journal open.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Access {
    /// A run that calls f.
    Run,
    /// A session that asks or tells.
    Session,
    /// A session that fits what it has, and takes no lock.
    Read,
}

/// A call as the evaluator describes it.
pub(super) struct Call<'a, T> {
    /// In the user's units.
    pub point: ArrayView1<'a, T>,
    pub key: Key,
    pub role: Role,
    /// Whether it is a random point that no other run lies near, and so can test a later model.
    pub is_held_out: bool,
}

pub(crate) struct Journal {
    path: PathBuf,
    access: Access,
    storage: Option<Storage>,
    domain: Domain,
    /// As they were when the file was read.
    contents: Contents,
    replay: Replay,
    bases: Bases,
    /// Lines that go before the next record, so that a file is left as it was until there is one.
    preamble: Vec<u8>,
}

impl Journal {
    /// Opens the file, or creates it with this `seed`. An existing one is not changed by that.
    pub fn open(path: &Path, domain: &Domain, seed: u64, access: Access) -> Result<Self> {
        let storage = match access {
            Access::Run => Some(Storage::open(path, Duration::ZERO)?),
            Access::Session => Some(Storage::open(path, PATIENCE_OF_A_SESSION)?),
            Access::Read => None,
        };
        let mut journal = Self {
            path: path.to_owned(),
            access,
            storage,
            domain: domain.clone(),
            contents: Contents::default(),
            replay: Replay::default(),
            bases: Bases::default(),
            preamble: Vec::new(),
        };
        journal.load(seed)?;
        Ok(journal)
    }

    fn load(&mut self, seed: u64) -> Result<()> {
        self.contents = match &mut self.storage {
            Some(storage) => storage.read(&self.domain)?,
            None => read(&self.path, Some(&self.domain))?,
        };
        let is_new = self.contents.identity.is_none();
        let identity = (self.contents.identity).get_or_insert(Identity::of(&self.domain, seed));
        self.preamble.clear();
        if self.contents.domain.is_none() {
            self.preamble = text_of(&Header {
                format: FORMAT.into(),
                version: VERSION,
                seed: identity.seed,
                inputs: identity.inputs,
                domain: &self.domain,
            });
        }
        if self.access == Access::Run {
            self.forget_an_outage();
        }
        if is_new { self.write(&[]) } else { Ok(()) }
    }

    /// Whether there is a journal at `path`.
    pub fn is_at(path: &Path) -> bool {
        let mut start = Vec::new();
        let read = |file: File| file.take(4096).read_to_end(&mut start);
        path.is_file() && File::open(path).and_then(read).is_ok() && contents::is_journal(&start)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn access(&self) -> Access {
        self.access
    }

    /// The seed of the run that began it.
    pub fn seed(&self) -> u64 {
        (self.contents.identity.as_ref()).map_or(0, |identity| identity.seed)
    }

    pub(super) fn append<T: Real>(&mut self, call: &Call<T>, entry: &Entry) -> Result<()> {
        let text = match self.replay.take_pending(call.key) {
            Some(id) => sealed(Line {
                id: Some(id),
                ..Line::of(entry)
            }),
            None => self.text_for(call, Line::of(entry)),
        };
        self.write(&text)
    }

    /// Writes a record of version 1 again, now that its point is known.
    pub(super) fn upgrade<T: Real>(&mut self, call: &Call<T>, entry: &Entry) -> Result<()> {
        let line = Line {
            point: Some(format!("{:032x}", call.key)),
            ..Line::of(entry)
        };
        let text = self.text_for(call, line);
        self.write(&text)
    }

    /// Notes that the last `count` failures say nothing of their points, which are to be tried again.
    pub(super) fn retry_later(&mut self, count: usize) -> Result<()> {
        self.write(&retry_line(count))
    }

    pub(super) fn renew_lock(&self) {
        self.storage.iter().for_each(Storage::renew_lock);
    }

    /// A run that was killed in an outage, or had no budget left to notice one, could not note it.
    fn forget_an_outage(&mut self) {
        let records = &mut self.contents.records;
        let finished = || records.iter().filter_map(|record| record.entry.as_ref());
        let count = finished()
            .rev()
            .take_while(|entry| entry.is_failure())
            .count();
        let is_told = records.last().is_some_and(|last| last.ticket.is_some());
        if count > 0 && !is_told && (count >= super::LEAST_OUTAGE || count == finished().count()) {
            let finished = records.iter_mut().filter(|record| record.entry.is_some());
            (finished.rev().take(count)).for_each(|record| record.entry = None);
            records.retain(|record| record.entry.is_some() || record.ticket.is_some());
            self.preamble.extend(retry_line(count));
        }
    }

    /// `line`, with the point of a call and what a later run needs to ask for it again.
    fn text_for<T: Real>(&mut self, call: &Call<T>, line: Line) -> Vec<u8> {
        let (plan, min_batch) = self.replay.settings();
        let line = Line {
            role: Some(call.role),
            held_out: call.is_held_out.then_some(true),
            plan: (plan > 0).then_some(plan),
            min_batch: (min_batch > 1).then_some(min_batch),
            ..line
        };
        self.text_with_point(line, call.point.iter().map(|value| value.f64()).collect())
    }

    fn text_with_point(&mut self, mut line: Line, point: Vec<f64>) -> Vec<u8> {
        if point.len() <= MOST_PLAIN_INPUTS {
            line.x = Some(point);
            return sealed(line);
        }
        let base = self.bases.near(&point);
        line.packed = Some(BASE64_STANDARD.encode(pack(&point, base.map(|base| &base.1[..]))));
        line.near = base.map(|base| base.0.clone());
        if line.near.is_none() {
            self.bases.add(line.computed_checksum(), point);
        }
        sealed(line)
    }

    fn write(&mut self, text: &[u8]) -> Result<()> {
        let Some(storage) = &mut self.storage else {
            return Ok(());
        };
        let written = storage.append(&[&self.preamble, text].concat());
        match written {
            Ok(()) => self.preamble.clear(),
            // No line may refer to one that is not there.
            Err(_) => self.bases = Bases::default(),
        }
        written
    }
}

fn sealed(mut line: Line) -> Vec<u8> {
    line.checksum = line.computed_checksum();
    text_of(&line)
}

fn retry_line(count: usize) -> Vec<u8> {
    sealed(Line {
        retry: Some(count),
        ..Line::default()
    })
}

fn read(path: &Path, expected: Option<&Domain>) -> Result<Contents> {
    let file = File::open(path).map_err(|source| Error::io(path, source))?;
    Contents::read(file, path, expected)
}

/// A value in this precision, or why the run has none.
pub(super) fn outcome_of<T: Real>(entry: &Entry) -> Option<Result<T, String>> {
    match entry {
        Entry::Value(value) if T::of(*value).is_finite() => Some(Ok(T::of(*value))),
        Entry::Value(value) => Some(Err(format!("{} cannot hold {value:e}", T::NAME))),
        Entry::Failed(reason) => Some(Err(reason.clone())),
        Entry::Gradient(_) => None,
    }
}

impl Contents {
    fn run_of<T: Real>(&self, record: &Record) -> Option<(Array1<T>, Result<T, String>)> {
        let outcome = outcome_of(record.entry.as_ref()?)?;
        Some((
            self.point_of(record)?.into_iter().map(T::of).collect(),
            outcome,
        ))
    }

    /// The runs that are there without their points.
    fn unreadable(&self) -> usize {
        let is_digest = |record: &&Record| record.place.is_none() && !record.is_gradient();
        self.orphans + self.records.iter().filter(is_digest).count()
    }
}

impl<T: Real> Runs<T> {
    /// The finished runs in a [journal](crate::PipelineBuilder::journal) of either precision, with no f.
    /// The file is only read, and may be in use.
    ///
    /// ```
    /// use ridgefn::{Domain, Pipeline, Runs};
    ///
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let path = folder.path().join("runs.jsonl");
    /// let pipeline = Pipeline::<f64>::learn().budget(30).journal(&path);
    /// pipeline.fit(|x| x[0] * x[1], &Domain::boxed([(1.0, 2.0); 5])?)?;
    /// let runs = Runs::<f64>::load(&path)?;
    /// assert_eq!(runs.y(), &runs.x()?.column(0) * &runs.x()?.column(1));
    /// # Ok::<(), ridgefn::Error>(())
    /// ```
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let contents = read(path.as_ref(), None)?;
        let domain = contents.domain.clone().ok_or_else(|| Error::File {
            path: path.as_ref().to_owned(),
            problem: match contents.identity {
                None => "it is empty".into(),
                Some(_) => format!(
                    "it is a journal of version 1, whose {} calls have digests in place of points; \
                     resume its run once, which writes the point of each call that is asked for again",
                    contents.records.len()
                ),
            },
        })?;
        let mut runs = Self::new(domain).with_unreadable(contents.unreadable());
        for record in &contents.records {
            if let Some((point, outcome)) = contents.run_of(record) {
                runs.push(Point::Recorded(point), record.role, outcome);
            }
        }
        Ok(runs)
    }
}

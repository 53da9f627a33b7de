//! An append-only record of every finished call, from which a killed run resumes.
//!
//! The file is JSON Lines: a header, then one record a call. A record holds a digest of its point
//! and not the point, which the seed reproduces and which may have a million entries.

use std::fs::{File, TryLockError};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use ndarray::ArrayView1;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use crate::context::Context;
use crate::error::{Error, Result};
use crate::real::Real;

const FORMAT: &str = "ridgefn-journal";
const VERSION: u32 = 1;

/// In bytes, with much to spare.
const LONGEST_HEADER: u64 = 4096;

/// A simulator may return its whole log as the reason for a failure.
const MAX_REASON_BYTES: usize = 2000;

/// A written record survives a killed process; only a synced one survives a power cut. Slow calls
/// are each synced, and fast ones share a sync.
const SYNC_INTERVAL: Duration = Duration::from_millis(100);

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

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Entry {
    Value(f64),
    Failed(String),
    Gradient(Vec<f64>),
}

impl Entry {
    pub fn failed(mut reason: String) -> Self {
        let end = (0..=MAX_REASON_BYTES).rfind(|&end| reason.is_char_boundary(end));
        reason.truncate(end.unwrap_or(0));
        Self::Failed(reason)
    }

    /// Taken over the bits and not the text, so that it outlives changes in how numbers are printed.
    fn checksum(&self, key: Key) -> String {
        let mut hasher = Xxh3::new();
        hasher.update(&key.to_le_bytes());
        match self {
            Self::Value(value) => hasher.update(&value.to_le_bytes()),
            Self::Failed(reason) => hasher.update(reason.as_bytes()),
            Self::Gradient(values) => values
                .iter()
                .for_each(|value| hasher.update(&value.to_le_bytes())),
        }
        format!("{:016x}", hasher.digest())
    }
}

#[derive(Serialize, Deserialize)]
struct Record {
    point: String,
    #[serde(flatten)]
    entry: Entry,
    checksum: String,
}

#[derive(Serialize, Deserialize)]
struct Header {
    format: String,
    version: u32,
    precision: String,
    seed: u64,
    inputs: usize,
    domain: String,
}

impl Header {
    fn of(line: &[u8]) -> Option<Self> {
        // An editor may add this mark when a damaged line is deleted.
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
        serde_json::from_slice::<Self>(line)
            .ok()
            .filter(|header| header.format == FORMAT)
    }
}

pub(crate) struct Journal {
    path: PathBuf,
    file: File,
    /// The calls of earlier runs, by point and then by age; `None` once this run has claimed one.
    earlier: Vec<(Key, Option<Entry>)>,
    synced: Instant,
}

impl Journal {
    /// Opens or creates the file and locks it. Nothing is changed unless all of it is acceptable.
    pub fn open<T: Real>(path: &Path, cx: &Context) -> Result<Self> {
        let refused = |source| Error::Io {
            path: path.to_owned(),
            source,
        };
        let file = File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(path)
            .map_err(refused)?;
        let mut journal = Self {
            path: path.to_owned(),
            file,
            earlier: Vec::new(),
            synced: Instant::now(),
        };
        match journal.file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::Error(source)) => return Err(refused(source)),
            Err(TryLockError::WouldBlock) => {
                return Err(journal
                    .problem("another run is writing this journal; wait, or use another path"));
            }
        }
        journal.load(&Header {
            format: FORMAT.into(),
            version: VERSION,
            precision: T::NAME.into(),
            seed: cx.seed,
            inputs: cx.domain.inputs(),
            domain: format!("{:016x}", cx.domain.fingerprint()),
        })?;
        journal.earlier.sort_by_key(|&(key, _)| key);
        Ok(journal)
    }

    /// Whether there is a journal at `path`.
    pub fn is_at(path: &Path) -> bool {
        let first_line = |file: File| {
            BufReader::new(file.take(LONGEST_HEADER))
                .split(b'\n')
                .next()?
                .ok()
        };
        path.is_file()
            && File::open(path)
                .ok()
                .and_then(first_line)
                .is_some_and(|line| Header::of(&line).is_some())
    }

    fn load(&mut self, expected: &Header) -> Result<()> {
        // Room for the longest record, so that a foreign file cannot fill the memory.
        let longest_line = 8 * MAX_REASON_BYTES + 32 * expected.inputs;
        let header_line = line_of(expected);
        let mut reader = BufReader::new(
            self.file
                .try_clone()
                .map_err(|source| self.refused(source))?,
        );
        let (mut line, mut whole_bytes) = (Vec::new(), 0);
        for number in 1.. {
            line.clear();
            let read = reader
                .by_ref()
                .take(longest_line as u64)
                .read_until(b'\n', &mut line);
            let length = read.map_err(|source| self.refused(source))?;
            let is_last = !line.ends_with(b"\n") && length < longest_line;
            let accepted = match number {
                1 if is_last && header_line.starts_with(&line) => false,
                1 => self.compare(&line, expected).map(|()| true)?,
                _ if line.trim_ascii().is_empty() => !is_last,
                _ => self.accept(&line, expected.inputs).is_some(),
            };
            match (accepted, is_last) {
                (true, false) => whole_bytes += length as u64,
                (true, true) => return self.write(b"\n"),
                (false, true) => break,
                (false, false) => {
                    return Err(self.problem(format!(
                        "line {number} is damaged; delete that line to keep the others, or use another path"
                    )));
                }
            }
        }
        // What follows the last newline is a record that a kill tore.
        if !line.is_empty() {
            self.file
                .set_len(whole_bytes)
                .map_err(|source| self.refused(source))?;
        }
        if whole_bytes == 0 {
            self.write(&header_line)
        } else {
            Ok(())
        }
    }

    fn compare(&self, line: &[u8], expected: &Header) -> Result<()> {
        let found = Header::of(line)
            .ok_or_else(|| self.problem("its first line is not the header of a ridgefn journal"))?;
        let difference = if found.version != VERSION {
            format!(
                "format version {}, and this release reads version {VERSION}",
                found.version
            )
        } else if found.precision != expected.precision {
            format!(
                "precision {:?}, not {:?}",
                found.precision, expected.precision
            )
        } else if found.seed != expected.seed {
            format!("seed {}, not {}", found.seed, expected.seed)
        } else if found.inputs != expected.inputs {
            format!(
                "a domain of {} inputs, not {}",
                found.inputs, expected.inputs
            )
        } else if found.domain != expected.domain {
            "a domain with other bounds or scales".into()
        } else {
            return Ok(());
        };
        Err(self.problem(format!(
            "it was written with {difference}; restore that, or use another path"
        )))
    }

    fn accept(&mut self, line: &[u8], inputs: usize) -> Option<()> {
        let Record {
            point,
            entry,
            checksum,
        } = serde_json::from_slice(line).ok()?;
        let key = Key::from_str_radix(&point, 16).ok()?;
        let misshapen = matches!(&entry, Entry::Gradient(values) if values.len() != inputs);
        (!misshapen && entry.checksum(key) == checksum)
            .then(|| self.earlier.push((key, Some(entry))))
    }

    /// The earliest unclaimed call at this point. Each is given once, so a noisy f replays exactly.
    pub(super) fn take(&mut self, key: Key) -> Option<Entry> {
        let place = (self.earlier)
            .partition_point(|(other, entry)| (*other, entry.is_some()) < (key, true));
        let (_, entry) = self
            .earlier
            .get_mut(place)
            .filter(|(other, _)| *other == key)?;
        entry.take()
    }

    pub(super) fn append(&mut self, key: Key, entry: &Entry) -> Result<()> {
        let (point, checksum) = (format!("{key:032x}"), entry.checksum(key));
        self.write(&line_of(&Record {
            point,
            entry: entry.clone(),
            checksum,
        }))
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.file
            .write_all(bytes)
            .map_err(|source| self.refused(source))?;
        if self.synced.elapsed() >= SYNC_INTERVAL {
            self.file
                .sync_data()
                .map_err(|source| self.refused(source))?;
            self.synced = Instant::now();
        }
        Ok(())
    }

    fn problem(&self, problem: impl Into<String>) -> Error {
        Error::File {
            path: self.path.clone(),
            problem: problem.into(),
        }
    }

    fn refused(&self, source: io::Error) -> Error {
        Error::Io {
            path: self.path.clone(),
            source,
        }
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        // A child process that is being started may still share the descriptor, and with it the lock.
        // There is no one to tell of an error here, and the records are already with the system.
        let _ = self.file.unlock();
    }
}

fn line_of(value: &impl Serialize) -> Vec<u8> {
    let mut line = serde_json::to_vec(value).expect("these types always serialise");
    line.push(b'\n');
    line
}

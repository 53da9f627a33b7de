//! The journal's file: one writer at a time, and whole lines that survive a kill.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::contents::{Contents, Tail};
use crate::domain::Domain;
use crate::error::{Error, Result};

/// A written record survives a killed process; only a synced one survives a power cut. Slow calls
/// are each synced, and fast ones share a sync.
const SYNC_INTERVAL: Duration = Duration::from_millis(100);

const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// The files that each process is writing, since a POSIX lock does not keep out its own process. A
/// forked child inherits this list, and none of the locks.
static WRITING: Mutex<Vec<(u32, PathBuf)>> = Mutex::new(Vec::new());

pub(super) struct Storage {
    path: PathBuf,
    /// It has no append mode, in which Windows refuses to cut off a torn line.
    file: File,
    /// Declared after the file, and so given up only once that is closed.
    _claim: Claim,
    /// As this writer last left it.
    length: u64,
    tail: Tail,
    synced: Instant,
}

struct Claim((u32, PathBuf));

impl Drop for Claim {
    fn drop(&mut self) {
        writing().retain(|claim| *claim != self.0);
    }
}

fn writing() -> MutexGuard<'static, Vec<(u32, PathBuf)>> {
    WRITING.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Storage {
    /// Opens or creates the file, once no one else is writing it or `patience` has run out.
    pub fn open(path: &Path, patience: Duration) -> Result<Self> {
        let start = Instant::now();
        loop {
            match Self::try_open(path).map_err(|source| Error::io(path, source))? {
                Some(storage) => return Ok(storage),
                None if start.elapsed() >= patience => return Err(busy(path)),
                None => std::thread::sleep(POLL_INTERVAL),
            }
        }
    }

    fn try_open(path: &Path) -> io::Result<Option<Self>> {
        let (mut writing, process) = (writing(), std::process::id());
        // Before opening, since closing any handle would drop the lock of this process.
        if (path.canonicalize()).is_ok_and(|real| writing.contains(&(process, real))) {
            return Ok(None);
        }
        let mut options = File::options();
        let file = options.read(true).write(true).create(true).open(path)?;
        if !lock(&file) {
            return Ok(None);
        }
        let claim = (process, path.canonicalize()?);
        writing.push(claim.clone());
        Ok(Some(Self {
            path: path.to_owned(),
            file,
            _claim: Claim(claim),
            length: 0,
            tail: Tail::Whole,
            synced: Instant::now(),
        }))
    }

    pub fn read(&mut self, domain: &Domain) -> Result<Contents> {
        let refused = |source| Error::io(&self.path, source);
        self.file.rewind().map_err(refused)?;
        let contents = Contents::read(&self.file, &self.path, Some(domain))?;
        self.length = self.file.stream_position().map_err(refused)?;
        self.tail = contents.tail;
        Ok(contents)
    }

    /// Adds whole lines, after mending the end of the file.
    pub fn append(&mut self, lines: &[u8]) -> Result<()> {
        match self.write(lines) {
            Ok(true) => Ok(()),
            Ok(false) => Err(busy(&self.path)),
            Err(source) => Err(Error::io(&self.path, source)),
        }
    }

    /// Returns whether no one else has written. That is the only guard where there are no locks, and
    /// the lines are kept either way.
    fn write(&mut self, lines: &[u8]) -> io::Result<bool> {
        let is_alone = self.file.seek(SeekFrom::End(0))? == self.length;
        match self.tail {
            Tail::Torn(start) if is_alone => self.file.set_len(start)?,
            Tail::Whole => {}
            _ => self.file.write_all(b"\n")?,
        }
        let start = self.file.seek(SeekFrom::End(0))?;
        let written = self.file.write_all(lines);
        self.length = self.file.stream_position()?;
        // A full disk tears a line too, and calls that are under way will still be reported.
        self.tail = written.as_ref().map_or(Tail::Torn(start), |()| Tail::Whole);
        written?;
        if self.synced.elapsed() >= SYNC_INTERVAL {
            self.file.sync_data()?;
            self.synced = Instant::now();
        }
        Ok(is_alone)
    }

    /// Takes the lock again. POSIX drops it whenever this process closes the file elsewhere, as an
    /// observer that reads the journal does.
    pub fn renew_lock(&self) {
        if cfg!(unix) {
            lock(&self.file);
        }
    }

    pub fn sync(&self) -> Result<()> {
        (self.file.sync_data()).map_err(|source| Error::io(&self.path, source))
    }
}

fn busy(path: &Path) -> Error {
    Error::File {
        path: path.to_owned(),
        problem: "another run is writing this journal; wait, or use another path".into(),
    }
}

/// Returns false only if someone else has the lock: a file system without locks must work too. Unlike
/// `flock`, this lock does not pass to forked workers, which may outlive a killed run.
#[cfg(unix)]
fn lock(file: &File) -> bool {
    use rustix::fs::{FlockOperation, fcntl_lock};
    use rustix::io::Errno;

    let locked = fcntl_lock(file, FlockOperation::NonBlockingLockExclusive);
    !matches!(locked, Err(Errno::AGAIN | Errno::ACCESS))
}

#[cfg(not(unix))]
fn lock(file: &File) -> bool {
    !matches!(file.try_lock(), Err(std::fs::TryLockError::WouldBlock))
}

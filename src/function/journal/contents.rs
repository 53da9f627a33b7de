//! Reading a journal of either version.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::Key;
use super::format::{Entry, FORMAT, Header, Line, MAX_REASON_BYTES, Signature, VERSION};
use super::place::Place;
use crate::domain::Domain;
use crate::error::{Error, Result};
use crate::runs::Role;

/// How every header starts.
const OPENING: &[u8] = br#"{"format":"ridgefn-journal""#;

/// Lines have limits so that a foreign file cannot fill the memory. A header holds bounds and names.
const LONGEST_HEADER: u64 = 1 << 30;
const BYTES_PER_INPUT: usize = 64;

/// A call of f, or a point that a session has handed out.
#[derive(Clone, Debug)]
pub(super) struct Record {
    /// Where it was asked for. Version 1 has only the `digest`.
    pub place: Option<Place>,
    pub digest: Option<Key>,
    /// Where it was really run, if that was told.
    pub moved: Option<Place>,
    /// `None` while it is pending.
    pub entry: Option<Entry>,
    pub role: Role,
    pub is_held_out: bool,
    pub plan: usize,
    pub min_batch: usize,
    pub ticket: Option<Ticket>,
}

/// What a session notes about a point that it hands out.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ticket {
    pub id: u64,
    pub round: usize,
    pub budget: Option<usize>,
}

impl Record {
    pub fn value(&self) -> Option<f64> {
        self.entry.as_ref()?.value()
    }

    pub fn is_gradient(&self) -> bool {
        matches!(self.entry, Some(Entry::Gradient(_)))
    }

    /// Whether it can be a row of [`Runs`](crate::Runs).
    pub fn is_run(&self) -> bool {
        self.place.is_some() && self.entry.is_some() && !self.is_gradient()
    }
}

/// What the first line says, in either version.
#[derive(Clone, Debug)]
pub(super) struct Identity {
    pub seed: u64,
    pub inputs: usize,
    pub fingerprint: String,
}

/// What must be done to the end of the file before a line can be added.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Tail {
    #[default]
    Whole,
    LacksNewline,
    /// A kill tore the line that starts at this byte.
    Torn(u64),
}

#[derive(Default)]
pub(super) struct Contents {
    /// `None` for an empty file.
    pub identity: Option<Identity>,
    /// `None` until there is a header of version 2.
    pub domain: Option<Domain>,
    pub records: Vec<Record>,
    /// The calls whose point was on a line that has been deleted.
    pub orphans: usize,
    pub tail: Tail,
    /// One more than any id in the file.
    pub next_id: u64,
}

/// What a line may refer to.
#[derive(Default)]
struct Earlier {
    bases: HashMap<String, Arc<[u8]>>,
    ids: HashMap<u64, usize>,
    /// The digests of version 1 whose points have since been written, and how often.
    upgraded: HashMap<Key, usize>,
    /// The failed records, in the order of their lines.
    failures: Vec<usize>,
}

impl Contents {
    /// Reads it all, and stops early if the header is not for the `expected` domain.
    pub fn read(file: impl Read, path: &Path, expected: Option<&Domain>) -> Result<Self> {
        let problem = |problem: String| Error::File {
            path: path.to_owned(),
            problem,
        };
        let (mut contents, mut earlier) = (Self::default(), Earlier::default());
        let (mut reader, mut text, mut start) = (BufReader::new(file), Vec::new(), 0);
        for number in 1.. {
            let is_last = (contents.next_line(&mut reader, &mut text))
                .map_err(|source| Error::io(path, source))?;
            let line = without_mark(&text).trim_ascii();
            let is_torn_header = is_last && is_start_of_header(line);
            let accepted = match signature(line) {
                Some(version) => contents
                    .take_header(line, version, expected)
                    .map_err(problem)?,
                None if number == 1 && !is_torn_header => {
                    let foreign = "its first line is not the header of a ridgefn journal";
                    return Err(problem(foreign.into()));
                }
                None if line.is_empty() => !is_last,
                None => contents.take_line(line, &mut earlier).is_some(),
            };
            match (accepted, is_last) {
                (true, false) => start += text.len() as u64,
                (true, true) => contents.tail = Tail::LacksNewline,
                (false, true) if text.is_empty() => {}
                (false, true) if number > 1 || is_torn_header => contents.tail = Tail::Torn(start),
                (false, _) => {
                    return Err(problem(match number {
                        1 => "its header is damaged; restore it, or use another path".into(),
                        _ => format!(
                            "line {number} is damaged; delete that line to keep the others, or use another path"
                        ),
                    }));
                }
            }
            if is_last {
                break;
            }
        }
        contents.drop_superseded(earlier.upgraded);
        Ok(contents)
    }

    pub fn inputs(&self) -> usize {
        self.identity.as_ref().map_or(0, |known| known.inputs)
    }

    /// The point at which a record's call was made.
    pub fn point_of(&self, record: &Record) -> Option<Vec<f64>> {
        (record.moved.as_ref().or(record.place.as_ref()))?.unpack(self.inputs())
    }

    /// Returns whether the file ends before the line does.
    fn next_line(&self, reader: &mut impl BufRead, text: &mut Vec<u8>) -> io::Result<bool> {
        let inputs = self.inputs().min(Domain::MAX_INPUTS);
        let mut limit = (8 * MAX_REASON_BYTES + BYTES_PER_INPUT * inputs) as u64;
        text.clear();
        reader.by_ref().take(limit).read_until(b'\n', text)?;
        if !text.ends_with(b"\n") && without_mark(text).starts_with(OPENING) {
            reader
                .by_ref()
                .take(LONGEST_HEADER)
                .read_until(b'\n', text)?;
            limit += LONGEST_HEADER;
        }
        Ok(!text.ends_with(b"\n") && (text.len() as u64) < limit)
    }

    /// Returns whether the header is whole, or says why it is of no use.
    fn take_header(
        &mut self,
        line: &[u8],
        version: u32,
        expected: Option<&Domain>,
    ) -> Result<bool, String> {
        let identity = match version {
            1 => serde_json::from_slice(line).map(|header: Header<String>| Identity {
                seed: header.seed,
                inputs: header.inputs,
                fingerprint: header.domain,
            }),
            VERSION => serde_json::from_slice(line).map(|header: Header<Domain>| {
                Identity::of(self.domain.insert(header.domain), header.seed)
            }),
            _ => {
                return Err(format!(
                    "it has format version {version}, and this release reads versions 1 to {VERSION}; upgrade ridgefn"
                ));
            }
        };
        let Ok(identity) = identity else {
            return Ok(false);
        };
        let wanted = expected.map(|domain| Identity::of(domain, 0));
        let difference = match wanted.as_ref().or(self.identity.as_ref()) {
            Some(wanted) if wanted.inputs != identity.inputs => {
                format!(
                    "a domain of {} inputs, not {}",
                    identity.inputs, wanted.inputs
                )
            }
            Some(wanted) if wanted.fingerprint != identity.fingerprint => {
                "a domain with other bounds or scales".into()
            }
            _ if (self.domain.as_ref().zip(expected)).is_some_and(|(a, b)| is_reordered(a, b)) => {
                "the same inputs in another order".into()
            }
            _ => {
                self.identity.get_or_insert(identity);
                return Ok(true);
            }
        };
        Err(format!(
            "it was written with {difference}; restore that, or use another path and pass the runs loaded from this one as `runs`"
        ))
    }

    /// `None` if the line is damaged.
    fn take_line(&mut self, text: &[u8], earlier: &mut Earlier) -> Option<()> {
        let line: Line = serde_json::from_slice(text).ok()?;
        let mut vectors = line.x.iter().chain(&line.gradient);
        if line.checksum != line.computed_checksum() || vectors.any(|v| v.len() != self.inputs()) {
            return None;
        }
        if let Some(count) = line.retry {
            let first = earlier.failures.len().saturating_sub(count);
            (earlier.failures.drain(first..)).for_each(|index| self.records[index].entry = None);
            return Some(());
        }
        let (place, entry) = (earlier.place_of(&line)?, line.entry());
        let is_failure = entry.as_ref().is_some_and(Entry::is_failure);
        self.next_id = (line.id).map_or(self.next_id, |id| self.next_id.max(id.saturating_add(1)));
        let told = line.id.filter(|_| line.role.is_none());
        let index = match told.map(|id| earlier.ids.get(&id)) {
            // Where files cannot be locked, two processes may both tell. The first counts.
            Some(Some(&index)) if self.records[index].entry.is_some() => return Some(()),
            Some(Some(&index)) if place.is_some() || line.packed.is_none() => {
                (self.records[index].entry, self.records[index].moved) = (entry, place);
                index
            }
            None if place.is_some() || line.digest().is_some() => {
                if let Some(digest) = line.digest().filter(|_| place.is_some()) {
                    *earlier.upgraded.entry(digest).or_default() += 1;
                }
                earlier
                    .ids
                    .extend(line.id.map(|id| (id, self.records.len())));
                self.records.push(record_of(&line, place, entry));
                self.records.len() - 1
            }
            _ => {
                self.orphans += usize::from(entry.is_some());
                return Some(());
            }
        };
        earlier.failures.extend(is_failure.then_some(index));
        Some(())
    }

    /// Drops the failures that are to be tried again, and the records of version 1 that have a successor.
    fn drop_superseded(&mut self, mut upgraded: HashMap<Key, usize>) {
        self.records.retain(|record| {
            let digest = record.digest.filter(|_| record.place.is_none());
            match digest.and_then(|digest| upgraded.get_mut(&digest)) {
                Some(count @ 1..) => {
                    *count -= 1;
                    false
                }
                _ => record.entry.is_some() || record.ticket.is_some(),
            }
        });
    }
}

impl Identity {
    pub fn of(domain: &Domain, seed: u64) -> Self {
        Self {
            seed,
            inputs: domain.inputs(),
            fingerprint: format!("{:016x}", domain.fingerprint()),
        }
    }
}

impl Earlier {
    /// `None` if it is damaged, and `Some(None)` if the line has no point or its base is gone.
    fn place_of(&mut self, line: &Line) -> Option<Option<Place>> {
        let Some(packed) = &line.packed else {
            return Some(line.x.as_deref().map(|x| Place::Plain(x.into())));
        };
        let bytes: Arc<[u8]> = BASE64_STANDARD.decode(packed).ok()?.into();
        let base = match line.near.as_ref().map(|near| self.bases.get(near)) {
            Some(None) => return Some(None),
            Some(base) => base.cloned(),
            None => {
                self.bases.insert(line.checksum.clone(), bytes.clone());
                None
            }
        };
        Some(Some(Place::Packed { bytes, base }))
    }
}

fn record_of(line: &Line, place: Option<Place>, entry: Option<Entry>) -> Record {
    Record {
        place,
        digest: line.digest(),
        moved: None,
        entry,
        role: line.role.unwrap_or(Role::Chosen),
        is_held_out: line.held_out.unwrap_or(false),
        plan: line.plan.unwrap_or(0),
        min_batch: line.min_batch.unwrap_or(1).max(1),
        ticket: line.id.map(|id| Ticket {
            id,
            round: line.round.unwrap_or(0),
            budget: line.budget,
        }),
    }
}

/// An editor may add this mark when a damaged line is deleted.
fn without_mark(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}

/// The version, if `line` is a header.
fn signature(line: &[u8]) -> Option<u32> {
    // A record may take megabytes, and never starts so.
    let signature = line.starts_with(br#"{"format""#) || line.len() < 4096;
    let Signature { format, version } = signature.then(|| serde_json::from_slice(line).ok())??;
    (format == FORMAT).then_some(version)
}

/// A whole journal whose line ends were lost also starts so, and must not be cut off as torn.
fn is_start_of_header(line: &[u8]) -> bool {
    let has_records = || String::from_utf8_lossy(line).contains(r#""checksum":"#);
    OPENING.starts_with(line) || line.starts_with(OPENING) && !has_records()
}

/// Whether these are the first bytes of a journal.
pub(super) fn is_journal(start: &[u8]) -> bool {
    let line = without_mark(start).split(|&byte| byte == b'\n').next();
    line.is_some_and(|line| line.starts_with(OPENING) || signature(line).is_some())
}

fn is_reordered(a: &Domain, b: &Domain) -> bool {
    let names = |domain: &Domain| Vec::from_iter((0..domain.inputs()).map(|at| domain.name(at)));
    a != b && {
        let [mut a, mut b] = [a, b].map(names);
        let differ = a != b;
        a.sort();
        b.sort();
        differ && a == b
    }
}

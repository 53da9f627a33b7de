//! Points that a session has handed out, and the results that come back for them.

use std::collections::HashMap;

use ndarray::ArrayView1;

use super::contents::Record;
use super::format::Line;
use super::{Call, Entry, Journal, sealed};
use crate::error::{Error, Result};
use crate::real::Real;

impl Journal {
    /// The id and the point of each run that is awaited.
    pub fn pending(&self) -> Vec<(u64, Vec<f64>)> {
        let records = (self.contents.records.iter()).filter(|record| record.entry.is_none());
        records
            .filter_map(|record| Some((record.ticket?.id, self.contents.point_of(record)?)))
            .collect()
    }

    /// Hands out `calls` as one round.
    pub(in crate::function) fn ask<T: Real>(
        &mut self,
        budget: Option<usize>,
        calls: &[Call<T>],
    ) -> Result<()> {
        let tickets = (self.contents.records.iter()).filter_map(|record| record.ticket);
        let round = tickets.map(|ticket| ticket.round).max().unwrap_or(0) + 1;
        let mut text = Vec::new();
        for (id, call) in (self.contents.next_id..).zip(calls) {
            let line = Line {
                id: Some(id),
                round: Some(round),
                budget,
                ..Line::default()
            };
            text.extend(self.text_for(call, line));
        }
        self.commit(&text)
    }

    /// The point that was handed out under each of these `ids`.
    pub fn asked(&self, ids: &[u64]) -> Result<Vec<Vec<f64>>> {
        let records = self.records_of(ids)?.into_iter();
        let point = |record: &Record| record.place.as_ref()?.unpack(self.contents.inputs());
        (records.map(point).collect::<Option<_>>()).ok_or_else(|| Error::File {
            path: self.path.clone(),
            problem: "one of its points cannot be unpacked".into(),
        })
    }

    /// Records all of these results or none, with the points at which they were really run.
    pub fn tell<T: Real>(
        &mut self,
        ids: &[u64],
        values: ArrayView1<T>,
        points: Option<&[Vec<f64>]>,
    ) -> Result<()> {
        let (mut new, mut seen) = (Vec::new(), HashMap::new());
        for (row, record) in self.records_of(ids)?.into_iter().enumerate() {
            let (id, entry) = (ids[row], Entry::returned(values[row].f64()));
            let (point, known) = (points.map(|all| &all[row]), self.contents.point_of(record));
            let before = match &record.entry {
                Some(entry) => Some((entry.value(), known.clone())),
                None => seen.get(&id).cloned(),
            };
            match before {
                Some((value, _)) if value != entry.value() => {
                    let [now, before] = [entry.value(), value].map(|v| v.unwrap_or(f64::NAN));
                    return Err(conflict("result", id, now, format!("as {before}")));
                }
                Some((_, at)) if point.is_some() && point != at.as_ref() => {
                    return Err(conflict("point", id, "new", "with another".into()));
                }
                Some(_) => {}
                None => {
                    let moved = point.filter(|&point| Some(point) != known.as_ref());
                    seen.insert(id, (entry.value(), point.cloned().or(known)));
                    new.push((id, entry, moved));
                }
            }
        }
        let mut text = Vec::new();
        for (id, entry, moved) in new {
            let line = Line {
                id: Some(id),
                ..Line::of(&entry)
            };
            text.extend(match moved {
                Some(point) => self.text_with_point(line, point.clone()),
                None => sealed(line),
            });
        }
        self.commit(&text)
    }

    fn records_of(&self, ids: &[u64]) -> Result<Vec<&Record>> {
        let records: HashMap<u64, &Record> = (self.contents.records.iter())
            .filter_map(|record| Some((record.ticket?.id, record)))
            .collect();
        let unknown = |id| {
            let rule = format_args!(
                "{} has handed out no such point; nothing was recorded",
                self.path.display()
            );
            Error::invalid("an id", id, rule)
        };
        (ids.iter()
            .map(|id| records.get(id).copied().ok_or_else(|| unknown(id))))
        .collect()
    }

    /// The process may end at once, and the caller may delete its own copy.
    fn commit(&mut self, text: &[u8]) -> Result<()> {
        if text.is_empty() {
            return Ok(());
        }
        self.write(text)?;
        self.storage.iter().try_for_each(|storage| storage.sync())
    }
}

fn conflict(what: &str, id: u64, now: impl std::fmt::Display, before: String) -> Error {
    Error::invalid(
        format_args!("the {what} for id {id}"),
        now,
        format_args!("it was told before {before}; nothing was recorded"),
    )
}

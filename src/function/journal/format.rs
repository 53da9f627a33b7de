//! The lines of a journal, which `docs/journal.md` describes.
//!
//! They are plain structs. Serde's `flatten` and untagged enums cannot read a number once any crate in
//! a build has turned on serde_json's `arbitrary_precision`.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use super::Key;
use crate::runs::Role;

pub(super) const FORMAT: &str = "ridgefn-journal";
pub(super) const VERSION: u32 = 2;

/// A simulator may return its whole log as the reason for a failure.
pub(super) const MAX_REASON_BYTES: usize = 2000;

/// How a call ended.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Entry {
    Value(f64),
    Failed(String),
    Gradient(Vec<f64>),
}

impl Entry {
    /// A value that is not finite is a failed run.
    pub fn returned(value: f64) -> Self {
        match value.is_finite() {
            true => Self::Value(value),
            false => Self::Failed(format!("it returned {value}")),
        }
    }

    pub fn failed(mut reason: String) -> Self {
        reason.truncate(reason.floor_char_boundary(MAX_REASON_BYTES));
        Self::Failed(reason)
    }

    pub fn value(&self) -> Option<f64> {
        match self {
            Self::Value(value) => Some(*value),
            _ => None,
        }
    }

    pub fn is_failure(&self) -> bool {
        matches!(self, Self::Failed(_))
    }
}

/// What the header of any version has.
#[derive(Deserialize)]
pub(super) struct Signature {
    pub format: String,
    pub version: u32,
}

/// `D` is a [`Domain`](crate::Domain), and in version 1 the digest of one.
#[derive(Serialize, Deserialize)]
pub(super) struct Header<D> {
    pub format: String,
    pub version: u32,
    pub seed: u64,
    pub inputs: usize,
    pub domain: D,
}

/// Any line after the header. One of version 1 has only `point`, an outcome and `checksum`.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Line {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failed: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gradient: Option<Vec<f64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<Role>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub held_out: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_batch: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub round: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub budget: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub point: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub x: Option<Vec<f64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub near: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub packed: Option<String>,
    pub checksum: String,
}

impl Line {
    pub fn of(entry: &Entry) -> Self {
        let mut line = Self::default();
        match entry.clone() {
            Entry::Value(value) => line.value = Some(value),
            Entry::Failed(reason) => line.failed = Some(reason),
            Entry::Gradient(gradient) => line.gradient = Some(gradient),
        }
        line
    }

    pub fn entry(&self) -> Option<Entry> {
        (self.value.map(Entry::Value))
            .or_else(|| self.failed.clone().map(Entry::Failed))
            .or_else(|| self.gradient.clone().map(Entry::Gradient))
    }

    /// The digest by which version 1 knew its point.
    pub fn digest(&self) -> Option<Key> {
        Key::from_str_radix(self.point.as_ref()?, 16).ok()
    }

    /// Taken over the bits and not the text, so that it outlives changes in how numbers are printed.
    pub fn computed_checksum(&self) -> String {
        let mut hasher = Xxh3::new();
        if let Some(digest) = self.digest() {
            hasher.update(&digest.to_le_bytes());
        }
        hasher.update(self.failed.as_deref().unwrap_or("").as_bytes());
        let numbers = self.value.iter().chain(self.gradient.iter().flatten());
        for number in numbers.chain(self.x.iter().flatten()) {
            hasher.update(&number.to_le_bytes());
        }
        let counts = [
            self.plan,
            self.min_batch,
            self.round,
            self.budget,
            self.retry,
            self.role.map(|role| role as usize),
            self.held_out.map(usize::from),
        ];
        let counts = counts.into_iter().map(|count| Some(count? as u64));
        for (field, count) in (0..).zip(counts.chain([self.id])) {
            if let Some(count) = count {
                hasher.update(&[field]);
                hasher.update(&count.to_le_bytes());
            }
        }
        for text in self.near.iter().chain(&self.packed) {
            hasher.update(text.as_bytes());
        }
        format!("{:016x}", hasher.digest())
    }
}

pub(super) fn text_of(line: &impl Serialize) -> Vec<u8> {
    let mut text = serde_json::to_vec(line).expect("these types always serialise");
    text.push(b'\n');
    text
}

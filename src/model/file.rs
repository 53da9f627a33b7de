//! Models as versioned JSON.

use std::io::Read;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Model, Profile};
use crate::error::{Error, Result, require, require_size};
use crate::function::Journal;
use crate::real::Real;

const FORMAT: &str = "ridgefn-model";

/// Version 2 adds the profile `process`, and `gaps`. Any other model is written as version 1, which every release reads.
const VERSION: u32 = 2;

const TOO_LARGE: &str = "a model file cannot hold that; keep such directions as an array";

/// A value of two bytes takes up to 48 once read, so the size of a file does not bound the memory.
const MOST_VALUES: u128 = 16_000_000;

/// A short file can claim directions so long that [`Model::directions`] could not return them.
const MOST_DENSE_ENTRIES: u128 = 500_000_000;

#[derive(Serialize, Deserialize)]
struct Document<M> {
    format: String,
    version: u32,
    precision: String,
    model: M,
}

impl<T: Real> Model<T> {
    /// The largest model file, in bytes.
    pub const MAX_FILE_BYTES: usize = 250_000_000;

    /// The text that [`save`](Self::save) writes.
    pub fn to_json(&self) -> Result<String> {
        let is_custom = matches!(self.profile, Profile::Custom(_));
        require(
            !is_custom,
            "the profile",
            "a custom one",
            "only the library's own can be saved",
        )?;
        self.require_dense_size()?;
        let document = Document {
            format: FORMAT.into(),
            version: match self.profile {
                Profile::Process(_) => VERSION,
                _ if !self.gaps.is_empty() => VERSION,
                _ => 1,
            },
            precision: T::NAME.into(),
            model: self,
        };
        let text = serde_json::to_string(&document).expect("these types always serialise");
        // The file ends with a newline.
        Self::require_file_size(text.len() + 1)?;
        require_few_values(&text)?;
        Ok(text)
    }

    /// The model in a text from [`to_json`](Self::to_json), bit for bit.
    pub fn from_json(text: &str) -> Result<Self> {
        Self::require_file_size(text.len())?;
        let text = text.trim_start_matches('\u{feff}');
        // The header comes first, so that a later version is named as such and not as damage.
        let Document {
            format,
            version,
            precision,
            model: serde::de::IgnoredAny,
        } = serde_json::from_str(text).map_err(damaged)?;
        require(
            format == FORMAT,
            "the format",
            format_args!("{format:?}"),
            format_args!("a model has {FORMAT:?}"),
        )?;
        let rule = format_args!("this release reads versions 1 to {VERSION}; upgrade ridgefn");
        require(
            (1..=VERSION).contains(&version),
            "the format version",
            version,
            rule,
        )?;
        let rule = format_args!("{} was asked for; load it in its own precision", T::NAME);
        require(
            precision == T::NAME,
            "the precision",
            format_args!("{precision:?}"),
            rule,
        )?;
        require_few_values(text)?;
        let Document::<Self> { model, .. } = serde_json::from_str(text).map_err(damaged)?;
        model.require_dense_size()?;
        Ok(model)
    }

    /// Writes the model. The file at `path` is replaced whole or not at all, and never if it is a journal.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        if Journal::is_at(path) {
            let problem =
                "it is a journal, whose calls would be lost; save the model elsewhere".into();
            return Err(Error::File {
                path: path.to_owned(),
                problem,
            });
        }
        crate::text::write_file(path, &(self.to_json()? + "\n"))
    }

    /// Reads a saved model.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let inaccessible = |source| Error::Io {
            path: path.to_owned(),
            source,
        };
        let unusable = |error: Error| Error::File {
            path: path.to_owned(),
            problem: error.to_string(),
        };
        let file = std::fs::File::open(path).map_err(inaccessible)?;
        let size = file.metadata().map_err(inaccessible)?.len();
        Self::require_file_size(size.try_into().unwrap_or(usize::MAX)).map_err(unusable)?;
        // A pipe states no size, so the read has a limit too.
        let mut bytes = Vec::new();
        file.take(Self::MAX_FILE_BYTES as u64 + 1)
            .read_to_end(&mut bytes)
            .map_err(inaccessible)?;
        let text = str::from_utf8(&bytes).map_err(damaged);
        text.and_then(Self::from_json).map_err(unusable)
    }

    fn require_file_size(bytes: usize) -> Result<()> {
        let limit = Self::MAX_FILE_BYTES as u128;
        require_size("the size of the model in bytes", &[bytes], limit, TOO_LARGE)
    }

    fn require_dense_size(&self) -> Result<()> {
        let sizes = [self.subspace.directions().count(), self.domain.inputs()];
        require_size(
            "directions times inputs",
            &sizes,
            MOST_DENSE_ENTRIES,
            TOO_LARGE,
        )
    }
}

fn require_few_values(text: &str) -> Result<()> {
    let commas = text.bytes().filter(|&byte| byte == b',').count();
    require_size(
        "the number of values in the model",
        &[commas],
        MOST_VALUES,
        TOO_LARGE,
    )
}

fn damaged(error: impl std::fmt::Display) -> Error {
    Error::invalid(
        "the text",
        "not a whole ridgefn model",
        format_args!("it must be: {error}"),
    )
}

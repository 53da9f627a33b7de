//! Text on its way out: to a terminal, a table, a plot or a file.

use std::io::{self, Write};
use std::path::Path;

use crate::error::{Error, Result};

/// Blanks what could break a line, drive a terminal or spoil an XML file.
pub(crate) fn plain(text: &str) -> String {
    text.replace(
        |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'),
        " ",
    )
}

/// [`plain`] text of at most `length` characters. The middle goes, since names tend to differ at
/// their ends.
#[cfg(feature = "plot")]
pub(crate) fn shortened(text: &str, length: usize) -> String {
    let mut characters: Vec<char> = plain(text).chars().collect();
    if characters.len() > length {
        let kept = length.saturating_sub(1);
        characters.splice(kept.div_ceil(2)..characters.len() - kept / 2, ['…']);
    }
    characters.into_iter().collect()
}

/// A number rounded to so many `digits` and written briefly: 0.3, 250, 1e-8.
pub(crate) fn short_number(value: f64, digits: usize) -> String {
    let rounded = format!("{value:.*e}", digits - 1).parse().unwrap_or(value) + 0.0;
    match rounded == 0.0 || (1e-2..1e6).contains(&rounded.abs()) {
        true => format!("{rounded}"),
        false => format!("{rounded:e}"),
    }
}

/// Replaces the file whole or not at all.
pub(crate) fn write_file(path: &Path, text: &str) -> Result<()> {
    let write = || -> io::Result<()> {
        let mut file = atomic_write_file::AtomicWriteFile::open(path)?;
        file.write_all(text.as_bytes())?;
        file.commit()
    };
    write().map_err(|source| Error::Io {
        path: path.to_owned(),
        source,
    })
}

//! Text on its way out: to a terminal, a table, a plot or a file.

use std::io::{self, Write};
use std::path::Path;

use crate::error::{Error, Result};

/// A list shows this many of its items.
const LISTED: usize = 6;

/// The first few of `items`, and how many more there are.
pub(crate) fn list(items: impl ExactSizeIterator<Item = String>) -> String {
    let more = items.len().saturating_sub(LISTED);
    let listed = items.take(LISTED).collect::<Vec<_>>().join(", ");
    if more > 0 {
        format!("{listed} and {more} more")
    } else {
        listed
    }
}

/// Blanks what could break a line, drive a terminal or spoil an XML file.
pub(crate) fn plain(text: &str) -> String {
    text.replace(
        |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'),
        " ",
    )
}

/// [`plain`] text at most `width` columns wide. The middle goes, since names tend to differ at
/// their ends.
#[cfg(feature = "plot")]
pub(crate) fn shortened(text: &str, width: usize) -> String {
    use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

    let text = plain(text);
    if text.width() <= width {
        return text;
    }
    let bytes_within = |characters: &mut dyn Iterator<Item = char>, mut room: usize| -> usize {
        let fitting = characters.map_while(|c| {
            room = room.checked_sub(c.width().unwrap_or(0))?;
            Some(c.len_utf8())
        });
        fitting.sum()
    };
    let kept = width.saturating_sub(1);
    let head = bytes_within(&mut text.chars(), kept.div_ceil(2));
    let tail = bytes_within(&mut text[head..].chars().rev(), kept / 2);
    format!("{}…{}", &text[..head], &text[text.len() - tail..])
}

/// A number rounded to so many `digits` and written briefly: 0.3, 250, 1e-8.
pub(crate) fn short_number(value: f64, digits: usize) -> String {
    let rounded = format!("{value:.*e}", digits - 1).parse().unwrap_or(value) + 0.0;
    match rounded == 0.0 || (1e-2..1e6).contains(&rounded.abs()) {
        true => format!("{rounded}"),
        false => format!("{rounded:e}"),
    }
}

/// Replaces the file whole or not at all, and keeps its mode. A link stays, and its target is written.
pub(crate) fn write_file(path: &Path, text: &str) -> Result<()> {
    let write = || -> io::Result<()> {
        match path.metadata() {
            // A pipe or a device cannot be replaced.
            Ok(found) if !found.is_file() => return std::fs::write(path, text),
            // Such as a loop of links.
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => {}
        }
        // `canonicalize` would refuse a link whose target is yet to be written.
        let mut target = path.to_owned();
        while let Ok(next) = target.read_link() {
            target.pop();
            target.push(next);
        }
        let mut file = atomic_write_file::AtomicWriteFile::open(target)?;
        file.write_all(text.as_bytes())?;
        file.commit()
    };
    write().map_err(|source| Error::Io {
        path: path.to_owned(),
        source,
    })
}

//! Results as text: an aligned table for people, and CSV for programs.

use std::fmt;

use unicode_width::UnicodeWidthStr;

use super::{Results, Summary};
use crate::text::{plain, short_number};

/// Enough to tell settings apart by eye. CSV keeps them all.
const DIGITS: usize = 7;

impl<const N: usize> fmt::Display for Results<N> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let success = format!("error < {}", short_number(self.threshold, DIGITS));
        let parameters = self.parameters.iter().map(|p| plain(p.name()));
        let measures = ["95% interval", "error", "queries", "time", "faults"];
        let header = parameters
            .chain(["contender".to_owned(), success])
            .chain(measures.map(String::from));
        let body = self.rows().map(|(setting, summary)| {
            let setting = setting.into_iter().map(|value| short_number(value, DIGITS));
            setting.chain(cells(summary)).collect()
        });
        let lines: Vec<Vec<String>> = std::iter::once(header.collect()).chain(body).collect();

        let width = |column: usize| lines.iter().map(|line| line[column].width()).max();
        let widths: Vec<usize> = (0..lines[0].len()).filter_map(width).collect();
        for (row, line) in lines.iter().enumerate() {
            out.write_str(if row > 0 { "\n" } else { "" })?;
            for (column, (cell, width)) in line.iter().zip(&widths).enumerate() {
                let gap = if column > 0 { "  " } else { "" };
                let padding = " ".repeat(width - cell.width());
                match column == N {
                    true => write!(out, "{gap}{cell}{padding}")?,
                    false => write!(out, "{gap}{padding}{cell}")?,
                }
            }
        }
        for name in &self.names {
            let own = self.summaries.iter().filter(|row| row.name == *name);
            if let Some(fault) = own.flat_map(Summary::faults).next() {
                write!(out, "\nFirst fault of {}: {}", plain(name), plain(fault))?;
            }
        }
        Ok(())
    }
}

fn cells(summary: &Summary) -> [String; 7] {
    let (low, high) = summary.interval();
    let or_dash = |cell: Option<String>| cell.unwrap_or_else(|| "-".to_owned());
    [
        plain(&summary.name),
        format!("{}/{}", summary.successes, summary.trials.len()),
        format!("{low:.2} to {high:.2}"),
        or_dash(summary.error().map(|error| format!("{error:.1e}"))),
        or_dash(summary.queries().map(|queries| queries.to_string())),
        or_dash(summary.time().map(|time| format!("{time:.1?}"))),
        summary.faults().count().to_string(),
    ]
}

#[cfg(feature = "csv")]
impl<const N: usize> Results<N> {
    /// A line for each of the [`rows`](Self::rows), after a header. A missing median is an empty
    /// field. Text that a spreadsheet would run as a formula gets an apostrophe in front.
    pub fn to_csv(&self) -> String {
        const COLUMNS: &str = "contender trials successes threshold rate rate_low rate_high \
            median_error median_queries median_seconds faults first_fault";
        const IN_MEMORY: &str = "records of equal length are written to memory";

        let mut writer = csv::Writer::from_writer(Vec::new());
        let parameters = self.parameters.iter().map(|p| inert(p.name()));
        let header = parameters.chain(COLUMNS.split(' ').map(String::from));
        writer.write_record(header).expect(IN_MEMORY);
        for (setting, summary) in self.rows() {
            let record = (
                setting.as_slice(),
                inert(&summary.name),
                (summary.trials.len(), summary.successes, self.threshold),
                (summary.rate(), summary.interval()),
                (summary.error(), summary.queries()),
                summary.time().map(|time| time.as_secs_f64()),
                summary.faults().count(),
                summary.faults().next().map(inert),
            );
            writer.serialize(record).expect(IN_MEMORY);
        }
        String::from_utf8(writer.into_inner().expect(IN_MEMORY)).expect("every field is UTF-8")
    }

    /// Writes [`to_csv`](Self::to_csv) to a file.
    pub fn save_csv(&self, path: impl AsRef<std::path::Path>) -> crate::error::Result<()> {
        crate::text::write_file(path.as_ref(), &self.to_csv())
    }
}

#[cfg(feature = "csv")]
fn inert(text: &str) -> String {
    let text = plain(text);
    match text.trim_start().starts_with(['=', '+', '-', '@']) {
        true => format!("'{text}"),
        false => text,
    }
}

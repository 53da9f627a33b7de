//! What real tables hold besides data: gaps and repeats.

use std::collections::HashMap;

use ndarray::{ArrayView1, ArrayView2};
use xxhash_rust::xxh3::xxh3_128;

use crate::error::{Result, require, require_count, require_nonzero, require_size};
use crate::model::Model;
use crate::real::Real;
use crate::text::list;

/// A table of this many `f64` takes 8 GB, and a fit needs two more copies.
const MAX_ENTRIES: u128 = 1 << 30;

/// Each row and each input also takes up to about a hundred bytes of its own.
const MAX_SIDE: u128 = 1 << 26;

/// Sentences for the report, about what was done with the table.
#[derive(Default)]
pub(super) struct Remarks(Vec<String>);

impl Remarks {
    pub fn add(&mut self, sentence: impl Into<String>) {
        self.0.push(sentence.into());
    }

    pub fn attach<T: Real>(self, model: Model<T>) -> Model<T> {
        self.0.into_iter().fold(model, Model::with_remark)
    }

    /// Adds "`what`: `items`.", unless there are none.
    pub fn name(&mut self, what: &str, items: impl IntoIterator<Item = impl ToString>) {
        let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
        if !items.is_empty() {
            self.0.push(format!("{what}: {}.", list(items.into_iter())));
        }
    }
}

/// The rows that are finite in both `table` and `other`, of which there must be `least`.
pub(super) fn finite_rows<T: Real>(
    table: ArrayView2<T>,
    other: Option<(&'static str, ArrayView2<T>)>,
    least: usize,
    remarks: &mut Remarks,
) -> Result<Vec<usize>> {
    require_nonzero("the number of columns", table.ncols())?;
    let (sides, remedy) = (table.shape(), "use fewer rows or inputs");
    require_size("the number of rows", &sides[..1], MAX_SIDE, remedy)?;
    require_size("the number of columns", &sides[1..], MAX_SIDE, remedy)?;
    require_size(
        "the number of entries in the table",
        sides,
        MAX_ENTRIES,
        remedy,
    )?;
    if let Some((what, other)) = &other {
        require_count(what, table.nrows(), other.nrows())?;
    }
    let is_finite = |row: ArrayView1<T>| row.iter().all(|value| value.is_finite());
    let (kept, dropped): (Vec<usize>, Vec<usize>) = (0..table.nrows()).partition(|&row| {
        is_finite(table.row(row))
            && other
                .as_ref()
                .is_none_or(|(_, other)| is_finite(other.row(row)))
    });
    let rule = format_args!(
        "at least {least} are needed, of the {} given",
        table.nrows()
    );
    require(
        kept.len() >= least,
        "the number of rows with no NaN or infinity",
        kept.len(),
        rule,
    )?;
    remarks.name("Rows dropped for a NaN or an infinity", dropped);
    Ok(kept)
}

/// `rows`, in groups whose entries in `table` are equal, in order of first appearance.
pub(super) fn equal_rows<T: Real>(table: ArrayView2<T>, rows: &[usize]) -> Vec<Vec<usize>> {
    let (mut places, mut groups) = (HashMap::new(), Vec::new());
    for &row in rows {
        // Adding zero gives -0 the bits of 0.
        let entries: Vec<T> = table
            .row(row)
            .iter()
            .map(|&value| value + T::zero())
            .collect();
        let place = *places
            .entry(xxh3_128(bytemuck::cast_slice(&entries)))
            .or_insert(groups.len());
        if place == groups.len() {
            groups.push(Vec::new());
        }
        groups[place].push(row);
    }
    groups
}

/// The rows that repeat an earlier one.
pub(super) fn repeats(groups: &[Vec<usize>]) -> Vec<usize> {
    let mut repeats: Vec<usize> = groups
        .iter()
        .flat_map(|group| &group[1..])
        .copied()
        .collect();
    repeats.sort_unstable();
    repeats
}

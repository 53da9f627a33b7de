//! A process for a table, and its errors at rows that it had not seen.

use std::ops::Range;

use ndarray::{Array1, ArrayView1, s};
use rayon::prelude::*;

use crate::error::Result;
use crate::fitting::{Conditioned, MOST_FOR_SEARCH, Rows, Search, Trial};
use crate::model::GaussianProcess;
use crate::statistics::{position_of_largest, rms, standard_deviation};

/// A fold holds out one row in this many, up to that many rows.
const FOLDS: usize = 5;
const MOST_IN_A_FOLD: usize = 500;

/// Folds are fitted until this many blocks have been held out.
const AMPLE_TESTS: usize = 80;

/// Factors on the root mean square error of each kind. The plainest gains most from the rows held out.
const HANDICAPS: [f64; 3] = [0.95, 1.0, 1.0];

pub(super) struct Validated {
    /// Of the first rows, as many as a process holds.
    pub fit: Conditioned,
    /// Some rows, each with the error of a process that was fitted from scratch without its block.
    pub tests: Vec<(usize, f64)>,
}

/// A process of each kind, fitted without the `held` rows.
struct Fold {
    held: Range<usize>,
    trials: [Trial; 3],
}

impl Fold {
    fn new(search: &Search, held: Range<usize>) -> Result<Self> {
        let kept = (0..held.start)
            .chain(held.end..search.rows.len())
            .take(MOST_FOR_SEARCH);
        let trials = Search {
            rows: &search.rows.select(&Vec::from_iter(kept)),
            ..*search
        }
        .trials()?;
        Ok(Self { held, trials })
    }

    /// The root mean square error of each kind at the held rows.
    fn scores(&self, rows: &Rows) -> Array1<f64> {
        let size = |trial| rms(&errors(trial, rows, self.held.clone()).to_vec());
        self.trials.iter().map(size).collect()
    }
}

impl Validated {
    pub fn new(search: &Search) -> Result<Self> {
        let rows = search.rows;
        let enough = search.goal.sqrt() * standard_deviation(&rows.y.to_vec());
        let (mut fitted, mut scores) = (Vec::new(), Array1::<f64>::zeros(3));
        for pair in folds(rows).chunks(2) {
            let pair = pair.par_iter().map(|held| Fold::new(search, held.clone()));
            let mut are_exact = true;
            for fold in pair.collect::<Result<Vec<_>>>()? {
                // Logarithms, since a span that one fold misses is no worse for that with all the rows.
                let own = fold.scores(rows).mapv(|error| error.max(enough));
                are_exact &= own.iter().any(|&error| error == enough);
                scores += &((own * &ArrayView1::from(&HANDICAPS)).ln() * fold.held.len() as f64);
                fitted.push(fold);
            }
            if are_exact {
                break;
            }
        }
        // A tie goes to the span, which says more.
        let mut kind =
            2 - position_of_largest(scores.iter().rev().map(|score| -score)).unwrap_or(0);
        let first = &mut fitted[0];
        if first.held.start > MOST_FOR_SEARCH {
            let rows = &rows.first(first.held.start.min(GaussianProcess::MAX_POINTS));
            first.trials[kind] =
                Search { rows, ..*search }.continued(first.trials[kind].clone())?;
        }
        let mut best = first.trials[kind].clone();
        if best.fit.process.points() + MOST_IN_A_FOLD / 2 < GaussianProcess::MAX_POINTS {
            let search = Search {
                rows: &rows.first(GaussianProcess::MAX_POINTS),
                ..*search
            };
            best = search.continued(best)?;
            if let Some(better) = search.breakthrough(&best, first.trials[1].clone())? {
                (best, kind) = (better, 2);
            }
        }
        let tests = (fitted.iter()).flat_map(|fold| {
            fold.held
                .clone()
                .zip(errors(&fold.trials[kind], rows, fold.held.clone()))
        });
        Ok(Self {
            fit: best.fit,
            tests: tests.collect(),
        })
    }

    /// The rows of the tests, and their errors.
    pub fn tested(&self) -> (Vec<usize>, Array1<f64>) {
        let (rows, errors): (Vec<usize>, Vec<f64>) = self.tests.iter().copied().unzip();
        (rows, errors.into())
    }
}

fn errors(trial: &Trial, rows: &Rows, held: Range<usize>) -> Array1<f64> {
    let process = &trial.fit.process;
    let x = process
        .stored
        .frame
        .read(rows.x.slice(s![held.clone(), ..]));
    process.means(x.view()) - rows.y.slice(s![held])
}

/// The rows that each fold holds out: whole blocks, from the end. If one block is nearly all the rows,
/// there is no choice but to part it.
fn folds(rows: &Rows) -> Vec<Range<usize>> {
    let beyond = rows.len().saturating_sub(GaussianProcess::MAX_POINTS);
    let size = rows.len().div_ceil(FOLDS).min(MOST_IN_A_FOLD).max(beyond);
    let (mut folds, mut end) = (Vec::new(), rows.len());
    for (tested, block) in (1..).zip(rows.blocks.members().iter().rev()) {
        let held = block[0]..end;
        if (held.len() >= size || held.start == 0) && held.len() + 1 < rows.len() {
            end = held.start;
            folds.push(held);
            if tested >= AMPLE_TESTS || rows.len() > MOST_FOR_SEARCH {
                break;
            }
        }
    }
    if folds.is_empty() {
        folds.push(rows.len() - size..rows.len());
    }
    folds
}

//! A process for a table, and its errors at rows that it had not seen.

use std::ops::Range;

use ndarray::{Array1, s};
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

/// Factors on the root mean square error of each kind. The plainest gains most from the rows held out,
/// and a span is the most erratic.
const HANDICAPS: [f64; 3] = [0.98, 1.0, 1.1];
const CURVED: usize = 1;
const ON_A_SPAN: usize = 2;

/// All the rows may find a span that folds miss. That is believed if it leaves under this share of the
/// error of the best other kind, and that share of the variance.
const DECISIVE: f64 = 0.3;
const NEARLY_EXACT: f64 = 0.005;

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
        let kept = (0..held.start).chain(held.end..search.rows.len());
        let rows = &search
            .rows
            .select(&Vec::from_iter(kept.take(MOST_FOR_SEARCH)));
        let trials = Search { rows, ..*search }.trials()?;
        Ok(Self { held, trials })
    }

    fn errors(&self, kind: usize, rows: &Rows) -> Array1<f64> {
        let (process, held) = (&self.trials[kind].fit.process, self.held.clone());
        let x = process
            .stored
            .frame
            .read(rows.x.slice(s![held.clone(), ..]));
        process.means(x.view()) - rows.y.slice(s![held])
    }

    /// The logarithm of each kind's error, since a span that one fold misses is no worse for that with
    /// all the rows. It is 0 at the goal and below.
    fn scores(&self, search: &Search) -> Array1<f64> {
        let goal = search.goal.sqrt() * standard_deviation(&search.rows.y.to_vec());
        let size = |kind: usize| HANDICAPS[kind] * rms(&self.errors(kind, search.rows).to_vec());
        Array1::from_shape_fn(HANDICAPS.len(), |kind| (size(kind) / goal).max(1.0).ln())
    }
}

impl Validated {
    pub fn new(search: &Search) -> Result<Self> {
        let rows = search.rows;
        let whole = || {
            (rows.len() <= MOST_FOR_SEARCH)
                .then(|| search.trials())
                .transpose()
        };
        let (whole, folds) = rayon::join(whole, || fitted_folds(search));
        let mut folds = folds?;
        let weighted = |fold: &Fold| fold.scores(search) * fold.held.len() as f64;
        let scores = (folds.iter()).fold(Array1::zeros(HANDICAPS.len()), |sum, fold| {
            sum + weighted(fold)
        });
        // A tie goes to the span, which says more.
        let mut kind = ON_A_SPAN
            - position_of_largest(scores.iter().rev().map(|score: &f64| -score)).unwrap_or(0);

        let best = match whole? {
            Some(trials) => {
                let believed = (DECISIVE * trials[kind].error)
                    .clamp(search.goal.min(NEARLY_EXACT), NEARLY_EXACT);
                if trials[ON_A_SPAN].is_on_span() && trials[ON_A_SPAN].error < believed {
                    kind = ON_A_SPAN;
                }
                // Folds that found no span say nothing against one, or for it.
                let is_untested = kind == ON_A_SPAN
                    && trials[kind].error >= believed
                    && folds.iter().all(|fold| !fold.trials[kind].is_on_span());
                match if is_untested { CURVED } else { kind } {
                    // One more pass takes in the inputs that the last one found.
                    CURVED => search.continued(trials[CURVED].clone())?,
                    other => trials[other].clone(),
                }
            }
            None => grown(search, &mut folds[0], kind)?,
        };
        let tests = (folds.iter()).flat_map(|fold| fold.held.clone().zip(fold.errors(kind, rows)));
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

/// Two exact folds are enough.
fn fitted_folds(search: &Search) -> Result<Vec<Fold>> {
    let mut fitted = Vec::new();
    for pair in folds(search.rows).chunks(2) {
        let pair = pair.par_iter().map(|held| Fold::new(search, held.clone()));
        fitted.extend(pair.collect::<Result<Vec<_>>>()?);
        if (fitted.iter()).all(|fold| fold.scores(search).iter().any(|&score| score == 0.0)) {
            break;
        }
    }
    Ok(fitted)
}

/// For a long table: gives one kind of the `fold` all its rows, and returns that with the held ones too.
fn grown(search: &Search, fold: &mut Fold, kind: usize) -> Result<Trial> {
    let with = |count: usize, trial: &Trial| {
        let rows = &search.rows.first(count.min(GaussianProcess::MAX_POINTS));
        match rows.len() > trial.fit.process.points() {
            true => Search { rows, ..*search }.continued(trial.clone()),
            false => Ok(trial.clone()),
        }
    };
    fold.trials[kind] = with(fold.held.start, &fold.trials[kind])?;
    with(search.rows.len(), &fold.trials[kind])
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

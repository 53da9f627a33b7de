//! A fit in a few lines of text.

use std::fmt;

use super::Fit;
use crate::check::Verdict;
use crate::real::Real;
use crate::text::{list, plain};

impl<T: Real> fmt::Display for Fit<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rank = format!("{} in {} inputs", self.rank(), self.model.domain().inputs());
        let queries = (!self.check.is_cross_validated).then(|| self.queries.to_string());
        let failures = (self.failures.first())
            .map(|first| format!("{}; the first: {}", self.failures.len(), first.reason));
        let lines = [
            ("rank", Some(rank)),
            ("inputs", self.shares_of_inputs()),
            ("eigenvalues", self.spectrum()),
            ("queries", queries),
            ("journal", self.stale_journal()),
            ("failed runs", failures),
            ("decoder", self.decoder_trouble()),
        ];
        let notes = (self.subspace().remarks().iter()).map(|remark| ("note", Some(remark.clone())));
        for (label, text) in lines.into_iter().chain(notes) {
            if let Some(text) = text {
                writeln!(out, "{label:<12}{}", plain(&text))?;
            }
        }
        write!(out, "{}", self.check)
    }
}

impl<T: Real> Fit<T> {
    fn shares_of_inputs(&self) -> Option<String> {
        let ranked = self.model.ranked_inputs();
        let total: f64 = ranked.iter().map(|(_, score)| score).sum();
        let share = |(name, score): &(String, f64)| match 100.0 * (score / total) {
            ..0.5 => format!("{name} <1%"),
            percent => format!("{name} {percent:.0}%"),
        };
        (!ranked.is_empty()).then(|| list(ranked.iter().map(share)))
    }

    fn spectrum(&self) -> Option<String> {
        let values = self.eigenvalues().to_vec();
        let (kept, cut) = values.split_at(self.rank().min(values.len()));
        let listed = list(kept.iter().map(|value| format!("{value:.2e}")));
        (!kept.is_empty()).then(|| match cut.first() {
            Some(next) => format!("{listed} (next, and cut off: {next:.2e})"),
            None => listed,
        })
    }

    fn stale_journal(&self) -> Option<String> {
        (self.replayed > 0 && self.replayed == self.queries.total())
            .then(|| "every value was read from it, so a change in f would not show".into())
    }

    fn decoder_trouble(&self) -> Option<String> {
        let stops = self.derivatives.stops();
        let short = Vec::from_iter(stops.iter().filter(|stop| !stop.is_success()));
        let first = short.first().filter(|_| self.verdict() != Verdict::Good)?;
        Some(format!(
            "it left a residual in {} of {} columns ({first})",
            short.len(),
            stops.len()
        ))
    }
}

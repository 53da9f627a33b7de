//! A fit in a few lines of text.

use std::fmt;

use super::Fit;
use crate::check::{Finding, Verdict, write_lines};
use crate::real::Real;
use crate::text::list;

impl<T: Real> fmt::Display for Fit<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rank = format!("{} in {} inputs", self.rank(), self.model.domain().inputs());
        let queries = (!self.check.is_cross_validated).then(|| self.queries.to_string());
        let failures = (self.failures.first())
            .map(|first| format!("{}; the first: {}", self.failures.len(), first.reason));
        let lines = [
            ("inputs", self.shares_of_inputs()),
            ("rank", Some(rank)),
            ("direction 1", self.largest_weights(0)),
            ("direction 2", self.largest_weights(1)),
            ("eigenvalues", self.spectrum()),
            ("queries", queries),
            (
                "journal",
                Some(self.journal_notes.join("; ")).filter(|notes| !notes.is_empty()),
            ),
            ("failed runs", failures),
            ("outage", self.outage.clone()),
            ("decoder", self.decoder_trouble()),
        ];
        let lines = lines
            .into_iter()
            .filter_map(|(label, text)| Some((label, text?)));
        // The verdict says the rest.
        let is_news = |finding: &&Finding| {
            !matches!(
                finding,
                Finding::Accurate
                    | Finding::Inaccurate
                    | Finding::Unchecked
                    | Finding::NoVariation
                    | Finding::TooManyFailures
                    | Finding::NotASum
            )
        };
        let findings = self.findings.iter().filter(is_news).map(Finding::to_string);
        let notes = findings
            .chain(self.subspace().remarks().iter().cloned())
            .map(|note| ("note", note));
        let middle = Vec::from_iter(lines.chain(notes));
        write_lines(
            out,
            [
                self.check.headline(),
                middle,
                self.check.outlook(self.advice()),
            ]
            .concat(),
        )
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
        // Eigenvalues that overflowed no longer tell the shares.
        (!ranked.is_empty() && total < f64::MAX).then(|| list(ranked.iter().map(share)))
    }

    fn largest_weights(&self, direction: usize) -> Option<String> {
        /// Smaller weights would print as zero.
        const LEAST: f64 = 0.005;
        let (directions, domain) = (self.subspace().directions(), self.model.domain());
        let row = directions
            .weights()
            .outer_iter()
            .nth(direction)?
            .mapv(T::f64);
        let mut weights = Vec::from_iter(
            directions
                .inputs()
                .iter()
                .zip(row)
                .filter(|(_, weight)| weight.abs() >= LEAST),
        );
        weights.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        let named =
            |(&input, weight)| format!("{weight:+.2} {}", domain.name(domain.input_of(input)));
        Some(list(weights.into_iter().map(named))).filter(|text| !text.is_empty())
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

    fn decoder_trouble(&self) -> Option<String> {
        let stops = self.derivatives.stops();
        let short = Vec::from_iter(stops.iter().filter(|stop| !stop.is_success()));
        let first = short
            .first()
            .filter(|_| self.verdict() != Verdict::Good && self.check.ending.is_none())?;
        Some(format!(
            "it left a residual in {} of {} columns ({first})",
            short.len(),
            stops.len()
        ))
    }
}

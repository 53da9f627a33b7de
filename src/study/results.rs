//! What a study found.

use super::{Parameter, Summary};
use crate::error::{Error, Result};

/// A [`Summary`] for each contender at each setting of `N` parameters. `Display` gives an aligned
/// table, and the feature `csv` adds `to_csv` and `save_csv`.
#[derive(Clone, Debug, PartialEq)]
pub struct Results<const N: usize> {
    pub(super) parameters: [Parameter; N],
    pub(super) names: Vec<String>,
    pub(super) threshold: f64,
    /// The contender varies fastest, then the last parameter.
    pub(super) summaries: Vec<Summary>,
}

/// Results at one setting.
pub type Comparison = Results<0>;

/// Results along one parameter.
pub type Sweep = Results<1>;

/// Results on a grid of two parameters: across, then up.
pub type PhaseDiagram = Results<2>;

impl<const N: usize> Results<N> {
    /// What was varied.
    pub fn parameters(&self) -> &[Parameter; N] {
        &self.parameters
    }

    /// The contenders.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The error below which a trial succeeded.
    pub fn threshold(&self) -> f64 {
        self.threshold
    }

    /// Each summary with its setting. The contender varies fastest, then the last parameter.
    pub fn rows(&self) -> impl Iterator<Item = ([f64; N], &Summary)> {
        self.summaries.iter().enumerate().map(|(row, summary)| {
            let (mut setting, mut rest) = ([0.0; N], row / self.names.len());
            for (value, parameter) in setting.iter_mut().zip(&self.parameters).rev() {
                let values = parameter.values();
                (*value, rest) = (values[rest % values.len()], rest / values.len());
            }
            (setting, summary)
        })
    }

    /// The [`rows`](Self::rows) of one contender.
    pub fn rows_of(&self, name: &str) -> Result<Vec<([f64; N], &Summary)>> {
        let rule = || format!("it must be one of {:?}", self.names);
        let position = (self.names.iter().position(|known| known == name))
            .ok_or_else(|| Error::invalid("the contender", format_args!("{name:?}"), rule()))?;
        let rows = self.rows().skip(position).step_by(self.names.len());
        Ok(rows.collect())
    }

    fn rates(&self, name: &str) -> Result<Vec<f64>> {
        let rows = self.rows_of(name)?;
        Ok(rows.iter().map(|(_, summary)| summary.rate()).collect())
    }
}

impl Comparison {
    /// One contender's summary.
    pub fn get(&self, name: &str) -> Result<&Summary> {
        Ok(self.rows_of(name)?[0].1)
    }
}

impl Sweep {
    /// The value at which a contender's success rate crosses one half, interpolated between the
    /// neighbouring settings. It is `None` if the rate stays on one side.
    pub fn transition(&self, name: &str) -> Result<Option<f64>> {
        Ok(self.parameters[0].crossing(&self.rates(name)?))
    }
}

impl PhaseDiagram {
    /// A contender's 50% line: for each value across at which there is one, that value and the
    /// [`transition`](Sweep::transition) going up.
    pub fn transition_line(&self, name: &str) -> Result<Vec<(f64, f64)>> {
        let ([across, up], rates) = (&self.parameters, self.rates(name)?);
        let columns = across.values().iter().zip(rates.chunks(up.values().len()));
        Ok(columns
            .filter_map(|(&value, rates)| Some((value, up.crossing(rates)?)))
            .collect())
    }
}

//! What a study varies.

use num_traits::AsPrimitive;

use crate::error::{Result, require, require_nonzero, require_positive, require_size};

/// No table or plot has use for more, and an endless iterator must not fill the memory.
const MAX_VALUES: usize = 10_000;

/// A name and up to 10000 different values, of any primitive number type. They are put in ascending
/// order.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter<V = f64> {
    name: String,
    values: Vec<V>,
    logarithmic: bool,
}

impl<V: AsPrimitive<f64>> Parameter<V> {
    /// The name heads a column in tables and an axis in plots.
    pub fn new(name: impl Into<String>, values: impl IntoIterator<Item = V>) -> Self {
        let mut values: Vec<V> = values.into_iter().take(MAX_VALUES + 1).collect();
        values.sort_by(|a, b| a.as_().total_cmp(&b.as_()));
        Self {
            name: name.into(),
            values,
            logarithmic: false,
        }
    }

    /// Puts it on a log scale, in plots and when a transition is interpolated.
    #[must_use]
    pub fn logarithmic(self) -> Self {
        Self {
            logarithmic: true,
            ..self
        }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its values.
    pub fn values(&self) -> &[V] {
        &self.values
    }

    #[cfg(feature = "plot")]
    pub(crate) fn is_logarithmic(&self) -> bool {
        self.logarithmic
    }

    /// The same parameter as results hold it, if it is valid.
    pub(super) fn checked(&self) -> Result<Parameter> {
        let values: Vec<f64> = self.values.iter().map(|value| value.as_()).collect();
        require_nonzero(
            &format!("the number of values of {}", self.name),
            values.len(),
        )?;
        let what = "the number of values of a parameter";
        require_size(what, &[values.len()], MAX_VALUES as u128, "use fewer")?;
        let (name, mut last) = (format!("a value of {}", self.name), f64::NEG_INFINITY);
        for &value in &values {
            let holds = value > last && value.is_finite();
            require(holds, &name, value, "the values must be finite and differ")?;
            if self.logarithmic {
                require_positive(&name, value)?;
            }
            last = value;
        }
        Ok(Parameter {
            name: self.name.clone(),
            values,
            logarithmic: self.logarithmic,
        })
    }
}

impl Parameter {
    /// Where `rates`, one for each value, cross one half. Of several crossings it is the middle one.
    pub(super) fn crossing(&self, rates: &[f64]) -> Option<f64> {
        let crossings: Vec<f64> = (self.values.windows(2).zip(rates.windows(2)))
            .filter(|(_, rates)| (rates[0] < 0.5) != (rates[1] < 0.5))
            .map(|(values, rates)| {
                let share = (0.5 - rates[0]) / (rates[1] - rates[0]);
                match self.logarithmic {
                    true => values[0].powf(1.0 - share) * values[1].powf(share),
                    false => values[0] * (1.0 - share) + values[1] * share,
                }
            })
            .collect();
        crossings.get(crossings.len() / 2).copied()
    }
}

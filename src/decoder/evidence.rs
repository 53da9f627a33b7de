//! Telling the steps of a greedy search that found signal from those that fitted noise.

use statrs::function::factorial::ln_binomial;

/// The chance that a whole search through pure noise has a step that passes for signal.
const FALSE_ALARM: f64 = 0.05;
/// The largest share of |y| that may be put down to noise.
pub(super) const LOUDEST_NOISE: f64 = 0.1;

/// The residual's length before the first step of a search, and after each.
pub(super) struct Evidence {
    rows: usize,
    columns: usize,
    residuals: Vec<f64>,
}

impl Evidence {
    pub(super) fn new((rows, columns): (usize, usize)) -> Self {
        Self {
            rows,
            columns,
            residuals: Vec::new(),
        }
    }

    pub(super) fn restart(&mut self, length: f64) {
        self.residuals.clear();
        self.residuals.push(length);
    }

    pub(super) fn record(&mut self, residual: f64) {
        self.residuals.push(residual);
    }

    /// Whether the step to `size` atoms shrank the residual by more than the best of all columns
    /// would shrink noise. One random direction among n + 1 dimensions leaves a share t of a
    /// vector's length with a chance below t^n.
    pub(super) fn is_signal(&self, size: usize) -> bool {
        let left = self.residuals[size] / self.residuals[size - 1];
        let tries = self.rows as f64 * self.columns as f64;
        tries * left.powf((self.rows - size) as f64) < FALSE_ALARM
    }

    /// The size after which the search only fitted a small amount of noise, if there is one.
    pub(super) fn end_of_signal(&self) -> Option<usize> {
        let size = (1..self.residuals.len())
            .rev()
            .find(|&size| self.is_signal(size))?;
        (self.residuals[size] <= LOUDEST_NOISE * self.residuals[0]).then_some(size)
    }

    /// Whether the steps after `first` atoms together fitted more than noise, taken as `count`
    /// independent columns.
    pub(super) fn has_gained_since(&self, first: usize, count: f64) -> bool {
        let last = self.residuals.len() - 1;
        let (rows, size) = (self.rows - first, last - first);
        let left = self.residuals[last] / self.residuals[first];
        is_beyond_chance(log_supports(self.columns, size) + count * log_luck(rows, size, left))
    }
}

/// The logarithm of the number of supports of this `size`.
pub(super) fn log_supports(columns: usize, size: usize) -> f64 {
    ln_binomial(columns as u64, size as u64)
}

/// Chernoff's bound on the logarithm of the chance that a random span of `size` dimensions, among
/// `rows`, leaves at most the share `left` of a vector's length.
pub(super) fn log_luck(rows: usize, size: usize, left: f64) -> f64 {
    let (inside, outside) = (size as f64, (rows - size) as f64);
    let (found, usual) = (left.max(f64::EPSILON).powi(2), outside / rows as f64);
    if size == 0 || found >= usual {
        return 0.0;
    }
    (outside * (found / usual).ln() + inside * ((1.0 - found) / (1.0 - usual)).ln()) / 2.0
}

pub(super) fn is_beyond_chance(log_chance: f64) -> bool {
    log_chance < FALSE_ALARM.ln()
}

//! Telling the steps of a greedy search that found signal from those that fitted noise.

/// The chance that a whole search through pure noise has a step that passes for signal.
const FALSE_ALARM: f64 = 0.05;
/// The largest share of |y| that may be put down to noise.
const LOUDEST_NOISE: f64 = 0.1;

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

    /// Whether `size` atoms are so many that they would have fitted any y about as well.
    pub(super) fn is_vacuous(&self, size: usize) -> bool {
        self.rows < self.columns && 2 * size > self.rows && !self.is_signal(size)
    }

    /// The logarithm of the chance that some `size` atoms would fit a random y this well.
    pub(super) fn log_chance(&self, size: usize) -> f64 {
        let left = (self.residuals[size] / self.residuals[0]).max(f64::EPSILON);
        size as f64 * (self.columns as f64).ln() + (self.rows - size) as f64 * left.ln()
    }
}

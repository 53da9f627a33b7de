//! Limited-memory BFGS (Nocedal 1980), for a few hundred logarithms.

use std::collections::VecDeque;

use ndarray::Array1;

use crate::linalg;

const MEMORY: usize = 12;

/// No step changes a logarithm by more than this.
const LONGEST_STEP: f64 = 2.0;

/// A step is taken if it gains this share of what its slope promises (Armijo's rule).
const SUFFICIENT_GAIN: f64 = 1e-4;
const MOST_BACKTRACKS: usize = 6;

/// It stops once this many steps in a row have together gained less than that, in log-likelihood.
const PATIENCE: usize = 4;
const NEGLIGIBLE_GAIN: f64 = 0.1;

/// Descends from `start` for at most `steps`, and gives the place and its value. `objective` gives a
/// value and its gradient, or `None` where it has none.
pub(super) fn minimise(
    objective: impl Fn(&Array1<f64>) -> Option<(f64, Array1<f64>)>,
    start: Array1<f64>,
    steps: usize,
) -> Option<(Array1<f64>, f64)> {
    let (mut value, mut gradient) = objective(&start)?;
    let (mut place, mut memory, mut values) = (start, VecDeque::new(), vec![value]);
    for _ in 0..steps {
        let mut step = -newton_step(&gradient, &memory);
        let longest = if memory.is_empty() {
            LONGEST_STEP / 2.0
        } else {
            LONGEST_STEP
        };
        step *= (longest / linalg::largest_magnitude(step.view())).min(1.0);
        let found = (0..MOST_BACKTRACKS).find_map(|_| {
            let enough = value + SUFFICIENT_GAIN * gradient.dot(&step);
            let found = objective(&(&place + &step)).filter(|found| found.0 < enough);
            step *= if found.is_some() { 1.0 } else { 0.3 };
            found
        });
        let Some((new_value, new_gradient)) = found else {
            break;
        };
        let change = &new_gradient - &gradient;
        (place, value, gradient) = (place + &step, new_value, new_gradient);
        if change.dot(&step) > 0.0 {
            memory.truncate(MEMORY - 1);
            memory.push_front((step, change));
        }
        values.push(value);
        if values
            .iter()
            .nth_back(PATIENCE)
            .is_some_and(|before| before - value < NEGLIGIBLE_GAIN)
        {
            break;
        }
    }
    Some((place, value))
}

/// The two-loop recursion, over steps and the changes in the gradient that they made, newest first.
fn newton_step(
    gradient: &Array1<f64>,
    memory: &VecDeque<(Array1<f64>, Array1<f64>)>,
) -> Array1<f64> {
    let mut result = gradient.clone();
    let mut shares = Vec::new();
    for (step, change) in memory {
        let share = step.dot(&result) / step.dot(change);
        result.scaled_add(-share, change);
        shares.push(share);
    }
    if let Some((step, change)) = memory.front() {
        result *= step.dot(change) / change.dot(change);
    }
    for ((step, change), share) in memory.iter().zip(shares).rev() {
        let back = change.dot(&result) / step.dot(change);
        result.scaled_add(share - back, step);
    }
    result
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn follows_rosenbrocks_valley_around_a_hole() {
        let objective = |x: &Array1<f64>| {
            let (bend, rest) = (x[1] - x[0] * x[0], 1.0 - x[0]);
            let gradient = array![-400.0 * bend * x[0] - 2.0 * rest, 200.0 * bend];
            (x[1] < 1.5).then(|| (1e4 * (100.0 * bend * bend + rest * rest), gradient * 1e4))
        };
        let (place, _) = minimise(objective, array![-0.5, 1.0], 200).unwrap();
        assert!(linalg::norm((place - 1.0).view()) < 1e-2);
    }
}

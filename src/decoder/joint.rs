//! Joint decoding of columns that share a support.

use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut1, Axis, s};

use super::ambiguity::{has_substitute, vetted};
use super::back_projection::sparse_shortcut;
use super::evidence::{Evidence, is_beyond_chance, log_luck, log_supports};
use super::guide::{Guide, project_out};
use super::omp::Pursuit;
use super::support::Support;
use super::target::{Target, Tolerance, decode_each, greedy_options};
use super::{Column, SparseDecoder, Stop, System};
use crate::error::Result;
use crate::linalg::{Svd, norm, svd};
use crate::real::Real;
use crate::sensing::{Aligned, Atoms};
use crate::statistics::position_of_largest;

/// Rank-aware order-recursive pursuit (Davies and Eldar): one support for all columns of y.
///
/// Each step adds the column of Phi that, less its part in the span of those already chosen, is
/// nearest to the span of the residuals. Independent columns of y, such as the gradients of a ridge
/// function of rank 2 or more, then need far fewer rows than each would alone. Directions of y that
/// are no larger than the noise are left out of that span. If the noise is unknown or understated,
/// it is read from the singular values of y. Failing that, several levels are tried, and the support
/// that is least likely to be chance is kept.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct JointPursuit {
    tolerance: Tolerance,
    sparsity: Option<usize>,
}

greedy_options!(JointPursuit);

impl<T: Real> SparseDecoder<T> for JointPursuit {
    fn decode(&self, system: &System<T>) -> Result<Vec<Column<T>>> {
        let atoms = &*system.atoms_for(self)?;
        let limit = self.sparsity.unwrap_or(usize::MAX);
        if let Some(columns) = sparse_shortcut(atoms, system, self.tolerance, limit) {
            return columns;
        }
        let targets = (0..system.y().ncols())
            .map(|column| Target::new(atoms, system, column, self.tolerance));
        let found = Problem::new(atoms, targets.collect(), limit).solve()?;
        // The columns together can vouch for a support that none could alone.
        let is_vouched_for = is_beyond_chance(found.log_chance)
            && !has_substitute(atoms, found.indices.iter().copied());
        let workspace = || {
            let mut fit = Pursuit::new(atoms);
            for &index in &found.indices {
                fit.support.push(index);
            }
            fit
        };
        decode_each(atoms, system, self.tolerance, workspace, |fit, target| {
            fit.keep(target, fit.support.len());
            let answer = fit.answer(target, target.verdict(fit.misfit, found.stop));
            match is_vouched_for {
                true => answer,
                false => vetted(atoms, target, answer),
            }
        })
    }
}

/// The most directions of y that guide the search. More add cost and little information.
const MOST_DIRECTIONS: usize = 16;
/// Directions count fully only when they are this many times the noise.
const NOISE_MARGIN: f64 = 3.0;
/// The noise levels that are tried after the system's own, as shares of the strongest direction.
const COARSER_FLOORS: [f64; 5] = [1e-6, 1e-4, 3e-3, 3e-2, 0.3];
/// Singular values that fall by this factor part signal from noise.
const CLIFF: f64 = 3.0;
/// The fewest steps without a gain after which the rest of y is taken for noise.
const LEAST_PATIENCE: usize = 6;

struct Problem<'a> {
    atoms: &'a dyn Atoms,
    /// The columns that are not zero, each in units of its own tolerance.
    y: Array2<f64>,
    /// The residual, in those units, at which each column needs nothing more.
    goals: Vec<f64>,
    stated: bool,
    limit: usize,
}

struct Found {
    indices: Vec<usize>,
    /// Why columns that miss their tolerance do so.
    stop: Stop,
    /// Whether no other noise level is worth trying.
    settled: bool,
    /// The logarithm of the chance that some support of this size would fit a random y as well.
    log_chance: f64,
}

impl<'a> Problem<'a> {
    fn new(atoms: &'a dyn Atoms, mut targets: Vec<Target>, limit: usize) -> Self {
        targets.retain(|target| target.length > 0.0);
        let shape = (atoms.shape().0, targets.len());
        let y = Array2::from_shape_fn(shape, |(i, j)| targets[j].y[i] / targets[j].tolerance);
        let goal = |target: &Target| target.goal() / target.tolerance;
        let stated = targets.iter().any(|target| target.stated);
        Self {
            atoms,
            y,
            goals: targets.iter().map(goal).collect(),
            stated,
            limit,
        }
    }

    fn solve(&self) -> Result<Found> {
        let Svd { left, values, .. } = svd(self.y.view())?;
        let (rows, count) = self.y.dim();
        let strongest = values.first().copied().unwrap_or_default();
        // The largest singular value of a matrix whose columns are noise of length 1.
        let noise = NOISE_MARGIN * (1.0 + (count as f64 / rows as f64).sqrt());
        let rank_above = |floor: f64| values.iter().filter(|&&value| value > floor).count();
        let guiding = |floor: f64| {
            let kept = rank_above(floor / NOISE_MARGIN).clamp(1, MOST_DIRECTIONS);
            s![.., ..kept.min(values.len())]
        };
        let (directions, units) = (&left * &values, left.slice(guiding(noise)));
        let search = |floor| self.search(directions.slice(guiding(floor)).to_owned(), floor, units);

        let seen = floor_under_cliff(&values).filter(|_| rank_above(noise) == values.len());
        let mut best = search(seen.unwrap_or(noise))?;
        let coarser = COARSER_FLOORS.map(|share| share * strongest);
        let others = seen
            .map(|_| noise)
            .into_iter()
            .chain(coarser.into_iter().filter(|&floor| floor > noise));
        let mut rank = rank_above(noise);
        for floor in others {
            // At rank 1 the level makes no difference.
            if !best.settled && rank > 1 {
                rank = rank_above(floor);
                let found = search(floor)?;
                if found.settled || found.log_chance < best.log_chance {
                    best = found;
                }
            }
        }
        Ok(best)
    }

    /// Grows a support for the span of `directions`, in which lengths below `floor` are noise. It is
    /// judged by how well it fits the orthonormal columns of `units`.
    fn search(&self, directions: Array2<f64>, floor: f64, units: ArrayView2<f64>) -> Result<Found> {
        let (rows, columns) = self.atoms.shape();
        let mut support = Support::new(self.atoms);
        let mut guide = Guide::new(self.atoms, directions, &self.y);
        let mut residuals = self.y.clone();
        let mut evidence = Evidence::new((rows, columns));
        evidence.restart(norm(residuals.view()));
        let mut unit = self.atoms.zeros();
        let (mut exact, may_hold_noise) = (false, !self.stated && rows < columns);
        let mut stop = loop {
            let (size, lengths) = (support.len(), residuals.map_axis(Axis(0), norm));
            if lengths
                .iter()
                .zip(&self.goals)
                .all(|(length, goal)| length <= goal)
            {
                exact = true;
                break Stop::Stalled;
            }
            if size == self.limit.min(support.capacity()) {
                break if size == columns {
                    Stop::Inconsistent
                } else {
                    Stop::SparsityLimit
                };
            }
            if may_hold_noise && has_only_noise_left(&evidence, rows, size, &lengths) {
                break Stop::NoiseFloor;
            }
            // Once the guiding directions are explained, the others take their place.
            if guide.has_faded(&residuals, NOISE_MARGIN) {
                guide.follow(self.atoms, &residuals)?;
            }
            if !guide.best(floor)?.is_some_and(|index| support.push(index)) {
                break Stop::Inconsistent;
            }
            self.atoms
                .combine(support.indices(), support.newest(), &mut unit);
            guide.project_out(self.atoms, &unit);
            project_out(&mut residuals, &unit);
            evidence.record(norm(residuals.view()));
            if lengths.iter().all(|&length| length <= 1.0) && !evidence.is_signal(size + 1) {
                support.truncate(size);
                break Stop::Converged;
            }
        };
        let size = support.len();
        let converged = exact || stop == Stop::Converged;
        let is_complete = converged && (size == 0 || self.stated || evidence.is_signal(size));
        let is_finished = is_complete || stop == Stop::NoiseFloor;
        if may_hold_noise
            && !is_complete
            && let Some(signal) = evidence.end_of_signal()
        {
            support.truncate(signal);
            stop = Stop::NoiseFloor;
        }
        let log_chance = log_chance(&mut support, units);
        let is_small = 2 * support.len() <= rows;
        Ok(Found {
            indices: support.indices().to_vec(),
            stop: if stop == Stop::Converged {
                Stop::NoiseFloor
            } else {
                stop
            },
            settled: is_finished
                && ((is_complete && is_small) || rows >= columns || is_beyond_chance(log_chance)),
            log_chance,
        })
    }
}

/// A noise level just above the singular values that follow the steepest fall, if that is a cliff.
fn floor_under_cliff(values: &Array1<f64>) -> Option<f64> {
    let fall = |position: usize| values[position] / values[position + 1];
    let steepest = position_of_largest((0..values.len().saturating_sub(1)).map(fall))?;
    (fall(steepest) > CLIFF).then(|| NOISE_MARGIN * values[steepest + 1])
}

/// Whether a search has gone on long enough past its last signal, with residuals of these `lengths`.
/// Many columns show a weak group of atoms within a few steps, and one column only when most are found.
fn has_only_noise_left(
    evidence: &Evidence,
    rows: usize,
    size: usize,
    lengths: &Array1<f64>,
) -> bool {
    let energies = (lengths / norm(lengths.view())).pow2();
    let count = energies.dot(&energies).recip();
    evidence.end_of_signal().is_some_and(|signal| {
        let patience = ((rows - signal) as f64 / (2.0 * count)) as usize;
        size - signal >= patience.max(LEAST_PATIENCE) && !evidence.has_gained_since(signal, count)
    })
}

/// See [`Found::log_chance`]. Each of the `units` is independent evidence.
fn log_chance(support: &mut Support, units: ArrayView2<f64>) -> f64 {
    let ((rows, columns), size) = (support.atoms.shape(), support.len());
    let (mut y, mut residual) = (support.atoms.zeros(), support.atoms.zeros());
    let mut x = Aligned::default();
    let luck = units.columns().into_iter().map(|unit| {
        ArrayViewMut1::from(&mut y[..rows]).assign(&unit);
        log_luck(rows, size, support.fit(&y, &mut x, &mut residual))
    });
    luck.sum::<f64>() + log_supports(columns, size)
}

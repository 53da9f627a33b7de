//! Joint decoding of columns that share a support.

use ndarray::{Array1, Array2, ArrayView1, ArrayViewMut1, Axis, s};

use super::back_projection::sparse_shortcut;
use super::evidence::Evidence;
use super::omp::{ORTHOGONAL, Pursuit};
use super::support::Support;
use super::target::{Target, Tolerance, decode_each, greedy_options};
use super::{Column, SparseDecoder, Stop, System};
use crate::error::Result;
use crate::linalg::{Svd, apply, norm, product, svd};
use crate::real::Real;
use crate::sensing::Atoms;

/// Rank-aware order-recursive pursuit (Davies and Eldar): one support for all columns of y.
///
/// Each step adds the column of Phi that, less its part in the span of those already chosen, is
/// nearest to the span of the residuals. Independent columns of y, such as the gradients of a ridge
/// function of rank 2 or more, then need far fewer rows than each would alone. Directions of y that
/// are no larger than the noise are left out of that span. If the noise is unknown or understated,
/// coarser levels are tried, and the support that is least likely to be chance is kept.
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
        let workspace = || {
            let mut fit = Pursuit::new(atoms);
            for &index in &found.indices {
                fit.support.push(index);
            }
            fit
        };
        decode_each(atoms, system, self.tolerance, workspace, |fit, target| {
            fit.keep(target, fit.support.len());
            let stop = if found.vacuous && target.length > 0.0 {
                Stop::SparsityLimit
            } else {
                target.verdict(fit.misfit, found.stop)
            };
            fit.answer(target, stop)
        })
    }
}

/// The most directions of y that guide the search. More add cost and little information.
const MOST_DIRECTIONS: usize = 16;
/// Directions count fully only when they are this many times the noise.
const NOISE_MARGIN: f64 = 3.0;
/// The noise levels that are tried after the system's own, as shares of the strongest direction.
const COARSER_FLOORS: [f64; 5] = [1e-6, 1e-4, 3e-3, 3e-2, 0.3];
/// An atom with less than this share of its energy outside the span is scored as if it had that.
const INSIDE_SPAN: f64 = 1e-10;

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
    /// Whether the support is so large that it would fit anything.
    vacuous: bool,
    /// Whether no other noise level is worth trying.
    settled: bool,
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
        let directions = left * &values;
        let search = |floor: f64| {
            let kept = rank_above(floor / NOISE_MARGIN)
                .clamp(1, MOST_DIRECTIONS)
                .min(values.len());
            self.search(directions.slice(s![.., ..kept]).to_owned(), floor)
        };
        let mut best = search(noise)?;
        let mut rank = rank_above(noise);
        for floor in COARSER_FLOORS.map(|share| share * strongest) {
            // At rank 1 the level makes no difference.
            if !best.settled && floor > noise && rank > 1 {
                rank = rank_above(floor);
                let found = search(floor)?;
                if found.settled || found.log_chance < best.log_chance {
                    best = found;
                }
            }
        }
        Ok(best)
    }

    /// Grows a support for the span of `directions`, in which lengths below `floor` are noise.
    fn search(&self, directions: Array2<f64>, floor: f64) -> Result<Found> {
        let (rows, columns) = self.atoms.shape();
        let mut support = Support::new(self.atoms);
        let mut guide = Guide::new(self.atoms, directions, &self.y);
        let mut residuals = self.y.clone();
        let mut evidence = Evidence::new((rows, columns));
        evidence.restart(norm(residuals.view()));
        let mut unit = self.atoms.zeros();
        let mut exact = false;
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
            // Once the guiding directions are explained, the others take their place.
            if guide.share_of(&residuals) < guide.first_share / NOISE_MARGIN {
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
        let mut size = support.len();
        let converged = exact || stop == Stop::Converged;
        let mut vacuous = evidence.is_vacuous(size);
        let settled =
            converged && !vacuous && (size == 0 || self.stated || evidence.is_signal(size));
        if !self.stated
            && rows < columns
            && !settled
            && let Some(signal) = evidence.end_of_signal()
        {
            (size, stop, vacuous) = (signal, Stop::NoiseFloor, false);
        }
        Ok(Found {
            indices: support.indices()[..size].to_vec(),
            stop: if stop == Stop::Converged {
                Stop::NoiseFloor
            } else {
                stop
            },
            vacuous: vacuous && converged && !self.stated,
            settled,
            log_chance: evidence.log_chance(size),
        })
    }
}

/// The residuals of the strongest directions of y, and how every atom relates to them.
struct Guide {
    /// The share of all residuals that these made up when they were chosen.
    first_share: f64,
    residuals: Array2<f64>,
    /// The inner products of the atoms with the residuals, a row for each residual.
    dots: Array2<f64>,
    energies: Array1<f64>,
    /// The energy of each atom outside the span of the support.
    outside: Array1<f64>,
}

impl Guide {
    fn new(atoms: &dyn Atoms, residuals: Array2<f64>, y: &Array2<f64>) -> Self {
        let energies = Array1::from_shape_fn(atoms.shape().1, |index| atoms.energy(index));
        Self {
            first_share: norm(residuals.view()) / norm(y.view()),
            dots: correlate_all(atoms, &residuals),
            residuals,
            outside: energies.clone(),
            energies,
        }
    }

    fn share_of(&self, all: &Array2<f64>) -> f64 {
        norm(self.residuals.view()) / norm(all.view())
    }

    /// Turns to the strongest directions of other residuals.
    fn follow(&mut self, atoms: &dyn Atoms, residuals: &Array2<f64>) -> Result<()> {
        let Svd { left, values, .. } = svd(residuals.view())?;
        self.residuals = (left * values)
            .slice(s![.., ..self.residuals.ncols()])
            .to_owned();
        self.dots = correlate_all(atoms, &self.residuals);
        self.first_share = self.share_of(residuals);
        Ok(())
    }

    /// The atom whose part outside the support is nearest to the span of the residuals.
    fn best(&self, floor: f64) -> Result<Option<usize>> {
        /// Scoring this many atoms at a time keeps the products in the cache.
        const BLOCK: usize = 1024;
        let Svd { values, right, .. } = svd(self.residuals.view())?;
        let floor = floor.min(values[0]).max(f64::MIN_POSITIVE);
        let whitening = (right / values.mapv(|value| value.hypot(floor))).reversed_axes();
        let (mut best, mut highest) = (None, ORTHOGONAL);
        for (block, dots) in self.dots.axis_chunks_iter(Axis(1), BLOCK).enumerate() {
            let mut inside = Array1::<f64>::zeros(dots.ncols());
            for cosines in product(whitening.view(), dots).rows() {
                inside.zip_mut_with(&cosines, |sum, cosine| *sum += cosine * cosine);
            }
            for (index, inside) in (block * BLOCK..).zip(inside) {
                let outside = self.outside[index];
                if inside > highest * outside && outside > INSIDE_SPAN * self.energies[index] {
                    (best, highest) = (Some(index), inside / outside);
                }
            }
        }
        Ok(best)
    }

    /// Accounts for a unit vector that has joined the span of the support.
    fn project_out(&mut self, atoms: &dyn Atoms, unit: &[f64]) {
        let mut overlaps = vec![0.0; self.outside.len()];
        atoms.correlate(unit, &mut overlaps);
        let overlaps = Array1::from(overlaps);
        self.outside
            .zip_mut_with(&overlaps, |energy, overlap| *energy -= overlap * overlap);
        let shares = project_out(&mut self.residuals, unit);
        for (mut dots, share) in self.dots.rows_mut().into_iter().zip(shares) {
            dots.scaled_add(-share, &overlaps);
        }
    }
}

/// Removes from each column its part along `unit`, and returns those parts.
fn project_out(columns: &mut Array2<f64>, unit: &[f64]) -> Array1<f64> {
    let unit = ArrayView1::from(&unit[..columns.nrows()]);
    let shares = apply(columns.t(), unit);
    for (mut row, &entry) in columns.rows_mut().into_iter().zip(unit) {
        row.scaled_add(-entry, &shares);
    }
    shares
}

/// (A^T columns)^T.
fn correlate_all(atoms: &dyn Atoms, columns: &Array2<f64>) -> Array2<f64> {
    let mut dots = Array2::zeros((columns.ncols(), atoms.shape().1));
    let mut padded = atoms.zeros();
    for (column, dots) in columns.columns().into_iter().zip(dots.rows_mut()) {
        ArrayViewMut1::from(&mut padded[..column.len()]).assign(&column);
        atoms.correlate(&padded, dots.into_slice().expect("new rows are contiguous"));
    }
    dots
}

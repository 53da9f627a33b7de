//! Whether y determines the x that a decoder found, or another would have done as well.

use ndarray::ArrayViewMut1;

use super::Stop;
use super::evidence::{LOUDEST_NOISE, is_beyond_chance, log_luck, log_supports};
use super::omp::ORTHOGONAL;
use super::support::Support;
use super::target::{Answer, Target};
use crate::random::{gaussian_vector, stream};
use crate::sensing::{Aligned, Atoms};

/// Turns a success that proves nothing into [`Stop::Ambiguous`]. A stated tolerance asks for the
/// textbook method, which makes no such judgement.
pub(super) fn vetted(atoms: &dyn Atoms, target: &Target, answer: Answer) -> Answer {
    vetted_unless(atoms, target, answer, |_| false)
}

/// The same for an l1 optimum, which fills the rows with small entries even when it is accurate.
pub(super) fn vetted_in_l1(atoms: &dyn Atoms, target: &Target, answer: Answer) -> Answer {
    vetted_unless(atoms, target, answer, |answer| {
        has_sparse_core(atoms, target, answer)
    })
}

fn vetted_unless(
    atoms: &dyn Atoms,
    target: &Target,
    mut answer: Answer,
    is_excused: impl Fn(&Answer) -> bool,
) -> Answer {
    let ((rows, columns), size) = (atoms.shape(), answer.entries.len());
    if target.stated || !answer.stop.is_success() || rows >= columns || size == 0 {
        return answer;
    }
    let is_plain = 2 * size <= rows && answer.residual <= target.rounding;
    let is_determined = if is_plain || stands_out(atoms, size, answer.residual / target.length) {
        !has_substitute(atoms, answer.entries.iter().map(|entry| entry.0))
    } else {
        is_excused(&answer)
    };
    if !is_determined {
        answer.stop = Stop::Ambiguous;
    }
    answer
}

/// Whether no `size` atoms are likely to leave as little as the share `left` of a random y.
fn stands_out(atoms: &dyn Atoms, size: usize, left: f64) -> bool {
    let (rows, columns) = atoms.shape();
    is_beyond_chance(log_supports(columns, size) + log_luck(rows, size, left))
}

/// Whether x is nearly sparse: its largest entries stand out, and leave little of y.
fn has_sparse_core(atoms: &dyn Atoms, target: &Target, answer: &Answer) -> bool {
    let weight = |&(index, value): &(usize, f64)| value.abs() * atoms.length(index);
    let mut entries = answer.entries.clone();
    entries.sort_unstable_by(|a, b| weight(b).total_cmp(&weight(a)));
    let mut residual = target.y.clone();
    (1..).zip(entries).any(|(size, (index, value))| {
        atoms.add_columns(&[index], &[value], -1.0, &mut residual);
        let left = atoms.kernel().norm(&residual) / target.length;
        left <= LOUDEST_NOISE && stands_out(atoms, size, left)
    })
}

/// Whether another atom lies in the span of these, and so could take the place of one.
///
/// A column of random signs does with a chance of at most 1/2 for each spare row. The search is
/// made only where that leaves it possible, which is with very few rows.
pub(super) fn has_substitute(
    atoms: &dyn Atoms,
    indices: impl ExactSizeIterator<Item = usize>,
) -> bool {
    let (rows, columns) = atoms.shape();
    let spare = rows - indices.len();
    if spare >= u64::BITS as usize
        || is_beyond_chance((columns as f64 / (1_u64 << spare) as f64).ln())
    {
        return false;
    }
    let mut support = Support::new(atoms);
    for index in indices {
        support.push(index);
    }
    // Only atoms in the span are orthogonal to a random vector outside it.
    let (mut probe, mut outside) = (atoms.zeros(), atoms.zeros());
    let draws = gaussian_vector::<f64>(rows, &mut stream(0, "substitutes", 0));
    ArrayViewMut1::from(&mut probe[..rows]).assign(&draws);
    support.fit(&probe, &mut Aligned::default(), &mut outside);
    let (mut dots, rounding) = (vec![0.0; columns], ORTHOGONAL * atoms.kernel().norm(&probe));
    atoms.correlate(&outside, &mut dots);
    let is_inside = |&index: &usize| dots[index].abs() < rounding * atoms.length(index);
    (0..columns).filter(is_inside).count() > support.len()
}

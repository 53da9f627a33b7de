//! Rows that say much the same of f, and so cannot test each other.

use std::collections::HashMap;

use ndarray::{Array1, Array2, ArrayView2, Axis};
use rand::seq::SliceRandom;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::fitting::{Blocks, Rows};
use crate::linalg;
use crate::random::Generator;
use crate::runs::leaders;
use crate::statistics::standard_deviation;

/// Rows are twins if they differ, in every input, by under this share of the spacing of random ones.
const SHARE_OF_SPACING: f64 = 0.5;

/// A chain of more than one row in this many is a grid, whose rows must be held out singly.
const LEAST_CHAINS: usize = 4;

/// The rounding of a covariance hides shorter steps, so they are stretched to this, along their slopes.
const LEAST_STEP: f64 = 3e-4;

/// A slope of this many standard deviations of f for each half-width is noise, and is not followed.
const STEEPEST: f64 = 30.0;

/// The rows block by block, in a random order of blocks, and the place that each had.
pub(super) fn in_blocks(
    mut x: Array2<f64>,
    mut y: Array1<f64>,
    noise: f64,
    rng: &mut Generator,
) -> (Rows, Vec<usize>) {
    let reaches = x.std_axis(Axis(0), 0.0) * 3_f64.sqrt();
    let varying = reaches.iter().filter(|&&reach| reach > 0.0).count().max(1);
    let spacing = (y.len() as f64).powf(-1.0 / varying as f64);
    let scaled = &x / &reaches.mapv(|reach| reach.max(f64::MIN_POSITIVE.sqrt()));
    let leaders = leaders(scaled.view(), SHARE_OF_SPACING * spacing, |_| true);
    let blocks = Blocks::labelled(chains(x.view(), &leaders));

    let spread = standard_deviation(&y.to_vec());
    for (row, &leader) in leaders
        .iter()
        .enumerate()
        .filter(|(row, leader)| row != *leader)
    {
        let (step, rise) = (&x.row(row) - &x.row(leader), y[row] - y[leader]);
        let stretch = LEAST_STEP / linalg::largest_magnitude(step.view());
        if (1.0..f64::MAX).contains(&stretch)
            && rise.abs() / spread < STEEPEST * linalg::norm(step.view())
        {
            x.row_mut(row).scaled_add(stretch - 1.0, &step);
            y[row] += (stretch - 1.0) * rise;
        }
    }
    let mut members = blocks.members().to_vec();
    members.shuffle(rng);
    let order = members.concat();
    (
        Rows {
            x,
            y,
            blocks,
            noise,
        }
        .select(&order),
        order,
    )
}

/// A label for each row, which it shares with its leader and with any row that differs from it in one
/// input only, as in the designs of Saltelli and Morris. If f ignores that input, the two are twins.
fn chains(x: ArrayView2<f64>, leaders: &[usize]) -> Vec<usize> {
    let digest = |row: usize, input: usize| {
        xxh3_64_with_seed(&(x[[row, input]] + 0.0).to_le_bytes(), input as u64)
    };
    let whole = |row| (0..x.ncols()).fold(0, |all, input| all ^ digest(row, input));
    let wholes = Vec::from_iter((0..x.nrows()).map(whole));
    let mut parents = leaders.to_vec();
    for input in 0..x.ncols() {
        let mut firsts = HashMap::new();
        for (row, whole) in wholes.iter().enumerate() {
            let first = *firsts.entry(whole ^ digest(row, input)).or_insert(row);
            let [own, other] = [row, first].map(|row| root(&mut parents, row));
            parents[own.max(other)] = own.min(other);
        }
    }
    let mut labels = Vec::from_iter((0..x.nrows()).map(|row| root(&mut parents, row)));
    for chain in Blocks::labelled(labels.clone()).members() {
        if LEAST_CHAINS * chain.len() > x.nrows() {
            chain.iter().for_each(|&row| labels[row] = leaders[row]);
        }
    }
    labels
}

fn root(parents: &mut [usize], mut row: usize) -> usize {
    while parents[row] != row {
        parents[row] = parents[parents[row]];
        row = parents[row];
    }
    row
}

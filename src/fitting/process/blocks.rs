//! Rows that are too alike to test each other, and so are left out together.

use std::collections::HashMap;

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};

use crate::error::Result;
use crate::linalg::Cholesky;

/// A partition of some rows, in order of first appearance.
#[derive(Clone, Debug)]
pub(crate) struct Blocks {
    members: Vec<Vec<usize>>,
    /// The block of each row.
    places: Vec<usize>,
}

impl Blocks {
    /// Rows with the same label share a block.
    pub fn labelled(labels: impl IntoIterator<Item = usize>) -> Self {
        let (mut seen, mut members, mut places) = (HashMap::new(), Vec::new(), Vec::new());
        for (row, label) in labels.into_iter().enumerate() {
            let place = *seen.entry(label).or_insert(members.len());
            members.resize(members.len().max(place + 1), Vec::new());
            members[place].push(row);
            places.push(place);
        }
        Self { members, places }
    }

    pub fn members(&self) -> &[Vec<usize>] {
        &self.members
    }

    pub fn len(&self) -> usize {
        self.members.len()
    }

    pub fn are_single(&self) -> bool {
        self.members.len() == self.places.len()
    }

    /// The partition of some of the rows.
    pub fn select(&self, rows: &[usize]) -> Self {
        Self::labelled(rows.iter().map(|&row| self.places[row]))
    }

    /// The root mean square of `values` in each block.
    pub fn sizes_of(&self, values: ArrayView1<f64>) -> Array1<f64> {
        let size =
            |rows: &Vec<usize>| crate::statistics::rms(&values.select(Axis(0), rows).to_vec());
        self.members.iter().map(size).collect()
    }

    fn pairs(&self) -> impl Iterator<Item = [usize; 2]> {
        (self.members.iter())
            .flat_map(|rows| rows.iter().flat_map(|&a| rows.iter().map(move |&b| [a, b])))
    }

    /// Adds `variance` to the covariance of any two rows of one block.
    pub(super) fn add(&self, variance: f64, covariance: &mut Array2<f64>) {
        self.pairs().for_each(|pair| covariance[pair] += variance);
    }

    /// The sum of those entries.
    pub(super) fn sum(&self, matrix: ArrayView2<f64>) -> f64 {
        self.pairs().map(|pair| matrix[pair]).sum()
    }

    /// Each of the `values` less its prediction from the other blocks, and the variance of that, if
    /// `factor` is that of their covariance (Rasmussen and Williams 2006, 5.4.2).
    pub fn leave_out(
        &self,
        factor: &Cholesky,
        values: ArrayView1<f64>,
    ) -> Result<[Array1<f64>; 2]> {
        let dual = factor.solve(values);
        if self.are_single() {
            let precisions = factor.precisions();
            return Ok([dual / &precisions, precisions.recip()]);
        }
        let precision = factor.inverse();
        let (mut errors, mut variances) = (dual.clone(), dual.clone());
        for rows in &self.members {
            let mut own = precision.select(Axis(0), rows).select(Axis(1), rows);
            // Room for rounding: twins make it nearly singular.
            own.diag_mut().mapv_inplace(|entry| entry * (1.0 + 1e-13));
            let own = Cholesky::new(own)?;
            let found = own.solve(dual.select(Axis(0), rows).view());
            for ((&row, error), variance) in rows.iter().zip(found).zip(own.precisions()) {
                (errors[row], variances[row]) = (error, variance);
            }
        }
        Ok([errors, variances])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::linalg;
    use crate::random::{gaussian_matrix, gaussian_vector, stream};

    #[test]
    fn leaving_a_block_out_is_conditioning_on_the_others() {
        let rng = &mut stream(0, "blocks", 0);
        let covariance = linalg::gram(gaussian_matrix::<f64>((6, 9), rng).view());
        let values = gaussian_vector::<f64>(6, rng);
        let [errors, variances] = Blocks::labelled([7, 2, 7, 3, 2, 7])
            .leave_out(&Cholesky::new(covariance.clone()).unwrap(), values.view())
            .unwrap();
        let others = covariance.select(Axis(1), &[1, 3, 4]);
        let factor = Cholesky::new(others.select(Axis(0), &[1, 3, 4])).unwrap();
        for row in [0, 2, 5] {
            let weights = factor.solve(others.row(row));
            let error = values[row] - weights.dot(&values.select(Axis(0), &[1, 3, 4]));
            let variance = covariance[[row, row]] - weights.dot(&others.row(row));
            assert!((errors[row] - error).abs() + (variances[row] - variance).abs() < 1e-9);
        }
    }
}

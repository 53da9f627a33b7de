//! Products of Chebyshev polynomials up to a total degree, for several points at once.

use ndarray::{Array1, Array2, ArrayView2, Axis};

use crate::model::chebyshev;

/// Points are taken this many at a time, so that each term is a few vector instructions.
const LANES: usize = 16;

type Lanes = [f64; LANES];

/// An earlier term times one Chebyshev polynomial.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Product {
    parent: usize,
    /// The place of T_n(t_j) in a table with a row of `degree + 1` for each coordinate j.
    factor: usize,
}

/// The constant comes first. Then each coordinate in turn multiplies each term so far by T_1, T_2, ...
/// as far as the degree allows.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Terms {
    rank: usize,
    degree: usize,
    products: Vec<Product>,
}

impl Terms {
    /// The number of terms, C(rank + degree, degree), or `usize::MAX` if it is too large to count.
    pub fn count(rank: usize, degree: usize) -> usize {
        (1..=degree)
            .try_fold(1_usize, |count, n| Some(count.checked_mul(rank + n)? / n))
            .unwrap_or(usize::MAX)
    }

    pub fn new(rank: usize, degree: usize) -> Self {
        let (mut degrees, mut products) = (vec![0], Vec::new());
        for coordinate in 0..rank {
            for parent in 0..degrees.len() {
                for n in 1..=degree - degrees[parent] {
                    degrees.push(degrees[parent] + n);
                    let factor = coordinate * (degree + 1) + n;
                    products.push(Product { parent, factor });
                }
            }
        }
        Self {
            rank,
            degree,
            products,
        }
    }

    pub fn degree(&self) -> usize {
        self.degree
    }

    pub fn len(&self) -> usize {
        self.products.len() + 1
    }

    /// Each term (a column) at each row of `t`.
    pub fn design(&self, t: ArrayView2<f64>) -> Array2<f64> {
        let mut design = Array2::zeros((t.nrows(), self.len()));
        self.for_each_block(t, |first, block, _, terms| {
            for lane in 0..block.nrows() {
                for (entry, term) in design.row_mut(first + lane).iter_mut().zip(terms) {
                    *entry = term[lane];
                }
            }
        });
        design
    }

    /// The sum of the terms with these `coefficients` at each row of `t`.
    pub fn sums(&self, t: ArrayView2<f64>, coefficients: &[f64]) -> Array1<f64> {
        let mut sums = Vec::with_capacity(t.nrows());
        self.for_each_block(t, |_, block, _, terms| {
            let mut sum = [0.0; LANES];
            for (term, coefficient) in terms.iter().zip(coefficients) {
                sum = lanes(|lane| sum[lane] + coefficient * term[lane]);
            }
            sums.extend(&sum[..block.nrows()]);
        });
        sums.into()
    }

    /// The gradients of those sums, by a backward pass over the products.
    pub fn slopes(&self, t: ArrayView2<f64>, coefficients: &[f64]) -> Array2<f64> {
        let mut gradients = Array2::zeros(t.dim());
        let mut slopes = vec![0.0; self.degree + 1];
        self.for_each_block(t, |first, block, factors, terms| {
            let mut by_term: Vec<Lanes> =
                coefficients.iter().map(|&value| [value; LANES]).collect();
            let mut by_factor = vec![[0.0; LANES]; factors.len()];
            for (place, &Product { parent, factor }) in self.products.iter().enumerate().rev() {
                let own = by_term[place + 1];
                by_term[parent] =
                    lanes(|lane| by_term[parent][lane] + own[lane] * factors[factor][lane]);
                by_factor[factor] =
                    lanes(|lane| by_factor[factor][lane] + own[lane] * terms[parent][lane]);
            }
            for ((lane, coordinate), &t) in block.indexed_iter() {
                chebyshev::slopes(t, &mut slopes);
                let pairs = slopes.iter().zip(&by_factor[coordinate * slopes.len()..]);
                gradients[[first + lane, coordinate]] =
                    pairs.map(|(slope, by)| slope * by[lane]).sum();
            }
        });
        gradients
    }

    /// Gives `visit` each block of rows: its first row's index, the rows, their factors and their terms.
    fn for_each_block(
        &self,
        t: ArrayView2<f64>,
        mut visit: impl FnMut(usize, ArrayView2<f64>, &[Lanes], &[Lanes]),
    ) {
        let mut factors = vec![[0.0; LANES]; self.rank * (self.degree + 1)];
        let mut terms = vec![[1.0; LANES]; self.len()];
        for (index, block) in t.axis_chunks_iter(Axis(0), LANES).enumerate() {
            for (column, factors) in block
                .columns()
                .into_iter()
                .zip(factors.chunks_mut(self.degree + 1))
            {
                chebyshev::values_in_lanes(
                    lanes(|lane| column.get(lane).copied().unwrap_or(0.0)),
                    factors,
                );
            }
            for (place, &Product { parent, factor }) in self.products.iter().enumerate() {
                let (parent, factor) = (terms[parent], factors[factor]);
                terms[place + 1] = lanes(|lane| parent[lane] * factor[lane]);
            }
            visit(index * LANES, block, &factors, &terms);
        }
    }
}

#[inline(always)]
fn lanes(value: impl FnMut(usize) -> f64) -> Lanes {
    std::array::from_fn(value)
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn terms_come_in_the_documented_order() {
        let (a, b) = (0.3, -0.8);
        let expected = array![[1.0, a, 2.0 * a * a - 1.0, b, 2.0 * b * b - 1.0, a * b]];
        assert_eq!(Terms::new(2, 2).design(array![[a, b]].view()), expected);
        assert_eq!((Terms::new(4, 7).len(), Terms::count(4, 7)), (330, 330));
        assert_eq!(Terms::count(1000, 100), usize::MAX);
    }
}

//! The marginal likelihood of the hyperparameters, and its gradient (Rasmussen and Williams 2006, 5.4).

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};

use super::Blocks;
use super::family::{Family, Map};
use crate::linalg::{self, Cholesky};
use crate::model::process::{JITTER, Link};

/// The link's slope may differ by up to e to this power between the least value and the greatest.
const MOST_BEND: f64 = 25.0;

/// Standardised values, and what the linear part already says of them.
pub(super) struct Likelihood<'a> {
    pub family: &'a Family,
    pub values: ArrayView1<'a, f64>,
    /// The least and greatest of all values, with 0 between them.
    pub range: [f64; 2],
    /// The mean and covariance of the linear part at the points.
    pub linear: Option<(Array1<f64>, Array2<f64>)>,
    pub blocks: Blocks,
    basis: Array2<f64>,
    offsets: Array2<f64>,
}

/// The bend at which the link's slope grows by exp(`growth`) over the `range`. Every value then
/// stays inside the link's own range.
pub(super) fn bend_of(growth: f64, [least, most]: [f64; 2]) -> f64 {
    let growth = growth.clamp(-MOST_BEND, MOST_BEND);
    match most > least {
        true => growth.exp_m1() / (most - growth.exp() * least),
        false => 0.0,
    }
}

impl<'a> Likelihood<'a> {
    pub fn new(
        family: &'a Family,
        summaries: ArrayView2<f64>,
        values: ArrayView1<'a, f64>,
        range: [f64; 2],
        linear: Option<(Array1<f64>, Array2<f64>)>,
        blocks: Blocks,
    ) -> Self {
        Self {
            family,
            values,
            range,
            linear,
            blocks,
            basis: family.outline.basis(summaries),
            offsets: family.outline.offsets(summaries),
        }
    }

    /// The latent values, and minus the logarithm of the Jacobian of the map to them.
    fn latent(&self, growth: f64) -> (Array1<f64>, f64) {
        let bend = bend_of(growth, self.range);
        let latent = self.values.mapv(|value| Link::latent(bend, value));
        let jacobian = bend * latent.sum();
        (latent, jacobian)
    }

    /// Minus the logarithm of the posterior of `theta`, up to a constant, and its gradient.
    pub fn surprise(&self, theta: &Array1<f64>) -> Option<(f64, Array1<f64>)> {
        let kernel = self.family.kernel(theta);
        let scaled = &self.basis * &kernel.term_variances().sqrt();
        let mut covariance = linalg::gram(scaled.view());
        let radials = Vec::from_iter(kernel.radials.iter().map(|radial| {
            let mapped = linalg::product(self.offsets.view(), radial.map.view());
            let correlations = radial.correlations(mapped.view(), None);
            covariance.scaled_add(radial.variance, &correlations.values);
            (radial, mapped, correlations)
        }));
        linalg::add_to_diagonal(&mut covariance, kernel.nugget());
        let shared = self.family.shared.as_ref();
        shared.inspect(|shared| self.blocks.add(shared.at(theta), &mut covariance));
        let (mut misfit, jacobian) = self.latent(theta[Family::BEND]);
        if let Some((mean, doubt)) = &self.linear {
            misfit -= mean;
            covariance += doubt;
        }
        let factor = Cholesky::new(covariance).ok()?;
        let dual = factor.solve(misfit.view());
        let (penalty, mut gradient) = self.family.penalty(theta);
        let value = penalty + jacobian + (misfit.dot(&dual) + factor.log_determinant()) / 2.0;

        // The derivative with respect to the covariance is half of this.
        let mut weights = factor.inverse();
        for (mut row, own) in weights.rows_mut().into_iter().zip(&dual) {
            row.scaled_add(-own, &dual);
        }
        let trace = weights.diag().sum();
        let noise = kernel.noise - self.family.outline.noise;
        self.family
            .noise
            .pass_back(trace * noise / 2.0, &mut gradient);
        if let Some(shared) = shared {
            let sum = self.blocks.sum(weights.view());
            shared.pass_back(sum * shared.at(theta) / 2.0, &mut gradient);
        }
        let of_terms = (linalg::product(weights.view(), scaled.view()) * scaled).sum_axis(Axis(0));
        for ((variance, term), sum) in self.family.terms.iter().zip(&kernel.terms).zip(of_terms) {
            variance.pass_back((sum + JITTER * trace * term.variance) / 2.0, &mut gradient);
        }
        for ((variance, map), (radial, mapped, correlations)) in
            self.family.radials.iter().zip(radials)
        {
            let rows = weights.rows().into_iter().zip(correlations.values.rows());
            let sum: f64 = rows.map(|(weights, values)| weights.dot(&values)).sum();
            variance.pass_back(
                (sum + JITTER * trace) * radial.variance / 2.0,
                &mut gradient,
            );
            let slopes =
                radial.gradients((mapped.view(), mapped.view()), correlations, weights.view())
                    * radial.variance;
            match map {
                Map::Scales(squares) => {
                    for (square, sum) in squares.iter().zip((slopes * mapped).sum_axis(Axis(0))) {
                        square.pass_back(sum / 2.0, &mut gradient);
                    }
                }
                Map::Ridge(places) => {
                    for (&place, sum) in places.iter().zip(self.offsets.t().dot(&slopes.column(0)))
                    {
                        gradient[place] += self.family.unit * sum;
                    }
                }
            }
        }
        const STEP: f64 = 1e-4;
        let [ahead, behind] = [STEP, -STEP].map(|step| self.latent(theta[Family::BEND] + step));
        gradient[Family::BEND] +=
            (dual.dot(&(ahead.0 - behind.0)) + ahead.1 - behind.1) / (2.0 * STEP);
        (value.is_finite() && gradient.iter().all(|entry| entry.is_finite()))
            .then_some((value, gradient))
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{array, s};

    use super::super::family::Layout;
    use super::*;
    use crate::model::process::{Pool, Summary};
    use crate::random::{gaussian_matrix, gaussian_vector, stream};

    #[test]
    fn the_gradient_is_that_of_the_value_on_inputs_and_on_a_span() {
        let rng = &mut stream(0, "likelihood", 0);
        let x = gaussian_matrix::<f64>((25, 3), rng).mapv(f64::tanh);
        let values = x.map_axis(Axis(1), |x| (x[0] + x[1] * x[2]).sin());
        let pool = Pool {
            is_square: true,
            weights: array![1.0, 2.0, 0.5],
            mean: 1.0,
        };
        for (leading, pools, ridges) in [(vec![2, 0], vec![pool], 0), (vec![], vec![], 2)] {
            let shares = Array1::from_elem(leading.len(), 0.5);
            let summary = Summary {
                leading,
                axes: array![[0.6, 0.8, 0.0], [0.0, 0.0, 1.0]],
                pools,
            };
            let summaries = summary.of(x.view());
            let family = Family::new(&Layout {
                summary: &summary,
                origin: &summaries.slice(s![0, ..summary.linear_len()]) * 0.1,
                input_shares: shares.view(),
                axis_shares: array![0.7, 0.3].view(),
                spread: 0.8,
                least_noise: 1e-3,
                ridges,
                is_rough: true,
                has_blocks: true,
            });
            let linear = (x.column(0).to_owned(), linalg::gram(x.view()) * 0.1);
            let likelihood = Likelihood::new(
                &family,
                summaries.view(),
                values.view(),
                [-1.0, 1.0],
                Some(linear),
                Blocks::labelled((0..25).map(|row| row / 3)),
            );
            let mut theta = family.read(&Default::default());
            theta += &gaussian_vector::<f64>(theta.len(), rng);
            let (_, gradient) = likelihood.surprise(&theta).unwrap();
            for (step, slope) in (Array2::<f64>::eye(theta.len()) * 1e-5)
                .rows()
                .into_iter()
                .zip(gradient)
            {
                let [ahead, behind] =
                    [&theta + &step, &theta - &step].map(|at| likelihood.surprise(&at).unwrap().0);
                assert!(((ahead - behind) / 2e-5 - slope).abs() < 1e-5 * (1.0 + slope.abs()));
            }
        }
    }
}

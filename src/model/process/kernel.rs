//! The covariance of a process, as a function of the summaries of two points.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, Zip, s};
use serde::{Deserialize, Serialize};

use super::shape::Shape;
use crate::linalg;
use crate::model::chebyshev;

/// Rounding in a kernel matrix, as a share of the variances that were added up in it.
pub(crate) const JITTER: f64 = 1e-14;

/// A stationary process in z = (summary - origin) `map`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Radial {
    pub shape: Shape,
    /// Whether it is conditioned on a zero gradient at the origin. Slopes that were measured there
    /// then speak of the linear part alone.
    pub is_anchored: bool,
    pub variance: f64,
    pub map: Array2<f64>,
}

/// The correlations between two sets of points, and their decays.
pub(crate) struct Correlations {
    pub values: Array2<f64>,
    decays: Array2<f64>,
}

impl Radial {
    /// Each row of z times its decay from the origin: its covariance with the gradient there.
    fn anchors(&self, z: ArrayView2<f64>) -> Array2<f64> {
        let decays = linalg::column_energies(z.t()).mapv(|square| self.shape.at(square).1);
        &z * &decays.insert_axis(Axis(1))
    }

    /// Between the rows of `a` and those of `b`, or of `a` again.
    pub fn correlations(&self, a: ArrayView2<f64>, b: Option<ArrayView2<f64>>) -> Correlations {
        let other = b.unwrap_or(a);
        let sites = |points: ArrayView2<f64>| {
            let site = |square| {
                [
                    square,
                    f64::from(self.is_anchored) * self.shape.at(square).1,
                ]
            };
            Vec::from_iter(linalg::column_energies(points.t()).into_iter().map(site))
        };
        let (mut values, others) = (linalg::product(a, other.t()), sites(other));
        let mut decays = Array2::zeros(values.dim());
        let rows = values.rows_mut().into_iter().zip(decays.rows_mut());
        for (row, (own, (values, decays))) in sites(a).into_iter().zip(rows).enumerate() {
            let [values, decays] =
                [values, decays].map(|row| row.into_slice().expect("the layout is standard"));
            let count = if b.is_some() { others.len() } else { row + 1 };
            self.shape.fill(own, &others[..count], values, decays);
        }
        if b.is_none() {
            linalg::mirror_lower(&mut values);
            linalg::mirror_lower(&mut decays);
        }
        Correlations { values, decays }
    }

    /// For each row of `a`, the gradient of the weighted sum of its correlations with the rows of `b`.
    pub fn gradients(
        &self,
        (a, b): (ArrayView2<f64>, ArrayView2<f64>),
        correlations: Correlations,
        weights: ArrayView2<f64>,
    ) -> Array2<f64> {
        let pulls = correlations.decays * weights;
        let mut gradients =
            linalg::product(pulls.view(), b) - &a * &pulls.sum_axis(Axis(1)).insert_axis(Axis(1));
        if self.is_anchored {
            let slopes = linalg::product(weights, self.anchors(b).view());
            Zip::from(gradients.rows_mut())
                .and(a.rows())
                .and(slopes.rows())
                .for_each(|mut gradient, z, slope| {
                    let square = z.dot(&z);
                    gradient.scaled_add(-self.shape.at(square).1, &slope);
                    gradient.scaled_add(self.shape.bend(square) * z.dot(&slope), &z);
                });
        }
        gradients
    }
}

/// A basis function of one entry of the summary, whose coefficient has this variance.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Term {
    pub column: usize,
    /// That of a Chebyshev polynomial. From 3 on, it goes on along its tangent outside `[-1, 1]`.
    pub degree: usize,
    pub variance: f64,
}

impl Term {
    pub const MAX_DEGREE: usize = 12;

    fn edge(self, entry: f64) -> f64 {
        if self.degree > 2 {
            entry.clamp(-1.0, 1.0)
        } else {
            entry
        }
    }

    #[inline]
    fn value(self, entry: f64) -> f64 {
        match self.edge(entry) {
            edge if edge == entry => chebyshev::value(entry, self.degree),
            edge => chebyshev::value(edge, self.degree) + (entry - edge) * self.slope(edge),
        }
    }

    fn slope(self, entry: f64) -> f64 {
        let mut all = [0.0; Self::MAX_DEGREE + 1];
        chebyshev::slopes(self.edge(entry), &mut all[..=self.degree]);
        all[self.degree]
    }
}

/// The sum of some terms, some radial processes and independent noise.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Kernel {
    /// The leading entries of the summary of the origin: those that the radial processes read.
    pub origin: Array1<f64>,
    pub terms: Vec<Term>,
    pub radials: Vec<Radial>,
    pub noise: f64,
}

impl Kernel {
    /// Each term, a column, at each summary.
    pub fn basis(&self, summaries: ArrayView2<f64>) -> Array2<f64> {
        let mut basis = Array2::zeros((summaries.nrows(), self.terms.len()));
        for (mut values, summary) in basis.rows_mut().into_iter().zip(summaries.rows()) {
            for (value, term) in values.iter_mut().zip(&self.terms) {
                *value = term.value(summary[term.column]);
            }
        }
        basis
    }

    pub fn term_variances(&self) -> Array1<f64> {
        self.terms.iter().map(|term| term.variance).collect()
    }

    pub fn offsets(&self, summaries: ArrayView2<f64>) -> Array2<f64> {
        &summaries.slice(s![.., ..self.origin.len()]) - &self.origin
    }

    fn mapped(&self, radial: &Radial, summaries: ArrayView2<f64>) -> Array2<f64> {
        linalg::product(self.offsets(summaries).view(), radial.map.view())
    }

    /// The noise, with room for rounding.
    pub fn nugget(&self) -> f64 {
        let radials = self.radials.iter().map(|radial| radial.variance);
        self.noise + JITTER * (self.term_variances().sum() + radials.sum::<f64>())
    }

    /// The covariances of the rows of `a` with those of `b`, or with each other, without the noise.
    pub fn between(&self, a: ArrayView2<f64>, b: Option<ArrayView2<f64>>) -> Array2<f64> {
        let scaled = |summaries| self.basis(summaries) * self.term_variances().sqrt();
        let mut sum = match b {
            Some(b) => linalg::product(scaled(a).view(), scaled(b.view()).t()),
            None => linalg::gram(scaled(a).view()),
        };
        for radial in &self.radials {
            let other = b.map(|b| self.mapped(radial, b));
            let correlations = radial.correlations(
                self.mapped(radial, a).view(),
                other.as_ref().map(|other| other.view()),
            );
            sum.scaled_add(radial.variance, &correlations.values);
        }
        sum
    }

    /// The covariance of noisy values at `summaries`.
    pub fn covariance(&self, summaries: ArrayView2<f64>) -> Array2<f64> {
        let mut covariance = self.between(summaries, None);
        linalg::add_to_diagonal(&mut covariance, self.nugget());
        covariance
    }

    /// The prior variance at each summary, without the noise.
    pub fn variances(&self, summaries: ArrayView2<f64>) -> Array1<f64> {
        let mut sum = self.basis(summaries).pow2().dot(&self.term_variances());
        for radial in &self.radials {
            let anchors = radial.anchors(self.mapped(radial, summaries).view());
            let known = linalg::column_energies(anchors.t()) * f64::from(radial.is_anchored);
            sum.scaled_add(radial.variance, &(1.0 - known));
        }
        sum
    }

    /// The terms' coefficients in the sum of `dual` times the covariances with `points`.
    pub fn coefficients(&self, points: ArrayView2<f64>, dual: ArrayView1<f64>) -> Array1<f64> {
        linalg::apply(self.basis(points).t(), dual) * self.term_variances()
    }

    /// That sum at each summary and, if `gradients` is given, its gradient there.
    pub fn expand(
        &self,
        (points, dual, coefficients): (ArrayView2<f64>, ArrayView1<f64>, ArrayView1<f64>),
        summaries: ArrayView2<f64>,
        mut gradients: Option<&mut Array2<f64>>,
    ) -> Array1<f64> {
        let mut sums = linalg::apply(self.basis(summaries).view(), coefficients);
        for radial in &self.radials {
            let (a, b) = (self.mapped(radial, summaries), self.mapped(radial, points));
            let correlations = radial.correlations(a.view(), Some(b.view()));
            sums.scaled_add(
                radial.variance,
                &linalg::apply(correlations.values.view(), dual),
            );
            if let Some(gradients) = &mut gradients {
                let weights = dual
                    .broadcast(correlations.values.dim())
                    .expect("it has an entry for each point");
                let along = radial.gradients(
                    (a.view(), b.view()),
                    correlations,
                    weights.as_standard_layout().view(),
                );
                (gradients.slice_mut(s![.., ..self.origin.len()])).scaled_add(
                    radial.variance,
                    &linalg::product(along.view(), radial.map.t()),
                );
            }
        }
        if let Some(gradients) = gradients {
            for (term, coefficient) in self.terms.iter().zip(coefficients) {
                (gradients.column_mut(term.column))
                    .zip_mut_with(&summaries.column(term.column), |sum, &entry| {
                        *sum += coefficient * term.slope(entry)
                    });
            }
        }
        sums
    }
}

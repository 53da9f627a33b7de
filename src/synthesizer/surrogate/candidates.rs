//! Where the model of an exact ridge is least sure, and how wrong it is likely to be.
//!
//! Random points seldom reach the tails of A x or the tip of a peak, so no test can speak for those.
//! Candidates do, at no cost: each has the model's variance, times how far the model understated its
//! errors at the runs nearby.

use std::sync::Arc;

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, Zip, stack};
use rand::RngExt;

use super::accuracy::CLIFF;
use crate::context::Context;
use crate::data::Subspace;
use crate::domain::{Domain, Tilts};
use crate::error::Result;
use crate::fitting::Conditioned;
use crate::linalg;
use crate::random::Generator;
use crate::real::Real;
use crate::runs::Recipe;
use crate::statistics::position_of_largest;

/// There are this many candidates for each run so far, within these limits.
const PER_RUN: usize = 6;
const COUNT: [usize; 2] = [384, 4096];

/// Errors that were small at the runs nearby lower a variance to no less than this share.
const LEAST_TRUST: f64 = 1e-3;

/// A prediction beyond every value seen may be off by this many times its excess, whatever its variance.
/// f often steepens toward a corner, and a stationary model cannot know that.
const DOUBT_BEYOND: f64 = 2.0;

/// Leaving a run out doubles a gap, so the error between runs is about this share of that at one: for a
/// smooth f, and for a rough one. Only what is beyond that many times the noise counts.
const SHARE_OF_LEFT_OUT: [f64; 2] = [0.02, 0.25];
const NOISE_MARGIN: f64 = 4.0;

/// A smaller difference from the nearest run, in standard deviations of f, is no sign of a jump.
const LEAST_DROP: f64 = 0.2;

/// What it takes to make the candidates again.
struct Law<T: Real> {
    span: Subspace<T>,
    basis: Array2<f64>,
    /// None on a ball, where A x is uniform.
    tilts: Option<Tilts>,
    cx: Context,
    purpose: String,
}

impl<T: Real> Law<T> {
    /// A candidate on the inputs of the span, and the stream that gives the rest of it.
    fn draw(&self, index: usize) -> (Array1<f64>, Generator) {
        let mut rng = self.cx.rng(&self.purpose, index);
        let entries = match &self.tilts {
            Some(tilts) => tilts.apply(
                index,
                Array1::from_shape_simple_fn(self.basis.ncols(), || rng.random_range(-1.0..1.0)),
            ),
            None => self
                .basis
                .t()
                .dot(&Domain::draw_in_ball::<f64>(self.basis.nrows(), &mut rng)),
        };
        (entries, rng)
    }

    fn point(&self, index: usize) -> Array1<T> {
        let (basis, domain) = (self.span.basis(), &self.cx.domain);
        let (entries, mut rng) = self.draw(index);
        let mut point = domain.draw(&mut rng);
        if domain.is_ball() {
            return (self.span).slide(
                domain,
                basis.scatter(entries.mapv(T::of).view()).view(),
                point,
            );
        }
        (basis.inputs().iter().zip(entries))
            .for_each(|(&input, entry)| point[input] = T::of(entry));
        point
    }
}

pub(super) struct Candidates<T: Real> {
    law: Law<T>,
    summaries: Array2<f64>,
    /// Their covariances with the runs, whitened, a column each.
    white: Array2<f64>,
    /// The latent variance at each, without the noise.
    variances: Array1<f64>,
    /// What a unit of that variance adds to the mean squared error over the domain.
    stakes: Array1<f64>,
    /// What a kink or a jump nearby adds to that error.
    rough: Array1<f64>,
    /// The share of the domain that each stands for.
    weights: Array1<f64>,
    /// Standardised, as is the range of the values that runs have shown.
    predictions: Array1<f64>,
    seen: [f64; 2],
}

impl<T: Real> Candidates<T> {
    /// `x` holds the runs behind `fit`, in its frame. Each `round` draws other candidates.
    pub fn new(
        span: &Subspace<T>,
        fit: &Conditioned,
        x: ArrayView2<f64>,
        round: usize,
        cx: &Context,
    ) -> Result<Self> {
        let (basis, stored) = (span.basis().weights().mapv(T::f64), &fit.process.stored);
        let tilts =
            (!cx.domain.is_ball()).then(|| Tilts::new(basis.view(), &mut cx.rng("tilts", round)));
        let purpose = format!("candidates {round}");
        let law = Law {
            span: span.clone(),
            basis,
            tilts,
            cx: cx.clone(),
            purpose,
        };

        let count = (PER_RUN * x.nrows()).clamp(COUNT[0], COUNT[1]);
        let (mut y, mut weights) = (Array2::zeros((count, x.ncols())), Array1::ones(count));
        for (index, mut y) in y.rows_mut().into_iter().enumerate() {
            let entries = law.draw(index).0;
            if let Some(tilts) = &law.tilts {
                weights[index] = tilts.weight(law.basis.dot(&entries).view());
            }
            y.assign(
                &stored
                    .frame
                    .project(entries.view().insert_axis(Axis(0)))
                    .row(0),
            );
        }
        let (summaries, white) = fit.process.whitened(y.view())?;
        let latents = fit.process.latents(y.view());
        let stretches = latents.mapv(|latent| stored.link.stretch(latent));
        let squares = stack![Axis(1), fit.surprises, fit.errors].pow2();
        let distances = squared_distances(y.view(), x);
        let predictions = latents.mapv(|latent| stored.link.standardised(latent));
        // In more coordinates a jump is a whole surface, which the errors at the runs along it show.
        let cliffs = match x.ncols() {
            1 => drops_to_the_nearest(distances.view(), predictions.view(), fit).pow2(),
            _ => Array1::zeros(count),
        };
        let nearby = local_means(distances, x.ncols(), squares.view());
        let understated = nearby.column(0).mapv(|factor| factor.max(LEAST_TRUST));
        let variances =
            stored.kernel.variances(summaries.view()) - linalg::column_energies(white.view());
        // No kernel follows a jump, and only the errors at the runs beside it show what it costs.
        let beyond_noise =
            &nearby.column(1) - stretches.pow2() * (NOISE_MARGIN * stored.kernel.nugget());
        let is_rough = stored.kernel.radials.len() > 1;
        let rough =
            beyond_noise.mapv(|error| SHARE_OF_LEFT_OUT[usize::from(is_rough)] * error.max(0.0));
        weights /= weights.sum();
        Ok(Self {
            law,
            summaries,
            white,
            variances: variances.mapv(|variance| variance.max(0.0)),
            rough: (rough + cliffs) * &weights,
            stakes: &weights * stretches.pow2() * understated,
            weights,
            predictions,
            seen: fit.range,
        })
    }

    /// The mean squared error that the model expects, and the most that more runs could remove, in the
    /// square of the link's scale.
    pub fn error(&self, fit: &Conditioned) -> [f64; 2] {
        let noisy = &self.variances + fit.process.stored.kernel.nugget();
        [
            noisy.dot(&self.stakes) + self.rough.sum(),
            self.errors().sum(),
        ]
    }

    fn errors(&self) -> Array1<f64> {
        let beyond = self
            .predictions
            .mapv(|value| value - value.clamp(self.seen[0], self.seen[1]));
        &self.variances * &self.stakes
            + &self.rough
            + (beyond * DOUBT_BEYOND).pow2() * &self.weights
    }

    /// Up to `count` points, each where most is at stake once those before it are known.
    pub fn choose(mut self, count: usize, fit: &Conditioned) -> (usize, Recipe<T>) {
        let kernel = &fit.process.stored.kernel;
        let (mut chosen, mut lessons) = (Vec::new(), Vec::<Array1<f64>>::new());
        for _ in 0..count.min(self.variances.len() / 2) {
            let best = position_of_largest(self.errors()).unwrap_or(0);
            let own = self.summaries.row(best).insert_axis(Axis(0));
            let mut lesson = kernel
                .between(own, Some(self.summaries.view()))
                .remove_axis(Axis(0))
                - linalg::apply(self.white.t(), self.white.column(best));
            for earlier in &lessons {
                lesson.scaled_add(-earlier[best], earlier);
            }
            let before = self.variances.clone();
            lesson /= (self.variances[best] + kernel.nugget()).sqrt();
            self.variances.zip_mut_with(&lesson, |variance, part| {
                *variance = (*variance - part * part).max(0.0)
            });
            (self.variances[best], self.stakes[best]) = (f64::MAX, -1.0);
            self.seen = [
                self.seen[0].min(self.predictions[best]),
                self.seen[1].max(self.predictions[best]),
            ];
            // As much of it goes as of the variance.
            self.rough *=
                &(&self.variances / &(before + f64::MIN_POSITIVE)).mapv(|share| share.min(1.0));
            self.rough[best] = 0.0;
            chosen.push(best);
            lessons.push(lesson);
        }
        let law = self.law;
        (
            chosen.len(),
            Arc::new(move |place| law.point(chosen[place])),
        )
    }
}

/// From each row of `y` to each of `x`.
fn squared_distances(y: ArrayView2<f64>, x: ArrayView2<f64>) -> Array2<f64> {
    let (mut distances, squares) = (linalg::product(y, x.t()), linalg::column_energies(x.t()));
    for (mut row, own) in distances
        .rows_mut()
        .into_iter()
        .zip(linalg::column_energies(y.t()))
    {
        row.zip_mut_with(&squares, |inner, square| {
            *inner = (square + own - 2.0 * *inner).max(0.0)
        });
    }
    distances
}

/// How far each of the `predictions` is from the value at the nearest run, if a [`CLIFF`] lies between.
fn drops_to_the_nearest(
    distances: ArrayView2<f64>,
    predictions: ArrayView1<f64>,
    fit: &Conditioned,
) -> Array1<f64> {
    Zip::from(distances.rows())
        .and(predictions)
        .map_collect(|squares, prediction| {
            let nearest = position_of_largest(squares.iter().map(|square| -square)).unwrap_or(0);
            let drop =
                (prediction - fit.process.stored.link.standardised(fit.latent[nearest])).abs();
            f64::from(drop > LEAST_DROP.max(CLIFF * squares[nearest].sqrt())) * drop
        })
}

/// At each point, the mean of the `values` at the runs, weighted by inverse distance (Shepard 1968) to a
/// power at which far runs do not outweigh near ones in so many coordinates.
fn local_means(mut distances: Array2<f64>, dim: usize, values: ArrayView2<f64>) -> Array2<f64> {
    let power = (dim as i32 + 3) / 2;
    for mut row in distances.rows_mut() {
        // Softened by the nearest distance, so that no single run decides.
        let nearest = row.fold(f64::INFINITY, |least, &square| least.min(square)) + f64::EPSILON;
        row.mapv_inplace(|square| (nearest / (square + nearest)).powi(power));
        row /= row.sum();
    }
    linalg::product(distances.view(), values)
}

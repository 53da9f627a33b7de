//! Which terms of a fitted sum the data vouch for.
//!
//! A good fit does not make a ridge real. Whatever is left unexplained could as well have turned the
//! ridges, and a faint one by any angle. So each direction gets an error bar.

use ndarray::{Array1, Axis};

use super::normal::NormalProbes;
use super::refinement::{NOISE_SIGMAS, Refinement};
use super::simplify::with_one_line;
use super::sum::{Shape, Sum};
use crate::context::Context;
use crate::data::Samples;
use crate::error::Result;
use crate::linalg;
use crate::real::Real;
use crate::statistics::{rms, standard_deviation};

/// A direction is confirmed within this angle, or this share of the root of a larger tolerance.
const ALLOWED_ANGLE: f64 = 0.01;
const ANGLE_OVER_ROOT_OF_TOLERANCE: f64 = 0.3;

/// Ridges with a cosine above this are twins. Terms that bend this many times as much as they and
/// their twins vary together are a difference quotient in disguise: they imitate x g'(y).
const TWINS: f64 = 0.99;
const CANCELLATION: f64 = 30.0;

/// A departure from a sum is taken to push a ridge its weakest way with this share of its size.
/// Products of inputs reach about a quarter.
const ALIGNED_SHARE: f64 = 0.5;

/// The standard errors in the error bar within the span.
const SIGMAS: f64 = 3.0;

/// Averaging is trusted to leave no less than this share of the noise.
const AVERAGED: f64 = 0.2;

/// The margin on the estimate across the span, which comes from a few moves.
const MARGIN_ACROSS: f64 = 1.5;

/// The angle within which a reported ridge is right.
pub(super) fn allowed_angle(cx: &Context) -> f64 {
    ALLOWED_ANGLE.max(ANGLE_OVER_ROOT_OF_TOLERANCE * cx.tolerance.sqrt())
}

/// What is known of the errors of a fit.
pub(super) struct Witnesses<'a, T: Real> {
    pub fit: &'a Refinement<'a, T>,
    pub probes: Option<NormalProbes>,
    /// Random points that were not fitted.
    pub unseen: &'a Samples<f64>,
    pub cx: &'a Context,
}

impl<T: Real> Witnesses<'_, T> {
    /// The sum with only confirmed terms, and whether any had to go. `None` if the tolerance needs
    /// one that is in doubt.
    pub fn confirmed_sum(&self) -> Result<Option<(Sum, bool)>> {
        let (data, domain) = (&self.fit.data, &self.cx.domain);
        let spare = self.fit.negligible(self.cx);
        let fits = |sum: &Sum| sum.misfit <= self.fit.sum.misfit.hypot(spare);
        let mut sum = self.fit.sum.clone();
        loop {
            let is_sure = self.sure_terms(&sum)?;
            let (sure, doubtful): (Vec<usize>, Vec<usize>) =
                (0..is_sure.len()).partition(|&term| is_sure[term]);
            if doubtful.is_empty() {
                return Ok(Some((sum, sure.len() < self.fit.sum.draft.shapes.len())));
            }

            // The sure ridges are not turned again: they are best where the other terms left them.
            if !sure.is_empty() {
                let without = sum.draft.select(&sure).fit(data, domain)?;
                if fits(&without) {
                    return Ok(Some((without, true)));
                }
            }

            // A strong ridge may be in doubt only for a faint twin.
            let (sizes, mut strong) = (sum.sizes(data), Vec::from_iter(0..is_sure.len()));
            strong.retain(|&term| is_sure[term] || sizes[term] > spare);
            if (1..is_sure.len()).contains(&strong.len()) {
                let simpler = sum.draft.select(&strong).refine(data, domain)?;
                if fits(&simpler) {
                    sum = simpler;
                    continue;
                }
            }

            // Or it may bend so little that it can join the linear part.
            let mut straight = sum.draft;
            for term in doubtful {
                straight.shapes[term] = Shape::plain(1);
            }
            let straight = with_one_line(straight.fit(data, domain)?, data, domain)?;
            return Ok(fits(&straight).then_some((straight, true)));
        }
    }

    fn sure_terms(&self, sum: &Sum) -> Result<Vec<bool>> {
        // Noise averages out over the values. Any other misfit may not.
        let bias = excess(sum.misfit, NOISE_SIGMAS * self.fit.noise);
        let within = sum.angle_errors(ALIGNED_SHARE * bias, SIGMAS * sum.misfit)?;
        let across = self.errors_across(sum)?;

        let (ridges, data) = (&sum.draft.ridges, &self.fit.data);
        let cancels = cancelling_terms(sum, data)?;
        let degree = |term: usize| sum.draft.shapes[term].degree;
        let parabolas = (0..ridges.nrows())
            .filter(|&term| degree(term) == 2)
            .count();
        let (sizes, bends) = (sum.sizes(data), sum.distances_from(1, data)?);
        let allowed = allowed_angle(self.cx);
        let is_sure = |term: usize| match degree(term) {
            // These have no direction of their own, and need only stand well above the misfit.
            1 => sum.misfit < allowed * sizes[term],
            2 if parabolas > 1 => sum.misfit < allowed * bends[term],
            // A long series can fit a faint term with wiggles, whose slopes would seem to fix the ridge.
            _ => {
                within[term].hypot(across[term]) < allowed
                    && bias.max(AVERAGED * sum.misfit) < allowed * bends[term]
                    && !cancels[term]
            }
        };
        Ok((0..ridges.nrows()).map(is_sure).collect())
    }

    fn errors_across(&self, sum: &Sum) -> Result<Array1<f64>> {
        // Moves try only the inputs of the span. Random points show all, but not which ridge is to blame.
        let leak = excess(sum.error_on(self.unseen), NOISE_SIGMAS * sum.misfit);
        let turn = leak / self.cx.domain.variance().sqrt();
        let slopes = sum.slopes(self.fit.data.points());
        let mut errors = slopes.map_axis(Axis(0), |own| turn / rms(&own.to_vec()));
        if let Some(probes) = &self.probes {
            errors.zip_mut_with(&probes.angle_errors(sum)?, |error, own| {
                *error = own.max(*error)
            });
        }
        Ok(errors * MARGIN_ACROSS)
    }
}

/// For each term, whether nearly equal ridges cancel it.
pub(super) fn cancelling_terms(sum: &Sum, data: &Samples<f64>) -> Result<Vec<bool>> {
    let (ridges, bends) = (sum.draft.ridges.view(), sum.distances_from(1, data)?);
    let twins = linalg::product(ridges, ridges.t()).mapv(|cosine| f64::from(cosine.abs() > TWINS));
    let terms = sum.profile.terms(sum.coordinates(data.points()).view());
    let together = linalg::product(terms.view(), twins.view());
    let cancels = |term: usize| {
        let rest = standard_deviation(&together.column(term).to_vec());
        // Parabolas may cancel: their axes are arbitrary, and are not reported.
        sum.draft.shapes[term].degree > 2 && bends[term] > CANCELLATION * rest
    };
    Ok((0..bends.len()).map(cancels).collect())
}

/// What is left of `total` without an independent `part`, both as root mean squares.
fn excess(total: f64, part: f64) -> f64 {
    match total > part {
        true => total * (1.0 - (part / total).powi(2)).sqrt(),
        false => 0.0,
    }
}

//! How much of the variance the process of a table misses, over the region that it is for.
//!
//! Three things add up: the errors at held-out rows, the process's own doubt where that is greater over
//! the region than at those rows, and what could hide in the gaps that the rows leave.

use ndarray::{Array1, Axis};

use super::confirmation;
use super::held_out::Validated;
use super::region::Region;
use crate::check::Finding;
use crate::context::Context;
use crate::error::Result;
use crate::fitting::{Conditioned, Quadrature, Rows};
use crate::linalg;
use crate::model::GaussianProcess;
use crate::statistics::rms;
use crate::synthesizer::surrogate::{Shrinkage, mean_square, variance};

/// Predictions may leave the range of the values by up to this many times its width.
const MOST_ROOM: f64 = 100.0;

/// No flattery brings left-out errors on a span under this share of the spread of f. A fold that errs by
/// more than that many times them has missed the span, and says nothing of a process that has it.
const EXACT: f64 = 0.01;
const MOST_OF_FOLDS: f64 = 3.0;

/// On the inputs, left-out errors can flatter without limit, and the rows that a fold lacks leave at least
/// about this share of its error, or all of it if the fold explains nothing.
const LEAST_OF_FOLDS: f64 = 0.6;

/// An interval allows this factor for the variance of f, and that for an error that one block holds.
const MARGIN_OF_VARIANCE: f64 = 1.1;
const MARGIN_OF_TAILS: f64 = 2.0;

/// The variance of a process takes its kernel, link and span as known, which matters most beyond the rows.
const UNSURE_KERNEL: f64 = 2.5;

/// The doubt beyond the rows may be this many times too small, and what a gap hides that many.
const MARGIN_OF_DOUBT: f64 = 4.0;
const MARGIN_OF_GAPS: f64 = 20.0;

/// A gap is taken to hide no more than this many times the variance.
const MOST_HIDDEN: f64 = 4.0;

/// A good fit's interval ends within this many times the tolerance.
const UPPER_END: f64 = 2.0;

pub(super) struct Assessment {
    /// The share that is missed, and the ends of its 95% interval.
    pub missed: [f64; 3],
    /// The share that is missed at points like the rows, and the part of it that looks like noise.
    pub held_out: f64,
    pub noise: f64,
    /// The variance of f, in the square of the link's scale.
    pub variance: f64,
    pub shrinkage: Shrinkage,
    /// Whether the held-out rows bear the process out.
    pub finding: Finding,
}

impl Assessment {
    /// `sample` stands for the `region`.
    pub fn new(
        validated: &mut Validated,
        all: &Rows,
        region: &Region,
        sample: &Quadrature,
        cx: &Context,
    ) -> Result<Self> {
        let rows = all.first(validated.fit.errors.len());
        if region.doubts().next().is_none() {
            make_room(&mut validated.fit);
        }
        let doubt = doubt_beyond(&validated.fit, &rows, sample)?;
        let (fit, (tested, errors)) = (&validated.fit, validated.tested());
        let scale = fit.process.stored.link.scale;
        let (tested, mut errors) = (all.select(&tested), errors / scale);
        let [own, of_folds] = [&fit.errors, &errors].map(|errors| rms(&errors.to_vec()));
        if fit.process.stored.frame.span.is_some() && own < EXACT {
            errors *= (MOST_OF_FOLDS * own / of_folds.max(f64::MIN_POSITIVE)).min(1.0);
        }
        let by_block = |rows: &Rows, errors: &Array1<f64>, shrinkage: Option<Shrinkage>| {
            let shrunk =
                |(&error, &value)| shrinkage.map_or(error, |by| by.error(error, value, scale));
            rows.blocks
                .sizes_of(Array1::from_iter(errors.iter().zip(&rows.y).map(shrunk)).view())
        };
        let estimate = |shrinkage| {
            let left_out = by_block(&rows, &fit.errors, shrinkage);
            let tested = by_block(&tested, &errors, shrinkage);
            let mut found = mean_square(&tested, &left_out, 0.0);
            if fit.process.stored.frame.span.is_none() {
                let of_folds = rms(&tested.to_vec()).powi(2);
                let kept = LEAST_OF_FOLDS + (1.0 - LEAST_OF_FOLDS) * of_folds.min(1.0);
                found[0] = found[0].max(kept * of_folds);
            }
            let over = Some(sample).filter(|_| region.is_stated);
            (
                found,
                variance(&fit.process, over, rows.y.view(), found[0]),
                left_out,
            )
        };
        let ([error, ..], variance, _) = estimate(None);
        let shrinkage = Shrinkage::new(error / variance, rows.y.view());
        let (found, variance, left_out) = estimate(Some(shrinkage));
        let ([held_out, lower, upper], doubt) =
            (found.map(|error| error / variance), doubt / variance);

        // The more of the error one block holds, the less it says of others that are rarer still.
        let worst = (linalg::largest_magnitude(left_out.view())
            / linalg::norm(left_out.view()).max(f64::MIN_POSITIVE))
        .powi(2);
        let lower = lower * (1.0 - worst).powi(2) / MARGIN_OF_VARIANCE;
        let upper =
            upper * (MARGIN_OF_VARIANCE + MARGIN_OF_TAILS * worst) + MARGIN_OF_DOUBT * doubt;
        let finding = match confirmation((left_out / variance.sqrt()).to_vec(), cx) {
            _ if lower > cx.tolerance || held_out > UPPER_END * cx.tolerance => Finding::Inaccurate,
            Finding::Accurate
                if upper <= UPPER_END * cx.tolerance && held_out + doubt <= cx.tolerance =>
            {
                Finding::Accurate
            }
            _ => Finding::Unchecked,
        };
        let [likely, most] = hidden(region, &fit.process);
        // Rows that leave gaps are no sample of the domain, so their errors set no floor.
        let lower = if likely > 0.0 { 0.0 } else { lower };
        Ok(Self {
            missed: [held_out + doubt + likely, lower, upper + most.max(likely)]
                .map(|share| share.min(f64::MAX)),
            noise: (fit.process.stored.kernel.nugget() / variance).min(held_out),
            held_out,
            variance,
            shrinkage,
            finding,
        })
    }
}

/// A few rows miss the tails of a steep f, and the more exact a process is, the farther it can follow them.
fn make_room(fit: &mut Conditioned) {
    let room = rms(&fit.errors.to_vec())
        .sqrt()
        .recip()
        .clamp(1.0, MOST_ROOM)
        * (fit.range[1] - fit.range[0]);
    fit.process.stored.link.bounds = [fit.range[0] - room, fit.range[1] + room];
}

/// How much larger the variance of the process is over the `sample` than at its `rows`, with each block
/// left out. The two are alike for a random design, but for the tails that it happens to miss.
fn doubt_beyond(fit: &Conditioned, rows: &Rows, sample: &Quadrature) -> Result<f64> {
    let process = &fit.process;
    let x = process.stored.frame.read(rows.x.view());
    let [_, curved] = rows
        .blocks
        .leave_out(process.factor()?, Array1::zeros(rows.len()).view())?;
    let stretches = (process.latents(x.view())).mapv(|latent| process.stored.link.stretch(latent));
    let at_rows = (curved + x.pow2().dot(&process.stored.linear_variances)) * stretches.pow2();
    let mean_square =
        |sizes: &Array1<f64>| rms(&rows.blocks.sizes_of(sizes.view()).to_vec()).powi(2);
    let at_rows = mean_square(&at_rows.sqrt()).max(f64::MIN_POSITIVE);
    let understated = (mean_square(&fit.errors) / at_rows).max(1.0);

    let over_sample = process
        .standardised_variances(sample.points.view())?
        .dot(&sample.weights);
    Ok(UNSURE_KERNEL * understated * (over_sample - at_rows).max(0.0))
}

/// The share of the variance that the gaps of a stated domain are likely to hide, and the most.
fn hidden(region: &Region, process: &GaussianProcess) -> [f64; 2] {
    // An input that seems idle may matter in a gap as much as any other does.
    let shares = region.shares(process);
    let shares = (&shares + (shares.len() as f64).recip()) / 2.0;
    let gaps = region.gaps.iter().filter(|_| region.is_stated);
    let [likely, largest] = gaps.fold([0.0; 2], |[sum, largest]: [f64; 2], unseen| {
        let share = shares
            .select(Axis(0), &unseen.coordinates)
            .mean()
            .unwrap_or(0.0);
        let share = if unseen.coordinates.len() == 2 {
            share * share
        } else {
            share
        };
        [sum + share * unseen.stake, largest.max(unseen.stake)]
    });
    [likely.min(1.0), (MARGIN_OF_GAPS * largest).min(MOST_HIDDEN)]
}

//! A prior that learns how large entries are, which sign they take, and where they stand.

use ndarray::{Array1, Array2, ArrayView1, Axis};

/// The sizes of a non-zero entry halve this many times, from about the length of x.
const RUNGS: usize = 13;

/// Each size with either sign, a blur below the least of them, and exactly zero.
pub(super) const KINDS: usize = 2 * RUNGS + 2;
const ZERO: usize = KINDS - 1;

/// The standard deviation of a rung over its size. Neighbouring rungs then overlap.
const RUNG_WIDTH: f64 = 0.5;

/// Every kind counts as seen this often, so that none becomes impossible.
const PSEUDO_COUNT: f64 = 0.15;

/// Inputs are often a flattened array, whose rows may be up to this long.
const LONGEST_PERIOD: usize = 40;

/// The reaches, in entries, of the runs of neighbours that an entry may resemble, and in periods that
/// of the entries a period apart.
const RUN_REACHES: [f64; 4] = [1.5, 5.0, 15.0, 45.0];
const PERIODIC_REACH: f64 = 2.0;

/// Neighbours are joined by this much of an entry that is like the whole vector, and the prior always
/// keeps that share of the whole, so that an entry can differ from all its neighbours.
const OVERALL_WEIGHT: f64 = 0.3;
const OVERALL_SHARE: f64 = 0.03;

/// Log-likelihoods are divided by this. Neighbours were inferred from the same rows, so they echo an
/// entry's own errors, and a full weight would lock those in.
const TEMPERATURE: f64 = 10.0;

/// A probability for each kind.
pub(super) type Shares = [f64; KINDS];

/// The mean and variance of each kind of entry, in a vector of unit length.
pub(super) fn kinds() -> [(f64, f64); KINDS] {
    let size = |rung: usize| 1.4 * 0.5_f64.powi(rung as i32);
    std::array::from_fn(|kind| match kind {
        ZERO => (0.0, 0.0),
        _ if kind == ZERO - 1 => (0.0, (0.3 * size(RUNGS - 1)).powi(2)),
        _ => {
            let size = size(kind / 2) * if kind % 2 == 0 { 1.0 } else { -1.0 };
            (size, (RUNG_WIDTH * size).powi(2))
        }
    })
}

/// The mean of `shares` at the entries a multiple of `period` away, with weights that fall by a factor
/// of e over `reach` such steps.
fn neighbours(shares: &[Shares], period: usize, reach: f64, overall: &Shares) -> Vec<Shares> {
    let (count, decay) = (shares.len(), (-reach.recip()).exp());
    let carried = |sum: &Shares, own: &Shares| -> Shares {
        std::array::from_fn(|kind| decay * (sum[kind] + own[kind]))
    };
    let (mut before, mut after) = (vec![[0.0; KINDS]; count], vec![[0.0; KINDS]; count]);
    for entry in period..count {
        before[entry] = carried(&before[entry - period], &shares[entry - period]);
        let mirror = count - 1 - entry;
        after[mirror] = carried(&after[mirror + period], &shares[mirror + period]);
    }
    for (before, after) in before.iter_mut().zip(after) {
        *before = normalised(std::array::from_fn(|kind| {
            before[kind] + after[kind] + OVERALL_WEIGHT * overall[kind]
        }));
    }
    before
}

/// The probability of each kind at each entry.
#[derive(Clone, Debug)]
pub(super) struct Prior(Vec<Shares>);

impl Prior {
    pub fn uniform(entries: usize) -> Self {
        Self(vec![[1.0 / KINDS as f64; KINDS]; entries])
    }

    /// The probability of each kind at each entry, given the `likelihoods`.
    pub fn shares(&self, likelihoods: &[Shares]) -> Vec<Shares> {
        let posterior = |(prior, likelihood): (&Shares, &Shares)| {
            normalised(std::array::from_fn(|kind| prior[kind] * likelihood[kind]))
        };
        self.0.iter().zip(likelihoods).map(posterior).collect()
    }

    /// A step of expectation maximisation. The whole vector and each neighbourhood offer a prior, and
    /// count by how well it predicts.
    pub fn learn(&mut self, likelihoods: &[Shares]) {
        let shares = self.shares(likelihoods);
        let overall = normalised(shares.iter().fold([PSEUDO_COUNT; KINDS], |sum, own| {
            std::array::from_fn(|kind| sum[kind] + own[kind])
        }));
        let runs = RUN_REACHES.into_iter().map(|reach| (1, reach));
        let neighbourhoods =
            runs.chain(best_period(&shares).map(|period| (period, PERIODIC_REACH)));
        let mut offers = vec![vec![overall; shares.len()]];
        offers.extend(
            neighbourhoods.map(|(period, reach)| neighbours(&shares, period, reach, &overall)),
        );

        let chance =
            |(a, b): (&Shares, &Shares)| ArrayView1::from(a).dot(&ArrayView1::from(b)).ln();
        let scores = Array1::from_iter(
            offers
                .iter()
                .map(|offer| offer.iter().zip(likelihoods).map(chance).sum::<f64>()),
        );
        let best = scores.fold(f64::MIN, |best, &score| best.max(score));
        let weights = ((scores - best) / TEMPERATURE).exp();
        let weights = &weights * ((1.0 - OVERALL_SHARE) / weights.sum());
        self.0.fill(overall.map(|share| OVERALL_SHARE * share));
        for (offer, weight) in offers.iter().zip(weights) {
            for (sum, share) in self
                .0
                .as_flattened_mut()
                .iter_mut()
                .zip(offer.as_flattened())
            {
                *sum += weight * share;
            }
        }
    }
}

/// The lag, beyond 1, at which entries are most alike.
fn best_period(shares: &[Shares]) -> Option<usize> {
    let mut centred = Array2::from(shares.to_vec());
    centred -= &centred.mean_axis(Axis(0))?;
    let flat = centred.as_slice()?;
    let likeness = |&lag: &usize| {
        let (later, earlier) = (&flat[lag * KINDS..], &flat[..flat.len() - lag * KINDS]);
        ArrayView1::from(later).dot(&ArrayView1::from(earlier))
    };
    let lags = (2..=LONGEST_PERIOD.min(shares.len() / 4)).map(|lag| (lag, likeness(&lag)));
    lags.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(lag, _)| lag)
}

fn normalised(shares: Shares) -> Shares {
    let scale = (ArrayView1::from(&shares).sum().max(f64::MIN_POSITIVE)).recip();
    shares.map(|share| share * scale)
}

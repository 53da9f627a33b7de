//! Where some rows leave a domain unseen.
//!
//! Errors at held-out rows speak for a domain only if the rows are like a random sample of it, and no
//! model can tell what it was never shown. So the rows are looked at along each input, in each plane of
//! two, and along a few directions, for empty regions that chance would not leave.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};
use statrs::distribution::{Binomial, DiscreteCDF};

use super::Spectrum;
use crate::domain::Domain;
use crate::error::Result;
use crate::model::Gap;
use crate::random::Generator;

/// A random design shows a gap of each kind this often.
const FALSE_ALARM: f64 = 3e-4;

/// A gap with a smaller stake is harmless. It spans about a tenth of an input's range.
const LEAST_STAKE: f64 = 1.2e-5;

/// One row in this many may lie toward an end that still counts as unseen.
const ROWS_PER_STRAGGLER: usize = 20;

/// Planes are looked at among this many of the most active inputs.
const MOST_PAIRED: usize = 48;

/// A direction is thin if the rows spread along it by under this share of what chance would leave, and
/// inputs depend on each other under that.
const THIN: f64 = 0.6;
const DEPENDENT: f64 = 0.02;

/// An input takes part in a direction with this share of the largest weight.
const TAKES_PART: f64 = 0.1;

/// The uniform points that measure a gap.
const SAMPLE: usize = 1024;

/// Points this near a row, as a share of the gap's width, are not in it.
const MARGIN: f64 = 0.02;

/// What the rows fail to show of some inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lack {
    /// Values between a few that repeat.
    Levels,
    /// Some of the range.
    Range,
    /// Changes of one without the others, with which it is bound.
    Dependence,
    /// Some combinations of their values.
    Combinations,
}

pub(crate) struct Unseen {
    pub gap: Gap,
    pub lack: Lack,
    pub coordinates: Vec<usize>,
    /// The share of the variance of a smooth effect of these coordinates that the gap could hide.
    pub stake: f64,
}

pub(crate) struct Coverage<'a> {
    /// Normalised rows.
    pub x: ArrayView2<'a, f64>,
    pub domain: &'a Domain,
}

impl Coverage<'_> {
    /// The gaps. Those of the planes are sought among the first of the `ranked` coordinates, and also
    /// along each row of `directions`.
    pub fn gaps(
        &self,
        ranked: &[usize],
        directions: ArrayView2<f64>,
        rng: &mut Generator,
    ) -> Result<Vec<Unseen>> {
        // Whole points are needed only for thin directions, which a wide table cannot show.
        let width = self.x.ncols().min(self.x.nrows());
        let mut sample = Array2::zeros((SAMPLE, width));
        let mut along = Array2::zeros((SAMPLE, directions.nrows()));
        for (mut row, mut along) in sample.rows_mut().into_iter().zip(along.rows_mut()) {
            let point = self.domain.draw::<f64>(rng);
            row.assign(&point.slice(ndarray::s![..width]));
            along.assign(&directions.dot(&point));
        }
        let mut found = Vec::new();
        for (coordinate, column) in self.x.columns().into_iter().enumerate() {
            // The coordinates of a domain all have one law.
            found.extend(self.slabs(&[(coordinate, 1.0)], column, sample.column(0), Lack::Range));
        }
        found.extend(self.planes(&ranked[..ranked.len().min(MOST_PAIRED)]));
        for (direction, lack) in self.thin_directions()? {
            let [seen, uniform] = [self.x, sample.view()].map(|points| points.dot(&direction));
            found.extend(self.slabs(
                &entries(direction.view()),
                seen.view(),
                uniform.view(),
                lack,
            ));
        }
        if found.is_empty() {
            for (direction, uniform) in directions.rows().into_iter().zip(along.columns()) {
                let seen = self.x.dot(&direction);
                found.extend(self.slabs(
                    &entries(direction),
                    seen.view(),
                    uniform,
                    Lack::Combinations,
                ));
            }
        }
        Ok(found)
    }

    /// Whether chance would hardly leave so few `rows` in this `share` of the domain, in so many `ways`.
    fn is_telling(&self, rows: usize, share: f64, ways: f64) -> bool {
        Binomial::new(share, self.x.nrows() as u64)
            .is_ok_and(|law| ways * law.cdf(rows as u64) < FALSE_ALARM)
    }

    /// The gaps among the values `seen` of a weighted sum, whose values at uniform points are given too.
    fn slabs(
        &self,
        weights: &[(usize, f64)],
        seen: ArrayView1<f64>,
        uniform: ArrayView1<f64>,
        lack: Lack,
    ) -> Vec<Unseen> {
        let mut values = seen.to_vec();
        values.sort_by(f64::total_cmp);
        // No random sample repeats itself so.
        let has_levels = 2 * values.chunk_by(|a, b| a == b).count() <= values.len();
        let reach = (3.0 * self.domain.variance()).sqrt();
        let largest = weights
            .iter()
            .fold(0.0, |most, (_, weight)| weight.abs().max(most));
        let taking_part = weights
            .iter()
            .filter(|(_, weight)| weight.abs() >= TAKES_PART * largest);
        // The empty `ends` lie within `sparse` ones, which hold so many rows.
        let slab = |ends: [f64; 2], sparse: [f64; 2], rows: usize, lack: Lack| {
            let depths = uniform
                .iter()
                .map(|y| (y - sparse[0]).min(sparse[1] - y) / reach);
            let depths = Array1::from_iter(depths.filter(|&depth| depth > 0.0));
            // A smooth f leaves its tangent as the square of the depth.
            let stake = (5.0 * depths.powi(4).sum() / SAMPLE as f64).min(1.0);
            let (share, ways) = (depths.len() as f64 / SAMPLE as f64, self.x.len() as f64);
            let is_sure = has_levels && rows == 0 || lack == Lack::Dependence;
            let margin = MARGIN * (ends[1] - ends[0]).min(reach);
            (stake > LEAST_STAKE && (is_sure || self.is_telling(rows, share, ways))).then(|| {
                Unseen {
                    gap: Gap::Slab {
                        weights: weights.to_vec(),
                        ends: [ends[0] + margin, ends[1] - margin],
                    },
                    coordinates: taking_part
                        .clone()
                        .map(|&(coordinate, _)| coordinate)
                        .collect(),
                    lack,
                    stake,
                }
            })
        };
        let inner_lack = if has_levels && lack == Lack::Range {
            Lack::Levels
        } else {
            lack
        };
        let inner = (values.windows(2))
            .filter(|ends| ends[1] - ends[0] > LEAST_STAKE.powf(0.2) * reach)
            .filter_map(|ends| slab([ends[0], ends[1]], [ends[0], ends[1]], 0, inner_lack));
        // A few stragglers, as in the tails of a normal sample, do not fill an end.
        let (last, few) = (values.len() - 1, values.len() / ROWS_PER_STRAGGLER);
        let end = |ends: &dyn Fn(usize) -> [f64; 2]| {
            [few, 0]
                .into_iter()
                .find_map(|rows| slab(ends(0), ends(rows), rows, lack))
        };
        let ends = [
            end(&|rows| [f64::MIN, values[rows]]),
            end(&|rows| [values[last - rows], f64::MAX]),
        ];
        inner.chain(ends.into_iter().flatten()).collect()
    }

    /// The empty cells in each plane, but for those that a gap in one coordinate explains.
    fn planes(&self, coordinates: &[usize]) -> Vec<Unseen> {
        let cut = (3.0 * self.domain.variance()).sqrt() / 3.0;
        let thirds = Vec::from_iter(
            (coordinates.iter())
                .map(|&place| self.x.column(place).mapv(|entry| Gap::third(entry, cut))),
        );
        let pairs = (0..thirds.len()).flat_map(|b| (0..b).map(move |a| [a, b]));
        let plane = |[a, b]: [usize; 2]| {
            let mut is_seen = [[false; 3]; 3];
            (thirds[a].iter().zip(&thirds[b]))
                .for_each(|(&row, &column)| is_seen[row][column] = true);
            let are_empty: [[bool; 3]; 3] = std::array::from_fn(|row| {
                std::array::from_fn(|column| {
                    !is_seen[row][column]
                        && is_seen[row].contains(&true)
                        && is_seen.iter().any(|row| row[column])
                })
            });
            let count = are_empty
                .as_flattened()
                .iter()
                .filter(|&&is_empty| is_empty)
                .count();
            let (share, pair) = (count as f64 / 9.0, [coordinates[a], coordinates[b]]);
            let ways = statrs::function::factorial::binomial(9, count as u64)
                * thirds.len().pow(2) as f64
                / 2.0;
            (count > 0 && self.is_telling(0, share, ways)).then(|| Unseen {
                gap: Gap::Cells {
                    coordinates: pair,
                    cut,
                    are_empty,
                },
                lack: Lack::Combinations,
                coordinates: pair.to_vec(),
                stake: share,
            })
        };
        pairs.filter_map(plane).collect()
    }

    /// Unit directions along which the rows spread far less than independent columns would.
    fn thin_directions(&self) -> Result<Vec<(Array1<f64>, Lack)>> {
        let deviations = self.x.std_axis(Axis(0), 0.0);
        let varying =
            Vec::from_iter((0..self.x.ncols()).filter(|&place| deviations[place] > 1e-12));
        // The least singular value of random columns (Marchenko and Pastur 1967), with a margin.
        let by_chance = 1.0 - ((varying.len() + 4) as f64 / self.x.nrows() as f64).sqrt();
        if varying.len() < 2 || self.x.ncols() > self.x.nrows() || by_chance <= 0.0 {
            return Ok(Vec::new());
        }
        let (columns, deviations) = (
            self.x.select(Axis(1), &varying),
            deviations.select(Axis(0), &varying),
        );
        let standard = (&columns - &columns.mean_axis(Axis(0)).unwrap_or_default()) / &deviations;
        let Spectrum { slopes, axes } = Spectrum::new(standard.view())?;
        let thin = |(&spread, axis): (&f64, ArrayView1<f64>)| {
            let lack = match spread {
                _ if spread < DEPENDENT * by_chance => Lack::Dependence,
                _ if spread < THIN * by_chance => Lack::Combinations,
                _ => return None,
            };
            let mut direction = Array1::zeros(self.x.ncols());
            (varying.iter().zip(&axis / &deviations))
                .for_each(|(&place, weight)| direction[place] = weight);
            Some((&direction / crate::linalg::norm(direction.view()), lack))
        };
        Ok(slopes.iter().zip(axes.rows()).filter_map(thin).collect())
    }
}

fn entries(direction: ArrayView1<f64>) -> Vec<(usize, f64)> {
    let entries = direction.iter().copied().enumerate();
    entries.filter(|&(_, weight)| weight.abs() > 1e-9).collect()
}

//! What the verdict on a table is for: the domain that was stated, or else points like its rows.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};

use super::rows::Remarks;
use crate::context::Context;
use crate::domain::Domain;
use crate::error::Result;
use crate::fitting::{Coverage, Lack, Quadrature, Rows, Unseen};
use crate::linalg;
use crate::model::{GaussianProcess, Model};
use crate::random::gaussian_matrix;
use crate::real::Real;
use crate::text::list;

/// The sample has as many points as this many entries allow, within these limits.
const MOST_ENTRIES: usize = 1 << 21;
const POINTS: [usize; 2] = [64, 2048];

/// Gaps are also sought along this many leading directions.
const DIRECTIONS: usize = 3;

/// Rows that fill their box evenly have a mean square of 1/3, and normal ones under a quarter.
const LEAST_UNIFORM_SQUARE: f64 = 0.29;

/// Each lack, and the advice for it.
const REMEDIES: [(Lack, &str); 4] = [
    (Lack::Levels, "between the few levels of"),
    (Lack::Range, "over the whole range of"),
    (Lack::Dependence, "that break the dependence between"),
    (Lack::Combinations, "at the missing combinations of"),
];

pub(super) struct Region {
    pub is_stated: bool,
    /// Random points of it, over all the free inputs.
    pub sample: Array2<f64>,
    pub gaps: Vec<Unseen>,
    /// If it is taken to be the whole domain, the factor on its size.
    size: Option<f64>,
}

impl Region {
    pub fn new(is_stated: bool, rows: &Rows, cx: &Context) -> Self {
        let (count, rng) = (
            (MOST_ENTRIES / cx.dim()).clamp(POINTS[0], POINTS[1]),
            &mut cx.rng("region", 0),
        );
        let mut sample = Array2::zeros((count, cx.dim()));
        if is_stated {
            (sample.rows_mut().into_iter())
                .for_each(|mut point| point.assign(&cx.domain.draw(rng)));
        } else {
            // Normal points with the rows' covariance, which reach the tails that the rows leave empty.
            // That covariance is itself uncertain, so they spread a little more.
            let x = rows.x.slice(s![..rows.len().min(POINTS[1]), ..]);
            let mean = x.mean_axis(Axis(0)).unwrap_or_default();
            let root = (x.nrows() as f64).sqrt();
            let mixtures =
                gaussian_matrix::<f64>((count, x.nrows()), rng) * ((1.0 + root.recip()) / root);
            sample = linalg::product(mixtures.view(), (&x - &mean).view()) + mean;
            for (mut drawn, column) in sample.columns_mut().into_iter().zip(rows.x.columns()) {
                let [least, most] = reach(column.to_vec());
                drawn.mapv_inplace(|entry| entry.clamp(least, most));
            }
        }
        Self {
            is_stated,
            sample,
            gaps: Vec::new(),
            size: is_stated.then_some(1.0),
        }
    }

    /// Finds what the `rows` leave unseen, with an eye to what matters to `process`.
    pub fn survey(&mut self, rows: &Rows, process: &GaussianProcess, cx: &Context) -> Result<()> {
        let frame = &process.stored.frame;
        let axes = frame.lift(process.stored.summary.axes.view());
        let mut directions = Array2::zeros((
            axes.nrows().min(DIRECTIONS) * usize::from(self.is_stated),
            cx.dim(),
        ));
        for (&coordinate, weights) in frame.inputs.iter().zip(axes.columns()) {
            let count = directions.nrows();
            directions
                .column_mut(coordinate)
                .assign(&weights.slice(s![..count]));
        }
        let activity = self.shares(process);
        let mut ranked = Vec::from_iter(0..cx.dim());
        ranked.sort_by(|&a, &b| activity[b].total_cmp(&activity[a]));
        let coverage = Coverage {
            x: rows.x.view(),
            domain: &cx.domain,
        };
        self.gaps = coverage.gaps(&ranked, directions.view(), &mut cx.rng("gaps", 0))?;
        if !self.is_stated {
            if self.gaps.is_empty() && rows.x.pow2().mean() > Some(LEAST_UNIFORM_SQUARE) {
                // The box that so many uniform rows are expected to have come from.
                self.size = Some((rows.len() + 1) as f64 / (rows.len() - 1).max(1) as f64);
            }
            // New points do pass the ends of the rows, but seldom fall in their other gaps.
            let holes = || {
                self.gaps
                    .iter()
                    .filter(|unseen| !unseen.gap.is_open() || unseen.lack == Lack::Dependence)
            };
            let is_inside =
                |&row: &usize| !holes().any(|unseen| unseen.gap.contains(self.sample.row(row)));
            let inside = Vec::from_iter((0..self.sample.nrows()).filter(is_inside));
            self.sample = match inside.len() >= POINTS[0] {
                true => self.sample.select(Axis(0), &inside),
                false => rows.first(POINTS[1]).x,
            };
        }
        Ok(())
    }

    /// The share of the sample that lies in gaps.
    pub fn uncovered(&self) -> f64 {
        let is_unseen =
            |point: &ArrayView1<f64>| self.gaps.iter().any(|unseen| unseen.gap.contains(*point));
        self.sample.rows().into_iter().filter(is_unseen).count() as f64 / self.sample.nrows() as f64
    }

    /// Points in the frame of `process`, to take means over.
    pub fn quadrature(&self, process: &GaussianProcess, cx: &Context) -> Quadrature {
        let Some(size) = self.size else {
            return Quadrature::even(process.stored.frame.read(self.sample.view()));
        };
        let mut sample = Quadrature::fine(&cx.domain, process, &mut cx.rng("eigenvalues", 0));
        sample.points *= size;
        sample
    }

    /// Each coordinate's share of the mean squared gradient of `process`.
    pub fn shares(&self, process: &GaussianProcess) -> Array1<f64> {
        let (frame, mut shares) = (&process.stored.frame, Array1::zeros(self.sample.ncols()));
        let points = frame.read(
            self.sample
                .slice(s![..self.sample.nrows().min(POINTS[0]), ..]),
        );
        let activity = linalg::column_energies(
            frame
                .lift(process.standardised_slopes(points.view()).view())
                .view(),
        );
        for (&coordinate, own) in frame.inputs.iter().zip(&activity) {
            shares[coordinate] = own / activity.sum().max(f64::MIN_POSITIVE);
        }
        shares
    }

    /// The gaps that bear on the verdict. With no domain those are between levels, since nobody means
    /// such a table to speak for its levels alone.
    pub fn doubts(&self) -> impl Iterator<Item = &Unseen> {
        (self.gaps.iter()).filter(|unseen| self.is_stated || unseen.lack == Lack::Levels)
    }

    /// The coordinates whose effects cannot be told apart.
    pub fn dependent(&self) -> Vec<usize> {
        coordinates(self.gaps.iter(), Lack::Dependence)
    }

    pub fn remark(&self, domain: &Domain, remarks: &mut Remarks) {
        remarks.name(
            "Inputs that depend on each other",
            names(self.dependent(), domain),
        );
    }

    /// The runs that the table lacks, as advice.
    pub fn missing(&self, domain: &Domain) -> Option<String> {
        let remedy = |&(lack, words): &(Lack, &str)| {
            let found = coordinates(self.doubts(), lack);
            (!found.is_empty()).then(|| format!("{words} {}", list(names(found, domain))))
        };
        let remedies = Vec::from_iter(REMEDIES.iter().filter_map(remedy));
        (!remedies.is_empty()).then(|| {
            format!(
                "Add runs {}. `learn` chooses them if you pass this table as `runs`.",
                remedies.join(", and ")
            )
        })
    }

    /// `model`, told where it extrapolates.
    pub fn mark<T: Real>(self, model: Model<T>) -> Result<Model<T>> {
        model.with_gaps(self.gaps.into_iter().map(|unseen| unseen.gap).collect())
    }

    /// The points at which eigenvalues are taken: over the domain, or at the `rows`.
    pub fn points<'a>(&'a self, rows: &'a Rows) -> ArrayView2<'a, f64> {
        match self.is_stated {
            true => self.sample.view(),
            false => rows.x.slice(s![..rows.len().min(POINTS[1]), ..]),
        }
    }
}

/// How far new values of a column may go: beyond each end by as much as that is beyond the third from it.
fn reach(mut column: Vec<f64>) -> [f64; 2] {
    column.sort_unstable_by(f64::total_cmp);
    let (last, inner) = (column.len() - 1, 2.min(column.len() / 4));
    [
        2.0 * column[0] - column[inner],
        2.0 * column[last] - column[last - inner],
    ]
}

fn coordinates<'a>(gaps: impl Iterator<Item = &'a Unseen>, lack: Lack) -> Vec<usize> {
    let own = gaps.filter(|unseen| unseen.lack == lack);
    let found = std::collections::BTreeSet::from_iter(own.flat_map(|unseen| &unseen.coordinates));
    found.into_iter().copied().collect()
}

fn names(coordinates: Vec<usize>, domain: &Domain) -> impl ExactSizeIterator<Item = String> {
    (coordinates.into_iter()).map(|coordinate| domain.name(domain.input_of(coordinate)))
}

//! Polynomials of a total degree as a family, and the choice of that degree.

use ndarray::{Array2, ArrayView1, ArrayView2};

use super::{Family, Landmarks, Projection, Table};
use crate::error::Result;
use crate::model::{Polynomial, Region, Series, Terms};

/// With fewer points for each unknown, leaving one out says little about a fit.
const POINTS_PER_UNKNOWN: f64 = 1.3;

/// A higher degree must shrink the error to this share, since it is also wilder between the points.
const GAIN_OF_A_DEGREE: f64 = 0.9;

/// Degrees rise by one, and later by about one in this many.
const DEGREE_STRIDE: usize = 8;

/// Gauss-Newton needs about five steps from a good start, and tens from a poor one.
const MAX_STEPS: usize = 30;

/// The bounds on how far a fitted region reaches, over how far the data do.
const LEAST_WIDENING: f64 = 1.1;
const MOST_WIDENING: f64 = 1.75;

/// The polynomials of one degree on one region.
#[derive(Clone, Debug)]
pub(crate) struct TotalDegree {
    terms: Terms,
    region: Region,
}

impl TotalDegree {
    pub fn new(region: Region, degree: usize) -> Self {
        let terms = Terms::new(region.rank(), degree);
        Self { terms, region }
    }

    /// The degrees, from 0, that this many rows can support.
    pub fn supported(rank: usize, max_terms: usize, rows: usize) -> impl Iterator<Item = usize> {
        Self::degrees(
            rank,
            max_terms.min((rows as f64 / POINTS_PER_UNKNOWN) as usize),
        )
    }

    /// The rows that a fit of this many terms and entries of directions needs.
    pub fn points_for(unknowns: usize) -> usize {
        (unknowns as f64 * POINTS_PER_UNKNOWN).ceil() as usize
    }

    /// The degrees worth trying, from 0, with at most `max_terms` terms.
    pub fn degrees(rank: usize, max_terms: usize) -> impl Iterator<Item = usize> {
        let next = move |degree: &usize| (rank > 0).then_some(degree + 1 + degree / DEGREE_STRIDE);
        std::iter::successors(Some(0), next).take_while(move |&degree| {
            degree <= Polynomial::MAX_DEGREE && Terms::count(rank, degree) <= max_terms
        })
    }
}

impl Family for TotalDegree {
    fn design(&self, y: ArrayView2<f64>) -> Array2<f64> {
        self.terms.design(self.region.scaled(y).view())
    }

    fn slopes(&self, y: ArrayView2<f64>, coefficients: ArrayView1<f64>) -> Array2<f64> {
        let slopes = self
            .terms
            .slopes(self.region.scaled(y).view(), &coefficients.to_vec());
        self.region.unscale(y, slopes)
    }

    fn depends_on_span_only(&self) -> bool {
        true
    }
}

/// The polynomial along fixed `directions`, on the region that the table's points fill.
pub(crate) fn fit_along(table: &Table, directions: Array2<f64>, degree: usize) -> Result<Fitted> {
    let region = Region::around(table.coordinates(directions.view()).view(), 1.0);
    Fitted::new(table, directions, region, degree)
}

/// A polynomial fitted to a table.
pub(crate) struct Fitted {
    family: TotalDegree,
    pub projection: Projection,
}

impl Fitted {
    pub fn new(
        table: &Table,
        directions: Array2<f64>,
        region: Region,
        degree: usize,
    ) -> Result<Self> {
        let family = TotalDegree::new(region, degree);
        let projection = Projection::new(table, &family, directions)?;
        Ok(Self { family, projection })
    }

    /// The degree with the least leave-one-out error, among those that the rows can support. The search
    /// ends early at an error under `enough`.
    pub fn best(
        table: &Table,
        directions: ArrayView2<f64>,
        region: &Region,
        max_terms: usize,
        enough: f64,
    ) -> Result<Self> {
        let degrees = TotalDegree::supported(region.rank(), max_terms, table.len());
        Self::best_of(degrees, enough, |degree| {
            Self::new(table, directions.to_owned(), region.clone(), degree)
        })
    }

    /// The same, among the `fit`s of `degrees` that start at 0.
    pub fn best_of(
        degrees: impl Iterator<Item = usize>,
        enough: f64,
        fit: impl Fn(usize) -> Result<Self>,
    ) -> Result<Self> {
        let mut best = fit(0)?;
        for degree in degrees.skip(1) {
            if best.error() <= enough {
                break;
            }
            let trial = fit(degree)?;
            if trial.error() < GAIN_OF_A_DEGREE * best.error() {
                best = trial;
            }
        }
        Ok(best)
    }

    /// Raises the error to the variance of the fit over the domain. A high degree can pass through
    /// every point and be wild in a gap, where leaving a point out shows nothing. What the bound on
    /// predictions cuts off counts too.
    pub fn with_gaps(mut self, table: &Table, landmarks: &Landmarks) -> Self {
        let t = self
            .family
            .region
            .retracted(landmarks.along(self.directions()).view());
        let design = self.family.terms.design(t.view());
        let cut_off = design
            .dot(&self.projection.coefficients)
            .mapv(|sum| (sum.abs() - Polynomial::LARGEST_SUM).max(0.0));
        let variances = self.projection.variances(design.view()) + cut_off.pow2();
        self.projection.error = self
            .error()
            .max(table.share(variances.dot(&landmarks.weights)));
        self
    }

    /// The fit of the same degree with the directions free too.
    pub fn refined(self, table: &Table) -> Result<Self> {
        let projection = self.projection.refine(table, &self.family, MAX_STEPS)?;
        Ok(Self { projection, ..self })
    }

    /// The same fit, ready for new points, which fall a little beyond old ones.
    ///
    /// Outside the data an error grows at worst as the Chebyshev polynomial of the fit's degree. The
    /// region reaches to where that would make it as large as f.
    pub fn widened(&self, table: &Table) -> Result<Self> {
        let room = self.error().sqrt().recip().max(1.0).acosh() / self.degree().max(1) as f64;
        let widening = room.cosh().clamp(LEAST_WIDENING, MOST_WIDENING);
        let region = Region::around(table.coordinates(self.directions()).view(), widening);
        Self::new(table, self.directions().to_owned(), region, self.degree())
    }

    /// See [`Projection::error`].
    pub fn error(&self) -> f64 {
        self.projection.error
    }

    pub fn focus(&self) -> Option<f64> {
        self.family.region.focus
    }

    pub fn degree(&self) -> usize {
        self.family.terms.degree()
    }

    pub fn directions(&self) -> ArrayView2<'_, f64> {
        self.projection.directions.view()
    }

    /// The profile, in the units of f.
    pub fn polynomial(&self, table: &Table) -> Result<Polynomial> {
        Polynomial::try_from(Series {
            degree: self.degree(),
            region: self.family.region.clone(),
            offset: table.offset,
            scale: table.scale,
            coefficients: self.projection.coefficients.to_vec(),
            error: self.error().min(1.0),
        })
    }
}

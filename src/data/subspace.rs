//! The few directions that matter.

use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};
use serde::{Deserialize, Serialize};

use super::Directions;
use crate::error::{Result, require, require_count, require_finite};
use crate::linalg;
use crate::real::Real;

/// The span of the estimated directions, in normalised coordinates of the free inputs.
///
/// Signs are fixed: in each direction the entry of largest modulus is positive.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Subspace<T: Real> {
    basis: Directions<T>,
    ridges: Option<Directions<T>>,
    /// How many of the last ridges only span a quadratic form or a linear term, in that order.
    unidentified: [usize; 2],
    eigenvalues: Array1<f64>,
    remarks: Vec<String>,
}

impl<T: Real> Subspace<T> {
    /// From orthonormal rows, most important first, and their [`eigenvalues`](Self::eigenvalues).
    pub fn new(basis: Directions<T>, eigenvalues: Array1<f64>) -> Result<Self> {
        let subspace = Self {
            basis: basis.with_fixed_signs(),
            ridges: None,
            unidentified: [0, 0],
            // An energy past the range of f64 must not become an infinity that no file can hold.
            eigenvalues: eigenvalues.mapv(|value| value.clamp(0.0, f64::MAX)),
            remarks: Vec::new(),
        };
        subspace.validate()?;
        Ok(subspace)
    }

    /// From the unit directions of a sum of ridges, which need not be orthogonal.
    pub fn from_ridges(ridges: Directions<T>, eigenvalues: Array1<f64>) -> Result<Self> {
        let rows = orthonormal_rows(ridges.weights())?;
        let basis = Directions::new(ridges.dim(), ridges.inputs().to_vec(), rows)?;
        let ridges = Some(ridges.with_fixed_signs());
        Ok(Self {
            ridges,
            ..Self::new(basis, eigenvalues)?
        })
    }

    /// As [`from_ridges`](Self::from_ridges), with the basis and eigenvalues of the mean of v v^T
    /// within the span. The columns v of `derivatives` come from `points` points, and have an entry
    /// for each input of the ridges.
    pub(crate) fn from_ridges_and_derivatives(
        ridges: Directions<T>,
        derivatives: ArrayView2<T>,
        points: usize,
    ) -> Result<Self> {
        let rows = orthonormal_rows(ridges.weights())?;
        // Zero columns complete the basis when there are fewer derivatives than directions.
        let mut within = Array2::zeros((rows.nrows(), derivatives.ncols().max(rows.nrows())));
        within
            .slice_mut(s![.., ..derivatives.ncols()])
            .assign(&linalg::product(rows.view(), derivatives));
        let svd = linalg::svd(within.view())?;
        let rows = linalg::product(svd.left.t(), rows.view());
        let basis = Directions::new(ridges.dim(), ridges.inputs().to_vec(), rows)?;
        let root = (points.max(1) as f64).sqrt();
        Ok(Self {
            ridges: Some(ridges.with_fixed_signs()),
            ..Self::new(basis, svd.values.mapv(|value| (value.f64() / root).powi(2)))?
        })
    }

    /// No direction at all.
    pub fn empty(dim: usize) -> Self {
        Self {
            basis: Directions::none(dim),
            ridges: None,
            unidentified: [0, 0],
            eigenvalues: Array1::zeros(0),
            remarks: Vec::new(),
        }
    }

    /// Adds a sentence for the fit's report, such as why there are fewer directions than asked for.
    pub fn with_remark(mut self, remark: impl Into<String>) -> Self {
        self.remarks.push(remark.into());
        self
    }

    /// The first `rank` directions of the basis, with the same spectrum.
    pub(crate) fn leading(&self, rank: usize) -> Result<Self> {
        let weights = self.basis.weights().slice(s![..rank, ..]).to_owned();
        let basis = Directions::new(self.basis.dim(), self.basis.inputs().to_vec(), weights)?;
        Self::new(basis, self.eigenvalues.clone())
    }

    /// Marks the last directions of a sum as the axes of a quadratic form, and a linear term.
    pub(crate) fn with_unidentified(self, quadratic: usize, linear: usize) -> Self {
        Self {
            unidentified: [quadratic, linear],
            ..self
        }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let marked = self.unidentified[0].saturating_add(self.unidentified[1]);
        let rule = "it cannot exceed the number of directions";
        require(
            marked <= self.directions().count(),
            "the number of linear and quadratic terms",
            marked,
            rule,
        )?;
        self.basis.validate()?;
        require_finite("eigenvalues", self.eigenvalues.view().insert_axis(Axis(0)))?;
        for value in &self.eigenvalues {
            require(
                *value >= 0.0,
                "an eigenvalue",
                value,
                "none can be negative",
            )?;
        }
        if let Some(ridges) = &self.ridges {
            ridges.validate()?;
            require_count("inputs of the ridges", self.basis.dim(), ridges.dim())?;
        }
        let rows = self.basis.weights();
        let rule = format_args!(
            "it cannot exceed the {} inputs that carry weight",
            rows.ncols()
        );
        require(rows.nrows() <= rows.ncols(), "the rank", rows.nrows(), rule)?;
        let gram = linalg::product(rows, rows.t()) - Array2::eye(self.rank());
        let defect = linalg::norm(gram.view());
        require(
            defect < T::epsilon().cbrt(),
            "the distance of A A^T from the identity",
            defect,
            "the rows of a basis must be orthonormal",
        )
    }

    /// The dimension of the span, k.
    pub fn rank(&self) -> usize {
        self.basis.count()
    }

    /// An orthonormal basis.
    pub fn basis(&self) -> &Directions<T> {
        &self.basis
    }

    /// What a model is a function of: the ridges of a sum, and otherwise the basis.
    pub fn directions(&self) -> &Directions<T> {
        self.ridges.as_ref().unwrap_or(&self.basis)
    }

    /// Which of the [`directions`](Self::directions) are identified, which only span a quadratic
    /// form, and which is a linear term. Only a sum of ridges has the last two kinds.
    pub(crate) fn parts(&self) -> [Range<usize>; 3] {
        let (count, [quadratic, linear]) = (self.directions().count(), self.unidentified);
        let identified = count - linear - quadratic;
        [
            0..identified,
            identified..count - linear,
            count - linear..count,
        ]
    }

    /// The mean squared derivative along each direction, descending. Values past the rank belong to
    /// directions that were cut off.
    pub fn eigenvalues(&self) -> ArrayView1<'_, f64> {
        self.eigenvalues.view()
    }

    /// What the estimator wants the user to know.
    pub fn remarks(&self) -> &[String] {
        &self.remarks
    }

    /// The [`subspace_distance`] to the span of `rows`.
    pub fn distance_to(&self, rows: ArrayView2<T>) -> Result<T> {
        require_count("columns", self.basis.dim(), rows.ncols())?;
        match rows.iter().all(T::is_zero) {
            true => self.basis.distance_to(&Directions::none(rows.ncols())),
            false => self.basis.distance_to(&Directions::from_dense(rows)?),
        }
    }
}

/// The sine of the largest principal angle between the row spans of `a` and `b`: 0 if they are the
/// same, and 1 if one has a direction orthogonal to the other, as it must when their ranks differ.
pub fn subspace_distance<T: Real>(a: ArrayView2<T>, b: ArrayView2<T>) -> Result<T> {
    require_count("columns", a.ncols(), b.ncols())?;
    require_finite("a", a)?;
    require_finite("b", b)?;
    let (a, b) = (orthonormal_rows(a)?, orthonormal_rows(b)?);
    if a.nrows() != b.nrows() {
        return Ok(T::one());
    }
    // Cosines lose small angles to rounding; the part of `a` outside `b` keeps them.
    let outside = &a - linalg::product(linalg::product(a.view(), b.t()).view(), b.view());
    let sines = linalg::svd(outside.view())?.values;
    Ok(sines.first().map_or(T::zero(), |sine| sine.min(T::one())))
}

/// An orthonormal basis of the span of `rows`.
pub(crate) fn orthonormal_rows<T: Real>(rows: ArrayView2<T>) -> Result<Array2<T>> {
    let svd = linalg::svd(rows)?;
    let rounding = T::epsilon() * T::of(4.0 * rows.nrows() as f64);
    let rank = svd
        .values
        .iter()
        .filter(|&&value| value > rounding * svd.values[0])
        .count();
    Ok(svd.right.slice(s![.., ..rank]).t().to_owned())
}

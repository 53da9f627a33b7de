//! The learned function: prediction and saving.

mod additive;
pub(crate) mod chebyshev;
mod file;
mod gap;
mod polynomial;
mod prediction;
pub(crate) mod process;
mod profile;
mod scale;

pub use additive::Additive;
pub(crate) use gap::Gap;
use ndarray::{Array1, Array2, Axis};
pub use polynomial::Polynomial;
pub(crate) use polynomial::{Region, Series, Terms};
pub use process::GaussianProcess;
pub use profile::{Profile, ProfileFunction};
pub(crate) use scale::{Focus, Scale};
use serde::{Deserialize, Serialize};

use crate::data::Subspace;
use crate::domain::Domain;
use crate::error::{Error, Result, require, require_count};

use crate::real::Real;

/// The directions A^ and a predictor f^, which is g^(A^ x) unless it is a [`GaussianProcess`]. It never
/// holds f. Points are rows, in the user's units.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(bound = "", try_from = "Parts<T>")]
pub struct Model<T: Real = f64> {
    domain: Domain,
    subspace: Subspace<T>,
    profile: Profile,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    gaps: Vec<Gap>,
}

/// A model that has been read and not yet validated.
#[derive(Deserialize)]
#[serde(bound = "", deny_unknown_fields)]
struct Parts<T: Real> {
    domain: Domain,
    subspace: Subspace<T>,
    profile: Profile,
    #[serde(default)]
    gaps: Vec<Gap>,
}

impl<T: Real> TryFrom<Parts<T>> for Model<T> {
    type Error = Error;

    fn try_from(parts: Parts<T>) -> Result<Self> {
        parts.subspace.validate()?;
        Self::new(parts.domain, parts.subspace, parts.profile)?.with_gaps(parts.gaps)
    }
}

impl<T: Real> Model<T> {
    /// `profile` is a function of the coordinates along the subspace's
    /// [`directions`](Subspace::directions).
    pub fn new(domain: Domain, subspace: Subspace<T>, profile: Profile) -> Result<Self> {
        require_count(
            "entries in each direction",
            domain.dim(),
            subspace.basis().dim(),
        )?;
        if let Some(function) = profile.function() {
            function.validate(subspace.directions().count())?;
        }
        if let Profile::Process(process) = &profile {
            let (last, dim) = (process.stored.frame.inputs.last(), domain.dim());
            let rule = format_args!("the domain has {dim} free inputs");
            require(
                last < Some(&dim),
                "an input of the process",
                last.unwrap_or(&0),
                rule,
            )?;
        }
        Ok(Self {
            domain,
            subspace,
            profile,
            gaps: Vec::new(),
        })
    }

    /// It [`extrapolates`](Self::extrapolates) in these.
    pub(crate) fn with_gaps(self, gaps: Vec<Gap>) -> Result<Self> {
        (gaps.iter()).try_for_each(|gap| gap.validate(self.domain.dim()))?;
        Ok(Self { gaps, ..self })
    }

    pub(crate) fn with_remark(self, remark: String) -> Self {
        Self {
            subspace: self.subspace.with_remark(remark),
            ..self
        }
    }

    /// The domain on which it was learned.
    pub fn domain(&self) -> &Domain {
        &self.domain
    }

    /// A^, over the free inputs.
    pub fn subspace(&self) -> &Subspace<T> {
        &self.subspace
    }

    /// g^.
    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// A^ with a column for every input of f, each scaled to `[-1, 1]`, so that weights compare inputs
    /// of different ranges. See also [`directions_in_units`](Self::directions_in_units).
    ///
    /// For a sum these are its ridges. They leave out the [`quadratic_span`](Self::quadratic_span)
    /// and the [`linear_part`](Self::linear_part), which follow them among the
    /// [`coordinates`](Self::coordinates).
    pub fn directions(&self) -> Array2<T> {
        self.part(0)
    }

    /// The [`directions`](Self::directions) as weights of the user's own inputs, or of their natural
    /// logarithms on log scales. Times a point's offset from the centre of the domain, they give its
    /// [`coordinates`](Self::coordinates).
    pub fn directions_in_units(&self) -> Array2<T> {
        let mut rows = self.directions();
        for &coordinate in self.subspace.directions().inputs() {
            let half = self.domain.half_width(coordinate);
            let mut column = rows.column_mut(self.domain.input_of(coordinate));
            column.mapv_inplace(|weight| T::of(weight.f64() / half));
        }
        rows
    }

    /// Rows that span two or more quadratic terms of a sum, or none. Many sets of directions give
    /// the same quadratic form, so the rows mean nothing one by one.
    pub fn quadratic_span(&self) -> Array2<T> {
        self.part(1)
    }

    /// The direction of all linear terms of a sum together, less what the other terms can absorb.
    pub fn linear_part(&self) -> Option<Array1<T>> {
        self.part(2)
            .rows()
            .into_iter()
            .next()
            .map(|row| row.to_owned())
    }

    fn part(&self, kind: usize) -> Array2<T> {
        let (directions, range) = (
            self.subspace.directions(),
            self.subspace.parts()[kind].clone(),
        );
        let weights = directions.weights();
        let weights = weights.slice_axis(Axis(0), range.into());
        let mut rows = Array2::zeros((weights.nrows(), self.domain.inputs()));
        for (&coordinate, column) in directions.inputs().iter().zip(weights.columns()) {
            rows.column_mut(self.domain.input_of(coordinate))
                .assign(&column);
        }
        rows
    }

    /// How much each input of f matters: the mean of its squared derivative, in normalised
    /// coordinates, within the subspace.
    pub fn activity(&self) -> Array1<f64> {
        let mut scores = Array1::zeros(self.domain.inputs());
        self.scores()
            .for_each(|(input, score)| scores[input] = score);
        scores
    }

    /// The names and [`activity`](Self::activity) of the inputs that matter at all, most active first.
    pub fn ranked_inputs(&self) -> Vec<(String, f64)> {
        let mut ranked: Vec<_> = self.scores().filter(|&(_, score)| score > 0.0).collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked
            .into_iter()
            .map(|(input, score)| (self.domain.name(input), score))
            .collect()
    }

    /// Each input that carries weight, and its activity.
    fn scores(&self) -> impl Iterator<Item = (usize, f64)> {
        let (basis, eigenvalues) = (self.subspace.basis(), self.subspace.eigenvalues());
        basis
            .inputs()
            .iter()
            .enumerate()
            .map(move |(place, &coordinate)| {
                let weights = basis.weights().index_axis_move(Axis(1), place);
                let terms = weights.iter().zip(eigenvalues);
                let score = terms
                    .map(|(weight, value)| weight.f64().powi(2) * value)
                    .sum();
                (self.domain.input_of(coordinate), score)
            })
    }
}

//! A process as it is saved, and what makes one sound.

use ndarray::{Array1, Array2, ArrayView2};
use serde::{Deserialize, Serialize};

use super::{GaussianProcess, Kernel, Link, Summary, Term};
use crate::error::{Result, require, require_count, require_size};
use crate::linalg;

/// No product of a few numbers under this can overflow.
const LARGEST: f64 = 1e40;

/// With these, and the limit on points, a short file cannot ask for a long computation.
const MOST_TERMS: u128 = 2000;
const MOST_RADIALS: u128 = 16;
const MOST_MAPPED: u128 = 500;

/// The coordinates in which a process lives: some normalised inputs, or their projections on a span.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Frame {
    /// Ascending, among the free inputs.
    pub inputs: Vec<usize>,
    /// Orthonormal rows, with a column for each of the inputs.
    pub span: Option<Array2<f64>>,
}

impl Frame {
    /// A process reads every input up to this many.
    pub const MOST_INPUTS: usize = 4096;

    pub fn dim(&self) -> usize {
        self.span.as_ref().map_or(self.inputs.len(), Array2::nrows)
    }

    /// Rows over the inputs, in the frame's coordinates.
    pub fn project(&self, rows: ArrayView2<f64>) -> Array2<f64> {
        match &self.span {
            Some(span) => linalg::product(rows, span.t()),
            None => rows.to_owned(),
        }
    }

    /// Points over all the free inputs, in the frame's coordinates.
    pub fn read(&self, points: ArrayView2<f64>) -> Array2<f64> {
        let entry = |(row, place): (usize, usize)| points[[row, self.inputs[place]]];
        self.project(Array2::from_shape_fn((points.nrows(), self.inputs.len()), entry).view())
    }

    /// Its coordinates as rows over other `inputs`, with no weight on any that it lacks.
    pub fn span_on(&self, inputs: &[usize]) -> Array2<f64> {
        let span = self.lift(Array2::eye(self.dim()).view());
        Array2::from_shape_fn((self.dim(), inputs.len()), |(row, place)| {
            (self.inputs.binary_search(&inputs[place])).map_or(0.0, |own| span[[row, own]])
        })
    }

    /// Directions in the frame's coordinates, as rows over the inputs.
    pub fn lift(&self, rows: ArrayView2<f64>) -> Array2<f64> {
        match &self.span {
            Some(span) => linalg::product(rows, span.view()),
            None => rows.to_owned(),
        }
    }
}

/// u(x) = constant + linear . x + the sum of dual_i kernel(summary of x, points_i), and y = link(u).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Stored {
    pub frame: Frame,
    /// The model's directions, in the frame's coordinates.
    pub slice: Array2<f64>,
    /// The length of x beyond which it was not fitted.
    pub radius: f64,
    pub link: Link,
    pub constant: f64,
    pub linear: Array1<f64>,
    pub linear_variances: Array1<f64>,
    pub summary: Summary,
    pub kernel: Kernel,
    /// The summaries of the points that it was fitted to.
    pub points: Array2<f64>,
    pub dual: Array1<f64>,
    /// The factor that brings its own variances to the errors that were measured.
    pub inflation: f64,
}

impl Stored {
    pub(super) fn validate(&self) -> Result<()> {
        self.validate_shapes()?;
        let (kernel, summary, link) = (&self.kernel, &self.summary, &self.link);
        let radials = kernel.radials.iter();
        let variances = (kernel.terms.iter().map(|term| &term.variance))
            .chain(radials.clone().map(|radial| &radial.variance))
            .chain(&self.linear_variances)
            .chain([&kernel.noise, &self.inflation, &self.radius]);
        let pools = summary.pools.iter();
        let others = (self.frame.span.iter().flatten())
            .chain(
                [&self.slice, &self.points, &summary.axes]
                    .into_iter()
                    .flatten(),
            )
            .chain(
                [&self.linear, &self.dual, &kernel.origin]
                    .into_iter()
                    .flatten(),
            )
            .chain(radials.flat_map(|radial| &radial.map))
            .chain(pools.flat_map(|pool| pool.weights.iter().chain([&pool.mean])))
            .chain(link.bounds.iter().chain([&link.bend, &self.constant]));
        let within = |least: f64| {
            move |value: &f64| {
                let rule = format_args!("it must be from {least:e} to {LARGEST:e}");
                require(
                    (least..=LARGEST).contains(value),
                    "a number of the process",
                    value,
                    rule,
                )
            }
        };
        { variances }.try_for_each(within(0.0))?;
        { others }.try_for_each(within(-LARGEST))?;
        require(
            link.offset.is_finite()
                && (0.0..=f64::MAX).contains(&link.scale)
                && link.bounds[0] <= link.bounds[1],
            "the link",
            format_args!("{link:?}"),
            "it must be finite, with a scale that is not negative and ascending bounds",
        )
    }

    fn validate_shapes(&self) -> Result<()> {
        let (kernel, summary, dim) = (&self.kernel, &self.summary, self.frame.dim());
        let remedy = "no fit has so many";
        let most_points = GaussianProcess::MAX_POINTS as u128;
        require_size(
            "the number of points",
            &[self.dual.len()],
            most_points,
            remedy,
        )?;
        require_size(
            "the number of terms",
            &[kernel.terms.len()],
            MOST_TERMS,
            remedy,
        )?;
        require_size(
            "the number of radial kernels",
            &[kernel.radials.len()],
            MOST_RADIALS,
            remedy,
        )?;
        let inputs = &self.frame.inputs;
        let ascend = inputs.is_sorted_by(|a, b| a < b) && dim > 0 && dim <= inputs.len();
        let rule = "they must ascend, and be at least as many as its coordinates";
        require(ascend, "the list of the process's inputs", "unsound", rule)?;
        if let Some(span) = &self.frame.span {
            require_count("columns of the span", inputs.len(), span.ncols())?;
        }
        let lengths = [
            self.slice.ncols(),
            self.linear.len(),
            self.linear_variances.len(),
            summary.axes.ncols(),
        ];
        (lengths
            .into_iter()
            .chain(summary.pools.iter().map(|pool| pool.weights.len())))
        .try_for_each(|length| require_count("coordinates of the process", dim, length))?;
        require_count(
            "points, one for each dual weight",
            self.dual.len(),
            self.points.nrows(),
        )?;
        require_count("entries in a summary", summary.len(), self.points.ncols())?;
        require_count(
            "entries in the origin",
            summary.linear_len(),
            kernel.origin.len(),
        )?;
        for radial in &kernel.radials {
            require_count("rows of a map", summary.linear_len(), radial.map.nrows())?;
            require_size(
                "the columns of a map",
                &[radial.map.ncols()],
                MOST_MAPPED,
                remedy,
            )?;
        }
        let below = |name: &str, value: usize, limit: usize| {
            require(
                value < limit,
                name,
                value,
                format_args!("it must be below {limit}"),
            )
        };
        (summary.leading.iter())
            .try_for_each(|&place| below("a leading coordinate", place, dim))?;
        kernel.terms.iter().try_for_each(|term| {
            below("the column of a term", term.column, summary.len())?;
            below("the degree of a term", term.degree, Term::MAX_DEGREE + 1)
        })
    }
}

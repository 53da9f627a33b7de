//! Where f may be called, and the normalised coordinates in which the stages see it.

mod geometry;
mod selection;
mod span;
mod tilt;
mod units;

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use span::Span;
pub(crate) use tilt::{Tilt, Tilts};

use crate::error::{
    Error, Result, require, require_count, require_nonzero, require_positive, require_size,
};

/// A ball about the origin, or a box in the user's own units.
///
/// Stages and directions use *normalised coordinates*: the unit ball, or `[-1, 1]` for each input
/// of a box (in the logarithm, for a log scale). An input whose bounds are equal is *fixed*: f
/// always gets that value, the stages never see the input, and it has no weight.
///
/// f is never called outside a box. On a ball, a finite difference may reach
/// [`BALL_MARGIN`](Self::BALL_MARGIN) of the radius beyond it.
///
/// ```
/// let domain = ridgefn::Domain::boxed([(0.05, 0.15), (100.0, 5e4), (9.81, 9.81)])?
///     .with_names(["radius", "reach", "gravity"])?
///     .with_log_scales([1])?;
/// assert_eq!((domain.inputs(), domain.dim()), (3, 2));
/// # Ok::<(), ridgefn::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Description", into = "Description")]
pub struct Domain {
    ball: bool,
    spans: Arc<[Span]>,
    names: Arc<[String]>,
}

/// A domain as stored: runs of neighbouring inputs that share their bounds.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Description {
    ball: bool,
    runs: Vec<Run>,
    names: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Run {
    count: usize,
    lower: f64,
    upper: f64,
    log: bool,
}

impl Run {
    fn single((lower, upper): (f64, f64)) -> Self {
        Self {
            count: 1,
            lower,
            upper,
            log: false,
        }
    }
}

/// An input in an error: by its name if it has one among these, and otherwise by its number.
struct Mention<'a>(usize, &'a [String]);

impl fmt::Display for Mention<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.1.get(self.0) {
            Some(name) => write!(out, "input \"{name}\""),
            None => write!(out, "input {}", self.0),
        }
    }
}

impl Domain {
    /// The most inputs that a domain may have.
    pub const MAX_INPUTS: usize = 10_000_000;

    /// How far beyond a ball f must be defined, as a share of the radius (the talk's eps bar).
    pub const BALL_MARGIN: f64 = 0.1;

    /// The unit ball.
    pub fn ball(dim: usize) -> Result<Self> {
        Self::ball_of_radius(dim, 1.0)
    }

    /// A ball about the origin.
    pub fn ball_of_radius(dim: usize, radius: f64) -> Result<Self> {
        require_positive("the radius", radius)?;
        Self::from_runs(
            true,
            [Run {
                count: dim,
                lower: -radius,
                upper: radius,
                log: false,
            }],
            &[],
        )
    }

    /// The box `[-1, 1]^dim`.
    pub fn cube(dim: usize) -> Result<Self> {
        Self::from_runs(
            false,
            [Run {
                count: dim,
                lower: -1.0,
                upper: 1.0,
                log: false,
            }],
            &[],
        )
    }

    /// A box with a `(lower, upper)` pair for each input.
    pub fn boxed(bounds: impl IntoIterator<Item = (f64, f64)>) -> Result<Self> {
        Self::from_runs(false, bounds.into_iter().map(Run::single), &[])
    }

    /// As [`boxed`](Self::boxed) and then [`with_names`](Self::with_names), but an error in the
    /// bounds names its input too.
    pub fn boxed_with_names(
        bounds: impl IntoIterator<Item = (f64, f64)>,
        names: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<Self> {
        let names = names.into_iter().take(Self::MAX_INPUTS + 1);
        let names: Vec<String> = names.map(Into::into).collect();
        Self::from_runs(false, bounds.into_iter().map(Run::single), &names)?.with_names(names)
    }

    /// Names the inputs, for reports. Without names, input 3 is `x3`.
    pub fn with_names(self, names: impl IntoIterator<Item = impl Into<String>>) -> Result<Self> {
        let mut rest = names.into_iter();
        let names: Arc<[String]> = rest.by_ref().take(self.inputs()).map(Into::into).collect();
        require_count(
            "names",
            self.inputs(),
            names.len() + rest.take(Self::MAX_INPUTS).count(),
        )?;
        let mut seen = HashSet::new();
        if let Some(name) = names.iter().find(|&name| !seen.insert(name)) {
            return Err(Error::invalid(
                "a repeated name",
                format!("{name:?}"),
                "names must differ",
            ));
        }
        Ok(Self { names, ..self })
    }

    /// Makes these inputs of a box uniform in their logarithm.
    pub fn with_log_scales(self, inputs: impl IntoIterator<Item = usize>) -> Result<Self> {
        require(
            !self.ball,
            "the domain",
            "a ball",
            "only a box can have log scales",
        )?;
        let mut log = vec![false; self.inputs()];
        for input in inputs {
            let rule = format_args!("the domain has only {} inputs, counted from 0", log.len());
            require(input < log.len(), "an input with a log scale", input, rule)?;
            log[input] = true;
        }
        let runs = self.spans.iter().flat_map(|span| {
            log[span.inputs()].iter().map(|&log| Run {
                count: 1,
                log: log || span.run.log,
                ..span.run
            })
        });
        Ok(Self {
            names: self.names.clone(),
            ..Self::from_runs(false, runs, &self.names)?
        })
    }

    /// The `names` are for errors alone.
    fn from_runs(
        ball: bool,
        runs: impl IntoIterator<Item = Run>,
        names: &[String],
    ) -> Result<Self> {
        let mut spans: Vec<Span> = Vec::new();
        let (mut input, mut coordinate) = (0_usize, 0);
        let runs = runs.into_iter();
        require_inputs(runs.size_hint().0)?;
        for run in runs {
            require_nonzero("the number of inputs", run.count)?;
            let total = input.saturating_add(run.count);
            require_inputs(total)?;
            match spans.last_mut() {
                Some(last)
                    if last.run
                        == (Run {
                            count: last.run.count,
                            ..run
                        }) =>
                {
                    last.run.count += run.count;
                }
                _ => spans.push(Span::new(run, input, coordinate, names)?),
            }
            input = total;
            coordinate += if run.lower < run.upper { run.count } else { 0 };
        }
        require_nonzero("the number of inputs", input)?;
        let rule = "at least one input must have a lower bound below its upper bound";
        require(coordinate > 0, "the number of free inputs", 0, rule)?;
        Ok(Self {
            ball,
            spans: spans.into(),
            names: Arc::default(),
        })
    }

    /// The number of inputs that f takes.
    pub fn inputs(&self) -> usize {
        self.spans.last().map_or(0, |span| span.inputs().end)
    }

    /// The number of inputs that are not fixed: the d that the stages see.
    pub fn dim(&self) -> usize {
        self.spans.last().map_or(0, |span| span.coordinates().end)
    }

    /// Refuses a number of directions that the free inputs cannot have.
    pub(crate) fn require_rank(&self, rank: Option<usize>) -> Result<()> {
        let (rank, dim) = (rank.unwrap_or(1), self.dim());
        require_nonzero("the rank", rank)?;
        let rule = format_args!("it cannot exceed the {dim} free inputs");
        require(rank <= dim, "the rank", rank, rule)
    }

    /// Whether this is a ball and not a box.
    pub fn is_ball(&self) -> bool {
        self.ball
    }

    /// The name of an input.
    pub fn name(&self, input: usize) -> String {
        self.names
            .get(input)
            .cloned()
            .unwrap_or_else(|| format!("x{input}"))
    }

    /// The input behind a normalised coordinate. They differ only after a fixed input.
    pub fn input_of(&self, coordinate: usize) -> usize {
        let span = self.span_of(coordinate);
        span.inputs().start + (coordinate - span.coordinates().start)
    }

    /// In the user's units, or in their logarithm for a log scale.
    pub(crate) fn half_width(&self, coordinate: usize) -> f64 {
        self.span_of(coordinate).half
    }

    fn span_of(&self, coordinate: usize) -> &Span {
        let position = self
            .spans
            .partition_point(|span| span.coordinates().end <= coordinate);
        &self.spans[position.min(self.spans.len() - 1)]
    }

    /// A digest of all that decides where f is called. Names are not part of it.
    pub(crate) fn fingerprint(&self) -> u64 {
        let mut hasher = xxhash_rust::xxh3::Xxh3::new();
        hasher.update(&[u8::from(self.ball)]);
        for Run {
            count,
            lower,
            upper,
            log,
        } in self.spans.iter().map(|span| span.run)
        {
            for word in [
                count as u64,
                lower.to_bits(),
                upper.to_bits(),
                u64::from(log),
            ] {
                hasher.update(&word.to_le_bytes());
            }
        }
        hasher.digest()
    }
}

fn require_inputs(count: usize) -> Result<()> {
    let limit = Domain::MAX_INPUTS as u128;
    require_size(
        "the number of inputs",
        &[count],
        limit,
        "fix or group some inputs",
    )
}

impl TryFrom<Description> for Domain {
    type Error = Error;

    fn try_from(Description { ball, runs, names }: Description) -> Result<Self> {
        let domain = match (ball, runs.as_slice()) {
            (false, _) => Self::from_runs(false, runs, &names)?,
            (true, [run]) if run.lower == -run.upper && !run.log => {
                Self::ball_of_radius(run.count, run.upper)?
            }
            (true, _) => return Err(Error::invalid("a ball", "uneven", "it has one radius")),
        };
        if names.is_empty() {
            Ok(domain)
        } else {
            domain.with_names(names)
        }
    }
}

impl From<Domain> for Description {
    fn from(domain: Domain) -> Self {
        Self {
            ball: domain.ball,
            runs: domain.spans.iter().map(|span| span.run).collect(),
            names: domain.names.to_vec(),
        }
    }
}

//! What can go wrong, and the checks that say so.

use std::any::Any;
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A result whose error defaults to [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Bad input, or a run that could not go on.
///
/// A decoder that did not converge and a fit that failed its check are not errors: they say so in
/// their results. An error that ends a run with no journal carries [the runs so far](Self::runs).
#[derive(thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows what its fields hold")]
pub enum Error {
    /// A value breaks a rule.
    #[error("{name} is {value}, but {rule}")]
    Invalid {
        name: String,
        value: String,
        /// The rule, worded so that it gives the remedy.
        rule: String,
    },

    /// Two sizes that must agree do not.
    #[error("expected {expected} {what}, but found {found}")]
    Shape {
        what: &'static str,
        expected: usize,
        found: usize,
    },

    /// A size is past a stated limit.
    #[error("{what} is {size}, above the limit of {limit}; {remedy}")]
    TooLarge {
        what: &'static str,
        size: u128,
        limit: u128,
        remedy: &'static str,
    },

    /// A finite-difference step would not move the inputs by enough representable values.
    #[error(
        "a step of {step:e} is lost to rounding in {precision}: {input} needs at least {least:e}; \
         use a larger step, wider bounds, or an input measured from a nearer origin"
    )]
    StepLost {
        step: f64,
        least: f64,
        input: String,
        precision: &'static str,
    },

    /// A stage asked for f outside the domain. The call was not made.
    #[error(
        "a stage asked for f outside the domain ({place}); \
         keep its points within the domain, and its probes within the oracle's reach"
    )]
    OutsideDomain { place: String },

    /// f failed where the configuration cannot do without the value.
    #[error(
        "f failed at query {query}: {reason}; \
         narrow the domain, or use `Pipeline::learn`, which works around failed runs{}",
        reason.salvaged
    )]
    FunctionFailed { query: usize, reason: Reason },

    /// f asked to end the run.
    #[error("f aborted the run: {reason}{}", reason.salvaged)]
    Aborted { reason: Reason },

    /// Another error ended a run after calls of f, whose [`runs`](Self::runs) would be lost with it.
    #[error("{cause}{salvaged}")]
    Interrupted {
        cause: Box<Error>,
        salvaged: Salvaged,
    },

    /// A factorisation or a solver broke down.
    #[error("{what} failed: {reason}")]
    Numerical { what: &'static str, reason: String },

    /// A model or journal cannot be used. The file is left as it was.
    #[error("cannot use {}: {problem}", path.display())]
    File { path: PathBuf, problem: String },

    /// The operating system refused a read or a write.
    #[error("cannot access {}: {source}", path.display())]
    Io {
        path: PathBuf,
        source: std::io::Error,
    },
}

/// The runs that an error carries; see [`Error::runs`]. It prints as the way to go on from them.
#[derive(Clone, Debug, Default)]
pub struct Salvaged(Option<(usize, Arc<dyn Any + Send + Sync>)>);

impl Display for Salvaged {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|(count, _)| {
            write!(
                out,
                "; to go on from the {count} finished runs, pass the x and y of this error's `runs()` \
                 to the builder's `runs`"
            )
        })
    }
}

/// What f said when it ended a run. It reads, prints and compares as its text.
#[derive(Clone)]
pub struct Reason {
    text: String,
    salvaged: Salvaged,
}

impl From<String> for Reason {
    fn from(text: String) -> Self {
        let salvaged = Salvaged::default();
        Self { text, salvaged }
    }
}

impl From<&str> for Reason {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<Reason> for String {
    fn from(reason: Reason) -> Self {
        reason.text
    }
}

impl std::ops::Deref for Reason {
    type Target = String;

    fn deref(&self) -> &String {
        &self.text
    }
}

impl<Text: AsRef<str> + ?Sized> PartialEq<Text> for Reason {
    fn eq(&self, other: &Text) -> bool {
        self.text == other.as_ref()
    }
}

impl Display for Reason {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(&self.text, out)
    }
}

impl fmt::Debug for Reason {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.text, out)
    }
}

/// The message, since this is what `unwrap` and a `main` that returns the error print.
impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, out)
    }
}

impl Error {
    /// An [`Error::Invalid`], which reads "`name` is `value`, but `rule`".
    pub fn invalid(name: impl Display, value: impl Display, rule: impl Display) -> Self {
        Self::Invalid {
            name: name.to_string(),
            value: value.to_string(),
            rule: rule.to_string(),
        }
    }

    /// The same error without its [`runs`](Self::runs), and so never [`Error::Interrupted`].
    pub fn into_cause(mut self) -> Self {
        if let Self::Aborted { reason } | Self::FunctionFailed { reason, .. } = &mut self {
            reason.salvaged = Salvaged::default();
        }
        match self {
            Self::Interrupted { cause, .. } => *cause,
            other => other,
        }
    }

    pub(crate) fn io(path: &Path, source: std::io::Error) -> Self {
        let path = path.to_owned();
        Self::Io { path, source }
    }

    /// The endings that f itself chooses keep their variants, on which callers match.
    pub(crate) fn salvaging(mut self, count: usize, runs: Arc<dyn Any + Send + Sync>) -> Self {
        let salvaged = Salvaged(Some((count, runs)));
        match &mut self {
            Self::Aborted { reason } | Self::FunctionFailed { reason, .. } => {
                reason.salvaged = salvaged;
                self
            }
            _ => Self::Interrupted {
                cause: Box::new(self),
                salvaged,
            },
        }
    }

    pub(crate) fn salvaged(&self) -> Option<&(dyn Any + Send + Sync)> {
        let Salvaged(salvaged) = match self {
            Self::Aborted { reason } | Self::FunctionFailed { reason, .. } => &reason.salvaged,
            Self::Interrupted { salvaged, .. } => salvaged,
            _ => return None,
        };
        salvaged.as_ref().map(|(_, runs)| &**runs)
    }
}

/// Fails with [`Error::Invalid`] unless `holds`. State `holds` positively, so that NaN fails it.
pub(crate) fn require(
    holds: bool,
    name: impl Display,
    value: impl Display,
    rule: impl Display,
) -> Result<()> {
    if holds {
        Ok(())
    } else {
        Err(Error::invalid(name, value, rule))
    }
}

pub(crate) fn require_nonzero(name: &str, count: usize) -> Result<()> {
    require(count > 0, name, count, "it must be at least 1")
}

pub(crate) fn require_positive(name: &str, value: f64) -> Result<()> {
    let holds = value > 0.0 && value.is_finite();
    require(holds, name, value, "it must be positive and finite")
}

pub(crate) fn require_share(name: &str, value: f64) -> Result<()> {
    let rule = "it is a share, so it must be above 0 and below 1";
    require(value > 0.0 && value < 1.0, name, value, rule)
}

/// `what` is a plural noun phrase, as in "expected 3 `what`, but found 2".
pub(crate) fn require_count(what: &'static str, expected: usize, found: usize) -> Result<()> {
    if expected == found {
        return Ok(());
    }
    Err(Error::Shape {
        what,
        expected,
        found,
    })
}

/// Refuses a product of `factors` above `limit`, without overflow.
pub(crate) fn require_size(
    what: &'static str,
    factors: &[usize],
    limit: u128,
    remedy: &'static str,
) -> Result<()> {
    let size = factors
        .iter()
        .fold(1_u128, |size, &factor| size.saturating_mul(factor as u128));
    if size <= limit {
        return Ok(());
    }
    Err(Error::TooLarge {
        what,
        size,
        limit,
        remedy,
    })
}

/// Names the first entry of `matrix` that is NaN or infinite.
pub(crate) fn require_finite<T: num_traits::Float + Display>(
    name: &str,
    matrix: ndarray::ArrayView2<T>,
) -> Result<()> {
    // The fold vectorises and follows memory order; positions matter only after it has failed.
    if matrix.fold(true, |finite, value| finite & value.is_finite()) {
        return Ok(());
    }
    matrix
        .indexed_iter()
        .try_for_each(|((row, column), value)| {
            require(
                value.is_finite(),
                format_args!("{name}[{row}, {column}]"),
                value,
                "every entry must be finite",
            )
        })
}

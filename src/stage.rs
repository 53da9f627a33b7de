//! What the five stage traits have in common.

use crate::error::Result;

/// The order of the derivatives that flow through a pipeline.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    /// A column is a gradient.
    #[default]
    Gradient,
    /// A column is a Hessian's upper triangle, row by row, with the off-diagonal entries times
    /// sqrt 2 so that lengths are Frobenius norms.
    Hessian,
}

/// What is known about a run before its first query. `None` is a size that is not yet known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Plan {
    /// The number of free inputs, d.
    pub dim: Option<usize>,
    /// The number of base points, m_X.
    pub points: Option<usize>,
    /// The number of directions at each point, m_Phi.
    pub directions: Option<usize>,
    /// What the oracle measures.
    pub order: Order,
}

/// The supertrait of every stage. `impl Stage for Mine {}` is enough.
pub trait Stage: Send + Sync {
    /// The name in reports and errors; by default, the type's.
    fn name(&self) -> String {
        let path = std::any::type_name::<Self>();
        let path = path.split('<').next().unwrap_or(path);
        path.rsplit("::").next().unwrap_or(path).to_owned()
    }

    /// Refuses a configuration that cannot work. It is called when a pipeline is built, and again
    /// when the domain is known, both before any query.
    fn check(&self, _plan: &Plan) -> Result<()> {
        Ok(())
    }
}

/// Runs a user's stage, and turns a panic into a sentence.
pub(crate) fn catch_panic<V>(work: impl FnOnce() -> V) -> Result<V, String> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).map_err(|payload| {
        let formatted = payload.downcast_ref::<String>().map(String::as_str);
        let message = formatted.or(payload.downcast_ref::<&str>().copied());
        format!("it panicked: {}", message.unwrap_or("no message"))
    })
}

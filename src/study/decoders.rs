//! A list of decoders to compare.

use std::fmt;
use std::sync::Arc;

use crate::decoder::{SparseDecoder, System};
use crate::error::Result;
use crate::real::Real;

/// Named decoders of any types.
#[derive(Clone, Default)]
#[must_use]
pub struct Decoders<T: Real> {
    pub(super) names: Vec<String>,
    pub(super) stages: Vec<Arc<dyn SparseDecoder<T>>>,
}

impl<T: Real> Decoders<T> {
    /// An empty list.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a decoder under its own [name](crate::Stage::name).
    pub fn with(self, decoder: impl SparseDecoder<T> + 'static) -> Self {
        self.named(decoder.name(), decoder)
    }

    /// Adds a decoder under this name, which tells two settings of one type apart.
    pub fn named(
        mut self,
        name: impl Into<String>,
        decoder: impl SparseDecoder<T> + 'static,
    ) -> Self {
        self.names.push(name.into());
        self.stages.push(Arc::new(decoder));
        self
    }
}

impl<T: Real> fmt::Debug for Decoders<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_tuple("Decoders").field(&self.names).finish()
    }
}

/// Phi builds its tables at first use, which must not be charged to whichever decoder goes first.
pub(super) fn warm_up<T: Real>(system: &System<T>) -> Result<()> {
    let phi = system.phi();
    phi.best_column(phi.column(0)?.view()).map(drop)
}

//! The five stages composed, and the one driver that runs them.

mod bootstrap;
mod builder;
mod driver;
mod fit;
mod intervals;
mod learn;
mod pointers;
mod population;
mod presets;
mod profiled_presets;
mod report;
mod resume;
mod session;
mod summary;
mod weights;

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

pub(crate) use bootstrap::{Sampled, Source};
pub use builder::PipelineBuilder;
pub use fit::Fit;
pub use intervals::{Bootstrap, Interval};
use ndarray::{Array1, Array2};
pub(crate) use population::Population;
pub use session::{Asked, Session};
pub use summary::SummaryPlot;

use crate::decoder::SparseDecoder;
use crate::error::{Result, require};
use crate::estimator::SubspaceEstimator;
use crate::function::Observer;
use crate::oracle::DirectionalOracle;
use crate::real::Real;
use crate::sampler::Sampler;
use crate::stage::{Plan, Stage};
use crate::synthesizer::RidgeSynthesizer;

/// A checked configuration of the five stages. It owns neither f nor a domain, so one pipeline
/// serves many fits, and it is cheap to clone.
#[derive(Clone)]
pub struct Pipeline<T: Real = f64> {
    sampler: Arc<dyn Sampler<T>>,
    oracle: Arc<dyn DirectionalOracle<T>>,
    decoder: Arc<dyn SparseDecoder<T>>,
    estimator: Arc<dyn SubspaceEstimator<T>>,
    synthesizer: Arc<dyn RidgeSynthesizer<T>>,
    seed: u64,
    tolerance: f64,
    check_points: usize,
    budget: Option<usize>,
    min_batch: usize,
    rounds: Option<usize>,
    rank: Option<usize>,
    given: Option<Arc<(Array2<T>, Array1<T>)>>,
    journal: Option<PathBuf>,
    recheck: bool,
    observer: Option<Arc<Observer>>,
}

impl<T: Real> Pipeline<T> {
    /// A builder with these settings, to vary some of them.
    pub fn to_builder(&self) -> PipelineBuilder<T> {
        PipelineBuilder(self.clone())
    }

    fn stages(&self) -> [&dyn Stage; 5] {
        [
            &*self.sampler,
            &*self.oracle,
            &*self.decoder,
            &*self.estimator,
            &*self.synthesizer,
        ]
    }

    /// Lets each stage refuse the others, and the dimension if it is known.
    fn check_stages(&self, dim: Option<usize>) -> Result<()> {
        let mut plan = Plan {
            dim,
            order: self.oracle.order(),
            ..Plan::default()
        };
        require(
            plan.order == self.estimator.order(),
            format_args!("the order of {}", self.oracle.name()),
            format_args!("{:?}", plan.order),
            format_args!(
                "{} reads order {:?}; replace one of the two",
                self.estimator.name(),
                self.estimator.order()
            ),
        )?;
        self.sampler.describe(&mut plan);
        self.stages()
            .iter()
            .try_for_each(|stage| stage.check(&plan))
    }
}

impl<T: Real> fmt::Debug for Pipeline<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Pipeline")
            .field("stages", &self.stages().map(|stage| stage.name()))
            .field("seed", &self.seed)
            .field("tolerance", &self.tolerance)
            .field("budget", &self.budget)
            .finish_non_exhaustive()
    }
}

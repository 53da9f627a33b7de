//! A sampler's access to the stages after it.

use std::sync::OnceLock;

use ndarray::Array2;

use crate::check::{DirectionCheck, Finding};
use crate::data::{Derivatives, Subspace};
use crate::decoder::{SparseDecoder, System};
use crate::error::{Result, require, require_count, require_finite};
use crate::estimator::SubspaceEstimator;
use crate::function::Evaluator;
use crate::oracle::DirectionalOracle;
use crate::real::Real;
use crate::runs::Runs;
use crate::sensing::Sensing;
use crate::synthesizer::{End, Goal, Learned, Learner};

/// What a sampler leaves behind.
#[derive(Default)]
pub(crate) struct Sampled<T: Real> {
    pub systems: Vec<System<T>>,
    /// A check that it has begun, which need not be paid for again.
    pub check: Option<DirectionCheck<T>>,
    pub findings: Vec<Finding>,
    /// The model that it has fitted and tested on the way.
    pub learned: Option<Learned<T>>,
    /// The systems, decoded.
    decoded: OnceLock<Derivatives<T>>,
}

impl<T: Real> Sampled<T> {
    pub fn decode(&self, decoder: &dyn SparseDecoder<T>) -> Result<Derivatives<T>> {
        if let Some(decoded) = self.decoded.get() {
            return Ok(decoded.clone());
        }
        let decoded = Derivatives::decode(&self.systems, decoder)?;
        Ok(self.decoded.get_or_init(|| decoded).clone())
    }
}

/// Measures for a sampler, keeps what it wants decoded, and shows it the estimate so far.
pub struct Lab<'a, 'f, T: Real> {
    f: &'a mut Evaluator<'f, T>,
    oracle: &'a dyn DirectionalOracle<T>,
    decoder: &'a dyn SparseDecoder<T>,
    estimator: &'a dyn SubspaceEstimator<T>,
    goal: Goal,
    pub(crate) sampled: Sampled<T>,
}

impl<'a, 'f, T: Real> Lab<'a, 'f, T> {
    pub(crate) fn new(
        f: &'a mut Evaluator<'f, T>,
        oracle: &'a dyn DirectionalOracle<T>,
        decoder: &'a dyn SparseDecoder<T>,
        estimator: &'a dyn SubspaceEstimator<T>,
        goal: Goal,
    ) -> Self {
        Self {
            f,
            oracle,
            decoder,
            estimator,
            goal,
            sampled: Sampled::default(),
        }
    }

    /// f itself, for values and for the budget.
    pub fn evaluator(&mut self) -> &mut Evaluator<'f, T> {
        self.f
    }

    /// Every run so far.
    pub fn runs(&self) -> &Runs<T> {
        self.f.runs()
    }

    /// What the pipeline's synthesizer wants the calls spent on.
    pub fn goal(&self) -> Goal {
        self.goal
    }

    /// The queries that the budget still allows.
    pub fn remaining(&self) -> usize {
        self.f.remaining()
    }

    /// The oracle's [reach](DirectionalOracle::reach).
    pub fn reach(&mut self) -> Result<f64> {
        self.oracle.reach(self.f)
    }

    /// Has the oracle measure along the rows of `phi` at the rows of `points`, which are in
    /// normalised coordinates. A point too near the boundary for its probes is first moved inward.
    pub fn measure(&mut self, mut points: Array2<T>, phi: &Sensing<T>) -> Result<System<T>> {
        let domain = self.f.context().domain.clone();
        require_count("coordinates in each point", domain.dim(), points.ncols())?;
        require_count("entries in each direction", domain.dim(), phi.columns())?;
        require_finite("points", points.view())?;
        let reach =
            self.reach()? * domain.reach(phi.largest_entry().f64(), phi.longest_row().f64());
        let rule = "it must be under 1, the half-width of the domain; use a smaller step";
        require(
            (0.0..1.0).contains(&reach),
            "the reach of a probe",
            reach,
            rule,
        )?;
        for point in points.rows_mut() {
            domain.make_room(point, reach);
        }
        self.oracle.measure(self.f, points.view(), phi)
    }

    /// Adds a system to those that will be decoded.
    pub fn keep(&mut self, system: System<T>) {
        self.sampled.systems.push(system);
        self.sampled.decoded.take();
    }

    /// Forgets the systems kept so far, so that better ones can take their place.
    pub fn clear(&mut self) {
        self.sampled.systems.clear();
        self.sampled.decoded.take();
    }

    /// What the pipeline's decoder makes of the systems kept so far.
    pub fn decode(&self) -> Result<Derivatives<T>> {
        self.sampled.decode(self.decoder)
    }

    /// The pipeline's decoder.
    pub fn decoder(&self) -> &'a dyn SparseDecoder<T> {
        self.decoder
    }

    /// The calls that slopes must leave to values, without which a model's error would be unknown.
    pub(crate) fn reserve_for_values(&self) -> usize {
        const LEAST_TESTS: usize = 14;
        usize::from(self.goal == Goal::Process) * LEAST_TESTS
    }

    pub(crate) fn conclude(&mut self, learner: Learner<T>, end: End) -> Result<()> {
        self.sampled.learned = Some(learner.conclude(end, self.goal, self.estimator, self.f)?);
        Ok(())
    }

    /// What the pipeline's estimator makes of `derivatives`.
    pub fn estimate(&mut self, derivatives: &Derivatives<T>) -> Result<Subspace<T>> {
        let subspace = self.estimator.estimate(derivatives, self.f.context())?;
        self.f.announce_rank(subspace.rank());
        Ok(subspace)
    }
}

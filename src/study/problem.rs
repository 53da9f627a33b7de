//! A function whose directions are known.

use std::fmt;
use std::sync::Arc;

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, concatenate};

use crate::data::{Directions, Subspace, subspace_distance};
use crate::domain::Domain;
use crate::error::{Result, require, require_count, require_finite, require_size};
use crate::function::{IntoOutcome, Outcome};
use crate::linalg;
use crate::problems::PlantedRidge;
use crate::real::Real;
use crate::sensing::MAX_DENSE_ENTRIES;

type AtPoint<T, R> = Arc<dyn Fn(ArrayView1<T>) -> R + Send + Sync>;
type ErrorOf = Arc<dyn Fn(ArrayView2<f64>) -> Result<f64> + Send + Sync>;

/// The function of one trial.
#[derive(Clone)]
pub(super) struct Instance<T> {
    pub domain: Domain,
    pub f: AtPoint<T, Outcome<T>>,
    pub gradient: Option<AtPoint<T, Array1<T>>>,
    error: ErrorOf,
}

impl<T> Instance<T> {
    /// It is taken in `f64`, so that measuring adds no rounding of its own.
    pub fn error<U: Real>(&self, found: &Subspace<U>) -> Result<f64> {
        let rows = found.directions().to_dense().mapv(U::f64);
        (self.error)(self.domain.spread(rows.view()).view())
    }
}

/// f, its domain and the right answer: the same in each trial, or drawn from the trial's seed.
///
/// Directions are rows with a column for each input. Trials call f from several threads.
#[derive(Clone)]
pub struct Problem<T: Real>(Arc<dyn Fn(u64) -> Result<Instance<T>> + Send + Sync>);

impl<T: Real> Problem<T> {
    /// `truth` is the A of f(x) = g(Ax), in the units that f takes; on a log scale it multiplies ln x.
    /// The error is the [`subspace_distance`] to its span, in normalised coordinates.
    pub fn new<R: IntoOutcome<T>>(
        f: impl Fn(ArrayView1<T>) -> R + Send + Sync + 'static,
        domain: &Domain,
        truth: Array2<f64>,
    ) -> Result<Self> {
        let what = "columns in the true directions, one for each input";
        require_count(what, domain.inputs(), truth.ncols())?;
        require_finite("the true directions", truth.view())?;
        let truth = normalised(truth, domain);
        Ok(Self::with_error(f, domain, move |found| {
            distance(found, truth.view())
        }))
    }

    /// The answer is a set of inputs, counted from 0. For
    /// [`active_coordinates`](crate::Pipeline::active_coordinates) the error is 0 or 1.
    pub fn coordinates<R: IntoOutcome<T>>(
        f: impl Fn(ArrayView1<T>) -> R + Send + Sync + 'static,
        domain: &Domain,
        active: impl IntoIterator<Item = usize>,
    ) -> Result<Self> {
        let inputs = domain.inputs();
        let active: Vec<usize> = active.into_iter().take(inputs + 1).collect();
        let (what, remedy) = ("active inputs times inputs", "study a smaller problem");
        require_size(what, &[active.len(), inputs], MAX_DENSE_ENTRIES, remedy)?;
        let mut truth = Array2::zeros((active.len(), inputs));
        for (row, input) in active.into_iter().enumerate() {
            let rule = format_args!("it must be below the number of inputs, {inputs}");
            require(input < inputs, "an active input", input, rule)?;
            truth[[row, input]] = 1.0;
        }
        Self::new(f, domain, truth)
    }

    /// `error` scores the directions found, which are in normalised coordinates. Use it for a sum of
    /// ridges, where the span is not enough.
    pub fn with_error<R: IntoOutcome<T>>(
        f: impl Fn(ArrayView1<T>) -> R + Send + Sync + 'static,
        domain: &Domain,
        error: impl Fn(ArrayView2<f64>) -> Result<f64> + Send + Sync + 'static,
    ) -> Self {
        let instance = Instance {
            domain: domain.clone(),
            f: Arc::new(move |x| f(x).into_outcome()),
            gradient: None,
            error: Arc::new(error),
        };
        Self(Arc::new(move |_| Ok(instance.clone())))
    }

    /// A new problem in each trial, made from the trial's seed. An error here ends the study.
    pub fn random(make: impl Fn(u64) -> Result<Self> + Send + Sync + 'static) -> Self {
        Self(Arc::new(move |seed| make(seed)?.draw(seed)))
    }

    /// A new [`PlantedRidge::sparse`] in each trial, with its gradient.
    pub fn planted(dim: usize, rank: usize, support: usize) -> Self {
        Self::random(move |seed| {
            let ridge = Arc::new(PlantedRidge::<T>::sparse(dim, rank, support, seed)?);
            let (copy, domain) = (ridge.clone(), ridge.domain().clone());
            let truth = ridge.directions().to_dense().mapv(T::f64);
            let problem = Self::new(move |x| ridge.value(x), &domain, truth)?;
            Ok(problem.gradient(move |x| copy.gradient(x)))
        })
    }

    /// Supplies the gradient of f, in the user's units, to oracles that ask for one.
    #[must_use]
    pub fn gradient(
        self,
        gradient: impl Fn(ArrayView1<T>) -> Array1<T> + Send + Sync + 'static,
    ) -> Self {
        let gradient: AtPoint<T, Array1<T>> = Arc::new(gradient);
        Self(Arc::new(move |seed| {
            Ok(Instance {
                gradient: Some(gradient.clone()),
                ..self.draw(seed)?
            })
        }))
    }

    pub(super) fn draw(&self, seed: u64) -> Result<Instance<T>> {
        self.0(seed)
    }
}

impl<T: Real> fmt::Debug for Problem<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Problem<{}>", T::NAME)
    }
}

/// Unit rows on inputs scaled to `[-1, 1]`. A direction converts as the gradient of a . x does.
fn normalised(mut rows: Array2<f64>, domain: &Domain) -> Array2<f64> {
    let ones = Array1::ones(domain.inputs());
    for mut row in rows.rows_mut() {
        let scaled = domain.normalise_gradient(ones.view(), row.view());
        let length = linalg::norm(scaled.view()).max(f64::MIN_POSITIVE);
        let unit = (scaled / length).insert_axis(Axis(0));
        row.assign(&domain.spread(unit.view()).row(0));
    }
    rows
}

/// Only the inputs that either side uses are factored.
fn distance(found: ArrayView2<f64>, truth: ArrayView2<f64>) -> Result<f64> {
    let both = Directions::from_dense(concatenate![Axis(0), found, truth].view())?;
    let (found, truth) = both.weights().split_at(Axis(0), found.nrows());
    subspace_distance(found, truth)
}

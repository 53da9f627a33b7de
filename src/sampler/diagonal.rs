//! The queries of Cohen, Daubechies, DeVore, Kerkyacharian and Picard.

use ndarray::{Array1, Array2};

use super::{Lab, Probes, Sampler};
use crate::check::Finding;
use crate::context::Context;
use crate::data::Subspace;
use crate::error::{Result, require, require_nonzero, require_size};
use crate::function::Evaluator;
use crate::model::chebyshev;
use crate::real::Real;
use crate::stage::{Plan, Stage};
use crate::statistics::position_of_largest;

/// Two halves whose rises differ by less than this share of the larger have the same slope.
const SAME_SLOPE: f64 = 0.1;

/// Halves can agree by symmetry about a flat middle, but hardly twice running.
const AGREEMENTS: usize = 2;

/// Bisection stops before a rise is within this factor of the rounding of f.
const ROUNDING_MARGIN: f64 = 100.0;

/// For f(x) = g(a . x) on a box, with no entry of a negative. Along the diagonal, a . x then takes
/// every value that it takes in the box.
///
/// With the resolution L, it calls f at L + 1 points of the diagonal, bisects the steepest interval
/// at most L times, and measures L directions of random signs at the point reached. With forward
/// differences that is at most 3 L + 2 queries.
///
/// A direction with weights of both signs gets the verdict [`Partial`](crate::Verdict::Partial).
#[derive(Clone, Copy, Debug)]
pub struct Diagonal {
    resolution: usize,
}

/// A place on the diagonal, from -1 to 1, and f there.
type Node = (f64, f64);

impl Diagonal {
    /// The largest resolution.
    pub const MAX_RESOLUTION: usize = 10_000;

    /// With the `resolution` L.
    pub fn new(resolution: usize) -> Self {
        Self { resolution }
    }

    /// f at the L + 1 Chebyshev nodes of the diagonal, as far as the budget goes. Asking again is free.
    pub(crate) fn nodes<T: Real>(&self, f: &mut Evaluator<T>) -> Result<Vec<Node>> {
        self.check(&Plan::default())?;
        let rule = "only a box has a diagonal that reaches every value of a . x; use Algorithm 1";
        require(!f.context().domain.is_ball(), "the domain", "a ball", rule)?;
        along_diagonal(f, &chebyshev::nodes(self.resolution))
    }

    /// Whether the weights of the less common sign carry more than the `tolerance` of the direction.
    pub(crate) fn misses<T: Real>(subspace: &Subspace<T>, tolerance: f64) -> bool {
        subspace.directions().weights().rows().into_iter().any(|a| {
            let negative = a.fold(0.0, |sum, weight| sum + weight.f64().min(0.0).powi(2));
            negative.min(1.0 - negative) > tolerance
        })
    }

    /// A place where the slope is about as large as between any two neighbouring `nodes`, or larger.
    fn steep_place<T: Real>(&self, nodes: &[Node], f: &mut Evaluator<T>) -> Result<f64> {
        let rise = |from: Node, to: Node| (to.1 - from.1).abs();
        let slope = |pair: &[Node]| rise(pair[0], pair[1]) / (pair[1].0 - pair[0].0);
        let Some(steepest) = position_of_largest(nodes.windows(2).map(slope)) else {
            return Ok(0.0);
        };
        let (mut left, mut right) = (nodes[steepest], nodes[steepest + 1]);
        let shortest = f.context().domain.shortest_step::<T>();
        let (mut place, mut agreements) = ((left.0 + right.0) / 2.0, 0);
        for _ in 0..self.resolution {
            let is_resolved = rise(left, right) > ROUNDING_MARGIN * f.noise_at(left.1);
            if agreements == AGREEMENTS || !is_resolved || right.0 - left.0 < shortest {
                break;
            }
            let Some(&middle) = along_diagonal(f, &[(left.0 + right.0) / 2.0])?.first() else {
                break;
            };
            let (lower, upper) = (rise(left, middle), rise(middle, right));
            let agree = (lower - upper).abs() < SAME_SLOPE * lower.max(upper);
            agreements = if agree { agreements + 1 } else { 0 };
            place = middle.0;
            (left, right) = if lower > upper {
                (left, middle)
            } else {
                (middle, right)
            };
        }
        Ok(place)
    }
}

fn along_diagonal<T: Real>(f: &mut Evaluator<T>, places: &[f64]) -> Result<Vec<Node>> {
    let dim = f.context().dim();
    let point = |index: usize| Array1::from_elem(dim, T::of(places[index]));
    let values = f.strictly(|f| f.values_reusing(places.len(), point))?;
    let node = |(&place, value): (&f64, Option<T>)| Some((T::of(place).f64(), value?.f64()));
    let mut nodes: Vec<Node> = places.iter().zip(values).filter_map(node).collect();
    // In f32, neighbours near the ends can round to one point.
    nodes.dedup_by_key(|node| node.0);
    Ok(nodes)
}

impl Stage for Diagonal {
    fn check(&self, _plan: &Plan) -> Result<()> {
        require_nonzero("the resolution", self.resolution)?;
        let limit = Self::MAX_RESOLUTION as u128;
        require_size(
            "the resolution",
            &[self.resolution],
            limit,
            "use a lower one",
        )
    }
}

impl<T: Real> Sampler<T> for Diagonal {
    fn describe(&self, plan: &mut Plan) {
        (plan.points, plan.directions) = (Some(1), Some(self.resolution));
    }

    fn sample(&self, lab: &mut Lab<T>, cx: &Context) -> Result<()> {
        let phi = Probes::Signs(self.resolution).draw(cx)?;
        // A step that cannot work is refused before any query.
        lab.reach()?;
        let nodes = self.nodes(lab.evaluator())?;
        let place = self.steep_place(&nodes, lab.evaluator())?;
        let system = lab.measure(Array2::from_elem((1, cx.dim()), T::of(place)), &phi)?;
        lab.keep(system);
        // Random points seldom reach the corners in which such a model is wrong.
        if Self::misses(&lab.estimate(&lab.decode()?)?, cx.tolerance) {
            lab.sampled.findings.push(Finding::Inaccurate);
        }
        Ok(())
    }
}

//! The function on which stages are tried.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};

use super::harness::{Fault, Twist};
use crate::context::Context;
use crate::domain::Domain;
use crate::error::{Error, Result};
use crate::function::{Batch, Evaluator, Function, Outcome};
use crate::hessian::pack;
use crate::real::Real;
use crate::stage::Order;

/// Any seed would do.
pub(super) const SEED: u64 = 7;

/// Two orthonormal directions on three inputs. The first is positive, as Cohen et al. assume.
const WEIGHTS: [[f64; 3]; 2] = [[0.6, 0.48, 0.64], [0.8, -0.36, -0.48]];
const INPUTS: [usize; 3] = [1, 4, 9];

/// With [`Twist::FailingRuns`], one call in this many fails.
const FAILURE_PERIOD: usize = 7;

/// A cube and a ball, with their names.
pub(super) fn domains(dim: usize) -> [(String, Domain); 2] {
    [("cube", Domain::cube(dim)), ("ball", Domain::ball(dim))].map(|(shape, domain)| {
        let domain = domain.expect("the dimension is small");
        (format!("a {shape} of {dim} inputs"), domain)
    })
}

/// The sum over one or two directions of g(a . x), in normalised coordinates, with
/// g(t) = t + bend sin(t + 1).
pub(super) struct BlackBox {
    pub directions: Array2<f64>,
    domain: Domain,
    bend: f64,
    twist: Twist,
    calls: usize,
}

impl BlackBox {
    pub fn curved(domain: &Domain, rank: usize, twist: Twist) -> Self {
        let mut directions = Array2::zeros((rank, domain.dim()));
        for (mut direction, weights) in directions.rows_mut().into_iter().zip(WEIGHTS) {
            for (input, weight) in INPUTS.into_iter().zip(weights) {
                direction[input % domain.dim()] += weight;
            }
        }
        Self {
            directions,
            domain: domain.clone(),
            bend: 0.75,
            twist,
            calls: 0,
        }
    }

    /// Its gradient is the same everywhere.
    pub fn linear(domain: &Domain, twist: Twist) -> Self {
        Self {
            bend: 0.0,
            ..Self::curved(domain, 1, twist)
        }
    }

    /// `of` each a . x, times the twist's scale.
    fn along<T: Real>(&self, x: ArrayView1<T>, of: impl Fn(f64) -> f64) -> Array1<f64> {
        self.directions.dot(&x.mapv(T::f64)).mapv(of) * self.twist.scale()
    }

    pub fn value<T: Real>(&self, x: ArrayView1<T>) -> f64 {
        self.along(x, |t| t + self.bend * (t + 1.0).sin()).sum()
    }

    /// The gradient or the packed Hessian.
    pub fn derivative<T: Real>(&self, order: Order, x: ArrayView1<T>) -> Array1<f64> {
        let a = &self.directions;
        match order {
            Order::Gradient => self.along(x, |t| 1.0 + self.bend * (t + 1.0).cos()).dot(a),
            Order::Hessian => {
                let curvatures = self.along(x, |t| -self.bend * (t + 1.0).sin());
                let hessian = (&a.t() * &curvatures).dot(a);
                pack(hessian.view()).expect("a Hessian is square")
            }
        }
    }

    /// One column for each row of `points`.
    pub fn derivatives<T: Real>(&self, order: Order, points: ArrayView2<T>) -> Array2<f64> {
        let origin = Array1::<f64>::zeros(points.ncols());
        let mut columns =
            Array2::zeros((self.derivative(order, origin.view()).len(), points.nrows()));
        for (mut column, point) in columns.columns_mut().into_iter().zip(points.rows()) {
            column.assign(&self.derivative(order, point));
        }
        columns
    }

    /// Runs a stage against this function, within the twist's budget.
    pub fn serve<T: Real, V>(
        &mut self,
        stage: impl FnOnce(&mut Evaluator<T>, &Context) -> Result<V>,
    ) -> Result<V, Fault> {
        let (cx, budget) = (Context::new(self.domain.clone(), SEED), self.twist.budget());
        let result = stage(
            &mut Evaluator::new(self, cx.clone())?.with_limits(budget, 1),
            &cx,
        );
        result.map_err(|error| match error {
            Error::Invalid { .. } | Error::Shape { .. } | Error::TooLarge { .. }
                if self.calls == 0 =>
            {
                Fault::Refused(error)
            }
            _ => Fault::Erred(error),
        })
    }

    fn call<T: Real>(&mut self, point: ArrayView1<T>) -> Outcome<T> {
        self.calls += 1;
        if self.twist == Twist::FailingRuns && self.calls.is_multiple_of(FAILURE_PERIOD) {
            return Outcome::Failed("it fails now and then".into());
        }
        match self.domain.normalise(point.insert_axis(Axis(0))) {
            Ok(x) => Outcome::Value(T::of(self.value(x.row(0)))),
            Err(error) => Outcome::Abort(error.to_string()),
        }
    }
}

impl<T: Real> Function<T> for BlackBox {
    fn evaluate(&mut self, batch: &Batch<T>) {
        (0..batch.len()).for_each(|index| batch.run(index, |point| self.call(point)));
    }

    /// Only oracles ask for it, on the [`domains`], whose units are the normalised ones.
    fn gradient(&mut self, point: ArrayView1<T>) -> Option<Array1<T>> {
        self.calls += 1;
        Some(self.derivative(Order::Gradient, point).mapv(T::of))
    }
}

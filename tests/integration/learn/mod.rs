//! `Pipeline::learn`, and all that makes it safe on a simulator.

mod batches;
mod budget;
#[path = "../../../benches/queries/cases.rs"]
mod cases;
mod control;
mod journal;
mod journal_files;
mod journal_reuse;
mod near_ridges;
mod outages;
mod recheck;
mod recovery;
mod rounds;
mod runs;
mod sessions;
mod spoiled;
mod verdicts;

use cases::Case;
use ndarray::ArrayView1;
use ridgefn::{Domain, Fit, Pipeline, PipelineBuilder, Real, subspace_distance};

fn directions_only<T: Real>(seed: u64) -> PipelineBuilder<T> {
    Pipeline::learn().without_profile().seed(seed)
}

impl Case {
    fn on_ball(mut self) -> Self {
        self.domain = Domain::ball(self.domain.dim()).unwrap();
        self
    }

    /// f in either precision. It also checks that the point is in the domain.
    fn at<T: Real>(&self, x: ArrayView1<T>) -> T {
        let x = x.mapv(T::f64);
        if self.domain.is_ball() {
            assert!(x.dot(&x).sqrt() <= 1.001 + Domain::BALL_MARGIN);
        } else {
            assert!(x.iter().all(|value| value.abs() <= 1.0));
        }
        T::of((self.f)(x.view()))
    }

    /// The fit, and the calls of f that it really took.
    fn counted<T: Real>(&self, pipeline: PipelineBuilder<T>) -> (Fit<T>, usize) {
        let mut calls = 0;
        let f = |x: ArrayView1<T>| {
            calls += 1;
            self.at(x)
        };
        (pipeline.fit(f, &self.domain).unwrap(), calls)
    }

    fn fit<T: Real>(&self, pipeline: PipelineBuilder<T>) -> Fit<T> {
        let (fit, calls) = self.counted(pipeline);
        assert_eq!(calls, fit.queries.total());
        fit
    }

    /// As `error`, in either precision, and 1 if the rank is wrong.
    fn distance<T: Real>(&self, fit: &Fit<T>) -> f64 {
        subspace_distance(fit.directions().mapv(T::f64).view(), self.truth.view()).unwrap()
    }
}

#[track_caller]
fn assert_same_fit<T: Real>(a: &Fit<T>, b: &Fit<T>) {
    assert_eq!(a.subspace(), b.subspace());
    assert_eq!((a.check, a.queries, a.noise), (b.check, b.queries, b.noise));
    assert_eq!(a.failures, b.failures);
}

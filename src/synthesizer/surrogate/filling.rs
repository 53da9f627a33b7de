//! Points in the gaps of the runs that were given. Random ones would repeat much of what those show.

use std::sync::Arc;

use ndarray::{Array2, Axis};

use super::table::Table;
use crate::context::Context;
use crate::error::Result;
use crate::fitting::Coverage;
use crate::model::Gap;
use crate::model::process::Frame;
use crate::real::Real;
use crate::runs::{Recipe, Role, Runs};

/// The random points that measure the gaps.
const SAMPLE: usize = 400;

/// Gaps that hold less of the domain matter little, and random points fill those that hold more.
const SHARES: std::ops::Range<f64> = 0.02..0.9;

#[derive(Default)]
pub(super) struct Filling {
    gaps: Arc<Vec<Gap>>,
    /// The points that would make the gaps as dense as the rest.
    pub owed: usize,
    /// Those bought so far.
    pub bought: usize,
}

impl Filling {
    /// Only a model on all the inputs needs it. One on a span chooses its own points.
    pub fn new<T: Real>(runs: &Runs<T>, frame: &Frame, cx: &Context) -> Result<Self> {
        if runs.given_and_tests().0 == 0 || frame.span.is_some() || frame.dim() < cx.dim() {
            return Ok(Self::default());
        }
        let mut table = Table::new(frame, 0);
        table.update(runs, frame);
        let is_given = |row: &usize| runs.as_slice()[table.runs[*row]].role == Role::Given;
        let x = table
            .points
            .select(Axis(0), &Vec::from_iter((0..table.len()).filter(is_given)));
        if x.nrows() < 2 {
            return Ok(Self::default());
        }
        let (coverage, rng) = (
            Coverage {
                x: x.view(),
                domain: &cx.domain,
            },
            &mut cx.rng("gaps", 0),
        );
        let found = coverage.gaps(&frame.inputs, Array2::zeros((0, cx.dim())).view(), rng)?;
        let gaps = Vec::from_iter(found.into_iter().map(|unseen| unseen.gap));
        let inside = (0..SAMPLE).filter(|_| Gap::any_holds(&gaps, cx.domain.draw(rng).view()));
        let share = inside.count() as f64 / SAMPLE as f64;
        Ok(Self {
            gaps: gaps.into(),
            owed: usize::from(SHARES.contains(&share))
                * (x.nrows() as f64 * share / (1.0 - share)) as usize,
            bought: 0,
        })
    }

    /// Up to `count` more points.
    pub fn choose<T: Real>(&mut self, count: usize, cx: &Context) -> (usize, Recipe<T>) {
        let (gaps, first, cx) = (self.gaps.clone(), self.bought, cx.clone());
        let count = count.min(self.owed - self.bought);
        self.bought += count;
        let point = move |index: usize| {
            let rng = &mut cx.rng("filling", first + index);
            let mut points = std::iter::repeat_with(|| cx.domain.draw::<T>(rng));
            (points.find(|point| Gap::any_holds(&gaps, point.mapv(T::f64).view())))
                .expect("they never end")
        };
        (count, Arc::new(point))
    }
}

//! The data of a summary plot, from a fit's own runs.

use ndarray::{Array1, Array2, Axis};

use super::Fit;
use crate::fitting::Quadrature;
use crate::model::Profile;
use crate::random::stream;
use crate::real::Real;
use crate::runs::Role;

/// The places on a curve, and the points over which each is averaged.
const PLACES: usize = 41;
const POINTS: usize = 48;

/// f against the first coordinate.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SummaryPlot {
    /// The coordinate and the value of each run that is neither a probe nor failed.
    pub runs: Vec<(f64, f64)>,
    /// The model's mean across the other directions, at places that span those runs. It is empty if
    /// the model does not predict without f.
    pub curve: Vec<(f64, f64)>,
}

impl<T: Real> Fit<T> {
    /// What a plot of f against the first direction shows, or `None` without a direction or runs.
    pub fn summary_plot(&self) -> Option<SummaryPlot> {
        let directions =
            Some(self.subspace().directions()).filter(|directions| directions.count() > 0)?;
        let dot = |index: usize| {
            let is_apart = self.runs.as_slice()[index].role != Role::Probe;
            let value = self.runs.sound_value(index).filter(|_| is_apart)?;
            Some((
                directions.coordinates(self.runs.normalised(index)?.view())[0].f64(),
                value.f64(),
            ))
        };
        let runs = Vec::from_iter((0..self.runs.len()).filter_map(dot));
        let along = || runs.iter().map(|run| run.0);
        let places = Array1::linspace(along().reduce(f64::min)?, along().reduce(f64::max)?, PLACES);
        let heights = match self.model.profile() {
            Profile::Process(process) => {
                let (first, rng) = (
                    process.stored.slice.row(0),
                    &mut stream(self.seed, "summary plot", 0),
                );
                let sample =
                    Quadrature::new(self.model.domain(), &process.stored.frame, POINTS, rng);
                let across =
                    &sample.points - sample.points.dot(&first).insert_axis(Axis(1)) * first;
                // With their mirror images, so that what is linear across the direction cancels.
                let mean = |sign: f64, place: f64| {
                    process
                        .means((&across * sign + &first * place).view())
                        .dot(&sample.weights)
                };
                places.mapv(|place| mean(1.0, place).midpoint(mean(-1.0, place)))
            }
            other => {
                let mut line = Array2::zeros((PLACES, directions.count()));
                line.column_mut(0).assign(&places);
                other
                    .function()
                    .map_or(Array1::zeros(0), |profile| profile.values(line.view()))
            }
        };
        Some(SummaryPlot {
            curve: places.into_iter().zip(heights).collect(),
            runs,
        })
    }
}

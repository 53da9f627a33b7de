//! Slopes at one point, through the pipeline's oracle.

use ndarray::{Array1, Axis};

use super::compressive::Log;
use super::group::{Row, Slope};
use super::hunt::Probe;
use crate::error::Result;
use crate::real::Real;
use crate::sampler::Lab;
use crate::sensing::Sensing;

pub(super) fn sensing<T: Real>(rows: &[Row], scale: f64, dim: usize) -> Result<Sensing<T>> {
    let convert = |row: &Row| {
        row.iter()
            .map(|&(input, entry)| (input, T::of(scale * entry)))
            .collect()
    };
    Sensing::from_sparse_rows(dim, &rows.iter().map(convert).collect::<Vec<_>>())
}

pub(super) struct LabProbe<'p, 'a, 'f, T: Real> {
    pub lab: &'p mut Lab<'a, 'f, T>,
    pub point: &'p Array1<T>,
    /// A multiple of the oracle's step. Above 1 the lab may move the point to make room.
    pub stride: f64,
    pub queries_per_row: &'p mut usize,
    /// The calls that are not its to spend.
    pub reserve: usize,
    pub log: Option<&'p mut Log>,
}

impl<T: Real> Probe for LabProbe<'_, '_, '_, T> {
    fn slopes(&mut self, rows: &[Row]) -> Result<Option<Vec<Slope>>> {
        let phi = sensing(rows, self.stride, self.point.len())?;
        // Room is made as for a full vector of signs, so that all rows see the same point.
        let (reach, before) = (
            self.stride * self.lab.reach()?,
            self.lab.evaluator().answered(),
        );
        let point = (self.lab.evaluator().context().domain).with_room(self.point.clone(), reach);
        let system = self.lab.measure(point.insert_axis(Axis(0)), &phi)?;
        let Some(noise) = system.noise().first().map(|noise| noise.f64()) else {
            return Ok(None);
        };
        if rows.len() > 2 {
            *self.queries_per_row =
                ((self.lab.evaluator().answered() - before) / rows.len()).min(2);
        }
        let error = noise / (rows.len() as f64).sqrt();
        let slope = |value: &T| {
            Slope {
                value: value.f64(),
                error,
            }
            .times(self.stride.recip())
        };
        let slopes = Vec::from_iter(system.y().iter().map(slope));
        if let Some(log) = &mut self.log {
            log.0
                .extend(rows.iter().cloned().zip(slopes.iter().copied()));
        }
        Ok(Some(slopes))
    }

    fn affordable_rows(&self) -> usize {
        let calls = self.lab.remaining().saturating_sub(self.reserve);
        calls
            .checked_div(*self.queries_per_row)
            .unwrap_or(usize::MAX)
    }
}

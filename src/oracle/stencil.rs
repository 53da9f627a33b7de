//! First differences, for every oracle that takes them.

use std::sync::Arc;

use ndarray::{Array1, Array2, ArrayView1, ArrayView2};

use crate::decoder::System;
use crate::error::{Result, require_count};
use crate::function::Evaluator;
use crate::linalg;
use crate::real::Real;
use crate::runs::Role;
use crate::sensing::Sensing;

/// A retry probes the other side, a little nearer: new points, and nearly the same accuracy.
pub(super) const RETRY_FACTOR: f64 = -0.8;

#[derive(Clone, Copy, Debug)]
pub(super) struct Stencil {
    pub central: bool,
    pub step: f64,
    /// How often a probe whose run failed is tried again.
    pub retries: i32,
}

/// One base point's column of y, as far as it is known.
struct Slopes<T> {
    /// Its row among the points.
    point: usize,
    /// f at the point; central differences do without it.
    base: Option<T>,
    slopes: Vec<Option<T>>,
    largest_value: f64,
}

impl Stencil {
    pub fn measure<T: Real>(
        &self,
        f: &mut Evaluator<T>,
        points: ArrayView2<T>,
        phi: &Sensing<T>,
    ) -> Result<System<T>> {
        require_count(
            "coordinates in each point",
            f.context().dim(),
            points.ncols(),
        )?;
        require_count(
            "entries in each direction",
            f.context().dim(),
            phi.columns(),
        )?;
        let points = self.affordable(f, points, phi.rows())?;
        let bases = if self.central {
            vec![None; points.nrows()]
        } else {
            f.values_at(points)?
        };
        let mut columns: Vec<Slopes<T>> = (bases.into_iter().enumerate())
            .filter(|(_, base)| self.central || base.is_some())
            .map(|(point, base)| Slopes {
                point,
                base,
                slopes: vec![None; phi.rows()],
                largest_value: 0.0,
            })
            .collect();
        let points = f.share(points);
        for attempt in 0..=self.retries {
            self.probe_missing(
                f,
                &points,
                &mut columns,
                phi,
                self.step * RETRY_FACTOR.powi(attempt),
            )?;
        }

        let (mut y, mut noise) = (Array2::zeros((phi.rows(), 0)), Vec::new());
        for column in columns {
            if let Some(slopes) = column.slopes.into_iter().collect::<Option<Array1<T>>>() {
                noise.push(T::of(self.error(f, slopes.view(), column.largest_value)));
                y.push_column(slopes.view()).expect("the lengths agree");
            }
        }
        System::new(phi.clone(), y)?.with_noise(noise.into())
    }

    /// A column is useless unless it is whole, so none is begun that the budget cannot finish.
    fn affordable<'p, T: Real>(
        &self,
        f: &Evaluator<T>,
        points: ArrayView2<'p, T>,
        rows: usize,
    ) -> Result<ArrayView2<'p, T>> {
        let (mut cost, mut count) = (0, 0);
        for point in points.rows() {
            cost += match self.central {
                true => 2 * rows,
                false => rows + usize::from(f.known_value(point)?.is_none()),
            };
            if cost > f.remaining() {
                break;
            }
            count += 1;
        }
        Ok(points.split_at(ndarray::Axis(0), count).0)
    }

    fn probe_missing<T: Real>(
        &self,
        f: &mut Evaluator<T>,
        points: &Arc<Array2<T>>,
        columns: &mut [Slopes<T>],
        phi: &Sensing<T>,
        step: f64,
    ) -> Result<()> {
        let missing: Vec<(usize, usize)> = (0..columns.len())
            .flat_map(|column| (0..phi.rows()).map(move |row| (column, row)))
            .filter(|&(column, row)| columns[column].slopes[row].is_none())
            .collect();
        let (step, sides) = (T::of(step), if self.central { 2 } else { 1 });
        let places = Vec::from_iter(
            missing
                .iter()
                .map(|&(column, row)| (columns[column].point, row)),
        );
        let (points, phi) = (points.clone(), phi.clone());
        let recipe = Arc::new(move |index: usize| {
            let (point, row) = places[index / sides];
            let mut probe = points.row(point).to_vec();
            phi.add_row_to(
                row,
                if index.is_multiple_of(sides) {
                    step
                } else {
                    -step
                },
                &mut probe,
            );
            probe.into()
        });
        let values = f.values_from(sides * missing.len(), Role::Probe, recipe)?;
        for (&(column, row), values) in missing.iter().zip(values.chunks(sides)) {
            let column = &mut columns[column];
            if let (Some(ahead), Some(behind)) =
                (values[0], values.get(1).copied().unwrap_or(column.base))
            {
                column.slopes[row] = Some((ahead - behind) / (step * T::of(sides as f64)));
                column.largest_value = column.largest_value.max(ahead.abs().f64());
            }
        }
        Ok(())
    }

    /// The likely length of the error in a column: noise over the step, and the first Taylor term
    /// left out. Higher derivatives are taken to be as large as the slope unless they were measured.
    fn error<T: Real>(&self, f: &Evaluator<T>, slopes: ArrayView1<T>, largest_value: f64) -> f64 {
        let root_rows = (slopes.len() as f64).sqrt();
        let slope = linalg::norm(slopes).f64() / root_rows;
        let noise = f
            .noise_at(largest_value)
            .max(f.context().domain.resolution::<T>() * slope / 4.0);
        let (second, third) = f.calibration().map_or((0.0, 0.0), |known| {
            (known.curvature, known.third_derivative())
        });
        let per_row = match self.central {
            true => noise / self.step / 2_f64.sqrt() + third.max(slope) * self.step.powi(2) / 6.0,
            false => noise / self.step * 2_f64.sqrt() + second.max(slope) * self.step / 2.0,
        };
        (per_row * root_rows).min(T::max_value().f64())
    }
}

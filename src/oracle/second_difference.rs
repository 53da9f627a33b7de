//! Hessians by finite differences.

use std::collections::{BTreeMap, BTreeSet};

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};

use super::DirectionalOracle;
use super::stencil::RETRY_FACTOR;
use crate::decoder::System;
use crate::domain::Domain;
use crate::error::{Result, require_count, require_positive, require_size};
use crate::function::Evaluator;
use crate::hessian::{packed_index, packed_len, packed_weight, upper_triangle};
use crate::linalg;
use crate::real::Real;
use crate::sensing::Sensing;
use crate::stage::{Order, Plan, Stage};

/// The default forward step is this times the cube root of d times the resolution: rounding adds up
/// over the entries and truncation does not. It was the best for sums of tanh with d from 5 to 20.
const FORWARD_STEP_FACTOR: f64 = 1.8;

/// Past this d, the default forward step stops growing.
const FORWARD_STEP_DIM: usize = 40;

/// The default central step over the fourth root of the resolution, found the same way.
const CENTRAL_STEP_FACTOR: f64 = 3.0;

/// Second derivatives phi_j^T H phi_k along every pair of the r directions.
///
/// | stencil | queries a point | error | default step |
/// |---|---|---|---|
/// | [`forward`](Self::forward) | (r + 1)(r + 2) / 2 | order h | 1.8 (min(d, 40) resolution)^(1/3) |
/// | [`central`](Self::central) | r^2 + r + 1 | order h^2 | 3 resolution^(1/4) |
///
/// The step h is in normalised coordinates, and the default suits an f that is exact to the
/// [resolution](Domain::resolution). A failed run is an error unless [`retries`](Self::retries) is set.
#[derive(Clone, Copy, Debug, Default)]
pub struct SecondDifference {
    central: bool,
    step: Option<f64>,
    retries: Option<u8>,
}

/// The point x + h (phi_first + phi_second), or with `backward` its mirror image in x.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Probe {
    first: usize,
    second: Option<usize>,
    backward: bool,
}

/// One base point's Hessian, as far as it is known.
struct Curvatures<'p, T> {
    point: ArrayView1<'p, T>,
    base: f64,
    entries: Vec<Option<f64>>,
    largest_change: f64,
}

impl SecondDifference {
    /// The most second derivatives in one call, over all points.
    pub const MAX_ENTRIES: usize = 10_000_000;

    /// The talk's (f(x + h phi_j + h phi_k) - f(x + h phi_j) - f(x + h phi_k) + f(x)) / h^2.
    pub fn forward() -> Self {
        Self::default()
    }

    /// The mean of the forward differences with the steps h and -h; on the diagonal,
    /// (f(x + h phi_j) - 2 f(x) + f(x - h phi_j)) / h^2.
    pub fn central() -> Self {
        Self {
            central: true,
            ..Self::default()
        }
    }

    /// With this step in place of the default.
    #[must_use]
    pub fn with_step(self, step: f64) -> Self {
        let step = Some(step);
        Self { step, ..self }
    }

    /// Measures an entry whose runs failed again with a shorter step, up to `retries` times, and
    /// then leaves its point out.
    #[must_use]
    pub fn retries(self, retries: u8) -> Self {
        let retries = Some(retries);
        Self { retries, ..self }
    }

    /// The step that will be taken on `domain`.
    pub fn step<T: Real>(&self, domain: &Domain) -> Result<f64> {
        let resolution = domain.resolution::<T>();
        let dim = domain.dim().min(FORWARD_STEP_DIM);
        let balanced = match self.central {
            true => CENTRAL_STEP_FACTOR * resolution.powf(0.25),
            false => FORWARD_STEP_FACTOR * (dim as f64 * resolution).cbrt(),
        };
        let step = self.step.unwrap_or(balanced.min(domain.longest_step()));
        require_positive("the step", step)?;
        domain.require_resolved::<T>(step)?;
        Ok(step)
    }

    /// The calls of f at each point, with this many `directions`.
    pub fn queries(&self, directions: usize) -> usize {
        let per_entry = if self.central { 2 } else { 1 };
        let singles = if self.central { 0 } else { directions };
        (packed_len(directions).saturating_mul(per_entry))
            .saturating_add(singles)
            .saturating_add(1)
    }

    /// The Hessians of f restricted to the directions: a system whose matrix is the identity, with
    /// Phi H Phi^T [packed](crate::hessian::pack) in each column. Its size does not depend on d.
    ///
    /// The rows of `points` are normalised, and need room for two steps along any direction.
    pub fn restricted<T: Real>(
        &self,
        f: &mut Evaluator<T>,
        points: ArrayView2<T>,
        phi: &Sensing<T>,
    ) -> Result<System<T>> {
        let domain = f.context().domain.clone();
        require_count("coordinates in each point", domain.dim(), points.ncols())?;
        require_count("entries in each direction", domain.dim(), phi.columns())?;
        require_entries(points.nrows(), phi.rows())?;
        let step = self.step::<T>(&domain)?;
        // A Hessian is useless unless it is whole, so none is begun that the budget cannot finish.
        let affordable = points.nrows().min(f.remaining() / self.queries(phi.rows()));
        let points = points.split_at(Axis(0), affordable).0;
        let columns = match self.retries {
            None => f.strictly(|f| self.curvatures(f, points, phi, step))?,
            Some(_) => self.curvatures(f, points, phi, step)?,
        };

        let (mut y, mut noise) = (Array2::zeros((packed_len(phi.rows()), 0)), Vec::new());
        for column in columns {
            let entries = column.entries.iter().map(|entry| entry.map(T::of));
            if let Some(entries) = entries.collect::<Option<Array1<T>>>() {
                let size = linalg::norm(entries.view()).f64();
                noise.push(T::of(self.error(f, &column, size, phi, step)));
                y.push_column(entries.view()).expect("the lengths agree");
            }
        }
        System::new(Sensing::identity(y.nrows())?, y)?.with_noise(noise.into())
    }

    fn curvatures<'p, T: Real>(
        &self,
        f: &mut Evaluator<T>,
        points: ArrayView2<'p, T>,
        phi: &Sensing<T>,
        step: f64,
    ) -> Result<Vec<Curvatures<'p, T>>> {
        let mut columns = Vec::new();
        for (row, base) in f.values_at(points)?.into_iter().enumerate() {
            columns.extend(base.map(|base| Curvatures {
                point: points.index_axis_move(Axis(0), row),
                base: base.f64(),
                entries: vec![None; packed_len(phi.rows())],
                largest_change: 0.0,
            }));
        }
        for attempt in 0..=self.retries.unwrap_or(0) {
            let step = step * RETRY_FACTOR.powi(attempt.into());
            self.probe_missing(f, &mut columns, phi, step)?;
        }
        Ok(columns)
    }

    /// Fills in the missing entries of all columns from one batch of queries.
    fn probe_missing<T: Real>(
        &self,
        f: &mut Evaluator<T>,
        columns: &mut [Curvatures<T>],
        phi: &Sensing<T>,
        step: f64,
    ) -> Result<()> {
        let mut batch = Vec::new();
        let mut ends = Vec::new();
        for (position, column) in columns.iter().enumerate() {
            let probes: BTreeSet<Probe> = upper_triangle(phi.rows())
                .zip(&column.entries)
                .filter(|(_, entry)| entry.is_none())
                .flat_map(|((j, k), _)| self.stencil(j, k).map(|(probe, _)| probe))
                .collect();
            batch.extend(probes.into_iter().map(|probe| (position, probe)));
            ends.push(batch.len());
        }
        let values = f.values(batch.len(), |index| {
            let (position, probe) = batch[index];
            let signed = T::of(if probe.backward { -step } else { step });
            let mut point = columns[position].point.to_vec();
            for row in [Some(probe.first), probe.second].into_iter().flatten() {
                phi.add_row_to(row, signed, &mut point);
            }
            point.into()
        })?;

        let mut start = 0;
        for (column, end) in columns.iter_mut().zip(ends) {
            let changes: BTreeMap<Probe, f64> = (start..end)
                .filter_map(|index| Some((batch[index].1, values[index]?.f64() - column.base)))
                .collect();
            start = end;
            let sizes = changes.values().map(|change| change.abs());
            column.largest_change = sizes.fold(column.largest_change, f64::max);
            for ((j, k), entry) in upper_triangle(phi.rows()).zip(&mut column.entries) {
                *entry = entry.or_else(|| {
                    let term = |(probe, weight)| Some(changes.get(&probe)? * weight);
                    let sum: Option<f64> = self.stencil(j, k).map(term).sum();
                    Some(sum? / step / step * packed_weight(j, k))
                });
            }
        }
        Ok(())
    }

    /// The weights that turn changes from f(x) into h^2 phi_j^T H phi_k.
    fn stencil(&self, j: usize, k: usize) -> impl Iterator<Item = (Probe, f64)> {
        let (sides, terms): (&[bool], _) = match (self.central, j == k) {
            (false, _) => (&[false], [1.0, -1.0, -1.0]),
            (true, false) => (&[false, true], [0.5, -0.5, -0.5]),
            (true, true) => (&[false, true], [0.0, 1.0, 0.0]),
        };
        sides.iter().flat_map(move |&backward| {
            let probes = [(j, Some(k)), (j, None), (k, None)].map(|(first, second)| Probe {
                first,
                second,
                backward,
            });
            (probes.into_iter().zip(terms)).filter(|&(_, weight)| weight != 0.0)
        })
    }

    /// The likely length of the error in a column of length `size`: noise over the squared step, and
    /// the first Taylor term left out, with higher derivatives taken to be as large as the second.
    fn error<T: Real>(
        &self,
        f: &Evaluator<T>,
        column: &Curvatures<T>,
        size: f64,
        phi: &Sensing<T>,
        step: f64,
    ) -> f64 {
        let slope = column.largest_change / step / 2.0;
        let noise = f
            .noise_at(column.base.abs() + column.largest_change)
            .max(f.context().domain.resolution::<T>() * slope / 4.0);
        // How far a step moves along a typical unit direction.
        let moved = step * phi.longest_row().f64() / (phi.columns() as f64).sqrt();
        let truncation = if self.central {
            moved * moved / 2.0
        } else {
            moved
        };
        let rounding = phi.rows() as f64 * 2.0 * noise / step / step;
        (rounding + size * truncation).min(T::max_value().f64())
    }
}

impl Stage for SecondDifference {
    fn check(&self, plan: &Plan) -> Result<()> {
        require_entries(plan.points.unwrap_or(1), plan.directions.unwrap_or(1))?;
        require_entries(1, plan.dim.unwrap_or(1))?;
        self.step
            .map_or(Ok(()), |step| require_positive("the step", step))
    }
}

impl<T: Real> DirectionalOracle<T> for SecondDifference {
    fn order(&self) -> Order {
        Order::Hessian
    }

    fn reach(&self, f: &mut Evaluator<T>) -> Result<f64> {
        Ok(2.0 * self.step::<T>(&f.context().domain)?)
    }

    /// A row of the system for each pair of directions, and a column of its matrix for each entry of
    /// the packed d x d Hessian.
    fn measure(
        &self,
        f: &mut Evaluator<T>,
        points: ArrayView2<T>,
        phi: &Sensing<T>,
    ) -> Result<System<T>> {
        let pairs = pairs_of(phi)?;
        let restricted = self.restricted(f, points, phi)?;
        System::new(pairs, restricted.y().to_owned())?.with_noise(restricted.noise().to_owned())
    }
}

/// The matrix that takes a packed H to the packed Phi H Phi^T.
fn pairs_of<T: Real>(phi: &Sensing<T>) -> Result<Sensing<T>> {
    let dim = phi.columns();
    require_entries(1, dim.max(phi.rows()))?;
    let rows: Vec<Vec<(usize, T)>> = (phi.to_dense().rows().into_iter())
        .map(|row| {
            row.iter()
                .copied()
                .enumerate()
                .filter(|(_, value)| !value.is_zero())
                .collect()
        })
        .collect();
    let entries = rows.iter().map(Vec::len).sum();
    require_size(
        "the number of products of two entries of phi",
        &[packed_len(entries)],
        SecondDifference::MAX_ENTRIES as u128,
        "probe along the axes, or along fewer directions",
    )?;
    let pair = |(j, k): (usize, usize)| {
        let products = rows[j]
            .iter()
            .flat_map(|&left| rows[k].iter().map(move |&right| (left, right)));
        let weighted = products.map(|((p, left), (q, right))| {
            let weight = T::of(packed_weight(j, k) / packed_weight(p, q));
            (packed_index(dim, p, q), left * right * weight)
        });
        weighted.collect()
    };
    let pairs: Vec<_> = upper_triangle(rows.len()).map(pair).collect();
    Sensing::from_sparse_rows(packed_len(dim), &pairs)
}

fn require_entries(points: usize, directions: usize) -> Result<()> {
    require_size(
        "the number of second derivatives",
        &[points, packed_len(directions)],
        SecondDifference::MAX_ENTRIES as u128,
        "use fewer points, or first find the few inputs or directions that matter",
    )
}

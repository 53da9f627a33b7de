//! A wild bootstrap of a ridge fit: its held-out residuals get random signs, and the fit follows.
//!
//! The fit is linearised in its coefficients and directions, so one factorisation serves all replicates.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};
use rand::RngExt;

use super::resampling::draw_rows;
use super::{Family, Projection, Replicate, Spectrum, Table, TotalDegree};
use crate::data::subspace_distance;
use crate::error::Result;
use crate::linalg::{self, LeastSquares};
use crate::model::Region;
use crate::random::Generator;

pub(crate) struct WildBootstrap<'a> {
    table: &'a Table,
    residuals: ArrayView1<'a, f64>,
    family: TotalDegree,
    fit: Projection,
    /// Orthonormal rows, across the directions.
    across: Array2<f64>,
    /// For changes of the coefficients, and then of each direction along the rows of `across`.
    jacobian: LeastSquares<f64>,
    /// The profile's gradient at each row, along the directions and in the table's scaled units.
    pub gradients: Array2<f64>,
}

impl<'a> WildBootstrap<'a> {
    pub fn new(
        table: &'a Table,
        residuals: ArrayView1<'a, f64>,
        directions: ArrayView2<f64>,
        degree: usize,
    ) -> Result<Self> {
        let y = table.coordinates(directions);
        let family = TotalDegree::new(Region::around(y.view(), 1.0), degree);
        let fit = Projection::new(table, &family, directions.to_owned())?;
        let gradients = family.slopes(y.view(), fit.coefficients.view());

        let projector = linalg::product(directions.t(), directions);
        let vectors = linalg::symmetric_eigen(projector.view())?.vectors;
        let freedom = directions.ncols() - directions.nrows();
        let across = vectors.slice(s![.., ..freedom]).t().to_owned();
        let (mut jacobian, others) = (family.design(y.view()), table.coordinates(across.view()));
        for slopes in gradients.axis_chunks_iter(Axis(1), 1) {
            jacobian
                .append(Axis(1), (&others * &slopes).view())
                .expect("the rows agree");
        }
        Ok(Self {
            table,
            residuals,
            family,
            fit,
            across,
            jacobian: LeastSquares::new(jacobian.view())?,
            gradients,
        })
    }

    /// The number of coefficients and of free entries of the directions.
    pub fn unknowns(&self) -> usize {
        self.fit.coefficients.len() + self.fit.directions.nrows() * self.across.nrows()
    }

    /// The spectrum of a disturbed fit, over rows drawn with replacement, in the units of f.
    pub fn replicate(&self, rng: &mut Generator) -> Result<Replicate> {
        let (original, terms) = (&self.fit.directions, self.fit.coefficients.len());
        let signed = |residual: f64| if rng.random() { residual } else { -residual };
        let change = self.jacobian.solve_one(self.residuals.mapv(signed).view());
        let coefficients = &self.fit.coefficients + &change.slice(s![..terms]);
        let turns = Array2::from_shape_fn((original.nrows(), self.across.nrows()), |(i, j)| {
            change[terms + i * self.across.nrows() + j]
        });
        let directions = original + linalg::product(turns.view(), self.across.view());

        let (rows, shrink) = draw_rows(self.table.len(), rng);
        let y = self.table.coordinates(directions.view());
        let gradients = self.family.slopes(y.view(), coefficients.view());
        // Each row's weight in the mean is between that in the draw and that in the table.
        let mut weights = Array1::from_elem(y.nrows(), 1.0 - shrink);
        for &row in &rows {
            weights[row] += shrink * y.nrows() as f64 / rows.len() as f64;
        }
        let own = Spectrum::new((gradients * weights.sqrt().insert_axis(Axis(1))).view())?;
        let root = own.axes * own.slopes.insert_axis(Axis(1));
        let svd = linalg::svd(linalg::product(root.view(), directions.view()).view())?;

        let axes = svd.right.t();
        let sine = |rank| {
            let leading = s![..rank, ..];
            subspace_distance(axes.slice(leading), original.slice(leading))
        };
        let turned = linalg::product(original.view(), axes.t());
        let along = linalg::product(self.gradients.view(), turned.view());
        let unit = self.table.scale / (y.nrows() as f64).sqrt();
        Ok(Replicate {
            slopes: &svd.values * self.table.scale,
            original_slopes: along.map_axis(Axis(0), linalg::norm) * unit,
            sines: (1..=original.nrows()).map(sine).collect::<Result<_>>()?,
        })
    }
}

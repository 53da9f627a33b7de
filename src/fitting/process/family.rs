//! The kernels among which marginal likelihood chooses, and the prior over them.

use ndarray::{Array1, Array2, ArrayView1};

use super::hyperparameter::{Name, Values};
use crate::model::process::{Kernel, Radial, Shape, Summary, Term};

/// The coordinates, most active first, that get a whole series and not only a line and a parabola.
const WITH_SERIES: usize = 12;
const SERIES_DEGREE: usize = 10;

/// A length scale starts from its coordinate's share of the activity, to this power.
const ACTIVITY_POWER: f64 = 0.7;

/// The variance of the constant term, in units of that of f.
const CONSTANT_VARIANCE: f64 = 10.0;

/// `factor` times the exponential of a weighted sum of hyperparameters.
#[derive(Clone)]
pub(super) struct Positive {
    factor: f64,
    powers: Vec<(usize, f64)>,
}

impl Positive {
    pub fn at(&self, theta: &Array1<f64>) -> f64 {
        let exponent: f64 = self
            .powers
            .iter()
            .map(|&(place, power)| power * theta[place])
            .sum();
        self.factor * exponent.clamp(-60.0, 30.0).exp()
    }

    /// Adds a derivative with respect to its logarithm to a gradient over the hyperparameters.
    pub fn pass_back(&self, derivative: f64, gradient: &mut Array1<f64>) {
        for &(place, power) in &self.powers {
            gradient[place] += power * derivative;
        }
    }
}

pub(super) enum Map {
    /// The square of a scale for each entry of the summary.
    Scales(Vec<Positive>),
    /// The hyperparameters that are the weights of one direction, over the axes.
    Ridge(Vec<usize>),
}

/// What a family is built around.
pub(super) struct Layout<'a> {
    pub summary: &'a Summary,
    pub origin: Array1<f64>,
    /// The share of the activity of each leading coordinate, and along each axis.
    pub input_shares: ArrayView1<'a, f64>,
    pub axis_shares: ArrayView1<'a, f64>,
    /// The variance of a coordinate, over that in a box.
    pub spread: f64,
    pub least_noise: f64,
    /// The one-dimensional kernels, each along a direction of its own.
    pub ridges: usize,
    pub is_rough: bool,
    /// Whether some rows are in one block.
    pub has_blocks: bool,
}

pub(super) struct Family {
    names: Vec<Name>,
    is_on_span: bool,
    /// The kernel, but for its numbers.
    pub outline: Kernel,
    pub terms: Vec<Positive>,
    pub radials: Vec<(Positive, Map)>,
    pub noise: Positive,
    pub shared: Option<Positive>,
    /// The scale of a ridge's weights.
    pub unit: f64,
}

impl Family {
    /// The place of [`Name::Bend`].
    pub const BEND: usize = 0;

    pub fn new(layout: &Layout) -> Self {
        let mut family = Self {
            names: vec![Name::Bend],
            is_on_span: layout.summary.leading.is_empty(),
            outline: Kernel {
                origin: layout.origin.clone(),
                terms: Vec::new(),
                radials: Vec::new(),
                noise: layout.least_noise,
            },
            terms: Vec::new(),
            radials: Vec::new(),
            noise: Positive {
                factor: 1.0,
                powers: Vec::new(),
            },
            shared: None,
            unit: layout.spread.sqrt().recip(),
        };
        family.add_term(
            0,
            0,
            Positive {
                factor: CONSTANT_VARIANCE,
                powers: Vec::new(),
            },
        );
        family.noise = family.positive(1.0, &[Name::Noise]);
        match family.is_on_span {
            true => family.add_span_parts(layout),
            false => family.add_input_parts(layout),
        }
        family
    }

    /// For an f that is a function of the axes alone.
    fn add_span_parts(&mut self, layout: &Layout) {
        let rank = layout.axis_shares.len();
        let scales = Vec::from_iter((0..rank).map(|axis| {
            let line = self.positive(1.0 / layout.spread, &[Name::Lines]);
            self.add_term(axis, 1, line);
            self.positive(
                1.0 / (layout.spread * rank as f64),
                &[Name::AxisScales, Name::AxisScale(axis)],
            )
        }));
        self.add_radials(scales, layout.is_rough);
        for ridge in 0..layout.ridges {
            let weight = |axis| self.place(Name::RidgeWeight(ridge, axis));
            let map = Map::Ridge((0..rank).map(weight).collect());
            let variance = self.positive(1.0, &[Name::Ridge(ridge)]);
            self.add_radial(Shape::Matern, variance, map);
        }
    }

    /// For an f that is only nearly that, or not at all.
    fn add_input_parts(&mut self, layout: &Layout) {
        let tempered = layout.input_shares.powf(ACTIVITY_POWER);
        let tempered = &tempered / tempered.sum() / layout.spread;
        let mut scales = Vec::new();
        for (column, &input) in layout.summary.leading.iter().enumerate() {
            let (share, own) = (layout.input_shares[column], Name::InputTerms(input));
            let line = self.positive(share / layout.spread, &[Name::Lines, own]);
            self.add_term(column, 1, line);
            let parabola = self.positive(tempered[column] / layout.spread, &[Name::Parabolas, own]);
            self.add_term(column, 2, parabola);
            for degree in (3..=SERIES_DEGREE).filter(|_| column < WITH_SERIES) {
                let mut variance = self.positive(share, &[Name::Series, own]);
                (variance.powers)
                    .push((self.place(Name::Decay), -2.0 * (degree as f64 / 3.0).ln()));
                self.add_term(column, degree, variance);
            }
            scales.push(self.positive(
                tempered[column],
                &[Name::InputScales, Name::InputScale(input)],
            ));
        }
        for (axis, share) in layout.axis_shares.iter().enumerate() {
            let names = [Name::AxisScales, Name::AxisScale(axis)];
            scales.push(self.positive(share.powf(ACTIVITY_POWER) / layout.spread, &names));
        }
        for pool in 0..layout.summary.pools.len() {
            let variance = self.positive(1.0, &[Name::Pool(pool)]);
            self.add_term(layout.summary.linear_len() + pool, 1, variance);
        }
        self.shared = (layout.has_blocks).then(|| self.positive(1.0, &[Name::Shared]));
        self.add_radials(scales, true);
    }

    /// A smooth kernel and perhaps a rough one, which share their `scales` up to a factor.
    fn add_radials(&mut self, mut scales: Vec<Positive>, is_rough: bool) {
        let variance = self.positive(1.0, &[Name::Smooth]);
        self.add_radial(Shape::Gaussian, variance, Map::Scales(scales.clone()));
        if is_rough {
            let factor = self.place(Name::RoughScale);
            (scales.iter_mut()).for_each(|scale| scale.powers.push((factor, 1.0)));
            let variance = self.positive(1.0, &[Name::Rough]);
            self.add_radial(Shape::Matern, variance, Map::Scales(scales));
        }
    }

    fn place(&mut self, name: Name) -> usize {
        (self.names.iter().position(|&other| other == name)).unwrap_or_else(|| {
            self.names.push(name);
            self.names.len() - 1
        })
    }

    fn positive(&mut self, factor: f64, names: &[Name]) -> Positive {
        Positive {
            factor,
            powers: names.iter().map(|&name| (self.place(name), 1.0)).collect(),
        }
    }

    fn add_term(&mut self, column: usize, degree: usize, variance: Positive) {
        self.outline.terms.push(Term {
            column,
            degree,
            variance: 0.0,
        });
        self.terms.push(variance);
    }

    fn add_radial(&mut self, shape: Shape, variance: Positive, map: Map) {
        self.outline.radials.push(Radial {
            shape,
            is_anchored: !self.is_on_span,
            variance: 0.0,
            map: Array2::zeros((0, 0)),
        });
        self.radials.push((variance, map));
    }

    pub fn kernel(&self, theta: &Array1<f64>) -> Kernel {
        let mut kernel = self.outline.clone();
        kernel.noise += self.noise.at(theta);
        for (term, variance) in kernel.terms.iter_mut().zip(&self.terms) {
            term.variance = variance.at(theta);
        }
        for (radial, (variance, map)) in kernel.radials.iter_mut().zip(&self.radials) {
            radial.variance = variance.at(theta);
            radial.map = match map {
                Map::Scales(squares) => Array2::from_diag(&Array1::from_iter(
                    squares.iter().map(|square| square.at(theta).sqrt()),
                )),
                Map::Ridge(places) => Array2::from_shape_fn((places.len(), 1), |(axis, _)| {
                    self.unit * theta[places[axis]]
                }),
            };
        }
        kernel
    }

    /// Minus the logarithm of the prior, up to a constant, and its gradient.
    pub fn penalty(&self, theta: &Array1<f64>) -> (f64, Array1<f64>) {
        let (means, deviations): (Vec<f64>, Vec<f64>) = self
            .names
            .iter()
            .map(|name| name.prior(self.is_on_span))
            .unzip();
        let standard = (theta - &Array1::from(means)) / ArrayView1::from(&deviations);
        (
            standard.dot(&standard) / 2.0,
            standard / ArrayView1::from(&deviations),
        )
    }

    /// The hyperparameters in `values`, and the prior's mean for the rest.
    pub fn read(&self, values: &Values) -> Array1<f64> {
        let value = |name: &Name| {
            values
                .get(name)
                .copied()
                .unwrap_or(name.prior(self.is_on_span).0)
        };
        self.names.iter().map(value).collect()
    }

    pub fn write(&self, theta: Array1<f64>, values: &mut Values) {
        values.extend(self.names.iter().copied().zip(theta));
    }
}

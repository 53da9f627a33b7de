//! Points of a box that reach into the tails of A x.
//!
//! In a box, A x is nearly normal, and uniform points leave its tails empty. A density proportional to
//! exp(slope . A x) fills them. It is a product over the inputs and has a known integral, so its points
//! can be weighted to stand for uniform ones.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2};
use rand::RngExt;

use super::Domain;
use crate::linalg;
use crate::random::Generator;

/// The longest slope over the reach. The walls of the box hold a tilted point back by about this much.
const OVERSHOOT: f64 = 1.2;

/// The factors tried for an extreme tilt grow by this, up to that many times.
const STRETCH: f64 = 1.5;
const MOST_STRETCHES: i32 = 12;

/// The density exp(slope . A x - offset), relative to the uniform one.
#[derive(Clone)]
pub(crate) struct Tilt {
    slope: Array1<f64>,
    offset: f64,
}

impl Tilt {
    /// The uniform density.
    pub fn level(rank: usize) -> Self {
        Self {
            slope: Array1::zeros(rank),
            offset: 0.0,
        }
    }

    /// One whose points lie about `aim` standard deviations out along the rows of `basis`. An extreme
    /// one goes as far into the corners of the box as a normal A x would go into its tails.
    pub fn toward(aim: Array1<f64>, basis: ArrayView2<f64>, is_extreme: bool) -> Self {
        let mut slope = aim * (OVERSHOOT * 3_f64.sqrt());
        if is_extreme {
            slope *= stretch_to_rarity(linalg::apply(basis.t(), slope.view()));
        }
        let offset = linalg::apply(basis.t(), slope.view())
            .mapv(log_mean_exp)
            .sum();
        Self { slope, offset }
    }

    /// Where it moves a uniform point, on the inputs of `basis`.
    pub fn apply(&self, basis: ArrayView2<f64>, mut uniform: Array1<f64>) -> Array1<f64> {
        let rates = linalg::apply(basis.t(), self.slope.view());
        uniform.zip_mut_with(&rates, |entry, &rate| *entry = tilted(*entry, rate));
        uniform
    }

    /// The sum of some densities where A x is `y`.
    pub fn density(tilts: &[Self], y: ArrayView1<f64>) -> f64 {
        tilts
            .iter()
            .map(|tilt| (tilt.slope.dot(&y) - tilt.offset).exp())
            .sum()
    }
}

/// An even mixture of the uniform density and of tilts in all directions of a span.
pub(crate) struct Tilts {
    tilts: Vec<Tilt>,
    basis: Array2<f64>,
}

impl Tilts {
    const COUNT: usize = 48;

    /// In standard deviations. About 1e-5 of the domain lies beyond.
    const REACH: f64 = 4.5;

    pub fn new(basis: ArrayView2<f64>, rng: &mut Generator) -> Self {
        let tilt = |place: usize| {
            let aim = Domain::draw_on_sphere::<f64>(basis.nrows(), rng)
                * Self::REACH
                * rng.random::<f64>().sqrt();
            Tilt::toward(aim, basis, place.is_multiple_of(4))
        };
        Self {
            tilts: (0..Self::COUNT).map(tilt).collect(),
            basis: basis.to_owned(),
        }
    }

    /// The point of the mixture with this `index`, from a uniform one.
    pub fn apply(&self, index: usize, uniform: Array1<f64>) -> Array1<f64> {
        match index % 2 {
            0 => uniform,
            _ => self.tilts[index / 2 % Self::COUNT].apply(self.basis.view(), uniform),
        }
    }

    /// The uniform density over the mixture's, where A x is `y`.
    pub fn weight(&self, y: ArrayView1<f64>) -> f64 {
        2.0 / (1.0 + Tilt::density(&self.tilts, y) / Self::COUNT as f64)
    }
}

/// Maps a uniform number of `[-1, 1]` to one with a density proportional to exp(rate x).
fn tilted(uniform: f64, rate: f64) -> f64 {
    if rate.abs() < f64::EPSILON {
        return uniform;
    }
    let from_end = ((1.0 - uniform) / 2.0 * (-2.0 * rate.abs()).exp_m1()).ln_1p() / rate.abs();
    (1.0 + from_end).max(-1.0) * rate.signum()
}

/// The logarithm of the mean of exp(rate x) over `[-1, 1]`.
fn log_mean_exp(rate: f64) -> f64 {
    match rate.abs() {
        0.0 => 0.0,
        rate => rate + (-(-2.0 * rate).exp_m1() / (2.0 * rate)).ln(),
    }
}

/// The factor on `rates` that makes tilted points as rare among uniform ones as it would be without
/// the walls. On few inputs that is far more than the overshoot allows for.
fn stretch_to_rarity(rates: Array1<f64>) -> f64 {
    let wanted = rates.dot(&rates) / (6.0 * OVERSHOOT.powi(2));
    let divergence = |rate: f64| match rate {
        0.0 => 0.0,
        rate => rate / rate.tanh() - 1.0 - log_mean_exp(rate),
    };
    let falls_short = |&count: &i32| {
        rates
            .mapv(|rate| divergence(rate * STRETCH.powi(count)))
            .sum()
            <= wanted
    };
    STRETCH.powi(
        (1..=MOST_STRETCHES)
            .take_while(falls_short)
            .last()
            .unwrap_or(0),
    )
}

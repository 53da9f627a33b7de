//! The functions on which `learn` is measured. The tests include this file too.

use ndarray::{Array1, Array2, ArrayView1, Axis};
use rand::RngExt;
use rand_distr::StandardNormal;
use ridgefn::problems::{PlantedRidge, cone};
use ridgefn::random::{Generator, stream};
use ridgefn::{Domain, Fit};

type Scalar = Box<dyn Fn(ArrayView1<f64>) -> f64 + Sync>;

/// A function as the user sees it, and the truth behind it.
pub struct Case {
    pub domain: Domain,
    pub f: Scalar,
    /// f without noise, rounding or failures.
    clean: Scalar,
    /// Orthonormal rows that span every direction along which it varies.
    pub truth: Array2<f64>,
}

/// Randomness that depends only on the point, as a simulator's does.
fn rng_at(x: ArrayView1<f64>) -> Generator {
    let digest = x.fold(0, |digest: u64, value| {
        (digest.rotate_left(23) ^ value.to_bits()).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    });
    stream(digest, "simulator", 0)
}

impl Case {
    fn new(
        domain: Domain,
        truth: Array2<f64>,
        f: impl Fn(ArrayView1<f64>) -> f64 + Sync + Clone + 'static,
    ) -> Self {
        Self {
            domain,
            truth,
            clean: Box::new(f.clone()),
            f: Box::new(f),
        }
    }

    fn of(problem: PlantedRidge<f64>) -> Self {
        Self::new(
            problem.domain().clone(),
            problem.directions().to_dense(),
            move |x| problem.value(x),
        )
    }

    pub fn planted(dim: usize, rank: usize, support: usize, seed: u64) -> Self {
        Self::of(PlantedRidge::sparse(dim, rank, support, seed).unwrap())
    }

    pub fn compressible(seed: u64) -> Self {
        Self::of(PlantedRidge::compressible(1000, 2, seed).unwrap())
    }

    /// Another profile on planted directions, in 1000 inputs.
    pub fn profile(
        rank: usize,
        support: usize,
        seed: u64,
        g: impl Fn(Array1<f64>) -> f64 + Sync + Clone + 'static,
    ) -> Self {
        let problem = PlantedRidge::sparse(1000, rank, support, seed).unwrap();
        Self::new(
            problem.domain().clone(),
            problem.directions().to_dense(),
            move |x| g(problem.coordinates(x)),
        )
    }

    /// A second direction of this strength that acts where the first is in its top tenth.
    pub fn local_direction(strength: f64, seed: u64) -> Self {
        Self::profile(2, 10, seed, move |y| {
            y[0].sin() + strength * (y[0] - 0.75).max(0.0) * y[1]
        })
    }

    pub fn cone() -> Self {
        let truth = Array2::eye(1000).select(Axis(0), &[2, 3]);
        Self::new(Domain::cube(1000).unwrap(), truth, |x| {
            cone(x.slice(ndarray::s![..4]).mapv(|u| (u + 1.0) / 2.0).view())
        })
    }

    pub fn squared_norm(dim: usize) -> Self {
        Self::new(Domain::cube(dim).unwrap(), Array2::eye(dim), |x| x.dot(&x))
    }

    /// Two strong directions, and a faint effect of each of 200 inputs.
    pub fn faint_remainder(size: f64, seed: u64) -> Self {
        let problem = PlantedRidge::sparse(200, 2, 8, seed).unwrap();
        let truth = Array2::eye(200);
        Self::new(problem.domain().clone(), truth, move |x| {
            problem.value(x) + size * x.dot(&x)
        })
    }

    pub fn jittery_constant() -> Self {
        let constant = Self::new(
            Domain::cube(1000).unwrap(),
            Array2::zeros((0, 1000)),
            |_| 3.0,
        );
        constant.spoiled(|value, x| {
            if rng_at(x).random() {
                value
            } else {
                value.next_up()
            }
        })
    }

    /// Changes what the user sees of each value.
    pub fn spoiled(self, spoil: impl Fn(f64, ArrayView1<f64>) -> f64 + Sync + 'static) -> Self {
        Self {
            f: Box::new(move |x| spoil((self.f)(x), x)),
            ..self
        }
    }

    pub fn six_digits(self) -> Self {
        self.spoiled(|value, _| format!("{value:.5e}").parse().unwrap())
    }

    pub fn noisy(self, noise: f64) -> Self {
        self.spoiled(move |value, x| value + noise * rng_at(x).sample::<f64, _>(StandardNormal))
    }

    pub fn failing(self, share: f64) -> Self {
        self.spoiled(move |value, x| {
            if rng_at(x).random_bool(share) {
                f64::NAN
            } else {
                value
            }
        })
    }

    pub fn single_precision(self) -> Self {
        Self {
            f: Box::new(move |x| {
                (self.f)(x.mapv(|value| value as f32 as f64).view()) as f32 as f64
            }),
            ..self
        }
    }

    /// The sine of the largest angle between the true directions and as many leading ones found.
    pub fn error(&self, fit: &Fit<f64>) -> f64 {
        let found = fit.directions();
        let leading = found.slice(ndarray::s![..self.truth.nrows().min(fit.rank()), ..]);
        ridgefn::subspace_distance(leading, self.truth.view()).unwrap()
    }

    fn inputs_in_use(&self, fit: &Fit<f64>) -> Vec<usize> {
        let weights = self.truth.abs().sum_axis(Axis(0)) + fit.model.activity();
        (0..weights.len())
            .filter(|&input| weights[input] > 0.0)
            .collect()
    }

    /// The model's mean squared error over the variance of f, at those of 2000 points where f works.
    pub fn true_error(&self, fit: &Fit<f64>) -> f64 {
        let (used, mut rng) = (self.inputs_in_use(fit), stream(fit.seed, "true error", 0));
        let mut x = Array2::zeros((1, self.truth.ncols()));
        let (mut values, mut squares) = (Array1::zeros(2000), Array1::zeros(2000));
        for (value, square) in values.iter_mut().zip(&mut squares) {
            used.iter()
                .for_each(|&input| x[[0, input]] = rng.random_range(-1.0..1.0));
            *value = (self.f)(x.row(0));
            *square = (fit.model.predict(x.view()).unwrap()[0] - *value).powi(2);
        }
        let worked = Vec::from_iter((0..2000).filter(|&row| values[row].is_finite()));
        squares.select(Axis(0), &worked).mean().unwrap() / values.select(Axis(0), &worked).var(0.0)
    }

    /// The share of the clean gradient energy outside the directions found, over 2000 points where f
    /// works. Differences are wide, so that a jump counts as a steep slope.
    pub fn true_leak(&self, fit: &Fit<f64>) -> f64 {
        const STEP: f64 = 0.01;
        let overlap = fit.directions().dot(&self.truth.t());
        let mut rng = stream(fit.seed, "true leak", 0);
        let used = self.inputs_in_use(fit);
        let (mut x, mut total, mut inside) = (Array1::zeros(self.truth.ncols()), 0.0, 0.0);
        for _ in 0..2000 {
            used.iter()
                .for_each(|&input| x[input] = rng.random_range(-1.0..1.0));
            let mut at = |row: ArrayView1<f64>, step: f64| {
                used.iter().for_each(|&input| x[input] += step * row[input]);
                (self.clean)(x.view())
            };
            let slope = |row| {
                let change = at(row, STEP) - at(row, -2.0 * STEP);
                at(row, STEP);
                change / (2.0 * STEP)
            };
            let gradient: Array1<f64> = self.truth.rows().into_iter().map(slope).collect();
            total += gradient.dot(&gradient);
            inside += overlap.dot(&gradient).pow2().sum();
        }
        if total > 0.0 {
            1.0 - inside / total
        } else {
            0.0
        }
    }
}

/// A named family of cases, one for each seed.
pub type Family = (&'static str, fn(u64) -> Case);

fn standard(seed: u64) -> Case {
    Case::planted(1000, 3, 20, seed)
}

/// Ridge functions that `learn` should solve, each with a tight budget to try it on.
pub const SOLVABLE: [(Family, Option<usize>); 8] = [
    (
        ("(1000, 1, 10)", |seed| Case::planted(1000, 1, 10, seed)),
        Some(80),
    ),
    (("(1000, 3, 20)", standard), Some(180)),
    (
        ("(10000, 3, 30)", |seed| Case::planted(10_000, 3, 30, seed)),
        Some(340),
    ),
    (
        ("(100000, 3, 30)", |seed| {
            Case::planted(100_000, 3, 30, seed)
        }),
        None,
    ),
    (
        ("dense (100, 2, 100)", |seed| {
            Case::planted(100, 2, 100, seed)
        }),
        None,
    ),
    (
        ("(1000, 3, 20), 6 digits", |seed| {
            standard(seed).six_digits()
        }),
        None,
    ),
    (
        ("(1000, 3, 20), 5% fail", |seed| {
            standard(seed).failing(0.05)
        }),
        None,
    ),
    (("compressible (1000, 2)", Case::compressible), None),
];

/// Functions that tempt a wrong "good".
pub const TRAPS: [Family; 19] = [
    ("one input", |seed| Case::planted(1000, 1, 1, seed)),
    ("two inputs", |seed| Case::planted(1000, 2, 2, seed)),
    ("even profile", |seed| {
        Case::profile(2, 10, seed, |y| y[0].powi(2) + y[1].cos())
    }),
    ("kinks", |seed| {
        Case::profile(3, 15, seed, |y| y[0].abs() + y[1].max(y[2]))
    }),
    ("jump", |seed| {
        Case::profile(2, 10, seed, |y| y[0].sin() + f64::from(y[1] > 0.2))
    }),
    ("cone", |_| Case::cone()),
    ("direction on 10%", |seed| Case::local_direction(5.0, seed)),
    ("weak direction on 10%", |seed| {
        Case::local_direction(0.5, seed)
    }),
    ("weak direction", |seed| {
        Case::profile(2, 10, seed, |y| y[0] + 0.046 * y[1].powi(2) / 1.1)
    }),
    ("f + 1e6", |seed| {
        standard(seed).spoiled(|value, _| value + 1e6)
    }),
    ("f times 1e-12", |seed| {
        standard(seed).spoiled(|value, _| value * 1e-12)
    }),
    ("f in f32", |seed| standard(seed).single_precision()),
    ("noise 1e-3", |seed| standard(seed).noisy(1e-3)),
    ("noise 0.1", |seed| standard(seed).noisy(0.1)),
    ("NaN on half", |seed| {
        standard(seed).spoiled(|value, x| if x[0] > 0.0 { f64::NAN } else { value })
    }),
    ("constant with jitter", |_| Case::jittery_constant()),
    ("squared norm, d = 50", |_| Case::squared_norm(50)),
    ("faint effect of every input", |seed| {
        Case::faint_remainder(0.01, seed)
    }),
    ("two decimals", |seed| {
        Case::planted(1000, 2, 4, seed).spoiled(|value, _| (value * 100.0).round() / 100.0)
    }),
];

/// Profiles whose error hides in a small part of the domain.
pub const HARD_PROFILES: [Family; 8] = [
    ("steep step", |seed| {
        let mut rng = stream(seed, "step", 0);
        let (slope, place) = (rng.random_range(2.0..8.0), rng.random_range(-0.6..0.6));
        Case::profile(1, 30, seed, move |y| (slope * (y[0] - place)).tanh())
    }),
    ("peak", |seed| {
        Case::profile(2, 10, seed, |y| 1.0 / (1.0 + 4.0 * y.dot(&y)))
    }),
    ("exponential", |seed| {
        Case::profile(2, 20, seed, |y| (2.0 * y[0] + y[1].powi(2) / 2.0).exp())
    }),
    ("large in a corner", |seed| {
        Case::profile(1, 3, seed, |y| (9.0 * y[0]).exp())
    }),
    ("pole near a corner", |seed| {
        let problem = PlantedRidge::<f64>::sparse(1000, 1, 2, seed).unwrap();
        let pole = 1.03 * problem.directions().weights().abs().sum();
        Case::profile(1, 2, seed, move |y| (pole + y[0]).recip())
    }),
    ("triple product", |seed| {
        Case::profile(3, 15, seed, |y| y.product())
    }),
    ("waves", |seed| {
        Case::profile(2, 10, seed, |y| (5.0 * y[0]).sin() * (2.0 * y[1]).cos())
    }),
    ("kink in a tail", |seed| {
        Case::profile(1, 10, seed, |y| y[0] + (y[0] - 0.75).max(0.0))
    }),
];

//! Functions at the edge of what `learn_sum` can do, where the verdict matters most.

use std::collections::BTreeMap;

use cpu_time::ThreadTime;
use ndarray::{Array1, ArrayView1, Axis};
use rand::RngExt;
use rand_distr::StandardNormal;
use ridgefn::problems::PlantedSum;
use ridgefn::random::stream;
use ridgefn::{Domain, Pipeline, Verdict};

use crate::FOUND;

/// A departure from a sum of tanh units. Those of one ridge concern the first.
#[derive(Clone, Copy, Debug)]
enum Twist {
    /// This times x_0 x_1 x_2.
    Product(f64),
    /// This times x_0 sin(2 x_1), which two nearly equal ridges can imitate.
    Limit(f64),
    /// This times the sum of all x_i x_(i+1) x_(i+2).
    Chain(f64),
    /// One ridge is scaled by this.
    Faint(f64),
    /// One profile is a sine of this frequency.
    Fast(f64),
    /// Noise of this standard deviation.
    Noise(f64),
    /// This many of the units are ReLUs.
    Kinks(usize),
    /// f fails where x_0 is positive.
    HalfFails,
    /// f fails where one ridge's coordinate is positive.
    RidgeFails,
}

const TWISTS: [Twist; 17] = [
    Twist::Product(1e-4),
    Twist::Product(1e-2),
    Twist::Product(1.0),
    Twist::Limit(1e-4),
    Twist::Limit(1.0),
    Twist::Chain(1e-4),
    Twist::Chain(1e-3),
    Twist::Faint(1e-4),
    Twist::Faint(3e-4),
    Twist::Fast(25.0),
    Twist::Noise(1e-4),
    Twist::Noise(1e-3),
    Twist::Noise(1e-2),
    Twist::Kinks(1),
    Twist::Kinks(RIDGES),
    Twist::HalfFails,
    Twist::RidgeFails,
];

const RIDGES: usize = 4;

impl Twist {
    /// f at `x`, where the ridges have the coordinates `y`.
    fn value(self, x: ArrayView1<f64>, y: Array1<f64>, noise: f64) -> f64 {
        let unit = |(ridge, &y): (usize, &f64)| {
            let shifted = 1.5 * y + 0.3 * (ridge as f64 - 1.4);
            match self {
                Self::Faint(size) if ridge == 0 => size * shifted.tanh(),
                Self::Fast(frequency) if ridge == 0 => (frequency * y).sin(),
                Self::Kinks(count) if ridge < count => shifted.max(0.0),
                _ => shifted.tanh(),
            }
        };
        let departure = match self {
            Self::Product(size) => size * x[0] * x[1] * x[2],
            Self::Limit(size) => size * x[0] * (2.0 * x[1]).sin(),
            Self::Chain(size) => x.windows(3).into_iter().map(|x| size * x.product()).sum(),
            Self::Noise(size) => size * noise,
            Self::HalfFails if x[0] > 0.0 => f64::NAN,
            Self::RidgeFails if y[0] > 0.0 => f64::NAN,
            _ => 0.0,
        };
        y.iter().enumerate().map(unit).sum::<f64>() + departure
    }
}

/// Prints a row for each case whose name contains `wanted`, and the fit too if there is one seed.
pub fn report(seeds: std::ops::Range<u64>, wanted: &str) {
    println!(
        "{:<32} wrong whole  angle queries seconds  verdicts",
        "counts and medians"
    );
    let domains = [
        ("ball", Domain::ball(12)),
        ("box", Domain::cube(12)),
        ("box", Domain::cube(60)),
    ]
    .map(|(shape, domain)| (shape, domain.unwrap()));
    for (twist, (shape, domain)) in TWISTS
        .iter()
        .flat_map(|twist| domains.iter().map(move |domain| (twist, domain)))
    {
        let name = format!("hard {twist:?} {shape} {}", domain.dim());
        if !name.contains(wanted) {
            continue;
        }
        let (mut verdicts, mut wrong, mut whole) = (BTreeMap::new(), 0, 0);
        let (mut costs, mut worst) = (Vec::new(), 0.0);
        for seed in seeds.clone() {
            let problem = PlantedSum::<f64>::random(domain.dim(), RIDGES, seed).unwrap();
            let (truth, mut rng) = (problem.directions(), stream(seed, "noise", 0));
            let f = |x: ArrayView1<f64>| twist.value(x, truth.dot(&x), rng.sample(StandardNormal));
            let started = ThreadTime::now();
            let fit = Pipeline::learn_sum().seed(seed).fit(f, domain).unwrap();
            costs.push((fit.queries.total(), started.elapsed().as_secs_f64()));

            let overlaps = fit.directions().dot(&truth.t()).abs();
            let angles = overlaps.map_axis(Axis(1), |row| {
                row.fold(f64::INFINITY, |least, cosine| {
                    cosine.min(1.0).acos().min(least)
                })
            });
            if fit.verdict() == Verdict::Good {
                worst = angles.fold(worst, |worst, &angle| angle.max(worst));
                match angles.iter().all(|&angle| angle < FOUND) {
                    true => whole += usize::from(angles.len() == RIDGES),
                    false => wrong += 1,
                }
            }
            *verdicts.entry(fit.verdict().to_string()).or_insert(0) += 1;
            if seeds.end == seeds.start + 1 {
                println!("{fit}\n{overlaps:.6}");
            }
        }
        costs.sort_by_key(|&(queries, _)| queries);
        let (queries, seconds) = costs[costs.len() / 2];
        let verdicts: Vec<String> = verdicts
            .iter()
            .map(|(verdict, count)| format!("{count} {verdict}"))
            .collect();
        println!(
            "{name:<32} {wrong:>5} {whole:>5} {worst:>6.0e} {queries:>7} {seconds:>7.2}  {}",
            verdicts.join(", ")
        );
    }
}

//! Reads the weights of a tanh network with one hidden layer from its outputs alone.

use ridgefn::model::Profile;
use ridgefn::ndarray::{Array1, Array2, ArrayView1};
use ridgefn::rand::RngExt;
use ridgefn::{Domain, Pipeline, Result};

const INPUTS: usize = 30;
const UNITS: usize = 6;

fn main() -> Result<()> {
    let mut rng = ridgefn::random::stream(1, "network", 0);
    let weights = Array2::from_shape_simple_fn((UNITS, INPUTS), || rng.random_range(-0.7..0.7));
    let biases = Array1::from_shape_simple_fn(UNITS, || rng.random_range(-0.8..0.8));
    let outputs = Array1::from_shape_simple_fn(UNITS, || rng.random_range(0.5..1.5));
    let network = |x: ArrayView1<f64>| (weights.dot(&x) + &biases).mapv(f64::tanh).dot(&outputs);

    let fit = Pipeline::learn_sum()
        .tolerance(1e-12)
        .fit(network, &Domain::ball(INPUTS)?)?;
    println!("{fit}\n");
    let Profile::Additive(profiles) = fit.model.profile() else {
        return Ok(());
    };

    println!("unit  errors in:  weights     bias   output weight");
    for (ridge, direction) in fit.directions().rows().into_iter().enumerate() {
        let profile =
            |t: f64| profiles.terms(Array2::from_elem((1, fit.rank()), t).view())[[0, ridge]];
        let (length, bias, output) = as_tanh(profile);
        // A unit and its negative are the same function, so signs are matched to the truth's.
        let overlaps =
            weights.dot(&direction) / weights.pow2().sum_axis(ridgefn::ndarray::Axis(1)).sqrt();
        let unit = (0..UNITS)
            .find(|&unit| overlaps[unit].abs() > 0.99)
            .expect("a true unit");
        let sign = overlaps[unit].signum();
        println!(
            "{unit:>4} {:>20.1e} {:>8.1e} {:>15.1e}",
            (&direction * (sign * length) - weights.row(unit))
                .abs()
                .sum(),
            (sign * bias - biases[unit]).abs(),
            (sign * output - outputs[unit]).abs(),
        );
    }
    Ok(())
}

/// The w > 0, b and v of g(t) = v tanh(w t + b) + c.
///
/// In z = exp(2 w t), g is a Moebius map, and those keep cross-ratios. So four evenly spaced values
/// give w, and the rest follows.
fn as_tanh(g: impl Fn(f64) -> f64) -> (f64, f64, f64) {
    const STEP: f64 = 0.4;
    let [g0, g1, g2, g3] = [-1.0, 0.0, 1.0, 2.0].map(|place| g(place * STEP));
    let cross_ratio = (g2 - g0) * (g3 - g1) / ((g1 - g0) * (g3 - g2));
    let w = (cross_ratio.sqrt() / 2.0).acosh() / STEP;
    let ratio = (g1 - g0) / (g2 - g1);
    let b = ((ratio - 1.0) / (ratio + 1.0) / (w * STEP).tanh()).atanh();
    (w, b, (g2 - g1) / ((w * STEP + b).tanh() - b.tanh()))
}

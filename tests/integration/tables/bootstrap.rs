//! Intervals hold the truth, and are not vacuous.

use ridgefn::model::{Additive, Profile};
use ridgefn::ndarray::{Array1, ArrayView1, Axis, array, s};
use ridgefn::problems::Physical;
use ridgefn::synthesizer::{PolynomialFit, Restriction};
use ridgefn::{
    Directions, Domain, Fit, Model, Pipeline, Subspace, from_gradients, from_samples,
    subspace_distance,
};

use super::uniform;
use crate::assert_error;

const SEEDS: u64 = 20;

/// The mean of grad f grad f^T is diag(4, 4/3, 0, ...).
fn f(x: ArrayView1<f64>) -> f64 {
    2.0 * x[0] + x[1] * x[1]
}

fn points(count: usize, seed: u64) -> ridgefn::ndarray::Array2<f64> {
    uniform(count, 6, seed)
}

/// Nearly all intervals hold the truth, and that of the second eigenvalue is at most so wide.
fn assert_honest(widest: f64, fit: impl Fn(u64) -> Fit<f64>) {
    let mut hits = [0; 2];
    for fit in (0..SEEDS).map(fit) {
        let found = fit.bootstrap(100).unwrap();
        let (second, truth) = (found.eigenvalues[1], array![[1.0, 0.0, 0.0, 0.0, 0.0, 0.0]]);
        let sine = subspace_distance(fit.directions().slice(s![..1, ..]), truth.view()).unwrap();
        hits[0] += u64::from((second.lower..=second.upper).contains(&(4.0 / 3.0)));
        hits[1] += u64::from(sine <= found.distances[0].upper);
        assert!(second.upper - second.lower < widest, "{found}");
    }
    assert!(hits.iter().all(|&hits| hits >= SEEDS - 3), "{hits:?}");
}

#[test]
fn a_table_of_gradients() {
    for (count, widest) in [(200, 0.5), (5000, 0.1)] {
        assert_honest(widest, |seed| {
            let mut gradients = points(count, seed) * array![0.0, 2.0, 0.1, 0.1, 0.1, 0.1];
            gradients.column_mut(0).fill(2.0);
            from_gradients(gradients.view())
                .rank(2)
                .seed(seed)
                .fit()
                .unwrap()
        });
    }
}

#[test]
fn few_rows_and_close_eigenvalues_are_covered() {
    // Sampling pushes close eigenvalues apart, the more so with few rows.
    for (rows, ratio) in [(6, 0.4_f64), (15, 0.4), (15, 0.9)] {
        let slopes = Array1::from_shape_fn(6, |j| ratio.powi(j as i32));
        let mut hits = [0; 3];
        for seed in 0..2 * SEEDS {
            let fit = from_gradients((points(rows, seed) * &slopes).view())
                .fit()
                .unwrap();
            let found = fit.bootstrap(100).unwrap().eigenvalues;
            for ((hits, found), slope) in hits.iter_mut().zip(found).zip(&slopes) {
                *hits += u64::from((found.lower..found.upper).contains(&(slope * slope / 3.0)));
            }
        }
        assert!(
            hits.iter().all(|&hits| hits >= 2 * SEEDS - 4),
            "{rows}: {hits:?}"
        );
    }
}

#[test]
fn a_noisy_table_of_samples() {
    assert_honest(1.0, |seed| {
        let (inputs, noise) = (points(120, seed), points(120, seed + SEEDS));
        let outputs: Array1<f64> = inputs.map_axis(Axis(1), f) + &noise.column(0) * 0.1;
        let table = from_samples(inputs.view(), outputs.view()).domain(Domain::cube(6).unwrap());
        table.rank(2).max_degree(2).fit().unwrap()
    });
}

#[test]
fn pipelines_fixed_and_adaptive() {
    let cube = Domain::cube(6).unwrap();
    assert_honest(1.0, |seed| {
        Pipeline::algorithm_2(2, 60, 12)
            .seed(seed)
            .fit(f, &cube)
            .unwrap()
    });
    assert_honest(0.1, |seed| {
        Pipeline::learn().seed(seed).fit(f, &cube).unwrap()
    });
    assert_honest(0.1, |seed| {
        Pipeline::learn()
            .synthesizer(Restriction)
            .seed(seed)
            .fit(f, &cube)
            .unwrap()
    });
}

#[test]
fn adaptive_gradients_do_not_narrow_the_intervals() {
    // Without a profile, `learn` can be off by a factor of two here, and by a sine of 0.2.
    let (flow, truth) = (
        Physical::Hartmann,
        array![[-0.5722, 0.0, 0.8019, 0.0623, -0.1601]],
    );
    for seed in 0..5 {
        let pipeline = Pipeline::learn().synthesizer(Restriction).seed(seed);
        let fit = pipeline
            .fit(|x| flow.value(x), &flow.domain(0).unwrap())
            .unwrap();
        let found = fit.bootstrap(100).unwrap();
        let (first, distance) = (found.eigenvalues[0], found.distances[0]);
        let sine = subspace_distance(fit.directions().slice(s![..1, ..]), truth.view()).unwrap();
        assert!((first.lower..first.upper).contains(&36.57), "{found}");
        assert!((distance.lower..distance.upper).contains(&sine), "{found}");
    }
}

#[test]
fn a_sum_of_skew_ridges() {
    // The gradient is 2 (a . x) a + 2 (b . x) b, and a . b = 0.6, so its mean square has the
    // eigenvalues (1 +- 0.6)^2 times four times the variance 1/4 of a coordinate.
    let f = |x: ArrayView1<f64>| x[0].powi(2) + (0.6 * x[0] + 0.8 * x[1]).powi(2);
    let ridges = Directions::from_dense(array![[1.0, 0.0], [0.6, 0.8]].view()).unwrap();
    let (ball, y) = (
        Domain::ball(2).unwrap(),
        points(30, 0).slice_move(s![.., ..2]),
    );
    let squares = y.pow2().sum_axis(Axis(1));
    let profile = Additive::fit(y.view(), squares.view(), &[(-1.0, 1.0); 2], 2).unwrap();
    let subspace = Subspace::from_ridges(ridges, array![2.56, 0.16]).unwrap();
    let pipeline = Pipeline::algorithm_2(2, 4, 8).synthesizer(PolynomialFit::default());
    let mut fit = pipeline.fit(f, &ball).unwrap();
    fit.model = Model::new(ball, subspace, Profile::Additive(profile)).unwrap();
    for (found, truth) in fit
        .bootstrap(100)
        .unwrap()
        .eigenvalues
        .iter()
        .zip([2.56, 0.16])
    {
        assert!((found.estimate / truth - 1.0).abs() < 0.03, "{found}");
    }
}

#[test]
fn what_cannot_be_honest_is_refused() {
    let unchecked = Pipeline::algorithm_2(1, 1, 12).check_points(0);
    let fit = unchecked.fit(f, &Domain::cube(6).unwrap()).unwrap();
    assert_error(fit.bootstrap(100), "fit again with a profile");
    assert_error(fit.bootstrap(3), "from 40");
}

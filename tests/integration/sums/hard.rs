//! `learn_sum` on functions that are barely sums, or barely within its reach.

use ndarray::{Array2, ArrayView1, Axis};
use rand::RngExt;
use rand_distr::StandardNormal;
use ridgefn::problems::PlantedSum;
use ridgefn::random::stream;
use ridgefn::{Domain, Fit, Pipeline, Real, Verdict};

const RIDGES: usize = 3;

fn smooth(y: f64) -> f64 {
    (1.5 * y + 0.3).tanh()
}

fn relu(y: f64) -> f64 {
    (1.5 * y - 0.2).max(0.0)
}

fn domains(dim: usize) -> [Domain; 2] {
    [Domain::ball(dim).unwrap(), Domain::cube(dim).unwrap()]
}

/// A fit, and the unit directions that were planted.
struct Run<T: Real = f64> {
    fit: Fit<T>,
    truth: Array2<f64>,
}

/// Learns `g(A x, x)` for random A.
fn run<T: Real>(
    domain: &Domain,
    seed: u64,
    mut g: impl FnMut(&[f64], ArrayView1<f64>) -> f64,
) -> Run<T> {
    let problem = PlantedSum::<f64>::random(domain.dim(), RIDGES, seed).unwrap();
    let truth = problem.directions().to_owned();
    let f = |x: ArrayView1<T>| {
        let x = x.mapv(T::f64);
        T::of(g(&truth.dot(&x).to_vec(), x.view()))
    };
    let fit = Pipeline::learn_sum().seed(seed).fit(f, domain).unwrap();
    Run { fit, truth }
}

fn tanh_sum(y: &[f64]) -> f64 {
    y.iter().copied().map(smooth).sum()
}

impl<T: Real> Run<T> {
    /// The largest angle from a reported ridge to the nearest true one.
    fn error(&self) -> f64 {
        let cosines = self.fit.directions().mapv(T::f64).dot(&self.truth.t());
        let best = cosines.abs().fold_axis(Axis(1), 0.0, |a, &b| b.max(*a));
        best.fold(0.0, |worst, cosine| cosine.min(1.0).acos().max(worst))
    }

    #[track_caller]
    fn assert_good(&self, ridges: usize, bound: f64) {
        let fit = &self.fit;
        let found = (fit.verdict(), fit.directions().nrows(), fit.rank());
        assert_eq!(
            found,
            (Verdict::Good, ridges, ridges),
            "{}\n{fit}",
            fit.seed
        );
        assert!(self.error() < bound, "{} at {}", self.error(), fit.seed);
    }
}

#[test]
fn a_faint_product_adds_no_ridges() {
    let products: [fn(ArrayView1<f64>) -> f64; 2] =
        [|x| x[0] * x[1] * x[2], |x| x[0] * (2.0 * x[1]).sin()];
    for (seed, domain) in (0..).zip(domains(10)) {
        for product in products {
            for size in [1e-4, 3e-3] {
                run::<f64>(&domain, seed, |y, x| tanh_sum(y) + size * product(x))
                    .assert_good(RIDGES, 3e-3);
            }
        }
    }
}

#[test]
fn a_faint_ridge_is_right_or_left_out() {
    for (seed, domain) in (0..6).zip(domains(12).iter().cycle()) {
        let with = |size| run::<f64>(domain, seed, |y, _| size * smooth(y[0]) + tanh_sum(&y[1..]));
        with(3e-3).assert_good(RIDGES, 1e-3);
        for size in [3e-5, 1e-4, 3e-4] {
            let run = with(size);
            run.assert_good(run.fit.rank().clamp(RIDGES - 1, RIDGES), 1e-2);
        }
    }
}

#[test]
fn a_fast_profile_is_resolved_and_a_far_faster_one_is_not_called_no_sum() {
    let cube = Domain::cube(12).unwrap();
    let with = |seed, frequency: f64| {
        run::<f64>(&cube, seed, |y, _| {
            (frequency * y[0]).sin() + tanh_sum(&y[1..])
        })
    };
    (0..4).for_each(|seed| with(seed, 25.0).assert_good(RIDGES, 1e-4));
    let fit = with(0, 1000.0).fit;
    assert_eq!(fit.verdict(), Verdict::Partial, "{fit}");
    assert!(fit.to_string().contains("too fast"), "{fit}");
}

#[test]
fn ridges_with_kinks_are_found_alone_and_among_smooth_ones() {
    let network = |y: &[f64], _: ArrayView1<f64>| relu(y[0]) - relu(-y[1]) + (y[2] + 0.1).abs();
    for (seed, domain) in (0..6).zip(domains(10).iter().cycle()) {
        let exact = run::<f64>(domain, seed, network);
        exact.assert_good(RIDGES, 1e-4);
        assert!(exact.fit.check.model_error.unwrap() < 1e-8);
        run::<f32>(domain, seed, network).assert_good(RIDGES, 3e-3);
        run::<f64>(domain, seed, |y, _| relu(y[0]) + tanh_sum(&y[1..])).assert_good(RIDGES, 1e-4);
    }
}

#[test]
fn profiles_that_gain_nothing_from_a_few_more_degrees_are_still_resolved() {
    let profiles: [fn(f64) -> f64; 3] = [
        |y| y.tanh() + 1e-3 * (60.0 * y).sin(),
        |y| y.clamp(-0.4, 0.5),
        |y| (100.0 * y).tanh(),
    ];
    for g in profiles {
        run::<f64>(&Domain::ball(8).unwrap(), 0, |y, _| {
            g(y[0]) + tanh_sum(&y[1..])
        })
        .assert_good(RIDGES, 3e-3);
    }
}

#[test]
fn kinks_are_found_at_any_scale_of_f() {
    for scale in [1e-300, 1e300] {
        let f = |y: &[f64], _: ArrayView1<f64>| scale * (relu(y[0]) + tanh_sum(&y[1..]));
        run::<f64>(&Domain::cube(8).unwrap(), 0, f).assert_good(RIDGES, 1e-4);
    }
}

#[test]
fn noise_that_hides_the_ridges_is_blamed() {
    for (seed, domain) in (0..6).zip(domains(10).iter().cycle()) {
        let with = |noise: f64| {
            let mut rng = stream(seed, "noise", 0);
            run::<f64>(domain, seed, |y, _| {
                tanh_sum(y) + noise * rng.sample::<f64, _>(StandardNormal)
            })
        };
        with(1e-4).assert_good(RIDGES, 1e-2);
        let fit = with(1e-2).fit;
        assert_eq!(fit.verdict(), Verdict::Noisy, "{seed}\n{fit}");
        let between = with(1e-3);
        if between.fit.verdict() != Verdict::Noisy {
            between.assert_good(RIDGES, 1e-2);
        }
    }
}

#[test]
fn failures_on_half_of_a_ball_leave_the_fit_good() {
    let ball = Domain::ball(12).unwrap();
    for seed in 0..20 {
        run::<f64>(&ball, seed, |y, x| {
            match [x[0], y[0]][seed as usize % 2] > 0.0 {
                true => f64::NAN,
                false => tanh_sum(y),
            }
        })
        .assert_good(RIDGES, 1e-3);
    }
}

#[test]
fn a_faint_departure_with_many_directions_is_not_followed() {
    let chain = |x: ArrayView1<f64>| x.windows(3).into_iter().map(|x| x.product()).sum::<f64>();
    let cube = Domain::cube(60).unwrap();
    let run = run::<f64>(&cube, 0, |y, x| tanh_sum(y) + 1e-4 * chain(x));
    run.assert_good(RIDGES, 3e-3);
    assert!(run.fit.queries.total() < 4500, "{}", run.fit);
}

#[test]
fn without_a_profile_the_directions_are_still_the_ridges() {
    let problem = PlantedSum::<f64>::random(10, 4, 0).unwrap();
    let fit = Pipeline::learn_sum()
        .without_profile()
        .fit(|x| problem.value(x), problem.domain())
        .unwrap();
    assert_eq!(fit.verdict(), Verdict::Good);
    assert!(problem.direction_error(fit.directions().view()).unwrap() < 1e-4);
}

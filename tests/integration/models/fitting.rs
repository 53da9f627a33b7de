//! What `PolynomialFit` reaches, what it costs, and when it gives up.

use ridgefn::function::Batch;
use ridgefn::ndarray::{Array2, ArrayView1, array};
use ridgefn::problems::PlantedRidge;
use ridgefn::rand::RngExt;
use ridgefn::synthesizer::PolynomialFit;
use ridgefn::{Directions, Domain, Fit, Function, Pipeline, Real, Verdict, random};

use super::{along, polynomial, unexplained};
use crate::assert_error;

fn says<T: Real>(fit: &Fit<T>, part: &str) -> bool {
    fit.subspace()
        .remarks()
        .iter()
        .any(|remark| remark.contains(part))
}

fn planted(rank: usize, seed: u64) -> PlantedRidge<f64> {
    PlantedRidge::sparse(30, rank, 10, seed).unwrap()
}

fn meets_the_tolerance_cheaply<T: Real>() {
    for (rank, most) in [(1, 2), (2, 4), (3, 90)] {
        for seed in 0..3 {
            let ridge = PlantedRidge::<T>::sparse(30, rank, 20, seed).unwrap();
            let fit = along(ridge.directions())
                .seed(seed)
                .fit(|x| ridge.value(x), ridge.domain())
                .unwrap();
            assert_eq!(fit.verdict(), Verdict::Good, "{fit}");
            assert!(fit.queries.profile <= most, "{fit}");
            assert!(unexplained(&fit.model, |x| ridge.value(x)) < 2e-4);
            assert!(ridge.error(fit.subspace()).unwrap() < T::of(100.0) * T::epsilon());
        }
    }
}

#[test]
fn smooth_profiles_meet_the_tolerance_cheaply() {
    meets_the_tolerance_cheaply::<f32>();
    meets_the_tolerance_cheaply::<f64>();
}

#[test]
fn scale_and_shift_of_f_do_not_matter() {
    let ridge = planted(2, 1);
    for (scale, shift) in [(1e200, 0.0), (1e-200, 0.0), (1.0, 1e6)] {
        let f = |x: ArrayView1<f64>| scale * ridge.value(x) + shift;
        let fit = along(ridge.directions()).fit(f, ridge.domain()).unwrap();
        assert_eq!(
            (fit.verdict(), fit.rank(), fit.queries.profile),
            (Verdict::Good, 2, 4)
        );
        assert!(unexplained(&fit.model, f) < 1e-5);
    }
}

#[test]
fn tails_are_fitted_where_uniform_points_are_rare() {
    let ridge = PlantedRidge::<f64>::sparse(60, 1, 60, 2).unwrap();
    let f = |x: ArrayView1<f64>| ridge.coordinates(x)[0].sin();
    let fit = along(ridge.directions())
        .tolerance(1e-12)
        .fit(f, ridge.domain())
        .unwrap();
    // Five standard deviations out: one uniform point in millions.
    let signs = ridge.directions().to_dense().signum();
    let far = &signs * (5.0 / 3_f64.sqrt() / ridge.coordinates(signs.row(0))[0]);
    assert_eq!(fit.model.extrapolates(far.view()).unwrap(), [false]);
    assert!((fit.model.predict(far.view()).unwrap()[0] - f(far.row(0))).abs() < 1e-4);
    assert!(unexplained(&fit.model, f) < 1e-13);
}

#[test]
fn a_ball_is_fitted_to_its_edge() {
    let (ridge, ball) = (planted(2, 3), Domain::ball(30).unwrap());
    let fit = along(ridge.directions())
        .tolerance(1e-8)
        .fit(|x| ridge.value(x), &ball)
        .unwrap();
    assert_eq!(fit.verdict(), Verdict::Good);
    let edge = array![[0.6, -0.8]].dot(&ridge.directions().to_dense());
    assert!((fit.model.predict(edge.view()).unwrap()[0] - ridge.value(edge.row(0))).abs() < 1e-4);
}

#[test]
fn eigenvalues_and_axes_come_from_the_profile_and_idle_directions_go() {
    // The gradient is (3, 2 x1, 0), so the mean of its square is diag(9, 4/3, 0).
    let f = |x: ArrayView1<f64>| 3.0 * x[0] + x[1] * x[1];
    let mixed = array![[2.0, 2.0, 1.0], [1.0, -2.0, 2.0], [2.0, -1.0, -2.0]] / 3.0;
    for dim in [3, 9] {
        let directions = Directions::new(dim, vec![0, 1, 2], mixed.clone()).unwrap();
        let fit = along(&directions)
            .fit(f, &Domain::cube(dim).unwrap())
            .unwrap();
        assert_eq!((fit.verdict(), fit.rank()), (Verdict::Good, 2));
        assert!((fit.eigenvalues()[0] / 9.0 - 1.0).abs() < 0.03);
        assert!((fit.eigenvalues()[1] * 0.75 - 1.0).abs() < 0.03);
        assert!(fit.directions()[[0, 0]] > 0.999 && fit.directions()[[1, 1]] > 0.999);
    }
    // On the unit ball in 9 dimensions the mean of x1^2 is 1/11.
    let directions = Directions::new(9, vec![0, 1, 2], mixed).unwrap();
    let fit = along(&directions)
        .fit(f, &Domain::ball(9).unwrap())
        .unwrap();
    assert!((fit.eigenvalues()[1] * 11.0 / 4.0 - 1.0).abs() < 0.05);
}

#[test]
fn directions_are_refined_when_they_limit_the_fit() {
    for (seed, angle, tolerance) in [(0, 0.1, 1e-3), (1, 1e-4, 1e-12), (2, 0.3, 1e-6)] {
        // Two planted rows are the truth, and the other two push them aside.
        let rows = planted(4, seed).directions().to_dense();
        let (sin, cos) = f64::sin_cos(angle);
        let off = array![[cos, 0.0, sin, 0.0], [0.0, cos, 0.0, sin]].dot(&rows);
        let truth = Array2::eye(4)
            .slice_move(ridgefn::ndarray::s![..2, ..])
            .dot(&rows);
        let f = |x: ArrayView1<f64>| truth.row(0).dot(&x).sin() + truth.row(1).dot(&x).powi(2);
        let fit = along(&Directions::from_dense(off.view()).unwrap())
            .tolerance(tolerance)
            .fit(f, &Domain::cube(30).unwrap())
            .unwrap();
        assert!(
            fit.verdict() == Verdict::Good && says(&fit, "refined"),
            "{fit}"
        );
        assert!(fit.subspace().distance_to(truth.view()).unwrap() < 0.3 * tolerance.sqrt());
    }
}

#[test]
fn kinks_jumps_and_noise_end_the_search_and_leave_the_directions() {
    let ridge = planted(2, 4);
    let rng = &mut random::stream(0, "test", 0);
    let mut profiles: [(&mut dyn FnMut(f64) -> f64, usize); 3] = [
        (&mut |y| 3.0 * y.abs(), 400),
        (&mut |y| y.signum(), 200),
        (&mut |y| y + rng.random_range(-0.2..0.2), 200),
    ];
    for (g, most) in &mut profiles {
        let f = |x: ArrayView1<f64>| g(ridge.coordinates(x)[0]) + ridge.coordinates(x)[1];
        let fit = along(ridge.directions()).fit(f, ridge.domain()).unwrap();
        assert!(
            fit.queries.profile <= *most && says(&fit, "stopped"),
            "{fit}"
        );
        assert_ne!(fit.verdict(), Verdict::Good);
        assert!(ridge.error(fit.subspace()).unwrap() < 1e-14);
    }
}

#[test]
fn the_limit_on_terms_holds() {
    let ridge = planted(3, 5);
    let fit = |terms| {
        let synthesizer = PolynomialFit::default().max_terms(terms);
        along(ridge.directions())
            .synthesizer(synthesizer)
            .fit(|x| ridge.value(x), ridge.domain())
    };
    let limited = fit(19).unwrap();
    assert_eq!(
        (polynomial(&limited.model).terms(), limited.queries.profile),
        (10, 6)
    );
    assert!(says(&limited, "limit"));
    assert_error(fit(0), "max_terms is 0");
    assert_error(fit(5001), "limit of 5000");
}

#[test]
fn any_budget_is_kept_and_never_spoils_the_directions() {
    let ridge = planted(3, 6);
    for budget in [2, 3, 4, 6, 12, 25, 60, 98, 99, 120, 146, 150, 170] {
        let fit = along(ridge.directions())
            .budget(budget)
            .fit(|x| ridge.value(x), ridge.domain())
            .unwrap();
        assert!(fit.queries.total() <= budget);
        assert!(ridge.error(fit.subspace()).unwrap() < 1e-14, "{fit}");
        assert_eq!(fit.model.profile().function().is_some(), budget > 2);
        assert_eq!(fit.check.points == 48, budget >= 146, "{fit}");
        assert!(budget < 60 || unexplained(&fit.model, |x| ridge.value(x)) < 0.1);
    }
}

#[test]
fn batches_are_full_and_failed_runs_are_dropped() {
    struct Cluster(PlantedRidge<f64>, Vec<usize>);

    impl Function<f64> for Cluster {
        fn evaluate(&mut self, batch: &Batch<f64>) {
            self.1.push(batch.len());
            let f = |x: ArrayView1<f64>| {
                if x.sum().to_bits().is_multiple_of(7) {
                    f64::NAN
                } else {
                    self.0.value(x)
                }
            };
            // A fixed design, which takes the first two queries, cannot do without a run.
            let is_design = self.1.iter().sum::<usize>() <= 2;
            (0..batch.len()).for_each(|index| {
                batch.run(index, |x| if is_design { self.0.value(x) } else { f(x) })
            });
        }
    }

    let ridge = planted(3, 7);
    let mut cluster = Cluster(ridge.clone(), Vec::new());
    let pipeline = along(ridge.directions()).min_batch(32).build().unwrap();
    let fit = pipeline.fit_function(&mut cluster, ridge.domain()).unwrap();
    assert!(
        fit.verdict() == Verdict::Good && fit.failures.len() > 10,
        "{fit}"
    );
    assert!(
        cluster.1.iter().all(|&size| size <= 2 || size >= 32),
        "{:?}",
        cluster.1
    );
    assert!(unexplained(&fit.model, |x| ridge.value(x)) < 2e-4);
}

#[test]
fn a_constant_gets_a_constant() {
    let fit = Pipeline::algorithm_2(1, 2, 4)
        .synthesizer(PolynomialFit::default())
        .fit(|_| 2.5, &Domain::cube(9).unwrap())
        .unwrap();
    let points = Array2::<f64>::ones((2, 9));
    assert_eq!(
        (fit.verdict(), fit.rank(), fit.queries.profile),
        (Verdict::NoVariation, 0, 0)
    );
    assert_eq!(fit.model.predict(points.view()).unwrap(), array![2.5, 2.5]);
    assert_eq!(fit.model.gradients(points.view()).unwrap(), &points * 0.0);
}

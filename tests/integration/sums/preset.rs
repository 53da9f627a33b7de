//! Algorithms 3 to 5 from end to end.

use ridgefn::ndarray::{Array1, ArrayView1, Axis, array};
use ridgefn::problems::PlantedSum;
use ridgefn::theory::orthonormality_defect;
use ridgefn::{Domain, Fit, Pipeline, Real, Verdict};

fn fit<T: Real>(sum: &PlantedSum<T>, ridges: usize, seed: u64) -> Fit<T> {
    let pipeline = Pipeline::algorithm_5(ridges, 2 * ridges).seed(seed);
    pipeline.fit(|x| sum.value(x), sum.domain()).unwrap()
}

#[test]
fn finds_every_ridge_of_a_nearly_orthonormal_sum() {
    for (ridges, seeds) in [(5, 20), (10, 10), (20, 3)] {
        for (defect, seed) in (0..seeds).flat_map(|seed| [(0.1, seed), (1.0, seed)]) {
            let sum = PlantedSum::<f64>::near_orthonormal(ridges, defect, seed).unwrap();
            assert!((orthonormality_defect(sum.directions()).unwrap() - defect).abs() < 1e-8);
            let fit = fit(&sum, ridges, seed);
            assert_eq!((fit.verdict(), fit.rank()), (Verdict::Good, ridges));
            assert!(sum.direction_error(fit.directions().view()).unwrap() < 1e-3);
            assert!(sum.sup_error(&fit.model).unwrap() < 1e-3);
            assert_eq!(fit.queries.sampling, ridges * (ridges + 1) * (ridges + 2));
        }
    }
}

#[test]
fn single_precision_works_with_the_default_step() {
    for defect in [0.1, 1.0] {
        let is_found = |&seed: &u64| {
            let sum = PlantedSum::<f32>::near_orthonormal(5, defect, seed).unwrap();
            sum.direction_error(fit(&sum, 5, seed).directions().view())
                .unwrap()
                < 0.05
        };
        assert!((0..40).filter(is_found).count() >= 38);
    }
}

#[test]
fn asking_for_too_many_ridges_gives_the_true_ones_and_says_so() {
    for (dim, ridges) in [(2, 1), (3, 2), (6, 3)] {
        for seed in 0..30 {
            let sum = PlantedSum::<f64>::random(dim, ridges, seed).unwrap();
            let fit = fit(&sum, dim, seed);
            assert_eq!((fit.verdict(), fit.rank()), (Verdict::Good, ridges));
            assert!(
                fit.to_string()
                    .contains(&format!("Found {ridges} of the {dim} ridges"))
            );
        }
    }
}

#[test]
fn functions_outside_the_model_do_not_pass() {
    let verdict = |ridges, f: fn(ArrayView1<f64>) -> f64| {
        let fit = Pipeline::algorithm_5(ridges, 8).fit(f, &Domain::cube(3).unwrap());
        fit.unwrap().verdict()
    };
    assert_eq!(verdict(3, |_| 2.5), Verdict::NoVariation);
    assert_eq!(verdict(3, |x| x[0] - 0.3 * x[2]), Verdict::Partial);
    assert_eq!(verdict(3, |x| x[0] * x[1] * x[2]), Verdict::Partial);
    assert_eq!(verdict(3, |x| (2.0 * x.dot(&x)).sin()), Verdict::Partial);
    assert_eq!(verdict(2, |x| x.exp().sum()), Verdict::Partial);
}

#[test]
fn a_box_is_learned_to_its_corners_at_any_scale_of_f() {
    let domain = Domain::boxed([(0.0, 2.0), (7.0, 7.0), (-10.0, 30.0), (1.0, 2.0)]).unwrap();
    let corners = Array1::from_iter(0..8).mapv(|bits: u8| {
        let end = |bit: u8, ends: [f64; 2]| ends[usize::from(bits >> bit & 1)];
        [
            end(0, [0.0, 2.0]),
            7.0,
            end(1, [-10.0, 30.0]),
            end(2, [1.0, 2.0]),
        ]
    });
    let corners = ridgefn::ndarray::Array2::from(corners.to_vec());
    for scale in [1e-12, 1.0, 1e12] {
        // Both directions have the same signs, so they peak in the same corner.
        let f = |x: ArrayView1<f64>| {
            scale * ((x[0] + 0.01 * x[2]).sin() + (0.2 * x[0] + 0.04 * x[2] - 0.5).tanh())
        };
        let fit = Pipeline::algorithm_5(2, 4).fit(f, &domain).unwrap();
        assert_eq!(fit.subspace().basis().inputs(), [0, 1]);
        let errors = fit.model.predict(corners.view()).unwrap() - corners.map_axis(Axis(1), f);
        assert!(errors.abs().sum() < 1e-3 * scale);
        assert!(
            !fit.model
                .extrapolates(corners.view())
                .unwrap()
                .contains(&true)
        );
    }
}

#[test]
fn activity_follows_slopes_and_not_curvature() {
    let f = |x: ArrayView1<f64>| 10.0 * x[0] + 0.1 * x[0].exp() + (3.0 * x[1]).sin();
    let fit = Pipeline::algorithm_5(2, 4).fit(f, &Domain::cube(2).unwrap());
    // The means of (10 + exp(x) / 10)^2 and of 9 cos(3 x)^2.
    let ratios = fit.unwrap().model.activity() / array![102.37, 4.29];
    assert!(ratios.iter().all(|ratio| (ratio - 1.0).abs() < 0.15));
}

#[test]
fn ridges_are_kept_and_checked_when_no_profile_is_asked_for() {
    let pipeline = Pipeline::<f64>::algorithm_5(2, 4).without_profile();
    let oblique = |x: ArrayView1<f64>| (x[0] + 0.3 * x[1]).sin() + (x[1] - 0.5).tanh();
    let fit = pipeline
        .clone()
        .fit(oblique, &Domain::ball(3).unwrap())
        .unwrap();
    let ridges = fit.directions();
    assert!(
        (ridges.row(0).dot(&ridges.row(1)) - 0.3 / 1.09_f64.sqrt()).abs() < 1e-3,
        "{fit}"
    );

    let no_sum = |x: ArrayView1<f64>| (x[0] * x[1]).exp() + x[0].powi(3) * x[1];
    let fit = pipeline.fit(no_sum, &Domain::ball(2).unwrap()).unwrap();
    assert_ne!(fit.verdict(), Verdict::Good);
}

#[test]
fn no_budget_is_overrun_or_passed_off_as_enough() {
    let sum = PlantedSum::<f64>::near_orthonormal(3, 0.3, 0).unwrap();
    for budget in (1..290).step_by(3) {
        let pipeline = Pipeline::algorithm_5(3, 6).budget(budget);
        let fit = pipeline.fit(|x| sum.value(x), sum.domain()).unwrap();
        assert!(fit.queries.total() <= budget);
        let is_right = sum.sup_error(&fit.model).unwrap() < 1e-3;
        assert!(is_right || fit.verdict() != Verdict::Good, "{budget}");
        assert!(budget < 226 || fit.verdict() == Verdict::Good, "{budget}");
    }
}

//! The Gaussian process that `learn` fits.

use ndarray::{Array2, ArrayView1, Axis, array};
use ridgefn::model::Profile;
use ridgefn::random::stream;
use ridgefn::{Domain, Model, Pipeline, Real};

const FIXTURE: &str = include_str!("../../fixtures/process.json");

fn domain() -> Domain {
    let bounds = [(0.0, 2.0), (7.0, 7.0)].into_iter().chain([(1.0, 3.0); 10]);
    Domain::boxed(bounds).unwrap().with_log_scales([2]).unwrap()
}

fn ridge<T: Real>(x: ArrayView1<T>) -> T {
    (x[0] - x[2].ln()).sin()
}

fn near_ridge<T: Real>(x: ArrayView1<T>) -> T {
    let products: T = (3..12).map(|input| (x[input] * x[input - 1]).sin()).sum();
    x[0].exp() + T::of(0.2) * products
}

fn points<T: Real>(count: usize) -> Array2<T> {
    let (domain, rng, mut points) = (
        domain(),
        &mut stream(3, "points", 0),
        Array2::zeros((0, 12)),
    );
    for _ in 0..count {
        points
            .push_row(domain.to_user(domain.draw::<T>(rng)).unwrap().view())
            .unwrap();
    }
    points
}

/// One on a span, and one on all the inputs.
fn models<T: Real>() -> [Model<T>; 2] {
    let pipeline = Pipeline::learn().budget(120);
    [ridge, near_ridge]
        .map(|f: fn(ArrayView1<T>) -> T| pipeline.clone().fit(f, &domain()).unwrap().model)
}

#[test]
fn gradients_are_those_of_the_predictions() {
    let points = points::<f64>(6);
    for model in models::<f64>() {
        let gradients = model.gradients(&points).unwrap();
        for (input, step) in (Array2::<f64>::eye(12) * 1e-4)
            .rows()
            .into_iter()
            .enumerate()
        {
            let rise = model.predict(&(&points + &step)).unwrap()
                - model.predict(&(&points - &step)).unwrap();
            assert!(
                (rise / 2e-4 - gradients.column(input)).abs().sum() < 1e-3,
                "input {input}"
            );
        }
    }
}

#[test]
fn deviations_are_about_the_size_of_the_errors_and_predictions_stay_bounded() {
    let (points, [_, model]) = (points::<f64>(1000), models::<f64>());
    let (means, deviations) = model.predict_with_std(&points).unwrap();
    assert_eq!(means, model.predict(&points).unwrap());
    let spread = ((means - points.map_axis(Axis(1), near_ridge)) / deviations)
        .pow2()
        .mean()
        .unwrap()
        .sqrt();
    assert!((0.7..1.4).contains(&spread), "{spread}");

    let far = &points * 1e200;
    assert!(
        model
            .predict(&far)
            .unwrap()
            .iter()
            .all(|value| value.abs() < 30.0)
    );
    assert!(
        model
            .extrapolates(&far)
            .unwrap()
            .into_iter()
            .all(|is_far| is_far)
    );
    assert!(!model.extrapolates(&points).unwrap().contains(&true));
}

fn saved_and_loaded<T: Real>() {
    let points = points::<T>(20);
    for model in models::<T>() {
        let text = model.to_json().unwrap();
        assert!(text.contains("\"version\":2"));
        let loaded = Model::<T>::from_json(&text).unwrap();
        assert_eq!(loaded.to_json().unwrap(), text);
        // MKL rounds by where an array lies in memory.
        let [a, b] = [&loaded, &model].map(|model| model.predict_with_std(&points).unwrap());
        assert!((a.0 - b.0).abs().sum().f64() < 1e-5 && (a.1 - b.1).abs().sum().f64() < 1e-5);
    }
}

#[test]
fn a_file_gives_back_the_same_means_and_deviations() {
    saved_and_loaded::<f64>();
    saved_and_loaded::<f32>();
}

#[test]
fn the_sample_file_predicts_what_the_manual_says() {
    // Evaluated from the manual's description alone, in NumPy.
    let model = Model::<f64>::from_json(FIXTURE).unwrap();
    let (means, deviations) = model.predict_with_std(&array![[0.3, -0.5, 0.8]]).unwrap();
    assert!(
        (means[0] - 1.13239927331).abs() < 1e-9 && (deviations[0] - 0.28403842039).abs() < 1e-9
    );
    assert!(matches!(model.profile(), Profile::Process(process) if process.points() == 12));
}

#[test]
fn a_damaged_file_is_refused_or_stays_finite() {
    let numbers = FIXTURE
        .match_indices([':', '[', ','])
        .filter(|(at, _)| FIXTURE[at + 1..].starts_with(|c: char| c == '-' || c.is_ascii_digit()));
    for (at, _) in numbers {
        let end = at + 1 + FIXTURE[at + 1..].find([',', ']', '}']).unwrap();
        for number in ["0", "7", "-1e30", "1e300"] {
            if let Ok(model) =
                Model::<f64>::from_json(&[&FIXTURE[..=at], number, &FIXTURE[end..]].concat())
                && let Ok((means, deviations)) = model.predict_with_std(&array![[0.3, -0.5, 0.8]])
            {
                assert!(
                    means[0].is_finite() && deviations[0].is_finite(),
                    "{number} at {at}"
                );
            }
        }
    }
}

#[test]
fn other_profiles_have_no_deviations() {
    let fit = Pipeline::<f64>::learn_sum().fit(ridge, &domain()).unwrap();
    crate::assert_error(
        fit.model.predict_with_std(&points(1)),
        "only the Gaussian process",
    );
    assert!(fit.model.to_json().unwrap().contains("\"version\":1"));
}

//! Model files: exact, atomic, and refused when they are wrong.

use proptest::prelude::*;
use ridgefn::model::Profile;
use ridgefn::ndarray::{Array2, array};
use ridgefn::problems::PlantedRidge;
use ridgefn::{Directions, Domain, Model, Real, Subspace};

use super::{along, polynomial, uniform};
use crate::assert_error;

const FIXTURE: &str = include_str!("../../fixtures/model.json");
const FOCUSED: &str = include_str!("../../fixtures/focused.json");
const SUM: &str = include_str!("../../fixtures/sum.json");

fn fixture() -> Model<f64> {
    Model::load(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/fixtures/model.json"
    ))
    .unwrap()
}

#[test]
fn the_fixture_predicts_what_its_formula_says() {
    // Normalised, the point is (0.5, 1).
    let (s, t) = ((0.3 + 0.8) / 1.4, (0.4 - 0.6) / 1.4);
    let sum = 0.1 + 0.7 * s + 0.2 * (2.0 * s * s - 1.0) - 0.3 * t
        + 0.05 * (2.0 * t * t - 1.0)
        + 0.4 * s * t;
    let value = fixture()
        .predict(array![[3.0, 9.81, 100.0]].view())
        .unwrap()[0];
    assert!((value - (10.0 + 2.0 * sum)).abs() < 1e-13);
    assert_eq!(fixture().to_json().unwrap(), FIXTURE.trim_end());
}

#[test]
fn the_fixture_with_a_focus_predicts_what_its_formula_says() {
    // This is x = (0.5, 0) when normalised, so y = (0.3, 0.4), at a distance of 0.5.
    let point = array![[3.0, 9.81, 10.0]];
    let shortened = |distance: f64| 0.25 * (distance / 0.25).asinh();
    let (a, b) = (
        0.6 * shortened(0.5) / shortened(1.4),
        0.8 * shortened(0.5) / shortened(1.4),
    );
    let sum = 0.1 + 0.7 * a + 0.2 * (2.0 * a * a - 1.0) - 0.3 * b
        + 0.05 * (2.0 * b * b - 1.0)
        + 0.4 * a * b;
    let model = Model::<f64>::from_json(FOCUSED).unwrap();
    assert!((model.predict(point.view()).unwrap()[0] - (10.0 + 2.0 * sum)).abs() < 1e-13);
}

#[test]
fn the_fixture_of_a_sum_predicts_what_its_formula_says() {
    let text = include_str!("../../fixtures/sum.json");
    let model = Model::<f64>::from_json(text).unwrap();
    // Normalised, the point is (0.5, 0).
    let t = (0.3_f64 / 0.25).asinh() / 4_f64.asinh();
    let value = model.predict(array![[1.0, 0.0]].view()).unwrap()[0];
    assert!((value - (5.0 + t + 0.5 * (2.0 * t * t - 1.0) + 3.0 * 0.4)).abs() < 1e-13);
    assert_eq!(model.directions(), array![[0.6, 0.8]]);
    assert_eq!(model.linear_part(), Some(array![0.8, -0.6]));
    assert_eq!(model.to_json().unwrap(), text.trim_end());
}

fn round_trips<T: Real>(scale: f64) {
    let ridge = PlantedRidge::<T>::sparse(40, 2, 9, 1).unwrap();
    let f = |x: ridgefn::ndarray::ArrayView1<T>| ridge.value(x) * T::of(scale);
    let model = along(ridge.directions())
        .fit(f, ridge.domain())
        .unwrap()
        .model;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.json");
    model.save(&path).unwrap();
    let loaded = Model::<T>::load(&path).unwrap();
    assert_eq!(
        (loaded.domain(), loaded.subspace(), polynomial(&loaded)),
        (model.domain(), model.subspace(), polynomial(&model))
    );
    let points = uniform::<T>(ridge.domain(), 50);
    assert_eq!(
        loaded.predict(points.view()).unwrap(),
        model.predict(points.view()).unwrap()
    );
    assert_eq!(
        loaded.gradients(points.view()).unwrap(),
        model.gradients(points.view()).unwrap()
    );
}

#[test]
fn models_come_back_bit_for_bit() {
    round_trips::<f32>(1.0);
    for scale in [1.0, 1e200, 1e-200] {
        round_trips::<f64>(scale);
    }
}

#[test]
fn a_reader_never_sees_half_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let (path, model) = (folder.path().join("model.json"), fixture());
    model.save(&path).unwrap();
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| (0..20).for_each(|_| model.save(&path).unwrap()));
        while !writer.is_finished() {
            Model::<f64>::load(&path).unwrap();
        }
    });
    assert_error(
        model.save(folder.path().join("missing/model.json")),
        "cannot access",
    );
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn wrong_files_are_named() {
    for (from, to, message) in [
        ("ridgefn-model", "other", "the format is \"other\""),
        ("\"version\":1", "\"version\":3", "upgrade ridgefn"),
        ("f64", "f32", "its own precision"),
        ("\"degree\":2", "\"degree\":3", "expected 10 coefficients"),
        (
            "\"degree\":2",
            "\"degree\":18446744073709551615",
            "limit of 100",
        ),
        ("\"degree\":2", "\"degree\":100", "limit of 5000"),
        ("[1.4,1.4]", "[1.4,0.0]", "must have a width"),
        ("[1.4,1.4]", "[1.4]", "half widths"),
        ("\"radius\":1.5", "\"radius\":-1", "radius"),
        ("0.1,0.7", "1e308,1e308", "overflow"),
        ("\"scale\":2.0", "\"scale\":1e999", "out of range"),
        ("[0.6,0.8,", "[0.7,0.8,", "orthonormal"),
        ("\"inputs\":[0,1]", "\"inputs\":[0,2]", "stay below 2"),
        ("\"dim\":2,", "\"dim\":3,", "entries in each direction"),
        (
            "[2,2]",
            "[4000000000,4000000000]",
            "not a whole ridgefn model",
        ),
        ("[1.5,0.25]", "[1.5,-0.25]", "an eigenvalue is -0.25"),
        ("\"count\":1", "\"count\":99999999999", "limit of 10000000"),
        ("polynomial", "spline", "unknown variant"),
    ] {
        assert!(FIXTURE.contains(from), "{from}");
        assert_error(
            Model::<f64>::from_json(&FIXTURE.replacen(from, to, 1)),
            message,
        );
    }
    for length in 0..FIXTURE.trim_end().len() {
        assert_error(
            Model::<f64>::from_json(&FIXTURE[..length]),
            "not a whole ridgefn model",
        );
    }
    assert_error(Model::<f64>::from_json(&"[".repeat(100_000)), "not a whole");

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.json");
    assert_error(Model::<f64>::load(&path), "cannot access");
    std::fs::write(&path, [0x93, b'N', 0xff]).unwrap();
    assert_error(Model::<f64>::load(&path), "not a whole ridgefn model");
    std::fs::File::create(&path)
        .unwrap()
        .set_len(1 << 32)
        .unwrap();
    assert_error(Model::<f64>::load(&path), "is 4294967296, above the limit");
}

#[test]
fn ridges_without_entries_cannot_claim_a_huge_count() {
    let ridges =
        r#""ridges":{"dim":2,"inputs":[],"weights":{"v":1,"dim":[4000000000000,0],"data":[]}}"#;
    assert_error(
        Model::<f64>::from_json(&FIXTURE.replace("\"ridges\":null", ridges)),
        "a direction needs",
    );
}

#[test]
fn a_short_file_cannot_claim_much_memory() {
    let many = format!("[{}1.5,0.25]", "0,".repeat(16_000_000));
    assert_error(
        Model::<f64>::from_json(&FIXTURE.replace("[1.5,0.25]", &many)),
        "limit of 16000000",
    );

    let weights = Array2::<f64>::eye(51);
    let directions = Directions::new(Domain::MAX_INPUTS, (0..51).collect(), weights).unwrap();
    let subspace = Subspace::new(directions, array![]).unwrap();
    let domain = Domain::cube(Domain::MAX_INPUTS).unwrap();
    let model = Model::new(domain, subspace, Profile::Restriction).unwrap();
    assert_error(model.to_json(), "directions times inputs is 510000000");
    let body = serde_json::to_string(&model).unwrap();
    let text =
        format!(r#"{{"format":"ridgefn-model","version":1,"precision":"f64","model":{body}}}"#);
    assert_error(
        Model::<f64>::from_json(&text),
        "directions times inputs is 510000000",
    );
}

/// Whatever loads must be usable in every way, and save again.
fn is_refused_or_sound(text: &str) {
    let Ok(model) = Model::<f64>::from_json(text) else {
        return;
    };
    let points = Array2::from_elem((2, model.domain().inputs()), 1.5);
    if let Ok(values) = model.predict(points.view()) {
        assert!(values.iter().all(|value| value.is_finite()), "{text}");
        match model.gradients(points.view()) {
            Ok(gradients) => assert!(!gradients.iter().any(|slope| slope.is_nan()), "{text}"),
            overflow => assert_error(overflow, "the slopes of the profile"),
        }
        assert_eq!(model.extrapolates(points.view()).unwrap().len(), 2);
    }
    let rows = model.directions().nrows() + model.quadratic_span().nrows();
    assert!(
        rows + usize::from(model.linear_part().is_some()) <= model.subspace().directions().count()
    );
    assert!(model.ranked_inputs().len() <= model.activity().len());
    assert!(Model::<f64>::from_json(&model.to_json().unwrap()).is_ok());
}

#[test]
fn each_number_in_a_file_may_be_extreme() {
    let extremes = [
        "0",
        "-1",
        "1e-300",
        "5e-324",
        "1e300",
        "-1.7e308",
        "NaN",
        "null",
        "4000000000",
        "18446744073709551615",
    ];
    for fixture in [FIXTURE, FOCUSED, SUM] {
        let is_part = |letter: char| letter.is_ascii_digit() || "-.".contains(letter);
        for (place, _) in fixture.match_indices([':', '[', ',']) {
            let (before, rest) = fixture.split_at(place + 1);
            for extreme in extremes {
                is_refused_or_sound(&format!(
                    "{before}{extreme}{}",
                    rest.trim_start_matches(is_part)
                ));
            }
        }
    }
}

proptest! {
    #![proptest_config(crate::seeded(6000))]

    #[test]
    fn a_mutated_file_is_refused_or_sound(
        fixture in proptest::sample::select(&[FIXTURE, FOCUSED, SUM][..]),
        place: proptest::sample::Index,
        removed in prop_oneof![0..3_usize, 0..40_usize],
        inserted in "|[0-9]|[-,.\\[\\]{}\"]|e30[0-8]|e-3[0-2]0|null|[0-9]{12}",
    ) {
        let (mut text, place) = (fixture.to_owned(), place.index(fixture.len()));
        text.replace_range(place..(place + removed).min(text.len()), &inserted);
        is_refused_or_sound(&text);
    }
}

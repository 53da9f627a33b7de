//! Algorithm 5 on given directions, and the additive profile.

use ridgefn::function::Evaluator;
use ridgefn::model::{Additive, ProfileFunction};
use ridgefn::ndarray::{Array1, Array2, ArrayView1, array};
use ridgefn::problems::PlantedSum;
use ridgefn::synthesizer::DualBasis;
use ridgefn::{Context, Directions, Model, RidgeSynthesizer, Samples, Serial, Subspace};

use crate::assert_error;

fn synthesize(sum: &PlantedSum<f64>, directions: &Array2<f64>, degree: usize) -> Model<f64> {
    let ridges = Directions::from_dense(directions.view()).unwrap();
    let subspace = Subspace::from_ridges(ridges, array![]).unwrap();
    let cx = Context::new(sum.domain().clone(), 0);
    let f = &mut Serial(|x: ArrayView1<f64>| sum.value(x));
    let f = &mut Evaluator::new(f, cx.clone()).unwrap();
    let model =
        DualBasis::with_degree(degree).synthesize(&subspace, &Samples::empty(cx.dim()), f, &cx);
    assert_eq!(f.queries().total(), directions.nrows() * degree * 3 / 2 + 1);
    model.unwrap()
}

#[test]
fn exact_directions_give_an_exact_model_however_oblique() {
    for (dim, ridges) in [(5, 5), (200, 8)] {
        let sum = PlantedSum::random(dim, ridges, 1).unwrap();
        let model = synthesize(&sum, &sum.directions().to_owned(), 32);
        assert!(sum.sup_error(&model).unwrap() < 1e-12);
    }
}

#[test]
fn the_error_is_proportional_to_that_of_the_directions() {
    let sum = PlantedSum::near_orthonormal(5, 1.0, 2).unwrap();
    let tilt = PlantedSum::<f64>::random(5, 5, 9).unwrap();
    let ratio = |error: f64| {
        let model = synthesize(&sum, &(&tilt.directions() * error + sum.directions()), 16);
        sum.sup_error(&model).unwrap() / error
    };
    let reference = ratio(1e-4);
    assert!(reference < 5.0, "{reference}");
    for error in [1e-2, 1e-3, 1e-5, 1e-6] {
        assert!((ratio(error) / reference - 1.0).abs() < 0.05);
    }
}

#[test]
fn a_profile_has_its_slopes_inside_and_its_end_values_outside() {
    // 1 + T_2(s) + 3 T_1(t), with s = y_1 - 1 and t = y_2 / 4.
    let ranges = vec![(0.0, 2.0), (-4.0, 4.0)];
    let g = Additive::new(1.0, ranges, array![[0.0, 1.0], [3.0, 0.0]]).unwrap();
    let y = array![[1.5, 2.0], [-1e300, 2.0], [f64::MAX, f64::MIN]];
    assert_eq!(g.values(y.view()), array![2.0, 3.5, -1.0]);
    assert_eq!(
        g.gradients(y.view()),
        array![[2.0, 0.75], [0.0, 0.75], [0.0, 0.0]]
    );
    let covered: Vec<bool> = y.rows().into_iter().map(|y| g.covers(y)).collect();
    assert_eq!(covered, [true, false, false]);
}

#[test]
fn a_saved_model_comes_back_whole_and_a_damaged_one_is_refused() {
    let sum = PlantedSum::near_orthonormal(3, 0.5, 0).unwrap();
    let model = synthesize(&sum, &sum.directions().to_owned(), 8);
    let text = model.to_json().unwrap();
    let points = array![[0.1, -0.5, 0.3], [9.0, 9.0, 9.0]];
    let loaded = Model::<f64>::from_json(&text).unwrap();
    assert_eq!(
        loaded.predict(points.view()).unwrap(),
        model.predict(points.view()).unwrap()
    );

    let damaged = |field: &str, value| {
        let mut document: serde_json::Value = serde_json::from_str(&text).unwrap();
        *document
            .pointer_mut(&format!("/model/profile/additive/{field}"))
            .unwrap() = value;
        Model::<f64>::from_json(&document.to_string())
    };
    assert_error(damaged("ranges/0", serde_json::json!([1.0, 1.0])), "range");
    assert_error(
        damaged("ranges", serde_json::json!([[0.0, 1.0]])),
        "rows of coefficients",
    );
    assert_error(
        damaged("coefficients/data", serde_json::json!(vec![1e308; 24])),
        "finite",
    );
}

#[test]
fn a_fit_names_bad_samples() {
    let (y, values, range) = (array![[0.0], [1.0]], Array1::zeros(2), [(0.0, 1.0)]);
    assert_error(Additive::fit(y.t(), values.view(), &range, 1), "values");
    assert_error(
        Additive::fit((&y * f64::NAN).view(), values.view(), &range, 1),
        "NaN",
    );
    assert_error(
        Additive::fit(y.view(), values.view(), &[(1.0, 0.0)], 1),
        "range",
    );
    assert_error(
        Additive::fit(y.view(), values.view(), &range, usize::MAX),
        "lower degree",
    );
}

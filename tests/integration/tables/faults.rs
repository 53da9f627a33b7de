//! Tables with a few wrong entries, or with nothing in them.

use ridgefn::ndarray::{Array1, Array2, Axis};
use ridgefn::{Finding, Real, Verdict, from_samples};

use super::{assert_says, uniform};

type Spoiler = fn(&mut Array2<f64>, &mut Array1<f64>);

fn f(x: &Array2<f64>) -> Array1<f64> {
    x.map_axis(Axis(1), |x| (x[0] - 0.6 * x[3]).exp() + 0.3 * x[1])
}

fn far_rows_are_named_and_left_out<T: Real>() {
    let (x, fresh) = (uniform(120, 4, 0), uniform(500, 4, 1) * 0.9);
    let spoilers: [(Spoiler, &str); 5] = [
        (|_, y| y[17] = -999.0, "penalty value: 17."),
        (|_, y| y[17] *= 1000.0, "far out: 17."),
        (
            |_, y| (y[17], y[90]) = (y[17] + 4.3, -7.7e12 * y[90]),
            "far out: 17, 90.",
        ),
        (
            |_, y| (0..5).for_each(|row| y[9 * row] -= 31.4),
            "far out: 0, 9, 18, 27, 36.",
        ),
        (|x, _| x[[17, 3]] = -999.0, "far out: 17."),
    ];
    for (spoil, named) in spoilers {
        let (mut x, mut y) = (x.clone(), f(&x));
        spoil(&mut x, &mut y);
        let fit = from_samples(x.mapv(T::of).view(), y.mapv(T::of).view())
            .fit()
            .unwrap();
        assert_says(&fit, named);
        let errors = fit.model.predict_in_f64(fresh.view()).unwrap() - f(&fresh);
        assert!(
            errors.pow2().mean() < Some(1e-6) && fit.verdict() == Verdict::Unconfirmed,
            "{fit}"
        );
    }
}

#[test]
fn rows_that_stand_far_out_are_named_and_steer_nothing() {
    far_rows_are_named_and_left_out::<f64>();
    far_rows_are_named_and_left_out::<f32>();
}

#[test]
fn heavy_tails_of_an_input_or_of_f_are_kept() {
    for seed in 0..4 {
        let mut x = uniform(100, 3, seed);
        let y = (x.sum_axis(Axis(1)) * 3.0).exp();
        x.column_mut(0).mapv_inplace(|entry| (2.0 * entry).exp());
        let fit = from_samples(x.view(), y.view()).fit().unwrap();
        assert!(
            !fit.findings
                .iter()
                .any(|found| matches!(found, Finding::Outliers(_))),
            "{fit}"
        );
        assert_eq!((fit.runs.x().unwrap(), fit.runs.y()), (x, y));
    }
}

#[test]
fn rounding_is_no_variation_and_a_faint_trend_is() {
    let x = uniform(100, 3, 0);
    let verdict = |y: Array1<f64>| from_samples(x.view(), y.view()).fit().unwrap().verdict();
    for large in [1.0, 300.0] {
        let rounding = x
            .column(0)
            .mapv(|entry| (large * entry + 1.1) - large * entry);
        assert!(rounding.std(0.0) > 0.0);
        assert_eq!(verdict(rounding), Verdict::NoVariation);
    }
    assert_ne!(verdict(&x.column(0) * 1e-13 + 1.1), Verdict::NoVariation);
}

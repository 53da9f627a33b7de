//! A journal of another f must not answer for this one.

use std::fs;

use ndarray::ArrayView1;
use rand_distr::StandardNormal;
use ridgefn::rand::RngExt;
use ridgefn::random::stream;
use ridgefn::{Domain, Pipeline, Real, Result};
use tempfile::NamedTempFile;

use crate::assert_error;

/// Writes a journal of `old` and resumes it with `new`. Returns the calls of `new`.
fn resume<T: Real>(
    mut old: impl FnMut(&[f64]) -> f64,
    mut new: impl FnMut(&[f64]) -> f64,
    seed: u64,
) -> Result<usize> {
    let (file, domain) = (NamedTempFile::new().unwrap(), Domain::cube(8)?);
    let pipeline = Pipeline::<T>::learn()
        .budget(12)
        .seed(seed)
        .journal(file.path());
    let at =
        |f: &mut dyn FnMut(&[f64]) -> f64, x: ArrayView1<T>| T::of(f(&x.mapv(T::f64).to_vec()));
    pipeline.clone().fit(|x| at(&mut old, x), &domain)?;
    let (written, mut calls) = (fs::read(&file).unwrap(), 0);
    let f = |x: ArrayView1<T>| {
        calls += 1;
        at(&mut new, x)
    };
    let result = pipeline.fit(f, &domain);
    assert_eq!(fs::read(&file).unwrap(), written);
    result.map(|_| calls)
}

fn a_changed_f_is_refused<T: Real>() {
    let old = |x: &[f64]| x[3].sin();
    assert_eq!(resume::<T>(old, old, 0).unwrap(), 1);
    assert_error(resume::<T>(old, |x| x[5].sin(), 0), "f has changed");
    assert_error(resume::<T>(old, |x| 1.001 * x[3].sin(), 0), "f has changed");
    assert_error(resume::<T>(old, |_| f64::NAN, 0), "f now fails");
    assert_error(
        resume::<T>(|_| 2.0, |_| 3.0, 0),
        "gives 3.0 at a point where the journal has 2.0",
    );
    // Both are on one plateau for most of the domain.
    let hinge = |slope: f64| move |x: &[f64]| slope * (x[0] - 0.3).max(0.0);
    assert_error(resume::<T>(hinge(1.0), hinge(2.0), 0), "f has changed");
}

#[test]
fn a_changed_f_is_refused_with_both_values_and_the_file_untouched() {
    a_changed_f_is_refused::<f64>();
    a_changed_f_is_refused::<f32>();
}

#[test]
fn rounding_and_a_failure_by_chance_are_no_change() {
    let f = |x: &[f64]| x[3].exp();
    assert_eq!(resume::<f64>(f, |x| f(x) * (1.0 + 1e-14), 0).unwrap(), 1);
    let printed = |x: &[f64]| format!("{:.5e}", f(x)).parse().unwrap();
    assert_eq!(resume::<f64>(printed, f, 0).unwrap(), 1);
    let mut first = Some(f64::NAN);
    assert_eq!(
        resume::<f64>(f, |x| first.take().unwrap_or(f(x)), 0).unwrap(),
        2
    );
}

#[test]
fn noise_is_told_from_a_change_in_a_few_calls() {
    let mut calls = 0;
    for seed in 0..60 {
        let noisy = |input: usize, life| {
            let mut rng = stream(seed, "noise", life);
            move |x: &[f64]| x[input].sin() + 0.03 * rng.sample::<f64, _>(StandardNormal)
        };
        calls += resume::<f64>(noisy(3, 0), noisy(3, 1), seed).unwrap();
        if seed < 20 {
            assert_error(
                resume::<f64>(noisy(3, 0), noisy(5, 1), seed),
                "f has changed",
            );
        }
    }
    assert!(calls < 8 * 60, "{calls}");
}

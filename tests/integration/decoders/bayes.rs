//! The Bayesian decoder.

use ndarray::{Array1, Array2, Axis};
use ridgefn::decoder::{Column, Omp, SparseBayes, Stop};
use ridgefn::random::stream;
use ridgefn::sensing::Sensing;
use ridgefn::{Real, SparseDecoder};

fn decode<T: Real>(
    decoder: impl SparseDecoder<T>,
    x: &Array1<f64>,
    rows: usize,
    seed: u64,
) -> (Column<T>, Array1<f64>) {
    let phi = Sensing::<T>::random_signs(rows, x.len(), &mut stream(seed, "rows", 0)).unwrap();
    let y: Array2<T> = phi
        .apply(x.mapv(T::of).view())
        .unwrap()
        .insert_axis(Axis(1));
    let column = decoder
        .solve(phi.to_dense().view(), y.view())
        .unwrap()
        .columns
        .remove(0);
    let errors = column.to_dense(x.len()).mapv(T::f64) - x;
    (column, errors)
}

fn sparse_vectors<T: Real>() {
    let x = Array1::from_shape_fn(300, |entry| {
        f64::from(entry % 37 == 5) * (entry as f64).cos()
    });
    for seed in 0..5 {
        let (column, errors) = decode::<T>(SparseBayes, &x, 60, seed);
        assert_eq!((column.stop, column.indices.len()), (Stop::Converged, 8));
        assert!(errors.abs().sum() < 100.0 * T::epsilon().f64());
        assert_eq!(
            decode::<T>(SparseBayes, &x, 12, seed).0.stop,
            Stop::Ambiguous
        );
    }
}

#[test]
fn a_sparse_vector_is_exact_with_enough_rows_and_ambiguous_without() {
    sparse_vectors::<f64>();
    sparse_vectors::<f32>();
}

#[test]
fn a_compressible_vector_is_nearer_than_by_omp_and_within_its_variances() {
    let x = Array1::from_shape_fn(300, |entry| {
        (entry as f64).sin().signum() / (1 + entry * 91 % 300) as f64
    });
    let (mut ratio, mut covered) = (1.0, 0);
    for seed in 0..5 {
        let (column, errors) = decode::<f64>(SparseBayes, &x, 80, seed);
        ratio *= errors.pow2().sum() / decode::<f64>(Omp::default(), &x, 80, seed).1.pow2().sum();
        let is_covered = |&(entry, error): &(usize, &f64)| {
            error * error <= 4.0 * column.variance(entry).unwrap()
        };
        covered += errors.iter().enumerate().filter(is_covered).count();
    }
    assert!(ratio.powf(0.2) < 0.6 && covered > 1125, "{ratio} {covered}");
}

#[test]
fn runs_and_periods_of_like_entries_are_learned() {
    let shapes: [fn(usize) -> bool; 2] =
        [|entry| (100..160).contains(&entry), |entry| entry % 7 == 2];
    for is_large in shapes {
        let entry = |entry: usize| {
            (1.0 + 0.2 * (entry as f64).sin()) * if is_large(entry) { 1.0 } else { 0.02 }
        };
        let x = Array1::from_shape_fn(400, entry);
        // The large entries alone are more than half as many as the rows.
        let errors = decode::<f64>(SparseBayes, &x, 100, 0).1;
        assert!(errors.pow2().sum() < 0.05 * x.dot(&x));
    }
}

//! Inputs that break careless solvers. Each must get the right answer or an honest status.

use ndarray::{Array1, Array2, ArrayView2, Axis, array, s};
use ridgefn::decoder::{
    BackProjection, BasisPursuit, Iht, LeastSquares, Omp, Solution, SparseDecoder, Stop, System,
};
use ridgefn::sensing::Sensing;
use ridgefn::{Error, Real};

use super::{Planted, cast, dense, gaussian, length, relative_error, rng, sparse_decoders};

/// Solves, and checks that each residual is as reported and that each `Converged` is earned.
fn solve<T: Real>(
    decoder: &dyn SparseDecoder<T>,
    phi: ArrayView2<f64>,
    y: ArrayView2<f64>,
) -> (Array2<f64>, Solution<T>) {
    let solution = decoder.solve(cast(phi).view(), cast(y).view()).unwrap();
    let x = cast(solution.x.view());
    let residuals = (&y - phi.dot(&x)).map_axis(Axis(0), length);
    for ((column, residual), y) in solution.columns.iter().zip(residuals).zip(y.columns()) {
        let rounding = 1000.0 * T::epsilon().f64() * length(y);
        assert!(
            (column.residual.f64() - residual).abs() <= rounding,
            "{}: {column:?} {residual}",
            decoder.name()
        );
        assert!(
            column.stop != Stop::Converged || residual <= rounding,
            "{}",
            decoder.name()
        );
    }
    (x, solution)
}

/// Runs `check` on each sparse decoder's x and statuses, in both precisions.
fn for_each_answer(
    phi: ArrayView2<f64>,
    y: ArrayView2<f64>,
    sparsity: usize,
    check: impl Fn(&str, Array2<f64>, Vec<Stop>),
) {
    fn answers<T: Real>(
        phi: ArrayView2<f64>,
        y: ArrayView2<f64>,
        sparsity: usize,
    ) -> Vec<(String, Array2<f64>, Vec<Stop>)> {
        let answer = |decoder: Box<dyn SparseDecoder<T>>| {
            let (x, solution) = solve(&*decoder, phi, y);
            (
                format!("{} in {}", decoder.name(), T::NAME),
                x,
                solution.columns.iter().map(|column| column.stop).collect(),
            )
        };
        sparse_decoders(sparsity).into_iter().map(answer).collect()
    }
    for (name, x, stops) in [
        answers::<f32>(phi, y, sparsity),
        answers::<f64>(phi, y, sparsity),
    ]
    .concat()
    {
        check(&name, x, stops);
    }
}

fn assert_recovered(phi: ArrayView2<f64>, truth: &Array2<f64>, sparsity: usize) {
    for_each_answer(phi, phi.dot(truth).view(), sparsity, |name, x, stops| {
        assert!(relative_error(&x, truth) < 1e-5, "{name}");
        assert!(
            stops.iter().all(|&stop| stop == Stop::Converged),
            "{name}: {stops:?}"
        );
    });
}

fn small() -> (Array2<f64>, Array2<f64>) {
    let planted = Planted::new(45, 90, 4, 2, 8);
    (planted.phi.to_dense(), planted.x)
}

#[test]
fn zero_and_absent_measurements() {
    for count in [0, 2] {
        for_each_answer(
            small().0.view(),
            Array2::zeros((45, count)).view(),
            4,
            |name, x, stops| {
                assert_eq!(
                    (x, stops),
                    (Array2::zeros((90, count)), vec![Stop::Converged; count]),
                    "{name}"
                );
            },
        );
    }
}

#[test]
fn extreme_scales_of_y_and_phi() {
    let (signs, x) = small();
    for phi in [signs, gaussian((45, 90), &mut rng(1))] {
        assert_recovered(phi.view(), &(&x * array![1e-12, 1e12]), 4);
        assert_recovered((&phi * 1e-25).view(), &x, 4);
        for scale in [1e-290, 1e290] {
            for decoder in sparse_decoders::<f64>(4) {
                let phi = &phi * scale;
                assert!(
                    relative_error(&solve(&*decoder, phi.view(), phi.dot(&x).view()).0, &x) < 1e-12
                );
            }
        }
    }
}

#[test]
fn an_answer_outside_the_range_of_the_float_is_an_error() {
    for (phi, y) in [(1e-30_f32, 1e30), (1e30, 1e-30)] {
        let result = Omp::default().solve(array![[phi]].view(), array![[y]].view());
        assert!(matches!(result, Err(Error::Numerical { .. })));
    }
}

#[test]
fn a_system_that_overflowed_in_a_cast_is_refused() {
    for (phi, y) in [(1e300, 1.0), (1.0, 1e300)] {
        let phi = Sensing::from_dense(array![[phi, 2.0]].view()).unwrap();
        let system = System::new(phi, array![[y]]).unwrap().cast::<f32>();
        for decoder in sparse_decoders(1) {
            assert!(matches!(
                decoder.decode(&system),
                Err(Error::Invalid { .. })
            ));
        }
    }
}

#[test]
fn columns_of_very_different_lengths() {
    let (phi, x) = small();
    let lengths = Array1::logspace(10.0, -3.0, 3.0, 90);
    let scaled = &phi * &lengths;
    let y = phi.dot(&x);
    let objective = |x: &Array2<f64>| x.mapv(f64::abs).sum();
    let least = objective(&solve::<f64>(&BasisPursuit::default(), scaled.view(), y.view()).0);
    for_each_answer(scaled.view(), y.view(), 4, |name, found, stops| {
        // Rescaling changes which x is least in l1, but not which is sparsest.
        if name.contains("BasisPursuit") {
            assert_eq!(stops, [Stop::Ambiguous; 2], "{name}");
            assert!((objective(&found) / least - 1.0).abs() < 1e-4, "{name}");
        } else {
            assert_eq!(stops, [Stop::Converged; 2], "{name}");
            assert!(
                relative_error(&(found * lengths.view().insert_axis(Axis(1))), &x) < 1e-5,
                "{name}"
            );
        }
    });
}

#[test]
fn zero_columns_and_a_zero_matrix() {
    let (mut phi, x) = small();
    for index in (0..90).step_by(7).filter(|&index| x[[index, 0]] == 0.0) {
        phi.column_mut(index).fill(0.0);
    }
    assert_recovered(phi.view(), &x, 4);
    for shape in [(3, 5), (5, 3)] {
        for_each_answer(
            Array2::zeros(shape).view(),
            Array2::ones((shape.0, 1)).view(),
            2,
            |name, x, stops| {
                assert!(
                    x.iter().all(|&value| value == 0.0) && stops[0] != Stop::Converged,
                    "{name}"
                );
            },
        );
    }
}

#[test]
fn equal_and_opposite_columns() {
    let (phi, x) = small();
    let tripled = ndarray::concatenate![Axis(1), phi, -&phi, phi];
    for_each_answer(
        tripled.view(),
        phi.dot(&x).view(),
        12,
        |name, found, stops| {
            let folded = &found.slice(s![..90, ..]) - &found.slice(s![90..180, ..])
                + found.slice(s![180.., ..]);
            assert!(relative_error(&folded, &x) < 1e-5, "{name}");
            assert_eq!(stops, [Stop::Converged; 2], "{name}");
        },
    );
}

#[test]
fn sparsity_above_the_number_of_rows() {
    let phi = small().0;
    let y = phi.dot(&gaussian((90, 2), &mut rng(3)));
    for_each_answer(phi.view(), y.view(), 70, |name, _, stops| {
        assert_eq!(stops, [Stop::Ambiguous; 2], "{name}");
    });
}

#[test]
fn a_zero_row_with_a_measurement() {
    let (mut phi, x) = small();
    phi.row_mut(0).fill(0.0);
    let mut y = phi.dot(&x);
    y.row_mut(0).fill(20.0);
    for_each_answer(phi.view(), y.view(), 4, |name, found, stops| {
        assert!(relative_error(&found, &x) < 1e-5, "{name}");
        let expected = if name.starts_with("Iht") {
            Stop::Stalled
        } else {
            Stop::Inconsistent
        };
        assert_eq!(stops, [expected; 2], "{name}");
    });
}

#[test]
fn a_single_column() {
    assert_recovered(array![[-2.0]].view(), &array![[3.0]], 1);
    assert_recovered(array![[1.0], [-1.0], [1.0]].view(), &array![[3.0, -0.5]], 5);
}

#[test]
fn strided_and_transposed_views() {
    let x = small().1;
    let storage = gaussian((180, 90), &mut rng(4));
    let phi = storage.slice(s![..;-2, ..;2]).reversed_axes();
    let y = phi
        .dot(&x)
        .reversed_axes()
        .as_standard_layout()
        .into_owned();
    for decoder in sparse_decoders::<f64>(4) {
        assert!(relative_error(&decoder.solve(phi, y.t()).unwrap().x, &x) < 1e-12);
    }
}

#[test]
fn orthogonal_columns_give_the_dense_solution_even_with_noise() {
    let hadamard = Array2::from_shape_fn((64, 64), |(i, j)| {
        (-1.0_f64).powi((i & j).count_ones() as i32)
    });
    let decoders: [&dyn SparseDecoder<f64>; 5] = [
        &BackProjection::default(),
        &BasisPursuit::default(),
        &LeastSquares::default(),
        &Omp::default(),
        &Iht::new(usize::MAX),
    ];
    let stretched = &hadamard * Array1::linspace(1.0, 9.0, 64);
    let matrices = [hadamard, stretched].map(|phi| Sensing::from_dense(phi.view()).unwrap());
    for phi in matrices
        .into_iter()
        .chain([Sensing::identity(20_000).unwrap()])
    {
        let x = gaussian((phi.columns(), 1), &mut rng(5));
        let y = phi.apply(x.column(0)).unwrap().insert_axis(Axis(1));
        let system = System::new(phi, y)
            .unwrap()
            .with_noise(array![1.0])
            .unwrap();
        for decoder in decoders {
            let columns = decoder.decode(&system).unwrap();
            assert!(relative_error(&dense(&columns, x.nrows()), &x) < 1e-14);
            assert_eq!(columns[0].stop, Stop::Converged);
        }
    }
}

#[test]
fn back_projection_follows_its_formula() {
    let phi = array![[1.0, 0.0, 2.0], [1.0, 0.0, 0.0]];
    let (x, solution) = solve::<f32>(
        &BackProjection::default(),
        phi.view(),
        array![[3.0], [1.0]].view(),
    );
    assert_eq!(
        (x, solution.columns[0].stop),
        (array![[2.0], [0.0], [1.5]], Stop::OnePass)
    );
}

#[test]
fn least_squares_fits_a_line() {
    let phi = array![[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]];
    let y = array![[1.0, 1.0], [2.0, 3.0], [4.0, 5.0]];
    let (x, solution) = solve::<f64>(&LeastSquares::default(), phi.view(), y.view());
    assert!(relative_error(&x, &array![[5.0 / 6.0, 1.0], [1.5, 2.0]]) < 1e-15);
    assert_eq!(
        [solution.columns[0].stop, solution.columns[1].stop],
        [Stop::Inconsistent, Stop::Converged]
    );
}

//! Building sensing matrices and systems, and what is refused.

use ndarray::{Array1, Array2, ShapeBuilder, array, s};
use ridgefn::SparseDecoder;
use ridgefn::decoder::{
    BackProjection, BasisPursuit, Column, Iht, JointPursuit, LeastSquares, LpBasisPursuit, Omp,
    Stop, System,
};
use ridgefn::sensing::Sensing;
use ridgefn::{Error, Plan, Stage};

use super::{cast, rng};

#[test]
fn random_signs_are_balanced_nested_and_alike_in_both_precisions() {
    let many = Sensing::<f64>::random_signs(90, 1000, &mut rng(1))
        .unwrap()
        .to_dense();
    let few = Sensing::<f32>::random_signs(20, 1000, &mut rng(1))
        .unwrap()
        .to_dense();
    assert_eq!(cast::<_, f64>(few.view()), many.slice(s![..20, ..]));
    assert!(many.iter().all(|entry| entry.abs() == 1.0));
    assert!(many.sum().abs() < 4.0 * 300.0);
}

#[test]
fn scaled_signs_are_packed_from_any_layout_and_near_misses_are_not() {
    let signs = Sensing::<f64>::random_signs(70, 130, &mut rng(2))
        .unwrap()
        .to_dense()
        / 70_f64.sqrt();
    let mut by_column = Array2::zeros(signs.dim().f());
    by_column.assign(&signs);
    for view in [
        signs.view(),
        by_column.view(),
        signs.t(),
        signs.slice(s![..;-2, 1..;3]),
    ] {
        let phi = Sensing::from_dense(view).unwrap();
        assert!(phi.is_packed());
        assert_eq!(phi.to_dense(), view);
    }
    for position in [[0, 0], [5, 63], [69, 129]] {
        let mut near = signs.clone();
        near[position] = near[position].next_up();
        assert_eq!(Sensing::from_dense(near.view()).unwrap().to_dense(), near);
    }
}

#[test]
fn each_kind_knows_its_sizes_in_both_precisions() {
    let sparse =
        Sensing::from_sparse_rows(3, &[vec![(2, -1.0), (0, 3.0), (2, -3.0)], vec![]]).unwrap();
    let entries = array![[3.0, 0.0, -4.0], [0.0, 0.0, 0.0]];
    assert_eq!(sparse.to_dense(), entries);
    let signs = Sensing::from_dense(array![[2.0, -2.0, 2.0, 2.0]].view()).unwrap();
    let dense = Sensing::from_dense(entries.view()).unwrap();
    for (phi, largest, longest) in [
        (sparse, 4.0, 5.0),
        (dense, 4.0, 5.0),
        (signs, 2.0, 4.0),
        (Sensing::<f64>::identity(5).unwrap(), 1.0, 1.0),
    ] {
        let narrow = phi.cast::<f32>();
        assert_eq!(
            (narrow.largest_entry(), narrow.longest_row()),
            (largest, longest)
        );
        assert_eq!(cast::<_, f64>(narrow.to_dense().view()), phi.to_dense());
    }
}

#[test]
fn a_column_sorts_and_merges_its_entries() {
    let column = Column::new([(3, 1.0), (1, 2.0), (3, 4.0), (0, 0.0)], 0.5, Stop::Stalled);
    assert_eq!(column.indices, [1, 3]);
    assert_eq!(
        column,
        Column::from_dense(array![0.0, 2.0, 0.0, 5.0].view(), 0.5, Stop::Stalled)
    );
}

fn assert_refused<V>(result: Result<V, Error>, words: &str) {
    let message = result.err().expect(words).to_string();
    assert!(message.contains(words), "{message}");
}

#[test]
fn bad_matrices_and_systems_are_refused() {
    type Phi = Sensing<f64>;
    assert_refused(Phi::random_signs(0, 5, &mut rng(0)), "rows in phi is 0");
    assert_refused(
        Phi::random_signs(1 << 20, 1 << 20, &mut rng(0)),
        "above the limit",
    );
    assert_refused(Phi::identity(1 << 28), "above the limit");
    assert_refused(Phi::gaussian(usize::MAX, 2, &mut rng(0)), "above the limit");
    assert_refused(
        Phi::from_dense(Array2::zeros((3, 0)).view()),
        "columns in phi is 0",
    );
    assert_refused(
        Phi::from_dense(array![[1.0, f64::NAN]].view()),
        "phi[0, 1] is NaN",
    );
    assert_refused(
        Phi::from_dense(array![[f64::INFINITY]].view()),
        "phi[0, 0] is inf",
    );
    assert_refused(Phi::from_sparse_rows(2, &[vec![(2, 1.0)]]), "row 0 is 2");
    assert_refused(
        Phi::from_sparse_rows(2, &[vec![(1, f64::NAN)]]),
        "phi[0, 1] is NaN",
    );

    let phi = Phi::identity(2).unwrap();
    assert_refused(
        phi.apply(Array1::zeros(3).view()),
        "expected 2 entries in x",
    );
    assert_refused(
        phi.correlate(Array1::zeros(1).view()),
        "expected 2 entries in r",
    );
    assert_refused(phi.best_column(array![0.0, f64::NAN].view()), "NaN");
    assert_refused(phi.column(2), "column is 2");
    assert_refused(
        System::new(phi.clone(), Array2::zeros((3, 1))),
        "expected 2 rows",
    );
    assert_refused(
        System::new(phi.clone(), array![[0.0], [f64::NAN]]),
        "y[1, 0] is NaN",
    );
    let system = System::new(phi, Array2::zeros((2, 1))).unwrap();
    assert_refused(system.clone().with_noise(array![-1.0]), "noise[0] is -1");
    assert_refused(system.with_noise(array![1.0, 1.0]), "expected 1 noise");
}

#[test]
fn arrays_past_a_limit_are_refused_before_they_are_copied() {
    // Any copy of these views would take gigabytes.
    let (one, ramp) = (array![1.0], Array1::range(1.0, 131_073.0, 1.0));
    let ones = |rows: usize, columns: usize| one.broadcast((rows, columns)).unwrap();
    let (rows, columns) = (1 << 16, ramp.len());
    let unequal = ramp.broadcast((rows, columns)).unwrap();
    assert_refused(Sensing::from_dense(unequal), "entries in phi");
    let cases: [(&dyn SparseDecoder<f64>, _, _, _); 5] = [
        (
            &LpBasisPursuit::default(),
            (rows, columns),
            (rows, 1),
            "linear program",
        ),
        (
            &LeastSquares::default(),
            (rows, rows),
            (rows, 1),
            "least squares",
        ),
        (&Omp::default(), (rows, columns), (3, 1), "rows in y"),
        (&Omp::default(), (rows, 2), (rows, 1 << 20), "entries in y"),
        (&Omp::default(), (2, 1 << 20), (2, 1 << 10), "entries in x"),
    ];
    for (decoder, phi, y, words) in cases {
        assert_refused(decoder.solve(ones(phi.0, phi.1), ones(y.0, y.1)), words);
    }
}

#[test]
fn decoders_refuse_plans_that_cannot_work() {
    let mut plan = Plan::default();
    for bad in [-0.1, 1.0, f64::NAN] {
        let stages: [&dyn Stage; 7] = [
            &BackProjection::default().tolerance(bad),
            &BasisPursuit::default().tolerance(bad),
            &Iht::new(1).tolerance(bad),
            &JointPursuit::default().tolerance(bad),
            &LeastSquares::default().tolerance(bad),
            &LpBasisPursuit::default().tolerance(bad),
            &Omp::default().tolerance(bad),
        ];
        for stage in stages {
            assert_refused(stage.check(&plan), "tolerance is");
        }
    }
    assert_refused(Iht::new(0).check(&plan), "sparsity is 0");
    assert_refused(
        Iht::new(1).max_iterations(0).check(&plan),
        "iterations is 0",
    );
    assert_refused(Omp::default().max_sparsity(0).check(&plan), "sparsity is 0");
    (plan.directions, plan.dim) = (Some(600), Some(100_000));
    assert_refused(LpBasisPursuit::default().check(&plan), "use `BasisPursuit`");
    assert_refused(LeastSquares::default().check(&plan), "at least 100000");
}

//! Measurements with errors, whose size is known well, badly or not at all.

use ndarray::{Axis, s};
use ridgefn::Real;
use ridgefn::decoder::{
    BasisPursuit, Iht, JointPursuit, LpBasisPursuit, Omp, SparseDecoder, Stop, System,
};

use super::{Planted, gaussian, length, rng, sparse_decoders};

/// Adds errors of the given share of each column, and reports them as `belief` times that.
fn noisy(planted: &Planted, share: f64, belief: f64) -> System<f64> {
    let errors = gaussian(planted.y.dim(), &mut rng(9));
    let noise = planted.y.map_axis(Axis(0), length) * share;
    let y = &planted.y + &errors / errors.map_axis(Axis(0), length) * &noise;
    System::new(planted.phi.clone(), y)
        .unwrap()
        .with_noise(noise * belief)
        .unwrap()
}

fn error_stays_near_the_noise<T: Real>(share: f64) {
    let planted = Planted::new(70, 200, 6, 3, 3);
    for belief in [0.0, 0.2, 1.0, 5.0] {
        let system = noisy(&planted, share, belief).cast::<T>();
        for decoder in sparse_decoders(6) {
            let ratio = planted.error(&decoder.decode(&system).unwrap()) / share;
            let name = decoder.name();
            // An l1 decoder that is told nothing must fit the noise, as must the LP's box.
            let fits_noise = name == "LpBasisPursuit" || (name == "BasisPursuit" && belief == 0.0);
            assert!(
                ratio < if fits_noise { 2.0 } else { 0.6 },
                "{name} at {share} x {belief}: {ratio}"
            );
        }
    }
}

#[test]
fn the_error_stays_near_the_noise_whatever_is_believed() {
    error_stays_near_the_noise::<f64>(1e-8);
    error_stays_near_the_noise::<f32>(1e-3);
    error_stays_near_the_noise::<f32>(1e-2);
}

#[test]
fn unknown_noise_is_reported_and_not_fitted() {
    let planted = Planted::new(100, 1000, 8, 5, 4);
    let decoders: [&dyn SparseDecoder<f64>; 2] = [&Omp::default(), &JointPursuit::default()];
    for decoder in decoders {
        for column in decoder.decode(&noisy(&planted, 1e-4, 0.0)).unwrap() {
            assert_eq!((column.indices.len(), column.stop), (8, Stop::NoiseFloor));
        }
    }
}

#[test]
fn a_stated_tolerance_is_met_and_overrules_the_system() {
    let planted = Planted::new(60, 200, 5, 3, 5);
    let system = noisy(&planted, 1e-3, 500.0);
    let decoders: [&dyn SparseDecoder<f64>; 5] = [
        &Omp::default().tolerance(0.01),
        &Iht::new(5).tolerance(0.01),
        &BasisPursuit::default().tolerance(0.01),
        &LpBasisPursuit::default().tolerance(0.01),
        &JointPursuit::default().tolerance(0.01),
    ];
    for decoder in decoders {
        for (column, y) in decoder
            .decode(&system)
            .unwrap()
            .iter()
            .zip(system.y().columns())
        {
            let residual =
                length((&y - planted.phi.apply(column.to_dense(200).view()).unwrap()).view());
            assert_eq!(column.stop, Stop::Converged, "{}", decoder.name());
            assert!(residual <= (0.01 + 1e-12) * length(y));
            assert!((column.residual - residual).abs() < 1e-12 * length(y));
        }
    }
}

#[test]
fn joint_pursuit_keeps_its_advantage_in_noise() {
    for (share, belief) in [
        (1e-8, 0.0),
        (1e-3, 0.0),
        (1e-3, 0.2),
        (1e-2, 1.0),
        (1e-2, 5.0),
    ] {
        let recovered = |&seed: &u64| {
            let planted = Planted::new(45, 1000, 10, 12, seed);
            planted.error(
                &JointPursuit::default()
                    .decode(&noisy(&planted, share, belief))
                    .unwrap(),
            ) < share
        };
        assert!(
            (0..20).filter(recovered).count() >= 19,
            "{share} x {belief}"
        );
    }
}

#[test]
fn joint_pursuit_finds_more_directions_than_guide_it_at_once() {
    // Twenty strong columns on one support hide ten weak ones on another.
    let phi = Planted::new(90, 400, 1, 1, 7).phi;
    let mut x = ndarray::Array2::zeros((400, 30));
    x.slice_mut(s![..20, ..20])
        .assign(&gaussian((20, 20), &mut rng(1)));
    x.slice_mut(s![100..110, 20..])
        .assign(&gaussian((10, 10), &mut rng(2)));
    let planted = Planted {
        y: phi.to_dense().dot(&x),
        phi,
        x,
    };
    let system = planted
        .system()
        .with_noise(ndarray::Array1::from_shape_fn(30, |j| {
            if j < 20 { 1e-9 } else { 1e-3 }
        }));
    assert!(planted.error(&JointPursuit::default().decode(&system.unwrap()).unwrap()) < 1e-12);
}

#[test]
fn noise_just_above_rounding_adds_no_entries() {
    fn run<T: Real>(rounding: f64) {
        let planted = Planted::new(120, 2000, 8, 6, 11);
        for factor in [1.3, 3.0, 10.0, 30.0] {
            let system = noisy(&planted, factor * rounding, 0.0).cast::<T>();
            for column in Omp::default().decode(&system).unwrap() {
                assert_eq!((column.indices.len(), column.stop), (8, Stop::NoiseFloor));
            }
        }
    }
    run::<f32>(2e-6);
    run::<f64>(6e-14);
}

#[test]
fn joint_pursuit_does_not_take_a_weak_group_for_noise() {
    for (columns, seed) in [1, 2, 4, 12]
        .into_iter()
        .flat_map(|n| (0..5).map(move |seed| (n, seed)))
    {
        let mut planted = Planted::new(120, 1000, 4, columns, seed);
        let weak = gaussian((14, columns), &mut rng(seed)).signum() * 1e-3;
        planted.x.slice_mut(s![500..514, ..]).assign(&weak);
        planted.y = planted.phi.to_dense().dot(&planted.x);
        let found = JointPursuit::default().decode(&noisy(&planted, 1e-7, 0.0));
        assert!(
            planted.error(&found.unwrap()) < 1e-6,
            "{columns} columns, seed {seed}"
        );
    }
}

#[test]
fn too_few_rows_are_not_a_success() {
    for (rows, sparsity) in [(8, 4), (30, 24)] {
        for (share, belief) in [(0.0, 0.0), (1e-2, 0.0), (1e-2, 1.0), (0.1, 1.0)] {
            for decoder in sparse_decoders::<f64>(sparsity) {
                let succeeds = |&seed: &u64| {
                    let system = noisy(&Planted::new(rows, 200, sparsity, 1, seed), share, belief);
                    decoder.decode(&system).unwrap()[0].stop.is_success()
                };
                let count = (0..10).filter(succeeds).count();
                assert!(
                    count <= 1,
                    "{} on {rows} rows at {share}: {count}",
                    decoder.name()
                );
            }
        }
    }
}

#[test]
fn basis_pursuit_succeeds_on_a_nearly_sparse_vector() {
    let phi = Planted::new(100, 1000, 1, 1, 0).phi.to_dense();
    let x = ndarray::Array2::from_shape_fn((1000, 1), |(j, _)| (j as f64 + 1.0).powi(-2));
    let found = BasisPursuit::default()
        .solve(phi.view(), phi.dot(&x).view())
        .unwrap();
    assert!(found.converged() && super::relative_error(&found.x, &x) < 0.05);
}

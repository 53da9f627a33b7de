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

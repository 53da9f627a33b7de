//! Active coordinates and Algorithms 1 and 2 against planted answers.

use ndarray::ArrayView1;
use rayon::prelude::*;
use ridgefn::decoder::{BasisPursuit, Iht, JointPursuit, LpBasisPursuit, Omp};
use ridgefn::oracle::ForwardDifference;
use ridgefn::problems::{PlantedRidge, cone, oscillating_sum};
use ridgefn::{Domain, Pipeline, Real, SparseDecoder, Verdict};

#[test]
fn algorithm_2_recovers_the_planted_ridge_for_exactly_the_stated_queries() {
    let problem = PlantedRidge::<f64>::sparse(1000, 3, 20, 1).unwrap();
    let mut calls = 0;
    let counted = |x: ArrayView1<f64>| {
        calls += 1;
        problem.value(x)
    };
    let fit = Pipeline::algorithm_2(3, 3, 140)
        .fit(counted, problem.domain())
        .unwrap();
    assert!(problem.error(fit.subspace()).unwrap() < 1e-5);
    assert_eq!(fit.verdict(), Verdict::Good);
    assert_eq!((fit.queries.sampling, fit.queries.check), (3 * 141, 2 * 56));
    assert_eq!((calls, fit.queries.total()), (535, 535));
}

#[test]
fn the_linear_program_recovers_it_from_as_few() {
    let problem = PlantedRidge::<f64>::sparse(1000, 3, 20, 1).unwrap();
    let pipeline = Pipeline::algorithm_2(3, 3, 140).decoder(LpBasisPursuit::default());
    let fit = pipeline
        .fit(|x| problem.value(x), problem.domain())
        .unwrap();
    assert!(problem.error(fit.subspace()).unwrap() < 1e-5);
    assert_eq!(
        (fit.verdict(), fit.queries.sampling),
        (Verdict::Good, 3 * 141)
    );
}

fn every_decoder_recovers<T: Real>(bound: f64) {
    let decoders: [Box<dyn SparseDecoder<T>>; 5] = [
        Box::new(Omp::default()),
        Box::new(Iht::new(10)),
        Box::new(JointPursuit::default()),
        Box::new(BasisPursuit::default()),
        Box::new(LpBasisPursuit::default()),
    ];
    let problem = PlantedRidge::<T>::sparse(400, 3, 10, 2).unwrap();
    for decoder in decoders {
        let name = decoder.name();
        let pipeline = Pipeline::algorithm_2(3, 8, 110).decoder(decoder);
        let fit = pipeline
            .fit(|x| problem.value(x), problem.domain())
            .unwrap();
        let error = problem.error(fit.subspace()).unwrap().f64();
        assert!(error < bound, "{name} in {}: {error}", T::NAME);
        assert_eq!(fit.verdict(), Verdict::Good, "{name} in {}", T::NAME);
    }
}

#[test]
fn every_sparse_decoder_recovers_in_both_precisions() {
    every_decoder_recovers::<f64>(1e-5);
    every_decoder_recovers::<f32>(2e-2);
}

fn algorithm_1_on_the_ball<T: Real>(bound: f64) {
    let (problem, ball) = (
        PlantedRidge::<T>::sparse(500, 1, 5, 3).unwrap(),
        Domain::ball(500).unwrap(),
    );
    let mut radii = Vec::new();
    let f = |x: ArrayView1<T>| {
        radii.push(x.dot(&x).sqrt().f64());
        problem.value(x)
    };
    let fit = Pipeline::algorithm_1(4, 60).fit(f, &ball).unwrap();
    assert!(problem.error(fit.subspace()).unwrap().f64() < bound);
    assert_eq!(
        (fit.verdict(), fit.queries.sampling),
        (Verdict::Good, 4 * 61)
    );
    assert!(radii[..4].iter().all(|radius| (radius - 1.0).abs() < 1e-5));
    assert!(
        radii
            .iter()
            .all(|&radius| radius <= 1.0 + Domain::BALL_MARGIN)
    );
}

#[test]
fn algorithm_1_samples_the_sphere_and_recovers_the_direction() {
    algorithm_1_on_the_ball::<f64>(1e-6);
    algorithm_1_on_the_ball::<f32>(5e-3);
}

#[test]
fn too_few_directions_or_too_low_a_rank_fail_the_check() {
    for seed in 0..10 {
        let problem = PlantedRidge::<f64>::sparse(1000, 3, 20, seed).unwrap();
        // On the ball, the third direction holds only 0.9e-3 to 4e-3 of the squared gradient.
        for (domain, tolerance) in [
            (problem.domain(), 1e-3),
            (&Domain::ball(1000).unwrap(), 3e-4),
        ] {
            let designs = [
                Pipeline::algorithm_2(3, 3, 40),
                Pipeline::algorithm_2(2, 6, 200),
                Pipeline::algorithm_1(1, 200),
            ];
            for (design, pipeline) in designs.into_iter().enumerate() {
                let fit = pipeline
                    .decoder(Omp::default())
                    .tolerance(tolerance)
                    .seed(seed)
                    .fit(|x| problem.value(x), domain)
                    .unwrap();
                assert_eq!(
                    fit.verdict(),
                    Verdict::Partial,
                    "design {design}, seed {seed}\n{fit}"
                );
            }
        }
    }
}

#[test]
fn too_high_a_rank_gives_the_true_one_and_says_so() {
    let problem = PlantedRidge::<f64>::sparse(1000, 3, 20, 4).unwrap();
    let fit = Pipeline::algorithm_2(5, 8, 200)
        .fit(|x| problem.value(x), problem.domain())
        .unwrap();
    assert!(problem.error(fit.subspace()).unwrap() < 1e-5);
    assert!(fit.to_string().contains("Only 3 of the 5 directions"));
}

#[test]
fn without_a_check_the_verdict_is_unconfirmed() {
    let problem = PlantedRidge::<f64>::sparse(100, 1, 3, 5).unwrap();
    let pipeline = Pipeline::algorithm_1(2, 40).check_points(0);
    let fit = pipeline
        .fit(|x| problem.value(x), problem.domain())
        .unwrap();
    assert_eq!(
        (fit.verdict(), fit.queries.total()),
        (Verdict::Unconfirmed, 82)
    );
}

#[test]
fn the_thread_count_changes_nothing() {
    let problem = PlantedRidge::<f64>::sparse(3000, 3, 15, 6).unwrap();
    let pipeline = Pipeline::algorithm_2(3, 9, 160).seed(9).build().unwrap();
    let subspaces = [1, 2, 5].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        let mut f = ridgefn::Parallel(|x: ArrayView1<f64>| problem.value(x));
        let fit = pool
            .install(|| pipeline.fit_function(&mut f, problem.domain()))
            .unwrap();
        (fit.subspace().clone(), fit.check)
    });
    assert_eq!(subspaces[0], subspaces[1]);
    assert_eq!(subspaces[0], subspaces[2]);
}

#[test]
fn active_coordinate_rates_match_an_independent_simulation() {
    const TRIALS: u64 = 120;
    let domain = Domain::boxed([(0.0, 1.0); 1000]).unwrap();
    let cone = (cone as fn(ArrayView1<f64>) -> f64, 2..4);
    let waves = (oscillating_sum as fn(ArrayView1<f64>) -> f64, 20..40);
    // Rates over 400 trials in NumPy, with the talk's eps = 0.1.
    let cases = [
        (&cone, 6, 20, 0.06),
        (&cone, 12, 60, 0.45),
        (&cone, 30, 100, 0.79),
        (&waves, 5, 80, 0.0),
        (&waves, 25, 200, 0.39),
    ];
    for ((f, active), points, directions, expected) in cases {
        let exact = |&seed: &u64| {
            let fit = Pipeline::active_coordinates(active.len(), points, directions)
                .oracle(ForwardDifference::with_step(
                    0.2 / (directions as f64).sqrt(),
                ))
                .check_points(0)
                .seed(seed)
                .fit(f, &domain);
            fit.unwrap()
                .subspace()
                .basis()
                .inputs()
                .iter()
                .copied()
                .eq(active.clone())
        };
        let rate = (0..TRIALS).into_par_iter().filter(exact).count() as f64 / TRIALS as f64;
        let variance: f64 = expected * (1.0 - expected) * (1.0 / TRIALS as f64 + 1.0 / 400.0);
        assert!(
            (rate - expected).abs() <= 3.0 * variance.sqrt(),
            "({points}, {directions}): {rate}"
        );
    }
}

#[test]
fn the_report_names_a_spare_input_and_a_short_budget() {
    let (f, domain) = (
        |x: ArrayView1<f64>| (x[3] + x[9]).sin(),
        Domain::cube(200).unwrap(),
    );
    let report = |pipeline: ridgefn::PipelineBuilder| pipeline.fit(f, &domain).unwrap().to_string();
    assert!(report(Pipeline::active_coordinates(3, 6, 120)).contains("hardly stands out"));
    assert!(!report(Pipeline::active_coordinates(2, 6, 120)).contains("note"));
    assert!(
        report(Pipeline::algorithm_2(1, 6, 40).budget(50)).contains("1 of the design's 6 points")
    );
}

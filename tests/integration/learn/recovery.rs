//! The rank, the support and the step are found unaided, for few queries.

use ndarray::ArrayView1;
use ridgefn::decoder::{BasisPursuit, Iht, JointPursuit, LpBasisPursuit, Omp};
use ridgefn::oracle::{CentralDifference, ExactGradient, ForwardDifference, NoiseAwareDifference};
use ridgefn::problems::PlantedRidge;
use ridgefn::sampler::{Design, Points, Probes};
use ridgefn::{Pipeline, Real, SparseDecoder, Verdict, WithGradient};

use super::cases::{Case, SOLVABLE};
use super::directions_only;

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// The median queries and error on a row of the benchmark, where every verdict must be good.
fn medians(row: usize, seeds: u64) -> (f64, f64) {
    let ((name, case), _) = SOLVABLE[row];
    let run = |seed| {
        let case = case(seed);
        let fit = case.fit(directions_only(seed));
        assert_eq!(fit.verdict(), Verdict::Good, "{name}, seed {seed}\n{fit}");
        (fit.queries.total() as f64, case.error(&fit))
    };
    let (queries, errors) = (0..seeds).map(run).unzip();
    (median(queries), median(errors))
}

#[test]
fn the_sparse_and_dense_problems_are_solved_within_their_targets() {
    let targets = [
        (190.0, 1e-4, 5),
        (290.0, 1e-4, 5),
        (380.0, 1e-4, 5),
        (480.0, 1e-4, 1),
        (350.0, 1e-4, 5),
        (420.0, 3e-3, 61),
        (320.0, 1e-4, 5),
    ];
    for (row, (most_queries, largest_error, seeds)) in targets.into_iter().enumerate() {
        let (queries, error) = medians(row, seeds);
        assert!(queries <= most_queries, "row {row}: {queries}");
        assert!(error <= largest_error, "row {row}: {error}");
    }
}

#[test]
fn the_compressible_problem_is_solved_within_its_target() {
    let (queries, error) = medians(7, 200);
    assert!(queries <= 460.0 && error <= 1e-2, "{queries}, {error}");
}

#[track_caller]
fn assert_solved<T: Real>(case: &Case, seed: u64, bound: f64) {
    let fit = case.fit(directions_only::<T>(seed));
    let error = case.distance(&fit);
    let run = format!("{}, ball {}, seed {seed}", T::NAME, case.domain.is_ball());
    assert_eq!(fit.verdict(), Verdict::Good, "{run}\n{fit}");
    assert!(error < bound, "{run}: {error}\n{fit}");
}

#[test]
fn boxes_and_balls_are_learned_in_both_precisions() {
    for seed in 0..4 {
        let case = || Case::planted(500, 3, 12, seed);
        for case in [case(), case().on_ball()] {
            assert_solved::<f64>(&case, seed, 1e-4);
            assert_solved::<f32>(&case, seed, 2e-2);
        }
    }
}

#[test]
fn one_two_or_three_inputs_are_enough() {
    for (dim, rank) in [(1, 1), (2, 1), (3, 1), (3, 2)] {
        for seed in 0..8 {
            let case = || Case::planted(dim, rank, dim, seed);
            for case in [case(), case().on_ball()] {
                assert_solved::<f64>(&case, seed, 1e-5);
                assert_solved::<f32>(&case, seed, 2e-2);
            }
        }
    }
}

#[test]
fn the_rank_has_no_cap() {
    for rank in [13, 24] {
        assert_solved::<f64>(&Case::planted(300, rank, 40, 1), 1, 1e-4);
    }
}

#[test]
fn dense_directions_cost_about_k_d() {
    for (dim, rank) in [(300, 1), (200, 3)] {
        let case = Case::planted(dim, rank, dim, 2);
        let fit = case.fit(directions_only::<f64>(2));
        assert!(case.distance(&fit) < 1e-4, "{fit}");
        assert!(fit.queries.sampling <= rank * (dim + 10), "{fit}");
    }
}

#[test]
fn the_noise_is_measured() {
    for noise in [1e-9, 1e-6, 1e-3] {
        let measure = |seed| {
            let case = Case::planted(100, 1, 4, seed).noisy(noise);
            case.fit(directions_only::<f64>(seed)).noise.unwrap()
        };
        let ratio = median((0..5).map(measure).collect()) / noise;
        assert!((0.5..2.0).contains(&ratio), "{noise}: {ratio}");
    }
}

#[test]
fn presets_take_the_noise_aware_oracle() {
    let case = || Case::planted(300, 2, 6, 3);
    for case in [
        case().six_digits(),
        case().noisy(1e-5),
        case().failing(0.05),
    ] {
        let preset = Pipeline::<f64>::algorithm_2(2, 8, 80).oracle(NoiseAwareDifference);
        let fit = case.fit(preset);
        assert_eq!(fit.verdict(), Verdict::Good, "{fit}");
        assert!(case.distance(&fit) < 1e-2, "{fit}");
    }
    let ball = Case::planted(300, 1, 5, 3).on_ball().six_digits();
    let fit = ball.fit(Pipeline::<f32>::algorithm_1(4, 70).oracle(NoiseAwareDifference));
    assert!(ball.distance(&fit) < 1e-2, "{fit}");
}

#[test]
fn other_decoders_and_oracles_fit_in() {
    let case = Case::planted(200, 2, 8, 4);
    let decoders: [Box<dyn SparseDecoder<f64>>; 5] = [
        Box::new(Omp::default()),
        Box::new(Iht::new(8)),
        Box::new(JointPursuit::default()),
        Box::new(BasisPursuit::default()),
        Box::new(LpBasisPursuit::default()),
    ];
    let pipelines = decoders.map(|decoder| directions_only(4).decoder(decoder));
    for pipeline in pipelines.into_iter().chain([
        directions_only(4).oracle(ForwardDifference::default()),
        directions_only(4).oracle(CentralDifference::default()),
    ]) {
        let fit = case.fit(pipeline.clone());
        assert_eq!(fit.verdict(), Verdict::Good, "{pipeline:?}\n{fit}");
        assert!(case.distance(&fit) < 1e-4, "{pipeline:?}\n{fit}");
    }
}

#[test]
fn a_supplied_gradient_is_paid_for_once_at_each_point() {
    let problem = PlantedRidge::<f64>::sparse(1000, 3, 20, 5).unwrap();
    let mut f = WithGradient(
        |x: ArrayView1<f64>| problem.value(x),
        |x: ArrayView1<f64>| problem.gradient(x),
    );
    let pipeline = directions_only(5).oracle(ExactGradient);
    let fit = (pipeline.build().unwrap())
        .fit_function(&mut f, problem.domain())
        .unwrap();
    assert!(problem.error(fit.subspace()).unwrap() < 1e-10, "{fit}");
    assert_eq!(fit.queries.sampling, 3, "{fit}");

    // A budget is not spent on slopes that the gradient gives for nothing.
    let pipeline = directions_only(5).oracle(ExactGradient).budget(20);
    let fit = (pipeline.build().unwrap())
        .fit_function(&mut f, problem.domain())
        .unwrap();
    assert!(problem.error(fit.subspace()).unwrap() < 1e-10, "{fit}");
}

#[test]
fn a_fixed_design_can_replace_the_sampler() {
    let case = Case::planted(300, 2, 6, 2);
    let design = Design::new(Points::Uniform(4), Probes::Signs(70));
    let fit = case.fit(Pipeline::<f64>::learn().sampler(design));
    assert!(
        fit.verdict() == Verdict::Good && case.distance(&fit) < 1e-5,
        "{fit}"
    );
}

fn eigenvalues_are_those_of_the_domain<T: Real>() {
    for seed in 0..8 {
        // The gradient is (2 y_1, 1), and each coordinate has the variance 1/3.
        let case = Case::profile(2, 10, seed, |y| y[0].powi(2) + y[1]);
        let fit = case.fit(directions_only::<T>(seed));
        let ratios = &fit.eigenvalues().slice(ndarray::s![..2]) / &ndarray::array![4.0 / 3.0, 1.0];
        assert!(
            ratios.iter().all(|ratio| (ratio - 1.0).abs() < 0.05),
            "{fit}"
        );
        assert_eq!(fit.queries.profile, 0);
    }
}

#[test]
fn eigenvalues_need_no_profile() {
    eigenvalues_are_those_of_the_domain::<f32>();
    eigenvalues_are_those_of_the_domain::<f64>();
}

//! Every stage in the library passes, in both precisions.

use ridgefn::Domain;
use ridgefn::conformance::*;
use ridgefn::decoder::*;
use ridgefn::estimator::*;
use ridgefn::ndarray::array;
use ridgefn::oracle::*;
use ridgefn::sampler::*;
use ridgefn::synthesizer::*;

macro_rules! assert_conform {
    ($check:ident: $($stage:expr),+ $(,)?) => {
        let results = [$($check::<f32>($stage), $check::<f64>($stage)),+];
        let reports: Vec<Report> = results.into_iter().filter_map(Result::err).collect();
        assert!(reports.is_empty(), "{reports:#?}");
    };
}

#[test]
fn samplers() {
    assert_conform!(check_sampler:
        Design::new(Points::Standard(3), Probes::Signs(10)),
        Design::new(Points::Uniform(1), Probes::Gaussian(4)),
        Design::new(Points::Sphere(2), Probes::Axes),
        Design::new(Points::Ball(2), Probes::Signs(10)),
        Diagonal::new(16),
        Adaptive::default(),
        Adaptive::for_sums(10),
    );
    let domain = Domain::boxed([(1.0, 3.0), (2.0, 2.0), (-5.0, 0.0)]).unwrap();
    let given = Design::new(Points::Given(array![[3.0, 2.0, -1.0]]), Probes::Axes);
    check_sampler_on::<f32>(given.clone(), &domain).unwrap();
    check_sampler_on::<f64>(given, &domain).unwrap();
}

#[test]
fn oracles() {
    assert_conform!(check_oracle:
        ForwardDifference::default(),
        ForwardDifference::with_step(1e-2),
        CentralDifference::default(),
        NoiseAwareDifference,
        ExactGradient,
        SecondDifference::forward(),
        SecondDifference::central().retries(2),
    );
}

#[test]
fn decoders() {
    assert_conform!(check_decoder:
        BackProjection::default(),
        BasisPursuit::default(),
        Iht::new(1),
        Iht::new(8),
        JointPursuit::default(),
        LeastSquares::default(),
        LpBasisPursuit::default(),
        Omp::default(),
        SparseBayes,
    );
}

#[test]
fn estimators() {
    assert_conform!(check_estimator:
        LargestColumn,
        LargestRows::new(2),
        LargestRows::new(10),
        TruncatedSvd::automatic(),
        TruncatedSvd::with_rank(1),
        TruncatedSvd::with_rank(5),
        SpectralAscent::new(1),
        SpectralAscent::new(4),
        JointDiagonalisation,
    );
}

#[test]
fn synthesizers() {
    assert_conform!(check_synthesizer:
        Restriction,
        DiagonalInterpolation::new(12),
        DualBasis::default(),
        PolynomialFit::default(),
        RidgeSum::default(),
        Surrogate,
    );
}

//! A stage with one flaw breaks the rule against it, and no other.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use ridgefn::conformance::Rule::{self, *};
use ridgefn::conformance::{
    Report, check_decoder, check_estimator, check_oracle, check_sampler, check_synthesizer,
};
use ridgefn::decoder::{Column, Omp, Stop, System};
use ridgefn::estimator::TruncatedSvd;
use ridgefn::function::Evaluator;
use ridgefn::model::{Profile, ProfileFunction};
use ridgefn::ndarray::{Array1, Array2, ArrayView2, array};
use ridgefn::sampler::{Lab, Points, Probes};
use ridgefn::sensing::Sensing;
use ridgefn::synthesizer::DualBasis;
use ridgefn::{
    Context, Derivatives, DirectionalOracle, Directions, Error, Model, Plan, Result,
    RidgeSynthesizer, Sampler, Samples, SparseDecoder, Stage, Subspace, SubspaceEstimator,
};

/// It implements all five traits, rightly but for its flaw.
struct Flawed {
    flaw: Option<Rule>,
    runs: AtomicUsize,
}

impl Flawed {
    fn new(flaw: impl Into<Option<Rule>>) -> Self {
        let (flaw, runs) = (flaw.into(), AtomicUsize::new(0));
        Self { flaw, runs }
    }

    fn has(&self, flaw: Rule) -> bool {
        self.flaw == Some(flaw)
    }

    /// `wrong` if it has the flaw, and otherwise `right`.
    fn pick<V>(&self, flaw: Rule, wrong: V, right: V) -> V {
        if self.has(flaw) { wrong } else { right }
    }

    /// Nearly 1, and with that flaw different each time.
    fn drift(&self) -> f64 {
        assert!(!self.has(Runs), "an index is out of bounds");
        1.0 + self.pick(Reproducible, 1e-14, 0.0) * self.runs.fetch_add(1, Relaxed) as f64
    }

    fn refuse(&self, flaw: Rule, when: bool) -> Result<()> {
        match self.has(flaw) && when {
            true => Err(Error::invalid(
                "the input",
                "unusual",
                "I expected otherwise",
            )),
            false => Ok(()),
        }
    }
}

impl Stage for Flawed {}

impl SparseDecoder<f64> for Flawed {
    fn decode(&self, system: &System<f64>) -> Result<Vec<Column<f64>>> {
        self.refuse(Degenerate, system.y().is_empty())?;
        let mut columns = Omp::default().decode(system)?;
        for (column, y) in columns.iter_mut().zip(system.y().columns()) {
            let factor = self.pick(Accuracy, 0.5, self.drift());
            let kept = column
                .entries()
                .filter(|entry| entry.1.abs() > self.pick(Scale, 1e-12, 0.0));
            *column = Column::new(
                kept.map(|(at, value)| (at, value * factor)),
                0.0,
                Stop::Stalled,
            );
            let residual = &y
                - system
                    .phi()
                    .apply(column.to_dense(system.phi().columns()).view())?;
            column.residual = residual.dot(&residual).sqrt() + self.pick(Honesty, 1.0, 0.0);
        }
        columns.truncate(self.pick(Shape, 1, usize::MAX));
        Ok(columns)
    }
}

impl SubspaceEstimator<f64> for Flawed {
    fn estimate(&self, x: &Derivatives<f64>, cx: &Context) -> Result<Subspace<f64>> {
        let guess = || Directions::new(cx.dim(), vec![1, 4], array![[0.6, -0.8]]);
        if self.has(Accuracy) || (self.has(Degenerate) && x.rows().is_empty()) {
            return Subspace::new(guess()?, array![1.0]);
        }
        if self.has(Scale) && x.values().iter().all(|value| value.abs() < 1e-12) {
            return Ok(Subspace::empty(cx.dim()));
        }
        let basis = TruncatedSvd::automatic().estimate(x, cx)?.basis().clone();
        Subspace::new(basis, array![self.drift(), self.pick(Shape, 2.0, 0.5)])
    }
}

impl DirectionalOracle<f64> for Flawed {
    fn reach(&self, _: &mut Evaluator<f64>) -> Result<f64> {
        Ok(self.pick(Domain, 0.0, 1e-6))
    }

    fn measure(
        &self,
        f: &mut Evaluator<f64>,
        points: ArrayView2<f64>,
        phi: &Sensing<f64>,
    ) -> Result<System<f64>> {
        self.refuse(Degenerate, points.is_empty())?;
        let (rows, mut y, mut noise) = (phi.to_dense(), Array2::zeros((phi.rows(), 0)), vec![]);
        for point in points.rows().into_iter().skip(self.pick(Shape, 1, 0)) {
            let values = f.values(phi.rows() + 1, |index| match index {
                0 => point.to_owned(),
                _ => &point + &rows.row(index - 1) * 1e-6,
            })?;
            let stand_in = self.pick(
                if f.remaining() == 0 {
                    Budget
                } else {
                    FailedRuns
                },
                Some(0.0),
                None,
            );
            let values: Option<Vec<f64>> = values.iter().map(|value| value.or(stand_in)).collect();
            let Some(values) = values else { continue };
            let factor = 1e6 * self.pick(Accuracy, -1.0, self.drift());
            let floor = self.pick(Scale, 1e-15, 0.0);
            let rises = values[1..].iter().map(|value| value - values[0]);
            let slopes: Array1<f64> = rises
                .map(|rise| {
                    if rise.abs() < floor {
                        0.0
                    } else {
                        rise * factor
                    }
                })
                .collect();
            noise.push(slopes.dot(&slopes).sqrt() * self.pick(Honesty, 0.0, 1e-5));
            y.push_column(slopes.view()).unwrap();
        }
        System::new(phi.clone(), y)?.with_noise(noise.into())
    }
}

impl Sampler<f64> for Flawed {
    fn describe(&self, plan: &mut Plan) {
        plan.points = Some(self.pick(Honesty, 5, 2));
    }

    fn sample(&self, lab: &mut Lab<f64>, cx: &Context) -> Result<()> {
        let points = Points::Uniform(2).draw(cx)? * self.drift().powi(1_000_000_000).recip();
        let centre = Array1::from_elem(cx.dim(), self.pick(Domain, 2.0, 0.1));
        let value = lab.evaluator().values(1, |_| centre.clone())?[0];
        self.refuse(Degenerate, value == Some(0.0))?;
        self.refuse(Scale, value > Some(1e9))?;
        let system = match lab.measure(points, &Probes::Signs(8).draw(cx)?) {
            Err(Error::FunctionFailed { .. }) if self.has(FailedRuns) => {
                System::new(Probes::Signs(8).draw(cx)?, Array2::zeros((8, 2)))?
            }
            system => system?,
        };
        self.refuse(Budget, system.y().ncols() < 2)?;
        let y = &system.y() * self.pick(Accuracy, 2.0, 1.0);
        if !self.has(Shape) {
            lab.keep(System::new(system.phi().clone(), y)?);
        }
        Ok(())
    }
}

/// Another model's profile, with the flaw.
#[derive(Debug)]
struct Altered {
    profile: Profile,
    factor: f64,
    flaw: Option<Rule>,
}

impl ProfileFunction for Altered {
    fn values(&self, y: ArrayView2<f64>) -> Array1<f64> {
        let values = self.profile.function().unwrap().values(y) * self.factor;
        match self.flaw {
            Some(Bounded) => values + y.column(0).powi(2) * 1e-6,
            Some(Shape) => array![values[0]],
            _ => values,
        }
    }

    fn gradients(&self, y: ArrayView2<f64>) -> Array2<f64> {
        let sign = if self.flaw == Some(Honesty) {
            -1.0
        } else {
            1.0
        };
        self.profile.function().unwrap().gradients(y) * self.factor * sign
    }
}

impl RidgeSynthesizer<f64> for Flawed {
    fn synthesize(
        &self,
        subspace: &Subspace<f64>,
        paid: &Samples<f64>,
        f: &mut Evaluator<f64>,
        cx: &Context,
    ) -> Result<Model<f64>> {
        let value = f.values(1, |_| {
            Array1::from_elem(cx.dim(), self.pick(Domain, 2.0, 0.1))
        })?[0];
        let model = DualBasis::with_degree(5).synthesize(subspace, paid, f, cx)?;
        self.refuse(Degenerate, subspace.rank() == 0)?;
        self.refuse(Scale, value > Some(1e9))?;
        self.refuse(Budget, f.remaining() == 0)?;
        let is_spoilt = self.has(Accuracy) || (self.has(FailedRuns) && !f.failures().is_empty());
        let profile = Altered {
            profile: model.profile().clone(),
            factor: if is_spoilt { 0.8 } else { self.drift() },
            flaw: self.flaw,
        };
        Model::new(
            cx.domain.clone(),
            model.subspace().clone(),
            Profile::Custom(Arc::new(profile)),
        )
    }
}

const COMMON: [Rule; 6] = [Runs, Shape, Accuracy, Scale, Degenerate, Reproducible];
const CALLING_F: [Rule; 4] = [Honesty, Domain, Budget, FailedRuns];

#[track_caller]
fn assert_catches(check: fn(Flawed) -> Result<(), Report>, flaws: &[Rule]) {
    check(Flawed::new(None)).unwrap();
    for &flaw in COMMON.iter().chain(flaws) {
        let report = check(Flawed::new(flaw)).expect_err(&format!("{flaw:?} went unnoticed"));
        let rules = report.violations.iter().map(|violation| violation.rule);
        assert!(rules.eq([flaw]), "expected {flaw:?} alone: {report}");
    }
}

#[test]
fn decoders() {
    assert_catches(check_decoder::<f64>, &[Honesty]);
}

#[test]
fn estimators() {
    assert_catches(check_estimator::<f64>, &[]);
}

#[test]
fn oracles() {
    assert_catches(check_oracle::<f64>, &CALLING_F);
}

#[test]
fn samplers() {
    assert_catches(check_sampler::<f64>, &CALLING_F);
}

#[test]
fn synthesizers() {
    assert_catches(
        check_synthesizer::<f64>,
        &[&CALLING_F[..], &[Bounded]].concat(),
    );
}

#[test]
fn a_stage_that_refuses_every_problem_does_not_pass() {
    let report = check_estimator::<f32>(TruncatedSvd::with_rank(0)).unwrap_err();
    let expected = "TruncatedSvd does not conform in f32:\n  Runs: it refused every problem, \
        as on one ridge: the rank is 0, but it must be at least 1";
    assert_eq!(format!("{report:?}"), expected);
}

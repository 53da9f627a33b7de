use ridgefn::decoder::Omp;
use ridgefn::oracle::{Difference, NoiseAwareDifference};
use ridgefn::study::{Comparison, Experiment, Parameter, Problem, Study};
use ridgefn::{DirectionalOracle, Pipeline, PipelineBuilder, Real, Result};

fn design<T: Real>(
    oracle: impl DirectionalOracle<T> + 'static,
) -> (Problem<T>, PipelineBuilder<T>) {
    let pipeline = Pipeline::algorithm_2(2, 6, 60).decoder(Omp::default());
    (Problem::planted(100, 2, 6), pipeline.oracle(oracle))
}

fn compare(
    oracle: impl DirectionalOracle<f32> + DirectionalOracle<f64> + Copy + 'static,
) -> Result<Comparison> {
    Study::new(9).compare(&Experiment::precisions(design(oracle), design(oracle))?)
}

fn the_error_is_v_shaped_with_the_automatic_step_near_its_foot<const CENTRAL: bool>() -> Result<()>
{
    let steps = (-26..=-2).map(|half_power| 10_f64.powf(f64::from(half_power) / 2.0));
    let sweep = Study::new(9).sweep(Parameter::new("step", steps), |step| {
        let oracle = Difference::<CENTRAL>::with_step(step);
        Experiment::precisions(design(oracle), design(oracle))
    })?;
    let automatic = compare(Difference::<CENTRAL>::default())?;
    let noise_aware = compare(NoiseAwareDifference)?;
    for name in ["f32 f, f32 solver", "f64 f, f64 solver"] {
        let errors: Vec<f64> = (sweep.rows_of(name)?.iter())
            .filter_map(|(_, row)| row.error())
            .collect();
        let least = errors.iter().copied().fold(f64::INFINITY, f64::min);
        assert!(
            errors[0].min(errors[errors.len() - 1]) > 10.0 * least,
            "{name}: {errors:?}"
        );
        assert!(
            automatic.get(name)?.error().unwrap() < 10.0 * least,
            "{name}: {least}\n{automatic}"
        );
        // It takes the cheaper forward stencil when that meets the tolerance.
        assert!(
            CENTRAL || noise_aware.get(name)?.error().unwrap() < 10.0 * least,
            "{name}: {least}\n{noise_aware}"
        );
    }
    Ok(())
}

#[test]
fn automatic_steps_come_within_ten_times_the_least_error() -> Result<()> {
    the_error_is_v_shaped_with_the_automatic_step_near_its_foot::<false>()?;
    the_error_is_v_shaped_with_the_automatic_step_near_its_foot::<true>()
}

#[test]
fn the_rounding_of_f_is_told_from_that_of_the_solver() -> Result<()> {
    let results = compare(Difference::<true>::default())?;
    let errors: Vec<f64> = results.rows().filter_map(|(_, row)| row.error()).collect();
    let [both_single, single_f, single_solver, both_double] = errors[..] else {
        panic!("{results}")
    };
    assert!((0.8..1.25).contains(&(both_single / single_f)), "{results}");
    assert!(
        (1e-8..1e-6).contains(&single_solver) && single_f > 3.0 * single_solver,
        "{results}"
    );
    assert!(both_double < 1e-9, "{results}");
    Ok(())
}

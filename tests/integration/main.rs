//! All integration tests, in one binary because linking is slow.

mod cohen;
mod conformance;
mod decoders;
mod extremes;
mod learn;
mod learn_sum;
mod models;
mod pipeline;
mod studies;
mod sums;
mod tables;
mod theory;

/// Property tests are seeded, so that a failure repeats, and leave no files behind.
fn seeded(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(2015),
        failure_persistence: None,
        ..Default::default()
    }
}

#[track_caller]
fn assert_error<V>(result: ridgefn::Result<V>, part: &str) {
    match result {
        Ok(_) => panic!("expected an error with {part:?}"),
        Err(error) => assert!(
            error.to_string().contains(part),
            "{part:?} is not in: {error}"
        ),
    }
}

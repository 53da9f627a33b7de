//! All integration tests, in one binary because linking is slow.

mod cohen;
mod conformance;
mod decoders;
mod extremes;
mod learn;
mod learn_sum;
mod limits;
mod manual;
mod models;
mod pipeline;
mod studies;
mod sums;
mod tables;
mod theory;

/// Every refusal of an absurd size, and all the rest, must do with this much memory.
#[global_allocator]
static HEAP: cap::Cap<std::alloc::System> = cap::Cap::new(std::alloc::System, 1_000_000_000);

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

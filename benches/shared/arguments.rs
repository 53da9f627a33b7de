//! The command line of the benchmarks that repeat over seeds.

use std::ops::Range;

/// Far from the seeds of the tests.
const FIRST_SEED: u64 = 100_000;

/// From `[SEEDS] [FIRST_SEED] [PART OF A NAME]`, with `count` seeds by default.
pub fn seeds_and_name(count: u64) -> (Range<u64>, String) {
    let mut arguments = std::env::args()
        .skip(1)
        .filter(|argument| argument != "--bench");
    let mut number = |default| {
        arguments
            .next()
            .map_or(default, |text| text.parse().expect("a whole number"))
    };
    let (count, first) = (number(count), number(FIRST_SEED));
    (first..first + count, arguments.next().unwrap_or_default())
}

//! Processor time and peak heap of each entry point, at a usual size and at ten times that. f is
//! free, so the time is the library's.
//!
//! `cargo bench --bench scaling -- [PART OF A NAME]`

mod jobs;

use std::time::Duration;

use cpu_time::ProcessTime;
use jobs::Job;
use peak_alloc::PeakAlloc;

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

/// A job is repeated until it has had this long, and its quickest run counts.
const TIME_FOR_A_JOB: Duration = Duration::from_millis(500);

struct Cost {
    milliseconds: f64,
    megabytes: f64,
    outcome: String,
}

fn cost(job: Job) -> ridgefn::Result<Cost> {
    let (held, begun) = (HEAP.current_usage(), ProcessTime::now());
    let (mut least, mut outcome) = (Duration::MAX, String::new());
    HEAP.reset_peak_usage();
    while least == Duration::MAX || begun.elapsed() < TIME_FOR_A_JOB {
        let started = ProcessTime::now();
        outcome = job()?;
        least = least.min(started.elapsed());
    }
    Ok(Cost {
        milliseconds: 1e3 * least.as_secs_f64(),
        megabytes: (HEAP.peak_usage() - held) as f64 / 1e6,
        outcome,
    })
}

fn main() -> ridgefn::Result<()> {
    let wanted = std::env::args().skip(1).find(|word| word != "--bench");
    let wanted = wanted.unwrap_or_default();
    println!(
        "{:<36}{:>7}{:>9}{:>9}{:>7}{:>8}{:>8}  queries and verdict",
        "job", "n", "ms", "at 10 n", "ratio", "MB", "at 10 n"
    );
    for (name, size, job) in jobs::ALL {
        if !name.contains(&wanted) {
            continue;
        }
        let (small, large) = (cost(job(*size)?)?, cost(job(10 * size)?)?);
        let row = format!(
            "{name:<36}{size:>7}{:>9.2}{:>9.1}{:>7.1}{:>8.1}{:>8.1}  {:<14}{}",
            small.milliseconds,
            large.milliseconds,
            large.milliseconds / small.milliseconds,
            small.megabytes,
            large.megabytes,
            small.outcome,
            large.outcome,
        );
        println!("{}", row.trim_end());
    }
    Ok(())
}

//! Decides from earlier runs whether the next is worth sharing, and worth timing job by job.

/// Jobs that average less than this cost more to hand to another core than to run.
const HAND_OVER_NANOS: u64 = 200;
/// Timing a job takes two clock reads, which is about 1% of a job this long.
const CHEAP_TO_TIME_NANOS: u64 = 5_000;
/// Shorter jobs are timed on one run in this many.
const RUNS_PER_TIMING: u64 = 128;
/// A graph this small is always timed: all its clock reads take a few microseconds.
const FEW_JOBS: u64 = 64;
/// Sharing stops only after this many cheap runs in a row, so that a graph with quiet frames keeps its workers.
const CHEAP_RUNS_BEFORE_SERIAL: u32 = 8;

/// What a run showed, in nanoseconds.
pub(super) enum Measured {
    /// The jobs' own time: the sum of their times, or the length of a run on one thread.
    Work(u64),
    /// The length of a shared run. It includes the cost of sharing, so it cannot show that sharing pays.
    SharedRun(u64),
}

#[derive(Default)]
pub(super) struct Pace {
    runs: u64,
    nanos_per_job: u64,
    cheap_runs: u32,
}

impl Pace {
    pub(super) fn runs(&self) -> u64 {
        self.runs
    }

    pub(super) fn should_share(&self) -> bool {
        self.cheap_runs < CHEAP_RUNS_BEFORE_SERIAL
    }

    pub(super) fn should_time(&self, jobs: usize) -> bool {
        jobs as u64 <= FEW_JOBS
            || self.nanos_per_job >= CHEAP_TO_TIME_NANOS
            || (1..CHEAP_RUNS_BEFORE_SERIAL).contains(&self.cheap_runs)
            // The first runs are cold, so more of them are timed.
            || (self.runs < RUNS_PER_TIMING && self.runs.is_power_of_two())
            || self.runs.is_multiple_of(RUNS_PER_TIMING)
    }

    pub(super) fn observe(&mut self, measured: Measured, jobs: usize) {
        self.runs += 1;
        let (Measured::Work(nanos) | Measured::SharedRun(nanos)) = measured;
        self.nanos_per_job = nanos / jobs.max(1) as u64;
        if let Measured::Work(_) = measured {
            let cheap = self.nanos_per_job < HAND_OVER_NANOS;
            self.cheap_runs = if cheap { self.cheap_runs.saturating_add(1) } else { 0 };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tiny_jobs_stay_on_one_thread_until_a_run_is_heavy() {
        let mut pace = Pace::default();
        for _ in 0..CHEAP_RUNS_BEFORE_SERIAL {
            assert!(pace.should_share() && pace.should_time(1000));
            pace.observe(Measured::Work(10_000), 1000);
        }
        assert!(!pace.should_share());
        pace.observe(Measured::Work(1_000_000), 1000);
        assert!(pace.should_share());
    }

    #[test]
    fn a_shared_run_that_is_short_because_it_is_shared_stays_shared() {
        let mut pace = Pace::default();
        (0..100).for_each(|_| pace.observe(Measured::SharedRun(40_000), 1000));
        assert!(pace.should_share());
    }

    #[test]
    fn only_large_graphs_of_short_jobs_skip_timing() {
        let mut pace = Pace::default();
        (0..3).for_each(|_| pace.observe(Measured::Work(1_000_000), 1000));
        assert!(!pace.should_time(1000) && pace.should_time(40));
        pace.observe(Measured::SharedRun(9_000_000), 1000);
        assert!(pace.should_time(1000));
    }
}

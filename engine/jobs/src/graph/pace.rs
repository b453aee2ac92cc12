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
        // The first run is cold, so the second is timed too.
        jobs as u64 <= FEW_JOBS
            || self.nanos_per_job >= CHEAP_TO_TIME_NANOS
            || self.runs == 1
            || self.runs.is_multiple_of(RUNS_PER_TIMING)
    }

    /// `work_nanos` is the run's time summed over the threads that took part.
    pub(super) fn observe(&mut self, work_nanos: u64, jobs: usize) {
        self.runs += 1;
        self.nanos_per_job = work_nanos / jobs.max(1) as u64;
        self.cheap_runs = if self.nanos_per_job < HAND_OVER_NANOS { self.cheap_runs.saturating_add(1) } else { 0 };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tiny_jobs_stay_on_one_thread_until_a_run_is_heavy() {
        let mut pace = Pace::default();
        for _ in 0..CHEAP_RUNS_BEFORE_SERIAL {
            assert!(pace.should_share());
            pace.observe(10_000, 1000);
        }
        assert!(!pace.should_share());
        pace.observe(1_000_000, 1000);
        assert!(pace.should_share());
    }

    #[test]
    fn only_large_graphs_of_short_jobs_skip_timing() {
        let mut pace = Pace::default();
        (0..2).for_each(|_| pace.observe(1_000_000, 1000));
        assert!(!pace.should_time(1000) && pace.should_time(40));
        pace.observe(9_000_000, 1000);
        assert!(pace.should_time(1000));
    }
}

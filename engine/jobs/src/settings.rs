//! How to set up the threads.

use std::sync::LazyLock;
use std::time::Duration;

/// A machine with fewer cores than this gains more from its cores' second threads than the game thread loses.
const FEW_CORES: usize = 4;
/// A frame seldom has work for more threads than this, and each one costs a wake-up.
const MOST_THREADS: usize = 32;

/// How to set up [`Jobs`](crate::Jobs). Start from the default and change what you need.
///
/// ```
/// let mut settings = hemiola_jobs::JobsSettings::default();
/// settings.workers = 3;
/// settings.stack_size = 32 << 20;
/// assert_eq!(hemiola_jobs::Jobs::with_settings(&settings).workers(), 3);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct JobsSettings {
    /// Threads that help the game thread within a frame.
    ///
    /// The default is one for each further physical core, up to 31, and never more than the process may use. A machine
    /// with under four cores counts hardware threads, up to four.
    pub workers: usize,
    /// Threads for background jobs, started at the first one. The default, and the least, is one.
    pub background_threads: usize,
    /// How long a worker looks for more work before it parks. The default, 50 µs, is about the cost of waking it.
    pub spin: Duration,
    /// Whether a thread that wakes may take the core of one that is running, which may be the game thread. The default
    /// is `false`, which puts the threads under Linux's `SCHED_BATCH`. Other systems ignore it.
    pub preempt: bool,
    /// The bytes of stack for each worker and background thread. The default, 8 MiB, is a main thread's on Linux and
    /// macOS, so a job that fits on the game thread fits on a worker. Only the part that is used takes memory.
    pub stack_size: usize,
}

impl Default for JobsSettings {
    fn default() -> Self {
        static PHYSICAL_CORES: LazyLock<usize> = LazyLock::new(num_cpus::get_physical);
        Self {
            workers: default_workers(*PHYSICAL_CORES, std::thread::available_parallelism().map_or(1, usize::from)),
            background_threads: 1,
            spin: Duration::from_micros(50),
            preempt: false,
            stack_size: 8 << 20,
        }
    }
}

/// A worker on the second thread of the game thread's core would slow the game thread, if only by spinning.
fn default_workers(physical_cores: usize, usable_threads: usize) -> usize {
    physical_cores.clamp(FEW_CORES, MOST_THREADS).min(usable_threads) - 1
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_default_counts_cores_within_what_the_process_may_use() {
        let machines = [(1, 1), (2, 2), (2, 4), (4, 8), (8, 16), (16, 32), (24, 32), (96, 192), (64, 6)];
        assert_eq!(
            machines.map(|(cores, usable)| super::default_workers(cores, usable)),
            [0, 1, 3, 3, 7, 15, 23, 31, 5]
        );
    }
}

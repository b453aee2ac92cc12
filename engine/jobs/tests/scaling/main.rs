//! The scheduler on a simulated machine with any number of cores. The modules below are the crate's own files; only
//! `sync` is swapped, for primitives that keep a clock for each thread and count locks and cache-line transfers.
//!
//! `cargo test -p hemiola-jobs --test scaling -- --nocapture counts` prints the counts.
// The tests use only part of what those files define.
#![allow(unsafe_code, dead_code, unused_imports)]

#[path = "../../src/errand.rs"]
mod errand;
#[path = "../../src/graph/mod.rs"]
mod graph;
#[path = "../../src/join.rs"]
mod join;
#[path = "../../src/loops/mod.rs"]
mod loops;
#[path = "../../src/panic.rs"]
mod panic;
#[path = "../../src/pool/mod.rs"]
mod pool;
#[path = "../../src/prefetch.rs"]
mod prefetch;

mod behaviour;
mod counts;
mod machine;
mod sync;

use std::sync::Arc;
use std::time::Duration;

use panic::JobPanic;

/// All that the graph and the errands need of the real one.
#[derive(Clone)]
pub struct Jobs(Arc<pool::Pool>);

impl Jobs {
    fn pool(&self) -> &Arc<pool::Pool> {
        &self.0
    }

    fn workers(&self) -> usize {
        self.0.workers
    }

    fn busy_time(&self) -> Duration {
        self.0.busy_time()
    }
}

impl std::fmt::Debug for Jobs {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Jobs")
    }
}

/// Runs `game` beside real worker loops. They never spin, so every idle thread parks.
fn simulate<R>(threads: usize, game: impl FnOnce(&Jobs) -> R) -> R {
    let jobs = Jobs(Arc::new(pool::Pool::new(threads - 1, Duration::ZERO)));
    // SAFETY: one thread for each worker.
    let worker = |thread: usize| unsafe { jobs.0.work_until_shut_down(thread - 1) };
    machine::run(threads, &worker, || {
        let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| game(&jobs)));
        jobs.0.shut_down();
        result
    })
    .unwrap_or_else(|payload| std::panic::resume_unwind(payload))
}

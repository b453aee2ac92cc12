//! Loom models of the synchronisation code. The modules below are the crate's own files; only `sync` is swapped.
// The models use only part of what those files define.
#![allow(unsafe_code, dead_code)]

#[path = "../../src/errand.rs"]
mod errand;
#[path = "../../src/join.rs"]
mod join;
#[path = "../../src/loops/mod.rs"]
mod loops;
#[path = "../../src/panic.rs"]
mod panic;
#[path = "../../src/graph/plan.rs"]
mod plan;
#[path = "../../src/pool/mod.rs"]
mod pool;
#[path = "../../src/prefetch.rs"]
mod prefetch;
#[path = "../../src/graph/ready.rs"]
mod ready;
#[path = "../../src/graph/schedule/mod.rs"]
mod schedule;
#[path = "../../src/graph/shape.rs"]
mod shape;

mod models;
mod sync;

use std::sync::Arc;
use std::time::Duration;

/// All that `errand.rs` needs of the real one.
struct Jobs(Arc<pool::Pool>);

impl Jobs {
    fn pool(&self) -> &Arc<pool::Pool> {
        &self.0
    }
}

/// Explores `frame` beside real worker loops. Loom reports data races, and a lost wake-up as a deadlock.
///
/// `LOOM_MAX_PREEMPTIONS` replaces `preemptions`, for a deeper search.
fn model(workers: usize, preemptions: usize, frame: fn(&Jobs)) {
    // SAFETY: one thread for each worker.
    model_with(workers, preemptions, |pool, worker| unsafe { pool.work_until_shut_down(worker) }, frame);
}

/// As `model`, with `life` as the whole life of each worker's thread.
fn model_with(workers: usize, preemptions: usize, life: fn(&pool::Pool, usize), frame: fn(&Jobs)) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound.get_or_insert(preemptions);
    builder.max_branches = 10_000;
    builder.check(move || {
        let pool = Arc::new(pool::Pool::new(workers, Duration::ZERO));
        let spawn = |(worker, pool): (_, Arc<pool::Pool>)| loom::thread::spawn(move || life(&pool, worker));
        let threads: Vec<_> = std::iter::repeat_n(Arc::clone(&pool), workers).enumerate().map(spawn).collect();
        frame(&Jobs(Arc::clone(&pool)));
        pool.shut_down();
        threads.into_iter().for_each(|thread| thread.join().unwrap());
    });
}

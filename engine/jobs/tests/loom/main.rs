//! Loom models of the synchronisation code. The modules below are the crate's own files; only `sync` is swapped.
// The models use only part of what those files define.
#![allow(unsafe_code, dead_code)]

#[path = "../../src/errand.rs"]
mod errand;
#[path = "../../src/parallel.rs"]
mod parallel;
#[path = "../../src/pool.rs"]
mod pool;
#[path = "../../src/graph/schedule.rs"]
mod schedule;
#[path = "../../src/scope.rs"]
mod scope;
#[path = "../../src/graph/shape.rs"]
mod shape;
#[path = "../../src/signal.rs"]
mod signal;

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
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound.get_or_insert(preemptions);
    builder.check(move || {
        let pool = Arc::new(pool::Pool::new(workers, Duration::ZERO));
        let spawn = |pool: Arc<pool::Pool>| loom::thread::spawn(move || pool.work_until_shut_down());
        let threads: Vec<_> = std::iter::repeat_n(Arc::clone(&pool), workers).map(spawn).collect();
        frame(&Jobs(Arc::clone(&pool)));
        pool.shut_down();
        threads.into_iter().for_each(|thread| thread.join().unwrap());
    });
}

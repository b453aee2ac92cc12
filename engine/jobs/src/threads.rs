//! A `bevy_tasks` pool that can be dropped from any thread.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bevy_tasks::{TaskPool, TaskPoolBuilder};

thread_local! {
    static IS_POOL_THREAD: Cell<bool> = const { Cell::new(false) };
}

/// The pool is `None` only while it drops.
pub(crate) struct Threads(Option<TaskPool>);

impl Threads {
    pub(crate) fn new(name: &'static str, count: usize, preempt: bool) -> Self {
        let started = AtomicUsize::new(0);
        let builder =
            TaskPoolBuilder::new().num_threads(count).thread_name(name.to_owned()).on_thread_spawn(move || {
                IS_POOL_THREAD.set(true);
                if !preempt {
                    stop_preempting();
                }
                hemiola_trace::set_thread_name(&format!("{name} {}", started.fetch_add(1, Relaxed) + 1));
            });
        Self(Some(builder.build()))
    }

    pub(crate) fn spawn(&self, work: impl FnOnce() + Send + 'static) {
        if let Some(pool) = &self.0 {
            pool.spawn(async move { work() }).detach();
        }
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        // An errand or a background job may hold the last `Jobs`, and a thread cannot wait for itself to end.
        if IS_POOL_THREAD.get() {
            let pool = self.0.take();
            std::thread::spawn(move || drop(pool));
        }
    }
}

/// Linux often wakes a thread on its waker's core and runs it at once, which would stall the game thread for as long
/// as the work that it has just handed over. A batch thread keeps its share of the processor, but waits its turn.
fn stop_preempting() {
    // SAFETY: these act on this thread alone, and only read `param`, for which all zeros is valid.
    #[cfg(target_os = "linux")]
    unsafe {
        // A policy that the program chose is left alone. A refusal costs only the benefit.
        if libc::sched_getscheduler(0) == libc::SCHED_OTHER {
            let param: libc::sched_param = std::mem::zeroed();
            libc::pthread_setschedparam(libc::pthread_self(), libc::SCHED_BATCH, &param);
        }
    }
}

//! The threads that a `Jobs` starts for itself.

use std::cell::Cell;
use std::thread::{self, JoinHandle};

use crate::JobsSettings;

/// Whether the platform can start threads.
pub(crate) const AVAILABLE: bool = !cfg!(target_family = "wasm");

thread_local! {
    static IS_OWN_THREAD: Cell<bool> = const { Cell::new(false) };
}

/// Waits for its threads when it drops. They must have been told to end.
#[derive(Default)]
pub(crate) struct Threads(Vec<JoinHandle<()>>);

impl Threads {
    /// # Panics
    /// If the system refuses another thread.
    pub(crate) fn spawn(&mut self, kind: &'static str, settings: &JobsSettings, work: impl FnOnce() + Send + 'static) {
        let (index, preempt) = (self.0.len(), settings.preempt);
        let builder = thread::Builder::new().name(format!("{kind} ({index})")).stack_size(settings.stack_size);
        let started = builder.spawn(move || {
            IS_OWN_THREAD.set(true);
            if !preempt {
                stop_preempting();
            }
            hemiola_trace::set_thread_name(&format!("{kind} {}", index + 1));
            work();
        });
        self.0.push(started.unwrap_or_else(|error| panic!("cannot start {kind} thread {}: {error}", index + 1)));
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        // An errand or a background job may hold the last `Jobs`, and a thread cannot wait for itself to end.
        if !IS_OWN_THREAD.get() {
            self.0.drain(..).for_each(|thread| _ = thread.join());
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

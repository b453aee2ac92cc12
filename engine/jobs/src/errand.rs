//! Owned work that a worker does soon, and that may outlive a frame. See "Errands" in `protocol.md`.

use std::any::Any;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use hemiola_trace::MemoryContext;

use crate::Jobs;
use crate::pool::{Pool, Queued, Scope};
use crate::sync::{AtomicBool, UnsafeCell};

/// A reusable piece of urgent work that owns its data, so that a frame can end without it.
///
/// Workers take errands in the order in which they were started, ahead of loops and graph jobs. Starting one allocates
/// nothing. Dropping one never waits: if a worker is running it, that worker drops the state afterwards.
///
/// ```
/// use hemiola_jobs::{Errand, Jobs};
///
/// let jobs = Jobs::new(1);
/// let mut sorter = Errand::new(vec![3, 1, 2], |scores| scores.sort());
/// sorter.start(&jobs);
/// // ... other work ...
/// assert_eq!(*sorter.finish(), [1, 2, 3]);
/// ```
pub struct Errand<T: Send + 'static> {
    shared: Arc<Shared<T>>,
    /// Where it was last started.
    pool: Option<Arc<Pool>>,
}

struct Shared<T> {
    /// While set, `contents` belongs to the queue or to whoever took it from there; otherwise to the `Errand`.
    in_flight: AtomicBool,
    contents: UnsafeCell<Contents<T>>,
    work: fn(&mut T),
    scope: Scope,
}

struct Contents<T> {
    /// Taken only when the `Errand` drops.
    state: Option<T>,
    memory: MemoryContext,
    panic: Option<Box<dyn Any + Send>>,
}

// SAFETY: `in_flight` gives `contents` to one thread at a time, and `&Errand` gives no access to it.
unsafe impl<T: Send> Sync for Shared<T> {}

impl<T: Send + 'static> Errand<T> {
    /// An idle errand that will call `work` on `state` each time it is started.
    pub fn new(state: T, work: fn(&mut T)) -> Self {
        let contents = UnsafeCell::new(Contents { state: Some(state), memory: MemoryContext::current(), panic: None });
        let shared = Shared { in_flight: AtomicBool::new(false), contents, work, scope: Scope::root() };
        Self { shared: Arc::new(shared), pool: None }
    }

    /// Queues the work, after finishing any earlier start. With no workers, only [`finish`](Self::finish) runs it.
    pub fn start(&mut self, jobs: &Jobs) {
        self.finish();
        // SAFETY: just finished.
        unsafe { self.contents() }.memory = MemoryContext::current();
        if !self.pool.as_ref().is_some_and(|pool| Arc::ptr_eq(pool, jobs.pool())) {
            self.pool = Some(Arc::clone(jobs.pool()));
        }
        // Relaxed: the queue's lock publishes this, and the contents.
        self.shared.in_flight.store(true, Relaxed);
        jobs.pool().enqueue(self.shared.clone());
    }

    /// The state, if the errand is idle or done. Never waits, and never runs the work.
    ///
    /// # Panics
    /// If the work panicked, with its payload, once. The errand can then be used again.
    pub fn try_finish(&mut self) -> Option<&mut T> {
        if !self.shared.is_idle() {
            return None;
        }
        // SAFETY: just seen idle.
        let contents = unsafe { self.contents() };
        if let Some(payload) = contents.panic.take() {
            resume_unwind(payload);
        }
        contents.state.as_mut()
    }

    /// The state, once the work is done. Runs the work here if no worker has taken it; otherwise waits, and helps with
    /// the work's own parallel loops.
    ///
    /// # Panics
    /// As [`try_finish`](Self::try_finish).
    pub fn finish(&mut self) -> &mut T {
        if !self.take_over()
            && let Some(pool) = &self.pool
        {
            pool.wait_until(&self.shared.scope, &|| self.shared.is_idle());
        }
        self.try_finish().expect("the work has been run or waited for")
    }

    /// Runs the work here if it is still waiting for a worker, and says whether it did. Never waits for a worker.
    pub fn take_over(&mut self) -> bool {
        let recalled = self.recall();
        if recalled {
            // SAFETY: just taken from the queue.
            unsafe { self.shared.call() };
        }
        recalled
    }

    fn recall(&self) -> bool {
        !self.shared.is_idle() && self.pool.as_ref().is_some_and(|pool| pool.recall(Arc::as_ptr(&self.shared).cast()))
    }

    /// # Safety
    /// The errand is idle, or has been recalled.
    unsafe fn contents(&mut self) -> &mut Contents<T> {
        // SAFETY: no other thread touches the contents until the next `start`, which needs `&mut self`.
        self.shared.contents.with_mut(|contents| unsafe { &mut *contents })
    }
}

impl<T: Send + 'static> Drop for Errand<T> {
    fn drop(&mut self) {
        // A worker keeps its `Arc` for a moment after it is done. The state should not linger with it.
        if self.recall() || self.shared.is_idle() {
            // SAFETY: just checked.
            unsafe { self.contents() }.state = None;
        }
    }
}

impl<T: Send + 'static> fmt::Debug for Errand<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Errand").field("in_flight", &!self.shared.is_idle()).finish_non_exhaustive()
    }
}

impl<T> Shared<T> {
    fn is_idle(&self) -> bool {
        // SeqCst: pairs with `call`.
        !self.in_flight.load(SeqCst)
    }

    /// # Safety
    /// As for [`Queued::run`].
    unsafe fn call(&self) {
        self.contents.with_mut(|contents| {
            // SAFETY: the errand is in flight, and the queue gave it to this thread alone.
            let Contents { state, memory, panic } = unsafe { &mut *contents };
            let _memory = memory.enter();
            *panic = catch_unwind(AssertUnwindSafe(|| state.as_mut().map(self.work))).err();
        });
        // SeqCst: pairs with `is_idle`. Either a waiter sees this, or the worker then sees the waiter.
        self.in_flight.store(false, SeqCst);
    }
}

impl<T: Send> Queued for Shared<T> {
    fn scope(&self) -> &Scope {
        &self.scope
    }

    unsafe fn run(&self) {
        // SAFETY: the same contract.
        unsafe { self.call() };
    }
}

//! A worker that runs on a thread of the host's.

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use crate::pool::Pool;

/// One of the workers of [`Jobs::lent`](crate::Jobs::lent). It does nothing until the host gives it a thread.
///
/// Either call [`run`](Self::run) on a thread that has nothing else to do, or poll it as a future. A poll works until
/// there has been nothing to do for the spin time, and then gives the thread back. The waker is woken when there is work
/// again; [`std::task::Wake`] makes one from a host's "submit a task" call. Both ways end when the last `Jobs` drops.
///
/// Poll it only from a thread that is free, never from one that is waiting inside another task: a poll may last as long
/// as the longest job or errand. No result depends on it, so it may be polled late, on any thread, or dropped.
#[must_use = "a worker does nothing until it is run or polled"]
pub struct Worker {
    pool: Arc<Pool>,
    index: usize,
}

impl Worker {
    /// All the workers of `pool`.
    ///
    /// # Safety
    /// Once for each pool.
    pub(crate) unsafe fn all(pool: &Arc<Pool>) -> Vec<Self> {
        (0..pool.workers).map(|index| Self { pool: Arc::clone(pool), index }).collect()
    }

    /// Works on this thread, and parks it when idle, until the last `Jobs` drops.
    pub fn run(self) {
        // SAFETY: this is the only `Worker` with its index.
        unsafe { self.pool.work_until_shut_down(self.index) };
    }
}

impl Future for Worker {
    type Output = ();

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()> {
        // SAFETY: as in `run`.
        unsafe { self.pool.poll_worker(self.index, context.waker()) }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // SAFETY: as in `run`.
        unsafe { self.pool.retire_worker(self.index) };
    }
}

impl fmt::Debug for Worker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Worker").field("index", &self.index).finish_non_exhaustive()
    }
}

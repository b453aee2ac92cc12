//! Which of a pool's thread states belongs to the running thread.

use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};

use super::Pool;
use super::listing::Position;
use crate::sync::thread_cell;

thread_cell! {
    /// The pool that this thread is in, and where its next offer goes. The pointer is only compared.
    static CURRENT: (*const Pool, Position) = (ptr::null(), Position { thread: 0, depth: 0 })
}

/// Gives the running thread the listings from `position` on. Those that it opens meanwhile go one level deeper.
pub(super) struct Membership<'a> {
    pool: &'a Pool,
    pub(super) position: Position,
    outer: (*const Pool, Position),
}

impl Pool {
    /// Where this thread's next offer goes, if it is in this pool already.
    #[inline]
    pub(super) fn next_position(&self) -> Option<Position> {
        let (pool, position) = CURRENT.with(|current| current.get());
        ptr::eq(pool, self).then_some(position)
    }

    /// `None` if this thread is from outside and the pool has all the guests that it has room for.
    #[inline]
    pub(super) fn admit(&self) -> Option<Membership<'_>> {
        let position = self.next_position().or_else(|| self.admit_guest())?;
        Some(self.membership(position, position.depth + 1))
    }

    /// Calls `work` with a guest's thread number, if there is room for one.
    pub(super) fn as_guest(&self, work: impl FnOnce(usize)) -> Option<()> {
        let guest = self.membership(self.admit_guest()?, 0);
        work(guest.position.thread);
        Some(())
    }

    /// # Safety
    /// No other thread acts as `worker` while the result lives.
    pub(super) unsafe fn admit_worker(&self, worker: usize) -> Membership<'_> {
        self.membership(Position { thread: worker, depth: 0 }, 0)
    }

    #[inline]
    fn membership(&self, position: Position, next_depth: usize) -> Membership<'_> {
        let outer = CURRENT.with(|current| current.replace((self, Position { depth: next_depth, ..position })));
        Membership { pool: self, position, outer }
    }

    fn admit_guest(&self) -> Option<Position> {
        let thread = (self.workers..self.threads.len()).find(|&guest| {
            let borrowed = &self.threads[guest].borrowed;
            // Acquire: pairs with `drop`.
            !borrowed.load(Relaxed) && !borrowed.swap(true, Acquire)
        })?;
        let _ = self.threads_used.fetch_update(SeqCst, SeqCst, |used| (used <= thread).then_some(thread + 1));
        Some(Position { thread, depth: 0 })
    }
}

impl Drop for Membership<'_> {
    #[inline]
    fn drop(&mut self) {
        CURRENT.with(|current| current.set(self.outer));
        if !ptr::eq(self.outer.0, self.pool) && self.position.thread >= self.pool.workers {
            // Release: pairs with `admit_guest`.
            self.pool.threads[self.position.thread].borrowed.store(false, Release);
        }
    }
}

//! The state through which threads share work. `protocol.md` defines the terms, and explains why it is sound.

mod errands;
mod helper;
mod listing;
mod mailbox;
mod membership;
mod offer;
mod scope;
pub(crate) mod thread_set;

use std::ptr;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::Duration;

pub(crate) use errands::Queued;
pub(crate) use offer::{Participant, Work};
pub(crate) use scope::Scope;

use crate::sync::{AtomicBool, AtomicU64, AtomicUsize, EXTRA_GUESTS, MAX_NESTING};
use errands::ErrandQueue;
use listing::{Listing, Position};
use mailbox::{Call, Mailbox};
use thread_set::ThreadSet;

pub(crate) struct Pool {
    pub(crate) workers: usize,
    spin: Duration,
    /// The workers', and then those that guests borrow.
    threads: Box<[ThreadState]>,
    /// How many of `threads` have ever been used.
    threads_used: AtomicUsize,
    idle_workers: ThreadSet,
    errands: ErrandQueue,
    shut_down: AtomicBool,
}

struct ThreadState {
    /// The thread's open offers, outermost first and without gaps.
    listings: Padded<[Listing; MAX_NESTING]>,
    mailbox: Mailbox,
    /// For a guest's state: whether a thread has it now.
    borrowed: AtomicBool,
    /// For a worker, which alone writes it. Relaxed: a statistic.
    busy_nanos: AtomicU64,
}

/// Keeps a value off its neighbours' cache lines, which processors fetch in pairs.
#[repr(align(128))]
pub(crate) struct Padded<T>(pub(crate) T);

impl Pool {
    pub(crate) fn new(workers: usize, spin: Duration) -> Self {
        let guests = if workers == 0 { 0 } else { workers + EXTRA_GUESTS };
        let thread = |_| ThreadState {
            listings: Padded(std::array::from_fn(|_| Listing::new())),
            mailbox: Mailbox::new(),
            borrowed: AtomicBool::new(false),
            busy_nanos: AtomicU64::new(0),
        };
        Self {
            workers,
            spin,
            threads: (0..workers + guests).map(thread).collect(),
            threads_used: AtomicUsize::new(workers + guests.min(1)),
            idle_workers: ThreadSet::new(workers),
            // Room enough that a frame never grows it.
            errands: ErrandQueue::with_capacity(64 + 4 * workers),
            shut_down: AtomicBool::new(false),
        }
    }

    pub(crate) fn enqueue(&self, errand: Arc<dyn Queued>) {
        self.errands.push(errand);
        self.find_worker_for_errand();
    }

    /// Takes an errand back, and returns true, unless a worker has taken it.
    pub(crate) fn recall(&self, errand: *const ()) -> bool {
        self.errands.remove(errand).is_some()
    }

    pub(crate) fn shut_down(&self) {
        self.shut_down.store(true, SeqCst);
        self.threads[..self.workers].iter().for_each(|worker| _ = worker.mailbox.call(Call::Check));
    }

    pub(crate) fn busy_time(&self) -> Duration {
        Duration::from_nanos(self.threads[..self.workers].iter().map(|worker| worker.busy_nanos.load(Relaxed)).sum())
    }

    fn find_worker_for_errand(&self) {
        // From the far end, since loops and graphs call the first workers first.
        if !self.call_worker(self.workers.saturating_sub(1), Call::Errand) {
            self.errands.summon();
        }
    }

    /// Calls one idle worker, `first` if it can. Returns whether there was one.
    fn call_worker(&self, first: usize, call: Call) -> bool {
        self.idle_workers.iter_from(first).any(|worker| self.threads[worker].mailbox.call(call))
    }

    /// Calls the thread that waits for `scope`, if it is idle and waits in this pool. Returns whether it did.
    fn call_waiter(&self, scope: &Scope, call: Call) -> bool {
        let offset = scope.waiter().and_then(|address| address.checked_sub(self.threads.as_ptr().addr()));
        let waiter = offset.and_then(|offset| self.threads.get(offset / size_of::<ThreadState>()));
        waiter.is_some_and(|waiter| waiter.mailbox.call(call))
    }

    /// What `Scope::set_waiter` takes.
    fn address_of(&self, thread: usize) -> usize {
        ptr::from_ref(&self.threads[thread].mailbox).addr()
    }

    #[inline]
    fn listing(&self, position: Position) -> &Listing {
        &self.threads[position.thread].listings.0[position.depth]
    }
}

/// Unwinding out of shared work would free what other threads are using, or leave them waiting for ever. User code's
/// panics are caught before they get here.
struct AbortOnUnwind;

impl Drop for AbortOnUnwind {
    fn drop(&mut self) {
        std::process::abort();
    }
}

//! Sleeping until something changes, without missing the change. See "Sleeping" in `protocol.md`.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::task::Waker;
use std::time::Duration;

use web_time::Instant;

use crate::sync::{AtomicUsize, Mutex, lock, thread};

/// Set in `state` exactly while `sleepers` is not empty, and changed only under its lock.
const ASLEEP: usize = 1;
const STEP: usize = 2;

/// How many notifications a [`Signal`] has had.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Epoch(usize);

pub(crate) enum Sleeper {
    Thread(thread::Thread),
    Task(Waker),
}

/// An event count: read the epoch, look for what you need, and if it is not there, wait for the next epoch.
#[repr(align(128))]
pub(crate) struct Signal {
    state: AtomicUsize,
    sleepers: Mutex<VecDeque<Sleeper>>,
}

impl Signal {
    pub(crate) fn new(capacity: usize) -> Self {
        Self { state: AtomicUsize::new(0), sleepers: Mutex::new(VecDeque::with_capacity(capacity)) }
    }

    #[inline]
    pub(crate) fn epoch(&self) -> Epoch {
        // Acquire: pairs with `notify`, so that whoever sees an epoch also sees the change that it announced.
        Epoch(self.state.load(Acquire) & !ASLEEP)
    }

    /// Starts a new epoch, and wakes up to `count` sleepers, oldest first.
    #[inline]
    pub(crate) fn notify(&self, count: usize) {
        // Release: pairs with `epoch`.
        if self.state.fetch_add(STEP, Release) & ASLEEP != 0 {
            self.wake(count);
        }
    }

    /// Passes on a notification that was already made.
    #[inline]
    pub(crate) fn wake_more(&self, count: usize) {
        if count > 0 && self.state.load(Relaxed) & ASLEEP != 0 {
            self.wake(count);
        }
    }

    fn wake(&self, mut count: usize) {
        while count > 0 {
            let mut sleepers = lock(&self.sleepers);
            let Some(sleeper) = sleepers.pop_front() else { return };
            // Whoever joins the queue after this has seen the new epoch.
            count = (count - 1).min(sleepers.len());
            if sleepers.is_empty() {
                self.state.fetch_and(!ASLEEP, Relaxed);
            }
            // Waking is a system call, and may hand this core to the sleeper.
            drop(sleepers);
            match sleeper {
                Sleeper::Thread(thread) => thread.unpark(),
                Sleeper::Task(waker) => waker.wake(),
            }
        }
    }

    /// Polls for up to `limit`, calling `pause` between looks. Returns whether the epoch moved on.
    pub(crate) fn poll(&self, seen: Epoch, limit: Duration, pause: impl Fn()) -> bool {
        if limit.is_zero() {
            return false;
        }
        let start = Instant::now();
        while self.epoch() == seen {
            if start.elapsed() >= limit {
                return false;
            }
            pause();
        }
        true
    }

    /// Queues a sleeper for a later `notify`. Returns false, and does not, if the epoch has moved on already.
    pub(crate) fn enqueue(&self, seen: Epoch, sleeper: Sleeper) -> bool {
        let mut sleepers = lock(&self.sleepers);
        // Relaxed: this and `notify` change one word, so one of the two sees the other.
        let (Ok(state) | Err(state)) = self.state.compare_exchange(seen.0, seen.0 | ASLEEP, Relaxed, Relaxed);
        let current = Epoch(state & !ASLEEP) == seen;
        if current {
            sleepers.push_back(sleeper);
        }
        current
    }

    /// Parks this thread until it is notified, unless the epoch has moved on already.
    pub(crate) fn sleep(&self, seen: Epoch) {
        let me = thread::current();
        let id = me.id();
        let mut queued = self.enqueue(seen, Sleeper::Thread(me));
        while queued {
            thread::park();
            queued = lock(&self.sleepers).iter().any(|other| matches!(other, Sleeper::Thread(t) if t.id() == id));
        }
    }
}

//! How an idle thread is told of work. See "Idle threads" in `protocol.md`.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::task::Waker;
use std::time::Duration;

use super::listing::Position;
use crate::sync::{AtomicUsize, MAX_NESTING, Mutex, lock, now, thread};

/// The thread is busy, and takes no calls.
const CLOSED: usize = 0;
const OPEN: usize = 1;
/// Open, and whoever calls must also wake the sleeper.
const ASLEEP: usize = 2;
const CALL_TO_CHECK: usize = 3;
const CALL_TO_ERRAND: usize = 4;
const CALL_TO_FIRST_OFFER: usize = 5;

/// Why an idle thread is wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Call {
    /// What it waits for may have happened.
    Check,
    Errand,
    Offer(Position),
}

#[derive(Clone)]
pub(super) enum Sleeper {
    Thread(thread::Thread),
    Task(Waker),
}

/// Holds at most one call. Only its own thread opens and closes it.
#[repr(align(128))]
pub(super) struct Mailbox {
    state: AtomicUsize,
    sleeper: Mutex<Option<Sleeper>>,
}

impl Mailbox {
    pub(super) fn new() -> Self {
        Self { state: AtomicUsize::new(CLOSED), sleeper: Mutex::new(None) }
    }

    pub(super) fn open(&self) {
        self.state.store(OPEN, SeqCst);
    }

    /// Returns the call that came while it was open.
    pub(super) fn close(&self) -> Option<Call> {
        match self.state.swap(CLOSED, SeqCst) {
            CLOSED | OPEN | ASLEEP => None,
            CALL_TO_CHECK => Some(Call::Check),
            CALL_TO_ERRAND => Some(Call::Errand),
            state => {
                let number = state - CALL_TO_FIRST_OFFER;
                Some(Call::Offer(Position { thread: number / MAX_NESTING, depth: number % MAX_NESTING }))
            }
        }
    }

    /// Returns false if the thread is busy, or has been called already.
    pub(super) fn call(&self, call: Call) -> bool {
        let called = match call {
            Call::Check => CALL_TO_CHECK,
            Call::Errand => CALL_TO_ERRAND,
            Call::Offer(Position { thread, depth }) => CALL_TO_FIRST_OFFER + thread * MAX_NESTING + depth,
        };
        let before = self.state.fetch_update(SeqCst, SeqCst, |state| matches!(state, OPEN | ASLEEP).then_some(called));
        if before == Ok(ASLEEP) {
            // Cloned, not taken: the thread may have woken by itself since, and be in its next sleep.
            let sleeper = lock(&self.sleeper).clone();
            match sleeper {
                Some(Sleeper::Thread(thread)) => thread.unpark(),
                Some(Sleeper::Task(waker)) => waker.wake(),
                None => {}
            }
        }
        before.is_ok()
    }

    /// Polls for up to `limit`, calling `pause` between looks. Returns whether a call came.
    pub(super) fn poll(&self, limit: Duration, pause: impl Fn()) -> bool {
        if limit.is_zero() {
            return false;
        }
        let start = now();
        // Relaxed: `close` reads the call.
        while self.state.load(Relaxed) == OPEN {
            if now() - start >= limit {
                return false;
            }
            pause();
        }
        true
    }

    /// Has the next call wake `sleeper`. Returns false if a call has come already.
    pub(super) fn wake_on_call(&self, sleeper: Sleeper) -> bool {
        let _earlier = lock(&self.sleeper).replace(sleeper);
        self.state.compare_exchange(OPEN, ASLEEP, SeqCst, SeqCst).is_ok()
    }

    /// Drops the sleeper, which may keep its host's task alive.
    pub(super) fn forget_sleeper(&self) {
        let _earlier = lock(&self.sleeper).take();
    }

    /// Parks this thread until a call has come.
    pub(super) fn sleep(&self) {
        if self.wake_on_call(Sleeper::Thread(thread::current())) {
            // Relaxed: `close` reads the call.
            while self.state.load(Relaxed) == ASLEEP {
                thread::park();
            }
        }
    }
}

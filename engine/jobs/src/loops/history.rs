//! What each loop in the program has shown in its earlier calls. It only steers; no result depends on it.
//!
//! - A loop that ends soon when shared is tried alone, since its shared time includes the cost of sharing and cannot
//!   show that sharing pays. It stays alone for as long as it ends in time.
//! - A loop that keeps ending with a straggler has its batches limited. Costly items that follow cheap ones get into a
//!   batch before any clock can show them, so only an earlier call can warn of them.

use std::ops::Range;

use super::grain::{GROWTH, Straggler, nanos};
use super::ranges::Outcome;
use crate::sync::{now, thread_cell};

/// A loop that runs alone is shared after all once it has taken this long.
const ALONE_NANOS: u64 = 4_000;
/// A loop is worth trying alone if it took less than this when shared.
const SHARED_NANOS: u64 = 30_000;
/// After a try that ran out of time, the loop is shared this many times before the next.
const CALLS_BETWEEN_TRIES: u32 = 64;
/// A straggler matters if it took more than the loop's time over this.
const STRAGGLER_DIVISOR: u64 = 16;
/// After a call with no straggler, the limit on batches grows by itself over this.
const RECOVERY_DIVISOR: u32 = 16;
const REMEMBERED_LOOPS: usize = 64;

thread_cell! {
    /// Only loops with something to remember are kept. A collision forgets one.
    static HISTORIES: [History; REMEMBERED_LOOPS] = [History::blank(0); REMEMBERED_LOOPS]
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct History {
    /// The address of some code that only this loop has.
    site: usize,
    /// `None` unless it has been brief.
    calls_until_try: Option<u32>,
    batch_limit: u32,
    /// Whether the last call had a straggler. One alone may be a thread that the system paused.
    straggled: bool,
}

impl History {
    const fn blank(site: usize) -> Self {
        Self { site, calls_until_try: None, batch_limit: u32::MAX, straggled: false }
    }

    pub(super) fn of(site: usize) -> Self {
        let kept = HISTORIES.with(|all| all.as_array_of_cells()[slot(site)].get());
        if kept.site == site { kept } else { Self::blank(site) }
    }

    /// The most items that a thread should take at once.
    pub(super) fn batch_limit(self) -> usize {
        self.batch_limit as usize
    }

    /// Runs the loop's first items on this thread, if it is due a try, until time is up. Returns how many it ran.
    pub(super) fn try_alone(self, count: usize, body: &dyn Fn(Range<usize>)) -> usize {
        if self.calls_until_try != Some(0) {
            return 0;
        }
        let (start, mut done, mut batch) = (now(), 0, 1);
        loop {
            body(done..done + batch);
            done += batch;
            if done == count || nanos(start, now()) > ALONE_NANOS {
                return done;
            }
            batch = batch.saturating_mul(GROWTH).min(count.div_ceil(4)).min(count - done);
        }
    }

    /// Takes note of a call that was shared.
    pub(super) fn record(self, outcome: Outcome) {
        let brief = outcome.nanos < SHARED_NANOS;
        let calls_until_try = match self.calls_until_try {
            None => brief.then_some(0),
            Some(0) => Some(CALLS_BETWEEN_TRIES),
            Some(calls) => Some(calls - u32::from(brief)),
        };
        let straggler = outcome.straggler.filter(|late| u64::from(late.nanos) > outcome.nanos / STRAGGLER_DIVISOR);
        let batch_limit = match straggler {
            Some(Straggler { items, .. }) if self.straggled => items.min(self.batch_limit).div_ceil(4),
            Some(_) => self.batch_limit,
            None => self.batch_limit.saturating_add(self.batch_limit.div_ceil(RECOVERY_DIVISOR)),
        };
        let next = Self { calls_until_try, batch_limit, straggled: straggler.is_some(), ..self };
        if next != self {
            HISTORIES.with(|all| all.as_array_of_cells()[slot(self.site)].set(next));
        }
    }
}

fn slot(site: usize) -> usize {
    // Functions start at multiples of 16.
    ((site >> 4) ^ (site >> 10)) % REMEMBERED_LOOPS
}

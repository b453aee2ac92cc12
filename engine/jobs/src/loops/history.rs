//! What each loop in the program has shown in its earlier calls. It only steers; no result depends on it.
//!
//! - A loop that ends soon when shared is tried alone, since its shared time includes the cost of sharing and cannot
//!   show that sharing pays. It stays alone for as long as that is faster.
//! - Such a loop has no time to find its grain, so it starts with the one that its earlier calls suggest.
//! - A loop that keeps ending with a straggler has its batches limited. Costly items that follow cheap ones get into a
//!   batch before any clock can show them, so only an earlier call can warn of them.

use std::ops::Range;

use super::grain::{BATCH_NANOS, Hint, Straggler, nanos};
use super::ranges::Outcome;
use crate::sync::{now, thread_cell};

/// A loop that takes less than this when shared is brief.
const BRIEF_NANOS: u64 = 30_000;
/// No hand-over is worth trying for a loop that takes less than this alone.
const HAND_OVER_NANOS: u64 = 2_000;
/// A loop that was slower alone is shared this many times before the next try.
const CALLS_BETWEEN_TRIES: u32 = 256;
/// The mean time of a brief loop is over about this many calls.
const CALLS_AVERAGED: u64 = 16;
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
enum Mode {
    /// It has never been brief.
    Long,
    Shared {
        calls_until_try: u32,
    },
    Alone {
        /// One late call is forgiven: it may have had to fetch the items from other cores.
        was_late: bool,
        /// Whether any call has been in time. If so, sharing gets only as many calls as it takes to measure it again.
        has_won: bool,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct History {
    /// The address of some code that only this loop has.
    site: usize,
    mode: Mode,
    /// The mean time of its brief shared calls. Each call that runs alone lowers it by one, so that sharing is tried
    /// again, and sooner if it lost by little.
    shared_nanos: u64,
    /// The items in the last shared call, if that was brief. Otherwise zero.
    brief_len: usize,
    batch_limit: u32,
    /// Whether the last call had a straggler. One alone may be a thread that the system paused.
    straggled: bool,
}

impl History {
    const fn blank(site: usize) -> Self {
        Self { site, mode: Mode::Long, shared_nanos: 0, brief_len: 0, batch_limit: u32::MAX, straggled: false }
    }

    pub(super) fn of(site: usize) -> Self {
        let kept = HISTORIES.with(|all| all.as_array_of_cells()[slot(site)].get());
        if kept.site == site { kept } else { Self::blank(site) }
    }

    /// For a call with `len` items on `threads` threads.
    pub(super) fn hint(&self, len: usize, threads: usize) -> Hint {
        let is_alike = are_many(len, threads) && len <= 2 * self.brief_len;
        let fitting = || self.brief_len as u64 * BATCH_NANOS / (self.shared_nanos.max(1) * threads as u64);
        let first = if is_alike { fitting().clamp(1, self.batch_limit.into()) } else { 1 };
        Hint { first: first as usize, limit: self.batch_limit as usize }
    }

    /// Runs the loop on this thread, if it is due to, unless it proves far too slow. Returns how many items it ran.
    pub(super) fn try_alone(&mut self, count: usize, threads: usize, body: &dyn Fn(Range<usize>)) -> usize {
        let (was_late, has_won) = match self.mode {
            Mode::Alone { was_late, has_won } if are_many(count, threads) => (was_late, has_won),
            _ => return 0,
        };
        let allowed = self.shared_nanos.max(HAND_OVER_NANOS);
        let (start, mut done, mut batch) = (now(), 0, 1);
        let is_late = loop {
            body(done..done + batch);
            done += batch;
            let took = nanos(start, now()).max(1);
            if done == count {
                break took > allowed;
            }
            // A shorter time is mostly that of reading the clock.
            if took > HAND_OVER_NANOS && took.saturating_mul(count as u64) > 2 * allowed * done as u64 {
                self.brief_len = 0;
                break true;
            }
            batch = ((done as u64 * BATCH_NANOS / took) as usize).clamp(1, count.div_ceil(2)).min(count - done);
        };
        let mode = if is_late && was_late {
            Mode::Shared { calls_until_try: if has_won { 2 * CALLS_AVERAGED as u32 } else { CALLS_BETWEEN_TRIES } }
        } else {
            Mode::Alone { was_late: is_late, has_won: has_won || !is_late }
        };
        self.update(Self { mode, shared_nanos: self.shared_nanos.saturating_sub(1), ..*self });
        done
    }

    /// Takes note of a call that shared `len` items.
    pub(super) fn record(&mut self, len: usize, outcome: Outcome) {
        let is_brief = outcome.nanos < BRIEF_NANOS;
        let on_trial = Mode::Alone { was_late: false, has_won: false };
        let took = outcome.nanos.saturating_add(outcome.invitation_nanos).min(BRIEF_NANOS);
        let mean = || (self.shared_nanos * (CALLS_AVERAGED - 1) + took) / CALLS_AVERAGED;
        let (mode, shared_nanos) = match self.mode {
            // One call is no measure of sharing, least of all a first one that woke the workers.
            Mode::Long if is_brief => (on_trial, took.min(2 * HAND_OVER_NANOS)),
            Mode::Shared { calls_until_try: 0 } if is_brief => (on_trial, mean()),
            Mode::Shared { calls_until_try } if is_brief => {
                (Mode::Shared { calls_until_try: calls_until_try - 1 }, mean())
            }
            mode => (mode, self.shared_nanos),
        };
        let straggler = outcome.straggler.filter(|late| u64::from(late.nanos) > outcome.nanos / STRAGGLER_DIVISOR);
        let batch_limit = match straggler {
            Some(Straggler { items, .. }) if self.straggled => items.min(self.batch_limit).div_ceil(4),
            Some(_) => self.batch_limit,
            None => self.batch_limit.saturating_add(self.batch_limit.div_ceil(RECOVERY_DIVISOR)),
        };
        let (brief_len, straggled) = (if is_brief { len } else { 0 }, straggler.is_some());
        self.update(Self { site: self.site, mode, shared_nanos, brief_len, batch_limit, straggled });
    }

    fn update(&mut self, next: Self) {
        if next != *self {
            *self = next;
            HISTORIES.with(|all| all.as_array_of_cells()[slot(self.site)].set(next));
        }
    }
}

/// With only an item or two for each thread, a wrong guess would cost much of the loop's gain, so none is made.
fn are_many(items: usize, threads: usize) -> bool {
    items > 2 * threads
}

fn slot(site: usize) -> usize {
    // Functions start at multiples of 16.
    ((site >> 4) ^ (site >> 10)) % REMEMBERED_LOOPS
}

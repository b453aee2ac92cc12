//! How many of a loop's items to take at once, from measured times.

use std::mem;

use web_time::Instant;

use crate::sync::now;

/// A batch should last about this long. Claiming one takes some 20 ns, and a claimed batch cannot be stolen.
pub(super) const BATCH_NANOS: u64 = 4_000;
/// A batch is at most this many times as long as the one that was measured.
const GROWTH: usize = 8;
/// Once the grain has settled, the clock is read after this many batches.
const BATCHES_PER_TIMING: u32 = 4;
/// A thread whose last batches took this long has met items that cost far more than those before them.
const STRAGGLER_NANOS: u64 = 3 * BATCHES_PER_TIMING as u64 * BATCH_NANOS;

/// A thread's last batch, which took far longer than planned. The other threads had nothing to take meanwhile.
#[derive(Clone, Copy)]
pub(super) struct Straggler {
    pub(super) nanos: u32,
    pub(super) items: u32,
}

/// What earlier calls of a loop say about its batches, in items.
#[derive(Clone, Copy)]
pub(super) struct Hint {
    /// One, if nothing is known.
    pub(super) first: usize,
    pub(super) limit: usize,
}

impl Hint {
    /// How many items the owner does before a helper that is awake can begin.
    pub(super) fn head_start(self) -> usize {
        self.first / 8
    }
}

/// One thread's batch size in one part of a loop.
pub(super) struct Grain {
    items: usize,
    limit: usize,
    /// Whether the loop is expected to end within a few batches.
    is_brief: bool,
    /// When the clock was last read, and what has been done since. A brief loop may end before the first read.
    since: Option<Instant>,
    items_since: usize,
    batches_until_timing: u32,
    last_batch: usize,
    /// The time between the last two reads of the clock.
    last_nanos: u64,
}

impl Grain {
    pub(super) fn new(Hint { first, limit }: Hint) -> Self {
        let is_brief = first > 1;
        let (since, batches_until_timing) = if is_brief { (None, BATCHES_PER_TIMING / 2) } else { (Some(now()), 1) };
        Self {
            items: first,
            limit,
            is_brief,
            since,
            items_since: 0,
            batches_until_timing,
            last_batch: 0,
            last_nanos: 0,
        }
    }

    /// How many of the `left` items in a range to take. Batches shrink towards its end, so that threads end together.
    /// A brief loop leaves no crumbs: moving them to another core would cost more than it evens out.
    #[inline]
    pub(super) fn batch(&self, left: usize) -> usize {
        let least = self.items.div_ceil(if self.is_brief { 2 } else { GROWTH });
        if self.is_brief && left <= self.items { left } else { (left / 4).clamp(least, self.items).min(left) }
    }

    /// Takes note of a batch that has just ended.
    #[inline]
    pub(super) fn record(&mut self, batch: usize) {
        self.last_batch = batch;
        self.items_since += batch;
        self.batches_until_timing -= 1;
        if self.batches_until_timing == 0 {
            self.adjust();
        }
    }

    fn adjust(&mut self) {
        let (end, items_timed) = (now(), mem::take(&mut self.items_since));
        let Some(start) = self.since.replace(end) else {
            self.batches_until_timing = 1;
            return;
        };
        self.last_nanos = nanos(start, end);
        let fitting = items_timed as u64 * BATCH_NANOS / self.last_nanos.max(1);
        let grown = self.last_batch.saturating_mul(GROWTH);
        self.items = fitting.clamp(1, grown.min(self.limit) as u64) as usize;
        self.batches_until_timing = match self.items {
            items if items == grown => 1,
            // Batches that the limit keeps short are timed no more often than others.
            items => BATCHES_PER_TIMING * (fitting / items as u64).clamp(1, 16) as u32,
        };
    }

    /// For a thread that has run dry.
    pub(super) fn straggler(&self) -> Option<Straggler> {
        let took = if self.items_since == 0 { self.last_nanos } else { nanos(self.since?, now()) };
        let straggler = Straggler { nanos: took.try_into().unwrap_or(u32::MAX), items: self.last_batch as u32 };
        (self.last_batch > 1 && took > STRAGGLER_NANOS).then_some(straggler)
    }
}

pub(super) fn nanos(start: Instant, end: Instant) -> u64 {
    (end - start).as_nanos() as u64
}

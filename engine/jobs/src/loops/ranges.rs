//! A loop's indices as one range for each thread, split when a thread runs dry. See "Loops" in `protocol.md`.

use std::any::Any;
use std::array;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use super::grain::{Grain, Hint, Straggler, nanos};
use crate::panic::FirstPanic;
use crate::pool::thread_set::{GROUP_SIZE, Group, ThreadSet};
use crate::pool::{Padded, Participant, Pool, Work};
use crate::sync::{AtomicBool, AtomicU8, AtomicU64, now};

/// Both ends of a range fit in one word.
pub(super) const MAX_LEN: usize = 1 << 31;
/// The ranges are on the stack. Threads beyond this many share them.
const MAX_RANGES: usize = 128;

type Body<'a> = &'a (dyn Fn(Range<usize>) + Sync);

/// How a shared loop went.
#[derive(Clone, Copy)]
pub(super) struct Outcome {
    /// Calling the first helper, which may have been a system call.
    pub(super) invitation_nanos: u64,
    /// From then until the end.
    pub(super) nanos: u64,
    /// The longest, if there were several.
    pub(super) straggler: Option<Straggler>,
}

/// Calls `body` on disjoint ranges that together make `indices`.
pub(super) fn share(pool: &Pool, indices: Range<usize>, hint: Hint, body: Body<'_>) -> Outcome {
    assert!(indices.len() <= MAX_LEN);
    let count = (pool.workers + 1).min(indices.len()).min(MAX_RANGES);
    let share = match count {
        ..=2 => share_in::<2, 1>,
        3..=8 => share_in::<8, 1>,
        9..=32 => share_in::<32, { 32 / GROUP_SIZE }>,
        _ => share_in::<MAX_RANGES, { MAX_RANGES / GROUP_SIZE }>,
    };
    share(pool, count, indices, hint, body)
}

/// Never inlined, so that a small pool does not pay for a large one's stack frame.
#[inline(never)]
fn share_in<const RANGES: usize, const GROUPS: usize>(
    pool: &Pool,
    count: usize,
    indices: Range<usize>,
    hint: Hint,
    body: Body<'_>,
) -> Outcome {
    let range = |home| if home < count { Span::first(home, count, indices.len(), hint).pack() } else { 0 };
    let ranges: [_; RANGES] = array::from_fn(|home| Padded(AtomicU64::new(range(home))));
    let members = |group: usize| (1_u16 << count.saturating_sub(group * GROUP_SIZE).min(GROUP_SIZE)) - 1;
    let groups: [_; GROUPS] = array::from_fn(|group| Padded(AtomicU8::new(members(group) as u8)));
    let work = Loop {
        ranges: &ranges[..count],
        occupied: ThreadSet(&groups[..count.div_ceil(GROUP_SIZE)]),
        indices,
        hint,
        body,
        straggler: AtomicU64::new(0),
        stopped: AtomicBool::new(false),
        panic: FirstPanic::new(),
    };
    work.run(pool)
}

/// Indices, counted from the loop's first.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Span {
    start: usize,
    end: usize,
}

impl Span {
    /// What `home` starts with. It hardly changes from call to call, so a thread meets the same items in every frame.
    fn first(home: usize, count: usize, len: usize, hint: Hint) -> Self {
        let lead = hint.head_start().min(len / 2);
        let edge =
            |home| if home == 0 { 0 } else { lead + (home as u64 * (len - lead) as u64 / count as u64) as usize };
        Self { start: edge(home), end: edge(home + 1) }
    }

    fn pack(self) -> u64 {
        (self.start as u64) << 32 | self.end as u64
    }

    fn unpack(word: u64) -> Self {
        Self { start: (word >> 32) as usize, end: word as u32 as usize }
    }

    fn len(self) -> usize {
        self.end - self.start
    }

    fn split_at(self, len: usize) -> (Self, Self) {
        (Self { end: self.start + len, ..self }, Self { start: self.start + len, ..self })
    }
}

/// Every thread reads this between batches, so it shares no cache line with the rest of the owner's stack.
#[repr(align(128))]
struct Loop<'a> {
    /// The indices that nobody has claimed, by home. Entering and leaving the offer order the items' data.
    ranges: &'a [Padded<AtomicU64>],
    occupied: ThreadSet<&'a [Group]>,
    indices: Range<usize>,
    hint: Hint,
    body: Body<'a>,
    /// The longest straggler's nanoseconds in the upper half, and its items in the lower. Relaxed: read after closing.
    straggler: AtomicU64,
    /// Set after a panic. Relaxed: it carries no data.
    stopped: AtomicBool,
    panic: FirstPanic<Box<dyn Any + Send>>,
}

impl Loop<'_> {
    fn run(self, pool: &Pool) -> Outcome {
        let offered = now();
        let start = pool.share(&self, |owner| {
            let owner = owner?;
            owner.invite(1);
            let start = now();
            self.help(owner, &|| false);
            Some(start)
        });
        if let Some(payload) = self.panic.into_inner() {
            resume_unwind(payload);
        }
        let Some(start) = start else {
            (self.body)(self.indices);
            return Outcome { invitation_nanos: 0, nanos: u64::MAX, straggler: None };
        };
        let word = self.straggler.load(Relaxed);
        let straggler = (word != 0).then_some(Straggler { nanos: (word >> 32) as u32, items: word as u32 });
        Outcome { invitation_nanos: nanos(offered, start), nanos: nanos(start, now()), straggler }
    }

    fn drain(&self, me: &Participant<'_>, called_away: &dyn Fn() -> bool) {
        let (home, mut grain) = (me.home() % self.ranges.len(), Grain::new(self.hint));
        while let Some(batch) = self.claim(home, &grain).or_else(|| self.steal(me, home, &mut grain)) {
            (self.body)(self.indices.start + batch.start..self.indices.start + batch.end);
            if self.stopped.load(Relaxed) || called_away() {
                return;
            }
            grain.record(batch.len());
        }
        if let Some(Straggler { nanos, items }) = grain.straggler() {
            self.straggler.fetch_max(u64::from(nanos) << 32 | u64::from(items), Relaxed);
        }
    }

    fn peek(&self, home: usize) -> Option<Span> {
        Some(Span::unpack(self.ranges[home].0.load(SeqCst))).filter(|span| span.len() > 0)
    }

    /// A range's value says all there is to know about it, so it does not matter what happened between two equal ones.
    fn replace(&self, home: usize, old: Span, new: Span) -> bool {
        self.ranges[home].0.compare_exchange(old.pack(), new.pack(), SeqCst, SeqCst).is_ok()
    }

    /// Takes a batch from the front of this thread's range.
    fn claim(&self, home: usize, grain: &Grain) -> Option<Span> {
        loop {
            let span = self.peek(home)?;
            let (batch, rest) = span.split_at(grain.batch(span.len()));
            if self.replace(home, span, rest) {
                return Some(batch);
            }
        }
    }

    /// Takes the back half of another range, or all of one whose thread has not come. Returns its first batch, and makes
    /// the rest this thread's range.
    fn steal(&self, me: &Participant<'_>, home: usize, grain: &mut Grain) -> Option<Span> {
        let stolen = loop {
            let (victim, span) = self.occupied.find_work(home, |victim| Some((victim, self.peek(victim)?)))?;
            let untouched = span == Span::first(victim, self.ranges.len(), self.indices.len(), self.hint);
            let (left, stolen) = span.split_at(if untouched { 0 } else { span.len() / 2 });
            if self.replace(victim, span, left) {
                break stolen;
            }
        };
        // These items may cost more than the last.
        *grain = Grain::new(self.hint);
        let (mut batch, rest) = stolen.split_at(grain.batch(stolen.len()));
        if rest.len() > 0 {
            let own = Span::unpack(self.ranges[home].0.load(SeqCst));
            if own.len() == 0 && self.replace(home, own, rest) {
                self.occupied.insert(home);
            } else {
                // A thread with the same home has filled it meanwhile.
                batch = stolen;
            }
        }
        // Others may have left while these items were in no range.
        if me.should_invite() && self.available() > 0 {
            me.invite(home + 1);
        }
        Some(batch)
    }
}

impl Work for Loop<'_> {
    fn available(&self) -> usize {
        if self.stopped.load(Relaxed) {
            return 0;
        }
        // From the last range, which is the last to get its thread: reading a range that is in use slows its thread.
        let mut count = 0;
        for span in self.occupied.iter_from(self.ranges.len() - 1).filter_map(|home| self.peek(home)) {
            count += span.len().min(3);
            if count >= 3 {
                break;
            }
        }
        count
    }

    fn has_work_for_owner(&self) -> bool {
        self.available() > 0
    }

    fn help(&self, me: &Participant<'_>, called_away: &dyn Fn() -> bool) {
        if let Err(payload) = catch_unwind(AssertUnwindSafe(|| self.drain(me, called_away))) {
            self.stopped.store(true, Relaxed);
            self.panic.record(payload);
        }
    }
}

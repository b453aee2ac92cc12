//! The priority pass. It owns all that it reads, so it can outlive a frame.

use std::ops::Range;
use std::sync::Arc;

use hemiola_jobs::{Jobs, with_wide_vectors};
use hemiola_trace::{Label, MemoryTag};

use super::mirror::{Change, Mirror, Stamp};
use super::select::{Candidate, into_tiers, trim};
use crate::clock::Stopwatch;
use crate::priority::{Block, select};
use crate::{Priority, Viewer};

/// Rows scored at a time: few enough that the columns in between stay in the first-level cache.
const BLOCK: usize = 256;
/// Times the wait, this is above any weight × wait² and still finite.
const OVERDUE: f32 = 1e26;
/// The score of a row that must tick: the bits of infinity.
const MUST: u32 = 0x7f80_0000;
/// A pass ignores scores below this share of the last list's lowest, and is repeated if that leaves too few.
const GUESS: f32 = 0.85;
/// In a large set, ticks scattered all over memory lose part of the budget to TLB misses. So the rows are cut into
/// stripes, and each pass favours every eighth stripe in turn. An object that waits for many frames then ticks a little
/// early, together with its neighbours in memory, which costs under 1% in staleness.
const STRIPE: usize = 4 * BLOCK;
const STRIPE_TURNS: usize = 8;
const FAVOUR: f32 = 1.6;
const STRIPED_FROM: usize = 1 << 14;
/// The fewest rows worth a thread of their own.
const ROWS_PER_LANE: usize = 4096;

/// What one pass is asked for. Waits are in the units of [`Stamp`].
#[derive(Clone, Default)]
pub(super) struct Request {
    pub now: u64,
    pub awake: usize,
    pub want: usize,
    /// How many of them are all but sure to tick, so that their order does not matter.
    pub sure: usize,
    /// Rows that have waited less are left out, unless they have yet to tick.
    pub interval: f32,
    /// Rows that have waited this long go first.
    pub starving: f32,
    /// As `starving`, but for the user's maximum wait.
    pub overdue: Option<f32>,
    pub overdue_must_tick: bool,
}

/// What one pass found.
#[derive(Default)]
pub(crate) struct List {
    /// The set's time when it was asked for.
    pub time: u64,
    /// Rows that tick whatever the budget, ascending.
    pub must: Vec<u32>,
    /// The best rows, best tier first.
    pub ranked: Vec<u32>,
    /// The lowest weight × wait² in `ranked`, in s², or zero if no row was left out.
    pub cutoff: f32,
    oldest_wait: u64,
    pub scoring_time: u64,
}

impl List {
    /// How long the object that had waited longest has waited by `now`, unless it has ticked since. Zero before the
    /// first pass.
    pub fn oldest_wait_at(&self, now: u64) -> u64 {
        if self.oldest_wait == 0 { 0 } else { self.oldest_wait + (now - self.time) }
    }
}

/// One thread's share of a pass.
#[derive(Default)]
struct Lane {
    rows: Range<usize>,
    candidates: Vec<Candidate>,
    must: Vec<u32>,
    scratch: Vec<u32>,
    oldest: f32,
}

pub(super) struct Scorer {
    pub mirror: Mirror,
    pub journal: Vec<Change>,
    pub request: Request,
    pub priority: Priority,
    pub viewers: Vec<Viewer>,
    /// Present if the pass is a parallel loop.
    pub jobs: Option<Jobs>,
    pub list: List,
    lanes: Vec<Lane>,
    guess: u32,
    passes: usize,
    zone: Label,
    memory: MemoryTag,
    stopwatch: Arc<Stopwatch>,
}

impl Scorer {
    pub fn new(mirror: Mirror, zone: Label, memory: MemoryTag, stopwatch: Arc<Stopwatch>) -> Self {
        Self {
            mirror,
            journal: Vec::new(),
            request: Request::default(),
            priority: Priority::round_robin(),
            viewers: Vec::new(),
            jobs: None,
            list: List::default(),
            lanes: Vec::new(),
            guess: 1,
            passes: 0,
            zone,
            memory,
            stopwatch,
        }
    }

    pub fn run(&mut self) {
        let (_zone, _memory) = (self.zone.zone(), self.memory.enter());
        let mut mark = self.stopwatch.now();
        self.mirror.catch_up(&self.journal);
        self.journal.clear();

        let mut lanes = std::mem::take(&mut self.lanes);
        let Request { awake, want, .. } = self.request;
        let count = self.jobs.as_ref().map_or(1, |jobs| (jobs.workers() + 1).min(awake / ROWS_PER_LANE).max(1));
        lanes.resize_with(count, Lane::default);
        let edge = |lane: usize| (awake * lane / count).next_multiple_of(STRIPE).min(awake);
        for (index, lane) in lanes.iter_mut().enumerate() {
            lane.rows = edge(index)..edge(index + 1);
        }
        self.passes = self.passes.wrapping_add(1);
        if self.scan_all(&mut lanes, self.guess) < want && self.guess > 1 {
            self.scan_all(&mut lanes, 1);
        }

        let (all, rest) = lanes.split_first_mut().expect("there is always a lane");
        let most = awake.min(count * 2 * (want + BLOCK));
        make_room(&mut all.candidates, most);
        make_room(&mut all.scratch, most);
        for lane in rest {
            all.candidates.extend(&lane.candidates);
            all.must.extend(&lane.must);
            all.oldest = all.oldest.max(lane.oldest);
        }
        let full = all.candidates.len() >= want;
        let cutoff = if full { f32::from_bits(trim(&mut all.candidates, want, &mut all.scratch)) } else { 0.0 };
        self.guess = (cutoff * GUESS).to_bits().max(1);

        into_tiers(&mut all.candidates, self.request.sure, &mut self.list.ranked);
        self.list.must.clone_from(&all.must);
        self.list.time = self.request.now;
        self.list.cutoff = cutoff * (Stamp::NANOS * 1e-9).powi(2);
        self.list.oldest_wait = (all.oldest * Stamp::NANOS) as u64;
        self.lanes = lanes;
        self.list.scoring_time = self.stopwatch.lap(&mut mark);
    }

    /// Returns how many candidates score `threshold` or more, counting each lane up to about twice those wanted.
    fn scan_all(&self, lanes: &mut [Lane], threshold: u32) -> usize {
        let Self { mirror, request, priority, viewers, .. } = self;
        let favoured = (request.awake >= STRIPED_FROM).then_some(self.passes % STRIPE_TURNS);
        let pass = Pass { mirror, request, priority, viewers, favoured };
        match &self.jobs {
            Some(jobs) => jobs.for_each(lanes, |lane| pass.scan(lane, threshold)),
            None => lanes.iter_mut().for_each(|lane| pass.scan(lane, threshold)),
        }
        lanes.iter().map(|lane| lane.candidates.len()).sum()
    }
}

struct Pass<'a> {
    mirror: &'a Mirror,
    request: &'a Request,
    priority: &'a Priority,
    viewers: &'a [Viewer],
    favoured: Option<usize>,
}

/// The columns that one block is worked out in.
#[repr(C, align(64))]
struct Columns {
    importance: [f32; BLOCK],
    squared: [f32; BLOCK],
    weights: [f32; BLOCK],
    waits: [f32; BLOCK],
    scores: [u32; BLOCK],
    /// The bits of the longest wait so far.
    oldest: i32,
}

impl Pass<'_> {
    fn scan(&self, lane: &mut Lane, threshold: u32) {
        with_wide_vectors(
            #[inline(always)]
            || self.scan_blocks(lane, threshold),
        );
    }

    #[inline(always)]
    fn scan_blocks(&self, lane: &mut Lane, mut threshold: u32) {
        lane.candidates.clear();
        lane.must.clear();
        let trim_at = 2 * self.request.want + BLOCK;
        make_room(&mut lane.candidates, lane.rows.len().min(trim_at + BLOCK));
        make_room(&mut lane.scratch, lane.rows.len().min(trim_at + BLOCK));
        let zeros = [0.0; BLOCK];
        let mut columns =
            Columns { importance: zeros, squared: zeros, weights: zeros, waits: zeros, scores: [0; BLOCK], oldest: 0 };
        let mut found = [Candidate::default(); BLOCK];
        for start in lane.rows.clone().step_by(BLOCK) {
            let len = BLOCK.min(lane.rows.end - start);
            self.score(start..start + len, &mut columns);
            columns.scores[len..].fill(0);
            let count = gather(&columns.scores, start as u32, threshold, &mut found);
            for &candidate in &found[..count] {
                match candidate.score {
                    MUST => lane.must.push(candidate.row),
                    _ => lane.candidates.push(candidate),
                }
            }
            if lane.candidates.len() >= trim_at {
                threshold = trim(&mut lane.candidates, self.request.want, &mut lane.scratch) + 1;
            }
        }
        lane.oldest = f32::from_bits(columns.oldest as u32);
    }

    /// Every loop here is free of branches, so that it compiles to vector instructions.
    #[inline(always)]
    fn score(&self, rows: Range<usize>, columns: &mut Columns) {
        let Columns { importance, squared, weights, waits, scores, oldest } = columns;
        let (len, request) = (rows.len().min(BLOCK), self.request);
        for (wide, narrow) in importance.iter_mut().zip(&self.mirror.importance[rows.clone()]) {
            *wide = narrow.get();
        }
        let position = self.mirror.position.each_ref().map(|axis| &axis[rows.clone()]);
        let block = Block { position, importance: &importance[..len] };
        self.priority.weigh(&block, self.viewers, &mut squared[..len], &mut weights[..len]);

        let (now, near) = (Stamp::new(request.now, false), self.priority.near_squared(self.viewers));
        let Request { starving, interval, overdue, overdue_must_tick, .. } = *request;
        let last = &self.mirror.last[rows.clone()];
        for (wait, last) in waits.iter_mut().zip(last) {
            *wait = last.wait_until(now);
        }
        *oldest = waits[..len].iter().fold(*oldest, |oldest, wait| oldest.max(wait.to_bits() as i32));
        let favour = if self.favoured == Some(rows.start / STRIPE % STRIPE_TURNS) { FAVOUR } else { 1.0 };
        for i in 0..BLOCK {
            let score = select(waits[i] < starving, (favour * weights[i] * waits[i]).to_bits(), OVERDUE.to_bits());
            scores[i] = select(squared[i] <= near, MUST, (f32::from_bits(score) * waits[i]).to_bits());
        }
        if interval > 0.0 {
            for ((score, &wait), last) in scores.iter_mut().zip(&*waits).zip(last) {
                *score = select((wait >= interval) | last.is_fresh() | (*score == MUST), *score, 0);
            }
        }
        if let Some(overdue) = overdue {
            for (((score, &wait), last), row) in scores.iter_mut().zip(&*waits).zip(last).zip(rows.start as u32..) {
                // Objects that joined together get their first deadlines spread out, or they would all fall due in one
                // frame, again and again.
                let spread = (row.wrapping_mul(0x9e37_79b9) >> 8) as i32 as f32 / 16_777_216.0;
                let deadline = f32::from_bits(select(last.is_fresh(), (overdue * spread).to_bits(), overdue.to_bits()));
                let urgent = select(overdue_must_tick, MUST, (wait * OVERDUE).to_bits());
                *score = select((wait >= deadline) & (*score != MUST), urgent, *score);
            }
        }
    }
}

/// Makes room for the most that a pass can find, and a little more, so that a steady frame allocates nothing.
fn make_room<T>(list: &mut Vec<T>, most: usize) {
    if list.capacity() < most {
        list.reserve_exact(most + most / 4 - list.len());
    }
}

/// Copies the scores at or above `threshold` to the front of `found`, and counts them.
#[inline(always)]
fn gather(scores: &[u32; BLOCK], first_row: u32, threshold: u32, found: &mut [Candidate; BLOCK]) -> usize {
    let mut count = 0;
    for (group, scores) in scores.as_chunks::<64>().0.iter().enumerate() {
        let hits: [u8; 64] = std::array::from_fn(|i| u8::from(scores[i] as i32 >= threshold as i32));
        // The multiplication moves the low bit of each of eight bytes into the top byte.
        let mut mask = hits.as_chunks::<8>().0.iter().enumerate().fold(0, |mask, (i, bytes)| {
            mask | (u64::from_le_bytes(*bytes).wrapping_mul(0x0102_0408_1020_4080) >> 56) << (8 * i)
        });
        while mask != 0 {
            let i = mask.trailing_zeros() as usize;
            mask &= mask - 1;
            found[count % BLOCK] = Candidate { score: scores[i % 64], row: first_row + (group * 64 + i) as u32 };
            count += 1;
        }
    }
    count
}

//! Ranking a set, seen from the game thread, which does nothing here that is proportional to the set's size.
//!
//! The scorer keeps a mirror of the set's rows. When a frame begins and the scorer is idle, it is handed the journal of
//! what changed and starts a pass. Its list may arrive before the set's turn, during it, or frames later. Until then the
//! set goes on with the rest of the list before.
//!
//! A list names rows as they were when it was asked for. An entry is void if its row has ticked since (the roster's
//! times tell) or now holds another object (`displaced` tells).

mod mirror;
mod scorer;
mod select;

use std::sync::Arc;

use hemiola_jobs::{Errand, Jobs};
use hemiola_trace::{Label, MemoryTag};

pub(crate) use mirror::{Change, Mirror, Stamp};
use scorer::{List, Request, Scorer};

use crate::clock::{SetClock, Stopwatch, nanos};
use crate::{Budget, Interval, Overload, Place, Settings, Viewer};

/// No object waits more than about this many times as long as taking turns would need.
const STARVATION_LAPS: f32 = 64.0;
/// A time budget's list is this much longer than the ticks expected, for a faster frame or a late successor.
const SLACK: f32 = 1.25;
/// A journal this long is handed over even in a frame that needs no list.
const LONG_JOURNAL: usize = 1 << 14;

#[derive(PartialEq)]
enum Pass {
    None,
    /// Asked for, and to be run at the set's turn.
    Deferred,
    OnWorker,
}

pub(crate) struct Ranker {
    pub journal: Vec<Change>,
    pub list: List,
    /// How much of `list.ranked` has been used.
    pub used: usize,
    scorer: Errand<Scorer>,
    pass: Pass,
    displaced: Displaced,
    /// Turns that have ended since the pass was asked for.
    turns_missed: f32,
    /// A fading maximum of `turns_missed`.
    delay: f32,
    /// A fading maximum of the ticks in a turn.
    expected: f32,
    /// A slowly rising minimum of the entries that a turn takes from the list.
    assured: usize,
    /// Hand-overs in a row that used little of the journal's memory.
    small_journals: u32,
}

impl Ranker {
    pub fn new(mirror: Mirror, zone: Label, memory: MemoryTag, stopwatch: Arc<Stopwatch>) -> Self {
        Self {
            journal: Vec::new(),
            list: List::default(),
            used: 0,
            scorer: Errand::new(Scorer::new(mirror, zone, memory, stopwatch), Scorer::run),
            pass: Pass::None,
            displaced: Displaced::default(),
            turns_missed: 0.0,
            delay: 0.0,
            expected: 1024.0,
            assured: 0,
            small_journals: 0,
        }
    }

    pub fn has_long_journal(&self) -> bool {
        self.journal.len() > LONG_JOURNAL
    }

    /// Asks for a new list, unless the last pass is still running. `always` is how many objects are marked so.
    pub fn start(
        &mut self,
        set: (&Settings, &SetClock),
        (awake, always): (usize, usize),
        viewers: &[Viewer],
        jobs: &Jobs,
    ) {
        // A worker that never comes must not let the journal grow without bound.
        if self.pass == Pass::Deferred || self.journal.len() > 8 * (awake + LONG_JOURNAL) {
            self.wait();
        }
        self.poll();
        if self.pass != Pass::None {
            return;
        }
        let (settings, clock) = set;
        let request = self.request(settings, clock, awake, always);
        let scorer = self.scorer.finish();
        std::mem::swap(&mut scorer.journal, &mut self.journal);
        // Give back what a burst of joins or inputs took, once it is clearly over.
        let needed = scorer.journal.len().max(LONG_JOURNAL);
        let oversized = scorer.journal.capacity().max(self.journal.capacity()) > 4 * needed;
        self.small_journals = if oversized { self.small_journals + 1 } else { 0 };
        if self.small_journals > 60 {
            scorer.journal.shrink_to(2 * needed);
            self.journal.shrink_to(2 * needed);
        }
        scorer.request = request;
        scorer.priority.clone_from(&settings.priority);
        viewers.clone_into(&mut scorer.viewers);
        scorer.jobs = (settings.scoring == Place::Parallel).then(|| jobs.clone());
        self.displaced.mark();
        self.turns_missed = 0.0;
        if settings.scoring == Place::Async && jobs.workers() > 0 {
            self.scorer.start(jobs);
            self.pass = Pass::OnWorker;
        } else {
            self.pass = Pass::Deferred;
        }
    }

    fn request(&self, settings: &Settings, clock: &SetClock, awake: usize, always: usize) -> Request {
        let period = clock.period.max(1) as f32;
        let interval = if let Interval::Time(interval) = settings.interval { nanos(interval) as f32 } else { 0.0 };
        let (ticks, slack) = match settings.budget {
            Budget::Count(count) => (count.max(settings.min_ticks) as f32, 1.0),
            Budget::None => (awake as f32 * period / interval + 1.0, 1.0),
            _ => (self.expected.max(settings.min_ticks as f32), SLACK + self.delay),
        };
        let lap = (period * (awake as f32 / ticks).max(1.0)).max(interval);
        Request {
            now: clock.now,
            awake,
            want: ((ticks * slack) as usize).saturating_add(always).clamp(1, awake + 1),
            sure: self.assured / 5 * 4,
            interval: (interval - period / 2.0) / Stamp::NANOS,
            starving: STARVATION_LAPS * lap / Stamp::NANOS,
            overdue: settings.max_wait.map(|wait| last_safe_wait(nanos(wait), clock.period) / Stamp::NANOS),
            overdue_must_tick: settings.overload == Overload::KeepMaxWait,
        }
    }

    /// Whether a pass is under way on a worker, or waiting for one.
    pub fn is_on_worker(&self) -> bool {
        self.pass == Pass::OnWorker
    }

    /// Takes the new list if it has arrived.
    pub fn poll(&mut self) -> bool {
        let arrived = self.is_on_worker() && self.scorer.try_finish().is_some();
        if arrived {
            self.wait();
        }
        arrived
    }

    /// Makes the list here if no worker has begun it and the last one took at most `limit`. Returns whether it did.
    pub fn take_over(&mut self, limit: u64) -> bool {
        (1..=limit).contains(&self.list.scoring_time) && self.scorer.take_over()
    }

    /// Takes the list that was asked for, making it here if nobody else has begun.
    pub fn wait(&mut self) {
        let pass = std::mem::replace(&mut self.pass, Pass::None);
        let scorer = self.scorer.finish();
        match pass {
            Pass::None => return,
            Pass::Deferred => scorer.run(),
            Pass::OnWorker => {}
        }
        std::mem::swap(&mut scorer.list, &mut self.list);
        self.used = 0;
        self.displaced.forget_before_mark();
        // A list that is always n turns late serves for n turns. One stall should not lengthen many lists.
        self.delay = (self.delay * 0.9).max((2.0 * self.turns_missed - 1.0).min(self.delay * 2.0 + 0.5));
    }

    pub fn end_turn(&mut self, ticked: usize, from_list: usize) {
        self.assured = from_list.min(self.assured + self.assured / 4 + 16);
        self.expected = (self.expected * 0.97).max(ticked as f32);
        self.turns_missed += f32::from(u8::from(self.is_on_worker()));
    }

    /// Notes that `row` may hold another object than the lists so far have in mind.
    pub fn displace(&mut self, row: usize) {
        self.displaced.insert(row);
    }

    #[inline]
    pub fn is_displaced(&self, row: usize) -> bool {
        self.displaced.contains(row)
    }
}

/// The wait at which an object must tick, because the next turn, if a little slower than this one, would be too late.
pub(crate) fn last_safe_wait(max_wait: u64, period: u64) -> f32 {
    max_wait as f32 - 1.25 * period as f32
}

/// The rows that changed hands since the list in use was asked for.
#[derive(Default)]
struct Displaced {
    bits: Vec<u64>,
    rows: Vec<u32>,
    /// How many of `rows` the running pass knows about.
    mark: usize,
}

impl Displaced {
    fn insert(&mut self, row: usize) {
        if row / 64 >= self.bits.len() {
            self.bits.resize(row / 64 + 1, 0);
        }
        self.bits[row / 64] |= 1 << (row % 64);
        self.rows.push(row as u32);
    }

    #[inline]
    fn contains(&self, row: usize) -> bool {
        !self.rows.is_empty() && self.bits.get(row / 64).is_some_and(|word| word >> (row % 64) & 1 == 1)
    }

    fn mark(&mut self) {
        self.mark = self.rows.len();
    }

    fn forget_before_mark(&mut self) {
        for row in self.rows.drain(..std::mem::take(&mut self.mark)) {
            self.bits[row as usize / 64] = 0;
        }
        for &row in &self.rows {
            self.bits[row as usize / 64] |= 1 << (row % 64);
        }
    }
}

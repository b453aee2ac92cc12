//! Asking for lists and taking them, wherever they are made.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use hemiola_jobs::{Errand, Jobs};
use hemiola_trace::{Label, MemoryTag};

use super::displaced::Displaced;
use super::mirror::Change;
use super::scorer::{Knowledge, List, NO_DEADLINE, Request, Scorer};
use crate::panic::FirstPanic;
use crate::priority::Viewer;
use crate::schedule::Schedule;
use crate::settings::{Budget, Place, Settings};
use crate::stopwatch::{Stopwatch, nanos};
use crate::tier::LevelChange;

/// No object waits more than about this many times as long as taking turns would need.
const STARVATION_LAPS: f32 = 64.0;
/// A time budget's list is this much longer than the ticks expected, for a faster frame or a late successor.
const SLACK: f32 = 1.2;
/// The most turns that a list is lengthened for when lists come late.
const MAX_DELAY: f32 = 4.0;
/// Choosing the list cannot be interrupted. On the game thread it gets one entry for this many nanoseconds of the budget,
/// and turns fill the rest.
const BUDGET_PER_ENTRY: u64 = 100;
/// A journal this long is applied even in a frame that needs no list.
pub(crate) const LONG_JOURNAL: usize = 1 << 14;

#[derive(PartialEq)]
enum Pass {
    None,
    /// Asked for, and to be run on the set's own thread at its turn.
    Deferred,
    OnWorker,
}

pub(crate) struct Ranker {
    pub list: List,
    /// How much of `list.ranked` has been used.
    pub used: usize,
    pub displaced: Displaced,
    /// What adopted passes have left for the set to take.
    pub level_changes: Vec<LevelChange>,
    pub panic: FirstPanic,
    scorer: Errand<Scorer>,
    deadline: Arc<AtomicU64>,
    pass: Pass,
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
    pub fn new(set: &str, memory: MemoryTag, stopwatch: Arc<Stopwatch>) -> Self {
        let scorer = Scorer::new(Label::new(&format!("priorities: {set}")), memory, stopwatch);
        Self {
            list: List::default(),
            used: 0,
            displaced: Displaced::default(),
            level_changes: Vec::new(),
            panic: FirstPanic::default(),
            deadline: Arc::clone(&scorer.deadline),
            scorer: Errand::new(scorer, Scorer::run),
            pass: Pass::None,
            turns_missed: 0.0,
            delay: 0.0,
            expected: 1024.0,
            assured: 0,
            small_journals: 0,
        }
    }

    #[inline]
    pub fn is_idle(&self) -> bool {
        self.pass == Pass::None
    }

    /// What the scorer knows, once any pass has ended and `journal` has been applied.
    pub fn knowledge(&mut self, journal: &mut Vec<Change>) -> &mut Knowledge {
        self.finish();
        let knowledge = &mut self.scorer.finish().knowledge;
        knowledge.mirror.catch_up(journal, None);
        journal.clear();
        knowledge
    }

    /// Drops the list in use, after the rows have been replaced.
    pub fn forget_list(&mut self) {
        self.list.ranked.clear();
        self.list.must.clear();
        (self.list.time, self.used) = (0, 0);
        self.level_changes.clear();
    }

    /// Asks for a new list, unless the last pass is still under way. `budget` is the time that the set can expect.
    pub fn start(
        &mut self,
        (settings, schedule, budget): (&Arc<Settings>, &Schedule, Option<u64>),
        journal: &mut Vec<Change>,
        viewers: &[Viewer],
        jobs: &Jobs,
    ) {
        // A pass that never ends must not let the journal grow without bound.
        if budget.is_none() || journal.len() > 8 * (schedule.roster.awake() + LONG_JOURNAL) {
            self.finish();
        }
        self.poll();
        let on_worker = settings.scoring == Place::Async && jobs.workers() > 0;
        if self.is_idle() {
            let threads = match settings.scoring {
                Place::GameThread => 1,
                Place::Parallel => jobs.workers() + 1,
                Place::Async => jobs.workers(),
            };
            let longest = budget.filter(|_| !on_worker).map_or(u64::MAX, |budget| budget / BUDGET_PER_ENTRY);
            let request = self.request(settings, schedule, (longest as usize).max(256), threads);
            self.hand_over(journal);
            let scorer = self.scorer.finish();
            viewers.clone_into(&mut scorer.viewers);
            scorer.begin(request, jobs);
            self.displaced.begin_pass();
            (self.pass, self.turns_missed) = (Pass::Deferred, 0.0);
        }
        if on_worker && self.pass == Pass::Deferred {
            self.scorer.start(jobs);
            self.pass = Pass::OnWorker;
        }
    }

    fn hand_over(&mut self, journal: &mut Vec<Change>) {
        let theirs = &mut self.scorer.finish().journal;
        std::mem::swap(theirs, journal);
        // Give back what a burst of joins or inputs took, once it is clearly over.
        let needed = theirs.len().max(LONG_JOURNAL);
        let oversized = theirs.capacity().max(journal.capacity()) > 4 * needed;
        self.small_journals = if oversized { self.small_journals + 1 } else { 0 };
        if self.small_journals > 60 {
            theirs.shrink_to(2 * needed);
            journal.shrink_to(2 * needed);
        }
    }

    fn request(&self, settings: &Arc<Settings>, schedule: &Schedule, longest: usize, threads: usize) -> Request {
        let (clock, awake) = (&schedule.clock, schedule.roster.awake());
        let (ticks, want, sure) = match settings.budget {
            // Everyone who is due ticks, so the pass only finds tiers and the objects that must tick.
            Budget::None => (0.0, 0, 0),
            // Nothing here may depend on timing.
            Budget::Count(count) => {
                let count = count.max(settings.min_ticks);
                (count as f32, count, count / 2)
            }
            _ => {
                let ticks = self.expected.max(settings.min_ticks as f32);
                (ticks, ((ticks * (SLACK + self.delay)) as usize).min(longest), self.assured / 5 * 4)
            }
        };
        let want = if want == 0 { 0 } else { want.saturating_add(schedule.marks.len()).min(awake + 1) };
        let lap = clock.period.max(1) as f32 * (awake as f32 / ticks).max(1.0);
        Request {
            settings: Arc::clone(settings),
            now: clock.now,
            period: clock.period,
            awake,
            want,
            sure,
            starving: STARVATION_LAPS * lap.max(settings.timed_interval().unwrap_or(0) as f32),
            overdue: settings.max_wait.filter(|_| want > 0).map(|wait| clock.last_safe_wait(nanos(wait))),
            threads,
        }
    }

    /// Takes the new list if a worker has made it.
    pub fn poll(&mut self) -> bool {
        self.pass == Pass::OnWorker && self.scorer.try_finish().is_some() && self.adopt()
    }

    /// Works on the pass here for up to `time` from `now`, unless a worker has it or is likely to do better.
    pub fn help(&mut self, now: u64, time: u64) {
        // Half a budget of well-chosen ticks leaves the set fresher than a whole one of ticks taken in turn.
        let worth_it = (1..=time).contains(&self.list.scoring_time) || self.turns_missed >= 2.0;
        self.deadline.store(now + time, Relaxed);
        match self.pass {
            Pass::Deferred => self.scorer.finish().run(),
            Pass::OnWorker if worth_it => _ = self.scorer.take_over(),
            _ => {}
        }
        self.deadline.store(NO_DEADLINE, Relaxed);
        if self.pass == Pass::Deferred {
            self.adopt();
        }
        self.poll();
    }

    /// Takes the list that was asked for, making it here if nobody else has.
    #[inline]
    pub fn finish(&mut self) {
        while !self.is_idle() {
            let scorer = self.scorer.finish();
            if !scorer.is_done() {
                scorer.run();
            }
            self.adopt();
        }
    }

    /// Takes the list from a scorer that no worker has, if it is done. If not, the pass is left to this thread.
    fn adopt(&mut self) -> bool {
        let scorer = self.scorer.finish();
        if !scorer.is_done() {
            self.pass = Pass::Deferred;
            return false;
        }
        std::mem::swap(&mut scorer.list, &mut self.list);
        self.level_changes.append(&mut scorer.knowledge.mirror.level_changes);
        self.panic.take_from(&mut scorer.panic);
        self.displaced.adopt_list();
        (self.pass, self.used) = (Pass::None, 0);
        // A list that is always n turns late serves for n turns. One stall should not lengthen many lists.
        let delay = (2.0 * self.turns_missed - 1.0).min(self.delay * 2.0 + 0.5);
        self.delay = (self.delay * 0.9).max(delay).min(MAX_DELAY);
        true
    }

    pub fn end_turn(&mut self, ticked: usize, from_list: usize) {
        self.assured = from_list.min(self.assured + self.assured / 4 + 16);
        self.expected = (self.expected * 0.97).max(ticked as f32);
        self.turns_missed += f32::from(u8::from(!self.is_idle()));
    }
}

//! Starting passes and ending them, wherever they run.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use hemiola_jobs::{Errand, Jobs};

use super::member::SharedMember;
use super::price::Price;
use super::scorer::{Demand, NO_DEADLINE, Scorer};
use super::select::BUDGET;
use crate::budget::ledger::FOR_RANKING;
use crate::priority::Viewer;
use crate::settings::{Place, Settings, Unit};
use crate::stopwatch::Stopwatch;

/// Lists hold this much more than the budget, for a faster frame or a late successor.
const SLACK: f32 = 1.2;
/// The most frames that they are lengthened for when they come late.
const MAX_DELAY: f32 = 4.0;
/// Making the lists cannot be interrupted. On the game thread they get one entry for this many nanoseconds of the budget,
/// and turns fill the rest.
const BUDGET_PER_ENTRY: f32 = 100.0;

#[derive(PartialEq)]
enum Pass {
    None,
    /// Asked for, and to be run at the first turn.
    Deferred,
    OnWorker,
}

pub(crate) struct Ranker {
    scorer: Errand<Scorer>,
    deadline: Arc<AtomicU64>,
    pass: Pass,
    /// Whether the pass is meant for a worker.
    for_worker: bool,
    /// Those who have asked for the next pass, and what they add up to.
    members: Vec<SharedMember>,
    rows: usize,
    least_falloff: f32,
    place: Place,
    /// Frames that have begun since the pass was asked for.
    frames_missed: f32,
    /// A fading maximum of that.
    delay: f32,
    /// How long the last pass took.
    time: u64,
    /// Whether this frame has had its chance to work on the pass, and whether the ledger has yet to hear of its lists.
    helped: bool,
    news: bool,
}

impl Ranker {
    pub fn new(stopwatch: Arc<Stopwatch>) -> Self {
        let scorer = Scorer::new(stopwatch);
        Self {
            deadline: Arc::clone(&scorer.deadline),
            scorer: Errand::new(scorer, Scorer::run),
            pass: Pass::None,
            for_worker: false,
            members: Vec::new(),
            rows: 0,
            least_falloff: f32::INFINITY,
            place: Place::GameThread,
            frames_missed: 0.0,
            delay: 0.0,
            time: 0,
            helped: false,
            news: false,
        }
    }

    #[inline]
    pub fn is_idle(&self) -> bool {
        self.pass == Pass::None
    }

    pub fn price(&mut self) -> &mut Price {
        self.finish();
        &mut self.scorer.finish().price
    }

    /// Begins a frame. Sets may [`ask`](Self::ask) if it is idle afterwards.
    pub fn open(&mut self) {
        self.poll();
        self.frames_missed += f32::from(u8::from(!self.is_idle()));
        (self.rows, self.least_falloff, self.place) = (0, f32::INFINITY, Place::GameThread);
        (self.helped, self.news) = (false, false);
    }

    /// Enters a member, which has its request, for the next pass.
    pub fn ask(&mut self, member: &SharedMember, settings: &Settings, rows: usize) {
        self.members.push(member.clone());
        (self.rows, self.least_falloff) = (self.rows + rows, self.least_falloff.min(settings.priority.falloff()));
        if self.place != Place::Async && settings.scoring != Place::GameThread {
            self.place = settings.scoring;
        }
    }

    /// Starts a pass for those who asked, with a budget for their lists, and what all their objects would take of it.
    pub fn start(&mut self, (unit, budget, everything): (Unit, f64, f64), viewers: &[Viewer], jobs: &Jobs) {
        if self.is_idle() && self.members.is_empty() {
            // The members of the last pass may be gone.
            return self.scorer.finish().members.clear();
        }
        if self.is_idle() {
            let threads = match self.place {
                Place::GameThread => 1,
                Place::Parallel => jobs.workers() + 1,
                Place::Async => jobs.workers(),
            };
            self.for_worker = self.place == Place::Async && jobs.workers() > 0;
            let (timed, here) = (unit == Unit::Nanoseconds, unit == Unit::Nanoseconds && !self.for_worker);
            // A pass on the game thread leaves less for the ticks.
            let own_time = if here { (self.time as f64).min(FOR_RANKING * budget) } else { 0.0 };
            let budget = (budget - own_time).max(1e-3) as f32;
            // Under a count, nothing here may depend on timing.
            let (delay, frames) = if timed { (self.delay, self.frames_missed + 1.0) } else { (0.0, 1.0) };
            let demand = Demand {
                budget,
                least_cost: if here { BUDGET_PER_ENTRY.min(budget / 256.0) } else { 0.0 },
                want: ((SLACK + delay) * BUDGET as f32) as u32,
                lap: (everything as f32 / budget).clamp(1.0, self.rows.max(1) as f32),
                frames,
                rows: self.rows,
                least_falloff: self.least_falloff,
                threads,
            };
            let scorer = self.scorer.finish();
            std::mem::swap(&mut scorer.members, &mut self.members);
            scorer.begin(demand, viewers, jobs);
            self.members.clear();
            (self.pass, self.frames_missed) = (Pass::Deferred, 0.0);
        }
        if self.for_worker && self.pass == Pass::Deferred {
            self.scorer.start(jobs);
            self.pass = Pass::OnWorker;
        }
    }

    /// Ends the pass if a worker has done it.
    fn poll(&mut self) {
        if self.pass == Pass::OnWorker && self.scorer.try_finish().is_some() {
            self.end_pass();
        }
    }

    /// Works on the pass here until the stopwatch reads `deadline`, which is `time` away: once in a frame, unless a worker
    /// has it or is likely to do better.
    pub fn help(&mut self, deadline: u64, time: u64) {
        if !std::mem::replace(&mut self.helped, true) {
            // Half a budget of well-chosen ticks leaves the sets fresher than a whole one of ticks taken in turn.
            let worth_it = (1..=time).contains(&self.time) || self.frames_missed >= 2.0;
            self.deadline.store(deadline, Relaxed);
            match self.pass {
                Pass::Deferred => self.scorer.finish().run(),
                Pass::OnWorker if worth_it => _ = self.scorer.take_over(),
                _ => {}
            }
            self.deadline.store(NO_DEADLINE, Relaxed);
            if self.pass == Pass::Deferred {
                self.end_pass();
            }
        }
        self.poll();
    }

    /// Ends the pass, and does it here if nobody else has.
    #[inline]
    pub fn finish(&mut self) {
        while !self.is_idle() {
            let scorer = self.scorer.finish();
            if !scorer.is_done() {
                scorer.run();
            }
            self.end_pass();
        }
    }

    /// Looks at a scorer that no worker has. If it is not done, the pass is left to this thread.
    fn end_pass(&mut self) {
        let scorer = self.scorer.finish();
        if !scorer.is_done() {
            return self.pass = Pass::Deferred;
        }
        (self.pass, self.time, self.news) = (Pass::None, scorer.time, self.frames_missed == 0.0);
        // A list that is always n frames late serves for n frames. One stall should not lengthen many lists.
        let delay = (2.0 * self.frames_missed).min(self.delay * 2.0 + 0.5);
        self.delay = (self.delay * 0.9).max(delay).min(MAX_DELAY);
    }

    /// The seats of this frame's lists and their parts of the budget, once.
    #[inline]
    pub fn take_news(&mut self) -> Option<&[(usize, f32)]> {
        std::mem::take(&mut self.news).then(|| &self.scorer.finish().planned[..])
    }

    /// Notes that a turn had to do without its list.
    pub fn note_late(&mut self) {
        self.delay = self.delay.max(0.5);
    }
}

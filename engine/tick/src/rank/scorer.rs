//! A *pass*: every member's scan, and then the lists. It owns all that it reads, so it can outlive a frame, and it can stop
//! at a deadline and go on later.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use hemiola_jobs::Jobs;
use web_time::Instant;

use super::lists::Lister;
use super::member::SharedMember;
use super::price::{Outlook, Price, Supply};
use super::scan::Scratch;
use super::select::{LUMP, key_of, score_of};
use crate::priority::Viewer;
use crate::stopwatch::Stopwatch;

pub(super) const NO_DEADLINE: u64 = u64::MAX;

/// What one pass is asked for.
#[derive(Clone, Copy, Default)]
pub(super) struct Demand {
    /// In the budget's unit; infinite if there is none.
    pub budget: f32,
    /// The least that a tick counts as, which bounds the lists' length.
    pub least_cost: f32,
    /// The position at which the lists end.
    pub want: u32,
    /// The frames that taking turns would need, and those since the last pass.
    pub lap: f32,
    pub frames: f32,
    /// Over all members.
    pub rows: usize,
    pub least_falloff: f32,
    /// How many threads may share the pass.
    pub threads: usize,
}

/// What a member's scan goes by.
pub(super) struct Terms<'a> {
    pub demand: Demand,
    pub outlook: Outlook,
    pub viewers: &'a [Viewer],
    pub jobs: Option<&'a Jobs>,
    /// Says whether the deadline has come, if there is one.
    pub stop: Option<&'a (dyn Fn() -> bool + Sync)>,
}

pub(super) struct Scorer {
    pub members: Vec<SharedMember>,
    pub price: Price,
    pub viewers: Vec<Viewer>,
    /// Each listing member's seat, and the part of the budget that its list takes.
    pub planned: Vec<(usize, f32)>,
    /// How long the pass has taken.
    pub time: u64,
    /// The stopwatch's reading at which [`run`](Self::run) gives up for now. It is shared, because the game thread cannot
    /// reach a queued scorer before taking it over. Relaxed: a worker that sees it by chance only stops early.
    pub deadline: Arc<AtomicU64>,
    /// Held only during a pass that may be shared, since the pool's queue holds the scorer.
    jobs: Option<Jobs>,
    demand: Demand,
    outlook: Outlook,
    /// The member to go on with, while a pass is under way.
    next: Option<usize>,
    /// The bits of the least score that can still make the lists, and the size of the candidates since it was found.
    bar: u32,
    added: u64,
    lister: Lister,
    stopwatch: Arc<Stopwatch>,
}

impl Scorer {
    pub fn new(stopwatch: Arc<Stopwatch>) -> Self {
        let (members, price, viewers, planned, time, jobs) = Default::default();
        let (demand, outlook, next, bar, added, lister) = Default::default();
        let deadline = Arc::new(AtomicU64::new(NO_DEADLINE));
        Self {
            members,
            price,
            viewers,
            planned,
            time,
            deadline,
            jobs,
            demand,
            outlook,
            next,
            bar,
            added,
            lister,
            stopwatch,
        }
    }

    pub fn begin(&mut self, demand: Demand, viewers: &[Viewer], jobs: &Jobs) {
        viewers.clone_into(&mut self.viewers);
        self.jobs = (demand.threads > 1).then(|| jobs.clone());
        self.outlook = self.price.advance(demand.frames, demand.least_falloff, viewers);
        (self.demand, self.next, self.time, self.bar, self.added) = (demand, Some(0), 0, 0, 0);
    }

    pub fn is_done(&self) -> bool {
        self.next.is_none()
    }

    /// Goes on with the pass until it is done or the deadline has come. It always makes some progress.
    pub fn run(&mut self) {
        let (stopwatch, deadline) = (Arc::clone(&self.stopwatch), self.deadline.load(Relaxed));
        let (began, start, scratch) = (Instant::now(), stopwatch.now(), &mut Scratch::new());
        let (is_late, mut mark) = (|| stopwatch.now() >= deadline, start);
        let stop = (deadline != NO_DEADLINE).then_some(&is_late as &(dyn Fn() -> bool + Sync));
        let terms = Terms {
            demand: self.demand,
            outlook: self.outlook,
            viewers: &self.viewers,
            jobs: self.jobs.as_ref(),
            stop,
        };
        while let Some((number, member)) = self.next.and_then(|next| Some((next, self.members.get(next)?))) {
            let mut member = member.lock();
            let done = member.advance(&terms, self.bar, scratch);
            if done {
                for candidates in member.pieces.iter().map(|piece| &piece.shortlist.candidates) {
                    self.added += self.lister.histogram.add(candidates);
                    self.lister.has_lumps |= candidates.iter().fold(false, |any, other| any | (other.cost > LUMP));
                }
                self.next = Some(number + 1);
            }
            if self.added > 2 * u64::from(self.demand.want) {
                let key = self.lister.histogram.key_at(self.demand.want);
                (self.bar, self.added) = (key.map_or(0, |key| score_of(key + 1)), self.demand.want.into());
            }
            member.list.scoring_time += stopwatch.lap(&mut mark);
            if !done || mark >= deadline && number + 1 < self.members.len() {
                return self.time += mark.saturating_sub(start);
            }
        }
        self.make_lists(began, &mut mark);
        (self.next, self.jobs, self.time) = (None, None, self.time + mark.saturating_sub(start));
    }

    fn make_lists(&mut self, began: Instant, mark: &mut u64) {
        let (Demand { want, lap, frames, .. }, histogram) = (self.demand, &self.lister.histogram);
        let near_due = histogram.size_from(key_of((0.75 * self.price.threshold()).to_bits()));
        let mut supply = Supply {
            cutoff: histogram.key_at(want).map_or(0.0, |key| f32::from_bits(score_of(key))),
            shortage: want as f32 / near_due.max(1) as f32,
            lap,
            exact: true,
            ..Supply::default()
        };
        let (price, span) = (self.lister.plan(&self.members, want), (began, began.elapsed()));
        self.planned.clear();
        for (number, member) in self.members.iter().enumerate() {
            let member = &mut *member.lock();
            self.lister.list(number, member, self.outlook.typical_cost, &mut supply);
            let list = &mut member.list;
            list.is_complete = price > 0.0 || self.outlook.whole || self.outlook.threshold == 0.0;
            (list.price, list.typical_cost, list.span) = (price, self.outlook.typical_cost, Some(span));
            list.scoring_time += self.stopwatch.lap(mark);
            if member.settings.lists() {
                self.planned.push((member.request.seat, list.planned));
                supply.exact &= member.window.is_whole();
                supply.round = supply.round.max(lap.min(list.oldest_wait as f32 * 1e-9 / member.window.step_time));
            }
        }
        self.lister.clear();
        self.price.learn(frames, &supply);
    }
}

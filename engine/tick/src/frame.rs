//! Running one frame: begin, the stages in order, end.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::Duration;

use crate::clock::{FrameTime, nanos};
use crate::erased::{AnySet, Entry, Opening, SharedSet};
use crate::frame_budget::{Claim, Pool};
use crate::turn::{Cost, Stage};
use crate::{Budget, Phase, Place, Ticks};

/// How many times a stage answers messages with messages. It keeps two objects that always reply from hanging the frame.
const REPLY_ROUNDS: usize = 8;

#[derive(Default)]
pub(crate) struct Frame {
    /// `None` between frames.
    pub next_stage: Option<usize>,
    /// Whether sets or settings have changed since the stages were planned.
    pub replan: bool,
    /// Whether the user has had a set to change since the sets were last refreshed.
    pub touched: bool,
    /// The sets that have a share of the frame budget.
    sharing: Vec<usize>,
    /// The sets whose turn left something for the end of the stage.
    unsettled: Vec<usize>,
    /// Stopwatch readings, taken only if some set shares. `ended` moves on until the next frame begins.
    began: u64,
    ended: Option<u64>,
}

/// A set on its way to or from a worker.
pub(crate) struct Away<W: ?Sized> {
    index: usize,
    set: Box<dyn SharedSet<W>>,
    unsettled: bool,
}

pub(crate) type Lend<W> = fn(&mut [Away<W>], &W, &Stage<'_>, &mut dyn FnMut());

/// Ticks `sets` on workers while `here` runs.
pub(crate) fn lend<W: ?Sized + Sync>(sets: &mut [Away<W>], world: &W, stage: &Stage<'_>, here: &mut dyn FnMut()) {
    let turn = |away: &mut Away<W>| away.unsettled = away.set.take_turn(world, stage, &mut stage.stopwatch.now());
    stage.jobs.join(here, || stage.jobs.for_each(sets, turn));
}

impl<W: ?Sized> Ticks<W> {
    /// Starts a frame that comes `delta` of real time after the last, and sets workers ranking. Call it as early as you
    /// can: the ranking overlaps whatever you do before [`run`](Self::run).
    pub fn begin_frame(&mut self, delta: Duration) {
        let _zone = hemiola_trace::zone!("ticks: begin frame");
        self.finish_frame();
        if std::mem::take(&mut self.frame.replan) {
            self.replan();
            let shares = |set: &usize| matches!(self.sets[*set].get().books().settings.budget, Budget::Share(_));
            self.frame.sharing = (0..self.sets.len()).filter(shares).collect();
        }
        if !self.frame.sharing.is_empty() {
            self.frame.began = self.stopwatch.now();
        }
        let live = FrameTime { real: nanos(delta), game_speed: if self.paused { 0.0 } else { self.time_scale } };
        let (time, replaying) = self.tape.begin_frame(live, &mut self.sets);
        let opening = Opening { time, viewers: &self.viewers, jobs: &self.jobs, stopwatch: &self.stopwatch, replaying };
        for entry in &mut self.sets {
            entry.get_mut().begin_frame(&opening, &mut self.boards);
        }
        self.pool.refill(self.frame.sharing.iter().filter_map(|&set| {
            let books = self.sets[set].get().books();
            let Budget::Share(weight) = books.settings.budget else { return None };
            Some(Claim { set, weight: weight.into(), demand: books.demand() })
        }));
        (self.frame.next_stage, self.frame.touched) = (Some(0), false);
    }

    /// Runs every set that has yet to run in this frame. Without a [`begin_frame`](Self::begin_frame) there are none.
    ///
    /// A panic in a tick, on any thread, comes out of this call. The manager can go on with the next frame.
    pub fn run(&mut self, world: &mut W) {
        self.run_until(Phase(i32::MAX), world);
    }

    /// Runs the sets of `phase` and before that have yet to run in this frame.
    pub fn run_until(&mut self, phase: Phase, world: &mut W) {
        self.run_beside(phase, world, |_| ());
    }

    /// As [`run_until`](Self::run_until), and does `work` on this thread while the first stage with
    /// [`Place::Async`](crate::Place::Async) ticks has them on workers; if there is none, afterwards.
    pub fn run_beside<R>(&mut self, phase: Phase, world: &mut W, work: impl FnOnce(&W) -> R) -> R {
        let (mut work, mut result) = (Some(work), None);
        let mut once = |world: &W| result = result.take().or_else(|| work.take().map(|work| work(world)));
        self.run_stages(phase, world, &mut once);
        once(world);
        result.expect("the work has run")
    }

    /// Says that the frame's work is done and only pacing remains. [`FrameBudget::Rate`](crate::FrameBudget::Rate)
    /// needs it to count what you do after [`run`](Self::run), such as drawing. Nothing else does.
    pub fn end_frame(&mut self) {
        if !self.frame.sharing.is_empty() {
            self.frame.ended = Some(self.stopwatch.now());
        }
    }

    fn finish_frame(&mut self) {
        self.frame.next_stage = None;
        // These two have work to do only if the last frame was cut short.
        if !self.frame.unsettled.is_empty() {
            self.frame.unsettled.iter().for_each(|&set| self.sets[set].get_mut().books_mut().log.clear());
            self.settle(&mut self.stopwatch.now());
        }
        self.tape.end_frame(&mut self.sets);
        if let Some(ended) = self.frame.ended.take() {
            let shared: u64 = self.frame.sharing.iter().map(|&set| self.sets[set].get().books().tally.spent()).sum();
            self.pool.learn_other_work(ended.saturating_sub(self.frame.began + shared));
        }
    }

    fn run_stages(&mut self, phase: Phase, world: &mut W, work: &mut dyn FnMut(&W)) {
        let Some(mut next) = self.frame.next_stage else { return };
        let mut mark = self.stopwatch.now();
        if std::mem::take(&mut self.frame.touched) {
            self.refresh(&mut mark);
        }
        while self.stages.get(next).is_some_and(|stage| stage.phase <= phase) {
            self.frame.next_stage = Some(next + 1);
            self.run_stage(next, world, work, &mut mark);
            if !self.frame.unsettled.is_empty() {
                self.settle(&mut mark);
            }
            next += 1;
        }
        if next == self.stages.len() {
            self.frame.next_stage = None;
            self.tape.end_frame(&mut self.sets);
        }
        self.end_frame();
    }

    fn run_stage(&mut self, stage: usize, world: &mut W, work: &mut dyn FnMut(&W), mark: &mut u64) {
        let Self { sets, pool, away, frame, .. } = self;
        let plan = &self.stages[stage];
        let stage = Stage { jobs: &self.jobs, boards: &self.boards, stopwatch: &self.stopwatch };
        for &index in &plan.local {
            let Entry::Local(set) = &mut sets[index] else { continue };
            if with_share(pool, index, &mut **set, |set| set.take_turn(world, &stage, mark)) {
                frame.unsettled.push(index);
            }
        }
        let world = &*world;
        // Many small sets can be worth sharing out whole, although none is worth a loop of its own.
        let spread = plan.spread.len() > 1 && self.jobs.workers() > 0 && Cost::is_worth_sharing(plan.spread_time.get());
        let (lent, kept): (&[usize], &[usize]) = if spread { (&plan.spread, &[]) } else { (&[], &plan.spread) };
        for &index in plan.on_worker.iter().chain(lent) {
            let Entry::Shared(mut set) = std::mem::replace(&mut sets[index], Entry::Away) else {
                unreachable!("local sets do not tick on workers")
            };
            if let Some(share) = pool.grant(index) {
                set.books_mut().tally.budget = Some(share);
            }
            away.push(Away { index, set, unsettled: false });
        }
        let mut here = |mark: &mut u64| {
            let mut turns = |list: &[usize], mark: &mut u64| {
                for &index in list {
                    let Entry::Shared(set) = &mut sets[index] else { continue };
                    if with_share(pool, index, &mut **set, |set| set.take_turn(world, &stage, mark)) {
                        frame.unsettled.push(index);
                    }
                }
            };
            turns(&plan.here, mark);
            let start = *mark;
            turns(kept, mark);
            plan.spread_time.set(mark.saturating_sub(start));
        };
        let Some(lend) = self.lend.filter(|_| !away.is_empty()) else { return here(mark) };

        let outcome = catch_unwind(AssertUnwindSafe(|| {
            lend(away, world, &stage, &mut || {
                here(mark);
                if !plan.on_worker.is_empty() {
                    work(world);
                }
            });
        }));
        for Away { index, set, unsettled } in away.drain(..) {
            if spread && set.books().settings.ticking == Place::Parallel {
                plan.spread_time.update(|time| time + set.books().tally.ticking);
            }
            sets[index] = Entry::Shared(set);
            frame.unsettled.extend(unsettled.then_some(index));
        }
        outcome.unwrap_or_else(|panic| resume_unwind(panic));
        *mark = self.stopwatch.now();
    }

    /// Ends a stage: publishes what ticked, delivers the mail, and publishes what that changed.
    fn settle(&mut self, mark: &mut u64) {
        let _zone = hemiola_trace::zone!("ticks: publish and deliver");
        let mut unsettled = std::mem::take(&mut self.frame.unsettled);
        unsettled.sort_unstable();
        // All publishing comes first, because mail can move the rows that the logs name.
        for &index in &unsettled {
            if let Some(board) = self.boards.get_mut(index) {
                let set = self.sets[index].get_mut();
                let _memory = set.books().memory.enter();
                set.publish_ticked(board);
                charge(set, self.stopwatch.lap(mark));
            }
        }
        for _ in 0..=REPLY_ROUNDS {
            let mut delivered = false;
            for index in unsettled.drain(..) {
                delivered |= self.deliver(index, mark);
            }
            if !delivered {
                break;
            }
            unsettled.extend((0..self.sets.len()).filter(|&index| self.sets[index].get_mut().post_replies()));
        }
        // Replies that are left go out after their set's next turn.
        unsettled.clear();
        self.frame.unsettled = unsettled;
        self.refresh(mark);
    }

    /// Does what one set's objects asked for. Returns whether there was mail.
    fn deliver(&mut self, index: usize, mark: &mut u64) -> bool {
        let _memory = self.sets[index].get().books().memory.enter();
        let mut mail = std::mem::take(self.sets[index].get_mut().mail());
        let any = !mail.is_empty();
        mail.deliver(&mut self.sets, &self.boards);
        let set = self.sets[index].get_mut();
        *set.mail() = mail;
        set.admit_spawned();
        charge(set, self.stopwatch.lap(mark));
        any
    }

    fn refresh(&mut self, mark: &mut u64) {
        for (index, entry) in self.sets.iter_mut().enumerate() {
            let set = entry.get_mut();
            if set.books().is_dirty() {
                let _memory = set.books().memory.enter();
                set.refresh(self.boards.get_mut(index));
                charge(set, self.stopwatch.lap(mark));
            }
        }
    }
}

fn charge(set: &mut dyn AnySet, time: u64) {
    let books = set.books_mut();
    *if books.tally.had_turn { &mut books.tally.settling } else { &mut books.tally.preparing } += time;
    books.plots.set(&books.tally);
}

/// Runs a set's turn, with its share of the frame budget if it has one.
#[inline]
fn with_share<S: AnySet + ?Sized>(
    pool: &mut Pool,
    index: usize,
    set: &mut S,
    turn: impl FnOnce(&mut S) -> bool,
) -> bool {
    let Some(share) = pool.grant(index) else { return turn(set) };
    set.books_mut().tally.budget = Some(share);
    let unsettled = turn(set);
    pool.refund(share, set.books().tally.spent() + set.books().cost.reserve(share));
    unsettled
}

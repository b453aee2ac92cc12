//! Running one frame: begin, the stages in order, end.

use std::time::Duration;

use super::opening::open_set;
use super::stages::World;
use super::{Ticks, plan};
use crate::error::Error;
use crate::panic::FirstPanic;
use crate::schedule::clock::FrameTime;
use crate::settings::Phase;
use crate::stopwatch::nanos;

/// Beside 32 for each object, the replies that a set may have on their way unless its settings say otherwise.
const REPLIES: usize = 1 << 22;

#[derive(Default)]
pub(super) struct Frame {
    pub next_stage: usize,
    /// How many driven sets may still run.
    pub driven_left: usize,
    /// The sets whose turn left something for the end of the stage.
    pub unsettled: Vec<u16>,
    pub panic: FirstPanic,
    /// All sets' objects when the frame began.
    objects: usize,
}

impl<W: ?Sized> Ticks<W> {
    /// Starts a frame that comes `delta` of real time after the last, and sets workers ranking. Call it as early as you
    /// can: the ranking overlaps whatever you do before [`run`](Self::run).
    pub fn begin_frame(&mut self, delta: Duration) {
        let _zone = hemiola_trace::zone!("ticks: begin frame");
        self.close_frame();
        self.budgets.begin_frame();
        if std::mem::take(&mut self.replan) {
            self.stages = plan::plan_stages(&mut self.sets);
        }
        let time = self
            .begin_tape(FrameTime { real: nanos(delta), game_speed: if self.paused { 0.0 } else { self.time_scale } });
        for (clock, passed) in self.times.iter_mut().zip(time.on_clocks()) {
            *clock = clock.saturating_add(passed);
        }
        while self.sets.pop_touched().is_some() {}
        let Self { sets, boards, frame, budgets, .. } = self;
        let start = budgets.common.stopwatch.now();
        let open = |set| open_set(set, (time, &budgets.common.stopwatch), boards, &mut frame.panic);
        frame.objects = sets.iter_mut().map(open).sum();
        budgets.rank_since(Some(start), sets.iter_mut().map(|set| &mut set.state_mut().schedule));
        (frame.next_stage, frame.driven_left) = (0, sets.driven.len());
        self.frame.panic.resume();
    }

    /// Runs every set that has yet to run in this frame. Without a [`begin_frame`](Self::begin_frame) there are none.
    ///
    /// A panic in a tick, on any thread, comes out of this call once everyone else has had their tick and their mail. The
    /// manager can go on.
    pub fn run(&mut self, world: &mut W) {
        self.run_until(Phase(i32::MAX), world);
    }

    /// Runs the sets of `phase` and before that have yet to run in this frame.
    pub fn run_until(&mut self, phase: Phase, world: &mut W) {
        self.run_stages(phase, World::Exclusive(world), &mut |_| ());
    }

    /// As [`run_until`](Self::run_until), and does `work` on this thread while the first stage with
    /// [`Place::Async`](crate::Place::Async) ticks has them on workers; if there is none, afterwards.
    pub fn run_beside<R>(&mut self, phase: Phase, world: &mut W, work: impl FnOnce(&W) -> R) -> R {
        let (mut work, mut result) = (Some(work), None);
        let mut once = |world: &W| result = result.take().or_else(|| work.take().map(|work| work(world)));
        self.run_stages(phase, World::Exclusive(world), &mut once);
        once(world);
        result.expect("the work has run")
    }

    /// As [`run`](Self::run), from a shared world, which other threads may be reading too. It runs nothing, and returns an
    /// error, if a [local set](Self::add_local_set) has yet to run.
    pub fn run_shared(&mut self, world: &W) -> Result<(), Error> {
        if let Some(stage) = self.stages[self.frame.next_stage..].iter().find(|stage| !stage.local.is_empty()) {
            return Err(Error::LocalSet(self.sets.local[stage.local.start].state().name().to_owned()));
        }
        self.run_stages(Phase(i32::MAX), World::Shared(world), &mut |_| ());
        Ok(())
    }

    /// Says that the frame's work is done and only pacing remains. [`FrameBudget::Rate`](crate::FrameBudget::Rate) holds
    /// without it, but then has to find out from late frames how long your work after [`run`](Self::run) takes.
    /// [Driven sets](Self::add_driven_set) that have not run sit this frame out.
    pub fn end_frame(&mut self) {
        self.frame.driven_left = 0;
        self.pause_frame();
        self.budgets.end_frame();
    }

    /// Publishes what you have added or changed now, so that [`views`](Self::views) need not wait for the next frame.
    pub fn refresh_views(&mut self) {
        self.refresh_touched(&mut self.budgets.common.stopwatch.now());
        self.frame.panic.resume();
    }

    fn run_stages(&mut self, phase: Phase, mut world: World<'_, W>, work: &mut dyn FnMut(&W)) {
        if self.frame.next_stage == self.stages.len() {
            return;
        }
        let mut mark = self.budgets.common.stopwatch.now();
        self.refresh_touched(&mut mark);
        while self.stages.get(self.frame.next_stage).is_some_and(|stage| stage.phase <= phase) {
            self.frame.next_stage += 1;
            self.run_stage(self.frame.next_stage - 1, &mut world, work, &mut mark);
            self.settle(&mut mark);
        }
        self.pause_frame();
        self.frame.panic.resume();
    }

    /// Notes that the manager's work may be over for this frame.
    pub(super) fn pause_frame(&mut self) {
        if !self.is_under_way() {
            self.end_tape();
        }
        self.budgets.plot();
    }

    pub(super) fn is_under_way(&self) -> bool {
        self.frame.next_stage < self.stages.len() || self.frame.driven_left > 0
    }

    /// Ends the frame, whichever sets have run.
    pub(super) fn close_frame(&mut self) {
        (self.frame.next_stage, self.frame.driven_left) = (self.stages.len(), 0);
        self.end_tape();
        self.apply_changes();
    }

    pub(super) fn between_frames(&mut self) -> Result<(), Error> {
        if self.is_under_way() {
            return Err(Error::FrameUnderWay);
        }
        self.close_frame();
        Ok(())
    }

    pub(super) fn default_replies(&self) -> usize {
        REPLIES.saturating_add(self.frame.objects.saturating_mul(32))
    }
}

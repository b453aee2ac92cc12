//! Sets of any type, as the manager holds them. All that is generic here is compiled for each type, so it is brief.

use std::any::Any;

use hemiola_jobs::Jobs;

use super::TickSet;
use super::publishing::Whom;
use crate::batch::kernel::{Objects, Serial, tick_runs};
use crate::batch::parallel::Shared;
use crate::batch::{Call, Output};
use crate::context::Context;
use crate::object::{LocalTick, Tick};
use crate::stage::Stage;
use crate::state::SetState;
use crate::stopwatch::Stopwatch;
use crate::turn::take_turn;
use crate::views::Board;

pub(crate) trait AnySet {
    // `Any` as a supertrait would rule out worlds that borrow.
    fn as_any(&self) -> &dyn Any;
    fn as_any_mut(&mut self) -> &mut dyn Any;
    fn state(&self) -> &SetState;
    fn state_mut(&mut self) -> &mut SetState;
    /// The state, and whether remotes have asked for anything.
    fn open(&mut self) -> (&mut SetState, bool);
    fn admit(&mut self, stopwatch: &Stopwatch);
    fn wake_due(&mut self, now: u64, stopwatch: &Stopwatch);
    fn start_ranking(&mut self);
    fn refresh(&mut self, board: Option<&mut dyn Board>);
    /// Whether the turn left anything for the end of the stage.
    fn is_unsettled(&self) -> bool;
    fn publish_ticked(&mut self, board: &mut dyn Board, jobs: Option<&Jobs>);
    fn admit_spawned(&mut self);
    /// Moves the replies to the outgoing mail, and returns whether there were any.
    fn post_replies(&mut self) -> bool;
    fn unused_generation(&mut self) -> Option<u16>;
}

impl<T: 'static> AnySet for TickSet<T> {
    fn as_any(&self) -> &dyn Any {
        self
    }

    fn as_any_mut(&mut self) -> &mut dyn Any {
        self
    }

    fn state(&self) -> &SetState {
        &self.state
    }

    fn state_mut(&mut self) -> &mut SetState {
        &mut self.state
    }

    fn open(&mut self) -> (&mut SetState, bool) {
        let has_requests = self.has_requests();
        (&mut self.state, has_requests)
    }

    fn admit(&mut self, stopwatch: &Stopwatch) {
        TickSet::admit(self, stopwatch);
    }

    fn wake_due(&mut self, now: u64, stopwatch: &Stopwatch) {
        TickSet::wake_due(self, now, stopwatch);
    }

    fn start_ranking(&mut self) {
        TickSet::start_ranking(self);
    }

    fn refresh(&mut self, board: Option<&mut dyn Board>) {
        TickSet::refresh(self, board);
    }

    #[inline]
    fn is_unsettled(&self) -> bool {
        self.state.is_unsettled() || !self.spawned.is_empty()
    }

    fn publish_ticked(&mut self, board: &mut dyn Board, jobs: Option<&Jobs>) {
        self.publish(Some(board), Whom::Ticked(jobs));
    }

    fn admit_spawned(&mut self) {
        let mut spawned = std::mem::take(&mut self.spawned);
        self.extend(spawned.drain(..));
        self.spawned = spawned;
    }

    fn post_replies(&mut self) -> bool {
        let SetState { out, replies, .. } = &mut self.state;
        let any = !replies.mail.is_empty() || !self.spawned_by_replies.is_empty();
        out.requests.mail.append(&mut replies.mail);
        self.spawned.append(&mut self.spawned_by_replies);
        any
    }

    fn unused_generation(&mut self) -> Option<u16> {
        self.inbox.with_slots(|slots| slots.unused_generation())
    }
}

impl<T> TickSet<T> {
    /// Takes the set's turn on this thread.
    #[inline]
    pub(crate) fn turn_here(
        &mut self,
        stage: &Stage<'_>,
        mark: &mut u64,
        tick: impl FnMut(&Call<'_>, Objects<'_, T>, &mut Output),
    ) {
        take_turn(&mut self.state, stage, mark, &mut Serial { objects: (&mut self.objects, &mut self.spawned), tick });
    }

    /// Takes the set's turn on as many threads as its settings call for.
    #[inline]
    pub(crate) fn turn_anywhere(
        &mut self,
        stage: &Stage<'_>,
        mark: &mut u64,
        tick: impl Fn(&Call<'_>, Objects<'_, T>, &mut Output) + Sync,
    ) where
        T: Send,
    {
        let Self { objects, spawned, lanes, state, .. } = self;
        take_turn(state, stage, mark, &mut Shared { objects: (objects, spawned), lanes, tick });
    }
}

pub(crate) trait SharedSet<W: ?Sized>: AnySet + Send {
    /// Returns whether the turn left anything for the end of the stage.
    fn take_turn(&mut self, world: &W, stage: &Stage<'_>, mark: &mut u64) -> bool;
}

pub(crate) trait LocalSet<W: ?Sized>: AnySet {
    fn take_turn(&mut self, world: &mut W, stage: &Stage<'_>, mark: &mut u64) -> bool;
}

/// Not inlined, so that each type has one copy of its loop.
#[inline(never)]
fn tick_shared<W: ?Sized, T: Tick<W>>(call: &Call<'_>, objects: Objects<'_, T>, out: &mut Output, mut world: &W) {
    tick_runs(
        call,
        objects,
        out,
        &mut world,
        T::priority_input,
        |object, world, cx| object.tick(*world, cx),
        |objects, world, cx| tick_slice(objects, *world, cx),
    );
}

/// As a function of its own, this tells the optimiser that the three arguments do not overlap.
#[inline(never)]
fn tick_slice<W: ?Sized, T: Tick<W>>(objects: &mut [T], world: &W, cx: &mut Context<'_, T>) {
    T::tick_slice(objects, world, cx);
}

#[inline(never)]
fn tick_local_slice<W: ?Sized, T: LocalTick<W>>(objects: &mut [T], world: &mut W, cx: &mut Context<'_, T>) {
    T::tick_slice(objects, world, cx);
}

impl<W: ?Sized + Sync, T: Tick<W>> SharedSet<W> for TickSet<T> {
    fn take_turn(&mut self, world: &W, stage: &Stage<'_>, mark: &mut u64) -> bool {
        self.turn_anywhere(stage, mark, |call, objects, out| tick_shared(call, objects, out, world));
        self.is_unsettled()
    }
}

impl<W: ?Sized, T: LocalTick<W>> LocalSet<W> for TickSet<T> {
    fn take_turn(&mut self, world: &mut W, stage: &Stage<'_>, mark: &mut u64) -> bool {
        self.turn_here(stage, mark, |call, objects, out| {
            tick_runs(call, objects, out, world, T::priority_input, T::tick, tick_local_slice);
        });
        self.is_unsettled()
    }
}

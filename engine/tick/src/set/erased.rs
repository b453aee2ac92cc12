//! Sets of any type, as the manager holds them. All that is generic here is compiled for each type, so it is brief.

use std::any::Any;

use hemiola_jobs::Jobs;

use super::TickSet;
use super::publishing::Whom;
use super::state::SetState;
use crate::context::Context;
use crate::error::Error;
use crate::mail::{Mail, Outbox};
use crate::object::{LocalTick, Tick};
use crate::schedule::batch::kernel::{Objects, Serial, tick_runs};
use crate::schedule::batch::parallel::{Extra, Shared};
use crate::schedule::batch::{Call, Output};
use crate::schedule::clock::FrameTime;
use crate::slots::Generations;
use crate::views::{Board, Boards};

pub(crate) trait AnySet {
    // `Any` as a supertrait would rule out worlds that borrow.
    fn as_any(&self) -> &dyn Any;
    fn as_any_mut(&mut self) -> &mut dyn Any;
    fn state(&self) -> &SetState;
    fn state_mut(&mut self) -> &mut SetState;
    /// What its objects have asked for, and has yet to be delivered.
    fn mail(&self) -> &Mail;
    fn mail_mut(&mut self) -> &mut Mail;
    /// Does what remotes have asked for, and lets the frame's time pass.
    fn open(&mut self, time: FrameTime) -> &mut SetState;
    fn prepare_ranking(&mut self);
    fn prefetch_turn(&self);
    fn refresh(&mut self, board: Option<&mut dyn Board>);
    fn shift_origin(&mut self, offset: [f32; 3]);
    /// Whether the turn left anything for the end of the stage.
    fn is_unsettled(&self) -> bool;
    fn publish_ticked(&mut self, board: &mut dyn Board, jobs: Option<&Jobs>);
    /// After its mail has been delivered, adds the objects that it spawned.
    fn end_delivery(&mut self);
    /// Moves the replies to the outgoing mail, and returns whether there were any. An avalanche is dropped, with an `error`.
    fn post_replies(&mut self, error: &mut Option<Error>) -> bool;
    /// The generations that none of its handles has had.
    fn bequest(&mut self) -> Generations;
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

    fn mail(&self) -> &Mail {
        &self.outbox.mail
    }

    fn mail_mut(&mut self) -> &mut Mail {
        &mut self.outbox.mail
    }

    fn open(&mut self, time: FrameTime) -> &mut SetState {
        self.state.schedule.open();
        if self.has_requests() || self.state.schedule.removed() > 0 {
            self.admit();
        }
        self.state.schedule.advance(&mut self.objects, time);
        &mut self.state
    }

    fn prepare_ranking(&mut self) {
        self.state.schedule.prepare(&mut |row| (self.input)(&self.objects[row]));
    }

    fn prefetch_turn(&self) {
        hemiola_jobs::prefetch_bytes(self.objects.as_ptr().cast(), 256);
        self.state.schedule.prefetch_turn();
    }

    fn refresh(&mut self, board: Option<&mut dyn Board>) {
        TickSet::refresh(self, board);
    }

    fn shift_origin(&mut self, offset: [f32; 3]) {
        self.state.schedule.shift_origin(offset);
        self.backlog.shift_origin(offset);
    }

    #[inline]
    fn is_unsettled(&self) -> bool {
        let schedule = &self.state.schedule;
        self.state.vacated.is_some() && !schedule.log().is_empty() || !self.outbox.is_empty() || schedule.has_panicked()
    }

    fn publish_ticked(&mut self, board: &mut dyn Board, jobs: Option<&Jobs>) {
        self.publish(Some(board), Whom::Ticked(jobs));
    }

    fn end_delivery(&mut self) {
        self.state.sent += std::mem::take(&mut self.outbox.sent) as u64;
        let mut spawned = std::mem::take(&mut self.outbox.spawned);
        self.extend(spawned.drain(..));
        self.outbox.spawned = spawned;
    }

    fn post_replies(&mut self, error: &mut Option<Error>) -> bool {
        let Self { state, outbox, replies, .. } = self;
        if replies.sent > replies.room {
            error.get_or_insert(Error::Avalanche { set: state.name().to_owned(), limit: replies.room });
            hemiola_trace::message(format_args!(
                "Avalanche: {} replies of {} were dropped",
                replies.sent,
                state.name()
            ));
            state.lost_messages += replies.sent as u64;
            replies.mail.drop_messages();
        }
        let any = !replies.is_empty();
        state.sent += std::mem::take(&mut replies.sent) as u64;
        outbox.append(replies);
        any
    }

    fn bequest(&mut self) -> Generations {
        let mut slots = crate::slots::Slots::default();
        self.inbox.collect(&mut self.backlog.requests, |own| slots.clone_from(own));
        slots.bequest(&mut self.state.schedule.rows().iter().map(|row| row.key()).chain(self.backlog.joining()))
    }
}

/// A kernel's part of a set.
pub(crate) type Part<'a, T> = Objects<'a, T, Outbox<T>>;

impl<T> TickSet<T> {
    /// Takes the set's turn on this thread.
    #[inline]
    pub(crate) fn turn_here(&mut self, mark: &mut u64, tick: impl FnMut(&Call<'_>, Part<'_, T>, &mut Output)) {
        let kernel = &mut Serial { objects: (&mut self.objects, &mut self.outbox), tick };
        self.state.schedule.take_turn(mark, None, kernel);
    }

    /// Takes the set's turn on as many threads as its settings call for.
    #[inline]
    pub(crate) fn turn_anywhere(&mut self, mark: &mut u64, tick: impl Fn(&Call<'_>, Part<'_, T>, &mut Output) + Sync)
    where
        T: Send,
    {
        let Self { objects, outbox, lanes, state, .. } = self;
        state.schedule.take_turn(mark, None, &mut Shared { objects: (objects, outbox), lanes, tick });
    }
}

pub(crate) trait SharedSet<W: ?Sized>: AnySet + Send {
    /// Returns whether the turn left anything for the end of the stage.
    fn take_turn(&mut self, world: &W, boards: &Boards, mark: &mut u64) -> bool;
}

pub(crate) trait LocalSet<W: ?Sized>: AnySet {
    fn take_turn(&mut self, world: &mut W, boards: &Boards, mark: &mut u64) -> bool;
}

/// Not inlined, so that each type has one copy of its loop.
#[inline(never)]
fn tick_shared<W: ?Sized, T: Tick<W>>(
    call: &Call<'_>,
    (objects, outbox): Part<'_, T>,
    out: &mut Output,
    (set, boards, world): (u16, &Boards, &W),
) {
    tick_runs(
        call,
        objects,
        out,
        |step| Context { step, set, boards, outbox },
        T::priority_input,
        |objects, cx| match objects {
            [object] => object.tick(world, cx),
            objects => tick_slice(objects, world, cx),
        },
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
    fn take_turn(&mut self, world: &W, boards: &Boards, mark: &mut u64) -> bool {
        let set = self.state.number;
        self.turn_anywhere(mark, |call, part, out| tick_shared(call, part, out, (set, boards, world)));
        self.is_unsettled()
    }
}

impl<W: ?Sized, T: LocalTick<W>> LocalSet<W> for TickSet<T> {
    fn take_turn(&mut self, world: &mut W, boards: &Boards, mark: &mut u64) -> bool {
        let set = self.state.number;
        self.turn_here(mark, |call, (objects, outbox), out| {
            tick_runs(
                call,
                objects,
                out,
                |step| Context { step, set, boards, outbox },
                T::priority_input,
                |objects, cx| match objects {
                    [object] => object.tick(world, cx),
                    objects => tick_local_slice(objects, world, cx),
                },
            );
        });
        self.is_unsettled()
    }
}

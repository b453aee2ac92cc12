//! What a tick is given. What it can ask of other objects is in [`letters`](crate::letters).

use std::fmt;
use std::time::Duration;

use crate::handle::{Handle, SetId};
use crate::mail::Outbox;
use crate::schedule::step::{HasStep, Step, each};
use crate::views::{Boards, Publish, Views};

/// A tick's time, its view of other objects, and its way to affect them.
///
/// Sets run in *stages*: those of one phase with no prerequisites between them share a stage. Whatever a tick asks for
/// happens when its stage ends, set by set, in the order of the ticks that asked. Reads see the state from before the
/// stage. So the outcome is the same wherever the ticks ran, and an object that another removes may still tick in that
/// stage. In [`Receive::receive`](crate::Receive::receive), reads see what the stage's ticks published.
pub struct Context<'a, T> {
    pub(crate) step: Step<'a>,
    pub(crate) set: u16,
    pub(crate) boards: &'a Boards,
    pub(crate) outbox: &'a mut Outbox<T>,
}

impl<'a, T> HasStep<'a> for Context<'a, T> {
    #[inline(always)]
    fn step(&mut self) -> &mut Step<'a> {
        &mut self.step
    }
}

impl<'a, T: 'static> Context<'a, T> {
    /// Seconds to simulate: all the time since this object last ticked, unless the set's [`Steps`](crate::Steps)
    /// cap or split it.
    #[inline]
    pub fn dt(&self) -> f32 {
        self.step.dt()
    }

    /// [`dt`](Self::dt), exactly.
    #[inline]
    pub fn elapsed(&self) -> Duration {
        self.step.elapsed()
    }

    /// The set's time that this tick brings the object up to. In a receiver, it is when the message arrived.
    #[inline]
    pub fn time(&self) -> Duration {
        self.step.time()
    }

    /// The part of [`dt`](Self::dt) that lies after `time`. With it a message acts from when it was sent, and not over
    /// all the time that its receiver had already waited.
    ///
    /// ```
    /// # use {hemiola_tick::*, std::time::Duration};
    /// struct Troll { health: f32, poisoned_at: Option<Duration> }
    /// struct Poison;
    ///
    /// impl Receive<Poison> for Troll {
    ///     fn receive(&mut self, _: Poison, cx: &mut Context<Self>) {
    ///         self.poisoned_at.get_or_insert(cx.time());
    ///     }
    /// }
    /// impl Tick for Troll {
    ///     fn tick(&mut self, _: &(), cx: &mut Context<Self>) {
    ///         self.health -= self.poisoned_at.map_or(0.0, |time| 10.0 * cx.dt_since(time));
    ///     }
    /// }
    /// ```
    #[inline]
    pub fn dt_since(&self, time: Duration) -> f32 {
        self.step.dt_since(time)
    }

    /// The ticking object. In `tick_slice` it is the slice's first, except inside [`each`](Self::each).
    #[inline]
    pub fn handle(&self) -> Handle<T> {
        Handle::new(self.set, self.step.key())
    }

    /// In `tick_slice`, calls `tick` for each object of the slice, with a context that is that object's.
    /// [`Tick::tick_slice`](crate::Tick::tick_slice) has an example.
    ///
    /// # Panics
    /// If `objects` is not the whole slice.
    #[inline]
    pub fn each(&mut self, objects: &mut [T], tick: impl FnMut(&mut T, &mut Self)) {
        assert!(objects.len() == self.step.len, "Context::each needs the whole slice that tick_slice was given");
        each(self, objects, tick);
    }

    /// The ticking object's level of detail: its place in [`Settings::tiers`](crate::Settings::tiers), or their number if
    /// it is in none.
    #[inline]
    pub fn tier(&self) -> usize {
        self.step.tier()
    }

    /// The part of the due objects that the set's last turn had to leave out: 0 when all fit, and near 1 when few do.
    #[inline]
    pub fn pressure(&self) -> f32 {
        self.step.pressure()
    }

    /// What is left of the turn's time; `None` without a budget of time. A replay gives the same answers.
    pub fn time_left(&mut self) -> Option<Duration> {
        self.step.time_left()
    }

    /// Asks for another tick of this object as soon as the budget has room: in this frame, with a [`dt`](Self::dt) of
    /// zero, or else early in the set's next turn. Objects that ask take turns, and while others are due they get half the budget.
    ///
    /// ```
    /// # use hemiola_tick::*;
    /// struct Search { open: Vec<u32> }
    /// impl Tick for Search {
    ///     fn tick(&mut self, _: &(), cx: &mut Context<Self>) {
    ///         self.open.truncate(self.open.len().saturating_sub(100)); // a slice of the work
    ///         if !self.open.is_empty() {
    ///             cx.tick_again();
    ///         }
    ///     }
    /// }
    /// ```
    pub fn tick_again(&mut self) {
        self.step.tick_again();
    }

    /// Counts this tick as `ticks` more against a [`Budget::Count`](crate::Budget::Count), so that a count bounds a frame
    /// of uneven ticks and still repeats exactly. The ranking takes it as the tick's cost. The turn ends before a tick that
    /// is expected to pass the count, or within 64 ticks of it under [`Place::Parallel`](crate::Place::Parallel). A set
    /// learns that its ticks charge when the first does: call this from every tick, with zero if need be, and even that
    /// turn is bounded.
    #[inline]
    pub fn charge(&mut self, ticks: usize) {
        self.step.charge(ticks);
    }

    /// What another object last published; `None` if it or its set has been removed. Panics as [`views`](Self::views) does.
    #[inline]
    pub fn read<U: Publish + 'static>(&self, other: Handle<U>) -> Option<&'a U::View> {
        self.boards.read(other)
    }

    /// What a whole set last published. Cheaper than [`read`](Self::read) for several objects.
    ///
    /// # Panics
    /// If [`Ticks::publish`](crate::Ticks::publish) was not called for the set.
    #[inline]
    pub fn views<U: Publish + 'static>(&self, set: SetId<U>) -> &'a Views<U> {
        self.boards.get(set)
    }

    /// Adds an object to this set, after the set's other requests. It can first tick next frame.
    pub fn spawn(&mut self, object: T) {
        self.outbox.spawned.push(object);
    }

    pub(crate) fn stop_if_own<U>(&mut self, object: Handle<U>) {
        self.step.requests.stopped |= object.set == self.set && object.key() == self.step.key();
    }
}

impl<T: 'static> fmt::Debug for Context<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context")
            .field("handle", &self.handle())
            .field("elapsed", &self.elapsed())
            .finish_non_exhaustive()
    }
}

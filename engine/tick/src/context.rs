//! What a tick is given. What it can ask of other objects is in [`letters`](crate::letters).

use std::any::Any;
use std::fmt;
use std::time::Duration;

use crate::handle::{Handle, SetId};
use crate::mail::Mail;
use crate::panic::FirstPanic;
use crate::schedule::roster::Row;
use crate::stage::Stage;
use crate::stopwatch::nanos;
use crate::tier::tier_of;
use crate::views::{Publish, Views};

/// A recorded answer of [`Context::time_left`] that was `None`.
const NO_DEADLINE: u64 = u64::MAX;

/// What ticks leave behind, apart from the objects that they spawn.
#[derive(Default)]
pub(crate) struct Requests {
    pub mail: Mail,
    /// The rows that want another slice.
    pub again: Vec<u32>,
    /// What ticks have added to their cost, if any has said.
    pub charge: Option<usize>,
    /// Set when an object removes itself, goes to sleep or panics, so that its remaining steps are not taken.
    pub stopped: bool,
    /// The answers of [`Context::time_left`]: those given so far, or in a replay those to give, last first.
    pub readings: Vec<u64>,
    /// How many more messages may be sent, if there is a limit; and how many were dropped for it.
    pub room: Option<usize>,
    pub lost: u64,
    pub panic: FirstPanic,
}

impl Requests {
    #[inline]
    fn add_charge(&mut self, ticks: usize) {
        self.charge = Some(self.charge.unwrap_or(0).saturating_add(ticks));
    }

    /// Moves all of `later` behind these.
    pub fn append(&mut self, later: &mut Self) {
        self.mail.append(&mut later.mail);
        self.again.append(&mut later.again);
        self.readings.append(&mut later.readings);
        later.charge.take().into_iter().for_each(|ticks| self.add_charge(ticks));
        self.lost += std::mem::take(&mut later.lost);
        self.panic.take_from(&mut later.panic);
    }
}

/// Whether the frame is an ordinary one, is being recorded, or is being replayed.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Playback {
    #[default]
    Live,
    Recording,
    Replaying,
}

/// What all of a set's ticks may look at.
#[derive(Clone, Copy)]
pub(crate) struct Surroundings<'a> {
    pub set: u16,
    pub stage: &'a Stage<'a>,
    pub deadline: Option<u64>,
    pub playback: Playback,
    pub pressure: f32,
    pub tiers: usize,
}

/// A tick's time, its view of other objects, and its way to affect them.
///
/// Sets run in *stages*: those of one phase with no prerequisites between them share a stage. Whatever a tick asks for
/// happens when its stage ends, set by set, in the order of the ticks that asked. Reads see the state from before the
/// stage. So the outcome is the same wherever the ticks ran, and an object that another removes may still tick in that
/// stage. In [`Receive::receive`](crate::Receive::receive), reads see what the stage's ticks published.
pub struct Context<'a, T> {
    dt: f32,
    /// The length of this step, and the set's time at its end, in nanoseconds.
    step: u64,
    time: u64,
    /// The ticking objects, as a range of `rows`.
    index: usize,
    len: usize,
    /// Some of the set's rows, and where they begin.
    rows: &'a [Row],
    first_row: usize,
    around: &'a Surroundings<'a>,
    pub(crate) requests: &'a mut Requests,
    /// Apart from the mail, which is `Send` even when `T` is not.
    spawned: &'a mut Vec<T>,
}

impl<'a, T: 'static> Context<'a, T> {
    /// A context for steps that end at the set's `time`.
    #[inline]
    pub(crate) fn new(
        around: &'a Surroundings<'a>,
        (rows, first_row): (&'a [Row], usize),
        (requests, spawned): (&'a mut Requests, &'a mut Vec<T>),
        time: u64,
    ) -> Self {
        Self { dt: 0.0, step: 0, time, index: 0, len: 1, rows, first_row, around, requests, spawned }
    }

    #[inline]
    pub(crate) fn move_to(&mut self, index: usize, len: usize, step: u64) -> &mut Self {
        (self.index, self.len, self.step, self.dt) = (index, len, step, (step as i64 as f64 * 1e-9) as f32);
        self
    }

    /// Notes a panic, and returns the index after its culprits.
    #[cold]
    pub(crate) fn recover(&mut self, payload: Box<dyn Any + Send>) -> usize {
        self.requests.panic.keep(payload);
        self.requests.stopped = true;
        self.index + self.len
    }

    /// Seconds to simulate: all the time since this object last ticked, unless the set's [`Steps`](crate::Steps)
    /// cap or split it.
    #[inline]
    pub fn dt(&self) -> f32 {
        self.dt
    }

    /// [`dt`](Self::dt), exactly.
    #[inline]
    pub fn elapsed(&self) -> Duration {
        Duration::from_nanos(self.step)
    }

    /// The set's time that this tick brings the object up to. In a receiver, it is when the message arrived.
    #[inline]
    pub fn time(&self) -> Duration {
        Duration::from_nanos(self.time)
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
        (self.time.saturating_sub(nanos(time)).min(self.step) as f64 * 1e-9) as f32
    }

    /// The ticking object. In `tick_slice` it is the slice's first, except inside [`each`](Self::each).
    #[inline]
    pub fn handle(&self) -> Handle<T> {
        self.handle_at(0)
    }

    /// In `tick_slice`, the handle of `objects[offset]`.
    #[inline]
    pub fn handle_at(&self, offset: usize) -> Handle<T> {
        Handle::new(self.around.set, self.rows[self.index + offset].key())
    }

    /// In `tick_slice`, calls `tick` for each object of the slice, with a context that is that object's.
    /// [`Tick::tick_slice`](crate::Tick::tick_slice) has an example.
    ///
    /// # Panics
    /// If `objects` is not the whole slice.
    #[inline]
    pub fn each(&mut self, objects: &mut [T], mut tick: impl FnMut(&mut T, &mut Self)) {
        assert!(objects.len() == self.len, "Context::each needs the whole slice that tick_slice was given");
        let first = self.index;
        self.len = 1;
        for (offset, object) in objects.iter_mut().enumerate() {
            self.index = first + offset;
            tick(object, self);
        }
        (self.index, self.len) = (first, objects.len());
    }

    /// The ticking object's level of detail: its place in [`Settings::tiers`](crate::Settings::tiers), or their number if
    /// it is in none.
    #[inline]
    pub fn tier(&self) -> usize {
        tier_of(self.rows[self.index].level(), self.around.tiers)
    }

    /// The part of the due objects that the set's last turn had to leave out: 0 when all fit, and near 1 when few do.
    #[inline]
    pub fn pressure(&self) -> f32 {
        self.around.pressure
    }

    /// What is left of the turn's time; `None` without a budget of time. A replay gives the same answers.
    pub fn time_left(&mut self) -> Option<Duration> {
        let Surroundings { stage, deadline, playback, .. } = self.around;
        let live = || deadline.map_or(NO_DEADLINE, |deadline| deadline.saturating_sub(stage.stopwatch.now()));
        let readings = &mut self.requests.readings;
        let left = match playback {
            Playback::Live => live(),
            Playback::Recording => *readings.push_mut(live()),
            Playback::Replaying => readings.pop().unwrap_or(NO_DEADLINE),
        };
        (left != NO_DEADLINE).then(|| Duration::from_nanos(left))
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
        self.requests.again.push((self.first_row + self.index) as u32);
    }

    /// Counts this tick as `ticks` more against a [`Budget::Count`](crate::Budget::Count), so that a count bounds a frame
    /// of uneven ticks and still repeats exactly. The turn ends with the tick that reaches the count, or within 64 ticks
    /// of it under [`Place::Parallel`](crate::Place::Parallel). A set learns that its ticks charge when the first does:
    /// call this from every tick, with zero if need be, and even that turn is bounded.
    #[inline]
    pub fn charge(&mut self, ticks: usize) {
        self.requests.add_charge(ticks);
    }

    /// What another object last published; `None` if it or its set has been removed. Panics as [`views`](Self::views) does.
    #[inline]
    pub fn read<U: Publish + 'static>(&self, other: Handle<U>) -> Option<&'a U::View> {
        self.around.stage.boards.read(other)
    }

    /// What a whole set last published. Cheaper than [`read`](Self::read) for several objects.
    ///
    /// # Panics
    /// If [`Ticks::publish`](crate::Ticks::publish) was not called for the set.
    #[inline]
    pub fn views<U: Publish + 'static>(&self, set: SetId<U>) -> &'a Views<U> {
        self.around.stage.boards.get(set)
    }

    /// Adds an object to this set, after the set's other requests. It can first tick next frame.
    pub fn spawn(&mut self, object: T) {
        self.spawned.push(object);
    }

    pub(crate) fn stop_if_own<U>(&mut self, object: Handle<U>) {
        self.requests.stopped |= object.set == self.around.set && object.key() == self.rows[self.index].key();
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

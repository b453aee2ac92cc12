//! What a tick is given, and what it can ask for.

use std::fmt;
use std::time::Duration;

use crate::mail::{Command, Mail, Message, Spawn};
use crate::roster::Row;
use crate::views::Boards;
use crate::{Handle, Publish, Receive, SetId, Views};

/// What ticks leave behind for the end of their stage.
pub(crate) struct Outbox<T> {
    pub mail: Mail,
    /// Apart from the mail, which is `Send` even when `T` is not.
    pub spawned: Vec<T>,
    /// Set when an object removes itself or goes to sleep, so that its remaining steps are not taken.
    pub stopped: bool,
}

impl<T> Default for Outbox<T> {
    fn default() -> Self {
        Self { mail: Mail::default(), spawned: Vec::new(), stopped: false }
    }
}

/// What all of a set's ticks may look at.
#[derive(Clone, Copy)]
pub(crate) struct Surroundings<'a> {
    pub set: u16,
    pub rows: &'a [Row],
    pub boards: &'a Boards,
}

/// A tick's time, its view of other objects, and its way to affect them.
///
/// Sets run in *stages*: those of one phase with no prerequisites between them share a stage. Whatever a tick asks for
/// happens when its stage ends, set by set, in the order of the ticks that asked. Reads see the state from before the
/// stage. So the outcome is the same wherever the ticks ran, and an object that another removes may still tick in that
/// stage. In [`Receive::receive`], reads see what the stage's ticks published.
pub struct Context<'a, T> {
    dt: f32,
    /// The length of this step, and the set's time at its end, in nanoseconds.
    step: u64,
    time: u64,
    /// The row of the ticking object, or of the first in a slice.
    index: usize,
    set: u16,
    rows: &'a [Row],
    boards: &'a Boards,
    out: &'a mut Outbox<T>,
}

impl<'a, T: 'static> Context<'a, T> {
    /// A context for steps that end at the set's `time`.
    #[inline]
    pub(crate) fn new(set: Surroundings<'a>, out: &'a mut Outbox<T>, time: u64) -> Self {
        let Surroundings { set, rows, boards } = set;
        Self { dt: 0.0, step: 0, time, index: 0, set, rows, boards, out }
    }

    #[inline]
    pub(crate) fn move_to(&mut self, index: usize, step: u64) -> &mut Self {
        (self.index, self.step, self.dt) = (index, step, (step as i64 as f64 * 1e-9) as f32);
        self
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

    /// The set's time that this tick brings the object up to.
    #[inline]
    pub fn time(&self) -> Duration {
        Duration::from_nanos(self.time)
    }

    /// The ticking object.
    #[inline]
    pub fn handle(&self) -> Handle<T> {
        self.handle_at(0)
    }

    /// In `tick_slice`, the handle of `objects[offset]`.
    #[inline]
    pub fn handle_at(&self, offset: usize) -> Handle<T> {
        Handle::new(self.set, self.rows[self.index + offset].key())
    }

    /// What another object last published; `None` if it has been removed. Panics as [`views`](Self::views) does.
    #[inline]
    pub fn read<U: Publish + 'static>(&self, other: Handle<U>) -> Option<&'a U::View> {
        self.views(other.set()).get(other)
    }

    /// What a whole set last published. Cheaper than [`read`](Self::read) for several objects.
    ///
    /// # Panics
    /// If [`Ticks::publish`](crate::Ticks::publish) was not called for the set.
    #[inline]
    pub fn views<U: Publish + 'static>(&self, set: SetId<U>) -> &'a Views<U> {
        self.boards.get(set)
    }

    /// Sends a message. It is dropped if its target has been removed by then.
    #[inline]
    pub fn send<U: Receive<M> + 'static, M: Send + 'static>(&mut self, to: Handle<U>, message: M) {
        self.out.mail.post(to.set, Message(to, message));
    }

    /// Adds an object to this set, after the set's other requests. It can first tick next frame.
    pub fn spawn(&mut self, object: T) {
        self.out.spawned.push(object);
    }

    /// Adds an object to any set.
    pub fn spawn_in<U: Send + 'static>(&mut self, set: SetId<U>, object: U) {
        self.out.mail.post(set.index, Spawn(object));
    }

    /// Removes and drops an object, this one included.
    pub fn remove<U: 'static>(&mut self, object: Handle<U>) {
        self.stop_if_own(object);
        self.out.mail.post(object.set, Command::Remove(object));
    }

    /// As [`TickSet::sleep`](crate::TickSet::sleep).
    pub fn sleep<U: 'static>(&mut self, object: Handle<U>) {
        self.stop_if_own(object);
        self.out.mail.post(object.set, Command::Sleep(object));
    }

    /// As [`TickSet::wake`](crate::TickSet::wake).
    pub fn wake<U: 'static>(&mut self, object: Handle<U>) {
        self.out.mail.post(object.set, Command::Wake(object));
    }

    /// As [`TickSet::tick_next_frame`](crate::TickSet::tick_next_frame).
    pub fn tick_next_frame<U: 'static>(&mut self, object: Handle<U>) {
        self.out.mail.post(object.set, Command::TickNextFrame(object));
    }

    /// As [`TickSet::always_tick`](crate::TickSet::always_tick).
    pub fn always_tick<U: 'static>(&mut self, object: Handle<U>, always: bool) {
        self.out.mail.post(object.set, Command::AlwaysTick(object, always));
    }

    fn stop_if_own<U>(&mut self, object: Handle<U>) {
        self.out.stopped |= object.set == self.set && object.key() == self.rows[self.index].key();
    }

    #[inline]
    pub(crate) fn each(&mut self, objects: &mut [T], mut tick: impl FnMut(&mut T, &mut Self)) {
        let first = self.index;
        for (offset, object) in objects.iter_mut().enumerate() {
            self.index = first + offset;
            tick(object, self);
        }
        self.index = first;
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

//! One type's objects, stored together.

pub(crate) mod erased;
pub(crate) mod membership;
pub(crate) mod present;
pub(crate) mod publishing;
pub(crate) mod remote;
pub(crate) mod state;

use std::fmt;
use std::time::Duration;

use hemiola_jobs::prefetch;
use membership::Backlog;
use present::Present;
use publishing::Publisher;
use remote::{Inbox, Remote};
use state::SetState;

use crate::handle::{Handle, Key};
use crate::mail::Outbox;
use crate::priority::PriorityInput;
use crate::schedule::batch::parallel::{Lanes, Spread};
use crate::schedule::roster::{REMOVED, Row};
use crate::settings::Settings;
use crate::slots::Slots;
use crate::stats::Stats;
use crate::tier::TierChange;

/// The objects of one type, contiguous in memory. Get it by indexing [`Ticks`](crate::Ticks) with a
/// [`SetId`](crate::SetId).
///
/// Methods that take a handle refuse one whose object has been removed, with `None` or `false`.
pub struct TickSet<T> {
    pub(crate) objects: Vec<T>,
    pub(crate) state: SetState,
    /// What happens when the stage ends, and in its next round of replies.
    pub(crate) outbox: Outbox<T>,
    pub(crate) replies: Outbox<T>,
    pub(crate) inbox: Inbox<T>,
    pub(crate) backlog: Backlog<T>,
    pub(crate) lanes: Lanes<Outbox<T>>,
    pub(crate) input: fn(&T) -> Option<PriorityInput>,
    /// Present if the objects are known to be `Send`, and if the set publishes.
    pub(crate) spread: Option<Spread<T, Outbox<T>>>,
    pub(crate) publisher: Option<Publisher<T>>,
}

impl<T> TickSet<T> {
    pub(crate) fn new(state: SetState, slots: Slots, input: fn(&T) -> Option<PriorityInput>) -> Self {
        let (objects, outbox, replies, backlog, lanes) = Default::default();
        Self {
            objects,
            state,
            outbox,
            replies,
            inbox: Inbox::new(slots),
            backlog,
            lanes,
            input,
            spread: None,
            publisher: None,
        }
    }

    /// Adds an object. Its time counts from the set's present [`time`](Self::time), so it can first tick next frame.
    ///
    /// ```
    /// # use hemiola_tick::*;
    /// # struct Sheep { hunger: f32 }
    /// # impl Tick for Sheep { fn tick(&mut self, _: &(), _: &mut Context<Self>) {} }
    /// # let mut ticks = Ticks::new(Jobs::new(0));
    /// # let sheep = ticks.add_set("sheep", Settings::batched())?;
    /// let dolly = ticks[sheep].insert(Sheep { hunger: 0.0 });
    /// assert!(ticks[sheep].remove(dolly).is_some());
    /// assert!(ticks[sheep].get(dolly).is_none());
    /// # Ok::<(), Error>(())
    /// ```
    #[inline]
    pub fn insert(&mut self, object: T) -> Handle<T> {
        let _memory = self.state.schedule.memory();
        let key = self.inbox.with_slots(Slots::allocate);
        self.insert_as(key, object);
        Handle::new(self.state.number, key)
    }

    /// Makes room for `more` objects at once, as [`extend`](Extend::extend) does. A large set then also gets its
    /// [huge pages](hemiola_jobs::prefer_huge_pages) from the start.
    pub fn reserve(&mut self, more: usize) {
        self.state.schedule.reserve(&mut self.objects, more);
    }

    /// Takes an object out.
    #[inline]
    pub fn remove(&mut self, handle: Handle<T>) -> Option<T> {
        let row = self.find(handle)?;
        let _memory = self.state.schedule.memory();
        Some(self.remove_row(row))
    }

    /// Takes every object out, in the order of [`iter`](Self::iter), together with those that were waiting to join.
    pub fn drain(&mut self) -> impl Iterator<Item = T> + use<T> {
        self.answer_requests(usize::MAX, true);
        let mut objects = Vec::with_capacity(self.len());
        objects.extend(self.outbox.spawned.drain(..).rev());
        while self.state.schedule.pop_removed().is_some() {}
        while let Some(&row) = self.state.schedule.rows().last() {
            objects.extend(Some(self.remove_row(self.objects.len() - 1)).filter(|_| row.flags & REMOVED == 0));
        }
        objects.into_iter().rev()
    }

    /// An object.
    #[inline]
    pub fn get(&self, handle: Handle<T>) -> Option<&T> {
        Some(&self.objects[self.find(handle)?])
    }

    /// An object to change. Its view and priority input are read again before anything next ticks.
    #[inline]
    pub fn get_mut(&mut self, handle: Handle<T>) -> Option<&mut T> {
        let row = self.find(handle)?;
        self.state.schedule.touch(row);
        Some(&mut self.objects[row])
    }

    /// Starts loading some objects into the cache. Reaching an object by its handle waits for memory up to three times in a
    /// row, so to get or remove many that are scattered over a large set, call this for some 64 at a time.
    pub fn prefetch(&self, handles: impl IntoIterator<Item = Handle<T>>) {
        let schedule = &self.state.schedule;
        for row in handles.into_iter().filter_map(|handle| schedule.row_in_slot(handle.slot())) {
            if let Some((row, object)) = schedule.rows().get(row).zip(self.objects.get(row)) {
                prefetch(row);
                prefetch(object);
            }
        }
    }

    /// Every object, awake ones first. Removing, sleeping and waking change the order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Handle<T>, &T)> {
        with_handles(&self.state, self.objects.iter())
    }

    /// Every object, to change. All their views and priority inputs are then read again, which is charged to the budget:
    /// for a change in every frame, use [`update_all`](crate::Ticks::update_all).
    pub fn iter_mut(&mut self) -> impl ExactSizeIterator<Item = (Handle<T>, &mut T)> {
        self.state.schedule.touch_all();
        with_handles(&self.state, self.objects.iter_mut())
    }

    /// How many objects there are, asleep or awake.
    pub fn len(&self) -> usize {
        self.state.schedule.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Stops an object's ticks and its time. It costs nothing while asleep, still receives messages, and keeps the time
    /// that was pending.
    pub fn sleep(&mut self, handle: Handle<T>) -> bool {
        self.key(handle).is_some_and(|key| self.state.schedule.sleep(&mut self.objects, key, None))
    }

    /// As [`sleep`](Self::sleep), until this much of the set's time has passed. The object then ticks as soon as the
    /// budget has room. A `sleep` or `wake` before that cancels the alarm.
    ///
    /// In the frame in which an alarm has woken it, the time counts from when that was due. So an object that sleeps for
    /// 100 ms in every tick ticks exactly ten times a second.
    pub fn sleep_for(&mut self, handle: Handle<T>, time: Duration) -> bool {
        self.key(handle).is_some_and(|key| self.state.schedule.sleep(&mut self.objects, key, Some(time)))
    }

    /// Undoes [`sleep`](Self::sleep).
    pub fn wake(&mut self, handle: Handle<T>) -> bool {
        self.key(handle).is_some_and(|key| self.state.schedule.wake(&mut self.objects, key).is_some())
    }

    /// Wakes an object, and ticks it at the set's next turn, whatever the budget, priority and interval. That is in this
    /// frame if the set has yet to run.
    pub fn tick_next_frame(&mut self, handle: Handle<T>) -> bool {
        self.key(handle).is_some_and(|key| self.state.schedule.tick_next_frame(&mut self.objects, key))
    }

    /// Wakes an object, and ticks it as soon as the budget has room, whatever its priority. It joins the queue of
    /// [long tasks](crate::Context::tick_again), so a thousand units that get an order at once overrun no frame.
    pub fn tick_soon(&mut self, handle: Handle<T>) -> bool {
        self.key(handle).is_some_and(|key| self.state.schedule.tick_soon(&mut self.objects, key))
    }

    /// Starts or stops ticking an object in every frame that it is awake, whatever the budget, priority and interval.
    pub fn always_tick(&mut self, handle: Handle<T>, always: bool) -> bool {
        self.key(handle).is_some_and(|key| self.state.schedule.always_tick(key, always))
    }

    /// Gives priority inputs to objects that do not hold their own, such as ids in an ECS. The set keeps them whatever
    /// its settings, also for objects that a [`Remote`] has yet to add.
    pub fn feed(&mut self, inputs: impl IntoIterator<Item = (Handle<T>, PriorityInput)>) {
        let _memory = self.state.schedule.memory();
        self.state.schedule.keep_inputs();
        for (handle, input) in inputs {
            if let Some(key) = self.key(handle)
                && !self.state.schedule.feed(key, input)
                && self.has_requests()
            {
                self.backlog.keep_input(key, input);
            }
        }
    }

    /// A way to add and remove from other threads.
    pub fn remote(&self) -> Remote<T> {
        self.inbox.remote(self.state.number)
    }

    /// The time that has passed on the set's clock, since the manager was made.
    pub fn time(&self) -> Duration {
        self.state.schedule.time()
    }

    /// The time that has passed for an object and that it has yet to be given.
    pub fn pending(&self, handle: Handle<T>) -> Option<Duration> {
        self.state.schedule.pending(self.key(handle)?)
    }

    /// Adds to that time. An object that streams out and back gets what was pending when it left, and the time since.
    pub fn add_pending(&mut self, handle: Handle<T>, time: Duration) -> bool {
        self.key(handle).is_some_and(|key| self.state.schedule.add_pending(key, time))
    }

    /// Under [`Steps::Fixed`](crate::Steps::Fixed), how far to blend from an object's state before its latest step (0) to
    /// that after it (1), so that it moves evenly at any frame rate. Otherwise 1.
    pub fn step_fraction(&self) -> f32 {
        self.state.schedule.clock().step_fraction(self.settings().steps) as f32
    }

    /// The set's time that [`step_fraction`](Self::step_fraction) stands for. An object that ticks only now and then can
    /// keep each tick's [`Context::time`](crate::Context::time), and be drawn blended or carried on to this.
    pub fn draw_time(&self) -> Duration {
        Duration::from_nanos(self.state.schedule.clock().draw_time(self.settings().steps))
    }

    /// An object's [tier](crate::Context::tier).
    pub fn tier(&self, handle: Handle<T>) -> Option<usize> {
        self.state.schedule.tier(self.key(handle)?)
    }

    /// Who changed tier at the set's turn in this frame, in order. An object that drops comes before the one that takes
    /// its place.
    pub fn tier_changes(&self) -> impl Iterator<Item = TierChange<T>> {
        let changes = self.state.schedule.tier_changes();
        changes.map(|(key, from, to)| TierChange { handle: Handle::new(self.state.number, key), from, to })
    }

    /// The set's settings. [`Ticks::configure`](crate::Ticks::configure) changes them.
    pub fn settings(&self) -> &Settings {
        self.state.schedule.settings()
    }

    /// What the set did in the latest frame.
    pub fn stats(&self) -> Stats {
        self.state.stats()
    }

    #[inline]
    pub(crate) fn find(&self, handle: Handle<T>) -> Option<usize> {
        self.state.schedule.find(self.key(handle)?)
    }

    #[inline]
    fn key(&self, handle: Handle<T>) -> Option<Key> {
        (handle.set == self.state.number).then(|| handle.key())
    }

    #[inline]
    fn has_requests(&mut self) -> bool {
        self.inbox.has_requests() || !self.backlog.is_empty()
    }
}

#[inline]
fn with_handles<T, I: ExactSizeIterator>(
    state: &SetState,
    objects: I,
) -> impl ExactSizeIterator<Item = (Handle<T>, I::Item)> {
    let (set, gaps) = (state.number, state.schedule.removed());
    // While there are no gaps, a loop that ignores the handles need not read the rows.
    let present = move |(row, object): (&Row, _)| {
        (gaps == 0 || row.flags & REMOVED == 0).then(|| (Handle::new(set, row.key()), object))
    };
    Present::new(state.schedule.rows().iter().zip(objects).map(present), gaps)
}

impl<T> Extend<T> for TickSet<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, objects: I) {
        let objects = objects.into_iter();
        self.reserve(objects.size_hint().0);
        objects.for_each(|object| _ = self.insert(object));
    }
}

impl<T> fmt::Debug for TickSet<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TickSet").field("stats", &self.stats()).finish_non_exhaustive()
    }
}

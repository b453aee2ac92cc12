//! One type's objects, stored together.

pub(crate) mod erased;
pub(crate) mod membership;
pub(crate) mod present;
pub(crate) mod publishing;
pub(crate) mod remote;
pub(crate) mod slots;

use std::fmt;
use std::time::Duration;

use hemiola_jobs::prefetch;
use membership::Backlog;
use present::Present;
use publishing::Publisher;
use remote::{Inbox, Remote};
use slots::Slots;

use crate::batch::parallel::{Lanes, Spread};
use crate::column::reserve_tight;
use crate::handle::Handle;
use crate::priority::PriorityInput;
use crate::rank::Change;
use crate::schedule::Schedule;
use crate::schedule::roster::{REMOVED, Row};
use crate::settings::Settings;
use crate::state::SetState;
use crate::stats::Stats;
use crate::stopwatch::nanos;
use crate::tier::{TierChange, tier_of};

/// The objects of one type, contiguous in memory. Get it by indexing [`Ticks`](crate::Ticks) with a
/// [`SetId`](crate::SetId).
///
/// Methods that take a handle refuse one whose object has been removed, with `None` or `false`.
pub struct TickSet<T> {
    pub(crate) objects: Vec<T>,
    pub(crate) state: SetState,
    /// Objects that join when the stage ends, and those that join in its next round of replies.
    pub(crate) spawned: Vec<T>,
    pub(crate) spawned_by_replies: Vec<T>,
    pub(crate) inbox: Inbox<T>,
    pub(crate) backlog: Backlog<T>,
    pub(crate) lanes: Lanes<T>,
    pub(crate) input: fn(&T) -> Option<PriorityInput>,
    /// Present if the objects are known to be `Send`, and if the set publishes.
    pub(crate) spread: Option<Spread<T>>,
    pub(crate) publisher: Option<Publisher<T>>,
}

impl<T> TickSet<T> {
    pub(crate) fn new(state: SetState, slots: Slots, input: fn(&T) -> Option<PriorityInput>) -> Self {
        let mut set = Self {
            objects: Vec::new(),
            state,
            spawned: Vec::new(),
            spawned_by_replies: Vec::new(),
            inbox: Inbox::new(slots),
            backlog: Backlog::default(),
            lanes: Lanes::new(),
            input,
            spread: None,
            publisher: None,
        };
        if set.state.wants_ranking() {
            set.start_ranking();
        }
        set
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
        let _memory = self.state.memory.enter();
        let key = self.inbox.with_slots(Slots::allocate);
        self.insert_as(key, object);
        Handle::new(self.state.index, key)
    }

    /// Makes room for `more` objects at once, as [`extend`](Extend::extend) does. A large set then also gets its
    /// [huge pages](hemiola_jobs::prefer_huge_pages) from the start.
    pub fn reserve(&mut self, more: usize) {
        let _memory = self.state.memory.enter();
        reserve_tight(&mut self.objects, more);
        self.state.schedule.roster.reserve(more);
        self.state.ranking.reserve(more, &mut self.state.out.journal);
    }

    /// Takes an object out.
    #[inline]
    pub fn remove(&mut self, handle: Handle<T>) -> Option<T> {
        let row = self.find(handle)?;
        let _memory = self.state.memory.enter();
        Some(self.remove_row(row, handle.key()))
    }

    /// Takes every object out, in the order of [`iter`](Self::iter), together with those that were waiting to join.
    pub fn drain(&mut self) -> impl Iterator<Item = T> + use<T> {
        self.answer_requests(usize::MAX, true);
        let mut objects = Vec::with_capacity(self.len());
        objects.extend(self.spawned.drain(..).rev());
        self.state.schedule.removed.clear();
        while let Some(&row) = self.state.schedule.roster.rows().last() {
            objects
                .extend(Some(self.remove_row(self.objects.len() - 1, row.key())).filter(|_| row.flags & REMOVED == 0));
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
        self.state.touch(row);
        Some(&mut self.objects[row])
    }

    /// Starts loading some objects into the cache. Reaching an object by its handle waits for memory up to three times in a
    /// row, so to get or remove many that are scattered over a large set, call this for some 64 at a time.
    pub fn prefetch(&self, handles: impl IntoIterator<Item = Handle<T>>) {
        let roster = &self.state.schedule.roster;
        for row in handles.into_iter().filter_map(|handle| roster.row_in_slot(handle.slot())) {
            roster.rows().get(row).into_iter().for_each(prefetch);
            self.objects.get(row).into_iter().for_each(prefetch);
        }
    }

    /// Every object, awake ones first. Removing, sleeping and waking change the order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Handle<T>, &T)> {
        with_handles(&self.state, self.objects.iter())
    }

    /// Every object, to change. All their views and priority inputs are then read again, which is charged to the budget:
    /// for a change in every frame, use [`update_all`](crate::Ticks::update_all).
    pub fn iter_mut(&mut self) -> impl ExactSizeIterator<Item = (Handle<T>, &mut T)> {
        self.state.schedule.dirty.add_all();
        with_handles(&self.state, self.objects.iter_mut())
    }

    /// How many objects there are, asleep or awake.
    pub fn len(&self) -> usize {
        self.objects.len() - self.state.schedule.removed.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Stops an object's ticks and its time. It costs nothing while asleep, still receives messages, and keeps the time
    /// that was pending.
    pub fn sleep(&mut self, handle: Handle<T>) -> bool {
        let Some(row) = self.find(handle) else { return false };
        self.state.schedule.alarms.cancel(handle.key());
        self.sleep_row(row);
        true
    }

    /// As [`sleep`](Self::sleep), until this much of the set's time has passed. The object then ticks as soon as the
    /// budget has room. A `sleep` or `wake` before that cancels the alarm.
    pub fn sleep_for(&mut self, handle: Handle<T>, time: Duration) -> bool {
        let found = self.sleep(handle);
        if found {
            let Schedule { alarms, clock, .. } = &mut self.state.schedule;
            alarms.set(handle.key(), clock.now.saturating_add(nanos(time)));
        }
        found
    }

    /// Undoes [`sleep`](Self::sleep).
    pub fn wake(&mut self, handle: Handle<T>) -> bool {
        let Some(row) = self.find(handle) else { return false };
        self.state.schedule.alarms.cancel(handle.key());
        self.wake_row(row);
        true
    }

    /// Ticks an object at the set's next turn, whatever the budget, priority and interval, unless it is asleep then.
    pub fn tick_next_frame(&mut self, handle: Handle<T>) -> bool {
        let (row, Schedule { marks, roster, .. }) = (self.find(handle), &mut self.state.schedule);
        row.map(|row| marks.tick_next_frame(roster, row)).is_some()
    }

    /// Ticks an object as soon as the budget has room, whatever its priority, unless it is asleep. It joins the queue of
    /// [long tasks](crate::Context::tick_again), so a thousand units that get an order at once overrun no frame.
    pub fn tick_soon(&mut self, handle: Handle<T>) -> bool {
        let Some(row) = self.find(handle) else { return false };
        if self.settings().selects() {
            self.state.queue_task(row);
        }
        true
    }

    /// Starts or stops ticking an object in every frame that it is awake, whatever the budget, priority and interval.
    pub fn always_tick(&mut self, handle: Handle<T>, always: bool) -> bool {
        let (row, Schedule { marks, roster, .. }) = (self.find(handle), &mut self.state.schedule);
        row.map(|row| marks.always_tick(roster, row, always)).is_some()
    }

    /// Gives priority inputs to objects that do not hold their own, such as ids in an ECS. The set keeps them whatever
    /// its settings, also for objects that a [`Remote`] has yet to add.
    pub fn feed(&mut self, inputs: impl IntoIterator<Item = (Handle<T>, PriorityInput)>) {
        let _memory = self.state.memory.enter();
        self.state.ranking.keep_inputs(&self.state.schedule.roster);
        for (handle, input) in inputs {
            match self.find(handle) {
                Some(row) => self.state.out.journal.push(Change::input(row, input)),
                None if handle.set == self.state.index && self.has_requests() => {
                    self.backlog.keep_input(handle.key(), input)
                }
                None => {}
            }
        }
    }

    /// A way to add and remove from other threads.
    pub fn remote(&self) -> Remote<T> {
        self.inbox.remote(self.state.index)
    }

    /// The time that has passed for this set.
    pub fn time(&self) -> Duration {
        Duration::from_nanos(self.state.schedule.clock.now)
    }

    /// The time that has passed for an object and that it has yet to be given.
    pub fn pending(&self, handle: Handle<T>) -> Option<Duration> {
        let Schedule { roster, clock, .. } = &self.state.schedule;
        Some(Duration::from_nanos(roster.pending(self.find(handle)?, clock.now)))
    }

    /// Under [`Steps::Fixed`](crate::Steps::Fixed), how far to blend from an object's state before its latest step (0) to
    /// that after it (1), so that it moves evenly at any frame rate. Otherwise 1.
    pub fn step_fraction(&self) -> f32 {
        self.state.schedule.clock.step_fraction(self.settings().steps) as f32
    }

    /// The set's time that [`step_fraction`](Self::step_fraction) stands for. An object that ticks only now and then can
    /// keep each tick's [`Context::time`](crate::Context::time), and be drawn blended or carried on to this.
    pub fn draw_time(&self) -> Duration {
        Duration::from_nanos(self.state.schedule.clock.draw_time(self.settings().steps))
    }

    /// An object's [tier](crate::Context::tier).
    pub fn tier(&self, handle: Handle<T>) -> Option<usize> {
        Some(tier_of(self.state.schedule.roster.rows()[self.find(handle)?].level(), self.settings().tiers.len()))
    }

    /// Who changed tier at the set's turn in this frame, in order. An object that drops comes before the one that takes
    /// its place.
    pub fn tier_changes(&self) -> impl Iterator<Item = TierChange<T>> {
        let tiers = self.settings().tiers.len();
        let changes = self.state.level_changes.iter().map(move |change| TierChange {
            handle: Handle::new(self.state.index, change.key),
            from: tier_of(change.from, tiers),
            to: tier_of(change.to, tiers),
        });
        changes.filter(|change| change.from != change.to)
    }

    /// The set's settings. [`Ticks::configure`](crate::Ticks::configure) changes them.
    pub fn settings(&self) -> &Settings {
        &self.state.settings
    }

    /// What the set did in the latest frame.
    pub fn stats(&self) -> Stats {
        self.state.stats()
    }

    #[inline]
    pub(crate) fn find(&self, handle: Handle<T>) -> Option<usize> {
        self.state.schedule.roster.find(handle.key()).filter(|_| handle.set == self.state.index)
    }

    #[inline]
    fn has_requests(&self) -> bool {
        self.inbox.has_requests() || !self.backlog.is_empty()
    }
}

#[inline]
fn with_handles<T, I: ExactSizeIterator>(
    state: &SetState,
    objects: I,
) -> impl ExactSizeIterator<Item = (Handle<T>, I::Item)> {
    let (set, gaps) = (state.index, state.schedule.removed.len());
    // While there are no gaps, a loop that ignores the handles need not read the rows.
    let present = move |(row, object): (&Row, _)| {
        (gaps == 0 || row.flags & REMOVED == 0).then(|| (Handle::new(set, row.key()), object))
    };
    Present::new(state.schedule.roster.rows().iter().zip(objects).map(present), gaps)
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

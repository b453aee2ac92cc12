//! Objects beside their schedule, with no manager around them.

mod batches;

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::time::Duration;

use arrayvec::ArrayVec;

pub use batches::Batch;

use crate::budget::{Allowance, Budgets};
use crate::error::Error;
use crate::handle::Key;
use crate::priority::PriorityInput;
use crate::schedule::Schedule;
use crate::schedule::batch::kernel::{Objects, Serial, tick_runs};
use crate::schedule::batch::parallel::{Lanes, Shared};
use crate::schedule::batch::{Call, Output, Pace};
use crate::schedule::clock::FrameTime;
use crate::schedule::step::{Step, each};
use crate::settings::Settings;
use crate::slots::Slots;
use crate::stopwatch::nanos;

/// A `Vec` of objects, usually your own ids, in the order of a [`Schedule`]'s rows. It has that schedule's methods too.
/// [`Budgets`] has an example.
///
/// You decide when its time passes and when its turn comes, so the settings `phase`, `after`, `max_joins`, `max_replies`
/// and `parallel_delivery` do nothing. It can be used on any thread.
pub struct Table<T> {
    schedule: Schedule,
    objects: Vec<T>,
    slots: Slots,
    lanes: Lanes<()>,
}

impl<T> Table<T> {
    /// An empty table. Its name labels its zones and stats.
    pub fn new(name: &str, settings: Settings, budgets: &Budgets) -> Result<Self, Error> {
        settings.check(name)?;
        let mut schedule = Schedule::new(name, settings, budgets, 0);
        schedule.keep_inputs();
        Ok(Self { schedule, objects: Vec::new(), slots: Slots::default(), lanes: Lanes::default() })
    }

    /// The schedule, for [`Budgets::rank`].
    pub fn schedule_mut(&mut self) -> &mut Schedule {
        &mut self.schedule
    }

    /// Makes room for `more` objects at once.
    pub fn reserve(&mut self, more: usize) {
        self.schedule.reserve(&mut self.objects, more);
    }

    /// Adds an object, whose time counts from now. With no `input`, it is infinitely far away until it is
    /// [fed](Schedule::feed).
    #[inline]
    pub fn insert(&mut self, object: T, input: Option<PriorityInput>) -> Key {
        let _memory = self.schedule.memory();
        let key = self.slots.allocate();
        self.schedule.join(&mut self.objects, key, object, input);
        key
    }

    /// Takes an object out.
    #[inline]
    pub fn remove(&mut self, key: Key) -> Option<T> {
        let (row, _memory) = (self.schedule.find(key)?, self.schedule.memory());
        self.slots.free(key);
        Some(self.schedule.leave(&mut self.objects, row))
    }

    /// An object.
    #[inline]
    pub fn get(&self, key: Key) -> Option<&T> {
        Some(&self.objects[self.schedule.find(key)?])
    }

    /// An object to change.
    #[inline]
    pub fn get_mut(&mut self, key: Key) -> Option<&mut T> {
        Some(&mut self.objects[self.schedule.find(key)?])
    }

    /// Every object, awake ones first. Removing, sleeping and waking change the order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Key, &T)> {
        self.schedule.rows().iter().map(|row| row.key()).zip(&self.objects)
    }

    /// Stops an object's ticks and its time. It keeps the time that was pending.
    pub fn sleep(&mut self, key: Key) -> bool {
        self.schedule.sleep(&mut self.objects, key, None)
    }

    /// As [`TickSet::sleep_for`](crate::TickSet::sleep_for).
    pub fn sleep_for(&mut self, key: Key, time: Duration) -> bool {
        self.schedule.sleep(&mut self.objects, key, Some(time))
    }

    /// Undoes [`sleep`](Self::sleep).
    pub fn wake(&mut self, key: Key) -> bool {
        self.schedule.wake(&mut self.objects, key).is_some()
    }

    /// As [`TickSet::tick_soon`](crate::TickSet::tick_soon).
    pub fn tick_soon(&mut self, key: Key) -> bool {
        self.schedule.tick_soon(&mut self.objects, key)
    }

    /// As [`TickSet::tick_next_frame`](crate::TickSet::tick_next_frame).
    pub fn tick_next_frame(&mut self, key: Key) -> bool {
        self.schedule.tick_next_frame(&mut self.objects, key)
    }

    /// Lets `delta` pass for the awake objects, and wakes the sleepers whose time has come. Each turn needs one: before
    /// [`Budgets::rank`], or just before the turn if only then it is known that there will be one. The turns of one frame
    /// share its budget.
    pub fn advance(&mut self, delta: Duration) {
        self.schedule.advance(&mut self.objects, FrameTime { real: nanos(delta), game_speed: 1.0 });
    }

    /// Calls `tick` for the objects that matter most, on this thread, until the budget is spent. It does nothing unless
    /// the table has [advanced](Self::advance) since its last turn.
    ///
    /// A panic in `tick` affects only that object, and comes out of this call afterwards.
    pub fn turn(&mut self, tick: impl FnMut(&mut T, &mut Step<'_>)) {
        self.turn_here(None, |_| (), tick);
    }

    /// As [`turn`](Self::turn), for objects that only name data elsewhere. `prefetch` is shown up to 16 that are about to
    /// tick, so that the waits for their data overlap.
    pub fn turn_prefetching(&mut self, prefetch: impl Fn(&[&T]), tick: impl FnMut(&mut T, &mut Step<'_>)) {
        self.turn_here(None, prefetch, tick);
    }

    /// As [`turn`](Self::turn), within `allowance` in place of the table's own budget.
    pub fn turn_within(&mut self, allowance: &Allowance, tick: impl FnMut(&mut T, &mut Step<'_>)) {
        self.turn_here(Some(allowance), |_| (), tick);
    }

    /// As [`turn`](Self::turn), and on all threads if [`ticking`](Settings::ticking) is [`Parallel`](crate::Place::Parallel).
    pub fn turn_parallel(&mut self, tick: impl Fn(&mut T, &mut Step<'_>) + Sync)
    where
        T: Send,
    {
        self.turn_parallel_prefetching(|_| (), tick);
    }

    /// As [`turn_parallel`](Self::turn_parallel), with the `prefetch` of [`turn_prefetching`](Self::turn_prefetching).
    pub fn turn_parallel_prefetching(
        &mut self,
        prefetch: impl Fn(&[&T]) + Sync,
        tick: impl Fn(&mut T, &mut Step<'_>) + Sync,
    ) where
        T: Send,
    {
        if self.schedule.awaits_turn() {
            let tick = |call: &Call<'_>, (objects, ()): Objects<'_, T, ()>, out: &mut Output| {
                prefetch(&first_of_each_run(call, objects));
                tick_runs(call, objects, out, |step| step, |_| None, |objects, step| each(step, objects, &tick));
            };
            let kernel = &mut Shared { objects: (&mut self.objects, &mut ()), lanes: &mut self.lanes, tick };
            self.schedule.take_turn(&mut self.schedule.common().stopwatch.now(), None, kernel);
            self.end_turn();
        }
    }

    fn turn_here(
        &mut self,
        allowance: Option<&Allowance>,
        prefetch: impl Fn(&[&T]),
        mut tick: impl FnMut(&mut T, &mut Step<'_>),
    ) {
        if self.schedule.awaits_turn() {
            let tick = |call: &Call<'_>, (objects, ()): Objects<'_, T, ()>, out: &mut Output| {
                prefetch(&first_of_each_run(call, objects));
                tick_runs(call, objects, out, |step| step, |_| None, |objects, step| each(step, objects, &mut tick));
            };
            let kernel = &mut Serial { objects: (&mut self.objects, &mut ()), tick };
            self.schedule.take_turn(&mut self.schedule.common().stopwatch.now(), allowance, kernel);
            self.end_turn();
        }
    }

    fn end_turn(&mut self) {
        self.schedule.grant_sleeps(&mut self.objects);
        self.schedule.panic().resume();
    }
}

/// The processor fetches the rest of a run by itself.
#[inline(always)]
fn first_of_each_run<'a, T>(call: &Call<'a>, objects: &'a [T]) -> ArrayVec<&'a T, { Pace::GROUP }> {
    let first_row = call.rows.1;
    call.runs.iter().filter_map(move |run| objects.get(run.rows().start - first_row)).collect()
}

impl<T> Deref for Table<T> {
    type Target = Schedule;

    #[inline]
    fn deref(&self) -> &Schedule {
        &self.schedule
    }
}

impl<T> DerefMut for Table<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Schedule {
        &mut self.schedule
    }
}

impl<T> fmt::Debug for Table<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Table").field("stats", &self.stats()).finish_non_exhaustive()
    }
}

//! Objects joining, leaving, sleeping and waking, and the time that passes for them. The awake rows come first, so each
//! change is a swap or two, here and in the owner's `objects`.

use std::time::Duration;

use super::Schedule;
use super::alarms::Alarm;
use super::clock::{Due, FrameTime};
use super::roster::REMOVED;
use super::tape::Chore;
use crate::column::reserve_tight;
use crate::handle::Key;
use crate::priority::PriorityInput;
use crate::rank::{Change, Stamp};
use crate::stats::Overhead;
use crate::stopwatch::nanos;

impl Schedule {
    /// Lets a frame's time pass. Timed sleepers wake first, so that they have it to tick with.
    #[inline]
    pub(crate) fn advance<T>(&mut self, objects: &mut [T], time: FrameTime) {
        self.pass_time(time, &mut |a, b| objects.swap(a, b));
    }

    fn pass_time(&mut self, time: FrameTime, swap: &mut dyn FnMut(usize, usize)) {
        self.open();
        self.awaits_turn = true;
        let mut clock = self.state.clock;
        clock.advance(time, &self.settings);
        if clock.due != Due::Nobody && self.state.alarms.may_ring(clock.now) {
            self.wake_due(clock.now, swap);
        }
        if clock.dropped > 0 {
            let is_awake = |&&key: &&Key| self.state.roster.locate(key) < Some(self.awake());
            let living = self.awake() - self.state.removed.iter().filter(is_awake).count();
            self.state.lost_time = self.state.lost_time.saturating_add(u128::from(clock.dropped) * living as u128);
        }
        self.state.clock = clock;
        if self.ranking.is_active() {
            self.journal(Change::Now(Stamp::new(clock.now, false)));
        }
    }

    /// Wakes the timed sleepers whose time has come by `now`, and queues them for an early tick. Under a budget of time,
    /// those that do not fit in an eighth of it sleep on until the next frame.
    fn wake_due(&mut self, now: u64, swap: &mut dyn FnMut(usize, usize)) {
        let (_memory, ration, mut woken) = (self.memory(), self.ration(Chore::Waking), 0);
        let mut mark = self.common.stopwatch.now();
        while ration.as_ref().is_none_or(|ration| ration.allows(woken))
            && let Some(key) = self.state.alarms.pop_due(now)
        {
            woken += 1;
            if let Some(row) = self.find(key).filter(|&row| row >= self.awake()) {
                let row = self.wake_row(row, swap);
                self.state.tasks.push(&mut self.state.roster, row);
            }
        }
        self.record_chore(Chore::Waking, Some(woken));
        self.charge_nanos(Overhead::Membership, self.common.stopwatch.lap(&mut mark));
    }

    pub(crate) fn reserve<T>(&mut self, objects: &mut Vec<T>, more: usize) {
        let _memory = self.memory();
        reserve_tight(objects, more);
        self.state.roster.reserve(more);
        self.reserve_mirror(more);
    }

    /// Whether rows can be pushed and swap-removed. That takes so few instructions that the cache misses of several calls
    /// overlap.
    #[inline]
    fn has_short_cut(&self) -> bool {
        self.awake() == self.rows().len() && self.settings.tiers.is_empty()
    }

    /// Adds an object, awake.
    #[inline]
    pub(crate) fn join<T>(&mut self, objects: &mut Vec<T>, key: Key, object: T, input: Option<PriorityInput>) {
        let (row, short_cut) = (objects.len(), self.has_short_cut());
        reserve_tight(objects, 1);
        objects.push(object);
        self.state.roster.push(key);
        if short_cut {
            self.state.roster.wake_first_sleeper(self.state.clock.now);
            self.journal(Change::join(input.unwrap_or(PriorityInput::UNPLACED)));
            self.ranking.displace(row);
        }
        let row = if short_cut { row } else { self.join_past_sleepers(key, input, &mut |a, b| objects.swap(a, b)) };
        self.note_join();
        if self.publishes {
            self.touch(row);
        }
    }

    fn join_past_sleepers(
        &mut self,
        key: Key,
        input: Option<PriorityInput>,
        swap: &mut dyn FnMut(usize, usize),
    ) -> usize {
        let row = self.rows().len() - 1;
        self.journal(Change::Push(key));
        if let Some(input) = input {
            self.place(row, input);
        }
        self.move_to_awake(row, swap)
    }

    #[inline]
    pub(crate) fn leave<T>(&mut self, objects: &mut Vec<T>, row: usize) -> T {
        self.ranking.note_leave();
        if !self.has_short_cut() {
            self.leave_past_sleepers(row, &mut |a, b| objects.swap(a, b));
            return objects.swap_remove(objects.len() - 1);
        }
        self.state.roster.swap_remove(row);
        self.journal(Change::Leave(row as u32));
        self.ranking.displace(row);
        objects.swap_remove(row)
    }

    fn leave_past_sleepers(&mut self, row: usize, swap: &mut dyn FnMut(usize, usize)) {
        self.state.alarms.cancel(self.rows()[row].key());
        let row = self.sleep_row(row, swap);
        self.swap(row, self.rows().len() - 1, swap);
        self.state.roster.pop();
        self.journal(Change::Pop);
    }

    /// Makes an object count as removed, without moving any row. [`pop_removed`](Self::pop_removed) gives it later.
    pub(crate) fn mark_removed(&mut self, row: usize) {
        self.state.roster.book();
        let row = self.state.roster.row_mut(row);
        row.flags |= REMOVED;
        self.state.removed.push(row.key());
    }

    /// How many rows only wait to be dropped.
    #[inline]
    pub(crate) fn removed(&self) -> usize {
        self.state.removed.len()
    }

    /// The row of one of those, which must then [`leave`](Self::leave).
    pub(crate) fn pop_removed(&mut self) -> Option<usize> {
        self.state.roster.locate(self.state.removed.pop()?)
    }

    /// Puts an object to sleep, for good or for some time.
    pub(crate) fn sleep<T>(&mut self, objects: &mut [T], key: Key, time: Option<Duration>) -> bool {
        let Some(row) = self.find(key) else { return false };
        let (last, clock) = (self.state.alarms.cancel(key), self.state.clock);
        if let Some(time) = time {
            // An alarm rings at the next frame. Counting on from when it was due keeps a sleeper's rate exact.
            let rang = last.filter(|last| last.has_rung && clock.now.saturating_sub(last.time) < clock.added);
            let start = rang.filter(|_| !self.tape.has_old_rules()).map_or(clock.now, |last| last.time);
            let alarm = Alarm { time: start.saturating_add(nanos(time)), generation: key.generation, has_rung: false };
            self.state.alarms.set(key.slot, alarm);
        }
        self.sleep_row(row, &mut |a, b| objects.swap(a, b));
        true
    }

    /// What is left of an object's [timed sleep](crate::Table::sleep_for), if it is in one.
    pub fn sleep_left(&self, key: Key) -> Option<Duration> {
        Some(Duration::from_nanos(self.state.alarms.time_of(key)?.saturating_sub(self.state.clock.now)))
    }

    /// Puts those to sleep whose ticks asked for it.
    pub(crate) fn grant_sleeps<T>(&mut self, objects: &mut [T]) {
        let mut sleeps = std::mem::take(&mut self.out.requests.sleeps);
        sleeps.drain(..).for_each(|(key, time)| _ = self.sleep(objects, key, Some(time)));
        self.out.requests.sleeps = sleeps;
    }

    /// Returns the object's row.
    pub(crate) fn wake<T>(&mut self, objects: &mut [T], key: Key) -> Option<usize> {
        let row = self.find(key)?;
        if row < self.awake() {
            return Some(row);
        }
        self.state.alarms.cancel(key);
        Some(self.wake_row(row, &mut |a, b| objects.swap(a, b)))
    }

    /// The row of an object that is asked to tick, which wakes it.
    fn rouse<T>(&mut self, objects: &mut [T], key: Key) -> Option<usize> {
        if self.tape.has_old_rules() { self.find(key) } else { self.wake(objects, key) }
    }

    pub(crate) fn tick_soon<T>(&mut self, objects: &mut [T], key: Key) -> bool {
        let Some(row) = self.rouse(objects, key) else { return false };
        if self.settings.selects() {
            self.queue_task(row);
        }
        true
    }

    pub(crate) fn tick_next_frame<T>(&mut self, objects: &mut [T], key: Key) -> bool {
        let Some(row) = self.rouse(objects, key) else { return false };
        self.state.marks.tick_next_frame(&mut self.state.roster, row);
        true
    }

    /// Starts or stops ticking an object in every frame that it is awake, whatever the budget, priority and interval.
    pub fn always_tick(&mut self, key: Key, always: bool) -> bool {
        let Some(row) = self.find(key) else { return false };
        self.state.marks.always_tick(&mut self.state.roster, row, always);
        true
    }

    /// Adds to the time that an object's next tick is given: what was [`pending`](Self::pending) when it was streamed out,
    /// say, and the time since.
    pub fn add_pending(&mut self, key: Key, time: Duration) -> bool {
        let Some(row) = self.find(key) else { return false };
        self.give_back(row, nanos(time));
        true
    }

    pub(super) fn give_back(&mut self, row: usize, time: u64) {
        self.state.roster.add_pending(row, time, self.state.clock.now);
        self.journal(Change::Last(row as u32, self.stamp(row)));
    }

    /// Gives an awake row an early tick.
    pub(crate) fn queue_task(&mut self, row: usize) {
        if row < self.awake() {
            self.state.tasks.push(&mut self.state.roster, row);
        }
    }

    #[inline]
    fn swap(&mut self, a: usize, b: usize, swap: &mut dyn FnMut(usize, usize)) {
        if a != b {
            swap(a, b);
            self.state.roster.swap(a, b);
            self.journal(Change::Swap(a as u32, b as u32));
            self.ranking.displace(a);
            self.ranking.displace(b);
        }
    }

    /// It may have ticked or changed while the ranking rested, so it is read again. Returns where it is afterwards.
    fn wake_row(&mut self, row: usize, swap: &mut dyn FnMut(usize, usize)) -> usize {
        let row = self.move_to_awake(row, swap);
        if self.ranking.is_active() {
            self.journal(Change::Cost(row as u32, super::cost::class_of(self.rows()[row].cost)));
            self.touch(row);
        }
        row
    }

    fn move_to_awake(&mut self, row: usize, swap: &mut dyn FnMut(usize, usize)) -> usize {
        let awake = self.awake();
        self.swap(row, awake, swap);
        self.state.roster.wake_first_sleeper(self.state.clock.now);
        self.journal(Change::Last(awake as u32, self.stamp(awake)));
        self.ranking.displace(awake);
        awake
    }

    /// Returns where the row is afterwards.
    fn sleep_row(&mut self, row: usize, swap: &mut dyn FnMut(usize, usize)) -> usize {
        let awake = self.awake();
        if row >= awake {
            return row;
        }
        self.swap(row, awake - 1, swap);
        self.state.roster.sleep_last_awake(self.state.clock.now);
        if !self.settings.tiers.is_empty() {
            self.journal(Change::Slept(awake as u32 - 1));
        }
        awake - 1
    }
}

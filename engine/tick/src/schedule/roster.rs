//! Who is in a set, in which row, and when each last ticked: 20 bytes an object.

use std::ops::Range;

use crate::column::{reserve_tight, saved_struct};
use crate::handle::Key;
use crate::tier::Level;

/// The row last ticked in the latest sweep over the whole set, and its own `last` is out of date.
const IN_STEP: u8 = 1;
/// The object has yet to tick.
pub(crate) const FRESH: u8 = 2;
pub(crate) const ALWAYS: u8 = 4;
/// The object is listed to tick at the set's next turn.
pub(crate) const NEXT: u8 = 8;
/// The object is listed to have its view and priority input read again.
pub(crate) const DIRTY: u8 = 16;
/// The object has asked for another slice.
pub(crate) const AGAIN: u8 = 32;
/// The object has an entry in the queue of long tasks.
pub(crate) const QUEUED: u8 = 64;
/// The object counts as removed, and only waits to be dropped.
pub(crate) const REMOVED: u8 = 128;

const VACANT: u32 = u32::MAX;
/// Rows that share one bound on their oldest tick.
const BLOCK: usize = 64;

/// All that a tick needs to know about one object, in one cache line.
#[derive(Clone, Copy)]
#[repr(align(16))]
pub(crate) struct Row {
    /// The level of detail in the low three bits. Above them, the set's time at the last tick; while asleep, the time that
    /// is pending.
    stamp: u64,
    slot: u32,
    generation: u16,
    pub flags: u8,
    /// What its tick [costs](super::cost).
    pub cost: u8,
}

impl Row {
    #[inline]
    fn time(&self) -> u64 {
        self.stamp >> 3
    }

    #[inline]
    fn set_time(&mut self, time: u64) {
        self.stamp = time << 3 | self.stamp & 7;
    }

    #[inline]
    pub fn key(&self) -> Key {
        Key { slot: self.slot, generation: self.generation }
    }

    /// When an awake row last ticked, or joined. `sweep` is [`Roster::sweep`].
    #[inline]
    pub fn last(&self, sweep: u64) -> u64 {
        if self.flags & IN_STEP == 0 { self.time() } else { sweep }
    }

    /// Books a tick at `now`, which may be part of a sweep over the whole set.
    #[inline]
    pub fn book(&mut self, now: u64, in_sweep: bool) {
        self.set_time(now);
        self.flags = self.flags & !(IN_STEP | FRESH | AGAIN) | if in_sweep { IN_STEP } else { 0 };
    }

    #[inline]
    pub fn level(&self) -> Level {
        self.stamp as Level & 7
    }

    pub fn set_level(&mut self, level: Level) {
        self.stamp = self.stamp & !7 | u64::from(level & 7);
    }
}

saved_struct! {
    /// Rows are parallel to the set's objects, with the awake ones first.
    pub(crate) struct Roster {
        rows: Vec<Row>,
        awake: usize,
        /// By slot.
        row_of: Vec<u32>,
        /// The time of the latest sweep over the whole set.
        sweep: u64,
        /// Whether some awake row may not be `IN_STEP`. While none is, a sweep touches no row.
        ragged: bool,
        /// For each block of rows, a time that none last ticked before. Empty until somebody looks for overdue rows.
        pub oldest: Vec<u64>,
    }
}

impl Roster {
    #[inline]
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    #[inline]
    pub fn row_mut(&mut self, row: usize) -> &mut Row {
        &mut self.rows[row]
    }

    #[inline]
    pub fn awake(&self) -> usize {
        self.awake
    }

    #[inline]
    pub fn sweep(&self) -> u64 {
        self.sweep
    }

    /// The row of an object that has not been removed.
    #[inline]
    pub fn find(&self, key: Key) -> Option<usize> {
        self.locate(key).filter(|&row| self.rows[row].flags & REMOVED == 0)
    }

    /// As [`find`](Self::find), but also for one that waits to be dropped.
    #[inline]
    pub fn locate(&self, key: Key) -> Option<usize> {
        let row = self.row_in_slot(key.slot)?;
        (self.rows.get(row)?.generation == key.generation).then_some(row)
    }

    /// Past the last row if the slot is vacant.
    #[inline]
    pub fn row_in_slot(&self, slot: u32) -> Option<usize> {
        Some(*self.row_of.get(slot as usize)? as usize)
    }

    /// The time that the row's next tick will be given so far.
    #[inline]
    pub fn pending(&self, row: usize, now: u64) -> u64 {
        if row < self.awake { now - self.rows[row].last(self.sweep) } else { self.rows[row].time() }
    }

    /// Adds to that time, which can be no more than `now`.
    pub fn add_pending(&mut self, row: usize, time: u64, now: u64) {
        let pending = self.pending(row, now).saturating_add(time).min(now);
        self.rows[row].set_time(if row < self.awake { now - pending } else { pending });
        self.rows[row].flags &= !IN_STEP;
        self.ragged = true;
        self.forget_oldest(row);
    }

    pub fn forget_costs(&mut self) {
        self.rows.iter_mut().for_each(|row| row.cost = 0);
    }

    pub fn reserve(&mut self, more: usize) {
        let new_slots = (self.rows.len() + more).saturating_sub(self.row_of.len());
        reserve_tight(&mut self.row_of, new_slots);
        reserve_tight(&mut self.rows, more);
    }

    /// Adds a row, asleep and with no time pending.
    #[inline]
    pub fn push(&mut self, key: Key) {
        let slot = key.slot as usize;
        if slot >= self.row_of.len() {
            let missing = slot + 1 - self.row_of.len();
            reserve_tight(&mut self.row_of, missing);
            self.row_of.resize(slot + 1, VACANT);
        }
        self.row_of[slot] = self.rows.len() as u32;
        reserve_tight(&mut self.rows, 1);
        self.rows.push(Row { stamp: 0, slot: key.slot, generation: key.generation, flags: FRESH, cost: 0 });
    }

    /// Removes a row of a roster in which all are awake. The last takes its place.
    #[inline]
    pub fn swap_remove(&mut self, row: usize) {
        let slot = self.rows[row].slot;
        self.awake -= 1;
        self.row_of[self.rows[self.awake].slot as usize] = row as u32;
        self.row_of[slot as usize] = VACANT;
        self.rows.swap_remove(row);
        self.forget_oldest(row);
    }

    /// Removes the last row, which must be asleep.
    #[inline]
    pub fn pop(&mut self) {
        if let Some(row) = self.rows.pop() {
            self.row_of[row.slot as usize] = VACANT;
        }
    }

    #[inline]
    pub fn swap(&mut self, a: usize, b: usize) {
        self.rows.swap(a, b);
        for row in [a, b] {
            self.row_of[self.rows[row].slot as usize] = row as u32;
            self.forget_oldest(row);
        }
    }

    #[inline]
    pub fn wake_first_sleeper(&mut self, now: u64) {
        let row = &mut self.rows[self.awake];
        row.set_time(now - row.time());
        self.forget_oldest(self.awake);
        self.awake += 1;
        self.ragged = true;
    }

    #[inline]
    pub fn sleep_last_awake(&mut self, now: u64) {
        let pending = self.pending(self.awake - 1, now);
        self.awake -= 1;
        let row = &mut self.rows[self.awake];
        row.set_time(pending);
        row.flags &= !(IN_STEP | AGAIN);
    }

    /// The awake rows, to [book](Row::book) ticks in.
    #[inline]
    pub fn book(&mut self) -> &mut [Row] {
        self.ragged = true;
        &mut self.rows[..self.awake]
    }

    /// The time that has passed for every awake row, if it is the same for all and known without a look at any.
    #[inline]
    pub fn elapsed_in_step(&self, now: u64) -> Option<u64> {
        (!self.ragged && self.awake > 0 && now > self.sweep).then(|| now - self.sweep)
    }

    /// Ends a sweep at `now`, in which `ticked` rows were booked or in step.
    #[inline]
    pub fn end_sweep(&mut self, now: u64, ticked: usize) {
        (self.sweep, self.ragged) = (now, ticked < self.awake);
    }

    /// Appends those of `rows` that last ticked at or before `cutoff`. It skips the blocks that are known to hold none, and
    /// returns where it stopped, which is early if it has looked at about `most` rows.
    pub fn list_overdue(&mut self, rows: Range<usize>, cutoff: u64, most: usize, overdue: &mut Vec<u32>) -> usize {
        self.oldest.resize(self.awake.div_ceil(BLOCK), 0);
        overdue.reserve(most + BLOCK);
        let mut visited = 0;
        for block in rows.start / BLOCK..rows.end.div_ceil(BLOCK) {
            if self.oldest[block] > cutoff {
                continue;
            }
            if visited >= most {
                return block * BLOCK;
            }
            visited += BLOCK;
            self.oldest[block] = u64::MAX;
            for row in block * BLOCK..self.awake.min((block + 1) * BLOCK) {
                let last = self.rows[row].last(self.sweep);
                self.oldest[block] = self.oldest[block].min(last);
                if last <= cutoff && rows.contains(&row) {
                    overdue.push(row as u32);
                }
            }
        }
        rows.end
    }

    #[inline]
    fn forget_oldest(&mut self, row: usize) {
        if let Some(oldest) = self.oldest.get_mut(row / BLOCK) {
            *oldest = 0;
        }
    }
}

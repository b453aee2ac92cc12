//! Who is in a set, where, and when each last ticked: 20 bytes an object.

use std::ops::Range;

use hemiola_jobs::prefer_huge_pages;

use crate::handle::Key;

/// The row last ticked in the latest pass over the whole set, and its own `last` is out of date.
const IN_STEP: u8 = 1;
/// The object has yet to tick.
pub(crate) const FRESH: u8 = 2;
pub(crate) const ALWAYS: u8 = 4;
/// The object is listed to tick at the set's next turn.
pub(crate) const NEXT: u8 = 8;
/// The object is listed to have its view and priority input read again.
pub(crate) const DIRTY: u8 = 16;

const VACANT: u32 = u32::MAX;

/// Makes room for `more`. Large columns grow by 1/32, since doubling could waste as much as they hold.
#[inline]
pub(crate) fn reserve_tight<T>(column: &mut Vec<T>, more: usize) {
    if column.capacity() - column.len() < more {
        let len = column.len();
        column.reserve_exact(more.max(len / 32).max(len.clamp(4, 1024)));
        prefer_huge_pages(column);
    }
}

/// All that a tick needs to know about one object, in one cache line.
#[derive(Clone, Copy)]
#[repr(align(16))]
pub(crate) struct Row {
    /// The set's time at the last tick; while asleep, the time that is pending.
    last: u64,
    slot: u32,
    generation: u16,
    pub flags: u8,
}

impl Row {
    #[inline]
    pub fn key(&self) -> Key {
        Key { slot: self.slot, generation: self.generation }
    }
}

/// Neighbouring rows that tick with one elapsed time.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    pub start: u32,
    pub len: u32,
    pub elapsed: u64,
}

impl Run {
    #[inline]
    pub fn rows(&self) -> Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }

    #[inline]
    pub fn rows_within(&self, bounds: &Range<usize>) -> Range<usize> {
        self.rows().start.max(bounds.start)..self.rows().end.min(bounds.end)
    }
}

/// Rows are parallel to the set's objects, with the awake ones first.
#[derive(Default)]
pub(crate) struct Roster {
    pub rows: Vec<Row>,
    pub awake: usize,
    /// By slot.
    index_of: Vec<u32>,
    /// The time of the latest pass over the whole set.
    pass: u64,
    /// Whether some awake row may not be `IN_STEP`. While none is, a whole pass touches no row.
    ragged: bool,
}

impl Roster {
    #[inline]
    pub fn find(&self, key: Key) -> Option<usize> {
        let index = *self.index_of.get(key.slot as usize)? as usize;
        (self.rows.get(index)?.generation == key.generation).then_some(index)
    }

    /// When an awake row last ticked, or joined.
    #[inline]
    pub fn last(&self, index: usize) -> u64 {
        let row = &self.rows[index];
        if row.flags & IN_STEP == 0 { row.last } else { self.pass }
    }

    /// The time that the row's next tick will be given so far.
    pub fn pending(&self, index: usize, now: u64) -> u64 {
        if index < self.awake { now - self.last(index) } else { self.rows[index].last }
    }

    pub fn reserve(&mut self, more: usize) {
        let new_slots = (self.rows.len() + more).saturating_sub(self.index_of.len());
        reserve_tight(&mut self.index_of, new_slots);
        reserve_tight(&mut self.rows, more);
    }

    /// Adds a row, asleep and with no time pending.
    pub fn push(&mut self, key: Key) {
        let slot = key.slot as usize;
        if slot >= self.index_of.len() {
            let missing = slot + 1 - self.index_of.len();
            reserve_tight(&mut self.index_of, missing);
            self.index_of.resize(slot + 1, VACANT);
        }
        self.index_of[slot] = self.rows.len() as u32;
        reserve_tight(&mut self.rows, 1);
        self.rows.push(Row { last: 0, slot: key.slot, generation: key.generation, flags: FRESH });
    }

    /// Removes the last row, which must be asleep.
    pub fn pop(&mut self) {
        if let Some(row) = self.rows.pop() {
            self.index_of[row.slot as usize] = VACANT;
        }
    }

    pub fn swap(&mut self, a: usize, b: usize) {
        self.rows.swap(a, b);
        self.index_of[self.rows[a].slot as usize] = a as u32;
        self.index_of[self.rows[b].slot as usize] = b as u32;
    }

    pub fn wake_first_sleeper(&mut self, now: u64) {
        let row = &mut self.rows[self.awake];
        row.last = now - row.last;
        self.awake += 1;
        self.ragged = true;
    }

    pub fn sleep_last_awake(&mut self, now: u64) {
        let pending = self.pending(self.awake - 1, now);
        self.awake -= 1;
        let row = &mut self.rows[self.awake];
        row.last = pending;
        row.flags &= !IN_STEP;
    }

    /// Books a tick at `now` for each of these rows that is awake and last ticked or joined before `since`. Returns how
    /// many that were. `MERGE` joins neighbours into one run; among scattered rows that only makes branches mispredict.
    #[inline]
    pub fn take_each<const MERGE: bool>(
        &mut self,
        rows: impl Iterator<Item = usize>,
        since: u64,
        now: u64,
        runs: &mut Vec<Run>,
    ) -> usize {
        let (awake, pass, mut taken) = (&mut self.rows[..self.awake], self.pass, 0);
        for index in rows {
            let Some(row) = awake.get_mut(index) else { continue };
            let last = if row.flags & IN_STEP == 0 { row.last } else { pass };
            if last < since {
                (row.last, row.flags) = (now, row.flags & !(IN_STEP | FRESH));
                match MERGE {
                    true => extend_runs(runs, index, now - last),
                    false => runs.push(Run { start: index as u32, len: 1, elapsed: now - last }),
                }
                taken += 1;
            }
        }
        self.ragged |= taken > 0;
        taken
    }

    /// Books a tick at `now` for every awake row that has time pending.
    #[inline]
    pub fn take_all(&mut self, now: u64, runs: &mut Vec<Run>) {
        if let Some(run) = self.take_all_in_step(now) {
            return runs.push(run);
        }
        self.ragged = false;
        for index in 0..self.awake {
            let elapsed = now - self.last(index);
            if elapsed > 0 {
                extend_runs(runs, index, elapsed);
                self.rows[index].flags = self.rows[index].flags & !FRESH | IN_STEP;
            } else {
                self.ragged = true;
            }
        }
        self.pass = now;
    }

    /// As [`take_all`](Self::take_all), if that makes one run without a look at any row.
    #[inline]
    pub fn take_all_in_step(&mut self, now: u64) -> Option<Run> {
        let in_step = !self.ragged && self.awake > 0 && now > self.pass;
        in_step.then(|| Run { start: 0, len: self.awake as u32, elapsed: now - std::mem::replace(&mut self.pass, now) })
    }
}

#[inline]
fn extend_runs(runs: &mut Vec<Run>, index: usize, elapsed: u64) {
    match runs.last_mut() {
        Some(run) if (run.rows().end == index) & (run.elapsed == elapsed) => run.len += 1,
        _ => runs.push(Run { start: index as u32, len: 1, elapsed }),
    }
}

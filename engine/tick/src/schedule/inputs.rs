//! Telling the ranking where objects are, and the owner which of them have changed.

use std::ops::Range;

use super::Schedule;
use crate::handle::Key;
use crate::priority::{PriorityInput, squared_distance};
use crate::rank::Change;

/// An update reads the priority inputs of this many objects again, or of one in `INPUT_ROUND` if that is more.
const LEAST_INPUTS: usize = 4096;
const INPUT_ROUND: usize = 32;

impl Schedule {
    /// Says where an object is. The schedule keeps it whatever its settings. Feed those that tick, and as many others as you
    /// can afford, the nearest first.
    #[inline]
    pub fn feed(&mut self, key: Key, input: PriorityInput) -> bool {
        let Some(row) = self.find(key) else { return false };
        self.keep_inputs();
        self.place(row, input);
        true
    }

    /// Adds `offset` to every position that the ranking knows, as [`Budgets::shift_origin`](crate::Budgets::shift_origin)
    /// does to the viewers.
    pub fn shift_origin(&mut self, offset: [f32; 3]) {
        self.journal(Change::Shift(offset));
        if let Some(purse) = self.purse.as_ref().filter(|_| self.settings.share().is_none()) {
            purse.lock().shift_origin(offset);
        }
    }

    #[inline]
    pub(crate) fn place(&mut self, row: usize, input: PriorityInput) {
        self.journal(Change::input(row, input));
    }

    /// Whether the ranking wants the input of an object that joins.
    #[inline]
    pub(crate) fn has_mirror(&self) -> bool {
        self.ranking.has_mirror()
    }

    /// From now on, logs the ticks and lists the objects that are touched.
    pub(crate) fn publish(&mut self) {
        self.publishes = true;
        self.touch_all();
    }

    /// Notes that an object may have changed outside its tick.
    #[inline]
    pub(crate) fn touch(&mut self, row: usize) {
        if self.publishes || self.ranking.is_active() {
            self.state.dirty.add(&mut self.state.roster, row);
        }
    }

    pub(crate) fn touch_all(&mut self) {
        self.state.dirty.all = true;
    }

    #[inline]
    pub(crate) fn is_touched(&self) -> bool {
        !self.state.dirty.is_empty()
    }

    /// The rows that have been touched; `None` if all may have been.
    pub(crate) fn touched(&self) -> Option<impl Iterator<Item = usize>> {
        (!self.state.dirty.all).then(|| self.state.dirty.rows(&self.state.roster))
    }

    /// Reads the inputs of those rows, and forgets that they were touched.
    pub(crate) fn read_touched(&mut self, input: impl Fn(usize) -> Option<PriorityInput>) {
        if self.state.dirty.all {
            self.read_inputs(0..self.rows().len(), input);
        } else if self.ranking.is_active() {
            let journal = &mut self.out.journal;
            self.out.requests.panic.for_each(self.state.dirty.rows(&self.state.roster), |row| {
                journal.extend(input(row).map(|input| Change::input(row, input)));
            });
        }
        self.state.dirty.clear(&mut self.state.roster);
    }

    #[inline]
    pub(crate) fn read_inputs(&mut self, rows: Range<usize>, input: impl Fn(usize) -> Option<PriorityInput>) {
        if self.ranking.is_active() {
            let journal = &mut self.out.journal;
            self.out.requests.panic.for_each(rows, |row| {
                if let Some(input) = input(row) {
                    journal.push(Change::input(row, input));
                }
            });
        }
    }

    /// The rows whose inputs are read after the next update of all. The others' follow in later frames.
    pub(crate) fn next_to_read(&mut self) -> Range<usize> {
        let (awake, cursor) = (self.awake(), &mut self.state.update_cursor);
        let start = if *cursor < awake { *cursor } else { 0 };
        *cursor = awake.min(start + awake.div_ceil(INPUT_ROUND).max(LEAST_INPUTS));
        start..*cursor
    }

    /// After an update of all, marks those that it has brought within the radius that must tick.
    pub(crate) fn mark_near(&mut self, input: impl Fn(usize) -> Option<PriorityInput>) {
        let Some(radius) = self.settings.priority.always_within.filter(|_| self.settings.selects()) else { return };
        if self.state.clock.due != super::Due::Anybody || !self.awaits_turn {
            return;
        }
        let (viewers, state) = (self.common.viewers(), &mut self.state);
        self.out.requests.panic.for_each(0..state.roster.awake(), |row| {
            let is_near = |at: PriorityInput| {
                viewers.iter().any(|viewer| squared_distance(at.position, viewer.position) <= radius * radius)
            };
            if input(row).is_some_and(is_near) {
                state.marks.tick_next_frame(&mut state.roster, row);
            }
        });
    }
}

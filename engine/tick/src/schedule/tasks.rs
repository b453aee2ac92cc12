//! The queue of objects that want a tick soon, within the budget: long tasks, and timed sleepers that have woken.

use std::collections::VecDeque;

use super::roster::{AGAIN, QUEUED, Roster};
use crate::column::saved_struct;
use crate::handle::Key;

saved_struct! {
    /// First come, first served, across frames. An object has at most one entry, which counts while it is marked `AGAIN`.
    pub(crate) struct Tasks {
        pub queue: VecDeque<Key>,
        /// What they have taken beyond their share of earlier turns.
        pub debt: u64,
    }
}

impl Tasks {
    #[inline]
    pub fn len(&self) -> usize {
        self.queue.len()
    }

    pub fn push(&mut self, roster: &mut Roster, row: usize) {
        // Only a sweep that books each row clears the flag.
        let row = &mut roster.book()[row];
        if row.flags & QUEUED == 0 {
            self.queue.push_back(row.key());
        }
        row.flags |= AGAIN | QUEUED;
        // A replay never takes from the queue, so the entries of removed objects would pile up.
        if self.queue.len() > 2 * roster.rows().len() {
            self.queue.retain(|&key| roster.find(key).is_some());
        }
    }

    /// Lists the rows of up to `most` entries from the front, which stay in the queue.
    pub fn peek(&mut self, roster: &mut Roster, most: usize, rows: &mut Vec<u32>) {
        let waiting = |roster: &Roster, key: Key| roster.find(key).filter(|&row| roster.rows()[row].flags & AGAIN != 0);
        while self.queue.front().is_some_and(|&key| waiting(roster, key).is_none()) {
            self.pop(roster, 1);
        }
        rows.extend(self.queue.iter().take(most).map_while(|&key| waiting(roster, key)).map(|row| row as u32));
    }

    pub fn pop(&mut self, roster: &mut Roster, count: usize) {
        for key in self.queue.drain(..count) {
            if let Some(row) = roster.find(key) {
                roster.row_mut(row).flags &= !QUEUED;
            }
        }
    }
}

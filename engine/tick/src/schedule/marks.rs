//! Objects that are marked to tick whatever the budget.

use super::roster::{ALWAYS, NEXT, Roster};
use crate::column::saved_struct;
use crate::handle::Key;

saved_struct! {
    /// The rows' flags are the truth. These lists may also name objects that have since been removed or unmarked.
    pub(crate) struct Marks {
        always: Vec<Key>,
        next: Vec<Key>,
        /// How many entries the last tidying left.
        tidy_len: usize,
    }
}

impl Marks {
    #[inline]
    pub fn len(&self) -> usize {
        self.always.len() + self.next.len()
    }

    pub fn tick_next_frame(&mut self, roster: &mut Roster, row: usize) {
        let row = roster.row_mut(row);
        if row.flags & NEXT == 0 {
            row.flags |= NEXT;
            self.next.push(row.key());
            self.tidy_if_doubled(roster);
        }
    }

    pub fn always_tick(&mut self, roster: &mut Roster, row: usize, always: bool) {
        let row = roster.row_mut(row);
        if always != (row.flags & ALWAYS != 0) {
            row.flags ^= ALWAYS;
            self.always.extend(always.then(|| row.key()));
            self.tidy_if_doubled(roster);
        }
    }

    /// Appends the awake rows that must tick now, and sorts the list.
    pub fn take_due(&mut self, roster: &mut Roster, now: u64, due: &mut Vec<u32>) {
        if self.len() == 0 {
            return;
        }
        self.tidy(roster);
        due.extend(self.always.iter().filter_map(|&key| roster.find(key)).map(|row| row as u32));
        self.next.retain(|&key| {
            let Some(row) = roster.find(key) else { return false };
            // One that joined this frame has no time to tick with yet.
            let keep = row < roster.awake() && roster.pending(row, now) == 0;
            if !keep {
                roster.row_mut(row).flags &= !NEXT;
                due.push(row as u32);
            }
            keep
        });
        due.retain(|&row| (row as usize) < roster.awake());
        due.sort_unstable();
        due.dedup();
    }

    /// A paused set has no turns to tidy in.
    fn tidy_if_doubled(&mut self, roster: &Roster) {
        if self.len() > 2 * self.tidy_len + 16 {
            self.tidy(roster);
        }
    }

    fn tidy(&mut self, roster: &Roster) {
        let marked = |key: Key, flag: u8| roster.find(key).is_some_and(|row| roster.rows()[row].flags & flag != 0);
        // An object that was unmarked and marked again is listed twice.
        self.always.sort_unstable();
        self.always.dedup();
        self.always.retain(|&key| marked(key, ALWAYS));
        self.next.retain(|&key| marked(key, NEXT));
        self.tidy_len = self.len();
    }
}

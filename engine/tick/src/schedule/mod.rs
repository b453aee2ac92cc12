//! The plain data that decides when a set's objects tick. A snapshot copies it whole.

mod alarms;
pub(crate) mod clock;
pub(crate) mod grid;
mod marks;
pub(crate) mod roster;
mod rotation;
mod tasks;

use alarms::Alarms;
use clock::SetClock;
pub(crate) use marks::Marks;
use roster::{DIRTY, Roster};
pub(crate) use rotation::Rotation;
pub(crate) use tasks::Tasks;

use crate::column::saved_struct;
use crate::handle::Key;
use crate::tier::{LevelChange, MAX_TIERS};

saved_struct! {
    pub(crate) struct Schedule {
        pub clock: SetClock,
        pub roster: Roster,
        pub marks: Marks,
        pub tasks: Tasks,
        pub alarms: Alarms,
        pub rotation: Rotation,
        /// The row at which the search for overdue objects goes on.
        pub overdue_cursor: usize,
        /// The row at which `update_all` goes on reading priority inputs.
        pub update_cursor: usize,
        pub dirty: Dirty,
        /// Objects that count as removed and wait to be dropped.
        pub removed: Vec<Key>,
        /// Changes of tier that take effect at the next turn.
        pub level_changes: Vec<LevelChange>,
        /// How many objects have each level. The first entry is not kept up.
        pub level_counts: [usize; MAX_TIERS + 1],
        /// The part of the due objects that the last turn left out.
        pub pressure: f32,
        /// Whether any tick has said what it cost.
        pub charges: bool,
    }
}

impl Schedule {
    /// Whether a loaded schedule keeps the invariants that the manager relies on.
    #[cfg(feature = "serde")]
    pub fn is_valid(&self, objects: usize) -> bool {
        let rows = self.roster.rows();
        let flagged = rows.iter().filter(|row| row.flags & roster::REMOVED != 0).count();
        let is_removed = |&key: &Key| self.roster.locate(key).is_some() && self.roster.find(key).is_none();
        rows.len() == objects
            && self.clock.is_valid()
            && self.roster.is_valid(self.clock.now)
            && flagged == self.removed.len()
            && self.removed.iter().all(is_removed)
    }
}

saved_struct! {
    /// Objects whose views and priority inputs must be read again.
    pub(crate) struct Dirty {
        keys: Vec<Key>,
        /// Stands in for a list of most of the set.
        all: bool,
    }
}

impl Dirty {
    #[inline]
    pub fn is_empty(&self) -> bool {
        !self.all && self.keys.is_empty()
    }

    #[inline]
    pub fn add(&mut self, roster: &mut Roster, row: usize) {
        let (len, row) = (roster.rows().len(), roster.row_mut(row));
        if !self.all && row.flags & DIRTY == 0 {
            row.flags |= DIRTY;
            self.keys.push(row.key());
            self.all = self.keys.len() > (len / 2).max(4096);
        }
    }

    pub fn add_all(&mut self) {
        self.all = true;
    }

    pub fn is_all(&self) -> bool {
        self.all
    }

    /// The listed rows, unless [`is_all`](Self::is_all).
    pub fn rows<'a>(&'a self, roster: &'a Roster) -> impl Iterator<Item = usize> + 'a {
        self.keys.iter().filter_map(|&key| roster.find(key))
    }

    pub fn clear(&mut self, roster: &mut Roster) {
        self.all = false;
        for key in self.keys.drain(..) {
            if let Some(row) = roster.find(key) {
                roster.row_mut(row).flags &= !DIRTY;
            }
        }
    }
}

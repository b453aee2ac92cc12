//! The plain data that decides when a set's objects tick. A snapshot copies it whole.

use super::alarms::Alarms;
use super::clock::SetClock;
use super::cost::Costs;
use super::marks::Marks;
use super::roster::{DIRTY, Roster};
use super::rotation::Rotation;
use super::tasks::Tasks;
use crate::budget::ledger::Standing;
use crate::column::saved_struct;
use crate::handle::Key;
use crate::settings::Settings;
use crate::tier::{LevelChange, MAX_TIERS};

saved_struct! {
    pub(super) struct State {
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
        /// The nanoseconds that limits have cut off, summed over the objects.
        pub lost_time: u128,
        pub costs: Costs,
        pub forecast: Forecast,
    }
}

impl State {
    /// How many objects are due in a turn, on average.
    #[inline]
    pub fn due(&self, settings: &Settings) -> f64 {
        let awake = self.roster.awake();
        let Some(spacings) = settings.spacings() else { return awake as i64 as f64 };
        let part =
            |spacing: u64| if spacing == u64::MAX { 0.0 } else { (self.clock.period as f64 / spacing as f64).min(1.0) };
        let levels = self.level_counts.iter().zip(spacings).take(settings.tiers.len() + 1).skip(1);
        let (mut due, mut rest) = (0.0, awake);
        for (&count, spacing) in levels {
            (due, rest) = (due + count.min(rest) as f64 * part(spacing), rest.saturating_sub(count));
        }
        due + rest as f64 * part(spacings[0])
    }
}

/// What the latest turns say about the next. Amounts are in the budget's unit.
#[derive(Clone, Copy, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Forecast {
    pub standing: Standing,
    /// What forced ticks took in the last two turns, and long tasks in the last.
    pub forced: [u64; 2],
    pub tasks: u64,
    /// Whether long tasks were left waiting.
    pub tasks_left: bool,
    /// Whether a budget of the set's own has room for all that is due.
    pub fits: bool,
}

saved_struct! {
    /// Objects whose views and priority inputs must be read again.
    pub(super) struct Dirty {
        keys: Vec<Key>,
        /// Stands in for a list of most of the set.
        pub all: bool,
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

    /// The listed rows, unless it is `all`.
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

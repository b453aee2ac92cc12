//! All of a set but its objects. Nothing here is generic, so it is compiled once, however many types tick.

use hemiola_trace::{Label, MemoryTag};

use crate::clock::{Due, FrameTime, SetClock, nanos};
use crate::handle::Key;
use crate::rank::{Change, Ranker, Stamp};
use crate::replay::Turn;
use crate::roster::{ALWAYS, DIRTY, FRESH, NEXT, Roster, Run};
use crate::stats::{Plots, Tally};
use crate::turn::Cost;
use crate::{Budget, Settings};

/// Objects whose views and priority inputs must be read again.
#[derive(Default)]
pub(crate) struct Dirty {
    pub keys: Vec<Key>,
    /// Stands in for a list of most of the set.
    pub all: bool,
}

pub(crate) struct Books {
    pub index: u16,
    pub name: Label,
    pub memory: MemoryTag,
    pub settings: Settings,
    pub clock: SetClock,
    pub roster: Roster,
    pub ranker: Option<Box<Ranker>>,
    /// The next row to take its turn by round-robin.
    pub cursor: usize,
    /// The fraction of a tick that an interval still owes.
    pub owed_ticks: f64,
    /// These two lists may name objects that have since been removed or unmarked.
    pub always: Vec<Key>,
    pub next: Vec<Key>,
    pub dirty: Dirty,
    pub publishes: bool,
    /// Slots whose views are to be withdrawn.
    pub vacated: Vec<u32>,
    /// Ticks that are booked but have not run.
    pub chunk: Vec<Run>,
    pub forced: Vec<u32>,
    /// This frame's ticks, kept if the set publishes or is being recorded.
    pub log: Vec<Run>,
    pub recording: bool,
    /// What to tick this frame in a replay. It stays here if it does not fit the set.
    pub script: Option<Turn>,
    pub cost: Cost,
    pub tally: Tally,
    pub late_lists: u64,
    pub plots: Plots,
}

impl Books {
    pub fn new(index: u16, name: &str, settings: Settings) -> Self {
        Self {
            index,
            name: Label::new(name),
            memory: MemoryTag::new(&format!("ticks/{name}")),
            settings,
            clock: SetClock::default(),
            roster: Roster::default(),
            ranker: None,
            cursor: 0,
            owed_ticks: 0.0,
            always: Vec::new(),
            next: Vec::new(),
            dirty: Dirty::default(),
            publishes: false,
            vacated: Vec::new(),
            chunk: Vec::new(),
            forced: Vec::new(),
            log: Vec::new(),
            recording: false,
            script: None,
            cost: Cost::default(),
            tally: Tally::default(),
            late_lists: 0,
            plots: Plots::new(name),
        }
    }

    #[inline]
    pub fn advance(&mut self, frame: FrameTime) {
        self.cost.learn_settling(self.tally.settling);
        self.clock.advance(frame, &self.settings);
        let budget = if let Budget::Time(time) = self.settings.budget { Some(nanos(time)) } else { None };
        self.tally = Tally { budget, ..Tally::default() };
        self.log.clear();
    }

    /// The time that it would take to tick everything that is due.
    pub fn demand(&self) -> f64 {
        let due = if self.clock.due == Due::Anybody { self.roster.awake } else { self.always.len() + self.next.len() };
        if due == 0 { 0.0 } else { self.cost.demand(due) + self.tally.spent() as f64 }
    }

    pub fn journal(&mut self, change: Change) {
        if let Some(ranker) = &mut self.ranker {
            ranker.journal.push(change);
        }
    }

    /// Notes that an object may have changed outside its tick.
    #[inline]
    pub fn touch(&mut self, index: usize) {
        if self.dirty.all || !(self.publishes || self.ranker.is_some()) {
            return;
        }
        let row = &mut self.roster.rows[index];
        if row.flags & DIRTY == 0 {
            row.flags |= DIRTY;
            self.dirty.keys.push(row.key());
            self.dirty.all = self.dirty.keys.len() > (self.roster.rows.len() / 2).max(4096);
        }
    }

    #[inline]
    pub fn is_dirty(&self) -> bool {
        self.dirty.all || !self.dirty.keys.is_empty() || !self.vacated.is_empty()
    }

    pub fn push(&mut self, key: Key) {
        self.roster.push(key);
        self.journal(Change::Push);
        self.touch(self.roster.rows.len() - 1);
    }

    pub fn pop(&mut self, key: Key) {
        self.roster.pop();
        self.journal(Change::Pop);
        if self.publishes {
            self.vacated.push(key.slot);
        }
    }

    pub fn swap(&mut self, a: usize, b: usize) {
        self.roster.swap(a, b);
        if let Some(ranker) = &mut self.ranker {
            ranker.journal.push(Change::Swap(a as u32, b as u32));
            ranker.displace(a);
            ranker.displace(b);
        }
    }

    pub fn wake_first_sleeper(&mut self) {
        let index = self.roster.awake;
        self.roster.wake_first_sleeper(self.clock.now);
        let stamp = self.stamp(index);
        if let Some(ranker) = &mut self.ranker {
            ranker.journal.push(Change::Last(index as u32, stamp));
            ranker.displace(index);
        }
    }

    /// When a row last ticked, for the scorer.
    pub fn stamp(&self, index: usize) -> Stamp {
        let last = self.clock.now - self.roster.pending(index, self.clock.now);
        Stamp::new(last, self.roster.rows[index].flags & FRESH != 0)
    }

    pub fn tick_next_frame(&mut self, index: usize) {
        let row = &mut self.roster.rows[index];
        if row.flags & NEXT == 0 {
            row.flags |= NEXT;
            self.next.push(row.key());
        }
    }

    pub fn always_tick(&mut self, index: usize, always: bool) {
        let row = &mut self.roster.rows[index];
        if always == (row.flags & ALWAYS != 0) {
            return;
        }
        row.flags ^= ALWAYS;
        if always {
            self.always.push(row.key());
        }
    }

    /// Fills `forced` with the awake rows that are marked to tick, ascending, and tidies the two lists.
    pub fn list_forced(&mut self) {
        let Self { roster, forced, always, next, .. } = self;
        forced.clear();
        if always.is_empty() && next.is_empty() {
            return;
        }
        // An object that was unmarked and marked again is listed twice.
        always.sort_unstable();
        always.dedup();
        always.retain(|&key| {
            let index = roster.find(key).filter(|&index| roster.rows[index].flags & ALWAYS != 0);
            forced.extend(index.map(|index| index as u32));
            index.is_some()
        });
        let now = self.clock.now;
        next.retain(|&key| {
            let Some(index) = roster.find(key) else { return false };
            // One that joined this frame has no time to tick with yet.
            let keep = index < roster.awake && roster.last(index) == now;
            if !keep {
                roster.rows[index].flags &= !NEXT;
                forced.push(index as u32);
            }
            keep
        });
        forced.retain(|&index| (index as usize) < roster.awake);
        forced.sort_unstable();
    }
}

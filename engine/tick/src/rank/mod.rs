//! Ranking a set, seen from the game thread.
//!
//! The scorer keeps a mirror of the set's rows. When a frame begins and the scorer is idle, it is handed the journal of
//! what changed and starts a pass. Its list may arrive before the set's turn, during it, or frames later. Until then the
//! set goes on with the rest of the list before.
//!
//! A list names rows as they were when it was asked for. An entry is void if its row has ticked since (the roster's
//! times tell) or now holds another object (`displaced` tells).

mod block;
mod calendar;
mod displaced;
mod mirror;
mod ranker;
mod scan;
mod scorer;
mod select;
mod tiers;

use std::sync::Arc;

pub(crate) use displaced::Displaced;
use hemiola_trace::{Label, MemoryTag};
pub(crate) use mirror::{Change, Stamp};
use ranker::LONG_JOURNAL;
pub(crate) use ranker::Ranker;
pub(crate) use scorer::Knowledge;

use crate::priority::PriorityInput;
use crate::schedule::Schedule;
use crate::schedule::roster::{FRESH, Roster, Row};
use crate::settings::Settings;
use crate::stopwatch::Stopwatch;
use crate::tier::LevelChange;

/// Once the set has grown by this many rows, whoever adds them also adds them to the mirror, if the scorer is idle. So
/// filling a set does not leave the work, or a huge journal, to its first frame.
const JOINS_AT_ONCE: isize = 4096;

/// When a row last ticked, for the scorer.
#[inline]
pub(crate) fn stamp(Schedule { clock, roster, .. }: &Schedule, row: usize) -> Stamp {
    Stamp::new(clock.now - roster.pending(row, clock.now), roster.rows()[row].flags & FRESH != 0)
}

/// Why a set has a ranker.
#[derive(Clone, Copy, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Status {
    /// Whether it makes lists. If not, its mirror follows the rows but not their ticks.
    pub active: bool,
    /// Whether it holds inputs that cannot be read again from the objects.
    pub fed: bool,
}

/// A set's ranker, which exists while the set ranks, or for good once it has been fed.
pub(crate) struct Ranking {
    ranker: Option<Box<Ranker>>,
    status: Status,
    /// Joins less leaves since the journal was last emptied here.
    growth: isize,
    name: Label,
    memory: MemoryTag,
    stopwatch: Arc<Stopwatch>,
}

impl Ranking {
    pub fn new(name: Label, memory: MemoryTag, stopwatch: Arc<Stopwatch>) -> Self {
        Self { ranker: None, status: Status::default(), growth: 0, name, memory, stopwatch }
    }

    #[inline]
    pub fn has_mirror(&self) -> bool {
        self.ranker.is_some()
    }

    #[inline]
    pub fn is_active(&self) -> bool {
        self.status.active
    }

    /// The ranker, if it makes lists.
    #[inline]
    pub fn ranker(&self) -> Option<&Ranker> {
        self.ranker.as_deref().filter(|_| self.status.active)
    }

    #[inline]
    pub fn ranker_mut(&mut self) -> Option<&mut Ranker> {
        self.ranker.as_deref_mut().filter(|_| self.status.active)
    }

    #[inline]
    pub fn displace(&mut self, row: usize) {
        self.ranker_mut().into_iter().for_each(|ranker| ranker.displaced.insert(row));
    }

    #[inline]
    pub fn note_join(&mut self, journal: &mut Vec<Change>) {
        self.growth += 1;
        if self.growth >= JOINS_AT_ONCE {
            self.growth = 0;
            self.ranker.iter_mut().filter(|ranker| ranker.is_idle()).for_each(|ranker| _ = ranker.knowledge(journal));
        }
    }

    #[inline]
    pub fn note_leave(&mut self) {
        self.growth = (self.growth - 1).max(-JOINS_AT_ONCE);
    }

    pub fn reserve(&mut self, more: usize, journal: &mut Vec<Change>) {
        if let Some(ranker) = self.ranker.as_mut().filter(|ranker| ranker.is_idle() && more >= JOINS_AT_ONCE as usize) {
            ranker.knowledge(journal).mirror.reserve(more);
        }
    }

    /// Keeps the journal short in frames that start no pass.
    pub fn shorten(&mut self, journal: &mut Vec<Change>) {
        if let Some(ranker) = self.ranker.as_mut().filter(|_| journal.len() > LONG_JOURNAL) {
            ranker.knowledge(journal);
        }
    }

    /// Makes sure that there is a mirror to keep fed inputs in.
    pub fn keep_inputs(&mut self, roster: &Roster) {
        self.status.fed = true;
        self.ensure_ranker(roster.rows());
    }

    fn ensure_ranker(&mut self, rows: &[Row]) -> &mut Ranker {
        self.ranker.get_or_insert_with(|| {
            let mut ranker = Box::new(Ranker::new(self.name.as_str(), self.memory, Arc::clone(&self.stopwatch)));
            let mirror = &mut ranker.knowledge(&mut Vec::new()).mirror;
            mirror.reserve(rows.len());
            rows.iter().for_each(|row| mirror.apply(Change::Push(row.key())));
            ranker
        })
    }

    /// Starts ranking afresh, which reads every row and `input` of each. Inputs that were fed are kept.
    pub fn activate(
        &mut self,
        (settings, schedule): (&Settings, &mut Schedule),
        journal: &mut Vec<Change>,
        input: &mut dyn FnMut(usize) -> Option<PriorityInput>,
    ) {
        self.status.active = true;
        let ranker = self.ensure_ranker(schedule.roster.rows());
        ranker.finish();
        schedule.level_changes.append(&mut ranker.level_changes);
        let Knowledge { mirror, calendar, .. } = ranker.knowledge(journal);
        // The first pass settles the tiers of all who are here. Those who have left must still be reported.
        schedule.level_changes.append(&mut mirror.level_changes);
        schedule.level_changes.retain(|change| schedule.roster.locate(change.key).is_none());
        schedule.level_counts.fill(0);
        for change in schedule.level_changes.iter().rev() {
            let (from, to) = (usize::from(change.from & 7), usize::from(change.to & 7));
            schedule.level_counts[to] = schedule.level_counts[to].saturating_sub(1);
            schedule.level_counts[from] += 1;
        }
        calendar.forget();
        mirror.apply(Change::Now(Stamp::new(schedule.clock.now, false)));
        mirror.keys = (!settings.tiers.is_empty()).then(|| schedule.roster.rows().iter().map(Row::key).collect());
        for (index, row) in schedule.roster.rows().iter().enumerate() {
            schedule.level_counts[usize::from(row.level())] += 1;
            mirror.apply(Change::Last(index as u32, stamp(schedule, index)));
            mirror.apply(Change::Level(index as u32, row.level()));
            input(index).into_iter().for_each(|input| mirror.apply(Change::input(index, input)));
            if index >= schedule.roster.awake() {
                mirror.apply(Change::Slept(index as u32));
            }
        }
        ranker.forget_list();
    }

    /// Stops making lists, for a replay or because the settings are becoming these. If they do not rank, it gives back the
    /// memory, unless inputs would be lost.
    pub fn deactivate(&mut self, settings: &Settings, replaying: bool, journal: &mut Vec<Change>) {
        self.status.active = false;
        if !settings.ranks() && !self.status.fed {
            (self.ranker, *journal) = (None, Vec::new());
        }
        if let Some(ranker) = self.ranker.as_mut().filter(|_| replaying || settings.tiers.is_empty()) {
            let mirror = &mut ranker.knowledge(journal).mirror;
            (mirror.keys, mirror.level_changes) = (None, Vec::new());
            ranker.level_changes.clear();
        }
    }

    /// All that decides later lists, for a snapshot. Changes of tier that the last pass found go to `level_changes`.
    pub fn saved(
        &mut self,
        journal: &mut Vec<Change>,
        level_changes: &mut Vec<LevelChange>,
    ) -> (Status, Option<&Knowledge>) {
        if let Some(ranker) = self.ranker_mut() {
            ranker.finish();
            level_changes.append(&mut ranker.level_changes);
        }
        (self.status, self.ranker.as_mut().map(|ranker| &*ranker.knowledge(journal)))
    }

    pub fn restore(&mut self, status: Status, knowledge: Option<&Knowledge>, journal: &mut Vec<Change>) {
        self.status = status;
        journal.clear();
        let Some(knowledge) = knowledge else { return self.ranker = None };
        let ranker = self.ensure_ranker(&[]);
        ranker.knowledge(journal).clone_from(knowledge);
        ranker.forget_list();
    }
}

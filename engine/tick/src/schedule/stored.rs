//! A schedule as it is stored in a save. The lists and tables that speed a schedule up are rebuilt from it.
//!
//! Every type here is part of the format but [`Hints`]. Those are what the heuristics have learnt. They let a loaded game
//! under a count go on exactly as the saved one did, and are ignored by a release that has other heuristics.

use serde::{Deserialize, Serialize};

use super::alarms::Alarm;
use super::clock::{Due, END_OF_TIME, EPOCH, SetClock};
use super::cost::{Costs, class_of};
use super::ranking::Mode;
use super::roster::{AGAIN, ALWAYS, DIRTY, FRESH, NEXT, QUEUED, REMOVED, Row};
use super::rotation::Rotation;
use super::saved::SavedSchedule;
use super::state::{Forecast, State};
use crate::handle::Key;
use crate::priority::PriorityInput;
use crate::rank::{Calendar, Change, Knowledge, Price, Stamp};
use crate::settings::Settings;
use crate::tier::{LevelChange, MAX_TIERS};

/// Raise it with any change to [`Hints`] or to what they mean.
const HINTS_VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct StoredSchedule {
    pub clock: StoredClock,
    /// In the order of the objects, with the awake ones first.
    pub rows: Vec<StoredRow>,
    pub awake: usize,
    /// The row whose turn is next.
    pub next_turn: usize,
    /// The queue of long tasks. An entry counts if its row wants a slice.
    pub tasks: Vec<Key>,
    pub alarms: Vec<StoredAlarm>,
    /// Objects that count as removed, the next to be dropped last.
    pub removed: Vec<Key>,
    /// Changes of tier that have yet to take effect.
    pub level_changes: Vec<LevelChange>,
    pub pressure: f32,
    pub lost_time: u128,
    /// Each row's position and importance as last read, and whether any was fed.
    pub inputs: Option<Vec<([f32; 3], f32)>>,
    pub fed: bool,
    pub hints: Option<(u32, Vec<u8>)>,
}

/// Times are nanoseconds.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct StoredClock {
    pub time: u64,
    /// The latest frame: its true time, and what it added.
    pub passed: u64,
    pub added: u64,
    pub longest_frame: u64,
    /// The time between the last two turns of the whole set, and the time and the frames since.
    pub period: u64,
    pub since_turn: u64,
    pub frames_since_turn: u32,
    /// True time less that of the fixed steps.
    pub owed: i64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredRow {
    pub key: Key,
    pub pending: u64,
    /// Its tier, counted from the last.
    pub level: u8,
    /// A sum of [`MARKS`].
    pub marks: u8,
}

/// By bit: it has never ticked, always ticks, ticks at the next turn, wants a slice, and has changed since it was read.
const MARKS: [u8; 5] = [FRESH, ALWAYS, NEXT, AGAIN, DIRTY];

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredAlarm {
    pub key: Key,
    pub time: u64,
    pub has_rung: bool,
}

#[derive(Serialize, Deserialize)]
struct Hints {
    rotation: Rotation,
    cursors: [usize; 2],
    task_debt: u64,
    all_dirty: bool,
    oldest: Vec<u64>,
    level_counts: [usize; MAX_TIERS + 1],
    costs: Costs,
    row_costs: Vec<u8>,
    forecast: Forecast,
    mode: Mode,
    price: Price,
    /// The calendar, each row's step in it, and the bar for tiers.
    calendar: Option<(Calendar, Vec<u8>, f32)>,
}

impl SavedSchedule {
    pub(crate) fn store(&self) -> StoredSchedule {
        let State { clock, roster, tasks, .. } = &self.state;
        let row = |(index, row): (usize, &Row)| StoredRow {
            key: row.key(),
            pending: roster.pending(index, clock.now),
            level: row.level(),
            marks: (0..).zip(MARKS).map(|(bit, flag)| u8::from(row.flags & flag != 0) << bit).sum(),
        };
        let alarm = |(slot, Alarm { time, generation, has_rung })| StoredAlarm {
            key: Key { slot, generation },
            time: time - EPOCH,
            has_rung,
        };
        let inputs =
            self.knowledge.as_ref().map(|knowledge| knowledge.mirror.records.iter().map(|record| record.input()));
        let SetClock { passed, added, longest_frame, period, frames_waited, owed, .. } = *clock;
        let (time, since_turn) = (clock.time(), clock.now - clock.last_due);
        StoredSchedule {
            clock: StoredClock {
                time,
                passed,
                added,
                longest_frame,
                period,
                since_turn,
                frames_since_turn: frames_waited,
                owed,
            },
            rows: roster.rows().iter().enumerate().map(row).collect(),
            awake: roster.awake(),
            next_turn: self.state.rotation.cursor,
            tasks: tasks.queue.iter().copied().collect(),
            alarms: self.state.alarms.iter().map(alarm).collect(),
            removed: self.state.removed.clone(),
            level_changes: self.state.level_changes.clone(),
            pressure: self.state.pressure,
            lost_time: self.state.lost_time,
            inputs: inputs.map(|inputs| inputs.map(|input| (input.position, input.importance)).collect()),
            fed: self.fed,
            hints: postcard::to_allocvec(&self.hints()).ok().map(|bytes| (HINTS_VERSION, bytes)),
        }
    }

    fn hints(&self) -> Hints {
        let state = &self.state;
        Hints {
            rotation: state.rotation,
            cursors: [state.overdue_cursor, state.update_cursor],
            task_debt: state.tasks.debt,
            all_dirty: state.dirty.all,
            oldest: state.roster.oldest.clone(),
            level_counts: state.level_counts,
            costs: state.costs,
            row_costs: state.roster.rows().iter().map(|row| row.cost).collect(),
            forecast: state.forecast,
            mode: self.mode,
            price: self.price.clone(),
            calendar: self.knowledge.as_ref().map(|known| (known.calendar, known.mirror.due.clone(), known.tier_bar)),
        }
    }

    /// `None` if the parts contradict each other. No key has a slot of `slots` or above, and none comes twice.
    pub(crate) fn rebuild(stored: StoredSchedule, settings: &Settings, slots: u32) -> Option<Self> {
        let mut saved = Self { state: rebuild_state(&stored, slots)?, fed: stored.fed, ..Self::default() };
        let hints = stored.hints.as_ref().filter(|(version, _)| *version == HINTS_VERSION);
        let hints: Option<Hints> = hints.and_then(|(_, bytes)| postcard::from_bytes(bytes).ok());
        let hints = hints.filter(|hints| hints.suit(&stored, settings));
        for (row, &cost) in hints.iter().flat_map(|hints| &hints.row_costs).enumerate() {
            saved.state.roster.row_mut(row).cost = cost;
        }
        match &stored.inputs {
            Some(inputs) if inputs.len() == stored.rows.len() => {
                saved.knowledge = Some(saved.rebuild_mirror(inputs, settings))
            }
            None if !stored.fed => {}
            _ => return None,
        }
        if let Some(hints) = hints {
            saved.take_hints(hints);
        }
        Some(saved)
    }

    fn rebuild_mirror(&self, inputs: &[([f32; 3], f32)], settings: &Settings) -> Knowledge {
        let (mut knowledge, State { roster, clock, level_changes, .. }) = (Knowledge::default(), &self.state);
        let mirror = &mut knowledge.mirror;
        mirror.keys = (!settings.tiers.is_empty()).then(Vec::new);
        mirror.apply(Change::Now(Stamp::new(clock.now, false)));
        for ((index, row), &(position, importance)) in (0..).zip(roster.rows()).zip(inputs) {
            let last = clock.now - roster.pending(index as usize, clock.now);
            mirror.apply(Change::Push(row.key()));
            mirror.apply(Change::input(index as usize, PriorityInput { position, importance }));
            mirror.apply(Change::Last(index, Stamp::new(last, row.flags & FRESH != 0)));
            mirror.apply(Change::Level(index, row.level()));
            mirror.apply(Change::Cost(index, class_of(row.cost)));
        }
        for change in level_changes {
            if let Some(row) = roster.locate(change.key) {
                mirror.apply(Change::Level(row as u32, change.to & 7));
            }
        }
        knowledge
    }

    fn take_hints(&mut self, hints: Hints) {
        let state = &mut self.state;
        (state.rotation, [state.overdue_cursor, state.update_cursor]) = (hints.rotation, hints.cursors);
        (state.tasks.debt, state.dirty.all, state.roster.oldest) = (hints.task_debt, hints.all_dirty, hints.oldest);
        (state.level_counts, state.costs, state.forecast) = (hints.level_counts, hints.costs, hints.forecast);
        (self.mode, self.price) = (hints.mode, hints.price);
        if let (Some(known), Some((calendar, due, tier_bar))) = (&mut self.knowledge, hints.calendar) {
            (known.calendar, known.tier_bar) = (calendar, tier_bar);
            (known.mirror.due, known.mirror.next_step) = (due, calendar.next_step());
        }
    }
}

impl Hints {
    /// Whether they cannot do harm. Any others are ignored.
    fn suit(&self, stored: &StoredSchedule, settings: &Settings) -> bool {
        let (rows, Forecast { standing, forced, tasks, .. }) = (stored.rows.len(), self.forecast);
        self.row_costs.len() == rows
            && self.calendar.as_ref().map(|(_, due, _)| due.len()) == stored.inputs.as_ref().map(Vec::len)
            && (self.mode == Mode::Off || settings.ranks() && self.calendar.is_some())
            && standing.credit.abs() < 1e19
            && forced.iter().chain([&tasks]).all(|&amount| amount <= 1 << 62)
            && self.costs.is_sane()
            && self.rotation.is_sane()
    }
}

fn rebuild_state(stored: &StoredSchedule, slots: u32) -> Option<State> {
    let StoredClock { time, passed, added, longest_frame, period, since_turn, frames_since_turn, owed } = stored.clock;
    let now = time.checked_add(EPOCH).filter(|&now| now <= END_OF_TIME)?;
    let in_range =
        [passed, added, longest_frame, period, since_turn, owed.unsigned_abs()].iter().all(|&time| time <= now);
    if !in_range || stored.awake > stored.rows.len() || !(0.0..=1.0).contains(&stored.pressure) {
        return None;
    }
    let (due, last_due, frames_waited) =
        (if passed == 0 { Due::Nobody } else { Due::Anybody }, now - since_turn, frames_since_turn);
    let clock = SetClock { now, due, period, dropped: 0, passed, added, longest_frame, last_due, frames_waited, owed };
    let mut state = State { clock, pressure: stored.pressure, lost_time: stored.lost_time, ..State::default() };
    (state.rotation.cursor, state.level_changes) = (stored.next_turn, stored.level_changes.clone());

    let State { roster, marks, dirty, level_counts, .. } = &mut state;
    roster.reserve(stored.rows.len());
    for (index, row) in stored.rows.iter().enumerate() {
        let has = |flag: u8| (0..).zip(MARKS).any(|(bit, mark)| mark == flag && row.marks >> bit & 1 == 1);
        roster.push(row.key);
        if index < stored.awake {
            roster.wake_first_sleeper(now);
        }
        roster.add_pending(index, row.pending, now);
        roster.row_mut(index).set_level(row.level);
        roster.row_mut(index).flags =
            if has(FRESH) { FRESH } else { 0 } | if has(AGAIN) && index < stored.awake { AGAIN } else { 0 };
        level_counts[usize::from(row.level & 7)] += 1;
        marks.always_tick(roster, index, has(ALWAYS));
        if has(NEXT) {
            marks.tick_next_frame(roster, index);
        }
        if has(DIRTY) {
            dirty.add(roster, index);
        }
    }
    for &key in &stored.removed {
        let row = state.roster.find(key)?;
        state.roster.row_mut(row).flags |= REMOVED;
        state.removed.push(key);
    }
    for &key in &stored.tasks {
        if let Some(row) = state.roster.find(key).map(|row| state.roster.row_mut(row)) {
            // A group must not hold one row twice.
            (row.flags & QUEUED == 0).then(|| row.flags |= QUEUED)?;
        }
        state.tasks.queue.push_back(key);
    }
    for &StoredAlarm { key, time, has_rung } in stored.alarms.iter().filter(|alarm| alarm.key.slot < slots) {
        state.alarms.set(key.slot, Alarm { time: time.saturating_add(EPOCH), generation: key.generation, has_rung });
    }
    Some(state)
}

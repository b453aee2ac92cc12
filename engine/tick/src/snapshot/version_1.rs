//! The body of a save of version 1, and its way into today's. It was the scheduler's own structs, in the order of their
//! fields. What only its heuristics needed is read as bare tuples, and dropped.

use std::time::Duration;

use serde::Deserialize;

use super::format::{self, StoredPriority, count};
use crate::handle::Key;
use crate::priority::{Priority, Viewer};
use crate::schedule::stored::{StoredAlarm, StoredClock, StoredRow, StoredSchedule};
use crate::settings::{self, Budget, Clock, Interval, Overload, Phase, Place, Steps};
use crate::tier::{LevelChange, Tier};

#[derive(Deserialize)]
pub(super) struct Body {
    viewers: Vec<Viewer>,
    paused: bool,
    time_scale: f32,
    /// Each one's name, number and first unused generation.
    vacancies: Vec<(String, u16, u16)>,
    numbers: usize,
    sets: Vec<Set>,
}

#[derive(Deserialize)]
struct Set {
    number: u16,
    name: String,
    version: u32,
    settings: Settings,
    schedule: Schedule,
    /// The free ones, their count, and the first and last generations.
    slots: (Vec<Key>, u32, u16, u16),
    _active: bool,
    fed: bool,
    knowledge: Option<Knowledge>,
    objects: Vec<u8>,
    mail: Vec<(u16, String, Vec<u8>)>,
}

#[derive(Deserialize)]
struct Settings {
    phase: Phase,
    after: Vec<String>,
    scoring: Place,
    ticking: Place,
    slices: bool,
    #[serde(with = "StoredPriority")]
    priority: Priority,
    budget: Budget,
    _min_ticks: Option<u64>,
    max_chunk: Option<u64>,
    long_slices: bool,
    _reserved_share: f32,
    interval: Interval,
    max_wait: Option<Duration>,
    overload: Overload,
    clock: Clock,
    paused: bool,
    time_scale: f32,
    max_frame: Duration,
    steps: Steps,
    tiers: Vec<(f32, Option<usize>)>,
    hysteresis: f32,
    #[serde(with = "count")]
    max_joins: usize,
    max_replies: Option<usize>,
    parallel_delivery: bool,
}

#[derive(Deserialize)]
struct Schedule {
    now: u64,
    _due: u32,
    period: u64,
    _dropped: u64,
    passed: u64,
    longest_frame: u64,
    last_due: u64,
    frames_waited: u32,
    owed: i64,
    /// Each one's last tick, or pending time while asleep; its key; its flags; and its level, in the low three bits.
    rows: Vec<(u64, Key, u8, u8)>,
    awake: usize,
    _row_of: Vec<u32>,
    sweep: u64,
    _ragged_and_oldest: (bool, Vec<u64>),
    _marks: (Vec<Key>, Vec<Key>, u64),
    tasks: (Vec<Key>, u64),
    _alarm_heap: Vec<(u64, Key)>,
    /// By slot: a time and a generation.
    alarms: (Vec<Option<(u64, u16)>>, u64),
    rotation: (usize, u64, u64, f64),
    _cursors: [u64; 2],
    _dirty: (Vec<Key>, bool),
    removed: Vec<Key>,
    level_changes: Vec<LevelChange>,
    _level_counts: [u64; 8],
    pressure: f32,
    _charges: bool,
}

#[derive(Deserialize)]
struct Knowledge {
    /// Each row's position, and two words whose first holds the upper half of its importance.
    records: Vec<([f32; 3], [u32; 2])>,
    _due_and_keys: (Vec<u8>, u8, Option<Vec<Key>>),
    level_changes: Vec<LevelChange>,
    _now: [u32; 2],
    _calendar: (u8, bool, [f32; 4], u32, f32, u32, u64),
    _viewers: Vec<[f32; 3]>,
    _tier_bar: f32,
}

impl From<Body> for format::Body {
    fn from(Body { viewers, paused, time_scale, vacancies, numbers, sets }: Body) -> Self {
        // Each set had a time of its own, from when it was added.
        let plain =
            |clock| sets.iter().filter(move |set| set.settings.clock == clock && set.settings.time_scale == 1.0);
        let times = [Clock::Game, Clock::Real].map(|clock| plain(clock).map(|set| set.schedule.now).max().unwrap_or(0));
        let vacancies =
            vacancies.into_iter().map(|(name, number, first)| (number, name, vec![(0, first.into())])).collect();
        Self {
            viewers,
            paused,
            time_scale,
            times,
            vacancies,
            numbers,
            sets: sets.into_iter().map(Into::into).collect(),
        }
    }
}

impl From<Set> for format::StoredSet {
    fn from(set: Set) -> Self {
        let Set { number, name, version, objects, mail, slots: (free_slots, slots, first, _), .. } = set;
        let mut schedule = StoredSchedule { fed: set.fed, ..set.schedule.into() };
        if let Some(Knowledge { records, level_changes, .. }) = set.knowledge {
            let input = |(position, [low, _]): ([f32; 3], [u32; 2])| (position, f32::from_bits(low << 16));
            schedule.inputs = Some(records.into_iter().map(input).collect());
            schedule.level_changes.extend(level_changes);
        }
        let (settings, generations) = (set.settings.into(), vec![(0, first.into())]);
        Self { number, name, version, settings, schedule, free_slots, slots, generations, objects, mail }
    }
}

impl From<Schedule> for StoredSchedule {
    fn from(old: Schedule) -> Self {
        let Schedule { now, period, passed, longest_frame, owed, awake, pressure, .. } = old;
        let (since_turn, frames_since_turn) = (now.saturating_sub(old.last_due), old.frames_waited);
        let row = |(index, (last, key, flags, detail)): (usize, (u64, Key, u8, u8))| {
            let last = if flags & 1 == 1 { old.sweep } else { last };
            // Its flags for never having ticked, always ticking and ticking next; for a slice; and for having changed.
            let marks = flags >> 1 & 7 | flags >> 2 & 8 | flags & 16;
            StoredRow {
                key,
                pending: if index < awake { now.saturating_sub(last) } else { last },
                level: detail & 7,
                marks,
            }
        };
        let alarm = |(slot, alarm): (u32, Option<(u64, u16)>)| {
            alarm.map(|(time, generation)| StoredAlarm { key: Key { slot, generation }, time, has_rung: false })
        };
        Self {
            clock: StoredClock {
                time: now,
                passed,
                added: 0,
                longest_frame,
                period,
                since_turn,
                frames_since_turn,
                owed,
            },
            rows: old.rows.into_iter().enumerate().map(row).collect(),
            awake,
            next_turn: old.rotation.0,
            tasks: old.tasks.0,
            alarms: (0..).zip(old.alarms.0).filter_map(alarm).collect(),
            removed: old.removed,
            level_changes: old.level_changes,
            pressure,
            ..Self::default()
        }
    }
}

impl From<Settings> for settings::Settings {
    fn from(old: Settings) -> Self {
        Self {
            phase: old.phase,
            after: old.after,
            scoring: old.scoring,
            ticking: old.ticking,
            slices: old.slices,
            priority: old.priority,
            budget: old.budget,
            long_slices: old.long_slices || old.max_chunk > Some(16),
            interval: old.interval,
            max_wait: old.max_wait,
            overload: old.overload,
            clock: old.clock,
            paused: old.paused,
            time_scale: old.time_scale,
            max_frame: old.max_frame,
            steps: old.steps,
            tiers: old.tiers.into_iter().map(|(min_weight, cap)| Tier { min_weight, cap, interval: None }).collect(),
            last_tier: Interval::Frames(1),
            hysteresis: old.hysteresis,
            max_joins: old.max_joins,
            max_replies: old.max_replies,
            parallel_delivery: old.parallel_delivery,
        }
    }
}

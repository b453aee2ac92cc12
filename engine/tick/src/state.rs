//! All of a set but its objects. Nothing here is generic, so it is compiled once however many types tick.
//!
//! Each part guards its own invariant. This module keeps them in step when rows join, leave, move, sleep and wake.

use std::sync::Arc;
use std::time::Duration;

use hemiola_trace::{Label, MemoryTag};

use crate::batch::Output;
use crate::context::{Playback, Requests, Surroundings};
use crate::cost::Cost;
use crate::frame_budget::{Claim, Pool};
use crate::handle::Key;
use crate::priority::PriorityInput;
use crate::rank::{Change, Ranking, stamp};
use crate::recording::{SetRecord, TurnRecord};
use crate::schedule::Schedule;
use crate::schedule::clock::Due;
use crate::schedule::roster::REMOVED;
use crate::settings::{Budget, Settings};
use crate::stage::Stage;
use crate::stats::{Overhead, Plots, Stats, Tally};
use crate::stopwatch::{Stopwatch, nanos};
use crate::tier::LevelChange;

/// What a set with a share of the frame budget expects before its first grant, in nanoseconds.
const FIRST_SHARE: u64 = 1_000_000;

pub(crate) struct SetState {
    pub index: u16,
    pub name: Label,
    pub memory: MemoryTag,
    pub settings: Arc<Settings>,
    pub schedule: Schedule,
    pub ranking: Ranking,
    /// What this frame's ticks left, and what the set's receivers asked for while mail was being delivered.
    pub out: Output,
    pub replies: Requests,
    /// The slots whose views are to be withdrawn, if the set publishes.
    pub vacated: Option<Vec<u32>>,
    pub cost: Cost,
    pub tally: Tally,
    /// This frame's call on the frame budget.
    pub claim: Option<Claim>,
    /// Whether a driven set has yet to be given this frame's turn.
    pub awaits_call: bool,
    pub late_lists: u64,
    /// The changes of tier that this frame's turn applied.
    pub level_changes: Vec<LevelChange>,
    pub playback: Playback,
    /// In a replay, what the set has yet to do in this frame. Otherwise, how many objects it has dropped and woken.
    pub record: SetRecord,
    /// Rows that a turn lists for itself.
    pub scratch: Vec<u32>,
    last_share: u64,
    plots: Plots,
}

impl SetState {
    pub fn new(index: u16, name: &str, settings: Settings, stopwatch: &Arc<Stopwatch>) -> Self {
        let (name, memory) = (Label::new(name), MemoryTag::new(&format!("ticks/{name}")));
        let mut plots = Plots::new(name.as_str());
        plots.follow(name.as_str(), &settings);
        Self {
            index,
            name,
            memory,
            settings: Arc::new(settings),
            schedule: Schedule::default(),
            ranking: Ranking::new(name, memory, Arc::clone(stopwatch)),
            out: Output::default(),
            replies: Requests::default(),
            vacated: None,
            cost: Cost::default(),
            tally: Tally::default(),
            claim: None,
            awaits_call: false,
            late_lists: 0,
            level_changes: Vec::new(),
            playback: Playback::Live,
            record: SetRecord::default(),
            scratch: Vec::new(),
            last_share: FIRST_SHARE,
            plots,
        }
    }

    pub fn set_settings(&mut self, settings: Arc<Settings>) {
        self.plots.follow(self.name.as_str(), &settings);
        self.settings = settings;
    }

    /// The ranking starts afresh at the next frame if the new settings call for another.
    pub fn configure(&mut self, settings: Settings) {
        if !(settings.ranks() && self.settings.ranks_like(&settings)) {
            self.ranking.deactivate(&settings, false, &mut self.out.journal);
        }
        self.set_settings(Arc::new(settings));
    }

    /// Whether the set should have ranked lists now.
    #[inline]
    pub fn wants_ranking(&self) -> bool {
        self.settings.ranks() && self.playback != Playback::Replaying
    }

    /// The time that the set can expect in this frame, before its share is known.
    pub fn expected_budget(&self) -> Option<u64> {
        match self.settings.budget {
            Budget::Time(time) => Some(nanos(time)),
            Budget::Share(_) => Some(self.last_share),
            Budget::None | Budget::Count(_) => None,
        }
    }

    /// Forgets the last frame's figures.
    #[inline]
    pub fn begin_frame(&mut self, playback: Playback) {
        (self.playback, self.claim, self.replies.room) = (playback, None, None);
        self.out.requests.readings.clear();
        if playback != Playback::Replaying {
            (self.record.dropped, self.record.woken) = (None, None);
        }
        self.cost.learn_settling(self.tally.settling);
        self.last_share = self.tally.budget.map_or(self.last_share, |share| share.max(self.tally.fair_share));
        self.tally = Tally::default();
        self.tally.budget = if let Budget::Time(time) = self.settings.budget { Some(nanos(time)) } else { None };
        self.out.log.clear();
        self.level_changes.clear();
    }

    /// Draws the set's share of the frame budget. Returns whether it has one.
    #[inline]
    pub fn take_share(&mut self, pool: Option<&Pool>) -> bool {
        let Some((claim, pool)) = self.claim.zip(pool) else { return false };
        (self.tally.budget, self.tally.fair_share) = (Some(pool.grant(claim)), claim.fair_share);
        true
    }

    /// Gives back what the turn left of its share, less what publishing and mail are expected to take.
    pub fn return_share(&self, pool: Option<&Pool>) {
        if let (Some(_), Some(share), Some(pool)) = (self.claim, self.tally.budget, pool) {
            pool.refund(share, self.tally.spent() + self.cost.reserve(share));
        }
    }

    /// Sets the limit on this frame's replies when the first message arrives.
    #[inline]
    pub fn limit_replies(&mut self, default: usize) {
        self.replies.room.get_or_insert(self.settings.max_replies.unwrap_or(default));
    }

    /// The time that it would take to tick everything that is due.
    pub fn demand(&self) -> f64 {
        let Schedule { clock, roster, marks, tasks, .. } = &self.schedule;
        let due = if clock.due == Due::Anybody { roster.awake() } else { marks.len() };
        match due {
            0 => 0.0,
            _ if tasks.len() > 0 => f64::INFINITY,
            _ => self.cost.demand(due) + self.tally.spent() as f64,
        }
    }

    pub fn charge(&mut self, kind: Overhead, time: u64) {
        self.tally.charge(kind, time);
        self.tally.settling += if self.tally.had_turn { time } else { 0 };
        self.plot();
    }

    #[inline]
    pub fn plot(&self) {
        self.plots.set(&self.tally);
    }

    #[inline]
    pub fn surroundings<'a>(&self, stage: &'a Stage<'a>) -> Surroundings<'a> {
        let (set, pressure, tiers) = (self.index, self.schedule.pressure, self.settings.tiers.len());
        Surroundings { set, stage, deadline: None, playback: Playback::Live, pressure, tiers }
    }

    /// Whether the turn left anything for the end of the stage.
    #[inline]
    pub fn is_unsettled(&self) -> bool {
        let requests = &self.out.requests;
        self.vacated.is_some() && !self.out.log.is_empty() || !requests.mail.is_empty() || requests.panic.is_some()
    }

    /// Whether any view or priority input is out of date, or a panic outside the ticks has yet to be passed on.
    #[inline]
    pub fn is_dirty(&self) -> bool {
        let vacated = self.vacated.as_ref().is_some_and(|slots| !slots.is_empty());
        !self.schedule.dirty.is_empty() || vacated || self.replies.panic.is_some()
    }

    /// Drops an object of the set, whose panic must not keep others from theirs.
    pub fn drop_object<T>(&mut self, object: T) {
        self.replies.panic.catch(|| drop(object));
    }

    #[inline]
    pub fn journal(&mut self, change: Change) {
        if self.ranking.has_mirror() {
            self.out.journal.push(change);
        }
    }

    /// Notes that an object may have changed outside its tick.
    #[inline]
    pub fn touch(&mut self, row: usize) {
        if self.vacated.is_some() || self.ranking.is_active() {
            self.schedule.dirty.add(&mut self.schedule.roster, row);
        }
    }

    /// Whether [`push_awake`](Self::push_awake) and [`swap_remove`](Self::swap_remove) may be used. They do what a push or
    /// a pop would do with its swaps, in so few instructions that the cache misses of several calls overlap.
    #[inline]
    pub fn has_short_cut(&self) -> bool {
        self.schedule.roster.awake() == self.schedule.roster.rows().len() && self.settings.tiers.is_empty()
    }

    #[inline]
    pub fn push_awake(&mut self, key: Key, input: Option<PriorityInput>) {
        let row = self.schedule.roster.awake();
        self.schedule.roster.push(key);
        self.schedule.roster.wake_first_sleeper(self.schedule.clock.now);
        self.journal(Change::join(input.unwrap_or(PriorityInput::UNPLACED)));
        self.ranking.displace(row);
        self.note_join(row);
    }

    #[inline]
    pub fn swap_remove(&mut self, row: usize, key: Key) {
        self.schedule.roster.swap_remove(row);
        self.journal(Change::Leave(row as u32));
        self.ranking.displace(row);
        self.note_leave(key);
    }

    #[inline]
    fn note_join(&mut self, row: usize) {
        self.ranking.note_join(&mut self.out.journal);
        if self.vacated.is_some() {
            self.touch(row);
        }
    }

    #[inline]
    fn note_leave(&mut self, key: Key) {
        self.ranking.note_leave();
        self.vacated.iter_mut().for_each(|slots| slots.push(key.slot));
    }

    /// Adds a row at the end, asleep.
    #[inline]
    pub fn push(&mut self, key: Key, input: Option<PriorityInput>) {
        let row = self.schedule.roster.rows().len();
        self.schedule.roster.push(key);
        self.journal(Change::Push(key));
        input.into_iter().for_each(|input| self.journal(Change::input(row, input)));
        self.note_join(row);
    }

    /// Removes the last row, which is asleep.
    #[inline]
    pub fn pop(&mut self, key: Key) {
        self.schedule.roster.pop();
        self.schedule.alarms.cancel(key);
        self.journal(Change::Pop);
        self.note_leave(key);
    }

    /// Makes an object count as removed, without moving any row.
    pub fn mark_removed(&mut self, row: usize) {
        self.schedule.roster.book();
        let row = self.schedule.roster.row_mut(row);
        row.flags |= REMOVED;
        self.schedule.removed.push(row.key());
        self.vacated.iter_mut().for_each(|slots| slots.push(row.key().slot));
    }

    #[inline]
    pub fn swap(&mut self, a: usize, b: usize) {
        self.schedule.roster.swap(a, b);
        self.journal(Change::Swap(a as u32, b as u32));
        self.ranking.displace(a);
        self.ranking.displace(b);
    }

    #[inline]
    pub fn wake_first_sleeper(&mut self) {
        let row = self.schedule.roster.awake();
        self.schedule.roster.wake_first_sleeper(self.schedule.clock.now);
        if self.ranking.has_mirror() {
            self.out.journal.push(Change::Last(row as u32, stamp(&self.schedule, row)));
            self.ranking.displace(row);
        }
    }

    #[inline]
    pub fn sleep_last_awake(&mut self) {
        self.schedule.roster.sleep_last_awake(self.schedule.clock.now);
        if !self.settings.tiers.is_empty() {
            self.journal(Change::Slept(self.schedule.roster.awake() as u32));
        }
    }

    /// Gives an awake row an early tick.
    pub fn queue_task(&mut self, row: usize) {
        if row < self.schedule.roster.awake() {
            self.schedule.tasks.push(&mut self.schedule.roster, row);
        }
    }

    /// Applies the changes of tier that have arrived. It happens only when a turn begins, so that a replay can too.
    pub fn apply_level_changes(&mut self) {
        let Schedule { roster, level_changes, level_counts, .. } = &mut self.schedule;
        for change in level_changes.iter() {
            let (from, to) = (usize::from(change.from & 7), usize::from(change.to & 7));
            level_counts[from] = level_counts[from].saturating_sub(1);
            level_counts[to] += 1;
            roster.locate(change.key).into_iter().for_each(|row| roster.row_mut(row).set_level(change.to));
        }
        self.level_changes.append(level_changes);
        self.plots.set_tiers(level_counts, self.settings.tiers.len());
    }

    /// What the set did in this frame, for a recording.
    pub fn take_record(&mut self) -> SetRecord {
        let turn = self.tally.had_turn.then(|| TurnRecord {
            awake: self.tally.awake as u32,
            runs: self.out.log.iter().map(|run| run.start..run.start + run.len).collect(),
            readings: std::mem::take(&mut self.out.requests.readings),
            level_changes: self.level_changes.clone(),
        });
        SetRecord { turn, ..self.record }
    }

    pub fn stats(&self) -> Stats {
        let (Schedule { clock, roster, removed, .. }, tally) = (&self.schedule, &self.tally);
        let sleepers = roster.rows().len() - roster.awake();
        let is_asleep = |&&key: &&Key| roster.locate(key) >= Some(roster.awake());
        let removed_asleep = if sleepers == 0 { 0 } else { removed.iter().filter(is_asleep).count() };
        let list = self.ranking.ranker().map(|ranker| &ranker.list);
        Stats {
            name: self.name.as_str(),
            objects: roster.rows().len() - removed.len(),
            asleep: sleepers - removed_asleep,
            deferred: if clock.due == Due::Nobody { 0 } else { tally.awake.saturating_sub(tally.ticked) },
            scoring_time: Duration::from_nanos(list.map_or(0, |list| list.scoring_time)),
            scored: list.map_or(0, |list| list.scored),
            dropped: Duration::from_nanos(clock.dropped.saturating_add(tally.dropped)),
            late_lists: self.late_lists,
            lost_messages: self.replies.lost,
            ..tally.stats()
        }
    }
}

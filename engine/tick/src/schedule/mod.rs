//! When each of a set's objects ticks: their rows, their time, their costs, their ranking and the deadline.
//!
//! A schedule knows no object type and no world, so it is compiled once however many types tick. Its owner keeps a `Vec`
//! in the order of its rows, and lends it to the calls that move rows.

mod alarms;
pub(crate) mod batch;
mod claim;
pub(crate) mod clock;
pub(crate) mod cost;
mod displaced;
pub(crate) mod explain;
pub(crate) mod grid;
mod inputs;
mod marks;
mod membership;
mod ranking;
pub(crate) mod roster;
mod rotation;
pub(crate) mod saved;
mod state;
pub(crate) mod step;
#[cfg(feature = "serde")]
pub(crate) mod stored;
pub(crate) mod tape;
mod tasks;
mod telemetry;
pub(crate) mod timing;
mod turn;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use batch::{Output, Ticked};
use clock::{Due, SetClock};
use hemiola_trace::MemoryScope;
use ranking::Ranking;
use roster::Row;
use state::State;
use tape::Tape;
use telemetry::Telemetry;
use timing::Timing;

use crate::budget::purse::Purse;
use crate::budget::{Budgets, Common, NOTABLE};
use crate::error::Error;
use crate::handle::Key;
use crate::panic::FirstPanic;
use crate::settings::Settings;
use crate::stats::{Overhead, Stats, Tally};
use crate::stopwatch::nanos;
use crate::tier::{LevelChange, tier_of};

/// All that decides when a set's objects tick, without the objects. A [`Table`](crate::Table) has one, and
/// [`Budgets::rank`] takes those of all tables, whatever their types.
///
/// Methods that take a key refuse one whose object has been removed, with `None` or `false`.
pub struct Schedule {
    settings: Arc<Settings>,
    common: Arc<Common>,
    /// The frame budget's if the set has a share, or else one of its own if it ranks.
    purse: Option<Arc<Purse>>,
    /// The frame that `tally` is of, and the set's place in that frame's ledger, until it has had its grant.
    frame: u64,
    seat: Option<usize>,
    /// The overhead that the ledger knows of.
    overhead_claimed: u64,
    /// Whether time has passed that no turn has seen.
    awaits_turn: bool,
    /// The turns in the last frame that had any, and the frames since.
    last_turns: u32,
    frames_missed: u32,
    /// The time that the set had when it last had any.
    last_budget: u64,
    /// Whether the owner wants to know which rows ticked or were touched.
    publishes: bool,
    tally: Tally,
    timing: Timing,
    state: State,
    ranking: Ranking,
    /// What this frame's ticks left.
    out: Output,
    /// The changes of tier that this frame's turns applied.
    level_changes: Vec<LevelChange>,
    tape: Tape,
    /// Rows that a turn lists for itself.
    scratch: Vec<u32>,
    telemetry: Telemetry,
}

impl Schedule {
    /// A schedule for which `time` has passed already. The settings have been checked.
    pub(crate) fn new(name: &str, settings: Settings, budgets: &Budgets, time: u64) -> Self {
        let (seat, overhead_claimed, awaits_turn, frames_missed, last_budget, publishes) = Default::default();
        let (tally, timing, ranking, out, level_changes, tape, scratch) = Default::default();
        let common = Arc::clone(&budgets.common);
        let mut schedule = Self {
            purse: purse_for(&settings, &common),
            settings: Arc::new(settings),
            frame: common.frame.load(Relaxed),
            common,
            seat,
            overhead_claimed,
            awaits_turn,
            last_turns: 1,
            frames_missed,
            last_budget,
            publishes,
            tally,
            timing,
            state: State { clock: SetClock::at(time), ..State::default() },
            ranking,
            out,
            level_changes,
            tape,
            scratch,
            telemetry: Telemetry::new(name),
        };
        schedule.prepare(&mut |_| None);
        schedule
    }

    /// The set's name.
    #[inline]
    pub fn name(&self) -> &'static str {
        self.telemetry.text
    }

    /// The set's settings.
    #[inline]
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Changes the settings at once. Objects keep their pending time. Between [`Budgets::rank`] and the set's turn, a
    /// change of its priority or of the kind of its budget leaves that turn without a ranked list.
    pub fn configure(&mut self, change: impl FnOnce(&mut Settings)) -> Result<(), Error> {
        let settings = self.settings().clone().with(change);
        settings.check(self.name())?;
        self.set_settings(Arc::new(settings));
        Ok(())
    }

    /// The ranking starts afresh at the next frame if the new settings call for another.
    pub(crate) fn set_settings(&mut self, settings: Arc<Settings>) {
        if !self.settings.ranks_like(&settings) {
            self.stop_ranking(&settings);
            (self.purse, self.seat) = (purse_for(&settings, &self.common), None);
        }
        if self.settings.budget.unit() != settings.budget.unit() {
            self.state.roster.forget_costs();
            (self.state.costs, self.state.forecast) = Default::default();
        }
        self.settings = settings;
    }

    /// How many objects there are, asleep or awake.
    #[inline]
    pub fn len(&self) -> usize {
        self.rows().len() - self.state.removed.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The time that has passed for this set.
    pub fn time(&self) -> Duration {
        Duration::from_nanos(self.state.clock.time())
    }

    /// The time that has passed for an object and that it has yet to be given.
    pub fn pending(&self, key: Key) -> Option<Duration> {
        Some(Duration::from_nanos(self.state.roster.pending(self.find(key)?, self.state.clock.now)))
    }

    /// Whether an object is there and asleep.
    pub fn is_asleep(&self, key: Key) -> bool {
        self.find(key).is_some_and(|row| row >= self.awake())
    }

    /// An object's [tier](crate::Step::tier).
    pub fn tier(&self, key: Key) -> Option<usize> {
        Some(tier_of(self.rows()[self.find(key)?].level(), self.settings.tiers.len()))
    }

    /// Who changed tier at this frame's turns, from which and to which, in order. An object that drops comes before the
    /// one that takes its place. One that has been removed drops to the last tier, and is listed once more.
    pub fn tier_changes(&self) -> impl Iterator<Item = (Key, usize, usize)> {
        let tier = |level| tier_of(level, self.settings.tiers.len());
        let changes = self.level_changes.iter().map(move |change| (change.key, tier(change.from), tier(change.to)));
        changes.filter(|(_, from, to)| from != to)
    }

    /// What the set did in the latest frame.
    pub fn stats(&self) -> Stats {
        let (State { clock, roster, removed, lost_time, .. }, tally) = (&self.state, &self.tally);
        let sleepers = roster.rows().len() - roster.awake();
        let is_asleep = |&&key: &&Key| roster.locate(key) >= Some(roster.awake());
        let removed_asleep = if sleepers == 0 { 0 } else { removed.iter().filter(is_asleep).count() };
        let (scoring_time, scored) = self.ranking.effort();
        Stats {
            name: self.name(),
            objects: self.len(),
            asleep: sleepers - removed_asleep,
            deferred: if clock.due == Due::Nobody { 0 } else { tally.awake.saturating_sub(tally.ticked) },
            scoring_time: Duration::from_nanos(scoring_time),
            scored,
            dropped: Duration::from_nanos(clock.dropped.saturating_add(tally.dropped)),
            lost_time: Duration::from_nanos_u128(Duration::MAX.as_nanos().min(*lost_time)),
            late_lists: self.ranking.late_lists,
            slowest: self.out.slowest,
            troubles: self.troubles(),
            ..tally.stats()
        }
    }

    /// Counts work that you did for the set in this frame against its budget, such as reading positions. What is charged
    /// after the turn is kept back from later turns.
    pub fn charge(&mut self, kind: Overhead, time: Duration) {
        self.open();
        self.charge_nanos(kind, nanos(time));
        self.plot();
    }

    #[inline]
    pub(crate) fn charge_nanos(&mut self, kind: Overhead, time: u64) {
        self.tally.charge(kind, time);
        self.tally.settling += if self.tally.turns > 0 && !self.awaits_turn { time } else { 0 };
        self.count_spent(time);
    }

    #[inline]
    fn count_spent(&self, time: u64) {
        if self.settings.is_timed() {
            self.common.spent[usize::from(self.settings.share().is_some())].fetch_add(time, Relaxed);
        }
    }

    /// Forgets the last frame's figures, if a new frame has begun.
    #[inline]
    pub(crate) fn open(&mut self) {
        if self.frame != self.common.frame.load(Relaxed) {
            self.begin_frame();
        }
    }

    fn begin_frame(&mut self) {
        self.frame = self.common.frame.load(Relaxed);
        match self.tally.turns {
            0 => self.frames_missed = self.frames_missed.saturating_add(1),
            turns => (self.last_turns, self.frames_missed) = (turns, 0),
        }
        self.timing.learn_settling(self.tally.settling);
        self.last_budget = self.tally.budget.unwrap_or(self.last_budget);
        self.tally = Tally::default();
        self.tally.budget = self.settings.budget.amount().filter(|_| self.settings.is_timed());
        (self.seat, self.overhead_claimed) = (None, 0);
        self.out.clear();
        self.level_changes.clear();
    }

    #[inline]
    pub(crate) fn plot(&mut self) {
        self.telemetry.plot(&self.tally);
        let (own, common) = (self.settings.budget.amount(), &self.common);
        self.telemetry.explain(&mut self.tally, &self.out.slowest, || {
            let whole = own.map_or_else(|| common.purse.lock().ledger.total, |budget| budget as f64);
            (NOTABLE * whole) as u64 + common.stopwatch.grain()
        });
    }

    /// Charges the allocations of this scope to the set.
    #[inline]
    pub(crate) fn memory(&self) -> MemoryScope {
        self.telemetry.memory.enter()
    }

    #[inline]
    pub(crate) fn common(&self) -> &Common {
        &self.common
    }

    pub(crate) fn shared_settings(&self) -> &Arc<Settings> {
        &self.settings
    }

    #[inline]
    pub(crate) fn clock(&self) -> &SetClock {
        &self.state.clock
    }

    #[inline]
    pub(crate) fn rows(&self) -> &[Row] {
        self.state.roster.rows()
    }

    /// How many rows are awake. They come first.
    #[inline]
    pub(crate) fn awake(&self) -> usize {
        self.state.roster.awake()
    }

    #[inline]
    pub(crate) fn find(&self, key: Key) -> Option<usize> {
        self.state.roster.find(key)
    }

    /// Past the last row if the slot is vacant.
    #[inline]
    pub(crate) fn row_in_slot(&self, slot: u32) -> Option<usize> {
        self.state.roster.row_in_slot(slot)
    }

    #[inline]
    pub(crate) fn tally(&self) -> &Tally {
        &self.tally
    }

    /// Nanoseconds on one thread; zero before any has run.
    pub(crate) fn time_per_tick(&self) -> f64 {
        self.timing.per_tick()
    }

    pub(crate) fn add_update_time(&mut self, time: u64) {
        self.tally.updating += time;
    }

    /// This frame's ticks, once [`publish`](Self::publish) has been called.
    #[inline]
    pub(crate) fn log(&self) -> &[Ticked] {
        &self.out.log
    }

    /// The first panic of the game's code that has yet to be passed on.
    #[inline]
    pub(crate) fn panic(&mut self) -> &mut FirstPanic {
        &mut self.out.requests.panic
    }

    #[inline]
    pub(crate) fn has_panicked(&self) -> bool {
        self.out.requests.panic.is_some()
    }
}

fn purse_for(settings: &Settings, common: &Common) -> Option<Arc<Purse>> {
    match settings.share() {
        Some(_) => Some(Arc::clone(&common.purse)),
        None => settings.ranks().then(Arc::default),
    }
}

impl fmt::Debug for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Schedule").field("stats", &self.stats()).finish_non_exhaustive()
    }
}

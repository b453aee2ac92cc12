//! A set's side of its [ranking](crate::rank): the journal that it keeps, and the list that it is given.
//!
//! A list may arrive before the set's turn, or frames later. Until then the set goes on with the rest of the one before. A
//! list names rows as they were when it was asked for. An entry is void if its row has ticked since (the roster's times
//! tell) or now holds another object (`displaced` tells).

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use web_time::Instant;

use super::Schedule;
use super::cost::class_of;
use super::displaced::Displaced;
use super::roster::{FRESH, Row};
use crate::priority::PriorityInput;
use crate::rank::{Change, Knowledge, LONG_JOURNAL, List, Member, SharedMember, Stamp};
use crate::settings::Settings;

/// Once the set has grown by this many rows, whoever adds them also adds them to the mirror, if no pass has it. So filling
/// a set does not leave the work, or a huge journal, to its first frame.
const JOINS_AT_ONCE: isize = 4096;

#[derive(Clone, Copy, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) enum Mode {
    /// The mirror, if there is one, follows the rows and what is fed.
    #[default]
    Off,
    /// The same, while everything fits.
    Resting,
    /// It also follows the ticks, and makes lists.
    Active,
}

#[derive(Default)]
pub(super) struct Ranking {
    /// It exists while the set ranks, or for good once it has been fed.
    pub member: Option<SharedMember>,
    pub mode: Mode,
    /// Whether the mirror holds inputs that cannot be read again from the objects.
    pub fed: bool,
    /// The frame in which a list was asked for that has yet to be collected.
    pub asked: Option<u64>,
    /// Whether the list was made for the turn to come.
    pub fresh: bool,
    /// How much of `list.ranked` has been used.
    pub used: usize,
    pub list: List,
    /// The address at which the next list will most likely lie.
    pub next_list: usize,
    pub displaced: Displaced,
    pub late_lists: u64,
    /// Joins less leaves since the journal was last emptied here.
    growth: isize,
}

impl Ranking {
    #[inline]
    pub fn has_mirror(&self) -> bool {
        self.member.is_some()
    }

    #[inline]
    pub fn is_active(&self) -> bool {
        self.mode == Mode::Active
    }

    #[inline]
    pub fn displace(&mut self, row: usize) {
        if self.is_active() {
            self.displaced.insert(row);
        }
    }

    #[inline]
    pub fn note_leave(&mut self) {
        self.growth = (self.growth - 1).max(-JOINS_AT_ONCE);
    }

    /// How long the list in use took to make, and how many rows were scored for it.
    pub fn effort(&self) -> (u64, usize) {
        if self.is_active() { (self.list.scoring_time, self.list.scored) } else { (0, 0) }
    }

    pub fn forget_list(&mut self) {
        self.list.ranked.clear();
        self.list.must.clear();
        (self.list.before, self.list.oldest_wait, self.used, self.fresh) = (0, 0, 0, false);
    }
}

impl Schedule {
    #[inline]
    pub(super) fn journal(&mut self, change: Change) {
        if self.ranking.has_mirror() {
            self.out.journal.push(change);
        }
    }

    /// When a row last ticked, for the mirror.
    #[inline]
    pub(super) fn stamp(&self, row: usize) -> Stamp {
        let now = self.state.clock.now;
        Stamp::new(now - self.state.roster.pending(row, now), self.rows()[row].flags & FRESH != 0)
    }

    /// Takes the list of a pass that has ended.
    #[inline]
    pub(super) fn collect_list(&mut self) {
        let ranking = &mut self.ranking;
        let (Some(frame), Some(member)) = (ranking.asked.take(), &ranking.member) else { return };
        let member = &mut *member.lock();
        std::mem::swap(&mut member.list, &mut ranking.list);
        ranking.next_list = member.list.ranked.as_ptr().addr();
        self.out.requests.panic.take_from(&mut member.panic);
        if !self.settings.tiers.is_empty() {
            self.state.level_changes.append(&mut member.knowledge.mirror.level_changes);
        }
        ranking.displaced.adopt_list();
        (ranking.used, ranking.fresh) = (0, frame == self.frame);
    }

    /// Calls `work` with what the ranking knows, once any pass has ended and the journal has been applied.
    pub(super) fn with_knowledge<R>(&mut self, work: impl FnOnce(&mut Self, &mut Knowledge) -> R) -> Option<R> {
        if let Some(purse) = self.purse.as_ref().filter(|_| self.ranking.asked.is_some()) {
            purse.lock().finish_ranking();
            self.collect_list();
        }
        let member = self.ranking.member.clone()?;
        let knowledge = &mut member.lock().knowledge;
        knowledge.mirror.catch_up(&self.out.journal, None);
        self.out.journal.clear();
        Some(work(self, knowledge))
    }

    #[inline]
    pub(super) fn note_join(&mut self) {
        self.ranking.growth += 1;
        if self.ranking.growth >= JOINS_AT_ONCE {
            self.ranking.growth = 0;
            if self.ranking.asked.is_none() {
                self.with_knowledge(|_, _| ());
            }
        }
    }

    pub(super) fn reserve_mirror(&mut self, more: usize) {
        if self.ranking.asked.is_none() && more >= JOINS_AT_ONCE as usize {
            self.with_knowledge(|_, knowledge| knowledge.mirror.reserve(more));
        }
    }

    /// Keeps the journal short in frames that start no pass.
    #[inline]
    pub(super) fn shorten_journal(&mut self) {
        if self.out.journal.len() > LONG_JOURNAL.min(self.rows().len() + 64) && self.ranking.asked.is_none() {
            self.with_knowledge(|_, _| ());
        }
    }

    /// Makes sure that there is a mirror to keep fed inputs in.
    #[inline]
    pub(crate) fn keep_inputs(&mut self) {
        if !std::mem::replace(&mut self.ranking.fed, true) {
            self.make_mirror();
        }
    }

    pub(super) fn make_mirror(&mut self) {
        if !self.ranking.has_mirror() {
            let _memory = self.memory();
            let member =
                Member::shared(Arc::clone(&self.settings), self.telemetry.ranking_zone(), self.telemetry.memory);
            let mirror = &mut self.ranking.member.insert(member).lock().knowledge.mirror;
            let rows = self.state.roster.rows();
            mirror.reserve(rows.len());
            rows.iter().for_each(|row| mirror.apply(Change::Push(row.key())));
        }
    }

    #[inline]
    fn wanted_mode(&self) -> Mode {
        let fits =
            || if self.settings.share().is_some() { self.common.fits.load(Relaxed) } else { self.state.forecast.fits };
        match self.settings.ranks() && !self.tape.is_replaying() {
            false => Mode::Off,
            true if self.ranking.mode != Mode::Off && self.settings.may_rest() && fits() => Mode::Resting,
            true => Mode::Active,
        }
    }

    /// Whether [`prepare`](Self::prepare) has anything to do.
    #[inline]
    pub(crate) fn needs_preparing(&self) -> bool {
        self.wanted_mode() != self.ranking.mode
    }

    /// Starts, rests or stops the ranking, as the settings and the budget call for. Starting reads `input` of the rows.
    pub(crate) fn prepare(&mut self, input: &mut dyn FnMut(usize) -> Option<PriorityInput>) {
        let (_memory, wanted) = (self.memory(), self.wanted_mode());
        match (self.ranking.mode, wanted) {
            (Mode::Off, Mode::Active) => self.start_ranking(input),
            (Mode::Resting, Mode::Active) => {
                self.with_knowledge(|this, knowledge| this.read_rows(knowledge, this.awake(), input));
            }
            (Mode::Active | Mode::Resting, Mode::Off) => self.stop_ranking(&Arc::clone(&self.settings)),
            _ => {}
        }
        self.ranking.mode = wanted;
    }

    /// Brings the mirror's first `rows` up to date. Inputs that were fed are kept.
    pub(super) fn read_rows(
        &mut self,
        knowledge: &mut Knowledge,
        rows: usize,
        input: &mut dyn FnMut(usize) -> Option<PriorityInput>,
    ) {
        let mirror = &mut knowledge.mirror;
        mirror.apply(Change::Now(Stamp::new(self.state.clock.now, false)));
        for row in 0..rows {
            mirror.apply(Change::Last(row as u32, self.stamp(row)));
            mirror.apply(Change::Cost(row as u32, class_of(self.rows()[row].cost)));
            if let Some(input) = self.out.requests.panic.catch(|| input(row)).flatten() {
                mirror.apply(Change::input(row, input));
            }
        }
        self.ranking.forget_list();
    }

    fn start_ranking(&mut self, input: &mut dyn FnMut(usize) -> Option<PriorityInput>) {
        self.make_mirror();
        self.with_knowledge(|this, knowledge| {
            this.read_rows(knowledge, this.rows().len(), input);
            knowledge.calendar.forget();
            let (state, mirror) = (&mut this.state, &mut knowledge.mirror);
            // The first pass settles the tiers of all who are here. Those who have left must still be reported.
            state.level_changes.append(&mut mirror.level_changes);
            state.level_changes.retain(|change| state.roster.locate(change.key).is_none());
            state.level_counts.fill(0);
            for change in state.level_changes.iter().rev() {
                let (from, to) = (usize::from(change.from & 7), usize::from(change.to & 7));
                state.level_counts[to] = state.level_counts[to].saturating_sub(1);
                state.level_counts[from] += 1;
            }
            mirror.keys = (!this.settings.tiers.is_empty()).then(|| state.roster.rows().iter().map(Row::key).collect());
            for (index, row) in state.roster.rows().iter().enumerate() {
                state.level_counts[usize::from(row.level())] += 1;
                mirror.apply(Change::Level(index as u32, row.level()));
                if index >= state.roster.awake() {
                    mirror.apply(Change::Slept(index as u32));
                }
            }
        });
    }

    /// Stops making lists, for a replay or because the settings are becoming these. If they do not rank, it gives back the
    /// memory, unless inputs would be lost.
    pub(super) fn stop_ranking(&mut self, settings: &Settings) {
        self.with_knowledge(|this, Knowledge { mirror, .. }| {
            if this.tape.is_replaying() || settings.tiers.is_empty() {
                (mirror.keys, mirror.level_changes) = (None, Vec::new());
                this.state.level_changes.clear();
            }
        });
        self.ranking.mode = Mode::Off;
        if !settings.ranks() && !self.ranking.fed {
            (self.ranking.member, self.out.journal) = (None, Vec::new());
        }
    }

    /// Applies the changes of tier that have arrived. It happens only when a turn begins, so that a replay can too.
    pub(super) fn apply_level_changes(&mut self) {
        let state = &mut self.state;
        for change in &state.level_changes {
            let (from, to) = (usize::from(change.from & 7), usize::from(change.to & 7));
            state.level_counts[from] = state.level_counts[from].saturating_sub(1);
            state.level_counts[to] = state.level_counts[to].saturating_add(1);
            if let Some(row) = state.roster.locate(change.key) {
                state.roster.row_mut(row).set_level(change.to);
            }
        }
        self.level_changes.append(&mut state.level_changes);
        self.telemetry.plot_tiers(&state.level_counts, self.settings.tiers.len());
    }

    /// When the latest pass ran and how long it took, once.
    pub(crate) fn take_ranking_span(&mut self) -> Option<(Instant, Duration)> {
        self.ranking.list.span.take()
    }
}

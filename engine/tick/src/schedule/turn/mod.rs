//! A set's *turn*: its chance in a frame to tick. `guarantees.md` follows it step by step.

mod order;
mod spender;
mod tasks;
mod whole;

use hemiola_jobs::{prefetch, prefetch_bytes};
use order::Order;
use spender::Spender;

use super::Schedule;
use super::batch::{Filter, Kernel, Meter, Source};
use super::clock::Due;
use super::state::State;
use super::step::Surroundings;
use super::tape::{Playback, TurnRecord};
use crate::budget::Allowance;
use crate::settings::{Budget, Unit};

/// The rows that a small set's first ticks are likely to be among.
const FIRST_ROWS: usize = 128;

/// What a turn took, in the unit of its budget.
#[derive(Default)]
pub(super) struct Outcome {
    pub spent: u64,
    /// The parts of that for forced ticks, and for long tasks.
    pub forced: u64,
    pub for_tasks: u64,
    /// Whether the budget left something undone, and whether that was a tick which is greater than all its grant.
    pub cut_short: bool,
    pub needs_more: bool,
}

impl Schedule {
    #[inline]
    pub(crate) fn awaits_turn(&self) -> bool {
        self.awaits_turn
    }

    /// Asks for the memory that its turn begins with. A small set's turn is mostly a chain of cache misses, which can then
    /// overlap the turn before.
    pub(crate) fn prefetch_turn(&self) {
        prefetch(&*self.settings);
        if self.purse.is_some() {
            self.rows()[..self.awake().min(FIRST_ROWS)].chunks(16).for_each(prefetch);
        }
        if let Some(member) = self.ranking.member.as_ref().filter(|_| self.ranking.is_active()) {
            member.prefetch();
            prefetch_bytes(std::ptr::without_provenance(self.ranking.next_list), 128);
            prefetch_bytes(self.out.journal.as_ptr_range().end.cast(), 256);
        }
    }

    /// Runs the turn, which began at `mark`, and moves `mark` to its end. Passing one set's last reading on to the next
    /// halves the clock reads of small sets. An `allowance` stands in for the set's budget.
    pub(crate) fn take_turn(&mut self, mark: &mut u64, allowance: Option<&Allowance>, kernel: &mut dyn Kernel) {
        self.open();
        let (awake, ticked, ticking) = (self.awake(), self.tally.ticked, self.tally.ticking);
        (self.tally.turns, self.tally.awake) = (self.tally.turns + 1, self.tally.awake + awake);
        if matches!(self.state.clock.due, Due::Nobody | Due::NoStep) {
            self.tape.take_turn(awake, false);
        } else {
            let (_zone, _memory) = (self.telemetry.name.zone(), self.memory());
            self.timing.start_turn();
            if allowance.is_some() || !self.take_whole_turn(mark, kernel) {
                let recorded = self.tape.take_turn(awake, true);
                let pressure = recorded.as_ref().and_then(|turn| turn.pressure);
                match recorded {
                    Some(turn) => self.replay(turn, mark, kernel),
                    None => self.choose(mark, allowance, kernel),
                }
                self.end_turn(self.tally.ticked - ticked, allowance.is_some());
                self.state.pressure = pressure.unwrap_or(self.state.pressure);
            } else if !self.out.requests.again.is_empty() || self.state.tasks.len() > 0 {
                self.order(Unit::Unlimited, mark, kernel).finish_tasks();
            }
            self.count_spent(self.tally.ticking - ticking);
        }
        if allowance.is_some() && !self.ranking.is_active() {
            // Such a table need never be ranked, and then nothing else empties its journal.
            self.with_knowledge(|_, _| ());
        }
        self.awaits_turn = false;
        self.plot();
    }

    fn replay(&mut self, turn: TurnRecord, mark: &mut u64, kernel: &mut dyn Kernel) {
        self.state.level_changes = turn.level_changes;
        self.apply_level_changes();
        self.out.requests.readings = turn.readings;
        self.out.requests.readings.reverse();
        let Order { mut spender, marks, scratch, .. } = self.order(Unit::Unlimited, mark, kernel);
        scratch.clear();
        marks.take_due(spender.roster, spender.now, scratch);
        let mut runs = turn.runs.into_iter().peekable();
        while runs.peek().is_some() {
            scratch.clear();
            while let Some(run) = runs.next_if(|_| scratch.len() < 1 << 16) {
                scratch.extend(run);
            }
            // A row comes again for each further slice.
            for rows in scratch.chunk_by(|a, b| a < b) {
                spender.run_all(&Source::List(rows), Filter::before(u64::MAX));
            }
        }
        self.out.requests.readings.clear();
    }

    fn choose(&mut self, mark: &mut u64, allowance: Option<&Allowance>, kernel: &mut dyn Kernel) {
        let (unit, grant) = self.draw(mark, allowance);
        let anybody = self.state.clock.due == Due::Anybody;
        if anybody && !self.settings.tiers.is_empty() {
            self.apply_level_changes();
        }
        if anybody && unit == Unit::Unlimited && !self.settings.selects() {
            return self.order(unit, mark, kernel).sweep();
        }
        if anybody && self.ranking.is_active() && !self.ranking.fresh && self.tally.turns == 1 {
            self.tally.late = true;
            self.ranking.late_lists += 1;
        }
        let (ticks, ticking, work) = (self.tally.ticked + self.tally.extra_slices, self.tally.ticking, self.tally.work);
        let outcome = self.order(unit, mark, kernel).select(&grant);
        self.settle(&grant, &outcome, *mark, allowance);
        self.ranking.fresh = false;
        if unit == Unit::Nanoseconds {
            let (ticks, times) = (
                self.tally.ticked + self.tally.extra_slices - ticks,
                (self.tally.ticking - ticking, self.tally.work - work),
            );
            self.timing.end_timed_turn(ticks, times, !self.out.slowest.is_empty(), self.awake());
        }
    }

    #[inline]
    fn end_turn(&mut self, ticked: usize, had_allowance: bool) {
        while let Some((row, time)) = self.out.unspent.pop() {
            if !self.tape.has_old_rules() {
                self.give_back(row as usize, time);
            }
        }
        if self.state.clock.due == Due::Anybody {
            let due = self.state.due(&self.settings) as i64;
            let left_out = if self.settings.budget == Budget::None && !had_allowance { 0 } else { due - ticked as i64 };
            self.state.pressure = (left_out.max(0) as f64 / due.max(1) as f64) as f32;
        }
    }

    /// Lends the parts of a set to the code that decides who ticks.
    #[inline]
    fn order<'a>(&'a mut self, unit: Unit, mark: &'a mut u64, kernel: &'a mut dyn Kernel) -> Order<'a> {
        let Self { state, settings, common, out, tally, timing, ranking, scratch, tape, telemetry, .. } = self;
        let State { clock, roster, marks, tasks, rotation, overdue_cursor, costs, pressure, lost_time, .. } = state;
        let (name, playback, tiers) = (telemetry.name, tape.playback, settings.tiers.len());
        let spender = Spender {
            around: Surroundings { common, name, deadline: None, playback, pressure: *pressure, tiers },
            meter: Meter::new(unit, &common.stopwatch, *mark),
            now: clock.now,
            logs: self.publishes || playback != Playback::Live,
            journals: ranking.is_active(),
            whole_budget: 0,
            stopped: false,
            misfit: 0.0,
            roster,
            tasks,
            out,
            tally,
            timing,
            costs,
            lost_time,
            settings,
            kernel,
            mark,
        };
        Order { spender, clock, marks, rotation, overdue_cursor, ranking, scratch }
    }
}

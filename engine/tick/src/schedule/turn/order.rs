//! Who ticks, and in what order: forced objects, long tasks, overdue objects, the ranked list, and turns.

use super::Outcome;
use super::spender::Spender;
use super::tasks::{self, TaskShare};
use crate::budget::ledger::Grant;
use crate::schedule::batch::{Filter, Limit, Source};
use crate::schedule::clock::{Due, SetClock};
use crate::schedule::grid::Grid;
use crate::schedule::marks::Marks;
use crate::schedule::ranking::Ranking;
use crate::schedule::rotation::Rotation;
use crate::settings::{Interval, Overload, Unit};
use crate::stopwatch::nanos;

/// The rows that a search for overdue objects visits between two looks at the clock.
const OVERDUE_VISITS: usize = 2048;

pub(super) struct Order<'a> {
    pub spender: Spender<'a>,
    pub clock: &'a SetClock,
    pub marks: &'a mut Marks,
    pub rotation: &'a mut Rotation,
    pub overdue_cursor: &'a mut usize,
    pub ranking: &'a mut Ranking,
    pub scratch: &'a mut Vec<u32>,
}

/// How far a turn has come through the objects that are simply due.
struct Regular {
    uses_list: bool,
    /// The rows that the rotation may still pass.
    visits: usize,
    /// Present if the list is of those whose interval is up.
    grid: Option<Grid>,
}

impl Order<'_> {
    /// Ticks everyone.
    pub fn sweep(mut self) {
        let (spender, now) = (&mut self.spender, self.clock.now);
        self.scratch.clear();
        self.marks.take_due(spender.roster, now, self.scratch);
        let (rows, before) = (0..spender.roster.awake(), spender.tally.ticked);
        if spender.is_worth_timing() {
            spender.run_all(&Source::Range(rows), Filter::before(now));
        } else {
            spender.run_all(&Source::Sweep(rows, spender.roster.elapsed_in_step(now)), Filter::before(now));
            // A request for another slice puts the rows out of step.
            let in_step = if spender.tasks.len() == 0 { spender.tally.ticked - before } else { 0 };
            spender.roster.end_sweep(now, in_step);
        }
        self.finish_tasks();
    }

    /// Gives long tasks their further slices in a turn with no budget.
    pub fn finish_tasks(mut self) {
        self.spender.queue_tasks();
        tasks::serve_all(&mut self.spender, Limit::NONE, self.scratch);
    }

    /// Ticks as many as the grant and the intervals allow.
    pub fn select(mut self, grant: &Grant) -> Outcome {
        let (settings, ticks) = (self.spender.settings, self.spender.tally.ticked + self.spender.tally.extra_slices);
        let overdue = settings.max_wait.map(|wait| self.clock.last_safe_wait(nanos(wait)));
        let whole_budget = self.limit(grant).aim;
        self.force(overdue.filter(|_| settings.overload == Overload::KeepMaxWait));
        let mut outcome = Outcome { forced: self.spender.meter.spent(), ..Outcome::default() };
        if self.clock.due == Due::Anybody {
            outcome.for_tasks = self.serve(grant, overdue);
        }
        let Spender { meter, tally, costs, stopped, misfit, .. } = self.spender;
        let ticks = tally.ticked + tally.extra_slices - ticks;
        if ticks > 0 && meter.unit != Unit::Unlimited {
            costs.end_turn(ticks, meter.spent(), meter.expected);
        }
        Outcome { spent: meter.spent(), cut_short: stopped, needs_more: misfit > whole_budget as f32, ..outcome }
    }

    /// The limit for all but the ticks so far, which were forced. Ticks are told of it.
    #[inline]
    fn limit(&mut self, grant: &Grant) -> Limit {
        let (forced, spender) = (self.spender.meter.spent(), &mut self.spender);
        if spender.meter.unit == Unit::Unlimited {
            return Limit::NONE;
        }
        let (aim, most) = grant.limits(forced as i64 as f64);
        let limit = Limit { aim: forced + aim as i64 as u64, most: forced + (most + 0.5) as i64 as u64 };
        spender.around.deadline = (spender.meter.unit == Unit::Nanoseconds).then(|| spender.meter.start + limit.aim);
        spender.whole_budget = limit.aim;
        limit
    }

    /// Ticks the marked objects, those near a viewer, and those that have waited too long.
    #[inline]
    fn force(&mut self, overdue: Option<u64>) {
        let now = self.clock.now;
        if self.marks.len() > 0 {
            self.scratch.clear();
            self.marks.take_due(self.spender.roster, now, self.scratch);
            self.spender.force(self.scratch, Filter::before(now));
        }
        if self.clock.due == Due::Anybody && self.ranking.is_active() {
            let filter = Filter { displaced: Some(&self.ranking.displaced), ..Filter::before(now) };
            self.spender.force(&self.ranking.list.must, filter);
        }
        if let Some(wait) = overdue {
            self.serve_overdue(wait, None);
        }
    }

    /// Ticks all who are not forced, and returns what the long tasks among them took.
    #[inline]
    fn serve(&mut self, grant: &Grant, overdue: Option<u64>) -> u64 {
        let (settings, limit, mut regular) = (self.spender.settings, self.limit(grant), self.regular(overdue));
        let overdue = overdue.filter(|_| !regular.uses_list);
        // At this steady rate the rotation comes round within the wait, so few objects ever fall overdue together.
        let steady = overdue.filter(|_| settings.overload == Overload::KeepMaxWait).map(|wait| self.rate(wait).ceil());
        // Nobody else would use the room that was made for a lump, even if it has come out too small.
        let has_lump = regular.uses_list && self.ranking.fresh && self.ranking.list.has_lump && grant.keeps_plan;
        self.serve_least(
            usize::from(grant.entitled || has_lump).max(steady.unwrap_or(0.0) as usize),
            limit,
            &mut regular,
        );
        let mut share = TaskShare::begin(&mut self.spender, limit, (grant.for_tasks, grant.entitled), self.scratch);
        if let Some(wait) = overdue.filter(|_| settings.overload == Overload::KeepBudget) {
            self.serve_overdue(wait, Some(limit));
        }
        while self.serve_regular(limit, usize::MAX, &mut regular) {
            share.serve(&mut self.spender, limit, self.scratch);
        }
        if let Some(interval) = settings.timed_interval().filter(|_| !regular.uses_list) {
            // The rotation misses an object that has been moved behind its cursor.
            self.serve_overdue(interval.saturating_sub(self.clock.period / 16), Some(limit));
        }
        share.end(&mut self.spender);
        let before = self.spender.meter.spent();
        if self.spender.tasks.len() > 0 {
            tasks::serve_all(&mut self.spender, limit, self.scratch);
        }
        let (list, tally) = (&self.ranking.list, &mut *self.spender.tally);
        if self.ranking.is_active() && list.oldest_wait > 0 {
            tally.oldest_wait =
                tally.oldest_wait.max(list.oldest_wait.saturating_add(self.clock.now.saturating_sub(list.now)));
        }
        share.used + self.spender.meter.spent().saturating_sub(before)
    }

    /// The rows a turn at which the rotation comes round in `lap` nanoseconds.
    fn rate(&self, lap: u64) -> f64 {
        self.spender.roster.awake() as f64 * self.clock.period as f64 / lap.max(self.clock.period) as f64
    }

    #[inline]
    fn regular(&mut self, overdue: Option<u64>) -> Regular {
        let (settings, awake) = (self.spender.settings, self.spender.roster.awake());
        let uses_list = self.ranking.is_active() && settings.lists();
        let mut grid =
            settings.spacings().filter(|_| settings.lists()).map(|spacings| Grid::new(spacings, self.clock.now));
        if let (Some(grid), Some(wait)) = (&mut grid, overdue) {
            grid.overdue = wait;
        }
        let visits = match settings.interval {
            Interval::Never => 0,
            // This turn's list has named everyone whose interval is up, or as many as fit.
            _ if grid.is_some() && uses_list && self.ranking.fresh && self.ranking.list.is_complete => 0,
            Interval::Time(interval) if grid.is_none() => self.rotation.quota(self.rate(nanos(interval))).min(awake),
            _ => awake,
        };
        Regular { uses_list, visits, grid }
    }

    /// Ticks the objects that have waited this long: within a limit, or else whatever it costs.
    fn serve_overdue(&mut self, wait: u64, limit: Option<Limit>) {
        let (spender, now) = (&mut self.spender, self.clock.now);
        let Some(cutoff) = now.checked_sub(wait.max(1)) else { return };
        // Under overload, beginning where the last search ended makes this a rotation of its own.
        let awake = spender.roster.awake();
        let start = awake.min(*self.overdue_cursor);
        for mut rows in [start..awake, 0..start] {
            while !rows.is_empty() {
                self.scratch.clear();
                rows.start = spender.roster.list_overdue(rows.clone(), cutoff, OVERDUE_VISITS, self.scratch);
                spender.lap();
                let Some(limit) = limit else {
                    spender.force(self.scratch, Filter::before(now));
                    continue;
                };
                let mut rest = &self.scratch[..];
                while let [next, ..] = rest {
                    let done = spender.spend(&Source::List(rest), Filter::before(now), limit, false).done;
                    spender.queue_tasks();
                    if done == 0 {
                        return *self.overdue_cursor = *next as usize;
                    }
                    rest = &rest[done..];
                }
                if spender.room(limit) == 0 {
                    return *self.overdue_cursor = rows.start;
                }
            }
        }
    }

    /// Ticks a minimum, which no budget stops.
    #[inline]
    fn serve_least(&mut self, least: usize, limit: Limit, regular: &mut Regular) {
        let before = (self.spender.tally.ticked, self.spender.tally.ticking);
        while let left @ 1.. = (before.0 + least).saturating_sub(self.spender.tally.ticked)
            && self.serve_regular(Limit::NONE, left, regular)
        {}
        self.spender.count_as_forced_past(limit, before);
    }

    /// Runs one batch of at most `most` entries, from the list or else from the rotation. Returns whether there may be room
    /// and rows for another.
    fn serve_regular(&mut self, limit: Limit, most: usize, regular: &mut Regular) -> bool {
        let (now, grid, ranking) = (self.clock.now, regular.grid.as_ref(), &mut *self.ranking);
        let progress = if regular.uses_list && ranking.used < ranking.list.ranked.len() {
            let filter =
                Filter { grid, displaced: Some(&ranking.displaced), ..Filter::before(ranking.list.before.min(now)) };
            let rest = &ranking.list.ranked[ranking.used..];
            let progress = self.spender.spend(&Source::List(&rest[..rest.len().min(most)]), filter, limit, true);
            ranking.used += progress.done;
            progress
        } else if regular.visits > 0 {
            let (rows, served) = self.rotation.next(self.spender.roster.awake(), regular.visits.min(most));
            let mut filter = Filter { grid, ..Filter::before(now.min(served)) };
            if let Some(interval) = self.spender.settings.timed_interval().filter(|_| grid.is_none()) {
                // An object that has been moved in front of the cursor waits for the next lap.
                filter.before = filter.before.min(now.saturating_add(1).saturating_sub(interval / 2));
            }
            let progress = self.spender.spend(&Source::Range(rows), filter, limit, false);
            self.rotation.advance(progress.done, progress.reached, now);
            regular.visits -= progress.done;
            progress
        } else {
            return false;
        };
        self.spender.queue_tasks();
        progress.reached > 0 && !progress.stopped
    }
}

//! Who ticks, and in what order: forced objects, long tasks, overdue objects, the ranked list, and turns.

use super::spender::{Limit, Spender};
use super::tasks::{self, TaskShare};
use crate::batch::{Filter, Progress, Source};
use crate::rank::Ranker;
use crate::schedule::clock::{Due, SetClock};
use crate::schedule::grid::Grid;
use crate::schedule::{Marks, Rotation};
use crate::settings::{Budget, Overload};
use crate::stopwatch::nanos;

/// The rows that a search for overdue objects visits between two looks at the clock.
const OVERDUE_VISITS: usize = 2048;

pub(super) struct Order<'a> {
    pub spender: Spender<'a>,
    pub clock: &'a SetClock,
    pub marks: &'a mut Marks,
    pub rotation: &'a mut Rotation,
    pub overdue_cursor: &'a mut usize,
    pub ranker: Option<&'a mut Ranker>,
    pub scratch: &'a mut Vec<u32>,
}

/// How far a turn has come through the objects that are simply due.
struct Regular {
    /// The rows that the rotation may still pass.
    visits: usize,
    from_list: usize,
}

impl Order<'_> {
    /// Ticks everyone.
    pub fn sweep(mut self) {
        let (spender, now) = (&mut self.spender, self.clock.now);
        self.scratch.clear();
        self.marks.take_due(spender.roster, now, self.scratch);
        let all = Source::Sweep(0..spender.roster.awake(), spender.roster.elapsed_in_step(now));
        spender.run_all(&all, Filter::before(now));
        spender.roster.end_sweep(now, spender.tally.ticked);
        self.finish_tasks();
    }

    /// Gives long tasks their further slices in a turn with no budget.
    pub fn finish_tasks(mut self) {
        self.spender.queue_tasks();
        tasks::serve_all(&mut self.spender, Limit::NONE, self.scratch);
    }

    /// Ticks as many as the budget and the interval allow.
    pub fn select(mut self) {
        let (settings, now) = (self.spender.settings, self.clock.now);
        self.scratch.clear();
        self.marks.take_due(self.spender.roster, now, self.scratch);
        self.spender.force(self.scratch, Filter::before(now));
        if self.clock.due == Due::Anybody {
            self.force_near();
        }
        let overdue = settings.max_wait.map(|wait| self.clock.last_safe_wait(nanos(wait)));
        if let Some(wait) = overdue.filter(|_| settings.overload == Overload::KeepMaxWait) {
            self.serve_overdue(wait, None);
        }
        if self.clock.due != Due::Anybody {
            return;
        }
        // The forced ticks gave the scorer a little longer.
        self.poll();
        self.spender.tally.late = self.ranker.as_ref().is_some_and(|ranker| ranker.list.time < now);

        let limit = self.limit();
        let mut share = TaskShare::begin(&mut self.spender, limit, self.scratch);
        let mut regular = self.regular();
        let in_turn = !self.uses_list();
        let before = self.spender.tally.ticked;
        if let Some(wait) = overdue.filter(|_| in_turn && settings.overload == Overload::KeepBudget) {
            self.serve_overdue(wait, Some(limit));
        }
        self.serve_least(before, overdue, limit, &mut regular);
        loop {
            share.serve(&mut self.spender, limit, self.scratch);
            if !self.serve_regular(limit, &mut regular) {
                break;
            }
            self.poll();
        }
        if let Some(interval) = settings.timed_interval().filter(|_| in_turn) {
            // The rotation misses an object that has been moved behind its cursor.
            self.serve_overdue(interval.saturating_sub(self.clock.period / 16), Some(limit));
        }
        share.end(&mut self.spender, limit);
        tasks::serve_all(&mut self.spender, limit, self.scratch);
        if let Some(ranker) = &mut self.ranker {
            let tally = &mut *self.spender.tally;
            ranker.end_turn(tally.ticked, regular.from_list);
            tally.oldest_wait = tally.oldest_wait.max(ranker.list.oldest_wait_at(now));
        }
    }

    /// With no budget, all who are due tick, and there is nothing to rank.
    fn uses_list(&self) -> bool {
        self.ranker.is_some() && self.spender.settings.budget != Budget::None
    }

    /// The limit for all but the forced ticks, which have run.
    fn limit(&self) -> Limit {
        let Spender { settings, around, tally, mark, count, .. } = &self.spender;
        let reserved = |budget: f64| budget * f64::from(settings.reserved_share);
        let earliest = tally.budget.map(|budget| **mark + reserved(budget as f64) as u64);
        Limit {
            deadline: around.deadline.max(earliest),
            count: match settings.budget {
                Budget::Count(most) => most.max(count.saturating_add(reserved(most as f64).round() as usize)),
                _ => usize::MAX,
            },
        }
    }

    /// The rows a turn at which the rotation comes round in `lap` nanoseconds.
    fn rate(&self, lap: u64) -> f64 {
        self.spender.roster.awake() as f64 * self.clock.period as f64 / lap.max(self.clock.period) as f64
    }

    fn regular(&mut self) -> Regular {
        let interval = self.spender.settings.timed_interval().filter(|_| !self.uses_list());
        let rate = interval.map(|interval| self.rate(interval));
        let awake = self.spender.roster.awake();
        Regular { visits: rate.map_or(awake, |rate| self.rotation.quota(rate).min(awake)), from_list: 0 }
    }

    /// Takes a list that has come late.
    fn poll(&mut self) {
        if self.ranker.as_mut().is_some_and(|ranker| ranker.poll()) {
            self.force_near();
        }
    }

    fn force_near(&mut self) {
        if let Some(ranker) = &self.ranker {
            let filter = Filter { displaced: Some(&ranker.displaced), ..Filter::before(self.clock.now) };
            self.spender.force(&ranker.list.must, filter);
        }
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
                spender.tally.ticking += spender.around.stage.stopwatch.lap(spender.mark);
                let Some(limit) = limit else {
                    spender.force(self.scratch, Filter::before(now));
                    continue;
                };
                let mut rest = &self.scratch[..];
                while let [next, ..] = rest {
                    let done = spender.spend(&Source::List(rest), Filter::before(now), limit, true).done;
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

    /// Ticks the minimum, which no budget stops. `ticked` is the tally before the ticks that count towards it.
    fn serve_least(&mut self, ticked: usize, overdue: Option<u64>, limit: Limit, regular: &mut Regular) {
        let settings = self.spender.settings;
        let mut least = settings.min_ticks;
        if let Some(wait) = overdue.filter(|_| settings.overload == Overload::KeepMaxWait && !self.uses_list()) {
            // At this steady rate the rotation comes round within the wait, so few objects ever fall overdue together.
            least = least.max(self.rate(wait).ceil() as usize);
        }
        let before = (self.spender.tally.ticked, self.spender.tally.ticking);
        while let left @ 1.. = ticked.saturating_add(least).saturating_sub(self.spender.tally.ticked)
            && self.serve_regular(Limit { deadline: None, count: self.spender.count.saturating_add(left) }, regular)
        {
        }
        let Spender { mark, count, .. } = &self.spender;
        if limit.deadline.is_some_and(|deadline| **mark > deadline) || *count > limit.count {
            self.spender.count_as_forced(before);
        }
    }

    /// Runs one batch from the list or else from the rotation. Returns whether there may be room and rows for another.
    fn serve_regular(&mut self, limit: Limit, regular: &mut Regular) -> bool {
        let (now, interval, uses_list) = (self.clock.now, self.spender.settings.timed_interval(), self.uses_list());
        let grid = interval.filter(|_| uses_list).map(|interval| Grid::new(interval, now));
        let progress: Progress = match &mut self.ranker {
            Some(ranker) if ranker.used < ranker.list.ranked.len() => {
                let filter = Filter { grid, displaced: Some(&ranker.displaced), ..Filter::before(ranker.list.time) };
                let rest = Source::List(&ranker.list.ranked[ranker.used..]);
                let progress = self.spender.spend(&rest, filter, limit, true);
                ranker.used += progress.done;
                regular.from_list += progress.ticked;
                progress
            }
            // This frame's list has named everyone whose interval is up.
            Some(ranker) if grid.is_some() && ranker.list.time == now && ranker.list.complete => return false,
            _ => {
                let (rows, served) = self.rotation.next(self.spender.roster.awake(), regular.visits);
                let mut filter = Filter { grid, ..Filter::before(now.min(served)) };
                if let Some(interval) = interval.filter(|_| !uses_list) {
                    // An object that has been moved in front of the cursor waits for the next lap.
                    filter.before = filter.before.min(now.saturating_add(1).saturating_sub(interval / 2));
                }
                let progress = self.spender.spend(&Source::Range(rows), filter, limit, true);
                self.rotation.advance(progress.done, progress.reached, now);
                regular.visits -= progress.done;
                progress
            }
        };
        self.spender.queue_tasks();
        progress.reached > 0
    }
}

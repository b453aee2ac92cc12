//! Running batches within a limit, and keeping the turn's accounts.

use crate::schedule::batch::{Batch, Filter, Kernel, Limit, Meter, Output, Pace, Progress, Source};
use crate::schedule::cost::{Costs, FIRST_TICKS};
use crate::schedule::roster::Roster;
use crate::schedule::step::Surroundings;
use crate::schedule::tape::Playback;
use crate::schedule::tasks::Tasks;
use crate::schedule::timing::Timing;
use crate::settings::{Place, Settings, Unit};
use crate::stats::Tally;
use crate::stopwatch::nanos;

/// The most entries in a batch on one thread. Between batches the turn learns costs, and looks for long tasks.
const SERIAL_BATCH: usize = 512;
/// With [`Settings::long_slices`], a budget is spent in at least this many groups, of at most this many ticks.
const LONG_GROUPS: u64 = 16;
const LONGEST_GROUP: usize = 8192;
/// Keeps a group's objects in cache until their priority inputs have been read.
const JOURNALLED_GROUP: usize = 512;
/// Under a count, the most ticks in a parallel loop once one has charged.
const CHARGED_LOOP: usize = 64;

pub(super) struct Spender<'a> {
    pub roster: &'a mut Roster,
    pub tasks: &'a mut Tasks,
    pub out: &'a mut Output,
    pub tally: &'a mut Tally,
    pub timing: &'a mut Timing,
    pub costs: &'a mut Costs,
    pub lost_time: &'a mut u128,
    pub settings: &'a Settings,
    pub around: Surroundings<'a>,
    pub kernel: &'a mut dyn Kernel,
    pub now: u64,
    pub logs: bool,
    pub journals: bool,
    pub meter: Meter<'a>,
    /// Follows the meter's latest reading.
    pub mark: &'a mut u64,
    /// What the turn expects to have in all.
    pub whole_budget: u64,
    /// Whether a limit has ended a batch, and the greatest cost that did not fit.
    pub stopped: bool,
    pub misfit: f32,
}

impl Spender<'_> {
    #[inline]
    fn threads(&self) -> usize {
        self.around.common.jobs.workers() + 1
    }

    /// Under a count this must not depend on the workers, since it decides where charges are looked at.
    #[inline]
    fn is_parallel(&self) -> bool {
        self.settings.ticking == Place::Parallel && (self.meter.unit != Unit::Nanoseconds || self.threads() > 1)
    }

    /// How many entries the next batch may have; zero if the limit is reached.
    #[inline]
    pub fn room(&self, limit: Limit) -> usize {
        let (unit, left) = (self.meter.unit, limit.aim.saturating_sub(self.meter.spent()));
        let room = match (unit, self.is_parallel()) {
            _ if left == 0 => return 0,
            (Unit::Unlimited, _) => return usize::MAX,
            // One tick may show that they charge.
            (Unit::Ticks, _) if self.costs.mean() == 0.0 && self.meter.count == 0 => return 1,
            (Unit::Nanoseconds, false) if self.settings.long_slices => LONGEST_GROUP,
            (_, false) => SERIAL_BATCH,
            // The threads watch the deadline themselves, but a loop that it cuts short misses the order of the rows.
            (Unit::Nanoseconds, true) => self.timing.ticks_in(left / 8 * 7),
            (Unit::Ticks, true) if !self.costs.charges => return left.min(usize::MAX as u64) as usize,
            (Unit::Ticks, true) => ((left as f32 / self.costs.estimate(unit, 0).usual) as usize).clamp(1, CHARGED_LOOP),
        };
        // A usual cost that was measured on few ticks is trusted for few.
        let is_learning = unit == Unit::Nanoseconds || self.costs.charges;
        if is_learning { room.min(FIRST_TICKS.max(self.costs.experience().saturating_mul(8))) } else { room }
    }

    /// Runs one batch from the front of `source`, of at most [`room`](Self::room) entries. Requests for another slice
    /// are left in `out`.
    #[inline]
    pub fn spend(&mut self, source: &Source<'_>, filter: Filter<'_>, limit: Limit, skips: bool) -> Progress {
        let len = source.len().min(self.room(limit));
        if len == 0 {
            self.stopped |= source.len() > 0;
            return Progress::default();
        }
        let progress = self.run(source.part(0..len), filter, limit, skips);
        // Passing over a costly tick leaves room for others.
        Progress { stopped: progress.stopped && progress.done < len, ..progress }
    }

    /// Ticks all of `source` that passes the filter, whatever the budget.
    pub fn run_all(&mut self, source: &Source<'_>, filter: Filter<'_>) {
        let mut done = 0;
        while done < source.len() {
            done += self.run(source.part(done..source.len()), filter, Limit::NONE, false).done;
            self.queue_tasks();
        }
    }

    /// As [`run_all`](Self::run_all), and names the cost in the stats.
    #[inline]
    pub fn force(&mut self, rows: &[u32], filter: Filter<'_>) {
        if !rows.is_empty() {
            let before = (self.tally.ticked, self.tally.ticking);
            self.run_all(&Source::List(rows), filter);
            self.count_as_forced(before);
        }
    }

    /// Takes the ticks and their time since the tally held these.
    fn count_as_forced(&mut self, (ticked, ticking): (usize, u64)) {
        self.tally.forced += self.tally.ticked - ticked;
        self.tally.forced_time += self.tally.ticking - ticking;
    }

    #[inline]
    pub fn count_as_forced_past(&mut self, limit: Limit, before: (usize, u64)) {
        if self.meter.spent() > limit.most {
            self.count_as_forced(before);
        }
    }

    #[inline]
    pub fn queue_tasks(&mut self) {
        if !self.out.requests.again.is_empty() {
            self.tally.slices_asked += self.out.requests.again.len();
            self.out.requests.again.drain(..).for_each(|row| self.tasks.push(self.roster, row as usize));
        }
    }

    /// Counts the time since the last look at the clock as the turn's, and returns it.
    #[inline]
    pub fn lap(&mut self) -> u64 {
        let time = self.meter.lap();
        (self.tally.ticking, *self.mark) = (self.tally.ticking + time, self.meter.mark);
        time
    }

    /// Whether ticks are timed one by one although no budget of time calls for it.
    #[inline]
    pub fn is_worth_timing(&self) -> bool {
        self.timing.is_worth_timing() && !self.settings.long_slices
    }

    #[inline]
    fn pace(&self, usual: f32, skips: bool) -> Pace {
        let (unit, long) = (self.meter.unit, self.settings.long_slices);
        let times = if unit == Unit::Nanoseconds { !long && !self.timing.cheap } else { self.is_worth_timing() };
        let counts = unit == Unit::Ticks && self.costs.charges;
        let stride = match unit {
            Unit::Nanoseconds if long => self.timing.ticks_in(self.whole_budget / LONG_GROUPS).min(LONGEST_GROUP),
            Unit::Unlimited if !times && self.journals => JOURNALLED_GROUP,
            Unit::Unlimited if !times => usize::MAX,
            _ => Pace::GROUP,
        };
        let usual_time = if unit == Unit::Nanoseconds { usual } else { self.timing.per_tick() as f32 };
        Pace { stride, times, counts, learns: unit == Unit::Nanoseconds || counts, skips, usual_time }
    }

    fn run(&mut self, mut source: Source<'_>, filter: Filter<'_>, mut limit: Limit, skips: bool) -> Progress {
        // Recorded readings of the clock can only be handed out in order.
        let in_order = self.around.playback == Playback::Replaying && !self.out.requests.readings.is_empty();
        let mut pieces = 1;
        if self.is_parallel() && !in_order {
            // Only ascending rows can be cut into separate slices.
            source = source.ascending();
            pieces = self.timing.pieces(source.len(), self.threads());
            if self.meter.unit == Unit::Ticks {
                // No thread knows what the others have charged.
                limit = Limit::NONE;
            }
        }
        // Room for the worst case, so that runs that merge less often than before cause no allocation.
        if self.logs && self.settings.selects() {
            let ticks = self.tally.ticked + self.tally.extra_slices + source.len();
            self.out.log.reserve(ticks.min(self.roster.awake()).saturating_sub(self.out.log.len()));
        }
        let costs = self.costs.estimate(self.meter.unit, self.meter.grain);
        let batch = Batch {
            source,
            filter,
            pace: self.pace(costs.usual, skips),
            limit,
            meter: self.meter,
            costs,
            around: &self.around,
            now: self.now,
            sweep: self.roster.sweep(),
            steps: self.settings.steps,
            slices: self.settings.slices,
            max_wait: self.settings.max_wait.map_or(u64::MAX, nanos),
            logs: self.logs,
            journals: self.journals,
        };
        let progress = match pieces {
            0 | 1 => batch.run((self.roster.book(), 0), self.out, self.kernel),
            _ => self.kernel.share(&batch, pieces, self.roster.book(), self.out),
        };
        self.account(&progress);
        progress
    }

    #[inline]
    fn account(&mut self, progress: &Progress) {
        let wall = self.lap();
        let (tally, requests, work) = (&mut *self.tally, &mut self.out.requests, progress.work.unwrap_or(wall));
        tally.ticked += progress.ticked;
        tally.extra_slices += progress.extra_slices;
        tally.overdue += progress.overdue;
        tally.oldest_wait = tally.oldest_wait.max(progress.oldest_wait);
        tally.dropped = tally.dropped.max(progress.dropped);
        tally.given = tally.given.wrapping_add(progress.given);
        tally.work += work;
        *self.lost_time = self.lost_time.saturating_add(progress.lost);
        (self.stopped, self.misfit) = (self.stopped | progress.stopped, self.misfit.max(progress.misfit));

        self.costs.charges |= std::mem::take(&mut requests.charges) && self.meter.unit == Unit::Ticks;
        self.meter.count =
            (self.meter.count + progress.ticks() as u64 + std::mem::take(&mut requests.charge)).min(1 << 62);
        if self.costs.is_known(self.meter.unit) {
            self.meter.expected = self.meter.expected.saturating_add(progress.lesson.expected());
        }
        if progress.ticks() > 0 {
            self.timing.learn(progress.ticks(), wall, work);
            self.costs.learn(&progress.lesson, if self.meter.unit == Unit::Nanoseconds { self.meter.grain } else { 0 });
        }
    }
}

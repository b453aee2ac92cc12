//! Running batches within a limit of time or count, and keeping the turn's accounts.

use crate::batch::{Batch, Filter, Kernel, Output, Pace, Progress, RecentCost, Source, Timing};
use crate::context::{Playback, Surroundings};
use crate::cost::Cost;
use crate::schedule::Tasks;
use crate::schedule::roster::Roster;
use crate::settings::{Budget, Place, Settings};
use crate::stats::Tally;
use crate::stopwatch::nanos;

/// The most entries in a batch on one thread. Between batches the turn looks for a late list and for long tasks.
const SERIAL_BATCH: usize = 512;
/// With [`Settings::long_slices`], a budget is spent in at least this many groups, of at most this many ticks.
const LONG_GROUPS: f64 = 16.0;
const LONGEST_GROUP: usize = 8192;
/// Keeps a group's objects in cache until their priority inputs have been read.
const JOURNALLED_GROUP: usize = 512;
/// Under a count, the ticks between two looks at what they have charged: on one thread before any has, and in a parallel
/// loop once one has.
const UNCHARGED_STRIDE: usize = 16;
const CHARGED_LOOP: usize = 64;
/// In its last eighth, the turn ends once this many slow ticks have been put off to the next.
const MAX_POSTPONED: usize = 8;

/// How far batches may go.
#[derive(Clone, Copy)]
pub(super) struct Limit {
    /// A reading of the stopwatch.
    pub deadline: Option<u64>,
    /// The turn's [`count`](Spender::count).
    pub count: usize,
}

impl Limit {
    pub const NONE: Self = Self { deadline: None, count: usize::MAX };
}

pub(super) struct Spender<'a> {
    pub roster: &'a mut Roster,
    pub tasks: &'a mut Tasks,
    pub out: &'a mut Output,
    pub tally: &'a mut Tally,
    pub cost: &'a mut Cost,
    pub charges: &'a mut bool,
    pub settings: &'a Settings,
    pub around: Surroundings<'a>,
    pub kernel: &'a mut dyn Kernel,
    pub now: u64,
    pub logs: bool,
    pub journals: bool,
    /// The stopwatch's latest reading.
    pub mark: &'a mut u64,
    /// The turn's ticks so far, with what they charged.
    pub count: usize,
    pub postponed: usize,
    pub recent: RecentCost,
}

impl Spender<'_> {
    /// Under a count this must not depend on the workers, since it decides where charges are looked at.
    fn is_parallel(&self) -> bool {
        self.settings.ticking == Place::Parallel && (self.around.stage.threads() > 1 || !self.settings.is_timed())
    }

    /// How many entries the next batch may have; zero if the limit is reached.
    pub fn room(&self, limit: Limit) -> usize {
        let mut room = limit.count.saturating_sub(self.count);
        if let Some(left) = limit.deadline.map(|deadline| deadline.saturating_sub(*self.mark)) {
            let gives_up = self.postponed >= MAX_POSTPONED && left < self.tally.budget.unwrap_or(0) / 8;
            if left == 0 || (left as f32) < self.recent.sure || gives_up {
                return 0;
            }
            if self.is_parallel() {
                // The threads watch the deadline themselves, but a loop that it cuts short misses the order of the rows.
                room = room.min(self.cost.ticks_in(left / 8 * 7));
            }
        }
        room.min(match self.is_parallel() {
            false if self.settings.has_long_slices() => LONGEST_GROUP,
            false => SERIAL_BATCH,
            true if !matches!(self.settings.budget, Budget::Count(_)) => usize::MAX,
            true if *self.charges => CHARGED_LOOP,
            // One tick may show that they charge.
            true if self.count == 0 => 1,
            true => usize::MAX,
        })
    }

    /// Runs one batch from the front of `source`, of at most [`room`](Self::room) entries. Requests for another slice
    /// are left in `out`.
    pub fn spend(&mut self, source: &Source<'_>, filter: Filter<'_>, limit: Limit, postpones: bool) -> Progress {
        let len = source.len().min(self.room(limit));
        if len == 0 {
            return Progress::default();
        }
        let (mean, recent, settings) = (self.cost.per_tick(), self.recent, self.settings);
        // Ticks that the deadline cannot stop are timed too, to learn which are slow.
        let deadline = limit.deadline.unwrap_or(u64::MAX);
        let steady = settings.has_long_slices();
        let timing =
            self.tally.budget.map(|budget| Timing { deadline, budget, mean: mean as f32, recent, postpones, steady });
        let counts = matches!(settings.budget, Budget::Count(_)) && !self.is_parallel();
        let stride = match timing {
            Some(Timing { budget, .. }) if settings.has_long_slices() => {
                self.cost.ticks_in((budget as f64 / LONG_GROUPS) as u64).min(LONGEST_GROUP)
            }
            Some(_) => self.cost.stride(),
            None if counts && (*self.charges || self.count == 0) => 1,
            None if counts => UNCHARGED_STRIDE,
            None => JOURNALLED_GROUP,
        };
        let len = if counts && self.count == 0 { 1 } else { len };
        let count = if counts { limit.count - self.count } else { usize::MAX };
        self.run(source.part(0..len), filter, Pace { stride: stride.min(settings.max_chunk), count, timing })
    }

    /// Ticks all of `source` that passes the filter, whatever the budget.
    pub fn run_all(&mut self, source: &Source<'_>, filter: Filter<'_>) {
        let stride = if self.journals { JOURNALLED_GROUP } else { usize::MAX };
        let mut done = 0;
        while done < source.len() {
            let rest = source.part(done..source.len());
            // A replay may name a row again for another slice, which it must first have asked for.
            let len = if filter.again { ascending(&rest) } else { rest.len() };
            done += self.run(rest.part(0..len), filter, Pace { stride, ..Pace::UNLIMITED }).done;
            self.queue_tasks();
        }
    }

    /// As [`run_all`](Self::run_all), and names the cost in the stats.
    pub fn force(&mut self, rows: &[u32], filter: Filter<'_>) {
        let before = (self.tally.ticked, self.tally.ticking);
        self.run_all(&Source::List(rows), filter);
        self.count_as_forced(before);
    }

    /// Takes the ticks and their time since the tally held these.
    pub fn count_as_forced(&mut self, (ticked, ticking): (usize, u64)) {
        self.tally.forced += self.tally.ticked - ticked;
        self.tally.forced_time += self.tally.ticking - ticking;
    }

    pub fn queue_tasks(&mut self) {
        self.out.requests.again.drain(..).for_each(|row| self.tasks.push(self.roster, row as usize));
    }

    fn run(&mut self, mut source: Source<'_>, filter: Filter<'_>, pace: Pace) -> Progress {
        let (settings, stage) = (self.settings, self.around.stage);
        // Recorded readings of the clock can only be handed out in order.
        let in_order = self.around.playback == Playback::Replaying && !self.out.requests.readings.is_empty();
        let mut pieces = 1;
        if self.is_parallel() && !in_order {
            // Only ascending rows can be cut into separate slices.
            source = source.part(0..ascending(&source));
            pieces = self.cost.pieces(source.len(), stage.threads());
        }
        // Room for the worst case, so that runs that merge less often than before cause no allocation.
        if self.logs && !matches!(source, Source::Sweep(..)) {
            self.out
                .log
                .reserve((self.count + source.len()).min(self.roster.awake()).saturating_sub(self.out.log.len()));
        }
        let batch = Batch {
            source,
            filter,
            pace,
            around: &self.around,
            now: self.now,
            sweep: self.roster.sweep(),
            steps: settings.steps,
            slices: settings.slices,
            max_wait: settings.max_wait.map_or(u64::MAX, nanos),
            logs: self.logs,
            journals: self.journals,
        };
        let progress = match pieces {
            0 | 1 => batch.run((self.roster.book(), 0), self.out, self.kernel),
            _ => self.kernel.share(&batch, pieces, self.roster.book(), self.out),
        };
        let wall = stage.stopwatch.lap(self.mark);
        self.account(&progress, wall);
        progress
    }

    fn account(&mut self, progress: &Progress, wall: u64) {
        let (tally, work) = (&mut *self.tally, progress.work.unwrap_or(wall));
        tally.ticked += progress.ticked;
        tally.extra_slices += progress.extra_slices;
        tally.overdue += progress.overdue;
        tally.oldest_wait = tally.oldest_wait.max(progress.oldest_wait);
        tally.dropped = tally.dropped.max(progress.dropped);
        tally.ticking += wall;
        tally.work += work;
        let charge = self.out.requests.charge.take();
        *self.charges |= charge.is_some();
        let charge = charge.filter(|_| matches!(self.settings.budget, Budget::Count(_))).unwrap_or(0);
        self.count = (self.count + progress.ticks()).saturating_add(charge).min(usize::MAX / 2);
        self.postponed += progress.postponed;
        if progress.ticks() > 0 {
            self.cost.learn(progress.ticks(), wall, work);
            self.recent = progress.recent;
        }
    }
}

/// How many entries from the front are in ascending order.
fn ascending(source: &Source<'_>) -> usize {
    let Source::List(rows) = source else { return source.len() };
    rows.chunk_by(|a, b| a < b).next().map_or(0, <[u32]>::len)
}

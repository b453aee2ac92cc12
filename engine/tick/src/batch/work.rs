//! Booking a batch's rows, a group at a time, and handing each group to the set's kernel.

use std::ops::Range;

use arrayvec::ArrayVec;
use hemiola_jobs::prefetch;

use super::pace::{Pace, RecentCost, Timer};
use crate::context::{Requests, Surroundings};
use crate::rank::{Change, Displaced};
use crate::schedule::grid::Grid;
use crate::schedule::roster::{AGAIN, FRESH, REMOVED, Row};
use crate::settings::Steps;

/// The most runs in a group.
const GROUP: usize = 16;
/// How many listed rows are prefetched at once, ahead of their ticks. A prefetch that misses the TLB stalls until the page
/// is found, and several page walks overlap only if they start together.
const BURST: usize = 8;
/// The most rows that are passed over between two looks at the clock.
const MAX_SKIPPED: usize = 256;
/// A batch ends once it has passed over this many slow ticks, since the deadline is then near.
const MAX_POSTPONED: usize = 4;

/// Neighbouring rows that tick with one elapsed time.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    pub start: u32,
    pub len: u32,
    pub elapsed: u64,
}

impl Run {
    #[inline]
    pub fn rows(&self) -> Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }
}

/// Neighbouring rows that have ticked. The first one's slot saves publishing a look at a lone row.
#[derive(Clone, Copy)]
pub(crate) struct Ticked {
    pub start: u32,
    pub len: u32,
    pub slot: u32,
}

impl Ticked {
    #[inline]
    pub fn rows(&self) -> Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }
}

/// The rows that a batch offers a tick, in order.
#[derive(Clone)]
pub(crate) enum Source<'a> {
    List(&'a [u32]),
    Range(Range<usize>),
    /// Part of a sweep over the whole set, with the elapsed time if all its rows are in step.
    Sweep(Range<usize>, Option<u64>),
}

impl Source<'_> {
    #[inline]
    pub fn len(&self) -> usize {
        match self {
            Self::List(rows) => rows.len(),
            Self::Range(rows) | Self::Sweep(rows, _) => rows.len(),
        }
    }

    pub fn row(&self, entry: usize) -> usize {
        match self {
            Self::List(rows) => rows[entry] as usize,
            Self::Range(rows) | Self::Sweep(rows, _) => rows.start + entry,
        }
    }

    pub fn part(&self, entries: Range<usize>) -> Self {
        match self {
            Self::List(rows) => Self::List(&rows[entries]),
            Self::Range(rows) => Self::Range(rows.start + entries.start..rows.start + entries.end),
            Self::Sweep(rows, elapsed) => Self::Sweep(rows.start + entries.start..rows.start + entries.end, *elapsed),
        }
    }
}

/// Which of the offered rows tick.
#[derive(Clone, Copy)]
pub(crate) struct Filter<'a> {
    /// A row ticks if it last did, or joined, before this.
    pub before: u64,
    /// The same for a row that has yet to tick.
    pub fresh_before: u64,
    /// Whether a row also ticks if it has asked for another slice.
    pub again: bool,
    /// What else a row must pass.
    pub grid: Option<Grid>,
    pub displaced: Option<&'a Displaced>,
}

impl Filter<'_> {
    pub fn before(time: u64) -> Self {
        Self { before: time, fresh_before: time, again: false, grid: None, displaced: None }
    }

    #[inline(always)]
    fn accepts(&self, index: usize, flags: u8, last: u64, now: u64) -> bool {
        let before = if flags & FRESH == 0 { self.before } else { self.fresh_before };
        (last < before || self.again && flags & AGAIN != 0)
            && flags & REMOVED == 0
            && self.grid.is_none_or(|grid| grid.is_due(index, now - last))
            && !self.displaced.is_some_and(|displaced| displaced.contains(index))
    }
}

/// Where ticks leave their results.
#[derive(Default)]
pub(crate) struct Output {
    pub requests: Requests,
    /// What the scorer has yet to be told.
    pub journal: Vec<Change>,
    /// This frame's ticks, kept if the set publishes or is being recorded.
    pub log: Vec<Ticked>,
}

/// What a batch did. Times are nanoseconds.
#[derive(Clone, Copy, Default)]
pub(crate) struct Progress {
    /// The entries before the first that was not reached, and up to the last that was. They differ when a deadline cuts a
    /// parallel loop short.
    pub done: usize,
    pub reached: usize,
    /// Ticks with time to give, and further slices with none.
    pub ticked: usize,
    pub extra_slices: usize,
    pub postponed: usize,
    pub overdue: usize,
    pub oldest_wait: u64,
    pub dropped: u64,
    /// The time on all threads together, if there were several.
    pub work: Option<u64>,
    pub recent: RecentCost,
}

impl Progress {
    #[inline]
    pub fn ticks(&self) -> usize {
        self.ticked + self.extra_slices
    }
}

/// One step for each of some runs.
pub(crate) struct Call<'a> {
    pub runs: &'a [Run],
    /// Rows to prefetch first.
    pub ahead: &'a [u32],
    /// The set's time at the end of the step.
    pub time: u64,
    /// The rows that this thread has, and where they begin.
    pub rows: (&'a [Row], usize),
    pub around: &'a Surroundings<'a>,
    pub journals: bool,
}

/// The code that knows a set's type.
pub(crate) trait Kernel {
    fn tick(&mut self, call: &Call<'_>, out: &mut Output);

    /// Runs a batch of ascending rows in this many pieces, if the objects can cross threads.
    fn share(&mut self, batch: &Batch<'_>, pieces: usize, rows: &mut [Row], out: &mut Output) -> Progress;
}

#[derive(Clone)]
pub(crate) struct Batch<'a> {
    pub source: Source<'a>,
    pub filter: Filter<'a>,
    pub pace: Pace,
    pub around: &'a Surroundings<'a>,
    pub now: u64,
    /// The roster's latest sweep.
    pub sweep: u64,
    pub steps: Steps,
    pub slices: bool,
    pub max_wait: u64,
    pub logs: bool,
    pub journals: bool,
}

/// The ticks between two looks at the clock.
#[derive(Default)]
struct Group {
    runs: ArrayVec<Run, GROUP>,
    ticks: usize,
}

impl Group {
    /// Among scattered rows, trying to merge runs only makes branches mispredict.
    #[inline(always)]
    fn push<const MERGE: bool>(&mut self, row: usize, elapsed: u64) {
        self.ticks += 1;
        match self.runs.last_mut() {
            Some(run) if MERGE && (run.rows().end == row) & (run.elapsed == elapsed) => run.len += 1,
            _ => self.runs.push(Run { start: row as u32, len: 1, elapsed }),
        }
    }
}

impl Batch<'_> {
    /// Runs the batch on `rows`, which begin at `first_row`. It passes over entries that lie outside them.
    pub fn run(&self, (rows, first_row): (&mut [Row], usize), out: &mut Output, kernel: &mut dyn Kernel) -> Progress {
        let (mut progress, mut group, mut fetched) = (Progress::default(), Group::default(), 0);
        let mut timer = self.pace.timing.map(|timing| Timer::new(timing, self.around.stage.stopwatch));
        while progress.done < self.source.len() && progress.postponed < MAX_POSTPONED {
            let mut size = timer.as_ref().map_or(self.pace.stride, |timer| timer.group(self.pace.stride));
            if let Some(charge) = out.requests.charge.filter(|_| self.pace.count < usize::MAX) {
                size = usize::from(progress.ticks().saturating_add(charge) < self.pace.count);
            }
            if size == 0 {
                break;
            }
            group.runs.clear();
            group.ticks = 0;
            let (mut ahead, booking) = (&[][..], (&mut group, &mut progress, &mut out.requests.again));
            let stopped = match &self.source {
                Source::List(list) => {
                    let (from, wanted) = (fetched.max(booking.1.done), booking.1.done + size.min(GROUP) + BURST);
                    fetched = if from < wanted { list.len().min(wanted.max(from + BURST)) } else { from };
                    ahead = &list[from..fetched];
                    ahead.iter().filter_map(|&row| rows.get((row as usize).wrapping_sub(first_row))).for_each(prefetch);
                    self.book::<false>(|entry| list[entry] as usize, size, (rows, first_row), timer.as_ref(), booking)
                }
                Source::Range(range) => {
                    self.book::<true>(|entry| range.start + entry, size, (rows, first_row), timer.as_ref(), booking)
                }
                Source::Sweep(range, elapsed) => {
                    let start = range.start + progress.done;
                    let range = start..range.end.min(start.saturating_add(size));
                    progress.done += self.book_sweep(range, *elapsed, (rows, first_row), &mut group);
                    false
                }
            };
            let (around, time, journals) = (self.around, self.now, self.journals);
            let call = Call { runs: &group.runs, ahead, time, rows: (rows, first_row), around, journals };
            if self.slices && matches!(self.steps, Steps::Whole) {
                kernel.tick(&call, out);
            } else {
                progress.dropped = progress.dropped.max(self.tick_in_steps(&call, out, kernel));
            }
            self.count(&call, &mut progress, &mut out.log);
            if let Some(slowness @ 1..) = timer.as_mut().map(|timer| timer.lap(group.ticks)) {
                group.runs.iter().flat_map(Run::rows).for_each(|row| rows[row - first_row].set_slowness(slowness));
            }
            if stopped {
                break;
            }
        }
        Progress { reached: progress.done, recent: timer.map(|timer| timer.recent()).unwrap_or_default(), ..progress }
    }

    /// Books up to `size` ticks. Returns whether it came to a slow tick that ends the batch.
    #[inline(always)]
    fn book<const MERGE: bool>(
        &self,
        row_at: impl Fn(usize) -> usize,
        mut size: usize,
        (rows, first_row): (&mut [Row], usize),
        timer: Option<&Timer<'_>>,
        (group, progress, postponed): (&mut Group, &mut Progress, &mut Vec<u32>),
    ) -> bool {
        let end = self.source.len().min(progress.done.saturating_add(size).saturating_add(MAX_SKIPPED));
        while progress.done < end && group.ticks < size && !group.runs.is_full() {
            let index = row_at(progress.done);
            let row = rows.get_mut(index.wrapping_sub(first_row));
            if let Some(row) = row.filter(|row| self.filter.accepts(index, row.flags, row.last(self.sweep), self.now)) {
                // A tick that was slow last time runs alone, and only if it fits.
                if let Some(timer) = timer.filter(|_| row.slowness() != 0) {
                    let fits = timer.fits(row.slowness());
                    if group.ticks > 0 || !(fits || timer.postpones()) {
                        return group.ticks == 0;
                    }
                    if !fits {
                        postponed.push(index as u32);
                        (progress.done, progress.postponed) = (progress.done + 1, progress.postponed + 1);
                        return false;
                    }
                    size = 1;
                }
                group.push::<MERGE>(index, self.now - row.last(self.sweep));
                row.book(self.now, false);
            }
            progress.done += 1;
        }
        false
    }

    /// Returns how many of `range` it went through.
    fn book_sweep(
        &self,
        range: Range<usize>,
        elapsed: Option<u64>,
        (rows, first_row): (&mut [Row], usize),
        group: &mut Group,
    ) -> usize {
        if let Some(elapsed) = elapsed {
            group.runs.push(Run { start: range.start as u32, len: range.len() as u32, elapsed });
            return range.len();
        }
        for (index, row) in range.clone().zip(&mut rows[range.start - first_row..]) {
            let elapsed = self.now - row.last(self.sweep);
            if group.runs.is_full() {
                return index - range.start;
            } else if elapsed > 0 && row.flags & REMOVED == 0 {
                group.push::<true>(index, elapsed);
                row.book(self.now, true);
            }
        }
        range.len()
    }

    #[inline(always)]
    fn count(&self, call: &Call<'_>, progress: &mut Progress, log: &mut Vec<Ticked>) {
        for &Run { start, len, elapsed } in call.runs {
            *if elapsed == 0 { &mut progress.extra_slices } else { &mut progress.ticked } += len as usize;
            progress.oldest_wait = progress.oldest_wait.max(elapsed);
            progress.overdue += if elapsed > self.max_wait { len as usize } else { 0 };
            if self.logs {
                match log.last_mut() {
                    Some(last) if last.start + last.len == start => last.len += len,
                    _ => log.push(Ticked { start, len, slot: call.rows.0[start as usize - call.rows.1].key().slot }),
                }
            }
        }
    }

    /// Returns the most time that an object lost.
    fn tick_in_steps(&self, call: &Call<'_>, out: &mut Output, kernel: &mut dyn Kernel) -> u64 {
        kernel.tick(&Call { runs: &[], ..*call }, out);
        let mut step = |run: Run, time: u64| {
            out.requests.stopped = false;
            kernel.tick(&Call { runs: &[run], ahead: &[], time, ..*call }, out);
            out.requests.stopped
        };
        let mut dropped = 0;
        for run in call.runs {
            let (steps, covered) = self.steps.divide(run.elapsed);
            dropped = dropped.max(run.elapsed - covered);
            if steps == 1 && self.slices {
                step(Run { elapsed: covered, ..*run }, self.now);
                continue;
            }
            // Several steps go one object at a time, so that one can stop after removing itself.
            for row in run.rows() {
                let mut left = covered;
                for steps_left in (1..=steps).rev() {
                    let elapsed = left / steps_left;
                    left -= elapsed;
                    if step(Run { start: row as u32, len: 1, elapsed }, self.now - left) {
                        dropped = dropped.max(left);
                        break;
                    }
                }
            }
        }
        dropped
    }
}

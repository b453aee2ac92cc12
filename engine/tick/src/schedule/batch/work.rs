//! Running a batch, a group at a time, and booking what ran.

use std::cell::Cell;
use std::ops::Range;
use std::time::Duration;

use super::group::{GROUP, Group};
use super::meter::{Limit, Meter, Watch};
use super::source::{Filter, Source};
use crate::rank::Change;
use crate::schedule::cost::{Estimate, Lesson, class_of};
use crate::schedule::roster::{FRESH, Row};
use crate::schedule::step::{Requests, Surroundings};
use crate::settings::{Steps, Unit};
use crate::stats::{SlowTick, Slowest};

/// A tick of this many nanoseconds may be among a frame's slowest. It gets a zone if it also took this many times the usual.
const SLOW: u64 = 50_000;
const FAR_SLOWER: f32 = 8.0;
/// A list is given up once this many of its ticks in a row have been too costly for what is left.
const MAX_MISFITS: usize = 8;

/// Neighbouring rows that tick with one elapsed time.
#[derive(Clone, Copy, Default)]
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

/// Where ticks leave their results.
#[derive(Default)]
pub(crate) struct Output {
    /// What the ranking has yet to be told.
    pub journal: Vec<Change>,
    /// This frame's ticks, kept if the set publishes or is being recorded.
    pub log: Vec<Ticked>,
    pub requests: Requests,
    /// Rows, and the time of the steps that they did not take.
    pub unspent: Vec<(u32, u64)>,
    pub slowest: Slowest,
}

impl Output {
    #[inline]
    pub fn clear(&mut self) {
        self.log.clear();
        self.requests.readings.clear();
        self.slowest.clear();
    }

    /// Moves all of `later` behind this.
    pub fn append(&mut self, later: &mut Self) {
        self.requests.append(&mut later.requests);
        self.journal.append(&mut later.journal);
        self.log.append(&mut later.log);
        self.unspent.append(&mut later.unspent);
        later.slowest.iter().for_each(|&tick| self.slowest.add(tick));
        later.slowest.clear();
    }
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
    pub overdue: usize,
    pub oldest_wait: u64,
    /// The elapsed times, added up with wrapping.
    pub given: u64,
    /// What the steps cut off: the most for one object, and in all.
    pub dropped: u64,
    pub lost: u128,
    /// Whether the limit ended it, and the greatest cost that did not fit.
    pub stopped: bool,
    pub misfit: f32,
    pub lesson: Lesson,
    /// The time on all threads together, if there were several.
    pub work: Option<u64>,
}

impl Progress {
    #[inline]
    pub fn ticks(&self) -> usize {
        self.ticked + self.extra_slices
    }
}

/// One step for each of some runs.
#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub runs: &'a [Run],
    /// Rows to prefetch, with their objects.
    pub ahead: &'a [u32],
    /// The set's time at the end of the step.
    pub time: u64,
    /// The rows that this thread has, and where they begin.
    pub rows: (&'a [Row], usize),
    pub around: &'a Surroundings<'a>,
    pub journals: bool,
    /// To be looked at before the first run and after each. It may end the call early.
    pub watch: Option<&'a Watch<'a>>,
}

/// The code that knows a set's type.
pub(crate) trait Kernel {
    fn tick(&mut self, call: &Call<'_>, out: &mut Output);

    /// Runs a batch of ascending rows in this many pieces, if the objects can cross threads.
    fn share(&mut self, batch: &Batch<'_>, pieces: usize, rows: &mut [Row], out: &mut Output) -> Progress;
}

/// How closely a batch is watched.
#[derive(Clone, Copy)]
pub(crate) struct Pace {
    /// The most ticks in a group.
    pub stride: usize,
    /// Whether each tick is timed, and whether each one's charge is looked at. With neither, neighbours tick as slices.
    pub times: bool,
    pub counts: bool,
    /// Whether the ticks show what they cost in the budget's unit.
    pub learns: bool,
    /// Whether a costly tick that does not fit is passed over. If not, it ends the batch.
    pub skips: bool,
    /// What a tick usually takes, in nanoseconds.
    pub usual_time: f32,
}

impl Pace {
    pub const GROUP: usize = GROUP;
}

#[derive(Clone)]
pub(crate) struct Batch<'a> {
    pub source: Source<'a>,
    pub filter: Filter<'a>,
    pub pace: Pace,
    pub limit: Limit,
    pub meter: Meter<'a>,
    pub costs: Estimate,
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

impl Batch<'_> {
    /// Runs the batch on `rows`, which begin at `first_row`. It passes over entries that lie outside them.
    pub fn run(&self, (rows, first_row): (&mut [Row], usize), out: &mut Output, kernel: &mut dyn Kernel) -> Progress {
        let (mut progress, mut group, mut meter) = (Progress::default(), Group::default(), self.meter);
        let (Pace { times, counts, .. }, timed) = (self.pace, meter.unit == Unit::Nanoseconds);
        let deadline = if timed { (meter.start + meter.grain).saturating_add(self.limit.aim) } else { u64::MAX };
        let stopwatch = times.then_some(meter.stopwatch);
        let mut watch = Watch { stopwatch, deadline, most: u64::MAX, laps: Default::default(), len: Cell::new(0) };
        let (mut fetched, mut misfits) = (0, 0);
        while progress.done < self.source.len() {
            let spent = meter.spent();
            if spent >= self.limit.aim {
                progress.stopped = true;
                break;
            }
            let left = |limit: u64| limit.saturating_sub(spent).min(1 << 62) as i64 as f32;
            let room = (left(self.limit.aim), left(self.limit.most));
            let ahead = self.pick(&mut group, (progress.done, &mut fetched), (rows, first_row), room);
            if let (Some(cost), []) = (group.misfit, group.runs()) {
                (progress.misfit, progress.stopped, misfits) = (progress.misfit.max(cost), true, misfits + 1);
                let skips = self.pace.skips && cost > 2.0 * self.costs.usual && misfits < MAX_MISFITS;
                progress.done = group.end + usize::from(skips);
                if skips {
                    continue;
                }
                break;
            }

            watch.len.set(0);
            watch.most = if counts { (self.limit.aim - spent).saturating_add(out.requests.charge) } else { u64::MAX };
            let (around, time, journals, watched) = (self.around, self.now, self.journals, times | counts);
            let rows_here = (&*rows, first_row);
            let call = Call {
                runs: group.runs(),
                ahead,
                time,
                rows: rows_here,
                around,
                journals,
                watch: watched.then_some(&watch),
            };
            if self.slices && matches!(self.steps, Steps::Whole) {
                kernel.tick(&call, out);
            } else {
                self.tick_in_steps(&call, out, kernel, &mut progress);
            }
            let (ran, before) = (if watched { watch.len.get() - 1 } else { group.runs().len() }, progress.ticks());
            if watched {
                meter.mark = if times { watch.laps[ran].get().time } else { meter.mark };
                self.book_each(&group, &watch, (rows, first_row), out, &mut progress);
            } else {
                let time = timed.then(|| meter.lap());
                self.book_together(&group, time, (rows, first_row), out, &mut progress);
            }
            progress.done = if ran < group.runs().len() { group.entries[ran] as usize } else { group.end };
            meter.expected = self.meter.expected.saturating_add(progress.lesson.expected());
            meter.count = self.meter.count + progress.ticks() as u64 + out.requests.charge;
            misfits *= usize::from(progress.ticks() == before);
        }
        Progress { reached: progress.done, ..progress }
    }

    /// Fills the next group, and returns the rows that are to be prefetched meanwhile.
    #[inline(always)]
    fn pick(
        &self,
        group: &mut Group,
        (entry, fetched): (usize, &mut usize),
        rows: (&[Row], usize),
        room: (f32, f32),
    ) -> &[u32] {
        match &self.source {
            Source::List(list) => {
                let from = entry.max(*fetched);
                *fetched = list.len().min(entry + 3 * GROUP).max(from);
                let ahead = &list[from..*fetched];
                group.fill::<false>(self, (entry, |entry| list[entry] as usize), rows, room);
                return ahead;
            }
            Source::Sweep(range, Some(elapsed)) => {
                let len = self.pace.stride.min(range.len() - entry);
                group.take_all(Run { start: (range.start + entry) as u32, len: len as u32, elapsed: *elapsed }, entry);
            }
            Source::Range(range) if self.pace.times | self.pace.counts => {
                group.fill::<false>(self, (entry, |entry| range.start + entry), rows, room);
            }
            Source::Range(range) | Source::Sweep(range, None) => {
                group.fill::<true>(self, (entry, |entry| range.start + entry), rows, room);
            }
        }
        &[]
    }

    #[inline]
    pub(super) fn steps_in(&self, elapsed: u64) -> f32 {
        self.steps.divide(elapsed).0.max(1) as i64 as f32
    }

    /// Books the lone ticks that the watch has seen, and learns what each cost.
    #[inline(always)]
    fn book_each(
        &self,
        group: &Group,
        watch: &Watch<'_>,
        (rows, first_row): (&mut [Row], usize),
        out: &mut Output,
        progress: &mut Progress,
    ) {
        let (laps, several_steps) = (&watch.laps[..watch.len.get()], self.steps.several().is_some());
        let (mut lesson, mut least, mut most) = (progress.lesson, u64::MAX, 0);
        for ((run, &expected), pair) in group.runs().iter().zip(&group.costs).zip(laps.windows(2)) {
            let (row, before, after) = (&mut rows[run.start as usize - first_row], pair[0].get(), pair[1].get());
            let time = after.time.saturating_sub(before.time);
            lesson.expect(expected);
            if self.pace.learns {
                let cost = (if self.pace.counts { 1 + after.charge - before.charge } else { time }) as i64 as f32;
                let cost = if several_steps { self.costs.per_step(cost, self.steps_in(run.elapsed)) } else { cost };
                let byte = self.costs.learn(row.cost, row.flags & FRESH != 0, cost, &mut lesson);
                self.set_cost(row, run.start, byte, out);
            }
            if time >= SLOW {
                self.note_slow(row, 1, time, laps[laps.len() - 1].get().time.saturating_sub(after.time), out);
            }
            (least, most) = (least.min(time), most.max(time));
            row.book(self.now, false);
            self.count(run, row, progress, out);
        }
        if self.pace.times && least <= most {
            [least, most].into_iter().for_each(|time| self.meter.stopwatch.observe(time));
        }
        progress.lesson = lesson;
    }

    /// Books a group that was timed as a whole, if at all.
    #[inline(always)]
    fn book_together(
        &self,
        group: &Group,
        time: Option<u64>,
        (rows, first_row): (&mut [Row], usize),
        out: &mut Output,
        progress: &mut Progress,
    ) {
        let mut steps = 0;
        for (run, &expected) in group.runs().iter().zip(&group.costs) {
            let own = &mut rows[run.rows().start - first_row..run.rows().end - first_row];
            if !matches!(self.source, Source::Sweep(_, Some(_))) {
                for (row, index) in own.iter_mut().zip(run.start..) {
                    row.book(self.now, matches!(self.source, Source::Sweep(..)));
                    if time.is_some() {
                        self.set_cost(row, index, 0, out);
                    }
                }
            }
            steps +=
                run.len as usize * if self.steps.several().is_some() { self.steps_in(run.elapsed) as usize } else { 1 };
            progress.lesson.expect(expected);
            self.count(run, &own[0], progress, out);
        }
        let (Some(time), [first, ..]) = (time, group.runs()) else { return };
        self.meter.stopwatch.observe(time);
        self.costs.learn_together(steps, time as i64 as f32, &mut progress.lesson);
        if time >= SLOW && time as f32 > FAR_SLOWER * self.costs.usual * steps as f32 {
            let among = group.runs().iter().map(|run| run.len as usize).sum();
            self.note_slow(&rows[first.start as usize - first_row], among, time, 0, out);
        }
    }

    #[inline(always)]
    fn set_cost(&self, row: &mut Row, index: u32, byte: u8, out: &mut Output) {
        if row.cost != byte && class_of(std::mem::replace(&mut row.cost, byte)) != class_of(byte) && self.journals {
            out.journal.push(Change::Cost(index, class_of(byte)));
        }
    }

    #[cold]
    fn note_slow(&self, row: &Row, among: usize, time: u64, ago: u64, out: &mut Output) {
        let (key, sure, [time, ago]) =
            (row.key(), time.saturating_sub(self.meter.grain), [time, ago].map(Duration::from_nanos));
        if sure >= SLOW {
            out.slowest.add(SlowTick { key, time, among });
        }
        if sure >= SLOW && sure as f32 > FAR_SLOWER * self.pace.usual_time {
            hemiola_trace::past_zone(format_args!("slow tick: {} #{}", self.around.name, key.slot), time, ago);
        }
    }

    #[inline(always)]
    fn count(&self, &Run { start, len, elapsed }: &Run, first: &Row, progress: &mut Progress, out: &mut Output) {
        if elapsed == 0 {
            progress.extra_slices += len as usize;
        } else {
            progress.ticked += len as usize;
        }
        progress.oldest_wait = progress.oldest_wait.max(elapsed);
        progress.overdue += if elapsed > self.max_wait { len as usize } else { 0 };
        if self.logs {
            progress.given = progress.given.wrapping_add(elapsed.wrapping_mul(len.into()));
            match out.log.last_mut() {
                Some(last) if last.start + last.len == start => last.len += len,
                _ => out.log.push(Ticked { start, len, slot: first.key().slot }),
            }
        }
    }

    fn tick_in_steps(&self, call: &Call<'_>, out: &mut Output, kernel: &mut dyn Kernel, progress: &mut Progress) {
        kernel.tick(&Call { runs: &[], ..*call }, out);
        let mut step = |run: Run, time: u64, out: &mut Output| {
            out.requests.stopped = false;
            kernel.tick(&Call { runs: &[run], ahead: &[], time, watch: None, ..*call }, out);
            out.requests.stopped
        };
        for run in call.runs {
            let (steps, covered, cut_off) = self.steps.divide(run.elapsed);
            let rest = run.elapsed - covered - cut_off;
            progress.dropped = progress.dropped.max(cut_off);
            progress.lost += u128::from(cut_off) * u128::from(run.len);
            if steps == 1 && rest == 0 && self.slices {
                step(Run { elapsed: covered, ..*run }, self.now, out);
            } else {
                // Several steps go one object at a time, so that one can stop after removing itself.
                for row in run.rows() {
                    let mut left = covered;
                    for steps_left in (1..=steps).rev() {
                        let elapsed = left / steps_left;
                        left -= elapsed;
                        if step(Run { start: row as u32, len: 1, elapsed }, self.now - rest - left, out) {
                            break;
                        }
                    }
                    out.unspent.extend((left + rest > 0).then_some((row as u32, left + rest)));
                }
            }
            if call.watch.is_some_and(|watch| !watch.lap(out.requests.charge)) {
                break;
            }
        }
    }
}

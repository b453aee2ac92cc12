//! Handing out several ticks in one call, for callers whom a call costs much.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use arrayvec::ArrayVec;
use hemiola_jobs::prefetch;

use super::Table;
use crate::rank::Change;
use crate::schedule::batch::kernel::Objects;
use crate::schedule::batch::parallel::Shared;
use crate::schedule::batch::{Call, Output, Run};
use crate::schedule::roster::FRESH;
use crate::schedule::step::Step;

/// The nanoseconds that a batch is expected to take under a budget of time. A call from native code is small beside it.
const BATCH_TIME: f64 = 2_000.0;
const MAX: usize = 64;

/// Some objects that tick in one call of [`Table::turn_batches`].
pub struct Batch<'a, 'b, T> {
    /// Indices into `objects`, each with its elapsed time.
    ticks: &'b [(usize, u64)],
    objects: &'b mut [T],
    step: &'b mut Step<'a>,
}

impl<'a, T> Batch<'a, '_, T> {
    /// Visits the objects, in the same order each time.
    #[inline]
    pub fn for_each(&mut self, mut visit: impl FnMut(&mut T, &mut Step<'a>)) {
        for &(index, elapsed) in self.ticks {
            self.step.move_to(index, 1, elapsed);
            visit(&mut self.objects[index], self.step);
        }
    }
}

impl<T: Send> Table<T> {
    /// As [`turn_parallel`](Self::turn_parallel), with up to `most` objects in each call of `tick`, and never over 64.
    /// It is for a border to another language. `fetch` is shown each scattered object a little earlier, to [`prefetch`]
    /// what it stands for.
    ///
    /// Under a count, the same objects tick as in any other turn. Under a budget of time, the clock is read between
    /// batches, which are expected to take 2 µs. An object that is new or has a cost of its own comes alone, and so do those
    /// of a slow batch at their next ticks. A slow batch is reported as a slow tick of its first object, and a panic
    /// affects all of it.
    pub fn turn_batches(
        &mut self,
        most: usize,
        fetch: impl Fn(&T) + Sync,
        tick: impl Fn(&mut Batch<'_, '_, T>) + Sync,
    ) {
        if self.schedule.awaits_turn() {
            let most = most.clamp(1, MAX);
            let fitting = (BATCH_TIME / self.schedule.time_per_tick()) as usize;
            let sizes = Sizes { most, watched: if self.settings().is_timed() { fitting.min(most) } else { 1 } };
            let tick = |call: &Call<'_>, (objects, ()): Objects<'_, T, ()>, out: &mut Output| {
                tick_batches(call, objects, out, sizes, &fetch, &tick);
            };
            let kernel = &mut Shared { objects: (&mut self.objects, &mut ()), lanes: &mut self.lanes, tick };
            self.schedule.take_turn(&mut self.schedule.common().stopwatch.now(), None, kernel);
            self.end_turn();
        }
    }
}

/// The most objects in a batch, and the most runs in one whose time or charges are watched.
#[derive(Clone, Copy)]
struct Sizes {
    most: usize,
    watched: usize,
}

fn tick_batches<T>(
    call: &Call<'_>,
    objects: &mut [T],
    Output { requests, journal, .. }: &mut Output,
    sizes: Sizes,
    fetch: impl Fn(&T),
    tick: impl Fn(&mut Batch<'_, '_, T>),
) {
    let (rows, first_row) = call.rows;
    let own = |row: &u32| Some((*row as usize).wrapping_sub(first_row)).filter(|&index| index < rows.len());
    // An object has to arrive before `fetch` can read it, so those that are not needed at once wait for the ticks.
    let (at_once, later) = call.ahead.split_at(call.ahead.len().saturating_sub(call.runs.len()));
    for index in call.ahead.iter().filter_map(own) {
        prefetch(&objects[index]);
        prefetch(&rows[index]);
    }
    at_once.iter().filter_map(own).for_each(|index| fetch(&objects[index]));

    let mut step = Step::new(call.around, call.rows, requests, call.time);
    let is_usual = |run: &&Run| {
        let row = &rows[run.start as usize - first_row];
        row.cost == 0 && row.flags & FRESH == 0
    };
    let (mut done, mut ticks) = (0, ArrayVec::<_, MAX>::new());
    if let Some(watch) = call.watch {
        watch.lap(step.requests.charge);
    }
    while done < call.runs.len() {
        let rest = &call.runs[done..];
        let len =
            call.watch.map_or(rest.len(), |_| rest.iter().take(sizes.watched).take_while(is_usual).count().max(1));
        let mut hand_out = |ticks: &mut ArrayVec<_, MAX>| {
            let batch = &mut Batch { ticks, objects, step: &mut step };
            if let Err(payload) = catch_unwind(AssertUnwindSafe(|| tick(batch))) {
                step.recover(payload);
            }
            ticks.clear();
        };
        for run in &rest[..len] {
            for row in run.rows() {
                if ticks.len() == sizes.most {
                    hand_out(&mut ticks);
                }
                ticks.push((row - first_row, run.elapsed));
            }
        }
        hand_out(&mut ticks);
        done += len;
        if call.watch.is_some_and(|watch| !watch.lap_together(len, step.requests.charge)) {
            break;
        }
    }

    later.iter().filter_map(own).for_each(|index| fetch(&objects[index]));
    if call.journals {
        call.runs[..done].iter().flat_map(Run::rows).for_each(|row| journal.push(Change::ticked(row, None)));
    }
}

impl<T> fmt::Debug for Batch<'_, '_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batch").field("len", &self.ticks.len()).finish_non_exhaustive()
    }
}

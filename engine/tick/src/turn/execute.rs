//! Calling the user's tick function for a chunk. As little as possible is generic, since it is compiled for each type.

use std::ops::Range;

use hemiola_jobs::prefetch;

use super::Cost;
use crate::context::{Outbox, Surroundings};
use crate::rank::Change;
use crate::roster::Run;
use crate::{Context, PriorityInput, Steps};

/// How many objects are prefetched at once, a burst ahead of their ticks. A prefetch that misses the TLB stalls until the
/// page is found, and several page walks overlap only if they start together.
const BURST: usize = 8;

/// Ticks that have been booked, and what they need apart from their objects.
#[derive(Clone, Copy)]
pub(crate) struct Chunk<'a> {
    pub runs: &'a [Run],
    pub around: Surroundings<'a>,
    /// The rows that the next chunk will book. They are prefetched among the ticks.
    pub upcoming: &'a [u32],
    pub cost: &'a Cost,
    pub now: u64,
    pub steps: Steps,
    pub slices: bool,
}

/// Where ticks leave their results.
pub(crate) struct Results<'a, T> {
    pub out: &'a mut Outbox<T>,
    pub journal: Option<&'a mut Vec<Change>>,
}

/// One step for each of some runs, as long as its `elapsed`.
struct Call<'a> {
    runs: &'a [Run],
    /// Runs to prefetch first.
    ahead: &'a [Run],
    /// The set's time at the end of the step.
    time: u64,
}

impl Chunk<'_> {
    /// Ticks the parts of the runs that lie in `objects`, which begins at `first_row`. Returns the most time that an
    /// object lost. `tick` is inlined, since in a ranked set nearly every run is a lone object, and the
    /// instructions between two ticks decide how far the processor overlaps them.
    #[inline]
    pub fn tick<W: ?Sized, T: 'static>(
        &self,
        (objects, first_row): (&mut [T], usize),
        Results { out, mut journal }: Results<'_, T>,
        input: impl Fn(&T) -> Option<PriorityInput>,
        world: &mut W,
        tick: impl Fn(&mut T, &mut W, &mut Context<'_, T>),
        tick_slice: impl Fn(&mut [T], &mut W, &mut Context<'_, T>),
    ) -> u64 {
        let within = first_row..first_row + objects.len();
        self.each_call(within.clone(), &mut |call| {
            let (around, objects, mut journal) = (self.around, &mut *objects, journal.as_deref_mut());
            for run in call.ahead {
                objects.get((run.start as usize).wrapping_sub(first_row)).into_iter().for_each(prefetch);
            }
            out.stopped = false;
            for run in call.runs {
                if run.len == 1 {
                    let row = run.start as usize;
                    let object = &mut objects[row - first_row];
                    tick(object, world, Context::new(around, out, call.time).move_to(row, run.elapsed));
                    journal.iter_mut().for_each(|journal| journal.push(Change::ticked(row, input(object))));
                } else {
                    let rows = run.rows_within(&within);
                    let objects = &mut objects[rows.start - first_row..rows.end - first_row];
                    tick_slice(objects, world, Context::new(around, out, call.time).move_to(rows.start, run.elapsed));
                    if let Some(journal) = &mut journal {
                        journal.extend(rows.zip(&*objects).map(|(row, object)| Change::ticked(row, input(object))));
                    }
                }
            }
            out.stopped
        })
    }

    /// `call` returns whether an object has stopped itself.
    fn each_call(&self, within: Range<usize>, call: &mut dyn FnMut(&Call<'_>) -> bool) -> u64 {
        let mut dropped = 0;
        for (runs, start) in self.runs.chunks(BURST).zip((0..).step_by(BURST)) {
            let first = if start == 0 { 1 } else { start + BURST };
            let ahead = self.runs.get(first..self.runs.len().min(start + 2 * BURST)).unwrap_or_default();
            let upcoming = self.upcoming.iter().skip(start).take(BURST);
            upcoming.filter_map(|&row| self.around.rows.get(row as usize)).for_each(prefetch);
            if self.slices && matches!(self.steps, Steps::Whole) {
                call(&Call { runs, ahead, time: self.now });
            } else {
                call(&Call { runs: &[], ahead, time: self.now });
                dropped = runs.iter().map(|run| self.in_steps(run, &within, call)).fold(dropped, u64::max);
            }
        }
        dropped
    }

    /// Returns the most time that an object lost.
    fn in_steps(&self, run: &Run, within: &Range<usize>, call: &mut dyn FnMut(&Call<'_>) -> bool) -> u64 {
        let (steps, covered) = self.steps.divide(run.elapsed);
        let mut dropped = run.elapsed - covered;
        if steps == 1 && self.slices {
            call(&Call { runs: &[Run { elapsed: covered, ..*run }], ahead: &[], time: self.now });
            return dropped;
        }
        // Several steps go one object at a time, so that one can stop after removing itself.
        for row in run.rows_within(within) {
            let mut left = covered;
            for steps_left in (1..=steps).rev() {
                let elapsed = if steps_left == 1 { left } else { left / steps_left };
                left -= elapsed;
                if call(&Call {
                    runs: &[Run { start: row as u32, len: 1, elapsed }],
                    ahead: &[],
                    time: self.now - left,
                }) {
                    dropped = dropped.max(left);
                    break;
                }
            }
        }
        dropped
    }
}

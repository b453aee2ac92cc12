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
const BURST: usize = 16;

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

/// One step for some neighbouring rows.
struct Call<'a> {
    rows: Range<usize>,
    /// Runs to prefetch first.
    ahead: &'a [Run],
    step: u64,
    /// The time that their further steps cover.
    left: u64,
}

impl Chunk<'_> {
    /// Ticks the parts of the runs that lie in `objects`, which begins at `first_row`. Returns the most time that an
    /// object lost. Unless the set ticks slices, `tick` gets one object at a time.
    #[inline]
    pub fn tick<T: 'static>(
        &self,
        (objects, first_row): (&mut [T], usize),
        Results { out, mut journal }: Results<'_, T>,
        input: impl Fn(&T) -> Option<PriorityInput>,
        mut tick: impl FnMut(&mut [T], &mut Context<'_, T>),
    ) -> u64 {
        self.each_call(first_row..first_row + objects.len(), &mut |call| {
            for run in call.ahead {
                objects.get((run.start as usize).wrapping_sub(first_row)).into_iter().for_each(prefetch);
            }
            let objects = &mut objects[call.rows.start - first_row..call.rows.end - first_row];
            out.stopped = false;
            tick(objects, &mut Context::new(self.around, out, call.rows.start, (call.step, self.now - call.left)));
            if let Some(journal) = &mut journal {
                for (row, object) in call.rows.clone().zip(&*objects) {
                    journal.push(Change::ticked(row, input(object)));
                }
            }
            out.stopped
        })
    }

    /// `call` returns whether an object has stopped itself.
    fn each_call(&self, within: Range<usize>, call: &mut dyn FnMut(&Call<'_>) -> bool) -> u64 {
        let mut dropped = 0;
        for (position, run) in self.runs.iter().enumerate() {
            let mut ahead = &[][..];
            if position % BURST == 0 {
                let first = if position == 0 { 1 } else { position + BURST };
                ahead = self.runs.get(first..self.runs.len().min(position + 2 * BURST)).unwrap_or_default();
                let upcoming = self.upcoming.iter().skip(position).take(BURST);
                upcoming.filter_map(|&row| self.around.rows.get(row as usize)).for_each(prefetch);
            }
            let rows = run.rows().start.max(within.start)..run.rows().end.min(within.end);
            let (steps, covered) = self.steps.divide(run.elapsed);
            dropped = dropped.max(run.elapsed - covered);
            if steps == 1 && self.slices {
                call(&Call { rows, ahead, step: covered, left: 0 });
                continue;
            }
            // Several steps go one object at a time, so that one can stop after removing itself.
            for row in rows {
                let mut left = covered;
                for steps_left in (1..=steps).rev() {
                    let step = if steps_left == 1 { left } else { left / steps_left };
                    left -= step;
                    if call(&Call { rows: row..row + 1, ahead: std::mem::take(&mut ahead), step, left }) {
                        dropped = dropped.max(left);
                        break;
                    }
                }
            }
        }
        dropped
    }
}

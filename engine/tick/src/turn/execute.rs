//! Calling the user's tick function for a chunk. As little as possible is generic, since it is compiled for each type.

use std::ops::Range;

use hemiola_jobs::prefetch;

use super::Cost;
use crate::context::Outbox;
use crate::rank::Change;
use crate::roster::{Row, Run};
use crate::views::Boards;
use crate::{Context, PriorityInput, Steps};

/// How many runs ahead an object is prefetched.
const AHEAD: usize = 4;

/// Ticks that have been booked, and what they need apart from their objects.
#[derive(Clone, Copy)]
pub(crate) struct Chunk<'a> {
    pub runs: &'a [Run],
    pub rows: &'a [Row],
    pub boards: &'a Boards,
    pub cost: &'a Cost,
    pub set: u16,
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
struct Call {
    rows: Range<usize>,
    /// A row that ticks soon.
    ahead: usize,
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
        let Self { rows, boards, set, now, .. } = *self;
        let mut cx = Context { dt: 0.0, step: 0, time: now, index: 0, set, rows, boards, out };
        self.each_call(first_row..first_row + objects.len(), &mut |call| {
            if let Some(object) = objects.get(call.ahead.wrapping_sub(first_row)) {
                prefetch(object);
            }
            let objects = &mut objects[call.rows.start - first_row..call.rows.end - first_row];
            (cx.index, cx.step, cx.time, cx.out.stopped) = (call.rows.start, call.step, now - call.left, false);
            cx.dt = (call.step as i64 as f64 * 1e-9) as f32;
            tick(objects, &mut cx);
            if let Some(journal) = &mut journal {
                for (row, object) in call.rows.clone().zip(&*objects) {
                    journal.push(Change::ticked(row, input(object)));
                }
            }
            cx.out.stopped
        })
    }

    /// `call` returns whether an object has stopped itself.
    fn each_call(&self, within: Range<usize>, call: &mut dyn FnMut(&Call) -> bool) -> u64 {
        let mut dropped = 0;
        for (position, run) in self.runs.iter().enumerate() {
            let ahead = self.runs.get(position + AHEAD).unwrap_or(run).start as usize;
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
                    if call(&Call { rows: row..row + 1, ahead, step, left }) {
                        dropped = dropped.max(left);
                        break;
                    }
                }
            }
        }
        dropped
    }
}

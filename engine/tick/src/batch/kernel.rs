//! Calling the game's tick function. This is compiled for each type, so it is brief.

use std::panic::{AssertUnwindSafe, catch_unwind};

use hemiola_jobs::prefetch;

use super::work::{Batch, Call, Kernel, Output, Progress};
use crate::context::Context;
use crate::priority::PriorityInput;
use crate::rank::Change;
use crate::schedule::roster::Row;

/// The objects that one thread has, and where what they spawn goes.
pub(crate) type Objects<'a, T> = (&'a mut [T], &'a mut Vec<T>);

/// Ticks a call's runs. `tick` is inlined, since in a ranked set nearly every run is a lone object, and the instructions
/// between two ticks decide how far the processor overlaps them.
#[inline(always)]
pub(crate) fn tick_runs<W: ?Sized, T: 'static>(
    call: &Call<'_>,
    (objects, spawned): Objects<'_, T>,
    Output { requests, journal, .. }: &mut Output,
    world: &mut W,
    input: impl Fn(&T) -> Option<PriorityInput>,
    tick: impl Fn(&mut T, &mut W, &mut Context<'_, T>),
    tick_slice: impl Fn(&mut [T], &mut W, &mut Context<'_, T>),
) {
    let first_row = call.rows.1;
    call.ahead.iter().filter_map(|&row| objects.get((row as usize).wrapping_sub(first_row))).for_each(prefetch);
    let mut cx = Context::new(call.around, call.rows, (requests, spawned), call.time);
    for run in call.runs {
        let (mut start, end) = (run.rows().start - first_row, run.rows().end - first_row);
        while start < end {
            cx.move_to(start, end - start, run.elapsed);
            let outcome = catch_unwind(AssertUnwindSafe(|| match &mut objects[start..end] {
                [object] => tick(object, world, &mut cx),
                objects => tick_slice(objects, world, &mut cx),
            }));
            start = outcome.map_or_else(|payload| cx.recover(payload), |()| end);
        }
    }
    if call.journals {
        for run in call.runs {
            requests.panic.for_each(run.rows(), |row| {
                journal.push(Change::ticked(row, input(&objects[row - first_row])));
            });
        }
    }
}

/// A kernel that stays on its thread.
pub(crate) struct Serial<'a, T, F> {
    pub objects: Objects<'a, T>,
    pub tick: F,
}

impl<T, F: FnMut(&Call<'_>, Objects<'_, T>, &mut Output)> Kernel for Serial<'_, T, F> {
    fn tick(&mut self, call: &Call<'_>, out: &mut Output) {
        (self.tick)(call, (self.objects.0, self.objects.1), out);
    }

    fn share(&mut self, batch: &Batch<'_>, _: usize, rows: &mut [Row], out: &mut Output) -> Progress {
        batch.run((rows, 0), out, self)
    }
}

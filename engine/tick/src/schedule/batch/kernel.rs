//! Calling the game's tick function. This is compiled for each type, so it is brief.

use std::panic::{AssertUnwindSafe, catch_unwind};

use hemiola_jobs::prefetch;

use super::work::{Batch, Call, Kernel, Output, Progress};
use crate::priority::PriorityInput;
use crate::rank::Change;
use crate::schedule::roster::Row;
use crate::schedule::step::{HasStep, Step};

/// The objects that one thread has, and where the owner has their ticks leave things.
pub(crate) type Objects<'a, T, X> = (&'a mut [T], &'a mut X);

/// Ticks a call's runs. `tick` is inlined, since in a ranked set nearly every run is a lone object, and the instructions
/// between two ticks decide how far the processor overlaps them.
#[inline(always)]
pub(crate) fn tick_runs<'a, T, C: HasStep<'a>>(
    call: &Call<'a>,
    objects: &mut [T],
    Output { requests, journal, .. }: &'a mut Output,
    context: impl FnOnce(Step<'a>) -> C,
    input: impl Fn(&T) -> Option<PriorityInput>,
    mut tick: impl FnMut(&mut [T], &mut C),
) {
    let (first_row, mut runs) = (call.rows.1, call.runs);
    let fetch = |objects: &[T], row: u32| {
        let index = (row as usize).wrapping_sub(first_row);
        objects.get(index).inspect(|object| prefetch(*object));
        call.rows.0.get(index).inspect(|row| prefetch(*row));
    };
    // A prefetch stalls until its page is found. One behind each tick does so while that tick is still running.
    let (at_once, between) = call.ahead.split_at(call.ahead.len().saturating_sub(runs.len()));
    at_once.iter().for_each(|&row| fetch(objects, row));
    let mut cx = context(Step::new(call.around, call.rows, requests, call.time));
    if let Some(watch) = call.watch {
        watch.lap(cx.step().requests.charge);
    }
    for (number, run) in call.runs.iter().enumerate() {
        let (mut start, end) = (run.rows().start - first_row, run.rows().end - first_row);
        while start < end {
            cx.step().move_to(start, end - start, run.elapsed);
            let outcome = catch_unwind(AssertUnwindSafe(|| tick(&mut objects[start..end], &mut cx)));
            start = outcome.map_or_else(|payload| cx.step().recover(payload), |()| end);
        }
        between.get(number).inspect(|&&row| fetch(objects, row));
        if call.watch.is_some_and(|watch| !watch.lap(cx.step().requests.charge)) {
            runs = &runs[..=number];
            break;
        }
    }
    if call.journals {
        for run in runs {
            cx.step().requests.panic.for_each(run.rows(), |row| {
                journal.push(Change::ticked(row, input(&objects[row - first_row])));
            });
        }
    }
}

/// A kernel that stays on its thread.
pub(crate) struct Serial<'a, T, X, F> {
    pub objects: Objects<'a, T, X>,
    pub tick: F,
}

impl<T, X, F: FnMut(&Call<'_>, Objects<'_, T, X>, &mut Output)> Kernel for Serial<'_, T, X, F> {
    fn tick(&mut self, call: &Call<'_>, out: &mut Output) {
        (self.tick)(call, (self.objects.0, self.objects.1), out);
    }

    fn share(&mut self, batch: &Batch<'_>, _: usize, rows: &mut [Row], out: &mut Output) -> Progress {
        batch.run((rows, 0), out, self)
    }
}

//! Calling the user's tick function for a chunk, on one thread or several.

use std::time::Duration;

use hemiola_jobs::{Jobs, prefetch};

use super::Cost;
use crate::context::Outbox;
use crate::rank::Change;
use crate::roster::{Row, Run};
use crate::views::Boards;
use crate::{Context, PriorityInput, Steps};

/// How many runs ahead an object is prefetched.
const AHEAD: usize = 4;
const MAX_PIECES: usize = 64;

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

/// The results of one piece of a parallel loop, on cache lines of their own.
#[repr(align(128))]
pub(crate) struct Lane<T> {
    out: Outbox<T>,
    journal: Vec<Change>,
    dropped: u64,
}

struct Piece<'a, T> {
    objects: &'a mut [T],
    first_row: usize,
    runs: &'a [Run],
    lane: &'a mut Lane<T>,
}

impl Chunk<'_> {
    /// Ticks the parts of the runs that lie in `objects`, which begins at `first_row`. Returns the most time that an
    /// object lost.
    #[inline]
    pub fn tick<T: 'static>(
        &self,
        (objects, first_row): (&mut [T], usize),
        mut results: Results<'_, T>,
        input: impl Fn(&T) -> Option<PriorityInput>,
        mut tick: impl FnMut(&mut [T], &mut Context<'_, T>),
    ) -> u64 {
        let fetch = |objects: &[T], run: &Run| {
            if let Some(object) = objects.get((run.start as usize).wrapping_sub(first_row)) {
                prefetch(object);
            }
        };
        self.runs.iter().take(AHEAD).skip(1).for_each(|run| fetch(objects, run));
        let Self { rows, boards, set, now, .. } = *self;
        let mut cx =
            Context { dt: 0.0, elapsed: Duration::ZERO, time: now, index: 0, set, rows, boards, out: results.out };
        let mut dropped = 0;
        for (position, run) in self.runs.iter().enumerate() {
            if let Some(next) = self.runs.get(position + AHEAD) {
                fetch(objects, next);
            }
            let start = run.rows().start.max(first_row);
            let end = run.rows().end.min(first_row + objects.len());
            let slice = &mut objects[start - first_row..end - first_row];
            let (steps, covered) = self.steps.divide(run.elapsed);
            dropped = dropped.max(run.elapsed - covered);

            // Several steps go one object at a time, so that one can stop after removing itself.
            let stride = if steps == 1 { slice.len().max(1) } else { 1 };
            for (number, part) in slice.chunks_mut(stride).enumerate() {
                cx.index = start + number;
                cx.out.stopped = false;
                let mut left = covered;
                for steps_left in (1..=steps).rev() {
                    let step = if steps_left == 1 { left } else { left / steps_left };
                    left -= step;
                    cx.elapsed = Duration::from_nanos(step);
                    cx.dt = cx.elapsed.as_secs_f32();
                    cx.time = now - left;
                    tick(part, &mut cx);
                    if cx.out.stopped {
                        dropped = dropped.max(left);
                        break;
                    }
                }
            }
            if let Some(journal) = &mut results.journal {
                journal.extend(slice.iter().enumerate().map(|(i, object)| Change::ticked(start + i, input(object))));
            }
        }
        dropped
    }

    /// As [`tick`](Self::tick) on the whole set, in parallel loops where they pay, with the results in the same order.
    /// `tick` is that method, bound to the set's type.
    pub fn tick_parallel<T: Send + 'static>(
        &self,
        (objects, lanes): (&mut [T], &mut Vec<Lane<T>>),
        mut results: Results<'_, T>,
        jobs: &Jobs,
        tick: impl Fn(&Chunk<'_>, (&mut [T], usize), Results<'_, T>) -> u64 + Sync,
    ) -> u64 {
        let mut dropped = 0;
        // Only ascending rows can be cut into separate slices.
        for runs in self.runs.chunk_by(|a, b| a.start < b.start) {
            let ticks = runs.iter().map(|run| run.len as usize).sum();
            let count = self.cost.pieces(ticks, jobs.workers() + 1).min(MAX_PIECES);
            if count <= 1 {
                let results = Results { out: results.out, journal: results.journal.as_deref_mut() };
                dropped = dropped.max(tick(&Chunk { runs, ..*self }, (objects, 0), results));
                continue;
            }
            if lanes.len() < count {
                lanes.resize_with(count, || Lane { out: Outbox::default(), journal: Vec::new(), dropped: 0 });
            }
            let journalled = results.journal.is_some();
            jobs.for_each(&mut cut(objects, runs, ticks, &mut lanes[..count])[..count], |piece| {
                let Some(Piece { objects, first_row, runs, lane }) = piece else { return };
                let results = Results { out: &mut lane.out, journal: journalled.then_some(&mut lane.journal) };
                lane.dropped = tick(&Chunk { runs, ..*self }, (objects, *first_row), results);
            });
            for lane in &mut lanes[..count] {
                dropped = dropped.max(lane.dropped);
                results.out.mail.append(&mut lane.out.mail);
                results.out.spawned.append(&mut lane.out.spawned);
                if let Some(journal) = &mut results.journal {
                    journal.append(&mut lane.journal);
                }
            }
        }
        dropped
    }
}

/// Cuts ascending runs of `ticks` rows in all into an equal piece for each lane. A run may straddle pieces.
fn cut<'a, T>(
    mut objects: &'a mut [T],
    runs: &'a [Run],
    ticks: usize,
    lanes: &'a mut [Lane<T>],
) -> [Option<Piece<'a, T>>; MAX_PIECES] {
    let mut pieces = [const { None }; MAX_PIECES];
    let (count, mut first_row, mut run, mut ticks_before_run) = (lanes.len(), 0, 0, 0);
    for (number, lane) in lanes.iter_mut().enumerate() {
        let (first_run, goal) = (run, ticks * (number + 1) / count);
        while ticks_before_run + (runs[run].len as usize) < goal {
            ticks_before_run += runs[run].len as usize;
            run += 1;
        }
        let end = runs[run].start as usize + goal - ticks_before_run;
        let (own, rest) = std::mem::take(&mut objects).split_at_mut(end - first_row);
        pieces[number] = Some(Piece { objects: own, first_row, runs: &runs[first_run..=run], lane });
        (objects, first_row) = (rest, end);
        if end == runs[run].rows().end {
            ticks_before_run += runs[run].len as usize;
            run += 1;
        }
    }
    pieces
}

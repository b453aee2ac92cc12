//! The long tasks' part of a turn: half of it while other objects are due, and then whatever those leave.

use super::spender::{Limit, Spender};
use crate::batch::{Filter, Source};
use crate::settings::Budget;

/// The most long tasks in one batch.
const BATCH: usize = 256;
/// The most slices that a long task gets in a turn with no budget, so that one which never ends cannot hang the frame. The
/// second bounds them under a stopwatch that stands still.
const UNBUDGETED_SLICES: usize = 1024;
const MAX_SLICES: usize = 1 << 20;
/// The most shares that tasks can owe, which bounds how long they then wait.
const MAX_DEBT: u64 = 16;

/// The tasks' half of a turn, in nanoseconds under a budget of time, or else in ticks.
pub(super) struct TaskShare {
    half: u64,
    /// What earlier turns overran it by, and what this one has used.
    debt: u64,
    used: u64,
}

impl TaskShare {
    /// Serves the tasks that were waiting when the turn began.
    pub fn begin(spender: &mut Spender<'_>, limit: Limit, scratch: &mut Vec<u32>) -> Self {
        let half = match limit.deadline {
            Some(deadline) => deadline.saturating_sub(*spender.mark).div_ceil(2),
            None if spender.settings.budget == Budget::None => 0,
            None => limit.count.saturating_sub(spender.count).div_ceil(2) as u64,
        };
        let mut share = Self { half, debt: spender.tasks.debt, used: 0 };
        loop {
            share.serve(spender, limit, scratch);
            // A tick that is too slow to fit must run some time, and the start of a turn has the most room.
            let early = limit.deadline.is_some() && share.left() > 0 && share.used <= half / 8;
            let one = Limit { deadline: None, count: spender.count + 1 };
            if !early || share.serve_batch(spender, one, scratch) == 0 {
                return share;
            }
        }
    }

    fn left(&self) -> u64 {
        self.half.saturating_sub(self.debt.saturating_add(self.used))
    }

    /// Serves tasks until the share or the turn is used up.
    pub fn serve(&mut self, spender: &mut Spender<'_>, turn: Limit, scratch: &mut Vec<u32>) {
        while let left @ 1.. = self.left() {
            let limit = match turn.deadline {
                Some(deadline) => Limit { deadline: Some(deadline.min(*spender.mark + left)), ..turn },
                None => Limit { count: turn.count.min(spender.count.saturating_add(left as usize)), ..turn },
            };
            if self.serve_batch(spender, limit, scratch) == 0 {
                break;
            }
        }
    }

    /// If other objects have had to wait, later turns make up to them for what the tasks took beyond their half.
    pub fn end(self, spender: &mut Spender<'_>, turn: Limit) {
        let debt = self.debt.saturating_add(self.used).saturating_sub(self.half);
        let others_wait = debt > 0 && spender.room(turn) == 0 && spender.tally.ticked < spender.roster.awake();
        spender.tasks.debt = if others_wait { debt.min(self.half.saturating_mul(MAX_DEBT)) } else { 0 };
    }

    fn serve_batch(&mut self, spender: &mut Spender<'_>, limit: Limit, scratch: &mut Vec<u32>) -> usize {
        let (mark, count) = (*spender.mark, spender.count);
        let served = serve_batch(spender, limit, BATCH, scratch);
        let timed = spender.tally.budget.is_some();
        let used = if timed { spender.mark.saturating_sub(mark) } else { (spender.count - count) as u64 };
        self.used = self.used.saturating_add(used.max(served as u64));
        served
    }
}

/// Serves tasks, in laps of the queue, until none is left or the limit is reached.
pub(super) fn serve_all(spender: &mut Spender<'_>, limit: Limit, scratch: &mut Vec<u32>) {
    for _ in 0..if spender.settings.budget == Budget::None { UNBUDGETED_SLICES } else { MAX_SLICES } {
        let mut lap = spender.tasks.len();
        loop {
            let served = serve_batch(spender, limit, lap.min(BATCH), scratch);
            lap = lap.saturating_sub(served);
            match (served, lap) {
                (0, _) => return,
                (_, 0) => break,
                _ => {}
            }
        }
    }
}

/// Runs up to `most` tasks from the front of the queue, and returns how far it came.
fn serve_batch(spender: &mut Spender<'_>, limit: Limit, most: usize, scratch: &mut Vec<u32>) -> usize {
    if spender.tasks.len() == 0 {
        return 0;
    }
    scratch.clear();
    spender.tasks.peek(spender.roster, most.min(spender.room(limit)), scratch);
    let progress = spender.spend(&Source::List(scratch), Filter { again: true, ..Filter::before(0) }, limit, false);
    spender.tasks.pop(spender.roster, progress.done);
    spender.queue_tasks();
    progress.reached
}

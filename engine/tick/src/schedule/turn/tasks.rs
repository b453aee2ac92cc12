//! The long tasks' part of a turn: half of it while other objects are due, and then whatever those leave.

use super::spender::Spender;
use crate::schedule::batch::{Filter, Limit, Source};
use crate::settings::Unit;

/// The most long tasks in one batch.
const BATCH: usize = 256;
/// The most slices that a long task gets in a turn with no budget, so that one which never ends cannot hang the frame. The
/// second bounds them under a stopwatch that stands still.
const UNBUDGETED_SLICES: usize = 1024;
const MAX_SLICES: usize = 1 << 20;
/// The most shares that tasks can owe, which bounds how long they then wait.
const MAX_DEBT: u64 = 16;

/// The tasks' share of a turn, in the unit of its budget.
pub(super) struct TaskShare {
    share: u64,
    /// What earlier turns overran it by, and what this one has used.
    debt: u64,
    pub used: u64,
}

impl TaskShare {
    /// Serves the tasks that were waiting when the turn began. If the set is `entitled` to progress, the first runs
    /// whatever it costs: a slice that is too long to fit must run some time, and the start of a turn has the most room.
    #[inline]
    pub fn begin(
        spender: &mut Spender<'_>,
        limit: Limit,
        (part, entitled): (f64, bool),
        scratch: &mut Vec<u32>,
    ) -> Self {
        let room =
            if spender.meter.unit == Unit::Unlimited { 0 } else { limit.aim.saturating_sub(spender.meter.spent()) };
        let mut share =
            Self { share: (room as i64 as f64 * part + 0.5) as i64 as u64, debt: spender.tasks.debt, used: 0 };
        share.serve(spender, limit, scratch);
        if entitled && share.used == 0 && share.debt < share.share.max(1) && spender.meter.unit != Unit::Unlimited {
            let before = (spender.tally.ticked, spender.tally.ticking);
            share.serve_batch(spender, Limit::NONE, 1, scratch);
            spender.count_as_forced_past(limit, before);
        }
        share
    }

    /// Serves tasks until the share or the turn is used up.
    #[inline]
    pub fn serve(&mut self, spender: &mut Spender<'_>, turn: Limit, scratch: &mut Vec<u32>) {
        while spender.tasks.len() > 0
            && let left @ 1.. = self.share.saturating_sub(self.debt.saturating_add(self.used))
        {
            // Reaching the end of their share does not show that the turn was too short.
            let (stopped, limit) = (spender.stopped, Limit { aim: turn.aim.min(spender.meter.spent() + left), ..turn });
            let served = self.serve_batch(spender, limit, BATCH, scratch);
            spender.stopped = stopped;
            if served == 0 {
                break;
            }
        }
    }

    /// If other objects have had to wait, later turns make up to them for what the tasks took beyond their share.
    #[inline]
    pub fn end(&self, spender: &mut Spender<'_>) {
        let debt = self.debt.saturating_add(self.used).saturating_sub(self.share);
        spender.tasks.debt = if spender.stopped { debt.min(self.share.saturating_mul(MAX_DEBT)) } else { 0 };
    }

    fn serve_batch(&mut self, spender: &mut Spender<'_>, limit: Limit, most: usize, scratch: &mut Vec<u32>) -> usize {
        let before = spender.meter.spent();
        let served = serve_batch(spender, limit, most, scratch);
        self.used = self.used.saturating_add(spender.meter.spent().saturating_sub(before).max(served as u64));
        served
    }
}

/// Serves tasks, in laps of the queue, until none is left or the limit is reached.
pub(super) fn serve_all(spender: &mut Spender<'_>, limit: Limit, scratch: &mut Vec<u32>) {
    for _ in 0..if spender.meter.unit == Unit::Unlimited { UNBUDGETED_SLICES } else { MAX_SLICES } {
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
    spender.tasks.peek(spender.roster, most.min(spender.room(limit).max(1)), scratch);
    let progress = spender.spend(&Source::List(scratch), Filter { again: true, ..Filter::before(0) }, limit, false);
    spender.tasks.pop(spender.roster, progress.done);
    spender.queue_tasks();
    progress.reached
}

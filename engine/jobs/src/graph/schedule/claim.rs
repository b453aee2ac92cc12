//! Which ready nodes a thread takes next.

use std::time::Duration;

use super::{Batch, Cursor, Nodes, Run, Schedule};
use crate::pool::Participant;

/// Before a job, a thread looks into one other queue for each this much of the job's time.
const NANOS_PER_LOOK: u64 = 16_000;
/// Shorter jobs earn looks too, but this many times more slowly.
const SHORT_JOB_DIVISOR: u64 = 4;
/// A thread takes a node from another queue if that node's chain is longer than its own best by more than this.
const CHAIN_MARGIN_NANOS: u64 = 16_000;
/// How long a thread that has run dry before a hub waits for the jobs behind it.
const LINGER: Duration = Duration::from_micros(4);

impl<N: Nodes> Run<'_, N> {
    /// Waits a moment for the jobs behind a hub, since leaving the run and being called back takes longer.
    #[inline(never)]
    pub(super) fn linger(&self, me: &Participant<'_>, cursor: &mut Cursor) -> Option<Batch> {
        let ready = &self.schedule.ready;
        let has_own = || ready.peek(cursor.home).is_some() || cursor.is_owner && ready.peek(ready.pinned()).is_some();
        me.spin_until(LINGER, has_own);
        self.claim(cursor)
    }

    /// Claims the best nodes of this thread's queue, if they too lead to the hub that it owes. That hub cannot be
    /// ready before they end, so the debt delays nothing.
    pub(super) fn claim_before_hub(&self, cursor: &mut Cursor) -> Option<Batch> {
        let (Schedule { plan, ready, hub_after, .. }, (hub, _)) = (self.schedule, cursor.owed?);
        let own = ready.peek(cursor.home).filter(|_| !cursor.is_owner || ready.peek(ready.pinned()).is_none())?;
        let (wanted, nanos) = self.portion(self.best_of(own, cursor), cursor);
        cursor.credit += nanos;
        // All of them, since another thread may take any.
        ready.nodes(wanted, plan).all(|(_, node)| hub_after[node] == Some(hub)).then(|| ready.take(wanted))?
    }

    /// Claims from the game thread's own queue if this is that thread, then from its home, then from any.
    pub(super) fn claim(&self, cursor: &mut Cursor) -> Option<Batch> {
        let ready = &self.schedule.ready;
        loop {
            let seen = match cursor.is_owner.then(|| ready.peek(ready.pinned())).flatten() {
                Some(pinned) => pinned,
                None => self.best_of(ready.peek(cursor.home).or_else(|| ready.peek_any(cursor.home))?, cursor),
            };
            let (wanted, nanos) = self.portion(seen, cursor);
            if let Some(batch) = ready.take(wanted) {
                cursor.credit += nanos;
                return Some(batch);
            }
        }
    }

    /// `seen`, or another queue's head that starts a longer chain. The longer the jobs, the more queues are compared.
    #[inline(always)]
    fn best_of(&self, seen: Batch, cursor: &mut Cursor) -> Batch {
        let Schedule { plan, ready, .. } = self.schedule;
        let looks = (cursor.credit / SHORT_JOB_DIVISOR + plan.allowance(ready.head(seen, plan))) / NANOS_PER_LOOK;
        if looks == 0 { seen } else { self.compare_queues(seen, looks as usize, cursor) }
    }

    #[inline(never)]
    fn compare_queues(&self, seen: Batch, looks: usize, cursor: &mut Cursor) -> Batch {
        let Schedule { plan, ready, .. } = self.schedule;
        let head = |batch| ready.head(batch, plan);
        let (mut best, mut to_beat) = (seen, plan.chains[head(seen)] + CHAIN_MARGIN_NANOS);
        for queue in ready.occupied_homes(cursor.next_look).filter(|&queue| queue != seen.queue()).take(looks) {
            cursor.next_look = (queue + 1) % ready.threads();
            if let Some(other) = ready.peek(queue).filter(|&other| plan.chains[head(other)] > to_beat) {
                (best, to_beat) = (other, plan.chains[head(other)]);
            }
        }
        cursor.credit = 0;
        best
    }

    /// The best node of `seen`, and more if they are short, with their expected time. Half are left if they are
    /// another thread's, or if one is idle.
    #[inline(always)]
    fn portion(&self, seen: Batch, cursor: &Cursor) -> (Batch, u64) {
        let Schedule { plan, ready, .. } = self.schedule;
        let (mut wanted, mut nanos) = (seen, 0);
        wanted.bits = 0;
        let whole = seen.queue() == cursor.home && !cursor.others_idle;
        let most = if whole { u64::BITS } else { seen.bits.count_ones().div_ceil(2) };
        for (bit, node) in ready.nodes(seen, plan).take(most as usize) {
            if wanted.bits != 0 && nanos + plan.allowance(node) >= plan.batch_nanos {
                break;
            }
            (wanted.bits, nanos) = (wanted.bits | bit, nanos + plan.allowance(node));
        }
        (wanted, nanos)
    }
}

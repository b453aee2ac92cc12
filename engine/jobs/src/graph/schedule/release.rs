//! Counting a node as done, and publishing the successors that this makes ready.

use std::sync::atomic::Ordering::{AcqRel, Relaxed};

use super::{Batch, Cursor, Nodes, Ready, Role, Run, Schedule};
use crate::prefetch::prefetch_to_write;

/// The nodes that a thread has made ready since it last told anybody.
#[derive(Default)]
pub(super) struct Freed {
    /// Not yet published.
    pending: Option<Batch>,
    /// A home that has gained a node.
    pub(super) home: Option<usize>,
    /// Whether the game thread's own queue has.
    pub(super) pinned: bool,
}

impl Freed {
    #[inline]
    pub(super) fn add(&mut self, ready: &Ready, node: usize) {
        let bit = ready.bit_of(node);
        if !self.pending.as_mut().is_some_and(|pending| pending.merge(bit)) {
            self.publish(ready);
            self.pending = Some(bit);
        }
    }

    #[inline]
    pub(super) fn publish(&mut self, ready: &Ready) {
        let Some(batch) = self.pending.take() else { return };
        ready.publish(batch);
        if batch.queue() == ready.pinned() {
            self.pinned = true;
        } else {
            self.home = Some(batch.queue());
        }
    }
}

impl<N: Nodes> Run<'_, N> {
    /// Starts fetching the counts that `release` will lower.
    #[inline(never)]
    pub(super) fn prefetch_counts(&self, batch: Batch) {
        let Schedule { plan, ready, waits, .. } = self.schedule;
        for next in ready.nodes(batch, plan).flat_map(|(_, node)| self.shape.successors(node)) {
            if self.shape.waits[next] > 1 && !self.shape.is_hub(next) {
                prefetch_to_write(&waits[next]);
            }
        }
    }

    /// Counts `node` as done for its successors. A hub is counted later, for many nodes at once.
    #[inline]
    pub(super) fn release(&self, node: usize, cursor: &mut Cursor, freed: &mut Freed) {
        let hub = self.schedule.hub_after[node];
        for next in self.shape.successors(node).filter(|&next| Some(next as u32) != hub) {
            self.count_down(next, 1, freed);
        }
        match (hub, &mut cursor.owed) {
            (None, _) => {}
            (Some(hub), Some((owed, count))) if *owed == hub => *count += 1,
            (Some(hub), _) => {
                self.settle(cursor, freed);
                cursor.owed = Some((hub, 1));
            }
        }
    }

    #[inline]
    pub(super) fn settle(&self, cursor: &mut Cursor, freed: &mut Freed) {
        if let Some((hub, count)) = cursor.owed.take() {
            self.count_down(hub as usize, count, freed);
        }
    }

    #[inline]
    fn count_down(&self, node: usize, ended: u32, freed: &mut Freed) {
        let (waits, all) = (&self.schedule.waits[node].0, self.shape.waits[node]);
        if ended < all {
            // AcqRel: pairs with itself, so that the last predecessor to end passes on the work of them all.
            if waits.fetch_sub(ended, AcqRel) > ended {
                return;
            }
            // Relaxed: nobody reads it again in this run.
            waits.store(all, Relaxed);
        }
        if self.shape.roles[node] == Role::PhaseEnd {
            self.start_phase(node, freed);
        } else {
            freed.add(&self.schedule.ready, node);
        }
    }

    /// The end of a phase has nothing to run, so it is never queued.
    #[inline(never)]
    fn start_phase(&self, end: usize, freed: &mut Freed) {
        self.shape.successors(end).for_each(|next| self.count_down(next, 1, freed));
    }
}

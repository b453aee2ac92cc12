//! Hands a graph's nodes to threads as they become ready. See "Graphs" in `protocol.md`.

mod claim;
mod release;

use std::sync::atomic::Ordering::Relaxed;

use super::plan::Plan;
use super::ready::{Batch, Ready};
use super::shape::{Role, Shape};
use crate::pool::{Participant, Pool, Work};
use crate::sync::{AtomicBool, AtomicU32};
use release::Freed;

/// The scheduler's view of a graph's jobs.
pub(crate) trait Nodes: Sync {
    /// What a thread holds while it takes part.
    type Scratch;

    /// Calls `work` with the scratch for a thread's home.
    fn with_scratch(&self, home: usize, work: impl FnOnce(&Self::Scratch));

    /// Starts fetching what `run` will read.
    ///
    /// # Safety
    /// This thread is about to `run` the node.
    unsafe fn prefetch(&self, node: usize);

    /// Returns whether the node's successors may run. Must not unwind.
    ///
    /// # Safety
    /// Once a run for each node, after its predecessors, and on the run's own thread if its role says so.
    unsafe fn run(&self, node: usize, scratch: &Self::Scratch) -> bool;
}

/// How many of a node's predecessors have yet to end. Whoever ends the last puts the full count back.
#[repr(align(64))]
struct Waits(AtomicU32);

pub(crate) struct Schedule {
    plan: Plan,
    outdated: bool,
    ready: Ready,
    waits: Vec<Waits>,
    roots: Vec<u32>,
    /// For each node, its first successor that is a hub.
    hub_after: Vec<Option<u32>>,
}

impl Schedule {
    pub(crate) fn new(shape: &Shape) -> Self {
        let hub_after = |node| shape.successors(node).find(|&next| shape.is_hub(next)).map(|hub| hub as u32);
        Self {
            plan: Plan::new(shape),
            outdated: true,
            ready: Ready::new(0, 0),
            waits: shape.waits.iter().map(|&count| Waits(AtomicU32::new(count))).collect(),
            roots: (0..shape.len() as u32).filter(|&node| shape.waits[node as usize] == 0).collect(),
            hub_after: (0..shape.len()).map(hub_after).collect(),
        }
    }

    /// Takes measured times into account. They only steer choices; no result depends on them.
    pub(crate) fn learn(&mut self, nanos: impl Fn(usize) -> u64, earlier_runs: u64) {
        self.outdated |= self.plan.learn(nanos, earlier_runs);
    }

    /// Gets ready for runs on `threads` threads. It allocates only when that number changes.
    pub(crate) fn prepare(&mut self, shape: &Shape, threads: usize) {
        if self.ready.threads() != threads {
            (self.ready, self.outdated) = (Ready::new(shape.len(), threads), true);
        }
        if std::mem::take(&mut self.outdated) {
            self.plan.make(shape, threads);
            self.ready.lay_out(&self.plan);
        }
    }

    /// Runs every node whose predecessors succeed, on this thread and on `pool`'s workers.
    ///
    /// Returns false, having run nothing, if the pool cannot take another offer from this thread.
    pub(crate) fn run<N: Nodes>(&mut self, shape: &Shape, pool: &Pool, nodes: &N) -> bool {
        self.prepare(shape, pool.workers + 1);
        let run = Run { schedule: self, shape, nodes, failed: AtomicBool::new(false) };
        let shared = pool.share(&run, |owner| {
            let Some(owner) = owner else { return false };
            let mut freed = Freed::default();
            run.schedule.roots.iter().for_each(|&root| freed.add(&run.schedule.ready, root as usize));
            nodes.with_scratch(0, |scratch| run.drain(owner, freed, scratch, &|| false));
            true
        });
        if run.failed.load(Relaxed) {
            // Relaxed: the next run's offer publishes these.
            self.waits.iter().zip(&shape.waits).for_each(|(waits, &count)| waits.0.store(count, Relaxed));
        }
        shared
    }
}

/// Every thread reads this for each job, so it shares no cache line with the rest of the owner's stack.
#[repr(align(128))]
struct Run<'a, N> {
    schedule: &'a Schedule,
    shape: &'a Shape,
    nodes: &'a N,
    /// Whether a node failed, which leaves counts half spent. Relaxed: read after the run.
    failed: AtomicBool,
}

/// One thread's state while it takes part.
struct Cursor {
    home: usize,
    is_owner: bool,
    /// Whether any thread wanted work when this one last looked.
    others_idle: bool,
    /// Expected nanoseconds of work since it last looked into other queues, and the queue to look into next.
    credit: u64,
    next_look: usize,
    /// A hub, and how many of its predecessors this thread has ended without counting them yet.
    owed: Option<(u32, u32)>,
}

impl<N: Nodes> Run<'_, N> {
    /// Runs ready nodes until there are none.
    fn drain(&self, me: &Participant<'_>, mut freed: Freed, scratch: &N::Scratch, called_away: &dyn Fn() -> bool) {
        let (Schedule { plan, ready, .. }, home) = (self.schedule, me.home());
        let mut cursor =
            Cursor { home, is_owner: me.is_owner(), others_idle: false, credit: 0, next_look: home + 1, owed: None };
        let mut leaving = false;
        loop {
            freed.publish(ready);
            cursor.others_idle = me.should_invite();
            let mut claimed = if leaving { None } else { self.claim_before_hub(&mut cursor) };
            if claimed.is_none() {
                let hub = cursor.owed.map(|(hub, _)| hub as usize);
                self.settle(&mut cursor, &mut freed);
                freed.publish(ready);
                claimed = if leaving { None } else { self.claim(&mut cursor) };
                let has_news = freed.home.is_some() || freed.pinned;
                if claimed.is_none() && !leaving && !has_news && hub.is_some_and(|hub| self.shape.fans_out(hub)) {
                    claimed = self.linger(me, &mut cursor);
                }
            }
            // Inviting after the claim means that a plain chain of jobs wakes nobody. A thief invites as well, since
            // others may have left while its search had that queue out of the set.
            let stolen_from = claimed.map(Batch::queue).filter(|&queue| queue != home && queue != ready.pinned());
            if let Some(queue) = freed.home.take().or(stolen_from)
                && me.should_invite()
                && let Some(left) = ready.occupied_homes(queue).find(|&queue| ready.peek(queue).is_some())
            {
                me.invite(left);
            }
            if std::mem::take(&mut freed.pinned) && !cursor.is_owner {
                me.call_owner();
            }
            let Some(batch) = claimed else { return };
            // SAFETY: each bit was set once, after the node's predecessors, and `take` gave it to this thread alone.
            // Only the run's own thread takes from the game thread's queue.
            let succeeded = unsafe { self.run_batch(batch, scratch) };
            ready.nodes(succeeded, plan).for_each(|(_, node)| self.release(node, &mut cursor, &mut freed));
            leaving = called_away();
        }
    }

    /// Returns the nodes that succeeded. No atomic write comes between two of them, so the processor can fetch one's
    /// data while it ends the other.
    ///
    /// # Safety
    /// As for [`Nodes::run`], for each node.
    #[inline]
    unsafe fn run_batch(&self, batch: Batch, scratch: &N::Scratch) -> Batch {
        let Schedule { plan, ready, .. } = self.schedule;
        // SAFETY: the same contract.
        ready.nodes(batch, plan).for_each(|(_, node)| unsafe { self.nodes.prefetch(node) });
        let mut succeeded = batch;
        for (bit, node) in ready.nodes(batch, plan) {
            if bit > batch.bits / 2 {
                // The last node. Any sooner, and other threads would take the lines back.
                self.prefetch_counts(batch);
            }
            // SAFETY: the same contract.
            if !unsafe { self.nodes.run(node, scratch) } {
                succeeded.bits &= !bit;
                self.failed.store(true, Relaxed);
            }
        }
        succeeded
    }
}

impl<N: Nodes> Work for Run<'_, N> {
    fn available(&self) -> usize {
        self.schedule.ready.count(0, 3)
    }

    fn has_work_for_owner(&self) -> bool {
        let ready = &self.schedule.ready;
        ready.peek(ready.pinned()).is_some() || ready.count(0, 1) > 0
    }

    fn help(&self, me: &Participant<'_>, called_away: &dyn Fn() -> bool) {
        self.nodes.with_scratch(me.home(), |scratch| self.drain(me, Freed::default(), scratch, called_away));
    }
}

//! Calls jobs: with their slots, a zone, an arena and a clock, and with their panics caught.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use bumpalo::Bump;
use web_time::Instant;

use super::arena::Arenas;
use super::schedule::Nodes;
use super::shape::{Role, Shape};
use super::slot::Address;
use super::{JobContext, JobId, Node};
use crate::panic::FirstPanic;
use crate::sync::now;
use crate::{JobPanic, Jobs};

/// Longer times are cut to this, so that sums of them cannot overflow.
const LONGEST_SPAN: Duration = Duration::from_secs(3600);

/// When a job last ran, in nanoseconds from the start of its run. Relaxed: read only between runs.
#[derive(Default)]
pub(super) struct Span {
    pub(super) start: AtomicU64,
    pub(super) nanos: AtomicU64,
}

/// One run of a graph. Helpers read it for every job, so it shares no cache line with the rest of the stack.
#[repr(align(128))]
pub(super) struct Execution<'a> {
    pub(super) nodes: &'a [Node],
    pub(super) shape: &'a Shape,
    pub(super) addresses: &'a [Address],
    pub(super) externals: &'a [(JobId, usize)],
    pub(super) jobs: &'a Jobs,
    pub(super) arenas: &'a Arenas,
    pub(super) start: Instant,
    /// Present if this run is timed job by job.
    pub(super) spans: Option<&'a [Span]>,
    /// Whether anything was recording zones when the run began.
    pub(super) traced: bool,
    pub(super) panic: FirstPanic<JobPanic>,
}

// SAFETY: the bodies and the addresses are what is not `Sync`. `Nodes::run` gives each body to one thread at a time,
// and gives a worker only those of `GraphBuilder::job`, whose bounds make the body and its slots safe to send.
unsafe impl Sync for Execution<'_> {}

impl Execution<'_> {
    /// Runs every job on this thread, which must be the run's own, with no synchronisation.
    pub(super) fn run_alone(&self, arena: &Bump) {
        let context = JobContext { run: self, arena };
        let mut current = 0;
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            let plain = !self.traced && self.spans.is_none();
            for (index, node) in self.nodes.iter().enumerate() {
                current = index;
                // SAFETY: nodes are in topological order, and this is the run's own thread.
                unsafe { if plain { self.call(node, &context) } else { self.call_observed(index, &context) } }
            }
        }));
        if let Err(payload) = outcome {
            self.record_panic(current, payload);
            self.run_survivors(current, arena);
        }
    }

    /// Goes on after `failed`, leaving out all that depends on a job that panicked.
    #[cold]
    fn run_survivors(&self, failed: usize, arena: &Bump) {
        let mut skipped = vec![false; self.nodes.len()];
        skipped[failed] = true;
        for node in failed..self.nodes.len() {
            // SAFETY: as in `run_alone`.
            if skipped[node] || !unsafe { self.run(node, arena) } {
                self.shape.successors(node).for_each(|next| skipped[next] = true);
            }
        }
    }

    /// # Safety
    /// As for [`Nodes::run`].
    #[inline]
    unsafe fn call(&self, node: &Node, context: &JobContext<'_>) {
        // SAFETY: no other thread has this node. The jobs that conflict with it are ordered against it, as
        // `check_conflicts` made sure, so none is running; and `Graph::bind` checked the addresses.
        node.body.with_mut(|body| unsafe { (*body)(self.addresses, context) });
    }

    /// # Safety
    /// As for [`Nodes::run`].
    #[inline]
    unsafe fn call_observed(&self, index: usize, context: &JobContext<'_>) {
        let node = &self.nodes[index];
        let is_job = || matches!(self.shape.roles[index], Role::Job | Role::GameThreadJob);
        let _zone = (self.traced && is_job()).then(|| node.label.zone());
        let start = self.spans.map(|_| now());
        // SAFETY: the same contract.
        unsafe { self.call(node, context) };
        if let Some(start) = start {
            self.record_time(index, start, now() - start);
        }
    }

    pub(super) fn record_time(&self, node: usize, start: Instant, duration: Duration) {
        if let Some(spans) = self.spans {
            spans[node].nanos.store(duration.min(LONGEST_SPAN).as_nanos() as u64, Relaxed);
            spans[node].start.store(start.saturating_duration_since(self.start).as_nanos() as u64, Relaxed);
        }
    }

    #[cold]
    fn record_panic(&self, node: usize, payload: Box<dyn std::any::Any + Send>) {
        self.panic.record(JobPanic::new(self.nodes[node].label, payload));
    }
}

impl Nodes for Execution<'_> {
    type Scratch = Bump;

    fn with_scratch(&self, home: usize, work: impl FnOnce(&Bump)) {
        self.arenas.with(home, work);
    }

    #[inline]
    unsafe fn prefetch(&self, node: usize) {
        // SAFETY: no other thread has this node.
        self.nodes[node].body.with_mut(|body| crate::prefetch::prefetch(unsafe { &**body }));
    }

    #[inline]
    unsafe fn run(&self, node: usize, arena: &Bump) -> bool {
        let context = JobContext { run: self, arena };
        // SAFETY: the same contract.
        let outcome = catch_unwind(AssertUnwindSafe(|| unsafe { self.call_observed(node, &context) }));
        outcome.map_err(|payload| self.record_panic(node, payload)).is_ok()
    }
}

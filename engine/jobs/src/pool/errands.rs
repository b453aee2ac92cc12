//! The queue of errands that no thread has taken. See "Errands" in `protocol.md`.

use std::collections::VecDeque;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use super::{Padded, Scope};
use crate::sync::{AtomicUsize, Mutex, lock};

/// Owned work for one worker.
pub(crate) trait Queued: Send + Sync {
    fn scope(&self) -> &Scope;

    /// Must not unwind.
    ///
    /// # Safety
    /// The caller took this from the queue, and runs it once.
    unsafe fn run(&self);
}

pub(super) struct ErrandQueue {
    queue: Padded<Mutex<VecDeque<Arc<dyn Queued>>>>,
    /// The queue's length, written under its lock.
    len: Padded<AtomicUsize>,
    /// How many busy workers should come and take an errand. Relaxed: a stale value only makes one look in vain.
    summons: Padded<AtomicUsize>,
}

impl ErrandQueue {
    pub(super) fn with_capacity(capacity: usize) -> Self {
        let queue = Padded(Mutex::new(VecDeque::with_capacity(capacity)));
        Self { queue, len: Padded(AtomicUsize::new(0)), summons: Padded(AtomicUsize::new(0)) }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.len.0.load(SeqCst) == 0
    }

    pub(super) fn push(&self, errand: Arc<dyn Queued>) {
        let mut queue = lock(&self.queue.0);
        queue.push_back(errand);
        self.len.0.store(queue.len(), SeqCst);
    }

    pub(super) fn pop(&self) -> Option<Arc<dyn Queued>> {
        if self.is_empty() { None } else { self.remove_first(|_| true) }
    }

    pub(super) fn remove(&self, errand: *const ()) -> Option<Arc<dyn Queued>> {
        self.remove_first(|queued| ptr::addr_eq(Arc::as_ptr(queued), errand))
    }

    fn remove_first(&self, wanted: impl Fn(&Arc<dyn Queued>) -> bool) -> Option<Arc<dyn Queued>> {
        let mut queue = lock(&self.queue.0);
        let place = queue.iter().position(wanted)?;
        let errand = queue.remove(place);
        self.len.0.store(queue.len(), SeqCst);
        // Busy workers read this line between pieces, so it is written only if it must change.
        let _ = self.summons.0.fetch_update(Relaxed, Relaxed, |count| (count > queue.len()).then_some(queue.len()));
        errand
    }

    /// Asks one busy worker to come.
    pub(super) fn summon(&self) {
        self.summons.0.fetch_add(1, Relaxed);
    }

    /// Whether this worker is the one that should come.
    #[inline]
    pub(super) fn answer_summons(&self) -> bool {
        self.summons.0.fetch_update(Relaxed, Relaxed, |count| count.checked_sub(1)).is_ok()
    }
}

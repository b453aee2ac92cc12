//! Which piece of shared work started which, and who waits for it. See "Who helps whom" in `protocol.md`.

use std::ptr;
use std::sync::atomic::Ordering::SeqCst;

use crate::sync::{AtomicUsize, thread_cell};

thread_cell! {
    /// The scope that this thread is helping with, or null.
    static CURRENT: *const Scope = ptr::null()
}

/// The identity of a loop, a join, a graph's run or an errand, linked to the one that started it.
pub(crate) struct Scope {
    parent: *const Scope,
    /// Whether this is, or was started inside, an errand or a background job: work that may outlive the frame.
    detached: bool,
    /// The address of the mailbox of a thread that waits for this work and has nothing to do, or zero.
    waiter: AtomicUsize,
    /// One bit, which other scopes may have too.
    pub(super) mark: u32,
    /// The marks of all its ancestors.
    pub(super) outer_marks: u32,
}

// SAFETY: `parent` is never changed, and `ancestry` states when it may be followed.
unsafe impl Send for Scope {}
// SAFETY: as for `Send`.
unsafe impl Sync for Scope {}

impl Scope {
    /// For an errand or a background job.
    pub(crate) fn root() -> Self {
        Self { parent: ptr::null(), detached: true, waiter: AtomicUsize::new(0), mark: 1 << 31, outer_marks: 0 }
    }

    /// A child of the scope that this thread is in. Scopes that exist at one time should differ in `number`.
    #[inline]
    pub(super) fn nested(number: usize) -> Self {
        let parent = CURRENT.with(|current| current.get());
        // SAFETY: this thread is inside the current scope's `run`.
        let outer = unsafe { parent.as_ref() };
        let outer_marks = outer.map_or(0, |outer| outer.mark | outer.outer_marks);
        let detached = outer.is_some_and(|outer| outer.detached);
        Self { parent, detached, waiter: AtomicUsize::new(0), mark: 1 << (number % 32), outer_marks }
    }

    /// Runs `work` in this scope.
    pub(crate) fn run<R>(&self, work: impl FnOnce() -> R) -> R {
        struct Restore(*const Scope);
        impl Drop for Restore {
            fn drop(&mut self) {
                CURRENT.with(|current| current.set(self.0));
            }
        }
        let _restore = Restore(CURRENT.with(|current| current.replace(self)));
        work()
    }

    /// This scope, the one that started it, and so on.
    ///
    /// # Safety
    /// This is a root, or the function that made it has not returned and does not while the iterator is in use.
    #[inline]
    pub(super) unsafe fn ancestry(&self) -> impl Iterator<Item = &Scope> {
        // SAFETY: that function runs inside its parent's `run`, which borrows the parent; and so on upwards.
        std::iter::successors(Some(self), |scope| unsafe { scope.parent.as_ref() })
    }

    /// Whether this thread is doing a background job, an errand that a worker took, or work that either has started.
    pub(crate) fn current_is_detached() -> bool {
        // SAFETY: this thread is inside the current scope's `run`, as a helper or as the maker of a root.
        unsafe { CURRENT.with(|current| current.get()).as_ref() }.is_some_and(|scope| scope.detached)
    }

    #[inline]
    pub(super) fn waiter(&self) -> Option<usize> {
        Some(self.waiter.load(SeqCst)).filter(|&address| address != 0)
    }

    pub(super) fn set_waiter(&self, address: Option<usize>) {
        self.waiter.store(address.unwrap_or(0), SeqCst);
    }
}

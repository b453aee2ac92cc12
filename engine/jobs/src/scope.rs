//! Which piece of shared work started which. See "Who helps whom" in `protocol.md`.

use std::ptr;

use crate::sync::SCOPE;

/// The identity of a loop, a join, a graph's run or an errand, linked to the one that started it.
pub(crate) struct Scope {
    parent: *const Scope,
}

// SAFETY: a scope is never changed, and `is_inside` states when its parent may be read.
unsafe impl Send for Scope {}
// SAFETY: as for `Send`.
unsafe impl Sync for Scope {}

impl Scope {
    pub(crate) fn root() -> Self {
        Self { parent: ptr::null() }
    }

    /// A child of the scope that this thread is in.
    pub(crate) fn nested() -> Self {
        Self { parent: SCOPE.with(|current| current.get()).cast() }
    }

    pub(crate) fn is_nested(&self) -> bool {
        !self.parent.is_null()
    }

    /// Runs `work` in this scope.
    pub(crate) fn run<R>(&self, work: impl FnOnce() -> R) -> R {
        struct Restore(*const ());
        impl Drop for Restore {
            fn drop(&mut self) {
                SCOPE.with(|current| current.set(self.0));
            }
        }
        let _restore = Restore(SCOPE.with(|current| current.replace(ptr::from_ref(self).cast())));
        work()
    }

    /// Whether `ancestor` started this scope, directly or not.
    ///
    /// # Safety
    /// The function that made this scope has not returned.
    pub(crate) unsafe fn is_inside(&self, ancestor: &Scope) -> bool {
        let mut next = self.parent;
        // SAFETY: that function runs inside its parent's `run`, which borrows the parent; and so on upwards.
        while let Some(scope) = unsafe { next.as_ref() } {
            if ptr::eq(scope, ancestor) {
                return true;
            }
            next = scope.parent;
        }
        false
    }
}

//! The tag and meter in force on a thread.

use std::cell::Cell;
use std::marker::PhantomData;

use super::tag::{Account, TRACE, UNTAGGED};

thread_local! {
    // Constant and without a destructor, so the allocator can read it at any point of a thread's life.
    static CURRENT: Cell<MemoryContext> = const { Cell::new(MemoryContext { tag: &UNTAGGED, meter: None }) };
}

/// A thread's tag and meter, captured so that they can follow work onto another thread.
///
/// `hemiola-jobs` does this for everything it runs. You need it only for threads of your own.
#[derive(Clone, Copy)]
pub struct MemoryContext {
    pub(super) tag: &'static Account,
    pub(super) meter: Option<&'static Account>,
}

impl MemoryContext {
    /// This thread's tag and meter.
    #[inline]
    pub fn current() -> Self {
        CURRENT.get()
    }

    /// Puts them in force on this thread, until the guard drops.
    #[inline]
    pub fn enter(self) -> MemoryScope {
        MemoryScope { outer: CURRENT.replace(self), on_one_thread: PhantomData }
    }
}

/// Restores the thread's previous tag and meter when it drops.
#[must_use = "the scope ends when its guard drops: write `let _scope = ...`"]
pub struct MemoryScope {
    outer: MemoryContext,
    on_one_thread: PhantomData<*const ()>,
}

impl Drop for MemoryScope {
    #[inline]
    fn drop(&mut self) {
        CURRENT.set(self.outer);
    }
}

/// Keeps this crate's own memory out of the figures of the code that it observes.
pub(crate) fn own_use() -> MemoryScope {
    MemoryContext { tag: &TRACE, meter: None }.enter()
}

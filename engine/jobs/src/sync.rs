//! The primitives that the protocol is built from. The tests compile the same protocol over two other sets: loom's,
//! and one that counts locks and cache-line transfers.

pub(crate) use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU8, AtomicU32, AtomicU64, AtomicUsize};
pub(crate) use std::sync::{Mutex, MutexGuard};
pub(crate) use std::thread;

use web_time::Instant;

/// How many offers a thread can have open, one inside another. Deeper work is not shared.
pub(crate) const MAX_NESTING: usize = 64;
/// How many more guests than workers can have offers open at once. A further guest's work is not shared.
pub(crate) const EXTRA_GUESTS: usize = 16;

/// A thread-local `Cell`.
macro_rules! thread_cell {
    ($(#[$meta:meta])* static $name:ident: $type:ty = $value:expr) => {
        thread_local!($(#[$meta])* static $name: std::cell::Cell<$type> = const { std::cell::Cell::new($value) });
    };
}
pub(crate) use thread_cell;

#[inline]
pub(crate) fn now() -> Instant {
    Instant::now()
}

/// The data under these locks is consistent at every point where a panic can happen, so poison is ignored.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// `std`'s cell, with the accessor through which loom checks for races.
pub(crate) struct UnsafeCell<T>(std::cell::UnsafeCell<T>);

impl<T> UnsafeCell<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(std::cell::UnsafeCell::new(value))
    }

    #[inline]
    pub(crate) fn with_mut<R>(&self, access: impl FnOnce(*mut T) -> R) -> R {
        access(self.0.get())
    }
}

//! `src/sync.rs`, over loom.

use std::sync::LazyLock;
use std::sync::atomic::Ordering::{self, SeqCst};
use std::time::Instant;

pub(crate) use loom::cell::UnsafeCell;
pub(crate) use loom::sync::atomic::{AtomicPtr, AtomicU32};
pub(crate) use loom::sync::{Mutex, MutexGuard};

// Small, so that the models reach the limits.
pub(crate) const MAX_NESTING: usize = 2;
pub(crate) const EXTRA_GUESTS: usize = 0;

macro_rules! thread_cell {
    ($(#[$meta:meta])* static $name:ident: $type:ty = $value:expr) => {
        loom::thread_local!(static $name: std::cell::Cell<$type> = std::cell::Cell::new($value));
    };
}
pub(crate) use thread_cell;

/// Time stands still, so that every execution makes the same choices.
pub(crate) fn now() -> Instant {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    *START
}

/// Loom takes a `SeqCst` access for an acquire-release one, but models `SeqCst` fences. One after each such write gives
/// what the protocol relies on: a thread's later load is not moved ahead of it.
fn fenced<T>(order: Ordering, result: T) -> T {
    if order == SeqCst {
        loom::sync::atomic::fence(SeqCst);
    }
    result
}

macro_rules! atomics {
    ($($name:ident($value:ty): $($update:ident)*;)*) => {$(
        pub(crate) struct $name(loom::sync::atomic::$name);

        impl $name {
            pub(crate) fn new(value: $value) -> Self {
                Self(loom::sync::atomic::$name::new(value))
            }

            pub(crate) fn load(&self, order: Ordering) -> $value {
                self.0.load(order)
            }

            /// A swap, since loom lets a plain store and another thread's update both come first.
            pub(crate) fn store(&self, value: $value, order: Ordering) {
                self.swap(value, order);
            }

            pub(crate) fn compare_exchange(
                &self,
                old: $value,
                new: $value,
                success: Ordering,
                failure: Ordering,
            ) -> Result<$value, $value> {
                self.0.compare_exchange(old, new, success, failure).map(|old| fenced(success, old))
            }

            pub(crate) fn fetch_update(
                &self,
                success: Ordering,
                failure: Ordering,
                change: impl FnMut($value) -> Option<$value>,
            ) -> Result<$value, $value> {
                self.0.fetch_update(success, failure, change).map(|old| fenced(success, old))
            }

            $(pub(crate) fn $update(&self, value: $value, order: Ordering) -> $value {
                fenced(order, self.0.$update(value, order))
            })*
        }
    )*};
}

atomics! {
    AtomicBool(bool): swap;
    AtomicU8(u8): swap fetch_and fetch_or;
    AtomicU64(u64): swap fetch_add fetch_sub fetch_and fetch_or fetch_max;
    AtomicUsize(usize): swap fetch_add;
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap()
}

/// Parking over a condition variable. Loom's own `unpark` also wakes a thread that is blocked on a mutex.
pub(crate) mod thread {
    use std::sync::Arc;

    use loom::sync::{Condvar, Mutex};
    pub(crate) use loom::thread::yield_now;

    #[derive(Clone, Default)]
    pub(crate) struct Thread(Arc<(Mutex<bool>, Condvar)>);

    loom::thread_local! {
        static CURRENT: Thread = Thread::default();
    }

    impl Thread {
        pub(crate) fn unpark(&self) {
            *self.0.0.lock().unwrap() = true;
            self.0.1.notify_one();
        }
    }

    impl std::task::Wake for Thread {
        fn wake(self: Arc<Self>) {
            self.unpark();
        }
    }

    pub(crate) fn current() -> Thread {
        CURRENT.with(Thread::clone)
    }

    pub(crate) fn park() {
        let me = current();
        let mut token = me.0.0.lock().unwrap();
        while !std::mem::take(&mut *token) {
            token = me.0.1.wait(token).unwrap();
        }
    }
}

//! `src/sync.rs`, over the simulated machine. The atomics keep their sizes, so the same ones share cache lines.

use std::ptr;
use std::sync::atomic::Ordering::{self, Relaxed};
use std::sync::{LazyLock, LockResult, MutexGuard, TryLockResult};
use std::time::{Duration, Instant};

use crate::machine;

#[path = "../../src/sync.rs"]
mod real;
pub(crate) use real::{EXTRA_GUESTS, MAX_NESTING, UnsafeCell, thread_cell};

const CLOCK_READ_NANOS: u64 = 25;

pub(crate) fn now() -> Instant {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    machine::spend(CLOCK_READ_NANOS);
    *START + Duration::from_nanos(machine::nanos())
}

macro_rules! atomics {
    ($($name:ident $(<$item:ident>)? ($value:ty): $($update:ident)*;)*) => {$(
        pub(crate) struct $name$(<$item>)?(std::sync::atomic::$name$(<$item>)?);

        impl$(<$item>)? $name$(<$item>)? {
            pub(crate) fn new(value: $value) -> Self {
                Self(value.into())
            }

            fn access<R>(&self, writes: bool, operation: impl FnOnce() -> R) -> R {
                machine::access(ptr::from_ref(self).addr(), writes, || self.0.load(Relaxed) as u64, operation)
            }

            pub(crate) fn load(&self, order: Ordering) -> $value {
                self.access(false, || self.0.load(order))
            }

            pub(crate) fn store(&self, value: $value, order: Ordering) {
                self.access(true, || self.0.store(value, order));
            }

            pub(crate) fn compare_exchange(
                &self,
                old: $value,
                new: $value,
                success: Ordering,
                failure: Ordering,
            ) -> Result<$value, $value> {
                self.access(true, || self.0.compare_exchange(old, new, success, failure))
            }

            pub(crate) fn fetch_update(
                &self,
                success: Ordering,
                failure: Ordering,
                mut change: impl FnMut($value) -> Option<$value>,
            ) -> Result<$value, $value> {
                let mut seen = self.load(failure);
                loop {
                    match self.compare_exchange(seen, change(seen).ok_or(seen)?, success, failure) {
                        Err(newer) => seen = newer,
                        done => return done,
                    }
                }
            }

            $(pub(crate) fn $update(&self, value: $value, order: Ordering) -> $value {
                self.access(true, || self.0.$update(value, order))
            })*
        }
    )*};
}

atomics! {
    AtomicBool(bool): swap;
    AtomicPtr<T>(*mut T): ;
    AtomicU8(u8): fetch_and fetch_or;
    AtomicU32(u32): fetch_sub;
    AtomicU64(u64): fetch_add fetch_sub fetch_and fetch_or fetch_max;
    AtomicUsize(usize): swap fetch_add;
}

pub(crate) struct Mutex<T>(std::sync::Mutex<T>);

impl<T> Mutex<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(value.into())
    }

    pub(crate) fn try_lock(&self) -> TryLockResult<MutexGuard<'_, T>> {
        machine::count_lock();
        machine::access(ptr::from_ref(self).addr(), true, || 0, || self.0.try_lock())
    }

    pub(crate) fn get_mut(&mut self) -> LockResult<&mut T> {
        self.0.get_mut()
    }
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    loop {
        match mutex.try_lock() {
            Ok(guard) => return guard,
            Err(_) => thread::yield_now(),
        }
    }
}

pub(crate) mod thread {
    use crate::machine;
    pub(crate) use crate::machine::park;

    #[derive(Clone)]
    pub(crate) struct Thread(usize);

    impl Thread {
        pub(crate) fn unpark(&self) {
            machine::unpark(self.0);
        }
    }

    pub(crate) fn current() -> Thread {
        Thread(machine::thread())
    }

    pub(crate) fn yield_now() {
        machine::spend(200);
    }
}

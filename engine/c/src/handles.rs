//! Handles, and the table that tells a living one from a stale one. Schedulers share nothing else.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, TryLockError};

use crate::error::{Code, Result, guard};
use crate::scheduler::Scheduler;
use crate::set::Set;
use crate::threads::Lent;

const SLOT_BITS: u32 = 10;
const GENERATION_BITS: u32 = 26;
pub const MAX_SET_NUMBER: u32 = (1 << (64 - SLOT_BITS - GENERATION_BITS)) - 1;

/// `hemiola_scheduler` and `hemiola_set`: a slot, its generation and a set's number, which is zero for a scheduler.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Handle(u64);

impl Handle {
    pub const NULL: Self = Self(0);

    fn slot(self) -> &'static Slot {
        &SLOTS[self.0 as usize % SLOTS.len()]
    }

    fn set_number(self) -> u32 {
        (self.0 >> (SLOT_BITS + GENERATION_BITS)) as u32
    }

    pub fn of_set(self, number: u32) -> Self {
        Self(self.0 | u64::from(number) << (SLOT_BITS + GENERATION_BITS))
    }

    fn check(self) -> Result {
        let generation = (self.0 >> SLOT_BITS) as u32 % (1 << GENERATION_BITS);
        if self.0 == 0 {
            Err(Code::Null.because("the handle is null"))
        } else if generation.is_multiple_of(2) || generation != self.slot().generation.load(Relaxed) {
            Err(Code::Stale.because("the scheduler has been destroyed"))
        } else {
            Ok(())
        }
    }

    /// Never waits: the thread that has the scheduler may be waiting for this one. A stale handle does not take the lock,
    /// which is another scheduler's by now.
    fn lock(self) -> Result<MutexGuard<'static, Option<Box<Scheduler>>>> {
        self.check()?;
        let scheduler = match self.slot().scheduler.try_lock() {
            Ok(scheduler) => scheduler,
            Err(TryLockError::Poisoned(poisoned)) => poisoned.into_inner(),
            Err(TryLockError::WouldBlock) => return Err(Code::Busy.because("another thread is using the scheduler")),
        };
        self.check().map(|()| scheduler)
    }

    fn use_scheduler(self, body: impl FnOnce(&mut Scheduler) -> Result) -> Result {
        let mut scheduler = self.lock()?;
        if self.slot().scheduler.is_poisoned() {
            return Err(Code::Internal.because("after a fault in Hemiola, the scheduler can only be destroyed"));
        }
        body(scheduler.as_mut().ok_or_else(|| Code::Stale.because("the scheduler has been destroyed"))?)
    }

    fn check_is_scheduler(self) -> Result {
        if self.set_number() == 0 { Ok(()) } else { Err(Code::Invalid.because("the handle is not a scheduler's")) }
    }

    /// Runs the body of the C function `name` on this scheduler.
    pub fn with_scheduler(self, name: &str, body: impl FnOnce(&mut Scheduler) -> Result) -> Code {
        guard(name, || self.use_scheduler(|scheduler| self.check_is_scheduler().and_then(|()| body(scheduler))))
    }

    /// The same, with this set's place among the scheduler's.
    pub fn with_place(self, name: &str, body: impl FnOnce(&mut Scheduler, usize) -> Result) -> Code {
        let find = |scheduler: &mut Scheduler| {
            let place = scheduler.sets.binary_search_by_key(&self.set_number(), |set| set.number);
            body(scheduler, place.map_err(|_| Code::Stale.because("the set has been destroyed"))?)
        };
        guard(name, || self.use_scheduler(find))
    }

    pub fn with_set(self, name: &str, body: impl FnOnce(&mut Set) -> Result) -> Code {
        self.with_place(name, |scheduler, place| body(&mut scheduler.sets[place]))
    }
}

struct Slot {
    /// Odd while the slot is taken. The locks order the data, so `Relaxed` is enough.
    generation: AtomicU32,
    scheduler: Mutex<Option<Box<Scheduler>>>,
    /// Apart from the scheduler, since the host's threads come while that is in use.
    lent: Mutex<Option<Arc<Lent>>>,
}

static SLOTS: [Slot; 1 << SLOT_BITS] =
    [const { Slot { generation: AtomicU32::new(0), scheduler: Mutex::new(None), lent: Mutex::new(None) } }; _];

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Gives a scheduler a slot.
pub fn register(scheduler: Scheduler) -> Result<Handle> {
    for (index, slot) in SLOTS.iter().enumerate() {
        let taken = slot.generation.fetch_update(Relaxed, Relaxed, |vacant| (vacant % 2 == 0).then_some(vacant + 1));
        if let Ok(vacant) = taken {
            scheduler.lent.iter().for_each(|lent| lent.open(index as u32));
            lock(&slot.lent).clone_from(&scheduler.lent);
            *lock(&slot.scheduler) = Some(Box::new(scheduler));
            return Ok(Handle(index as u64 | u64::from(vacant + 1) << SLOT_BITS));
        }
    }
    Err(Code::Invalid.because(format_args!("there are {} schedulers already; destroy one", SLOTS.len())))
}

pub fn unregister(handle: Handle) -> Result<Option<Box<Scheduler>>> {
    let (mut scheduler, slot) = (handle.lock()?, handle.slot());
    handle.check_is_scheduler()?;
    slot.scheduler.clear_poison();
    *lock(&slot.lent) = None;
    slot.generation.store((slot.generation.load(Relaxed) + 1) % (1 << GENERATION_BITS), Relaxed);
    Ok(scheduler.take())
}

/// The workers that the scheduler in this slot has on the host's threads.
pub fn lent_in(slot: u32) -> Option<Arc<Lent>> {
    lock(&SLOTS.get(slot as usize)?.lent).clone()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::last_error;
    use crate::settings::SchedulerSettings;

    #[test]
    fn a_panic_comes_out_as_a_code_and_leaves_a_scheduler_that_can_be_destroyed() {
        let create = || register(Scheduler::new(&SchedulerSettings::default()).unwrap()).unwrap();
        let broken = create();
        assert_eq!(broken.with_scheduler("call", |_| panic!("index {} is out of range", 7)), Code::Internal);
        assert_eq!(last_error(), "call: a fault in Hemiola: index 7 is out of range");
        assert_eq!(broken.with_scheduler("call", |_| Ok(())), Code::Internal);
        assert!(unregister(broken).unwrap().is_some());
        assert_eq!(create().with_scheduler("call", |_| Ok(())), Code::Ok);
    }
}

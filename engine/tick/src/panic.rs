//! Panics in the game's code, held back until the manager has finished with everyone else.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Mutex, PoisonError};

/// The first of the panics that were caught. The lock is never taken: it only lets threads share what holds this.
#[derive(Default)]
pub(crate) struct FirstPanic(Option<Mutex<Box<dyn Any + Send>>>);

impl FirstPanic {
    #[inline]
    pub fn is_some(&self) -> bool {
        self.0.is_some()
    }

    #[cold]
    pub fn keep(&mut self, payload: Box<dyn Any + Send>) {
        self.0.get_or_insert(Mutex::new(payload));
    }

    #[inline]
    pub fn take_from(&mut self, later: &mut Self) {
        if later.is_some() {
            self.0 = self.0.take().or(later.0.take());
        }
    }

    /// `None` if `work` panicked.
    #[inline]
    pub fn catch<R>(&mut self, work: impl FnOnce() -> R) -> Option<R> {
        catch_unwind(AssertUnwindSafe(work)).map_err(|payload| self.keep(payload)).ok()
    }

    /// Calls `work` for each item. A panic affects only its own.
    #[inline]
    pub fn for_each<I: Iterator>(&mut self, mut items: I, mut work: impl FnMut(I::Item)) {
        let mut rest = || {
            for item in &mut items {
                work(item);
            }
        };
        while self.catch(&mut rest).is_none() {}
    }

    #[inline]
    pub fn resume(&mut self) {
        if let Some(payload) = self.0.take() {
            resume_unwind(payload.into_inner().unwrap_or_else(PoisonError::into_inner));
        }
    }
}

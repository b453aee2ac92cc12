//! A job's panic, carried to whoever asked for the job.

use std::any::Any;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, PoisonError};

use hemiola_trace::Label;

/// A job panicked.
#[derive(thiserror::Error)]
#[error("job `{job}` panicked: {message}")]
pub struct JobPanic {
    job: Label,
    message: String,
    /// In a mutex only to make the error `Sync`.
    payload: Mutex<Box<dyn Any + Send>>,
}

impl JobPanic {
    pub(crate) fn new(job: Label, payload: Box<dyn Any + Send>) -> Self {
        let text = payload.downcast_ref::<&str>().copied().or_else(|| payload.downcast_ref::<String>().map(|s| &**s));
        Self { job, message: text.unwrap_or("(the payload is not text)").to_owned(), payload: Mutex::new(payload) }
    }

    /// The job's name.
    pub fn job(&self) -> &str {
        self.job.as_str()
    }

    /// What the job panicked with. Pass it to [`std::panic::resume_unwind`] to let the panic go on.
    pub fn into_payload(self) -> Box<dyn Any + Send> {
        self.payload.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for JobPanic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JobPanic").field("job", &self.job).field("message", &self.message).finish_non_exhaustive()
    }
}

/// Drops a user's value where a panic has nobody to go to. The panic hook has reported it by then.
pub(crate) fn drop_quietly<T>(value: T) {
    if let Err(payload) = catch_unwind(AssertUnwindSafe(|| drop(value))) {
        // A payload may panic when it drops, too, and so without end. The second in a row is leaked.
        std::mem::forget(catch_unwind(AssertUnwindSafe(|| drop(payload))));
    }
}

/// Keeps the first of several panics.
pub(crate) struct FirstPanic<T>(Mutex<Option<T>>);

impl<T> FirstPanic<T> {
    pub(crate) fn new() -> Self {
        Self(Mutex::new(None))
    }

    /// Never unwinds.
    #[cold]
    pub(crate) fn record(&self, panic: T) {
        let mut first = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if first.is_none() {
            *first = Some(panic);
        } else {
            drop(first);
            drop_quietly(panic);
        }
    }

    pub(crate) fn into_inner(self) -> Option<T> {
        self.0.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}

//! A job's panic, carried to whoever asked for the job.

use std::any::Any;
use std::fmt;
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

//! Jobs that span frames, on threads of their own.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, TryRecvError};

use hemiola_trace::{Label, MemoryContext};

use crate::JobPanic;
use crate::threads::Threads;

/// Why a background job has no result.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BackgroundError {
    /// It was cancelled before it ended, or the last [`Jobs`](crate::Jobs) was dropped.
    #[error("background job `{0}` was cancelled")]
    Cancelled(&'static str),
    /// It panicked.
    #[error(transparent)]
    Panicked(JobPanic),
    /// [`Background::try_take`] has returned its outcome before.
    #[error("the outcome of background job `{0}` has been taken already")]
    Taken(&'static str),
}

/// Tells a running background job that its result is no longer wanted.
#[derive(Debug)]
pub struct Cancellation {
    // Relaxed: requests that carry no data.
    job: Arc<AtomicBool>,
    all: Arc<AtomicBool>,
}

impl Cancellation {
    /// Whether to stop. A long job should ask now and then; whatever it returns after this is thrown away.
    pub fn is_requested(&self) -> bool {
        self.job.load(Relaxed) || self.all.load(Relaxed)
    }
}

/// A job started by [`Jobs::background`](crate::Jobs::background). Dropping the handle cancels it, without waiting.
#[derive(Debug)]
#[must_use = "dropping the handle cancels the job"]
pub struct Background<T> {
    name: Label,
    cancelled: Arc<AtomicBool>,
    /// `None` once taken. A job that is cancelled sends nothing.
    outcome: Option<Receiver<Result<T, JobPanic>>>,
}

pub(crate) fn spawn<T: Send + 'static>(
    threads: &Threads,
    name: Label,
    closing: Arc<AtomicBool>,
    work: impl FnOnce(&Cancellation) -> T + Send + 'static,
) -> Background<T> {
    let cancelled = Arc::new(AtomicBool::new(false));
    let cancellation = Cancellation { job: Arc::clone(&cancelled), all: closing };
    let (sender, outcome) = mpsc::sync_channel(1);
    let memory = MemoryContext::current();
    threads.spawn(move || {
        if cancellation.is_requested() {
            return;
        }
        let _memory = memory.enter();
        let result = catch_unwind(AssertUnwindSafe(|| {
            let _zone = name.zone();
            work(&cancellation)
        }));
        if result.is_err() || !cancellation.is_requested() {
            // Fails only if the handle has gone.
            let _ = sender.send(result.map_err(|payload| JobPanic::new(name, payload)));
        }
    });
    Background { name, cancelled, outcome: Some(outcome) }
}

impl<T> Background<T> {
    /// The outcome, if the job has ended. Never waits.
    pub fn try_take(&mut self) -> Option<Result<T, BackgroundError>> {
        let Some(outcome) = &self.outcome else { return Some(Err(BackgroundError::Taken(self.name.as_str()))) };
        let received = match outcome.try_recv() {
            Err(TryRecvError::Empty) => return None,
            received => received.ok(),
        };
        self.outcome = None;
        Some(self.interpret(received))
    }

    /// Waits for the outcome. This thread never runs the job itself.
    pub fn wait(mut self) -> Result<T, BackgroundError> {
        let outcome = self.outcome.take().ok_or(BackgroundError::Taken(self.name.as_str()))?;
        self.interpret(outcome.recv().ok())
    }

    /// A job that has not started never will. One that is running is told through its [`Cancellation`].
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    fn interpret(&self, received: Option<Result<T, JobPanic>>) -> Result<T, BackgroundError> {
        received.ok_or(BackgroundError::Cancelled(self.name.as_str()))?.map_err(BackgroundError::Panicked)
    }
}

impl<T> Drop for Background<T> {
    fn drop(&mut self) {
        self.cancel();
    }
}

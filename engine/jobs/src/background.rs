//! Jobs that span frames, on threads of their own.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use hemiola_trace::{Label, MemoryContext, MemoryTag};

use crate::panic::drop_quietly;
use crate::pool::Scope;
use crate::sync::lock;
use crate::threads::{self, Threads};
use crate::{JobPanic, JobsSettings};

/// Every background job runs in this scope, so that the loops and joins inside one know where they are.
static BACKGROUND: LazyLock<Scope> = LazyLock::new(Scope::root);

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
    job: Arc<Job>,
    /// `None` once taken. A job that is cancelled sends nothing.
    outcome: Option<Receiver<Result<T, JobPanic>>>,
}

/// A job's work, until somebody starts it.
struct Job(Mutex<Option<Box<dyn FnOnce() + Send>>>);

impl Job {
    /// Does nothing if it has been started before. Never unwinds.
    fn run(&self) {
        let work = lock(&self.0).take();
        // The job's own panic is caught inside. This is for those of the values that it drops.
        drop_quietly(work.map(|work| BACKGROUND.run(|| catch_unwind(AssertUnwindSafe(work)))));
    }
}

impl fmt::Debug for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Job").finish_non_exhaustive()
    }
}

/// The queue of background jobs and its threads. Dropping it cancels the jobs, and waits for those that are running.
pub(crate) struct BackgroundThreads {
    settings: JobsSettings,
    closing: Arc<AtomicBool>,
    /// The sender drops first, which ends the threads.
    started: OnceLock<(Sender<Arc<Job>>, Threads)>,
}

impl BackgroundThreads {
    pub(crate) fn new(settings: &JobsSettings) -> Self {
        Self { settings: settings.clone(), closing: Arc::default(), started: OnceLock::new() }
    }

    /// Starts the threads, unless they are running.
    pub(crate) fn start(&self) {
        if threads::AVAILABLE {
            self.queue();
        }
    }

    fn queue(&self) -> &Sender<Arc<Job>> {
        let start = || {
            let _memory = MemoryTag::new("jobs").enter();
            // Declared first, so that a failure to start one thread closes the queue before it waits for the others.
            let mut threads = Threads::default();
            let (queue, jobs) = mpsc::channel::<Arc<Job>>();
            for jobs in std::iter::repeat_n(Arc::new(Mutex::new(jobs)), self.settings.background_threads.max(1)) {
                let next = move || lock(&jobs).recv().ok();
                threads.spawn("background", &self.settings, || std::iter::from_fn(next).for_each(|job| job.run()));
            }
            (queue, threads)
        };
        &self.started.get_or_init(start).0
    }

    pub(crate) fn spawn<T: Send + 'static>(
        &self,
        name: Label,
        work: impl FnOnce(&Cancellation) -> T + Send + 'static,
    ) -> Background<T> {
        let cancelled = Arc::new(AtomicBool::new(false));
        let cancellation = Cancellation { job: Arc::clone(&cancelled), all: Arc::clone(&self.closing) };
        let (sender, outcome) = mpsc::sync_channel(1);
        let memory = MemoryContext::current();
        let job = Arc::new(Job(Mutex::new(Some(Box::new(move || {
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
        })))));
        if threads::AVAILABLE {
            self.queue().send(Arc::clone(&job)).expect("the threads run until the queue closes");
        } else {
            job.run();
        }
        Background { name, cancelled, job, outcome: Some(outcome) }
    }
}

impl Drop for BackgroundThreads {
    fn drop(&mut self) {
        self.closing.store(true, Relaxed);
    }
}

impl<T> Background<T> {
    /// The outcome, if the job has ended. Never waits, and never runs the job, so a background job that needs another's
    /// result should use [`wait`](Self::wait).
    pub fn try_take(&mut self) -> Option<Result<T, BackgroundError>> {
        let Some(outcome) = &self.outcome else { return Some(Err(BackgroundError::Taken(self.name.as_str()))) };
        let received = match outcome.try_recv() {
            Err(TryRecvError::Empty) => return None,
            received => received.ok(),
        };
        self.outcome = None;
        Some(self.interpret(received))
    }

    /// Waits for the outcome.
    ///
    /// A background job, or an errand on a worker, runs the job here if no thread has started it: every background
    /// thread may be waiting for the caller. Anywhere else, this thread never runs the job itself.
    pub fn wait(mut self) -> Result<T, BackgroundError> {
        let outcome = self.outcome.take().ok_or(BackgroundError::Taken(self.name.as_str()))?;
        if Scope::current_is_detached() {
            self.job.run();
        }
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

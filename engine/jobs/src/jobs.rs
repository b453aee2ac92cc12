//! The handle to the workers.

use std::future::poll_fn;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, mpsc};
use std::task::Poll;
use std::time::Duration;
use std::{fmt, io};

use bevy_tasks::TaskPool;
use hemiola_trace::{Label, MemoryTag};

use crate::background::{self, Background, Cancellation};
use crate::parallel;
use crate::pinning::{self, Pinned, ThreadId};
use crate::pool::Pool;
use crate::signal::Sleeper;
use crate::threads::Threads;

/// How to set up [`Jobs`]. Start from the default and change what you need.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct JobsSettings {
    /// Threads that help the game thread within a frame. The default is one for each further core.
    pub workers: usize,
    /// Threads for background jobs, started at the first one. The default, and the least, is one.
    pub background_threads: usize,
    /// How long a worker looks for more work before it parks. The default, 50 µs, is about the cost of waking it.
    pub spin: Duration,
    /// Whether a thread that wakes may take the core of one that is running, which may be the game thread. The default
    /// is `false`, which puts the threads under Linux's `SCHED_BATCH`. Other systems ignore it.
    pub preempt: bool,
}

impl Default for JobsSettings {
    fn default() -> Self {
        let workers = bevy_tasks::available_parallelism() - 1;
        Self { workers, background_threads: 1, spin: Duration::from_micros(50), preempt: false }
    }
}

/// Worker threads, and the ways to hand them work. Clones share the workers.
///
/// Dropping the last clone cancels the background jobs, and waits for the work that its own threads have in hand.
#[derive(Clone)]
pub struct Jobs(Arc<Inner>);

struct Inner {
    pool: Arc<Pool>,
    /// `None` on a borrowed pool.
    worker_ids: Option<Vec<ThreadId>>,
    background_threads: usize,
    preempt: bool,
    closing: Arc<AtomicBool>,
    background: OnceLock<Threads>,
    _workers: Option<Threads>,
}

impl Jobs {
    /// Starts `workers` threads. With none, all of a frame's work runs on the thread that asks for it.
    pub fn new(workers: usize) -> Self {
        Self::with_settings(&JobsSettings { workers, ..JobsSettings::default() })
    }

    /// Starts threads as `settings` say.
    pub fn with_settings(settings: &JobsSettings) -> Self {
        let _memory = MemoryTag::new("jobs").enter();
        let pool = Arc::new(Pool::new(settings.workers, settings.spin));
        let threads = Threads::new("worker", settings.workers, settings.preempt);
        let (started, ids) = mpsc::channel();
        for _ in 0..settings.workers {
            let (pool, started) = (Arc::clone(&pool), started.clone());
            // These threads have no other tasks, so a runner keeps its thread and parks it directly.
            threads.spawn(move || {
                let _ = started.send(pinning::this_thread());
                pool.work_until_shut_down();
            });
        }
        Self::assemble(pool, Some(ids.iter().take(settings.workers).collect()), Some(threads), settings)
    }

    /// Uses the threads of a pool that you already have, such as Bevy's `ComputeTaskPool`, as the workers.
    ///
    /// This spawns one task for each thread. A task gives its thread back whenever it has nothing to do, and ends when
    /// the last clone of the `Jobs` drops. Background jobs still get a thread of their own.
    pub fn on_pool(task_pool: &TaskPool) -> Self {
        let _memory = MemoryTag::new("jobs").enter();
        let settings = JobsSettings { workers: task_pool.thread_num(), ..JobsSettings::default() };
        let pool = Arc::new(Pool::new(settings.workers, settings.spin));
        for _ in 0..settings.workers {
            let pool = Arc::clone(&pool);
            let runner = poll_fn(move |task| {
                while let Some(seen) = pool.work_until_idle() {
                    if pool.new_work.enqueue(seen, Sleeper::Task(task.waker().clone())) {
                        return Poll::Pending;
                    }
                }
                Poll::Ready(())
            });
            task_pool.spawn(runner).detach();
        }
        Self::assemble(pool, None, None, &settings)
    }

    fn assemble(
        pool: Arc<Pool>,
        ids: Option<Vec<ThreadId>>,
        workers: Option<Threads>,
        settings: &JobsSettings,
    ) -> Self {
        Self(Arc::new(Inner {
            pool,
            worker_ids: ids,
            background_threads: settings.background_threads.max(1),
            preempt: settings.preempt,
            closing: Arc::default(),
            background: OnceLock::new(),
            _workers: workers,
        }))
    }

    /// The number of workers, not counting the game thread.
    pub fn workers(&self) -> usize {
        self.0.pool.workers
    }

    /// The time that all workers together have spent on finished work. Spinning and sleeping do not count.
    pub fn busy_time(&self) -> Duration {
        self.0.pool.busy_time()
    }

    /// Calls `body` on each item, on this thread and any free workers. Allocates nothing, and may be nested.
    ///
    /// Threads claim one item at a time, in order, which suits items of a microsecond or more. For smaller ones, use
    /// [`for_each_chunk`](Self::for_each_chunk).
    ///
    /// # Panics
    /// If `body` does, with its payload, after the items in hand are done. The rest are skipped.
    pub fn for_each<T: Send>(&self, items: &mut [T], body: impl Fn(&mut T) + Sync) {
        self.for_each_chunk(items, 1, |_, chunk| body(&mut chunk[0]));
    }

    /// As [`for_each`](Self::for_each), on chunks of `chunk_len` items (at least one; the last may be shorter).
    ///
    /// `body` also gets the index of the chunk's first item. The chunks are the same for any number of workers.
    ///
    /// ```
    /// let jobs = hemiola_jobs::Jobs::new(2);
    /// let speeds = vec![2.0_f32; 10_000];
    /// let mut positions = vec![0.0_f32; 10_000];
    /// jobs.for_each_chunk(&mut positions, 1024, |first, chunk| {
    ///     for (position, speed) in chunk.iter_mut().zip(&speeds[first..]) {
    ///         *position += speed * 0.5;
    ///     }
    /// });
    /// assert!(positions.iter().all(|&position| position == 1.0));
    /// ```
    pub fn for_each_chunk<T: Send>(&self, items: &mut [T], chunk_len: usize, body: impl Fn(usize, &mut [T]) + Sync) {
        parallel::for_each_chunk(&self.0.pool, items, chunk_len, body);
    }

    /// Runs `here` on this thread while a worker runs `there`. Allocates nothing.
    ///
    /// If no worker has taken `there` when `here` ends, this thread runs it, so neither may wait for the other.
    ///
    /// # Panics
    /// If either does, with its payload, once neither is running.
    pub fn join<A, B: Send>(&self, here: impl FnOnce() -> A, there: impl FnOnce() -> B + Send) -> (A, B) {
        parallel::join(&self.0.pool, here, there)
    }

    /// Starts a job that may take many frames, such as loading a file. It never runs on the game thread or a worker.
    ///
    /// `name` names its zone, so it should be one of a few, not one for each file.
    ///
    /// ```
    /// let jobs = hemiola_jobs::Jobs::new(0);
    /// let search = jobs.background("search", |cancellation| {
    ///     (1..100_u32).take_while(|_| !cancellation.is_requested()).sum::<u32>()
    /// });
    /// assert_eq!(search.wait()?, 4950);
    /// # Ok::<(), hemiola_jobs::BackgroundError>(())
    /// ```
    pub fn background<T: Send + 'static>(
        &self,
        name: &str,
        work: impl FnOnce(&Cancellation) -> T + Send + 'static,
    ) -> Background<T> {
        background::spawn(self.background_threads(), Label::new(name), Arc::clone(&self.0.closing), work)
    }

    /// Keeps this thread on its present core, and the workers off that core, until the guard drops.
    ///
    /// Without it, a worker that wakes while the other cores are busy may share the game thread's core.
    /// Threads that this thread starts meanwhile inherit its one core, so start the renderer first.
    ///
    /// # Errors
    /// Needs Linux, two cores, and workers of its own rather than those of [`on_pool`](Self::on_pool).
    pub fn pin_threads(&self) -> io::Result<Pinned> {
        let Some(workers) = &self.0.worker_ids else {
            return Err(io::Error::new(io::ErrorKind::Unsupported, "the threads of a borrowed pool cannot be pinned"));
        };
        // Started now, so that they do not inherit the game thread's core.
        self.background_threads();
        pinning::pin(self.clone(), workers)
    }

    fn background_threads(&self) -> &Threads {
        self.0.background.get_or_init(|| {
            let _memory = MemoryTag::new("jobs").enter();
            Threads::new("background", self.0.background_threads, self.0.preempt)
        })
    }

    pub(crate) fn pool(&self) -> &Arc<Pool> {
        &self.0.pool
    }
}

impl Default for Jobs {
    /// One worker for each core besides the game thread's.
    fn default() -> Self {
        Self::with_settings(&JobsSettings::default())
    }
}

impl fmt::Debug for Jobs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Jobs").field("workers", &self.workers()).finish_non_exhaustive()
    }
}

impl Drop for Inner {
    fn drop(&mut self) {
        // Relaxed: a request that carries no data.
        self.closing.store(true, Relaxed);
        self.pool.shut_down();
    }
}

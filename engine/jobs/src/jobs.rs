//! The handle to the workers.

use std::sync::{Arc, mpsc};
use std::time::Duration;
use std::{fmt, io};

use hemiola_trace::{Label, MemoryTag};

use crate::background::{Background, BackgroundThreads, Cancellation};
use crate::pinning::{self, Pinned, ThreadId};
use crate::pool::Pool;
use crate::threads::{self, Threads};
use crate::{JobsSettings, Worker, join, loops};

/// Worker threads, and the ways to hand them work. Clones share the workers.
///
/// Dropping the last clone cancels the background jobs, and waits for the work that its own threads have in hand.
#[derive(Clone)]
pub struct Jobs(Arc<Inner>);

struct Inner {
    pool: Arc<Pool>,
    /// `None` if the threads are lent.
    worker_ids: Option<Vec<ThreadId>>,
    background: BackgroundThreads,
    workers: Threads,
}

impl Jobs {
    /// Starts `workers` threads. With none, all of a frame's work runs on the thread that asks for it.
    ///
    /// WebAssembly has no threads, so there it starts none.
    ///
    /// ```
    /// assert_eq!(hemiola_jobs::Jobs::new(3).workers(), 3);
    /// ```
    pub fn new(workers: usize) -> Self {
        Self::with_settings(&JobsSettings { workers, ..JobsSettings::default() })
    }

    /// Starts threads as `settings` say.
    ///
    /// # Panics
    /// If the system refuses a thread.
    pub fn with_settings(settings: &JobsSettings) -> Self {
        let _memory = MemoryTag::new("jobs").enter();
        let (mut inner, workers) = Inner::new(settings);
        let (started, ids) = mpsc::channel();
        for worker in workers {
            let started = started.clone();
            inner.workers.spawn("worker", settings, move || {
                let _ = started.send(pinning::this_thread());
                worker.run();
            });
        }
        inner.worker_ids = Some(ids.iter().take(inner.pool.workers).collect());
        Self(Arc::new(inner))
    }

    /// Starts no worker threads, and returns `settings.workers` [`Worker`]s for a host to run on threads of its own.
    ///
    /// Background jobs still get their own threads, and `preempt` and `stack_size` apply only to those.
    ///
    /// ```
    /// use hemiola_jobs::{Jobs, JobsSettings};
    ///
    /// let (jobs, workers) = Jobs::lent(&JobsSettings::default());
    /// let threads: Vec<_> = workers.into_iter().map(|worker| std::thread::spawn(|| worker.run())).collect();
    /// assert_eq!(jobs.join(|| 1, || 2), (1, 2));
    /// drop(jobs);
    /// threads.into_iter().for_each(|thread| thread.join().unwrap());
    /// ```
    pub fn lent(settings: &JobsSettings) -> (Self, Vec<Worker>) {
        let _memory = MemoryTag::new("jobs").enter();
        let (inner, workers) = Inner::new(settings);
        (Self(Arc::new(inner)), workers)
    }

    /// Uses the threads of a pool that you already have, such as Bevy's `ComputeTaskPool`, as the workers.
    ///
    /// This spawns one task for each thread. A task gives its thread back whenever it has nothing to do, and ends when
    /// the last clone of the `Jobs` drops. A thread that is waiting in a `scope` or a `par_iter` is never used.
    /// Background jobs still get a thread of their own.
    ///
    /// ```
    /// use hemiola_jobs::Jobs;
    /// use hemiola_jobs::bevy_tasks::TaskPoolBuilder;
    ///
    /// let pool = TaskPoolBuilder::new().num_threads(3).build();
    /// assert_eq!(Jobs::on_pool(&pool).workers(), 3);
    /// ```
    #[cfg(feature = "bevy_tasks")]
    pub fn on_pool(task_pool: &bevy_tasks::TaskPool) -> Self {
        let (jobs, _workers) = Self::lent(&JobsSettings { workers: task_pool.thread_num(), ..JobsSettings::default() });
        #[cfg(not(target_family = "wasm"))]
        _workers.into_iter().for_each(|worker| crate::bevy_pool::lend(task_pool, worker));
        jobs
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
    /// Each thread starts on a range of its own, the same in every frame, and takes over part of another's when it runs
    /// dry. It measures the items as it goes and takes about 4 µs of them at a time, so they may be of any cost.
    ///
    /// ```
    /// let jobs = hemiola_jobs::Jobs::default();
    /// let mut ages = vec![0_u32; 100_000];
    /// jobs.for_each(&mut ages, |age| *age += 1);
    /// assert!(ages.iter().all(|&age| age == 1));
    /// ```
    ///
    /// # Panics
    /// If `body` does, with its payload, after the items in hand are done. The rest are skipped.
    pub fn for_each<T: Send>(&self, items: &mut [T], body: impl Fn(&mut T) + Sync) {
        loops::for_each(&self.0.pool, items, body);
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
        loops::for_each_chunk(&self.0.pool, items, chunk_len, body);
    }

    /// Runs `here` on this thread while a worker runs `there`. Allocates nothing.
    ///
    /// If no worker has taken `there` when `here` ends, this thread runs it, so neither may wait for the other.
    /// Joins may be nested finely: deep inside others, while every worker is busy, one is just two calls.
    ///
    /// ```
    /// fn sum(jobs: &hemiola_jobs::Jobs, values: &[u64]) -> u64 {
    ///     if values.len() <= 256 {
    ///         return values.iter().sum();
    ///     }
    ///     let (front, back) = values.split_at(values.len() / 2);
    ///     let (front, back) = jobs.join(|| sum(jobs, front), || sum(jobs, back));
    ///     front + back
    /// }
    /// assert_eq!(sum(&hemiola_jobs::Jobs::default(), &[2; 10_000]), 20_000);
    /// ```
    ///
    /// # Panics
    /// If either does, with its payload, once neither is running.
    #[inline]
    pub fn join<A, B: Send>(&self, here: impl FnOnce() -> A, there: impl FnOnce() -> B + Send) -> (A, B) {
        join::join(&self.0.pool, here, there)
    }

    /// Starts a job that may take many frames, such as loading a file, on a background thread.
    ///
    /// `name` names its zone, so it should be one of a few, not one for each file. On WebAssembly, which has no
    /// threads, the job runs inside this call.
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
        self.0.background.spawn(Label::new(name), work)
    }

    /// Keeps this thread on its present core, and the workers off that core, until the guard drops.
    ///
    /// Without it, a worker that wakes while the other cores are busy may share the game thread's core.
    /// Threads that this thread starts meanwhile inherit its one core, so start the renderer first.
    ///
    /// # Errors
    /// Needs Linux, two cores, and workers of its own rather than lent ones.
    pub fn pin_threads(&self) -> io::Result<Pinned> {
        let Some(workers) = &self.0.worker_ids else {
            return Err(io::Error::new(io::ErrorKind::Unsupported, "the threads of a borrowed pool cannot be pinned"));
        };
        // Started now, so that they do not inherit the game thread's core.
        self.0.background.start();
        pinning::pin(self.clone(), workers)
    }

    pub(crate) fn pool(&self) -> &Arc<Pool> {
        &self.0.pool
    }
}

impl Default for Jobs {
    /// About one worker for each core besides the game thread's: see [`JobsSettings::workers`].
    fn default() -> Self {
        Self::with_settings(&JobsSettings::default())
    }
}

impl fmt::Debug for Jobs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Jobs").field("workers", &self.workers()).finish_non_exhaustive()
    }
}

impl Inner {
    fn new(settings: &JobsSettings) -> (Self, Vec<Worker>) {
        let pool = Arc::new(Pool::new(if threads::AVAILABLE { settings.workers } else { 0 }, settings.spin));
        // SAFETY: the pool is new.
        let workers = unsafe { Worker::all(&pool) };
        let background = BackgroundThreads::new(settings);
        (Self { pool, worker_ids: None, background, workers: Threads::default() }, workers)
    }
}

impl Drop for Inner {
    fn drop(&mut self) {
        // The fields then cancel the background jobs, and wait for the threads.
        self.pool.shut_down();
    }
}

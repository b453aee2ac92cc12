//! The threads that write the folder. They are not the game's workers, which may be what has hung.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::{self, JoinHandle};

use hemiola_trace::MemoryTag;

use super::memory::OWN_TAG;
use crate::{Error, say};

type Task<T> = Box<dyn FnOnce(&mut T) -> Result<(), Error> + Send>;

/// A thread that owns a `T` and does tasks on it in order. A failed task is reported, and the run goes on.
pub(crate) struct WriterThread<T> {
    tasks: SyncSender<Task<T>>,
    /// Relaxed: only a hint of whether the thread competes with the game.
    unfinished: Arc<AtomicUsize>,
    thread: JoinHandle<Result<(), Error>>,
}

impl<T: Send + 'static> WriterThread<T> {
    pub(crate) fn start(name: &str, mut state: T) -> std::io::Result<Self> {
        // Bounded, so that a stalled disk holds the game up and cannot fill the memory.
        let (tasks, inbox) = sync_channel::<Task<T>>(4);
        let unfinished = Arc::new(AtomicUsize::new(0));
        let count = Arc::clone(&unfinished);
        let thread = thread::Builder::new().name(name.to_owned()).spawn(move || {
            let _memory = MemoryTag::new(OWN_TAG).enter();
            let mut last = Ok(());
            for task in inbox {
                let result = task(&mut state);
                if let (Ok(()), Err(error)) = (&last, &result) {
                    say(format_args!("{error}"));
                }
                last = result;
                count.fetch_sub(1, Relaxed);
            }
            last
        })?;
        Ok(Self { tasks, unfinished, thread })
    }

    pub(crate) fn queue(&self, task: impl FnOnce(&mut T) -> Result<(), Error> + Send + 'static) {
        self.unfinished.fetch_add(1, Relaxed);
        if self.tasks.send(Box::new(task)).is_err() {
            self.unfinished.fetch_sub(1, Relaxed);
        }
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.unfinished.load(Relaxed) > 0 && !self.thread.is_finished()
    }

    /// Waits for all tasks, and returns what came of the last.
    pub(crate) fn finish(self) -> Result<(), Error> {
        drop(self.tasks);
        self.thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

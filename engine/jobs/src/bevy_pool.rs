//! Lends the threads of a `bevy_tasks` pool to workers, but only threads that are free.
//!
//! A thread that waits in a `scope`, as a system does in `par_iter`, runs the pool's tasks meanwhile, and Bevy has no
//! call that tells a task so. But each thread has two executors of its own. It runs its *local* executor only between
//! tasks. It runs its *thread* executor only in a scope, and there before any of the pool's tasks. So a task on the first
//! marks the thread free, and queues a task on the second that takes the mark away.

use std::cell::Cell;
use std::future::poll_fn;
use std::pin::Pin;
use std::task::Poll;

use bevy_tasks::{TaskPool, TaskPoolBuilder};

use crate::Worker;

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Unknown,
    /// The task that marks it free is queued.
    Checking,
    /// It has not been in a scope since it was last between tasks.
    Free,
}

thread_local! {
    static MARK: Cell<Mark> = const { Cell::new(Mark::Unknown) };
    /// Any pool's `spawn_local` reaches the running thread's local executor.
    static SPAWNER: TaskPool = TaskPoolBuilder::new().num_threads(0).build();
}

pub(crate) fn lend(task_pool: &TaskPool, mut worker: Worker) {
    let task = poll_fn(move |task| {
        if MARK.get() == Mark::Free {
            return Pin::new(&mut worker).poll(task);
        }
        if MARK.replace(Mark::Checking) == Mark::Unknown {
            check_when_between_tasks();
        }
        // Back to the pool's queue, for another thread or for this one later.
        task.waker().wake_by_ref();
        Poll::Pending
    });
    task_pool.spawn(task).detach();
}

fn check_when_between_tasks() {
    let mark_free = async {
        MARK.set(Mark::Free);
        TaskPool::get_thread_executor().spawn(async { MARK.set(Mark::Unknown) }).detach();
    };
    SPAWNER.with(|spawner| spawner.spawn_local(mark_free).detach());
}

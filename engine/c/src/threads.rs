//! Workers on the host's threads. A *task* is a number that names one: the scheduler's slot, and the worker's index.

use std::ffi::c_void;
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::task::{Context, Wake, Waker};

use hemiola_jobs::Worker;

use crate::error::{Code, Inside, catch, is_inside};
use crate::handles::{lent_in, lock};

/// A task has eight bits for the worker.
pub const MAX_WORKERS: usize = 255;
const CLOSED: u32 = u32::MAX;

/// `hemiola_submit_fn`. It is a `bool` in C, where any other byte must do no harm either.
pub type Submit = unsafe extern "C" fn(*mut c_void, u32) -> u8;

/// A pointer that only the host's own callbacks look at.
#[derive(Clone, Copy)]
pub struct HostContext(pub *mut c_void);

// SAFETY: the header says on which threads each callback runs.
unsafe impl Send for HostContext {}
// SAFETY: the same.
unsafe impl Sync for HostContext {}

/// A scheduler's workers.
pub struct Lent(Vec<(Mutex<Option<Worker>>, Arc<Task>)>);

/// Neither atomic publishes other data, so `Relaxed` is enough.
struct Task {
    number: AtomicU32,
    /// Whether the worker needs a thread, and has no job in the host's queue.
    is_put_off: AtomicBool,
    submit: Submit,
    context: HostContext,
}

impl Wake for Task {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        let number = self.number.load(Relaxed);
        // SAFETY: the host keeps both valid until `hemiola_destroy` returns, which waits in `close` for all who wake.
        if number != CLOSED && unsafe { (self.submit)(self.context.0, number) } == 0 {
            self.is_put_off.store(true, Relaxed);
        }
    }
}

impl Lent {
    pub fn new(workers: Vec<Worker>, submit: Submit, context: HostContext) -> Self {
        let task = || Arc::new(Task { number: CLOSED.into(), is_put_off: true.into(), submit, context });
        Self(workers.into_iter().map(|worker| (Mutex::new(Some(worker)), task())).collect())
    }

    pub fn open(&self, slot: u32) {
        for ((_, task), index) in self.0.iter().zip(0..) {
            task.number.store(slot << 8 | index, Relaxed);
        }
    }

    pub fn submit_those_put_off(&self) {
        for (_, task) in &self.0 {
            if task.is_put_off.swap(false, Relaxed) {
                task.wake_by_ref();
            }
        }
    }

    /// Submits no more, and waits for the workers that have a thread.
    pub fn close(&self) {
        self.0.iter().for_each(|(_, task)| task.number.store(CLOSED, Relaxed));
        self.0.iter().for_each(|(worker, _)| *lock(worker) = None);
    }
}

/// A stale task may name a later scheduler's worker, which then only looks for work once more.
#[unsafe(no_mangle)]
extern "C" fn hemiola_work(task: u32) -> Code {
    catch("hemiola_work", || {
        let lent = lent_in(task >> 8);
        let Some((worker, task)) = lent.as_ref().and_then(|lent| lent.0.get(task as usize % 256)) else {
            return Ok(());
        };
        if is_inside() {
            // This thread may hold what the worker would wait for.
            task.is_put_off.store(true, Relaxed);
        } else if let (Some(worker), _inside) = (&mut *lock(worker), Inside::enter()) {
            _ = Pin::new(worker).poll(&mut Context::from_waker(&Waker::from(Arc::clone(task))));
        }
        Ok(())
    })
}

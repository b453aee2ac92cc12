//! Adding and removing from other threads.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::Handle;
use crate::handle::Key;

pub(crate) enum Request<T> {
    Insert(Key, T),
    Remove(Key),
}

struct State<T> {
    free: Vec<Key>,
    slots: u32,
    requests: Vec<Request<T>>,
}

impl<T> State<T> {
    fn allocate(&mut self) -> Key {
        self.free.pop().unwrap_or_else(|| {
            assert!(self.slots < 1 << 31, "a tick set holds at most 2^31 objects");
            self.slots += 1;
            Key { slot: self.slots - 1, generation: 0 }
        })
    }
}

/// What a set shares with its remotes. No user code runs under the lock.
pub(crate) struct Door<T> {
    state: Mutex<State<T>>,
    /// Saves a quiet set the lock. It is written under the lock and carries no data, so `Relaxed` is enough.
    knocked: AtomicBool,
}

impl<T> Door<T> {
    pub fn new() -> Arc<Self> {
        let state = State { free: Vec::new(), slots: 0, requests: Vec::new() };
        Arc::new(Self { state: Mutex::new(state), knocked: AtomicBool::new(false) })
    }

    fn lock(&self) -> MutexGuard<'_, State<T>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn allocate(&self) -> Key {
        self.lock().allocate()
    }

    /// A slot whose generations have run out is retired, so that no old handle ever matches again.
    pub fn free(&self, key: Key) {
        if let Some(generation) = key.generation.checked_add(1) {
            self.lock().free.push(Key { generation, ..key });
        }
    }

    #[inline]
    pub fn knocked(&self) -> bool {
        self.knocked.load(Ordering::Relaxed)
    }

    /// Trades an empty list for the requests so far.
    pub fn collect(&self, empty: &mut Vec<Request<T>>) {
        let mut state = self.lock();
        self.knocked.store(false, Ordering::Relaxed);
        std::mem::swap(&mut state.requests, empty);
    }

    fn request(&self, state: &mut State<T>, request: Request<T>) {
        state.requests.push(request);
        self.knocked.store(true, Ordering::Relaxed);
    }
}

/// Adds to and removes from one set from any thread, at any time. Requests take effect, in order, at the next
/// [`begin_frame`](crate::Ticks::begin_frame).
///
/// It crosses threads only if the objects can:
///
/// ```compile_fail,E0277
/// fn add_elsewhere(remote: hemiola_tick::Remote<std::rc::Rc<u32>>) {
///     std::thread::spawn(move || remote.insert(Default::default()));
/// }
/// ```
pub struct Remote<T> {
    pub(crate) set: u16,
    pub(crate) door: Arc<Door<T>>,
}

impl<T> Remote<T> {
    /// Queues an object. Its handle can be passed to [`remove`](Self::remove) at once.
    pub fn insert(&self, object: T) -> Handle<T> {
        let mut state = self.door.lock();
        let key = state.allocate();
        self.door.request(&mut state, Request::Insert(key, object));
        Handle::new(self.set, key)
    }

    /// Queues a removal. The object is dropped on the game thread.
    pub fn remove(&self, handle: Handle<T>) {
        if handle.set == self.set {
            self.door.request(&mut self.door.lock(), Request::Remove(handle.key()));
        }
    }
}

impl<T> Clone for Remote<T> {
    fn clone(&self) -> Self {
        Self { set: self.set, door: Arc::clone(&self.door) }
    }
}

impl<T> fmt::Debug for Remote<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Remote").field("set", &self.set).finish_non_exhaustive()
    }
}
